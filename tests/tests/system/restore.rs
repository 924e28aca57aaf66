//! After a reboot.

use bullpen_tests::{Claude, Model, World, assert_fits, column, until};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::own::{expect_queue, say, send, with_ada};
use crate::real::talk;

/// Ada is in the middle of a turn, with a message behind it. Bo rests in a terminal of ours, and the user's own
/// terminal has a reply that nobody has seen. Cy was stopped.
fn team() -> (World, Model, Claude) {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    for name in ["Ada", "Bo", "Cy"] {
        world.write(&format!("{name}/file"), "");
        world.run(&["bullpen", "agent", "add", name, &format!("../{name}"), "--trust"]);
        say(&world, name, "Hello");
    }
    world.run(&["bullpen", "agent", "stop", "cy"]);
    world.run(&["bullpen", "agent", "terminal", "bo", "--detach"]);
    world.expect_among(&["sessions"], json!({"name": "Bo", "host": "terminal", "state": "idle"}));
    let claude = Claude::start(&world);
    claude.play(json!([{"text": "Unread"}]));
    expect_queue(&world, json!([{"summary": "Unread"}]));
    send(&world, "ada", json!([{"text": "Finished at last", "after": "go"}]), &[]);
    send(&world, "ada", json!([{"text": "And the next"}]), &["--after"]);
    until(
        "Ada's request",
        || model.last_request().to_string(),
        |request| request.contains("Finished at last"),
    );
    world.expect_among(&["recap"], json!({"name": "Ada", "outcome": "working"}));
    (world, model, claude)
}

fn expect_restored(world: &World, model: &Model) {
    let (asked, cut) = (model.last_request(), jiff::Timestamp::now());
    world.write("project/go", "");
    let queue = expect_queue(
        world,
        json!([{"name": "Ada", "kind": "interrupted"}, {"name": "project", "kind": "done"}]),
    );
    assert!(queue[0]["since"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap() <= cut, "{queue}");
    let lost = world.json(&["restore", "--list"]);
    let mut kinds = Vec::from_iter(column(&lost, "name").into_iter().zip(column(&lost, "restores_as")));
    kinds.sort_unstable();
    assert_eq!(kinds, [("Ada", "chat"), ("Bo", "terminal"), ("project", "terminal")]);

    // A second restart loses none of it.
    world.kill_daemon();
    assert_eq!(world.json(&["restore"]).as_array().unwrap().len(), 3);
    for one in lost.as_array().unwrap() {
        let host = if one["restores_as"] == "chat" { "bullpen" } else { "terminal" };
        let back = json!({"id": one["session"], "state": "idle", "host": host, "permission_mode": "default"});
        world.expect_among(&["sessions"], back);
    }
    assert_eq!(world.json(&["sess", "list"]).as_array().unwrap().len(), 2);
    assert_eq!(world.run(&["bullpen", "restore"]), "There is nothing to restore.\n");
    assert_fits(
        &world.json(&["attention"]),
        json!([{"kind": "interrupted", "since": queue[0]["since"]}, {"kind": "done"}]),
    );
    assert_fits(&world.json(&["outbox"]), json!([{"state": "undelivered"}]));
    assert_eq!(model.last_request(), asked);

    world.run(&["bullpen", "retry", "ada"]);
    expect_queue(
        world,
        json!([{"name": "project"}, {"name": "Ada", "kind": "done", "summary": "And the next"}]),
    );
}

#[test]
fn after_a_power_cut_the_team_comes_back_and_nothing_is_sent_until_the_user_says_so() {
    let (world, model, _claude) = team();
    world.cut_power();
    expect_restored(&world, &model);
}

#[test]
fn the_same_holds_if_the_shutdown_ends_the_sessions_before_the_daemon() {
    let (world, model, _claude) = team();
    for session in world.json(&["sessions"]).as_array().unwrap() {
        let pid = rustix::process::Pid::from_raw(session["pid"].as_i64().unwrap() as i32).unwrap();
        kill_process(pid, Signal::TERM).unwrap();
    }
    world.expect(&["sessions"], json!([{"name": "Ada", "attention": "interrupted"}]));
    let daemon = world.daemon_pid();
    kill_process(daemon, Signal::TERM).unwrap();
    until("the daemon to stop", || world.processes(), |running| !running.contains(&daemon));
    expect_restored(&world, &model);
}

#[test]
fn a_turn_that_finished_while_no_daemon_ran_was_not_cut_off() {
    let (world, _model) = with_ada();
    send(&world, "ada", json!([{"text": "In time", "after": "go"}]), &[]);
    world.expect_session(json!({"state": "thinking"}));
    // This waits until the queue is on disk.
    world.run(&["bullpen", "seen", "ada"]);
    world.kill_daemon();
    world.write("project/go", "");
    let is_written =
        || world.output(&["grep", "-rq", r#""text":"In time""#, "../.claude/projects"], b"").status.success();
    until("the reply", is_written, |is_written| *is_written);
    world.cut_power();
    expect_queue(&world, json!([{"kind": "done", "summary": "In time", "restores_as": "chat"}]));
    world.run(&["bullpen", "restore", "--dismiss"]);
    assert_eq!(world.json(&["restore", "--list"]), json!([]));
    assert!(world.refused(&["bullpen", "restore", "ada"]).contains("was not lost"));
}

#[test]
fn a_chat_at_rest_is_offered_after_each_power_cut() {
    let (world, _model) = with_ada();
    say(&world, "ada", "Hello");
    for _ in 0..2 {
        world.expect_session(json!({"state": "idle"}));
        // This waits until the queue is on disk.
        world.run(&["bullpen", "seen", "ada"]);
        world.cut_power();
        assert_fits(&world.json(&["restore"]), json!([{"name": "Ada", "restores_as": "chat"}]));
    }
}

#[test]
fn a_terminal_that_was_closed_before_a_restart_is_not_offered() {
    let world = World::default();
    let mut claude = crate::real::start(&world, false);
    talk(&world, &claude, "Hello");
    claude.kill();
    world.expect(&["sessions"], json!([]));
    world.run(&["bullpen", "restart"]);
    assert_eq!(world.json(&["restore", "--list"]), json!([]));
}
