//! Nothing that the user or an agent has made is ended or forgotten unasked.

use std::fs;

use bullpen_tests::{World, assert_fits, until};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::own::{ask, bash, begin, only_session, read, say, with_ada};
use crate::real::allow_without_asking;

pub fn close_when_idle(world: &World) {
    world.write(".config/bullpen/config.yaml", "idle_minutes: 0.01");
    until("the idle process to close", || world.named("bullpen-keeper"), Vec::is_empty);
    world.write(".config/bullpen/config.yaml", "");
}

#[test]
fn detached_processes_end_only_by_a_stop_which_names_them() {
    let (mut world, _model) = with_ada();
    world.export("TMUX_TMPDIR", world.path("tmp"));
    allow_without_asking(&world, &["Bash"]);
    ask(
        &world,
        "ada",
        json!([bash("nohup sleep 601 >/dev/null 2>&1 & tmux new -d sleep 602"), {"text": "Left"}]),
    );
    world.run(&["tmux", "new", "-d", "-s", "mine", "sleep", "603"]);
    let jobs = until("the three jobs", || world.named("sleep"), |jobs| jobs.len() == 3);

    close_when_idle(&world);
    say(&world, "ada", "Again");
    assert_eq!(world.named("sleep"), jobs);
    kill_process(only_session(&world).1, Signal::KILL).unwrap();
    world.expect(&["sessions"], json!([{"state": "error"}]));
    say(&world, "ada", "After a crash");
    assert_eq!(world.named("sleep"), jobs);
    world.run(&["bullpen", "agent", "terminal", "ada", "--detach"]);
    world.expect(&["sessions"], json!([{"host": "terminal"}]));
    world.run(&["bullpen", "agent", "chat", "ada"]);
    assert_eq!(world.named("sleep"), jobs);
    world.run(&["bullpen", "agent", "reset", "ada"]);
    assert_eq!(world.named("sleep"), jobs);
    world.kill_daemon();
    for words in [&["bullpen", "stop"][..], &["bullpen", "agent", "remove", "ada"]] {
        let refusal = world.refused(words);
        assert!(refusal.contains("sleep 601") && refusal.contains("--force"), "{refusal}");
    }
    assert_eq!(world.named("sleep"), jobs);

    let printed = world.run(&["bullpen", "agent", "stop", "ada"]);
    assert!(["601", "602"].iter().all(|job| printed.contains(&format!("Ended sleep {job}"))), "{printed}");
    assert_eq!(world.run(&["tmux", "list-sessions", "-F", "#S"]), "mine\n");

    // The server is now the user's, and the agent's keeper is still there at the stop.
    ask(&world, "ada", json!([bash("tmux new -d sleep 605"), {"text": "Left"}]));
    assert!(world.run(&["bullpen", "agent", "stop", "ada"]).contains("Ended sleep 605"));
    assert_eq!(world.named("sleep").len(), 1);
}

#[test]
fn a_stop_spares_the_users_session_on_a_tmux_server_that_the_agent_has_just_started() {
    let (mut world, _model) = with_ada();
    world.export("TMUX_TMPDIR", world.path("tmp"));
    allow_without_asking(&world, &["Bash"]);
    ask(&world, "ada", json!([bash("tmux new -d sleep 602"), {"text": "Left"}]));
    world.run(&["tmux", "new", "-d", "-s", "mine", "sleep", "603"]);
    let printed = world.run(&["bullpen", "agent", "stop", "ada"]);
    assert!(printed.contains("Ended sleep 602") && !printed.contains("603"), "{printed}");
    assert_eq!(world.run(&["tmux", "list-sessions", "-F", "#S"]), "mine\n");
}

#[test]
fn a_turn_or_a_background_command_is_ended_only_by_force() {
    let (world, _model) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    let background = json!({"tool": "Bash", "input": {"command": "sleep 600", "run_in_background": true}});
    ask(&world, "ada", json!([background, {"text": "Started"}]));
    for words in [&["bullpen", "stop"][..], &["bullpen", "agent", "remove", "ada"]] {
        assert!(world.refused(words).contains("Ada has a background command"));
    }
    assert_eq!(world.named("sleep").len(), 1);
    world.run(&["bullpen", "stop", "--force"]);
    assert_eq!(world.named("sleep"), []);

    begin(&world, "ada", json!([bash("setsid -f sleep 604 >/dev/null 2>&1; touch begun"), {"hang": true}]));
    read(&world, "project/begun");
    assert!(world.refused(&["bullpen", "agent", "remove", "ada"]).contains("Ada is at work"));
    assert!(world.run(&["bullpen", "agent", "remove", "ada", "--force"]).contains("Ended sleep 604"));
    assert_eq!((world.json(&["agent", "list"]), world.named("claude")), (json!([]), Vec::new()));
}

#[test]
fn nothing_is_forgotten_while_agents_yaml_is_missing_empty_or_half_written() {
    const FILE: &str = ".config/bullpen/agents.yaml";
    const WHOLE: &str = "agents:\n  - id: bo\n    cwd: ~/project\n    permissionMode: acceptEdits\n";
    let (world, _model) = with_ada();
    world.run(&["bullpen", "agent", "remove", "ada"]);
    world.write(FILE, WHOLE);
    world.run(&["bullpen", "agent", "mode", "bo", "plan"]);
    world.run(&["bullpen", "agent", "model", "bo", "haiku"]);
    say(&world, "bo", "Before");
    let (session, _) = only_session(&world);
    let cuts =
        [0, WHOLE.find("  - id").unwrap(), WHOLE.find("ject").unwrap(), WHOLE.find("    perm").unwrap()];
    for cut in cuts.map(Some).into_iter().chain([None]) {
        match cut {
            Some(length) => world.write(FILE, &WHOLE[..length]),
            None => fs::remove_file(world.path(FILE)).unwrap(),
        }
        // A listing reads the file at once.
        world.json(&["agent", "list"]);
        if cut.is_none() {
            world.run(&["bullpen", "stop"]);
            world.json(&["agent", "list"]);
        }
        world.write(FILE, WHOLE);
        let kept = json!([{"permission_mode": "plan", "model": "haiku", "conversation": session}]);
        world.expect(&["agent", "list"], kept);
        say(&world, "bo", "After");
        assert_fits(&world.json(&["sessions"]), json!([{"id": session, "permission_mode": "plan"}]));
    }
}
