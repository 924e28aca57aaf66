//! What is set into a wall or hangs on it. Each stands on the origin, with the wall behind z = 0.

use std::f32::consts::FRAC_PI_2;

use fastrand::Rng;
use glam::Vec2;

use super::{accent, between};
use crate::part::Builder;
use crate::{Color, Finish};

pub(super) fn window(at: &mut Builder<'_>, size: Vec2) {
    at.block([0.0, 0.0, -0.1], [size.x, size.y, 0.01], Color::WHITE).finished(Finish::Sky);
    frame(at, size);
    at.block([0.0, 0.0, -0.07], [0.05, size.y, 0.06], Color::WHITE);
    at.block([0.0, size.y * 0.64, -0.07], [size.x, 0.045, 0.055], Color::WHITE);
    at.block([0.0, -0.04, -0.01], [size.x + 0.2, 0.055, 0.24], Color::WHITE).rounded(0.02);
}

/// The front door's two leaves, which slide into the wall. They are cut at `height`, as it is.
pub(crate) fn sliding_door(at: &mut Builder<'_>, size: Vec2, height: f32, open: f32) {
    let (paint, width) = (Color(0x6F8F8A), size.x / 2.0);
    for side in [-1.0, 1.0] {
        let mut leaf = at.at([side * width * (0.5 + 0.92 * open), 0.0, -0.08]);
        leaf.block([0.0; 3], [width - 0.006, height.min(size.y), 0.05], paint);
        if height >= size.y {
            leaf.block([0.0, 0.75, 0.02], [width - 0.2, 1.15, 0.02], Color::WHITE).finished(Finish::Sky);
            leaf.block([0.0, 0.16, 0.02], [width - 0.2, 0.45, 0.02], paint.darker(0.12));
            leaf.rod([side * -0.23, 0.85, 0.04], [side * -0.23, 1.2, 0.04], 0.014, Color::BRASS);
        }
    }
}

pub(super) fn dartboard(at: &mut Builder<'_>) {
    let mut face = at.at([0.0; 3]).pitched(FRAC_PI_2);
    let rings = [
        (0.26, Color::INK),
        (0.21, Color::LINEN),
        (0.15, Color::SAGE),
        (0.1, Color::LINEN),
        (0.04, Color::ROSE),
    ];
    for (radius, color) in rings {
        face.cylinder([0.0; 3], radius, 0.07 - radius / 10.0, color);
    }
    at.rod([0.06, 0.08, 0.05], [0.07, 0.11, 0.19], 0.011, Color::DUSK);
}

/// A lamp that washes the wall under it.
pub(super) fn sconce(at: &mut Builder<'_>) {
    at.block([0.0, -0.06, 0.01], [0.08, 0.16, 0.03], Color::BRASS);
    at.rod([0.0, 0.02, 0.02], [0.0, 0.06, 0.14], 0.012, Color::BRASS);
    at.ball([0.0, -0.02, 0.15], 0.085, Color::WHITE).finished(Finish::Lamp);
    at.shine([0.0, -0.1, 0.3], 1.5, Color::LAMPLIGHT.darker(0.2));
}

pub(super) fn frame(at: &mut Builder<'_>, size: Vec2) {
    for side in [-1.0, 1.0] {
        at.block([side * size.x / 2.0, 0.0, -0.06], [0.08, size.y, 0.16], Color::WHITE);
    }
    at.block([0.0, size.y - 0.04, -0.06], [size.x + 0.1, 0.09, 0.17], Color::WHITE);
}

const BOARD_COLUMNS: [f32; 3] = [-0.66, 0.0, 0.66];

/// With a column each for tasks that are open, being proposed and in progress.
pub(super) fn whiteboard(at: &mut Builder<'_>) {
    at.block([0.0, 0.0, 0.02], [2.1, 1.2, 0.05], Color::STEEL).rounded(0.02);
    at.block([0.0, 0.04, 0.02], [2.02, 1.12, 0.06], Color(0xFFFFFF));
    at.block([0.0, -0.02, 0.07], [1.0, 0.025, 0.1], Color::STEEL);
    let (blue, green) = (Color(0x4F77A8), Color(0x4E8F6B));
    for (x, color) in [(-0.3, blue), (-0.1, green), (0.25, Color::INK)] {
        at.rod([x, 0.02, 0.09], [x + 0.11, 0.02, 0.09], 0.014, color);
    }

    for (x, color) in BOARD_COLUMNS.into_iter().zip([Color::SLATE, blue, green]) {
        at.rod([x - 0.2, 1.06, 0.048], [x + 0.2, 1.06, 0.048], 0.014, color);
    }
    for x in [-0.33, 0.33] {
        at.rod([x, 0.12, 0.048], [x, 1.08, 0.048], 0.006, Color::STEEL);
    }
}

/// One for each task, as far as its column has room.
pub(crate) fn sticky_notes(at: &mut Builder<'_>, counts: [usize; 3], rng: &mut Rng) {
    let papers = [Color(0xF2A0B5), Color(0x8FBDF0), Color(0x8FD6AE)];
    for ((middle, count), paper) in BOARD_COLUMNS.into_iter().zip(counts).zip(papers) {
        // Drawn for every place, so that a note keeps its tilt as others come and go.
        let tilts: [f32; 6] = std::array::from_fn(|_| between(rng, -0.12, 0.12));
        for (place, tilt) in tilts.into_iter().enumerate().take(count) {
            let (x, y) = (middle + (place % 2) as f32 * 0.29 - 0.145, 0.74 - (place / 2) as f32 * 0.3);
            at.at([x, y, 0.056]).rolled(tilt).block([0.0; 3], [0.24, 0.24, 0.012], paper);
        }
    }
}

/// A framed print, in one of three designs.
pub(super) fn picture(at: &mut Builder<'_>, design: usize, rng: &mut Rng) {
    at.block([0.0, 0.0, 0.02], [0.58, 0.76, 0.04], Color::WALNUT);
    at.block([0.0, 0.035, 0.035], [0.51, 0.69, 0.02], Color::WHITE);
    let mut disc = |x: f32, y: f32, radius: f32, color: Color| {
        at.at([x, y, 0.04]).pitched(FRAC_PI_2).cylinder([0.0; 3], radius, 0.02 - radius / 20.0, color);
    };
    match design % 3 {
        0 => {
            disc(between(rng, -0.08, 0.08), 0.5, 0.11, Color::TERRACOTTA);
            at.block([-0.06, 0.1, 0.045], [0.28, 0.26, 0.012], Color::SAGE);
            at.block([0.07, 0.1, 0.05], [0.26, 0.15, 0.012], Color::DUSK);
        }
        1 => {
            for (radius, color) in [(0.2, Color::DUSK), (0.13, Color::LINEN), (0.06, Color::ROSE)] {
                disc(0.0, 0.38, radius, color);
            }
        }
        _ => {
            for x in [-0.14, -0.047, 0.047, 0.14] {
                at.block([x, 0.11, 0.045], [0.07, between(rng, 0.2, 0.54), 0.012], accent(rng).darker(0.1));
            }
        }
    }
}
