//! Under a real `systemd --user`.

use std::fs;

use bullpen_dbus::{BUS_NAME, MANAGER_INTERFACE, ROOT_PATH};
use bullpen_tests::{Machine, Model, World, until};
use serde_json::{Value, json};

use crate::own::{ask, bash, say};
use crate::sess::Sess;

const UNIT: &str = ".config/systemd/user/bullpend.service";

fn systemctl(world: &World, words: &[&str]) -> String {
    String::from_utf8(world.output(&[&["systemctl", "--user"], words].concat(), b"").stdout).unwrap()
}

fn property(world: &World, name: &str) -> String {
    systemctl(world, &["show", "--value", "--property", name, "bullpend.service"]).trim().to_owned()
}

fn states(world: &World) -> String {
    systemctl(world, &["is-active", "bullpend.socket", "bullpend.service"]).replace('\n', " ")
}

/// Without a word to the daemon, so that only systemd can have started the next.
#[track_caller]
fn expect_replaced(world: &World, signal: &str) {
    let before = property(world, "MainPID");
    world.run(&["sh", "-c", &format!("kill -{signal} {before}")]);
    let look = || [property(world, "MainPID"), property(world, "SubState")];
    until("the next daemon", look, |[pid, state]| *pid != before && state == "running");
}

/// Outside Bullpen's own folders, and Claude Code's notes on itself.
fn files(world: &World) -> Vec<String> {
    let listed = world.run(&["sh", "-c", "cd; find . -path ./run -prune -o ! -type d -print | sort"]);
    let own =
        ["./.local/state/bullpen/", "./.config/bullpen/", "./.claude/backups/", "./.cache/claude", "./tmp/"];
    listed.lines().filter(|file| !own.iter().any(|own| file.starts_with(own))).map(str::to_owned).collect()
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn setup_gives_a_service_that_is_activated_outlives_trouble_and_is_removed_whole() {
    let machine = Machine::boot();
    let world = &machine.user_with_manager("ada");
    let _model = Model::for_service(world);
    let before = files(world);
    let early = Sess::start(world, "early", "cat");

    let report = world.run(&["bullpen", "setup"]);
    for change in
        ["bullpend.socket", "Enabled bullpend.service", "hooks and skills", "MCP server", "Office.desktop"]
    {
        assert!(report.contains(change), "{report}");
    }
    assert_eq!(world.run(&["bullpen", "setup"]), "Everything is up to date.\n");
    assert_eq!(world.json(&["status"])["daemon_pid"].to_string(), property(world, "MainPID"));
    let verified = world.output(
        &["systemd-analyze", "--user", "--man=no", "verify", "bullpend.service", "bullpend.socket"],
        b"",
    );
    assert!(verified.status.success() && verified.stderr.is_empty(), "{verified:?}");
    assert_eq!(world.run(&["sh", "-c", "desktop-file-validate ~/.local/share/applications/*"]), "");
    world.expect_among(
        &["doctor"],
        json!({"name": "service", "outcome": "ok", "detail": "under systemd-user"}),
    );
    assert!(
        world.refused(&["env", "SSH_CONNECTION=1", "bullpen", "doctor"]).ends_with("failed: lingering\n")
    );

    let by_hook = ["sh", "-c", r#"echo '{"session_id": "woke"}' | bullpen hook SessionStart"#];
    let by_bus = ["busctl", "--user", "call", BUS_NAME, ROOT_PATH, MANAGER_INTERFACE, "GetStatus"];
    for caller in [&["bullpen", "sessions"][..], &by_bus, &by_hook] {
        systemctl(world, &["stop", "bullpend.service"]);
        assert_eq!(states(world), "active inactive ");
        world.run(caller);
        until("activation", || states(world), |states| states == "active active ");
    }

    world.write(&format!("{UNIT}.d/quick.conf"), "[Service]\nWatchdogSec=5\nLimitCORE=0\n");
    systemctl(world, &["daemon-reload"]);
    world.run(&["bullpen", "restart"]);
    let late = Sess::start(world, "late", "cat");
    for signal in ["KILL", "STOP"] {
        expect_replaced(world, signal);
        for terminal in [&early, &late] {
            terminal.enter(&format!("after {signal}"));
            terminal.wait(&format!("(?s)after {signal}.*after {signal}"));
        }
    }
    until("the status line", || property(world, "StatusText"), |line| line.ends_with("Terminals: 2."));
    let journal = || machine.shell("journalctl --output=cat --priority=notice..notice --identifier=bullpend");
    until("the journal", journal, |journal| journal.contains("observing /tmp"));
    assert!(machine.shell("journalctl --output=cat").contains("Watchdog timeout"));
    assert!(world.run(&["bullpen", "logs"]).contains("observing /tmp"));

    fs::remove_dir_all(world.path(&format!("{UNIT}.d"))).unwrap();
    world.run(&["bullpen", "agent", "add", "Kept", "."]);
    assert!(world.run(&["bullpen", "uninstall"]).contains("terminals (2) are left running"));
    assert_eq!(files(world), before);
    assert!(!fs::read_to_string(world.path(".claude.json")).unwrap().contains("/bullpen\""));
    assert_eq!(systemctl(world, &["list-units", "--all", "--plain", "--no-legend", "bullpend*"]), "");
    assert!(!world.output(&by_bus, b"").status.success());
    assert_eq!(world.named("bullpend"), []);
    world.expect(&["agent", "list"], json!([{"name": "Kept"}]));
    assert!(
        world
            .run(&["bullpen", "uninstall", "--force"])
            .starts_with("Closed the terminals (2).\nNothing was installed.")
    );
    until("the keepers to go", || world.named("bullpen-keeper"), Vec::is_empty);
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn after_stop_only_the_users_own_command_starts_it() {
    let machine = Machine::boot();
    let world = &machine.user_with_manager("ada");
    world.run(&["bullpen", "service", "install"]);
    let _terminal = Sess::start(world, "busy", "cat");
    assert!(world.refused(&["bullpen", "stop"]).contains("--force"));
    assert_eq!(states(world), "active active ");
    world.run(&["bullpen", "stop", "--force"]);
    assert_eq!(states(world), "inactive inactive ");

    expect_left_alone(world);
    assert_eq!(states(world), "inactive inactive ");
    world.run(&["bullpen", "start"]);
    assert_eq!(states(world), "active active ");

    // With the socket unit listening, a daemon in the foreground takes its files, and removes them at its end.
    systemctl(world, &["stop", "bullpend.service"]);
    world.record(world.command("bullpen").arg("run")).expect("observing");
    world.run(&["bullpen", "restart"]);
    world.expect(&["status"], json!({"supervisor": "systemd-user"}));

    assert!(
        world
            .run(&["bullpen", "service", "uninstall"])
            .contains("Removed ~/.config/systemd/user/bullpend.service")
    );
    world.expect(&["status"], json!({"supervisor": null}));
}

/// All that calls by itself does so, and no daemon comes of it.
#[track_caller]
pub fn expect_left_alone(world: &World) {
    world.hook("SessionStart", &json!({"session_id": "late"}));
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params":
        {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}});
    let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let served =
        world.output(&["sh", "-c", "(cat; sleep 1) | bullpen mcp"], format!("{hello}\n{ready}\n").as_bytes());
    assert!(String::from_utf8_lossy(&served.stdout).contains("claude/channel"), "{served:?}");
    assert!(world.refused(&["bullpen", "bridge", "--start", "unless-stopped"]).contains("was stopped"));
    assert!(world.refused(&["bullpen", "hive", "token", "--headers"]).contains("was stopped"));
    assert!(world.output(&["bullpen", "statusline"], br#"{"session_id": "late"}"#).status.success());
    assert_eq!(world.named("bullpend"), []);
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn the_service_remembers_its_environment_but_no_secret_and_each_keeper_has_a_scope() {
    let machine = Machine::boot();
    let mut world = machine.user_with_manager("ada");
    let _model = Model::for_service(&world);
    let odd = "50% \"of\" $HOME's \\n é\nExecStartPre=/bin/false";
    let path = format!("/opt/{}:/usr/local/bin:/usr/bin:/bin", odd.lines().next().unwrap());
    world.set("PATH", format!(".:{path}"));
    world.set("BULLPEN_NOTE", odd);
    world.set("BULLPEN_HOME", "../my 100% office");
    world.set("CLAUDE_CONFIG_DIR", world.path(""));
    let secrets = [
        ("BULLPEN_PEER_TOKEN", "hush"),
        ("BULLPEN_PEER", "nats://me:hush@there"),
        ("CLAUDE_CODE_OAUTH_TOKEN", "hush"),
    ];
    secrets.iter().for_each(|(name, value)| world.set(name, value));
    world.run(&["sh", "-c", "mkdir \"$BULLPEN_HOME\" && mv ~/.config/bullpen/environment \"$BULLPEN_HOME\""]);

    let warnings = String::from_utf8(world.output(&["bullpen", "service", "install"], b"").stderr).unwrap();
    // The login is no business of the service's, since agents get it from the shell's start-up.
    let is_named = |(name, _): (&str, &str)| warnings.contains(&format!("not given {name};"));
    assert_eq!(secrets.map(is_named), [true, true, false], "{warnings}");
    let unit = fs::read_to_string(world.path(UNIT)).unwrap();
    assert!(!unit.contains("hush") && !unit.contains("ANTHROPIC") && !warnings.contains("hush"), "{unit}");
    world.expect(&["status"], json!({"supervisor": "systemd-user"}));
    let environment = fs::read_to_string(format!("/proc/{}/environ", world.named("bullpend")[0])).unwrap();
    for wanted in [
        format!("PATH={path}"),
        format!("BULLPEN_NOTE={odd}"),
        format!("CLAUDE_CONFIG_DIR={}", world.path("").display()),
    ] {
        assert!(environment.split('\0').any(|pair| pair == wanted), "{wanted} is not in {environment:?}");
    }

    world.set("CLAUDE_CODE_OAUTH_TOKEN", "");
    world.run(&["bullpen", "agent", "add", "Ada", ".", "--mode", "allow-all", "--yes"]);
    ask(&world, "ada", json!([bash("cat /proc/self/cgroup >scope; env >env"), {"text": "Done"}]));
    assert!(!fs::read_to_string(world.path("project/env")).unwrap().contains("NOTIFY_SOCKET"));
    let terminal = Sess::start(&world, "greedy", "cat /proc/self/cgroup >other; echo written; cat");
    terminal.wait("written");
    let [agents, terminals] = ["scope", "other"].map(|file| {
        let groups = fs::read_to_string(world.path(&format!("project/{file}"))).unwrap();
        groups.lines().find(|line| line.starts_with("0::")).unwrap().rsplit('/').next().unwrap().to_owned()
    });
    assert!(
        agents != terminals && [&agents, &terminals].iter().all(|scope| scope.starts_with("bullpen-keeper-"))
    );

    assert_eq!(systemctl(&world, &["show", "--property=OOMPolicy", &agents]).trim(), "OOMPolicy=continue");

    // As systemd-oomd ends a unit.
    let pid = |sessions: Value| sessions[0]["pid"].clone();
    let agent = pid(world.json(&["sessions"]));
    systemctl(&world, &["kill", "--signal=KILL", &terminals]);
    until(
        "the terminal to end",
        || world.run(&["bullpen", "sess", "list"]),
        |list| !list.contains("running"),
    );
    say(&world, "ada", "Still here");
    assert_eq!(pid(world.json(&["sessions"])), agent);
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn a_service_that_cannot_start_says_why() {
    let machine = Machine::boot();
    let world = &machine.user_with_manager("ada");
    world.run(&["bullpen", "service", "install"]);
    world.run(&["bullpen", "stop"]);
    world.write(
        ".local/state/bullpen/user.db",
        "not a database, but long enough to be taken for one".repeat(99),
    );
    assert!(world.refused(&["bullpen", "start"]).contains("user.db is damaged"));
    fs::remove_file(world.path(".local/state/bullpen/user.db")).unwrap();
    world.expect(&["status"], json!({"supervisor": "systemd-user"}));
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn a_service_is_reached_after_another_daemon_has_taken_its_sockets_files() {
    let machine = Machine::boot();
    let world = &machine.user_with_manager("ada");
    world.run(&["bullpen", "service", "install"]);
    // The one removes its files, and the other leaves them with nobody listening.
    for signal in ["TERM", "KILL"] {
        world.run(&["systemctl", "--user", "stop", "bullpend.service"]);
        let before = world.daemon_log().matches("observing").count();
        world.record(world.command("sh").args(["-c", "echo $$ >pid; exec bullpend"]));
        until("it to serve", || world.daemon_log(), |log| log.matches("observing").count() > before);
        world.run(&[
            "sh",
            "-c",
            &format!("kill -{signal} $(cat pid); flock ~/.local/state/bullpen/lock true"),
        ]);
        world.run(&["systemctl", "--user", "start", "bullpend.service"]);
        assert_eq!(world.json(&["status"])["supervisor"], "systemd-user");
    }
}
