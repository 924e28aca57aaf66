//! All that a session in one folder has: as a list, and as a graph.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use bullpen_base::parallel::in_parallel;
use bullpen_claude::definitions;
use bullpen_claude::library::{self, Item, Kind};
use bullpen_dbus::library::{Definition, Edge, Graph, Node};
use bullpen_dbus::{Error, Specialist};

use super::{Library, shown};

/// Handing a thread one file takes as long as reading it.
const FILES_A_JOB: usize = 64;

impl Library {
    pub(crate) fn items(&self, folder: Option<&Path>, kinds: &[Kind], mentions: bool) -> Vec<Item> {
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

    /// The definitions have no counts of their uses, which only the transcripts know.
    pub async fn definitions(&self, folder: Option<PathBuf>) -> Result<Vec<Definition>, Error> {
        let items =
            self.blocking(move |library| Ok(library.items(folder.as_deref(), &Kind::ALL, false))).await?;
        Ok(items.into_iter().map(definition).collect())
    }

    /// The agents that a session in any of these folders can call. They have no rooms and no counts of runs.
    pub async fn specialists(&self, folders: Vec<PathBuf>) -> Result<Vec<Specialist>, Error> {
        let all = self.blocking(move |library| Ok(definitions::load(&library.claude, &folders))).await?;
        let specialist = |definition: definitions::Definition| Specialist {
            name: definition.name,
            description: definition.description,
            source: definition.source,
            path: shown(&definition.path),
            color: definition.color,
            model: definition.model,
            ..Specialist::default()
        };
        Ok(all.into_iter().map(specialist).collect())
    }

    pub async fn graph(&self, folder: Option<PathBuf>) -> Result<String, Error> {
        self.blocking(move |this| {
            let items = this.items(folder.as_deref(), &Kind::ALL, true);
            let edges = library::edges(&items).into_iter().map(|edge| Edge {
                from: edge.from,
                to: edge.to,
                how: edge.how,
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
    let (kind, scope, loads) = (found.kind.into(), found.scope, fault.is_none());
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
