//! A `claude` that is not the usual one: a wrapper, an old version, or one whose settings take a mode away.

use bullpen_tests::{Model, World, claude_code, oldest_claude_code};
use serde_json::json;

use crate::own::{bash, begin, only_session, request, say, with_ada};

#[test]
fn a_wrapper_may_print_a_line_first() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    let script =
        format!("#!/bin/sh\necho 'Using Node 22.1.0 {{default}}'\nexec {} \"$@\"\n", claude_code().display());
    world.write_program("bin/claude", &script);
    world.set("BULLPEN_CLAUDE", world.path("bin/claude"));
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    say(&world, "ada", "Hello.");
    for part in ["hooks", "channel"] {
        world.run(&["bullpen", part, "install"]);
    }
    world.expect_among(&["doctor"], json!({"name": "claude", "outcome": "ok"}));
}

#[test]
fn the_oldest_version_chats_and_is_not_closed_when_idle() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    world.set("BULLPEN_CLAUDE", oldest_claude_code());
    world.write(".config/bullpen/config.yaml", "idle_minutes: 0.01\n");
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let reply = begin(&world, "ada", json!([bash("touch made"), {"text": "Made."}]));
    let before = only_session(&world);
    world.run(&["bullpen", "allow", &request(&world, json!({}))]);
    reply.expect("Made.");
    // This is several times the idle time, and nothing tells of a look that has closed nothing.
    std::thread::sleep(std::time::Duration::from_secs(3));
    say(&world, "ada", "Still here.");
    assert_eq!(only_session(&world), before);
}

#[test]
fn the_mode_shown_is_the_one_that_claude_code_reports() {
    let (world, _model) = with_ada();
    world.run(&["bullpen", "agent", "mode", "ada", "auto", "--yes"]);
    world.write(".claude/settings.json", json!({"disableAutoMode": "disable"}).to_string());
    let _reply = begin(&world, "ada", json!([bash("mkfifo pipe")]));
    request(&world, json!({}));
    world.expect_session(json!({"permission_mode": "default", "mode_name": "Ask first"}));
    let shown = world.run(&["bullpen", "agent", "mode", "ada"]) + &world.run(&["bullpen", "agent", "list"]);
    assert!(!shown.contains("Auto"), "{shown}");
}
