//! The programs that this daemon knows.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bullpen_base::environment;
use bullpen_core::{SessionId, Witness, choices};
use bullpen_dbus::accounts::is_same_folder;
use bullpen_dbus::{Ability, DEFAULT_MODE, Error, Mode};
use parking_lot::RwLock;

use crate::transcript::Transcript;
use crate::{Discovery, Driver, Executable, Liaison, Setup, Transcripts};

/// A program with one of the user's accounts. Several accounts make several of these, with one name.
pub struct Program {
    /// The name is stored with each chat and each session, so it is never changed.
    pub name: &'static str,
    /// What messages call the program.
    pub title: &'static str,
    /// The letter or two that its people wear, and the colour behind those.
    pub mark: (&'static str, &'static str),
    pub abilities: Vec<Ability>,
    pub modes: Vec<Mode>,
    /// It is `None` for a program that has no registry. Then only a chat's own output tells the chat's state.
    pub discovery: Option<Arc<dyn Discovery>>,
    pub liaison: Option<Arc<dyn Liaison>>,
    pub transcripts: Arc<dyn Transcripts>,
    /// For a program with a clean-up, the compressed copies of transcripts that it still has.
    pub spares: Option<Arc<dyn Transcripts>>,
    /// Those that have left its folder: the copies of what its clean-up has removed, or what it has put away itself.
    /// They are read in place of the originals.
    pub kept: Option<Arc<dyn Transcripts>>,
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

    /// A mode that was chosen for another program gives way to the one that asks.
    pub fn known_mode<'a>(&self, id: &'a str) -> &'a str {
        if self.modes.iter().any(|mode| mode.id == id) { id } else { DEFAULT_MODE }
    }

    pub fn ability_names(&self) -> Vec<String> {
        self.abilities.iter().map(Ability::to_string).collect()
    }

    /// Refuses what the program cannot do.
    pub fn require(&self, ability: Ability) -> Result<(), Error> {
        if self.abilities.contains(&ability) {
            return Ok(());
        }
        let lack = match ability {
            Ability::Terminal => {
                "has no terminal in Bullpen, since what it does there cannot be seen; chat with it"
            }
            Ability::Usage => "tells no tokens that can be trusted, so nothing counts against a budget",
            Ability::Specialists => "has no specialists",
            _ => "cannot be reached in a terminal",
        };
        Err(Error::InvalidArgument(format!("{} {lack}", self.title)))
    }

    /// The program's file, for a process that is about to start. A mistake in the file `environment` may have cost
    /// that process its proxy or its endpoint, so nothing starts then.
    pub async fn executable_for(&self, ability: Ability) -> Result<Executable, Error> {
        self.require(ability)?;
        environment::check_file()?;
        let executable = self.driver.find().await?;
        self.driver.version(&executable).await?;
        Ok(executable)
    }

    /// Who tells the state of a chat's process.
    pub fn witness(&self) -> Witness {
        if self.discovery.is_some() { Witness::Registry } else { Witness::Program }
    }

    /// Whether the daemon follows sessions of it that somebody else runs.
    pub fn is_observed(&self) -> bool {
        self.discovery.is_some() || (self.liaison.is_some() && self.setup.home().is_dir())
    }

    pub async fn is_installed(&self) -> bool {
        self.driver.find().await.is_ok()
    }

    fn readers(&self) -> impl Iterator<Item = &Arc<dyn Transcripts>> {
        [&self.transcripts].into_iter().chain(&self.kept)
    }

    pub async fn describe(&self) -> bullpen_dbus::Program {
        let installed = self.is_installed().await;
        let parts = if installed || self.setup.home().is_dir() { self.setup.parts() } else { &[] };
        bullpen_dbus::Program {
            name: self.name.to_owned(),
            title: self.title.to_owned(),
            mark: self.mark.0.to_owned(),
            color: self.mark.1.to_owned(),
            installed,
            parts: parts.iter().map(ToString::to_string).collect(),
            abilities: self.ability_names(),
            modes: serde_json::to_string(&self.modes).unwrap_or_default(),
        }
    }
}

/// A program that speaks the Agent Client Protocol, as `config.yaml` describes it.
#[derive(Debug, Clone, PartialEq)]
pub struct NamedProgram {
    pub name: String,
    pub title: String,
    /// The program and its arguments. It is never empty.
    pub command: Vec<String>,
}

/// It is never empty, and the first program is the default.
///
/// A program is never freed, so that a reference to it needs no lock. Only a change of `config.yaml` makes one more.
#[derive(Clone)]
pub struct Programs(Arc<RwLock<Vec<&'static Arc<Program>>>>);

impl Programs {
    pub fn new(default: Program, others: impl IntoIterator<Item = Program>) -> Self {
        let all = [default].into_iter().chain(others).map(|program| &*Box::leak(Box::new(Arc::new(program))));
        Self(Arc::new(RwLock::new(all.collect())))
    }

    /// It takes the place of a program with the same name.
    pub fn add(&self, program: Program) {
        let (mut all, program) = (self.0.write(), &*Box::leak(Box::new(Arc::new(program))));
        match all.iter_mut().find(|known| known.name == program.name) {
            Some(known) => *known = program,
            None => all.push(program),
        }
    }

    /// The program of all that format 1 has stored.
    pub fn default(&self) -> &'static Arc<Program> {
        self.0.read()[0]
    }

    /// The program of an agent that names none: the first that is installed.
    pub async fn preferred(&self) -> &'static Arc<Program> {
        for program in self.iter() {
            if program.is_installed().await {
                return program;
            }
        }
        self.default()
    }

    pub fn iter(&self) -> std::vec::IntoIter<&'static Arc<Program>> {
        self.0.read().clone().into_iter()
    }

    /// With its default account. The empty name is the default program's.
    pub fn named(&self, name: &str) -> Result<&Arc<Program>, Error> {
        let found = self.iter().find(|program| name.is_empty() || program.name == name);
        found.ok_or_else(|| {
            let names = choices(self.distinct().map(|program| program.name.to_owned()));
            Error::InvalidArgument(format!(
                "there is no program \"{name}\": write one of {names}, or add it to `programs` in config.yaml; `bullpen status` tells of a mistake there"
            ))
        })
    }

    /// `account` is a folder, or empty for the default account.
    pub fn with_account(&self, name: &str, account: &str) -> Result<&Arc<Program>, Error> {
        let default = self.named(name)?;
        let mut accounts = self.iter().filter(|program| program.name == default.name);
        let found = accounts
            .find(|program| account.is_empty() || is_same_folder(program.setup.home(), account.as_ref()));
        found.ok_or_else(|| {
            Error::InvalidArgument(match default.driver.account_variable() {
                Some((variable, _)) if default.abilities.contains(&Ability::Accounts) => {
                    format!(
                        "{account} is not among the accounts; run `{variable}={account} bullpen setup` first"
                    )
                }
                _ => format!("{} has only one account in Bullpen, so leave the account out", default.title),
            })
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
        self.iter().find(|program| program.readers().any(|reader| path.starts_with(reader.root())))
    }

    /// Whether the user has told any program, in any account, that they trust this folder. It blocks.
    pub fn any_trusts(&self, folder: &Path) -> bool {
        self.iter()
            .any(|program| program.driver.workspace(folder).is_ok_and(|workspace| workspace.is_trusted()))
    }

    pub fn readers(&self) -> impl Iterator<Item = &Arc<dyn Transcripts>> {
        self.with_own_transcripts().flat_map(|program| program.readers())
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
