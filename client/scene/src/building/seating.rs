//! Soft seats, and the tables and lamps that go with them. Each stands on the origin.

use std::f32::consts::TAU;

use super::corners;
use crate::part::Builder;
use crate::plan::SOFA_SEAT_WIDTH;
use crate::{Color, Finish};

pub(super) fn sofa(at: &mut Builder<'_>, seats: usize, cloth: Color) {
    let width = seats as f32 * SOFA_SEAT_WIDTH;
    for (x, z) in corners(width / 2.0 + 0.06, 0.3) {
        at.cylinder([x, 0.0, z], 0.022, 0.14, Color::WALNUT).tapered(1.5);
    }
    let shell = cloth.darker(0.08);
    at.block([0.0, 0.12, 0.0], [width + 0.1, 0.18, 0.78], shell).rounded(0.05);
    at.block([0.0, 0.14, -0.33], [width + 0.2, 0.62, 0.18], shell).rounded(0.08);
    for side in [-1.0, 1.0] {
        at.block([side * (width / 2.0 + 0.08), 0.12, 0.0], [0.18, 0.46, 0.82], shell).rounded(0.08);
    }
    for seat in 0..seats {
        let x = (seat as f32 + 0.5) * SOFA_SEAT_WIDTH - width / 2.0;
        at.block([x, 0.28, 0.08], [SOFA_SEAT_WIDTH - 0.005, 0.16, 0.66], cloth).rounded(0.06);
        at.at([x, 0.42, -0.17])
            .pitched(-0.18)
            .block([0.0; 3], [SOFA_SEAT_WIDTH - 0.02, 0.42, 0.17], cloth)
            .rounded(0.075);
    }
}

pub(super) fn round_table(at: &mut Builder<'_>, radius: f32, height: f32) {
    for leg in 0..3 {
        let mut side = at.at([0.0; 3]).turned(leg as f32 * TAU / 3.0);
        side.rod([0.0, 0.02, radius * 0.75], [0.0, height - 0.06, radius * 0.5], 0.022, Color::CHARCOAL);
    }
    at.cylinder([0.0, height - 0.05, 0.0], radius, 0.05, Color::WALNUT).rounded(0.025).finished(Finish::Wood);
}

pub(super) fn side_chair(at: &mut Builder<'_>, color: Color) {
    for (x, z) in corners(0.15, 0.15) {
        at.rod([x * 1.25, 0.016, z * 1.25], [x, 0.38, z], 0.016, Color::WALNUT);
    }
    at.block([0.0, 0.37, 0.0], [0.44, 0.07, 0.43], color).rounded(0.035);
    at.at([0.0, 0.4, -0.19]).pitched(-0.15).block([0.0; 3], [0.42, 0.38, 0.06], color).rounded(0.03);
}

pub(super) fn floor_lamp(at: &mut Builder<'_>) {
    at.cylinder([0.0; 3], 0.17, 0.03, Color::CHARCOAL);
    at.cylinder([0.0; 3], 0.016, 1.2, Color::CHARCOAL);
    at.cylinder([0.0, 1.15, 0.0], 0.24, 0.3, Color(0xFFF6E4)).tapered(0.65).finished(Finish::Lamp);
    at.shine([0.0, 1.25, 0.0], 2.1, Color::LAMPLIGHT);
}
