//! How someone sits, stands and walks, as numbers that can be blended.

use std::f32::consts::TAU;

use glam::{FloatExt, Vec3, vec2, vec3};

use super::Mood;
use super::body::{ANKLE_HEIGHT, HAND_RADIUS};
use crate::building::desk::{KEYS, SEAT_HEIGHT};
use crate::plan::Station;
use crate::{ease, shortest_turn, wave};

/// Two steps, in metres.
const STRIDE: f32 = 0.9;
const SECONDS_BETWEEN_SIPS: f64 = 9.0;

/// All but `place` is in the frame of `place`. A pair is the right one, and then the left.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Pose {
    pub place: Station,
    pub hips: Vec3,
    /// Pitch, yaw and roll. The torso's are at the hips, and the head's at the neck.
    pub torso: Vec3,
    pub head: Vec3,
    /// Where the hands go, and which way each elbow points.
    pub hands: [Vec3; 2],
    pub elbows: [Vec3; 2],
    pub ankles: [Vec3; 2],
    /// How far the toes point up.
    pub toes: f32,
    /// From 0 for shut, to 1 for open.
    pub eyes: f32,
    pub mouth: f32,
    /// From -1 for a frown, to 1.
    pub smile: f32,
    /// The size of the mug and of the paddle in the right hand, from 0 for none to 1.
    pub mug: f32,
    pub paddle: f32,
    /// The same of the folder, which both hands hold.
    pub folder: f32,
}

/// A point on the left, and its twin on the right.
fn pair(left: Vec3) -> [Vec3; 2] {
    [left.with_x(-left.x), left]
}

impl Pose {
    pub fn standing(place: Station) -> Self {
        Self {
            place,
            hips: Vec3::Y * 0.6,
            torso: Vec3::ZERO,
            head: vec3(-0.1, 0.0, 0.0),
            hands: pair(vec3(0.3, 0.46, 0.06)),
            elbows: pair(vec3(0.5, 0.0, -1.0)),
            ankles: pair(vec3(0.11, ANKLE_HEIGHT, 0.0)),
            toes: 0.0,
            eyes: 1.0,
            mouth: 0.0,
            smile: 1.0,
            mug: 0.0,
            paddle: 0.0,
            folder: 0.0,
        }
    }

    /// With the hands in the lap. `stretch` is 0 for feet hanging, and 1 for legs stretched out.
    pub fn seated(place: Station, stretch: f32) -> Self {
        let toes = 0.1 + stretch * 0.75;
        Self {
            hips: vec3(0.0, SEAT_HEIGHT + 0.06, -0.02),
            hands: pair(vec3(0.16, 0.64, 0.2)),
            elbows: pair(vec3(1.0, -0.5, -0.3)),
            ankles: pair(vec3(0.11, SEAT_HEIGHT + 0.07 - 0.27 * toes.cos(), 0.25 + 0.27 * toes.sin())),
            toes,
            ..Self::standing(place)
        }
    }

    /// `swing` fades the steps in and out at the ends of the way.
    pub fn walking(place: Station, metres: f32, swing: f32) -> Self {
        let (rest, (ahead, lifted)) = (Self::standing(place), (metres / STRIDE * TAU).sin_cos());
        let step = |side: f32| vec3(0.0, 0.1 * (side * lifted).max(0.0), side * ahead * STRIDE / 4.0) * swing;
        let arm = |side: f32| vec3(0.0, 0.06, -side * ahead * 0.22) * swing;
        Self {
            hips: rest.hips - Vec3::Y * 0.035 * ahead * ahead * swing,
            torso: vec3(0.08, 0.1 * ahead, 0.03 * lifted) * swing,
            hands: [rest.hands[0] + arm(1.0), rest.hands[1] + arm(-1.0)],
            ankles: [rest.ankles[0] + step(1.0), rest.ankles[1] + step(-1.0)],
            ..rest
        }
    }

    pub fn at_desk(desk: Station, mood: Mood, seconds: f64, camera_yaw: f32) -> Self {
        let (wave, to_camera) = (|hertz| wave(seconds, hertz), shortest_turn(camera_yaw - desk.facing));
        let on_keys = Self { hands: pair(KEYS + vec3(0.12, HAND_RADIUS, -0.02)), ..Self::seated(desk, 0.0) };
        match mood {
            Mood::Working => {
                let tap = |side: f32| {
                    vec3(0.03 * wave(0.9 + f64::from(side) * 0.2), 0.05 * (side * wave(2.9)).max(0.0), 0.0)
                };
                Self {
                    torso: vec3(0.15, 0.0, 0.0),
                    head: vec3(-0.14, 0.0, 0.0) + vec3(0.05, 0.12, 0.0) * glance(seconds, 0.19),
                    hands: [on_keys.hands[0] + tap(-1.0), on_keys.hands[1] + tap(1.0)],
                    ..on_keys
                }
            }
            Mood::Thinking => Self {
                torso: vec3(0.03, 0.0, 0.0),
                head: vec3(-0.3, 0.25 * to_camera.sin(), 0.16),
                smile: 0.0,
                ..on_keys
            },
            Mood::Waiting => Self {
                torso: vec3(-0.06, 0.0, -0.2),
                head: vec3(-0.34, 0.0, -0.08),
                ..Self::seated(desk.moved(vec2(0.0, -0.24), to_camera), 0.7)
            }
            .with_raised_hand(seconds),
            Mood::Error => Self {
                torso: vec3(0.3, 0.0, 0.0),
                head: vec3(0.22, 0.12 * wave(0.3), 0.0),
                hands: pair(vec3(0.25, 1.13, 0.41)),
                elbows: pair(vec3(0.25, -1.0, 0.3)),
                eyes: 0.0,
                smile: -1.0,
                ..on_keys
            },
            Mood::Interrupted => Self {
                torso: vec3(0.05, 0.0, 0.0),
                head: vec3(-0.2, 0.0, 0.24),
                hands: pair(vec3(0.5, 0.92, 0.2)),
                elbows: pair(vec3(0.4, -1.0, -0.2)),
                smile: -0.4,
                ..Self::seated(desk.moved(vec2(0.0, -0.24), to_camera), 0.4)
            },
            Mood::Done => Self {
                torso: vec3(0.04, 0.0, 0.0),
                head: vec3(-0.3, 0.0, 0.07),
                hands: pair(vec3(0.25, 0.8, 0.42)),
                elbows: pair(vec3(1.0, -0.7, -0.2)),
                folder: 1.0,
                ..Self::standing(desk.moved(vec2(0.0, -0.24), to_camera))
            },
            Mood::Idle => Self {
                torso: vec3(-0.3, 0.0, 0.0),
                head: vec3(-0.12, 0.14 * glance(seconds, 0.11), 0.0),
                hands: pair(vec3(0.065, 0.72, 0.17)),
                elbows: pair(vec3(1.0, -0.6, 0.0)),
                eyes: 0.55,
                ..Self::seated(desk.moved(vec2(0.0, -0.16), 0.45 * to_camera.sin()), 1.0)
            },
        }
    }

    pub fn on_sofa(seat: Station, seconds: f64) -> Self {
        let into_sip = (seconds % SECONDS_BETWEEN_SIPS) as f32 - 5.0;
        let sip = ease(into_sip / 0.7) * ease((2.6 - into_sip) / 0.7);
        let seated = Self::seated(seat.moved(vec2(0.0, 0.12), 0.0), 1.5);
        Self {
            hips: seated.hips + Vec3::Y * 0.02,
            torso: vec3(-0.12, 0.0, 0.0),
            head: vec3(-0.12 - 0.1 * sip, (1.0 - sip) * 0.2 * glance(seconds, 0.07), 0.0),
            hands: [vec3(-0.2, 0.76, 0.3).lerp(vec3(-0.13, 1.04, 0.27), sip), seated.hands[1]],
            ankles: seated.ankles.map(|ankle| ankle + Vec3::Y * 0.06),
            eyes: 1.0 - sip,
            mug: 1.0,
            ..seated
        }
    }

    pub fn with_raised_hand(self, seconds: f64) -> Self {
        let outward = if self.torso.z < 0.0 { -0.35 } else { -0.62 };
        Self {
            hands: [vec3(outward + 0.08 * wave(seconds, 1.3), self.hips.y + 1.22, 0.02), self.hands[1]],
            elbows: [vec3(-1.0, -0.3, 0.2), self.elbows[1]],
            mouth: 1.0,
            ..self
        }
    }

    pub fn blinking(self, seconds: f64) -> Self {
        Self { eyes: if seconds.rem_euclid(4.3) < 0.14 { 0.0 } else { self.eyes }, ..self }
    }

    pub fn blended(self, to: Self, share: f32) -> Self {
        if share >= 1.0 {
            return to;
        }
        let both = |from: [Vec3; 2], to: [Vec3; 2]| [0, 1].map(|side| from[side].lerp(to[side], share));
        Self {
            place: self.place.blended(to.place, share),
            hips: self.hips.lerp(to.hips, share),
            torso: self.torso.lerp(to.torso, share),
            head: self.head.lerp(to.head, share),
            hands: both(self.hands, to.hands),
            elbows: both(self.elbows, to.elbows),
            ankles: both(self.ankles, to.ankles),
            toes: self.toes.lerp(to.toes, share),
            eyes: self.eyes.lerp(to.eyes, share),
            mouth: self.mouth.lerp(to.mouth, share),
            smile: self.smile.lerp(to.smile, share),
            mug: self.mug.lerp(to.mug, share),
            paddle: self.paddle.lerp(to.paddle, share),
            folder: self.folder.lerp(to.folder, share),
        }
    }
}

/// Like a wave, but it rests at each end, as a head does. While it rests, there is nothing to draw again.
fn glance(seconds: f64, hertz: f64) -> f32 {
    2.0 * ease(0.5 + 1.6 * wave(seconds, hertz)) - 1.0
}
