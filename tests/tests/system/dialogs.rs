//! Waits that Claude Code's registry does not show as it shows the others: before a session begins, and in a container.

use std::fs;

use bullpen_tests::{Claude, World, id_of};
use serde_json::json;

use crate::own::{bash, with_ada};
use crate::real::{start_daemon, talk};

#[test]
fn an_agents_terminal_waits_at_the_trust_dialog() {
    let (world, _model) = with_ada();
    world.write("fresh/README", "");
    world.run(&["bullpen", "agent", "add", "Bo", "../fresh"]);
    world.run(&["bullpen", "agent", "terminal", "bo"]);
    world.expect(
        &["sessions"],
        json!([{"agent": "bo", "state": "waiting", "waiting_for": "trust this folder"}]),
    );
    world.expect_among(&["agent", "list"], json!({"id": "bo", "state": "waiting"}));
}

#[test]
fn the_users_own_terminal_waits_at_each_dialog_of_its_start() {
    let world = World::default();
    start_daemon(&world, false);
    world.write("fresh/.mcp.json", json!({"mcpServers": {"notes": {"command": "true"}}}).to_string());
    let mut claude = Claude::within(&world, &["env", "--chdir=../fresh"], &[]);
    let waiting_for = format!("Trust: {}", world.path("fresh").display());
    world.expect(&["sessions"], json!([{"name": "fresh", "state": "waiting", "waiting_for": waiting_for}]));
    world.expect(&["agent", "status", "fresh"], json!({"route": "terminal"}));
    assert!(world.refused(&["bullpen", "send", "fresh", "Hello"]).contains("stands at a dialog"));
    claude.kill();
    world.expect(&["sessions"], json!([]));

    fs::rename(world.path("fresh/.mcp.json"), world.path("project/.mcp.json")).unwrap();
    let claude = Claude::within(&world, &[], &[]);
    claude.expect("notes");
    world.expect(&["sessions"], json!([{"pid": claude.pid(), "state": "waiting"}]));
    claude.answer_until("\r", || !claude.screen().contains("New MCP server"));
    world.expect(&["sessions"], json!([{"pid": claude.pid(), "name": "project", "state": "idle"}]));
    let session = talk(&world, &claude, "Hello.");
    world.expect(&["history"], json!([{"id": session["id"]}]));
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, to make a container")]
fn a_session_in_a_container_waits_and_ends_with_it() {
    let world = World::default();
    start_daemon(&world, false);
    let container = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"];
    let mut claude = Claude::within(&world, &container, &[]);
    claude.expect("❯");
    let session = world.expect(&["sessions"], json!([{"state": "idle"}]))[0].take();
    claude.play(json!([bash("touch made")]));
    for _ in 0..2 {
        world.expect(&["sessions"], json!([{"id": session["id"], "state": "waiting"}]));
        world.kill_daemon();
    }
    world.expect(&["sessions"], json!([{"state": "waiting"}]));
    claude.kill();
    world.expect(&["show", id_of(&session)], json!({"state": "ended"}));
    world.kill_daemon();
    world.expect(&["sessions"], json!([]));
}
