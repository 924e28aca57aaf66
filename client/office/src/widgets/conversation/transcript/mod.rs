//! A conversation's messages. However long it is, only a few screens of it have widgets.

mod call;
mod column;
mod entries;
mod find;
mod labels;
mod row;
mod rows;
mod selection;
mod stretch;
mod tail;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{CallKind, CallStatus, Delivery, Delta, Message, MessageKind, Role};
use gtk::{gio, glib};

use self::column::Column;
pub use self::find::Find;
use self::rows::Rows;
use self::selection::Selection;
use self::stretch::{PAGE, Stretch, fetch, fetch_around};
use self::tail::Tail;
use crate::link::ChosenLink;
use crate::subject::{Thread, Topic};
use crate::widgets::parts::{self, Placeholder, weakly};

const LINE_PIXELS: i32 = 21;
/// What one step of scrolling adds, which has to fit in a frame.
const STEP_LINES: usize = 14;
/// More is added when fewer screens than this are left.
const SCREENS_AHEAD: f64 = 1.0;

/// The cursor of the top row, and how far below the top of the view that was.
type Position = (u64, i32);
/// Where the reader has left each conversation that they were not following.
pub type Positions = Rc<RefCell<HashMap<Thread, Position>>>;

pub struct Transcript {
    pub widget: gtk::Box,
    link: ChosenLink,
    placeholder: Placeholder,
    column: Column,
    latest: gtk::Button,
    tail: Rc<Tail>,
    selection: Rc<Selection>,
    positions: Positions,
    thread: RefCell<Option<Thread>>,
    /// The cursor of the message that the next thread is to open at.
    hit: Cell<Option<u64>>,
    /// The next thread opens at its end, wherever the reader has left it.
    wants_end: Cell<bool>,
    /// Its agent's worktree is being set up, and no message is sent before that ends.
    awaits_setup: Cell<bool>,
    stretch: RefCell<Stretch>,
    rows: RefCell<Rows>,
    /// It counts the jumps, so that a page which was asked for before one is not used after it.
    visit: Cell<u64>,
    is_sliding: Cell<bool>,
}

impl Transcript {
    pub fn new(link: ChosenLink, positions: Positions) -> Rc<Self> {
        let latest =
            parts::icon_button("go-bottom-symbolic", "Show latest messages", &["circular", "osd", "latest"]);
        latest.set_halign(gtk::Align::End);
        latest.set_valign(gtk::Align::End);
        let (column, tail) = (Column::new(), Tail::new(link.clone()));
        tail.widget.set_parent(&column);
        let scroller = gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never).vexpand(true);
        let view = gtk::Overlay::builder()
            .child(&scroller.propagate_natural_height(true).child(&column).build())
            .build();
        view.add_overlay(&latest);
        let placeholder = Placeholder::instead_of(&view);
        let (thread, hit, wants_end, awaits_setup, stretch, rows, visit, is_sliding) = Default::default();
        let transcript = Rc::new(Self {
            widget: parts::column(0, &[placeholder.widget.upcast_ref(), view.upcast_ref()]),
            selection: Selection::new(&column),
            link,
            placeholder,
            column,
            latest,
            tail,
            positions,
            thread,
            hit,
            wants_end,
            awaits_setup,
            stretch,
            rows,
            visit,
            is_sliding,
        });
        transcript.latest.connect_clicked(weakly(&transcript, Self::go_to_end));
        let position = transcript.column.position();
        position.connect_value_changed(weakly(&transcript, Self::slide_soon));
        position.connect_changed(weakly(&transcript, Self::slide_soon));
        let actions = gio::SimpleActionGroup::new();
        parts::add_action(&actions, "hold", &transcript, |transcript| transcript.column.set_follows(false));
        transcript.column.insert_action_group("transcript", Some(&actions));
        transcript
    }

    /// Puts away what it shows. The next thread opens at the last message before the cursor `hit`, unless that is zero.
    pub fn close(&self, hit: u64) {
        if let Some(thread) = self.thread.take().filter(|_| !self.rows.borrow().all.is_empty()) {
            match self.position() {
                Some(position) => self.positions.borrow_mut().insert(thread, position),
                None => self.positions.borrow_mut().remove(&thread),
            };
        }
        self.hit.set(hit.checked_sub(1));
        self.wants_end.set(false);
        self.visit.set(self.visit.get() + 1);
        self.stretch.take();
        self.tail.close();
        self.selection.clear();
        self.show_end();
        self.placeholder.loading();
    }

    fn position(&self) -> Option<Position> {
        let (widget, below) =
            self.column.rows_in_sight().into_iter().next().filter(|_| !self.column.follows())?;
        let rows = self.rows.borrow();
        Some((rows.all.iter().find(|row| row.widget == widget)?.first().cursor, below))
    }

    pub async fn load(&self, topic: &Topic) {
        let thread = topic.thread();
        if self.thread.borrow().is_some() && *self.thread.borrow() != thread {
            self.close(0);
        }
        self.thread.replace(thread.clone());
        let is_first = self.stretch.borrow().messages.is_empty();
        let left_at = thread.as_ref().and_then(|thread| self.positions.borrow().get(thread).copied());
        let left_at = left_at.filter(|_| !self.wants_end.get());
        let loading = async {
            self.tail.follow(thread.as_ref()).await?;
            match (self.hit.get(), left_at) {
                (Some(hit), _) => self.go_to_hit(hit).await?,
                (None, Some(position)) if is_first => self.go_to(position).await?,
                _ => self.load_latest().await?,
            }
            self.hit.take();
            anyhow::Ok(())
        };
        match loading.await {
            Err(error) => self.placeholder.failed(&error),
            Ok(()) if self.stretch.borrow().messages.is_empty() && self.tail.is_empty() => {
                let advice = match topic.session {
                    _ if self.awaits_setup.get() => "It starts once its worktree is set up.".to_owned(),
                    Some(_) => "The first prompt appears here.".to_owned(),
                    None => format!(
                        "Your first message starts {} in {}.",
                        self.link.get().program(topic.program()).title,
                        topic.home.shorten(topic.folder())
                    ),
                };
                self.placeholder.empty(("chat-message-new-symbolic", "No Messages Yet", &advice));
            }
            Ok(()) => self.placeholder.hide(),
        }
    }

    /// Nothing tells of a command's output, so whoever shows it has to ask again.
    pub fn has_running_command(&self) -> bool {
        let is_running =
            |call: &Message| (call.call_kind, call.status) == (CallKind::Command, CallStatus::Running);
        self.column.is_mapped() && self.rows.borrow().all.iter().any(|row| is_running(row.last()))
    }

    /// Returns whether that is news.
    pub fn set_awaits_setup(&self, awaits: bool) -> bool {
        self.awaits_setup.replace(awaits) != awaits
    }

    pub fn show_deliveries(&self, deliveries: Vec<Delivery>) {
        self.tail.set_deliveries(deliveries);
        self.show_tail();
    }

    pub fn hear_delta(&self, delta: &Delta) {
        if self
            .thread
            .borrow()
            .as_ref()
            .is_some_and(|thread| thread.session == delta.session && thread.run.is_none())
        {
            self.tail.redraw_soon();
            self.placeholder.hide();
        }
    }

    pub fn turn_page(&self, pages: f64) {
        self.column.scroll_by(pages * self.column.position().page_increment());
    }

    /// For a conversation that has just been opened, and may not have loaded yet.
    pub fn open_at_end(self: &Rc<Self>) {
        self.wants_end.set(true);
        self.go_to_end();
    }

    pub fn go_to_end(self: &Rc<Self>) {
        if self.has_end() {
            return self.column.set_follows(true);
        }
        let transcript = self.clone();
        parts::attempt(&self.widget, async move {
            transcript.visit.set(transcript.visit.get() + 1);
            if let Some(page) =
                transcript.ask(async |client, thread| fetch(client, thread, 0, PAGE).await).await?
            {
                transcript.stretch.borrow_mut().add_later(page, 0);
                transcript.show_end();
            }
            Ok(())
        });
    }

    /// The user's last prompt before this cursor, with its own cursor.
    pub async fn prompt_before(&self, mut cursor: u64) -> Result<Option<(u64, String)>> {
        let is_prompt = |one: &Message| (one.kind, one.role) == (MessageKind::Text, Role::User);
        while let Some(page) =
            self.ask(async |client, thread| fetch(client, thread, cursor, PAGE).await).await?
        {
            match (page.messages.into_iter().rfind(is_prompt), page.before) {
                (None, Some(before)) => cursor = before,
                (found, _) => return Ok(found.map(|prompt| (prompt.cursor, prompt.text))),
            }
        }
        Ok(None)
    }

    /// It gives `None` if there is no transcript, or the view has jumped meanwhile.
    async fn ask<T>(
        &self,
        call: impl AsyncFnOnce(&bullpen_dbus::Client, &Thread) -> Result<T>,
    ) -> Result<Option<T>> {
        let (Some(thread), visit) = (self.thread.borrow().clone(), self.visit.get()) else { return Ok(None) };
        let answer = call(&self.link.client()?, &thread).await?;
        Ok((self.visit.get() == visit).then_some(answer))
    }

    async fn load_latest(&self) -> Result<()> {
        let limit = self.stretch.borrow().refresh_limit();
        if self.stretch.borrow().end != 0 {
            return Ok(());
        }
        let Some(page) = self.ask(async |client, thread| fetch(client, thread, 0, limit).await).await? else {
            return Ok(());
        };
        let mut stretch = self.stretch.borrow_mut();
        let is_fresh = stretch.messages.is_empty() || !stretch.meets(&page);
        match stretch.messages.last().map(|last| last.cursor) {
            // So much has come that there is a gap, which is filled when the reader gets there.
            Some(last) if is_fresh && !self.column.follows() && page.before > Some(last) => {
                stretch.end = last + 1
            }
            _ => stretch.add_later(page, 0),
        }
        let is_lost = stretch.within(self.rows.borrow().cursors.clone()).is_empty();
        let starts_over = is_lost || (is_fresh && stretch.end == 0);
        drop(stretch);
        if starts_over {
            self.show_end()
        } else {
            self.show_rows()
        }
        Ok(())
    }

    async fn go_to(&self, (cursor, below): Position) -> Result<()> {
        self.visit.set(self.visit.get() + 1);
        if self.stretch.borrow().within(cursor..cursor + 1).is_empty() {
            let around = self.ask(async |client, thread| fetch_around(client, thread, cursor).await).await?;
            let Some((page, end)) = around else { return Ok(()) };
            self.stretch.take();
            self.stretch.borrow_mut().add_later(page, end);
        }
        let (stretch, mut rows) = (self.stretch.borrow(), self.rows.borrow_mut());
        if !rows.cursors.contains(&cursor) {
            rows.cursors = cursor..cursor;
            rows.reach_up(&stretch, 1 + (below.max(0) / LINE_PIXELS) as usize);
            rows.reach_down(&stretch, self.screen_lines() + ((-below).max(0) / LINE_PIXELS) as usize);
        }
        drop((stretch, rows));
        self.show_rows();
        self.rows.borrow().at(cursor).inspect(|row| self.column.hold(&row.widget, below));
        Ok(())
    }

    async fn go_to_hit(&self, cursor: u64) -> Result<()> {
        self.go_to((cursor, 4 * LINE_PIXELS)).await?;
        self.rows.borrow().at(cursor).inspect(|row| row.widget.add_css_class("hit"));
        Ok(())
    }

    fn screen_lines(&self) -> usize {
        (self.widget.height().max(20 * LINE_PIXELS) / LINE_PIXELS) as usize
    }

    fn has_end(&self) -> bool {
        self.stretch.borrow().end == 0 && self.rows.borrow().cursors.end == u64::MAX
    }

    fn show_end(&self) {
        let mut rows = self.rows.borrow_mut();
        rows.cursors = u64::MAX..u64::MAX;
        rows.reach_up(&self.stretch.borrow(), self.screen_lines());
        drop(rows);
        self.column.set_follows(true);
        self.show_rows();
    }

    fn show_rows(&self) {
        let mut rows = self.rows.borrow_mut();
        if self.column.follows() {
            rows.trim(false);
            let first = self.stretch.borrow().index_of(rows.cursors.start).checked_sub(2 * PAGE);
            let kept = first.map(|first| self.stretch.borrow().messages[first].cursor);
            kept.inspect(|kept| self.stretch.borrow_mut().drop_before(*kept));
        }
        rows.show(&self.stretch.borrow(), &self.column, &self.tail);
        drop(rows);
        self.column.set_has_end(self.has_end());
        self.show_tail();
    }

    fn show_tail(&self) {
        self.tail.leave_out(&self.stretch.borrow().messages);
        self.tail.widget.set_visible(self.has_end());
        self.show_way_back();
        if !self.tail.is_empty() {
            self.placeholder.hide();
        }
    }

    fn show_way_back(&self) {
        self.latest.set_visible(!self.has_end() || (!self.column.follows() && self.column.room().1 > 0.25));
    }

    /// A step at a time, each once the last has been drawn.
    fn slide_soon(self: &Rc<Self>) {
        if self.is_sliding.replace(true) {
            return;
        }
        let transcript = self.clone();
        glib::MainContext::default().spawn_local_with_priority(glib::Priority::DEFAULT_IDLE, async move {
            transcript.show_way_back();
            // The next load tells of a daemon that has gone.
            while transcript.slide().await.unwrap_or(false) {
                parts::next_frame(&transcript.column).await;
            }
            transcript.is_sliding.set(false);
        });
    }

    /// Returns whether it has added anything.
    async fn slide(&self) -> Result<bool> {
        let (above, below) = self.column.room();
        let (first, end, has_earlier) = {
            let stretch = self.stretch.borrow();
            (stretch.first_cursor(), stretch.end, stretch.has_earlier)
        };
        let goes_down = below < SCREENS_AHEAD && !self.has_end();
        let goes_up = above < SCREENS_AHEAD && (has_earlier || self.rows.borrow().cursors.start > first);
        if self.rows.borrow().all.is_empty() || !(goes_down || goes_up) {
            return Ok(false);
        }
        let reach = if goes_down { Rows::reach_down } else { Rows::reach_up };
        if reach(&mut self.rows.borrow_mut(), &self.stretch.borrow(), STEP_LINES) {
            self.rows.borrow_mut().trim(!goes_down && !self.column.follows());
        } else if goes_down && end != 0 {
            let Some((page, later)) =
                self.ask(async |client, thread| fetch_around(client, thread, end).await).await?
            else {
                return Ok(true);
            };
            self.rows.borrow_mut().cursors.end = end;
            self.stretch.borrow_mut().add_later(page, later);
        } else if !goes_down && has_earlier {
            let page = self.ask(async |client, thread| fetch(client, thread, first, PAGE).await).await?;
            let page = page.filter(|_| self.stretch.borrow().first_cursor() == first);
            page.into_iter().for_each(|page| self.stretch.borrow_mut().add_earlier(page));
        } else if !goes_down {
            return Ok(false);
        }
        self.show_rows();
        Ok(true)
    }
}
