//! One terminal's screen, fed from its spool. All of this may block, and none of it waits.

use std::io::{self, ErrorKind, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use bullpen_base::clock::now_usec;
use bullpen_dbus::{
    Output, ProgramStatus, TERMINAL_BACKGROUND, TERMINAL_FOREGROUND, TerminalKind, TerminalState,
};
use bullpen_keeper::{Exit, Folder, MOST_SEGMENTS, RING_TO_RESIZE, SEGMENT_BYTES, reply_frame};
use bullpen_screen::{Colors, Effects, Pulse, Reply, Screen, Size, Status};

use super::backlog::Backlog;
use super::record::Record;
use super::spool::{self, Checkpoint};
use crate::supervise;

const COLORS: Colors = Colors { foreground: TERMINAL_FOREGROUND, background: TERMINAL_BACKGROUND };
/// A key for this terminal waits for one batch at most.
const BATCH_BYTES: u64 = 128 << 10;
/// Half of what the keeper lets pile up, so that the child does not wait for a save.
const SAVE_EVERY_BYTES: u64 = MOST_SEGMENTS * SEGMENT_BYTES / 2;
/// A longer replay goes without its scrollback. It is well within what a D-Bus message may hold.
const LONGEST_REPLAY: usize = 32 << 20;

/// What can be known without waiting for the engine.
#[derive(Clone, PartialEq)]
pub struct Summary {
    pub record: Record,
    /// How much of the output is on the screen.
    pub offset: u64,
    /// It moves whenever there is news for viewers.
    pub cursor: u64,
    pub pulse: Pulse,
    pub status: Option<Status>,
    /// Counts the reports that came live, and not from catching up.
    pub reports: u64,
    pub has_reported_since_input: bool,
    /// Before any input, it is the time at which this daemon met the terminal.
    pub last_input: Instant,
}

pub struct Engine {
    folder: Folder,
    summary: Summary,
    /// `None` while it sleeps on disk.
    screen: Option<Screen>,
    /// How far it was scrolled back when it went to sleep.
    scrolled_lines: usize,
    /// The start of a sequence or a character, which follows the offset.
    unfinished: Vec<u8>,
    saved_offset: u64,
    backlog: Backlog,
}

impl Engine {
    pub fn new(folder: Folder, record: Record, has_just_started: bool) -> Self {
        let summary = Summary {
            record,
            offset: 0,
            cursor: 0,
            pulse: Pulse::new(Instant::now(), has_just_started),
            status: None,
            reports: 0,
            has_reported_since_input: false,
            last_input: Instant::now(),
        };
        Self {
            folder,
            summary,
            screen: None,
            scrolled_lines: 0,
            unfinished: Vec::new(),
            saved_offset: 0,
            backlog: Backlog::new(),
        }
    }

    pub fn summary(&mut self) -> &Summary {
        let Summary { record: Record { terminal, .. }, status, cursor, .. } = &mut self.summary;
        if let Some(screen) = &self.screen {
            *status = screen.status().filter(|_| terminal.is_running()).cloned();
        }
        terminal.status = status
            .as_ref()
            .map(|status| ProgramStatus::from_name(status.activity.as_str()))
            .unwrap_or_default();
        terminal.status_message = status.as_ref().map(|status| status.message.clone()).unwrap_or_default();
        *cursor = self.backlog.end();
        &self.summary
    }

    /// With a full disk the change holds until the daemon ends.
    pub fn change(&mut self, change: impl FnOnce(&mut Record)) {
        change(&mut self.summary.record);
        self.summary.record.save(&self.folder).unwrap_or_else(|error| self.warn(&error));
    }

    /// `title` has no control characters.
    pub fn set_title(&mut self, title: String, is_sessions: bool) {
        self.change(|record| (record.terminal.title, record.has_sessions_title) = (title, is_sessions));
        if self.backlog.bytes.is_some() {
            let sequence = self.title_sequence();
            if let Some(bytes) = &mut self.backlog.bytes {
                bytes.extend(sequence.as_bytes());
            }
            self.backlog.trim();
        }
    }

    fn title_sequence(&mut self) -> String {
        let programs = self.screen().title().to_owned();
        let Record { terminal, has_sessions_title, .. } = &self.summary.record;
        format!(
            "\x1b]2;{}\x07",
            if *has_sessions_title || programs.is_empty() { &terminal.title } else { &programs }
        )
    }

    pub fn is_awake(&self) -> bool {
        self.screen.is_some()
    }

    pub fn screen(&mut self) -> &mut Screen {
        let screen = self.screen.take().unwrap_or_else(|| self.wake());
        self.screen.insert(screen)
    }

    fn wake(&mut self) -> Screen {
        let size = self.summary.record.size();
        let checkpoint = Checkpoint::load(&self.folder).unwrap_or_else(|error| {
            if error.kind() != ErrorKind::NotFound {
                self.warn(&error);
            }
            Checkpoint::new(spool::first_offset(&self.folder), size, String::new())
        });
        (self.summary.offset, self.saved_offset) = (checkpoint.offset, checkpoint.offset);
        self.unfinished.clear();
        let mut screen = restore(&checkpoint);
        screen.resize(size);
        screen.scroll_up_by(std::mem::take(&mut self.scrolled_lines));
        screen
    }

    /// Takes in all that the program wrote while no daemon ran.
    pub fn catch_up(&mut self) {
        for _ in 0..=MOST_SEGMENTS * SEGMENT_BYTES / BATCH_BYTES {
            if !self.pump() {
                break;
            }
        }
        (self.summary.reports, self.summary.has_reported_since_input) = (0, false);
        if let Some(screen) = &self.screen {
            self.summary.pulse.note_output(Instant::now(), screen, false);
        }
        // The last daemon may have died before it rang.
        spool::remove_segments_before(&self.folder, self.saved_offset / SEGMENT_BYTES);
        self.tell_size();
    }

    /// Takes one batch of output, and returns whether more may follow at once.
    pub fn pump(&mut self) -> bool {
        if self.summary.record.terminal.pid == 0
            && let Some((keeper, pid)) = self.folder.pids()
        {
            self.change(|record| (record.keeper, record.terminal.pid) = (keeper, pid));
        }
        self.screen();
        let mut bytes = std::mem::take(&mut self.unfinished);
        let (held, start) = (bytes.len(), self.summary.offset);
        let read = spool::read(&self.folder, start + held as u64, BATCH_BYTES, &mut bytes);
        let is_behind = read.inspect_err(|error| self.warn(error)).unwrap_or(false);
        let taken = if bytes.len() > held { self.feed(&bytes) } else { 0 };
        (self.summary.offset, self.unfinished) = (start + taken as u64, bytes[taken..].to_vec());
        if self.is_overdue() {
            self.save();
        }
        is_behind
    }

    fn feed(&mut self, bytes: &[u8]) -> usize {
        let hides_title = self.summary.record.has_sessions_title;
        let mut effects = Effects { shown: self.backlog.bytes.take(), hides_title, ..Effects::default() };
        let (screen, size) = (&mut self.screen, self.summary.record.size());
        // No output may take the daemon down, or come back to do so at each start.
        let fed = catch_unwind(AssertUnwindSafe(|| Some(screen.as_mut()?.feed(bytes, &mut effects))));
        self.backlog.bytes = effects.shown;
        self.backlog.trim();
        let (Ok(Some(taken)), Some(screen)) = (fed, &self.screen) else {
            self.screen = Some(Screen::new(size, COLORS));
            self.backlog.reset();
            return bytes.len();
        };
        self.summary.pulse.note_output(Instant::now(), screen, effects.has_text);
        self.summary.reports += effects.reports;
        self.summary.has_reported_since_input |= effects.reports > 0;
        // A program that asks and never reads goes without.
        let _ = self.answer(&effects.replies);
        taken
    }

    fn answer(&self, replies: &[Reply]) -> io::Result<()> {
        if replies.is_empty() {
            return Ok(());
        }
        let mut input = supervise::open_to_write(&self.folder.input())?;
        replies.iter().try_for_each(|Reply { offset, text }| {
            input.write_all(&reply_frame(self.summary.offset + *offset as u64, text))
        })
    }

    /// After [`Engine::pump`], this means that the disk is full.
    pub fn is_overdue(&self) -> bool {
        self.summary.offset - self.saved_offset >= SAVE_EVERY_BYTES
    }

    fn save(&mut self) -> bool {
        let (replay, size) = (self.screen().save(), self.summary.record.size());
        let checkpoint = Checkpoint::new(self.summary.offset, size, replay.text);
        if replay.is_trimmed {
            self.screen = Some(restore(&checkpoint));
        }
        let is_saved = checkpoint.save(&self.folder).inspect_err(|error| self.warn(error)).is_ok();
        if is_saved {
            self.saved_offset = checkpoint.offset;
        }
        is_saved
    }

    /// A full scrollback is tens of megabytes in memory, and about one on disk.
    pub fn is_worth_sleeping(&self) -> bool {
        self.screen.as_ref().is_some_and(|screen| {
            screen.scrollback_lines() > 0
                || screen.is_alternate()
                || !self.summary.record.terminal.is_running()
        })
    }

    pub fn sleep(&mut self) {
        let scrolled_lines = self.screen.as_ref().map_or(0, Screen::scrolled_lines);
        if self.is_worth_sleeping() && self.save() {
            (self.screen, self.scrolled_lines) = (None, scrolled_lines);
            self.backlog.reset();
        }
    }

    pub fn note_input(&mut self, submits: bool) {
        self.summary.pulse.note_input(Instant::now(), submits);
        (self.summary.has_reported_since_input, self.summary.last_input) = (false, Instant::now());
    }

    pub fn resize(&mut self, size: Size) {
        if size == self.summary.record.size() {
            return;
        }
        // What was written for the old size is drawn at that size, now and after a restart.
        self.pump();
        self.screen().resize(size);
        self.change(|record| {
            (record.terminal.columns, record.terminal.rows) = (size.columns.into(), size.rows.into())
        });
        self.tell_size();
        self.save();
        self.backlog.reset();
        self.summary.pulse.note_input(Instant::now(), false);
    }

    fn tell_size(&self) {
        let Size { columns, rows } = self.summary.record.size();
        supervise::ring(
            &self.folder,
            &[&[RING_TO_RESIZE][..], &columns.to_le_bytes(), &rows.to_le_bytes()].concat(),
        );
    }

    /// `None` if nothing follows `cursor` yet.
    pub fn read(&mut self, cursor: u64, with_scrollback: bool) -> Option<Output> {
        let terminal = &self.summary.record.terminal;
        let (columns, rows, is_last) = (terminal.columns, terminal.rows, !terminal.is_running());
        let exit_code = terminal.exit_code;
        let (text, is_replay) = match self.backlog.since(cursor) {
            Some([]) if !is_last => return None,
            Some(bytes) => (String::from_utf8_lossy(bytes).into_owned(), false),
            None => {
                let whole = Some(self.screen().replay(with_scrollback).text)
                    .filter(|text| text.len() <= LONGEST_REPLAY);
                (whole.unwrap_or_else(|| self.screen().replay(false).text) + &self.title_sequence(), true)
            }
        };
        Some(Output { text, cursor: self.backlog.follow(), is_replay, columns, rows, is_last, exit_code })
    }

    /// The keeper has gone, and all of the output is on the screen.
    pub fn finish(&mut self) {
        let complaint = supervise::last_words(&self.folder);
        if !complaint.is_empty() {
            self.feed(format!("{}\r\n", bullpen_core::one_line(&complaint)).as_bytes());
        }
        self.screen().forget_status();
        if self.summary.record.terminal.kind == TerminalKind::Agent {
            self.screen().bring_back_last_frame();
            self.backlog.reset();
        }
        let is_saved = self.save();
        let (exit, was_closed) = (self.folder.exit(), supervise::was_told_to_end(&self.folder));
        self.change(|Record { terminal, .. }| {
            terminal.exit_code = exit.map_or(-1, |exit| match exit {
                Exit::Code(code) => code,
                Exit::Signal(signal) => 128 + signal,
            });
            terminal.state = if was_closed || terminal.kind != TerminalKind::Command {
                TerminalState::Closed
            } else {
                TerminalState::Exited
            };
            (terminal.pid, terminal.ended_usec) = (0, now_usec());
        });
        supervise::remove_fifos(&self.folder);
        if is_saved {
            spool::remove_segments_before(&self.folder, u64::MAX);
        }
    }

    fn warn(&self, error: &io::Error) {
        tracing::warn!("the terminal in {}: {error}", self.folder.0.display());
    }
}

fn restore(checkpoint: &Checkpoint) -> Screen {
    let mut screen = Screen::new(checkpoint.size(), COLORS);
    screen.feed(checkpoint.text.as_bytes(), &mut Effects::default());
    screen
}
