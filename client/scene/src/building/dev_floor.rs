//! The dev floor. Its furniture stands along the two inner walls, and leaves the rest to the pods.

use std::f32::consts::FRAC_PI_2;

use super::{furniture, plants, seating, seeded, wall_decor};
use crate::part::Builder;
use crate::plan::{BAY, DEV_FLOOR_X, DIVIDE_Z, FIRST_SIZE, Plan};
use crate::{Color, Finish};

pub(crate) const WHITEBOARD: [f32; 3] = [11.45, 0.72, DIVIDE_Z + 0.34];

pub(super) fn furnish(at: &mut Builder<'_>, plan: Plan) {
    let rng = &mut seeded("dev floor", 0);
    wall_decor::whiteboard(&mut at.at(WHITEBOARD));
    let mut strip = at.at([0.0, 0.0, DIVIDE_Z + 0.38]);
    plants::spiky(&mut strip.at([9.85, 0.0, 0.0]).scaled(1.3), rng);
    whiteboard_stand(&mut strip.at([11.45, 0.0, -0.02]));
    strip.shine([11.45, 1.9, 0.8], 2.0, Color::LAMPLIGHT.darker(0.3));
    furniture::water_cooler(&mut strip.at([12.85, 0.0, -0.04]));
    furniture::printer_stand(&mut strip.at([14.95, 0.0, 0.0]));
    furniture::sideboard(&mut strip.at([16.3, 0.0, -0.04]), 1.5, rng);
    if plan.growth().x == 0 {
        plants::leafy(&mut strip.at([17.5, 0.0, 0.2]), rng);
    }
    for column in 0..plan.growth().x {
        let (mut bay, rng) =
            (strip.at([FIRST_SIZE.x + column as f32 * BAY, 0.0, 0.0]), &mut seeded("strip", column as usize));
        furniture::planter(&mut bay.at([1.7, 0.0, -0.05]), rng);
        furniture::bench(&mut bay.at([3.3, 0.0, 0.0]), rng);
        if column % 2 == 1 {
            seating::floor_lamp(&mut bay.at([0.3, 0.0, 0.0]));
        }
    }
    runner(&mut at.at([13.1, 0.0, 7.35]), 8.0);
    for row in 0..=plan.growth().y {
        let rng = &mut seeded("planter", row as usize);
        let mut beside_wall = at.at([DEV_FLOOR_X + 0.3, 0.0, 10.0 + row as f32 * BAY]).turned(FRAC_PI_2);
        furniture::planter(&mut beside_wall, rng);
    }
    let corner = plan.size() - 0.5;
    plants::leafy(&mut at.at([corner.x, 0.0, corner.y]), rng);
}

fn whiteboard_stand(at: &mut Builder<'_>) {
    for x in [-1.0, 1.0] {
        at.rod([x, 0.1, -0.05], [x, 1.7, -0.05], 0.022, Color::STEEL);
        at.rod([x, 0.09, -0.2], [x, 0.09, 0.2], 0.022, Color::STEEL);
        for z in [-0.2, 0.2] {
            at.ball([x, 0.035, z], 0.035, Color::INK);
        }
    }
}

/// A striped rug along the way to the doors.
fn runner(at: &mut Builder<'_>, length: f32) {
    at.block([0.0; 3], [length, 0.01, 1.0], Color(0x8FA5B8)).finished(Finish::Carpet);
    for z in [-0.38, 0.38] {
        at.block([0.0, 0.0, z], [length - 0.2, 0.014, 0.05], Color::LINEN);
    }
}
