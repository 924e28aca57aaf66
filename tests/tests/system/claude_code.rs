//! The real Claude Code, in a terminal.

use std::fs;

use bullpen_dbus::{BUS_NAME, Session, session_path};
use bullpen_tests::{Claude, Desktop, World, until};
use serde_json::{Value, json};

use crate::real::{assert_all_understood, both_ways, gated_call, start};

both_ways!(a_prompted_command, a_question_and_an_error, escape_clear_and_kill, a_background_agent);

fn a_prompted_command(hooks: bool) {
    let desktop = Desktop::default();
    let world = &desktop.world;
    let claude = start(world, hooks);
    let expect = |wanted: Value| {
        let session = world.expect_session(wanted);
        let path = session_path(session["id"].as_str().unwrap());
        let state =
            world.run(&["busctl", "--user", "get-property", BUS_NAME, &path, Session::INTERFACE, "State"]);
        assert_eq!(state.trim(), format!("s {}", session["state"]));
        session
    };

    claude.play(json!([gated_call(world)]));
    let waiting = expect(json!({"state": "waiting", "waiting_kind": "permission"}));
    desktop.expect_displayed(1);
    if hooks {
        expect(json!({"state": "waiting", "waiting_for": "Bash: sh gate.sh"}));
    }
    assert_eq!(world.json(&["status"])["waiting"], 1);

    claude.allow();
    expect(json!({"state": "working", "activity": "Bash: sh gate.sh", "waiting_for": null}));
    desktop.expect_displayed(0);

    fs::write(world.path("project/go"), "").unwrap();
    let idle = expect(json!({"state": "idle", "activity": null, "title": "A scripted talk"}));
    assert!(idle["model"].as_str().unwrap().starts_with("claude-"));
    assert_eq!(idle["cwd"], world.path("project").to_str().unwrap());

    claude.say("/exit");
    world.expect_session(json!({"id": waiting["id"], "state": "ended"}));
    assert_eq!(world.json(&["sessions"]), json!([]));

    let sent = desktop.notifications();
    assert_eq!(sent.iter().filter(|one| !one.replaces_another).count(), 1, "{sent:?}");
    assert_eq!(sent[0].summary, "project needs permission");
    assert!(!hooks || sent.last().unwrap().body == "Bash: sh gate.sh", "{sent:?}");
    let events = world.json(&["events"]);
    assert_eq!(events.as_array().unwrap().iter().any(|event| event["detail"] == "PermissionRequest"), hooks);
    assert_all_understood(world);
}

fn a_question_and_an_error(hooks: bool) {
    let world = World::default();
    let claude = start(&world, hooks);
    let options = json!([{"label": "Red", "description": "r"}, {"label": "Blue", "description": "b"}]);
    let question =
        json!({"question": "Which?", "header": "Colour", "multiSelect": false, "options": options});
    claude.play(json!([{"tool": "AskUserQuestion", "input": {"questions": [question]}}, {"status": 400}]));
    world.expect_session(json!({"state": "waiting", "waiting_kind": "question"}));
    if hooks {
        world.expect_session(json!({"waiting_for": "Which?"}));
    }

    claude.answer("\r");
    world.expect_session(json!({"state": "error", "activity": "API Error: 400 as scripted"}));
    world.kill_daemon();
    // The hook told the last daemon. This one reads the transcript, which may be behind the hook.
    world.expect(&["sessions"], json!([{"state": "error"}]));

    claude.play(json!([{"text": "Better."}]));
    claude.expect("● Better.");
    world.expect_session(json!({"state": "idle"}));
    assert_all_understood(&world);
}

fn escape_clear_and_kill(hooks: bool) {
    let world = World::default();
    let mut claude = start(&world, hooks);
    claude.play(json!([gated_call(&world)]));
    world.expect_session(json!({"state": "waiting"}));
    claude.answer("\x1b");
    let first = world.expect_session(json!({"state": "idle"}));

    claude.say("/clear");
    world.expect_session(json!({"id": first["id"], "state": "ended"}));
    let second = world.expect_session(json!({"state": "idle", "pid": claude.pid(), "name": "project"}));
    assert_ne!(second["id"], first["id"]);

    claude.play(json!([{"hang": true}]));
    world.expect_session(json!({"id": second["id"], "state": "thinking", "activity": null}));
    claude.kill();
    world.expect_session(json!({"id": second["id"], "state": "ended"}));
    assert_all_understood(&world);
}

fn a_background_agent(hooks: bool) {
    let world = World::default();
    let claude = start(&world, hooks);
    let steps = json!([{"tool": "Bash", "input": {"command": "touch made"}}, {"hang": true}]);
    let brief =
        json!({"description": "Look", "subagent_type": "general-purpose", "prompt": Claude::script(&steps)});
    claude.play(json!([{"tool": "Agent", "input": brief}]));
    claude.expect("● Done.");
    world.expect_session(json!({"state": "waiting", "waiting_for": if hooks { "Bash: touch made" } else { "A permission prompt" }}));
    claude.allow();
    world.expect_session(json!({"state": "working", "activity": "Agent: 1 in the background"}));
    assert_eq!(world.json(&["sessions"]).as_array().unwrap().len(), 1);
    assert_all_understood(&world);
}

#[test]
fn parallel_requests_are_all_named_until_one_is_left() {
    let world = World::default();
    let claude = start(&world, true);
    let reads = ["a", "b"].map(|name| {
        fs::write(world.path(name), "text").unwrap();
        json!({"tool": "Read", "input": {"file_path": world.path(name)}})
    });
    claude.play(json!([{"tools": reads}]));
    let waiting_for = || world.json(&["sessions"])[0]["waiting_for"].as_str().unwrap_or_default().to_owned();
    until("both", waiting_for, |what| what.starts_with("One of 2: Read: "));

    let on_screen =
        || ["a", "b"].map(|name| claude.screen().contains(&format!("Read({})", world.path(name).display())));
    let first = until("a dialog", on_screen, |shown| shown[0] != shown[1]);
    claude.answer_until("\r", || on_screen() != first);
    let other = world.path(if first[0] { "b" } else { "a" });
    world.expect_session(json!({"waiting_for": format!("Read: {}", other.display())}));
}

#[test]
fn a_daemon_that_starts_late_finds_the_running_command() {
    let world = World::default();
    let claude = Claude::start(&world);
    claude.play(json!([gated_call(&world)]));
    claude.allow();
    world.expect_session(json!({"state": "working", "activity": "Bash: sh gate.sh"}));
}

#[test]
fn the_hooks_are_invisible_with_the_daemon_down_or_bullpen_deleted() {
    let world = World::default();
    let copy = world.path("it's a $(folder)/bullpen");
    fs::create_dir(copy.parent().unwrap()).unwrap();
    world.run(&["cp", world.program("bullpen").to_str().unwrap(), copy.to_str().unwrap()]);
    world.run(&[copy.to_str().unwrap(), "hooks", "install"]);
    let claude = Claude::start(&world);
    until(
        "a hook from that folder",
        || world.run(&["bullpen", "events"]),
        |events| events.contains("SessionStart"),
    );

    world.run(&["bullpen", "stop"]);
    claude.play(json!([{"text": "One."}]));
    claude.expect("● One.");
    fs::remove_file(copy).unwrap();
    claude.play(json!([{"text": "Two."}]));
    claude.expect("● Two.");
    assert!(
        !claude.screen().to_lowercase().contains("hook error") && !claude.screen().contains("hook failed")
    );
    assert!(!world.path("run/bullpen/bus.sock").exists(), "a hook must not start the daemon");
}
