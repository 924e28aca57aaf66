//! Our sums and prices, beside those of ccusage and of Claude Code itself.

use bullpen_tests::{Claude, Model, World, assert_fits, ccusage, column, id_of, write_history};
use serde_json::{Value, json};

#[track_caller]
fn assert_same_cost(ours: &Value, theirs: &Value, of: &str) {
    let (ours, theirs) = (ours.as_f64().unwrap(), theirs.as_f64().unwrap());
    assert!(theirs > 0.0 && (ours - theirs).abs() < 1e-6, "{of}: ours is {ours}, and theirs {theirs}");
}

#[test]
fn a_long_history_sums_to_what_was_written_and_to_what_ccusage_finds() {
    let mut world = World::default();
    world.set("TZ", "America/Los_Angeles");
    let written = write_history(&world.path(".claude"), 40);
    let totals = json!({
        "input": written.input, "output": written.output,
        "cache_read": written.cache_read, "cache_write": written.cache_write,
    });
    for key in ["day", "project", "model", "session"] {
        let usage = world.json(&["usage", "--by", key]);
        assert_fits(&usage["totals"], totals.clone());
        let outputs = usage["rows"].as_array().unwrap().iter().map(|row| row["output"].as_u64().unwrap());
        assert_eq!(outputs.sum::<u64>(), written.output, "by {key}");
    }

    let theirs = world.run(&[ccusage().to_str().unwrap(), "claude", "daily", "--offline", "--json"]);
    let theirs = serde_json::from_str::<Value>(&theirs).unwrap()["daily"].take();
    let ours = world.json(&["usage"])["rows"].take();
    assert_eq!(column(&ours, "day"), column(&theirs, "date"));
    assert!(column(&ours, "day").len() > 15);
    for (ours, theirs) in ours.as_array().unwrap().iter().zip(theirs.as_array().unwrap()) {
        let tokens = json!({
            "input": theirs["inputTokens"], "output": theirs["outputTokens"],
            "cache_read": theirs["cacheReadTokens"], "cache_write": theirs["cacheCreationTokens"],
        });
        assert_fits(ours, tokens);
        assert_same_cost(&ours["cost_usd"], &theirs["totalCost"], &ours["day"].to_string());
    }
    world.json(&["runs"]);
    assert_fits(&world.json(&["status"])["index"], json!({"unknown_lines": 0, "broken_lines": 0}));
}

#[test]
fn every_model_and_alias_costs_what_claude_code_says() {
    let mut world = World::default();
    // Or it would run today's model in place of a retired one.
    world.set("CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP", "1");
    let model = Model::start(&world);
    world.write("project/a", "text");
    // Each kind has a count of its own, so that no two wrong prices cancel out.
    let usage = |input: u64, speed: &str| {
        json!({
            "input_tokens": input, "output_tokens": 1300, "cache_read_input_tokens": 17_000,
            "cache_creation_input_tokens": 10_000, "speed": speed,
            "cache_creation": {"ephemeral_5m_input_tokens": 7000, "ephemeral_1h_input_tokens": 3000},
        })
    };
    let read = |usage| json!({"tool": "Read", "input": {"file_path": "a"}, "usage": usage});
    let long = json!({"text": "Done.", "usage": usage(230_000, "standard")});
    let script = Claude::script(&json!([read(usage(500, "standard")), read(usage(900, "fast")), long]));

    let mut differences = Vec::new();
    for row in world.json(&["models"]).as_array().unwrap().iter().filter(|row| row["programs"][0] == "claude")
    {
        let aliases = row["aliases"].as_array().unwrap().iter().filter_map(Value::as_str);
        for name in aliases.chain([id_of(row)]) {
            let printed =
                model.run_claude(&world, &["-p", "--model", name, "--output-format", "json", &script]);
            let theirs: Value = serde_json::from_str(&printed).unwrap();
            let ours = world.json(&["show", theirs["session_id"].as_str().unwrap()]);
            let (used, report) = theirs["modelUsage"].as_object().unwrap().iter().next().unwrap();
            let gap = ours["cost_usd"].as_f64().unwrap() - theirs["total_cost_usd"].as_f64().unwrap();
            if !used.starts_with(id_of(row))
                || gap.abs() > 1e-6
                || report["contextWindow"] != row["context_size"]
            {
                differences.push(format!("{name}: ours is {}, and theirs {used} {report}", ours["cost_usd"]));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
