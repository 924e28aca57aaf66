//! What a conversation needs before a process can take it up: its transcript, its account and a folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bullpen_agent::Program;
use bullpen_base::id::session_id;
use bullpen_base::task::{failed, off_thread};
use bullpen_base::{folder, repository};
use bullpen_dbus::Error;
use bullpen_index::Scope;

use super::{Chats, Context, Target};

pub struct Footing {
    pub program: Arc<Program>,
    /// It is `None` for a conversation that is yet to begin.
    pub transcript: Option<PathBuf>,
    /// Where to work, if the conversation's own folder has gone.
    pub stand_in_folder: Option<String>,
}

impl Chats {
    pub async fn footing(&self, target: &Target) -> Result<Footing, Error> {
        self.context.footing(target).await
    }
}

impl Context {
    /// It brings back a transcript that only the archive has, and refuses a conversation that has lost its own.
    pub(super) async fn footing(
        &self,
        Target { agent, session, folder, program, .. }: &Target,
    ) -> Result<Footing, Error> {
        // A conversation stays with its program, and a new one has its agent's.
        let (program, account) =
            agent.as_ref().map_or((program, ""), |agent| (&agent.program, &agent.account));
        let given = self.programs.with_account(program, account)?.clone();
        let blank = |program| Ok(Footing { program, transcript: None, stand_in_folder: None });
        let Some(session) = session else { return blank(given) };

        let (archive, id) = (self.indexes.archive.clone(), session_id(session)?);
        off_thread(move || archive.restore(&id)).await?.map_err(failed)?;
        let Some((transcript, _)) = self.transcript(session).await else {
            self.check_nothing_is_lost(session, agent.is_some()).await?;
            return blank(given);
        };

        let holder =
            self.programs.owner_of(&transcript).filter(|_| !transcript.starts_with(given.transcripts.root()));
        if let Some(holder) = holder.filter(|holder| holder.name == given.name && !account.is_empty()) {
            return Err(Error::Failed(format!(
                "that conversation belongs to the account {}, and the agent has {account}; `bullpen agent reset` gives the agent a new one",
                holder.account()
            )));
        }
        Ok(Footing {
            program: holder.cloned().unwrap_or(given),
            transcript: Some(transcript),
            stand_in_folder: self.stand_in_for(folder).await?,
        })
    }

    /// A process would start with no memory of what was said, and nothing would show that.
    async fn check_nothing_is_lost(&self, session: &str, has_agent: bool) -> Result<(), Error> {
        let id = session.to_owned();
        let has_replies =
            self.indexes.ledger.ask_briefly(Scope::AsIs, move |ledger| Ok(!ledger.spending(&id)?.is_empty()));
        if has_replies.await != Some(true) {
            return Ok(());
        }
        let advice = if has_agent { "; `bullpen agent reset` begins a new one" } else { "" };
        Err(Error::NoSuchSession(format!(
            "the transcript of the conversation {session} is gone, so it cannot be resumed{advice}"
        )))
    }

    /// For a folder that has gone: that folder of the main working tree, or else the nearest one in its repository.
    async fn stand_in_for(&self, folder: &str) -> Result<Option<String>, Error> {
        if folder::look_into(folder, Path::is_dir).await? {
            return Ok(None);
        }
        let mut projects = self.indexes.ledger.ask(Scope::All, |ledger| ledger.projects()).await?;
        let nearest = |project: &Path| {
            let there = project.ancestors().find(|above| above.is_dir())?;
            // A repository of dotfiles has nothing to do with what was in the home folder.
            let top =
                repository::top_of(there).filter(|top| std::env::home_dir().is_none_or(|home| home != *top));
            top.map(|_| there.display().to_string())
        };
        folder::look_into(&projects.remove(folder).unwrap_or(folder.to_owned()), nearest).await
    }
}
