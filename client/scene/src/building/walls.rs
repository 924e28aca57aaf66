//! The outer walls, which drop as the camera turns, and the inner ones, which are always cut low.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Vec2, Vec3};

use super::{seeded, wall_decor};
use crate::part::Builder;
use crate::plan::{BAY, DEV_FLOOR_X, DIVIDE_Z, FIRST_SIZE, HALL_Z, LIBRARY_X, Plan, STUDIO_X};
use crate::{Color, Finish};

pub(crate) const HEIGHT: f32 = 2.7;
pub(crate) const THICKNESS: f32 = 0.16;
pub(crate) const KNEE_HEIGHT: f32 = 0.26;
pub(crate) const DOOR: Vec2 = Vec2::new(1.16, 2.1);
const INNER_HEIGHT: f32 = 0.56;
const SERVER_DOOR_X: f32 = 1.5;

/// Which way each wall faces: the back and the left one, as the camera's home sees them, and the near two.
const FACINGS: [f32; 4] = [0.0, FRAC_PI_2, PI, -FRAC_PI_2];

/// Which of the outer walls have their full height. What hangs on a wall goes when it drops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Standing([bool; 4]);

impl Standing {
    pub const ALL: Self = Self([true; 4]);

    /// A wall stands while the camera sees its inner face. The others would hide people.
    pub fn seen_from(camera_yaw: f32) -> Self {
        Self(FACINGS.map(|facing| (camera_yaw - facing).cos() > 0.0))
    }

    pub fn back(self) -> bool {
        self.0[0]
    }

    pub fn left(self) -> bool {
        self.0[1]
    }
}

/// A hole in a wall, by its middle along the wall.
#[derive(Clone, Copy)]
struct Opening {
    middle: f32,
    width: f32,
    bottom: f32,
    top: f32,
}

impl Opening {
    fn window(middle: f32, width: f32) -> Self {
        Self { middle, width, bottom: 1.05, top: 2.35 }
    }

    fn door(middle: f32) -> Self {
        Self { middle, width: DOOR.x, bottom: 0.0, top: DOOR.y }
    }
}

/// A frame on the left wall's face, in which things hang as they do on the back wall.
pub(crate) fn on_left_wall<'a>(at: &'a mut Builder<'_>, y: f32, z: f32) -> Builder<'a> {
    at.at([0.0, y, z]).turned(FRAC_PI_2)
}

/// A wall is built along +x in its own frame, with its inner face at z = 0.
pub(super) fn raise(at: &mut Builder<'_>, plan: Plan, Standing(standing): Standing) {
    let Vec2 { x: width, y: depth } = plan.size();
    let starts = [Vec3::ZERO, Vec3::Z * depth, Vec3::new(width, 0.0, depth), Vec3::X * width];
    for side in 0..4 {
        let mut wall = at.at(starts[side]).turned(FACINGS[side]);
        let length = if side % 2 == 0 { width } else { depth };
        let along = |from_origin: f32| if side % 3 == 0 { from_origin } else { length - from_origin };
        let mut holes = openings(plan, side);
        holes.iter_mut().for_each(|hole| hole.middle = along(hole.middle));
        holes.sort_by(|a, b| a.middle.total_cmp(&b.middle));
        // The walls along x take the corners, unless only their neighbour stands.
        let takes_corner =
            |other: usize| if standing[side] == standing[other] { side % 2 == 0 } else { standing[side] };
        let overhang = |other: usize| if takes_corner(other % 4) { THICKNESS } else { 0.0 };
        let height = if standing[side] { HEIGHT } else { KNEE_HEIGHT };
        masonry(&mut wall, (-overhang(side + 1), length + overhang(side + 3)), height, &holes);
        if standing[side] {
            fit(&mut wall, &holes, side >= 2);
        }
    }
    inner_walls(at, plan);
}

/// By their distance from the origin's end of the wall.
fn openings(plan: Plan, side: usize) -> Vec<Opening> {
    let (first, added) = (FIRST_SIZE[side % 2], plan.growth()[side % 2]);
    let windows =
        |list: &[(f32, f32)]| Vec::from_iter(list.iter().map(|&(at, width)| Opening::window(at, width)));
    let mut holes = match side {
        0 => windows(&[(9.38, 1.2), (16.95, 1.2)]),
        1 => [windows(&[(4.65, 1.2), (11.1, 1.9)]), vec![Opening::door(HALL_Z)]].concat(),
        2 => windows(&[(2.1, 1.9), (5.9, 1.9), (10.7, 1.9), (15.3, 1.9)]),
        _ => windows(&[(3.0, 1.9), (7.6, 1.5), (10.8, 1.5)]),
    };
    holes.extend((0..added).map(|bay| Opening::window(first + bay as f32 * BAY + 3.1, 1.9)));
    holes
}

/// Windows and door frames. The rooms hang their own things on the far walls.
fn fit(wall: &mut Builder<'_>, holes: &[Opening], with_pictures: bool) {
    for hole in holes {
        let mut here = wall.at([hole.middle, hole.bottom, 0.0]);
        let size = Vec2::new(hole.width, hole.top - hole.bottom);
        if hole.bottom == 0.0 {
            wall_decor::frame(&mut here, size)
        } else {
            wall_decor::window(&mut here, size)
        }
    }
    for (index, [one, next]) in holes.array_windows().enumerate().filter(|_| with_pictures) {
        let mut between = wall.at([one.middle.midpoint(next.middle), 1.3, 0.0]);
        wall_decor::picture(&mut between, index, &mut seeded("picture", index));
    }
}

fn inner_walls(at: &mut Builder<'_>, plan: Plan) {
    let (size, half) = (plan.size(), THICKNESS / 2.0);
    let mut doors = vec![(SERVER_DOOR_X, Color::SLATE), (8.85, Color::WALNUT), (13.75, Color::ROSE)];
    doors.extend((1..=plan.growth().x).step_by(2).map(|column| (13.5 + column as f32 * BAY, Color::ROSE)));
    let mut divide = at.at([0.0, 0.0, DIVIDE_Z + half]);
    inner_wall(&mut divide, (0.0, size.x), &doors);
    glazing(&mut divide, 0.03, SERVER_DOOR_X - DOOR.x / 2.0, 1);
    glazing(&mut divide, SERVER_DOOR_X + DOOR.x / 2.0, LIBRARY_X, 3);
    divide.block([SERVER_DOOR_X, DOOR.y - 0.028, -half], [DOOR.x, 0.031, 0.046], Color::STEEL);
    for x in [LIBRARY_X, STUDIO_X] {
        let mut wall = at.at([x - half, 0.0, 0.0]).turned(-FRAC_PI_2);
        inner_wall(&mut wall, (0.0, DIVIDE_Z - half - 0.03), &[]);
        if x == LIBRARY_X {
            glazing(&mut wall, 0.03, DIVIDE_Z, 4);
        }
    }
    let mut doors = vec![(HALL_Z, Color::DUSK)];
    doors.extend((1..=plan.growth().y).step_by(2).map(|row| (8.3 + row as f32 * BAY, Color::DUSK)));
    let mut wall = at.at([DEV_FLOOR_X - half, 0.0, 0.0]).turned(-FRAC_PI_2);
    inner_wall(&mut wall, (DIVIDE_Z + half + 0.03, size.y), &doors);
}

/// Its doors are cut low too. Each has its own colour, and is slid open along the wall.
fn inner_wall(wall: &mut Builder<'_>, span: (f32, f32), doors: &[(f32, Color)]) {
    masonry(
        wall,
        span,
        INNER_HEIGHT,
        &Vec::from_iter(doors.iter().map(|(middle, _)| Opening::door(*middle))),
    );
    for &(middle, color) in doors {
        let mut door = wall.at([middle, 0.0, -THICKNESS / 2.0]);
        for side in [-1.0, 1.0] {
            door.block([side * DOOR.x / 2.0, 0.0, 0.0], [0.1, INNER_HEIGHT + 0.1, THICKNESS + 0.08], color)
                .rounded(0.02);
        }
        let mut leaf = door.at([DOOR.x, 0.02, -THICKNESS / 2.0 - 0.05]);
        leaf.block([0.0; 3], [DOOR.x - 0.1, INNER_HEIGHT + 0.08, 0.05], color);
        leaf.block([0.0, 0.12, 0.0], [DOOR.x - 0.4, INNER_HEIGHT - 0.16, 0.066], color.darker(0.12));
        door.block([0.0; 3], [DOOR.x, 0.012, THICKNESS + 0.04], Color::BIRCH).finished(Finish::Wood);
    }
}

/// Glass in thin frames, on top of an inner wall.
fn glazing(wall: &mut Builder<'_>, from: f32, to: f32, panes: u32) {
    let (mut sill, height) = (wall.at([0.0, INNER_HEIGHT, -THICKNESS / 2.0]), DOOR.y - INNER_HEIGHT - 0.03);
    let width = (to - from) / panes as f32;
    for post in 0..=panes {
        sill.block([from + post as f32 * width, 0.0, 0.0], [0.035, height, 0.04], Color::STEEL);
    }
    for pane in 0..panes {
        sill.block([from + (pane as f32 + 0.5) * width, 0.0, 0.0], [width, height, 0.008], Color(0xCFE6F2))
            .rounded(0.0)
            .finished(Finish::Glass);
    }
    sill.block([from.midpoint(to), height, 0.0], [to - from + 0.03, 0.035, 0.05], Color::STEEL);
}

fn masonry(wall: &mut Builder<'_>, (start, end): (f32, f32), height: f32, openings: &[Opening]) {
    let z = -THICKNESS / 2.0;
    let mut slab = |from: f32, to: f32, bottom: f32, top: f32| {
        // Sharp edges, so that neighbouring pieces meet without a seam.
        if top > bottom.max(0.0) {
            wall.block([from.midpoint(to), bottom, z], [to - from, top - bottom, THICKNESS], Color::WALL)
                .rounded(0.0);
        }
    };
    let mut from = start;
    for hole in openings {
        let (left, right) = (hole.middle - hole.width / 2.0, hole.middle + hole.width / 2.0);
        slab(from, left, -0.02, height);
        slab(left, right, -0.02, hole.bottom.min(height));
        slab(left, right, hole.top, height);
        from = right;
    }
    slab(from, end, -0.02, height);

    let doors = openings.iter().filter(|hole| hole.bottom == 0.0);
    let gaps = doors.map(|door| (door.middle - door.width / 2.0, door.middle + door.width / 2.0));
    let mut from = start;
    for (to, resume) in gaps.chain([(end, end)]) {
        wall.block([from.midpoint(to), 0.0, 0.0], [to - from - 0.01, 0.11, 0.04], Color::WHITE);
        if height < HEIGHT {
            coping(wall, from, to, height);
        }
        from = resume;
    }
    if height == HEIGHT {
        coping(wall, start, end, height);
    }
}

/// The cut top of a wall, as on an architect's model.
fn coping(wall: &mut Builder<'_>, from: f32, to: f32, height: f32) {
    let size = [to - from + 0.03, 0.05, THICKNESS + 0.03];
    wall.block([from.midpoint(to), height - 0.02, -THICKNESS / 2.0], size, Color(0xD9CDBA));
}
