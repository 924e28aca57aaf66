//! Runs as each version of Claude Code has written them.

use bullpen_demo::Thread;
use bullpen_tests::{World, assert_fits, column, id_of};
use serde_json::{Value, json};

/// A run's lines, with no reason for stopping, as older versions wrote them. It uses 30 tokens.
fn run_lines(session: &str, run: &str, brief: &str, names_run: bool) -> String {
    let reply = |number: u8, block: Value| {
        let usage = json!({"input_tokens": 15});
        let message =
            json!({"id": format!("{run}{number}"), "model": "haiku", "content": [block], "usage": usage});
        json!({"type": "assistant", "message": message})
    };
    let call = format!("{run}-call");
    let lines = [
        json!({"type": "user", "message": {"content": brief}}),
        reply(1, json!({"type": "text", "text": "Let me look."})),
        reply(1, json!({"type": "tool_use", "id": call, "name": "Grep", "input": {"pattern": "x"}})),
        json!({"type": "user", "message": {"content": [{"type": "tool_result", "tool_use_id": call}]}}),
        reply(2, json!({"type": "text", "text": "Found it."})),
    ];
    let complete = |(at, mut line): (usize, Value)| {
        let common = json!({
            "isSidechain": true, "sessionId": session, "cwd": "/code/api", "agentId": names_run.then_some(run),
            "uuid": format!("{run}-{at}"), "parentUuid": at.checked_sub(1).map(|at| format!("{run}-{at}")),
            "timestamp": format!("2025-08-01T10:00:0{at}Z"),
        });
        line.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        format!("{line}\n")
    };
    lines.into_iter().enumerate().map(complete).collect()
}

fn caller(world: &World, tool: &str) -> Thread {
    let mut thread = world.thread("/code/api");
    thread.clock = "2025-08-01T09:59:00Z".parse().ok();
    thread.prompt("My prompt").unwrap();
    thread
        .call(tool, json!({"subagent_type": "Explore", "description": "Search", "prompt": "The brief"}))
        .unwrap();
    thread
}

#[test]
fn every_layout_and_spelling_gives_the_same_run() {
    for (tool, file, details) in [
        ("Task", None, json!({"totalTokens": 30})),
        ("Task", None, json!("Found it.")),
        ("Task", Some("agent-r.jsonl"), json!({"agentId": "r", "status": "completed"})),
        ("Task", Some("agent-r.jsonl"), json!("Found it.")),
        (
            "Agent",
            Some("SESSION/subagents/agent-r.jsonl"),
            json!({"agentId": "r", "status": "async_launched"}),
        ),
        ("Agent", Some("SESSION/subagents/agent-r.jsonl"), json!("Found it.")),
    ] {
        eprintln!("{tool} {file:?} {details}");
        let world = World::default();
        let mut thread = caller(&world, tool);
        let lines = run_lines(&thread.id, "r", "The brief", file.is_some());
        match file {
            Some(file) => world
                .write(&format!(".claude/projects/-code-api/{file}").replace("SESSION", &thread.id), lines),
            None => thread.append(lines.as_bytes()).unwrap(),
        }
        thread.finish_call_with("Found it.", details).unwrap();

        let used = thread.used;
        let tokens = used.input + used.output + used.cache_read + used.cache_write + 30;
        let session = json!({"id": thread.id, "title": "My prompt", "model": thread.model, "tokens": tokens});
        assert_fits(&world.json(&["sessions", "--all"]), json!([session]));
        let runs = world.json(&["runs", &thread.id]);
        let report = json!({
            "specialist": "Explore", "description": "Search", "outcome": "completed",
            "brief": "The brief", "answer": "Found it.",
        });
        assert_fits(&runs, json!([report]));
        let (own, run) = (world.json(&["transcript", &thread.id]), id_of(&runs[0]));
        assert_fits(
            &own["messages"],
            json!([{"text": "My prompt"}, {"summary": "Agent: Search", "run": run}]),
        );
        assert_eq!(
            column(&world.json(&["transcript", run])["messages"], "kind"),
            ["text", "text", "tool", "text"]
        );
        assert_fits(&world.json(&["show", run]), json!({"tools": [{"summary": "Grep: x", "status": "ok"}]}));
    }
}

#[test]
fn warm_ups_and_runs_with_no_parent_are_counted_and_are_no_sessions() {
    let world = World::default();
    let mut thread = world.thread("/code/api");
    thread.prompt("My prompt").unwrap();
    for (session, run, brief) in [(&*thread.id, "warm", "Warmup"), ("gone", "orphan", "Look")] {
        world.write(
            &format!(".claude/projects/-code-api/agent-{run}.jsonl"),
            run_lines(session, run, brief, true),
        );
    }
    assert_fits(&world.json(&["sessions", "--all"]), json!([{"id": thread.id, "tokens": 30}]));
    assert_fits(
        &world.json(&["usage", "--by", "project"])["rows"],
        json!([{"project": "/code/api", "input": 60}]),
    );
    assert_eq!(column(&world.json(&["runs"]), "id"), ["warm", "orphan"]);
    for run in ["warm", "orphan"] {
        assert_fits(&world.json(&["show", run]), json!({"outcome": "completed", "tokens": 30}));
        assert_eq!(column(&world.json(&["transcript", run])["messages"], "kind").len(), 4);
    }
}

#[test]
fn a_run_that_stops_anywhere_but_on_a_text_was_killed() {
    let world = World::default();
    for kept in 1..=5 {
        let lines = run_lines("s", &format!("r{kept}"), "Look", true);
        let lines: String = lines.split_inclusive('\n').take(kept).collect();
        world.write(&format!(".claude/projects/-code-api/s/subagents/agent-r{kept}.jsonl"), lines);
    }
    assert_eq!(
        column(&world.json(&["runs"]), "outcome"),
        ["completed", "killed", "killed", "completed", "killed"]
    );
}

#[test]
fn a_notice_names_a_run_and_not_a_background_command() {
    let world = World::default();
    let mut thread = world.thread("/code/api");
    let run = thread.delegate("Explore", "Look", "Look around").unwrap();
    for task in [run.run_id().unwrap(), "b7k2m"] {
        let notice = format!("<task-notification><task-id>{task}</task-id><summary>Over</summary>");
        thread.prompt(&(notice + "</task-notification>")).unwrap();
    }
    let linked = json!([{"run": run.run_id()}, {"kind": "notice", "run": run.run_id()}, {"text": "Over", "run": null}]);
    assert_fits(&world.json(&["transcript", &thread.id])["messages"], linked);
}
