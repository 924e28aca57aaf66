//! A figure with toy proportions.

use glam::{Affine3A, EulerRot, Quat, Vec3, vec3};

use super::{Look, Pose, head};
use crate::building::furniture::mug;
use crate::games::ping_pong;
use crate::part::{Builder, DECAL_HEIGHT};
use crate::{Color, Finish, ease, on_floor};

pub(crate) const HEAD_RADIUS: f32 = 0.26;
pub(super) const HAND_RADIUS: f32 = 0.068;
pub(super) const ANKLE_HEIGHT: f32 = 0.1;
/// The upper and the lower half of a limb are each this long.
const ARM_BONE: f32 = 0.3;
const LEG_BONE: f32 = 0.27;
/// In the torso's frame.
const NECK: Vec3 = vec3(0.0, 0.5, 0.0);
const LEFT_SHOULDER: Vec3 = vec3(0.2, 0.39, 0.0);
/// Where the light throws a head's shadow, for each metre of height.
const SHADOW_LEAN: Vec3 = vec3(0.42, 0.0, -0.46);

/// The joints of a pose, in the frame of its place.
pub(crate) struct Skeleton {
    torso: Affine3A,
    pub head: Affine3A,
    /// Shoulder, elbow and hand, and hip, knee and ankle; right, then left.
    pub arms: [[Vec3; 3]; 2],
    legs: [[Vec3; 3]; 2],
}

impl Skeleton {
    pub fn new(pose: &Pose) -> Self {
        let joint = |at: Vec3, turn: Vec3| {
            Affine3A::from_rotation_translation(Quat::from_euler(EulerRot::YXZ, turn.y, turn.x, turn.z), at)
        };
        let torso = joint(pose.hips, pose.torso);
        let head = torso * joint(NECK, pose.head) * Affine3A::from_translation(Vec3::Y * HEAD_RADIUS * 0.85);
        let sides = [(0, -1.0), (1, 1.0)];
        let arms = sides.map(|(index, side)| {
            let shoulder = torso.transform_point3(LEFT_SHOULDER * vec3(side, 1.0, 1.0));
            // A toy's arm is too short to get above its head, so one that is raised stretches.
            let stretch = 0.1 * ease((pose.hands[index].y - shoulder.y - 0.45) / 0.3);
            reach(shoulder, pose.hands[index], pose.elbows[index], ARM_BONE + stretch)
        });
        let legs = sides.map(|(index, side)| {
            reach(pose.hips + Vec3::X * side * 0.1, pose.ankles[index], vec3(0.0, 0.6, 1.0), LEG_BONE)
        });
        Self { torso, head, arms, legs }
    }
}

/// Two-bone IK: the end lands on `target`, or as near as the limb is long.
fn reach(root: Vec3, target: Vec3, bend_toward: Vec3, bone: f32) -> [Vec3; 3] {
    let span = (target - root).clamp_length_max(2.0 * bone);
    let bend = (bone * bone - span.length_squared() / 4.0).max(0.0).sqrt();
    let outward = bend_toward.reject_from(span).normalize_or(Vec3::NEG_Y);
    [root, root + span / 2.0 + outward * bend, root + span]
}

/// `size` is less than 1 only on the porch, where people come from.
pub(crate) fn person(building: &mut Builder<'_>, look: &Look, pose: &Pose, size: f32) {
    let mut floor = building.at(on_floor(pose.place.position).with_y(DECAL_HEIGHT));
    floor.decal(Vec3::ZERO, 0.42 * size, Color::SHADE, Finish::Patch(0.38));
    floor.decal(SHADOW_LEAN * (pose.hips.y + 0.3) * size, 0.45 * size, Color::SHADE, Finish::Patch(0.24));
    let mut body = building.within(pose.place.frame()).scaled(size);
    let skeleton = Skeleton::new(pose);

    body.block(pose.hips + vec3(0.0, -0.07, 0.01), [0.38, 0.17, 0.3], look.trousers).rounded(0.08);
    for [hip, knee, ankle] in skeleton.legs {
        body.rod(hip, knee, 0.082, look.trousers);
        body.rod(knee, ankle.lerp(knee, 0.1), 0.07, look.trousers);
        let mut foot = body.at(ankle).pitched(-pose.toes);
        foot.block([0.0, -ANKLE_HEIGHT, 0.04], [0.145, 0.11, 0.24], Color::WHITE).rounded(0.05);
    }

    let mut torso = body.within(skeleton.torso);
    torso.block([0.0; 3], [0.42, 0.49, 0.32], look.shirt).rounded(0.14).tapered(0.92);
    torso.cylinder([0.0, 0.45, 0.0], 0.075, 0.1, look.skin);
    head::neckwear(&mut torso.at(NECK), look);
    for [shoulder, elbow, hand] in skeleton.arms {
        body.rod(shoulder, elbow, 0.066, look.shirt);
        body.rod(elbow, elbow.lerp(hand, 0.66), 0.06, look.shirt);
        body.ball(hand, HAND_RADIUS, look.skin);
    }
    head::head(&mut body.within(skeleton.head), look, pose);

    let right_hand = skeleton.arms[0][2];
    if pose.mug > 0.01 {
        mug(
            &mut body.at(right_hand).scaled(1.45 * pose.mug).at([0.07, -0.03, 0.02]).turned(3.1),
            Color::WHITE,
        );
    }
    if pose.paddle > 0.01 {
        ping_pong::paddle(&mut body.at(right_hand).scaled(pose.paddle));
    }
    if pose.folder > 0.01 {
        let between_hands = right_hand.midpoint(skeleton.arms[1][2]);
        folder(&mut body.at(between_hands).scaled(pose.folder).pitched(-0.55));
    }
}

/// Upright, with its cover towards +z.
fn folder(at: &mut Builder<'_>) {
    at.block([0.0, -0.15, -0.012], [0.5, 0.36, 0.016], Color::BLUE).rounded(0.008);
    at.block([-0.15, 0.2, -0.012], [0.2, 0.05, 0.016], Color::BLUE).rounded(0.008);
    at.block([0.01, -0.12, 0.004], [0.44, 0.32, 0.012], Color::WHITE).rounded(0.004);
    at.block([0.0, -0.15, 0.02], [0.5, 0.29, 0.016], Color::BLUE).rounded(0.008);
    at.block([0.0, -0.03, 0.03], [0.22, 0.08, 0.006], Color::WHITE).rounded(0.003);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mood;
    use crate::building::desk::{KEYS, KEYS_SIZE};
    use crate::plan::Station;

    const DESK: Station = Station { position: glam::Vec2::ZERO, facing: 0.0 };

    fn skeletons(mood: Mood) -> impl Iterator<Item = Skeleton> {
        (0..400).map(move |step| Skeleton::new(&Pose::at_desk(DESK, mood, f64::from(step) * 0.037, 0.8)))
    }

    #[test]
    fn arms_keep_their_length_but_a_raised_one_gets_above_the_head() {
        for mood in Mood::ALL {
            for Skeleton { arms: [right, left], head, .. } in skeletons(mood) {
                let is_raised = mood == Mood::Waiting;
                assert_eq!(right[2].y > head.translation.y + HEAD_RADIUS, is_raised);
                for [shoulder, elbow, hand] in [left].into_iter().chain((!is_raised).then_some(right)) {
                    assert!((shoulder.distance(elbow) - ARM_BONE).abs() < 1e-3);
                    assert!((elbow.distance(hand) - ARM_BONE).abs() < 1e-3);
                }
            }
        }
    }

    #[test]
    fn at_work_both_hands_are_over_the_keys_and_one_touches_them() {
        for skeleton in skeletons(Mood::Working).chain(skeletons(Mood::Thinking)) {
            let hands = skeleton.arms.map(|[_, _, hand]| hand - Vec3::Y * HAND_RADIUS - KEYS);
            assert!(
                hands.iter().all(|hand| hand.x.abs() < KEYS_SIZE.x / 2.0 && hand.z.abs() < KEYS_SIZE.z / 2.0)
            );
            assert!(hands[0].y.min(hands[1].y).abs() < 1e-3);
        }
    }

    #[test]
    fn only_someone_who_waits_raises_a_hand_and_it_is_clear_of_the_head() {
        for mood in Mood::ALL {
            for skeleton in skeletons(mood) {
                let (head, hand) = (Vec3::from(skeleton.head.translation), skeleton.arms[0][2]);
                let raised = hand.y > head.y + 0.15 && hand.distance(head) > HEAD_RADIUS + HAND_RADIUS;
                assert_eq!(raised, mood == Mood::Waiting, "{mood:?}");
            }
        }
    }

    #[test]
    fn someone_who_waits_faces_the_camera() {
        for to_camera in [-3.0, -1.0, 0.0, 2.4f32] {
            let pose = Pose::at_desk(DESK, Mood::Waiting, 1.0, to_camera);
            let gaze = (pose.place.frame() * Skeleton::new(&pose).head).transform_vector3(Vec3::Z);
            assert!(gaze.dot(vec3(to_camera.sin(), 0.0, to_camera.cos())) > 0.85);
        }
    }
}
