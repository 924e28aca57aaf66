//! The few meshes that every part is an instance of.
//!
//! A vertex lies at `corner * (half_size - rounding) + normal * rounding`. So one mesh serves
//! every size, and a bevel keeps its radius however far the box is stretched.

use std::collections::HashMap;
use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::{Part, Shape};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Vertex {
    pub corner: Vec3,
    pub normal: Vec3,
}

/// Triangles wind counter-clockwise, seen from outside.
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u16>,
}

/// Which mesh a part is drawn with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MeshId {
    pub shape: Shape,
    /// Steps in a quarter turn of its rounded edges.
    steps: u8,
    /// Sides round a cylinder.
    sides: u8,
    /// The axes along which it is all rounding: three for a sphere, two for a capsule.
    round: [bool; 3],
}

impl MeshId {
    /// The coarsest mesh that keeps the outline within about half a pixel.
    pub fn for_part(part: &Part, pixels_per_metre: f32) -> Self {
        let steps = match part.rounding * pixels_per_metre {
            ..2.5 => 1,
            ..8.0 => 2,
            ..18.0 => 3,
            ..48.0 => 5,
            _ => 9,
        };
        let sides = match (part.shape, part.half_size.x * pixels_per_metre) {
            (Shape::Cylinder, ..4.0) => 8,
            (Shape::Cylinder, ..8.0) => 12,
            (Shape::Cylinder, ..50.0) => 28,
            (Shape::Cylinder, _) => 72,
            _ => 0,
        };
        let round = part.half_size.cmple(Vec3::splat(part.rounding + 1e-5)).into();
        Self { shape: part.shape, steps, sides, round }
    }

    pub fn build(self) -> Mesh {
        let steps = usize::from(self.steps);
        let quarter = move |index: usize| {
            (0..=steps).map(move |step| (index as f32 + step as f32 / steps as f32) * FRAC_PI_2)
        };
        // Round the y axis: where each column's corner is, and which way it faces.
        let columns: Vec<(Vec2, Vec2)> = match self.shape {
            Shape::Box => (0..4)
                .flat_map(|index| {
                    let corner = Vec2::from_angle((index as f32 + 0.5) * FRAC_PI_2).signum();
                    quarter(index).map(move |angle| (corner, Vec2::from_angle(angle)))
                })
                .collect(),
            Shape::Cylinder => {
                let sides = self.sides;
                (0..sides)
                    .map(|side| Vec2::from_angle(side as f32 * TAU / sides as f32))
                    .map(|out| (out, out))
                    .collect()
            }
            Shape::Decal => {
                let corners = [[-1.0, 0.0, -1.0], [-1.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 0.0, -1.0]];
                let vertices = corners.map(|corner| Vertex { corner: corner.into(), normal: Vec3::Y }).into();
                return Mesh { vertices, indices: vec![0, 1, 2, 0, 2, 3] };
            }
        };
        // From the bottom up: which half each ring is in, and its latitude.
        let rings = quarter(3).map(|angle| (-1.0, angle)).chain(quarter(0).map(|angle| (1.0, angle)));
        let vertices: Vec<Vertex> = rings
            .flat_map(|(half, latitude): (f32, f32)| {
                columns.iter().map(move |(corner, out)| Vertex {
                    corner: Vec3::select(self.round.into(), Vec3::ZERO, corner.extend(half).xzy()),
                    normal: (*out * latitude.cos()).extend(latitude.sin()).xzy(),
                })
            })
            .collect();
        welded(&vertices, &stitch(columns.len() as u16, vertices.len() as u16))
    }
}

/// Merges equal vertices and drops the triangles that this closes, which is most of a small sphere.
fn welded(vertices: &[Vertex], indices: &[u16]) -> Mesh {
    let (mut mesh, mut known) = (Mesh { vertices: Vec::new(), indices: Vec::new() }, HashMap::new());
    let mut number = |vertex: &Vertex| {
        let key = [vertex.corner, vertex.normal].map(|vector| (vector * 1e3).round().as_ivec3());
        *known.entry(key).or_insert_with(|| {
            mesh.vertices.push(*vertex);
            mesh.vertices.len() as u16 - 1
        })
    };
    let numbers = Vec::from_iter(vertices.iter().map(&mut number));
    let triangles =
        indices.as_chunks().0.iter().map(|corners| corners.map(|index| numbers[usize::from(index)]));
    mesh.indices = triangles.filter(|[a, b, c]| a != b && b != c && c != a).flatten().collect();
    mesh
}

/// Joins rings of `width` vertices into a tube, and caps both ends.
fn stitch(width: u16, count: u16) -> Vec<u16> {
    let top = count - width;
    let sides = (0..top).flat_map(|here| {
        let next = here - here % width + (here + 1) % width;
        [here, here + width, next, next, here + width, next + width]
    });
    let caps = (1..width - 1).flat_map(|step| [0, step, step + 1, top, top + step + 1, top + step]);
    sides.chain(caps).collect()
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;

    /// The signed volume is right only if the mesh is closed and faces outwards.
    fn volume(shape: Shape, half_size: Vec3, rounding: f32) -> f32 {
        let round = half_size.cmpeq(Vec3::splat(rounding)).into();
        let mesh = MeshId { shape, steps: 9, sides: 72, round }.build();
        let point = |index: u16| {
            let vertex = mesh.vertices[usize::from(index)];
            vertex.corner * (half_size - rounding) + vertex.normal * rounding
        };
        mesh.indices.chunks(3).map(|at| point(at[0]).dot(point(at[1]).cross(point(at[2]))) / 6.0).sum()
    }

    #[test]
    fn meshes_enclose_the_solids_that_they_stand_for() {
        for (shape, half_size, rounding, expected) in [
            (Shape::Box, Vec3::new(1.0, 2.0, 3.0), 0.0, 48.0),
            (Shape::Box, Vec3::ONE, 1.0, 4.0 / 3.0 * PI),
            (Shape::Box, Vec3::new(1.0, 2.0, 1.0), 1.0, 10.0 / 3.0 * PI),
            (Shape::Cylinder, Vec3::new(1.0, 2.0, 1.0), 0.0, 4.0 * PI),
        ] {
            let found = volume(shape, half_size, rounding);
            assert!((found / expected - 1.0).abs() < 0.02, "{shape:?}: {found} for {expected}");
        }
    }
}
