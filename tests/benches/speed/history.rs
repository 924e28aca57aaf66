//! Reading a long history. Every figure is taken with the files in the page cache.

use std::fs;
use std::process::Command;

use bullpen_demo::{Actor, Tokens};
use bullpen_tests::{World, ccusage, write_history};
use serde_json::Value;

use crate::measure::{Times, peak_megabytes, peak_of};
use crate::table::{Target, lone_row, megabytes, row};

pub const MEGABYTES: u64 = 500;
const ROUNDS: usize = 9;
const LIVE_SESSIONS: usize = 30;

pub struct History {
    pub world: World,
    tokens: Tokens,
}

impl History {
    pub fn of(size: u64) -> Self {
        let world = World::default();
        let tokens = write_history(&world.path(".claude"), size);
        // Otherwise the kernel would write it out during the measurements.
        rustix::fs::sync();
        Self { world, tokens }
    }

    fn bullpen(&self, words: &[&str]) -> Command {
        let mut command = self.world.command(self.world.program("bullpen"));
        command.args(words).arg("--json");
        command
    }

    fn time_usage(&self, times: &mut Times) {
        let usage: Value = serde_json::from_slice(&times.run(&mut self.bullpen(&["usage"]))).unwrap();
        assert_eq!(usage["totals"]["output"], self.tokens.output, "a fast answer has to be the right one");
    }

    /// No daemon, and none of its files.
    fn forget(&self) {
        self.world.run(&["bullpen", "stop"]);
        for folder in [".local/state/bullpen", ".config/bullpen"] {
            let _ = fs::remove_dir_all(self.world.path(folder));
        }
    }

    /// Sessions that have resumed the longest conversations.
    fn live_sessions(&self) -> Vec<Actor> {
        let projects = fs::read_dir(self.world.path(".claude/projects")).unwrap().flatten();
        let files = projects.flat_map(|project| fs::read_dir(project.path()).unwrap().flatten());
        let mut files: Vec<_> = files.filter(|file| file.path().is_file()).collect();
        files.sort_by_key(|file| std::cmp::Reverse(file.metadata().unwrap().len()));
        let resume = |(number, file): (usize, &fs::DirEntry)| {
            let mut actor = self.world.actor(&format!("/code/live-{number}"));
            fs::rename(file.path(), &actor.transcript).unwrap();
            actor.prompt("Go on").unwrap();
            actor
        };
        files.iter().take(LIVE_SESSIONS).enumerate().map(resume).collect()
    }
}

pub fn beside_ccusage() {
    let history = History::of(MEGABYTES);
    let mut peer = history.world.command(ccusage());
    peer.args(["claude", "daily", "--offline", "--json"]);
    let [mut theirs, mut cold, mut warm, mut restarted, mut text, mut search, mut listed] =
        std::array::from_fn(|_| Times::default());
    let mut our_peak = 0.0_f64;
    // Each round has all of them, so that a slow spell of the machine falls on both sides.
    for _ in 0..ROUNDS {
        history.forget();
        theirs.run(&mut peer);
        history.time_usage(&mut cold);
        text.run(&mut history.bullpen(&["search", "migration"]));
        search.run(&mut history.bullpen(&["search", "cache query"]));
        (0..5).for_each(|_| history.time_usage(&mut warm));
        our_peak = our_peak.max(peak_megabytes(history.world.daemon_pid()).unwrap());
        history.world.run(&["bullpen", "stop"]);
        history.time_usage(&mut restarted);
    }
    history.forget();
    our_peak += peak_of(&mut history.bullpen(&["usage"]));
    history.forget();
    let their_peak = peak_of(&mut peer);

    let live = history.live_sessions();
    for _ in 0..ROUNDS {
        history.forget();
        let sessions: Vec<Value> =
            serde_json::from_slice(&listed.run(&mut history.bullpen(&["sessions"]))).unwrap();
        assert_eq!(sessions.iter().filter(|session| session["state"] == "thinking").count(), live.len());
    }

    let ccusage = ("ccusage", theirs.median());
    row("`usage`, from nothing", cold.median(), ccusage, Target::Times(0.7));
    row("`usage`, indexed", warm.median(), ccusage, Target::Times(0.05));
    row("The same, with the daemon to start", restarted.median(), ccusage, Target::None);
    row(
        "Peak memory, both indexes",
        megabytes(our_peak),
        ("ccusage", megabytes(their_peak)),
        Target::AtMost(100.0),
    );
    lone_row(&format!("{LIVE_SESSIONS} live sessions, from nothing"), listed.median(), Target::AtMost(200.0));
    lone_row("The first search, which waits for its index", text.median(), Target::None);
    lone_row("A later search", search.median(), Target::None);
}

pub fn scale() {
    let histories = [MEGABYTES, 10 * MEGABYTES].map(History::of);
    let (mut times, mut peak) = ([Times::default(), Times::default()], 0.0);
    for _ in 0..5 {
        for (history, times) in histories.iter().zip(&mut times) {
            history.time_usage(times);
            peak = peak_megabytes(history.world.daemon_pid()).unwrap();
            history.forget();
        }
    }
    row(
        "`usage` on 5 GB, from nothing",
        times[1].median(),
        ("500 MB", times[0].median()),
        Target::Times(11.0),
    );
    lone_row("The daemon's peak memory by then", megabytes(peak), Target::None);
}
