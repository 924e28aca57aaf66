//! Each reply is counted once, for the right session, on the right day and at the right price.

use std::fs;
use std::io::Read;

use bullpen_demo::Thread;
use bullpen_tests::{World, assert_fits, column};
use serde_json::{Value, json};

const SONNET: &str = "claude-sonnet-4-5";

fn reply(id: &str, model: &str, usage: Value) -> Value {
    let content = json!([{"type": "text", "text": "ok"}]);
    json!({"type": "assistant", "message": {"id": id, "model": model, "content": content, "usage": usage}})
}

fn with(mut line: Value, key: &str, value: impl Into<Value>) -> Value {
    line[key] = value.into();
    line
}

fn tokens(input: u64, output: u64) -> Value {
    json!({"input_tokens": input, "output_tokens": output})
}

/// A conversation with one reply.
fn spend(world: &World, cwd: &str, model: &str, input: u64, time: &str) -> Thread {
    let mut thread = world.thread(cwd);
    let id = thread.id.clone();
    thread.log(with(reply(&id, model, tokens(input, 0)), "timestamp", time)).unwrap();
    thread
}

fn totals(world: &World) -> Value {
    world.json(&["usage"])["totals"].take()
}

#[test]
fn the_lines_of_one_reply_count_once_with_their_largest_figures() {
    let world = World::default();
    let mut actor = world.actor("/code/api");
    for _ in 0..2 {
        actor.log(reply("a", SONNET, tokens(10, 2))).unwrap();
    }
    assert_fits(&totals(&world), json!({"input": 10, "output": 2}));
    actor.log(reply("b", SONNET, tokens(1, 1))).unwrap();
    actor.log(with(reply("a", SONNET, tokens(10, 300)), "requestId", "one")).unwrap();
    world.expect_session(json!({"tokens": 312}));

    world.kill_daemon();
    actor.log(with(reply("a", SONNET, tokens(0, 0)), "requestId", "two")).unwrap();
    assert_fits(&totals(&world), json!({"input": 11, "output": 301, "replies": 2}));
}

#[test]
fn runs_count_for_their_session_and_what_repeats_a_figure_does_not() {
    let world = World::default();
    let mut thread = world.thread("/code/api");
    thread.prompt(&reply("quoted", SONNET, tokens(1000, 0)).to_string()).unwrap();
    for (file, input) in [("agent-a.jsonl", 1), ("workflows/w/agent-b.jsonl", 20)] {
        let line = reply(file, SONNET, tokens(input, 0));
        world.write(
            &format!(".claude/projects/-code-api/{}/subagents/{file}", thread.id),
            format!("{line}\n"),
        );
    }
    let repeated = reply("repeated", SONNET, tokens(1000, 0));
    thread.finish_call_with("ok", json!({"usage": tokens(21, 0), "message": repeated["message"]})).unwrap();
    thread.log(json!({"type": "progress", "data": {"message": repeated}})).unwrap();
    for cost in [0.10, 0.25] {
        thread.log(json!({"type": "result", "total_cost_usd": cost, "usage": tokens(21, 0)})).unwrap();
        thread.log(json!({"type": "cost-state", "totalCostUSD": cost})).unwrap();
    }
    let rows = world.json(&["usage", "--by", "session"])["rows"].take();
    assert_fits(
        &rows,
        json!([{"session": thread.id, "project": "/code/api", "input": 21, "cost_usd": 0.000063}]),
    );
}

#[test]
fn a_copy_is_charged_only_for_what_it_adds() {
    for (rewrites_id, is_seen_first) in [(false, false), (true, false), (false, true), (true, true)] {
        let world = World::default();
        let mut original = spend(&world, "/code/api", SONNET, 100, "2026-01-01T10:00:00Z");
        original
            .log(with(reply("second", SONNET, tokens(20, 0)), "timestamp", "2026-01-01T10:01:00Z"))
            .unwrap();
        let (mut copy, lines) =
            (world.thread("/code/api"), fs::read_to_string(&original.transcript).unwrap());
        let named = if rewrites_id { &copy.id } else { &original.id };
        copy.append(
            lines
                .replace(&format!("\"sessionId\":\"{}", original.id), &format!("\"sessionId\":\"{named}"))
                .as_bytes(),
        )
        .unwrap();
        copy.log(reply("own", SONNET, tokens(3, 0))).unwrap();
        if is_seen_first {
            fs::remove_file(&original.transcript).unwrap();
            assert_eq!(totals(&world)["input"], 123);
            original.append(lines.as_bytes()).unwrap();
        }
        let charged = json!([{"session": original.id, "input": 120}, {"session": copy.id, "input": 3}]);
        assert_fits(&world.json(&["usage", "--by", "session"])["rows"], charged);
    }
}

#[test]
fn a_cache_write_is_priced_by_how_long_it_is_kept() {
    for (hour, minutes, cost) in
        [(1_000_000, 0, 6.0), (0, 1_000_000, 3.75), (600_000, 400_000, 5.1), (0, 0, 3.75)]
    {
        let world = World::default();
        let by_lifetime = json!({"ephemeral_1h_input_tokens": hour, "ephemeral_5m_input_tokens": minutes});
        let usage = json!({"cache_creation_input_tokens": 1_000_000, "cache_creation": by_lifetime});
        world.thread("/code/api").log(reply("a", SONNET, usage)).unwrap();
        assert_fits(&totals(&world), json!({"cache_write": 1_000_000, "cost_usd": cost}));
    }
}

#[test]
fn an_unknown_model_is_counted_and_has_no_price_until_config_yaml_gives_one() {
    let world = World::default();
    let mut actor = world.actor("/code/api");
    actor.log(reply("a", "<synthetic>", Value::Null)).unwrap();
    actor.log(reply("b", "<synthetic>", tokens(7, 7))).unwrap();
    actor.log(reply("c", "acme-1", tokens(1_000_000, 0))).unwrap();
    assert_fits(&totals(&world), json!({"input": 1_000_000, "cost_usd": null}));
    world.expect_session(json!({"tokens": 1_000_000, "cost_usd": null}));
    assert!(world.run(&["bullpen", "sessions"]).contains("unknown"));

    actor.log(reply("d", "claude-sonnet-4-5-20250929", tokens(600_000, 0))).unwrap();
    actor.log(reply("e", SONNET, tokens(400_000, 0))).unwrap();
    let rows = || world.json(&["usage", "--by", "model"])["rows"].take();
    let unpriced = json!({"model": "acme-1", "cost_usd": null, "unpriced_tokens": 1_000_000});
    assert_fits(&rows(), json!([{"label": "Sonnet 4.5", "cost_usd": 3}, unpriced]));
    let text = world.run(&["bullpen", "usage"]);
    assert!(text.contains("$3.00+") && text.contains("1,000,000 tokens have no price"), "{text}");

    let own = "{name: Acme, aliases: [acme-1], color: '#112233', input: 7, output: 9}";
    world
        .write(".config/bullpen/config.yaml", format!("models:\n  acme: {own}\n  {SONNET}:\n    input: 2\n"));
    world.expect_session(json!({"cost_usd": 9, "unpriced_tokens": 0}));
    assert_fits(&rows(), json!([{"label": "Acme", "color": "#112233", "cost_usd": 7}, {"cost_usd": 2}]));
    world.expect_among(&["models"], json!({"id": SONNET, "input": 2, "output": 15}));
}

#[test]
fn rows_are_by_project_model_session_or_several() {
    let world = World::default();
    let api = spend(&world, "/code/api", SONNET, 1000, "2026-03-01T12:00:00Z");
    api.title("Fix it").unwrap();
    spend(&world, "/code/api", "claude-haiku-4-5", 200, "2026-03-02T12:00:00Z");
    spend(&world, "/code/web", SONNET, 30, "2026-03-02T12:00:00Z");
    let rows = |by| world.json(&["usage", "--by", by])["rows"].take();
    assert_fits(
        &rows("project"),
        json!([{"project": "/code/api", "input": 1200}, {"project": "/code/web", "input": 30}]),
    );
    assert_fits(
        &rows("model"),
        json!([{"model": SONNET, "input": 1030}, {"label": "Haiku 4.5", "input": 200}]),
    );
    assert_eq!(column(&rows("day,model"), "day"), ["2026-03-01", "2026-03-02", "2026-03-02"]);
    let titled = json!([{"session": api.id, "label": "Fix it"}, {"input": 200}, {"input": 30}]);
    world.expect(&["usage", "--by", "session"], json!({"rows": titled}));
}

#[test]
fn days_are_those_of_the_callers_time_zone() {
    let mut world = World::default();
    // The first two straddle midnight in Nepal, and the others the night on which New York's clocks go forward.
    let times = ["03-07T18:14:59", "03-07T18:15:00", "03-08T04:59:59", "03-09T04:00:00"];
    for (time, input) in times.into_iter().zip([1, 20, 300, 4000]) {
        spend(&world, "/code/api", SONNET, input, &format!("2026-{time}Z"));
    }
    world.daemon_pid();
    let new_york = vec![("07", 321), ("09", 4000)];
    for (zone, days) in [
        ("UTC", vec![("07", 21), ("08", 300), ("09", 4000)]),
        ("Asia/Kathmandu", vec![("07", 1), ("08", 320), ("09", 4000)]),
        ("EST5EDT,M3.2.0,M11.1.0", new_york.clone()),
        (":/usr/share/zoneinfo/America/New_York", new_york.clone()),
        ("America/New_York", new_york),
    ] {
        world.set("TZ", zone);
        let rows = days.iter().map(|(day, input)| json!({"day": format!("2026-03-{day}"), "input": input}));
        assert_fits(&world.json(&["usage"])["rows"], rows.collect());
    }
    assert_eq!(world.json(&["usage", "--since", "2026-03-08"])["totals"]["input"], 4000);
    assert_eq!(
        world.json(&["usage", "--since", "2026-03-07", "--until", "2026-03-07"])["totals"]["input"],
        321
    );
    assert!(world.refused(&["bullpen", "usage", "--since", "03/07/2026"]).contains("03/07/2026"));
}

#[test]
fn usage_outlasts_its_transcripts_and_does_not_double_when_they_come_back() {
    let world = World::default();
    let thread = spend(&world, "/code/api", SONNET, 1000, "2026-03-01T12:00:00Z");
    let usage = || world.json(&["usage", "--by", "day,project,model,session"]);
    let (before, lines) = (usage(), fs::read(&thread.transcript).unwrap());
    assert_eq!(before["totals"]["input"], 1000);

    fs::remove_dir_all(world.path(".claude/projects")).unwrap();
    assert_eq!(usage(), before);
    world.kill_daemon();
    fs::remove_file(world.path(".local/state/bullpen/index.db")).unwrap();
    assert_eq!(usage(), before);
    assert_eq!(world.json(&["sessions", "--all"]), json!([]));
    world.write(&format!(".claude/projects/-moved/{}.jsonl", thread.id), lines);
    assert_eq!(usage(), before);
}

#[test]
fn a_terminal_gets_a_progress_bar_and_a_pipe_does_not() {
    let mut world = World::default();
    world.set("TERM", "xterm");
    world.daemon_pid();
    let line = format!("{}\n", reply("ID", SONNET, tokens(1, 0)));
    // Runs of an ended session are not watched, so nothing is read until it is asked for.
    let add_backlog = |run: &str| {
        let lines: String = (0..60_000).map(|number| line.replace("ID", &format!("{run}{number}"))).collect();
        world.write(&format!(".claude/projects/-code/s/subagents/agent-{run}.jsonl"), lines);
    };
    add_backlog("a");
    let piped = world.output(&["bullpen", "usage"], b"");
    assert!(piped.status.success() && piped.stderr.is_empty(), "{piped:?}");

    add_backlog("b");
    let (mut terminal, child_side) = pty_process::blocking::open().unwrap();
    terminal.resize(pty_process::Size::new(24, 100)).unwrap();
    let variables = world.command("bullpen");
    let mut usage = pty_process::blocking::Command::new(world.program("bullpen"))
        .arg("usage")
        .env_clear()
        .envs(variables.get_envs().filter_map(|(name, value)| Some((name, value?))))
        .spawn(child_side)
        .unwrap();
    let mut printed = Vec::new();
    // Reading ends in an error when the other side closes.
    let _ = terminal.read_to_end(&mut printed);
    assert!(usage.wait().unwrap().success());
    assert!(String::from_utf8_lossy(&printed).contains("Reading transcripts"));
    let mut screen = vt100::Parser::new(24.try_into().unwrap(), 100.try_into().unwrap(), 0);
    screen.process(&printed);
    let left = screen.screen().contents();
    assert!(left.starts_with("DAY") && left.contains("120,000"), "{left}");
}
