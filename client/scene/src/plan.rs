//! The floor plan. It grows away from the far corner, so that no desk ever moves.
//!
//! ```text
//!  0 ------------ x
//!  | server room | library | Studio B   ->
//!  | lounge         | dev floor         ->
//!  z      v               v
//! ```

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Affine3A, UVec2, Vec2, Vec3Swizzles, vec2};

use crate::{Rect, on_floor, shortest_turn};

pub(crate) const DESKS_PER_POD: usize = 4;
pub(crate) const SEATS_PER_SOFA_CORNER: usize = 4;
/// The side of a pod with its aisles, by which the building grows.
pub(crate) const BAY: f32 = 4.6;
pub(crate) const FIRST_SIZE: Vec2 = vec2(18.0, 12.6);
/// Where the inner walls stand.
pub(crate) const DIVIDE_Z: f32 = 5.8;
pub(crate) const LIBRARY_X: f32 = 5.8;
pub(crate) const STUDIO_X: f32 = 11.6;
pub(crate) const DEV_FLOOR_X: f32 = 8.0;
/// The front door is in the wall at x = 0, and the door from the lounge to the dev floor faces it.
pub(crate) const HALL_Z: f32 = 6.75;
/// Where people come from and go to, out of sight behind the wall.
pub(crate) const PORCH: Vec2 = vec2(-0.85, HALL_Z);
pub(crate) const SOFA_SEAT_WIDTH: f32 = 0.68;

const FIRST_DEV_POD: Vec2 = vec2(10.7, 10.0);
const FIRST_STUDIO_POD: Vec2 = vec2(15.8, 3.3);
const FIRST_BAYS: [(Room, Vec2); 5] = [
    (Room::DevFloor, FIRST_DEV_POD),
    (Room::DevFloor, vec2(FIRST_DEV_POD.x + BAY, FIRST_DEV_POD.y)),
    (Room::ServerRoom, vec2(3.6, 3.3)),
    (Room::Library, vec2(9.45, 3.3)),
    (Room::Studio, FIRST_STUDIO_POD),
];
/// From the middle of a pod to the middle of each of its chairs.
const SEAT_OFFSET: Vec2 = vec2(0.77, 1.12);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Room {
    DevFloor,
    ServerRoom,
    Library,
    Studio,
    Lounge,
}

impl Room {
    /// Each spills into the next, and the last into the first.
    pub const WITH_DESKS: [Self; 4] = [Self::DevFloor, Self::ServerRoom, Self::Library, Self::Studio];
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Plan {
    pub pods: usize,
}

impl Plan {
    pub fn for_desks(desks: usize) -> Self {
        Self { pods: desks.div_ceil(DESKS_PER_POD).max(FIRST_BAYS.len()) }
    }

    pub fn desks(self) -> usize {
        self.pods * DESKS_PER_POD
    }

    /// The columns and the rows of bays that have been added.
    pub fn growth(self) -> UVec2 {
        Bay::new(self.pods - 1).growth
    }

    /// The floor's size along x and z, from the origin.
    pub fn size(self) -> Vec2 {
        FIRST_SIZE + self.growth().as_vec2() * BAY
    }

    /// Those with pods, and then the rest of the latest row or column.
    pub fn bays(self) -> impl Iterator<Item = Bay> {
        (0..).map(Bay::new).take_while(move |bay| bay.growth.cmple(self.growth()).all())
    }

    /// Along x and z.
    pub fn floor_of(self, room: Room) -> Rect {
        let size = self.size();
        let [left, far, right, near] = match room {
            Room::ServerRoom => [0.0, 0.0, LIBRARY_X, DIVIDE_Z],
            Room::Library => [LIBRARY_X, 0.0, STUDIO_X, DIVIDE_Z],
            Room::Studio => [STUDIO_X, 0.0, size.x, DIVIDE_Z],
            Room::Lounge => [0.0, DIVIDE_Z, DEV_FLOOR_X, size.y],
            Room::DevFloor => [DEV_FLOOR_X, DIVIDE_Z, size.x, size.y],
        };
        Rect { min: vec2(left, far), max: vec2(right, near) }
    }

    /// The lounge gains one of each with every row.
    pub fn sofa_corners(self) -> usize {
        1 + self.growth().y as usize
    }

    pub fn tables(self) -> usize {
        1 + self.sofa_corners()
    }
}

/// The place of one pod.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Bay {
    pub room: Room,
    pub center: Vec2,
    /// How far the building must have grown to hold it.
    growth: UVec2,
}

impl Bay {
    /// Rows and columns are added in turn. A column's last bay is in the studio.
    pub fn new(index: usize) -> Self {
        let mut growth = UVec2::ZERO;
        if let Some(&(room, center)) = FIRST_BAYS.get(index) {
            return Self { room, center, growth };
        }
        let mut rest = (index - FIRST_BAYS.len()) as u32;
        loop {
            let is_row = growth.x == growth.y;
            growth += if is_row { UVec2::Y } else { UVec2::X };
            let count = 2 + if is_row { growth.x } else { growth.y };
            let (room, first, column, row) = match is_row {
                _ if rest >= count => {
                    rest -= count;
                    continue;
                }
                true => (Room::DevFloor, FIRST_DEV_POD, rest, growth.y),
                false if rest <= growth.y => (Room::DevFloor, FIRST_DEV_POD, 1 + growth.x, rest),
                false => (Room::Studio, FIRST_STUDIO_POD, growth.x, 0),
            };
            return Self { room, center: first + vec2(column as f32, row as f32) * BAY, growth };
        }
    }

    pub fn of_desk(desk: usize) -> Self {
        Self::new(desk / DESKS_PER_POD)
    }
}

/// A point on the floor, and a way to face: from +z towards +x.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Station {
    pub position: Vec2,
    pub facing: f32,
}

impl Station {
    /// The chair, facing the desk. A pod fills crosswise, beginning with one that faces the camera.
    pub fn of_desk(desk: usize) -> Self {
        let corner = Vec2::from([(1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, 1.0)][desk % DESKS_PER_POD]);
        let facing = if corner.y < 0.0 { 0.0 } else { PI };
        Self { position: Bay::of_desk(desk).center + corner * SEAT_OFFSET, facing }
    }

    /// The middle of the sofa, which has its back to the wall.
    pub fn of_sofa(corner: usize) -> Self {
        Self { position: vec2(0.58, 11.1 + corner as f32 * BAY), facing: FRAC_PI_2 }
    }

    /// The sofa's middle, its two ends, and then the armchair.
    pub fn of_seat(seat: usize) -> Self {
        let sofa = Self::of_sofa(seat / SEATS_PER_SOFA_CORNER);
        match [0.0, 1.0, -1.0].get(seat % SEATS_PER_SOFA_CORNER) {
            Some(place) => sofa.moved(vec2(place * SOFA_SEAT_WIDTH, 0.0), 0.0),
            None => sofa.moved(vec2(-0.6, 3.45), PI - 0.55),
        }
    }

    /// Its players are towards -z and +z.
    pub fn of_table(table: usize) -> Self {
        let position = match table {
            0 => vec2(6.5, 9.85),
            1 => vec2(3.4, 8.55),
            _ => vec2(6.5, 9.85 + (table - 1) as f32 * BAY),
        };
        Self { position, facing: 0.0 }
    }

    pub fn frame(self) -> Affine3A {
        Affine3A::from_translation(on_floor(self.position)) * Affine3A::from_rotation_y(self.facing)
    }

    pub fn blended(self, to: Self, share: f32) -> Self {
        let facing = self.facing + shortest_turn(to.facing - self.facing) * share;
        Self { position: self.position.lerp(to.position, share), facing }
    }

    /// By a step in its own frame, and a turn.
    pub fn moved(self, step: Vec2, turn: f32) -> Self {
        Self { position: self.frame().transform_point3(on_floor(step)).xz(), facing: self.facing + turn }
    }
}

/// Which way the aisle is from a desk, along the x of its station.
pub(crate) fn aisle_side(desk: usize) -> f32 {
    if desk % DESKS_PER_POD < 2 { 1.0 } else { -1.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_desk_is_inside_its_room_and_has_space() {
        for desk in 0..300 {
            let (plan, new) = (Plan::for_desks(desk + 1), Station::of_desk(desk).position);
            assert!(plan.floor_of(Bay::of_desk(desk).room).grown(-1.0).contains(new), "desk {desk}");
            assert!((0..desk).all(|earlier| Station::of_desk(earlier).position.distance(new) > 1.5));
            let growth = plan.growth().as_usizevec2();
            assert_eq!(plan.bays().count(), 2 + (1 + growth.x) + (2 + growth.x) * (1 + growth.y));
        }
    }
}
