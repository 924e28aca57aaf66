//! Everything that stands still.

pub(crate) mod desk;
pub(crate) mod dev_floor;
mod floors;
pub(crate) mod furniture;
mod library;
mod lounge;
mod nooks;
mod plants;
mod seating;
pub(crate) mod server_room;
mod studio;
pub(crate) mod wall_decor;
pub(crate) mod walls;

use fastrand::Rng;
use glam::Vec3;

use self::walls::Standing;
use crate::part::Builder;
use crate::plan::{Bay, Plan, Station};
use crate::{Color, Part, Rect, on_floor};

/// All that the building's look depends on. While it is equal, a picture of it can be kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BuildingKey {
    pub(crate) plan: Plan,
    pub(crate) standing: Standing,
}

pub struct Building {
    pub parts: Vec<Part>,
    /// The lowest and the highest corner of the model, without its porch.
    pub bounds: (Vec3, Vec3),
}

impl Building {
    pub fn new(BuildingKey { plan, standing }: BuildingKey) -> Self {
        let mut parts = Vec::new();
        let at = &mut Builder::new(&mut parts);
        floors::lay(at, plan);
        walls::raise(at, plan, standing);
        dev_floor::furnish(at, plan);
        server_room::furnish(at, standing);
        library::furnish(at, standing);
        studio::furnish(at, plan, standing);
        lounge::furnish(at, plan, standing);
        for (index, bay) in plan.bays().enumerate() {
            let mut here = at.at(on_floor(bay.center));
            match index < plan.pods {
                true => desk::pod(&mut here, bay.room, &mut seeded("pod", index)),
                false => nooks::nook(&mut here.scaled(0.92), index, &mut seeded("nook", index)),
            }
        }
        for desk in 0..plan.desks() {
            let mut station = at.within(Station::of_desk(desk).frame());
            desk::desk(&mut station, Bay::of_desk(desk).room, &mut seeded("desk", desk));
        }
        Self { parts, bounds: bounds(Rect { min: glam::Vec2::ZERO, max: plan.size() }) }
    }
}

/// Of a part of the floor, with its walls and the slab under it.
pub(crate) fn bounds(floor: Rect) -> (Vec3, Vec3) {
    let Rect { min, max } = floor.grown(walls::THICKNESS + floors::LEDGE);
    (on_floor(min).with_y(-floors::SLAB), on_floor(max).with_y(walls::HEIGHT))
}

/// Each thing draws from its own generator, so it looks the same however the room grows.
pub(crate) fn seeded(name: &str, index: usize) -> Rng {
    // FNV-1a, which unlike the standard hasher is the same in every build.
    let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    Rng::with_seed(hash.wrapping_add(index as u64))
}

pub(crate) fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.u32(..choices.len() as u32) as usize]
}

pub(crate) fn between(rng: &mut Rng, least: f32, most: f32) -> f32 {
    least + rng.f32() * (most - least)
}

fn accent(rng: &mut Rng) -> Color {
    pick(rng, &Color::ACCENTS)
}

/// The four corners of a rectangle round the origin, as x and z.
pub(crate) fn corners(x: f32, z: f32) -> [(f32, f32); 4] {
    [(-x, -z), (-x, z), (x, -z), (x, z)]
}
