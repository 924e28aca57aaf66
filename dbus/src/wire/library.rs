//! The user's definitions, where more of them come from, and the runs of workflows.

use crate::Error;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::closed_set::closed_set;
use crate::counted;
use crate::record::record;

closed_set! {
    DefinitionKind {
        Agent = "agent",
        Command = "command",
        Skill = "skill",
        Workflow = "workflow",
    }
}

closed_set! {
    /// Where a definition comes from.
    Scope {
        User = "user",
        Project = "project",
        Plugin = "plugin",
        BuiltIn = "built-in",
    }
}

closed_set! {
    /// What happened to an entry of the trash.
    TrashChange {
        Deleted = "deleted",
        Overwritten = "overwritten",
        /// There was nothing at its path, so undoing it removes the file.
        Created = "created",
        /// It made way for a restore.
        Undone = "undone",
    }
}

closed_set! {
    PluginState {
        Available = "available",
        Enabled = "enabled",
        Disabled = "disabled",
    }
}

closed_set! {
    StepState {
        Pending = "pending",
        Running = "running",
        Completed = "completed",
        Failed = "failed",
        Stopped = "stopped",
    }
}

closed_set! {
    /// How one definition names another.
    Link {
        Agent = "agent",
        Skills = "skills",
        SubagentType = "subagent_type",
        Step = "step",
        Command = "command",
        Mention = "mention",
    }
}

record! {
    /// An agent, a command, a skill or a workflow.
    Definition {
        kind: DefinitionKind = "Kind",
        name: String = "Name",
        path: String = "Path",
        scope: Scope = "Scope",
        description: String = "Description",
        model: String = "Model",
        loads: bool = "Loads",
        /// If it does not load, the first says why.
        warnings: Vec<String> = "Warnings",
        /// These two are counted only if that is asked for.
        uses: u32 = "Uses",
        cost_usd: f64 = "CostUSD",
    }
}

impl Definition {
    pub fn fits(&self, word: &str) -> bool {
        [self.kind.as_str(), &self.name, &self.description]
            .iter()
            .any(|text| text.to_lowercase().contains(&word.to_lowercase()))
    }

    /// Whether it loads, and how much it has been used.
    pub fn summary(&self) -> String {
        match (self.loads, self.uses, self.cost_usd > 0.0) {
            (false, ..) => "Does not load".to_owned(),
            (_, 0, _) => "Loads · never used".to_owned(),
            (_, 1, false) => "Loads · used once".to_owned(),
            (_, uses, false) => format!("Loads · used {uses} times"),
            (_, uses, true) => {
                format!("Loads · {} for ${:.2}", counted(uses.into(), "run"), self.cost_usd)
            }
        }
    }
}

record! {
    /// The text of a definition or a settings file.
    Document {
        path: String = "Path",
        text: String = "Text",
        /// Of the bytes on disk. Empty if there is no such file yet.
        version: String = "Version",
        /// Why it cannot be saved, if that is so.
        read_only: String = "ReadOnly",
        /// A JSON object: the frontmatter as texts, or all of a JSON file.
        fields: String = "Fields",
        body: String = "Body",
        /// Why its fields cannot be read.
        fault: String = "Fault",
        /// A skill's other files.
        files: Vec<String> = "Files",
    }
}

impl Document {
    pub fn parsed_fields(&self) -> serde_json::Value {
        serde_json::from_str(&self.fields).unwrap_or_default()
    }
}

record! {
    /// A deletion that can be undone.
    Removal {
        id: String = "Id",
        path: String = "Path",
        change: TrashChange = "Change",
        /// The same for all that one action has changed, and taken by `Restore` as an id is.
        action: String = "Action",
        time_usec: u64 = "TimeUSec",
    }
}

impl Removal {
    /// Those that `Restore` puts back for `id`. Both lists have the latest first.
    pub fn chosen<'a>(all: &'a [Self], id: &str) -> Result<Vec<&'a Self>, Error> {
        let action = match id {
            "" => all.iter().find(|one| one.change != TrashChange::Undone).map_or("", |last| &last.action),
            id => id,
        };
        let whole = Vec::from_iter(all.iter().filter(|one| one.action == action));
        if !whole.is_empty() || id.is_empty() {
            return Ok(whole);
        }
        match Vec::from_iter(all.iter().filter(|one| one.id.starts_with(id))) {
            several if several.len() > 1 => {
                Err(Error::Ambiguous(format!("\"{id}\" fits {} changes; give more of the id", several.len())))
            }
            only => Ok(only),
        }
    }
}

record! {
    /// A definition that can be taken: a template, one in a repository, or the update of one.
    Offer {
        kind: DefinitionKind = "Kind",
        name: String = "Name",
        description: String = "Description",
        url: String = "Url",
        commit: String = "Commit",
        /// Its path in the repository.
        source: String = "Source",
        text: String = "Text",
        /// A skill's other files.
        files: Vec<String> = "Files",
        /// The lines that would let it run commands, or act without asking.
        powers: Vec<String> = "Powers",
        /// For an update: the copy, how it would change, and whether the user has edited it.
        path: String = "Path",
        diff: String = "Diff",
        is_edited: bool = "IsEdited",
        /// Why its repository cannot be checked.
        error: String = "Error",
    }
}

record! {
    /// A source of plugins.
    Marketplace {
        name: String = "Name",
        source: String = "Source",
    }
}

record! {
    /// One that is installed, or that a marketplace has.
    Plugin {
        /// `name@marketplace`.
        id: String = "Id",
        description: String = "Description",
        version: String = "Version",
        /// In the user's scope.
        state: PluginState = "State",
        /// The folders of those that have it installed for themselves.
        projects: Vec<String> = "Projects",
        errors: Vec<String> = "Errors",
    }
}

record! {
    /// A workflow at work in a folder.
    WorkflowRun {
        id: String = "Id",
        workflow: String = "Workflow",
        folder: String = "Folder",
        input: String = "Input",
        /// That of its latest step.
        state: StepState = "State",
        /// A JSON list of [`RunStep`]s.
        steps: String = "Steps",
        /// It grows with each change.
        revision: u32 = "Revision",
        started_usec: u64 = "StartedUSec",
    }
}

impl WorkflowRun {
    pub fn parsed_steps(&self) -> Vec<RunStep> {
        serde_json::from_str(&self.steps).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStep {
    pub agent: String,
    pub label: String,
    pub state: StepState,
    pub session: String,
    /// Its reply, or why it failed.
    pub output: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    pub kind: DefinitionKind,
    pub name: String,
    pub path: String,
    pub loads: bool,
}

/// Between two places in the list of nodes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub how: Link,
}

/// For `Compose`. In frontmatter a key is a field's name, and its value a text. In JSON it is a path
/// with a dot between its keys. `None` removes it.
pub type Changes = BTreeMap<String, Option<serde_json::Value>>;
