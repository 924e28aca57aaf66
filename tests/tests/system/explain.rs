//! The evidence behind a state, and which of a hook's claims count as evidence.

use bullpen_tests::{World, assert_fits, until};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::real::{both_ways, gated_call, session_of, start};

both_ways!(each_source_is_heard);

/// As `source: text` lines.
fn observations(world: &World, session: &str) -> String {
    let all = world.json(&["explain", session])["observations"].take();
    let line = |seen: &serde_json::Value| format!("{}: {}\n", seen["source"], seen["text"]).replace('"', "");
    all.as_array().unwrap().iter().map(line).collect()
}

fn each_source_is_heard(hooks: bool) {
    let world = World::default();
    let mut claude = start(&world, hooks);
    let (session, pid) = (session_of(&world, &claude), claude.pid());
    claude.play(json!([gated_call(&world)]));
    world.expect_session(json!({"state": "waiting"}));
    claude.allow();
    world.expect_session(json!({"state": "working"}));
    let seen = until("the call", || observations(&world, &session), |seen| seen.contains("transcript: call"));
    assert!(seen.contains(&format!("registry: process {pid} is waiting (permission)")), "{seen}");
    assert_eq!(seen.contains("hook: it asked about Bash: sh gate.sh"), hooks, "{seen}");
    assert_eq!(seen.contains(&format!("process: hooks come from process {pid}")), hooks, "{seen}");
    let text = world.run(&["bullpen", "explain", "project"]);
    assert!(text.starts_with("project: working for") && text.contains("a call is open"), "{text}");

    claude.kill();
    world.expect(&["explain", &session], json!({"state": "ended", "reason": "Its process has exited."}));
    assert!(observations(&world, &session).ends_with("history: working: Bash: sh gate.sh\nhistory: ended\n"));
}

#[test]
fn a_hook_may_claim_only_a_process_that_it_descends_from() {
    let world = World::default();
    world.daemon_pid();
    let send = |session: &str, pid: &str| {
        format!(r#"echo '{{"session_id":"{session}"}}' | CLAUDE_PID={pid} bullpen hook UserPromptSubmit"#)
    };
    let parent = world.record(world.command("sh").args(["-c", &(send("own", "$$") + "; exec sleep 1000")]));
    let pid = parent.pid.as_raw_nonzero().get();
    world.expect_session(json!({"id": "own", "state": "thinking", "pid": pid}));

    for (session, claimed) in [("stranger", pid), ("orphan", 1)] {
        world.run(&["sh", "-c", &send(session, &claimed.to_string())]);
        assert_fits(&world.json(&["explain", session]), json!({"state": "thinking", "pid": null}));
        assert!(observations(&world, session).contains(&format!("claim to process {claimed} was refused")));
    }
    assert_eq!(world.json(&["explain", "own"])["state"], "thinking", "a false claim displaces nobody");

    kill_process(parent.pid, Signal::KILL).unwrap();
    world.expect_session(json!({"id": "own", "state": "ended"}));
    assert_eq!(world.json(&["explain", "stranger"])["state"], "thinking");
}

#[test]
fn a_silent_tool_works_for_as_long_as_its_process_says_so() {
    let world = World::default();
    let mut actor = world.actor("/code/api");
    let long_ago = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(3);
    actor.clock = Some(long_ago);
    actor.prompt("go").unwrap();
    actor.call("Bash", json!({"command": "make"})).unwrap();
    let mut entry: serde_json::Value = serde_json::from_slice(&std::fs::read(&actor.entry).unwrap()).unwrap();
    for key in ["startedAt", "statusUpdatedAt"] {
        entry[key] = long_ago.as_millisecond().into();
    }
    std::fs::write(&actor.entry, entry.to_string()).unwrap();
    let shown = json!({"state": "working", "activity": "Bash: make", "tools": [{"status": "running"}]});
    assert_fits(&world.json(&["show", "api"]), shown);
}

#[test]
fn a_call_that_asks_is_waiting_until_it_is_allowed() {
    let world = World::default();
    let mut actor = world.actor("/code/api");
    actor.prompt("go").unwrap();
    actor.ask("Bash", json!({"command": "make"})).unwrap();
    world.expect(&["show", "api"], json!({"state": "waiting", "tools": [{"status": "waiting"}]}));
    assert_fits(&world.json(&["transcript", "api", "-n", "1"])["messages"], json!([{"status": "waiting"}]));
    actor.allow().unwrap();
    world.expect(&["show", "api"], json!({"state": "working", "tools": [{"status": "running"}]}));
}
