//! Which conversation each process of the real Claude Code has, as they are cleared, resumed and forked.

use bullpen_tests::{Claude, Model, World, assert_fits, column, id_of, until};
use serde_json::json;

use crate::real::*;

both_ways!(two_terminals_in_one_folder, resuming, forks, a_background_session, while_the_daemon_is_down);

fn two_terminals_in_one_folder(hooks: bool) {
    let world = World::default();
    let first = start(&world, hooks);
    let second = Claude::start(&world);
    let cleared = talk(&world, &second, "Hello.");
    first.play(json!([gated_call(&world)]));
    let waiting = world.expect_session(json!({"pid": first.pid(), "state": "waiting", "name": "project"}));
    assert_ne!(cleared["name"], "project");

    second.say("/clear");
    world.expect_session(json!({"id": cleared["id"], "state": "ended", "tokens": 150}));
    let heir = json!({"pid": second.pid(), "state": "idle", "name": cleared["name"], "persona": cleared["persona"], "tokens": 0});
    world.expect(&["sessions"], json!([{"id": waiting["id"], "pid": first.pid(), "state": "waiting"}, heir]));
    assert_all_understood(&world);
}

fn resuming(hooks: bool) {
    let world = World::default();
    let mut killed = start(&world, hooks);
    let old = talk(&world, &killed, "One.")["id"].clone();
    killed.say("/rename Widget tour");
    world.expect_session(json!({"id": old, "title": "Widget tour"}));
    killed.play(json!([gated_call(&world)]));
    killed.allow();
    let old_id = old.as_str().unwrap();
    world.expect(
        &["show", old_id],
        json!({"state": "working", "tokens": 300, "tools": [{"status": "running"}]}),
    );
    killed.kill();
    world.expect(&["show", old_id], json!({"state": "ended", "tools": [{"status": "interrupted"}]}));

    let claude = Claude::start(&world);
    let left = talk(&world, &claude, "Other.");
    world.expect(&["history"], json!([{"title": "A scripted talk"}, {"title": "Widget tour"}]));
    claude.say("/resume");
    world.expect_session(json!({"id": left["id"], "state": "waiting", "waiting_kind": "dialog"}));
    claude.expect("Widget tour");
    claude.answer_until("\r", || claude.screen().contains("● One."));
    let resumed =
        json!({"id": old, "pid": claude.pid(), "state": "idle", "title": "Widget tour", "tokens": 300});
    world.expect(&["sessions", "--all"], json!([resumed, {"id": left["id"], "state": "ended"}]));
    claude.play(json!([{"hang": true}]));
    world.expect_session(json!({"id": old, "state": "thinking", "activity": null}));
    assert_all_understood(&world);
}

fn forks(hooks: bool) {
    let world = World::default();
    let claude = start(&world, hooks);
    let original = session_of(&world, &claude);
    claude.play(json!([delegation("Explore", "Look", json!([{"text": "Seen."}])), {"text": "Sent."}, {"text": "Back."}]));
    world.expect(&["runs"], json!([{"outcome": "completed"}]));
    claude.expect("● Back.");
    world.expect_session(json!({"id": original, "state": "idle", "tokens": 600}));

    claude.say("/branch");
    world.expect_session(json!({"id": original, "state": "ended"}));
    let branch = talk(&world, &claude, "Branched.");
    let other = Claude::start_with(&world, &["--resume", &original, "--fork-session"]);
    let fork = talk(&world, &other, "Forked.");
    let charged = json!([
        {"id": branch["id"], "pid": claude.pid(), "name": "project", "tokens": 150},
        {"id": fork["id"], "pid": other.pid(), "tokens": 150},
        {"id": original, "state": "ended", "tokens": 600},
    ]);
    world.expect(&["sessions", "--all"], charged.clone());
    assert_fits(
        &world.json(&["runs"]),
        json!([{"session": original, "outcome": "completed", "tokens": 150}]),
    );
    assert!(column(&world.json(&["transcript", id_of(&fork)])["messages"], "text").contains(&"Back."));
    assert_all_understood(&world);

    world.run(&["bullpen", "stop"]);
    world.run(&["sh", "-c", "rm ~/.local/state/bullpen/usage.db* ~/.local/state/bullpen/index.db*"]);
    world.expect(&["sessions", "--all"], charged);
}

fn a_background_session(hooks: bool) {
    let world = World::default();
    start_daemon(&world, hooks);
    let model = Model::start(&world);
    let script = Claude::script(&json!([{"tool": "Bash", "input": {"command": "touch a"}, "after": "go"}]));
    model.run_claude(&world, &["--bg", "--permission-mode", "manual", &script]);
    world.expect(&["sessions"], json!([{"state": "thinking", "background": true}]));
    world.write("project/go", "");
    let waiting = json!([{"state": "waiting", "waiting_kind": "permission", "cwd": world.path("project")}]);
    let session = world.expect(&["sessions"], waiting)[0].take();

    model.run_claude(&world, &["stop", &id_of(&session)[..8]]);
    world.expect(&["sessions", "--all"], json!([{"id": session["id"], "state": "ended"}]));
    assert_all_understood(&world);
}

fn while_the_daemon_is_down(hooks: bool) {
    let world = World::default();
    let (stays, mut killed) = (start(&world, hooks), Claude::start(&world));
    let cleared = talk(&world, &stays, "One.");
    killed.play(json!([{"hang": true}]));
    let thinking = world.expect_session(json!({"pid": killed.pid(), "state": "thinking"}));
    world.kill_daemon();

    killed.kill();
    stays.play(json!([{"text": "Two."}]));
    stays.expect("● Two.");
    stays.say("/clear");
    until("an empty screen", || stays.screen(), |screen| !screen.contains("● Two."));
    stays.play(json!([gated_call(&world)]));
    stays.expect("Do you want to proceed?");
    let unseen =
        Model::start(&world).run_claude(&world, &["-p", &Claude::script(&json!([{"text": "Unseen."}]))]);
    assert_eq!(unseen.trim(), "Unseen.");

    assert_fits(
        &world.json(&["sessions"]),
        json!([{"pid": stays.pid(), "state": "waiting", "name": "project"}]),
    );
    assert_fits(&world.json(&["show", id_of(&cleared)]), json!({"state": "ended", "tokens": 300}));
    assert_fits(&world.json(&["show", id_of(&thinking)]), json!({"state": "ended"}));
    let hit = world.expect_among(&["search", "unseen"], json!({"role": "assistant"}));
    assert_fits(
        &world.json(&["show", hit["session"].as_str().unwrap()]),
        json!({"state": "ended", "tokens": 150}),
    );
    assert_all_understood(&world);
}
