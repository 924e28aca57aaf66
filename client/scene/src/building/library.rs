//! The library: bookcases along the back wall, and a corner to read in.

use std::f32::consts::{FRAC_PI_2, PI};

use fastrand::Rng;
use glam::Vec3;

use super::furniture::{self, book_pile, book_row};
use super::walls::Standing;
use super::{corners, plants, seating, seeded, wall_decor};
use crate::part::{Builder, RUG_HEIGHT};
use crate::{Color, Finish};

pub(super) fn furnish(at: &mut Builder<'_>, standing: Standing) {
    let rng = &mut seeded("library", 0);
    for x in [6.6, 7.95, 10.8] {
        bookcase(&mut at.at([x, 0.0, 0.22]), rng);
        at.shine([x, 2.0, 0.9], 1.8, Color::LAMPLIGHT.darker(0.3));
    }
    furniture::bench(&mut at.at([9.38, 0.0, 0.27]).scaled(0.9), rng);
    ladder(&mut at.at([7.5, 0.0, 0.42]));
    if standing.back() {
        wall_decor::sconce(&mut at.at([10.8, 2.48, 0.0]));
    }

    at.block([6.72, 0.0, 3.3], [1.4, RUG_HEIGHT - 0.004, 3.0], Color(0xB58274)).finished(Finish::Carpet);
    at.block([6.72, 0.0, 3.3], [1.16, RUG_HEIGHT, 2.76], Color(0xDCC9A8)).finished(Finish::Carpet);
    seating::sofa(&mut at.at([6.55, 0.0, 3.0]).turned(FRAC_PI_2).scaled(0.95), 1, Color(0x9A5F4B));
    seating::floor_lamp(&mut at.at([6.3, 0.0, 2.05]));
    let mut table = at.at([6.6, 0.0, 3.95]);
    seating::round_table(&mut table, 0.36, 0.5);
    reading_lamp(&mut table.at([-0.08, 0.5, -0.1]).turned(1.0));
    book_pile(&mut table.at([0.08, 0.5, 0.15]), rng);
    globe(&mut at.at([6.55, 0.0, 5.0]));
}

fn bookcase(at: &mut Builder<'_>, rng: &mut Rng) {
    let (width, pitch, shelves) = (1.3, 0.41, 5);
    let height = pitch * shelves as f32 + 0.08;
    at.block([0.0, 0.0, -0.16], [width, height - 0.02, 0.03], Color::WALNUT.darker(0.15))
        .finished(Finish::Wood);
    for side in [-1.0, 1.0] {
        at.block([side * width / 2.0, 0.0, 0.0], [0.045, height, 0.36], Color::WALNUT);
    }
    for shelf in 0..=shelves {
        let y = 0.03 + shelf as f32 * pitch;
        at.block([0.0, y, 0.0], [width, 0.04, 0.35], Color::WALNUT).finished(Finish::Wood);
        let (mut on_shelf, side) = (at.at([0.0, y + 0.04, 0.05]), if rng.bool() { 1.0 } else { -1.0 });
        match rng.u32(..4) {
            _ if shelf == shelves => {
                plants::small(&mut on_shelf.at([side * 0.42, 0.0, -0.04]).scaled(1.3), rng)
            }
            0 => {
                book_row(&mut on_shelf.at([-0.43 - side * 0.18, 0.0, 0.0]), 0.8, rng);
                book_pile(&mut on_shelf.at([side * 0.44, 0.0, 0.0]), rng);
            }
            _ => book_row(&mut on_shelf.at([-0.61, 0.0, 0.0]), 1.14, rng),
        }
    }
}

/// It leans on something behind z = 0.
fn ladder(at: &mut Builder<'_>) {
    let along = |x: f32, share: f32| Vec3::new(x, 0.02 + share * 1.9, 0.42 - share * 0.4);
    for x in [-0.2, 0.2] {
        at.rod(along(x, 0.0), along(x, 1.0), 0.022, Color::BIRCH);
    }
    for share in (1..7).map(|rung| rung as f32 / 7.0) {
        at.rod(along(-0.2, share), along(0.2, share), 0.016, Color::BIRCH);
    }
}

fn reading_lamp(at: &mut Builder<'_>) {
    at.cylinder([0.0; 3], 0.08, 0.025, Color::BRASS).finished(Finish::Gloss);
    at.cylinder([0.0; 3], 0.012, 0.3, Color::BRASS);
    at.rod([-0.1, 0.32, 0.02], [0.1, 0.32, 0.02], 0.062, Color(0x3E8E68)).finished(Finish::Lamp);
    at.shine([0.0, 0.35, 0.1], 1.4, Color::LAMPLIGHT);
}

fn globe(at: &mut Builder<'_>) {
    const RADIUS: f32 = 0.3;
    for (x, z) in corners(0.17, 0.17) {
        at.rod([x, 0.02, z], [0.0, 0.3, 0.0], 0.022, Color::WALNUT);
    }
    at.cylinder([0.0, 0.25, 0.0], 0.04, 0.3, Color::WALNUT);
    let mut axis = at.at([0.0, 0.88, 0.0]).turned(0.8).rolled(0.4);
    axis.ball(Vec3::ZERO, RADIUS, Color(0x6FA6C4)).finished(Finish::Gloss);
    let meridian = |step: u32| {
        Vec3::new((step as f32 * PI / 8.0).sin(), (step as f32 * PI / 8.0).cos(), 0.0) * (RADIUS + 0.04)
    };
    for step in 0..8 {
        axis.rod(meridian(step), meridian(step + 1), 0.014, Color::BRASS);
    }
    // Each land is the cap of a smaller ball that just breaks the surface.
    let lands = [
        (-0.4, 0.6, 0.2),
        (-0.1, 0.35, 0.14),
        (0.1, -0.15, 0.18),
        (1.1, 0.6, 0.22),
        (-1.4, 0.2, 0.2),
        (2.4, 0.3, 0.23),
        (3.6, 0.6, 0.2),
        (3.2, -0.4, 0.17),
    ];
    for (east, north, size) in lands {
        axis.at(Vec3::ZERO).turned(east).pitched(-north).ball(
            [0.0, 0.0, RADIUS + 0.014 - size],
            size,
            Color(0xD9D3A0),
        );
    }
}
