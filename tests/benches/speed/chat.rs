//! What a keeper costs, and what Bullpen adds between Claude Code's output and a client.
//!
//! This program stands in for `claude`: it runs the real one, and writes the time into each word as
//! it passes that on. The peer is a reader of those same pipes, with nothing in between.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, UNIX_EPOCH};
use std::{env, thread};

use bullpen_dbus::Change;
use bullpen_tests::{Claude, Model, World, claude_code, runtime};
use serde_json::{Value, json};

use crate::measure::{Times, private_megabytes};
use crate::table::{Target, lone_row, megabytes, row};

pub const STAMPING: &str = "BENCH_STAMPS";
const WORD: &str = "word ";
const AGENTS: usize = 20;
const WORDS: usize = 300;
const ROUNDS: usize = 3;
/// About as fast as a model writes.
const PAUSE_MILLIS: u64 = 25;

pub fn run_stamped_claude() {
    let mut claude =
        Command::new(claude_code()).args(env::args_os().skip(1)).stdout(Stdio::piped()).spawn().unwrap();
    for line in BufReader::new(claude.stdout.take().unwrap()).lines().map_while(Result::ok) {
        let stamp = format!(r#""text":"{} ""#, UNIX_EPOCH.elapsed().unwrap().as_micros());
        let line = line.replace(&format!(r#""text":"{WORD}""#), &stamp) + "\n";
        std::io::stdout().write_all(line.as_bytes()).unwrap();
    }
    claude.wait().unwrap();
}

pub fn all() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    world.set("BULLPEN_CLAUDE", env::current_exe().unwrap());
    world.export(STAMPING, "1");
    let agents: Vec<String> = (0..AGENTS).map(|number| format!("a{number}")).collect();
    let roster: Vec<Value> = agents.iter().map(|id| json!({"id": id, "cwd": "~/project"})).collect();
    world.write(".config/bullpen/agents.yaml", json!({"agents": roster}).to_string());
    let (mut direct, mut ours) = (Times::default(), Times::default());
    for round in 0..ROUNDS {
        read_directly(&world, &format!("direct-{round}"), &mut direct);
        read_through_bullpen(&world, &agents, &format!("ours-{round}"), &mut ours);
    }

    let what = format!("A word of one of {AGENTS} agents, 99th percentile");
    row(&what, ours.percentile(99), ("Their pipes", direct.percentile(99)), Target::AtMost(10.0));
    let keepers = world.named("bullpen-keeper");
    assert_eq!(keepers.len(), AGENTS);
    let largest = keepers.into_iter().map(private_megabytes).fold(0.0, f64::max);
    lone_row("Private memory of the largest keeper", megabytes(largest), Target::AtMost(1.0));
}

/// Every reply waits for the file `gate`, so that all stream at once.
fn prompt(gate: &str) -> String {
    Claude::script(&json!([{"text": WORD.repeat(WORDS), "pause": PAUSE_MILLIS, "after": gate}]))
}

fn ages(text: &str) -> Vec<Duration> {
    let now = UNIX_EPOCH.elapsed().unwrap();
    text.split_whitespace()
        .map(|stamp| now.saturating_sub(Duration::from_micros(stamp.parse().unwrap())))
        .collect()
}

fn read_directly(world: &World, gate: &str, times: &mut Times) {
    let start = |_| {
        let mut command = world.command(env::current_exe().unwrap());
        command.args([
            "-p",
            "--output-format=stream-json",
            "--verbose",
            "--include-partial-messages",
            &prompt(gate),
        ]);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut events = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        events.find(|event| event["status"] == "requesting").unwrap();
        thread::spawn(move || {
            let all: Vec<Duration> = events
                .flat_map(|event| ages(event["event"]["delta"]["text"].as_str().unwrap_or("")))
                .collect();
            child.wait().unwrap();
            all
        })
    };
    let readers: Vec<_> = (0..AGENTS).map(start).collect();
    open(world, gate);
    let all: Vec<Duration> = readers.into_iter().flat_map(|reader| reader.join().unwrap()).collect();
    assert_eq!(all.len(), AGENTS * WORDS);
    all.into_iter().for_each(|age| times.add(age));
}

fn read_through_bullpen(world: &World, agents: &[String], gate: &str, times: &mut Times) {
    let sent: Vec<Value> = agents.iter().map(|agent| world.json(&["send", agent, &prompt(gate)])).collect();
    let sessions: Vec<&str> = sent.iter().map(|delivery| delivery["session"].as_str().unwrap()).collect();
    let mut all = Vec::new();
    runtime().block_on(async {
        let client = world.client().await;
        let mut mirror = client.mirror().await.unwrap();
        mirror.during(client.follow(&sessions)).await.unwrap();
        open(world, gate);
        while all.len() < AGENTS * WORDS {
            if let Change::Delta(delta) = mirror.next().await.unwrap() {
                all.extend(ages(&delta.text));
            }
        }
    });
    all.into_iter().for_each(|age| times.add(age));
    agents.iter().for_each(|agent| drop(world.run(&["bullpen", "wait", agent, "--until", "idle"])));
}

/// Once the last process has finished starting, which is not what is measured.
fn open(world: &World, gate: &str) {
    thread::sleep(Duration::from_secs(3));
    world.write(&format!("project/{gate}"), "");
}
