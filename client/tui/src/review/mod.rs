//! Somebody's changes, on the whole screen: to read, to comment on, and to land.

mod acts;
mod lines;
mod source;

use std::rc::Rc;

use bullpen_dbus::{Review, counted, sums, totals};
use bullpen_model::diff::Scope;
use bullpen_model::diff::rows::DiffRow;
use bullpen_model::link::Link;
use bullpen_model::subject::Subject;
use crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::text::Span;
use tokio::sync::Notify;

use self::source::Source;
use crate::chosen::Chosen;
use crate::commands::{self, Command};
use crate::conversation::heading::of_landing;
use crate::hosts::{Hosts, Task};
use crate::keys::{Click, Clicks, Hint, letter};
use crate::text::{Lines, brief, fit, paragraphs, spread};
use crate::theme::{BAD, CURSOR, PLAIN, QUIET, STRONG};

/// This many rows stay in sight beyond the cursor.
const MARGIN_ROWS: usize = 2;

pub struct Changes {
    name: String,
    /// The id of the work, as it was known at the start.
    review: Option<String>,
    source: Source,
    _task: Task,
    /// Of the last frame: its first row, and how many it had.
    top: usize,
    shown: usize,
}

impl Changes {
    pub fn of(chosen: &Chosen, changed: &Rc<Notify>) -> Option<Self> {
        let thread = chosen.thread();
        let who = match chosen.person().map(|person| &person.subject) {
            Some(Subject::Agent(id) | Subject::Terminal(id)) => id.clone(),
            _ => thread.as_ref()?.session.clone(),
        };
        let (link, run) = (chosen.link.clone(), thread.and_then(|thread| thread.run));
        let source = Source {
            link,
            who,
            run,
            scope: Scope::default(),
            loaded: Rc::default(),
            changed: changed.clone(),
        };
        Some(Self::following(chosen.name(), chosen.review().map(|review| review.id.clone()), source))
    }

    fn following(name: String, review: Option<String>, source: Source) -> Self {
        Self { name, review, _task: Task::spawn(source.clone().follow()), source, top: 0, shown: 1 }
    }

    fn link(&self) -> &Link {
        &self.source.link
    }

    fn review(&self, hosts: &Hosts) -> Option<Review> {
        let loaded = self.source.loaded.borrow();
        let id = self.review.as_ref().unwrap_or(&loaded.diff.head.review);
        hosts
            .everyone
            .team(self.link().host())
            .snapshot
            .reviews
            .iter()
            .find(|review| review.id == *id)
            .cloned()
    }

    /// The work has been merged or discarded, here or elsewhere.
    pub fn is_gone(&self, hosts: &Hosts) -> bool {
        self.review.is_some()
            && hosts.everyone.team(self.link().host()).is_connected
            && self.review(hosts).is_none()
    }

    pub fn select(&mut self, place: usize) {
        let mut loaded = self.source.loaded.borrow_mut();
        loaded.cursor = place.min(loaded.rows.len().saturating_sub(1));
    }

    pub fn step(&mut self, rows: isize) {
        let cursor = self.source.loaded.borrow().cursor;
        self.select(cursor.saturating_add_signed(rows));
    }

    pub fn scroll(&mut self, rows: isize) {
        let last = self.source.loaded.borrow().rows.len().saturating_sub(self.shown);
        self.top = self.top.saturating_add_signed(rows).min(last);
        self.step(rows);
    }

    /// To the next or the previous row that fits. Going forwards, what follows that row is brought into sight.
    fn jump(&mut self, forwards: bool, fits: fn(&DiffRow) -> bool) {
        let loaded = &mut *self.source.loaded.borrow_mut();
        let fits = |place: &usize| fits(&loaded.rows[*place]);
        let found = if forwards {
            (loaded.cursor + 1..loaded.rows.len()).find(fits)
        } else {
            (0..loaded.cursor).rfind(fits)
        };
        if let Some(place) = found {
            loaded.cursor = place;
            let last = loaded.rows.len().saturating_sub(self.shown);
            self.top = self.top.max(place.saturating_sub(self.shown / 3).min(last));
        }
    }

    pub fn take_key(&mut self, key: KeyCode, hosts: &Hosts) -> Option<Command> {
        let page = self.shown.saturating_sub(1).max(1) as isize;
        match key {
            KeyCode::Down | KeyCode::Char('j') => self.step(1),
            KeyCode::Up | KeyCode::Char('k') => self.step(-1),
            KeyCode::PageDown | KeyCode::Char(' ') => self.scroll(page),
            KeyCode::PageUp | KeyCode::Char('b') => self.scroll(-page),
            KeyCode::Home | KeyCode::Char('g') => self.select(0),
            KeyCode::End | KeyCode::Char('G') => self.select(usize::MAX),
            KeyCode::Char(key @ ('n' | 'N')) => self.jump(key == 'n', DiffRow::is_first_change),
            KeyCode::Char(key @ (']' | '[')) => self.jump(key == ']', DiffRow::is_heading),
            KeyCode::Char('w') => {
                let later = Scope::USUAL.into_iter().skip_while(|scope| *scope != self.source.scope).nth(1);
                let source =
                    Source { scope: later.unwrap_or_default(), loaded: Rc::default(), ..self.source.clone() };
                *self = Self::following(self.name.clone(), self.review.clone(), source);
            }
            KeyCode::Char(key @ ('m' | 'X' | 'H' | 'o')) => {
                return Some(commands::for_work(key, self.link(), self.review(hosts).as_ref(), &self.name));
            }
            _ => return self.act(key),
        }
        None
    }

    fn act(&self, key: KeyCode) -> Option<Command> {
        let (source, row) = (&self.source, {
            let loaded = self.source.loaded.borrow();
            loaded.rows.get(loaded.cursor).cloned()
        });
        match key {
            KeyCode::Char('S') => row.map(|_| source.send_comments()),
            KeyCode::Char('D') => row.map(|_| source.mark_reviewed()),
            KeyCode::Enter => source.activate(&row?),
            KeyCode::Char('c') => Some(source.comment(&row?)),
            KeyCode::Char('v') => Some(source.toggle_viewed(&row?)),
            KeyCode::Char('x') => Some(source.remove(&row?)),
            _ => None,
        }
    }

    pub fn hints(&self, hosts: &Hosts) -> Vec<Hint> {
        let (loaded, review) = (self.source.loaded.borrow(), self.review(hosts).unwrap_or_default());
        let (has_rows, comments) = (!loaded.rows.is_empty(), loaded.diff.comments.len() as u64);
        let offers = [
            (true, letter('q', "Back")),
            (review.can_hand_back, letter('H', "Hand Back")),
            (commands::has_output(&review), letter('o', "Output")),
            (has_rows, letter('c', "Comment")),
            (comments > 0, letter('S', &format!("Send {}", counted(comments, "Comment")))),
            (review.is_worktree, letter('m', "Merge")),
            (has_rows, letter('n', "Next Change")),
            (has_rows, letter('D', "Reviewed")),
            (true, letter('w', "Since…")),
        ];
        offers.into_iter().filter(|(fits, _)| *fits).map(|(_, hint)| hint).collect()
    }

    pub fn heading(&self, hosts: &Hosts, width: usize) -> Lines {
        let loaded = self.source.loaded.borrow();
        let (files, added, removed) = sums(&loaded.diff.files);
        let title =
            vec![brief(&self.name, STRONG), brief(&format!(" · {}", self.source.scope.title()), PLAIN)];
        let counts = if files == 0 { String::new() } else { totals(files, added, removed) };
        let mut lines = vec![spread(title, vec![brief(&counts, PLAIN)], width)];
        lines.extend(self.review(hosts).map(|review| of_landing(&review, width)).unwrap_or_default());
        lines.extend(paragraphs(&loaded.diff.head.notes.join(" "), QUIET, width));
        lines.extend(paragraphs(&loaded.failure, BAD, width));
        lines
    }

    /// The file that the first row in sight belongs to.
    pub fn top_file(&self) -> String {
        let loaded = self.source.loaded.borrow();
        loaded
            .rows
            .get(self.top)
            .filter(|row| !row.is_heading())
            .map(|row| row.file.path.clone())
            .unwrap_or_default()
    }

    pub fn lines(&mut self, hosts: &Hosts, area: Rect, clicks: &mut Clicks) -> Lines {
        let (width, height) = (usize::from(area.width).saturating_sub(1), usize::from(area.height));
        let loaded = self.source.loaded.borrow();
        if loaded.rows.is_empty() {
            let (title, advice) =
                self.source.scope.emptiness(self.review(hosts).is_some_and(|one| one.files > 0));
            return match (loaded.failure.is_empty(), loaded.is_there) {
                (false, _) => Lines::new(),
                (true, true) => paragraphs(&format!("{title}. {advice}"), QUIET, width),
                (true, false) => paragraphs("Loading…", QUIET, width),
            };
        }
        // Rows differ in height, so the lowest first row that shows the cursor is found by going up from there.
        let (mut lowest, mut used) = ((loaded.cursor + MARGIN_ROWS + 1).min(loaded.rows.len()), 0);
        while lowest > 0 {
            used += lines::of_row(&loaded.rows[lowest - 1], width).len();
            if used > height {
                break;
            }
            lowest -= 1;
        }
        self.top = self.top.min(loaded.cursor.saturating_sub(MARGIN_ROWS)).max(lowest.min(loaded.cursor));

        let (mut shown, mut areas) = (Lines::new(), area.rows());
        self.shown = 0;
        for (place, row) in loaded.rows.iter().enumerate().skip(self.top) {
            if shown.len() >= height {
                break;
            }
            self.shown += 1;
            for (mut line, area) in lines::of_row(row, width).into_iter().zip(&mut areas) {
                clicks.add(area, Click::DiffRow(place));
                if let Some(margin) = line.spans.first_mut().filter(|_| place == loaded.cursor) {
                    margin.style = CURSOR;
                }
                line.spans.insert(0, Span::raw(if place == loaded.cursor { "▌" } else { " " }));
                shown.push(fit(line.spans, width + 1));
            }
        }
        shown
    }
}
