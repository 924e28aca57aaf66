//! Who needs the user, and why.
//!
//! A session's [`Entry`] is stored, and takes the same remarks again after every restart. So it compares times
//! and counts nothing: a reply is unseen for as long as it is later than the user's last look.

mod entry;

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

pub use self::entry::{Entry, Identity};
use crate::{Changes, Launcher, Origin, Remark, SessionId, State, Time};

/// Far more messages than are ever on their way at once.
const REMEMBERED_ORIGINS: usize = 256;

/// The most urgent comes first. It is stored, so a name here is never changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Need {
    Request,
    Error,
    Interrupted,
    Done,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attention {
    pub need: Need,
    pub since: Time,
    /// The request, the error, the prompt whose turn was cut off, or the reply.
    pub text: String,
}

#[derive(Debug, Default)]
pub struct AttentionQueue {
    entries: BTreeMap<SessionId, Entry>,
    /// No turn that ended before this is news.
    epoch: Time,
    /// By message, where the daemon knows better than the transcript.
    origins: VecDeque<(String, Origin)>,
}

impl AttentionQueue {
    pub fn new(epoch: Time, entries: impl IntoIterator<Item = (SessionId, Entry)>) -> Self {
        Self { entries: entries.into_iter().collect(), epoch, origins: VecDeque::new() }
    }

    /// A transcript has every message of the daemon's as the user's own words, unless this says otherwise.
    pub fn expect(&mut self, message: String, origin: Origin) {
        self.origins.truncate(REMEMBERED_ORIGINS);
        self.origins.push_front((message, origin));
    }

    pub fn take(&mut self, Changes { sessions, remarks, .. }: &Changes, now: Time) {
        for view in sessions {
            let entry =
                self.entries.entry(view.id.clone()).or_insert_with(|| Entry::new(view.started, self.epoch));
            if view.state != State::Ended {
                // A chat's process looks like a script's until a new daemon has adopted it.
                let was_away = entry.is_lent || (entry.identity.is_users && !entry.is_live());
                entry.is_lent = was_away && view.host == Some(Launcher::Script);
            }
        }
        for (id, at, remark) in remarks {
            self.hear(id, *at, remark.clone(), now);
        }
        for view in sessions {
            match self.entries.get_mut(&view.id).filter(|entry| !entry.is_lent) {
                Some(entry) if view.state == State::Ended => entry.end(view, now),
                Some(entry) => entry.follow(view, now),
                None => {}
            }
        }
    }

    pub fn hear(&mut self, session: &SessionId, at: Time, mut remark: Remark, now: Time) {
        if let Remark::Asked { id, origin, .. } = &mut remark
            && let Some((_, known)) = self.origins.iter().find(|(message, _)| message == id)
        {
            *origin = *known;
        }
        if let Some(entry) = self.entries.get_mut(session).filter(|entry| !entry.is_lent) {
            entry.hear(at, remark, now);
        }
    }

    pub fn get(&self, session: &SessionId) -> Option<&Entry> {
        self.entries.get(session)
    }

    pub fn get_mut(&mut self, session: &SessionId) -> Option<&mut Entry> {
        self.entries.get_mut(session)
    }

    pub fn remove(&mut self, session: &SessionId) {
        self.entries.remove(session);
    }

    pub fn entries(&self) -> impl Iterator<Item = (&SessionId, &Entry)> {
        self.entries.iter()
    }
}
