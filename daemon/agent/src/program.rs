//! The programs that this daemon knows.

use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;

use bullpen_base::environment;
use bullpen_core::SessionId;
use bullpen_dbus::{Ability, Error, Mode};

use crate::transcript::Transcript;
use crate::{Discovery, Driver, Executable, Setup, Transcripts};

pub struct Program {
    /// The name is stored with each chat and each session, so it is never changed.
    pub name: &'static str,
    /// What messages call the program.
    pub title: &'static str,
    pub abilities: Vec<Ability>,
    pub modes: Vec<Mode>,
    pub discovery: Arc<dyn Discovery>,
    pub transcripts: Arc<dyn Transcripts>,
    pub driver: Arc<dyn Driver>,
    pub setup: Arc<dyn Setup>,
}

impl Program {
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

    /// The empty name is the default program's.
    pub fn named(&self, name: &str) -> Result<&Arc<Program>, Error> {
        let found = self.iter().find(|program| name.is_empty() || program.name == name);
        found.ok_or_else(|| Error::InvalidArgument(format!("there is no program \"{name}\"")))
    }

    /// The program among whose transcripts this path lies.
    pub fn owner_of(&self, path: &Path) -> Option<&Arc<Program>> {
        self.iter().find(|program| path.starts_with(program.transcripts.root()))
    }

    /// Every transcript of every program. It blocks.
    pub fn all_transcripts(&self) -> Vec<(Transcript, Metadata)> {
        let readers = self.iter().map(|program| &program.transcripts);
        readers.flat_map(|reader| reader.find_under(reader.root())).collect()
    }

    /// The transcripts of a session and of its runs, whichever program has them. It blocks.
    pub fn transcripts_of(&self, session: &SessionId) -> Vec<(Transcript, Metadata)> {
        self.iter().flat_map(|program| program.transcripts.find_session(session)).collect()
    }

    /// The reader of a transcript that one of these programs has found.
    pub fn reader_of(&self, path: &Path) -> &dyn Transcripts {
        &*self.owner_of(path).unwrap_or(self.default()).transcripts
    }
}
