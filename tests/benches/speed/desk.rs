//! Conversations in the window. The `desk` example does the measuring, inside it.

use bullpen_tests::{Claude, Desktop, Model, example, until};
use serde_json::json;

use crate::table::{Target, lone_row, megabytes, millis, row};

const FRAME_MS: f64 = 1000.0 / 60.0;
const MESSAGES: usize = 10_000;
const DIFF_FILES: usize = 500;
const REPLY: &str = "The basket now reads from **one store**, and `total` rounds once, at the end.\n\n\
    - The cart and the header agree.\n- The tax is no longer added twice.\n\n\
    ```ts\nexport function total(items: Item[]): number {\n  return Math.round(sum(items));\n}\n```\n\n";

pub fn all() {
    switching();
    streaming();
    large_diff();
}

fn measure(desktop: &Desktop, words: &[&str], meanwhile: impl FnOnce(&bullpen_tests::Recording)) -> Vec<f64> {
    let printed =
        desktop.world.record(desktop.world.command(example("desk")).args(words).env("GTK_A11Y", "none"));
    meanwhile(&printed);
    while desktop.world.processes().contains(&printed.pid) {
        std::thread::sleep(std::time::Duration::from_secs(2));
    }
    let text = printed.text();
    let figures =
        text.lines().last().and_then(|line| line.split(' ').map(|word| word.parse().ok()).collect());
    figures.unwrap_or_else(|| panic!("{text}"))
}

fn switching() {
    let desktop = Desktop::still();
    let [empty, mut first, mut second] =
        ["empty", "api", "web"].map(|name| desktop.world.actor(&format!("/code/{name}")));
    for actor in [&mut first, &mut second] {
        for _ in 0..MESSAGES / 5 {
            actor.prompt("Make the totals agree").unwrap();
            for (tool, input) in [
                ("Read", json!({"file_path": "/code/basket.ts"})),
                (
                    "Edit",
                    json!({"file_path": "/code/basket.ts", "old_string": "load()", "new_string": "store()"}),
                ),
                ("Bash", json!({"command": "npm test"})),
            ] {
                actor.call(tool, input).and_then(|()| actor.finish_call()).unwrap();
            }
            actor.say(REPLY).unwrap();
        }
        let id = actor.id.clone();
        actor.say(&id).and_then(|()| actor.finish_turn()).unwrap();
    }
    desktop.world.json(&["search", "totals"]);
    let [blank, long, other, before, after] =
        measure(&desktop, &["switch", &empty.id, &first.id, &second.id], |_| ())[..]
    else {
        panic!("five figures")
    };
    for (what, time) in
        [("Opening a conversation of 10,000 messages", long), ("Switching between two", other)]
    {
        row(
            what,
            millis(time),
            ("An empty one", millis(blank)),
            Target::AtMost((blank + 3.0 * FRAME_MS).round()),
        );
    }
    row(
        "Private memory after 200 switches",
        megabytes(after),
        ("Before", megabytes(before)),
        Target::Times(1.05),
    );
}

fn streaming() {
    let mut desktop = Desktop::still();
    let _model = Model::for_agents(&mut desktop.world);
    let (world, agents) = (&desktop.world, ["ada", "bo", "cy"]);
    for _ in agents {
        world.run(&["bullpen", "new", "Hello"]);
    }
    until("the first turns", || world.json(&["attention"]), |queue| queue.as_array().unwrap().len() == 3);
    world.write(
        "script",
        json!([{"text": format!("Streaming\n\n{}", REPLY.repeat(20)), "pause": 25}]).to_string(),
    );
    let [median, most, longest] = measure(&desktop, &[&["stream"], &agents[..]].concat(), |printed| {
        printed.expect("open");
        for agent in agents {
            world.run(&["bullpen", "send", agent, &Claude::script(&json!(world.path("script")))]);
        }
    })[..] else {
        panic!("three times")
    };
    lone_row("The main thread is held while three stream: the median", millis(median), Target::None);
    lone_row("The 99th percentile", millis(most), Target::AtMost(FRAME_MS.round()));
    lone_row("The longest", millis(longest), Target::None);
}

fn large_diff() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let write_files = |folder: &str, call: &str| {
        for file in 0..DIFF_FILES {
            let line =
                |number| format!("export const part{file}_{number} = {call}(items[{number}], \"price\");\n");
            world.write(
                &format!("{folder}/src/{:02}/{file:03}.ts", file / 25),
                String::from_iter((0..50).map(line)),
            );
        }
    };
    write_files("project", "load");
    let git = "git -c user.name=Test -c user.email=test@localhost";
    world.run(&[
        "sh",
        "-ec",
        &format!("git init -q; git add -A; {git} commit -qm First; git worktree add -q ~/ada"),
    ]);
    write_files("ada", "store");
    let actor = world.actor(world.path("ada").to_str().unwrap());
    world.expect(&["changes"], json!([{"files": DIFF_FILES, "added": 25_000, "removed": 25_000}]));
    let [opening, _, wheel, _, jump] =
        measure(&desktop, &["diff", &actor.id, "export const part0_0"], |_| ())[..]
    else {
        panic!("five times")
    };
    lone_row("Opening a diff of 500 files and 50,000 lines", millis(opening), Target::None);
    lone_row("A frame of it under the wheel, 99th percentile", millis(wheel), Target::None);
    lone_row("The same for jumps of several screens", millis(jump), Target::None);
}
