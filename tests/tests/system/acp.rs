//! Programs that speak the Agent Client Protocol: one that the user names, and what the built-in ones have apart.

use bullpen_tests::{Other, column, id_of};
use serde_json::json;

use crate::own::{ask, begin, expect_queue, request, said, say, send};
use crate::programs::with_ada;

#[test]
fn a_program_named_in_the_config_works_from_the_moment_that_is_saved() {
    let (world, model) = Other::Gemini.world();
    world.write(
        ".config/bullpen/agents.yaml",
        "agents:\n  - name: Ada\n    cwd: ~/project\n    program: twin\n    instructions: Say aye.\n",
    );
    world.expect(&["status"], json!({"problems": [{"line": 4}]}));
    world.write(
        ".config/bullpen/config.yaml",
        "programs:\n  twin:\n    title: The Twin\n    command: [~/bin/gemini, --acp, --skip-trust]\n",
    );
    world.expect(&["agent", "list"], json!([{"program": "twin", "mode_name": "Its own settings"}]));

    send(&world, "ada", json!([{"text": "Hello"}]), &[]);
    world.run(&["bullpen", "allow", &request(&world, json!({"kind": "trust"}))]);
    expect_queue(&world, json!([{"kind": "done", "summary": "Hello"}]));
    assert!(model.last_request().to_string().contains("Say aye."));
    let session = world.expect_session(json!({"program": "twin", "tokens": 0}));
    assert!(!said(&world, "ada", "user")[0].contains("aye"));
    assert!(world.refused(&["bullpen", "agent", "budget", "ada", "5"]).contains("The Twin tells no tokens"));
    assert!(world.refused(&["bullpen", "agent", "terminal", "ada", "--detach"]).contains("has no terminal"));
    world.refused(&["bullpen", "agent", "mode", "ada", "auto-edit"]);

    // A daemon starts without the program, and its conversation is there when the program is again.
    world.run(&["bullpen", "stop"]);
    let config = std::fs::read(world.path(".config/bullpen/config.yaml")).unwrap();
    world.write(".config/bullpen/config.yaml", "");
    world.run(&["bullpen", "stop"]);
    world.daemon_pid();
    world.write(".config/bullpen/config.yaml", config);
    world.run(&["bullpen", "restart"]);
    say(&world, "ada", "Again");
    assert_eq!(said(&world, id_of(&session), "assistant"), ["Hello", "Again"]);
}

#[test]
fn a_message_waits_for_the_turn_that_it_would_cancel() {
    let (world, _model) = with_ada(Some(Other::Gemini));
    let first = begin(&world, "ada", json!([{"text": "First", "after": "go"}]));
    world.expect_session(json!({"state": "thinking"}));
    let [second, _] = ["Second", "Third"].map(|text| send(&world, "ada", json!([{"text": text}]), &[]));
    world.run(&["bullpen", "outbox", "discard", id_of(&second)]);
    world.kill_daemon();
    world.write("project/go", "");
    first.expect("First");
    expect_queue(&world, json!([{"kind": "done", "summary": "Third"}]));
    assert_eq!(said(&world, "ada", "assistant"), ["First", "Third"]);
}

#[test]
fn a_mode_leaves_the_users_own_rules_for_opencode_in_force() {
    let (world, _model) = with_ada(Some(Other::OpenCode));
    world.write(
        ".config/opencode/opencode.jsonc",
        json!({"permission": {"bash": {"touch free": "allow", "touch never": "deny"}}}).to_string(),
    );
    let turn = begin(
        &world,
        "ada",
        json!([{"shell": "touch free"}, {"shell": "touch never"}, {"shell": "touch asked"}]),
    );
    let id = request(&world, json!({"summary": "Bash: touch asked"}));
    assert!(world.refused(&["bullpen", "agent", "mode", "ada", "auto-edit"]).contains("only as it starts"));
    world.run(&["bullpen", "allow", &id]);
    turn.expect("Done.");
    world.expect_session(json!({"state": "idle"}));
    world.run(&["bullpen", "agent", "mode", "ada", "allow-all", "--yes"]);
    ask(&world, "ada", json!([{"shell": "touch never"}, {"shell": "touch unasked"}]));
    assert_eq!(world.run(&["sh", "-c", "echo *"]), "asked free unasked\n");
    assert!(column(&world.json(&["sessions", "--all"]), "id").len() == 1);
}

#[test]
fn a_program_that_is_missing_or_dies_at_its_start_says_so() {
    let world = bullpen_tests::World::default();
    let programs = "programs:\n  goose: {command: [goose, acp]}\n  dud: {command: [sh, -c, 'echo need a key >&2; exit 3']}\n";
    world.write(".config/bullpen/config.yaml", programs);
    let checks = String::from_utf8(world.output(&["bullpen", "doctor"], b"").stdout).unwrap();
    assert!(checks.contains("cannot find goose"), "{checks}");
    world.run(&["bullpen", "new", "Hello", "--program", "dud"]);
    world.run(&["bullpen", "allow", &request(&world, json!({"kind": "trust"}))]);
    expect_queue(&world, json!([{"kind": "error", "summary": "dud exited: need a key"}]));
}
