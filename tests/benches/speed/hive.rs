//! The hive beside kitty-hive, both over HTTP.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use bullpen_tests::{Mcp, World, checkout, eventually, node};
use serde_json::{Value, json};

use crate::measure::{Times, resident_megabytes};
use crate::table::{Target, megabytes, row};

const PEER: &str = "kitty-hive@0.7.14";
const MESSAGES: usize = 2000;
const OLD_MESSAGES: u32 = 1_000_000;
const SETTLING: Duration = Duration::from_secs(15);

pub fn all() {
    beside_kitty_hive();
    with_a_long_past();
}

/// Its SQLite is compiled, against the headers of this machine's Node.
fn install_peer() -> PathBuf {
    let folder = checkout().join("target/kitty-hive");
    let mut npm = Command::new("npm");
    npm.args(["install", "--silent", "--no-audit", "--no-fund", PEER, "--prefix"]).arg(&folder);
    assert!(npm.env("npm_config_nodedir", node().ancestors().nth(2).unwrap()).status().unwrap().success());
    folder.join("node_modules/kitty-hive/dist/index.js")
}

fn timed(times: &mut Times, client: &mut Mcp, tool: &str, arguments: Value) -> Value {
    let began = Instant::now();
    let result = client.ok(tool, arguments);
    times.add_since(began);
    result
}

fn beside_kitty_hive() {
    let (world, their_port) =
        (World::default(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
    let peer = world.record(world.command(node()).arg(install_peer()).args([
        "serve",
        "--quiet",
        "--port",
        &their_port.to_string(),
    ]));
    eventually("kitty-hive to listen", || {
        TcpStream::connect(("127.0.0.1", their_port)).map_err(|_| peer.text())
    });
    let ((our_port, token), pids) = (world.daemon_http(), [peer.pid, world.daemon_pid()]);
    let memory = |when: &str| {
        std::thread::sleep(SETTLING);
        let [theirs, ours] = pids.map(resident_megabytes).map(megabytes);
        row(&format!("Memory {when}"), ours, ("kitty-hive", theirs), Target::Times(0.25));
    };
    let ports = [their_port, our_port];
    let [_readers, mut writers] =
        ["reader", "writer"].map(|name| ports.map(|port| Mcp::tcp(port, &token).started(name)));
    memory("before any message");

    let mut times = [Times::default(), Times::default()];
    for number in 0..MESSAGES {
        for (writer, times) in writers.iter_mut().zip(&mut times) {
            timed(times, writer, "dm", json!({"to": "reader", "content": format!("Message {number}")}));
        }
    }
    row(
        "A direct message, by bare HTTP",
        times[1].median(),
        ("kitty-hive", times[0].median()),
        Target::Times(0.5),
    );

    let mut sdk = world.command(node());
    sdk.arg(checkout().join("tests/claude-code/sdk-timing.mjs")).args([&MESSAGES.to_string(), &token]);
    let printed = Times::default().run(sdk.args(ports.map(|port| format!("http://127.0.0.1:{port}/mcp"))));
    let [theirs, ours] = serde_json::from_slice::<[Vec<f64>; 2]>(&printed).unwrap().map(|millis| {
        let mut times = Times::default();
        millis.into_iter().for_each(|one| times.add(Duration::from_secs_f64(one / 1e3)));
        times
    });
    row("The same, by the official SDK", ours.median(), ("kitty-hive", theirs.median()), Target::Times(0.5));
    memory("after those");
}

fn with_a_long_past() {
    let worlds = [World::default(), World::default()];
    let connect = |world: &World| {
        let (port, token) = world.daemon_http();
        ["writer", "reader"].map(|name| Mcp::tcp(port, &token).started(name))
    };
    let [mut writer, mut reader] = connect(&worlds[1]);
    let seq = writer.ok("dm", json!({"to": "reader", "content": "An old message"}))["seq"].take();
    reader.ok("inbox", json!({}));
    worlds[1].run(&["bullpen", "stop"]);
    // Copies of that one, since sending a million would take minutes.
    let copies = format!(
        "WITH RECURSIVE numbers(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM numbers WHERE n < {OLD_MESSAGES})
         INSERT INTO events (time_usec, room, entry) SELECT time_usec, room, entry FROM events, numbers WHERE seq = {seq};
         INSERT INTO mail SELECT member, events.seq FROM mail, events WHERE mail.seq = {seq} AND events.seq > {seq};
         UPDATE members SET read = (SELECT max(seq) FROM events) WHERE name = 'reader';"
    );
    rusqlite::Connection::open(worlds[1].path(".local/state/bullpen/user.db"))
        .unwrap()
        .execute_batch(&copies)
        .unwrap();

    let (mut pairs, mut times) = (worlds.each_ref().map(connect), [Times::default(), Times::default()]);
    for _ in 0..MESSAGES {
        for ([writer, reader], times) in pairs.iter_mut().zip(&mut times) {
            writer.ok("dm", json!({"to": "reader", "content": "New"}));
            assert_eq!(timed(times, reader, "inbox", json!({}))["messages"].as_array().unwrap().len(), 1);
        }
    }
    assert_eq!(
        pairs[1][1].ok("inbox", json!({"after": OLD_MESSAGES}))["messages"][0]["content"],
        "An old message"
    );
    row(
        "Reading one after a million",
        times[1].median(),
        ("After none", times[0].median()),
        Target::Times(1.1),
    );
}
