//! Listing and graphing definitions, beside reading their files with `cat`.

use bullpen_tests::World;
use serde_json::Value;

use crate::measure::Times;
use crate::table::{Target, row};

const ROUNDS: usize = 11;
const DEFINITIONS: usize = 2500;

pub fn all() {
    let [[peer, list, graph], [.., larger]] = [DEFINITIONS, 4 * DEFINITIONS].map(measure);
    let peer = ("`find` and `cat`", peer.median());
    row(&format!("`library list` of {DEFINITIONS}"), list.median(), peer, Target::AtMost(200.0));
    row("`library graph`", graph.median(), peer, Target::AtMost(1000.0));
    // The square would be 16.
    row(
        "The graph of four times as many",
        larger.median(),
        ("The row above", graph.median()),
        Target::Times(8.0),
    );
}

fn measure(count: usize) -> [Times; 3] {
    let world = World::default();
    let prose = "Read the change, and say what could go wrong with it and how to find out.\n".repeat(40);
    for number in 0..count {
        let file = ["agents/@.md", "commands/@.md", "skills/@/SKILL.md"][number % 3];
        let [name, other, last] = [1, 7, 31].map(|step| format!("part-{}", number * step % count));
        let text = format!(
            "---\nname: {name}\ndescription: Use for: {name}\n---\n{prose}Ask {other}, then {last}.\n"
        );
        world.write(&format!(".claude/{}", file.replace('@', &name)), text);
    }
    assert_eq!(world.json(&["library", "list"]).as_array().unwrap().len(), count);
    let [mut peer, mut list, mut graph] = std::array::from_fn(|_| Times::default());
    for _ in 0..ROUNDS {
        peer.run(world.command("find").args(["../.claude", "-name", "*.md", "-exec", "cat", "{}", "+"]));
        list.run(world.command("bullpen").args(["library", "list", "--json"]));
        let printed = graph.run(world.command("bullpen").args(["library", "graph", "--json"]));
        assert!(
            serde_json::from_slice::<Value>(&printed).unwrap()["edges"].as_array().unwrap().len() > count
        );
    }
    [peer, list, graph]
}
