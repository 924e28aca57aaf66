//! Specialists that the real Claude Code calls.

use bullpen_tests::{Claude, World, assert_fits, column, id_of, until};
use serde_json::{Value, json};

use crate::real::*;

both_ways!(parallel_calls_are_colleagues, a_nested_run, failed_and_killed_runs, a_run_in_the_foreground);

fn parallel_calls_are_colleagues(hooks: bool) {
    let world = World::default();
    world.write("project/a", "text");
    let claude = start(&world, hooks);
    let session = session_of(&world, &claude);
    let read = json!({"tool": "Read", "input": {"file_path": "a"}});
    let calls = [("Explore", "left"), ("Explore", "right"), ("Plan", "plan")].map(|(who, task)| {
        delegation(who, task, json!([read, {"text": format!("Found {task}."), "after": task}]))
    });
    claude.play(json!([{"tools": calls}]));
    world.expect_session(json!({"state": "working", "activity": "Agent: 3 in the background"}));
    let [left, right, plan] = ["left", "right", "plan"].map(|task| {
        world.expect_among(
            &["runs", "--live"],
            json!({"description": task, "state": "thinking", "tokens": 150}),
        )
    });
    let mut names = [&left, &right, &plan].map(|run| run["name"].as_str().unwrap());
    names.sort();
    assert_eq!(names, ["Explore", "Explore · 2", "Plan"]);
    assert_eq!(world.json(&["status"])["runs"], 3);

    world.write("project/left", "");
    world.expect(
        &["show", id_of(&left)],
        json!({"outcome": "completed", "answer": "Found left.", "tokens": 300}),
    );
    world.expect_session(json!({"state": "working", "activity": "Agent: 2 in the background"}));
    assert_fits(&world.json(&["show", id_of(&right)]), json!({"name": right["name"], "outcome": null}));
    world.kill_daemon();
    assert_eq!(column(&world.json(&["runs", "--live"]), "state"), ["thinking"; 2]);

    world.write("project/right", "");
    world.write("project/plan", "");
    world.expect_session(json!({"state": "idle"}));
    assert_eq!(column(&world.json(&["runs", "--specialist", "Explore"]), "outcome"), ["completed"; 2]);
    let shown = world.json(&["show", id_of(&plan)]);
    let report = json!({"brief": calls[2]["input"]["prompt"], "answer": "Found plan.", "session": session, "parent": null});
    assert_fits(&shown, report);
    assert_fits(&shown["tools"], json!([{"summary": "Read: a", "status": "ok"}]));
    let messages = world.json(&["transcript", &session])["messages"].take();
    let row =
        messages.as_array().unwrap().iter().find(|message| message["summary"] == "Agent: plan").unwrap();
    assert_fits(row, json!({"run": plan["id"], "call": plan["call"]}));
    assert_eq!(
        column(&world.json(&["transcript", id_of(&plan)])["messages"], "kind"),
        ["text", "tool", "text"]
    );
    world.expect_among(&["specialists"], json!({"name": "Explore", "runs": 2, "has_desk": true}));
    assert_all_understood(&world);
}

fn a_nested_run(hooks: bool) {
    let world = World::default();
    let claude = start(&world, hooks);
    let inner = delegation("Explore", "inner", json!([{"text": "Deep.", "after": "go"}]));
    let steps = json!([inner, {"text": "Waiting."}, {"text": "All in.", "after": "finish"}]);
    claude.play(json!([delegation("general-purpose", "outer", steps)]));
    let waiting =
        json!({"description": "outer", "parent": null, "activity": "Agent: waiting for its helpers"});
    let outer = world.expect_among(&["runs", "--live"], waiting);
    let inner =
        world.expect_among(&["runs", "--live"], json!({"description": "inner", "parent": outer["id"]}));

    world.write("project/go", "");
    world.expect(&["runs", "--live"], json!([{"id": outer["id"], "state": "thinking"}]));
    world.write("project/finish", "");
    let helpers = json!([{"id": inner["id"], "outcome": "completed", "answer": "Deep."}]);
    world.expect(
        &["show", id_of(&outer)],
        json!({"outcome": "completed", "answer": "All in.", "runs": helpers}),
    );
    world.expect_session(json!({"state": "idle"}));
    let events = world.json(&["events", "-n", "1000"]);
    let ends = column(&events, "detail")
        .into_iter()
        .filter(|detail| detail.starts_with("general-purpose completed"));
    assert_eq!(ends.count(), 1, "{events}");
    assert_all_understood(&world);
}

fn failed_and_killed_runs(hooks: bool) {
    let world = World::default();
    let mut claude = start(&world, hooks);
    let calls = [
        ("fails", json!({"status": 400, "after": "go"})),
        ("stopped", json!({"hang": true})),
        ("orphan", json!({"hang": true})),
    ];
    claude.play(json!([{"tools": calls.map(|(task, step)| delegation("Explore", task, json!([step])))}]));
    let [fails, stopped, orphan] = ["fails", "stopped", "orphan"].map(|task| {
        world.expect_among(&["runs", "--live"], json!({"description": task, "state": "thinking"}))
    });
    world.expect_session(json!({"activity": "Agent: 3 in the background"}));

    world.write("project/go", "");
    world.expect(
        &["show", id_of(&fails)],
        json!({"outcome": "failed", "answer": "API Error: 400 as scripted"}),
    );
    world.expect_session(json!({"state": "working", "activity": "Agent: 2 in the background"}));
    claude.play(json!([{"tool": "TaskStop", "input": {"task_id": stopped["id"]}}]));
    world.expect(&["show", id_of(&stopped)], json!({"outcome": "killed"}));
    world.expect(&["runs", "--live"], json!([{"id": orphan["id"]}]));
    // Each call came back at once, and is shown as its run went.
    let session = fails["session"].as_str().unwrap();
    let statuses = json!([{"status": "failed"}, {"status": "interrupted"}, {"status": "running"}]);
    let calls = |list: &Value| {
        json!(list.as_array().unwrap().iter().filter(|one| one["tool"] == "Agent").collect::<Vec<_>>())
    };
    assert_fits(&calls(&world.json(&["transcript", session])["messages"]), statuses.clone());
    assert_fits(&calls(&world.json(&["show", session])["tools"]), statuses);
    claude.kill();
    world.expect(&["show", id_of(&orphan)], json!({"state": "ended", "outcome": "killed"}));
    assert!(!states_of(&world, fails["session"].as_str().unwrap()).contains(&"error".to_owned()));
    let events = world.json(&["events", "-n", "1000"]);
    for end in ["failed: fails", "killed: stopped", "killed: orphan"] {
        assert!(column(&events, "detail").iter().any(|detail| detail.ends_with(end)), "{end}: {events}");
    }

    let resumed = Claude::start_with(&world, &["--continue"]);
    resumed.play(json!([{"hang": true}]));
    world.expect_session(json!({"id": orphan["session"], "state": "thinking"}));
    assert_eq!(world.json(&["runs", "--live"]), json!([]));
    assert_all_understood(&world);
}

fn a_run_in_the_foreground(hooks: bool) {
    let mut world = World::default();
    world.set("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    let claude = start(&world, hooks);
    let calls = [json!([gated_call(&world), {"text": "Through."}]), json!([{"hang": true}])];
    claude.play(calls.into_iter().map(|steps| delegation("general-purpose", "Try", steps)).collect());
    world.expect_session(json!({"state": "waiting"}));
    if hooks {
        world.expect(&["runs"], json!([{"state": "waiting", "activity": "Bash: sh gate.sh"}]));
    }
    claude.allow();
    world.expect(&["runs"], json!([{"state": "working", "activity": "Bash: sh gate.sh"}]));
    world.expect_session(json!({"state": "working", "activity": "Agent: Try"}));
    world.write("project/go", "");
    world.expect(&["runs"], json!([{"state": "thinking"}, {"outcome": "completed", "answer": "Through."}]));

    claude.press("\x1b");
    world.expect_session(json!({"state": "idle", "tokens": 600}));
    until(
        "the run's end",
        || world.json(&["runs"]),
        |runs| column(runs, "outcome") == ["killed", "completed"],
    );
    assert_all_understood(&world);
}
