use super::*;

fn shown(output: impl AsRef<[u8]>) -> String {
    String::from_utf8(feed(&mut blank(20, 4), output).shown.unwrap()).unwrap()
}

#[test]
fn each_query_is_answered_once_and_reaches_no_viewer() {
    for (query, answer) in [
        ("\x1b[c", "\x1b[?6c"),
        ("\x1b[5n", "\x1b[0n"),
        ("\x1b[6n", "\x1b[1;3R"),
        ("\x1b[18t", "\x1b[8;4;20t"),
        ("\x1b[?2004$p", "\x1b[?2004;2$y"),
        ("\x1b[?u", "\x1b[?0u"),
        ("\x1b]11;?\x07", "\x1b]11;rgb:1010/2020/3030\x07"),
        ("\x1b]7501;?\x1b\\", "\x1b]7501;?\x1b\\"),
    ] {
        let effects = feed(&mut blank(20, 4), format!("ab{query}c"));
        assert_eq!(effects.replies, [Reply { offset: 2 + query.len(), text: answer.to_owned() }]);
        assert_eq!(effects.shown.unwrap(), b"abc");
    }
}

#[test]
fn nothing_that_reads_the_clipboard_or_the_title_is_answered_or_passed_on() {
    for output in ["\x1b]52;c;?\x07", "\x1b[21t", "\x05", "\x1bP$qm\x1b\\", "\x1b]4;1;?\x07", "\x1b[?2031h"] {
        let effects = feed(&mut blank(20, 4), output);
        assert_eq!((effects.replies, effects.shown), (vec![], Some(vec![])), "{output:?}");
    }
    assert_eq!(shown("\u{9d}52;c;?\u{9c}"), "52;c;?");
    assert_eq!(shown(b"\xc2\x1b[c\x9bc"), "\u{fffd}\u{fffd}c");
    assert_eq!(shown("\x1b]2;a\u{9c}\u{9b}cb\x07"), "\x1b]2;acb\x07");
}

#[test]
fn an_endless_sequence_is_skipped_as_it_comes_even_across_a_save() {
    for (start, end) in [("\x1b]0;", "\x07"), ("\x1b[", "m"), ("\x1bP", "\x1b\\")] {
        let (mut screen, output) = (blank(20, 4), format!("a{start}{}", "1".repeat(100_000)));
        assert_eq!(screen.feed(output.as_bytes(), &mut Effects::default()), output.len());
        let mut next = after(screen.save().text);
        feed(&mut next, format!("111{end}b"));
        assert_eq!(next.text(), "ab");
    }
}

#[test]
fn a_save_leaves_out_marks_and_links_without_measure() {
    let marks = after(format!("a{}", "\u{301}".repeat(50_000))).save();
    let link = |number: usize| format!("\x1b]8;;http://{}\x07x", number.to_string().repeat(4000));
    let links = after(String::from_iter((0..19).map(link))).save();
    assert!([marks, links].iter().all(|saved| saved.is_trimmed && saved.text.len() < 10_000));
    assert!(!after(link(1) + "e\u{301}").save().is_trimmed);
}

#[test]
fn a_status_is_the_programs_own_and_outlasts_a_save() {
    let blocked = "\x1b]7501;state=blocked:app=claude-code:kind=permission:msg=YXBwcm92ZSBpdA==\x07";
    let mut screen = after(after(format!("{blocked}\x1b]7501;state=done:id=a1\x07")).save().text);
    let status = screen.status().unwrap();
    assert_eq!(
        (status.activity, &*status.kind, &*status.message),
        (Activity::Blocked, "permission", "approve it")
    );
    assert!(!screen.replay(true).text.contains("7501"));
    feed(&mut screen, "\x1b]7501;state=clear\x07");
    assert_eq!(screen.status(), None);
}

#[test]
fn the_scrollback_is_read_by_the_page_and_holds_its_place() {
    let mut screen = after(String::from_iter((1..=10).map(|line| format!("{line}\r\n"))));
    assert_eq!(screen.scroll(Scroll::Up), "4\n5\n6\n7");
    feed(&mut screen, "11\r\n");
    assert_eq!(screen.text(), "9\n10\n11");
    assert_eq!(screen.scroll(Scroll::Down), "8\n9\n10\n11");
    assert_eq!(screen.scroll(Scroll::Top), "1\n2\n3\n4");
}

#[test]
fn wide_characters_and_tabs_read_as_they_show() {
    let screen = after("a\tb\r\n1234567890123456789春e\u{301}");
    assert_eq!(screen.text(), "a       b\n1234567890123456789\n春e\u{301}");
    assert_eq!(screen.unwrapped_text(0), "a       b\n1234567890123456789春e\u{301}");
}

#[test]
fn the_older_ways_to_the_alternate_screen_and_to_a_reset_work() {
    assert_eq!(after("a\x1b[?47hb\x1b[?47l").text(), "a");
    assert_eq!(after("a\x1b(0\x1b[4h\x1b[!p\rq").text(), "q");
}
