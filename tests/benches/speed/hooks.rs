//! What a hook costs Claude Code, and how soon the bus hears of it.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use bullpen_dbus::Session;
use bullpen_demo::Actor;
use bullpen_tests::World;
use futures_util::StreamExt;
use serde_json::json;
use zbus::MessageStream;

use crate::history::{History, MEGABYTES};
use crate::measure::Times;
use crate::table::{Target, lone_row, row};

const CALLS: usize = 300;
const SIGNALS: usize = 1000;
/// Between one hook and the next, so that each finds the daemon asleep.
const PAUSE: Duration = Duration::from_millis(2);

pub fn all() {
    let world = World::default();
    beside_curl(&world);
    to_signal(&world, "From a hook to its signal, 99th percentile");
    to_signal(&History::of(MEGABYTES).world, &format!("The same, while {MEGABYTES} MB are indexed"));
}

fn busy_session(world: &World) -> Actor {
    let mut actor = world.actor("/code/api");
    actor.prompt("Run the tests").unwrap();
    world.expect_session(json!({"id": actor.id, "state": "thinking"}));
    actor
}

/// The hook that opens call `number`, or the one that closes it.
fn payload(actor: &Actor, event: &str, number: usize) -> String {
    let payload = json!({
        "session_id": actor.id, "transcript_path": actor.transcript, "cwd": actor.cwd, "hook_event_name": event,
        "tool_name": "Bash", "tool_input": {"command": format!("test {number}")}, "tool_use_id": format!("toolu_{number}"),
    });
    payload.to_string()
}

fn beside_curl(world: &World) {
    let (actor, file) = (busy_session(world), world.path("payload"));
    let mut ours = world.command(world.program("bullpen"));
    ours.arg("hook");
    let mut curl = world.command("curl");
    curl.args(["-sf", "--data-binary", "@-", "http://localhost/hooks", "--unix-socket"]);
    curl.arg(world.path("run/bullpen/http.sock"));
    let mut senders = [(ours, Times::default()), (curl, Times::default())];
    for number in 0..2 * CALLS {
        let (command, times) = &mut senders[number % 2];
        for event in ["PreToolUse", "PostToolUse"] {
            fs::write(&file, payload(&actor, event, number)).unwrap();
            times.run(command.stdin(File::open(&file).unwrap()));
        }
    }
    // `bullpen hook` succeeds whatever happens, so its exit status proves nothing.
    let events = world.json(&["events", "-n", "10000"]);
    assert_eq!(events.as_array().unwrap().iter().filter(|event| event["kind"] == "hook").count(), 4 * CALLS);
    row("`hook`", senders[0].1.median(), ("`curl`", senders[1].1.median()), Target::Times(0.5));
}

/// From before the hook's connection is made, until a subscriber has the changed property.
fn to_signal(world: &World, what: &str) {
    let actor = busy_session(world);
    world.run(&["gdbus", "wait", "--session", bullpen_dbus::BUS_NAME]);
    // A search sets both indexes to work, if there is any.
    world.record(world.command("bullpen").args(["search", "word"]));
    let mut times = Times::default();
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let address = format!("unix:path={}", world.path("run/bus").display());
        let bus = zbus::connection::Builder::address(&*address).unwrap().build().await.unwrap();
        let rule = format!("type='signal',member='PropertiesChanged',arg0='{}'", Session::INTERFACE);
        let mut signals = MessageStream::for_match_rule(&*rule, &bus, None).await.unwrap();
        for number in 0..SIGNALS / 2 {
            for (event, state) in [("PreToolUse", "working"), ("PostToolUse", "thinking")] {
                let body = payload(&actor, event, number);
                let request = format!(
                    "POST /hooks HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}",
                    body.len()
                );
                tokio::time::sleep(PAUSE).await;
                let began = Instant::now();
                let mut daemon = UnixStream::connect(world.path("run/bullpen/http.sock")).unwrap();
                daemon.write_all(request.as_bytes()).unwrap();
                while new_state(&signals.next().await.unwrap().unwrap()).as_deref() != Some(state) {}
                times.add_since(began);
            }
        }
    });
    lone_row(what, times.percentile(99), Target::AtMost(5.0));
}

fn new_state(signal: &zbus::Message) -> Option<String> {
    let (_, mut changed, _): (String, bullpen_dbus::Dict, Vec<String>) = signal.body().deserialize().ok()?;
    changed.remove("State")?.try_into().ok()
}
