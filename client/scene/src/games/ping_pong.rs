use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3, Vec3Swizzles, vec2, vec3};

use super::{aim, count, seen_by};
use crate::building::corners;
use crate::part::{Builder, DECAL_HEIGHT};
use crate::people::Pose;
use crate::plan::Station;
use crate::{Color, Finish, ease, on_floor};

const TOP: Vec3 = vec3(1.2, 0.62, 2.1);
const NET_HEIGHT: f32 = 0.13;
const BALL_RADIUS: f32 = 0.045;
const STROKE_SECONDS: f64 = 0.85;
/// How much of its flight the ball has behind it when it bounces.
const BOUNCE: f32 = 0.72;
/// From the hand to the middle of the blade.
const GRIP: Vec3 = vec3(-0.12, 0.13, 0.0);
const BLADE: f32 = 0.024;
/// From where a player meets the ball to where they stand.
const STANCE: Vec3 = vec3(0.45, 0.0, -0.4);
pub(super) const PLACE: Vec2 = vec2(0.3, -1.6);

pub(super) fn table(at: &mut Builder<'_>) {
    for (x, z) in corners(0.45, 0.8) {
        at.block([x, 0.0, z], [0.06, TOP.y - 0.05, 0.06], Color::CHARCOAL);
    }
    at.block([0.0, TOP.y - 0.06, 0.0], TOP.with_y(0.056), Color::WHITE);
    for side in [-1.0, 1.0] {
        at.block([side * 0.29, TOP.y - 0.02, 0.0], [0.56, 0.02, TOP.z - 0.06], Color(0x4F7DA6))
            .rounded(0.003);
        at.cylinder([side * 0.63, TOP.y - 0.07, 0.0], 0.017, NET_HEIGHT + 0.08, Color::CHARCOAL);
        at.keep_out(on_floor(PLACE * side), 1.15, 0.55);
    }
    at.block([0.0, TOP.y, 0.0], [1.25, NET_HEIGHT, 0.008], Color(0x39475A));
    at.block([0.0, TOP.y + NET_HEIGHT - 0.02, 0.0], [1.25, 0.022, 0.016], Color::WHITE);
}

/// Held at the origin, with its face towards +z.
pub(crate) fn paddle(at: &mut Builder<'_>) {
    at.rod(GRIP * -0.3, GRIP * 0.5, 0.022, Color::BIRCH);
    at.at(GRIP).pitched(FRAC_PI_2).cylinder([0.0, -BLADE / 2.0, 0.0], 0.115, BLADE, Color(0xB85C66));
}

pub(super) fn pieces(at: &mut Builder<'_>, rally: Option<f64>, is_taken: [bool; 2]) {
    for side in (0..2).filter(|side| !is_taken[*side]) {
        let spot = seen_by(side, vec3(0.3, TOP.y + 0.022, -0.85));
        paddle(&mut at.at(spot).turned(side as f32 * 3.4).pitched(FRAC_PI_2));
    }
    let ball = rally.map_or(vec3(-0.25, TOP.y + BALL_RADIUS, 0.3), ball);
    at.ball(ball, BALL_RADIUS, Color(0xFFFFFF)).finished(if rally.is_some() {
        Finish::Glow
    } else {
        Finish::Matte
    });
    if ball.z.abs() < TOP.z / 2.0 - 0.07 {
        at.decal(ball.with_y(TOP.y + DECAL_HEIGHT / 2.0), 0.08, Color::SHADE, Finish::Patch(0.4));
    }
}

/// Where the ball is hit. The player at -z has the even strokes.
fn contact(stroke: i64) -> Vec3 {
    seen_by(stroke.rem_euclid(2) as usize, on_floor(PLACE) - STANCE + vec3(0.28 * aim(stroke), 0.9, 0.0))
}

fn ball(rally: f64) -> Vec3 {
    let (stroke, share) = count(rally / STROKE_SECONDS);
    let (from, to) = (contact(stroke), contact(stroke + 1));
    let bounce = from.lerp(to, BOUNCE).with_y(TOP.y + BALL_RADIUS);
    let arc = |from: Vec3, to: Vec3, rise: f32, share: f32| {
        from.lerp(to, share) + Vec3::Y * rise * 4.0 * share * (1.0 - share)
    };
    if share < BOUNCE {
        arc(from, bounce, 0.28, share / BOUNCE)
    } else {
        arc(bounce, to, 0.06, (share - BOUNCE) / (1.0 - BOUNCE))
    }
}

pub(super) fn player(end: Station, side: usize, rally: f64) -> Pose {
    let (returns, share) = count((rally / STROKE_SECONDS - side as f64) / 2.0);
    let [last, next] = [0, 2].map(|later| seen_by(side, contact(2 * returns + side as i64 + later)));
    let meeting = last.lerp(next, ease((share - 0.25) / 0.55));
    let (place, swing) = ((meeting + STANCE).xz(), (share * TAU).sin());
    let blade = meeting - Vec3::Z * (BALL_RADIUS + BLADE / 2.0) + vec3(0.06, 0.1, 0.17) * swing;
    let standing = Pose::standing(end.moved(place, 0.0));
    let hop = 0.03 * (2.0 * share * TAU).sin();
    Pose {
        hips: vec3(0.0, 0.56 + hop.abs(), -0.03),
        torso: vec3(0.18, 0.25 * swing, 0.0),
        head: vec3(-0.22, -0.25 * swing - 0.12, 0.0),
        hands: [blade - GRIP - on_floor(place), vec3(0.3, 0.72, 0.24 - 0.06 * swing)],
        elbows: [vec3(-0.6, -1.0, -0.5), standing.elbows[1]],
        ankles: [vec2(-0.17, hop), vec2(0.17, -hop)]
            .map(|foot| vec3(foot.x, standing.ankles[0].y + foot.y.max(0.0), 0.0)),
        paddle: 1.0,
        ..standing
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::{Game, hands_of};

    #[test]
    fn each_stroke_meets_the_ball_which_clears_the_net_and_bounces_on_the_far_half() {
        let table = Station::of_table(0);
        for stroke in 0..500 {
            let at = |share: f32| (f64::from(stroke) + f64::from(share)) * STROKE_SECONDS;
            let side = stroke as usize % 2;
            let pose = Game::PingPong.player(table, side, at(0.0));
            let blade = hands_of(&pose)[0] + pose.place.frame().transform_vector3(GRIP);
            let gap = blade.distance(table.frame().transform_point3(ball(at(0.0))));
            assert!((gap - BALL_RADIUS - BLADE / 2.0).abs() < 0.005, "stroke {stroke} is {gap} away");

            assert!(ball(at(0.5)).z.abs() < 0.01 && ball(at(0.5)).y > TOP.y + NET_HEIGHT + BALL_RADIUS);
            let bounce = seen_by(side, ball(at(BOUNCE)));
            assert!((bounce.y - BALL_RADIUS - TOP.y).abs() < 0.005 && bounce.x.abs() < TOP.x / 2.0);
            assert!((0.0..TOP.z / 2.0).contains(&bounce.z));
        }
    }
}
