//! The letters that say which program somebody runs.

use std::f64::consts::TAU;

use gtk::cairo::{Context, Error, FontSlant, FontWeight};
use gtk::prelude::*;

use crate::team::Mark;

pub fn show(area: &gtk::DrawingArea, mark: Option<&Mark>) {
    area.set_visible(mark.is_some());
    let Some(mark) = mark.cloned() else { return };
    area.set_draw_func(move |_, cairo, width, height| {
        let radius = f64::from(width.min(height)) / 2.0;
        // Cairo fails only when memory runs out.
        let _ = draw(cairo, &mark, (f64::from(width) / 2.0, f64::from(height) / 2.0), radius);
    });
}

pub fn draw(cairo: &Context, mark: &Mark, (x, y): (f64, f64), radius: f64) -> Result<(), Error> {
    let [red, green, blue] = mark.color.floats().map(f64::from);
    cairo.set_source_rgb(red, green, blue);
    cairo.arc(x, y, radius, 0.0, TAU);
    cairo.fill()?;
    cairo.set_source_rgb(1.0, 1.0, 1.0);
    cairo.select_font_face("sans-serif", FontSlant::Normal, FontWeight::Bold);
    cairo.set_font_size(radius * 1.1);
    cairo.move_to(x - cairo.text_extents(&mark.letters)?.x_advance() / 2.0, y + radius * 0.4);
    cairo.show_text(&mark.letters)
}
