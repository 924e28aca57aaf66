//! What shows a state besides the pose: the screen, the lamp, the ring on the floor, the dots, the
//! line to a caller and the line of a conflict.

use glam::{Vec3, vec3};

use super::{Mood, Pose};
use crate::building::desk::{LAMP, TOP, lamp_globe, light_screen};
use crate::camera::View;
use crate::part::{Builder, DECAL_HEIGHT};
use crate::{Color, Finish, on_floor};

const EDITOR: Color = Color(0x232A3B);
const THOUGHT: Color = Color(0x3F8CF2);
const LINES_PER_SECOND: f64 = 2.5;
/// The code on a screen repeats after this many lines, which keeps the number small enough for GL.
const SCROLL_PERIOD: f64 = 256.0;
const RING_PIXELS_PER_METRE: f32 = 46.0;
const DASH_PITCH: f32 = 0.36;
const DASHES_PER_SECOND: f64 = 1.6;
const ARCH_SEGMENTS: u32 = 20;

/// In the frame of the desk's station.
pub(crate) fn desk_signs(station: &mut Builder<'_>, mood: Mood, seconds: f64) {
    let scroll = (seconds * LINES_PER_SECOND % SCROLL_PERIOD) as f32;
    let (screen, scroll, strip) = match mood {
        Mood::Working => (EDITOR, scroll, Color(0x57D98A)),
        Mood::Thinking => (EDITOR, 0.0, THOUGHT),
        Mood::Waiting => (EDITOR, 0.0, Color::AMBER),
        Mood::Error => (Color::RED, 0.0, Color::RED),
        Mood::Done => (EDITOR, 0.0, Color::BLUE),
        Mood::Interrupted | Mood::Idle => return,
    };
    light_screen(station, screen, scroll, strip);
    let on_desk = Vec3::Y * (TOP + DECAL_HEIGHT);
    if matches!(mood, Mood::Waiting | Mood::Error) {
        lamp_globe(station, 0.015, strip).finished(Finish::Glow);
        station.decal(on_desk + LAMP.with_y(0.0) + vec3(0.12, 0.0, -0.12), 0.36, strip, Finish::Patch(0.7));
    } else {
        station.decal(on_desk + Vec3::Z * 0.68, 0.42, Color(0x9CC8FF), Finish::Pool(0.6));
    }
}

/// What goes wherever the person does.
pub(crate) fn own_signs(building: &mut Builder<'_>, mood: Mood, pose: &Pose, seconds: f64, view: &View) {
    let (phase, floor) = (|hertz: f64| (seconds * hertz).fract() as f32, under(pose));
    if mood == Mood::Thinking {
        thought_bubble(
            &mut building.at(floor.with_y(pose.hips.y + 0.72)).turned(view.camera.yaw),
            phase(0.8),
        );
    }
    let Some(color) = mood.signal() else { return };
    // From afar the ring grows, to be found at a glance.
    let mut ring = building.at(floor).scaled((RING_PIXELS_PER_METRE / view.pixels_per_metre).clamp(1.0, 2.0));
    ring.decal(Vec3::ZERO, 0.85, color, Finish::Patch(if mood == Mood::Waiting { 0.9 } else { 0.55 }));
    ring.decal(Vec3::ZERO, 0.66, color, Finish::Ring(1.0));
    // Only a wait pulses. The others may last for hours, and cost nothing meanwhile.
    if mood == Mood::Waiting {
        ring.decal(Vec3::ZERO, 0.66 + 0.3 * phase(0.6), color, Finish::Ring(0.7 * (1.0 - phase(0.6))));
    }
}

/// An arch of dashes that flow from one head to another, and stop short of both.
pub(crate) fn dashed_line(building: &mut Builder<'_>, [from, to]: [Vec3; 2], color: Color, seconds: f64) {
    let (span, clear) = (from.distance(to), 0.5);
    let rise = (0.5 + 0.14 * span).min(2.4);
    let at = |metres: f32| {
        from.lerp(to, metres / span) + Vec3::Y * rise * 4.0 * metres / span * (1.0 - metres / span)
    };
    let drift = (seconds * DASHES_PER_SECOND).fract() as f32;
    for dash in 0..(span / DASH_PITCH) as u32 {
        let start = (dash as f32 + drift) * DASH_PITCH;
        let (start, end) = (start.max(clear), (start + 0.42 * DASH_PITCH).min(span - clear));
        if start < end {
            building.rod(at(start), at(end), 0.03, color).finished(Finish::Glow);
        }
    }
}

/// An unbroken arch from one desk to another. It holds still, since a conflict may last for hours.
pub(crate) fn conflict_line(building: &mut Builder<'_>, [from, to]: [Vec3; 2]) {
    let rise = (1.4 + 0.12 * from.distance(to)).min(2.6);
    let at = |segment: u32| {
        let share = segment as f32 / ARCH_SEGMENTS as f32;
        from.lerp(to, share) + Vec3::Y * rise * 4.0 * share * (1.0 - share)
    };
    for segment in 0..ARCH_SEGMENTS {
        building.rod(at(segment), at(segment + 1), 0.055, Color::RED).finished(Finish::Glow);
    }
    for end in [from, to] {
        building.ball(end, 0.13, Color::RED).finished(Finish::Glow);
    }
}

/// Three hopping dots beside a head that is at the origin, for a camera towards +z.
fn thought_bubble(at: &mut Builder<'_>, phase: f32) {
    at.ball([0.33, 0.14, 0.1], 0.035, THOUGHT).finished(Finish::Glow);
    let mut bubble = at.at([0.58, 0.3, 0.1]).pitched(-0.6);
    bubble.rod([-0.12, 0.0, 0.0], [0.12, 0.0, 0.0], 0.115, THOUGHT).finished(Finish::Glow);
    for dot in [-1.0, 0.0, 1.0] {
        let hop = ((phase - dot * 0.14) * std::f32::consts::TAU).sin().max(0.0);
        bubble.ball([dot * 0.115, hop * 0.04 - 0.015, 0.12], 0.038, Color(0xFFFFFF)).finished(Finish::Glow);
    }
}

pub(crate) fn selection_ring(building: &mut Builder<'_>, pose: &Pose) {
    building.decal(under(pose), 0.53, Color::WHITE, Finish::Ring(1.0));
}

fn under(pose: &Pose) -> Vec3 {
    on_floor(pose.place.position).with_y(DECAL_HEIGHT)
}
