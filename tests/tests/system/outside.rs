//! Messages to a session that is open in a terminal.

use bullpen_tests::{Claude, World, id_of};
use serde_json::json;

use crate::own::{bash, begin, said, say};
use crate::real::{allow_without_asking, assert_all_understood, gated_call, session_of, start, talk};

#[test]
fn a_message_arrives_idle_or_busy_and_its_reply_comes_back() {
    let world = World::default();
    allow_without_asking(&world, &["Bash"]);
    let claude = start(&world, false);
    let session = session_of(&world, &claude);
    claude.press("half typed");
    say(&world, &session, "Twice");
    say(&world, &session, "Twice");
    claude.expect("❯\u{a0}half typed");

    begin(&world, &session, json!([gated_call(&world)]));
    world.expect_session(json!({"activity": "Bash: sh gate.sh"}));
    let joined = begin(&world, &session, json!([{"text": "Joined"}]));
    world.expect(&["outbox"], json!([{"state": "unconfirmed", "route": "socket"}]));
    world.kill_daemon();
    world.write("project/go", "");
    joined.expect("Joined");
    let prompts = said(&world, &session, "user");
    assert_eq!((prompts.len(), &prompts[3]), (4, &Claude::script(&json!([{"text": "Joined"}]))));
    assert_eq!(world.json(&["outbox"]), json!([]));
    assert_all_understood(&world);

    world.run(&["convert", "-size", "8x8", "xc:red", "red.png"]);
    assert!(world.refused(&["bullpen", "send", &session, "-i", "red.png"]).contains("send the path"));
    assert!(world.refused(&["bullpen", "agent", "commands", &session]).contains("runs no command"));
}

#[test]
fn one_that_is_not_read_stays_unconfirmed_and_is_kept_when_the_terminal_closes() {
    let mut world = World::default();
    let _model = bullpen_tests::Model::for_agents(&mut world);
    let mut claude = start(&world, false);
    // A turn's lines may stay unwritten for as long as its dialog is open, so this one is there to resume.
    let session = id_of(&talk(&world, &claude, "Earlier")).to_owned();
    claude.play(json!([bash("touch a")]));
    world.expect_session(json!({"state": "waiting"}));
    let sender = begin(&world, &session, json!([{"text": "At last"}]));
    world.expect(&["outbox"], json!([{"state": "unconfirmed"}]));
    claude.kill();
    sender.expect("closed before it read this");
    world.run(&["bullpen", "restart"]);
    let kept = world.expect(&["outbox"], json!([{"state": "undelivered"}]));
    assert!(world.named("bullpen-keeper").is_empty());

    world.run(&["bullpen", "outbox", "resend", id_of(&kept[0])]);
    world.expect_among(&["search", "last"], json!({"session": session, "role": "assistant"}));
    assert!(world.refused(&["bullpen", "outbox", "discard", id_of(&kept[0])]).contains("is discarded"));
}

#[test]
fn a_terminal_that_died_before_its_first_message_was_written_gets_a_new_conversation() {
    let mut world = World::default();
    let _model = bullpen_tests::Model::for_agents(&mut world);
    let mut claude = start(&world, false);
    let session = id_of(&talk(&world, &claude, "Lost")).to_owned();
    claude.kill();
    world.expect_session(json!({"state": "ended"}));
    let keep_bookkeeping = r#"sed -i '/"type":"\(user\|assistant\)"/d' ~/.claude/projects/*/*.jsonl"#;
    world.run(&["sh", "-c", keep_bookkeeping]);
    say(&world, &session, "Afresh");
    assert_ne!(world.expect(&["sessions"], json!([{"host": "bullpen"}]))[0]["id"], session);
}

#[test]
fn claude_codes_own_refusal_of_outside_messages_holds() {
    let world = World::default();
    world.write(".claude/settings.json", json!({"crossSessionInbound": "hold"}).to_string());
    let claude = start(&world, false);
    let session = session_of(&world, &claude);
    world.run(&["bullpen", "send", &session, "Let me in"]);
    claude.expect("eld");
    let held = world.expect(&["outbox"], json!([{"state": "unconfirmed"}]));
    assert_eq!(said(&world, &session, "user"), [""; 0]);
    world.run(&["bullpen", "outbox", "discard", id_of(&held[0])]);
    assert_eq!(world.json(&["outbox"]), json!([]));
}

/// The registry is ahead of the transcript, which once made a finished turn look interrupted.
#[test]
fn a_reply_that_lands_after_the_session_is_idle_still_counts() {
    let world = World::default();
    let (actor, socket) = (world.actor("/code/api"), world.path("inbox.sock"));
    let _listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    let set_status = |status: &str| {
        let mut entry: serde_json::Value =
            serde_json::from_slice(&std::fs::read(&actor.entry).unwrap()).unwrap();
        (entry["status"], entry["messagingSocketPath"]) = (status.into(), json!(socket));
        entry["statusUpdatedAt"] = jiff::Timestamp::now().as_millisecond().into();
        std::fs::write(&actor.entry, entry.to_string()).unwrap();
    };
    set_status("busy");
    let sender = begin(&world, &actor.id, json!([]));
    let sent = world.expect(&["outbox"], json!([{"state": "unconfirmed"}]));
    let origin = json!({"kind": "peer", "from": format!("bullpen-{}", id_of(&sent[0]))});
    let prompt = json!({"type": "user", "origin": origin, "message": {"content": "Hello"}});
    let reply =
        json!({"type": "assistant", "message": {"stop_reason": "end_turn", "content": [{"text": "Late"}]}});
    std::fs::create_dir_all(actor.transcript.parent().unwrap()).unwrap();
    std::fs::write(&actor.transcript, format!("{prompt}\n")).unwrap();
    world.expect(&["outbox"], json!([]));
    set_status("idle");
    world.expect(&["sessions"], json!([{"state": "idle"}]));
    std::fs::write(&actor.transcript, format!("{prompt}\n{reply}\n")).unwrap();
    sender.expect("Late");
}
