//! Each limit, just under it and far over it, with a cap on the daemon's memory. The harness's deadline is the
//! cap on time. `index.rs` has the transcript's.

use std::fs;

use bullpen_dbus::{MAX_MESSAGE_BYTES, Options, TICKET_HEADER};
use bullpen_tests::{Mcp, Model, Recording, World, runtime, until};
use serde_json::json;

use crate::sess::Sess;

const MIB: usize = 1 << 20;

/// Past the cap an allocation fails, which ends the daemon. Its children may lift theirs.
fn capped(world: &World, mebibytes: usize) -> Recording {
    let daemon =
        world.record(world.command("prlimit").args([&format!("--data={}:", mebibytes * MIB), "bullpend"]));
    daemon.expect("observing");
    daemon
}

fn post(world: &World, route: &str, body: impl AsRef<[u8]>) -> String {
    world.write("tmp/body", body);
    let url = format!("http://localhost{route}");
    let words = [
        "curl",
        "-s",
        "-w%{http_code}",
        "--unix-socket",
        "../run/bullpen/http.sock",
        "--data-binary",
        "@../tmp/body",
        &url,
    ];
    String::from_utf8(world.output(&words, b"").stdout).unwrap()
}

#[test]
fn a_hooks_body() {
    let world = World::default();
    let daemon = capped(&world, 300);
    for (bytes, event, state) in
        [(16 * MIB - 200, "PreToolUse", "working"), (160 * MIB, "PostToolUse", "thinking")]
    {
        let body = format!(
            r#"{{"session_id":"s","tool_name":"Write","tool_use_id":"t","tool_input":{{"content":"{}"}}}}"#,
            "x".repeat(bytes)
        );
        assert_eq!(post(&world, &format!("/hooks/{event}"), body), "200");
        world.expect_session(json!({"state": state}));
    }
    let refusal =
        post(&world, "/hooks/Stop", format!(r#"{{"session_id":"s","list":[{}0]}}"#, "0,".repeat(20 * MIB)));
    assert!(refusal.contains("16 MiB") && refusal.ends_with("413"), "{refusal}");
    assert_eq!(world.daemon_pid(), daemon.pid);
}

#[test]
fn the_requests_in_the_inbox() {
    let world = World::default();
    let daemon = capped(&world, 1000);
    let mut actors = [(); 4].map(|()| world.actor("/code/api"));
    for (count, (actor, bytes)) in (1..).zip(actors.iter_mut().zip([15 * MIB, 15 * MIB, 15 * MIB, 100])) {
        actor.ask("Bash", json!({"command": "echo"})).unwrap();
        let body = json!({"session_id": actor.id, "tool_name": "Bash", "tool_input": {"command": "x".repeat(bytes)}});
        world.write(&format!("project/{count}"), body.to_string());
        // `bullpen hook` would give up on a busy machine.
        let ticket = format!("{TICKET_HEADER}: {count} {}", u64::MAX);
        let mut curl = world.command("curl");
        curl.args([
            "--unix-socket",
            "../run/bullpen/http.sock",
            "-H",
            &ticket,
            "--data-binary",
            &format!("@{count}"),
        ]);
        world.record(curl.arg("http://localhost/hooks/PermissionRequest"));
        world.expect(&["status"], json!({"requests": count}));
    }
    let requests = runtime().block_on(async { world.client().await.requests().await.unwrap() });
    let shown = Vec::from_iter(requests.iter().map(|request| (request.detail.len(), request.notes.as_str())));
    let warning = format!("NOT SHOWN: {} more bytes, since the inbox holds 32 MiB at most.", 13 * MIB);
    assert_eq!(shown, [(15 * MIB, ""), (15 * MIB, ""), (2 * MIB, &warning), (100, "")]);
    assert_eq!(world.daemon_pid(), daemon.pid);
}

#[test]
fn a_chat_message_and_a_hive_message() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    let claude = bullpen_tests::claude_code();
    world.write_program(
        "bin/claude",
        &format!("#!/bin/sh\nexec prlimit --data=unlimited {} \"$@\"\n", claude.display()),
    );
    world.set("BULLPEN_CLAUDE", world.path("bin/claude"));
    let daemon = capped(&world, 500);
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let mut bob = Mcp::named(&world, "bob");
    let send = |words: &[&str], bytes: usize| {
        world.write("tmp/text", "word ".repeat(bytes.div_ceil(5)).split_at(bytes).0);
        let output =
            world.output(&[&["sh", "-c", r#"bullpen "$@" - <../tmp/text"#, "sh"], words].concat(), b"");
        String::from_utf8(output.stderr).unwrap()
    };

    assert_eq!(send(&["hive", "send", "bob"], MIB), "");
    assert_eq!(bob.mail(1)[0]["content"].as_str().unwrap().len(), MIB);
    assert!(send(&["hive", "send", "bob"], 100 * MIB).contains("1 MiB"));
    bob.refused("dm", json!({"to": "user", "content": "x".repeat(10 * MIB)}), "1 MiB");

    assert!(send(&["send", "ada"], 3 * MAX_MESSAGE_BYTES).contains("32 MiB"));
    assert_eq!(send(&["send", "ada"], MAX_MESSAGE_BYTES), "");
    world.expect(&["outbox"], json!([]));
    assert_eq!(world.daemon_pid(), daemon.pid);
}

#[test]
fn a_configuration_a_definition_and_a_status_file() {
    let world = World::default();
    let daemon = capped(&world, 300);
    let nested = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let long = |bytes: usize| format!("\"{}\"", "x".repeat(bytes));
    let doubled = |level: usize| format!("&a{} [{}]", level + 1, format!("*a{level}, ").repeat(9));
    let exploding = format!("[&a0 [x], {}]", Vec::from_iter((0..12).map(doubled)).join(", "));
    for (value, yaml_fault, json_fault) in [
        (long(4 * MIB - 100), "", ""),
        (nested(63), "", ""),
        (long(40 * MIB), "4 MiB", "4 MiB"),
        (format!("\"{}\"", "[".repeat(1000)), "", ""),
        (nested(MIB), "64 deep", "diagnostics.json"),
        (r#"["]", "#.repeat(MIB / 2), "64 deep", "diagnostics.json"),
        (exploding, "limit", "diagnostics.json"),
    ] {
        world.write(".config/bullpen/config.yaml", format!("more: {value}\n"));
        world.write("project/.bullpen/project.yaml", format!("more: {value}\n"));
        world.write(
            ".claude/agents/big.md",
            format!("---\nname: big\ndescription: Big\nmore: {value}\n---\n"),
        );
        world.write("project/.bullpen/diagnostics.json", format!(r#"{{"errors": 7, "more": {value}}}"#));

        let (project, definition) =
            (world.json(&["project", "--refresh"]), world.json(&["library", "list"])[0].take());
        for (file, fault) in
            [("config.yaml", yaml_fault), ("project.yaml", yaml_fault), ("diagnostics.json", json_fault)]
        {
            let warnings =
                project["warnings"].as_array().unwrap().iter().map(|warning| warning.as_str().unwrap());
            let told = String::from_iter(
                warnings.filter(|warning| warning.contains(file) && !warning.contains("unknown key")),
            );
            assert!(
                told.contains(fault) && told.is_empty() == fault.is_empty(),
                "{file} with {value:.20}: {told}"
            );
        }
        assert_eq!(project["diagnostics"]["errors"], 7);
        // Frontmatter that is no YAML is read again with its values in quotes, as Claude Code does.
        let fault = if matches!(yaml_fault, "limit" | "64 deep") { "" } else { yaml_fault };
        assert!(
            definition["loads"] == fault.is_empty() && definition["warnings"].to_string().contains(fault),
            "{value:.20}: {definition}"
        );
    }
    assert_eq!(world.daemon_pid(), daemon.pid);
}

#[test]
fn live_sessions() {
    let world = World::default();
    let daemon = capped(&world, 300);
    let count = || world.json(&["status"])["sessions"].take();
    // One process stands for them all, since each of its entries names another session.
    let model = world.actor("/code/api");
    let entry = fs::read_to_string(&model.entry).unwrap();
    let add = |number: usize| {
        world.write(
            &format!(".claude/sessions/{}.json", 5_000_000 + number),
            entry.replace(&model.id, &format!("s{number}")),
        )
    };
    (1..1000).for_each(add);
    until("a thousand", count, |count| count == 1000);
    (1000..2500).for_each(add);
    daemon.expect("more than 1000 sessions are live");
    let refusal = post(&world, "/hooks/SessionStart", r#"{"session_id": "late"}"#);
    assert!(refusal.contains("1000 sessions") && refusal.ends_with("503"), "{refusal}");
    assert_eq!(count(), 1000);

    drop(model);
    until("all to end", count, |count| count == 0);
    assert_eq!(world.daemon_pid(), daemon.pid);
}

#[test]
fn terminals_and_their_scrollback() {
    let world = World::default();
    let daemon = capped(&world, 800);
    let counter = Sess::start(&world, "counter", "seq 10000; read line; seq 10001 1000000; cat");
    let lines = || {
        Vec::from_iter(
            counter.run(&["obs", "screen", "now", "--scrollback"]).lines().flat_map(str::parse::<usize>),
        )
    };
    counter.wait("10000");
    assert!(lines().into_iter().eq(1..=10_000));
    counter.key("enter");
    counter.wait("1000000");
    assert_eq!(lines().len(), 10_000 + 29);

    let refusals = runtime().block_on(async {
        let (client, mut refusals) = (world.client().await, Vec::new());
        for number in 2..=1000 {
            let started = client.start_terminal(&format!("t{number}"), "exec cat", Options::default()).await;
            refusals.extend(started.err().map(|error| error.message()));
        }
        refusals
    });
    assert!(
        refusals.len() == 1000 - 256 && refusals.iter().all(|refusal| refusal.contains("256")),
        "{:?}",
        refusals[0]
    );
    assert_eq!(world.daemon_pid(), daemon.pid);
    world.kill_daemon();
    let last = Sess::named(&world, "t256");
    last.enter("still here");
    last.wait("still here");
}
