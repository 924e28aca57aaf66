//! The Messages tab: a stretch of a transcript that slides as the user scrolls, so that a
//! conversation of any length has only a few screens of widgets.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{CallStatus, Client, Delivery, Delta, Message, Page};
use gtk::glib;

use super::message::MessageView;
use super::scroller::Scroller;
use super::tail::Tail;
use crate::link::ChosenLink;
use crate::subject::{Thread, Topic};
use crate::widgets::parts::{self, Placeholder, weakly};

const PAGE: usize = 50;
/// What one step of scrolling adds, which has to fit in a frame or two.
const STEP: usize = 8;
/// More is added when fewer screens than this are left.
const SCREENS_AHEAD: f64 = 1.5;
const MOST_SHOWN: usize = 150;
/// The daemon's limit for one page.
const LONGEST_PAGE: usize = 1000;

pub struct Messages {
    pub widget: gtk::Box,
    link: ChosenLink,
    placeholder: Placeholder,
    scroller: Rc<Scroller>,
    list: gtk::Box,
    earlier: gtk::Button,
    latest: gtk::Button,
    tail: Rc<Tail>,
    thread: RefCell<Option<Thread>>,
    shown: RefCell<Vec<MessageView>>,
    /// Those that the user has scrolled away from, with the nearest last.
    below: RefCell<Vec<Message>>,
    /// The cursor that the stretch ends before, or zero while it ends with the transcript.
    end: Cell<u64>,
    is_sliding: Cell<bool>,
}

impl Messages {
    pub fn new(link: ChosenLink) -> Rc<Self> {
        let earlier = parts::button("Show earlier messages", &["chip"]);
        earlier.set_halign(gtk::Align::Center);
        let latest =
            parts::icon_button("go-bottom-symbolic", "Show latest messages", &["circular", "osd", "latest"]);
        latest.set_halign(gtk::Align::End);
        latest.set_valign(gtk::Align::End);
        let (list, tail) = (parts::column(8, &[]), Tail::new(link.clone()));
        let content = parts::column(8, &[earlier.upcast_ref(), list.upcast_ref(), tail.widget.upcast_ref()]);
        content.add_css_class("messages");
        let scroller = Scroller::new(&content);
        let view = gtk::Overlay::builder().child(&scroller.widget).build();
        view.add_overlay(&latest);
        let placeholder = Placeholder::instead_of(&view);
        let messages = Rc::new(Self {
            widget: parts::column(0, &[placeholder.widget.upcast_ref(), view.upcast_ref()]),
            link,
            placeholder,
            scroller,
            list,
            earlier,
            latest,
            tail,
            thread: RefCell::default(),
            shown: RefCell::default(),
            below: RefCell::default(),
            end: Cell::default(),
            is_sliding: Cell::default(),
        });
        messages.earlier.connect_clicked(weakly(&messages, |messages| {
            messages.spawn(async |this| this.load_earlier(PAGE).await)
        }));
        messages.latest.connect_clicked(weakly(&messages, Self::go_to_end));
        messages.scroller.connect_moved(weakly(&messages, |messages| {
            messages.show_way_back();
            if !messages.is_sliding.replace(true) {
                messages.spawn(async |this| {
                    let slid = this.slide().await;
                    this.is_sliding.set(false);
                    slid
                });
            }
        }));
        messages
    }

    /// `end` is the cursor to end before, or zero for the latest.
    pub fn start_at(&self, end: u64) {
        self.placeholder.loading();
        self.replace_from(0, Vec::new());
        self.below.take();
        self.tail.clear();
        self.thread.replace(None);
        self.end.set(end);
        self.scroller.set_follows(true);
    }

    pub fn go_to_end(self: &Rc<Self>) {
        self.end.set(0);
        self.below.take();
        self.scroller.set_follows(true);
        self.spawn(async |this| this.load_latest(&this.link.client()?).await);
    }

    pub async fn load(&self, client: &Client, topic: &Topic) {
        let thread = topic.thread();
        if self.thread.borrow().is_some() && *self.thread.borrow() != thread {
            self.start_at(0);
        }
        self.thread.replace(thread);
        let loaded = async {
            self.tail.follow(client, topic).await?;
            self.load_latest(client).await
        };
        match loaded.await {
            Err(error) => self.placeholder.failed(&error),
            Ok(()) if self.shown.borrow().is_empty() && self.tail.is_empty() => {
                let advice = match topic.session {
                    Some(_) => "The first prompt appears here.".to_owned(),
                    None => format!(
                        "Your first message starts Claude Code in {}.",
                        topic.home.shorten(topic.folder())
                    ),
                };
                self.placeholder.empty(("chat-message-new-symbolic", "No Messages Yet", &advice));
            }
            Ok(()) => self.placeholder.hide(),
        }
    }

    pub fn show_deliveries(&self, deliveries: Vec<Delivery>) {
        self.tail.set_deliveries(deliveries);
        self.show_tail();
    }

    pub fn add_delta(&self, delta: &Delta) {
        self.tail.add(delta);
        self.show_tail();
    }

    /// Deltas may have been missed, so they are asked for from the start.
    pub fn reconnect(&self) {
        self.tail.clear();
    }

    pub fn turn_page(&self, pages: f64) {
        self.scroller.turn_page(pages);
    }

    fn has_end(&self) -> bool {
        self.end.get() == 0 && self.below.borrow().is_empty()
    }

    fn show_way_back(&self) {
        self.latest
            .set_visible(!self.has_end() || (!self.scroller.follows() && self.scroller.room().1 > 0.25));
    }

    fn show_tail(&self) {
        self.tail.leave_out(self.shown.borrow().iter().map(|view| &view.message));
        self.tail.widget.set_visible(self.has_end());
        self.show_way_back();
        if !self.tail.is_empty() {
            self.placeholder.hide();
        }
    }

    fn spawn(self: &Rc<Self>, load: impl AsyncFnOnce(&Self) -> Result<()> + 'static) {
        let this = self.clone();
        glib::spawn_future_local(async move {
            load(&this).await.unwrap_or_else(|error| this.placeholder.failed(&error))
        });
    }

    async fn slide(&self) -> Result<()> {
        let (above, below) = self.scroller.room();
        if above < SCREENS_AHEAD && !self.scroller.follows() && self.earlier.is_visible() {
            return self.load_earlier(STEP).await;
        }
        if below >= SCREENS_AHEAD || self.below.borrow().is_empty() {
            return Ok(());
        }
        let nearest = {
            let mut below = self.below.borrow_mut();
            let start = below.len().saturating_sub(STEP);
            below.drain(start..).rev().collect()
        };
        self.scroller.set_follows(false);
        self.let_go_of_oldest();
        let count = self.shown.borrow().len();
        self.replace_from(count, nearest);
        self.load_latest(&self.link.client()?).await
    }

    async fn load_latest(&self, client: &Client) -> Result<()> {
        if !self.below.borrow().is_empty() {
            return Ok(());
        }
        // Far enough back to learn how each call that is shown as open has ended.
        let is_open = |message: &Message| matches!(message.status, CallStatus::Running | CallStatus::Waiting);
        let open = self.shown.borrow().iter().rev().rposition(|view| is_open(&view.message));
        let limit = (PAGE + open.unwrap_or(0)).min(LONGEST_PAGE);
        let page = self.page(client, self.end.get(), limit).await?;
        if let Some(page) = page.filter(|_| self.below.borrow().is_empty()) {
            let start = page.messages.first().and_then(|first| self.position_of(first));
            if start.unwrap_or(0) == 0 {
                self.earlier.set_visible(page.before.is_some());
            }
            self.replace_from(start.unwrap_or(0), page.messages);
        } else if self.thread.borrow().is_none() {
            self.earlier.set_visible(false);
        }
        if self.scroller.follows() {
            self.let_go_of_oldest();
        }
        self.show_tail();
        Ok(())
    }

    async fn load_earlier(&self, count: usize) -> Result<()> {
        let first = || self.shown.borrow().first().map_or(0, |view| view.message.cursor);
        let before = first();
        let page = self.page(&self.link.client()?, before, count).await?;
        // A second click, or a new stretch, may have overtaken this one.
        let Some(page) = page.filter(|_| before > 0 && first() == before) else { return Ok(()) };
        self.earlier.set_visible(page.before.is_some());
        let views: Vec<_> = page.messages.into_iter().map(|message| self.view_of(message, None)).collect();
        self.scroller
            .change_top(&self.list, || views.iter().rev().for_each(|view| self.list.prepend(&view.widget)));
        let mut shown = self.shown.take();
        shown.splice(..0, views);
        for far in shown.drain(MOST_SHOWN.min(shown.len())..).rev() {
            self.list.remove(&far.widget);
            self.below.borrow_mut().push(far.message);
        }
        self.shown.replace(shown);
        self.show_tail();
        Ok(())
    }

    /// `None` if there is no transcript, or the view has moved on to another meanwhile.
    async fn page(&self, client: &Client, before: u64, limit: usize) -> Result<Option<Page>> {
        let Some(thread) = self.thread.borrow().clone() else { return Ok(None) };
        let options =
            thread.options().with("limit", limit as u32).with_some("before", (before > 0).then_some(before));
        let page = client.transcript(&thread.session, options).await?;
        Ok((*self.thread.borrow() == Some(thread)).then_some(page))
    }

    /// A row that the user unfolds stays where it is, and pushes the rest down.
    fn view_of(&self, message: Message, earlier: Option<&MessageView>) -> MessageView {
        let view = MessageView::new(message);
        earlier
            .filter(|earlier| earlier.message.cursor == view.message.cursor)
            .inspect(|earlier| view.unfold_like(earlier));
        view.fold.as_ref().map(|fold| {
            fold.connect_expanded_notify(weakly(&self.scroller, |scroller| scroller.set_follows(false)))
        });
        view
    }

    /// A cursor alone would not tell a file from the one that replaced it.
    fn position_of(&self, message: &Message) -> Option<usize> {
        let identity = |message: &Message| (message.cursor, message.time_usec);
        self.shown.borrow().iter().position(|view| identity(&view.message) == identity(message))
    }

    /// Messages that are as they were keep their widgets, with any selection in them.
    fn replace_from(&self, start: usize, messages: Vec<Message>) {
        let mut shown = self.shown.take();
        let mut old = shown.split_off(start).into_iter();
        for message in messages {
            let view = match old.next() {
                Some(same) if same.message == message => same,
                earlier => {
                    let view = self.view_of(message, earlier.as_ref());
                    self.list.insert_child_after(&view.widget, shown.last().map(|above| &above.widget));
                    earlier.inspect(|earlier| self.list.remove(&earlier.widget));
                    view
                }
            };
            shown.push(view);
        }
        old.for_each(|view| self.list.remove(&view.widget));
        self.shown.replace(shown);
    }

    fn let_go_of_oldest(&self) {
        let mut shown = self.shown.take();
        // A page begins with a whole line, so the cut does too.
        let kept_from =
            shown[shown.len().saturating_sub(MOST_SHOWN)..].first().map(|view| view.message.cursor);
        let surplus = shown.iter().take_while(|view| Some(view.message.cursor) < kept_from).count();
        if surplus > 0 {
            self.earlier.set_visible(true);
            self.scroller.change_top(&self.list, || {
                shown.drain(..surplus).for_each(|view| self.list.remove(&view.widget))
            });
        }
        self.shown.replace(shown);
    }
}
