//! Counting the tokens of Codex and Pi, in copies of a conversation that the real program has written.

use std::fs;

use bullpen_tests::{Claude, Other, World, ccusage};
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::measure::Times;
use crate::table::{Target, row};

const BYTES: usize = 300_000_000;
const TURNS: u64 = 12;
const ROUNDS: usize = 9;

pub fn all() {
    [Other::Codex, Other::Pi].into_iter().for_each(beside_ccusage);
}

fn output_tokens(world: &World, times: &mut Times) -> u64 {
    world.run(&["bullpen", "stop"]);
    let _ = fs::remove_dir_all(world.path(".local/state/bullpen"));
    let printed = times.run(world.command(world.program("bullpen")).args(["usage", "--json"]));
    serde_json::from_slice::<Value>(&printed).unwrap()["totals"]["output"].as_u64().unwrap()
}

/// Returns how many output tokens there are in all.
fn write_history(world: &World, program: Other) -> u64 {
    world.run(&["bullpen", "agent", "add", "Ada", ".", "--mode=allow-all", "--yes"]);
    for turn in 0..TURNS {
        let command = |lines: u64| json!({"shell": format!("seq -f 'line %g of some source file' {lines}"), "sandboxed": true});
        let steps =
            json!([command(20), command(turn * 40), command(3), {"text": "That is done. ".repeat(30)}]);
        world.run(&["bullpen", "send", "ada", &Claude::script(&steps), "--wait"]);
    }
    let id = world.json(&["sessions"])[0]["id"].as_str().unwrap().to_owned();
    world.run(&["bullpen", "agent", "stop", "ada"]);
    let each = output_tokens(world, &mut Times::default());
    let found = world.run(&["sh", "-c", &format!("find ~/.{} -name '*{id}.jsonl'", program.name())]);
    let (path, today) = (found.trim(), Timestamp::now().strftime("%F").to_string());
    let text = fs::read_to_string(path).unwrap();
    let copies = BYTES / text.len();
    for number in 1..copies {
        let own = format!("{}{number:012}", &id[..24]);
        let day = (Timestamp::now() - (number as i64 * 24).hours()).strftime("%F").to_string();
        let copy = text.replace(&id, &own).replace(&today, &day).replace("resp_", &format!("resp_{number}_"));
        fs::write(path.replace(&id, &own), copy).unwrap();
    }
    // Otherwise the kernel would write it out during the measurements.
    rustix::fs::sync();
    each * copies as u64
}

fn beside_ccusage(program: Other) {
    let (world, _model) = program.world();
    let written = write_history(&world, program);
    let mut peer = world.command(ccusage());
    peer.args([program.name(), "daily", "--offline", "--json"]);
    let (mut ours, mut theirs) = (Times::default(), Times::default());
    for _ in 0..ROUNDS {
        assert_eq!(output_tokens(&world, &mut ours), written, "a fast answer has to be the right one");
        world.run(&["bullpen", "stop"]);
        let found: Value = serde_json::from_slice(&theirs.run(&mut peer)).unwrap();
        assert_eq!(found["totals"]["outputTokens"], written, "the peer has to do the same work");
    }
    let what = format!("`usage` of `{}`, from nothing", program.name());
    row(&what, ours.median(), ("ccusage", theirs.median()), Target::Times(0.5));
}
