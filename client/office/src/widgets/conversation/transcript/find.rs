//! Finds words in the whole of a conversation, also where that has no widgets and has not been fetched.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{CallKind, Message, MessageKind};
use gtk::gdk::{self, Key, ModifierType};

use super::column::Column;
use super::stretch::{LONGEST_PAGE, fetch};
use super::{LINE_PIXELS, Transcript, labels};
use crate::ansi::Printed;
use crate::loader::Loader;
use crate::widgets::parts::{self, weakly};
use crate::widgets::roomy::Roomy;

const MATCH: gdk::RGBA = gdk::RGBA::new(0.96, 0.83, 0.18, 0.35);
const PRESENT_MATCH: gdk::RGBA = gdk::RGBA::new(1.0, 0.47, 0.0, 0.5);

pub struct Find {
    pub widget: gtk::SearchBar,
    entry: gtk::SearchEntry,
    count: gtk::Label,
    transcript: Rc<Transcript>,
    /// Each message's cursor and words, in lower case and latest first. They are kept while the bar is open.
    texts: RefCell<Option<Vec<(u64, String)>>>,
    /// Each with its message's cursor and its number within that, latest first.
    matches: RefCell<Vec<(u64, usize)>>,
    present: Cell<usize>,
    searcher: Loader,
}

impl Find {
    pub fn new(transcript: &Rc<Transcript>) -> Rc<Self> {
        let entry =
            gtk::SearchEntry::builder().placeholder_text("Find in this conversation").hexpand(true).build();
        parts::set_spoken(&entry, "Find in Conversation");
        let [earlier, later] = [("go-up-symbolic", "Earlier Match"), ("go-down-symbolic", "Later Match")]
            .map(|(icon, name)| parts::icon_button(icon, name, &["flat"]));
        let count = parts::caption("");
        let row = parts::row(
            6,
            &[entry.upcast_ref(), count.upcast_ref(), earlier.upcast_ref(), later.upcast_ref()],
        );
        let widget = gtk::SearchBar::builder().child(&row).visible(false).search_mode_enabled(true).build();
        let (texts, matches, present, searcher) = Default::default();
        let find = Rc::new(Self {
            widget,
            entry,
            count,
            transcript: transcript.clone(),
            texts,
            matches,
            present,
            searcher,
        });
        find.entry.connect_search_changed(weakly(&find, |find| find.start(Self::search)));
        earlier.connect_clicked(weakly(&find, |find| find.step(1)));
        later.connect_clicked(weakly(&find, |find| find.step(-1)));
        parts::take_keys(&find.entry, &find, |find, key, held| {
            let goes_on = matches!(key, Key::Return | Key::KP_Enter | Key::Up | Key::Down);
            goes_on.then(|| {
                find.step(if key == Key::Down || held == ModifierType::SHIFT_MASK { -1 } else { 1 })
            });
            // The entry would keep this key to itself.
            (key == Key::Escape).then(|| find.widget.activate_action("chat.close-find", None));
            goes_on || key == Key::Escape
        });
        let (weak, selection) = (Rc::downgrade(&find), Rc::downgrade(&transcript.selection));
        transcript.column.set_painter(move |column, snapshot| {
            selection.upgrade().inspect(|selection| selection.paint(snapshot));
            weak.upgrade().inspect(|find| find.paint(column, snapshot));
        });
        find
    }

    pub fn open(&self) {
        self.widget.set_visible(true);
        self.entry.grab_focus();
        self.entry.select_region(0, -1);
    }

    pub fn close(&self) {
        parts::release_focus(&self.widget);
        self.widget.set_visible(false);
        self.searcher.stop();
        self.entry.set_text("");
        self.texts.take();
        self.matches.take();
        self.transcript.column.queue_draw();
    }

    fn start(self: &Rc<Self>, work: impl AsyncFn(&Self) -> Result<()> + 'static) {
        self.searcher.start(self, async move |find| {
            work(find).await.unwrap_or_else(|error| parts::toast(&find.widget, &crate::words::error(&error)));
        });
    }

    fn wanted(&self) -> String {
        self.entry.text().to_lowercase()
    }

    async fn search(&self) -> Result<()> {
        let wanted = self.wanted();
        self.matches.take();
        self.present.set(0);
        if !wanted.is_empty() {
            self.read_news().await?;
            let texts = self.texts.borrow();
            let each = texts.iter().flatten().flat_map(|(cursor, text)| {
                (0..text.matches(&wanted).count()).rev().map(|number| (*cursor, number))
            });
            self.matches.replace(each.collect());
        }
        self.show_present().await
    }

    /// Reads from the end back to what has been read before.
    async fn read_news(&self) -> Result<()> {
        let known = self.texts.borrow().iter().flatten().next().map(|(cursor, _)| *cursor);
        let (mut news, mut before, mut limit) = (Vec::new(), 0, super::PAGE);
        self.count.set_text("…");
        while let Some(page) =
            self.transcript.ask(async |client, thread| fetch(client, thread, before, limit).await).await?
        {
            news.extend(
                page.messages.iter().rev().map(|message| (message.cursor, words_of(message).to_lowercase())),
            );
            let Some(earlier) = page.before.filter(|first| Some(*first) > known) else {
                let old =
                    self.texts.take().into_iter().flatten().filter(|(cursor, _)| Some(*cursor) < page.before);
                self.texts.replace(Some(news.into_iter().chain(old).collect()));
                break;
            };
            (before, limit) = (earlier, LONGEST_PAGE);
        }
        Ok(())
    }

    fn step(self: &Rc<Self>, by: isize) {
        let count = self.matches.borrow().len() as isize;
        if count > 0 {
            self.present.set((self.present.get() as isize + by).rem_euclid(count) as usize);
            self.start(Self::show_present);
        }
    }

    async fn show_present(&self) -> Result<()> {
        let (present, total) =
            (self.matches.borrow().get(self.present.get()).copied(), self.matches.borrow().len());
        self.count.set_text(&match present {
            Some(_) => format!("{} of {total}", total - self.present.get()),
            None if self.wanted().is_empty() => String::new(),
            None => "No match".to_owned(),
        });
        let (Some((cursor, _)), transcript) = (present, &self.transcript) else {
            self.transcript.column.queue_draw();
            return Ok(());
        };
        if !transcript.rows.borrow().cursors.contains(&cursor) {
            transcript.go_to((cursor, 4 * LINE_PIXELS)).await?;
        }
        transcript.column.set_follows(false);
        transcript.rows.borrow().at(cursor).inspect(|row| row.unfold());
        // The first frame begins before its layout.
        for _ in 0..2 {
            parts::next_frame(&transcript.column).await;
        }
        if let Some(area) = self.present_areas().first() {
            let cells = labels::under(&transcript.column).into_iter();
            let tables = cells.filter_map(|cell| cell.ancestor(Roomy::static_type()).and_downcast::<Roomy>());
            HashSet::<Roomy>::from_iter(tables)
                .iter()
                .for_each(|table| table.reveal(area, &transcript.column));
            transcript.column.reveal(area);
        }
        transcript.column.queue_draw();
        Ok(())
    }

    fn areas_in(&self, row: &gtk::Widget) -> Vec<Vec<gtk::graphene::Rect>> {
        let wanted = self.wanted();
        let of_label = |label: gtk::Label| {
            let found = occurrences(&label.text(), &wanted).into_iter();
            Vec::from_iter(found.map(|range| labels::areas(&label, range, &self.transcript.column)))
        };
        labels::under(row).into_iter().flat_map(of_label).collect()
    }

    /// A row may show fewer than its text has, as when one is in the address of a link.
    fn present_areas(&self) -> Vec<gtk::graphene::Rect> {
        let (matches, rows) = (self.matches.borrow(), self.transcript.rows.borrow());
        let Some(row) = matches.get(self.present.get()).and_then(|(cursor, _)| rows.at(*cursor)) else {
            return Vec::new();
        };
        let before =
            matches[self.present.get() + 1..].iter().take_while(|(cursor, _)| *cursor >= row.first().cursor);
        let areas = self.areas_in(row.widget.upcast_ref());
        areas.get(before.count()).or(areas.last()).cloned().unwrap_or_default()
    }

    fn paint(&self, column: &Column, snapshot: &gtk::Snapshot) {
        if !self.matches.borrow().is_empty() {
            for (row, _) in column.rows_in_sight() {
                labels::paint(snapshot, &self.areas_in(&row).concat(), MATCH);
            }
            labels::paint(snapshot, &self.present_areas(), PRESENT_MATCH);
        }
    }
}

/// What its row shows when it is unfolded.
fn words_of(message: &Message) -> String {
    let Message { text, summary, detail, result, answer, .. } = message;
    match message.call_kind {
        _ if message.kind != MessageKind::Tool => text.clone(),
        CallKind::Plan | CallKind::Question | CallKind::Checklist => format!("{detail}\n{answer}"),
        CallKind::Edit => format!("{summary}\n{detail}\n{answer}"),
        CallKind::Command => format!("{detail}\n{}", Printed::new(result).text),
        _ => format!("{summary}\n{detail}\n{result}"),
    }
}

/// `wanted` is in lower case. A letter may have another length in that, so the ranges are found in `text` itself.
fn occurrences(text: &str, wanted: &str) -> Vec<Range<usize>> {
    let (mut lowered, mut origins) = (String::new(), Vec::new());
    for (index, letter) in text.char_indices() {
        lowered.extend(letter.to_lowercase());
        origins.resize(lowered.len(), index);
    }
    origins.push(text.len());
    lowered.match_indices(wanted).map(|(start, found)| origins[start]..origins[start + found.len()]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_is_found_in_any_case_and_marked_in_the_text_as_it_is() {
        let text = "İ Café CAFÉ";
        assert_eq!(
            Vec::from_iter(occurrences(text, "café").into_iter().map(|range| &text[range])),
            ["Café", "CAFÉ"]
        );
    }
}
