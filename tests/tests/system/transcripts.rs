//! Past conversations: their titles, their folders and their messages.

use bullpen_tests::{World, assert_fits, column};
use serde_json::{Value, json};

fn said(content: Value) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content}})
}

#[test]
fn the_title_is_the_chosen_the_generated_the_summary_or_the_first_task() {
    let world = World::default();
    let (mut live, mut past) = (world.actor("/code/api"), world.thread("/code/api"));
    for (line, title) in [
        (said(json!("Hello")), "Hello"),
        (said(json!([{"type": "text", "text": "First\ntask"}])), "First task"),
        (said(json!("Second task")), "First task"),
        (json!({"type": "summary", "summary": "Summed up"}), "Summed up"),
        (json!({"type": "ai-title", "aiTitle": "Generated"}), "Generated"),
        (json!({"type": "custom-title", "customTitle": "Chosen"}), "Chosen"),
        (json!({"type": "custom-title", "customTitle": "Again"}), "Again"),
        (json!({"type": "ai-title", "aiTitle": "Later"}), "Again"),
        (said(json!("Third")), "Again"),
    ] {
        for thread in [&mut *live, &mut past] {
            thread.log(line.clone()).unwrap();
        }
        world.expect(&["history", "/code/api"], json!([{"title": title}, {"title": title}]));
    }
}

#[test]
fn what_the_user_did_not_type_is_no_prompt_and_no_title() {
    let world = World::default();
    let mut thread = world.thread("/code/api");
    thread.prompt("<ide_selection>noise</ide_selection>\nMy words").unwrap();
    for content in [
        json!([{"type": "tool_result", "tool_use_id": "t", "content": "noise"}]),
        json!("<command-name>/model</command-name><command-args>noise</command-args>"),
        json!("<local-command-stdout>noise</local-command-stdout>"),
        json!("<local-command-caveat>noise</local-command-caveat>"),
        json!("<bash-input>noise</bash-input>"),
        json!("<bash-stdout>noise</bash-stdout>"),
        json!([{"type": "text", "text": "<ide_opened_file>noise</ide_opened_file>"}]),
        json!("<system-reminder>noise</system-reminder>"),
        json!("<task-notification><task-id>a</task-id><summary>noise</summary></task-notification>"),
        json!("[Request interrupted by user] noise"),
    ] {
        thread.log(said(content)).unwrap();
    }
    for flag in ["isMeta", "isCompactSummary"] {
        thread.log(json!({"type": "user", flag: true, "message": {"content": "noise"}})).unwrap();
    }
    assert_eq!(world.json(&["show", &thread.id])["title"], "My words");
    assert_eq!(world.json(&["search", "noise"]), json!([]));
    let page = world.json(&["transcript", &thread.id]);
    assert_eq!(column(&page["messages"], "role").iter().filter(|role| **role == "user").count(), 1, "{page}");
}

#[test]
fn a_bad_line_costs_only_itself_and_an_unfinished_one_is_waited_for() {
    let world = World::default();
    let mut actor = world.actor("/code/api");
    actor.prompt("one\u{2028}two\u{85}three").unwrap();
    actor.append(b"{\"type\":\"later-thing\"}\nnot json\n\0\0\0\n").unwrap();
    let message = r#""message":{"id":"m","usage":{"input_tokens":5},"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"cut \ud83d"}}]}"#;
    actor.append(format!("{{\"type\":\"assistant\",{message}}}\n").as_bytes()).unwrap();
    actor.append(br#"{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"cut \ud"#).unwrap();
    let open = json!({"state": "working", "tokens": 5, "tools": [{"status": "running"}]});
    world.expect(&["show", "api"], open);

    actor.append(b"83d\"}]}}\n").unwrap();
    world.expect(&["show", "api"], json!({"state": "thinking", "tools": [{"status": "ok"}]}));
    let messages = world.json(&["transcript", "api"])["messages"].take();
    assert_fits(&messages, json!([{"text": "one\u{2028}two\u{85}three"}, {"kind": "tool", "status": "ok"}]));
    assert!(messages[1]["result"].as_str().unwrap().starts_with("cut "));
    assert_fits(&world.json(&["status"])["index"], json!({"unknown_lines": 1, "broken_lines": 2}));
}

#[test]
fn folders_that_claude_code_spells_alike_stay_apart() {
    let world = World::default();
    let long = format!("/w/{}", "long/".repeat(52));
    let folders =
        ["/w/春夏", "/w/秋冬", "/w/a-b", "/w/a/b", "/w/a b", &format!("{long}x"), &format!("{long}y")];
    let threads = folders.map(|folder| {
        let mut thread = world.thread(folder);
        thread.prompt("go").and_then(|()| thread.say("Done.")).unwrap();
        thread
    });
    let usage = world.json(&["usage", "--by", "project"]);
    assert_eq!(column(&usage["rows"], "project").len(), folders.len());
    for thread in threads {
        assert_fits(&world.json(&["history", &thread.cwd]), json!([{"id": thread.id, "cwd": thread.cwd}]));
        let row = usage["rows"].as_array().unwrap().iter().find(|row| row["project"] == thread.cwd);
        assert_eq!(row.unwrap()["output"], thread.used.output);
    }
}

#[test]
fn the_order_of_the_file_decides() {
    let world = World::default();
    world.thread("/code/api").append(b"").unwrap();
    let mut thread = world.thread("/code/api");
    thread.append(b"{\"type\":\"mode\"}\n").unwrap();
    for (words, cwd, hour) in [("first", "/code/api", 12), ("second", "/code/web", 9), ("third", "/tmp", 6)] {
        thread.cwd = cwd.to_owned();
        thread.clock = format!("2026-03-01T{hour:02}:00:00Z").parse().ok();
        thread.prompt(words).and_then(|()| thread.say("Done.")).unwrap();
    }
    assert_fits(&world.json(&["sessions", "--all"]), json!([{"folder": "/code/api", "title": "first"}]));
    assert_eq!(column(&world.json(&["usage", "--by", "project"])["rows"], "project"), ["/code/api"]);
    let page = world.json(&["transcript", &thread.id]);
    assert_eq!(column(&page["messages"], "text"), ["first", "Done.", "second", "Done.", "third", "Done."]);
}

#[test]
fn a_folders_history_is_its_own_and_latest_first() {
    let world = World::default();
    let project = world.path("project");
    for (title, folder, day) in [("old", "", 1), ("new", "", 3), ("middle", "", 2), ("below", "/sub", 4)] {
        let mut thread = world.thread(&format!("{}{folder}", project.display()));
        thread.clock = format!("2026-03-0{day}T12:00:00Z").parse().ok();
        thread.prompt(title).unwrap();
    }
    let mut live = world.actor(project.to_str().unwrap());
    live.prompt("live").unwrap();
    std::os::unix::fs::symlink(&project, world.path("link")).unwrap();
    for spelling in [".", "../link/", &format!("{}/", project.display())] {
        assert_eq!(column(&world.json(&["history", spelling]), "title"), ["live", "new", "middle", "old"]);
    }
    assert_eq!(column(&world.json(&["history", "-n", "1"]), "title"), ["live", "new"]);
    assert!(world.run(&["bullpen", "history", "/nowhere"]).starts_with("No conversation"));
}

#[test]
fn paging_backwards_gives_each_message_once_while_the_file_grows() {
    let world = World::default();
    let mut thread = world.thread("/code/api");
    let call = |id: &str| json!({"type": "tool_use", "id": id, "name": "Read", "input": {"file_path": id}});
    let result = |id: &str| said(json!([{"type": "tool_result", "tool_use_id": id, "content": id}]));
    for turn in 0..4 {
        let [a, b] = ["a", "b"].map(|name| format!("{name}{turn}"));
        thread.prompt(&format!("prompt {turn}")).unwrap();
        thread.explain_and_call("Hm.", "Let me see.", "Bash", json!({"command": "ls"})).unwrap();
        thread.finish_call_with(&"long ".repeat(20_000), json!({})).unwrap();
        thread.log(json!({"type": "assistant", "message": {"content": [call(&a), call(&b)]}})).unwrap();
        thread.log(result(&b)).and_then(|()| thread.log(result(&a))).unwrap();
        thread.fail("API Error").and_then(|()| thread.finish_turn()).unwrap();
    }
    let turn = [
        json!({"role": "user", "kind": "text"}),
        json!({"kind": "thinking", "text": "Hm."}),
        json!({"role": "assistant", "kind": "text"}),
        json!({"summary": "Bash: ls", "status": "ok", "clipped": true}),
        json!({"tool": "Read", "status": "ok"}),
        json!({"tool": "Read", "status": "ok"}),
        json!({"kind": "error", "text": "API Error"}),
    ];
    let id = thread.id.clone();
    let whole = || world.json(&["transcript", &id, "-n", "1000"])["messages"].take();
    assert_fits(&whole(), turn.iter().cycle().take(28).cloned().collect());
    assert_eq!(column(&whole(), "result")[4..6], ["a0", "b0"]);

    for size in ["1", "2", "5", "28"] {
        let expected = whole();
        let mut page = world.json(&["transcript", &id, "-n", size]);
        thread.prompt("meanwhile").unwrap();
        let mut messages = page["messages"].as_array().unwrap().clone();
        while let Some(cursor) = page["before"].as_u64() {
            page = world.json(&["transcript", &id, "-n", size, "--before", &cursor.to_string()]);
            assert_ne!(page["messages"], json!([]));
            messages.splice(..0, page["messages"].as_array().unwrap().clone());
        }
        assert!(json!(messages) == expected, "in pages of {size}: {:?}", column(&json!(messages), "kind"));
    }
}
