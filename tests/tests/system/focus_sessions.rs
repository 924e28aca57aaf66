//! Focus, goals and the status line, with the real Claude Code.

use bullpen_tests::{Claude, Model, World, assert_fits, id_of, until};
use serde_json::{Value, json};

use crate::openspec::write_greeting;
use crate::own::bash;
use crate::real::{allow_without_asking, assert_all_understood, session_of, start, talk};

fn tool(name: &str, input: Value) -> Value {
    json!({"tool": format!("mcp__bullpen__{name}"), "input": input})
}

#[track_caller]
fn expect_footer(claude: &Claude, text: &str) {
    let footer = || {
        claude.screen().lines().rfind(|line| line.contains("Opus") && line.contains('$')).map(str::to_owned)
    };
    until(&format!("{text:?} in the footer"), footer, |line| {
        line.as_ref().is_some_and(|line| line.contains(text))
    });
}

#[test]
fn focus_is_set_by_tool_and_by_command_survives_a_resume_and_shows_in_the_status_line() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    let world = &world;
    write_greeting(world);
    world.write("project/.bullpen/diagnostics.json", r#"{"errors": 2}"#);
    allow_without_asking(world, &["mcp__bullpen", "Bash"]);
    for part in ["channel", "statusline"] {
        world.run(&["bullpen", part, "install"]);
    }
    let mut claude = start(world, true);
    let id = session_of(world, &claude);
    expect_footer(&claude, "0/1 › 1/2 · 2 errors");

    let set = |task| tool("openspec_focus", json!({"action": "set", "change": "add-greeting", "task": task}));
    let work = tool("work_focus", json!({"action": "set", "intent": "Say hello"}));
    claude.play(json!([work, set("1.2"), set("1.1"), {"text": "Focused."}]));
    claude.expect("● Focused.");
    expect_footer(&claude, "1/2 ✓ 1.2 Test the greeting");
    let calls = json!([{"status": "ok"}, {"status": "ok"}, {"status": "failed"}]);
    world.expect(&["show", &id], json!({"work": null, "tools": calls, "tokens": 600}));
    until(
        "Claude Code's own cost",
        || world.json(&["sessions"])[0]["reported_cost_usd"].as_f64(),
        |usd| *usd > Some(0.0),
    );

    claude.say("/bullpen:openspec-focus set add-greeting 1.1");
    claude.expect("error: the focus is on add-greeting 1.2");
    claude.say("/bullpen:openspec-focus replace add-greeting 1.1");
    claude.expect("Focus: add-greeting 1/2 ▶ 1.1 Create greeting");
    claude.say("/bullpen:work set \"It's $(touch ran) `touch ran`\"");
    claude.expect("Work: It's $(touch ran) `touch ran`");
    assert_fits(&world.json(&["show", &id]), json!({"tokens": 600, "skill": null}));
    assert!(!world.path("project/ran").exists());

    claude.kill();
    world.kill_daemon();
    let mut other = world.actor("/code/other");
    other.ask("Bash", json!({})).unwrap();
    world.daemon_pid();
    let claude = Claude::start_with(world, &["--resume", &id]);
    expect_footer(&claude, "1/2 ▶ 1.1 Create greeting · 2 errors · 1 waiting");
    claude.play(json!([bash("bullpen focus clear && bullpen work validate"), {"text": "Look."}]));
    expect_footer(&claude, "Validate › It's");
    assert_all_understood(world);
}

#[test]
fn a_fork_inherits_once_and_a_cleared_conversation_does_not() {
    let world = World::default();
    write_greeting(&world);
    let claude = start(&world, false);
    let original = id_of(&talk(&world, &claude, "First.")).to_owned();
    let shift = |session: &str, words: &[&str]| world.json(&[words, &["-s", session]].concat());
    shift(&original, &["focus", "set", "add-greeting", "1.1"]);
    shift(&original, &["work", "set", "The original"]);

    claude.say("/branch");
    world.expect_session(json!({"id": original, "state": "ended"}));
    world.expect(&["sessions"], json!([{"focus_task": "1.1", "work": "The original"}]));
    let branch = session_of(&world, &claude);
    talk(&world, &claude, "Branched.");
    shift(&branch, &["work", "set", "The branch"]);
    assert_eq!(shift(&original, &["work"])["work"]["intent"], "The original");

    let forked = Claude::start_with(&world, &["--resume", &branch, "--fork-session"]);
    talk(&world, &forked, "Forked.");
    world
        .expect_among(&["sessions"], json!({"pid": forked.pid(), "focus_task": "1.1", "work": "The branch"}));

    claude.say("/clear");
    world.expect_session(json!({"id": branch, "state": "ended"}));
    talk(&world, &claude, "Anew.");
    assert_fits(&shift(&session_of(&world, &claude), &["work"]), json!({"focus": null, "work": null}));
}

#[test]
fn a_goal_comes_before_work_and_awaits_validation_once_it_is_met() {
    let world = World::default();
    let claude = start(&world, false);
    let id = session_of(&world, &claude);
    world.run(&["bullpen", "work", "-s", &id, "set", "Tidy up"]);
    let expect_line = |wanted: &str| {
        let input = json!({"session_id": id}).to_string();
        let printed =
            || world.output(&["env", "NO_COLOR=1", "bullpen", "statusline"], input.as_bytes()).stdout;
        until(wanted, || String::from_utf8(printed()).unwrap(), |line| line.trim_end() == wanted);
    };
    claude.say("/goal the tests pass");
    world.expect_session(json!({"goal": "the tests pass", "goal_met": false}));
    expect_line("Goal › the tests pass");
    Model::judge(&world, "unmet");
    world.expect_session(json!({"goal_state": "active", "goal_turns": 1}));
    expect_line("Goal › the tests pass (1 turn)");
    Model::judge(&world, "met");
    world.expect_session(json!({"goal_met": true, "phase": "waiting", "step": "awaiting validation"}));
    expect_line("Validate › the tests pass");
    assert_fits(&talk(&world, &claude, "Thanks."), json!({"goal": null, "cue": "awaiting-continuation"}));
    expect_line("Tidy up");

    claude.say("/goal pigs fly");
    world.expect_session(json!({"goal": "pigs fly", "goal_state": "active", "goal_turns": 0}));
    Model::judge(&world, "impossible");
    world.expect_session(
        json!({"goal": "pigs fly", "goal_state": "failed", "goal_met": false, "state": "idle"}),
    );
    expect_line("Failed › pigs fly");
    let page = world.run(&["bullpen", "transcript", &id]);
    for notice in ["[the tests pass]: unmet", "Goal met: the tests pass", "Goal failed: pigs fly"] {
        assert!(page.contains(notice), "{page}");
    }
    assert_all_understood(&world);

    claude.say("/goal it is fast");
    world.expect_session(json!({"goal": "it is fast", "step": "writing its reply"}));
    claude.press("\x1b");
    world.expect_session(json!({"goal": "it is fast", "state": "idle"}));
    claude.say("/goal clear");
    world.expect_session(json!({"goal": "it is fast", "goal_state": "cleared"}));
    expect_line("Cleared › it is fast");
    assert_fits(&talk(&world, &claude, "Never mind."), json!({"goal": null, "goal_state": null}));
}
