//! The light of all the lamps at each point of the building, on a grid. A hundred lamps then cost a
//! pixel one lookup.

use glam::{UVec3, Vec3};

use crate::volume::Grid;
use crate::{Finish, Part};

/// What a cell's 255 stands for. A cell holds the square root of its share, to keep dim light smooth.
pub const BRIGHTEST: f32 = 2.0;

const FINEST_CELL: f32 = 0.14;
const MAX_CELLS: f32 = 500_000.0;

/// Red, green, blue and a spare byte for each cell.
pub fn bake(parts: &[Part], min: Vec3, max: Vec3) -> (Grid, Vec<[u8; 4]>) {
    let grid = Grid::new(min, max, FINEST_CELL, MAX_CELLS);
    let mut sums = vec![Vec3::ZERO; grid.len()];
    for part in parts {
        let Finish::Shine(reach) = part.finish else { continue };
        let (center, color) = (part.bounds().0, Vec3::from(part.color.floats()).powf(2.2));
        // A low lamp is near the desk that it lights, and a high one has to be stronger.
        let strength = 1.75 + 0.45 * (center.y - 1.0).max(0.0);
        let (from, to) = grid.cells_in(center - reach, center + reach);
        for z in from.z..to.z {
            for y in from.y..to.y {
                for cell in (from.x..to.x).map(|x| UVec3::new(x, y, z)) {
                    // Shades throw the light down, so it reaches further that way.
                    let away = grid.center_of(cell) - center;
                    let away = away.with_y(away.y * if away.y < 0.0 { 0.55 } else { 1.5 });
                    let near = (1.0 - away.length_squared() / (reach * reach)).max(0.0);
                    sums[grid.index_of(cell)] += color * strength * near * near * near;
                }
            }
        }
    }
    let stored =
        |sum: Vec3| ((sum / BRIGHTEST).map(f32::sqrt) * 255.0).extend(0.0).to_array().map(|one| one as u8);
    (grid, sums.into_iter().map(stored).collect())
}
