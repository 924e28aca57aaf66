//! Who gets which desk.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::Member;
use crate::Room;
use crate::plan::{Bay, DESKS_PER_POD, Plan};

/// A desk beyond this is not taken from memory, since the building would have to reach it.
const MOST_REMEMBERED: usize = 1024;

/// Who last had a desk, and the room that they asked for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Seat {
    pub desk: usize,
    pub key: String,
    pub room: Room,
}

#[derive(Debug, Default)]
pub(super) struct Desks(BTreeMap<usize, Seat>);

/// The desks that are in use, each with its owner's repository.
pub(super) type Taken<'a> = BTreeMap<usize, &'a str>;

impl Desks {
    pub fn from_memory(seats: Vec<Seat>) -> Self {
        Self(
            seats
                .into_iter()
                .filter(|seat| seat.desk < MOST_REMEMBERED)
                .map(|seat| (seat.desk, seat))
                .collect(),
        )
    }

    pub fn seats(&self) -> Vec<Seat> {
        self.0.values().cloned().collect()
    }

    /// Everyone who can have their old desk gets it, then everyone who fits their room. Only then do
    /// the rest spill into the next rooms, and when all are full the building grows by a pod.
    pub fn assign<'a>(
        &mut self,
        seekers: &[&'a Member],
        mut taken: Taken<'a>,
        plan: &mut Plan,
    ) -> HashMap<&'a str, usize> {
        let mut sizes = HashMap::<&str, usize>::new();
        let repositories = seekers.iter().map(|seeker| &*seeker.repository).chain(taken.values().copied());
        repositories.filter(|name| !name.is_empty()).for_each(|name| *sizes.entry(name).or_default() += 1);
        let size = |seeker: &Member| sizes.get(&*seeker.repository).copied().unwrap_or(1);
        // A larger repository needs more of a pod, so it chooses first, and each is seated in one go.
        let mut seekers = seekers.to_vec();
        seekers.sort_by_key(|seeker| {
            (Reverse(size(seeker)), Some(&seeker.repository).filter(|_| size(seeker) > 1))
        });
        // A few who are left of a crowd do not keep its building.
        let remembered_reach = Plan::for_desks(2 * (seekers.len() + taken.len())).desks();

        let mut given = HashMap::new();
        for round in [Round::OldDesk, Round::OwnRoom, Round::Anywhere] {
            for seeker in &seekers {
                let Member { key, room, repository, .. } = seeker;
                let is_own =
                    |seat: &&Seat| (&seat.key, seat.room) == (key, *room) && !taken.contains_key(&seat.desk);
                let best_in = |room: Room| self.best_in(room, seeker, size(seeker) > 1, &taken, *plan);
                let first = Room::WITH_DESKS.iter().position(|one| one == room).unwrap_or_default();
                let rooms = Room::WITH_DESKS.into_iter().cycle().skip(first).take(Room::WITH_DESKS.len());
                let found = match round {
                    _ if given.contains_key(key.as_str()) => None,
                    Round::OldDesk => self
                        .0
                        .values()
                        .find(is_own)
                        .map(|seat| seat.desk)
                        .filter(|desk| *desk < remembered_reach.max(plan.desks())),
                    // A repository would rather have a pod in the next room than be strewn among strangers.
                    Round::OwnRoom => best_in(*room)
                        .filter(|(company, _)| *room != Room::DevFloor || *company < Company::Intruding)
                        .map(|(_, desk)| desk),
                    Round::Anywhere => {
                        let best = rooms.filter_map(best_in).min_by_key(|(company, _)| *company);
                        best.map(|(_, desk)| desk).or(Some(plan.desks()))
                    }
                };
                if let Some(desk) = found {
                    plan.pods = plan.pods.max(Plan::for_desks(desk + 1).pods);
                    taken.insert(desk, repository);
                    given.insert(key.as_str(), desk);
                    self.0.retain(|_, seat| (&seat.key, seat.room) != (key, *room));
                    self.0.insert(desk, Seat { desk, key: key.clone(), room: *room });
                }
            }
        }
        given
    }

    /// The free desk with the best company. Among equals, one that nobody may come back to.
    fn best_in(
        &self,
        room: Room,
        seeker: &Member,
        has_colleagues: bool,
        taken: &Taken<'_>,
        plan: Plan,
    ) -> Option<(Company, usize)> {
        let free =
            (0..plan.desks()).filter(|desk| !taken.contains_key(desk) && Bay::of_desk(*desk).room == room);
        let company = |desk: usize| {
            let pod = desk - desk % DESKS_PER_POD;
            let there = Vec::from_iter(
                taken.range(pod..pod + DESKS_PER_POD).map(|(_, name)| *name).filter(|name| !name.is_empty()),
            );
            let is_teams = there.iter().any(|name| there.iter().filter(|other| *other == name).count() > 1);
            match () {
                () if there.contains(&&*seeker.repository) => Company::Colleagues,
                () if there.is_empty() => Company::Nobody,
                () if has_colleagues || is_teams => Company::Intruding,
                () => Company::Loners,
            }
        };
        let best = free.map(|desk| (company(desk), self.0.contains_key(&desk), desk)).min()?;
        Some((best.0, best.2))
    }
}

enum Round {
    OldDesk,
    OwnRoom,
    Anywhere,
}

/// Who sits at a pod, from the best for a newcomer to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Company {
    Colleagues,
    Nobody,
    /// People who are each alone in their repository, as the newcomer is.
    Loners,
    Intruding,
}
