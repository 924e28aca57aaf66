//! The daemon is killed at random moments of merges, discards and undos.

use std::time::{Duration, Instant};

use bullpen_tests::{World, column, eventually};
use serde_json::json;

use crate::merging::MESSY_WORK;
use crate::repos::{sh, state_of, with_repository, worktree};

const SEED: u64 = 22;
const ROUNDS: usize = 12;

/// Runs a command while its daemon is killed after `delay`, and again until it has succeeded or is not needed.
fn despite_a_kill(world: &World, words: &[&str], delay: Duration, is_done: impl Fn() -> bool) {
    world.daemon_pid();
    std::thread::scope(|scope| {
        scope.spawn(|| world.output(words, b""));
        std::thread::sleep(delay);
        world.kill_daemon();
    });
    eventually(&format!("{words:?} to be done after a kill at {delay:?}"), || {
        if is_done() { Ok(()) } else { Err(format!("{:?}", world.output(words, b""))) }
    });
}

/// The state of a working tree, without its index and its head.
fn files_of(state: &str) -> Vec<&str> {
    state.lines().take_while(|line| !line.starts_with("100644 ")).collect()
}

#[test]
fn no_commit_or_file_is_lost() {
    let (world, mut random) = (with_repository(), fastrand::Rng::with_seed(SEED));
    world.write(".config/bullpen/config.yaml", "project:\n  check: test -e first\n  teardown: ls\n");
    worktree(&world, "ada");
    sh(&world, "ada", MESSY_WORK);
    sh(&world, "project", "echo base >base; git add base; git commit -qm Base; echo mine >>b; touch loose");
    let base = state_of(&world, "project");
    let timed = |words: &[&str]| {
        let began = Instant::now();
        world.run(words);
        began.elapsed()
    };
    // The kills are spread over the time that each act takes on this machine.
    let acts: [&[&str]; 3] = [
        &["bullpen", "merge", "ada"],
        &["bullpen", "merge", "ada", "--squash"],
        &["bullpen", "discard", "ada"],
    ];
    let spans = acts.map(|act| (timed(act), timed(&["bullpen", "undo"])));
    let undoable = || world.json_at_last(&["undo", "--list"]).as_array().unwrap().len();

    for round in 0..ROUNDS {
        let (act, (doing, undoing)) = (acts[round % acts.len()], spans[round % acts.len()]);
        let work = state_of(&world, "ada");
        despite_a_kill(&world, act, doing.mul_f64(random.f64()), || undoable() == 1);
        let is_merge = act[1] == "merge";
        let landed =
            sh(&world, "project", "test ! -e ~/ada; git branch; git status --short; cat untracked || true");
        assert_eq!(
            landed,
            format!("* main\n M b\n?? loose{}", if is_merge { "\nnew" } else { "" }),
            "round {round}"
        );
        assert_eq!(world.json(&["agent", "list"]), json!([]));
        sh(&world, "project", "git reflog expire --expire=now --all; git gc -q --prune=now");

        despite_a_kill(&world, &["bullpen", "undo"], undoing.mul_f64(random.f64()), || undoable() == 0);
        assert_eq!(state_of(&world, "project"), base, "round {round}");
        assert_eq!(column(&world.json(&["agent", "list"]), "id"), ["ada"]);
        sh(&world, "ada", "git fsck --no-dangling; git log --format=%B | grep -qx Own");
        let now = state_of(&world, "ada");
        if now != work {
            // A merge that was cut short had committed the work and taken in the base, before the one that is undone.
            assert!(is_merge, "round {round}: {now}");
            sh(&world, "ada", "rm base");
            assert_eq!(files_of(&state_of(&world, "ada")), files_of(&work), "round {round}");
            sh(&world, "ada", &format!("git reset -q --hard main~; {MESSY_WORK}"));
        }
    }
}
