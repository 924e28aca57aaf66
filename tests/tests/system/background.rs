//! The real Claude Code where no terminal shows it: parked, started with `--bg`, or with a shell left running.

use bullpen_tests::{Claude, Model, World, assert_fits, column, id_of, until};
use serde_json::{Value, json};

use crate::own::{said, say};
use crate::real::{allow_without_asking, assert_all_understood, both_ways, session_of, start, talk};

both_ways!(a_parked_conversation_is_one_session_that_takes_messages, one_parked_in_mid_turn_comes_to_rest);

/// Presses ← until the conversation has gone on under another id, and returns that session.
#[track_caller]
fn park(world: &World, claude: &Claude) -> Value {
    let before = session_of(world, claude);
    let name = world.json(&["show", &before])["name"].take();
    let entry = world.path(&format!(".claude/sessions/{}.json", claude.pid()));
    claude.answer_until("\x1b[D", || {
        std::fs::read_to_string(&entry).is_ok_and(|text| text.contains("parkedJobId"))
    });
    world.expect(&["sessions"], json!([{"name": name, "background": true, "continues": before}]))[0].take()
}

fn a_parked_conversation_is_one_session_that_takes_messages(hooks: bool) {
    let world = World::default();
    let claude = start(&world, hooks);
    let before = talk(&world, &claude, "Hello.");
    let parked = park(&world, &claude);
    world.expect(&["sessions"], json!([{"state": "idle"}]));
    for (to, reply) in [(id_of(&parked), "By my new id."), (id_of(&before), "By my old id.")] {
        world.run(&["bullpen", "send", to, &Claude::script(&json!([{"text": reply}]))]);
        until(reply, || said(&world, id_of(&parked), "assistant"), |all| all.iter().any(|one| one == reply));
        world.expect(&["sessions"], json!([{"state": "idle"}]));
    }
    assert_eq!(column(&world.json(&["history"]), "id"), [id_of(&parked)]);
    world.kill_daemon();
    world.expect(&["sessions"], json!([{"id": parked["id"], "state": "idle"}]));
    assert_all_understood(&world);
}

fn one_parked_in_mid_turn_comes_to_rest(hooks: bool) {
    let world = World::default();
    let claude = start(&world, hooks);
    claude.play(json!([{"text": "At last.", "after": "go"}]));
    world.expect_session(json!({"state": "thinking"}));
    let parked = park(&world, &claude);
    world.write("project/go", "");
    until("the reply", || said(&world, id_of(&parked), "assistant"), |all| !all.is_empty());
    world.expect(&["sessions"], json!([{"id": parked["id"], "state": "idle"}]));
    assert_all_understood(&world);
}

#[test]
fn a_parked_conversation_keeps_all_that_it_had_and_resumes_after_a_stop_before_any_prompt() {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    let claude = Claude::start_with(&world, &["-n", "billing"]);
    let before = talk(&world, &claude, "Apples.");
    world.run(&["bullpen", "work", "-s", "billing", "set", "Tidy up"]);
    let parked = park(&world, &claude);
    let kept =
        json!([{"name": "billing", "title": "billing", "prompt": before["prompt"], "work": "Tidy up"}]);
    for _ in 0..2 {
        world.expect(&["sessions"], kept.clone());
        assert_eq!(said(&world, "billing", "assistant"), ["Apples."]);
        world.kill_daemon();
    }
    world.run(&["bullpen", "agent", "stop", "billing"]);
    world.expect(&["history"], json!([{"id": before["id"], "state": "ended"}]));
    say(&world, id_of(&parked), "Bananas.");
    assert!(model.last_request().to_string().contains("Apples."));
    assert_eq!(said(&world, id_of(&before), "assistant"), ["Apples.", "Bananas."]);
    world.expect(&["history"], json!([{"id": before["id"]}]));
}

#[test]
fn a_monitor_shows_as_a_shell_and_a_subtask_is_understood() {
    let world = World::default();
    allow_without_asking(&world, &["Monitor", "Bash"]);
    world.write("project/watch.sh", "until [ -e go ]; do sleep 0.05; done");
    let claude = start(&world, false);
    let input = json!({"command": "sh watch.sh", "description": "Watch", "timeout_ms": 100_000});
    claude.play(json!([{"tool": "Monitor", "input": input}, {"text": "It watches."}]));
    world.expect_session(json!({"state": "idle", "activity": "1 shell in the background: sh watch.sh"}));
    world.write("project/go", "");
    world.expect_session(json!({"state": "idle", "shells": 0}));
    claude.say("/subtask Look around");
    world.expect(&["runs"], json!([{"outcome": "completed"}]));
    assert_all_understood(&world);
}

#[test]
fn a_prompt_that_was_scheduled_shows_as_that() {
    let world = World::default();
    let mut thread = world.thread("/code/api");
    let message = json!({"role": "user", "content": "Check the build"});
    thread
        .log(json!({"type": "user", "message": message, "isMeta": true, "scheduledTaskId": "235c9817"}))
        .unwrap();
    thread.say("It is green.").unwrap();
    let wanted = json!([{"kind": "notice", "text": "Scheduled: Check the build"}, {"text": "It is green."}]);
    assert_fits(&world.json(&["transcript", &thread.id])["messages"], wanted);
}

#[test]
fn a_session_started_in_the_background_has_its_name_and_can_be_stopped() {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    model.run_claude(&world, &["--bg", "-n", "nightly", &Claude::script(&json!([{"hang": true}]))]);
    world.expect(&["sessions"], json!([{"name": "nightly", "background": true, "state": "thinking"}]));
    world.run(&["bullpen", "agent", "stop", "nightly"]);
    world.expect(&["sessions"], json!([]));
    assert_all_understood(&world);
}

#[test]
fn a_shell_that_outlasts_its_turn_shows_in_the_table() {
    let world = World::default();
    allow_without_asking(&world, &["Bash"]);
    world.write("project/serve.sh", "until [ -e go ]; do sleep 0.05; done");
    let claude = start(&world, false);
    let input = json!({"command": "sh serve.sh", "run_in_background": true});
    claude.play(json!([{"tool": "Bash", "input": input}, {"text": "It serves."}]));
    let activity = "1 shell in the background: sh serve.sh";
    assert_fits(&world.expect_session(json!({"state": "idle", "activity": activity})), json!({"shells": 1}));
    let table = world.run(&["bullpen", "sessions"]);
    assert!(table.contains(activity), "{table}");
    world.write("project/go", "");
    world.expect_session(json!({"state": "idle", "activity": null, "shells": 0}));
}
