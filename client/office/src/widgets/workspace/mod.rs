//! The lists and the open conversations, which move between the Office page and the Desk as the user does.

mod desk;
mod sidebar;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use adw::prelude::*;

use self::desk::{Desk, MOST_COLUMNS};
use self::sidebar::{Content, Sidebar};
use super::conversation::{Conversation, Memory, Stand};
use super::lists::Lists;
use super::parts::{self, weakly};
use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::link::LinkEvent;
use crate::settings::Settings;
use crate::subject::Place;

/// A narrower window shows the list or a conversation, and not both.
pub const NARROW: i32 = 680;

/// Where the user is at work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Office,
    Desk,
    /// On the Desk, with the current conversation's terminal alone.
    Large,
    FullScreen,
}

pub struct Workspace {
    pub lists: Lists,
    pub desk: Desk,
    pub sidebar: Sidebar,
    hosts: Hosts,
    settings: Rc<Settings>,
    memory: Memory,
    everyone: RefCell<Rc<AllPeople>>,
    /// From left to right on the Desk.
    columns: RefCell<Vec<Rc<Conversation>>>,
    /// The one that keys and clicks in the list are for.
    current: Cell<usize>,
    /// A column that is there only while it is shown alone, and the one that was current before it.
    visitor: RefCell<Option<(Rc<Conversation>, usize)>>,
    /// Those with windows of their own.
    apart: RefCell<Vec<Rc<Conversation>>>,
    /// A view takes several frames to make, so one that was closed is used again.
    spare: RefCell<Vec<Rc<Conversation>>>,
    stage: Cell<Stage>,
    /// The lists are in front of the current conversation, where there is no room for both.
    is_on_lists: Cell<bool>,
    pub shows_sidebar: Cell<bool>,
    pub shows_list: Cell<bool>,
    width: Cell<i32>,
}

impl Workspace {
    pub fn new(hosts: &Hosts, settings: &Rc<Settings>, office: &gtk::Overlay) -> Rc<Self> {
        let (memory, everyone, columns, current, visitor, apart, spare, stage, is_on_lists, width) =
            Default::default();
        let workspace = Rc::new(Self {
            lists: Lists::new(hosts, settings),
            desk: Desk::new(settings),
            sidebar: Sidebar::new(settings, office),
            hosts: hosts.clone(),
            settings: settings.clone(),
            shows_sidebar: true.into(),
            shows_list: true.into(),
            memory,
            everyone,
            columns,
            current,
            visitor,
            apart,
            spare,
            stage,
            is_on_lists,
            width,
        });
        workspace.lists.connect_tab_changed(weakly(&workspace, |workspace| workspace.arrange()));
        workspace.desk.widget.connect_width(weakly(&workspace, |workspace| workspace.arrange()));
        workspace.spare.replace(vec![workspace.new_view()]);
        workspace
    }

    fn new_view(self: &Rc<Self>) -> Rc<Conversation> {
        let view = Conversation::new(&self.hosts, &self.settings, self.memory.clone());
        let (workspace, own) = (Rc::downgrade(self), Rc::downgrade(&view));
        view.connect_chosen(move || {
            drop(workspace.upgrade().zip(own.upgrade()).inspect(|(workspace, own)| workspace.turn_to(own)))
        });
        // The sidebar makes room for a terminal, once the change is whole.
        view.connect_shows_terminal(weakly(self, |workspace| {
            let workspace = workspace.clone();
            gtk::glib::idle_add_local_once(move || workspace.arrange());
        }));
        view
    }

    fn take_view(self: &Rc<Self>) -> Rc<Conversation> {
        let spare = self.spare.borrow_mut().pop();
        spare.unwrap_or_else(|| self.new_view())
    }

    pub fn current(&self) -> Option<Rc<Conversation>> {
        self.columns.borrow().get(self.current.get()).cloned()
    }

    /// The current one, unless the lists are in its place.
    pub fn in_front(&self) -> Option<Rc<Conversation>> {
        self.current().filter(|_| !(self.is_on_lists.get() && self.has_one_pane()))
    }

    pub fn columns(&self) -> Vec<Rc<Conversation>> {
        self.columns.borrow().clone()
    }

    pub fn all(&self) -> Vec<Rc<Conversation>> {
        [self.columns(), self.apart.borrow().clone()].concat()
    }

    pub fn stage(&self) -> Stage {
        self.stage.get()
    }

    pub fn is_narrow(&self) -> bool {
        (1..NARROW).contains(&self.width.get())
    }

    /// The lists and a conversation take turns.
    pub fn has_one_pane(&self) -> bool {
        self.stage() == Stage::Office || self.is_narrow()
    }

    pub fn set_stage(&self, stage: Stage) {
        if self.stage.replace(stage) == Stage::Desk && !self.is_narrow() {
            self.is_on_lists.set(false);
        }
        let visitor = self.visitor.borrow_mut().take_if(|_| matches!(stage, Stage::Office | Stage::Desk));
        if let Some((view, before)) = visitor {
            self.close(&view);
            self.current.set(before.min(self.columns.borrow().len().saturating_sub(1)));
        }
        self.arrange();
    }

    pub fn set_width(&self, width: i32) {
        self.width.set(width);
        self.arrange();
    }

    pub fn show_lists(&self) {
        self.is_on_lists.set(true);
        if self.stage() == Stage::Office {
            self.shows_sidebar.set(true)
        } else {
            self.shows_list.set(true)
        }
        self.arrange();
    }

    /// The view that has this place open, or the same person by another name.
    pub fn view_of(&self, place: &Place) -> Option<Rc<Conversation>> {
        let everyone = self.everyone.borrow().clone();
        let key = |place: &Place| everyone.showing(place).map(|person| &person.key);
        let is_same =
            |open: Place| open.is_at(place) || key(&open).is_some_and(|own| Some(own) == key(place));
        self.all().into_iter().find(|view| view.place().is_some_and(is_same))
    }

    /// In the view that has it already, or else in a new column or the current one.
    pub fn open(self: &Rc<Self>, place: Place, is_beside: bool) -> Rc<Conversation> {
        let is_full = self.columns.borrow().len() == MOST_COLUMNS;
        let view =
            self.view_of(&place).or(self.current().filter(|_| !is_beside || is_full)).unwrap_or_else(|| {
                let view = self.take_view();
                self.columns.borrow_mut().push(view.clone());
                view
            });
        if let Some(column) = self.column_of(&view) {
            self.current.set(column);
            self.is_on_lists.set(false);
            self.shows_sidebar.set(self.shows_sidebar.get() || self.stage() == Stage::Office);
        }
        self.load(&view, place);
        self.arrange();
        view
    }

    /// For a place that is about to be shown alone. The Desk is as it was afterwards.
    pub fn open_for_a_while(self: &Rc<Self>, place: Place) {
        if self.view_of(&place).is_none() {
            let view = self.take_view();
            self.columns.borrow_mut().push(view.clone());
            self.load(&view, place.clone());
            self.visitor.replace(Some((view, self.current.get())));
        }
        self.open(place, false);
    }

    fn load(&self, view: &Rc<Conversation>, place: Place) {
        if place.before > 0 || !view.place().is_some_and(|open| open.is_at(&place)) {
            view.start_at(Some(place));
            view.show_team(&self.everyone.borrow().team(view.link().host()));
        }
    }

    /// Gives the view that is to have a window of its own, or has one already.
    pub fn set_apart(self: &Rc<Self>, place: Place) -> Rc<Conversation> {
        let view = self.view_of(&place).unwrap_or_else(|| self.take_view());
        if !self.is_apart(&view) {
            self.take_out(&view);
            self.apart.borrow_mut().push(view.clone());
            view.set_stand(Stand::OwnWindow);
        }
        self.load(&view, place);
        view
    }

    pub fn is_apart(&self, view: &Rc<Conversation>) -> bool {
        self.apart.borrow().iter().any(|other| Rc::ptr_eq(other, view))
    }

    pub fn close(&self, view: &Rc<Conversation>) {
        self.take_out(view);
        self.apart.borrow_mut().retain(|other| !Rc::ptr_eq(other, view));
        view.start_at(None);
        self.spare.borrow_mut().push(view.clone());
    }

    fn take_out(&self, view: &Rc<Conversation>) {
        self.visitor.borrow_mut().take_if(|(visitor, _)| Rc::ptr_eq(visitor, view));
        if let Some(column) = self.column_of(view) {
            self.columns.borrow_mut().remove(column);
            self.current.set(self.current.get().saturating_sub(usize::from(column <= self.current.get())));
            self.is_on_lists.set(self.has_one_pane());
        }
        view.widget.parent().and_downcast::<adw::Bin>().inspect(parts::empty);
        self.arrange();
    }

    fn column_of(&self, view: &Rc<Conversation>) -> Option<usize> {
        self.columns.borrow().iter().position(|other| Rc::ptr_eq(other, view))
    }

    pub fn turn_to(&self, view: &Rc<Conversation>) {
        if let Some(column) = self.column_of(view).filter(|column| *column != self.current.get()) {
            self.current.set(column);
            self.arrange();
        }
    }

    /// Puts the lists and the conversations where they belong now.
    pub fn arrange(&self) {
        let is_alone = matches!(self.stage(), Stage::Large | Stage::FullScreen);
        let front = self.in_front();
        let stand = match self.stage() {
            Stage::Large => Stand::Large,
            Stage::FullScreen => Stand::FullScreen,
            _ if self.has_one_pane() => Stand::OverList,
            _ => Stand::BesideList,
        };
        for (column, view) in self.columns().iter().enumerate() {
            view.set_stand(stand);
            parts::set_class(&view.widget, "current", column == self.current.get());
        }
        if self.stage() == Stage::Office {
            let content = match &front {
                Some(view) if view.has_terminal_in_front() => Content::Terminal,
                Some(_) => Content::Conversation,
                None if self.lists.is_on_inbox() => Content::Inbox,
                None => Content::List,
            };
            let child = front
                .as_ref()
                .map_or(self.lists.widget().upcast_ref::<gtk::Widget>(), |view| view.widget.upcast_ref());
            parts::move_into(&self.sidebar.slot, child);
            self.sidebar.slot.set_visible(self.shows_sidebar.get() && !self.is_narrow());
            self.sidebar.fit(content, self.width.get());
        } else {
            let has_list = if is_alone || self.is_narrow() { front.is_none() } else { self.shows_list.get() };
            let room = if is_alone || self.is_narrow() {
                usize::from(front.is_some())
            } else {
                self.desk.room(has_list)
            };
            let columns = self.columns();
            let shown = columns.iter().skip((self.current.get() + 1).saturating_sub(room)).take(room);
            parts::move_into(&self.desk.list_slot, self.lists.widget());
            self.desk.make_room_for_inbox(self.lists.is_on_inbox() && columns.len() < 2);
            self.desk.show(&Vec::from_iter(shown.map(|view| &view.widget)), has_list, self.is_narrow());
        }
        let _ = self.desk.widget.activate_action("win.note-place", None);
    }

    pub fn show_everyone(&self, everyone: &Rc<AllPeople>) {
        self.everyone.replace(everyone.clone());
        self.all().iter().for_each(|view| view.show_team(&everyone.team(view.link().host())));
        let places = self.all().into_iter().filter_map(|view| view.place());
        self.lists
            .team
            .open
            .replace(places.filter_map(|place| Some(everyone.showing(&place)?.key.clone())).collect());
        self.lists.show_everyone(everyone);
    }

    pub fn hear(&self, host: &str, event: &LinkEvent) {
        self.lists.hear(event);
        self.all().iter().filter(|view| view.link().host() == host).for_each(|view| view.hear(event));
    }
}
