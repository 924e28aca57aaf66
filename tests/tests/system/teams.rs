//! An agent team of the real Claude Code, whose teammates have panes in tmux.

use bullpen_tests::{Claude, World, assert_fits, id_of, until};
use serde_json::{Value, json};

use crate::own::{bash, read, request, said};
use crate::real::{assert_all_understood, both_ways, start_daemon};

both_ways!(a_lead_rests_and_its_teammate_is_a_person_whose_requests_reach_the_inbox);

/// The steps are in a file, since a script within a script would not fit the lead's pane.
fn script(world: &World, name: &str, steps: Value) -> String {
    world.write(name, steps.to_string());
    Claude::script(&json!(world.path(name)))
}

fn a_lead_rests_and_its_teammate_is_a_person_whose_requests_reach_the_inbox(hooks: bool) {
    let world = World::default();
    let settings = json!({"env": {"CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS": "1"}, "teammateMode": "tmux"});
    world.write(".claude/settings.json", settings.to_string());
    start_daemon(&world, hooks);
    let claude =
        Claude::within(&world, &["tmux", "-u", "-S", world.path("tmp/tmux").to_str().unwrap(), "new"], &[]);
    claude.expect("❯");
    let lead = world.expect_session(json!({"state": "idle"}));

    let steps = json!([bash("mkfifo first"), bash("mkfifo second"), bash("touch made"), {"text": "Made."}]);
    let input = json!({"name": "alice", "team_name": "crew", "description": "Help", "prompt": script(&world, "a", steps)});
    claude.say(&script(&world, "b", json!([{"tool": "Agent", "input": input}, {"text": "She helps."}])));
    let alice = world.expect_session(json!({"name": "alice", "lead": lead["id"], "state": "waiting"}));
    let asked = |command: &str| {
        request(&world, json!({"session": alice["id"], "summary": format!("Bash: {command}")}))
    };
    world.run(&["bullpen", "deny", &asked("mkfifo first"), "-m", "No pipes, please"]);
    world.run(&["bullpen", "deny", &asked("mkfifo second")]);
    world.run(&["bullpen", "allow", &asked("touch made")]);
    read(&world, "project/made");
    assert!(!world.path("project/first").exists() && !world.path("project/second").exists());

    until(
        "her reply",
        || said(&world, id_of(&alice), "assistant"),
        |all| all.iter().any(|one| one == "Made."),
    );
    assert!(world.json(&["transcript", id_of(&alice)]).to_string().contains("No pipes, please"));
    let page = || world.run(&["bullpen", "transcript", id_of(&lead)]);
    until("her word to the lead", page, |page| page.contains("From alice: Made."));
    for session in [&lead, &alice] {
        let shown = world.expect_session(json!({"id": session["id"], "state": "idle"}));
        let prompts = said(&world, id_of(session), "user");
        assert!(!format!("{shown} {prompts:?}").contains("teammate-message"), "{shown} {prompts:?}");
    }
    assert_eq!(said(&world, id_of(&lead), "user").len(), 1);
    assert!(world.refused(&["bullpen", "send", "alice", "Hello"]).contains("is a teammate"));
    // The window asks this before it shows a conversation.
    world.expect(&["agent", "status", "alice"], json!({"session": alice["id"]}));
    claude.say("/clear");
    let cleared = until(
        "a new session",
        || world.expect_among(&["sessions"], json!({"pid": lead["pid"]})),
        |now| now["id"] != lead["id"],
    );
    world.expect_session(json!({"name": "alice", "lead": cleared["id"]}));
    world.expect_session(json!({"id": cleared["id"], "state": "idle"}));
    world.kill_daemon();
    world.expect_session(json!({"name": "alice", "state": "idle"}));
    assert_fits(&world.expect_session(json!({"id": cleared["id"], "state": "idle"})), json!({"lead": null}));
    assert_all_understood(&world);
}
