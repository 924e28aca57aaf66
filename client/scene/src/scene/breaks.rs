//! Who does what in the lounge.

use std::collections::{BTreeMap, VecDeque};

use crate::building::seeded;
use crate::plan::{Plan, SEATS_PER_SOFA_CORNER};
use crate::spot::Spot;

/// Takes everyone on a break, with where they are. Games go on for as long as both players stay, any
/// two others start one, and the rest have a coffee. Whoever finds no place is left out.
pub(super) fn arrange(resting: BTreeMap<String, Spot>, plan: Plan) -> BTreeMap<String, Spot> {
    let at = |spot: Spot| resting.iter().find(|(_, theirs)| **theirs == spot).map(|(key, _)| key);
    let sides = |table: usize| [0, 1].map(|side| Spot::Game { table, side });
    let players = |table: usize| sides(table).into_iter().filter_map(at).count();
    let mut free: VecDeque<&String> = VecDeque::new();
    for (key, spot) in &resting {
        match spot {
            Spot::Game { table, .. } if players(*table) == 2 => {}
            // Those who have only just stopped work are asked to play first.
            Spot::Desk(_) | Spot::Outside => free.push_front(key),
            Spot::Game { .. } | Spot::Sofa(_) => free.push_back(key),
        }
    }

    // Which game an idle pair picks depends on who they are, so that both games are seen.
    let mut tables = Vec::from_iter(0..plan.tables());
    tables.swap(0, free.front().map_or(0, |key| seeded(key, 1).u32(..2) as usize));
    tables.sort_by_key(|table| std::cmp::Reverse(players(*table)));
    let mut places = BTreeMap::new();
    for table in tables {
        let is_playing = players(table) == 2;
        if !is_playing && free.len() < 2 {
            break;
        }
        let staying = sides(table).map(|spot| at(spot).filter(|key| is_playing || free.contains(key)));
        free.retain(|key| !staying.contains(&Some(key)));
        for (spot, stays) in sides(table).into_iter().zip(staying) {
            places.extend(stays.or_else(|| free.pop_front()).map(|key| (key.clone(), spot)));
        }
    }

    let (seated, standing): (Vec<_>, Vec<_>) =
        free.into_iter().partition(|key| matches!(resting[*key], Spot::Sofa(_)));
    places.extend(seated.into_iter().map(|key| (key.clone(), resting[key])));
    let seats = (0..).map(Spot::Sofa).take_while(|seat| seat.is_in(plan));
    let mut empty = Vec::from_iter(seats.filter(|seat| !places.values().any(|taken| taken == seat)));
    // Three on a sofa touch elbows, so its middle is taken last.
    empty.sort_by_key(|seat| matches!(seat, Spot::Sofa(seat) if seat.is_multiple_of(SEATS_PER_SOFA_CORNER)));
    places.extend(standing.into_iter().cloned().zip(empty));
    places
}
