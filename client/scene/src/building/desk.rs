//! A desk with its things, in the frame of its station: the chair at the origin, the desk at +z.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use fastrand::Rng;
use glam::{Affine3A, Vec3};

use super::furniture::{book_pile, mug};
use super::{accent, between, pick, plants};
use crate::part::{Builder, DECAL_HEIGHT};
use crate::plan::Room;
use crate::{Color, Finish};

pub(crate) const TOP: f32 = 0.68;
pub(crate) const SEAT_HEIGHT: f32 = 0.42;
/// The middle of the top of the keys, and their extent.
pub(crate) const KEYS: Vec3 = Vec3::new(0.0, TOP + 0.034, 0.47);
pub(crate) const KEYS_SIZE: Vec3 = Vec3::new(0.42, 0.012, 0.14);
pub(crate) const LAMP: Vec3 = Vec3::new(-0.58, TOP, 0.86);
const SCREEN_SIZE: Vec3 = Vec3::new(0.68, 0.39, 0.01);

/// The colours of a room's desks and chairs.
struct Style {
    top: (Color, Finish),
    legs: Color,
    chair: Color,
}

impl Style {
    fn of(room: Room) -> Self {
        let (top, legs, chair) = match room {
            Room::ServerRoom => ((Color(0xD5DAE0), Finish::Matte), Color::INK, Color::CHARCOAL),
            Room::Library => ((Color(0x9C7350), Finish::Wood), Color::WALNUT.darker(0.2), Color(0x9A5F4B)),
            Room::Studio => ((Color::BIRCH, Finish::Wood), Color::WHITE, Color::ROSE),
            Room::DevFloor | Room::Lounge => ((Color::WHITE, Finish::Matte), Color::WALNUT, Color::SLATE),
        };
        Self { top, legs, chair }
    }
}

/// What four desks share, round the middle of their pod.
pub(super) fn pod(at: &mut Builder<'_>, room: Room, rng: &mut Rng) {
    let felt = pick(rng, &[Color::SAGE, Color::DUSK, Color::ROSE]);
    for side in [-1.0, 1.0] {
        at.block([side * 0.77, TOP - 0.1, 0.0], [1.44, 0.34, 0.045], felt).rounded(0.022);
    }
    if room != Room::DevFloor {
        return;
    }
    let mut cabinet = at.at([1.76, 0.0, 0.0]).turned(FRAC_PI_2);
    cabinet.block([0.0; 3], [0.95, 0.5, 0.36], Color::WALNUT).rounded(0.025).finished(Finish::Wood);
    for side in [-1.0, 1.0] {
        cabinet.block([side * 0.225, 0.05, 0.18], [0.425, 0.4, 0.02], Color::LINEN);
        cabinet.ball([side * 0.06, 0.33, 0.2], 0.016, Color::CHARCOAL);
    }
    plants::spiky(&mut cabinet.at([0.24, 0.5, 0.0]).scaled(0.8), rng);
    book_pile(&mut cabinet.at([-0.22, 0.5, 0.0]), rng);
}

pub(super) fn desk(at: &mut Builder<'_>, room: Room, rng: &mut Rng) {
    let Style { top: (color, finish), legs, .. } = Style::of(room);
    // The chair moves, so it is drawn with the people. Its shadow is soft, and suits every turn.
    at.cylinder([0.0, SEAT_HEIGHT - 0.09, -0.1], 0.27, 0.14, Color::INK).finished(Finish::StandIn);
    at.keep_out([0.0, 0.0, -0.1], 0.66, 0.72);
    at.block([0.0, TOP - 0.05, 0.71], [1.5, 0.05, 0.76], color).rounded(0.02).finished(finish);
    for x in [-0.68, 0.68] {
        for z in [0.42, 1.0] {
            at.cylinder([x, 0.0, z], 0.02, TOP - 0.04, legs).tapered(1.5);
        }
    }
    if rng.bool() {
        at.cylinder([0.5, 0.0, 0.62], 0.1, 0.27, Color::SLATE).tapered(1.25);
        at.ball([0.5, 0.27, 0.62], 0.06, Color::WHITE);
    }

    let mut top = at.at([0.0, TOP, 0.0]);
    top.block([-0.06, 0.0, 0.5], [0.8, 0.006, 0.28], accent(rng).darker(0.15));
    top.block([0.0, 0.0, KEYS.z], [KEYS_SIZE.x + 0.04, 0.026, KEYS_SIZE.z + 0.04], Color::CHARCOAL);
    for row in [-1.0, 0.0, 1.0] {
        for key in 0..8 {
            let x = (key as f32 - 3.5) * KEYS_SIZE.x / 8.0;
            top.block([x, 0.022, KEYS.z + row * 0.047], [0.044, KEYS_SIZE.y, 0.038], Color::STEEL)
                .rounded(0.004);
        }
    }
    top.blob([-0.35, 0.014, 0.48], [0.036, 0.024, 0.055], Color::WHITE).finished(Finish::Gloss);
    top.block([0.0, 0.0, 0.92], [0.26, 0.018, 0.17], Color::STEEL);
    top.block([0.0, 0.0, 0.96], [0.07, 0.36, 0.025], Color::STEEL);
    trinket(&mut top.at([-0.6, 0.0, 0.52]).turned(between(rng, -0.3, 0.3)), rng.u32(0..3), rng);
    trinket(&mut top.at([0.56, 0.0, 0.88]).turned(between(rng, 2.0, 4.0)), rng.u32(3..7), rng);

    let mut monitor = at.within(monitor_frame());
    monitor
        .block([0.0, -0.025, -0.018], SCREEN_SIZE + Vec3::new(0.05, 0.05, 0.03), Color(0xDADDE2))
        .rounded(0.02);
    monitor.block([0.0; 3], SCREEN_SIZE, Color::INK).finished(Finish::Gloss);

    at.cylinder(LAMP, 0.07, 0.03, Color::CHARCOAL);
    at.cylinder(LAMP, 0.013, 0.26, Color::CHARCOAL);
    lamp_globe(at, 0.0, Color::WHITE).finished(Finish::Lamp);
    at.shine(LAMP + Vec3::new(0.15, 0.32, -0.3), 1.75, Color::LAMPLIGHT.darker(0.3));
}

/// The bottom of the screen, facing the chair.
fn monitor_frame() -> Affine3A {
    Affine3A::from_translation(Vec3::new(0.0, TOP + 0.17, 0.88))
        * Affine3A::from_rotation_y(PI)
        * Affine3A::from_rotation_x(-0.1)
}

/// Lights the monitor. A strip on its top shows the colour to those who see it from behind.
pub(crate) fn light_screen(at: &mut Builder<'_>, color: Color, scroll: f32, strip: Color) {
    let mut monitor = at.within(monitor_frame());
    monitor.block([0.0, 0.0, 0.004], SCREEN_SIZE, color).finished(Finish::Screen(scroll));
    monitor.block([0.0, SCREEN_SIZE.y + 0.012, -0.018], [0.5, 0.028, 0.05], strip).finished(Finish::Glow);
}

/// The lamp's globe, larger by `swell` so that a lit one covers the unlit.
pub(crate) fn lamp_globe<'a>(at: &'a mut Builder<'_>, swell: f32, color: Color) -> &'a mut crate::Part {
    at.ball(LAMP + Vec3::Y * 0.32, 0.09 + swell, color)
}

/// One ream for each tenth of the context that is used.
pub(crate) fn paper_stack(at: &mut Builder<'_>, share: f32, rng: &mut Rng) {
    for ream in 0..(share.clamp(0.0, 1.0) * 10.0).ceil() as u32 {
        let mut here = at.at([0.55, TOP + ream as f32 * 0.042, 0.52]).turned(between(rng, -0.2, 0.2));
        let color = if ream % 3 == 1 { Color(0xDDE6F0) } else { Color(0xFFFFFF) };
        here.block([0.0; 3], [0.22, 0.038, 0.29], color).rounded(0.005);
    }
}

/// A swivel chair. Its seat turns by `swivel`, and its feet stay as they are.
pub(crate) fn chair(at: &mut Builder<'_>, room: Room, swivel: f32) {
    let cloth = Style::of(room).chair;
    at.decal(Vec3::Y * DECAL_HEIGHT, 0.46, Color::SHADE, Finish::Patch(0.2));
    for foot in 0..5 {
        let mut spoke = at.at([0.0; 3]).turned(foot as f32 * TAU / 5.0);
        spoke.rod([0.0, 0.11, 0.0], [0.0, 0.075, 0.27], 0.02, Color::STEEL);
        spoke.ball([0.0, 0.034, 0.27], 0.034, Color::INK);
    }
    at.cylinder([0.0, 0.09, 0.0], 0.03, 0.26, Color::CHARCOAL);
    let mut seat = at.at([0.0; 3]).turned(swivel);
    seat.block([0.0, SEAT_HEIGHT - 0.09, 0.0], [0.5, 0.09, 0.46], cloth).rounded(0.045);
    let mut back = seat.at([0.0, SEAT_HEIGHT - 0.06, -0.23]).pitched(-0.2);
    back.block([0.0, 0.0, -0.03], [0.07, 0.3, 0.03], Color::CHARCOAL);
    back.block([0.0, 0.14, 0.0], [0.44, 0.32, 0.08], cloth).rounded(0.04);
}

/// The first three are low enough to lie near the keyboard.
fn trinket(at: &mut Builder<'_>, which: u32, rng: &mut Rng) {
    match which {
        0 | 1 => mug(at, accent(rng)),
        2 => {
            at.block([0.0; 3], [0.18, 0.02, 0.24], accent(rng)).rounded(0.006);
            at.rod([-0.04, 0.028, -0.07], [0.03, 0.028, 0.07], 0.008, Color::INK);
        }
        3 => plants::small(at, rng),
        4 => book_pile(at, rng),
        5 => {
            let rubber = Color(0xF1E58C);
            at.blob([0.0, 0.045, 0.0], [0.06, 0.048, 0.075], rubber).finished(Finish::Gloss);
            at.ball([0.0, 0.11, 0.03], 0.042, rubber).finished(Finish::Gloss);
            at.blob([0.0, 0.105, 0.075], [0.022, 0.01, 0.025], Color::TERRACOTTA);
        }
        _ => {
            at.cylinder([0.0; 3], 0.048, 0.12, Color::SLATE);
            for lean in [-0.04, 0.0, 0.045f32] {
                at.rod([0.0, 0.05, 0.0], [lean, 0.2, 0.02 - lean.abs()], 0.008, accent(rng));
            }
        }
    }
}
