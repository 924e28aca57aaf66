//! What the past adds to the library: how much each definition was used, and which folders are projects.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use bullpen_base::task::off_thread;
use bullpen_dbus::Error;
use bullpen_dbus::library::{Definition, DefinitionKind};
use bullpen_index::{RunFilter, Scope};
use bullpen_library::Library;

use super::{Runs, Sessions};

const RECENT_SESSIONS: usize = 500;

/// A transcript has only a definition's name, so those of one name in several projects share their count.
pub async fn count_uses(definitions: &mut [Definition], runs: &Runs, library: &Library) -> Result<(), Error> {
    let skills = runs.indexes.catalog.ask(Scope::All, |catalog| catalog.skill_counts()).await?;
    let mut uses: HashMap<(DefinitionKind, String), (u32, f64)> = HashMap::new();
    for (name, count) in skills {
        uses.insert((DefinitionKind::Skill, name), (count, 0.0));
    }
    for (run, _) in runs.list(RunFilter::default(), u32::MAX).await? {
        let (count, cost) = uses.entry((DefinitionKind::Agent, run.specialist)).or_default();
        *count += 1;
        *cost += run.cost_usd;
    }
    for run in library.runs().await? {
        uses.entry((DefinitionKind::Workflow, run.workflow)).or_default().0 += 1;
    }
    for definition in definitions.iter_mut().filter(|definition| definition.loads) {
        // A transcript does not tell a command from a skill.
        let kind =
            if definition.kind == DefinitionKind::Command { DefinitionKind::Skill } else { definition.kind };
        (definition.uses, definition.cost_usd) =
            uses.get(&(kind, definition.name.clone())).copied().unwrap_or_default();
    }
    Ok(())
}

/// The folders of the agents and of recent sessions, without the home folder and those that are gone.
pub async fn project_folders(sessions: &Sessions) -> Result<Vec<String>, Error> {
    let now = sessions.live_state.snapshot();
    let past = sessions.past(None).await?.into_iter().take(RECENT_SESSIONS);
    let mut folders = BTreeSet::from_iter(now.sessions.into_iter().chain(past).map(|session| session.folder));
    folders.extend(now.agents.into_iter().map(|agent| agent.cwd));
    let is_project = |folder: &String| {
        Path::new(folder).is_dir() && std::env::home_dir().is_none_or(|home| home != Path::new(folder))
    };
    off_thread(move || folders.into_iter().filter(is_project).collect()).await
}
