//! A list of any length with a cursor. It keeps the reader's place when its rows are replaced.
//!
//! The list view's model only says how many rows there are, and each widget shows the row at its position. The
//! keyboard stays on the list as a whole, since GTK 4.8 scrolls to the top when a row that has it goes.

use std::cell::{Cell, Ref, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use adw::prelude::*;
use gtk::gdk::{self, Key};
use gtk::{gio, glib};

use crate::widgets::parts;

/// Finishing rows stops after this long, so that the next frame is not late.
const FINISHING_TIME: Duration = Duration::from_millis(6);
/// Where a menu that was asked for by key appears, from the row's start.
const MENU_INDENT: f64 = 48.0;

/// Moves the cursor to a widget's row, and then activates the named action.
pub type Press = Rc<dyn Fn(&str)>;

pub trait Row: Clone + PartialEq + 'static {
    /// The action that a right click activates.
    const MENU_ACTION: Option<&str> = None;

    /// How far `other` is from taking this row's place. The nearest row takes it.
    fn distance(&self, other: &Self) -> Option<impl Ord>;

    /// `slot` may have the widgets of another row. Returns whether anything is left for [`Row::finish`].
    fn fill(&self, slot: &adw::Bin, press: &Press) -> bool;

    /// The slow part of showing it, which is done when the window has time.
    fn finish(&self, _slot: &adw::Bin) {}

    fn spoken(&self) -> String;
}

struct Slot<R> {
    bin: adw::Bin,
    press: Press,
    shown: Option<R>,
    is_unfinished: bool,
}

pub struct RowList<R> {
    pub widget: adw::Bin,
    pub scroller: gtk::ScrolledWindow,
    name: &'static str,
    view: gtk::ListView,
    model: gtk::StringList,
    selection: gtk::SingleSelection,
    rows: RefCell<Vec<R>>,
    slots: RefCell<HashMap<gtk::ListItem, Slot<R>>>,
    is_finishing: Cell<bool>,
    /// Where the right click was whose menu is about to open.
    clicked_at: Cell<Option<(f64, f64)>>,
}

impl<R: Row> RowList<R> {
    pub fn new(name: &'static str, class: &str) -> Rc<Self> {
        let (model, factory) = (gtk::StringList::new(&[]), gtk::SignalListItemFactory::new());
        let selection =
            gtk::SingleSelection::builder().autoselect(false).can_unselect(true).model(&model).build();
        let view = gtk::ListView::new(Some(selection.clone()), Some(factory.clone()));
        let scroller = gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never);
        let scroller = scroller.can_focus(false).child(&view).build();
        let widget = adw::Bin::builder().accessible_role(gtk::AccessibleRole::Group).focusable(true);
        let list = Rc::new(Self {
            widget: widget.css_classes(["row-list", class]).child(&scroller).build(),
            scroller,
            name,
            view,
            model,
            selection,
            rows: RefCell::default(),
            slots: RefCell::default(),
            is_finishing: Cell::default(),
            clicked_at: Cell::default(),
        });
        factory.connect_setup(list.for_item(Self::set_up));
        factory.connect_bind(list.for_item(Self::fill));
        factory.connect_teardown(list.for_item(|list, item| drop(list.slots.borrow_mut().remove(item))));
        parts::take_keys(&list.widget, &list, |list, key, held| {
            held.is_empty() && list.widget.is_focus() && list.move_by_key(key)
        });
        list.set_cursor(None);
        list
    }

    fn for_item(
        self: &Rc<Self>,
        handle: fn(&Rc<Self>, &gtk::ListItem),
    ) -> impl Fn(&gtk::SignalListItemFactory, &glib::Object) + use<R> {
        let list = Rc::downgrade(self);
        move |_, item| {
            if let (Some(list), Some(item)) = (list.upgrade(), item.downcast_ref()) {
                handle(&list, item);
            }
        }
    }

    fn set_up(self: &Rc<Self>, item: &gtk::ListItem) {
        let (list, own) = (Rc::downgrade(self), item.downgrade());
        let press: Press = Rc::new(move |action| {
            let (Some(list), Some(item)) = (list.upgrade(), own.upgrade()) else { return };
            list.set_cursor(Some(item.position() as usize));
            list.widget.grab_focus();
            if !action.is_empty() {
                let _ = list.widget.activate_action(action, None);
            }
        });
        let (bin, click) = (adw::Bin::new(), gtk::GestureClick::builder().button(0).build());
        let (list, pressed) = (Rc::downgrade(self), press.clone());
        click.set_propagation_phase(gtk::PropagationPhase::Capture);
        click.connect_pressed(move |click, _, x, y| {
            let (Some(list), Some(bin)) = (list.upgrade(), click.widget()) else { return };
            let menu = R::MENU_ACTION.filter(|_| click.current_button() == gdk::BUTTON_SECONDARY);
            list.clicked_at.set(menu.and(bin.translate_coordinates(&list.widget, x, y)));
            pressed(menu.unwrap_or_default());
        });
        bin.add_controller(click);
        item.set_selectable(false);
        item.set_activatable(false);
        item.set_child(Some(&bin));
        self.slots.borrow_mut().insert(item.clone(), Slot { bin, press, shown: None, is_unfinished: false });
    }

    fn fill(self: &Rc<Self>, item: &gtk::ListItem) {
        let (rows, mut slots) = (self.rows.borrow(), self.slots.borrow_mut());
        let (Some(row), Some(slot)) = (rows.get(item.position() as usize), slots.get_mut(item)) else {
            return;
        };
        if slot.shown.as_ref() != Some(row) {
            slot.is_unfinished = row.fill(&slot.bin, &slot.press);
            slot.shown = Some(row.clone());
            if slot.is_unfinished {
                self.finish_soon();
            }
        }
    }

    fn fill_all(self: &Rc<Self>) {
        let items = Vec::from_iter(self.slots.borrow().keys().cloned());
        items.iter().for_each(|item| self.fill(item));
    }

    /// For when the rows are the same, and look different.
    pub fn repaint(self: &Rc<Self>) {
        self.slots.borrow_mut().values_mut().for_each(|slot| slot.shown = None);
        self.fill_all();
    }

    fn finish_soon(self: &Rc<Self>) {
        if self.is_finishing.replace(true) {
            return;
        }
        let list = Rc::downgrade(self);
        glib::idle_add_local(move || {
            let Some(list) = list.upgrade() else { return glib::ControlFlow::Break };
            list.is_finishing.set(list.finish_some());
            list.is_finishing.get().into()
        });
    }

    /// Those in sight come first. Returns whether any are left.
    fn finish_some(&self) -> bool {
        let (began, mut slots) = (Instant::now(), self.slots.borrow_mut());
        let mut due = Vec::from_iter(slots.values_mut().filter(|slot| slot.is_unfinished));
        due.sort_by_cached_key(|slot| !self.is_in_sight(&slot.bin));
        for slot in due {
            if began.elapsed() > FINISHING_TIME && !self.is_in_sight(&slot.bin) {
                return true;
            }
            slot.is_unfinished = false;
            if let Some(row) = &slot.shown {
                row.finish(&slot.bin);
            }
        }
        false
    }

    fn is_in_sight(&self, bin: &adw::Bin) -> bool {
        let bounds = bin.compute_bounds(&self.scroller).filter(|_| bin.is_mapped() && bin.width() > 0);
        bounds.is_some_and(|own| own.y() + own.height() > 1.0 && own.y() < self.scroller.height() as f32)
    }

    /// The positions of the rows that are in sight, in order.
    pub fn in_sight(&self) -> Vec<usize> {
        let (slots, count) = (self.slots.borrow(), self.rows.borrow().len());
        let seen = slots.iter().filter(|(_, slot)| self.is_in_sight(&slot.bin));
        let mut positions = Vec::from_iter(seen.map(|(item, _)| item.position() as usize));
        positions.retain(|position| *position < count);
        positions.sort_unstable();
        positions
    }

    pub fn rows(&self) -> Ref<'_, Vec<R>> {
        self.rows.borrow()
    }

    /// The row at the top and the cursor stay on what takes their rows' places.
    pub fn show(self: &Rc<Self>, rows: Vec<R>) {
        let successor = |position: usize| {
            let before = &self.rows.borrow()[position];
            if rows.get(position) == Some(before) {
                return Some(position);
            }
            let distances =
                rows.iter().enumerate().filter_map(|(new, row)| Some((before.distance(row)?, new)));
            distances.min().map(|(_, new)| new)
        };
        let top = self.in_sight().first().copied().filter(|_| self.scroller.vadjustment().value() > 0.0);
        let (from, to) = top.and_then(|top| Some((top, successor(top)?))).unwrap_or_default();
        let last = rows.len().checked_sub(1);
        let cursor = self.cursor().and_then(|cursor| successor(cursor).or(last.min(Some(cursor))));
        let count = rows.len();
        self.rows.replace(rows);
        self.resize(0, from, to);
        let present = self.model.n_items() as usize;
        self.resize(present.min(count), present, count);
        self.fill_all();
        self.set_cursor(cursor);
    }

    /// Adds or removes at `position` as many rows as lie between the two counts.
    fn resize(&self, position: usize, from: usize, to: usize) {
        if from != to {
            let added = vec![""; to.saturating_sub(from)];
            self.model.splice(position as u32, from.saturating_sub(to) as u32, &added);
        }
    }

    pub fn cursor(&self) -> Option<usize> {
        Some(self.selection.selected() as usize).filter(|position| *position < self.rows.borrow().len())
    }

    pub fn current(&self) -> Option<R> {
        Some(self.rows.borrow()[self.cursor()?].clone())
    }

    fn set_cursor(&self, position: Option<usize>) {
        self.selection.set_selected(position.map_or(gtk::INVALID_LIST_POSITION, |position| position as u32));
        let row = self.current().map(|row| row.spoken()).unwrap_or_default();
        parts::set_spoken(&self.widget, &crate::words::joined([self.name, &row]));
    }

    /// Puts the cursor there, and scrolls as little as it takes.
    pub fn go_to(&self, position: usize) {
        self.set_cursor(Some(position));
        self.scroll_to(position);
    }

    /// Puts the cursor there, and scrolls the row that is `lead` rows above it to the top.
    pub fn jump_to(&self, position: usize, lead: usize) {
        self.set_cursor(Some(position));
        // GTK 4.8 only scrolls as little as it takes, so the row has to be approached from below.
        let adjustment = self.scroller.vadjustment();
        adjustment.set_value(adjustment.upper());
        self.scroll_to(position.saturating_sub(lead));
    }

    fn scroll_to(&self, position: usize) {
        let _ = self.view.activate_action("list.scroll-to-item", Some(&(position as u32).to_variant()));
    }

    fn move_by_key(&self, key: Key) -> bool {
        let (seen, Some(last)) = (self.in_sight(), self.rows.borrow().len().checked_sub(1)) else {
            return false;
        };
        let page = seen.len().saturating_sub(2).max(1) as isize;
        let first = seen.first().copied().unwrap_or(0);
        let step = |by| self.cursor().map_or(first, |cursor| cursor.saturating_add_signed(by).min(last));
        self.go_to(match key {
            Key::Down | Key::j => step(1),
            Key::Up | Key::k => step(-1),
            Key::Page_Down => step(page),
            Key::Page_Up => step(-page),
            Key::End => last,
            Key::Home => 0,
            _ => return false,
        });
        true
    }

    pub fn connect_cursor(&self, moved: impl Fn(&gtk::SingleSelection) + 'static) {
        self.selection.connect_selected_notify(moved);
    }

    /// At the pointer after a right click, and otherwise under the cursor's row.
    pub fn pop_up(&self, menu: &gio::Menu) {
        let under_cursor = || {
            let slots = self.slots.borrow();
            let (_, slot) = slots.iter().find(|(item, _)| Some(item.position() as usize) == self.cursor())?;
            slot.bin.translate_coordinates(&self.widget, MENU_INDENT, slot.bin.height().into())
        };
        let (x, y) = self.clicked_at.take().or_else(under_cursor).unwrap_or_default();
        parts::pop_up(&self.widget, menu, x, y.clamp(0.0, self.widget.height().into()));
    }
}
