//! Terminals under floods, stalls and crashes.

use std::fs;

use bullpen_tests::{World, assert_fits, until};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::sess::Sess;

fn disk_megabytes(world: &World) -> u64 {
    let output = world.output(&["du", "-sm", "../.local/state/bullpen/terminals"], b"");
    String::from_utf8_lossy(&output.stdout).split('\t').next().unwrap().parse().unwrap()
}

#[test]
fn what_is_printed_with_no_daemon_is_all_there_and_the_disk_it_takes_is_bounded() {
    let world = World::default();
    let sess =
        Sess::start(&world, "flood", "until test -e go; do sleep 0.1; done; seq -f %0100.0f 400000; exit 7");
    world.kill_daemon();
    world.write("project/go", "");
    until("the keeper to fill up", || disk_megabytes(&world), |size| *size >= 32);
    assert_eq!(world.named("seq").len(), 1);
    assert!(disk_megabytes(&world) <= 33);

    sess.screen("now");
    world.kill_daemon();
    assert_eq!(sess.exit()["exit_code"], 7);
    world.kill_daemon();
    let lines = sess.run(&["obs", "screen", "now", "--scrollback"]);
    assert!(lines == world.run(&["seq", "-f", "%0100.0f", "389972", "400000"]), "{lines:.300}");
    assert!(disk_megabytes(&world) <= 2);
}

#[test]
fn a_stalled_client_holds_up_nobody_and_catches_up() {
    let world = World::default();
    let sess = Sess::start(&world, "flood", "printf ready; read a; seq -f %0100.0f 100000; echo over; cat");
    let (stalled, other) = (sess.attach((120, 30)), sess.attach((120, 30)));
    [&stalled, &other].into_iter().for_each(|tty| tty.expect("ready"));
    let pid = Pid::from_raw(stalled.pid() as i32).unwrap();
    kill_process(pid, Signal::STOP).unwrap();
    other.press("\r");
    other.expect("100000\nover");
    kill_process(pid, Signal::CONT).unwrap();
    until("the same screen", || stalled.screen(), |screen| *screen == other.screen());
    assert!(stalled.written().len() < 1 << 20);
}

#[test]
fn one_terminal_takes_keys_while_another_floods_and_so_does_the_flood() {
    let world = World::default();
    let (flood, quiet) = (Sess::start(&world, "flood", "yes"), Sess::recorder(&world, "quiet", ""));
    flood.wait("^y$");
    quiet.enter("hello");
    quiet.expect_recorded("hello\r");
    flood.key("ctrl_c");
    assert_eq!(flood.exit()["exit_code"], 130);
}

#[test]
fn binary_output_and_endless_sequences_take_bounded_memory() {
    let world = World::default();
    let mut random = fastrand::Rng::with_seed(5);
    world.write("project/noise", Vec::from_iter((0..4 << 20).map(|_| random.u8(..))));
    let endless =
        |start: &str| format!(r"printf '{start}'; head -c 70M /dev/zero | tr '\0' 1; printf '\030';");
    let script = [r"\033]0;", r"\033P", r"\033["].map(endless).concat();
    let sess = Sess::start(
        &world,
        "noise",
        &format!(r"stty -echo; cat noise; printf '\030\033c'; {script} printf '\033cover'"),
    );
    assert_fits(&sess.exit(), json!({"exit_code": 0, "text": "over"}));
    let status = fs::read_to_string(format!("/proc/{}/status", world.daemon_pid())).unwrap();
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<u64>().ok());
    assert!(peak.unwrap() < 100 << 10, "{peak:?} KiB");
}

#[test]
fn a_program_that_never_reads_refuses_input_and_can_still_be_killed() {
    let world = World::default();
    let sess = Sess::start(&world, "deaf", "stty raw -echo; printf ready; sleep 900");
    sess.wait("ready");
    world.write("project/long", "x".repeat(200_000));
    sess.run(&["act", "send", "text", "--file=long"]);
    assert!(sess.refused(&["act", "send", "text", "--file=long"]).contains("does not read its input"));
    sess.run(&["sess", "kill"]);
}

#[test]
fn a_lost_keeper_ends_its_terminal_and_a_broken_file_costs_only_its_own() {
    let world = World::default();
    let sess = Sess::start(&world, "lost", "echo last words; cat");
    sess.wait("words");
    world.kill_daemon();
    world.named("bullpen-keeper").into_iter().for_each(|pid| kill_process(pid, Signal::KILL).unwrap());
    world.write(".local/state/bullpen/terminals/broken/record.json", "{\"id");
    assert_fits(&sess.exit(), json!({"state": "exited", "exit_code": -1, "text": "last words"}));
    assert!(world.daemon_log().contains("cannot adopt the terminal"));
}
