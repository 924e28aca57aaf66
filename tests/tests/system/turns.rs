//! The course of one turn of the real Claude Code.

use bullpen_tests::{Claude, World, assert_fits, column, until};
use serde_json::json;

use crate::real::*;

both_ways!(escape, denials, retries, skills, compaction);

fn escape(hooks: bool) {
    let world = World::default();
    allow_without_asking(&world, &["Bash"]);
    let claude = start(&world, hooks);
    let session = session_of(&world, &claude);

    claude.play(json!([gated_call(&world)]));
    world.expect_session(json!({"state": "working", "activity": "Bash: sh gate.sh"}));
    until("the command to begin", || world.path("project/begun"), |file| file.exists());
    world.expect(&["show", &session], json!({"tools": [{"status": "running"}]}));
    claude.press("\x1b");
    world.expect_session(json!({"state": "idle", "activity": null}));
    claude.expect("Interrupted");
    let last_message = || column(&world.json(&["transcript", &session])["messages"], "text").join("|");
    until("the interruption to be written", last_message, |texts| texts.ends_with("|Interrupted"));
    assert_fits(&world.json(&["show", &session]), json!({"tools": [{"status": "interrupted"}]}));

    claude.play(json!([{"hang": true}]));
    world.expect_session(json!({"state": "thinking"}));
    claude.press("\x1b");
    world.expect_session(json!({"state": "idle"}));
    world.kill_daemon();
    assert_fits(&world.json(&["sessions"]), json!([{"state": "idle"}]));
    assert_all_understood(&world);
}

fn denials(hooks: bool) {
    let world = World::default();
    world.write(".claude/settings.json", json!({"permissions": {"deny": ["Bash(rm *)"]}}).to_string());
    let claude = start(&world, hooks);
    let session = session_of(&world, &claude);
    let bash = |command| json!({"tool": "Bash", "input": {"command": command}});

    claude.play(json!([bash("rm a"), {"tool": "Bash", "input": {"command": "touch b"}, "after": "go"}]));
    world.expect(&["show", &session], json!({"state": "thinking", "tools": [{"status": "denied"}]}));
    world.write("project/go", "");
    world.expect_session(json!({"state": "waiting"}));
    claude.expect("4. No");
    claude.answer("4");
    let both = json!([{"summary": "Bash: rm a", "status": "denied"}, {"summary": "Bash: touch b", "status": "denied"}]);
    world.expect(&["show", &session], json!({"state": "idle", "waiting_for": null, "tools": both}));
    assert!(!world.path("project/b").exists());
    assert_all_understood(&world);
}

fn retries(hooks: bool) {
    let world = World::default();
    let claude = start(&world, hooks);
    let session = session_of(&world, &claude);
    claude.play(json!([{"text": "At last.", "failures": 2}]));
    claude.expect("● At last.");
    world.expect_session(json!({"state": "idle", "tokens": 150, "branch": null}));
    assert_eq!(states_of(&world, &session), ["idle", "thinking", "idle"]);

    claude.play(json!([{"status": 529}]));
    let failed = world.expect_session(json!({"state": "error"}));
    assert!(failed["activity"].as_str().unwrap().contains("529"), "{failed}");
    let last = || world.json(&["transcript", &session, "-n", "1"]);
    until("the error in the transcript", last, |page| page["messages"][0]["kind"] == "error");
    assert_fits(&world.json(&["show", &session]), json!({"state": "error", "tokens": 150}));
    assert_all_understood(&world);
}

fn skills(hooks: bool) {
    let world = World::default();
    world.write(".claude/skills/greet/SKILL.md", "---\ndescription: Greets\n---\nSay hello.");
    let script = Claude::script(&json!([{"text": "Shipped.", "after": "ship"}]));
    world.write(".claude/commands/ship.md", format!("---\ndescription: Ships\n---\n{script}"));
    allow_without_asking(&world, &["Skill"]);
    let claude = start(&world, hooks);

    claude.play(json!([{"tool": "Skill", "input": {"skill": "greet"}}, {"text": "Hello.", "after": "go"}]));
    world.expect_session(json!({"state": "thinking", "skill": "greet"}));
    world.write("project/go", "");
    world.expect_session(json!({"state": "idle", "skill": null}));

    claude.say("/ship today");
    world.expect_session(json!({"state": "thinking", "skill": "ship"}));
    world.expect(&["search", "today"], json!([{"role": "user", "snippet": "/ship today"}]));
    world.kill_daemon();
    assert_fits(&world.json(&["sessions"]), json!([{"state": "thinking", "skill": "ship"}]));
    world.write("project/ship", "");
    world.expect_session(json!({"state": "idle", "skill": null}));

    claude.play(json!([{"hang": true}]));
    assert_fits(&world.expect_session(json!({"state": "thinking"})), json!({"skill": null}));
    assert_all_understood(&world);
}

fn compaction(hooks: bool) {
    let world = World::default();
    world.write("project/a", "text");
    let claude = start(&world, hooks);
    let session = session_of(&world, &claude);
    let compactions = || {
        let page = world.json(&["transcript", &session]);
        column(&page["messages"], "text").iter().filter(|text| text.ends_with("was compacted")).count()
    };
    talk(&world, &claude, "One.");
    claude.say("/compact");
    until("the manual compaction", compactions, |count| *count == 1);
    world.expect_session(json!({"id": session, "state": "idle"}));

    let before = states_of(&world, &session).len();
    let read = |tokens| json!({"tool": "Read", "input": {"file_path": "a"}, "usage": {"input_tokens": tokens, "output_tokens": 1}});
    claude.play(json!([read(100), read(390_000), {"text": "Two.", "after": "go"}]));
    until("the automatic compaction", compactions, |count| *count == 2);
    let at_work = world.expect_session(json!({"id": session, "state": "thinking"}));
    assert!(at_work["context_tokens"].as_u64() < Some(100_000), "{at_work}");
    world.write("project/go", "");
    claude.expect("● Two.");
    world.expect_session(json!({"id": session, "state": "idle"}));
    let states = states_of(&world, &session).split_off(before);
    assert_eq!(states.iter().filter(|state| *state == "idle").count(), 1, "{states:?}");

    assert_eq!(world.json(&["search", "so far so good"]), json!([]), "the summary is no prompt");
    assert_eq!(world.json(&["runs"]), json!([]), "whoever writes it is no specialist");
    assert_all_understood(&world);
}

#[test]
fn a_session_shows_its_model_branch_cost_files_and_tools() {
    let world = World::default();
    world.run(&["git", "init", "--quiet", "--initial-branch", "trunk"]);
    allow_without_asking(&world, &["Bash", "Edit", "Write"]);
    let claude = Claude::start_with(&world, &["--model", "claude-sonnet-4-5"]);
    let session = session_of(&world, &claude);
    let file = world.path("project/notes.txt");
    let edit =
        |old| json!({"tool": "Edit", "input": {"file_path": file, "old_string": old, "new_string": "2\n2b"}});
    claude.play(json!([
        {"tool": "Write", "input": {"file_path": file, "content": "one\ntwo\nthree\n"}},
        edit("two"),
        edit("absent"),
        {"tool": "Bash", "input": {"command": "sleep 0.5; exit 3"}},
        {"text": "Done.", "usage": {"input_tokens": 600, "cache_read_input_tokens": 40_000, "output_tokens": 800}},
    ]));
    let shown = world
        .expect(&["show", &session], json!({"state": "idle", "tokens": 42_000, "context_tokens": 40_600}));
    let tools = json!([
        {"summary": "Write: notes.txt", "status": "ok"},
        {"summary": "Edit: notes.txt", "status": "ok"},
        {"summary": "Edit: notes.txt", "status": "failed"},
        {"tool": "Bash", "status": "failed"},
    ]);
    let files = json!([{"path": file, "edits": 2, "added": 5, "removed": 1}]);
    assert_fits(&shown, json!({"model": "claude-sonnet-4-5", "branch": "trunk", "context_size": 200_000}));
    assert_fits(&shown, json!({"cost_usd": 0.03, "tools": tools, "files": files}));
    assert!(shown["tools"][3]["duration_ms"].as_u64() >= Some(500), "{shown}");
    let text = world.run(&["bullpen", "show", &session]);
    assert!(["40.6k of 200.0k (20%)", "$0.03", "+5"].iter().all(|part| text.contains(part)), "{text}");
    assert_all_understood(&world);
}
