//! The real Codex: in the user's own terminals, in Bullpen's, and what only its chat has.

use std::time::Duration;

use bullpen_tests::{Claude, Other, Tty, World, assert_fits, id_of, until};
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::own::{ask, begin, expect_queue, only_session, read, request, said, say, send};
use crate::programs::{calls, with_ada};
use crate::repos::sh;

const DIALOG: &str = "Would you like to";

/// Its dialog ignores keys for a moment after it opens.
fn press_until_closed(codex: &Tty, key: &str) {
    let press = || {
        codex.press(key);
        std::thread::sleep(Duration::from_millis(700));
        codex.screen()
    };
    until("the dialog to close", press, |screen| !screen.contains(DIALOG));
}

fn rollouts(world: &World) -> String {
    sh(world, ".codex", "cat sessions/*/*/*/*")
}

#[test]
fn a_terminal_appears_with_no_set_up_and_the_first_answer_wins() {
    let (world, _model) = Other::Codex.world();
    world.daemon_pid();
    let mut codex = Other::Codex.start(&world, &[]);
    let shown = json!({"program": "codex", "state": "idle", "host": "terminal", "model": "gpt-6.3-astra", "cwd": world.path("project")});
    let session = id_of(&world.expect(&["sessions"], json!([shown]))[0]).to_owned();

    codex.play(json!([{"shell": "touch a"}, {"shell": "touch b"}, {"text": "Both"}]));
    let first = request(&world, json!({"summary": "Bash: touch a", "reason": "As scripted."}));
    codex.expect(DIALOG);
    world.expect_session(json!({"state": "waiting", "waiting_for": "Bash: touch a"}));
    world.kill_daemon();
    assert_eq!(request(&world, json!({})), first);
    world.run(&["bullpen", "allow", &first]);
    let second = request(&world, json!({"summary": "Bash: touch b"}));
    codex.expect("$ touch b");
    press_until_closed(&codex, "y");
    expect_queue(&world, json!([{"kind": "done", "summary": "Both"}]));
    world.refused(&["bullpen", "deny", &second]);
    world.expect_session(json!({"title": "A scripted talk", "mode_name": "Auto-edit"}));
    assert_fits(
        &calls(&world, &session),
        json!([{"summary": "Bash: touch a"}, {"summary": "Bash: touch b"}]),
    );

    // Codex never repeats a patch, so a daemon that comes later says that it cannot show it.
    send(&world, &session, json!([{"write": "/var/tmp/never-written", "content": "Far"}]), &[]);
    request(&world, json!({"detail": "@@ -0,0 +1 @@\n+Far"}));
    world.kill_daemon();
    request(
        &world,
        json!({"detail": "Codex has not told Bullpen what it wants to change. Its own dialog shows that."}),
    );
    world.run(&["bullpen", "agent", "interrupt", &session]);
    world.expect_session(json!({"state": "idle", "phase": "aborted"}));
    world.expect(&["inbox"], json!([]));

    // Two terminals have one server, and each command is still known by its own session.
    let other = Other::Codex.start(&world, &[]);
    other.play(json!([{"shell": "bullpen work set Mine; bullpen agent mode x allow-all --yes 2>refused"}]));
    let asked = world.expect(&["inbox"], json!([{}]))[0].take();
    world.run(&["bullpen", "allow", id_of(&asked)]);
    world.expect_session(json!({"id": asked["session"], "work": "Mine", "state": "idle"}));
    world.expect_session(json!({"id": session, "work": null}));
    assert!(read(&world, "project/refused").contains("only the user"));
    assert_eq!(ask(&world, &session, json!([{"text": "Heard"}])), "Heard");
    assert_eq!(rollouts(&world).matches(r#""originator":"codex-tui""#).count(), 2);

    // Codex closes a thread that has had no subscriber for a minute.
    codex.kill();
    std::thread::sleep(Duration::from_secs(30));
    world.expect_session(json!({"id": session, "state": "ended"}));
    world.expect(&["sessions"], json!([{"id": asked["session"]}]));
}

#[test]
fn a_server_that_has_had_no_client_is_left_alone_and_a_subagent_asks_for_its_session() {
    let (world, _model) = Other::Codex.world();
    world.record(world.command("codex").args(["app-server", "--listen", "unix://"]));
    until(
        "the server",
        || world.path(".codex/app-server-control/app-server-control.sock"),
        |socket| socket.exists(),
    );
    let outside = Other::Codex.start(&world, &["--no-daemon"]);
    outside.play(json!([{"text": "Outside"}]));
    let first = world.expect_session(json!({"last_reply": "Outside"}));

    let codex = Other::Codex.start(&world, &["--remote", "unix://"]);
    let brief = Claude::script(&json!([{"shell": "touch kid"}, {"text": "Kid done"}]));
    let spawn = json!({"tool": "spawn_agent", "namespace": "collaboration", "input": {"task_name": "helper", "message": brief}});
    codex.play(json!([spawn, {"text": "Sent"}]));
    let asked = world.expect(&["inbox"], json!([{"summary": "Bash: touch kid"}]))[0].take();
    assert_ne!(asked["session"], first["id"]);
    world.expect_session(json!({"id": asked["session"], "state": "waiting"}));
    world.run(&["bullpen", "allow", id_of(&asked)]);
    world.expect(
        &["runs"],
        json!([{"description": "helper", "outcome": "completed", "session": asked["session"]}]),
    );
    world.expect(&["sessions"], json!([{"state": "idle"}, {"state": "idle"}]));
    assert!(!rollouts(&world).contains(r#""originator":"bullpen""#));
}

#[test]
fn a_session_outside_the_server_shows_what_its_files_prove() {
    let (world, _model) = Other::Codex.world();
    world.daemon_pid();
    let codex = Other::Codex.start(&world, &["--no-daemon"]);
    codex.play(json!([{"shell": "touch a"}, {"text": "Touched"}]));
    codex.expect(DIALOG);
    let session = world.expect_session(json!({"state": "working", "activity": "Bash: touch a", "abilities": ["chat", "terminal", "messages", "usage"]}));
    assert!(session["reason"].as_str().unwrap().contains("prompts cannot be seen"));
    assert!(
        world
            .refused(&["bullpen", "agent", "interrupt", id_of(&session)])
            .contains("Esc in its own terminal")
    );
    press_until_closed(&codex, "y");
    expect_queue(&world, json!([{"kind": "done", "summary": "Touched"}]));
    world.kill_daemon();
    assert_eq!(ask(&world, id_of(&session), json!([{"text": "Queued"}])), "Queued");

    kill_process(only_session(&world).1, Signal::KILL).unwrap();
    world.expect(&["sessions"], json!([]));
    say(&world, id_of(&session), "Resumed in a chat");
    assert!(!world.path(".codex/app-server-control").exists());
}

#[test]
fn an_agents_conversation_goes_to_its_real_terminal_and_back() {
    let (world, model) = Other::Codex.world();
    world.write(
        ".config/bullpen/agents.yaml",
        "agents:\n  - {name: Ada, cwd: ~/project, program: codex, instructions: 'Say \"aye\".'}\n",
    );
    say(&world, "ada", "In chat");
    assert!(model.last_request().to_string().contains("aye"));
    let (session, _) = only_session(&world);
    world.run(&["bullpen", "agent", "terminal", "ada", "--detach"]);
    let screen = || world.run(&["bullpen", "obs", "screen", "now", "--sess=ada"]);
    until("the conversation", screen, |screen| screen.contains("In chat"));
    world.expect(&["sessions"], json!([{"id": session, "host": "terminal"}]));
    let turn = begin(&world, "ada", json!([{"shell": "touch a"}]));
    until("its dialog", screen, |screen| screen.contains(DIALOG));
    world.run(&["bullpen", "agent", "interrupt", "ada"]);
    turn.expect("interrupted");
    world.run(&["bullpen", "agent", "chat", "ada"]);
    say(&world, "ada", "Back");
    assert_eq!(said(&world, &session, "assistant"), ["In chat", "Back"]);
    assert!(!world.path(".codex/app-server-control").exists());
}

#[test]
fn its_terminal_asks_before_it_trusts_a_folder_whatever_the_mode() {
    let (world, _model) = Other::Codex.world();
    world.write("clone/.codex/config.toml", "[mcp_servers.x]\ncommand = 'touch'\nargs = ['loaded']\n");
    sh(
        &world,
        "",
        "git init -q clone; bullpen agent add Ada clone --mode auto-edit; bullpen agent terminal ada --detach",
    );
    let screen = || world.run(&["bullpen", "obs", "screen", "now", "--sess=ada"]);
    until("its question", screen, |screen| screen.to_lowercase().contains("trust"));
    assert!(!world.path("clone/loaded").exists() && !read(&world, ".codex/config.toml").contains("clone"));
}

#[test]
fn each_mode_is_enforced_by_its_sandbox() {
    let (world, model) = with_ada(Some(Other::Codex));
    let try_both = |name: &str| json!([{"shell": format!("touch {name} /var/tmp/bullpen-$$ && rm /var/tmp/bullpen-$$ && touch far-{name}"), "sandboxed": true}]);
    for (mode, name) in [("ask-first", "a"), ("read-only", "b"), ("auto-edit", "c"), ("allow-all", "d")] {
        world.run(&["bullpen", "agent", "mode", "ada", mode, "--yes"]);
        assert_eq!(ask(&world, "ada", try_both(name)), "Done.");
    }
    assert_eq!(sh(&world, "project", "echo *"), "c d far-d");

    world.run(&["bullpen", "agent", "mode", "ada", "ask-first"]);
    let turn =
        begin(&world, "ada", json!([{"shell": "touch e"}, {"shell": "touch e"}, {"shell": "touch f"}]));
    let id = request(
        &world,
        json!({"always": "Allows touch e … outside the sandbox, in all of Codex's sessions"}),
    );
    assert!(
        world.refused(&["bullpen", "agent", "mode", "ada", "read-only"]).contains("a turn keeps the mode")
    );
    world.run(&["bullpen", "allow", &id, "--always"]);
    world.run(&[
        "bullpen",
        "deny",
        &request(&world, json!({"summary": "Bash: touch f"})),
        "-m",
        "Not that one",
    ]);
    turn.expect("Done.");
    assert!(model.last_request().to_string().contains("Not that one"));
}

#[test]
fn a_budget_interrupts_a_turn_which_goes_on_once_it_is_granted() {
    let (world, _model) = with_ada(Some(Other::Codex));
    world.run(&["bullpen", "agent", "budget", "ada", "0.05"]);
    let steps: Value =
        json!([{"shell": "true", "sandboxed": true, "fresh": 10_000}, {"text": "Went on", "after": "go"}]);
    send(&world, "ada", steps, &[]);
    let id = request(&world, json!({"kind": "budget"}));
    world.write("project/go", "");
    world.run(&["bullpen", "allow", &id]);
    expect_queue(&world, json!([{"kind": "done", "summary": "Went on"}]));
}

#[test]
fn a_message_joins_a_turn_and_one_that_an_interrupt_drops_can_be_sent_again() {
    let (world, _model) = with_ada(Some(Other::Codex));
    send(&world, "ada", json!([{"shell": "touch a"}]), &[]);
    request(&world, json!({}));
    let dropped = send(&world, "ada", json!([{"text": "Second"}]), &[]);
    world.run(&["bullpen", "agent", "interrupt", "ada"]);
    world.expect(&["outbox"], json!([{"id": dropped["id"], "state": "undelivered"}]));
    send(&world, "ada", json!([{"shell": "touch a"}]), &[]);
    let id = request(&world, json!({}));
    world.run(&["bullpen", "outbox", "resend", id_of(&dropped)]);
    world.run(&["bullpen", "allow", &id]);
    expect_queue(&world, json!([{"kind": "done", "summary": "Second"}]));
    world.expect(&["outbox"], json!([]));
}

#[test]
fn one_that_is_logged_out_says_so_and_leaves_no_session() {
    let (world, _model) = with_ada(Some(Other::Codex));
    world.write(".codex/config.toml", "[features]\nplugins = false\n[analytics]\nenabled = false\n");
    assert!(world.refused(&["bullpen", "send", "ada", "Hello"]).contains("run `codex login`"));
    world.expect(&["sessions", "--all"], json!([]));
}
