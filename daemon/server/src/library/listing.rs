//! All that a session in one folder has: as a list, and as a graph.

use std::collections::HashMap;
use std::convert::Infallible;
use std::path::{Path, PathBuf};

use bullpen_claude::library::{self, Item, Kind};
use bullpen_dbus::Error;
use bullpen_dbus::library::{Definition, Edge, Graph, Node};

use super::{Library, shown};
use crate::daemon::Daemon;
use crate::index::{RunFilter, Scope};
use crate::parallel::in_parallel;

const RECENT_SESSIONS: usize = 500;
/// Handing a thread one file takes as long as reading it.
const FILES_A_JOB: usize = 64;

impl Library {
    pub(super) fn items(&self, folder: Option<&Path>, kinds: &[Kind], mentions: bool) -> Vec<Item> {
        let (found, mut items) = (library::find(&library::roots(&self.claude, folder), kinds), Vec::new());
        let read = |some: &[library::Found]| {
            Vec::from_iter(some.iter().filter_map(|found| library::read(found.clone(), mentions)))
        };
        let Ok(()) = in_parallel(found.chunks(FILES_A_JOB).collect(), read, |mut read| {
            items.append(&mut read);
            Ok::<_, Infallible>(())
        });
        library::compare(&mut items);
        items
    }

    pub async fn graph(&self, folder: Option<PathBuf>) -> Result<String, Error> {
        self.blocking(move |this| {
            let items = this.items(folder.as_deref(), &Kind::ALL, true);
            let edges = library::edges(&items).into_iter().map(|edge| Edge {
                from: edge.from,
                to: edge.to,
                how: edge.how.to_owned(),
            });
            let node = |item: Item| {
                let Definition { kind, name, path, loads, .. } = definition(item);
                Node { kind, name, path, loads }
            };
            Ok(serde_json::to_string(&Graph {
                edges: edges.collect(),
                nodes: items.into_iter().map(node).collect(),
            })?)
        })
        .await
    }
}

fn definition(Item { found, name, description, model, fault, warnings, .. }: Item) -> Definition {
    let (kind, scope, loads) = (found.kind.as_str().to_owned(), found.scope.to_owned(), fault.is_none());
    let warnings = fault.into_iter().chain(warnings).collect();
    Definition {
        kind,
        name,
        path: shown(&found.path),
        scope,
        description,
        model,
        loads,
        warnings,
        ..Definition::default()
    }
}

impl Daemon {
    pub async fn definitions(
        &self,
        folder: Option<PathBuf>,
        with_uses: bool,
    ) -> Result<Vec<Definition>, Error> {
        let items = self
            .library
            .blocking(move |library| Ok(library.items(folder.as_deref(), &Kind::ALL, false)))
            .await?;
        let mut definitions = Vec::from_iter(items.into_iter().map(definition));
        if with_uses {
            let uses = self.uses().await?;
            for one in definitions.iter_mut().filter(|one| one.loads) {
                let kind = if one.kind == "command" { "skill" } else { &one.kind };
                (one.uses, one.cost_usd) = uses.get(&(kind, one.name.clone())).copied().unwrap_or_default();
            }
        }
        Ok(definitions)
    }

    /// A transcript has only the name, so those of one name in several projects share their count.
    async fn uses<'a>(&self) -> Result<HashMap<(&'a str, String), (u32, f64)>, Error> {
        let skills = self.indexes.catalog.ask(Scope::All, |catalog| catalog.skill_counts()).await?;
        let mut uses =
            HashMap::from_iter(skills.into_iter().map(|(name, count)| (("skill", name), (count, 0.0))));
        let calls = self
            .runs(RunFilter::default(), u32::MAX)
            .await?
            .into_iter()
            .map(|(run, _)| (("agent", run.specialist), run.cost_usd));
        for (key, cost) in
            calls.chain(self.library.runs().await?.into_iter().map(|run| (("workflow", run.workflow), 0.0)))
        {
            let sum = uses.entry(key).or_default();
            *sum = (sum.0 + 1, sum.1 + cost);
        }
        Ok(uses)
    }

    pub async fn projects(&self) -> Result<Vec<String>, Error> {
        let (now, mut past) = (self.board.snapshot(), self.past_sessions(None).await?);
        past.truncate(RECENT_SESSIONS);
        let folders = now
            .sessions
            .into_iter()
            .chain(past)
            .map(|session| session.folder)
            .chain(now.agents.into_iter().map(|agent| agent.cwd));
        let folders = std::collections::BTreeSet::from_iter(folders);
        let is_project = |folder: &String| {
            Path::new(folder).is_dir() && std::env::home_dir().is_none_or(|home| home != Path::new(folder))
        };
        self.library.blocking(move |_| Ok(folders.into_iter().filter(is_project).collect())).await
    }
}
