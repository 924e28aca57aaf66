//! `bullpen project`.

use std::io;

use anyhow::Result;
use bullpen_dbus::Options;
use bullpen_dbus::project::{ChangeStatus, OpenSpec, Overview, Source};
use serde_json::json;

use crate::arguments::Project;
use crate::host::Patient;
use crate::json;
use crate::output::{BOLD, DIM, GREEN, PLAIN, absolute, paint, print, printable, short_path};
use crate::show::print_facts;
use crate::table::Column::{Number, Text};
use crate::table::{self, Cell};

pub async fn show(Project { folder, refresh, debug, change, session, format }: Project) -> Result<()> {
    let client = Patient::default().client().await?;
    let folder = match (folder, &session) {
        (None, Some(session)) => client.find_session(session).await?.folder,
        (folder, _) => absolute(&folder.unwrap_or(".".into()))?,
    };
    let options = Options::default().with("refresh", refresh).with_some("session", session);
    let options = options.with_some("change", change.filter(|change| !change.is_empty()));
    let (overview, sources) = client.project(&folder, options).await?;
    if format.json {
        return json::print(&json::joined(
            json!(overview),
            if debug { json!({"sources": sources}) } else { json!({}) },
        ));
    }
    print_overview(&overview)?;
    overview.openspec.iter().filter(|plans| !plans.changes.is_empty()).try_for_each(print_plans)?;
    if debug {
        print_sources(&sources)?;
    }
    overview.warnings.iter().for_each(|warning| eprintln!("warning: {}", printable(warning)));
    Ok(())
}

fn print_overview(overview: &Overview) -> io::Result<()> {
    let brief = overview.in_brief();
    let jobs = overview.orchestration.iter().flat_map(|one| &one.jobs);
    let jobs = Vec::from_iter(jobs.map(|job| format!("{} {:.8}: {}", job.kind, job.id, job.line())));
    print_facts(&[
        ("Project", &short_path(&overview.root)),
        ("Git", &brief.git),
        ("OpenSpec", &brief.progress),
        ("Health", &brief.health),
        ("Run", &brief.orchestration),
        ("Jobs", &jobs.join("\n")),
    ])
}

fn print_plans(plans: &OpenSpec) -> io::Result<()> {
    let rows = plans.changes.iter().map(|change| {
        let status = if change.idea { "idea" } else { change.status.as_str() };
        let style = match change.status {
            ChangeStatus::Complete if !change.idea => GREEN,
            ChangeStatus::InProgress if !change.idea => PLAIN,
            _ => DIM,
        };
        let tasks = format!("{}/{}", change.tasks_done, change.tasks_total);
        [(&change.name).into(), tasks.into(), Cell(status.to_owned(), style), (&change.title).into()]
    });
    print("")?;
    table::print(&[Text("CHANGE", 48), Number("TASKS"), Text("STATUS", 11), Text("TITLE", 60)], rows)?;
    let Some(selected) = plans.changes.iter().find(|change| Some(&change.name) == plans.selected.as_ref())
    else {
        return Ok(());
    };
    let rows = selected.tasks.iter().map(|task| {
        let style = if task.done { DIM } else { PLAIN };
        [&*task.id, if task.done { "done" } else { "open" }, task.kind.as_str(), &task.label]
            .map(|text| Cell(text.to_owned(), style))
    });
    print(format_args!("\n{}", paint(&printable(&selected.title), BOLD)))?;
    table::print(&[Text("TASK", 32), Text("STATE", 5), Text("KIND", 14), Text("LABEL", 100)], rows)
}

fn print_sources(sources: &[Source]) -> io::Result<()> {
    let time = |time: &str| {
        time.parse().map_or(String::new(), |time: jiff::Timestamp| {
            crate::output::local_time(time.as_microsecond().unsigned_abs(), "%F %T")
        })
    };
    let rows = sources.iter().map(|Source { name, path, modified_at, read_at, took_ms, error }| {
        let (path, modified) = (
            path.as_deref().map_or("none".to_owned(), short_path),
            modified_at.as_deref().unwrap_or_default(),
        );
        [
            name.clone(),
            path,
            time(modified),
            time(read_at),
            took_ms.to_string(),
            error.clone().unwrap_or_default(),
        ]
        .map(Cell::from)
    });
    print("")?;
    let columns = [
        Text("SOURCE", 13),
        Text("PATH", 200),
        Text("MODIFIED", 19),
        Text("READ", 19),
        Number("MS"),
        Text("ERROR", 200),
    ];
    table::print(&columns, rows)
}
