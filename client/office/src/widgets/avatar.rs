//! A flat portrait of the same person who sits in the room.

use std::f64::consts::{PI, TAU};

use bullpen_scene::{Accessory, Color, Hair, Look};
use gtk::cairo::{Context, Error};
use gtk::prelude::*;

use super::mark;
use crate::team::Mark;

pub fn show(area: &gtk::DrawingArea, look: Look, mark: Option<Mark>) {
    area.set_draw_func(move |_, cairo, width, height| {
        let radius = f64::from(width.min(height)) / 2.0;
        cairo.translate(f64::from(width) / 2.0, f64::from(height) / 2.0);
        let portrait = || {
            cairo.save()?;
            cairo.scale(radius, radius);
            draw(cairo, &look)?;
            cairo.restore()?;
            mark.iter()
                .try_for_each(|mark| mark::draw(cairo, mark, (radius * 0.53, radius * 0.53), radius * 0.47))
        };
        // Cairo fails only when memory runs out, and then there is nothing better to draw.
        let _ = portrait();
    });
}

/// Draws inside the unit circle, with y down.
fn draw(cairo: &Context, look: &Look) -> Result<(), Error> {
    let choose = |color: Color| {
        let [red, green, blue] = color.floats().map(f64::from);
        cairo.set_source_rgb(red, green, blue);
    };
    let sector = |x, y, radius, from, color| {
        choose(color);
        cairo.arc(x, y, radius, from, TAU);
        cairo.fill()
    };
    let disc = |x, y, radius, color| sector(x, y, radius, 0.0, color);
    let line = |x, y, radius, (from, to), width, color| {
        choose(color);
        cairo.set_line_width(width);
        cairo.arc(x, y, radius, from, to);
        cairo.stroke()
    };
    cairo.arc(0.0, 0.0, 1.0, 0.0, TAU);
    cairo.clip();
    disc(0.0, 0.0, 1.1, look.shirt.mixed(Color::WHITE, 0.72))?;
    disc(0.0, 1.2, 0.75, look.shirt)?;
    if look.accessory == Accessory::Scarf {
        disc(0.0, 0.36, 0.4, look.accessory_color)?;
    }

    let behind: &[(f64, f64, f64)] = match look.hair {
        Hair::Short => &[],
        Hair::Quiff => &[(0.1, -0.56, 0.27)],
        Hair::Bob => &[(-0.3, 0.18, 0.34), (0.3, 0.18, 0.34)],
        Hair::Bun => &[(0.0, -0.72, 0.22)],
        Hair::Curls => &[
            (-0.52, -0.1, 0.22),
            (-0.42, -0.45, 0.24),
            (0.0, -0.6, 0.26),
            (0.42, -0.45, 0.24),
            (0.52, -0.1, 0.22),
        ],
        Hair::Ponytail => &[(0.56, 0.0, 0.2), (0.6, 0.2, 0.16)],
    };
    for (x, y, radius) in behind.iter().chain(&[(0.0, -0.1, 0.57)]) {
        disc(*x, *y, *radius, look.hair_color)?;
    }
    disc(0.0, 0.05, 0.5, look.skin)?;
    sector(-0.1, -0.2, 0.42, PI, look.hair_color)?;
    for x in [-0.19, 0.19] {
        disc(x, 0.07, 0.06, Color::INK)?;
    }
    line(0.0, 0.18, 0.16, (0.2 * PI, 0.8 * PI), 0.05, Color(0x6B2F33))?;

    match look.accessory {
        Accessory::None | Accessory::Scarf => Ok(()),
        Accessory::Glasses => {
            [-0.19, 0.19].into_iter().try_for_each(|x| line(x, 0.07, 0.17, (0.0, TAU), 0.045, Color::INK))
        }
        Accessory::Beanie => sector(0.0, -0.17, 0.59, PI, look.accessory_color),
        Accessory::Headphones => {
            line(0.0, -0.04, 0.62, (PI, TAU), 0.1, Color::WHITE)?;
            [-0.56, 0.56].into_iter().try_for_each(|x| disc(x, 0.06, 0.17, look.accessory_color))
        }
    }
}

pub fn new(size: i32, look: Look) -> gtk::DrawingArea {
    let area =
        gtk::DrawingArea::builder().content_width(size).content_height(size).valign(gtk::Align::Center);
    let area = area.accessible_role(gtk::AccessibleRole::Presentation).build();
    show(&area, look, None);
    area
}
