//! The server room: racks along its two outer walls, with cable trays over them.

use std::f32::consts::FRAC_PI_2;

use fastrand::Rng;
use glam::vec2;

use super::walls::{Standing, on_left_wall};
use super::{between, pick, seeded};
use crate::part::Builder;
use crate::plan::Station;
use crate::{Color, Finish};

const RACK_HEIGHT: f32 = 1.9;
const UNITS: usize = 8;
const UNIT_PITCH: f32 = 0.21;
const CABLES: [u32; 4] = [0x5E9AD6, 0x63B58F, 0xD6A0B4, 0xE4E0D6];
const LIGHTS: [u32; 3] = [0x4DF0A0, 0x55C2FF, 0x4DF0A0];

pub(crate) fn racks() -> impl Iterator<Item = Station> {
    let back = (0..6).map(|rack| Station { position: vec2(1.3 + rack as f32 * 0.72, 0.44), facing: 0.0 });
    back.chain(
        (0..2).map(|rack| Station { position: vec2(0.44, 1.45 + rack as f32 * 0.72), facing: FRAC_PI_2 }),
    )
}

pub(super) fn furnish(at: &mut Builder<'_>, standing: Standing) {
    let rng = &mut seeded("server room", 0);
    for station in racks() {
        rack(&mut at.within(station.frame()), rng);
    }
    cable_tray(&mut at.at([2.7, 2.22, 0.4]), 5.2);
    cable_tray(&mut at.at([0.4, 2.23, 1.6]).turned(FRAC_PI_2), 2.0);
    cooler(&mut at.at([0.44, 0.0, 0.44]));
    spares(&mut on_left_wall(at, 0.0, 4.65), rng);
    if standing.left() {
        dashboard(&mut on_left_wall(at, 1.25, 3.25), rng);
    }
}

fn rack(at: &mut Builder<'_>, rng: &mut Rng) {
    at.block([0.0; 3], [0.69, RACK_HEIGHT, 0.72], Color(0x414858)).rounded(0.03);
    at.block([0.0, RACK_HEIGHT - 0.01, 0.05], [0.5, 0.02, 0.45], Color::CHARCOAL);
    for unit in 0..UNITS {
        let mut front = at.at([0.0, unit_height(unit), 0.36]);
        let face = pick(rng, &[Color::CHARCOAL, Color(0x565E6D), Color::CHARCOAL, Color(0x9AA3B0)]);
        front.block([0.0; 3], [0.58, UNIT_PITCH - 0.03, 0.04], face).rounded(0.01);
        for slot in 0..rng.u32(1..3) {
            front.block([-0.11, 0.05 + slot as f32 * 0.055, 0.02], [0.28, 0.028, 0.008], Color::INK);
        }
        // From behind, a rack shows its cables.
        let y = unit_height(unit);
        at.rod(
            [-0.24, y + 0.1, -0.365],
            [0.24, y + between(rng, 0.0, 0.2), -0.365],
            0.014,
            Color(pick(rng, &CABLES)),
        );
    }
    for x in [-0.06, 0.0, 0.06] {
        at.rod([x, RACK_HEIGHT, -0.04], [x * 1.5, 2.22, -0.04], 0.018, Color(pick(rng, &CABLES)));
    }
    at.shine([0.0, 1.0, 0.6], 1.3, Color(0x3F86AD));
}

fn unit_height(unit: usize) -> f32 {
    0.12 + unit as f32 * UNIT_PITCH
}

/// The lights on one rack, each of which blinks to a beat of its own.
pub(crate) fn rack_lights(at: &mut Builder<'_>, rack: usize, seconds: f64) {
    let rng = &mut seeded("rack lights", rack);
    for (unit, x) in (0..UNITS).flat_map(|unit| [(unit, 0.13), (unit, 0.22)]) {
        let (color, period, offset) = (Color(pick(rng, &LIGHTS)), between(rng, 1.5, 6.0), rng.f64());
        let is_on = (seconds / f64::from(period) + offset).fract() < 0.72;
        at.block(
            [x, unit_height(unit) + 0.065, 0.385],
            [0.06, 0.055, 0.012],
            color.darker(if is_on { 0.0 } else { 0.72 }),
        )
        .finished(Finish::Glow);
    }
}

/// A ladder along x, with cables lying in it.
fn cable_tray(at: &mut Builder<'_>, length: f32) {
    for z in [-0.17, 0.17] {
        at.block([0.0, 0.0, z], [length, 0.07, 0.022], Color::STEEL);
    }
    let rungs = (length / 0.3) as u32;
    for rung in 0..=rungs {
        let x = (rung as f32 / rungs as f32 - 0.5) * (length - 0.06);
        at.block([x, 0.0, 0.0], [0.035, 0.018, 0.34], Color::STEEL);
    }
    for (z, color) in [-0.1, -0.035, 0.03, 0.1].into_iter().zip(CABLES) {
        at.rod([0.05 - length / 2.0, 0.04, z], [length / 2.0 - 0.05, 0.04, z], 0.02, Color(color));
    }
}

fn cooler(at: &mut Builder<'_>) {
    at.block([0.0; 3], [0.74, 1.75, 0.74], Color(0xDADDE2)).rounded(0.04);
    at.cylinder([0.0, 1.74, 0.0], 0.29, 0.03, Color::CHARCOAL);
    for blade in 0..3 {
        at.at([0.0, 1.77, 0.0]).turned(blade as f32 * 1.047).block(
            [0.0; 3],
            [0.5, 0.012, 0.08],
            Color::STEEL,
        );
    }
}

/// A low cabinet against a wall behind z = 0, with what is waiting to be installed.
fn spares(at: &mut Builder<'_>, rng: &mut Rng) {
    at.block([0.0, 0.0, 0.27], [1.3, 0.6, 0.44], Color::DUSK.darker(0.2)).rounded(0.025);
    for y in [0.08, 0.33] {
        at.block([0.0, y, 0.49], [1.2, 0.21, 0.02], Color::DUSK);
        at.rod([-0.25, y + 0.14, 0.51], [0.25, y + 0.14, 0.51], 0.011, Color::WHITE);
    }
    for level in 0..3 {
        at.at([-0.3, 0.6 + level as f32 * 0.06, 0.28]).turned(between(rng, -0.15, 0.15)).block(
            [0.0; 3],
            [0.46, 0.055, 0.3],
            if level == 1 { Color::STEEL } else { Color::CHARCOAL },
        );
    }
    for (y, radius, height, color) in [
        (0.6, 0.15, 0.02, Color::BIRCH),
        (0.62, 0.115, 0.13, Color(CABLES[0])),
        (0.75, 0.15, 0.02, Color::BIRCH),
    ] {
        at.cylinder([0.35, y, 0.28], radius, height, color);
    }
}

/// A wall screen with a bar chart.
fn dashboard(at: &mut Builder<'_>, rng: &mut Rng) {
    at.block([0.0, 0.0, 0.03], [1.1, 0.7, 0.05], Color::INK).rounded(0.02);
    at.block([0.0, 0.035, 0.05], [1.03, 0.63, 0.02], Color(0x1B2740)).finished(Finish::Glow);
    for bar in 0..9 {
        let color = if bar % 3 == 2 { Color(LIGHTS[0]) } else { Color(LIGHTS[1]) };
        at.block([(bar as f32 - 4.0) * 0.105, 0.09, 0.06], [0.065, between(rng, 0.12, 0.5), 0.01], color)
            .finished(Finish::Glow);
    }
}
