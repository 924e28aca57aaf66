//! Starting, stopping, and living under systemd.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::time::Duration;

use bullpen_tests::{World, until};
use serde_json::json;

#[test]
fn clients_that_race_start_one_daemon_and_stop_ends_it() {
    let world = World::default();
    assert_eq!(world.run(&["bullpen", "stop"]), "The daemon is not running.\n");
    let pids = world.run(&["sh", "-c", "for n in 1 2 3 4 5 6; do bullpen status | grep pid & done; wait"]);
    let pid = world.daemon_pid();
    assert_eq!(pids.lines().filter(|line| line.ends_with(&format!("pid {pid}"))).count(), 6, "{pids}");

    assert_eq!(world.run(&["bullpen", "stop"]), "Stopped the daemon.\n");
    assert_eq!(fs::read_dir(world.path("run/bullpen")).unwrap().count(), 0);
    assert_ne!(world.daemon_pid(), pid);
}

#[test]
fn its_files_are_private() {
    let world = World::default();
    world.daemon_pid();
    let mode = |path| fs::metadata(world.path(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!([".local/state/bullpen", "run/bullpen"].map(mode), [0o700; 2]);
    assert_eq!(
        [".local/state/bullpen/token", "run/bullpen/bus.sock", "run/bullpen/http.sock"].map(mode),
        [0o600; 3]
    );
}

#[test]
fn a_shell_with_no_runtime_folder_finds_the_same_daemon_either_way_round() {
    let bare = ["env", "-u", "XDG_RUNTIME_DIR", "bullpen", "status"];
    for (first, second) in [(&bare[..], &bare[3..]), (&bare[3..], &bare[..])] {
        let world = World::default();
        assert_eq!(world.run(first), world.run(second));
    }
}

#[test]
fn a_relative_bullpen_home_and_claude_folder_are_honoured() {
    let mut world = World::default();
    world.set("BULLPEN_HOME", "own");
    world.set("CLAUDE_CONFIG_DIR", "config");
    let actor = bullpen_demo::Actor::start(&world.path("project/config"), "/code/api").unwrap();
    world.expect_session(json!({"id": actor.id}));
    assert!(world.path("project/own/user.db").exists());
    assert!(!world.path(".local").exists() && !world.path("run/bullpen").exists());
}

#[test]
fn started_by_systemd_it_answers_the_first_call_on_each_socket() {
    let world = World::default();
    fs::create_dir(world.path("run/bullpen")).unwrap();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let [bus, http] = ["bus", "http"].map(|name| world.path(&format!("run/bullpen/{name}.sock")));
    let mut activator = world.command("systemd-socket-activate");
    activator.arg("-l").arg(&http).args(["-l", &format!("127.0.0.1:{port}"), "-l"]).arg(&bus);
    activator
        .args(["-E", "XDG_RUNTIME_DIR", "-E", "DBUS_SESSION_BUS_ADDRESS"])
        .arg(world.program("bullpend"));
    let activated = world.record(&mut activator);
    until("the sockets", || activated.text(), |text| text.matches("Listening on").count() == 3);

    let status = world.json(&["status"]);
    assert_eq!(
        (&status["daemon_pid"], &status["http_port"]),
        (&json!(activated.pid.as_raw_pid()), &json!(port))
    );
    world.hook("SessionStart", &json!({"session_id": "s"}));
    world.expect_session(json!({"id": "s"}));
    world.run(&["bullpen", "stop"]);
    assert!(bus.exists() && http.exists(), "those files are systemd's");
}

#[test]
fn it_reports_ready_feeds_the_watchdog_and_reports_stopping() {
    let world = World::default();
    let systemd = UnixDatagram::bind(world.path("run/notify")).unwrap();
    systemd.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let script = "WATCHDOG_USEC=100000 WATCHDOG_PID=$$ exec bullpen run";
    let daemon =
        world.record(world.command("sh").args(["-c", script]).env("NOTIFY_SOCKET", world.path("run/notify")));
    let next = || {
        let mut bytes = [0; 64];
        let length = systemd.recv(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes[..length]).trim().to_owned()
    };
    assert_eq!(next(), "READY=1");
    world.run(&["busctl", "--user", "tree", bullpen_dbus::BUS_NAME]);
    until("the status line", next, |message| message == "STATUS=Sessions: 0 (0 waiting). Terminals: 0.");
    assert_eq!([next(), next(), next()], ["WATCHDOG=1"; 3]);
    rustix::process::kill_process(daemon.pid, rustix::process::Signal::TERM).unwrap();
    until("STOPPING", next, |message| message == "STOPPING=1");
}

#[test]
fn a_follower_does_not_undo_sigterm_however_slowly_the_daemon_goes() {
    let world = World::default();
    let daemon = world.daemon_pid();
    world.hook("SessionStart", &json!({"session_id": "s"}));
    let follower = world.record(world.command("bullpen").args(["events", "-f", "--json"]));
    follower.expect("\"s\"");
    // A client that says nothing has the daemon wait out its farewell.
    let _silent = UnixStream::connect(world.path("run/bullpen").join(bullpen_dbus::BUS_SOCKET)).unwrap();
    world.json(&["status"]);

    rustix::process::kill_process(daemon, rustix::process::Signal::TERM).unwrap();
    follower.expect("error: the daemon is not running");
    assert_eq!(world.named("bullpend"), []);
}

#[test]
fn a_taken_port_and_a_missing_bus_are_warnings() {
    let mut world = World::default();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    world.set("BULLPEN_PORT", taken.local_addr().unwrap().port().to_string());
    world.set("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", world.path("nothing").display()));
    assert_eq!(world.json(&["status"])["http_port"], json!(null));
    world.hook("SessionStart", &json!({"session_id": "s"}));
    world.expect_session(json!({"id": "s"}));
    let log = world.daemon_log();
    assert!(log.contains("WARN no HTTP on port") && log.contains("WARN no session bus"), "{log}");
}

#[test]
fn a_daemon_that_cannot_start_says_why_through_the_client() {
    let world = World::default();
    let message = world.refused(&["env", "BULLPEN_PORT=http", "bullpen", "status"]);
    assert!(message.contains("BULLPEN_PORT must be a number"), "{message}");

    let database = world.path(".local/state/bullpen/user.db");
    rusqlite::Connection::open(&database).unwrap().pragma_update(None, "user_version", 999).unwrap();
    let before = fs::read(&database).unwrap();
    assert!(world.refused(&["bullpen", "status"]).contains("later Bullpen"));
    assert_eq!(fs::read(&database).unwrap(), before);
}

#[test]
fn history_survives_a_kill_and_catches_up_with_what_happened_meanwhile() {
    let world = World::default();
    let (stays, mut dies, leaves) = (world.actor("/code/a"), world.actor("/code/b"), world.actor("/code/c"));
    let before = world.json(&["events"]);
    assert_eq!(before.as_array().unwrap().len(), 3);
    world.kill_daemon();
    dies.crash().unwrap();
    drop(leaves);

    for (name, state) in [("a", "idle"), ("b", "ended"), ("c", "ended")] {
        world.expect_session(json!({"name": name, "state": state}));
    }
    let after = world.json(&["events"]);
    let (old, new) = after.as_array().unwrap().split_at(3);
    assert_eq!(json!(old), before);
    assert!(new.len() == 2 && new.iter().all(|event| event["session"] != *stays.id), "{new:?}");
}

#[test]
fn at_rest_no_thread_of_it_wakes() {
    let world = World::default();
    world.write(".config/bullpen/config.yaml", "daily_budget: 40\nnotify_command: [\"true\"]");
    let pid = world.daemon_pid();
    let actors = ["/code/api", "/code/web"].map(|folder| crate::own::finished(&world, folder, "Done"));
    crate::own::expect_queue(&world, json!([{}, {}]));
    world.run(&["bullpen", "snooze", "web", "1h"]);
    crate::quotas::report_a_limit(&world, &actors[0].id);
    let switches = || -> Vec<String> {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
        let statuses: String =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("status")).ok()).collect();
        statuses.lines().filter(|line| line.contains("ctxt_switches")).map(str::to_owned).collect()
    };
    let over_three_seconds = || {
        let before = switches();
        std::thread::sleep(Duration::from_secs(3));
        (before, switches())
    };
    until("a quiet spell", over_three_seconds, |(before, after)| !before.is_empty() && before == after);
}

#[test]
fn a_full_log_is_set_aside() {
    let world = World::default();
    world.daemon_pid();
    world.write(".local/state/bullpen/bullpend.log", "old\n".repeat(300_000));
    world.run(&["bullpen", "restart"]);
    let log = until("the new log", || world.run(&["bullpen", "logs"]), |log| log.contains("observing"));
    assert!(!log.contains("old\n"));
    assert!(
        std::fs::read_to_string(world.path(".local/state/bullpen/bullpend.log.old"))
            .unwrap()
            .starts_with("old\n")
    );
}
