//! The distance from each point of the room to the nearest thing, on a grid.
//!
//! The renderer looks outwards from each surface, and darkens it where something is nearer than it
//! should be. That does not depend on the camera, so it is computed once and has no noise.

use glam::{UVec3, Vec3};

use crate::Part;

/// A cell's 0 and 255 stand for these distances, in metres.
pub const NEAREST: f32 = -0.1;
pub const FARTHEST: f32 = 0.6;

/// Past the outer walls, as far as the renderer looks.
const MARGIN: Vec3 = Vec3::splat(FARTHEST);
const FINEST_CELL: f32 = 0.08;
/// A large room gets a coarser grid, and takes no longer.
const MAX_CELLS: f32 = 1_800_000.0;
/// The least that OpenGL ES promises for a side of a 3D texture.
const MAX_SIDE: f32 = 256.0;

/// A box of cells, in which x runs fastest, then y, then z.
#[derive(Debug, Clone, Copy)]
pub struct Grid {
    /// The outer corner of the first cell, and the size of the whole grid, in metres.
    pub origin: Vec3,
    pub extent: Vec3,
    pub counts: UVec3,
}

impl Grid {
    pub(crate) fn new(min: Vec3, max: Vec3, finest_cell: f32, max_cells: f32) -> Self {
        let extent = max - min;
        let cell = finest_cell.max((extent.element_product() / max_cells).cbrt());
        Self { origin: min, extent, counts: (extent / cell).ceil().min(Vec3::splat(MAX_SIDE)).as_uvec3() }
    }

    pub(crate) fn len(&self) -> usize {
        self.counts.element_product() as usize
    }

    fn cell(&self) -> Vec3 {
        self.extent / self.counts.as_vec3()
    }

    /// The first cell, and the one past the last.
    pub(crate) fn cells_in(&self, min: Vec3, max: Vec3) -> (UVec3, UVec3) {
        let cell_at = |point: Vec3| ((point - self.origin) / self.cell()).round().as_uvec3().min(self.counts);
        (cell_at(min), cell_at(max))
    }

    pub(crate) fn center_of(&self, cell: UVec3) -> Vec3 {
        self.origin + (cell.as_vec3() + 0.5) * self.cell()
    }

    pub(crate) fn index_of(&self, cell: UVec3) -> usize {
        ((cell.z * self.counts.y + cell.y) * self.counts.x + cell.x) as usize
    }
}

pub struct Volume {
    pub grid: Grid,
    pub cells: Vec<u8>,
}

impl Volume {
    pub fn new(parts: &[Part], min: Vec3, max: Vec3) -> Self {
        let grid = Grid::new(min - MARGIN, max + MARGIN, FINEST_CELL, MAX_CELLS);
        let mut volume = Self { grid, cells: vec![u8::MAX; grid.len()] };
        // The slab is just under the floor, and stands for all its planks and tiles.
        let is_flooring = |(center, half): (Vec3, Vec3)| center.y < 0.0 && half.y < 0.03;
        for part in parts.iter().filter(|part| part.casts_shadow() && !is_flooring(part.bounds())) {
            volume.add(part);
        }
        volume
    }

    fn add(&mut self, part: &Part) {
        let cell = self.grid.cell();
        let (scale, rotation, center) = part.transform.to_scale_rotation_translation();
        let half_size = part.half_size * scale;
        // A mug or a table leg hides next to none of the sky, and would cast a halo.
        let middle_side = half_size.element_sum() - half_size.min_element() - half_size.max_element();
        if middle_side < 0.75 * cell.x {
            return;
        }
        let solid = Part { half_size, rounding: part.rounding * scale.min_element(), ..*part };
        let to_local = glam::Mat3::from_quat(rotation.inverse());
        let reach = part.bounds().1 + FARTHEST;
        let (from, to) = self.grid.cells_in(center - reach, center + reach);
        for z in from.z..to.z {
            for first in (from.y..to.y).map(|y| UVec3::new(from.x, y, z)) {
                let mut point = to_local * (self.grid.center_of(first) - center);
                for stored in &mut self.cells[self.grid.index_of(first)..][..(to.x - from.x) as usize] {
                    let share = (solid.distance(point) - NEAREST) / (FARTHEST - NEAREST);
                    *stored = (*stored).min((share * 255.0 + 0.5) as u8);
                    point += to_local.x_axis * cell.x;
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Color;
    use crate::part::Builder;

    #[test]
    fn each_cell_holds_its_distance_to_a_ball() {
        let mut parts = Vec::new();
        let center = Vec3::new(0.3, 0.5, 0.9);
        Builder::new(&mut parts).at(center).turned(1.0).scaled(2.0).ball(Vec3::ZERO, 0.2, Color::OAK);
        let volume = Volume::new(&parts, Vec3::ZERO, Vec3::new(1.0, 1.5, 2.0));
        for (index, stored) in (0..).zip(&volume.cells) {
            let counts = volume.grid.counts;
            let at = UVec3::new(index % counts.x, index / counts.x % counts.y, index / counts.x / counts.y);
            let point = volume.grid.origin + (at.as_vec3() + 0.5) / counts.as_vec3() * volume.grid.extent;
            let found = NEAREST + f32::from(*stored) / 255.0 * (FARTHEST - NEAREST);
            assert!((found - (point.distance(center) - 0.4).clamp(NEAREST, FARTHEST)).abs() < 0.005);
        }
    }
}
