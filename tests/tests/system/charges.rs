//! Each charge that a reply can carry, as the real Claude Code writes it down.

use std::fs;

use bullpen_tests::{Claude, Model, World, assert_fits, checkout, id_of};
use serde_json::{Value, json};

use crate::real::{allow_without_asking, start_daemon, talk};

const SONNET: &str = "claude-sonnet-4-6";

/// Plays these steps in a new conversation, and returns that session.
fn spend(world: &World, model: &str, steps: Value) -> Value {
    let arguments = ["-p", "--model", model, "--output-format", "json", &Claude::script(&steps)];
    let result: Value = serde_json::from_str(&Model::start(world).run_claude(world, &arguments)).unwrap();
    world.json(&["show", result["session_id"].as_str().unwrap()])
}

fn usage(input: u64, output: u64, more: Value) -> Value {
    let mut usage = more;
    (usage["input_tokens"], usage["output_tokens"]) = (input.into(), output.into());
    usage
}

#[test]
fn an_advisor_is_paid_at_its_own_price_and_takes_no_room_in_the_context() {
    let world = World::default();
    let iterations = [
        usage(79_000, 500, json!({"type": "message"})),
        usage(100_000, 10_000, json!({"type": "advisor_message", "model": "claude-opus-4-7"})),
        usage(81_000, 1500, json!({"type": "message"})),
    ];
    let step = json!({"text": "Done.", "usage": usage(160_000, 2000, json!({"iterations": iterations}))});
    let session = spend(&world, SONNET, json!([step]));
    assert_fits(&session, json!({"cost_usd": 1.26, "tokens": 272_000, "model": SONNET}));
    let by_model = world.json(&["usage", "--by", "model"]);
    let rows = json!([{"model": "claude-opus-4-7", "input": 100_000, "cost_usd": 0.75}, {"model": SONNET, "cost_usd": 0.51}]);
    assert_fits(&by_model, json!({"rows": rows, "totals": {"replies": 1, "cost_usd": 1.26}}));

    start_daemon(&world, false);
    let claude = Claude::start_with(&world, &["--resume", id_of(&session)]);
    world.expect_session(json!({"pid": claude.pid(), "context_tokens": 81_000, "cost_usd": 1.26}));
}

#[test]
fn every_other_charge_is_priced() {
    let world = World::default();
    let own = usage(50_000, 10_000, json!({"type": "message"}));
    let compaction = usage(100_000, 0, json!({"type": "compaction"}));
    for (more, cost) in [
        (json!({}), 0.50),
        (json!({"inference_geo": "us"}), 0.55),
        (json!({"inference_geo": "global"}), 0.50),
        (json!({"service_tier": "batch"}), 0.25),
        (json!({"server_tool_use": {"web_search_requests": 3, "web_fetch_requests": 2}}), 0.53),
        (json!({"iterations": [own]}), 0.50),
        (json!({"iterations": [compaction, own]}), 1.00),
    ] {
        let step = json!({"text": "Done.", "usage": usage(50_000, 10_000, more)});
        assert_eq!(spend(&world, "claude-opus-4-6", json!([step]))["cost_usd"], cost, "{step}");
    }
}

#[test]
fn a_gateways_spelling_of_a_model_has_its_price() {
    let world = World::default();
    for model in [
        "anthropic/claude-opus-4.5",
        "us.anthropic.claude-opus-4-5-20251101-v1:0",
        "claude-opus-4-5@20251101",
    ] {
        let step = json!({"text": "Done.", "usage": usage(50_000, 10_000, json!({}))});
        assert_eq!(spend(&world, model, json!([step]))["cost_usd"], 0.5, "{model}");
    }
}

#[test]
fn replies_that_a_gateway_gives_one_id_each_count_once() {
    let world = World::default();
    allow_without_asking(&world, &["Read"]);
    world.write("project/a", "text");
    let model = Model::start(&world);
    let step = json!({"text": "Done.", "id": "relay", "thinking": "Hm."});
    let first = spend(&world, SONNET, json!([step]));
    spend(&world, SONNET, json!([step]));
    let script = Claude::script(&json!([step]));
    for _ in 0..3 {
        model.run_claude(&world, &["-p", "--resume", id_of(&first), &script]);
        world.json(&["usage"]);
    }
    model.run_claude(&world, &["-p", "--resume", id_of(&first), "--fork-session", &script]);
    for _ in 0..2 {
        assert_fits(&world.json(&["usage"])["totals"], json!({"replies": 6, "input": 600, "output": 300}));
        world.kill_daemon();
        fs::remove_file(world.path(".local/state/bullpen/usage.db")).unwrap();
    }
}

#[test]
fn a_long_context_is_known_from_the_hooks_and_a_figure_that_nobody_has_reported_is_null() {
    let world = World::default();
    start_daemon(&world, true);
    let claude = Claude::start_with(&world, &["--model", "claude-sonnet-4-6[1m]"]);
    let unreported = json!({"five_hour_percent": null, "seven_day_percent": null, "reported_cost_usd": null});
    let session = talk(&world, &claude, "Hello.");
    assert_fits(&session, unreported);
    for _ in 0..2 {
        world.expect_session(json!({"context_size": 1_000_000}));
        world.kill_daemon();
    }
    let report = json!({"session_id": session["id"], "cost": {"total_cost_usd": 0}});
    world.json(&["sessions"]);
    world.output(&["bullpen", "statusline"], report.to_string().as_bytes());
    world.expect_session(json!({"reported_cost_usd": 0, "five_hour_percent": null}));
}

#[test]
fn a_ledger_of_format_1_gets_the_charges_that_it_left_out_and_counts_nothing_twice() {
    let world = World::default();
    let advisor = usage(200_000, 0, json!({"type": "advisor_message", "model": "claude-opus-4-7"}));
    let replies = [
        ("plain", usage(1000, 0, json!({}))),
        ("us", usage(100_000, 0, json!({"inference_geo": "us"}))),
        ("relay", usage(10, 0, json!({}))),
        ("relay", usage(20, 0, json!({}))),
        ("advised", usage(5000, 0, json!({"iterations": [advisor]}))),
    ];
    let lines = replies.into_iter().enumerate().map(|(place, (id, usage))| {
        let message = json!({"id": id, "model": SONNET, "stop_reason": "end_turn", "content": [], "usage": usage});
        let time = format!("2026-12-01T10:0{place}:00Z");
        format!("{}\n", json!({"type": "assistant", "sessionId": "kept", "cwd": "/code/api", "timestamp": time, "message": message}))
    });
    world.write(".claude/projects/-code-api/kept.jsonl", String::from_iter(lines));

    // These are the rows that 0.1.0 makes of those replies, and of one in a transcript that has since been deleted.
    let rows = "
        INSERT INTO files VALUES
            (1, CAST('FOLDER/gone.jsonl' AS BLOB), 'gone', '', 301, 1, 301, 1897001382, '/code/api', 1796119500000, 301),
            (2, CAST('FOLDER/kept.jsonl' AS BLOB), 'kept', '', 1642, 1, 1642, 3712138187, '/code/api', 1796119440000, 1642);
        INSERT INTO models VALUES (1, 'claude-sonnet-4-6');
        INSERT INTO replies VALUES
            (-278996416370717010, 2, 0, 1995688, 1, 0, 20, 0, 0, 0, 0),
            (870466256611562397, 2, 0, 1995688, 1, 0, 100000, 0, 0, 0, 0),
            (1097928857379979072, 1, 0, 1995688, 1, 0, 300000, 0, 0, 0, 0),
            (3838740821188817615, 2, 0, 1995688, 1, 0, 5000, 0, 0, 0, 0),
            (7752475979022780496, 2, 0, 1995688, 1, 0, 1000, 0, 0, 0, 0);
        INSERT INTO totals VALUES (1, 1995688, 1, 2, 0, 300000, 0, 0, 0, 0, 1), (2, 1995688, 1, 0, 0, 106020, 0, 0, 0, 0, 4);
        PRAGMA user_version = 1;";
    let schema = fs::read_to_string(checkout().join("daemon/index/src/ledger/001-usage.sql")).unwrap();
    let script = schema + &rows.replace("FOLDER", world.path(".claude/projects/-code-api").to_str().unwrap());
    let ledger = ".local/state/bullpen/usage.db";
    world.write(ledger, "");
    rusqlite::Connection::open(world.path(ledger)).unwrap().execute_batch(&script).unwrap();

    let rows = json!([{"session": "kept", "input": 306_030, "replies": 5, "cost_usd": 1.34809}, {"session": "gone", "cost_usd": 0.9}]);
    for _ in 0..2 {
        assert_fits(&world.json(&["usage", "--by", "session"])["rows"], rows.clone());
        world.kill_daemon();
    }
}
