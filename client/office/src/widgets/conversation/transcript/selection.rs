//! A selection that goes beyond one paragraph. GTK selects within one label, and takes that away when another
//! is selected, so a longer one is kept and drawn here.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use gtk::gdk::{self, EventType, Key, ModifierType};
use gtk::prelude::*;
use gtk::{gio, graphene};

use super::column::Column;
use super::labels;
use crate::widgets::parts;

const TINT: gdk::RGBA = gdk::RGBA::new(0.21, 0.52, 0.89, 0.3);
/// Labels that are further apart than this are paragraphs of their own.
const PARAGRAPH_GAP: f32 = 6.0;

type Spot = (gtk::Label, usize);

pub struct Selection {
    column: Column,
    /// Where the button went down, for as long as it is.
    start: RefCell<Option<Spot>>,
    has_left_start: Cell<bool>,
    ranges: RefCell<Vec<(gtk::Label, Range<usize>)>>,
}

impl Selection {
    pub fn new(column: &Column) -> Rc<Self> {
        let (start, has_left_start, ranges) = Default::default();
        let selection = Rc::new(Self { column: column.clone(), start, has_left_start, ranges });
        // A label claims the pointer for itself, which would end a gesture here.
        let (pointer, weak) = (gtk::EventControllerLegacy::new(), Rc::downgrade(&selection));
        pointer.set_propagation_phase(gtk::PropagationPhase::Capture);
        pointer.connect_event(move |_, event| {
            weak.upgrade().is_some_and(|selection| selection.takes(event)).into()
        });
        column.add_controller(pointer);
        parts::take_keys(column, &selection, |selection, key, held| match key.to_lower() {
            _ if held != ModifierType::CONTROL_MASK => false,
            Key::a => selection.select_row(),
            Key::c | Key::Insert => selection.copy(),
            _ => false,
        });
        let actions = gio::SimpleActionGroup::new();
        parts::add_action(&actions, "copy", &selection, |selection| _ = selection.copy());
        parts::insert_actions(column, "selection", &actions);
        selection
    }

    pub fn clear(&self) {
        self.start.take();
        self.set(Vec::new());
    }

    pub fn paint(&self, snapshot: &gtk::Snapshot) {
        for (label, range) in self.ranges.borrow().iter().filter(|(label, _)| label.is_mapped()) {
            labels::paint(snapshot, &labels::areas(label, range.clone(), &self.column), TINT);
        }
    }

    fn set(&self, ranges: Vec<(gtk::Label, Range<usize>)>) {
        ranges
            .iter()
            .filter(|(label, _)| label.selection_bounds().is_some())
            .for_each(|(label, _)| label.select_region(0, 0));
        self.ranges.replace(ranges);
        self.column.queue_draw();
    }

    fn selectable(widget: &impl IsA<gtk::Widget>) -> Vec<gtk::Label> {
        let all = labels::under(widget).into_iter();
        all.filter(|label| label.is_selectable() || label.has_css_class("marker")).collect()
    }

    /// The whole reply that has the keyboard.
    fn select_row(&self) -> bool {
        let Some(row) = self.column.focus_child() else { return false };
        let whole = |label: gtk::Label| (label.clone(), 0..label.text().len());
        self.set(Self::selectable(&row).into_iter().map(whole).collect());
        true
    }

    fn copy(&self) -> bool {
        let has_any = !self.ranges.borrow().is_empty();
        has_any.then(|| self.column.clipboard().set_text(&self.text()));
        has_any
    }

    fn text(&self) -> String {
        let (mut text, mut above) = (String::new(), None::<(graphene::Rect, bool)>);
        for (label, range) in self.ranges.borrow().iter() {
            let area = label.compute_bounds(&self.column).unwrap_or_else(graphene::Rect::zero);
            text += match above.map(|(above, is_marker)| (area.y() - above.y() - above.height(), is_marker)) {
                None => "",
                Some((_, true)) => " ",
                Some((..-1.0, _)) => "\t",
                Some((..PARAGRAPH_GAP, _)) => "\n",
                Some(_) => "\n\n",
            };
            text += label.text().get(range.clone()).unwrap_or_default();
            above = Some((area, label.has_css_class("marker")));
        }
        text
    }

    fn takes(&self, event: &gdk::Event) -> bool {
        let button = event.downcast_ref::<gdk::ButtonEvent>().map(gdk::ButtonEvent::button);
        let Some(point) = self.point_of(event) else { return false };
        let has_ranges = !self.ranges.borrow().is_empty();
        match (event.event_type(), button) {
            (EventType::ButtonPress, Some(gdk::BUTTON_SECONDARY)) if has_ranges => self.offer_copy(&point),
            (EventType::ButtonPress, Some(gdk::BUTTON_PRIMARY)) => {
                self.clear();
                self.has_left_start.set(false);
                let under = self.column.pick(point.x().into(), point.y().into(), gtk::PickFlags::DEFAULT);
                let label = under.and_downcast::<gtk::Label>().filter(gtk::Label::is_selectable);
                self.start.replace(
                    label.map(|label| (label.clone(), labels::index_at(&label, &self.column, &point))),
                );
                false
            }
            (EventType::ButtonRelease, Some(gdk::BUTTON_PRIMARY)) => {
                self.start.take();
                has_ranges.then(|| self.column.primary_clipboard().set_text(&self.text()));
                false
            }
            (EventType::MotionNotify, _) => self.drag_to(&point),
            _ => false,
        }
    }

    fn point_of(&self, event: &gdk::Event) -> Option<graphene::Point> {
        let ((x, y), native) = (event.position()?, self.column.native()?);
        let (left, top) = native.surface_transform();
        native.compute_point(&self.column, &graphene::Point::new((x - left) as f32, (y - top) as f32))
    }

    /// Within the label where it began, a drag is that label's own.
    fn drag_to(&self, point: &graphene::Point) -> bool {
        let Some((start, from)) = self.start.borrow().clone() else { return false };
        let all = Self::selectable(&self.column);
        let is_reached = |label: &gtk::Label| {
            let area = label.compute_bounds(&self.column).unwrap_or_else(graphene::Rect::zero);
            area.y() + area.height() < point.y()
                || (area.y() <= point.y() && area.x() <= point.x().max(self.left_edge()))
        };
        let Some(first) = all.iter().position(|label| *label == start) else { return false };
        let last = all.iter().rposition(is_reached).unwrap_or(0);
        self.has_left_start.set(self.has_left_start.get() || first != last);
        if !self.has_left_start.get() {
            return false;
        }
        let mut ends = [(first, from), (last, labels::index_at(&all[last], &self.column, point))];
        ends.sort();
        let [(first, from), (last, to)] = ends;
        let range = |place: usize| if place == first { from } else { 0 }..if place == last { to } else { all[place].text().len() };
        self.set((first..=last).map(|place| (all[place].clone(), range(place))).collect());
        self.column.scroll_by(f64::from(point.y() - point.y().clamp(0.0, self.column.height() as f32)));
        true
    }

    /// Of the rows. A pointer in the margin is at the start of its line.
    fn left_edge(&self) -> f32 {
        self.column
            .first_child()
            .and_then(|row| row.compute_bounds(&self.column))
            .map_or(0.0, |area| area.x())
    }

    fn offer_copy(&self, point: &graphene::Point) -> bool {
        let menu = gio::Menu::new();
        menu.append(Some("_Copy"), Some("selection.copy"));
        parts::pop_up(&self.column, &menu, point.x().into(), point.y().into());
        true
    }
}
