//! `bullpen hook`, and the plugin that runs it.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use bullpen_tests::{World, until};
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

/// The second is a promise to Claude Code, and not a measure of speed.
#[track_caller]
fn assert_harmless(world: &World, arguments: &[&str], input: Option<&[u8]>) {
    let began = Instant::now();
    let mut command = world.command("bullpen");
    command.arg("hook").args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // With no input, standard input stays open and silent.
    let mut pipe = child.stdin.take();
    if let Some(input) = input {
        let _ = std::io::Write::write_all(&mut pipe.take().unwrap(), input);
    }
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(),
        "{arguments:?}: {output:?}"
    );
    assert!(began.elapsed() < Duration::from_secs(1), "{arguments:?} took {:?}", began.elapsed());
}

#[test]
fn whatever_is_wrong_a_hook_exits_zero_silently_within_a_second() {
    let world = World::default();
    let payload = br#"{"session_id":"s"}"#;
    assert_harmless(&world, &["Stop"], Some(payload));
    assert!(!world.path(".local").exists(), "a hook must not start the daemon");

    let daemon = world.daemon_pid();
    for arguments in [&["--nope"][..], &["--help"], &["Stop", "extra"], &["a b\r\nHost: x"], &[""], &[]] {
        assert_harmless(&world, arguments, Some(payload));
    }
    assert_harmless(&world, &["Stop"], Some(b"\xff not json"));
    assert_harmless(&world, &["Stop"], None);
    assert_eq!(world.json(&["sessions"]), json!([]));

    kill_process(daemon, Signal::STOP).unwrap();
    assert_harmless(&world, &["Stop"], Some(payload));
    assert_harmless(&world, &["Stop"], Some(&vec![b' '; 8 << 20]));
}

#[test]
fn the_event_may_come_from_the_payload() {
    let world = World::default();
    world.daemon_pid();
    assert_harmless(&world, &[], Some(br#"{"session_id":"s","hook_event_name":"UserPromptSubmit"}"#));
    world.expect_session(json!({"id": "s", "state": "thinking"}));
}

#[test]
fn a_hook_over_the_limit_still_changes_the_state_without_its_payload() {
    let world = World::default();
    world.daemon_pid();
    let signals = world.monitor("member=Hook");
    world.hook("PreToolUse", &json!({"session_id": "s", "tool_name": "Read", "tool_use_id": "t"}));
    world.expect_session(json!({"state": "working"}));

    let huge = json!({"session_id": "s", "tool_response": "x".repeat(40 << 20), "tool_use_id": "t"});
    fs::write(world.path("project/huge"), huge.to_string()).unwrap();
    let socket = world.path("run/bullpen/http.sock");
    let url = "http://localhost/hooks/PostToolUse";
    world.run(&["curl", "-f", "--unix-socket", socket.to_str().unwrap(), "--data-binary", "@huge", url]);
    world.expect_session(json!({"state": "thinking"}));
    let seen = until("both signals", || signals.messages("Hook"), |seen| seen.len() == 2);
    assert_eq!(seen[1], json!(["PostToolUse", "s", ""]));
}

#[test]
fn install_and_uninstall_can_be_repeated_and_leave_the_rest_alone() {
    let world = World::default();
    fs::create_dir(world.path(".claude")).unwrap();
    fs::write(world.path(".claude/settings.json"), "{\"model\":\"x\",}").unwrap();
    let snapshot = || world.run(&["sh", "-c", "cd ~/.claude && find . | sort && cat settings.json"]);
    let before = snapshot();

    assert!(world.run(&["bullpen", "hooks", "install"]).starts_with("Installed"));
    assert!(world.run(&["bullpen", "hooks", "install"]).contains("up to date"));
    let hooks: Value =
        serde_json::from_slice(&fs::read(world.path(".claude/skills/bullpen/hooks/hooks.json")).unwrap())
            .unwrap();
    assert!(hooks["hooks"]["PermissionRequest"].is_array() && hooks["hooks"]["WorktreeCreate"].is_null());

    assert!(world.run(&["bullpen", "hooks", "uninstall"]).starts_with("Removed"));
    assert!(world.run(&["bullpen", "hooks", "uninstall"]).contains("not installed"));
    assert_eq!(snapshot(), before);
}

#[test]
fn the_users_own_files_in_the_plugin_folder_are_never_lost() {
    let world = World::default();
    let theirs = world.path(".claude/skills/bullpen/SKILL.md");
    world.run(&["bullpen", "hooks", "install"]);
    fs::write(&theirs, "mine").unwrap();
    world.run(&["bullpen", "hooks", "uninstall"]);

    assert!(
        world.refused(&["bullpen", "hooks", "install"]).contains("something other than Bullpen's plugin")
    );
    world.run(&["bullpen", "hooks", "uninstall"]);
    assert_eq!(fs::read_dir(theirs.parent().unwrap()).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(theirs).unwrap(), "mine");
}
