//! `setup`, `uninstall` and `doctor`, where there is no service manager.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use bullpen_tests::{Desktop, Model, World, assert_fits, checkout, claude_code};
use serde_json::{Value, json};

use crate::own::{bash, begin, request, say, with_ada};
use crate::service::expect_left_alone;

/// The one check that fails.
#[track_caller]
fn failure(world: &World) -> Value {
    let output = world.output(&["bullpen", "doctor", "--json"], b"");
    let checks: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    let failed = Vec::from_iter(checks.into_iter().filter(|check| check["outcome"] == "failed"));
    assert!(output.status.code() == Some(1) && failed.len() == 1 && failed[0]["fix"] != "", "{failed:#?}");
    failed[0].clone()
}

#[track_caller]
fn expect_failure(world: &World, name: &str, words: &str) {
    let check = failure(world);
    assert!(
        check["name"] == name && format!("{} {}", check["detail"], check["fix"]).contains(words),
        "{check:#}"
    );
}

#[test]
fn set_up_never_touches_settings_json_however_it_is() {
    let (world, _model) = with_ada();
    let (link, target) = (world.path(".claude/settings.json"), world.path("dotfiles/settings.json"));
    world.write("dotfiles/settings.json", "");
    fs::create_dir_all(world.path(".claude")).unwrap();
    symlink(&target, &link).unwrap();
    fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
    for (text, cause) in [
        (r#"{"model":"x",}"#, "trailing comma"),
        (r#"{"model":"#, "EOF"),
        ("[]", "not a JSON object"),
        (r#"{"z": 1, "disableAllHooks": true}"#, "disableAllHooks"),
        (r#"{"enabledPlugins": {"bullpen@skills-dir": false}}"#, "claude plugin enable"),
    ] {
        fs::write(&target, text).unwrap();
        world.run(&["bullpen", "setup"]);
        expect_failure(&world, "hooks", cause);
        assert!(link.is_symlink() && target.metadata().unwrap().mode() & 0o777 == 0o640);
        assert_eq!(fs::read_to_string(&target).unwrap(), text);
    }
    world.run(&["bullpen", "uninstall"]);
    assert!(link.is_symlink() && !world.path(".claude/skills").exists());
    expect_left_alone(&world);
}

#[test]
fn doctor_passes_after_setup_and_names_each_fault_with_its_fix() {
    let mut desktop = Desktop::still();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &mut desktop.world;
    assert!(world.refused(&["bullpen", "doctor"]).ends_with("failed: hooks, mcp\n"));
    assert!(world.refused(&["bullpen", "service", "install"]).contains("no systemd user manager"));
    assert!(world.run(&["bullpen", "setup", "--no-open"]).starts_with("No service"));
    let report = world.run(&["bullpen", "doctor"]);
    assert!(
        ["llvmpipe", "dunst", "has arrived", "logged in"].iter().all(|word| report.contains(word)),
        "{report}"
    );
    assert_eq!((world.json(&["sessions"]), world.json(&["events"])), (json!([]), json!([])));

    let hooks = ".claude/skills/bullpen/hooks/hooks.json";
    world.write(
        hooks,
        fs::read_to_string(world.path(hooks)).unwrap().replace("debug/bullpen", "moved/bullpen"),
    );
    expect_failure(world, "hooks", "did not arrive");
    assert_eq!(world.run(&["bullpen", "setup", "--no-open"]).matches("Installed the hooks").count(), 1);

    let (file, taken) = (".config/bullpen/environment", std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    world.write(file, "TOKEN=hush hush\n");
    assert!(String::from_utf8(world.output(&["bullpen", "start"], b"").stderr).unwrap().contains("line 1"));
    let check = failure(world);
    assert!(
        check["detail"].as_str().unwrap().contains("line 1") && !check.to_string().contains("hush"),
        "{check}"
    );
    world.write(file, format!("\u{feff}# Mine\r\nBULLPEN_PORT={}\r\n", taken.local_addr().unwrap().port()));
    expect_failure(world, "environment", "chmod 600");
    fs::set_permissions(world.path(file), Permissions::from_mode(0o600)).unwrap();
    expect_failure(world, "environment", "has changed");
    world.run(&["bullpen", "restart"]);
    expect_failure(world, "port", "BULLPEN_PORT");
    world.write(file, "ANTHROPIC_API_KEY=\n");
    world.run(&["bullpen", "restart"]);
    expect_failure(world, "claude login", "claude auth login");
    fs::remove_file(world.path(file)).unwrap();
    world.run(&["env", "DBUS_SESSION_BUS_ADDRESS=disabled:", "bullpen", "restart"]);
    expect_failure(world, "notifications", "no notification server");
    world.run(&["bullpen", "restart"]);
    fs::set_permissions(world.path("run/bullpen/http.sock"), Permissions::from_mode(0o666)).unwrap();
    expect_failure(world, "sockets", "http.sock");
    world.run(&["bullpen", "restart"]);
    world.write(".config/bullpen/agents.yaml", "agents: [ {");
    world.run(&["bullpen", "status"]);
    expect_failure(world, "settings", "agents.yaml");
    world.write(".config/bullpen/agents.yaml", "");
    fs::remove_file(world.path("run/bullpen/bus.sock")).unwrap();
    world.run(&["bullpen", "restart"]);
    world.set("GDK_DEBUG", "gl-disable");
    world.set("GDK_DISABLE", "gl");
    expect_failure(world, "gl", "Mesa");
    world.run(&["bullpen", "stop"]);
    world.write(".local/state/bullpen/user.db", "damaged ".repeat(999));
    expect_failure(world, "daemon", "user.db is damaged");
}

#[test]
fn with_a_services_path_claude_is_found_under_nvm_or_the_error_says_where_it_looked() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    world.set("BULLPEN_CLAUDE", "");
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let message = world.refused(&["bullpen", "setup"]);
    assert!(message.contains("/usr/bin/claude") && message.contains(".local/bin/claude"), "{message}");
    assert!(world.path(".claude/skills/bullpen").exists(), "the other steps go on");

    world.write_program(".nvm/versions/node/v9.1.0/bin/claude", "#!/bin/sh\necho 1.0.0");
    fs::create_dir_all(world.path(".nvm/versions/node/v22.3.0/bin")).unwrap();
    symlink(claude_code(), world.path(".nvm/versions/node/v22.3.0/bin/claude")).unwrap();
    say(&world, "ada", "Found");
}

#[test]
fn the_plist_parses_and_holds_odd_text_as_text() {
    let mut world = World::default();
    world.set("BULLPEN_NOTE", "<a> & </dict>");
    world.set("BULLPEN_API_KEY", "hush");
    let plist = world.run(&["bullpen", "service", "show", "launchd"]);
    let parse = "import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))";
    let parsed = world.output(&["python3", "-c", parse], plist.as_bytes());
    let socket = |name| json!({"SockPathName": world.path("run/bullpen").join(name), "SockPathMode": 0o600});
    let wanted = json!({
        "Label": "org.bullpen.daemon",
        "ProgramArguments": [world.program("bullpend"), "--supervisor=launchd"],
        "Sockets": {"Listeners": [socket("bus.sock"), socket("http.sock")]},
        "EnvironmentVariables": {"BULLPEN_NOTE": "<a> & </dict>"},
        "KeepAlive": {"SuccessfulExit": false},
    });
    assert_fits(&serde_json::from_slice(&parsed.stdout).unwrap(), wanted);
    assert!(!plist.contains("hush"));
}

#[test]
fn logs_follows_the_daemon_across_a_restart() {
    let world = World::default();
    assert_eq!(world.run(&["bullpen", "logs"]), "The daemon has not run yet.\n");
    assert!(world.run(&["bullpen", "--version"]).starts_with("bullpen 0."));
    world.run(&["bullpen", "start"]);
    let log = world.record(world.command("bullpen").args(["logs", "-f"]));
    log.expect("observing");
    world.run(&["bullpen", "restart"]);
    log.expect("stopped");
}

#[test]
fn the_manuals_scripts_work() {
    let (world, _model) = with_ada();
    let reply = begin(&world, "ada", json!([bash("mkfifo made"), {"text": "Allowed by a script"}]));
    request(&world, json!({"tool": "Bash"}));
    let page = fs::read_to_string(checkout().join("docs/scripting.md")).unwrap();
    let scripts = Vec::from_iter(page.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0));
    let (watching, others): (Vec<&str>, Vec<&str>) =
        scripts.iter().partition(|script| script.contains("gdbus monitor"));
    let watcher = world.record(world.command("bash").args(["-c", watching[0]]));
    watcher.expect("is owned by");
    let printed = world.run(&["bash", "-euo", "pipefail", "-c", &others.concat()]);
    assert!(
        ["Ada: waiting\n", "Bash: mkfifo made\n", "'Version': <'0.", "/org/bullpen/Office1/agent"]
            .iter()
            .all(|text| printed.contains(text)),
        "{printed}"
    );
    reply.expect("Allowed by a script");
    watcher.expect("'State': <'idle'>");
}

#[test]
fn a_claude_that_is_slower_than_a_call_may_be_is_run_once() {
    let mut world = World::default();
    world.write_program("slow", "#!/bin/sh\necho >>~/runs; sleep 12; exit 1");
    world.set("BULLPEN_CLAUDE", world.path("slow"));
    assert!(world.run(&["bullpen", "channel", "uninstall"]).contains("not installed"));
    assert_eq!(fs::read_to_string(world.path("runs")).unwrap(), "\n");
}

#[test]
fn doctor_says_when_claude_code_is_outside_what_was_tested() {
    let pinned =
        fs::read_to_string(bullpen_tests::checkout().join("tests/claude-code/package.json")).unwrap();
    let pinned =
        serde_json::from_str::<Value>(&pinned).unwrap()["dependencies"]["@anthropic-ai/claude-code"].take();
    let (series, last) = pinned.as_str().unwrap().rsplit_once('.').unwrap();
    let last: u32 = last.parse().unwrap();
    let mut world = World::default();
    world.set("BULLPEN_CLAUDE", world.path("claude"));
    for (number, outcome, words) in
        [(last, "ok", "Claude"), (last + 1, "note", "newer than"), (0, "failed", "or later")]
    {
        world.write_program("claude", &format!("#!/bin/sh\necho '{series}.{number} (Claude Code)'\n"));
        let checks: Vec<Value> =
            serde_json::from_slice(&world.output(&["bullpen", "doctor", "--json"], b"").stdout).unwrap();
        let check = checks.iter().find(|check| check["name"] == "claude version").unwrap();
        assert!(check["outcome"] == outcome && check["detail"].as_str().unwrap().contains(words), "{check}");
    }
}

#[test]
fn the_desktop_entry_starts_the_window_from_any_folder() {
    for (folder, has_own_home) in [("a=b", false), ("a=b", true), ("50% \"of\" $HOME's", false)] {
        let mut world = World::default();
        let _model = Model::for_agents(&mut world);
        has_own_home.then(|| world.set("BULLPEN_HOME", world.path("own")));
        world.install(&world.program(""), folder);
        world
            .write_program(&format!("{folder}/bullpen-office"), "#!/bin/sh\necho opened >~/project/window\n");
        world.run(&["sh", "-c", r#""$HOME/$0/bullpen" setup --no-open"#, folder]);
        world.run(&["gio", "launch", "../.local/share/applications/org.bullpen.Office.desktop"]);
        crate::own::read(&world, "project/window");
    }
}
