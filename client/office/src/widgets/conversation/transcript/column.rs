//! A column of rows that scrolls. It follows its end, or else holds what is being read still, in the same frame,
//! whatever comes, goes or changes its height round that.

use std::cell::{Cell, RefCell};

use gtk::Orientation::{Horizontal, Vertical};
use gtk::prelude::*;
use gtk::subclass::prelude::*;
use gtk::{glib, graphene, gsk};

/// Longer lines are hard to read.
const WIDEST: i32 = 880;
const MARGIN: i32 = 14;
const GAP: i32 = 8;
/// How near to the bottom still counts as there.
const SLACK: f64 = 8.0;
/// A request's card may take all of a conversation's height but this.
const NATURAL_HEIGHT: i32 = 130;

type Painter = Box<dyn Fn(&Column, &gtk::Snapshot)>;

mod imp {
    use super::*;

    #[derive(glib::Properties)]
    #[properties(wrapper_type = super::Column)]
    pub struct Column {
        #[property(get, set, override_interface = gtk::Scrollable)]
        hadjustment: RefCell<Option<gtk::Adjustment>>,
        #[property(get, set = Self::set_position, override_interface = gtk::Scrollable)]
        vadjustment: RefCell<Option<gtk::Adjustment>>,
        #[property(get, set, override_interface = gtk::Scrollable)]
        hscroll_policy: Cell<gtk::ScrollablePolicy>,
        #[property(get, set, override_interface = gtk::Scrollable)]
        vscroll_policy: Cell<gtk::ScrollablePolicy>,

        pub follows: Cell<bool>,
        /// Its last row is the end of the conversation, so whoever scrolls there follows it.
        pub has_end: Cell<bool>,
        /// Each row with its top and its bottom, as of the last layout.
        pub places: RefCell<Vec<(gtk::Widget, i32, i32)>>,
        /// Rows with how far below the view's top each is. The first that is still there is held.
        pub anchors: RefCell<Vec<(gtk::Widget, i32)>>,
        pub is_laying_out: Cell<bool>,
        pub painter: RefCell<Option<Painter>>,
    }

    impl Default for Column {
        fn default() -> Self {
            Self {
                hadjustment: RefCell::default(),
                vadjustment: RefCell::default(),
                hscroll_policy: gtk::ScrollablePolicy::Minimum.into(),
                vscroll_policy: gtk::ScrollablePolicy::Minimum.into(),
                follows: true.into(),
                has_end: true.into(),
                places: RefCell::default(),
                anchors: RefCell::default(),
                is_laying_out: Cell::default(),
                painter: RefCell::default(),
            }
        }
    }

    impl Column {
        fn set_position(&self, position: Option<gtk::Adjustment>) {
            let column = self.obj().downgrade();
            position.as_ref().map(|position| {
                position.connect_value_changed(move |_| {
                    drop(column.upgrade().inspect(super::Column::note_scroll))
                })
            });
            self.vadjustment.replace(position);
        }
    }

    #[glib::object_subclass]
    impl ObjectSubclass for Column {
        const NAME: &str = "BpColumn";
        type Type = super::Column;
        type ParentType = gtk::Widget;
        type Interfaces = (gtk::Scrollable,);

        fn class_init(class: &mut Self::Class) {
            class.set_css_name("transcript");
            class.set_accessible_role(gtk::AccessibleRole::Group);
        }
    }

    #[glib::derived_properties]
    impl ObjectImpl for Column {
        fn dispose(&self) {
            while let Some(child) = self.obj().first_child() {
                child.unparent();
            }
        }
    }

    impl ScrollableImpl for Column {}

    impl WidgetImpl for Column {
        fn measure(&self, orientation: gtk::Orientation, _: i32) -> (i32, i32, i32, i32) {
            (0, if orientation == Vertical { NATURAL_HEIGHT } else { 0 }, -1, -1)
        }

        fn size_allocate(&self, width: i32, height: i32, _: i32) {
            self.obj().lay_out(width, height);
        }

        fn snapshot(&self, snapshot: &gtk::Snapshot) {
            let column = self.obj();
            column.rows_in_sight().iter().for_each(|(row, _)| column.snapshot_child(row, snapshot));
            self.painter.borrow().iter().for_each(|paint| paint(&column, snapshot));
        }

        fn focus(&self, direction: gtk::DirectionType) -> bool {
            let (has_moved, column) = (self.parent_focus(direction), self.obj());
            let focus = column.root().and_then(|root| root.focus()).filter(|_| has_moved);
            focus.and_then(|focus| focus.compute_bounds(&*column)).inspect(|area| column.reveal(area));
            has_moved
        }
    }
}

glib::wrapper! {
    pub struct Column(ObjectSubclass<imp::Column>)
        @extends gtk::Widget,
        @implements gtk::Accessible, gtk::Buildable, gtk::ConstraintTarget, gtk::Scrollable;
}

impl Column {
    pub fn new() -> Self {
        glib::Object::builder().property("overflow", gtk::Overflow::Hidden).build()
    }

    /// What `paint` draws lies over the rows.
    pub fn set_painter(&self, paint: impl Fn(&Self, &gtk::Snapshot) + 'static) {
        self.imp().painter.replace(Some(Box::new(paint)));
    }

    pub fn position(&self) -> gtk::Adjustment {
        ScrollableExt::vadjustment(self).unwrap_or_default()
    }

    pub fn follows(&self) -> bool {
        self.imp().follows.get()
    }

    pub fn set_follows(&self, follows: bool) {
        self.imp().follows.set(follows);
        self.queue_allocate();
    }

    pub fn set_has_end(&self, has_end: bool) {
        self.imp().has_end.set(has_end);
    }

    /// Puts the top of `row` this far below the top of the view.
    pub fn hold(&self, row: &impl IsA<gtk::Widget>, pixels: i32) {
        self.imp().anchors.replace(vec![(row.clone().upcast(), pixels)]);
        self.set_follows(false);
    }

    /// Scrolls no further than it takes to show an area, which is in the column's coordinates.
    pub fn reveal(&self, area: &graphene::Rect) {
        let (position, top) = (self.position(), f64::from(area.y()));
        let (top, air) = (position.value() + top, f64::from(2 * MARGIN));
        position.clamp_page(top - air, top + f64::from(area.height()) + air);
    }

    pub fn scroll_by(&self, pixels: f64) {
        self.position().set_value(self.position().value() + pixels);
    }

    /// How many screens there are above what is shown, and below it.
    pub fn room(&self) -> (f64, f64) {
        let position = self.position();
        let screen = position.page_size().max(1.0);
        (position.value() / screen, (position.upper() - position.value()) / screen - 1.0)
    }

    /// Each with how far below the view's top it is.
    pub fn rows_in_sight(&self) -> Vec<(gtk::Widget, i32)> {
        let (scrolled, places) = (self.position().value() as i32, self.imp().places.borrow());
        let in_sight = places.iter().filter(|(row, top, bottom)| {
            *bottom > scrolled && *top < scrolled + self.height() && row.parent().is_some()
        });
        in_sight.map(|(row, top, _)| (row.clone(), top - scrolled)).collect()
    }

    fn note_scroll(&self) {
        let (imp, position) = (self.imp(), self.position());
        if !imp.is_laying_out.get() {
            let is_at_bottom = position.upper() - position.page_size() - position.value() < SLACK;
            imp.follows.set(is_at_bottom && imp.has_end.get());
            imp.anchors.replace(self.rows_in_sight());
            self.queue_allocate();
        }
    }

    fn lay_out(&self, width: i32, height: i32) {
        let (imp, position) = (self.imp(), self.position());
        let inner = (width - 2 * MARGIN).clamp(1, WIDEST);
        let width_of = |row: &gtk::Widget| inner.max(row.measure(Horizontal, -1).0);
        let rows = std::iter::successors(self.first_child(), WidgetExt::next_sibling)
            .filter(WidgetExt::should_layout);
        let mut end = MARGIN - GAP;
        let places = Vec::from_iter(rows.map(|row| {
            let top = end + GAP;
            end = top + row.measure(Vertical, width_of(&row)).1;
            (row, top, end)
        }));
        let total = (end + MARGIN).max(height);
        let held = imp.anchors.borrow().iter().find_map(|(anchor, below)| {
            places.iter().find(|(row, ..)| row == anchor).map(|(_, top, _)| top - below)
        });
        let wanted = if imp.follows.get() { total - height } else { held.unwrap_or(position.value() as i32) };
        let scrolled = wanted.clamp(0, total - height);
        for (row, top, bottom) in &places {
            let corner = graphene::Point::new(((width - inner) / 2) as f32, (top - scrolled) as f32);
            row.allocate(width_of(row), bottom - top, -1, Some(gsk::Transform::new().translate(&corner)));
        }
        imp.places.replace(places);
        let (page, exact) = (f64::from(height), position.value());
        // A touchpad scrolls by parts of a pixel, which have to add up.
        let value = if exact as i32 == scrolled { exact } else { scrolled.into() };
        imp.is_laying_out.set(true);
        position.configure(value, 0.0, total.into(), page * 0.1, page * 0.9, page);
        imp.is_laying_out.set(false);
        // A row that cannot be where it should gets there once its neighbours have been added.
        if wanted == scrolled {
            imp.anchors.replace(self.rows_in_sight());
        }
    }
}
