//! The indexes follow the files, whatever happens to either.

use std::fs;

use bullpen_tests::{World, assert_fits, column, until};
use serde_json::json;

fn talk(world: &World, words: &str) -> bullpen_demo::Thread {
    let mut thread = world.thread("/code/api");
    thread.prompt(words).and_then(|()| thread.say("Done.")).unwrap();
    thread
}

fn hits(world: &World, word: &str) -> usize {
    column(&world.json(&["search", word]), "snippet").len()
}

#[test]
fn a_file_that_is_truncated_replaced_or_deleted_is_followed() {
    let world = World::default();
    let mut actor = world.actor("/code/api");
    actor.prompt("apple").and_then(|()| actor.call("Bash", json!({"command": "ls"}))).unwrap();
    world.expect(&["show", "api"], json!({"title": "apple", "tools": [{"tool": "Bash"}]}));

    assert_eq!(world.json(&["usage"])["totals"]["output"], actor.used.output);
    fs::write(&actor.transcript, "").unwrap();
    actor.prompt("melon").unwrap();
    world.expect(&["show", "api"], json!({"title": "melon", "tools": [], "state": "thinking"}));
    assert_eq!([hits(&world, "apple"), hits(&world, "melon")], [0, 1]);

    // Of the same length, and then with a change that is far from the end.
    for (old, new) in [("melon", "lemon"), ("lemon", "mango")] {
        let aside = world.path(".claude/aside");
        fs::write(&aside, fs::read_to_string(&actor.transcript).unwrap().replace(old, new)).unwrap();
        fs::rename(aside, &actor.transcript).unwrap();
        world.expect_session(json!({"title": new}));
        assert_eq!([hits(&world, old), hits(&world, new)], [0, 1]);
        actor.say(&"Padding. ".repeat(1000)).unwrap();
        until("the reply", || hits(&world, "padding"), |count| *count > 0);
    }

    assert_eq!(world.json(&["usage"])["totals"]["output"], actor.used.output);
    fs::remove_file(&actor.transcript).unwrap();
    assert_eq!(hits(&world, "mango"), 0);
    assert_eq!(world.json(&["transcript", "api"])["messages"], json!([]));
    actor.prompt("grape").unwrap();
    world.expect_session(json!({"title": "grape"}));
    assert_eq!(world.json(&["usage"])["totals"]["output"], actor.used.output);
}

#[test]
fn the_projects_folder_may_appear_later() {
    let world = World::default();
    assert_eq!(world.run(&["bullpen", "usage"]), "No usage.\n");
    assert!(!world.path(".claude").exists());
    let thread = talk(&world, "apple");
    until("it to be read unasked", || world.json(&["status"]), |status| status["index"]["files"] == 1);
    assert_eq!(world.json(&["usage"])["totals"]["output"], thread.used.output);
}

#[test]
fn with_no_file_watch_it_warns_and_polls() {
    let mut world = World::default();
    // What the kernel answers once the user's watches are used up.
    world.write(
        "project/full.c",
        "#include <errno.h>\nint inotify_add_watch() { errno = ENOSPC; return -1; }",
    );
    world.run(&["cc", "-shared", "-fPIC", "-o", "full.so", "full.c"]);
    world.set("LD_PRELOAD", world.path("project/full.so"));
    world.daemon_pid();

    let mut actor = world.actor("/code/api");
    actor.prompt("go").unwrap();
    let mut run = actor.delegate("Explore", "Look", "Look around").unwrap();
    world.expect(&["runs", "--live"], json!([{"state": "thinking"}]));
    run.call("Grep", json!({"pattern": "x"})).unwrap();
    world.expect(&["runs", "--live"], json!([{"activity": "Grep: x"}]));
    world.write(".config/bullpen/agents.yaml", "agents: [{name: Ada, cwd: /code}]");
    until(
        "the agent and the cost",
        || world.json(&["sessions"])[0].take(),
        |one| one["name"] == "Ada" && one["tokens"] != 0,
    );
    assert_eq!(world.daemon_log().matches("cannot watch some files").count(), 1);
}

#[test]
fn the_text_index_is_rebuilt_however_it_is_damaged() {
    let world = World::default();
    talk(&world, "apple");
    let index = world.path(".local/state/bullpen/index.db");
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |bytes| bytes.fill(b'x'),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| {
            let half = bytes.len() / 2;
            bytes[half..].fill(0xff);
        },
    ];
    for damage in damages {
        assert_eq!(hits(&world, "apple"), 1);
        world.run(&["bullpen", "stop"]);
        let fold_log = || rusqlite::Connection::open(&index)?.pragma_update(None, "journal_mode", "DELETE");
        until("all of the index to be in one file", fold_log, Result::is_ok).unwrap();
        let mut bytes = fs::read(&index).unwrap();
        damage(&mut bytes);
        fs::write(&index, bytes).unwrap();
    }
    assert_eq!(hits(&world, "apple"), 1);

    world.run(&["sh", "-c", "rm ~/.local/state/bullpen/index.db*"]);
    talk(&world, "apple");
    assert_eq!(hits(&world, "apple"), 2);
    world.kill_daemon();
    assert_eq!(hits(&world, "apple"), 2);
}

#[test]
fn damaged_totals_are_never_thrown_away() {
    let world = World::default();
    let thread = talk(&world, "apple");
    world.write(".local/state/bullpen/usage.db", "not a database, but the user's");
    let message = world.refused(&["bullpen", "usage"]);
    assert!(message.contains("usage.db") && message.contains("move the file away"), "{message}");
    let totals = world.path(".local/state/bullpen/usage.db");
    assert_eq!(fs::read_to_string(&totals).unwrap(), "not a database, but the user's");
    fs::remove_file(totals).unwrap();
    assert_eq!(world.json(&["usage"])["totals"]["output"], thread.used.output);
}

#[test]
fn a_daemon_that_is_killed_while_indexing_counts_everything_once() {
    let world = World::default();
    let written = bullpen_tests::write_history(&world.path(".claude"), 10);
    for _ in 0..5 {
        world.kill_daemon();
    }
    assert_eq!(world.json(&["usage"])["totals"]["output"], written.output);
    let found = world.json(&["search", "migration", "-n", "100"]);
    assert_ne!(found, json!([]));
    world.run(&["bullpen", "stop"]);
    world.run(&["sh", "-c", "rm ~/.local/state/bullpen/index.db*"]);
    assert_eq!(world.json(&["search", "migration", "-n", "100"]), found);
}

#[test]
fn a_huge_line_and_a_huge_file_are_read_in_bounded_memory() {
    let world = World::default();
    let mut actor = world.actor("/code/api");
    actor.prompt("apple").unwrap();
    let output = format!("{}\n", "output ".repeat(14)).repeat(2000);
    for _ in 0..3000 {
        actor.call("Bash", json!({"command": "make"})).unwrap();
        actor.finish_call_with(&output, json!({})).unwrap();
    }
    actor.prompt("Read it").unwrap();
    actor.call("Read", json!({"file_path": "huge"})).unwrap();
    actor.finish_call_with(&"x".repeat(20 << 20), json!({})).unwrap();
    actor.say("melon").unwrap();

    assert_eq!([hits(&world, "apple"), hits(&world, "melon")], [1, 1]);
    assert_eq!(world.json(&["usage"])["totals"]["output"], actor.used.output);
    let page = world.json(&["transcript", "api", "-n", "2"]);
    assert_fits(&page["messages"], json!([{"status": "ok", "clipped": true}, {"text": "melon"}]));
    assert_fits(&world.json(&["sessions"]), json!([{"title": "apple", "prompt": "Read it"}]));
    let status = fs::read_to_string(format!("/proc/{}/status", world.daemon_pid().as_raw_nonzero())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(peak.trim_end_matches("kB").trim().parse::<u32>().unwrap() < 150_000, "{peak}");
}
