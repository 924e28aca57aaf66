//! The places where someone can be.

use glam::{Vec2, vec2};

use crate::Mood;
use crate::building::{between, seeded};
use crate::games::Game;
use crate::people::Pose;
use crate::plan::{Bay, PORCH, Plan, Room, SEATS_PER_SOFA_CORNER, Station, aisle_side};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Spot {
    Desk(usize),
    Sofa(usize),
    Game { table: usize, side: usize },
    Outside,
}

/// What a pose depends on, besides its spot.
#[derive(Clone, Copy)]
pub(crate) struct Cue {
    pub mood: Mood,
    pub seconds: f64,
    pub rally: f64,
    pub camera_yaw: f32,
}

impl Spot {
    pub fn room(self) -> Option<Room> {
        match self {
            Self::Desk(desk) => Some(Bay::of_desk(desk).room),
            Self::Sofa(_) | Self::Game { .. } => Some(Room::Lounge),
            Self::Outside => None,
        }
    }

    pub fn is_in(self, plan: Plan) -> bool {
        match self {
            Self::Desk(desk) => desk < plan.desks(),
            Self::Sofa(seat) => seat < plan.sofa_corners() * SEATS_PER_SOFA_CORNER,
            Self::Game { table, .. } => table < plan.tables(),
            Self::Outside => true,
        }
    }

    pub fn pose(self, Cue { mood, seconds, rally, camera_yaw }: Cue) -> Pose {
        match self {
            Self::Desk(desk) => Pose::at_desk(Station::of_desk(desk), mood, seconds, camera_yaw),
            Self::Sofa(seat) => Pose::on_sofa(Station::of_seat(seat), seconds),
            Self::Game { table, side } => Game::of_table(table).player(Station::of_table(table), side, rally),
            Self::Outside => self.ready(),
        }
    }

    /// The pose between a walk and this spot's own.
    pub fn ready(self) -> Pose {
        match self {
            Self::Desk(desk) => Pose::seated(empty_chair(desk), 0.0),
            Self::Sofa(seat) => Pose::standing(Station::of_seat(seat).moved(vec2(0.0, 0.62), 0.0)),
            Self::Game { table, side } => {
                Pose::standing(Game::of_table(table).stance(Station::of_table(table), side))
            }
            Self::Outside => Pose::standing(Station { position: PORCH, facing: std::f32::consts::FRAC_PI_2 }),
        }
    }

    /// Where a walk from here begins, and its first point on the open floor.
    pub fn way_out(self) -> [Vec2; 2] {
        let (from, steps) = match self {
            Self::Desk(desk) => {
                (Station::of_desk(desk), [0.56, 0.76].map(|x| vec2(x * aisle_side(desk), -0.14)))
            }
            Self::Sofa(_) => (self.ready().place, [Vec2::ZERO, vec2(0.0, 0.36)]),
            // Sideways, since a wall may be close behind.
            Self::Game { .. } => {
                (Station { facing: 0.0, ..self.ready().place }, [Vec2::ZERO, vec2(-1.0, 0.0)])
            }
            Self::Outside => (self.ready().place, [Vec2::ZERO, vec2(0.0, 0.3)]),
        };
        steps.map(|step| from.moved(step, 0.0).position)
    }
}

/// As it is left: pushed back, and turned towards the aisle.
pub(crate) fn empty_chair(desk: usize) -> Station {
    let turn = between(&mut seeded("chair", desk), 0.5, 1.3);
    Station::of_desk(desk).moved(vec2(0.0, -0.14), turn * aisle_side(desk))
}
