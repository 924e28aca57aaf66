//! The queue of those who need the user: `core`'s entries, kept in the history and shown in the live state.

use std::collections::BTreeSet;
use std::sync::Arc;

use bullpen_agent::Programs;
use bullpen_base::clock::{now, sleep_until};
use bullpen_core::{AttentionQueue, Changes, Entry, Identity, Origin, Remark, SessionId, State, Time};
use bullpen_dbus::Error;
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::history::{History, Tables};
use crate::live_state::LiveState;
use crate::presence::Presence;
use crate::wire;

/// The last turn may be somebody else's, and the user's the one before it.
const LAST_TURNS: usize = 4;

#[derive(Clone)]
pub struct Queue {
    /// It is held while a change is stored and shown, so that those happen in the order of the changes.
    entries: Arc<Mutex<AttentionQueue>>,
    has_new_deadline: Arc<Notify>,
    live_state: LiveState,
    history: History,
    presence: Presence,
    programs: Programs,
}

impl Queue {
    pub fn open(
        live_state: LiveState,
        history: History,
        presence: Presence,
        programs: Programs,
    ) -> Result<Self, Error> {
        let entries = Arc::new(Mutex::new(history.ask_blocking(Tables::attention)?));
        let queue =
            Self { entries, has_new_deadline: Arc::default(), live_state, history, presence, programs };
        tokio::spawn(queue.clone().keep_time());
        Ok(queue)
    }

    /// For the observer, which shows the sessions in `changes` right after this.
    pub fn take(&self, changes: &Changes, now: Time) {
        let viewed = BTreeSet::from_iter(changes.sessions.iter().map(|view| &view.id));
        let touched = &viewed | &changes.remarks.iter().map(|(id, ..)| id).collect();
        // A process's last lines may not have been read when it goes.
        let ended = changes.sessions.iter().filter(|view| view.state == State::Ended || view.is_cut_off);
        let last_words = Vec::from_iter(ended.map(|view| (&view.id, self.last_remarks(&view.id).1)));

        let mut entries = self.entries.lock();
        let before = Vec::from_iter(touched.into_iter().map(|id| (id, entries.get(id).cloned())));
        for (id, at, remark) in
            changes.remarks.iter().filter(|(id, ..)| last_words.iter().any(|(own, _)| *own == id))
        {
            entries.hear(id, *at, remark.clone(), now);
        }
        for (id, remarks) in last_words {
            remarks.into_iter().for_each(|(at, remark)| entries.hear(id, at, remark, now));
        }
        entries.take(changes, now);
        for (id, before) in before {
            // What was taken for a script may have been a chat, whose turn has ended meanwhile.
            if before.as_ref().is_some_and(|entry| entry.is_lent)
                && entries.get(id).is_some_and(|entry| !entry.is_lent)
            {
                let (_, remarks) = self.read_end(id).unwrap_or_default();
                remarks.into_iter().for_each(|(at, remark)| entries.hear(id, at, remark, now));
            }
            if let Some(entry) = entries.get_mut(id).filter(|_| self.presence.reads(id.as_str())) {
                entry.see(now);
            }
            self.settle(&mut entries, id, before, !viewed.contains(id));
        }
    }

    /// For the observer, once it has found the live sessions. It blocks.
    pub fn note_absent(&self, is_live: impl Fn(&SessionId) -> bool) {
        let mut absent = self.select(|_| true);
        absent.retain(|id| !is_live(id));
        for id in absent {
            let was_live = self.read(id.as_str(), Entry::is_live) == Some(true);
            let (written, remarks) = if was_live { self.last_remarks(&id) } else { Default::default() };
            let mut entries = self.entries.lock();
            let before = entries.get(&id).cloned();
            remarks.into_iter().for_each(|(at, remark)| entries.hear(&id, at, remark, now()));
            entries.get_mut(&id).into_iter().for_each(|entry| entry.miss(written, now()));
            self.settle(&mut entries, &id, before, true);
        }
    }

    /// For a session of the user's that was live until now.
    fn last_remarks(&self, id: &SessionId) -> (Time, Vec<(Time, Remark)>) {
        let is_wanted =
            self.read(id.as_str(), |entry| entry.identity.is_users && entry.is_live()) == Some(true);
        is_wanted.then(|| self.read_end(id)).flatten().unwrap_or_default()
    }

    /// When a session's transcript was last written, and how it ends.
    fn read_end(&self, id: &SessionId) -> Option<(Time, Vec<(Time, Remark)>)> {
        let path = self.programs.originals_of(id).next()?;
        let remarks = self.programs.reader_of(&path).remarks(&path, Time(0), LAST_TURNS).ok()?;
        Some((path.metadata().ok()?.modified().ok()?.into(), remarks))
    }

    pub fn expect(&self, message: &str, origin: Origin) {
        self.entries.lock().expect(message.to_owned(), origin);
    }

    pub fn read<T>(&self, session: &str, read: impl FnOnce(&Entry) -> T) -> Option<T> {
        self.entries.lock().get(&SessionId::new(session)?).map(read)
    }

    pub fn select(&self, is_wanted: impl Fn(&Entry) -> bool) -> Vec<SessionId> {
        self.entries
            .lock()
            .entries()
            .filter(|(_, entry)| is_wanted(entry))
            .map(|(id, _)| id.clone())
            .collect()
    }

    /// Each session that has done anything since the user last looked, with the time of that look.
    pub fn news(&self) -> Vec<(SessionId, Identity, Time)> {
        let entries = self.entries.lock();
        entries
            .entries()
            .filter_map(|(id, entry)| Some((id.clone(), entry.identity.clone(), entry.news_since()?)))
            .collect()
    }

    /// Returns once the live state shows the change. [`Queue::flush`] waits for the disk.
    pub fn change(&self, session: &str, change: impl FnOnce(&mut Entry)) {
        let (Some(id), mut entries) = (SessionId::new(session), self.entries.lock()) else { return };
        let before = entries.get(&id).cloned();
        entries.get_mut(&id).map(change);
        self.settle(&mut entries, &id, before, true);
    }

    pub async fn flush(&self) -> Result<(), Error> {
        self.history.ask(|_| Ok(())).await
    }

    /// For a daemon that stops at the user's word, and so not with the machine.
    pub fn outlive_all(&self) {
        for id in self.select(|entry| entry.outlived_at().is_some()) {
            self.change(id.as_str(), Entry::outlive);
        }
    }

    pub fn erase(&self, id: &SessionId) {
        let mut entries = self.entries.lock();
        let before = entries.get(id).cloned();
        entries.remove(id);
        self.settle(&mut entries, id, before, true);
    }

    /// Stores an entry if it is not as it was `before`, and shows it.
    fn settle(
        &self,
        entries: &mut AttentionQueue,
        id: &SessionId,
        before: Option<Entry>,
        shows_session: bool,
    ) {
        let now = now();
        let standing = entries.get(id).map(|entry| wire::standing(id, entry, now)).unwrap_or_default();
        if entries.get(id).is_some_and(|entry| entry.is_spent(now)) {
            entries.remove(id);
        }
        let entry = entries.get(id);
        if entry != before.as_ref() {
            self.history.set_attention(id.to_string(), entry.cloned());
        }
        if entry.is_some_and(|entry| deadline(entry, now).is_some()) {
            self.has_new_deadline.notify_one();
        }
        self.live_state.set_standing(id.as_str(), standing, shows_session);
    }

    async fn keep_time(self) {
        loop {
            let (began, entries) = (now(), &self.entries);
            let next = entries.lock().entries().filter_map(|(_, entry)| deadline(entry, began)).min();
            tokio::select! {
                () = self.has_new_deadline.notified() => {}
                () = sleep_until(next) => {}
            }
            let now = now();
            let is_due =
                |entry: &Entry| deadline(entry, began).is_some_and(|due| due <= now) || entry.is_spent(now);
            for id in self.select(is_due) {
                self.change(id.as_str(), |entry| {
                    if entry.outlived_at().is_some_and(|due| due <= now) {
                        entry.outlive();
                    }
                });
            }
        }
    }
}

fn deadline(entry: &Entry, now: Time) -> Option<Time> {
    [entry.snoozed_until(now), entry.outlived_at()].into_iter().flatten().min()
}
