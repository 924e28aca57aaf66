//! The furniture along the walls, and the small things that lie about. Each stands on the origin.

use fastrand::Rng;

use super::{accent, between, corners, pick, plants};
use crate::part::Builder;
use crate::{Color, Finish};

const BINDINGS: [u32; 10] =
    [0xB5655A, 0x5E83AB, 0x5F9479, 0xE4D8C2, 0xD3A5A0, 0x46587A, 0x8C6FA0, 0xD1BE7E, 0x5FA3A6, 0xF2EDE2];

pub(super) fn sideboard(at: &mut Builder<'_>, width: f32, rng: &mut Rng) {
    for (x, z) in corners(width / 2.0 - 0.1, 0.13) {
        at.cylinder([x, 0.0, z], 0.018, 0.16, Color::CHARCOAL);
    }
    at.block([0.0, 0.14, 0.0], [width, 0.5, 0.4], Color::WALNUT).rounded(0.025).finished(Finish::Wood);
    let doors = (width / 0.5).round();
    for door in 0..doors as usize {
        let x = (door as f32 + 0.5 - doors / 2.0) * (width - 0.06) / doors;
        let paint = if door % 3 == 1 { Color::SAGE } else { Color::LINEN };
        at.block([x, 0.18, 0.2], [(width - 0.06) / doors - 0.025, 0.42, 0.025], paint);
        at.ball([x + 0.15, 0.48, 0.222], 0.016, Color::CHARCOAL);
    }
    let mut top = at.at([0.0, 0.64, 0.0]);
    book_row(&mut top.at([0.1 - width / 2.0, 0.0, 0.0]), 0.38, rng);
    book_pile(&mut top.at([0.05, 0.0, 0.02]), rng);
    plants::small(&mut top.at([width / 2.0 - 0.25, 0.0, 0.0]).scaled(1.4), rng);
}

/// Hangs on a wall that is behind z = 0.
pub(super) fn wall_shelf(at: &mut Builder<'_>, rng: &mut Rng) {
    at.block([0.0, -0.04, 0.11], [0.9, 0.04, 0.24], Color::WALNUT).finished(Finish::Wood);
    book_row(&mut at.at([-0.4, 0.0, 0.11]), 0.36, rng);
    plants::small(&mut at.at([0.25, 0.0, 0.13]).scaled(1.2), rng);
}

pub(super) fn coffee_counter(at: &mut Builder<'_>, rng: &mut Rng) {
    at.block([0.0, 0.0, -0.02], [1.9, 0.08, 0.44], Color::CHARCOAL);
    at.block([0.0, 0.07, 0.0], [2.0, 0.68, 0.5], Color::DUSK.darker(0.12));
    for door in 0..4 {
        let x = (door as f32 - 1.5) * 0.49;
        at.block([x, 0.1, 0.25], [0.465, 0.62, 0.025], Color::DUSK);
        at.rod([x - 0.07, 0.63, 0.275], [x + 0.07, 0.63, 0.275], 0.011, Color::WHITE);
    }
    at.block([0.0, 0.75, 0.01], [2.06, 0.05, 0.56], Color::WHITE).finished(Finish::Gloss);

    let mut top = at.at([0.0, 0.8, 0.08]);
    let mut machine = top.at([-0.6, 0.0, 0.0]);
    machine.block([0.0; 3], [0.42, 0.04, 0.34], Color::CHARCOAL);
    machine.block([0.0, 0.0, -0.08], [0.42, 0.36, 0.18], Color::STEEL).rounded(0.03).finished(Finish::Gloss);
    machine
        .block([0.0, 0.26, 0.0], [0.43, 0.14, 0.35], Color::CHARCOAL)
        .rounded(0.035)
        .finished(Finish::Gloss);
    machine.cylinder([0.0, 0.2, 0.08], 0.04, 0.07, Color::STEEL);
    mug(&mut machine.at([0.0, 0.04, 0.08]), Color::WHITE);
    for x in [-0.2, -0.04, 0.12] {
        mug(&mut top.at([x, 0.0, between(rng, 0.0, 0.1)]), accent(rng));
    }
    top.cylinder([0.62, 0.0, 0.02], 0.1, 0.07, Color::WALNUT).tapered(1.6);
    for (x, z) in [(0.57, 0.0), (0.67, -0.02), (0.63, 0.08)] {
        top.ball([x, 0.09, z], 0.05, Color(0xA5C066)).finished(Finish::Gloss);
    }
}

pub(super) fn printer_stand(at: &mut Builder<'_>) {
    at.block([0.0; 3], [0.8, 0.52, 0.48], Color::SLATE).rounded(0.025);
    for y in [0.05, 0.28] {
        at.block([0.0, y, 0.24], [0.73, 0.2, 0.02], Color::SLATE.mixed(Color::WHITE, 0.15));
        at.rod([-0.08, y + 0.14, 0.26], [0.08, y + 0.14, 0.26], 0.011, Color::WHITE);
    }
    at.block([0.0, 0.52, 0.0], [0.54, 0.22, 0.38], Color::WHITE).rounded(0.035);
    at.block([0.0, 0.73, 0.0], [0.5, 0.035, 0.34], Color::CHARCOAL);
    at.block([0.0, 0.58, 0.185], [0.36, 0.06, 0.02], Color::CHARCOAL);
    at.block([0.0, 0.59, 0.24], [0.26, 0.012, 0.2], Color(0xFFFFFF));
}

pub(super) fn planter(at: &mut Builder<'_>, rng: &mut Rng) {
    at.block([0.0; 3], [1.4, 0.4, 0.36], Color::WHITE).rounded(0.035);
    at.block([0.0, 0.39, 0.0], [1.3, 0.016, 0.26], Color(0x54402F));
    for x in [-0.48, -0.16, 0.16, 0.48] {
        plants::blades(&mut at.at([x, 0.4, 0.0]).turned(x * 9.0), rng);
    }
}

pub(super) fn bench(at: &mut Builder<'_>, rng: &mut Rng) {
    for (x, z) in corners(0.62, 0.15) {
        at.cylinder([x, 0.0, z], 0.022, 0.32, Color::WALNUT).tapered(1.4);
    }
    at.block([0.0, 0.3, 0.0], [1.5, 0.05, 0.46], Color::WALNUT).finished(Finish::Wood);
    at.block([0.0, 0.35, 0.0], [1.44, 0.09, 0.42], Color::ROSE).rounded(0.04);
    at.at([0.45, 0.43, -0.08]).pitched(-0.25).block([0.0; 3], [0.36, 0.32, 0.12], Color::LINEN).rounded(0.06);
    book_pile(&mut at.at([-0.4, 0.44, 0.02]), rng);
}

pub(super) fn water_cooler(at: &mut Builder<'_>) {
    at.block([0.0; 3], [0.36, 0.9, 0.36], Color::WHITE).rounded(0.04);
    at.block([0.0, 0.55, 0.175], [0.22, 0.22, 0.02], Color::SLATE);
    at.block([0.0, 0.53, 0.2], [0.22, 0.025, 0.08], Color::STEEL);
    at.cylinder([0.0, 0.89, 0.0], 0.15, 0.42, Color(0x9CC8E4)).rounded(0.08).finished(Finish::Gloss);
}

pub(crate) fn mug(at: &mut Builder<'_>, color: Color) {
    at.cylinder([0.0; 3], 0.045, 0.1, color).finished(Finish::Gloss);
    at.cylinder([0.0, 0.098, 0.0], 0.034, 0.004, Color(0x4A3020));
    at.rod([0.056, 0.035, 0.0], [0.056, 0.07, 0.0], 0.014, color);
}

pub(super) fn book_pile(at: &mut Builder<'_>, rng: &mut Rng) {
    for level in 0..rng.u32(2..4) {
        let mut book = at.at([0.0, level as f32 * 0.04, 0.0]).turned(between(rng, -0.3, 0.3));
        book.block([0.0; 3], [0.24, 0.04, 0.18], accent(rng)).rounded(0.006);
        book.block([0.004, 0.008, 0.004], [0.236, 0.024, 0.176], Color::WHITE).rounded(0.002);
    }
}

/// Upright books, from the origin along +x.
pub(super) fn book_row(at: &mut Builder<'_>, length: f32, rng: &mut Rng) {
    let mut x = 0.0;
    while x < length {
        let size = [between(rng, 0.04, 0.08), between(rng, 0.22, 0.33), between(rng, 0.18, 0.23)];
        at.block([x + size[0] / 2.0, 0.0, 0.0], size, Color(pick(rng, &BINDINGS)).darker(rng.f32() * 0.15))
            .rounded(0.008);
        x += size[0] + 0.003;
    }
}
