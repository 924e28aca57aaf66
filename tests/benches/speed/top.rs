//! `bullpen top` among many sessions: its first frame, a key, and its rest.

use std::fs::File;
use std::io::{Read, Write};
use std::thread::sleep;
use std::time::{Duration, Instant};

use bullpen_tests::{World, until};
use pty_process::Size;
use pty_process::blocking::{Command, Pty};
use serde_json::json;

use crate::measure::{Times, private_megabytes, switches};
use crate::table::{Target, count, lone_row, megabytes, row};

const CALLS: usize = 2000;
const STARTS: usize = 60;
/// Long enough for a start to have mirrored every object, so that the next start has the machine to itself.
const SETTLING: Duration = Duration::from_millis(250);
const REST: Duration = Duration::from_secs(20);

/// Reads until `text` has come. No emulator is in the way, since that would be timed too.
fn read_until(mut terminal: &Pty, text: &str) {
    let (mut all, mut bytes) = (Vec::new(), [0; 1 << 16]);
    while !String::from_utf8_lossy(&all).contains(text) {
        let length = terminal.read(&mut bytes).unwrap();
        all.extend(&bytes[..length]);
    }
}

/// Runs `bullpen` in a terminal, and adds the time until it has printed `text`.
fn start(world: &World, word: &str, text: &str, times: &mut Times) -> (Pty, std::process::Child) {
    let (terminal, child_side) = pty_process::blocking::open().unwrap();
    terminal.resize(Size::new(40, 160)).unwrap();
    let command = Command::new(world.program("bullpen")).arg(word).env_clear().envs(world.environment());
    let began = Instant::now();
    let child = command.spawn(child_side).unwrap();
    read_until(&terminal, text);
    times.add_since(began);
    (terminal, child)
}

/// `hook` and `statusline` beside those of the `bullpen` that this variable names, such as the last release's.
const EARLIER: &str = "BULLPEN_BENCH_EARLIER";

fn beside_earlier_build() {
    let Some(earlier) = std::env::var_os(EARLIER) else {
        return eprintln!(
            "{EARLIER} names no earlier `bullpen`, so `hook` and `statusline` are not compared with one."
        );
    };
    let world = World::default();
    let actor = world.actor("/code/api");
    world.expect_session(json!({"id": actor.id}));
    world.write("input.json", json!({"session_id": actor.id, "hook_event_name": "Stop"}).to_string());
    // A copy is read from the page cache in other pieces than a file that the linker has written.
    let programs = [(world.program("bullpen"), "now"), (earlier.into(), "earlier")].map(|(program, name)| {
        std::fs::copy(program, world.path(name)).unwrap();
        world.path(name)
    });
    for word in ["hook", "statusline"] {
        let mut times = [Times::default(), Times::default()];
        for _ in 0..CALLS {
            for (program, times) in programs.iter().zip(&mut times) {
                times.run(
                    world.command(program).arg(word).stdin(File::open(world.path("input.json")).unwrap()),
                );
            }
        }
        row(
            &format!("`{word}`"),
            times[0].median(),
            ("A build without `top`", times[1].median()),
            Target::Times(1.05),
        );
    }
}

pub fn all() {
    beside_earlier_build();
    for sessions in [20, 200] {
        let world = World::default();
        world.daemon_pid();
        let finished = |number: usize| {
            let mut actor = world.actor(&format!("/code/app{number:03}"));
            actor.prompt("Do it").unwrap();
            sleep(Duration::from_millis(2));
            actor
                .say(&format!("{}Part{number:03}", "The change is made, and the tests pass.\n".repeat(30)))
                .unwrap();
            actor.finish_turn().unwrap();
            actor
        };
        let _actors = Vec::from_iter((0..sessions).map(finished));
        until(
            "all to be done",
            || world.json(&["attention"]).as_array().unwrap().len(),
            |done| *done == sessions,
        );

        let (mut ours, mut version) = (Times::default(), Times::default());
        for _ in 0..STARTS {
            start(&world, "--version", "bullpen", &mut version).1.wait().unwrap();
            sleep(SETTLING / 5);
            // The hints are the frame's last line, and this one is there only with somebody selected.
            let (_terminal, mut top) = start(&world, "top", "Snooze", &mut ours);
            sleep(SETTLING);
            top.kill().and_then(|()| top.wait()).unwrap();
            sleep(SETTLING / 5);
        }
        let target = if sessions == 200 { Target::Times(5.0) } else { Target::None };
        row(
            &format!("The first frame, with {sessions} sessions"),
            ours.median(),
            ("`--version`", version.median()),
            target,
        );
        if sessions == 200 {
            in_use(&world);
        }
    }
}

fn in_use(world: &World) {
    let (mut terminal, mut top) = start(world, "top", "Snooze", &mut Times::default());
    sleep(SETTLING);
    let mut presses = Times::default();
    for (key, text) in [(b"?", "approve"), (b"?", "Snooze")].into_iter().cycle().take(STARTS) {
        let began = Instant::now();
        terminal.write_all(key).unwrap();
        read_until(&terminal, text);
        presses.add_since(began);
        sleep(SETTLING / 5);
    }
    lone_row("From a key to a whole new screen", presses.median(), Target::None);

    // Nothing matches, so no age is on the screen.
    terminal.write_all(b"/nothing\r").unwrap();
    read_until(&terminal, "words");
    sleep(4 * SETTLING);
    let before = switches(top.id());
    sleep(REST);
    lone_row(
        "Wake-ups in 20 seconds of a still screen",
        count(switches(top.id()) - before),
        Target::AtMost(0.0),
    );
    lone_row("Its private memory", megabytes(private_megabytes(top.id())), Target::None);
    top.kill().and_then(|()| top.wait()).unwrap();
}
