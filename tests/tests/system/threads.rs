//! What the real Claude Code does to a conversation: it gives a title, rewinds, and moves into worktrees.

use bullpen_tests::{Claude, Model, World, assert_fits, column, id_of};
use serde_json::json;

use crate::own::{said, say, with_ada};
use crate::real::{allow_without_asking, assert_all_understood, session_of, start, start_daemon, talk};

fn make_repository(world: &World) {
    world.run(&[
        "sh",
        "-ec",
        "git init -q; git -c user.name=T -c user.email=t@example.com commit -qm One --allow-empty",
    ]);
}

#[test]
fn the_title_is_the_task_and_not_the_latest_word() {
    let (world, _model) = with_ada();
    for prompt in ["Refactor the billing module", "yes"] {
        world.run(&["bullpen", "send", "ada", prompt, "--wait"]);
    }
    let wanted = json!([{"title": "Refactor the billing module"}]);
    world.expect(&["sessions"], wanted.clone());
    world.run(&["bullpen", "agent", "stop", "ada"]);
    world.expect(&["history"], wanted);
}

#[test]
fn a_session_that_begins_with_a_goal_has_that_as_its_title() {
    let world = World::default();
    let claude = start(&world, false);
    claude.say("/goal the tests pass");
    Model::judge(&world, "met");
    world.expect_session(json!({"goal_state": "met", "title": "the tests pass"}));
    world.expect(&["history"], json!([{"title": "the tests pass"}]));
}

#[test]
fn a_turn_that_was_taken_back_is_left_out_and_still_paid_for() {
    let world = World::default();
    let claude = start(&world, false);
    talk(&world, &claude, "Apples.");
    talk(&world, &claude, "Bananas.");
    claude.say("/rewind");
    claude.expect("(current)");
    claude.press("\x1b[A");
    claude.answer_until("\r", || claude.screen().contains("Restore conversation"));
    claude.answer_until("\r", || !claude.screen().contains("Restore conversation"));
    claude.press("\x15");
    let session = talk(&world, &claude, "Cherries.");
    assert_eq!(said(&world, id_of(&session), "assistant"), ["Apples.", "Cherries."]);
    let page = world.run(&["bullpen", "transcript", id_of(&session)]);
    assert!(page.contains("Rewound: 1 prompt taken back") && !page.contains("Bananas"), "{page}");
    assert_fits(&world.json(&["usage"])["totals"], json!({"replies": 3, "input": 300}));
    assert_all_understood(&world);
}

#[test]
fn a_session_that_enters_a_worktree_is_understood_and_stays_in_its_project() {
    let world = World::default();
    make_repository(&world);
    allow_without_asking(&world, &["EnterWorktree", "ExitWorktree"]);
    start_daemon(&world, true);
    let claude = Claude::start_with(&world, &["--agent", "general-purpose"]);
    talk(&world, &claude, "Outside.");
    claude.play(json!([{"tool": "EnterWorktree", "input": {"name": "fix"}}, {"text": "Entered."}]));
    claude.expect("● Entered.");
    talk(&world, &claude, "Inside.");
    claude.play(json!([{"tool": "ExitWorktree", "input": {"action": "keep"}}, {"text": "Left."}]));
    claude.expect("● Left.");
    talk(&world, &claude, "Back.");
    let session = session_of(&world, &claude);
    assert_eq!(said(&world, &session, "assistant"), ["Outside.", "Entered.", "Inside.", "Left.", "Back."]);
    world.expect(&["history", "."], json!([{"id": session}]));
    let rows = world.json(&["usage", "--by", "project"])["rows"].take();
    assert_fits(&rows, json!([{"project": world.path("project"), "replies": 7}]));
    assert_all_understood(&world);
}

#[test]
fn worktrees_are_one_project_and_a_conversation_outlasts_its_worktree() {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    make_repository(&world);
    world.run(&["git", "worktree", "add", "-q", "../beside"]);
    model.run_claude(&world, &["-p", "In the main one"]);
    model.run_claude(&world, &["-p", "In its own", "--worktree", "own"]);
    world.run(&["sh", "-ec", r#"cd ../beside; "$BULLPEN_CLAUDE" -p 'Beside it'"#]);
    let expect_one_project = || {
        let rows = world.json(&["usage", "--by", "project"])["rows"].take();
        assert_fits(&rows, json!([{"project": world.path("project")}]));
        let history = world.json(&["history", "."]);
        assert_eq!(column(&history, "id").len(), 3, "{history}");
        history
    };
    let history = expect_one_project();
    for worktree in ["../beside", ".claude/worktrees/own"] {
        world.run(&["git", "worktree", "remove", "--force", "--force", worktree]);
    }
    for conversation in history.as_array().unwrap() {
        say(&world, id_of(conversation), "I remember.");
        assert!(model.last_request().to_string().contains(conversation["title"].as_str().unwrap()));
    }
    expect_one_project();
    assert_all_understood(&world);
}
