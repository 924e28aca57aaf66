//! The office as data: no GTK and no GL.
//!
//! Everything is a list of [`Part`]s, in metres with y up. The [`Building`] changes only when it
//! grows or a wall drops, so a renderer draws it once and keeps it. What moves is a pure function of
//! the team and the time, and is drawn over it.

mod building;
pub mod camera;
mod color;
pub mod damage;
mod games;
mod journey;
pub mod labels;
pub mod lamplight;
pub mod light;
pub mod mesh;
mod part;
mod paths;
mod people;
mod plan;
mod rect;
mod scene;
mod spot;
pub mod volume;

pub use building::{Building, BuildingKey};
pub use color::Color;
use glam::{Vec2, Vec3};
pub use part::{Finish, Part, Shape};
pub use people::{Accessory, Hair, Look, Mood};
pub use plan::Room;
pub use rect::Rect;
pub use scene::{Figure, FigureId, Member, Scene, Seat};

fn on_floor(point: Vec2) -> Vec3 {
    Vec3::new(point.x, 0.0, point.y)
}

/// From -1 to 1. The time is kept in double precision until it is small.
fn wave(seconds: f64, hertz: f64) -> f32 {
    (seconds * hertz * std::f64::consts::TAU).sin() as f32
}

/// Eases 0..1 in and out, and holds beyond either end.
fn ease(progress: f32) -> f32 {
    let t = progress.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The same angle, between -π and π.
fn shortest_turn(angle: f32) -> f32 {
    use std::f32::consts::{PI, TAU};
    (angle + PI).rem_euclid(TAU) - PI
}
