//! Errors, warnings and the outcome of checks, from a file or from the user's command.

use std::path::Path;
use std::process::{Output, Stdio};

use bullpen_base::command::{self, Bounds};
use bullpen_base::environment;
use bullpen_base::watch::WatchedPaths;
use bullpen_dbus::project::Diagnostics;
use serde_json::Value;

use super::settings::{Options, whole_path};
use super::status_file::{self, Report, meaning, number};
use super::tracked::Reading;

pub const FILES: &[&str] = &[
    ".bullpen/diagnostics.json",
    ".pi/status/diagnostics.json",
    ".pi/diagnostics.json",
    ".galactica/diagnostics.json",
    ".taskflow/diagnostics.json",
    "status/diagnostics.json",
];
const MOST_MEBIBYTES: u64 = 4;
const KEYS: [&str; 6] = ["errors", "blockers", "warnings", "findings", "tests", "typecheck"];
const OUTCOMES: &[(&str, &[&str])] = &[
    ("skipped", &["skip", "skipped", "none", "unknown", "notrun"]),
    ("failed", &["fail", "failed", "failing", "failure", "error", "red", "false"]),
    ("running", &["running", "pending", "queued", "inprogress"]),
    ("passed", &["pass", "passed", "passing", "ok", "success", "succeeded", "green", "clean", "true"]),
];

pub fn read(root: &Path, options: &Options, watched: &mut WatchedPaths) -> Reading<Diagnostics> {
    status_file::read((root, options.diagnostics.source_file.as_deref(), FILES), watched, parse)
}

/// `None` if there is no command. One that finds faults may well exit with an error, so only its output counts.
pub async fn run(root: &Path, options: &Options) -> Option<Reading<Diagnostics>> {
    let (name, arguments) = options.diagnostics.command_to_run()?.split_first()?;
    let path = if name.contains('/') { whole_path(root, name) } else { name.into() };
    let mut command = environment::of_user().await.command(&path);
    // What it prints on standard error is dropped, since that may quote the project.
    command.args(arguments).current_dir(root).stderr(Stdio::null());
    let ran = command::run(
        command,
        b"",
        Bounds { patience: options.diagnostics.timeout(), mebibytes: MOST_MEBIBYTES },
    )
    .await;
    let outcome =
        ran.map_err(|error| error.to_string()).and_then(|Output { status, stdout: printed, .. }| {
            let parsed = Report::parse(&printed).and_then(|report| parse(&report));
            parsed.map_err(|fault| match printed.trim_ascii() {
                [] => format!("it printed nothing ({status})"),
                _ => format!("its output is no report: {fault} ({status})"),
            })
        });
    Some(Reading::of(path, outcome))
}

fn parse(report: &Report) -> Result<Diagnostics, String> {
    // As an object it holds other keys, and else it is another word for the findings.
    let has_synonym =
        report.get("findings").is_none() && report.get("diagnostics").is_some_and(|value| !value.is_object());
    if !has_synonym && KEYS.iter().all(|key| report.get(key).is_none()) {
        return Err(format!("it has none of the keys {}", KEYS.join(", ")));
    }
    let check = |key| report.read(key, "an outcome, such as passed or failed", outcome);
    Ok(Diagnostics {
        errors: report.count("errors")?,
        blockers: report.count("blockers")?,
        warnings: report.count("warnings")?,
        findings: report.count(if has_synonym { "diagnostics" } else { "findings" })?,
        tests: check("tests")?,
        typecheck: check("typecheck")?,
        updated_at: report.time("updatedAt")?,
        stale: false,
    })
}

fn outcome(value: &Value) -> Option<String> {
    match value {
        Value::Bool(passed) => Some(if *passed { "passed" } else { "failed" }.to_owned()),
        Value::String(text) => meaning(text, OUTCOMES),
        Value::Object(fields) => {
            let first = |keys: [&str; 3]| keys.into_iter().find_map(|key| fields.get(key));
            let failures =
                || first(["failed", "failures", "errors"]).and_then(number).map(|count| count == 0);
            let said = first(["status", "result", "ok"])
                .or(fields.get("passed").filter(|passed| passed.is_boolean()));
            said.and_then(outcome).or_else(|| outcome(&failures()?.into()))
        }
        _ => None,
    }
}
