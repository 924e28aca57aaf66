//! OpenSpec's changes and their tasks, counted as `openspec list` 1.13 counts them.

mod schema;
mod tasks;

use std::path::Path;

use bullpen_base::watch::WatchedPaths;
use bullpen_core::one_line;
use bullpen_dbus::capitalised;
use bullpen_dbus::project::{CHANGE_VARIABLE, Change, ChangeStatus, OpenSpec};

use self::schema::Schemas;
use super::settings::Options;
use super::tracked::Reading;

/// Each costs a watch.
const MOST_CHANGES: usize = 1000;
const MOST_TASKS: usize = 100_000;

/// A folder that is merely called openspec, such as a clone of it, does not count.
pub fn is_home(folder: &Path) -> bool {
    ["changes", "specs", "config.yaml", "config.yml"]
        .iter()
        .any(|mark| folder.join("openspec").join(mark).exists())
}

/// A change that cannot be read stays as it was `earlier`.
pub fn read(
    root: &Path,
    options: &Options,
    earlier: Option<&OpenSpec>,
    watched: &mut WatchedPaths,
) -> Reading<OpenSpec> {
    watched.note(&root.join("openspec/changes"));
    let Some(home) = root.ancestors().find(|folder| is_home(folder)).map(|folder| folder.join("openspec"))
    else {
        return Reading::MISSING;
    };
    let mut folders = watched.list(&home.join("changes"));
    folders
        .retain(|entry| entry.file_name() != "archive" && entry.file_type().is_ok_and(|kind| kind.is_dir()));
    if folders.len() > MOST_CHANGES {
        return Reading::of(home, Err(format!("it has more changes than the limit of {MOST_CHANGES}")));
    }
    let (mut schemas, mut plans, mut first_fault) = (Schemas::new(&home, watched), OpenSpec::default(), None);
    let mut tasks_read = 0;
    for folder in folders.iter().map(std::fs::DirEntry::path) {
        let (mut change, fault) = read_change(&folder, options, &mut schemas, watched);
        if let Some(fault) = fault {
            first_fault.get_or_insert(format!("{}: {fault}", change.name));
            let known =
                earlier.and_then(|plans| plans.changes.iter().find(|known| known.name == change.name));
            change = known.cloned().unwrap_or(change);
        }
        tasks_read += change.tasks.len();
        if tasks_read > MOST_TASKS {
            return Reading::of(home, Err(format!("it has more tasks than the limit of {MOST_TASKS}")));
        }
        if !change.idea {
            plans.plans_total += 1;
            plans.plans_done += u32::from(change.status == ChangeStatus::Complete);
            plans.tasks_total += change.tasks_total;
            plans.tasks_done += change.tasks_done;
        }
        plans.changes.push(change);
    }
    let chosen = [std::env::var(CHANGE_VARIABLE).ok(), options.openspec.change.clone()];
    plans.selected =
        chosen.into_iter().flatten().find(|name| plans.changes.iter().any(|one| one.name == *name));
    Reading { path: Some(home), value: Some(plans), fault: first_fault }
}

/// With a fault, it is what `openspec` makes of the rest.
fn read_change(
    folder: &Path,
    options: &Options,
    schemas: &mut Schemas,
    watched: &mut WatchedPaths,
) -> (Change, Option<String>) {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let declared = schema::declared_in(folder, watched);
    let pattern = declared.clone().and_then(|declared| schemas.tracked_by(declared.as_deref(), watched));
    let (mut fault, mut texts) = (pattern.clone().err(), Vec::new());
    for file in schema::task_files(folder, pattern.ok().flatten().as_deref(), watched) {
        match watched.read(&file) {
            Some(Ok(bytes)) if bytes.contains(&0) => {
                fault = Some("its tasks are not saved as UTF-8".to_owned())
            }
            Some(Ok(bytes)) => texts.push(String::from_utf8_lossy(&bytes).into_owned()),
            Some(Err(error)) => fault = Some(format!("cannot read its tasks: {error}")),
            None => {}
        }
    }
    let tasks = tasks::parse(&texts);
    if texts.iter().any(|text| tasks::has_hidden_by_returns(text)) {
        fault =
            Some("its tasks have CR line ends, which OpenSpec does not read; save them with LF".to_owned());
    }
    let (tasks_done, tasks_total) =
        (tasks.iter().filter(|task| task.done).count() as u32, tasks.len() as u32);
    let status = match tasks_total {
        0 => ChangeStatus::NoTasks,
        total if total == tasks_done => ChangeStatus::Complete,
        _ => ChangeStatus::InProgress,
    };
    let proposal = watched.read(&folder.join("proposal.md")).and_then(Result::ok).unwrap_or_default();
    let change = Change {
        title: title(&name, &String::from_utf8_lossy(&proposal)),
        status,
        idea: declared.ok().flatten().is_some_and(|schema| options.openspec.is_idea(&schema)),
        name,
        tasks_done,
        tasks_total,
        tasks,
    };
    (change, fault)
}

/// The proposal's heading, unless that is only the template's. Else `add-greeting` is `Add greeting`.
fn title(name: &str, proposal: &str) -> String {
    let heading = below_frontmatter(proposal).lines().find_map(|line| line.strip_prefix("# "));
    let heading = heading.map(|heading| match heading.split_once(':') {
        Some(("Change" | "Proposal" | "Change Proposal", rest)) => one_line(rest),
        _ => one_line(heading),
    });
    heading
        .filter(|heading| !["", "Proposal", "Change Proposal"].contains(&&**heading))
        .unwrap_or_else(|| capitalised(&one_line(&name.replace(['-', '_'], " "))))
}

/// A comment in frontmatter would pass for a heading.
fn below_frontmatter(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}');
    let after = text.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
    after.map_or(text, |(_, body)| body)
}
