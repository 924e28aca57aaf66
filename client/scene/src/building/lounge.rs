//! The lounge, which is also the way in: a coffee bar, sofas, and the games.

use fastrand::Rng;

use super::furniture::{self, book_pile};
use super::walls::{Standing, on_left_wall};
use super::{plants, seating, seeded, wall_decor};
use crate::games::Game;
use crate::part::{Builder, RUG_HEIGHT};
use crate::plan::{DIVIDE_Z, HALL_Z, Plan, SEATS_PER_SOFA_CORNER, Station};
use crate::{Color, Finish};

const BAR_Z: f32 = 8.62;

pub(super) fn furnish(at: &mut Builder<'_>, plan: Plan, standing: Standing) {
    let rng = &mut seeded("lounge", 0);
    at.block([0.55, 0.0, HALL_Z], [0.8, RUG_HEIGHT, 1.1], Color::SLATE).finished(Finish::Carpet);
    at.shine([0.9, 2.1, HALL_Z], 2.0, Color::LAMPLIGHT.darker(0.3));
    furniture::coffee_counter(&mut on_left_wall(at, 0.0, BAR_Z).at([0.0, 0.0, 0.3]), rng);
    furniture::planter(&mut at.at([3.1, 0.0, DIVIDE_Z + 0.3]), rng);
    furniture::bench(&mut at.at([4.8, 0.0, DIVIDE_Z + 0.35]), rng);
    plants::spiky(&mut at.at([6.0, 0.0, DIVIDE_Z + 0.32]).scaled(1.2), rng);
    if standing.left() {
        menu(&mut on_left_wall(at, 1.42, BAR_Z + 0.45));
        furniture::wall_shelf(&mut on_left_wall(at, 1.55, BAR_Z - 0.55), rng);
        wall_decor::sconce(&mut on_left_wall(at, 2.3, BAR_Z - 0.55));
    }
    for corner in 0..plan.sofa_corners() {
        let rng = &mut seeded("sofa corner", corner);
        let cloth = [Color(0x6C8F88), Color(0x6F86A6)][corner % 2];
        sofa_corner(&mut at.within(Station::of_sofa(corner).frame()), cloth, rng);
        let armchair = Station::of_seat((corner + 1) * SEATS_PER_SOFA_CORNER - 1);
        seating::sofa(&mut at.within(armchair.frame()), 1, Color::LINEN);
        if corner > 0 {
            let z = Station::of_sofa(corner).position.y - 2.3;
            plants::spiky(&mut at.at([0.5, 0.0, z + 0.3]).scaled(1.4), rng);
            if standing.left() {
                wall_decor::dartboard(&mut on_left_wall(at, 1.6, z - 0.55));
            }
        }
    }
    for table in 0..plan.tables() {
        let mut here = at.within(Station::of_table(table).frame());
        Game::of_table(table).table(&mut here);
        here.shine([0.0, 2.1, 0.0], 2.7, Color::LAMPLIGHT.darker(0.12));
    }
}

/// In the sofa's frame.
fn sofa_corner(at: &mut Builder<'_>, cloth: Color, rng: &mut Rng) {
    at.block([0.0, 0.0, 2.0], [2.5, RUG_HEIGHT - 0.006, 4.0], Color(0xEDE5D3)).finished(Finish::Carpet);
    for z in [0.62, 0.78, 3.6, 3.76] {
        at.block([0.0, 0.0, z], [2.48, RUG_HEIGHT - 0.002, 0.07], cloth.mixed(Color::WHITE, 0.3));
    }
    seating::sofa(at, 3, cloth);
    // The sitters' feet.
    at.keep_out([0.0, 0.0, 0.3], 2.0, 0.5);
    let mut table = at.at([0.15, 0.0, 1.88]);
    seating::round_table(&mut table, 0.42, 0.36);
    book_pile(&mut table.at([-0.12, 0.36, 0.12]), rng);
    plants::small(&mut table.at([0.12, 0.36, -0.14]), rng);
    seating::floor_lamp(&mut at.at([-1.15, 0.0, 4.35]));
    at.shine([0.0, 1.6, 0.7], 2.1, Color::LAMPLIGHT.darker(0.25));
}

/// A chalkboard with a cup drawn on it.
fn menu(at: &mut Builder<'_>) {
    at.block([0.0, 0.0, 0.02], [0.85, 0.9, 0.04], Color::OAK);
    at.block([0.0, 0.04, 0.035], [0.77, 0.82, 0.02], Color(0x39423F));
    at.block([0.0, 0.55, 0.045], [0.15, 0.16, 0.008], Color::WHITE).tapered(1.35);
    for x in [-0.04, 0.04] {
        at.rod([x, 0.745, 0.045], [x + 0.015, 0.8, 0.045], 0.008, Color::WHITE);
    }
    for (y, length) in [(0.42, 0.38), (0.3, 0.28), (0.18, 0.34)] {
        at.rod([-0.29, y, 0.045], [length - 0.29, y, 0.045], 0.011, Color::LINEN);
        at.rod([0.21, y, 0.045], [0.29, y, 0.045], 0.011, Color::ROSE);
    }
}
