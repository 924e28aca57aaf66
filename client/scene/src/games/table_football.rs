use glam::{FloatExt, Vec2, Vec3, vec2, vec3};

use super::{aim, count, seen_by};
use crate::building::corners;
use crate::part::Builder;
use crate::people::Pose;
use crate::plan::Station;
use crate::{Color, Finish, ease, on_floor};

const PITCH: Vec3 = vec3(1.2, 0.58, 0.66);
const ROD_HEIGHT: f32 = 0.73;
/// Along x. The player at -z has the even ones.
const RODS: [f32; 4] = [-0.42, -0.14, 0.14, 0.42];
/// From the middle of a rod to each of its two men, and to its handle.
const MAN: f32 = 0.15;
const HANDLE: f32 = 0.55;
pub(super) const PLACE: Vec2 = vec2(RODS[0].midpoint(RODS[2]), -0.9);
const BALL_RADIUS: f32 = 0.035;
const KICK_SECONDS: f64 = 0.55;
const KICKERS: [usize; 7] = [0, 2, 3, 1, 2, 1, 3];
const TEAMS: [Color; 2] = [Color(0x4F7DBA), Color(0xD98C98)];

pub(super) fn table(at: &mut Builder<'_>) {
    for (x, z) in corners(0.54, 0.27) {
        at.block([x, 0.0, z], [0.08, 0.5, 0.08], Color::WALNUT).tapered(1.4);
    }
    at.block([0.0, 0.45, 0.0], PITCH.with_y(PITCH.y - 0.45), Color(0x62A06F));
    at.block([0.0, PITCH.y, 0.0], [0.018, 0.004, PITCH.z], Color::WHITE);
    at.cylinder([0.0, PITCH.y, 0.0], 0.11, 0.003, Color::WHITE);
    at.cylinder([0.0, PITCH.y, 0.0], 0.092, 0.005, Color(0x62A06F));
    for side in [-1.0, 1.0] {
        at.block([0.0, 0.43, side * 0.35], [1.32, 0.33, 0.05], Color::OAK).finished(Finish::Wood);
        at.block([side * 0.63, 0.43, 0.0], [0.06, 0.328, 0.7], Color::OAK).finished(Finish::Wood);
        at.block([side * 0.6, PITCH.y, 0.0], [0.012, 0.1, 0.24], Color::INK);
        at.keep_out([side * 0.1, 0.0, side * 0.75], 0.95, 0.75);
    }
}

pub(super) fn pieces(at: &mut Builder<'_>, rally: Option<f64>) {
    let rally = rally.unwrap_or_default();
    at.ball(ball(rally), BALL_RADIUS, Color(0xFFFFFF)).finished(Finish::Glow);
    for (rod, x) in RODS.into_iter().enumerate() {
        let mut bar = at.at([x, ROD_HEIGHT, slide(rod, rally)]).rolled(spin(rod, rally));
        let along = |z: f32| seen_by(rod % 2, Vec3::Z * z);
        bar.rod(along(-HANDLE), along(HANDLE - 0.05), 0.012, Color::STEEL);
        bar.rod(along(-HANDLE - 0.07), along(0.04 - HANDLE), 0.026, Color::INK);
        for z in [-MAN, MAN] {
            bar.block([0.0, -0.135, z], [0.04, 0.17, 0.05], TEAMS[rod % 2]).tapered(1.5);
            bar.ball([0.0, 0.06, z], 0.03, Color::BIRCH);
        }
    }
}

fn kicker(kick: i64) -> usize {
    KICKERS[kick.rem_euclid(KICKERS.len() as i64) as usize]
}

/// Where the ball lies for a kick: at the foot of a man, on the side that it leaves by.
fn spot(kick: i64) -> Vec3 {
    let (here, next) = (RODS[kicker(kick)], RODS[kicker(kick + 1)]);
    vec3(here + 0.05 * (next - here).signum(), PITCH.y + BALL_RADIUS, 0.26 * aim(kick))
}

fn ball(rally: f64) -> Vec3 {
    let (kick, share) = count(rally / KICK_SECONDS);
    spot(kick).lerp(spot(kick + 1), share * (1.6 - 0.6 * share))
}

/// The kicker brings its nearer man to the ball, and the others shadow it.
fn slide(rod: usize, rally: f64) -> f32 {
    let (kick, share) = count(rally / KICK_SECONDS);
    let at = |kick: i64| {
        let z = spot(kick).z;
        if kicker(kick) == rod { (z - MAN * z.signum()).clamp(-0.12, 0.12) } else { 0.35 * z }
    };
    at(kick).lerp(at(kick + 1), ease(share))
}

/// A swing back and through, which is upright at the moment of the kick.
fn spin(rod: usize, rally: f64) -> f32 {
    let (kick, share) = count(rally / KICK_SECONDS + 0.5);
    let direction = (spot(kick + 1).x - spot(kick).x).signum();
    if kicker(kick) == rod { -0.9 * direction * (share * std::f32::consts::TAU).sin() } else { 0.0 }
}

pub(super) fn player(end: Station, side: usize, rally: f64) -> Pose {
    let handle = |rod: usize| {
        seen_by(side, vec3(RODS[rod], ROD_HEIGHT, slide(rod, rally))) - Vec3::Z * HANDLE - on_floor(PLACE)
    };
    let (standing, watching) =
        (Pose::standing(end.moved(PLACE, 0.0)), seen_by(side, ball(rally)).x - PLACE.x);
    Pose {
        hips: vec3(0.0, 0.58, -0.04),
        torso: vec3(0.24, 0.0, 0.0),
        head: vec3(-0.1, 0.55 * watching, 0.0),
        hands: [[0, 2], [3, 1]][side].map(handle),
        elbows: [vec3(-1.0, 0.0, -0.6), vec3(1.0, 0.0, -0.6)],
        ankles: standing.ankles.map(|ankle| ankle * vec3(1.5, 1.0, 1.0)),
        ..standing
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::{Game, hands_of};

    #[test]
    fn each_handle_has_one_hand_on_it_and_the_ball_stays_on_the_pitch() {
        let table = Station::of_table(1);
        for rally in (0..3000).map(|step| f64::from(step) * 0.043) {
            let mut parts = Vec::new();
            pieces(&mut Builder::new(&mut parts).within(table.frame()), Some(rally));
            let hands = [0, 1].map(|side| hands_of(&Game::TableFootball.player(table, side, rally))).concat();
            let handles = Vec::from_iter(parts.iter().filter(|part| part.color == Color::INK));
            assert_eq!(handles.len(), 4);
            for handle in handles {
                assert_eq!(hands.iter().filter(|hand| hand.distance(handle.bounds().0) < 0.03).count(), 1);
            }
            assert!((ball(rally).abs() + BALL_RADIUS).with_y(0.0).cmplt(PITCH / 2.0).all());
        }
    }
}
