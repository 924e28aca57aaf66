//! What another tool's run in the project is doing.

use std::path::Path;

use bullpen_base::watch::WatchedPaths;
use bullpen_core::one_line;
use bullpen_dbus::project::Orchestration;
use serde_json::Value;

use super::settings::Options;
use super::status_file::{self, Report, meaning, number};
use super::tracked::Reading;

pub const FILES: &[&str] = &[
    ".bullpen/orchestration.json",
    ".pi/status/orchestration.json",
    ".pi/orchestration.json",
    ".taskflow/state.json",
    ".taskflow/run-state.json",
    ".galactica/orchestration.json",
];
#[rustfmt::skip]
const ACTIVITIES: &[(&str, &[&str])] = &[
    ("planning", &["plan", "planning", "design", "designing", "discovery", "research", "researching", "exploring"]),
    ("implementing", &["implement", "implementing", "implementation", "build", "building", "coding", "apply", "applying"]),
    ("running", &["run", "running", "active", "working", "execute", "executing", "execution", "inprogress"]),
    ("verifying", &["test", "testing", "verify", "verifying", "verification", "validate", "validating", "validation"]),
    ("reviewing", &["review", "reviewing"]),
    ("waiting", &["wait", "waiting", "blocked", "paused", "pending", "queued"]),
    ("failed", &["failed", "failure", "error"]),
    ("stopped", &["stopped", "canceled", "cancelled", "aborted"]),
    ("done", &["done", "complete", "completed", "finished", "success", "succeeded"]),
    ("idle", &["idle"]),
];

pub fn read(root: &Path, options: &Options, watched: &mut WatchedPaths) -> Reading<Orchestration> {
    status_file::read((root, options.orchestration.state_file.as_deref(), FILES), watched, parse)
}

fn parse(report: &Report) -> Result<Orchestration, String> {
    let first =
        |keys: [&'static str; 3]| keys.into_iter().find(|key| report.get(key).is_some()).unwrap_or(keys[0]);
    let phase = report.read(first(["phase", "state", "status"]), "a word", |phase| {
        Some(meaning(phase.as_str()?, ACTIVITIES))
    })?;
    let workers = match first(["activeWorkers", "workers", "agents"]) {
        key if let Some(Value::Object(by_name)) = report.get(key) => Some(by_name.len() as u32),
        key => report.count(key)?,
    };
    let task = report.read("currentTask", "a text", |task| {
        let named =
            ["title", "label", "name", "id"].into_iter().find_map(|key| task.get(key)).unwrap_or(task);
        named.as_str().map(one_line).or_else(|| named.as_number().map(ToString::to_string))
    });
    Ok(Orchestration {
        activity: phase.flatten(),
        workers,
        current_task: task?.filter(|task| !task.is_empty()),
        started_at: report.time("startedAt")?,
        elapsed_ms: report.read("elapsedMs", "a number", number)?,
        ..Orchestration::default()
    })
}
