//! Where people are on the screen, for labels and for the pointer.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3, vec2};

use super::{Occupant, STILL, Scene};
use crate::camera::View;
use crate::people::{HEAD_RADIUS, Pose, Skeleton};
use crate::plan::{Bay, DESKS_PER_POD};
use crate::spot::{Cue, Spot};
use crate::{Mood, Rect, on_floor};

/// A sign stands on the middle of its pod, behind the screens.
const SIGN_FOOT: f32 = 1.05;

impl Scene {
    /// Where someone's head is, without its small movements, so that a label does not bob. `None`
    /// until they come in, unless they need the user.
    pub fn head(&self, key: &str, view: &View, now: f64) -> Option<Vec3> {
        let one = self.find(key).filter(|one| one.size(now) > 0.0 || one.member.mood == Mood::Waiting)?;
        let settled = steady_pose(one, view);
        let pose = one.journey.as_ref().map_or(settled, |journey| journey.pose(settled, now));
        let is_walking = one.journey.as_ref().is_some_and(|journey| journey.spot(now).is_none());
        Some(head_of(&if is_walking { Pose::standing(pose.place) } else { pose }))
    }

    /// About where it will be once they have got where they are going. It does not depend on their
    /// mood, so a camera that looks there holds still.
    pub fn settled_head(&self, key: &str) -> Option<Vec3> {
        Some(head_of(&self.find(key)?.spot.ready()))
    }

    /// The area that labels keep off: the head with its hair, and wherever a game takes it.
    pub fn face(&self, key: &str, view: &View, now: f64) -> Option<Rect> {
        let sway =
            if matches!(self.find(key)?.spot, Spot::Game { .. }) { vec2(0.22, 0.06) } else { Vec2::ZERO };
        let half_size = (HEAD_RADIUS + vec2(0.03, 0.1) + sway) * view.pixels_per_metre;
        Some(Rect::around(view.project(self.head(key, view, now)?), half_size))
    }

    /// Other areas that labels keep off: the three dots, or a raised hand or a folder with the body and the ring below it.
    pub fn gestures(&self, key: &str, view: &View, now: f64) -> Vec<Rect> {
        let (Some(one), Some(head)) = (self.find(key), self.head(key, view, now)) else { return Vec::new() };
        let areas: &[(Vec2, Vec2)] = match one.member.mood {
            Mood::Waiting => &[(vec2(-0.47, -0.3), vec2(0.16, 0.2)), (vec2(0.0, 0.8), vec2(0.45, 0.45))],
            Mood::Thinking => &[(vec2(0.58, -0.19), vec2(0.24, 0.12))],
            Mood::Done => &[(vec2(0.0, 0.7), vec2(0.4, 0.45))],
            Mood::Working | Mood::Error | Mood::Interrupted | Mood::Idle => &[],
        };
        let (center, scale) = (view.project(head), view.pixels_per_metre);
        areas
            .iter()
            .map(|(offset, half_size)| Rect::around(center + offset * scale, half_size * scale))
            .collect()
    }

    /// For each pod that has people of a repository: the foot of its sign, and their repositories, the largest first.
    pub fn signs(&self) -> Vec<(Vec3, Vec<&str>)> {
        let mut pods = BTreeMap::<usize, BTreeMap<&str, usize>>::new();
        for one in self.present().filter(|one| !one.member.repository.is_empty()) {
            *pods.entry(one.desk / DESKS_PER_POD).or_default().entry(&one.member.repository).or_default() +=
                1;
        }
        let sign = |(pod, people): (usize, BTreeMap<_, _>)| {
            let mut names = Vec::from_iter(people);
            names.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
            (
                on_floor(Bay::new(pod).center).with_y(SIGN_FOOT),
                names.into_iter().map(|(name, _)| name).collect(),
            )
        };
        pods.into_iter().map(sign).collect()
    }

    /// Who is at a point of the screen; of several, the one in front.
    pub fn pick(&self, point: Vec2, view: &View, now: f64) -> Option<&str> {
        let hits = self.occupants.keys().filter_map(|key| {
            let head = self.head(key, view, now)?;
            let (top, bottom) = (view.project(head), view.project(head.with_y(0.35)));
            let along = ((point - top).dot(bottom - top) / top.distance_squared(bottom)).clamp(0.0, 1.0);
            let hit = point.distance(top.lerp(bottom, along)) < 0.38 * view.pixels_per_metre;
            hit.then(|| (head.dot(view.toward_camera()), key.as_str()))
        });
        hits.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, key)| key)
    }
}

fn steady_pose(one: &Occupant, view: &View) -> Pose {
    if let Spot::Game { .. } = one.spot {
        return one.spot.ready();
    }
    one.spot.pose(Cue { mood: one.member.mood, seconds: STILL, rally: STILL, camera_yaw: view.camera.yaw })
}

fn head_of(pose: &Pose) -> Vec3 {
    (pose.place.frame() * Skeleton::new(pose).head).translation.into()
}
