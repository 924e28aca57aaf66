//! The tokens of the other programs, against what the model was paid, and against ccusage.

use std::fs;

use bullpen_tests::{Claude, Model, Other, Tokens, World, agents_package, assert_fits, ccusage};
use serde_json::{Value, json};

use crate::own::{ask, only_session};
use crate::repos::sh;

/// Input, output and cache reads.
fn ours(world: &World, program: &str) -> Value {
    let rows = world.json(&["usage", "--by", "program"])["rows"].take();
    rows.as_array().unwrap().iter().find(|row| row["program"] == program).cloned().unwrap_or_default()
}

fn theirs(world: &World, program: &str) -> Value {
    let printed = world.run(&[ccusage().to_str().unwrap(), program, "daily", "--json", "--offline"]);
    let totals = serde_json::from_str::<Value>(&printed).unwrap()["totals"].take();
    json!({"input": totals["inputTokens"], "output": totals["outputTokens"], "cache_read": totals["cacheReadTokens"]})
}

fn paid(replies: u64, fresh: u64) -> Value {
    json!({"input": fresh, "output": replies * (Tokens::ANSWER + Tokens::THOUGHT), "cache_read": replies * Tokens::CACHED})
}

fn reply(fresh: u64) -> String {
    Claude::script(&json!([{"text": "Hello", "fresh": fresh}]))
}

#[test]
fn codex_counts_once_with_forks_subagents_and_an_archived_thread() {
    let (world, _model) = Other::Codex.world();
    let spawn = json!({"tool": "spawn_agent", "namespace": "collaboration", "input": {"task_name": "kid", "message": reply(4)}, "fresh": 1});
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    ask(&world, "ada", json!([spawn, {"text": "Sent", "fresh": 2}]));
    world.expect(&["runs"], json!([{"outcome": "completed"}]));
    let (session, _) = only_session(&world);
    world.run(&["bullpen", "agent", "stop", "ada"]);
    world.run(&["codex", "exec", "--skip-git-repo-check", "fork", &session, &reply(8)]);
    assert_fits(&ours(&world, "codex"), paid(4, 15));
    assert_fits(&ours(&world, "codex"), theirs(&world, "codex"));
    assert_fits(
        &ours(&world, "codex"),
        json!({"unpriced_tokens": 0, "cost_usd": (15.0 * 8.0 + 200.0 * 40.0 + 40_000.0 * 0.4) / 1e6}),
    );

    sh(
        &world,
        ".codex",
        &format!("mkdir archived_sessions; mv sessions/*/*/*/*{session}.jsonl archived_sessions"),
    );
    sh(&world, "", "bullpen stop; rm .local/state/bullpen/usage.db*");
    assert_fits(&ours(&world, "codex"), paid(4, 15));
    assert!(world.run(&["bullpen", "transcript", &session]).contains("Sent"));
}

#[test]
fn an_old_rollout_counts_by_the_increases_of_its_totals() {
    let world = World::default();
    let ids = ["0199f000-0000-7000-8000-000000000001", "0199f000-0000-7000-8000-000000000002"];
    let line = |second: u32, kind: &str, payload: Value| {
        format!(
            "{}\n",
            json!({"timestamp": format!("2025-10-20T10:00:{second:02}.000Z"), "type": kind, "payload": payload})
        )
    };
    let count = |second, total: u64, last: u64| {
        let usage = |input: u64| json!({"input_tokens": input, "cached_input_tokens": input / 2, "output_tokens": input / 10, "total_tokens": input + input / 10});
        line(
            second,
            "event_msg",
            json!({"type": "token_count", "info": {"total_token_usage": usage(total), "last_token_usage": usage(last)}}),
        )
    };
    let head =
        |second, id| line(second, "session_meta", json!({"id": id, "cwd": "/old", "cli_version": "0.47.0"}));
    let turn = |second| {
        let call = json!({"type": "function_call", "name": "shell", "arguments": r#"{"command":["bash","-lc","ls"]}"#, "call_id": "c"});
        [
            line(second, "turn_context", json!({"model": "gpt-5-codex", "cwd": "/old"})),
            line(second, "event_msg", json!({"type": "user_message", "message": "Old words"})),
            line(second, "event_msg", json!({"type": "token_count", "info": null})),
            line(second, "response_item", call),
            line(
                second,
                "response_item",
                json!({"type": "function_call_output", "call_id": "c", "output": "a"}),
            ),
            count(second, 1000, 1000),
            count(second, 1000, 1000),
            count(second, 3000, 2000),
            line(second, "event_msg", json!({"type": "agent_message", "message": "Old reply"})),
        ]
        .concat()
    };
    let file = |id| format!(".codex/sessions/2025/10/20/rollout-2025-10-20T10-00-00-{id}.jsonl");
    world.write(&file(ids[0]), head(0, ids[0]) + &turn(5));
    assert_fits(
        &ours(&world, "codex"),
        json!({"input": 1500, "cache_read": 1500, "output": 300, "replies": 2, "unpriced_tokens": 0}),
    );
    assert_fits(&ours(&world, "codex"), theirs(&world, "codex"));
    world.expect(&["transcript", ids[0]], json!({"messages": [{"text": "Old words"}, {"summary": "Bash: ls", "result": "a"}, {"text": "Old reply"}]}));

    // An old fork begins with a copy of its parent.
    world
        .write(&file(ids[1]), [head(30, ids[1]), head(30, ids[0]), turn(30), count(40, 7000, 4000)].concat());
    assert_fits(&ours(&world, "codex"), json!({"input": 3500, "replies": 3}));
}

#[test]
fn pi_counts_a_fork_once_and_a_compaction_too() {
    let (world, _model) = Other::Pi.world();
    world.run(&["pi", "-p", &reply(1), "--session-id", "first"]);
    world.run(&["pi", "-p", &reply(2), "--fork", "first"]);
    // The oldest files have no ids, and this model is in no table.
    let usage =
        json!({"input": 4, "output": 50, "cacheRead": 10_000, "cacheWrite": 0, "cost": {"total": 0.25}});
    let old = [
        json!({"type": "session", "id": "old", "timestamp": "2025-11-01T10:00:00.000Z", "cwd": "/old"}),
        json!({"type": "message", "timestamp": "2025-11-01T10:00:01.000Z", "message": {"role": "assistant", "model": "local-7b", "content": [], "usage": usage}}),
    ];
    let file = ".pi/agent/sessions/--old--/2025-11-01T10-00-00-000Z_old.jsonl";
    world.write(file, format!("{}\n{}\n", old[0], old[1]));
    assert_fits(&ours(&world, "pi"), paid(3, 7));
    assert_fits(&ours(&world, "pi"), theirs(&world, "pi"));
    assert_fits(&ours(&world, "pi"), json!({"unpriced_tokens": 0, "cost_usd": 0.263015}));

    let summary = json!({"type": "compaction", "timestamp": "2025-11-01T10:00:02.000Z", "summary": "So far", "usage": usage});
    world.write(file, format!("{}\n{}\n{summary}\n", old[0], old[1]));
    assert_fits(&ours(&world, "pi"), paid(4, 11));
    assert_eq!(ours(&world, "pi")["replies"], 3);
}

#[test]
fn a_whole_turn_of_opencode_and_of_gemini_counts() {
    let mut world = World::default();
    let model = Model::start(&world);
    let both = [Other::OpenCode, Other::Gemini];
    both.iter().for_each(|program| program.install(&mut world, &model));
    for name in both.map(Other::name) {
        sh(
            &world,
            "",
            &format!("mkdir {name}; bullpen agent add {name} {name} --program {name} --mode allow-all --yes"),
        );
        ask(&world, name, json!([{"shell": "true", "fresh": 1}, {"text": "One", "fresh": 2}]));
        world.kill_daemon();
        ask(&world, name, json!([{"text": "Two", "fresh": 4}]));
        assert_fits(&ours(&world, name), paid(3, 7));
        assert_eq!(ours(&world, name)["unpriced_tokens"], 0);
    }
    let table = world.run(&["bullpen", "usage", "--by", "program,model"]);
    assert!(table.contains("opencode  GPT-5.5") && table.contains("gemini    Gemini 3.8 Flash"), "{table}");
}

#[test]
fn the_prices_of_models_that_pi_lists_are_its_own() {
    let (world, mut compared) = (World::default(), 0);
    let table = world.json(&["models"]);
    for provider in ["openai", "google"] {
        let file = agents_package(&format!("@earendil-works/pi-ai/dist/providers/data/{provider}.json"));
        let by_api: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
        let listed =
            by_api.as_object().unwrap().values().flat_map(|models| models.as_object().unwrap().values());
        // It has another model's price for the one, and a second entry with no price for output.
        for model in listed.filter(|model| model["id"] != "gemini-2.5-pro" && model["cost"]["output"] != 0) {
            let Some(own) = table.as_array().unwrap().iter().find(|own| own["id"] == model["id"]) else {
                continue;
            };
            assert_fits(
                own,
                json!({"input": model["cost"]["input"], "output": model["cost"]["output"], "cache_read": model["cost"]["cacheRead"]}),
            );
            compared += 1;
        }
    }
    assert!(compared > 20, "only {compared} were compared");
}
