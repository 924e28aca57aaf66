//! The queue and the recap, with few and with many sessions that are done, over a long history.

use std::time::Duration;

use bullpen_tests::until;

use crate::history::{History, MEGABYTES};
use crate::measure::Times;
use crate::table::{Target, row};

const CALLS: usize = 50;

pub fn all() {
    let History { world, .. } = History::of(MEGABYTES);
    world.json(&["search", "anything"]);
    let mut actors = Vec::new();
    for count in [20, 200] {
        for number in actors.len()..count {
            let mut actor = world.actor(&format!("/code/app{number}"));
            actor.prompt("Do it").unwrap();
            // A real reply is never of the same millisecond as its prompt.
            std::thread::sleep(Duration::from_millis(2));
            actor.say(&"The change is made, and the tests pass.\n".repeat(30)).unwrap();
            actor.finish_turn().unwrap();
            actors.push(actor);
        }
        until(
            "all to be done",
            || world.json(&["attention"]).as_array().unwrap().len(),
            |done| *done == count,
        );
        for words in ["attention", "seen app0", "recap", "recap --since 7d"] {
            let (mut ours, mut listing) = (Times::default(), Times::default());
            for _ in 0..CALLS {
                let command = || world.command(world.program("bullpen"));
                world.run(&["bullpen", "seen", "app0", "--undo"]);
                listing.run(command().arg("sessions"));
                ours.run(command().args(words.split(' ')));
            }
            let what = format!("`{}`, with {count} done", words.trim_end_matches(" app0"));
            row(&what, ours.median(), ("`sessions`", listing.median()), Target::None);
        }
    }
}
