//! The slab, and the floor by which each room is known.

use glam::{Vec2, vec2};

use super::{between, seeded, walls};
use crate::part::Builder;
use crate::plan::{PORCH, Plan, Room};
use crate::{Color, Finish, Rect, on_floor};

pub(super) const SLAB: f32 = 0.5;
/// How far the slab stands out beyond the walls.
pub(super) const LEDGE: f32 = 0.1;
const THICKNESS: f32 = 0.04;
const PLANK_WIDTH: f32 = 0.24;

pub(super) fn lay(at: &mut Builder<'_>, plan: Plan) {
    slab(at, Rect { min: Vec2::ZERO, max: plan.size() }.grown(walls::THICKNESS + LEDGE), 0.0);
    slab(at, Rect::around(PORCH + vec2(0.1, 0.0), vec2(0.62, 0.85)), 0.004);
    planks(at, plan.floor_of(Room::DevFloor));
    tiles(at, plan.floor_of(Room::ServerRoom), 0.725, [Color(0x76818F), Color(0x8791A0), Color(0x565F6E)]);
    tiles(at, plan.floor_of(Room::Lounge), 0.5, [Color::TERRACOTTA, Color(0xCF9E85), Color(0xD8BFA9)]);
    sheet(at, plan.floor_of(Room::Library), 0.0, Color::SAGE, Finish::Carpet);
    sheet(at, plan.floor_of(Room::Studio), 0.0, Color(0xE3DED6), Finish::Terrazzo);
}

fn slab(at: &mut Builder<'_>, area: Rect, sunk: f32) {
    let (mut middle, size) = (at.at(on_floor(area.center()).with_y(-sunk)), area.size());
    middle.block([0.0, -SLAB, 0.0], [size.x, SLAB - 0.13, size.y], Color(0x8A7F76)).rounded(0.05);
    middle.block([0.0, -0.14, 0.0], [size.x - 0.06, 0.13, size.y - 0.06], Color::LINEN).rounded(0.03);
}

fn sheet(at: &mut Builder<'_>, area: Rect, sunk: f32, color: Color, finish: Finish) {
    let base = on_floor(area.center()).with_y(-THICKNESS - sunk);
    at.block(base, on_floor(area.size()).with_y(THICKNESS), color).rounded(0.006).finished(finish);
}

fn planks(at: &mut Builder<'_>, floor: Rect) {
    for row in 0..(floor.size().y / PLANK_WIDTH).ceil() as usize {
        let mut rng = seeded("planks", row);
        let far = floor.min.y + row as f32 * PLANK_WIDTH;
        let (mut start, mut end) = (floor.min.x, floor.min.x + between(&mut rng, 0.4, 2.2));
        while start < floor.max.x {
            let tone = Color::OAK
                .mixed(Color(0xD9C3A5), 0.3 + rng.f32() * 0.55)
                .mixed(Color::WALNUT, rng.f32() * 0.16);
            let plank = Rect { min: vec2(start, far), max: vec2(end, far + PLANK_WIDTH).min(floor.max) };
            sheet(at, plank, 0.0, tone, Finish::Wood);
            (start, end) = (end, end + between(&mut rng, 1.6, 2.6));
        }
    }
}

fn tiles(at: &mut Builder<'_>, floor: Rect, side: f32, [dark, pale, grout]: [Color; 3]) {
    sheet(at, floor, 0.004, grout, Finish::Matte);
    let counts = (floor.size() / side - 0.05).ceil().as_usizevec2();
    for row in 0..counts.y {
        let mut rng = seeded("tiles", row);
        for column in 0..counts.x {
            let min = floor.min + vec2(column as f32, row as f32) * side;
            let tile = Rect { min, max: (min + side).min(floor.max) }.grown(-0.01);
            sheet(at, tile, 0.0, dark.mixed(pale, rng.f32()), Finish::Matte);
        }
    }
}
