//! A failure never looks like success, and one stalled part holds up no other.

use std::fs;

use bullpen_tests::{Claude, Machine, Model, World, until};
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::lost_work::close_when_idle;
use crate::own::{bash, begin, only_session, read, request, said, say, with_ada};
use crate::real::{allow_without_asking, session_of, start, start_daemon};

/// Kills the daemon, the keepers and all that runs under them, with no time for last words.
pub fn cut_power(world: &World) {
    let victims =
        ["bullpend", "bullpen-keeper", "claude", "bash", "sleep"].map(|name| world.named(name)).concat();
    for signal in [Signal::STOP, Signal::KILL] {
        victims.iter().for_each(|pid| _ = kill_process(*pid, signal));
    }
    until("all to die", || world.processes(), |running| victims.iter().all(|pid| !running.contains(pid)));
}

#[test]
fn a_failed_turn_is_an_error_until_the_next_prompt() {
    let (world, _model) = with_ada();
    begin(&world, "ada", json!([{"status": 400}])).expect("error: API Error: 400");
    let (session, _) = only_session(&world);
    let events: [&dyn Fn(); 4] = [
        &|| close_when_idle(&world),
        &|| world.kill_daemon(),
        &|| drop(world.run(&["bullpen", "agent", "commands", "ada"])),
        &|| cut_power(&world),
    ];
    for event in events {
        event();
        let shown = world.json(&["sessions"])[0].take();
        assert!(shown["id"] == session && shown["activity"].to_string().contains("400"), "{shown}");
        let waiting = ["bullpen", "wait", "ada", "--until", "idle", "--timeout", "0"];
        assert!(world.refused(&waiting).contains("is error"));
    }
    say(&world, "ada", "Better");
    close_when_idle(&world);
    world.expect(&["agent", "list"], json!([{"state": "idle", "session": null}]));
}

#[test]
fn a_message_behind_a_turn_that_was_cut_off_is_held_and_the_call_is_interrupted() {
    let shut_down = |world: &World| {
        world.kill_daemon();
        kill_process(world.named("claude")[0], Signal::TERM).unwrap();
        until("the process to end", || world.named("bullpen-keeper"), Vec::is_empty);
    };
    for reboot in [cut_power, shut_down] {
        let (world, _model) = with_ada();
        allow_without_asking(&world, &["Bash"]);
        world.run(&["bullpen", "send", "ada", &Claude::script(&json!([bash("sleep 600")]))]);
        let (session, _) = only_session(&world);
        let calls = |wanted: Value| {
            let look = || world.json(&["transcript", &session])["messages"].take();
            until("the call", look, |all| all.as_array().unwrap().iter().any(|one| one["status"] == wanted));
        };
        calls(json!("running"));
        until("the command", || world.named("sleep"), |running| !running.is_empty());
        world.run(&["bullpen", "send", "ada", "Afterwards, deploy"]);
        reboot(&world);

        world.expect(&["outbox"], json!([{"text": "Afterwards, deploy", "state": "undelivered"}]));
        world.expect(&["agent", "list"], json!([{"state": "error"}]));
        calls(json!("interrupted"));
        say(&world, "ada", "Back");
        calls(json!("interrupted"));
        assert!(!said(&world, &session, "user").concat().contains("deploy"));
    }
}

#[test]
fn only_the_first_hook_waits_for_a_frozen_daemon_and_the_session_ends() {
    let world = World::default();
    let model = Model::start(&world);
    allow_without_asking(&world, &["Bash"]);
    start_daemon(&world, true);
    let (daemon, mark) = (world.daemon_pid(), world.path(".local/state/bullpen/hung"));
    kill_process(daemon, Signal::STOP).unwrap();
    // Each hook that runs out of time writes the mark anew.
    let note_time = bash(&format!("stat --format=%y {} >> ~/waits", mark.display()));
    let steps = Value::from([vec![note_time; 10], vec![json!({"text": "Done"})]].concat());
    assert_eq!(
        model.run_claude(&world, &["-p", &Claude::script(&steps), "--permission-mode=manual"]),
        "Done\n"
    );
    let waits = read(&world, "waits");
    assert_eq!(waits.lines().count(), 10);
    assert_eq!(std::collections::HashSet::<_>::from_iter(waits.lines()).len(), 1, "{waits}");

    kill_process(daemon, Signal::CONT).unwrap();
    until("hooks to wait again", || mark.exists(), |exists| !exists);
    world.expect(&["sessions", "--all"], json!([{"state": "ended"}]));
    assert_eq!(world.json(&["sessions"]), json!([]));
}

#[test]
fn a_prompt_that_came_with_no_daemon_is_there_once_one_is_back() {
    let world = World::default();
    let terminal = start(&world, true);
    let session = session_of(&world, &terminal);
    type Step<'a> = &'a dyn Fn();
    let ways: [(Step<'_>, Step<'_>); 3] = [
        (&|| world.kill_daemon(), &|| ()),
        (&|| drop(world.run(&["bullpen", "stop"])), &|| ()),
        (&|| kill_process(world.daemon_pid(), Signal::STOP).unwrap(), &|| {
            until("a hook to give up", || world.path(".local/state/bullpen/hung").exists(), |exists| *exists);
            kill_process(world.named("bullpend")[0], Signal::CONT).unwrap();
        }),
    ];
    for (number, (go, return_by_hand)) in ways.into_iter().enumerate() {
        go();
        terminal.play(json!([bash(&format!("mkfifo {number}")), {"text": format!("Made {number}")}]));
        terminal.expect("Do you want to proceed");
        return_by_hand();
        world.run(&["bullpen", "allow", &request(&world, json!({"session": session}))]);
        terminal.expect(&format!("● Made {number}"));
        world.expect(&["sessions"], json!([{"state": "idle"}]));
    }

    // A hook whose dialog has been answered does not wait on.
    world.run(&["bullpen", "stop"]);
    terminal.play(json!([bash("mkfifo last"), {"text": "Made the last"}]));
    terminal.allow();
    terminal.expect("● Made the last");
    until("the hook to go", || world.named("bullpen"), Vec::is_empty);
    assert_eq!(world.json(&["inbox"]), json!([]));
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn a_folder_on_a_dead_mount_affects_only_its_own_agent() {
    let machine = Machine::boot();
    let world = &machine.user("ada");
    let _model = Model::for_service(world);
    world.write("share/api/README", "");
    world.write("share/web/README", "");
    world.write(".config/bullpen/agents.yaml", "agents: [{id: cy, cwd: ~/share/web}]");
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    world.run(&["bullpen", "agent", "add", "Bo", "../share/api"]);
    say(world, "bo", "Before");
    world.run(&["bullpen", "agent", "stop", "bo"]);
    // Nobody answers this FUSE mount, so every call into it blocks, as with a hard NFS mount.
    let mount = format!(
        "exec 3<>/dev/fuse; mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0,allow_other dead {}; echo Mounted; sleep 600",
        world.path("share").display()
    );
    machine.root.record(machine.root.command("sh").args(["-ec", &mount])).expect("Mounted");

    for _ in 0..2 {
        for words in
            [&["send", "bo", "Hello"][..], &["send", "cy", "Hello"], &["agent", "terminal", "bo", "--detach"]]
        {
            assert!(world.refused(&[&["bullpen"], words].concat()).contains("does not answer"));
        }
        say(world, "ada", "Unaffected");
        world.run(&["bullpen", "sess", "start", "--sess=t", "--cmd", "cat"]);
        world.run(&["bullpen", "stop", "--force"]);
    }
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn doctor_names_the_policy_that_keeps_the_hooks_from_loading() {
    let machine = Machine::boot();
    let world = &machine.user("ada");
    let _model = Model::for_service(world);
    world.run(&["bullpen", "hooks", "install"]);
    let marketplaces = json!({"strictKnownMarketplaces": [{"source": "github", "repo": "company/plugins"}]});
    for (policy, outcome, words) in [
        (json!({}), "ok", "one has arrived"),
        (json!({"allowManagedHooksOnly": true}), "failed", "managed setting allowManagedHooksOnly"),
        (marketplaces, "failed", "managed setting strictKnownMarketplaces"),
    ] {
        let file = machine.root.path("policy.json");
        fs::write(&file, policy.to_string()).unwrap();
        machine
            .shell(&format!("install -D -m 644 {} /etc/claude-code/managed-settings.json", file.display()));
        let checks: Vec<Value> =
            serde_json::from_slice(&world.output(&["bullpen", "doctor", "--json"], b"").stdout).unwrap();
        let check = checks.iter().find(|check| check["name"] == "hooks").unwrap();
        assert!(check["outcome"] == outcome && check["detail"].to_string().contains(words), "{check}");
    }
    assert_eq!(world.json(&["sessions", "--all"]), json!([]));
}

#[test]
fn uninstall_succeeds_after_claude_code_has_been_removed() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    std::os::unix::fs::symlink(bullpen_tests::claude_code(), world.path("claude")).unwrap();
    world.set("BULLPEN_CLAUDE", world.path("claude"));
    world.run(&["bullpen", "setup", "--no-open"]);
    fs::remove_file(world.path("claude")).unwrap();
    assert!(world.run(&["bullpen", "uninstall"]).contains("Removed the MCP server"));
    let state: Value = serde_json::from_str(&read(&world, ".claude.json")).unwrap();
    assert_eq!((&state["mcpServers"], &state["hasCompletedOnboarding"]), (&json!({}), &json!(true)));
    assert!(!world.path(".claude/skills/bullpen").exists());
}
