//! A head round the origin, looking along +z.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Vec3, vec3};

use super::{Accessory, HEAD_RADIUS, Hair, Look, Pose};
use crate::part::Builder;
use crate::{Color, Finish};

pub(super) fn head(at: &mut Builder<'_>, look: &Look, pose: &Pose) {
    at.ball(Vec3::ZERO, HEAD_RADIUS, look.skin);
    for side in [-1.0, 1.0] {
        at.blob([side * 0.255, -0.03, 0.0], [0.035, 0.055, 0.045], look.skin);
        let mut eye = on_face(at, side * 0.37, -0.02);
        eye.blob([0.0; 3], [0.034 - 0.005 * pose.eyes, 0.009 + 0.034 * pose.eyes, 0.016], Color(0x1F1B20));
        if pose.eyes > 0.8 {
            eye.ball([0.008, 0.016, 0.011], 0.009, Color::WHITE).finished(Finish::Glow);
        }
        on_face(at, side * 0.66, -0.27).blob(
            [0.0, 0.0, -0.004],
            [0.042, 0.028, 0.01],
            look.skin.mixed(Color(0xE8707A), 0.35),
        );
    }
    on_face(at, 0.0, -0.17).ball([0.0, 0.0, -0.004], 0.027, look.skin.darker(0.06));
    let lips = Color(0x6B2F33);
    if pose.mouth > 0.3 {
        on_face(at, 0.0, -0.43).blob([0.0; 3], [0.036, 0.032 * pose.mouth, 0.01], lips);
    } else {
        let corner = |x: f32| vec3(x, pose.smile * (9.0 * x * x - 0.008), -2.0 * x * x);
        for pair in [-0.045, -0.016, 0.016, 0.045].map(corner).windows(2) {
            on_face(at, 0.0, -0.41).rod(pair[0], pair[1], 0.008, lips);
        }
    }
    hair(at, look);
    headwear(at, look);
}

/// A frame on the skin, by the angles from straight ahead, with +z pointing out.
fn on_face<'a>(at: &'a mut Builder<'_>, across: f32, up: f32) -> Builder<'a> {
    let out = vec3(across.sin() * up.cos(), up.sin(), across.cos() * up.cos());
    at.at(out * HEAD_RADIUS).turned(across).pitched(-up)
}

fn hair(at: &mut Builder<'_>, look: &Look) {
    let color = look.hair_color;
    // A larger ball, set up and back, leaves the face bare.
    at.ball([0.0, 0.042, -0.045], 0.27, color);
    if look.accessory != Accessory::Beanie {
        on_face(at, -0.25, 0.72).rolled(0.25).blob([0.0, 0.0, -0.015], [0.16, 0.085, 0.06], color);
        on_face(at, 0.55, 0.62).rolled(-0.6).blob([0.0, 0.0, -0.015], [0.11, 0.07, 0.05], color);
    }
    match look.hair {
        Hair::Short => {}
        Hair::Quiff => {
            at.at([0.02, 0.26, 0.1]).pitched(-0.45).blob([0.0; 3], [0.16, 0.085, 0.15], color);
        }
        Hair::Bob => {
            at.block([0.0, -0.22, -0.085], [0.59, 0.4, 0.42], color).rounded(0.17);
        }
        Hair::Bun => {
            at.ball([0.0, 0.33, -0.13], 0.115, color);
            at.at([0.0, 0.25, -0.1]).pitched(-0.35).cylinder([0.0; 3], 0.1, 0.035, look.accessory_color);
        }
        Hair::Curls => {
            for (height, radius, count) in [(0.28, 0.09, 4), (0.19, 0.2, 8), (0.03, 0.25, 9)] {
                for curl in 0..count {
                    let angle = (curl as f32 + 0.5) * TAU / count as f32;
                    if height > 0.1 || angle.cos() < 0.3 {
                        at.ball([angle.sin() * radius, height, angle.cos() * radius - 0.04], 0.105, color);
                    }
                }
            }
        }
        Hair::Ponytail => {
            at.ball([0.0, 0.04, -0.315], 0.05, look.accessory_color);
            at.at([0.0, 0.04, -0.35]).pitched(0.25).blob([0.0, -0.11, 0.0], [0.085, 0.17, 0.08], color);
        }
    }
}

fn headwear(at: &mut Builder<'_>, look: &Look) {
    match look.accessory {
        Accessory::None | Accessory::Scarf => {}
        Accessory::Glasses => {
            for side in [-1.0, 1.0] {
                let rim = |step: u32| {
                    let angle = step as f32 * TAU / 8.0;
                    vec3(angle.cos() * 0.072, angle.sin() * 0.066, 0.02)
                };
                let mut lens = on_face(at, side * 0.34, -0.02);
                for step in 0..8 {
                    lens.rod(rim(step), rim(step + 1), 0.009, Color::INK);
                }
                at.rod([side * 0.165, 0.0, 0.235], [side * 0.262, 0.02, 0.06], 0.009, Color::INK);
            }
            at.rod([-0.025, 0.0, 0.282], [0.025, 0.0, 0.282], 0.009, Color::INK);
        }
        Accessory::Headphones => {
            let band = |step: u32| {
                vec3((step as f32 * PI / 7.0).cos() * 0.31, (step as f32 * PI / 7.0).sin() * 0.335, 0.0)
            };
            for step in 0..7 {
                at.rod(band(step), band(step + 1), 0.024, look.accessory_color.darker(0.25));
            }
            for side in [-1.0, 1.0] {
                let mut cup = at.at([side * 0.25, -0.02, 0.0]).rolled(side * -FRAC_PI_2);
                cup.cylinder([0.0; 3], 0.1, 0.095, look.accessory_color)
                    .rounded(0.035)
                    .finished(Finish::Gloss);
            }
        }
        Accessory::Beanie => {
            let mut hat = at.at([0.0, 0.07, -0.03]).pitched(-0.3);
            hat.blob([0.0, 0.07, 0.0], [0.275, 0.22, 0.28], look.accessory_color);
            hat.cylinder([0.0; 3], 0.29, 0.1, look.accessory_color.darker(0.12)).rounded(0.04);
            hat.ball([0.0, 0.32, 0.0], 0.06, Color::WHITE);
        }
    }
}

/// A collar or a scarf, round the top of the neck.
pub(super) fn neckwear(at: &mut Builder<'_>, look: &Look) {
    if look.accessory == Accessory::Scarf {
        at.cylinder([0.0, -0.08, 0.0], 0.165, 0.1, look.accessory_color).rounded(0.05);
        at.block([0.07, -0.28, 0.15], [0.1, 0.24, 0.04], look.accessory_color).rounded(0.02);
    } else {
        at.cylinder([0.0, -0.05, 0.0], 0.115, 0.05, look.shirt.mixed(Color::WHITE, 0.7)).rounded(0.025);
    }
}
