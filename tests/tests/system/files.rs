//! Claude Code's files, as they are on a bad day.

use std::fs;

use bullpen_tests::{World, until};
use serde_json::{Value, json};

#[test]
fn what_is_not_understood_is_skipped_and_counted() {
    let world = World::default();
    let mut actor = world.actor("/code/api");
    actor.prompt("go").unwrap();
    world.expect_session(json!({"state": "thinking"}));
    actor
        .append(b"{\"type\":\"later-thing\"}\nnot json\n\xff\xfe\n{\"type\":\"system\",\"later\":1}\r\n\n")
        .unwrap();
    fs::write(world.path(".claude/sessions/1.json"), "{\"pid\":").unwrap();
    fs::write(world.path(".claude/sessions/1.secret.key"), "never read").unwrap();
    world.run(&["mkfifo", world.path(".claude/sessions/2.json").to_str().unwrap()]);
    actor.call("Read", json!({"file_path": "/code/api/src/a.ts"})).unwrap();

    world.expect_session(json!({"state": "working", "activity": "Read: src/a.ts"}));
    let counts = json!({"unknown_fields": 1, "unknown_lines": 1, "broken_lines": 3, "unknown_names": ["later", "later-thing"]});
    assert_eq!(world.json(&["status"])["skipped"], counts);
    let _another_project = world.actor("/code/web");
    world.expect_session(json!({"name": "web"}));
    assert_eq!(world.json(&["status"])["skipped"], counts, "looking again counts nothing again");
}

#[test]
fn folders_may_come_late_go_and_come_back_as_a_link() {
    let mut world = World::default();
    let config = world.path("not/yet/there");
    world.set("CLAUDE_CONFIG_DIR", &config);
    world.daemon_pid();
    for round in 0..4 {
        let mut actor = bullpen_demo::Actor::start(&config, "/code/api").unwrap();
        world.expect_session(json!({"id": actor.id, "state": "idle"}));
        actor.prompt("go").unwrap();
        world.expect_session(json!({"id": actor.id, "state": "thinking"}));
        actor.call("Bash", json!({"command": "ls"})).unwrap();
        world.expect_session(json!({"id": actor.id, "activity": "Bash: ls"}));

        match round {
            0 => fs::remove_dir_all(world.path("not")).unwrap(),
            1 => fs::rename(&config, world.path("aside")).unwrap(),
            2 => {
                fs::remove_dir_all(&config).unwrap();
                fs::create_dir(world.path("dotfiles")).unwrap();
                std::os::unix::fs::symlink(world.path("dotfiles"), &config).unwrap();
            }
            _ => fs::remove_dir_all(config.join("sessions")).unwrap(),
        }
        world.expect(&["sessions"], json!([]));
        // A transcript that is seen to go before its folder does has been deleted, and its conversation is erased.
        if matches!(round, 1 | 3) {
            world.expect_session(json!({"id": actor.id, "state": "ended"}));
        }
    }
}

#[test]
fn an_entry_counts_only_while_its_own_process_runs() {
    let world = World::default();
    let actors = ["reused", "spare", "impossible", "real"].map(|name| world.actor(&format!("/code/{name}")));
    for (actor, (key, value)) in
        actors.iter().zip([("procStart", json!("1")), ("spare", json!(true)), ("pid", json!(0))])
    {
        let mut entry: Value = serde_json::from_slice(&fs::read(&actor.entry).unwrap()).unwrap();
        entry[key] = value;
        fs::write(&actor.entry, entry.to_string()).unwrap();
    }
    let sessions = world.json(&["sessions"]);
    assert_eq!(
        sessions.as_array().unwrap().iter().map(|session| &session["name"]).collect::<Vec<_>>(),
        ["real"]
    );
}

#[test]
fn a_half_written_entry_does_not_end_its_session() {
    let world = World::default();
    let actor = world.actor("/code/api");
    world.daemon_pid();
    fs::write(&actor.entry, "{\"pid\"").unwrap();
    until("it to be read", || world.json(&["status"]), |status| status["skipped"]["broken_lines"] == 1);
    assert_eq!(world.json(&["sessions"])[0]["state"], "idle");
}

#[test]
fn a_nul_in_any_text_does_not_cost_the_bus() {
    let world = World::default();
    world.daemon_pid();
    let text = "a\0b";
    let payload = json!({"session_id": "s", "cwd": text, "model": text, "tool_name": text, "tool_input": {"command": text}});
    world.hook("PreToolUse", &payload);
    world.hook("Stop", &json!({"session_id": "s", "hook_event_name": text}));
    until("the session on the bus", || world.bus_objects(), |objects| objects.contains("\"a b: a b\""));
}

#[test]
fn a_crowd_is_followed_and_told_apart() {
    let world = World::default();
    world.daemon_pid();
    let mut crowd: Vec<_> =
        (0..150).map(|number| world.actor(&format!("/code/{}/api", number % 7))).collect();
    for actor in &mut crowd {
        actor.ask("Bash", json!({"command": actor.id})).unwrap();
    }
    let all_right = |sessions: &Vec<Value>| {
        let own_call =
            |session: &Value| session["waiting_for"] == format!("Bash: {}", session["id"].as_str().unwrap());
        sessions.len() == 150 && sessions.iter().all(own_call)
    };
    let sessions = until("all to wait", || world.json(&["sessions"]).as_array().unwrap().clone(), all_right);
    let names: std::collections::HashSet<_> =
        sessions.iter().map(|session| session["name"].to_string()).collect();
    assert_eq!(names.len(), 150);
    crowd.iter_mut().for_each(|actor| actor.crash().unwrap());
    until("all to end", || world.json(&["status"]), |status| status["sessions"] == 0);
}
