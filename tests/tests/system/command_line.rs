use bullpen_tests::{World, until};
use serde_json::json;

use crate::own::{bash, begin, request, with_ada};

#[test]
fn listings_have_their_promised_keys() {
    let world = World::default();
    assert_eq!(world.json(&["sessions"]), json!([]));
    let mut actor = world.actor("/code/api");
    actor.prompt("go").unwrap();
    actor.call("Bash", json!({"command": "npm test"})).unwrap();
    let session = world.expect_session(json!({"state": "working"}));
    for key in "id state activity waiting_for title cwd agent pid model cost_usd tokens".split(' ') {
        assert!(session.get(key).is_some(), "{key}");
    }
    let status = world.json(&["status"]);
    assert_eq!(status["version"], env!("CARGO_PKG_VERSION"));
    let counts =
        ["sessions", "working", "waiting", "runs", "requests", "terminals"].map(|key| status[key].as_u64());
    assert_eq!(counts, [1, 1, 0, 0, 0, 0].map(Some));
}

#[test]
fn sessions_and_agents_name_a_program_whose_modes_and_abilities_the_daemon_serves() {
    let world = World::default();
    let _actor = world.actor("/code/api");
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let programs =
        bullpen_tests::runtime().block_on(async { world.client().await.programs().await.unwrap() });
    let [program, _codex, _pi, _opencode, _gemini] = &programs[..] else { panic!("{programs:?}") };
    assert_eq!((&*program.name, &*program.title), ("claude", "Claude Code"));
    assert_eq!(
        program.abilities,
        ["chat", "terminal", "prompts", "messages", "usage", "specialists", "accounts"]
    );
    world.expect_session(json!({"program": "claude", "abilities": program.abilities}));

    let modes = program.parsed_modes();
    assert_eq!(modes.len(), 6);
    // Root may not choose Allow all.
    for mode in modes.into_iter().filter(|mode| mode.id != bullpen_dbus::ALLOW_ALL) {
        let told = world.run(&["bullpen", "agent", "mode", "ada", &mode.name]);
        assert_eq!(told.trim_end(), format!("Ada: {}. {}.", mode.name, mode.effect));
        let wanted = json!([{"program": "claude", "permission_mode": mode.id, "mode_name": mode.name}]);
        world.expect(&["agent", "list"], wanted);
    }
}

#[test]
fn the_table_is_aligned_and_carries_no_control_characters() {
    let world = World::default();
    let (plain, mut odd) = (world.actor("/code/api"), world.actor("/code/春夏\u{1b}[2J"));
    plain.title("Plain").unwrap();
    odd.title("\u{1b}]0;owned\u{7}\nsecond line").unwrap();
    odd.ask("Bash", json!({"command": "echo \u{9b}31m\0"})).unwrap();
    let table = world.run(&["bullpen", "sessions"]);
    let mut rows: Vec<_> = table.lines().map(|line| line.replace("春夏", "wide")).collect();
    rows[1..].sort_by_key(|row| row.contains("wide"));
    assert_eq!(rows.len(), 3, "{table}");
    assert_eq!([rows[1].find("idle"), rows[2].find("waiting")], [rows[0].find("STATE"); 2], "{table}");
    assert_eq!(
        [rows[1].find("Plain"), rows[2].find("]0;owned second line")],
        [rows[0].find("TITLE"); 2],
        "{table}"
    );
    let all = table + &world.run(&["bullpen", "events"]);
    assert!(!all.contains(|c: char| c.is_control() && c != '\n'), "{all:?}");
}

#[test]
fn wait_returns_when_the_state_comes() {
    let world = World::default();
    let mut actor = world.actor("/code/api");
    world.run(&["bullpen", "wait", &actor.id[..8], "--until", "idle"]);
    let message = world.refused(&["bullpen", "wait", "api", "--until", "waiting", "--timeout", "0.2"]);
    assert!(message.contains("timed out") && message.contains("idle"), "{message}");

    let script = "bullpen wait api --until waiting,error; echo first $?; bullpen wait api --until idle; echo second $?";
    let waiter = world.record(world.command("sh").args(["-c", script]));
    actor.ask("Bash", json!({})).unwrap();
    until("the first wait to end", || waiter.text(), |text| text.contains("first 0"));
    actor.crash().unwrap();
    until("the second to fail", || waiter.text(), |text| text.ends_with("error: api has ended\nsecond 1\n"));
    world.run(&["bullpen", "wait", &actor.id, "--until", "ended"]);
}

#[test]
fn a_follower_that_left_out_the_past_prints_none_of_it_after_a_restart() {
    let world = World::default();
    let mut actor = world.actor("/code/api");
    world.expect(&["events"], json!([{"state": "idle"}]));
    let connections = || {
        let sockets = std::fs::read_to_string("/proc/net/unix").unwrap();
        sockets.matches(world.path("run/bullpen/bus.sock").to_str().unwrap()).count()
    };
    until("only the listener", connections, |count| *count == 1);
    let follower = world.record(world.command("bullpen").args(["events", "-n0", "--follow", "--json"]));
    until("the follower", connections, |count| *count == 2);
    world.expect(&["events"], json!([{"state": "idle"}]));
    world.run(&["bullpen", "restart"]);
    let printed = || {
        actor.prompt("go").and_then(|()| actor.finish_turn()).unwrap();
        follower.json_lines()
    };
    assert_ne!(until("an event", printed, |events| !events.is_empty())[0]["id"], 1);
}

#[test]
fn events_are_listed_and_followed_without_gap_or_repeat() {
    let world = World::default();
    let (mut actor, _other) = (world.actor("/code/api"), world.actor("/code/web"));
    let follower = world.record(world.command("bullpen").args(["events", "api", "--follow", "--json"]));
    until("the past event", || follower.json_lines(), |events| events.len() == 1);
    actor.prompt("go").unwrap();
    world.expect_session(json!({"state": "thinking"}));
    drop(actor);

    let followed = until("two more", || follower.json_lines(), |events| events.len() == 3);
    assert_eq!(
        followed.iter().map(|event| &event["state"]).collect::<Vec<_>>(),
        ["idle", "thinking", "ended"]
    );
    assert_eq!(world.json(&["events", "api"]), json!(followed));
    assert_eq!(world.json(&["events", "-n", "1"]), json!([followed[2]]));
}

#[test]
fn whatever_waits_or_follows_goes_on_through_a_restart_and_a_kill_and_fails_at_a_stop() {
    let (world, _model) = with_ada();
    let mut actor = world.actor("/code/api");
    let follow =
        |line: &str| world.record(world.command("sh").args(["-c", &format!("bullpen {line}; echo exit $?")]));
    begin(&world, "ada", json!([bash("mkfifo one"), bash("mkfifo two"), {"text": "Made"}]));
    let first = request(&world, json!({"summary": "Bash: mkfifo one"}));
    let [waiter, events, inbox] = ["wait api --until waiting", "events api -f", "inbox -f"].map(follow);
    events.expect("idle");
    inbox.expect("  mkfifo one");

    world.run(&["bullpen", "restart"]);
    actor.prompt("go").unwrap();
    events.expect("thinking");
    world.kill_daemon();
    actor.ask("Bash", json!({})).unwrap();
    waiter.expect("exit 0");
    events.expect("waiting");
    world.run(&["bullpen", "allow", &first]);
    inbox.expect("  mkfifo two");
    assert_eq!(inbox.text().matches("Ada, permission").count(), 2);

    world.run(&["bullpen", "stop", "--force"]);
    [events, inbox].iter().for_each(|follower| follower.expect("exit 1"));
    assert_eq!(world.named("bullpend"), []);
}

#[test]
fn each_failure_is_one_line_that_names_its_cause() {
    let world = World::default();
    world.daemon_pid();
    for id in ["abc-1", "abc-2"] {
        world.hook("SessionStart", &json!({"session_id": id}));
    }
    for (words, cause) in [
        ("wait abc --until idle", "fits 2 sessions"),
        ("wait nobody --until idle", "no session"),
        ("wait abc-1 --until asleep", "possible values"),
        ("wait abc-1 --until idle --timeout -1", "number of seconds"),
        ("wait abc-1", "--until"),
        ("events -n 10001", "10000"),
        ("sesions", "sessions"),
        ("open", "no display"),
        ("run", "already running"),
    ] {
        let message = world.refused(&["bullpen"].into_iter().chain(words.split(' ')).collect::<Vec<_>>());
        assert!(message.contains(cause), "{words}: {message}");
    }
}
