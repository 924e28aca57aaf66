//! Studio B: a photographer's set in its far corner, an easel, and a mood board.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI, TAU};

use fastrand::Rng;

use super::walls::Standing;
use super::{accent, between, furniture, pick, plants, seeded, wall_decor};
use crate::part::Builder;
use crate::plan::{BAY, FIRST_SIZE, Plan};
use crate::{Color, Finish};

const PAINTS: [u32; 6] = [0xE39A8C, 0x6F9FCB, 0x7DB596, 0xE8D79A, 0x9C86BD, 0xF7F4EE];

pub(super) fn furnish(at: &mut Builder<'_>, plan: Plan, standing: Standing) {
    let rng = &mut seeded("studio", 0);
    sweep(&mut at.at([13.3, 0.0, 0.12]), rng);
    softbox(&mut at.at([12.08, 0.0, 1.35]).turned(1.6));
    camera(&mut at.at([13.0, 0.0, 2.6]).turned(PI));
    easel(&mut at.at([12.45, 0.0, 4.3]).turned(0.95));
    paint_pots(&mut at.at([12.3, 0.0, 5.25]));
    furniture::sideboard(&mut at.at([15.35, 0.0, 0.24]), 1.5, rng);
    plants::leafy(&mut at.at([17.35, 0.0, 0.6]), rng);
    if standing.back() {
        mood_board(&mut at.at([15.3, 1.15, 0.0]), rng);
        at.shine([15.3, 2.1, 0.7], 1.8, Color::LAMPLIGHT.darker(0.3));
    }
    for column in 0..plan.growth().x as usize {
        let (mut bay, rng) =
            (at.at([FIRST_SIZE.x + column as f32 * BAY, 0.0, 0.0]), &mut seeded("gallery", column));
        furniture::planter(&mut bay.at([3.1, 0.0, 0.24]), rng);
        furniture::bench(&mut bay.at([1.0, 0.0, 0.28]), rng);
        for (print, x) in [0.5, 1.35].into_iter().enumerate().filter(|_| standing.back()) {
            wall_decor::picture(&mut bay.at([x, 1.3, 0.0]), column + print, rng);
        }
    }
}

/// A roll of paper that curves down onto the floor, with a still life on it.
fn sweep(at: &mut Builder<'_>, rng: &mut Rng) {
    let (paper, width, bend) = (Color(0xE3A9A0), 1.6, 0.35);
    for x in [-0.88, 0.88] {
        at.rod([x, 0.02, 0.05], [x, 2.2, 0.05], 0.018, Color::CHARCOAL);
        at.cylinder([x, 0.0, 0.05], 0.09, 0.03, Color::CHARCOAL);
    }
    at.rod([-0.88, 2.14, 0.05], [0.88, 2.14, 0.05], 0.016, Color::CHARCOAL);
    at.at([width / 2.0, 2.14, 0.08]).rolled(FRAC_PI_2).cylinder([0.0; 3], 0.06, width, paper);
    at.block([0.0, bend, 0.03], [width, 2.14 - bend, 0.012], paper).rounded(0.0);
    for step in 0..6 {
        let mut slat =
            at.at([0.0, bend + 0.008, bend + 0.03]).pitched(-(step as f32 + 0.5) * FRAC_PI_2 / 6.0);
        slat.block([0.0, -0.048, -bend], [width, 0.096, 0.012], paper).rounded(0.0);
    }
    at.block([0.0, 0.0, bend + 0.63], [width, 0.014, 1.2], paper).rounded(0.0);
    at.cylinder([-0.15, 0.0, 0.85], 0.24, 0.6, Color::WHITE);
    at.blob([-0.15, 0.74, 0.85], [0.13, 0.15, 0.13], Color(PAINTS[1])).finished(Finish::Gloss);
    plants::blades(&mut at.at([-0.15, 0.84, 0.85]).scaled(0.75), rng);
    at.block([0.33, 0.0, 1.05], [0.32, 0.32, 0.32], Color::WHITE);
    at.ball([0.33, 0.44, 1.05], 0.12, Color(PAINTS[2])).finished(Finish::Gloss);
}

fn tripod(at: &mut Builder<'_>, spread: f32, hub: f32, height: f32) {
    for leg in 0..3 {
        at.at([0.0; 3]).turned(leg as f32 * TAU / 3.0 + 1.0).rod(
            [0.0, 0.02, spread],
            [0.0, hub, 0.0],
            0.017,
            Color::INK,
        );
    }
    at.rod([0.0, hub, 0.0], [0.0, height, 0.0], 0.019, Color::CHARCOAL);
}

fn softbox(at: &mut Builder<'_>) {
    tripod(at, 0.28, 0.45, 1.55);
    let mut head = at.at([0.0, 1.6, -0.12]).pitched(FRAC_PI_2 + 0.25);
    head.block([0.0; 3], [0.18, 0.36, 0.2], Color::INK).tapered(3.8);
    head.block([0.0, 0.35, 0.0], [0.63, 0.03, 0.7], Color(0xFFFFFF)).finished(Finish::Glow);
    at.shine([0.0, 1.3, 0.8], 2.2, Color(0xEDEBF5));
}

fn camera(at: &mut Builder<'_>) {
    tripod(at, 0.36, 0.85, 1.02);
    at.block([0.0, 1.02, 0.0], [0.32, 0.21, 0.15], Color::INK).rounded(0.03);
    at.block([0.0, 1.19, 0.0], [0.325, 0.05, 0.155], Color::STEEL).rounded(0.02);
    at.block([0.0, 1.23, 0.0], [0.1, 0.06, 0.11], Color::INK);
    at.block([0.02, 1.055, -0.075], [0.19, 0.115, 0.01], Color(0xE3A9A0)).finished(Finish::Glow);
    let mut lens = at.at([0.0, 1.12, 0.07]).pitched(FRAC_PI_2);
    lens.cylinder([0.0; 3], 0.075, 0.2, Color::CHARCOAL).tapered(1.2);
    lens.cylinder([0.0, 0.195, 0.0], 0.07, 0.012, Color::DUSK).finished(Finish::Gloss);
}

fn easel(at: &mut Builder<'_>) {
    at.rod([0.0, 0.02, -0.4], [0.0, 1.55, -0.06], 0.022, Color::OAK);
    let mut front = at.at([0.0, 0.0, 0.25]).pitched(-0.18);
    for side in [-1.0, 1.0] {
        front.rod([side * 0.36, 0.02, 0.0], [side * 0.04, 1.72, 0.0], 0.024, Color::OAK);
    }
    front.block([0.0, 0.66, 0.05], [0.9, 0.04, 0.11], Color::OAK);
    let mut canvas = front.at([0.0, 0.7, 0.045]);
    canvas.block([0.0; 3], [0.82, 0.74, 0.035], Color::WHITE);
    canvas.block([0.0, 0.05, 0.016], [0.72, 0.64, 0.01], Color(0xBBD6EA));
    canvas.at([0.18, 0.52, 0.016]).pitched(FRAC_PI_2).cylinder([0.0; 3], 0.085, 0.012, Color(PAINTS[0]));
    canvas.at([-0.12, 0.25, 0.02]).rolled(FRAC_PI_4).block(
        [0.0, -0.14, 0.0],
        [0.28, 0.28, 0.01],
        Color(PAINTS[4]),
    );
    canvas.block([0.0, 0.05, 0.026], [0.72, 0.2, 0.01], Color(PAINTS[2]));
}

fn paint_pots(at: &mut Builder<'_>) {
    for ((x, z), paint) in [(-0.2, 0.0), (0.05, 0.12), (0.3, -0.02)].into_iter().zip(PAINTS) {
        at.cylinder([x, 0.0, z], 0.1, 0.2, Color::STEEL).finished(Finish::Gloss);
        at.cylinder([x, 0.19, z], 0.085, 0.016, Color(paint));
    }
    at.rod([0.05, 0.15, 0.12], [0.1, 0.42, 0.15], 0.012, Color::WALNUT);
}

fn mood_board(at: &mut Builder<'_>, rng: &mut Rng) {
    at.block([0.0, 0.0, 0.02], [1.9, 1.2, 0.04], Color::WHITE);
    at.block([0.0, 0.04, 0.035], [1.82, 1.12, 0.02], Color(0xC2A283)).finished(Finish::Carpet);
    for (column, row) in (0..5).flat_map(|column| [(column, 0), (column, 1)]) {
        let place =
            [(column as f32 - 2.0) * 0.345, 0.36 + row as f32 * 0.39 + between(rng, -0.03, 0.03), 0.05];
        let (mut card, height) = (at.at(place).rolled(between(rng, -0.12, 0.12)), between(rng, 0.24, 0.33));
        card.block([0.0; 3], [0.28, height, 0.008], Color(0xFFFFFF));
        card.block([0.0, 0.055, 0.004], [0.235, height - 0.08, 0.008], Color(pick(rng, &PAINTS[..5])));
        card.ball([0.0, height - 0.015, 0.012], 0.016, accent(rng).darker(0.3));
    }
    for (swatch, paint) in PAINTS.into_iter().enumerate() {
        at.block([swatch as f32 * 0.17 - 0.72, 0.11, 0.05], [0.14, 0.14, 0.008], Color(paint));
    }
}
