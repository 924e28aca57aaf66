//! Which conversation an agent has: new, resumed, taken over, or in a worktree.

use bullpen_tests::{Claude, World, assert_fits, until};
use serde_json::json;

use crate::own::{begin, only_session, said, say, with_ada};
use crate::real::{session_of, talk};

pub fn commit_nothing(world: &World) {
    let author = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org"];
    world.run(&[&author[..], &["commit", "--allow-empty", "-m", "First"]].concat());
}

#[test]
fn a_new_conversation_and_a_resumed_one() {
    let (world, model) = with_ada();
    assert_fits(&world.json(&["agent", "status", "ada"]), json!({"route": "new", "session": null}));
    say(&world, "ada", "Alpha");
    let (first, _) = only_session(&world);
    world.run(&["bullpen", "agent", "reset", "ada"]);
    world.kill_daemon();
    say(&world, "ada", "Beta");
    let (second, _) = only_session(&world);
    assert!(second != first && !model.last_request().to_string().contains("Alpha"));

    world.run(&["bullpen", "agent", "commands", &first]);
    assert_eq!(only_session(&world).0, second);

    world.run(&["bullpen", "agent", "resume", "ada", &first[..8]]);
    assert_fits(&world.json(&["agent", "status", "ada"]), json!({"route": "resume", "session": first}));
    begin(&world, "ada", json!([{"text": "Gamma", "after": "go"}]));
    world.expect_session(json!({"id": first, "state": "thinking"}));
    assert!(world.refused(&["bullpen", "send", &second, "hi"]).contains("at work in another conversation"));
    std::fs::create_dir(world.path("other")).unwrap();
    world.run(&["bullpen", "agent", "add", "Bo", "../other"]);
    assert!(
        world
            .refused(&["bullpen", "agent", "resume", "bo", &first])
            .contains("Ada has that conversation open")
    );
    world.write("project/go", "");
    world.expect_session(json!({"id": first, "state": "idle"}));

    // A conversation that changes hands leaves its first agent.
    world.run(&["bullpen", "agent", "stop", "ada"]);
    world.run(&["bullpen", "agent", "resume", "bo", &first]);
    say(&world, "bo", "Delta");
    assert_eq!(said(&world, &first, "assistant"), ["Alpha", "Gamma", "Delta"]);
    assert_fits(&world.json(&["sessions"]), json!([{"id": first, "agent": "bo"}]));
    assert_eq!(world.json(&["agent", "status", "ada"])["route"], "new");
}

#[test]
fn a_closed_terminal_is_taken_over_and_a_reopened_one_takes_it_back() {
    let (world, model) = with_ada();
    let mut terminal = Claude::start(&world);
    talk(&world, &terminal, "Typed");
    let session = session_of(&world, &terminal);
    assert!(world.refused(&["bullpen", "agent", "stop", "ada"]).contains("runs in a terminal"));
    terminal.kill();
    world.expect(&["sessions"], json!([]));
    say(&world, "ada", "Taken");
    assert_eq!(only_session(&world).0, session);
    assert!(model.last_request()["messages"].to_string().contains("Typed"));

    let reopened = Claude::start_with(&world, &["--resume", &session]);
    until("the daemon's process to give way", || world.named("bullpen-keeper"), Vec::is_empty);
    say(&world, "ada", "Relayed");
    reopened.expect("● Relayed");
    assert_eq!(said(&world, &session, "assistant"), ["Typed", "Taken", "Relayed"]);
    assert!(world.named("bullpen-keeper").is_empty());
}

#[test]
fn a_freelancer_is_taken_over_and_then_kept_as_an_agent() {
    let (world, _model) = with_ada();
    world.run(&["bullpen", "agent", "remove", "ada"]);
    let mut terminal = Claude::start(&world);
    talk(&world, &terminal, "Typed");
    let session = session_of(&world, &terminal);
    terminal.kill();
    say(&world, &session[..8], "Taken");
    let (_, pid) = only_session(&world);
    world.run(&["bullpen", "agent", "rename", &session, "Bo"]);
    say(&world, "bo", "Named");
    assert_eq!(only_session(&world), (session, pid));
    world.run(&["bullpen", "agent", "remove", "bo"]);
    assert!(world.named("claude").is_empty());
}

#[test]
fn a_new_agent_is_fresh_or_goes_on_or_has_a_worktree() {
    let (world, _model) = with_ada();
    say(&world, "ada", "Before");
    let (session, _) = only_session(&world);
    for (options, route) in [(&[][..], "new"), (&["--resume", &session, "--mode", "plan"], "resume")] {
        world.run(&["bullpen", "agent", "remove", "ada"]);
        world.run(&[&["bullpen", "agent", "add", "Ada", "."], options].concat());
        assert_eq!(world.json(&["agent", "status", "ada"])["route"], route);
    }
    assert_eq!(world.json(&["agent", "mode", "ada"])["permission_mode"], "plan");

    let add = ["bullpen", "agent", "add", "Bo", ".", "--worktree"];
    assert!(world.refused(&add).contains("not a git repository"));
    world.run(&["git", "init", "-q"]);
    commit_nothing(&world);
    // A large checkout outlasts the time-out of a call.
    world.write("project/.git/hooks/post-checkout", "#!/bin/sh\nsleep 11\n");
    world.run(&["chmod", "+x", ".git/hooks/post-checkout"]);
    world.run(&add);
    say(&world, "bo", "Apart");
    world.expect_session(
        json!({"agent": "bo", "cwd": world.path("project/.claude/worktrees/bo"), "branch": "worktree-bo"}),
    );
}

#[test]
fn first_messages_at_once_share_one_process() {
    let (world, _model) = with_ada();
    world.write(".config/bullpen/agents.yaml", "agents: [{id: bo, cwd: ~/project}]");
    let senders: Vec<_> = (0..4).map(|_| begin(&world, "bo", json!([{"text": "Heard"}]))).collect();
    senders.iter().for_each(|sender| sender.expect("Heard"));
    assert_eq!(world.named("bullpen-keeper").len(), 1);
    assert_eq!(said(&world, "bo", "user").concat().matches("Heard").count(), 4);
}
