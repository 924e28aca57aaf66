//! Plants in pots, each standing on the origin.

use fastrand::Rng;

use super::{between, pick};
use crate::Color;
use crate::part::Builder;

/// Leaves that follow this angle round a stem never line up.
const GOLDEN_ANGLE: f32 = 2.4;

fn green(rng: &mut Rng) -> Color {
    Color(0x4C8455).mixed(Color(0x8DB870), rng.f32())
}

/// Returns the height of the soil.
fn pot(at: &mut Builder<'_>, radius: f32, rng: &mut Rng) -> f32 {
    let clay = pick(rng, &[Color::TERRACOTTA, Color::WHITE, Color::TERRACOTTA, Color::LINEN]);
    let height = radius * 1.7;
    at.cylinder([0.0; 3], radius * 0.78, height, clay).tapered(1.28).rounded(0.025);
    at.cylinder([0.0, height - 0.02, 0.0], radius * 0.84, 0.026, Color(0x54402F));
    height
}

/// Broad leaves on stalks, about a metre tall.
pub(super) fn leafy(at: &mut Builder<'_>, rng: &mut Rng) {
    let soil = pot(at, 0.2, rng);
    for leaf in 0..11 {
        let spread = leaf as f32 / 10.0;
        let length = between(rng, 0.42, 0.52) - spread * 0.2;
        let mut stalk =
            at.at([0.0, soil, 0.0]).turned(leaf as f32 * GOLDEN_ANGLE).pitched(0.1 + spread * 0.6);
        stalk.rod([0.0; 3], [0.0, length, 0.0], 0.01, Color(0x5C8A50));
        stalk.at([0.0, length, 0.0]).pitched(0.45 + spread * 0.3).blob(
            [0.0, 0.15, 0.0],
            [0.105, 0.18, 0.018],
            green(rng),
        );
    }
}

/// Upright blades, half a metre tall.
pub(super) fn blades(at: &mut Builder<'_>, rng: &mut Rng) {
    for blade in 0..8 {
        let half = between(rng, 0.17, 0.27);
        let mut stem =
            at.at([0.0; 3]).turned(blade as f32 * GOLDEN_ANGLE).pitched(0.08 + blade as f32 * 0.05);
        stem.blob([0.0, half * 0.85, 0.03], [0.042, half, 0.014], green(rng));
    }
}

pub(super) fn spiky(at: &mut Builder<'_>, rng: &mut Rng) {
    let soil = pot(at, 0.14, rng);
    blades(&mut at.at([0.0, soil, 0.0]), rng);
}

/// A round bush for a desk or a shelf.
pub(super) fn small(at: &mut Builder<'_>, rng: &mut Rng) {
    let soil = pot(at, 0.068, rng);
    for tuft in 0..5 {
        let mut around =
            at.at([0.0, soil + 0.035 + tuft as f32 * 0.016, 0.0]).turned(tuft as f32 * GOLDEN_ANGLE);
        around.ball([0.0, 0.0, 0.05 - tuft as f32 * 0.01], 0.052, green(rng));
    }
}
