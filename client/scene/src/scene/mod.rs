//! The team in its building. Times are seconds on any clock that does not run backwards.

mod breaks;
mod desks;
mod figures;
mod planes;
mod screen;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};

use glam::Vec3;

use self::desks::Desks;
pub use self::desks::Seat;
pub use self::figures::{Figure, FigureId};
use self::planes::Plane;
use crate::building::walls::Standing;
use crate::camera::View;
use crate::journey::Journey;
use crate::paths::Paths;
use crate::people::Pose;
use crate::plan::{Bay, Plan};
use crate::spot::{Cue, Spot};
use crate::{BuildingKey, Look, Mood, Rect, Room, building, ease};

const BLEND_SECONDS: f64 = 0.5;
/// Blinking and the like stop this long after the last input or change, so that a quiet office costs
/// nothing. It is a little under a minute, for the last frames to be drawn within one.
const AMBIENT_SECONDS: f64 = 58.0;
/// Where a clock stands that does not run: eyes are open, and a ball is in the air.
const STILL: f64 = 1.2;

/// Someone to show.
#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    pub key: String,
    pub look: Look,
    pub mood: Mood,
    /// Where they would like their desk.
    pub room: Room,
    /// They sit near the others who have the same. It may be empty.
    pub repository: String,
    pub is_on_break: bool,
    /// The key of whoever they work for.
    pub caller: Option<String>,
    /// The keys of those whose work conflicts with theirs.
    pub rivals: Vec<String>,
    /// How much of their context is used, from 0 to 1.
    pub context: f32,
}

#[derive(Debug)]
struct Occupant {
    member: Member,
    desk: usize,
    /// Where they are, or are going. Someone who has left the team is going outside.
    spot: Spot,
    journey: Option<Journey>,
    /// When they reached the spot, or will.
    settled: f64,
    /// When their pose last changed for another, and what it was.
    blend: Option<(f64, Pose)>,
}

#[derive(Debug)]
pub struct Scene {
    occupants: BTreeMap<String, Occupant>,
    desks: Desks,
    plan: Plan,
    /// Made when somebody first walks.
    paths: Option<Paths>,
    /// When the game began at each table that has one.
    rallies: BTreeMap<usize, f64>,
    planes: Vec<Plane>,
    /// How many tasks are open, being proposed, and in progress.
    tasks: [usize; 3],
    selected: Option<String>,
    animated: bool,
    /// Whoever is in the first team was here before we looked, and does not walk in.
    has_looked: bool,
    last_stir: f64,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            occupants: BTreeMap::new(),
            desks: Desks::default(),
            plan: Plan::for_desks(0),
            paths: None,
            rallies: BTreeMap::new(),
            planes: Vec::new(),
            tasks: [0; 3],
            selected: None,
            animated: true,
            has_looked: false,
            last_stir: 0.0,
        }
    }
}

impl Scene {
    /// Newcomers take desks in the order given, and whoever is missing walks out.
    pub fn set_team(&mut self, team: &[Member], view: &View, now: f64) {
        self.advance(now);
        let yaw = view.camera.yaw;
        let before: BTreeMap<String, (Pose, Mood, Option<f64>)> = (self.occupants.iter())
            .map(|(key, one)| {
                (key.clone(), (self.pose(one, yaw, now), one.member.mood, self.rally_start(one)))
            })
            .collect();
        let is_news = self.present().count() != team.len()
            || team.iter().any(|member| self.find(&member.key).is_none_or(|one| one.member != *member));
        let plan_before = self.plan;
        self.admit(team);

        let staying: HashSet<&str> = team.iter().map(|member| member.key.as_str()).collect();
        let resting = self
            .occupants
            .iter()
            .filter(|(key, one)| staying.contains(key.as_str()) && one.member.is_on_break);
        let lounge = breaks::arrange(resting.map(|(key, one)| (key.clone(), one.spot)).collect(), self.plan);
        for key in Vec::from_iter(self.occupants.keys().cloned()) {
            let goal = match lounge.get(&key) {
                Some(spot) => *spot,
                None if staying.contains(key.as_str()) => Spot::Desk(self.occupants[&key].desk),
                None => Spot::Outside,
            };
            let from = before.get(&key).map_or(Spot::Outside.ready(), |(pose, ..)| *pose);
            self.send(&key, from, goal, self.plan != plan_before, now);
        }
        self.rallies = self.find_rallies();

        for (key, (pose, mood, rally_start)) in before {
            let is_other = |one: &Occupant| (one.member.mood, self.rally_start(one)) != (mood, rally_start);
            if self.occupants.get(&key).is_some_and(is_other) {
                self.occupants.entry(key).and_modify(|one| one.blend = Some((now, pose)));
            }
        }
        if is_news || !self.has_looked {
            self.stir(now);
        }
        self.has_looked = true;
        self.advance(now);
    }

    /// Who has had which desk, to be given to [`Scene::remember`] another day.
    pub fn seats(&self) -> Vec<Seat> {
        self.desks.seats()
    }

    pub fn remember(&mut self, seats: Vec<Seat>) {
        self.desks = Desks::from_memory(seats);
    }

    /// The room that each person's desk is in, by their key.
    pub fn desk_rooms(&self) -> HashMap<String, Room> {
        self.present().map(|one| (one.member.key.clone(), Bay::of_desk(one.desk).room)).collect()
    }

    /// Forgets everyone at once, for when nothing is known any more. They get their desks back.
    pub fn clear(&mut self) {
        self.occupants.clear();
        self.rallies.clear();
        self.has_looked = false;
    }

    /// Gives a desk to whoever is new or wants another room, and grows the building to hold them.
    fn admit(&mut self, team: &[Member]) {
        let is_seated = |member: &&Member| {
            self.occupants.get(&member.key).is_some_and(|one| one.member.room == member.room)
        };
        let seekers = Vec::from_iter(team.iter().filter(|member| !is_seated(member)));
        let taken = self.occupants.values().map(|one| (one.desk, &*one.member.repository)).collect();
        let given = self.desks.assign(&seekers, taken, &mut self.plan).into_iter();
        let mut desks = HashMap::<_, _>::from_iter(given.map(|(key, desk)| (key.to_owned(), desk)));
        for member in team {
            let desk = desks.remove(member.key.as_str());
            match (self.occupants.get_mut(&member.key), desk) {
                (Some(one), _) => (one.member, one.desk) = (member.clone(), desk.unwrap_or(one.desk)),
                (None, desk) => self.occupants.extend(desk.map(|desk| {
                    let (member, spot) = (member.clone(), Spot::Outside);
                    (
                        member.key.clone(),
                        Occupant { member, desk, spot, journey: None, settled: 0.0, blend: None },
                    )
                })),
            }
        }
    }

    /// Starts someone on their way, unless they are on it and it is still open.
    fn send(&mut self, key: &str, from: Pose, goal: Spot, has_grown: bool, now: f64) {
        let one = &self.occupants[key];
        if one.spot == goal && !(has_grown && one.journey.is_some()) {
            return;
        }
        let mut journey = None;
        if self.animated && self.has_looked {
            let kept = self.paths.take().filter(|paths| paths.plan == self.plan);
            let paths = self.paths.insert(kept.unwrap_or_else(|| Paths::new(self.plan)));
            if one.spot == goal && one.journey.as_ref().is_some_and(|journey| !journey.is_obstructed(paths)) {
                return;
            }
            let origin = one.journey.as_ref().map_or(Some(one.spot), |journey| journey.spot(now));
            let others = self.occupants.iter().filter(|(other, _)| *other != key);
            let others = Vec::from_iter(others.filter_map(|(_, other)| other.journey.as_ref()));
            let hurries = one.member.mood != Mood::Idle && goal != Spot::Outside;
            // Someone who is turned back before they have come in is not seen at all.
            if (origin, goal) != (Some(Spot::Outside), Spot::Outside) {
                journey = Some(Journey::new(from, origin, goal, hurries, paths, now).giving_way_to(&others));
            }
        }
        let settled = journey.as_ref().map_or(now, Journey::ends);
        self.occupants
            .entry(key.to_owned())
            .and_modify(|one| (one.spot, one.journey, one.settled) = (goal, journey, settled));
    }

    fn find_rallies(&self) -> BTreeMap<usize, f64> {
        let mut rallies = BTreeMap::new();
        for one in self.occupants.values() {
            if let Spot::Game { table, .. } = one.spot {
                rallies
                    .entry(table)
                    .and_modify(|start| *start = one.settled.max(*start))
                    .or_insert(one.settled);
            }
        }
        rallies
    }

    /// Lets go of whoever has walked out by now. Call it before each frame.
    pub fn advance(&mut self, now: f64) {
        for one in self.occupants.values_mut() {
            one.journey.take_if(|journey| !self.animated || now >= journey.ends());
        }
        self.occupants.retain(|_, one| one.spot != Spot::Outside || one.journey.is_some());
        // It shrinks only by more than half, so that a short visit does not move the walls twice.
        let needed = Plan::for_desks(self.occupants.values().map(|one| one.desk + 1).max().unwrap_or(0));
        let fits = |one: &Occupant| one.journey.is_none() && one.spot.is_in(needed);
        if self.has_looked && 2 * needed.pods < self.plan.pods && self.occupants.values().all(fits) {
            self.plan = needed;
        }
    }

    /// The user is here, so the office may move for a while.
    pub fn stir(&mut self, now: f64) {
        self.last_stir = now;
    }

    pub fn set_tasks(&mut self, counts: [usize; 3]) {
        self.tasks = counts;
    }

    pub fn select(&mut self, key: Option<String>) {
        self.selected = key;
    }

    /// Without animation, poses snap and hold.
    pub fn set_animated(&mut self, animated: bool) {
        self.animated = animated;
    }

    /// Whether a later frame would differ from the one at `now`.
    pub fn is_moving(&self, now: f64) -> bool {
        let is_busy = |one: &Occupant| one.member.mood.is_lively() || one.journey.is_some();
        let has_flights = !self.rallies.is_empty() || self.planes.iter().any(|plane| plane.is_flying(now));
        self.animated && (self.is_stirred(now) || has_flights || self.occupants.values().any(is_busy))
    }

    /// While this holds, labels have to follow.
    pub fn is_anyone_walking(&self) -> bool {
        self.occupants.values().any(|one| one.journey.is_some())
    }

    /// The lowest and the highest corner of the whole building.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        building::bounds(Rect { min: glam::Vec2::ZERO, max: self.plan.size() })
    }

    /// The same of the rooms that have people in them, or on their way to them.
    pub fn occupied_bounds(&self) -> (Vec3, Vec3) {
        let floors =
            self.occupants.values().filter_map(|one| one.spot.room()).map(|room| self.plan.floor_of(room));
        floors.reduce(Rect::union).map_or(self.bounds(), building::bounds)
    }

    pub fn building_key(&self, view: &View) -> BuildingKey {
        BuildingKey { plan: self.plan, standing: Standing::seen_from(view.camera.yaw) }
    }

    /// Where someone is, or is going.
    pub fn room_of(&self, key: &str) -> Option<Room> {
        self.find(key)?.spot.room()
    }

    fn present(&self) -> impl Iterator<Item = &Occupant> {
        self.occupants.values().filter(|one| one.spot != Spot::Outside)
    }

    fn find(&self, key: &str) -> Option<&Occupant> {
        self.occupants.get(key).filter(|one| one.spot != Spot::Outside)
    }

    fn pose(&self, one: &Occupant, camera_yaw: f32, now: f64) -> Pose {
        let (mood, seconds) = (one.member.mood, self.clock(one, now));
        let rally = self.rally_start(one).and_then(|start| self.rally(start, now)).unwrap_or_default();
        let settled = one.spot.pose(Cue { mood, seconds, rally, camera_yaw });
        let blend = one
            .blend
            .filter(|_| self.animated)
            .map(|(began, from)| (from, ease(((now - began) / BLEND_SECONDS) as f32)));
        let pose = match &one.journey {
            None => blend.map_or(settled, |(from, share)| from.blended(settled, share)),
            Some(journey) => {
                let pose = journey.pose(settled, now);
                let raised = if mood == Mood::Waiting && one.spot != Spot::Outside {
                    pose.with_raised_hand(seconds)
                } else {
                    pose
                };
                // The legs go on walking while the arms change.
                let arms = blend.map_or(raised, |(from, share)| from.blended(raised, share));
                Pose { hands: arms.hands, elbows: arms.elbows, mouth: arms.mouth, ..pose }
            }
        };
        pose.blinking(seconds)
    }

    fn rally_start(&self, one: &Occupant) -> Option<f64> {
        let Spot::Game { table, .. } = one.spot else { return None };
        self.rallies.get(&table).copied()
    }

    /// The time into a game, once both players are there.
    fn rally(&self, start: f64, now: f64) -> Option<f64> {
        if self.animated { Some(now - start).filter(|seconds| *seconds >= 0.0) } else { Some(STILL) }
    }

    /// The time that drives someone's movements.
    fn clock(&self, one: &Occupant, now: f64) -> f64 {
        let moves = one.member.mood.is_lively() || self.is_stirred(now);
        if self.animated && moves { now + f64::from(one.member.look.rhythm) } else { STILL }
    }

    fn is_stirred(&self, now: f64) -> bool {
        now < self.last_stir + AMBIENT_SECONDS
    }
}
