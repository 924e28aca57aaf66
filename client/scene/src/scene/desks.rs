//! Who gets which desk.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Member;
use crate::Room;
use crate::plan::{Bay, Plan};

/// Who last had each desk, and the room that they asked for.
#[derive(Debug, Default)]
pub(super) struct Desks(BTreeMap<usize, (String, Room)>);

impl Desks {
    /// Everyone who can have their old desk gets it, then everyone who fits their room. Only then do
    /// the rest spill into the next rooms, and when all are full the building grows by a pod.
    pub fn assign<'a>(
        &mut self,
        seekers: &[&'a Member],
        mut taken: HashSet<usize>,
        plan: &mut Plan,
    ) -> HashMap<&'a str, usize> {
        let mut given = HashMap::new();
        for round in [Round::OldDesk, Round::OwnRoom, Round::Anywhere] {
            for Member { key, room, .. } in seekers {
                if given.contains_key(key.as_str()) {
                    continue;
                }
                let free = || (0..plan.desks()).filter(|desk| !taken.contains(desk));
                let in_room = |room: Room| free().find(|desk| Bay::of_desk(*desk).room == room);
                let found = match round {
                    Round::OldDesk => free()
                        .find(|desk| self.0.get(desk).is_some_and(|last| (&last.0, last.1) == (key, *room))),
                    Round::OwnRoom => in_room(*room),
                    Round::Anywhere => {
                        let first = Room::WITH_DESKS.iter().position(|one| one == room).unwrap_or_default();
                        let mut rooms =
                            Room::WITH_DESKS.into_iter().cycle().skip(first).take(Room::WITH_DESKS.len());
                        rooms.find_map(in_room).or(Some(plan.desks()))
                    }
                };
                if let Some(desk) = found {
                    plan.pods = plan.pods.max(Plan::for_desks(desk + 1).pods);
                    taken.insert(desk);
                    given.insert(key.as_str(), desk);
                    self.0.insert(desk, (key.clone(), *room));
                }
            }
        }
        given
    }
}

enum Round {
    OldDesk,
    OwnRoom,
    Anywhere,
}
