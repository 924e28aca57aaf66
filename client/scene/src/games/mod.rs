//! The games in the lounge. A rally is a function of its time alone, so it never drifts.
//!
//! Each is written in its table's frame, for the player at -z. The other is the same, half a turn round.

pub(crate) mod ping_pong;
mod table_football;

use std::f32::consts::PI;

use glam::{Vec2, Vec3, vec3};

use crate::building::{between, seeded};
use crate::part::Builder;
use crate::people::Pose;
use crate::plan::Station;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Game {
    PingPong,
    TableFootball,
}

impl Game {
    pub fn of_table(table: usize) -> Self {
        if table.is_multiple_of(2) { Self::PingPong } else { Self::TableFootball }
    }

    /// What stands still.
    pub fn table(self, at: &mut Builder<'_>) {
        match self {
            Self::PingPong => ping_pong::table(at),
            Self::TableFootball => table_football::table(at),
        }
    }

    /// What moves. `rally` is `None` while there is no game.
    pub fn pieces(self, at: &mut Builder<'_>, rally: Option<f64>, is_taken: [bool; 2]) {
        match self {
            Self::PingPong => ping_pong::pieces(at, rally, is_taken),
            Self::TableFootball => table_football::pieces(at, rally),
        }
    }

    /// The middle of where a player stands.
    pub fn stance(self, table: Station, side: usize) -> Station {
        let place = match self {
            Self::PingPong => ping_pong::PLACE,
            Self::TableFootball => table_football::PLACE,
        };
        table.moved(Vec2::ZERO, side as f32 * PI).moved(place, 0.0)
    }

    pub fn player(self, table: Station, side: usize, rally: f64) -> Pose {
        let end = table.moved(Vec2::ZERO, side as f32 * PI);
        match self {
            Self::PingPong => ping_pong::player(end, side, rally),
            Self::TableFootball => table_football::player(end, side, rally),
        }
    }
}

/// Between the table's frame and a player's, either way.
fn seen_by(side: usize, point: Vec3) -> Vec3 {
    if side == 0 { point } else { vec3(-point.x, point.y, -point.z) }
}

/// From -1 to 1, and always the same for the same stroke.
fn aim(stroke: i64) -> f32 {
    between(&mut seeded("stroke", stroke.unsigned_abs() as usize), -1.0, 1.0)
}

/// The whole strokes so far, and the share of the next.
fn count(strokes: f64) -> (i64, f32) {
    (strokes.floor() as i64, strokes.rem_euclid(1.0) as f32)
}

/// Where the hands of a pose really are, in the building.
#[cfg(test)]
fn hands_of(pose: &Pose) -> [Vec3; 2] {
    crate::people::Skeleton::new(pose).arms.map(|[_, _, hand]| pose.place.frame().transform_point3(hand))
}
