//! The specialists, with their rooms and how much each has run.

use std::collections::BTreeSet;
use std::path::PathBuf;

use bullpen_base::clock::now;
use bullpen_core::Time;
use bullpen_core::specialist::{desks_since, home_room};
use bullpen_dbus::{Error, Specialist};
use bullpen_index::{Indexes, Scope};
use bullpen_library::Library;

use crate::live_state::LiveState;
use crate::roster::Agents;

#[derive(Clone)]
pub struct Specialists {
    pub library: Library,
    pub agents: Agents,
    pub live_state: LiveState,
    pub indexes: Indexes,
}

impl Specialists {
    /// The specialists that a session in `folder` can call, or else all that are known. Desks come first.
    pub async fn list(&self, folder: Option<String>) -> Result<Vec<Specialist>, Error> {
        let rooms = self.agents.specialist_rooms().await?;
        let since = desks_since(now());
        let past = self
            .indexes
            .catalog
            .ask(Scope::All, move |catalog| Ok((catalog.run_counts()?, catalog.run_folders(since)?)));
        let (counts, run_folders) = past.await?;
        let now = self.live_state.snapshot();
        let mut folders = folder.map(|folder| vec![folder]).unwrap_or_else(|| {
            let live = now.sessions.iter().map(|session| session.folder.clone());
            live.chain(now.agents.iter().map(|agent| agent.cwd.clone())).chain(run_folders).collect()
        });
        let mut met = BTreeSet::new();
        folders.retain(|folder| !folder.is_empty() && met.insert(folder.clone()));

        let mut specialists =
            self.library.specialists(folders.into_iter().map(PathBuf::from).collect()).await?;
        for specialist in &mut specialists {
            let (runs, last) = counts.get(&specialist.name).copied().unwrap_or((0, Time(0)));
            let chosen = rooms.get(&specialist.name.to_lowercase()).copied();
            specialist.room =
                chosen.unwrap_or_else(|| home_room(&specialist.name, &specialist.description)).to_owned();
            specialist.has_desk =
                last > since || now.runs.iter().any(|run| run.specialist == specialist.name);
            specialist.runs = runs;
            specialist.last_run_usec = last.usec();
        }
        specialists.sort_by_cached_key(|specialist| (!specialist.has_desk, specialist.name.to_lowercase()));
        Ok(specialists)
    }
}
