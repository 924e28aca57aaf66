//! The emulator, and the state that it lacks or keeps to itself.

use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use alacritty_terminal::Term;
use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::term::{Config, TermMode};
use alacritty_terminal::vte::ansi::{Processor, Timeout};

use crate::keys::Keyboard;
use crate::lexer::Lexer;
use crate::{Effects, Status};

const SCROLLBACK_LINES: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    /// At least four: with fewer, a row of wide characters cannot be replayed.
    pub columns: u16,
    pub rows: u16,
}

/// What a program is told when it asks, as `0xRRGGBB`.
#[derive(Debug, Clone, Copy)]
pub struct Colors {
    pub foreground: u32,
    pub background: u32,
}

pub struct Screen {
    pub(crate) term: Term<Answers>,
    pub(crate) parser: Processor<Unbuffered>,
    pub(crate) answers: Receiver<String>,
    pub(crate) lexer: Lexer,
    pub(crate) colors: Colors,
    pub(crate) extras: Extras,
    /// Counts those on the last row.
    pub(crate) line_feeds: usize,
    /// The alternate screen as it was last left, painted.
    pub(crate) last_frame: String,
}

/// A reset clears all of it.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Extras {
    /// The rows that scroll, unless all do.
    pub region: Option<Range<u16>>,
    pub is_shifted_out: bool,
    /// The parameter of DECSCUSR.
    pub cursor_style: u16,
    pub keyboard: Keyboard,
    pub title: String,
    pub status: Option<Status>,
}

impl Screen {
    pub fn new(size: Size, colors: Colors) -> Self {
        let (sender, answers) = mpsc::channel();
        let config = Config { scrolling_history: SCROLLBACK_LINES, ..Config::default() };
        let term = Term::new(config, &size, Answers(sender));
        Self {
            term,
            parser: Processor::new(),
            answers,
            lexer: Lexer::Ground,
            colors,
            extras: Extras::default(),
            line_feeds: 0,
            last_frame: String::new(),
        }
    }

    /// Takes a program's output, and returns how much of it. The rest is the start of a sequence or
    /// a character, and has to come again with what follows it.
    pub fn feed(&mut self, bytes: &[u8], effects: &mut Effects) -> usize {
        let mut taken = 0;
        while let Some((token, length)) = self.lexer.next(&bytes[taken..]) {
            taken += length;
            self.dispatch(token, taken, effects);
        }
        taken
    }

    pub fn size(&self) -> Size {
        Size { columns: self.term.columns() as u16, rows: self.term.screen_lines() as u16 }
    }

    pub fn resize(&mut self, size: Size) {
        if size != self.size() {
            self.term.resize(size);
            self.extras.region = None;
        }
    }

    pub fn title(&self) -> &str {
        &self.extras.title
    }

    pub fn status(&self) -> Option<&Status> {
        self.extras.status.as_ref()
    }

    /// For a program that was killed, and so could not take it back itself.
    pub fn forget_status(&mut self) {
        self.extras.status = None;
    }

    pub fn is_alternate(&self) -> bool {
        self.has(TermMode::ALT_SCREEN)
    }

    pub fn scrollback_lines(&self) -> usize {
        self.term.history_size()
    }

    pub(crate) fn has(&self, mode: TermMode) -> bool {
        self.term.mode().contains(mode)
    }

    pub(crate) fn emulate(&mut self, sequence: &[u8]) {
        self.parser.advance(&mut self.term, sequence);
    }
}

impl Dimensions for Size {
    fn total_lines(&self) -> usize {
        self.rows.into()
    }

    fn screen_lines(&self) -> usize {
        self.rows.into()
    }

    fn columns(&self) -> usize {
        self.columns.into()
    }
}

pub(crate) struct Answers(Sender<String>);

impl EventListener for Answers {
    fn send_event(&self, event: Event) {
        if let Event::PtyWrite(answer) = event {
            let _ = self.0.send(answer);
        }
    }
}

/// Holding back a synchronised update is for those who draw it. Here it would be state that no
/// replay has.
#[derive(Default)]
pub(crate) struct Unbuffered;

impl Timeout for Unbuffered {
    fn set_timeout(&mut self, _: Duration) {}

    fn clear_timeout(&mut self) {}

    fn pending_timeout(&self) -> bool {
        false
    }
}
