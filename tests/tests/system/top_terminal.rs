//! What `bullpen top` does with the terminal that it runs in, and with those of others.

use std::thread::sleep;
use std::time::Duration;

use bullpen_tests::{Claude, Tty, World, until};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::own::{bash, send, with_ada};
use crate::repos::session;
use crate::top::Top;

#[test]
fn the_terminal_is_as_it_was_after_a_quit_a_signal_a_crash_and_a_pause() {
    let world = World::default();
    let shell = Tty::start(&world, &["bash", "--norc"], &[("PS1", "ready> ".to_owned())], (80, 24));
    shell.press("ulimit -c 0; before=$(stty -g)\r");
    let expect_restored = |round: usize| {
        until("the first screen", || shell.emulated().alternate_screen(), |is_alternate| !is_alternate);
        shell.press(&format!("[ $(stty -g) = $before ] && echo same-$(({round}))\r"));
        shell.expect(&format!("same-{round}"));
        let screen = shell.emulated();
        assert!(!screen.hide_cursor() && format!("{:?}", screen.mouse_protocol_mode()) == "None");
    };
    for (round, signal) in [Signal::TERM, Signal::INT, Signal::QUIT, Signal::HUP, Signal::ABORT, Signal::SEGV]
        .into_iter()
        .enumerate()
    {
        shell.press("bullpen\r");
        shell.expect("Nobody is in");
        kill_process(world.named("bullpen-top")[0], signal).unwrap();
        expect_restored(round);
    }
    shell.press("bullpen\r");
    shell.expect("Nobody is in");
    shell.press("\x1a");
    expect_restored(10);
    shell.press("fg\r");
    shell.expect("Nobody is in");
    shell.press("q");
    expect_restored(11);
    assert!(world.refused(&["bullpen", "top"]).contains("needs a terminal"));
}

#[test]
fn it_outlives_its_daemon_with_what_was_typed_and_leaves_a_stopped_one_alone() {
    let (world, _model) = with_ada();
    send(&world, "ada", json!([bash("mkfifo one"), {"text": "Made"}]), &[]);
    let top = Top::open(&world, &["bullpen", "top"], (80, 24));
    top.expect("Run this command");
    top.decide("n", "why not");
    top.press("Half a", "› Half a");
    world.kill_daemon();
    world.run(&["bullpen", "restart"]);
    world.run(&["bullpen", "agent", "add", "Bo", "~"]);
    top.expect("○ Bo");
    top.press(" reason\r", "1 done");
    world.expect(&["decisions"], json!([{"detail": "Half a reason"}]));

    world.run(&["bullpen", "stop", "--force"]);
    top.expect("daemon is stopped");
    sleep(Duration::from_secs(1));
    assert_eq!(world.named("bullpend"), []);
    top.press("S", "Made");
}

#[test]
fn it_shows_text_as_text_in_any_size_with_no_colour_and_sleeps_while_nothing_changes() {
    let world = World::default();
    let variables = [("NO_COLOR", "1".to_owned()), ("TERM", "foot".to_owned())];
    let tty = Tty::start(&world, &["bullpen"], &variables, (100, 30));
    tty.expect("Nobody is in");
    let (mut actor, _) = session(&world, "pro\x1b]2;owned\x07ject");
    let hostile = "a\x1b]52;c;b3duZWQ=\x07b\x1b[2Jc\u{9b}31m\u{202e}d 春夏";
    actor.prompt(hostile).unwrap();
    sleep(Duration::from_millis(5));
    actor.say(&format!("{hostile}\n\n```\n{hostile}\n```\nThe end")).unwrap();
    actor.finish_turn().unwrap();
    tty.expect("1 done");
    tty.expect("a␛]52;c;b3duZWQ=␇b␛[2Jc␦31m␦d 春夏");
    let written =
        until("the notification", || tty.written(), |all| all.contains("\x1b]777;notify;Bullpen;pro"));
    assert!(
        ["\x1b]52", "\x1b]2;owned", "\u{9b}", "\u{202e}", "38;5", "48;5"]
            .iter()
            .all(|bad| !written.contains(bad))
    );

    for (columns, rows) in [(2, 2), (3, 40), (200, 2), (20, 6), (100, 30)] {
        tty.resize(columns, rows);
        tty.press("c");
        sleep(Duration::from_millis(100));
        tty.press("\x03?j?d");
        sleep(Duration::from_millis(100));
        tty.press("q");
    }
    tty.expect("The end");

    // The age of the reply changes once a minute, and that may fall into one try.
    let switches = || {
        std::fs::read_to_string(format!("/proc/{}/status", tty.pid()))
            .unwrap()
            .split_once("voluntary")
            .unwrap()
            .1
            .to_owned()
    };
    let is_still = || {
        let before = switches();
        sleep(Duration::from_secs(3));
        switches() == before
    };
    until("three seconds with no wake-up", is_still, |is_still| *is_still);
}

#[test]
fn enter_goes_to_a_terminal_of_ours_or_a_tmux_pane_and_comes_back() {
    let (world, _model) = with_ada();
    world.run(&["bullpen", "agent", "terminal", "ada", "--detach"]);
    world.expect(&["sessions"], json!([{"name": "Ada", "state": "idle"}]));
    let top = Top::open(&world, &["bullpen"], (120, 30));
    top.expect("Enter Terminal");
    top.press("\r", "Claude Code v");
    top.press("typed there", "typed there");
    top.press("\x1c", "? Keys");
    assert!(world.run(&["bullpen", "obs", "screen", "now", "--sess=ada"]).contains("typed there"));

    let socket = world.path("tmp/tmux").display().to_string();
    let claude = Claude::within(&world, &["tmux", "-u", "-S", &socket, "new"], &["-n", "Tam"]);
    claude.expect("❯");
    claude.play(json!([{"text": "From the pane"}]));
    top.expect("1 done");
    top.click("Tam");
    top.expect("s Seen");
    top.tty.press("\r");
    top.expect_no("? Keys");
    top.expect("From the pane");
    top.press("\x02d", "? Keys");
    top.expect_no("1 done");
}

#[test]
fn what_was_typed_and_not_sent_is_kept_when_the_terminal_hangs_up() {
    let (world, _model) = with_ada();
    let top = Top::open(&world, &["bullpen"], (80, 24));
    top.expect("r Reply");
    top.press("rA closed draft\x03cAn open one", "An open one");
    kill_process(world.named("bullpen-top")[0], Signal::HUP).unwrap();
    top.expect("What you had not sent is kept in");
    assert_eq!(
        crate::repos::sh(&world, "", "cat .local/state/bullpen/unsent/*"),
        "An open one\n\nA closed draft"
    );
}
