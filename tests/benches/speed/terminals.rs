//! Terminals beside tmux, both 120 by 30 with 10,000 lines of scrollback.

use std::process::Command;
use std::time::{Duration, Instant};

use bullpen_tests::World;

use crate::measure::{Times, private_megabytes, switches};
use crate::table::{Target, count, lone_row, megabytes, row};

const FLOOD_BYTES: usize = 100_000_000;
const FLOOD_ROUNDS: usize = 5;
const KEYS: usize = 300;
const IDLE_TERMINALS: usize = 64;
const IDLE: Duration = Duration::from_secs(20);
const LAST_LINE: &str = "the very last line";

struct Peers(World);

pub fn all() {
    let peers = Peers(World::default());
    peers.0.write("tmux.conf", "set -g history-limit 10000\nset -g status off\nset -g exit-empty off\n");
    peers.tmux(&["-f", "../tmux.conf", "start-server"]).status().unwrap();
    peers.0.daemon_pid();
    peers.flood("plain", false);
    peers.flood("coloured", true);

    let peers = Peers(World::default());
    peers.start_both("typed", "cat");
    peers.keys("1 terminal");
    (1..IDLE_TERMINALS).for_each(|number| peers.start_both(&format!("idle-{number}"), "sh"));
    peers.keys(&format!("{IDLE_TERMINALS} terminals"));
    peers.idle();
    peers.start_both("flood", "yes 'a flood of lines that never ends'");
    peers.keys("beside a flood");
}

impl Peers {
    fn tmux(&self, words: &[&str]) -> Command {
        let mut command = self.0.command("tmux");
        command.arg("-S").arg(self.0.path("tmux.socket")).args(words);
        command
    }

    fn bullpen(&self, words: &[&str]) -> Command {
        let mut command = self.0.command(self.0.program("bullpen"));
        command.args(words);
        command
    }

    fn start_ours(&self, name: &str, line: &str) {
        Times::default().run(&mut self.bullpen(&["sess", "start", "--sess", name, "--cmd", line]));
    }

    fn start_theirs(&self, name: &str, line: &str) {
        Times::default().run(&mut self.tmux(&["new-session", "-d", "-x120", "-y30", "-s", name, line]));
    }

    fn start_both(&self, name: &str, line: &str) {
        self.start_ours(name, line);
        self.start_theirs(name, line);
    }

    /// From the start of `cat` until its last line can be read.
    fn flood(&self, name: &str, is_coloured: bool) {
        self.0.write(&format!("project/{name}"), build_log(is_coloured));
        let (mut ours, mut theirs) = (Times::default(), Times::default());
        let has_ended = |screen: Vec<u8>| String::from_utf8(screen).unwrap().trim_end().ends_with(LAST_LINE);
        for _ in 0..FLOOD_ROUNDS {
            let began = Instant::now();
            self.start_theirs(name, &format!("cat {name}; tmux wait-for -S over; cat"));
            Times::default().run(&mut self.tmux(&["wait-for", "over"]));
            while !has_ended(Times::default().run(&mut self.tmux(&["capture-pane", "-p", "-t", name]))) {}
            theirs.add_since(began);
            Times::default().run(&mut self.tmux(&["kill-session", "-t", name]));

            let began = Instant::now();
            self.start_ours(name, &format!("cat {name}"));
            assert!(has_ended(
                Times::default().run(&mut self.bullpen(&["obs", "screen", "wait", "--exit", "--sess", name]))
            ));
            ours.add_since(began);
            self.0.run(&["bullpen", "sess", "kill", "--sess", name]);
        }
        row(&format!("100 MB, {name}"), ours.median(), ("tmux", theirs.median()), Target::Times(0.75));
    }

    /// Two commands: a key, and the screen. A screen that does not show the key yet is read again.
    fn keys(&self, setting: &str) {
        let (mut ours, mut theirs) = (Times::default(), Times::default());
        let time = |times: &mut Times, mut send: Command, mut read: Command, key: &str| {
            let began = Instant::now();
            Times::default().run(&mut send);
            while !Times::default().run(&mut read).trim_ascii_end().ends_with(key.as_bytes()) {}
            times.add_since(began);
        };
        for key in ["a", "b"].into_iter().cycle().take(KEYS) {
            time(
                &mut theirs,
                self.tmux(&["send-keys", "-t", "typed", key]),
                self.tmux(&["capture-pane", "-p", "-t", "typed"]),
                key,
            );
            let send = self.bullpen(&["act", "send", "key", "--sess=typed", "--key", key]);
            time(&mut ours, send, self.bullpen(&["obs", "screen", "now", "--sess=typed"]), key);
        }
        row(
            &format!("A key and the screen, {setting}"),
            ours.median(),
            ("tmux", theirs.median()),
            Target::Times(1.0),
        );
    }

    fn idle(&self) {
        // Lets the pool's spare threads end.
        std::thread::sleep(Duration::from_secs(12));
        let (ours, theirs) = (
            ["bullpend", "bullpen-keeper"].map(|name| self.0.named(name)).concat(),
            self.0.named("tmux: server"),
        );
        assert_eq!((ours.len(), theirs.len()), (IDLE_TERMINALS + 1, 1));
        let wakes = || [&ours, &theirs].map(|pids| pids.iter().map(switches).sum::<u64>());
        let before = wakes();
        std::thread::sleep(IDLE);
        let [our_wakes, their_wakes] = [0, 1].map(|side| wakes()[side].abs_diff(before[side]));
        let what = format!("Wake-ups in {} s, with {IDLE_TERMINALS} idle terminals", IDLE.as_secs());
        row(&what, count(our_wakes), ("tmux", count(their_wakes)), Target::AtMost(0.0));
        let memory = |pids: &[_]| megabytes(pids.iter().map(private_megabytes).sum());
        row(
            "The daemon's private memory with those",
            memory(&ours[..1]),
            ("tmux", memory(&theirs)),
            Target::None,
        );
        lone_row("That of all keepers", memory(&ours[1..]), Target::None);
    }
}

/// Lines of up to 150 columns, so that some wrap. In colour, each word has one of 256 or a true one.
fn build_log(is_coloured: bool) -> String {
    let (mut random, mut log) = (fastrand::Rng::with_seed(1), String::with_capacity(FLOOD_BYTES + 1000));
    while log.len() < FLOOD_BYTES {
        for _ in 0..random.usize(1..=15) {
            match (is_coloured, random.bool(), random.u8(..)) {
                (false, ..) => {}
                (true, true, color) => log += &format!("\x1b[1;38;5;{color}m"),
                (true, false, red) => log += &format!("\x1b[0;38;2;{red};128;64m"),
            }
            log.extend((0..random.usize(2..=14)).map(|_| random.alphanumeric()));
            log.push(' ');
        }
        log.push('\n');
    }
    log + LAST_LINE + "\n"
}
