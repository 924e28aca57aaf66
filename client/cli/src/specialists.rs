//! `bullpen specialists` and `bullpen runs`.

use std::io;

use anyhow::Result;
use bullpen_dbus::{Client, Index, Options, Report, Run, RunOutcome, short_duration};
use serde_json::Value;

use crate::arguments::{Runs, Specialists};
use crate::json;
use crate::output::{DIM, RED, absolute, day_and_time, print, short_id};
use crate::progress::while_indexing;
use crate::table::Column::{Number, Text};
use crate::table::{self, Cell};

pub async fn list(client: &Client, options: Specialists) -> Result<()> {
    let query = Options::default().with_some("folder", options.folder.as_deref().map(absolute).transpose()?);
    let specialists = while_indexing(client, Index::Text, client.specialists(query)).await?;
    if options.format.json {
        return json::print(&json::list(&specialists));
    }
    let columns = [
        Text("NAME", 32),
        Text("SOURCE", 8),
        Text("ROOM", 12),
        Text("PLACE", 7),
        Number("RUNS"),
        Text("DESCRIPTION", 60),
    ];
    let rows = specialists.into_iter().map(|one| {
        let place = if one.has_desk { "desk" } else { "on call" }.to_owned();
        [one.name, one.source.to_string(), one.room, place, one.runs.to_string(), one.description]
            .map(Cell::from)
    });
    Ok(table::print(&columns, rows)?)
}

pub async fn runs(client: &Client, options: Runs) -> Result<()> {
    let listing = async {
        let session = match &options.session {
            Some(query) => Some(client.find_session(query).await?.id),
            None => None,
        };
        let query = Options::default().with("live", options.live).with("limit", options.limit);
        client.runs(query.with_some("session", session).with_some("specialist", options.specialist)).await
    };
    let runs = while_indexing(client, Index::Text, listing).await?;
    if options.format.json {
        return json::print(&runs.iter().map(|(run, report)| run_json(run, report)).collect());
    }
    Ok(if runs.is_empty() { print("No runs.") } else { print_runs(&runs) }?)
}

pub fn run_json(run: &Run, report: &Report) -> Value {
    json::joined(json::priced(run, run.cost()), json::record(report))
}

pub fn print_runs(runs: &[(Run, Report)]) -> io::Result<()> {
    let columns = [
        Text("RUN", 8),
        Text("NAME", 28),
        Text("STATE", 9),
        Text("STARTED", 16),
        Number("TOOK"),
        Number("COST"),
        Text("SESSION", 8),
        Text("TASK", 50),
    ];
    let rows = runs.iter().map(|(run, _)| {
        let (state, took) = match run.outcome {
            RunOutcome::Unknown => (Cell::state(run.state), String::new()),
            outcome => (
                Cell(outcome.into(), if outcome == RunOutcome::Completed { DIM } else { RED }),
                short_duration(run.ended_usec.saturating_sub(run.started_usec) / 1000),
            ),
        };
        [
            short_id(&run.id).into(),
            (&run.name).into(),
            state,
            day_and_time(run.started_usec).into(),
            took.into(),
            run.cost().to_string().into(),
            short_id(&run.session).into(),
            (&run.description).into(),
        ]
    });
    table::print(&columns, rows)
}
