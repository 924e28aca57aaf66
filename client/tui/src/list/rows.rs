//! Draws the list.

use bullpen_dbus::{Need, Role};
use bullpen_model::team::Person;
use bullpen_model::words;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::{About, Entry, List};
use crate::clock::Clock;
use crate::keys::{Click, Clicks};
use crate::text::{Lines, Spans, brief, fit, spread};
use crate::theme::{self, BAD, CURSOR, PLAIN, QUIET, STRONG, URGENT};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Slot {
    Heading(usize),
    Title(usize),
    Detail(usize),
}

/// What the lines of an entry say.
struct Row {
    sign: Span<'static>,
    name: String,
    task: String,
    state: Span<'static>,
    since_usec: u64,
    detail: Spans,
}

impl Row {
    fn of(Entry { host, about, .. }: &Entry) -> Self {
        match about {
            About::Person(person) => Self::of_person(person),
            About::Request(request) => Self {
                sign: Span::styled("!", URGENT),
                name: words::on_host(words::or(&request.from, "Request"), host),
                task: String::new(),
                state: brief(Need::Request.word(), URGENT),
                since_usec: request.time_usec,
                detail: vec![brief(&request.summary, PLAIN)],
            },
            About::Hit(hit) => Self {
                sign: Span::styled("“", QUIET),
                name: words::on_host(words::file_name(&hit.cwd), host),
                task: hit.title.clone(),
                state: Span::raw(""),
                since_usec: hit.time_usec,
                detail: vec![
                    brief(if hit.role == Role::User { "You: " } else { "" }, QUIET),
                    brief(&hit.snippet, PLAIN),
                ],
            },
        }
    }

    fn of_person(person: &Person) -> Self {
        let doing = if person.is_idle() && person.detail.is_empty() {
            words::or(&person.branch, words::file_name(&person.repository)).to_owned()
        } else {
            person.doing()
        };
        let style = if person.needs_user() { PLAIN } else { QUIET };
        // A narrow row has room for the first of these only.
        let mut detail = match person.waits() {
            true => vec![brief(&doing, style)],
            false if person.is_stuck => vec![brief(&format!("Failed: {}", person.landing), BAD)],
            false => vec![brief(&words::joined([&person.landing, &doing]), style)],
        };
        if !person.conflict.is_empty() {
            detail.push(brief(&format!(" · {}", person.conflict), BAD));
        }
        let state = if person.needs_user() { person.need.word() } else { person.spoken_state() };
        Self {
            sign: theme::sign_of(person),
            name: person.full_name(),
            task: person.task.clone(),
            state: brief(state, theme::of_need(person.need)),
            since_usec: person.since_usec,
            detail,
        }
    }
}

impl List {
    fn slots(&self, is_compact: bool) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (place, entry) in self.entries.iter().enumerate() {
            if place == 0 || self.entries[place - 1].heading != entry.heading {
                slots.push(Slot::Heading(place));
            }
            slots.push(Slot::Title(place));
            slots.extend((!is_compact).then_some(Slot::Detail(place)));
        }
        slots
    }

    pub fn compact_height(&self) -> usize {
        self.slots(true).len()
    }

    /// A compact list has one line for each entry.
    pub fn lines(&mut self, area: Rect, is_compact: bool, clock: &Clock, clicks: &mut Clicks) -> Lines {
        let (slots, width, height) =
            (self.slots(is_compact), usize::from(area.width), usize::from(area.height));
        let title = slots.iter().position(|slot| *slot == Slot::Title(self.selected)).unwrap_or(0);
        // The line above may be its heading, and the one below shows that there is more.
        let lowest = (title + 3 - usize::from(is_compact)).min(slots.len()).saturating_sub(height).min(title);
        self.scrolled =
            self.scrolled.min(title.saturating_sub(1)).min(slots.len().saturating_sub(height)).max(lowest);

        let mut lines = Lines::new();
        for (slot, row_area) in slots.into_iter().skip(self.scrolled).zip(area.rows()) {
            let (Slot::Heading(place) | Slot::Title(place) | Slot::Detail(place)) = slot;
            let (entry, is_selected) = (&self.entries[place], place == self.selected);
            clicks.add(row_area, Click::Entry(place));
            let Row { sign, name, task, state, since_usec, detail } = Row::of(entry);
            let bar = Span::raw(if is_selected { "▌" } else { " " });
            lines.push(match slot {
                Slot::Heading(_) => fit(vec![brief(&entry.heading, QUIET.bold())], width),
                Slot::Detail(_) => fit([vec![bar, Span::raw("  ")], detail].concat(), width),
                Slot::Title(_) => {
                    let name = brief(&name, if is_selected { CURSOR.bold() } else { STRONG });
                    let mut left = vec![bar, sign, Span::raw(" "), name, Span::raw(" ")];
                    let mut right = vec![brief(&format!("{:>3}", clock.age(since_usec)), QUIET)];
                    if is_compact {
                        left.extend(detail);
                    } else {
                        left.push(brief(&task, PLAIN));
                        right.splice(0..0, [state, Span::raw(" ")]);
                    }
                    spread(left, right, width)
                }
            });
        }
        lines
    }
}
