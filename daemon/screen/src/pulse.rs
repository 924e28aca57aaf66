//! When a screen has settled. Silence alone does not tell, so the wait depends on what is on it.

use std::time::{Duration, Instant};

use crate::{Activity, Screen};

const AT_A_PROMPT: Duration = Duration::from_millis(250);
/// With the cursor on an empty line, more may follow.
const BETWEEN_LINES: Duration = Duration::from_millis(750);
const AT_A_SPINNER: Duration = Duration::from_millis(1500);
/// For a program that has printed nothing since it started, or since Enter.
const BEFORE_AN_ANSWER: Duration = Duration::from_secs(5);
/// Changes as close as this are one frame.
const FRAME: Duration = Duration::from_millis(50);
/// A clock in a status line is no sign of work.
const SLOWEST_BEAT: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pulse {
    fingerprint: u64,
    /// The last change or input.
    stirred: Instant,
    patience: Duration,
    /// The pauses before the last two frames, and whether there has been a frame since the last input.
    pauses: [Duration; 2],
    has_drawn: bool,
    awaits_answer: bool,
    is_working: bool,
}

impl Pulse {
    pub fn new(now: Instant, has_just_started: bool) -> Self {
        Self {
            fingerprint: 0,
            stirred: now,
            patience: AT_A_PROMPT,
            pauses: Default::default(),
            has_drawn: false,
            awaits_answer: has_just_started,
            is_working: false,
        }
    }

    pub fn note_input(&mut self, now: Instant, submits: bool) {
        (self.stirred, self.pauses, self.has_drawn) = (now, Default::default(), false);
        self.awaits_answer |= submits;
    }

    pub fn note_output(&mut self, now: Instant, screen: &Screen, has_text: bool) {
        self.is_working = screen.status().is_some_and(|status| status.activity == Activity::Working);
        let text = screen.text();
        let fingerprint = screen.fingerprint(&text);
        if std::mem::replace(&mut self.fingerprint, fingerprint) == fingerprint {
            return;
        }
        self.awaits_answer &= !has_text && (text.is_empty() || !screen.is_alternate());
        let pause = now - std::mem::replace(&mut self.stirred, now);
        if std::mem::replace(&mut self.has_drawn, true) && pause > FRAME {
            self.pauses = [self.pauses[1], pause];
        }
        let (cursor, last_line) = (screen.cursor(), text.lines().next_back().unwrap_or_default());
        let cursor_line = text.lines().nth(cursor.row).unwrap_or_default();
        let is_at_prompt = cursor.column > 0 && !cursor_line.is_empty();
        self.patience = if is_spinner(if is_at_prompt { cursor_line } else { last_line }) {
            AT_A_SPINNER
        } else if cursor_line.is_empty() && !screen.is_alternate() {
            BETWEEN_LINES
        } else {
            AT_A_PROMPT
        };
    }

    /// Unless more happens. `None` while the program says that it works.
    pub fn settles_at(&self) -> Option<Instant> {
        let beat = Some(self.pauses[0].min(self.pauses[1])).filter(|beat| *beat < SLOWEST_BEAT);
        let patience = match self.awaits_answer {
            true => BEFORE_AN_ANSWER,
            false => self.patience.max(beat.unwrap_or_default() * 3 / 2),
        };
        (!self.is_working).then_some(self.stirred + patience)
    }
}

fn is_spinner(line: &str) -> bool {
    let is_frame = |word: &str| {
        matches!(word, "|" | "/" | "-" | "\\" | "[|]" | "[/]" | "[-]" | "[\\]")
            || word.starts_with(|first| matches!(first, '⠁'..='⣿' | '◐'..='◓' | '◴'..='◷' | '✢'..='✽'))
    };
    let (first, last) = (line.split_whitespace().next(), line.split_whitespace().next_back());
    // Python's second prompt is three dots, and zsh's ends in a percent sign.
    let trails_off = line != "..." && (line.ends_with("..") || line.ends_with('…'));
    let counts =
        line.strip_suffix('%').is_some_and(|line| line.ends_with(|last: char| last.is_ascii_digit()));
    first.into_iter().chain(last).any(is_frame) || trails_off || counts
}
