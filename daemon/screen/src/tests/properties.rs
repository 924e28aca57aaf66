use alacritty_terminal::grid::{self, Dimensions};
use alacritty_terminal::index::Line;
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::{Cell, Flags};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::cells;
use crate::pen::Style;

#[derive(Debug, Clone)]
enum Step {
    Print(Vec<u8>),
    Resize(u16, u16),
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "lqk", "a longer run of text", " ", "春", "夏秋冬", "e\u{301}", "\u{301}", "😀",
    "\r", "\n", "\r\n", "\t", "\x08", "\x0e", "\x0f", "\x1b(0", "\x1b(B", "\x1b)0",
    "\x1b7", "\x1b8", "\x1bM", "\x1bD", "\x1bE", "\x1bH", "\x1b=", "\x1b>", "\x1b[!p", "\x1b[3g",
    "\x1b[m", "\x1b[1;3m", "\x1b[2;7;9m", "\x1b[4m", "\x1b[4:3;58;5;9m", "\x1b[31;104m", "\x1b[8;92;43m",
    "\x1b[38;5;200m", "\x1b[48;2;1;2;3m", "\x1b[4h", "\x1b[4l", "\x1b[5 q", "\x1b[6n",
    "\x1b]8;;http://a/;b\x07", "\x1b]8;id=x;file:///c\x1b\\", "\x1b]8;;\x07", "\x1b]0;title\x07",
    "\x1b[>1u", "\x1b[=8;2u", "\x1b[<u", "\x1b[>4;2m", "\x1b]7501;state=working\x07",
];

fn output() -> impl Strategy<Value = Vec<u8>> {
    let mode =
        select(&[1, 6, 7, 25, 47, 1000, 1002, 1003, 1004, 1006, 1007, 1048, 1049, 1049, 2004, 2026][..]);
    let action = select(Vec::from_iter("@ABCDEFGHIJKLMPSTXZbdgr".chars()));
    prop_oneof![
        20 => select(PIECES).prop_map(Vec::from),
        3 => (mode, select(&['h', 'h', 'l'][..])).prop_map(|(mode, to)| format!("\x1b[?{mode}{to}").into()),
        6 => (0..7, 0..14, action).prop_map(|(a, b, action)| format!("\x1b[{a};{b}{action}").into()),
        1 => prop::collection::vec(any::<u8>(), 1..6),
    ]
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let resize = (4..24u16, 1..7u16).prop_map(|(columns, rows)| Step::Resize(columns, rows));
    prop::collection::vec(prop_oneof![40 => output().prop_map(Step::Print), 1 => resize], 0..80)
}

fn played(steps: Vec<Step>) -> Screen {
    let mut screen = blank(12, 5);
    for step in steps {
        match step {
            Step::Print(bytes) => drop(feed(&mut screen, bytes)),
            Step::Resize(columns, rows) => screen.resize(Size { columns, rows }),
        }
        // Two quirks of the emulator that no output can ask for: a cursor outside the region in
        // origin mode, and one that is about to wrap a row that has wrapped already.
        let row = screen.cursor().row as u16;
        if screen.has(TermMode::ORIGIN)
            && screen.extras.region.as_ref().is_some_and(|rows| !rows.contains(&row))
        {
            screen.emulate(b"\x1b[H");
        }
        let grid = screen.term.grid_mut();
        if grid.cursor.input_needs_wrap {
            grid.cursor_cell().flags.remove(Flags::WRAPLINE);
        }
    }
    screen
}

/// All that can be seen of the screen in front, or that decides what the next output does to it.
fn state(screen: &Screen) -> Vec<String> {
    let grid = screen.term.grid();
    let pen = |cell: &Cell| {
        format!("{:?} {:?}", Style::of(cell), cell.hyperlink().map(|link| link.uri().to_owned()))
    };
    let cursor = |cursor: &grid::Cursor<Cell>| {
        let wraps = cursor.input_needs_wrap && cursor.point.column == grid.last_column();
        format!("{:?} {wraps} {:?} {}", cursor.point, cursor.charsets, pen(&cursor.template))
    };
    let mut state = vec![format!("{:?} {:?}", screen.term.mode(), screen.extras), cursor(&grid.saved_cursor)];
    state.push(cursor(&grid.cursor));
    for line in (grid.topmost_line().0..=grid.bottommost_line().0).map(Line) {
        let glyphs = cells::glyphs(cells::row(grid, line));
        state.extend(
            glyphs.map(|one| format!("{line} {:?} {:?} {}", one.character, one.marks(), pen(one.cell))),
        );
        state.push(format!("{line} wraps: {}", cells::is_wrapped(grid, line)));
    }
    state
}

/// Also the tab stops, and the screen behind the alternate one.
fn assert_same(mut a: Screen, mut b: Screen) -> Result<(), TestCaseError> {
    for probe in ["", "\x18\x1b[?1049l", "\x1b[H\x1b[I", "\x1b[I", "\x1b[I"] {
        feed(&mut a, probe);
        feed(&mut b, probe);
        let (a, b) = (state(&a), state(&b));
        prop_assert_eq!(a.iter().zip(&b).find(|(a, b)| a != b), None, "after {:?}", probe);
        prop_assert_eq!(a.len(), b.len());
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn replaying_a_saved_screen_gives_the_same_screen(steps in steps()) {
        let mut original = played(steps);
        let mut copy = Screen::new(original.size(), COLORS);
        let (before, saved) = (state(&original), original.save());
        prop_assume!(!saved.is_trimmed);
        prop_assert_eq!(before, state(&original));
        prop_assert_eq!(feed(&mut copy, saved.text).replies, []);
        assert_same(original, copy)?;
    }

    #[test]
    fn a_viewer_gets_the_same_screen_and_no_query(outputs in prop::collection::vec(output(), 0..80)) {
        let (mut ours, mut viewers) = (blank(12, 5), blank(12, 5));
        let shown = String::from_utf8(feed(&mut ours, outputs.concat()).shown.unwrap()).unwrap();
        prop_assert!(!shown.contains(|c| matches!(c, '\0' | '\u{80}'..='\u{9f}')), "a control character");
        prop_assert_eq!(feed(&mut viewers, shown).replies, []);
        ours.forget_status();
        assert_same(ours, viewers)?;
    }

    #[test]
    fn it_does_not_matter_where_output_is_cut(outputs in prop::collection::vec(output(), 0..60), size in 1..9usize) {
        let (output, mut whole, mut cut) = (outputs.concat(), blank(12, 5), blank(12, 5));
        let (expected, mut replies, mut taken) = (feed(&mut whole, &output).replies, Vec::new(), 0);
        for end in (0..output.len()).step_by(size).chain([output.len()]) {
            let (mut effects, start) = (Effects::default(), taken);
            taken += cut.feed(&output[start..end], &mut effects);
            replies.extend(effects.replies.into_iter().map(|one| Reply { offset: start + one.offset, ..one }));
        }
        prop_assert_eq!(replies, expected);
        assert_same(whole, cut)?;
    }
}
