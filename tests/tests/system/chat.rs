//! Conversations with an agent that the daemon runs.

use bullpen_dbus::{Change, DeltaKind};
use bullpen_tests::{Claude, assert_fits, column, runtime, until};
use serde_json::json;

use crate::own::{ask, begin, only_session, said, say, with_ada};
use crate::real::{allow_without_asking, assert_all_understood, gated_call};

/// The thinking and the text of the reply that is being written, once the text has these words.
pub fn streamed_until(world: &bullpen_tests::World, session: &str, words: &str) -> [String; 2] {
    runtime().block_on(async {
        let client = world.client().await;
        let mut mirror = client.mirror().await.unwrap();
        mirror.during(client.follow(&[session])).await.unwrap();
        let (mut thinking, mut text) = (String::new(), String::new());
        while !text.contains(words) {
            let change = tokio::time::timeout(std::time::Duration::from_secs(60), mirror.next());
            if let Change::Delta(delta) = change.await.unwrap().unwrap() {
                if delta.kind == DeltaKind::Thinking { &mut thinking } else { &mut text }
                    .push_str(&delta.text);
            }
        }
        [thinking, text]
    })
}

#[test]
fn one_process_has_the_whole_conversation_and_the_instructions() {
    let (world, model) = with_ada();
    let roster =
        |words: &str| format!("agents:\n  - {{id: bo, cwd: ~/project, instructions: \"--{words} $(x)\"}}\n");
    world.write(".config/bullpen/agents.yaml", roster("Be brief"));
    say(&world, "bo", "First");
    let (session, pid) = only_session(&world);
    assert_fits(
        &world.json(&["sessions"]),
        json!([{"agent": "bo", "state": "idle", "host": "bullpen", "cwd": world.path("project")}]),
    );
    say(&world, "bo", "Second");
    assert_eq!(only_session(&world), (session.clone(), pid));
    assert!(model.last_request()["system"].to_string().contains("--Be brief $(x)"));

    world.write(".config/bullpen/agents.yaml", roster("Be thorough"));
    say(&world, "bo", "Third");
    let request = model.last_request();
    assert!(
        request["system"].to_string().contains("Be thorough")
            && request["messages"].to_string().contains("First")
    );
    assert_eq!(said(&world, &session, "assistant"), ["First", "Second", "Third"]);

    // Ada has the same folder, and a conversation of her own.
    say(&world, "ada", "Mine");
    assert_eq!(column(&world.json(&["sessions"]), "agent"), ["bo", "ada"]);
    assert_all_understood(&world);
}

#[test]
fn text_and_thinking_stream_to_whoever_follows_and_again_whole_from_a_new_daemon() {
    let (world, _model) = with_ada();
    say(&world, "ada", "Ready");
    let (session, _) = only_session(&world);
    let reply = begin(
        &world,
        "ada",
        json!([{"thinking": "Hm", "text": "One two three", "pause": 20, "until": "go"}]),
    );
    for _ in 0..2 {
        world.daemon_pid();
        assert_eq!(streamed_until(&world, &session, "three"), ["Hm", "One two three"]);
        world.kill_daemon();
    }
    world.write("project/go", "");
    reply.expect("One two three");
}

#[test]
fn a_message_in_mid_turn_joins_the_turn() {
    let (world, _model) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    let first = begin(&world, "ada", json!([gated_call(&world), {"text": "Never said"}]));
    world.expect_session(json!({"activity": "Bash: sh gate.sh"}));
    let second = begin(&world, "ada", json!([{"text": "Both done"}]));
    world.expect(&["outbox"], json!([{"state": "queued"}]));
    let mistake = world.json(&["send", "ada", "Never mind"]);
    world.run(&["bullpen", "outbox", "discard", bullpen_tests::id_of(&mistake)]);
    world.write("project/go", "");
    first.expect("Both done");
    second.expect("Both done");
    assert_eq!(said(&world, "ada", "user").len(), 2);
    assert_eq!(world.json(&["outbox"]), json!([]));
}

#[test]
fn an_image_reaches_the_model() {
    let (world, model) = with_ada();
    world.run(&["convert", "-size", "8x8", "xc:red", "red.png"]);
    world.run(&["bullpen", "send", "ada", "--image", "red.png", "--wait"]);
    let sent = model.last_request()["messages"].to_string();
    assert!(sent.contains(r#""media_type":"image/png""#), "{sent}");
    world.write("project/fake.png", "text");
    assert!(world.refused(&["bullpen", "send", "ada", "-i", "fake.png"]).contains("PNG, JPEG"));
}

#[test]
fn slash_commands_are_listed_and_run() {
    let (world, _model) = with_ada();
    let script = Claude::script(&json!([{"text": "Hello $ARGUMENTS"}]));
    world.write(
        "project/.claude/commands/greet.md",
        format!("---\ndescription: Greets\nargument-hint: <who>\n---\n{script}"),
    );
    world.write(".claude/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies\n---\nTidy up");
    world.expect_among(&["agent", "commands", "ada"], json!({"name": "greet", "hint": "<who>"}));
    world.expect_among(&["agent", "commands", "ada"], json!({"name": "tidy"}));
    assert_eq!(world.run(&["bullpen", "send", "ada", "/greet", "Bo", "--wait"]), "Hello Bo\n");
    assert!(world.run(&["bullpen", "send", "ada", "/context", "--wait"]).contains("Context Usage"));

    let (before, pid) = only_session(&world);
    world.run(&["bullpen", "send", "ada", "/clear", "--wait"]);
    say(&world, "ada", "Anew");
    let (after, same) = only_session(&world);
    assert!(after != before && same == pid);
    world.run(&["bullpen", "agent", "stop", "ada"]);
    say(&world, "ada", "Still");
    assert_eq!(said(&world, &after, "assistant"), ["Anew", "Still"]);
    assert_all_understood(&world);
}

#[test]
fn an_interrupt_ends_the_turn_and_keeps_what_was_not_read() {
    let (world, _model) = with_ada();
    let turn = begin(&world, "ada", json!([{"hang": true}]));
    world.expect_session(json!({"state": "thinking"}));
    let (_, pid) = only_session(&world);
    world.run(&["bullpen", "send", "ada", &Claude::script(&json!([{"text": "Later"}]))]);
    world.run(&["bullpen", "agent", "interrupt", "ada"]);
    turn.expect("error: the turn was interrupted");
    world.expect_session(json!({"state": "idle"}));
    let kept = world.expect(&["outbox"], json!([{"state": "undelivered"}]));

    // As by a double click.
    let resend = || world.output(&["bullpen", "outbox", "resend", bullpen_tests::id_of(&kept[0])], b"");
    std::thread::scope(|threads| drop([threads.spawn(resend), threads.spawn(resend)]));
    world.expect_session(json!({"state": "idle"}));
    assert_eq!(said(&world, "ada", "user").concat().matches("Later").count(), 1);
    until("the reply", || said(&world, "ada", "assistant"), |replies| *replies == ["Later"]);
    assert_eq!((only_session(&world).1, world.json(&["outbox"])), (pid, json!([])));
    assert_all_understood(&world);
}

#[test]
fn a_script_that_sends_and_waits_sees_the_turn_and_its_error() {
    let (world, _model) = with_ada();
    world.run(&["bullpen", "send", "ada", &Claude::script(&json!([{"status": 400, "after": "go"}]))]);
    world.refused(&["bullpen", "wait", "ada", "--until", "idle", "--timeout", "0"]);
    world.write("project/go", "");
    world.run(&["bullpen", "wait", "ada", "--until", "error"]);
    let failing = Claude::script(&json!([{"status": 400}]));
    assert!(world.refused(&["bullpen", "send", "ada", &failing, "--wait"]).contains("API Error: 400"));
    assert_eq!(ask(&world, "ada", json!([{"text": "Fine\u{1b}[2J\nnow"}])), "Fine [2J\nnow");
}
