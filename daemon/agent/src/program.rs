//! The programs that this daemon knows.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bullpen_base::environment;
use bullpen_core::SessionId;
use bullpen_dbus::accounts::is_same_folder;
use bullpen_dbus::{Ability, Error, Mode};

use crate::transcript::Transcript;
use crate::{Discovery, Driver, Executable, Setup, Transcripts};

/// A program with one of the user's accounts. Several accounts make several of these, with one name.
pub struct Program {
    /// The name is stored with each chat and each session, so it is never changed.
    pub name: &'static str,
    /// What messages call the program.
    pub title: &'static str,
    pub abilities: Vec<Ability>,
    pub modes: Vec<Mode>,
    pub discovery: Arc<dyn Discovery>,
    pub transcripts: Arc<dyn Transcripts>,
    /// The compressed copies of transcripts that the program still has.
    pub spares: Arc<dyn Transcripts>,
    /// The compressed copies of those that its clean-up has removed. They are read in place of the originals.
    pub kept: Arc<dyn Transcripts>,
    pub driver: Arc<dyn Driver>,
    pub setup: Arc<dyn Setup>,
}

impl Program {
    /// The account's folder, by which users name it.
    pub fn account(&self) -> String {
        self.setup.home().display().to_string()
    }

    /// A mode that the program has and Bullpen does not know goes by its id.
    pub fn mode_name<'a>(&'a self, id: &'a str) -> &'a str {
        Mode::named(&self.modes, id).map_or(id, |mode| &mode.name)
    }

    pub fn ability_names(&self) -> Vec<String> {
        self.abilities.iter().map(Ability::to_string).collect()
    }

    /// Refuses what the program cannot do.
    pub fn require(&self, ability: Ability) -> Result<(), Error> {
        if self.abilities.contains(&ability) {
            return Ok(());
        }
        Err(Error::InvalidArgument(format!("Bullpen has no support for {ability} with {}", self.title)))
    }

    /// The program's file, for a process that is about to start. A mistake in the file `environment` may have cost
    /// that process its proxy or its endpoint, so nothing starts then.
    pub async fn executable_for(&self, ability: Ability) -> Result<Executable, Error> {
        self.require(ability)?;
        environment::check_file()?;
        self.driver.executable().await
    }

    pub fn describe(&self) -> bullpen_dbus::Program {
        bullpen_dbus::Program {
            name: self.name.to_owned(),
            title: self.title.to_owned(),
            abilities: self.ability_names(),
            modes: serde_json::to_string(&self.modes).unwrap_or_default(),
        }
    }
}

/// It is never empty, and the first program is the default.
#[derive(Clone)]
pub struct Programs(Arc<[Arc<Program>]>);

impl Programs {
    pub fn new(default: Program, others: impl IntoIterator<Item = Program>) -> Self {
        Self([default].into_iter().chain(others).map(Arc::new).collect())
    }

    /// The program of an agent that names none, and of all that format 1 has stored.
    pub fn default(&self) -> &Arc<Program> {
        &self.0[0]
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Program>> {
        self.0.iter()
    }

    /// With its default account. The empty name is the default program's.
    pub fn named(&self, name: &str) -> Result<&Arc<Program>, Error> {
        let found = self.iter().find(|program| name.is_empty() || program.name == name);
        found.ok_or_else(|| Error::InvalidArgument(format!("there is no program \"{name}\"")))
    }

    /// `account` is a folder, or empty for the default account.
    pub fn with_account(&self, name: &str, account: &str) -> Result<&Arc<Program>, Error> {
        let default = self.named(name)?;
        let mut accounts = self.iter().filter(|program| program.name == default.name);
        let found = accounts
            .find(|program| account.is_empty() || is_same_folder(program.setup.home(), account.as_ref()));
        found.ok_or_else(|| {
            let (variable, _) = default.driver.account_variable();
            Error::InvalidArgument(format!(
                "{account} is not among the accounts; run `{variable}={account} bullpen setup` first"
            ))
        })
    }

    /// Each program once, with its default account.
    pub fn distinct(&self) -> impl Iterator<Item = &Arc<Program>> {
        self.iter().filter(|program| self.named(program.name).is_ok_and(|first| Arc::ptr_eq(first, program)))
    }

    /// Each once, though several accounts share a folder of transcripts through a link.
    pub fn with_own_transcripts(&self) -> impl Iterator<Item = &Arc<Program>> {
        self.iter().filter(|program| {
            self.owner_of(program.transcripts.root()).is_some_and(|first| Arc::ptr_eq(first, program))
        })
    }

    /// The program among whose transcripts, or kept copies of those, this path lies.
    pub fn owner_of(&self, path: &Path) -> Option<&Arc<Program>> {
        self.iter().find(|program| {
            path.starts_with(program.transcripts.root()) || path.starts_with(program.kept.root())
        })
    }

    /// Whether the user has told any program, in any account, that they trust this folder. It blocks.
    pub fn any_trusts(&self, folder: &Path) -> bool {
        self.iter()
            .any(|program| program.driver.workspace(folder).is_ok_and(|workspace| workspace.is_trusted()))
    }

    pub fn readers(&self) -> impl Iterator<Item = &Arc<dyn Transcripts>> {
        self.with_own_transcripts().flat_map(|program| [&program.transcripts, &program.kept])
    }

    /// Every transcript of every program. It blocks.
    pub fn all_transcripts(&self) -> Vec<(Transcript, Metadata)> {
        self.readers().flat_map(|reader| reader.find_under(reader.root())).collect()
    }

    /// The transcripts of a session and of its runs, whichever program has them. It blocks.
    pub fn transcripts_of(&self, session: &SessionId) -> Vec<(Transcript, Metadata)> {
        self.readers().flat_map(|reader| reader.find_session(session)).collect()
    }

    /// The same for many sessions, by their ids. It blocks.
    pub fn transcripts_by_session(
        &self,
        sessions: &HashSet<&str>,
    ) -> HashMap<String, Vec<(Transcript, Metadata)>> {
        let mut found = HashMap::<_, Vec<_>>::new();
        for (transcript, file) in self.readers().flat_map(|reader| reader.find_sessions(sessions)) {
            if let Some(session) = &transcript.session {
                found.entry(session.to_string()).or_default().push((transcript, file));
            }
        }
        found
    }

    /// The session's own transcripts that the programs themselves have, and not the archive. It blocks.
    pub fn originals_of(&self, session: &SessionId) -> impl Iterator<Item = PathBuf> {
        let readers = self.with_own_transcripts().map(|program| &program.transcripts);
        readers.filter_map(move |reader| reader.find_own(&reader.folders(), session))
    }

    /// The reader of a transcript that one of these programs has found.
    pub fn reader_of(&self, path: &Path) -> &dyn Transcripts {
        &**self
            .readers()
            .find(|reader| path.starts_with(reader.root()))
            .unwrap_or(&self.default().transcripts)
    }
}
