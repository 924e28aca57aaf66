//! Erases a conversation's words from every part of the daemon, at the user's word or when the user has deleted its
//! transcript. Its token counts stay.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bullpen_agent::Programs;
use bullpen_base::id::session_id;
use bullpen_base::task::{failed, off_thread};
use bullpen_core::{SessionId, Shift};
use bullpen_dbus::{Error, Object, Session, State};
use bullpen_index::{Indexes, Scope};
use bullpen_library::Library;
use bullpen_review::Reviews;
use tokio::sync::Mutex;

use crate::chat::Chats;
use crate::history::History;
use crate::inbox::Inbox;
use crate::live_state::{LiveState, Update};
use crate::lookup::Sessions;
use crate::objectives::Objectives;
use crate::queue::Queue;
use crate::terminal::Terminals;

/// A transcript that is being replaced is back within this time, and those deleted together are erased together.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Forgetting {
    pub sessions: Sessions,
    pub indexes: Indexes,
    pub history: History,
    pub queue: Queue,
    pub chats: Chats,
    pub inbox: Inbox,
    pub terminals: Terminals,
    pub objectives: Objectives,
    pub library: Library,
    pub reviews: Reviews,
    pub live_state: LiveState,
    pub programs: Programs,
    /// The transcripts in this folder are written by Bullpen.
    pub own_transcripts: PathBuf,
    pub erasing: Arc<Mutex<()>>,
}

impl Forgetting {
    /// Returns the sessions' ids, and the transcripts that their program still has.
    pub async fn forget(&self, queries: &[String]) -> Result<(Vec<String>, Vec<String>), Error> {
        let moves = self.indexes.ledger.ask(Scope::All, |ledger| ledger.continuations()).await?;
        // All are found first, so that a mistyped name costs no agent its conversation.
        let (mut named, mut ids) = (Vec::new(), Vec::new());
        for query in queries {
            named.push(self.sessions.find(query).await?);
        }
        for Session { id, name, .. } in &named {
            for id in &moves.chain(id) {
                let busy =
                    || Error::Busy(format!("{name} has that conversation open; stop or close it first"));
                self.chats.part_from(id).await.map_err(|_| busy())?;
                self.sessions.observer.fresh_entries().await;
                if self.live_state.is_live(id) {
                    return Err(busy());
                }
                ids.push(session_id(id)?);
            }
        }
        let (archive, programs) = (self.indexes.archive.clone(), self.programs.clone());
        let own_transcripts = self.own_transcripts.clone();
        let marking = off_thread(move || {
            let originals = ids.iter().flat_map(|id| programs.originals_of(id));
            originals.filter(|path| path.starts_with(&own_transcripts)).try_for_each(std::fs::remove_file)?;
            ids.iter().try_for_each(|id| archive.forget(id))?;
            let originals = ids.iter().flat_map(|id| programs.originals_of(id));
            std::io::Result::Ok(originals.map(|path| path.display().to_string()).collect())
        });
        let originals = marking.await?.map_err(failed)?;
        self.erase_doomed().await?;
        Ok((named.into_iter().map(|session| session.id).collect(), originals))
    }

    /// Erases what the archive dooms, and what the last daemon has left. A live session waits for its end.
    pub async fn attend(self) {
        let archive = &self.indexes.archive;
        loop {
            let mut feed = self.live_state.feed();
            if let Err(error) = self.erase_doomed().await {
                tracing::warn!("cannot erase a deleted conversation: {}", error.message());
            }
            let has_ended = |update| matches!(update, Update::Object(object) if matches!(&*object, Object::Session(one) if one.state == State::Ended));
            tokio::select! {
                () = archive.await_doomed() => {}
                () = async { while !has_ended(feed.next().await) {} }, if !archive.doomed().is_empty() => {}
            }
            tokio::time::sleep(GRACE).await;
        }
    }

    async fn erase_doomed(&self) -> Result<(), Error> {
        let _erasing = self.erasing.lock().await;
        let mut doomed = self.indexes.archive.doomed();
        doomed.retain(|session| !self.live_state.is_live(session.as_str()));
        if doomed.is_empty() {
            return Ok(());
        }
        for session in &doomed {
            let (archive, id) = (self.indexes.archive.clone(), session.clone());
            if off_thread(move || archive.erase(&id)).await?.map_err(failed)? {
                tracing::info!("erasing the conversation {session}");
                self.erase(session).await?;
            }
        }
        self.indexes.catalog.ask(Scope::All, |catalog| catalog.scrub()).await?;
        self.history.scrub().await?;
        self.live_state.post(Update::Transcript(String::new()));
        let archive = self.indexes.archive.clone();
        off_thread(move || doomed.iter().try_for_each(|session| archive.note_erased(session)))
            .await?
            .map_err(failed)
    }

    async fn erase(&self, session: &SessionId) -> Result<(), Error> {
        let id = session.to_string();
        self.chats.part_from(&id).await?;
        self.chats.erase_messages(id.clone()).await?;
        self.inbox.erase_decisions(id.clone()).await?;
        self.terminals.erase(&id).await?;
        self.reviews.erase(&id).await?;
        self.library.erase_runs_of(id.clone()).await?;
        if self.live_state.objective(&id).is_some() {
            let (objectives, id) = (self.objectives.clone(), id.clone());
            off_thread(move || objectives.shift([(&id, Shift::ClearFocus), (&id, Shift::ClearWork)]))
                .await??;
        }
        self.queue.erase(session);
        self.history.erase(id).await
    }
}
