//! The live view of whoever is selected: their latest messages, and below those their request.
//!
//! Until the user scrolls, the view shows the end, or the start of a request that is too long for it.

pub mod heading;
mod markdown;
mod messages;
mod pages;
pub mod request;

use std::rc::Rc;

use bullpen_dbus::{DeltaKind, DetailFormat, MessageKind, Request, Snapshot, State};
use bullpen_model::replies;
use ratatui::text::{Line, Span};
use tokio::sync::Notify;

use self::pages::Pages;
use crate::chosen::Chosen;
use crate::list::About;
use crate::text::{self, Lines, paragraphs, spread};
use crate::theme::{BAD, PLAIN, QUIET, STRONG};

/// The messages, laid out.
#[derive(Default)]
struct Layout {
    /// The version of the pages, and the width.
    made_for: (u64, usize),
    lines: Lines,
    /// The cursor of each message, with its first line.
    starts: Vec<(u64, usize)>,
}

#[derive(Default)]
pub struct Conversation {
    /// Of the entry that is shown, and of its host.
    key: String,
    host: String,
    state: Option<State>,
    pages: Option<Pages>,
    layout: Layout,
    /// A request, the number of its asker's requests and the width, with the lines for those.
    request: Option<((Request, usize, usize), Lines)>,
    /// How many of those lines have been in sight, from the first on.
    seen_lines: usize,
    /// The first line that is shown, once the user has scrolled.
    scrolled: Option<usize>,
    /// Of the last frame: its first line, the last line that could be the first, and its height.
    top: usize,
    end: usize,
    height: usize,
}

pub struct View {
    pub lines: Lines,
    /// The request of which some part is in sight.
    pub request: Option<String>,
}

impl Conversation {
    pub fn follow(&mut self, chosen: &Chosen, changed: &Rc<Notify>) {
        let (thread, state) = (chosen.thread(), chosen.person().map(|person| person.state));
        if self.key == chosen.entry.key && self.pages.as_ref().map(Pages::thread) == thread.as_ref() {
            // A call goes from waiting to running with no new line in the transcript.
            if std::mem::replace(&mut self.state, state) != state {
                self.hear(&self.host, "");
            }
            return;
        }
        let before = if let About::Hit(hit) = &chosen.entry.about { Some(hit.before) } else { None };
        let pages = thread.map(|thread| Pages::follow(chosen.link.clone(), thread, before, changed.clone()));
        *self = Self {
            key: chosen.entry.key.clone(),
            host: chosen.entry.host.clone(),
            state,
            pages,
            ..Self::default()
        };
    }

    /// `session` is empty where any conversation of that host may have changed.
    pub fn hear(&self, host: &str, session: &str) {
        let pages = self.pages.as_ref().filter(|_| self.host == host);
        if let Some(pages) = pages.filter(|pages| session.is_empty() || pages.thread().session == session) {
            pages.refresh();
        }
    }

    pub fn page_lines(&self) -> isize {
        self.height.saturating_sub(2).max(1) as isize
    }

    pub fn scroll(&mut self, lines: isize) {
        self.top = self.top.saturating_add_signed(lines).min(self.end);
        self.scrolled = (self.top < self.end || self.request.is_some()).then_some(self.top);
        if let Some(pages) = self.pages.as_ref().filter(|_| self.top == 0) {
            pages.load_earlier();
        }
    }

    /// How many lines of the command or the arguments in the request have never been in sight.
    pub fn unseen_lines(&self, snapshot: &Snapshot) -> usize {
        let Some(((request, count, width), _)) = &self.request else { return 0 };
        let is_run = matches!(request.format, DetailFormat::Command | DetailFormat::Text)
            && request.parsed_questions().is_empty();
        if is_run {
            request::essence(request, *count, snapshot, *width).len().saturating_sub(self.seen_lines)
        } else {
            0
        }
    }

    pub fn scroll_back(&mut self) {
        self.scrolled = None;
    }

    pub fn view(&mut self, chosen: &Chosen, width: usize, height: usize) -> View {
        self.lay_out_messages(width);
        self.lay_out_request(chosen, width);
        let tail = self.tail(chosen, width);
        let request = self.request.as_ref().map_or(&[][..], |(_, lines)| lines);
        let start = self.layout.lines.len() + tail.len();
        let total = start + request.len();
        (self.end, self.height) = (total.saturating_sub(height), height);
        self.top = self.scrolled.unwrap_or(start).min(self.end);

        let shown = self.layout.lines.iter().chain(&tail).chain(request).skip(self.top).take(height);
        let mut lines = Vec::from_iter(shown.cloned());
        let mut bottom = self.top + height;
        if let Some(last) = lines.last_mut().filter(|_| bottom < total) {
            bottom -= 1;
            let more = format!("↓ {} more lines (Space)", total - bottom);
            *last = spread(vec![Span::styled(more, STRONG.reversed())], Vec::new(), width);
        }
        self.seen_lines = self.seen_lines.max(bottom.saturating_sub(start));
        let request =
            self.request.as_ref().filter(|_| bottom > start).map(|((request, ..), _)| request.id.clone());
        View { lines, request }
    }

    fn lay_out_messages(&mut self, width: usize) {
        let Some(loaded) = self.pages.as_ref().map(Pages::loaded) else { return };
        if self.layout.made_for == (loaded.version, width) {
            return;
        }
        let mut layout = Layout { made_for: (loaded.version, width), ..Layout::default() };
        let mut follows_call = false;
        for message in loaded.page.messages.iter().filter(|message| message.kind != MessageKind::Thinking) {
            layout.starts.push((message.cursor, layout.lines.len()));
            layout.lines.extend(messages::of_message(message, follows_call, width));
            follows_call = message.kind == MessageKind::Tool;
        }
        // The message that the user is reading stays where it is.
        self.scrolled = self.scrolled.and_then(|top| {
            let (cursor, _) = self.layout.starts.iter().rfind(|(_, start)| *start <= top)?;
            let start_in =
                |layout: &Layout| layout.starts.iter().find(|(own, _)| own == cursor).map(|found| found.1);
            Some(start_in(&layout)? + top - start_in(&self.layout)?)
        });
        self.layout = layout;
    }

    fn lay_out_request(&mut self, chosen: &Chosen, width: usize) {
        let (requests, known) = (chosen.requests(), self.request.as_ref().map(|(known, _)| known));
        let Some(first) = requests.first().copied() else {
            if self.request.take().is_some() {
                self.scrolled = None;
            }
            return;
        };
        if known.is_some_and(|(own, count, laid)| (own, *count, *laid) == (first, requests.len(), width)) {
            return;
        }
        if known.is_none_or(|(own, ..)| own.id != first.id) {
            self.scrolled = None;
        }
        self.seen_lines = 0;
        let lines = request::lines(first, requests.len(), &chosen.team.snapshot, width);
        self.request = Some(((first.clone(), requests.len(), width), lines));
    }

    /// What the transcript does not have yet: the reply that is being written, and the messages on their way.
    fn tail(&self, chosen: &Chosen, width: usize) -> Lines {
        let mut lines = Lines::new();
        let mut is_empty = self.pages.is_none();
        if let Some(pages) = &self.pages {
            let loaded = pages.loaded();
            is_empty = loaded.version > 0 && loaded.failure.is_empty() && loaded.page.messages.is_empty();
            for block in pages.stream().borrow().iter().filter(|block| block.kind == DeltaKind::Text) {
                lines.push(Line::default());
                lines.extend(markdown::lines(&block.text, width));
            }
            for delivery in replies::unwritten(chosen.deliveries(), &loaded.page.messages) {
                lines.extend(messages::of_delivery(&delivery, width));
            }
            lines.extend(paragraphs(&loaded.failure, BAD, width));
        }
        match chosen.person() {
            _ if self.request.is_some() => lines.push(Line::default()),
            Some(person) if person.state == State::Waiting => {
                let waits = format!("\nIt waits in its terminal: {}", person.detail);
                lines.extend(paragraphs(&waits, STRONG, width));
            }
            Some(person) if person.state.is_busy() || person.is_out_of_reach => {
                lines.push(Line::default());
                let doing =
                    vec![crate::theme::sign_of(person), Span::raw(" "), text::brief(&person.doing(), PLAIN)];
                lines.push(text::fit(doing, width));
            }
            _ if is_empty && lines.is_empty() => lines.extend(paragraphs("\nNo messages.", QUIET, width)),
            _ => {}
        }
        lines
    }
}
