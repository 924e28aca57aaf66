//! Ways across the floor. They come from the building's own parts, so new furniture needs no map.

use glam::{IVec2, Vec2, Vec3Swizzles, ivec2};
use pathfinding::prelude::{astar, bfs_reach};

use crate::building::walls::Standing;
use crate::plan::{PORCH, Plan};
use crate::{Building, BuildingKey, Part};

/// Half the width of a head with its hair.
const CLEARANCE: f32 = 0.3;
const CELL: f32 = 0.1;
const ORIGIN: Vec2 = Vec2::new(PORCH.x - 0.3, 0.0);
const STEPS: [(i32, i32); 8] = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)];

#[derive(Debug)]
pub(crate) struct Paths {
    pub plan: Plan,
    counts: IVec2,
    is_blocked: Vec<bool>,
}

impl Paths {
    pub fn new(plan: Plan) -> Self {
        let counts = cell_at(plan.size());
        let mut is_blocked = vec![false; counts.element_product() as usize];
        let building = Building::new(BuildingKey { plan, standing: Standing::ALL });
        for (center, half) in building.parts.iter().filter(|part| part.is_obstacle()).map(Part::bounds) {
            let (center, half) = (center.xz(), half.xz());
            let from = cell_at(center - half - CLEARANCE).max(IVec2::ZERO);
            let to = cell_at(center + half + CLEARANCE).min(counts - 1);
            for cell in (from.y..=to.y).flat_map(|y| (from.x..=to.x).map(move |x| ivec2(x, y))) {
                let away = ((center_of(cell) - center).abs() - half).max(Vec2::ZERO);
                is_blocked[(cell.y * counts.x + cell.x) as usize] |=
                    away.length_squared() < CLEARANCE * CLEARANCE;
            }
        }
        Self { plan, counts, is_blocked }
    }

    /// The corners of a short way between two points, without those two. `None` if there is no way.
    pub fn corners(&self, from: Vec2, to: Vec2) -> Option<Vec<Vec2>> {
        let (start, goal) = (self.nearest_open(from)?, self.nearest_open(to)?);
        let onward = |cell: &IVec2| {
            let cell = *cell;
            let steps =
                STEPS.into_iter().map(move |(x, y)| (cell + ivec2(x, y), if x * y == 0 { 10 } else { 14 }));
            steps.filter(|(next, _)| self.is_open(*next))
        };
        // A guess that is a little high finds a way that is a little long, after far fewer cells.
        let guess = |cell: &IVec2| ((goal - *cell).as_vec2().length() * 13.0) as i32;
        let (cells, _) = astar(&start, onward, guess, |cell| *cell == goal)?;
        let mut corners = vec![center_of(start)];
        for [last, next] in cells.array_windows() {
            if !self.is_clear(corners[corners.len() - 1], center_of(*next)) {
                corners.push(center_of(*last));
            }
        }
        corners.push(center_of(goal));
        Some(corners)
    }

    pub fn is_clear(&self, from: Vec2, to: Vec2) -> bool {
        let samples = (2.0 * from.distance(to) / CELL).ceil().max(1.0);
        (0..=samples as u32).all(|sample| self.is_open(cell_at(from.lerp(to, sample as f32 / samples))))
    }

    fn nearest_open(&self, point: Vec2) -> Option<IVec2> {
        let beside = |cell: &IVec2| STEPS.map(|(x, y)| *cell + ivec2(x, y));
        let near = bfs_reach(cell_at(point), beside).take(400).filter(|cell| self.is_open(*cell));
        near.min_by_key(|cell| (center_of(*cell).distance(point) * 1000.0) as u32)
    }

    fn is_open(&self, cell: IVec2) -> bool {
        cell.cmpge(IVec2::ZERO).all()
            && cell.cmplt(self.counts).all()
            && !self.is_blocked[(cell.y * self.counts.x + cell.x) as usize]
    }
}

fn cell_at(point: Vec2) -> IVec2 {
    ((point - ORIGIN) / CELL).floor().as_ivec2()
}

fn center_of(cell: IVec2) -> Vec2 {
    ORIGIN + (cell.as_vec2() + 0.5) * CELL
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spot::Spot;

    #[test]
    fn every_seat_is_beside_the_open_floor_and_can_be_reached_from_the_door() {
        for pods in [5, 6, 8, 11, 14, 19] {
            let plan = Plan { pods };
            let paths = Paths::new(plan);
            let games = (0..20).map(|place| Spot::Game { table: place / 2, side: place % 2 });
            let spots = (0..plan.desks()).map(Spot::Desk).chain((0..40).map(Spot::Sofa)).chain(games);
            for spot in spots.filter(|spot| spot.is_in(plan)) {
                let beside = spot.way_out()[1];
                let end = paths.corners(PORCH, beside).and_then(|corners| corners.last().copied());
                assert!(
                    end.is_some_and(|end| end.distance(beside) < 0.3),
                    "{spot:?} of {pods} pods: {end:?}, {beside}"
                );
            }
        }
    }
}
