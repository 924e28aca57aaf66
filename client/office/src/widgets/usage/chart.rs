//! Columns over time, stacked by model.

use std::cell::{Cell, RefCell};

use adw::prelude::*;
use adw::subclass::prelude::*;
use gtk::graphene::{Point, Rect};
use gtk::{gdk, glib, gsk};

use super::figures::{self, Column, Measure};

/// The room for the labels of each axis.
const LEFT: f32 = 54.0;
const BOTTOM: f32 = 22.0;
const TOP: f32 = 8.0;
const LABEL_SPACING: f32 = 72.0;
const WIDEST_COLUMN: f32 = 56.0;

mod imp {
    use super::*;

    #[derive(Default)]
    pub struct Chart {
        pub columns: RefCell<Vec<Column>>,
        pub measure: Cell<Measure>,
    }

    #[glib::object_subclass]
    impl ObjectSubclass for Chart {
        const NAME: &str = "BpChart";
        type Type = super::Chart;
        type ParentType = gtk::Widget;

        fn class_init(class: &mut Self::Class) {
            class.set_accessible_role(gtk::AccessibleRole::Img);
        }
    }

    impl ObjectImpl for Chart {}

    impl WidgetImpl for Chart {
        fn snapshot(&self, snapshot: &gtk::Snapshot) {
            self.obj().draw(snapshot);
        }
    }
}

glib::wrapper! {
    pub struct Chart(ObjectSubclass<imp::Chart>)
        @extends gtk::Widget,
        @implements gtk::Accessible, gtk::Buildable, gtk::ConstraintTarget;
}

impl Chart {
    pub fn new() -> Self {
        let chart: Self =
            glib::Object::builder().property("height-request", 230).property("has-tooltip", true).build();
        chart.add_css_class("caption");
        chart.connect_query_tooltip(|chart, x, _, _, tooltip| {
            let (columns, measure) = (chart.imp().columns.borrow(), chart.imp().measure.get());
            let place = (x as f32 - LEFT) / chart.slot_width();
            let Some(column) = columns.get(place as usize).filter(|_| place >= 0.0) else { return false };
            let models = column
                .models
                .iter()
                .rev()
                .map(|model| format!("\n{}: {}", model.name, measure.text(model.cost)));
            tooltip.set_text(Some(&(summary(column, measure) + &models.collect::<String>())));
            true
        });
        chart
    }

    pub fn show(&self, columns: Vec<Column>, measure: Measure) {
        let used = columns.iter().filter(|column| !column.models.is_empty());
        let spoken: Vec<_> = used.map(|column| summary(column, measure)).collect();
        crate::widgets::parts::set_spoken(self, &spoken.join(", "));
        self.imp().columns.replace(columns);
        self.imp().measure.set(measure);
        self.queue_draw();
    }

    fn slot_width(&self) -> f32 {
        (self.width() as f32 - LEFT) / self.imp().columns.borrow().len().max(1) as f32
    }

    fn draw(&self, snapshot: &gtk::Snapshot) {
        let (columns, measure) = (self.imp().columns.borrow(), self.imp().measure.get());
        let total = |column: &Column| measure.of(figures::sum(&column.models));
        let highest = columns.iter().map(total).fold(0.0, f64::max);
        let step = figures::grid_step(highest, if measure == Measure::Cost { 0.01 } else { 1.0 });
        let lines = (highest / step).ceil().max(1.0);
        let (width, floor) = (self.width() as f32, self.height() as f32 - BOTTOM);
        let y_of = |value: f64| (floor - (value / (lines * step)) as f32 * (floor - TOP)).round();
        let ink = self.style_context().color();

        for value in (0..=lines as u32).map(|line| f64::from(line) * step) {
            snapshot.append_color(&ink.with_alpha(0.1), &Rect::new(LEFT, y_of(value), width - LEFT, 1.0));
            self.write(snapshot, &measure.axis_text(value), LEFT - 8.0, y_of(value), 1.0);
        }
        let slot = self.slot_width();
        let labelled = (LABEL_SPACING / slot).ceil() as usize;
        for (index, column) in columns.iter().enumerate() {
            let (middle, bar) =
                (LEFT + (index as f32 + 0.5) * slot, (slot * 0.72).clamp(1.0, WIDEST_COLUMN).round());
            let span =
                |from, to| Rect::new((middle - bar / 2.0).round(), y_of(to), bar, y_of(from) - y_of(to));
            let (round, square) = (gtk::graphene::Size::new(3.0, 3.0), gtk::graphene::Size::zero());
            snapshot.push_rounded_clip(&gsk::RoundedRect::new(
                span(0.0, total(column)),
                round,
                round,
                square,
                square,
            ));
            let mut below = 0.0;
            for model in &column.models {
                let above = below + measure.of(model.cost);
                snapshot.append_color(&color(&model.color), &span(below, above));
                below = above;
            }
            snapshot.pop();
            // Counted from the end, so that the latest always has a label.
            if (columns.len() - 1 - index).is_multiple_of(labelled.max(1)) {
                self.write(snapshot, &column.label, middle, floor + BOTTOM / 2.0 + 2.0, 0.5);
            }
        }
    }

    /// `y` is the text's middle, and `x` is `along` its width.
    fn write(&self, snapshot: &gtk::Snapshot, text: &str, x: f32, y: f32, along: f32) {
        let layout = self.create_pango_layout(Some(text));
        let (width, height) = layout.pixel_size();
        let left = (x - along * width as f32).min((self.width() - width) as f32);
        snapshot.save();
        snapshot.translate(&Point::new(left.round(), (y - height as f32 / 2.0).round()));
        snapshot.append_layout(&layout, &self.style_context().color().with_alpha(0.6));
        snapshot.restore();
    }
}

fn summary(column: &Column, measure: Measure) -> String {
    format!("{}: {}", column.label, measure.text(figures::sum(&column.models)))
}

pub fn color(name: &str) -> gdk::RGBA {
    gdk::RGBA::parse(name).unwrap_or(gdk::RGBA::new(0.47, 0.52, 0.6, 1.0))
}
