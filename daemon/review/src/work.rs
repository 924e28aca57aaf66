//! The work of one agent, session or terminal in one working tree. It is stored as JSON.
//!
//! A mark is the tree from which a diff begins. When somebody else changes a file, the same change is made in
//! the marks, so that the diff goes on showing this work alone.

use std::collections::{BTreeMap, BTreeSet};

use bullpen_base::clock::now_usec;
use bullpen_base::id::{id_of, new_id};
use bullpen_dbus::{Comment, Error, Since};
use serde::{Deserialize, Serialize};

use crate::crew::{Activity, Worker};
use crate::store::{Id, Store, names};

const MOST_TURNS: usize = 50;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    pub id: String,
    pub name: String,
    pub agent: String,
    pub terminal: String,
    /// Oldest first.
    pub sessions: Vec<String>,
    pub title: String,
    /// In a linked worktree, one work has every change that no other has.
    pub is_owner: bool,
    pub prompted_usec: u64,
    pub active_usec: u64,
    /// The snapshot that the marks are abreast of. All three are empty until there is one.
    pub at: Id,
    pub start: Id,
    pub reviewed: Id,
    pub turns: Vec<Turn>,
    /// Files in which its edits cannot be told from somebody else's.
    pub mixed: BTreeSet<String>,
    /// The id that each file had when it was viewed.
    pub viewed: BTreeMap<String, Id>,
    pub comments: Vec<Anchored>,
    /// Git has pruned what its marks were made of.
    pub has_lost_marks: bool,
    #[serde(skip)]
    pub worker: Option<Worker>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub number: u32,
    pub prompt: String,
    /// A session may also take up its work again by itself.
    pub is_prompted: bool,
    pub began_usec: u64,
    pub ended_usec: Option<u64>,
    /// The daemon was not there when it began, so other turns may have come before it unseen.
    pub is_late: bool,
    pub before: Id,
    /// It is empty until a snapshot has been taken after the turn's end.
    pub after: Id,
}

/// A comment, with the file in which its line is counted.
#[derive(Clone, Serialize, Deserialize)]
pub struct Anchored {
    pub comment: Comment,
    pub file: Id,
    /// The snapshot that has the comment's path.
    pub tree: Id,
    /// The comment as it stands in another snapshot.
    #[serde(skip)]
    pub followed: Option<(Id, Comment)>,
}

/// Which changes a diff has.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub since: Since,
    /// The number of a turn other than the last.
    pub turn: Option<u32>,
}

impl Work {
    pub fn new(name: &str, is_owner: bool) -> Self {
        Self {
            id: id_of(new_id()),
            name: name.to_owned(),
            is_owner,
            active_usec: now_usec(),
            ..Self::default()
        }
    }

    pub fn session(&self) -> &str {
        self.sessions.last().map_or("", String::as_str)
    }

    /// The agent's id, or else the name.
    pub fn handle(&self) -> &str {
        if self.agent.is_empty() { &self.name } else { &self.agent }
    }

    pub fn is_in_turn(&self) -> bool {
        self.worker.as_ref().is_some_and(Worker::is_in_turn)
    }

    pub fn is_of(&self, worker: &Worker) -> bool {
        let is_same = |own: &String, other: &String| !own.is_empty() && own == other;
        is_same(&self.agent, &worker.agent)
            || is_same(&self.terminal, &worker.terminal)
            || self.sessions.contains(&worker.session)
            || self.worker.as_ref().is_some_and(|own| own.process.0 != 0 && own.process == worker.process)
    }

    /// The turns that the next snapshot has a part in.
    pub fn open_turns(&self) -> impl DoubleEndedIterator<Item = &Turn> {
        self.turns.iter().filter(|turn| turn.after.is_empty())
    }

    /// Returns whether a turn has begun or ended. The daemon has run since `watched_since_usec`.
    pub fn follow(&mut self, worker: Worker, watched_since_usec: u64) -> bool {
        let state = |work: &Self| work.turns.last().map(|turn| (turn.number, turn.ended_usec));
        let before = state(self);
        let has_lost_process = worker.session.is_empty() && worker.terminal.is_empty();
        let was_delegating =
            self.worker.as_ref().is_some_and(|own| matches!(own.activity, Activity::Delegating { .. }));
        // Neither end has a time of its own.
        if has_lost_process || was_delegating && !worker.is_in_turn() {
            self.end_turn(now_usec());
        }
        if worker.prompted_usec > self.prompted_usec {
            self.prompted_usec = worker.prompted_usec;
            match self.turns.last_mut() {
                // A session is seen to be busy before its prompt is read.
                Some(turn)
                    if !turn.is_prompted && turn.ended_usec.is_none_or(|end| end >= worker.prompted_usec) =>
                {
                    (turn.is_prompted, turn.began_usec) = (true, turn.began_usec.min(worker.prompted_usec));
                    turn.prompt.clone_from(&worker.prompt);
                }
                // A chat's prompt is heard from its process, and again from its transcript with another time.
                Some(turn)
                    if turn.prompt == worker.prompt
                        && turn.ended_usec.is_none_or(|end| end >= worker.prompted_usec) => {}
                _ => self.begin_turn(worker.prompted_usec, true, watched_since_usec),
            }
        }
        let has_open_turn = self.turns.last().is_some_and(|turn| turn.ended_usec.is_none());
        if let (Activity::InTurn { since_usec } | Activity::Delegating { since_usec }, false) =
            (worker.activity, has_open_turn)
        {
            self.begin_turn(since_usec, false, watched_since_usec);
        }
        if let Some(turn) = self.turns.last_mut().filter(|turn| turn.ended_usec.is_none()) {
            if turn.is_prompted {
                turn.prompt.clone_from(&worker.prompt);
            }
            if let Activity::AtRest { since_usec } = worker.activity
                && (since_usec >= turn.began_usec || turn.is_late)
            {
                turn.ended_usec = Some(since_usec.max(turn.began_usec));
            }
        }
        if !worker.session.is_empty() {
            self.sessions.retain(|known| *known != worker.session);
            self.sessions.push(worker.session.clone());
        }
        if !worker.title.is_empty() {
            self.title.clone_from(&worker.title);
        }
        (self.name, self.agent, self.terminal) =
            (worker.name.clone(), worker.agent.clone(), worker.terminal.clone());
        self.worker = Some(worker);
        before != state(self)
    }

    /// Its worker has gone. Returns whether that has ended a turn.
    pub fn part(&mut self) -> bool {
        (self.worker, self.active_usec) = (None, now_usec());
        // The next agent with this id is somebody else.
        self.agent.clear();
        self.end_turn(now_usec())
    }

    fn end_turn(&mut self, time_usec: u64) -> bool {
        let open = self.turns.last_mut().filter(|turn| turn.ended_usec.is_none());
        open.map(|turn| turn.ended_usec = Some(time_usec)).is_some()
    }

    fn begin_turn(&mut self, began_usec: u64, is_prompted: bool, watched_since_usec: u64) {
        self.end_turn(began_usec);
        let number = self.turns.last().map_or(1, |last| last.number + 1);
        let is_late = began_usec < watched_since_usec;
        self.turns.push(Turn { number, is_prompted, began_usec, is_late, ..Turn::default() });
        self.turns.drain(..self.turns.len().saturating_sub(MOST_TURNS));
        self.active_usec = now_usec();
    }

    /// Takes all that has changed up to this snapshot for somebody else's.
    pub async fn bring_up(&mut self, store: &Store, tree: &str) -> Result<(), Error> {
        if self.at.is_empty() {
            self.restart(tree, tree);
        }
        let at = self.at.clone();
        self.carry_marks(store, &at, tree).await?;
        self.at = tree.to_owned();
        Ok(())
    }

    pub async fn carry_marks(&mut self, store: &Store, from: &str, to: &str) -> Result<(), Error> {
        let start = store.carry(&self.start, from, to).await?;
        self.reviewed = match self.reviewed == self.start {
            true => start.tree.clone(),
            false => store.carry(&self.reviewed, from, to).await?.tree,
        };
        self.start = start.tree;
        self.mixed.extend(names(&start.conflicts));
        Ok(())
    }

    pub fn restart(&mut self, start: &str, at: &str) {
        (self.start, self.reviewed, self.at) = (start.to_owned(), start.to_owned(), at.to_owned());
        self.mixed.clear();
    }

    /// The two trees of a diff.
    pub fn trees(&self, span: Span) -> Result<(&str, &str), Error> {
        Ok(match (span.since, span.turn) {
            (Since::Turn, _) | (_, Some(_)) => match self.turns_from(span.turn)?.first() {
                Some(turn) if turn.before.is_empty() => (&self.at, &self.at),
                Some(turn) => (&turn.before, if turn.after.is_empty() { &self.at } else { &turn.after }),
                None => (&self.at, &self.at),
            },
            (Since::Start, _) => (&self.start, &self.at),
            (Since::Review | Since::Unknown, _) => (&self.reviewed, &self.at),
        })
    }

    /// The turn with this number and those after it, or with no number the last.
    pub fn turns_from(&self, number: Option<u32>) -> Result<&[Turn], Error> {
        let Some(number) = number else { return Ok(&self.turns[self.turns.len().saturating_sub(1)..]) };
        let place = self.turns.iter().position(|turn| turn.number == number);
        place.map(|place| &self.turns[place..]).ok_or_else(|| {
            let (name, handle) = (&self.name, self.handle());
            Error::InvalidArgument(format!(
                "{name} has no snapshots of a turn {number}; `bullpen review {handle} turns` lists those that it has"
            ))
        })
    }

    /// The objects that must outlast the repository's own clean-ups.
    pub fn roots(&self) -> impl Iterator<Item = &Id> {
        let of_turns = self.turns.iter().flat_map(|turn| [&turn.before, &turn.after]);
        let of_comments = self.comments.iter().flat_map(|one| [&one.file, &one.tree]);
        [&self.at, &self.start, &self.reviewed].into_iter().chain(of_turns).chain(of_comments)
    }
}
