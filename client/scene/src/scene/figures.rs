//! All that moves, at one moment, as parts.

use std::collections::{BTreeSet, HashMap};

use glam::{Vec2, Vec3};

use super::{Occupant, STILL, Scene};
use crate::building::walls::{self, Standing};
use crate::building::{desk, dev_floor, seeded, server_room, wall_decor};
use crate::camera::View;
use crate::games::Game;
use crate::part::Builder;
use crate::people::{self, Pose};
use crate::plan::{Bay, HALL_Z, Station};
use crate::spot::{Spot, empty_chair};
use crate::{Mood, Part, Rect, ease, on_floor};

/// Where a conflict's line meets a desk, in the frame of its station.
const CONFLICT_ANCHOR: Vec3 = Vec3::new(-0.45, desk::TOP + 0.05, 0.45);

/// A person, and their line to a caller, go by the number of their desk.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FigureId {
    Desk(usize),
    Person(usize),
    Line(usize),
    /// Between two desks, the lower number first.
    Conflict(usize, usize),
    Table(usize),
    Rack(usize),
    Door,
    Notes,
    Plane(usize),
}

#[derive(Debug, PartialEq)]
pub struct Figure {
    pub id: FigureId,
    pub parts: Vec<Part>,
    /// It would be noticed if it missed a frame.
    pub is_prominent: bool,
}

impl Figure {
    fn new(id: FigureId, is_prominent: bool, build: impl FnOnce(&mut Builder<'_>)) -> Self {
        let mut parts = Vec::with_capacity(if matches!(id, FigureId::Person(_)) { 80 } else { 24 });
        build(&mut Builder::new(&mut parts));
        Self { id, parts, is_prominent }
    }
}

impl Scene {
    /// Those that may be in view.
    pub fn figures(&self, view: &View, now: f64) -> Vec<Figure> {
        let screen = Rect { min: Vec2::ZERO, max: view.size }.grown(2.5 * view.pixels_per_metre);
        let is_seen = |place: Station| screen.contains(view.project(on_floor(place.position)));
        let yaw = view.camera.yaw;
        let posed = Vec::from_iter(self.occupants.values().map(|one| (one, self.pose(one, yaw, now))));
        let owners: HashMap<usize, &Occupant> = self.present().map(|one| (one.desk, one)).collect();
        let chairs: HashMap<Spot, Station> = posed
            .iter()
            .filter_map(|(one, pose)| Some((one.resting_at(now)?, chair_of(one, pose))))
            .collect();

        let desks = (0..self.plan.desks()).filter(|desk| is_seen(Station::of_desk(*desk)));
        let mut figures = Vec::from_iter(desks.map(|desk| {
            self.desk(desk, owners.get(&desk).copied(), chairs.get(&Spot::Desk(desk)).copied(), now)
        }));
        let in_view = posed.iter().filter(|(one, pose)| is_seen(pose.place) && one.size(now) > 0.0);
        figures.extend(in_view.map(|(one, pose)| self.person(one, pose, view, now)));
        figures.extend(self.present().filter_map(|one| self.line(one, view, now)));
        figures.extend(self.conflicts());
        for table in 0..self.plan.tables() {
            let rally = self.rallies.get(&table).and_then(|start| self.rally(*start, now));
            let is_taken = [0, 1].map(|side| chairs.contains_key(&Spot::Game { table, side }));
            figures.push(Figure::new(FigureId::Table(table), true, |at| {
                Game::of_table(table).pieces(
                    &mut at.within(Station::of_table(table).frame()),
                    rally,
                    is_taken,
                );
            }));
        }
        let seconds = if self.is_moving(now) { now } else { STILL };
        figures.extend(server_room::racks().enumerate().map(|(rack, place)| {
            Figure::new(FigureId::Rack(rack), false, |at| {
                server_room::rack_lights(&mut at.within(place.frame()), rack, seconds)
            })
        }));
        figures.push(Figure::new(FigureId::Notes, false, |at| {
            wall_decor::sticky_notes(&mut at.at(dev_floor::WHITEBOARD), self.tasks, &mut seeded("notes", 0));
        }));
        let flying = self.planes.iter().filter(|plane| self.animated && plane.is_flying(now));
        figures.extend(flying.map(|plane| {
            Figure::new(FigureId::Plane(plane.number), true, |at| self.plane(at, plane, view, now))
        }));
        let door = Vec2::Y * HALL_Z;
        let walkers = posed.iter().filter(|(one, _)| one.journey.is_some());
        let open =
            walkers.map(|(one, pose)| ease(2.4 - pose.place.position.distance(door) / 0.65) * one.size(now));
        figures.push(front_door(open.fold(0.0, f32::max), Standing::seen_from(yaw)));
        figures
    }

    /// `chair` is where its sitter has it.
    fn desk(&self, number: usize, owner: Option<&Occupant>, chair: Option<Station>, now: f64) -> Figure {
        let (station, is_prominent) = (Station::of_desk(number), owner.is_some_and(Occupant::is_prominent));
        Figure::new(FigureId::Desk(number), is_prominent, |at| {
            let Station { position, facing } = chair.unwrap_or_else(|| empty_chair(number));
            desk::chair(&mut at.at(on_floor(position)), Bay::of_desk(number).room, facing);
            if let Some(one) = owner {
                let mut here = at.within(station.frame());
                desk::paper_stack(&mut here, one.member.context, &mut seeded("paper", number));
                people::desk_signs(&mut here, one.member.mood, self.clock(one, now));
            }
        })
    }

    fn person(&self, one: &Occupant, pose: &Pose, view: &View, now: f64) -> Figure {
        Figure::new(FigureId::Person(one.desk), one.is_prominent(), |at| {
            people::person(at, &one.member.look, pose, one.size(now));
            if one.spot != Spot::Outside && one.size(now) == 1.0 {
                people::own_signs(at, one.member.mood, pose, self.clock(one, now), view);
            }
            if self.selected.as_ref() == Some(&one.member.key) {
                people::selection_ring(at, pose);
            }
        })
    }

    /// For someone who is at work for another, while both are in the building.
    fn line(&self, one: &Occupant, view: &View, now: f64) -> Option<Figure> {
        let caller = one.member.caller.as_ref().filter(|_| one.member.mood.is_lively())?;
        let ends: [Vec3; 2] = [self.head(&one.member.key, view, now)?, self.head(caller, view, now)?];
        Some(Figure::new(FigureId::Line(one.desk), false, |at| {
            people::dashed_line(at, ends, one.member.look.shirt, self.clock(one, now));
        }))
    }

    fn conflicts(&self) -> impl Iterator<Item = Figure> {
        let mut pairs = BTreeSet::new();
        for one in self.present().filter(|one| !one.member.rivals.is_empty()) {
            let rivals = self.present().filter(|other| one.member.rivals.contains(&other.member.key));
            pairs.extend(rivals.map(|other| (one.desk.min(other.desk), one.desk.max(other.desk))));
        }
        let anchor = |desk| Station::of_desk(desk).frame().transform_point3(CONFLICT_ANCHOR);
        pairs.into_iter().map(move |(first, second)| {
            Figure::new(FigureId::Conflict(first, second), false, |at| {
                people::conflict_line(at, [anchor(first), anchor(second)]);
            })
        })
    }
}

impl Occupant {
    pub(super) fn size(&self, now: f64) -> f32 {
        self.journey.as_ref().map_or(1.0, |journey| journey.size(now))
    }

    /// The spot that they are on, and not only beside.
    fn resting_at(&self, now: f64) -> Option<Spot> {
        self.journey
            .as_ref()
            .map_or(Some(self.spot), |journey| journey.spot(now).filter(|_| !journey.is_afoot(now)))
    }

    fn is_prominent(&self) -> bool {
        self.journey.is_some() || self.member.mood == Mood::Waiting || matches!(self.spot, Spot::Game { .. })
    }
}

/// Whoever stands up pushes their chair aside.
fn chair_of(one: &Occupant, pose: &Pose) -> Station {
    pose.place.blended(Station::of_desk(one.desk).moved(Vec2::new(0.62, -0.3), 0.6), pose.folder)
}

fn front_door(open: f32, standing: Standing) -> Figure {
    let height = if standing.left() { walls::HEIGHT } else { walls::KNEE_HEIGHT - 0.03 };
    Figure::new(FigureId::Door, true, |at| {
        wall_decor::sliding_door(&mut walls::on_left_wall(at, 0.0, HALL_Z), walls::DOOR, height, open);
    })
}
