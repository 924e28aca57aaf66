//! `bullpen attach`, seen through another terminal emulator than the daemon's.

use bullpen_tests::{Tty, World, until};
use serde_json::json;

use crate::sess::Sess;

const SIZE: (u16, u16) = (120, 30);

#[test]
fn attaching_replays_all_and_detaching_undoes_it() {
    let world = World::default();
    let drawing = r"\033[?1049h\033[?1;1002;1006;2004h\033[?25l\033[5;7H\033[1;38;2;1;2;3m春 ";
    let sess = Sess::start(
        &world,
        "draw",
        &format!(r"seq 200; printf '{drawing}'; read a; printf '\033[?1049l\033[mback'; cat"),
    );
    sess.wait("春");
    let own = format!(
        "echo mine; stty -g >before; bullpen attach {}; stty -g | cmp - before && echo same; cat",
        sess.name
    );
    let tty = Tty::start(&world, &["/bin/sh", "-c", &own], &[], SIZE);
    let modes = |screen: &vt100::Screen| {
        let has_mouse = screen.mouse_protocol_mode() != vt100::MouseProtocolMode::None;
        [
            screen.alternate_screen(),
            screen.application_cursor(),
            screen.bracketed_paste(),
            screen.hide_cursor(),
            has_mouse,
        ]
    };
    until("the modes", || modes(&tty.emulated()), |modes| *modes == [true; 5]);
    let screen = tty.emulated();
    let cell = screen.cell(4, 6).unwrap();
    assert_eq!((cell.contents(), cell.bold(), cell.fgcolor()), ("春", true, vt100::Color::Rgb(1, 2, 3)));
    assert_eq!(screen.cursor_position(), (4, 9));

    let other = sess.attach(SIZE);
    other.expect("春");
    tty.press("\x1c");
    tty.expect("[detached from draw]\nsame");
    assert_eq!(modes(&tty.emulated()), [false; 5]);
    let mut screen = tty.emulated();
    screen.set_scrollback(usize::MAX);
    assert!(
        screen.contents().split_whitespace().take(4).eq(["mine", "1", "2", "3"]),
        "{}",
        screen.contents()
    );

    other.press("\r");
    other.expect("199\n200\nback");
    other.press("\x04");
    other.expect("[draw exited, with code 0]");
}

#[test]
fn each_query_is_answered_once_however_many_attach_and_whatever_the_daemon_does() {
    let world = World::default();
    let ask = r"printf '\033[c\033[6n\033]52;c;?\007\033]52;c;eA==\007'";
    let script = format!(
        "stty raw -echo; {ask}; (until test -e go; do sleep 0.1; done; {ask}; printf later) & printf ready; cat >asks"
    );
    let sess = Sess::start(&world, "asks", &script);
    let first = "\x1b[?6c\x1b[1;1R";
    sess.wait("ready");
    for mut tty in [sess.attach(SIZE), sess.attach(SIZE)] {
        tty.expect("ready");
        tty.kill();
    }
    let ttys = [sess.attach(SIZE), sess.attach(SIZE)];
    ttys.iter().for_each(|tty| tty.expect("ready"));
    world.kill_daemon();
    world.write("project/go", "");
    ttys.iter().for_each(|tty| tty.expect("readylater"));
    sess.text("end");
    sess.expect_recorded(&format!("{first}\x1b[?6c\x1b[1;6Rend"));
    for query in ["\x1b[c", "\x1b[6n", "\x1b]52"] {
        assert!(ttys.iter().all(|tty| !tty.written().contains(query)), "{query:?}");
    }
}

#[test]
fn whoever_typed_last_sets_the_size_and_all_outlast_a_restart() {
    let world = World::default();
    let program = world.program("bullpen");
    let first =
        Tty::start(&world, &[program.to_str().unwrap(), "terminal", "--detach-key=ctrl_q"], &[], (80, 24));
    world.expect(&["sess", "list"], json!([{"kind": "shell", "columns": 80, "rows": 24}]));
    // Attaching sets the size too, so the first has to be through with that.
    first.expect("project");
    let second = Sess::named(&world, "shell").attach((100, 40));
    world.expect(&["sess", "list"], json!([{"columns": 100}]));
    second.resize(90, 35);
    world.expect(&["sess", "list"], json!([{"columns": 90}]));
    second.press("stty size\r");
    second.expect("35 90");

    world.run(&["bullpen", "restart"]);
    Sess::named(&world, "shell").enter("echo again$((1 + 1))");
    first.expect("again2");
    first.press("stty size; bullpen attach shell\r");
    second.expect("24 80");
    first.expect("you are in shell already");
    first.press("\x11");
    first.expect("[detached from shell]");
    second.press("exit 4\r");
    second.expect("[shell exited, with code 4]");
    assert_eq!(world.run(&["bullpen", "sess", "list"]), "No sessions\n");
}

#[test]
fn a_stopped_daemon_is_not_started_again_by_those_who_were_attached() {
    let world = World::default();
    let tty = Sess::start(&world, "cat", "echo ready; cat").attach(SIZE);
    tty.expect("ready");
    world.run(&["bullpen", "stop", "--force"]);
    tty.expect("[cat exited, with code 129]");
    assert_eq!(world.named("bullpend"), []);
}
