//! From one spot to another: getting up, walking, and settling in.

use glam::Vec2;

use crate::ease;
use crate::paths::Paths;
use crate::people::Pose;
use crate::plan::Station;
use crate::spot::Spot;

/// From a spot's own pose to its ready one, and from that to the first step. Arriving is the reverse.
const TURN_SECONDS: f64 = 0.5;
const RISE_SECONDS: f64 = 0.5;
/// In metres a second. Someone with work to do hurries.
const STROLL: f32 = 1.4;
const HURRY: f32 = 2.3;
/// Two who walk keep this far apart, if one of them can wait long enough for that.
const PERSONAL_SPACE: f32 = 0.62;
const LONGEST_WAIT: f64 = 20.0;
const WAIT_STEP: f64 = 0.25;

#[derive(Debug, Clone)]
pub(crate) struct Journey {
    began: f64,
    from: Pose,
    /// `None` for one that began on the way to somewhere else.
    origin: Option<Spot>,
    goal: Spot,
    /// Each corner, with the distance walked by then.
    route: Vec<(Vec2, f32)>,
    departs: f64,
    walk_seconds: f64,
}

impl Journey {
    /// Sets out from `from`, which is the pose at `now`.
    pub fn new(from: Pose, origin: Option<Spot>, goal: Spot, hurries: bool, paths: &Paths, now: f64) -> Self {
        let [start, first] = origin.map_or([from.place.position; 2], Spot::way_out);
        let [end, last] = goal.way_out();
        let corners = paths.corners(first, last).unwrap_or_default();
        let mut route = vec![(start, 0.0)];
        for corner in corners.into_iter().chain([end]) {
            let (previous, walked) = route[route.len() - 1];
            route.push((corner, walked + previous.distance(corner).max(1e-4)));
        }
        let walk_seconds = f64::from(route[route.len() - 1].1 / if hurries { HURRY } else { STROLL }) + 0.2;
        let departs = now + RISE_SECONDS + if origin == Some(Spot::Outside) { 0.0 } else { TURN_SECONDS };
        Self { began: now, from, origin, goal, route, departs, walk_seconds }
    }

    /// Waits before it sets out, until it would meet none of the others.
    pub fn giving_way_to(mut self, others: &[&Self]) -> Self {
        let soonest = self.departs;
        while others.iter().any(|other| self.meets(other)) {
            self.departs += WAIT_STEP;
            if self.departs > soonest + LONGEST_WAIT {
                return Self { departs: soonest, ..self };
            }
        }
        self
    }

    fn meets(&self, other: &Self) -> bool {
        let from = self.departs.max(other.departs) - RISE_SECONDS;
        let to = self.arrives().min(other.arrives()) + RISE_SECONDS;
        let moments = (0..).map(|step| from + f64::from(step) * 0.08).take_while(|moment| *moment < to);
        let place = |journey: &Self, moment: f64| journey.point(journey.walked(moment));
        moments.into_iter().any(|moment| place(self, moment).distance(place(other, moment)) < PERSONAL_SPACE)
    }

    fn arrives(&self) -> f64 {
        self.departs + self.walk_seconds
    }

    pub fn ends(&self) -> f64 {
        self.arrives() + RISE_SECONDS + TURN_SECONDS
    }

    /// Its first and last stretch lead out of and into a seat, which counts as furniture.
    pub fn is_obstructed(&self, paths: &Paths) -> bool {
        let inner = &self.route[1..self.route.len() - 1];
        inner.array_windows().any(|[(from, _), (to, _)]| !paths.is_clear(*from, *to))
    }

    /// The spot that it has not left yet, or has reached.
    pub fn spot(&self, now: f64) -> Option<Spot> {
        if now < self.departs { self.origin } else { Some(self.goal).filter(|_| now >= self.arrives()) }
    }

    /// Between the first step and the last, with getting up and sitting down.
    pub fn is_afoot(&self, now: f64) -> bool {
        (self.departs - RISE_SECONDS..self.arrives() + RISE_SECONDS).contains(&now)
    }

    /// People grow and shrink on the porch.
    pub fn size(&self, now: f64) -> f32 {
        let come =
            if self.origin == Some(Spot::Outside) { now - self.departs + RISE_SECONDS } else { RISE_SECONDS };
        let left =
            if self.goal == Spot::Outside { self.arrives() + RISE_SECONDS - now } else { RISE_SECONDS };
        ease((come.min(left) / RISE_SECONDS) as f32)
    }

    /// `settled` is the pose that the goal has now.
    pub fn pose(&self, settled: Pose, now: f64) -> Pose {
        let share = |start: f64, seconds: f64| ease(((now - start) / seconds) as f32);
        let ready = self.origin.map_or(Pose::standing(self.from.place), Spot::ready);
        self.from
            .blended(ready, share(self.began, TURN_SECONDS))
            .blended(self.walking(now), share(self.departs - RISE_SECONDS, RISE_SECONDS))
            .blended(self.goal.ready(), share(self.arrives(), RISE_SECONDS))
            .blended(settled, share(self.arrives() + RISE_SECONDS, TURN_SECONDS))
    }

    fn walking(&self, now: f64) -> Pose {
        let walked = self.walked(now);
        // Looking a little ahead and behind rounds the corners off.
        let heading = self.point(walked + 0.4) - self.point(walked - 0.4);
        let place = Station { position: self.point(walked), facing: heading.x.atan2(heading.y) };
        Pose::walking(place, walked, ease(walked.min(self.length() - walked) / 0.3))
    }

    fn length(&self) -> f32 {
        self.route[self.route.len() - 1].1
    }

    fn walked(&self, now: f64) -> f32 {
        ((now - self.departs) / self.walk_seconds).clamp(0.0, 1.0) as f32 * self.length()
    }

    fn point(&self, walked: f32) -> Vec2 {
        let next =
            self.route.partition_point(|(_, by_then)| *by_then < walked).clamp(1, self.route.len() - 1);
        let ((from, start), (to, end)) = (self.route[next - 1], self.route[next]);
        from.lerp(to, ((walked - start) / (end - start)).clamp(0.0, 1.0))
    }
}
