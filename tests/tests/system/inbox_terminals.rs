//! The prompts of Claude Code in an ordinary terminal.

use bullpen_tests::{Claude, Model, World, column, id_of, until};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::own::{bash, plan, question, read, request};
use crate::real::{delegation, gated_call, start, start_daemon};

fn await_hooks_gone(world: &World) {
    until("the hook to exit", || world.named("bullpen"), Vec::is_empty);
}

#[test]
fn one_is_answered_from_outside_and_the_next_inside() {
    let world = World::default();
    let claude = start(&world, true);
    claude.play(json!([bash("touch a"), gated_call(&world), bash("touch b"), bash("touch c")]));
    let outside = request(&world, json!({"summary": "Bash: touch a", "route": "hook"}));
    claude.expect("to cancel");
    world.run(&["bullpen", "allow", &outside]);
    read(&world, "project/a");

    // It leaves while its command still runs, when no hook has said a word.
    let inside = request(&world, json!({"summary": "Bash: sh gate.sh"}));
    claude.answer_until("\r", || world.path("project/begun").exists());
    world.expect(&["inbox"], json!([]));
    await_hooks_gone(&world);
    assert!(world.refused(&["bullpen", "deny", &inside]).contains("in its terminal"));
    world.write("project/go", "");

    world.run(&["bullpen", "deny", &request(&world, json!({"detail": "touch b"})), "-m", "Not that"]);
    request(&world, json!({"detail": "touch c"}));
    claude.expect("touch c");
    claude.answer("\x1b");
    world.expect(&["inbox"], json!([]));
    assert!(!world.path("project/b").exists() && !world.path("project/c").exists());
    let outcomes = ["denied", "denied", "allowed", "allowed"]
        .map(|outcome| json!({"outcome": outcome, "name": "project"}));
    let decisions = world.expect(&["decisions"], json!(outcomes));
    assert_eq!(column(&decisions, "source"), ["terminal", "command line", "terminal", "command line"]);
}

#[test]
fn a_question_a_plan_and_always() {
    let world = World::default();
    let claude = start(&world, true);
    let asking = json!({"tool": "AskUserQuestion", "input": {"questions": [question("Which?", true)]}});
    let ([write, propose], enter) = (plan("# Steps"), json!({"tool": "EnterPlanMode", "input": {}}));
    claude.play(json!([asking, bash("mkfifo c"), bash("mkfifo c"), enter, write, propose, bash("touch a"), {"text": "Built"}]));
    world.run(&["bullpen", "answer", &request(&world, json!({"kind": "question"})), "Red", "Blue"]);
    claude.expect("Red, Blue");
    world.run(&["bullpen", "allow", &request(&world, json!({"detail": "mkfifo c"})), "--always"]);
    world.run(&[
        "bullpen",
        "allow",
        &request(&world, json!({"kind": "plan", "detail": "# Steps"})),
        "--always",
    ]);
    claude.expect("● Built");
    assert!(world.path("project/a").exists());
}

#[test]
fn parallel_prompts_are_answered_one_by_one() {
    let world = World::default();
    let claude = start(&world, true);
    let look = |name: &str| {
        world.write(name, name);
        json!({"tool": "Read", "input": {"file_path": world.path(name)}})
    };
    claude.play(json!([{"tools": [look("one"), look("two"), look("three")]}, {"text": "All read"}]));
    let requests = world.expect(&["inbox"], json!([{}, {}, {}]));
    claude.expect("to cancel");
    world.run(&["bullpen", "allow", id_of(&requests[0])]);
    world.expect(&["inbox"], json!([{"id": requests[1]["id"]}, {"id": requests[2]["id"]}]));
    world.run(&["bullpen", "allow", id_of(&requests[2])]);
    world.run(&["bullpen", "allow", &request(&world, json!({"id": requests[1]["id"]}))]);
    claude.expect("● All read");
}

#[test]
fn a_prompt_is_back_after_a_restart_unless_it_was_answered_meanwhile() {
    let world = World::default();
    let claude = start(&world, true);
    claude.play(json!([bash("touch a"), gated_call(&world)]));
    let id = request(&world, json!({"detail": "touch a"}));
    claude.expect("to cancel");
    world.kill_daemon();
    assert_eq!(request(&world, json!({})), id);
    world.run(&["bullpen", "restart"]);
    assert_eq!(request(&world, json!({})), id);
    assert!(!world.path("project/a").exists());
    world.run(&["bullpen", "allow", &id]);

    request(&world, json!({"detail": "sh gate.sh"}));
    world.kill_daemon();
    claude.answer_until("\r", || world.path("project/begun").exists());
    assert_eq!(world.json(&["inbox"]), json!([]));
    await_hooks_gone(&world);
}

fn delegate(claude: &Claude, command: &str) {
    claude.play(json!([delegation("general-purpose", "Help", json!([bash(command)])), {"text": "Sent"}]));
}

#[test]
fn a_background_subagents_prompt_is_held_only_while_it_is_watched() {
    let world = World::default();
    let claude = start(&world, true);
    let watcher = world.record(world.command("bullpen").args(["inbox", "--follow"]));
    delegate(&claude, "touch a");
    watcher.expect("touch a");
    world.expect_session(json!({"state": "waiting", "waiting_for": "Bash: touch a"}));
    world.run(&["bullpen", "allow", &request(&world, json!({}))]);
    read(&world, "project/a");
    world.expect_session(json!({"state": "idle"}));

    delegate(&claude, "touch b");
    watcher.expect("touch b");
    let id = request(&world, json!({}));
    kill_process(watcher.pid, Signal::KILL).unwrap();
    claude.expect("to cancel");
    assert!(world.refused(&["bullpen", "allow", &id]).contains("left to its terminal"));
    world.expect_session(json!({"state": "waiting", "waiting_for": "Bash: touch b"}));
    assert!(world.run(&["bullpen", "inbox"]).contains("project waits in its terminal: Bash: touch b"));
    assert!(!world.path("project/b").exists());
}

#[test]
fn a_hung_or_killed_daemon_hides_no_subagents_prompt_and_allows_none() {
    let world = World::default();
    let claude = start(&world, true);
    for (signal, file) in [(Signal::STOP, "a"), (Signal::KILL, "b")] {
        let watcher = world.record(world.command("bullpen").args(["inbox", "--follow"]));
        let daemon = world.daemon_pid();
        delegate(&claude, &format!("touch {file}"));
        watcher.expect("touch");
        kill_process(daemon, signal).unwrap();
        claude.expect("to cancel");
        assert!(!world.path("project").join(file).exists());
        let _ = kill_process(daemon, Signal::CONT);
        claude.allow();
        read(&world, &format!("project/{file}"));
        world.expect_session(json!({"state": "idle"}));
    }
}

#[test]
fn a_script_with_no_terminal_is_not_held_up() {
    let world = World::default();
    start_daemon(&world, true);
    let script = Claude::script(&json!([bash("touch a"), {"text": "Refused"}]));
    assert_eq!(Model::start(&world).run_claude(&world, &["-p", &script]), "Refused\n");
    assert_eq!(world.json(&["decisions"]), json!([]));
}
