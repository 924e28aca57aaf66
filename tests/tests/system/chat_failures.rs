//! What stops a message, and what the user is told.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use bullpen_dbus::MAX_MESSAGE_BYTES;
use bullpen_tests::{World, claude_code, runtime};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::own::{ask, bash, begin, only_session, read, said, say, with_ada};
use crate::real::allow_without_asking;

/// From the next daemon on, `claude` is this script. `$REAL` is the real one.
fn wrap_claude(world: &mut World, script: &str) {
    world.write("wrapper", format!("#!/bin/sh\nREAL='{}'\n{script}\n", claude_code().display()));
    fs::set_permissions(world.path("wrapper"), Permissions::from_mode(0o755)).unwrap();
    world.set("BULLPEN_CLAUDE", world.path("wrapper"));
    world.run(&["bullpen", "restart"]);
}

#[track_caller]
fn assert_refused_and_kept(world: &World, who: &str, advice: &str) {
    let message = world.refused(&["bullpen", "send", who, "Keep", "this"]);
    assert!(message.contains(advice), "{message}");
    let file = message.split_once("is kept in ").unwrap().1.trim_end_matches([')', '\n']);
    assert_eq!(fs::read_to_string(file).unwrap(), "Keep this");
    assert_eq!((world.json(&["outbox"]), world.named("bullpen-keeper")), (json!([]), Vec::new()));
}

#[test]
fn each_refusal_says_what_to_do_and_keeps_the_message() {
    let (mut world, _model) = with_ada();
    assert_refused_and_kept(&world, "nobody", "see `bullpen agent list`");
    world.write(".config/bullpen/agents.yaml", "agents: [{id: bo, cwd: ~/gone}]");
    assert_refused_and_kept(&world, "bo", "is gone; bring it back");
    wrap_claude(&mut world, "echo '1.0.9 (Claude Code)'");
    assert_refused_and_kept(&world, "ada", "run `claude update`");
    wrap_claude(
        &mut world,
        r#"[ "$1" = --version ] && exec "$REAL" "$@"; echo 'No room at the inn' >&2; exit 3"#,
    );
    assert_refused_and_kept(&world, "ada", "No room at the inn");
    wrap_claude(&mut world, r#"unset ANTHROPIC_API_KEY; exec "$REAL" "$@""#);
    assert_refused_and_kept(&world, "ada", "run `claude auth login`");
    fs::remove_file(world.path("wrapper")).unwrap();
    assert_refused_and_kept(&world, "ada", "set BULLPEN_CLAUDE");
    assert!(world.refused(&["bullpen", "send", "ada", " "]).contains("empty"));
}

#[test]
fn a_message_over_the_limit_is_refused_by_the_command_and_by_the_daemon() {
    let (world, _model) = with_ada();
    let text = "x".repeat(MAX_MESSAGE_BYTES + 1);
    let output = world.output(&["bullpen", "send", "ada", "-"], text.as_bytes());
    assert!(String::from_utf8_lossy(&output.stderr).contains("32 MiB at most"), "{output:?}");
    let kept = fs::read_dir(world.path(".local/state/bullpen/unsent")).unwrap().next().unwrap().unwrap();
    assert_eq!(kept.metadata().unwrap().len(), text.len() as u64);
    let refusal = runtime().block_on(async {
        let (client, arguments) = (world.client().await, ("ada", &text, bullpen_dbus::Options::default()));
        client
            .0
            .call_method(
                None::<&str>,
                bullpen_dbus::ROOT_PATH,
                Some(bullpen_dbus::CHAT_INTERFACE),
                "Send",
                &arguments,
            )
            .await
    });
    assert!(refusal.unwrap_err().to_string().contains("32 MiB at most"));
}

#[test]
fn a_message_larger_than_any_pipe_arrives_whole() {
    let (world, model) = with_ada();
    let text = format!("{} the end", "é\"\n".repeat(50_000));
    assert!(world.output(&["bullpen", "send", "ada", "-", "--wait"], text.as_bytes()).status.success());
    assert!(model.last_request().to_string().contains(json!(text).to_string().trim_matches('"')));
}

#[test]
fn a_crash_shows_with_its_last_words_and_the_next_message_resumes() {
    let (mut world, _model) = with_ada();
    wrap_claude(&mut world, r#""$REAL" "$@" || { echo 'Out of cheese' >&2; exit 7; }"#);
    say(&world, "ada", "Before");
    let (session, _) = only_session(&world);
    let cut_off = begin(&world, "ada", json!([{"text": "Cut off", "until": "never"}]));
    bullpen_tests::until("the prompt", || said(&world, &session, "user"), |prompts| prompts.len() == 2);
    kill_process(only_session(&world).1, Signal::KILL).unwrap();
    cut_off.expect("error: Claude Code crashed");
    for _ in 0..2 {
        let activity = "Claude Code crashed (code 7): Out of cheese";
        world.expect(
            &["sessions"],
            json!([{"id": session, "state": "error", "activity": activity, "pid": null}]),
        );
        world.expect(&["agent", "list"], json!([{"state": "error"}]));
        world.kill_daemon();
    }
    assert!(!crate::real::states_of(&world, &session).contains(&"ended".to_owned()));
    say(&world, "ada", "After");
    world.expect(&["sessions"], json!([{"id": session, "state": "idle"}]));
    assert_eq!(said(&world, &session, "user").len(), 3);
}

#[test]
fn a_message_that_a_crashed_process_never_read_goes_to_the_next() {
    let (world, _model) = with_ada();
    say(&world, "ada", "Before");
    let (session, pid) = only_session(&world);
    kill_process(pid, Signal::STOP).unwrap();
    let reply = begin(&world, "ada", json!([{"text": "Once"}]));
    world.expect(&["outbox"], json!([{"state": "queued"}]));
    world.kill_daemon();
    kill_process(pid, Signal::KILL).unwrap();
    reply.expect("Once");
    assert_eq!(said(&world, &session, "user").len(), 2);
    assert_eq!(world.json(&["agent", "status", "ada"])["exit"], "signal 9");
}

#[test]
fn a_child_inherits_no_markers_of_the_session_that_started_the_daemon() {
    let (mut world, _model) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    let dump = "env > environment";
    ask(&world, "ada", json!([bash(dump)]));
    let inside = read(&world, "project/environment");
    world.run(&["bullpen", "stop"]);
    let is_marker = |name: &str| {
        name.starts_with("CLAUDE") && !["TMPDIR", "TRAFFIC", "EVENTS"].iter().any(|end| name.ends_with(end))
    };
    let markers: Vec<&str> = inside
        .lines()
        .filter_map(|line| Some(line.split_once('=')?.0))
        .filter(|name| is_marker(name))
        .collect();
    assert!(markers.contains(&"CLAUDECODE"), "{inside}");
    markers.iter().for_each(|name| world.set(name, "inherited"));
    wrap_claude(&mut world, r#"env > ~/given; exec "$REAL" "$@""#);
    say(&world, "ada", "Clean");
    let given = read(&world, "given");
    assert_eq!(given.lines().filter(|line| line.ends_with("=inherited")).collect::<Vec<_>>(), [""; 0]);
}
