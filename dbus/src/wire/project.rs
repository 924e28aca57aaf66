//! A project's plans and health: the plain values that the daemon's providers give, and the one place that
//! turns them into what is shown.

use serde::{Deserialize, Serialize};

use crate::GoalState;
use crate::Need;
use crate::closed_set::closed_set;
use crate::record::object;
use crate::{Session, counted};

/// It selects a change for inspection.
pub const CHANGE_VARIABLE: &str = "BULLPEN_OPENSPEC_CHANGE";
/// Where `bullpen statusline` posts what Claude Code gives it. The reply is a JSON list of [`Widget`]s.
pub const STATUS_LINE_ROUTE: &str = "/statusline";
/// With that, the value of [`CHANGE_VARIABLE`].
pub const CHANGE_HEADER: &str = "bullpen-openspec-change";

macro_rules! values {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        #[serde(default)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }
    )*};
}

values! {
    /// A source that is missing has no value. One that is `stale` cannot be read now, and has its last good one.
    Overview {
        root: String,
        git: Option<Git>,
        openspec: Option<OpenSpec>,
        diagnostics: Option<Diagnostics>,
        orchestration: Option<Orchestration>,
        /// Sources that cannot be read, and settings that are ignored.
        warnings: Vec<String>,
    }

    Git {
        /// The start of a commit's id, while no branch is checked out.
        branch: String,
        ahead: u32,
        behind: u32,
        /// In tracked files, since the last commit. They are unknown if they depend on a filter that may not be run.
        lines_added: Option<u32>,
        lines_removed: Option<u32>,
        stale: bool,
    }

    OpenSpec {
        plans_done: u32,
        plans_total: u32,
        tasks_done: u32,
        tasks_total: u32,
        /// The change that is focused, or else chosen for inspection.
        selected: Option<String>,
        changes: Vec<Change>,
        stale: bool,
    }

    Change {
        name: String,
        title: String,
        status: ChangeStatus,
        /// It counts in no total.
        idea: bool,
        tasks_done: u32,
        tasks_total: u32,
        tasks: Vec<PlannedTask>,
    }

    PlannedTask {
        id: String,
        label: String,
        kind: PlannedKind,
        done: bool,
    }

    Diagnostics {
        errors: Option<u32>,
        blockers: Option<u32>,
        warnings: Option<u32>,
        findings: Option<u32>,
        /// `passed`, `failed`, `running` or `skipped`.
        tests: Option<String>,
        typecheck: Option<String>,
        updated_at: Option<String>,
        stale: bool,
    }

    Orchestration {
        activity: Option<String>,
        workers: Option<u32>,
        current_task: Option<String>,
        started_at: Option<String>,
        elapsed_ms: Option<u64>,
        /// Bullpen's own.
        jobs: Vec<Job>,
        stale: bool,
    }

    Job {
        /// `workflow`, or `task` for one of the hive.
        kind: String,
        id: String,
        title: String,
        /// The one under way, from 1.
        step: u32,
        steps: u32,
    }

    /// How a provider fared. It never holds what a file or a command said.
    Source {
        name: String,
        path: Option<String>,
        modified_at: Option<String>,
        read_at: String,
        took_ms: u64,
        error: Option<String>,
    }

    /// One part of the status line.
    Widget {
        id: String,
        text: String,
        tone: Tone,
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Good,
    Warning,
    Bad,
    #[default]
    #[serde(other)]
    Plain,
}

impl Tone {
    pub const ALL: [Self; 4] = [Self::Good, Self::Warning, Self::Bad, Self::Plain];

    pub fn as_str(self) -> &'static str {
        ["good", "warning", "bad", "plain"][self as usize]
    }
}

closed_set! {
    ChangeStatus {
        NoTasks = "no-tasks",
        InProgress = "in-progress",
        Complete = "complete",
    }
}

closed_set! {
    PlannedKind {
        Implementation = "implementation",
        Validation = "validation",
        Documentation = "documentation",
        Planning = "planning",
        Story = "story",
        Spike = "spike",
        Lab = "lab",
        Hack = "hack",
    }
}

object! {
    /// An [`Overview`] in brief, for as long as a session or a client cares. A text is empty for a missing source.
    Project = "org.bullpen.Office1.Project" {
        root: String = "Root",
        plans_done: u32 = "PlansDone",
        plans_total: u32 = "PlansTotal",
        tasks_done: u32 = "TasksDone",
        tasks_total: u32 = "TasksTotal",
        /// `7/15 › 36/45`.
        progress: String = "Progress",
        /// `main ↑1 +12 −3`.
        git: String = "Git",
        health: String = "Health",
        /// A [`Tone`].
        health_tone: String = "HealthTone",
        orchestration: String = "Orchestration",
        /// It differs whenever anything in the overview does.
        digest: u64 = "Digest",
    }
}

impl Overview {
    pub fn digest(&self) -> u64 {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self)
    }

    pub fn change(&self, name: &str) -> Option<&Change> {
        self.openspec.as_ref()?.changes.iter().find(|change| change.name == name)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self { root: self.root.clone(), ..Self::default() }
    }

    pub fn in_brief(&self) -> Project {
        let (none, health) = (OpenSpec::default(), self.diagnostics.as_ref().map(Diagnostics::line));
        let OpenSpec { plans_done, plans_total, tasks_done, tasks_total, .. } =
            *self.openspec.as_ref().unwrap_or(&none);
        Project {
            root: self.root.clone(),
            plans_done,
            plans_total,
            tasks_done,
            tasks_total,
            progress: self.openspec.as_ref().map(OpenSpec::line).unwrap_or_default(),
            git: self.git.as_ref().map(Git::line).unwrap_or_default(),
            health_tone: health.as_ref().map_or("", |(_, tone)| tone.as_str()).to_owned(),
            health: health.map(|(text, _)| text).unwrap_or_default(),
            orchestration: self.orchestration.as_ref().map(Orchestration::line).unwrap_or_default(),
            digest: self.digest(),
        }
    }

    /// `chosen` is a change to inspect in place of the configured one, and `others` are the needs of everybody else.
    pub fn widgets(&self, session: &Session, chosen: Option<&str>, others: &[Need]) -> Vec<Widget> {
        let brief = self.in_brief();
        let selected = chosen.or(self.openspec.as_ref().and_then(|openspec| openspec.selected.as_deref()));
        let inspected = selected.and_then(|name| self.change(name)).filter(|_| !session.has_focus());
        let inspected = inspected.map(|one| format!("{} {}/{}", one.name, one.tasks_done, one.tasks_total));
        let direction = match session.intent() {
            Some((goal, _))
                if matches!(
                    session.goal_state,
                    GoalState::Failed | GoalState::Blocked | GoalState::Limited
                ) =>
            {
                ("goal", goal, Tone::Warning)
            }
            Some((goal, _))
                if session.goal_state == GoalState::Active && session.goal != crate::UNNAMED_GOAL =>
            {
                ("goal", format!("Goal › {goal}"), Tone::Plain)
            }
            Some((_, awaits_validation)) => {
                let id = if session.goal.is_empty() { "work" } else { "goal" };
                (id, session.aim(), if awaits_validation { Tone::Warning } else { Tone::Plain })
            }
            None => ("openspec", brief.progress, Tone::Plain),
        };
        let urgency = if others.iter().all(|need| *need == Need::Done) { Tone::Plain } else { Tone::Warning };
        let all = [
            ("git", brief.git, Tone::Plain),
            direction,
            ("change", inspected.unwrap_or_default(), Tone::Plain),
            ("focus", session.focus_line(), Tone::Plain),
            ("health", brief.health, self.diagnostics.as_ref().map_or(Tone::Plain, |one| one.line().1)),
            ("orchestration", brief.orchestration, Tone::Plain),
            ("waiting", Need::tally(others), urgency),
        ];
        let shown = all.into_iter().filter(|(_, text, _)| !text.is_empty());
        shown.map(|(id, text, tone)| Widget { id: id.to_owned(), text, tone }).collect()
    }
}

impl Git {
    fn line(&self) -> String {
        let counts = [
            ('↑', self.ahead),
            ('↓', self.behind),
            ('+', self.lines_added.unwrap_or(0)),
            ('−', self.lines_removed.unwrap_or(0)),
        ];
        let counts =
            counts.into_iter().filter(|(_, count)| *count > 0).map(|(sign, count)| format!("{sign}{count}"));
        line([self.branch.clone()].into_iter().chain(counts), " ", self.stale)
    }
}

impl OpenSpec {
    fn line(&self) -> String {
        let totals = [(self.plans_done, self.plans_total), (self.tasks_done, self.tasks_total)];
        let totals = totals.into_iter().filter(|_| self.plans_total > 0);
        line(totals.map(|(done, total)| format!("{done}/{total}")), " › ", self.stale)
    }
}

impl Diagnostics {
    fn line(&self) -> (String, Tone) {
        let counts = |all: [(Option<u32>, &str); 2]| {
            all.map(|(count, noun)| count.filter(|count| *count > 0).map(|count| counted(count.into(), noun)))
        };
        let checks = |outcome: &str| {
            let all = [("tests", &self.tests), ("typecheck", &self.typecheck)];
            all.map(|(name, own)| (own.as_deref() == Some(outcome)).then(|| format!("{name} {outcome}")))
        };
        let parts = |groups: [[Option<String>; 2]; 2]| Vec::from_iter(groups.into_iter().flatten().flatten());
        let bad = parts([counts([(self.blockers, "blocker"), (self.errors, "error")]), checks("failed")]);
        let lesser =
            parts([counts([(self.warnings, "warning"), (self.findings, "finding")]), checks("running")]);
        let knows_any =
            [self.errors, self.blockers, self.warnings, self.findings].iter().any(Option::is_some)
                || checks("passed").iter().any(Option::is_some);
        let (parts, tone) = match () {
            () if !bad.is_empty() => ([bad, lesser].concat(), Tone::Bad),
            () if !lesser.is_empty() => (lesser, Tone::Warning),
            () if knows_any => {
                (vec!["healthy".to_owned()], if self.stale { Tone::Plain } else { Tone::Good })
            }
            () => (vec!["unchecked".to_owned()], Tone::Plain),
        };
        (line(parts, ", ", self.stale), tone)
    }
}

impl Orchestration {
    fn line(&self) -> String {
        let workers = self.workers.filter(|count| *count > 0).map(|count| counted(count.into(), "worker"));
        let jobs = match &self.jobs[..] {
            [] => None,
            [only] => Some(only.line()),
            all => Some(counted(all.len() as u64, "job")),
        };
        line(
            [self.activity.clone(), workers, self.current_task.clone(), jobs].into_iter().flatten(),
            ", ",
            self.stale,
        )
    }
}

impl Job {
    /// `Add paging 1/2`.
    pub fn line(&self) -> String {
        if self.step == 0 {
            self.title.clone()
        } else {
            format!("{} {}/{}", self.title, self.step, self.steps)
        }
    }
}

/// The mark comes first, since a narrow place cuts the end.
fn line(parts: impl IntoIterator<Item = String>, between: &str, is_stale: bool) -> String {
    let line = Vec::from_iter(parts).join(between);
    if is_stale && !line.is_empty() { format!("stale: {line}") } else { line }
}
