//! `bullpen send --after`.

use bullpen_tests::{World, assert_fits, id_of, until};
use serde_json::{Value, json};

use crate::own::{expect_queue, finished, only_session, said, send, with_ada};
use crate::real;

fn after(world: &World, who: &str, reply: &str) -> Value {
    send(world, who, json!([{"text": reply}]), &["--after"])
}

#[track_caller]
fn expect_replies(world: &World, session: &str, replies: &[&str]) {
    until("the replies", || said(world, session, "assistant"), |said| said == replies);
}

#[test]
fn they_run_in_order_each_in_its_own_turn_across_a_kill_and_can_be_discarded() {
    let (world, _model) = with_ada();
    send(&world, "ada", json!([{"text": "First", "after": "go"}]), &["--after"]);
    let (session, _) = only_session(&world);
    let queued = ["Second", "Unwanted", "Third"].map(|reply| after(&world, "ada", reply));
    assert_fits(&queued[0], json!({"state": "queued", "after": true}));
    world.run(&["bullpen", "outbox", "discard", id_of(&queued[1])]);
    world.kill_daemon();
    world.write("project/go", "");
    expect_replies(&world, &session, &["First", "Second", "Third"]);
    expect_queue(&world, json!([{"summary": "Third"}]));
    assert_fits(&world.json(&["recap"]), json!([{"turns": 3}]));
    assert_eq!(world.json(&["outbox"]), json!([]));
}

#[test]
fn they_are_held_behind_a_failed_turn_until_a_retry_has_finished_it() {
    let (world, _model) = with_ada();
    send(&world, "ada", json!([{"status": 400, "mended": "mended", "after": "go", "text": "First"}]), &[]);
    let (session, _) = only_session(&world);
    after(&world, "ada", "Second");
    after(&world, "ada", "Third");
    world.write("project/go", "");
    world.expect(&["outbox"], json!([{"state": "undelivered"}, {"state": "undelivered"}]));
    world.run(&["bullpen", "restart"]);
    assert_fits(&after(&world, "ada", "Fourth"), json!({"state": "undelivered"}));
    assert_eq!(said(&world, &session, "user").len(), 1);
    world.write("project/mended", "");
    world.run(&["bullpen", "retry", "ada"]);
    expect_replies(&world, &session, &["First", "Second", "Third", "Fourth"]);
}

#[test]
fn one_that_a_failure_holds_can_be_sent_without_the_others() {
    let (world, _model) = with_ada();
    send(&world, "ada", json!([{"status": 400, "after": "go"}]), &[]);
    let (session, _) = only_session(&world);
    let held = ["Second", "Third"].map(|reply| after(&world, "ada", reply));
    world.write("project/go", "");
    world.expect(&["outbox"], json!([{"state": "undelivered"}, {"state": "undelivered"}]));
    world.run(&["bullpen", "outbox", "resend", id_of(&held[1])]);
    expect_replies(&world, &session, &["Third"]);
    world.expect(&["outbox"], json!([{"id": held[0]["id"], "state": "undelivered"}]));
}

#[test]
fn an_interrupt_holds_them_and_each_can_be_sent_again() {
    let (world, _model) = with_ada();
    send(&world, "ada", json!([{"hang": true}]), &[]);
    let (session, _) = only_session(&world);
    let held = after(&world, "ada", "Later");
    world.run(&["bullpen", "agent", "interrupt", "ada"]);
    world.expect(&["outbox"], json!([{"state": "undelivered"}]));

    // The retry of a later turn is no word to send it.
    send(&world, "ada", json!([{"status": 400, "mended": "mended", "text": "Mended"}]), &[]);
    expect_queue(&world, json!([{"kind": "error"}]));
    world.write("project/mended", "");
    assert!(world.refused(&["bullpen", "retry", "ada", "--at-reset"]).contains("has not hit a limit"));
    world.run(&["bullpen", "retry", "ada"]);
    expect_queue(&world, json!([{"summary": "Mended"}]));
    world.expect(&["outbox"], json!([{"state": "undelivered"}]));

    world.run(&["bullpen", "outbox", "resend", id_of(&held)]);
    expect_replies(&world, &session, &["Mended", "Later"]);
}

#[test]
fn a_terminal_gets_them_when_its_turn_has_ended() {
    let world = World::default();
    let claude = real::start(&world, false);
    claude.play(json!([{"text": "First", "after": "go"}]));
    let session = id_of(&world.expect_session(json!({"state": "thinking"}))).to_owned();
    after(&world, "project", "Second");
    after(&world, "project", "Third");
    world.write("project/go", "");
    expect_replies(&world, &session, &["First", "Second", "Third"]);
    world.expect_session(json!({"state": "idle"}));

    // Esc before the reply begins leaves only the prompt in the transcript.
    claude.play(json!([{"hang": true}]));
    until("the prompt", || said(&world, &session, "user"), |said| said.concat().contains("hang"));
    world.expect_session(json!({"state": "thinking"}));
    after(&world, "project", "Never");
    claude.press("\x1b");
    world.expect(&["outbox"], json!([{"state": "undelivered"}]));
}

#[test]
fn they_are_held_behind_a_turn_that_was_stopped_before_its_prompt_was_written() {
    let world = World::default();
    let actor = finished(&world, "/code/shop", "First");
    world.expect_session(json!({"state": "idle", "last_reply": "First"}));
    // Nobody types the next prompt within a second.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    actor.allow().unwrap();
    world.expect_session(json!({"state": "thinking"}));
    after(&world, "shop", "Never");
    actor.escape().unwrap();
    let reason = "the turn before it did not finish, so it was held back";
    world.expect(&["outbox"], json!([{"state": "undelivered", "error": reason}]));
}
