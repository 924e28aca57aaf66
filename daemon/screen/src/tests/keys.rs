use super::*;

#[test]
fn keys_follow_the_programs_modes() {
    let (cursor, kitty, xterm) = ("\x1b[?1h", "\x1b[>1u", "\x1b[>4;2m");
    for (modes, name, bytes) in [
        ("", "arrow_up", "\x1b[A"),
        (cursor, "Up", "\x1bOA"),
        (cursor, "ctrl+arrow-left", "\x1b[1;5D"),
        ("", "Ctrl-C", "\x03"),
        ("", "ctrl_space", "\0"),
        ("", "alt_x", "\x1bx"),
        ("", "G", "G"),
        ("", "-", "-"),
        ("", "shift_tab", "\x1b[Z"),
        ("", "shift_enter", "\r"),
        ("", "f5", "\x1b[15~"),
        (kitty, "enter", "\r"),
        (kitty, "shift_enter", "\x1b[13;2u"),
        (kitty, "escape", "\x1b[27u"),
        (kitty, "ctrl_c", "\x1b[99;5u"),
        (xterm, "shift_enter", "\x1b[27;2;13~"),
        ("\x1b[>1u\x1b[<u", "ctrl_c", "\x03"),
        ("\x1b[?1049h\x1b[>1u\x1b[?1049l", "ctrl_c", "\x03"),
    ] {
        assert_eq!(after(modes).key(Key::named(name).unwrap()), bytes, "{name} after {modes:?}");
    }
    assert!(["", "ctrl_", "arrow", "hyper_a", "\x1b"].iter().all(|name| Key::named(name).is_none()));
    assert!(Key::names().iter().all(|name| Key::named(name).is_some()));
}

#[test]
fn only_several_lines_are_pasted_and_they_cannot_end_the_paste() {
    let asked = after("\x1b[?2004h");
    assert_eq!((asked.typed(":wq"), after("").typed("a\nb")), (":wq".to_owned(), "a\nb".to_owned()));
    assert_eq!(asked.typed("a\x1b[201~\nb"), "\x1b[200~a␛[201~\nb\x1b[201~");
}
