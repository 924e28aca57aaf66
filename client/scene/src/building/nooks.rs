//! What fills a bay that has no desks yet. Each is built round the bay's middle.

use std::f32::consts::TAU;

use fastrand::Rng;

use super::furniture::{book_pile, mug};
use super::seating::{floor_lamp, round_table, side_chair};
use super::{accent, plants};
use crate::Color;
use crate::part::{Builder, RUG_HEIGHT};

pub(super) fn nook(at: &mut Builder<'_>, index: usize, rng: &mut Rng) {
    if index.is_multiple_of(2) {
        meeting_table(at, rng)
    } else {
        bean_bags(at, rng)
    }
    at.shine([0.0, 2.0, 0.0], 2.6, Color::LAMPLIGHT.darker(0.3));
}

fn meeting_table(at: &mut Builder<'_>, rng: &mut Rng) {
    round_rug(at, Color::DUSK);
    let mut on_rug = at.at([0.0, RUG_HEIGHT, 0.0]);
    round_table(&mut on_rug, 0.75, 0.68);
    for seat in 0..5 {
        let mut side = on_rug.at([0.0; 3]).turned(seat as f32 * TAU / 5.0 + 0.3);
        side_chair(&mut side.at([0.0, 0.0, -1.0]).turned(rng.f32() * 0.5 - 0.25), accent(rng));
        match seat {
            0 | 3 => mug(&mut side.at([0.1, 0.68, -0.5]), accent(rng)),
            1 => book_pile(&mut side.at([0.0, 0.68, -0.48]), rng),
            _ => {
                side.block([0.0, 0.68, -0.5], [0.2, 0.008, 0.27], Color(0xFFFFFF));
            }
        }
    }
    plants::small(&mut on_rug.at([0.0, 0.68, 0.0]).scaled(1.3), rng);
    plants::leafy(&mut at.at([1.45, 0.0, 1.45]), rng);
    plants::spiky(&mut at.at([1.5, 0.0, -1.45]).scaled(1.2), rng);
}

fn bean_bags(at: &mut Builder<'_>, rng: &mut Rng) {
    round_rug(at, Color::ROSE);
    let mut on_rug = at.at([0.0, RUG_HEIGHT, 0.0]);
    round_table(&mut on_rug, 0.36, 0.3);
    book_pile(&mut on_rug.at([0.0, 0.3, 0.0]), rng);
    for (turn, color) in [(-0.5, Color::SAGE), (1.2, Color::SLATE), (2.9, Color::TERRACOTTA)] {
        let mut bag = on_rug.at([0.0; 3]).turned(turn);
        bag.blob([0.0, 0.17, -0.98], [0.46, 0.22, 0.48], color);
        bag.blob([0.0, 0.34, -1.2], [0.4, 0.32, 0.26], color);
    }
    floor_lamp(&mut at.at([1.4, 0.0, -1.4]));
    plants::leafy(&mut at.at([1.4, 0.0, 1.4]), rng);
}

pub(super) fn round_rug(at: &mut Builder<'_>, color: Color) {
    at.cylinder([0.0; 3], 1.65, RUG_HEIGHT - 0.004, color.mixed(Color::WHITE, 0.55)).rounded(1.0);
    at.cylinder([0.0; 3], 1.5, RUG_HEIGHT, color.mixed(Color::WHITE, 0.2)).rounded(1.0);
}
