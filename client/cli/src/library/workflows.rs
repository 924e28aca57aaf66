//! The runs of workflows. One goes on in the daemon, whatever becomes of the command that follows it.

use anyhow::{Result, bail};
use bullpen_dbus::Client;
use bullpen_dbus::library::{RunStep, StepState, WorkflowRun};
use serde_json::{Value, json};

use crate::arguments::{Following, Format};
use crate::host::Patient;
use crate::output::{BOLD, day_and_time, paint, print, printable, printable_lines, short_id, short_path};
use crate::table::Column::{Number, Text};
use crate::{json, table};

pub async fn runs(client: &Client, id: Option<String>, format: Format) -> Result<()> {
    if let Some(id) = id {
        return follow(client.await_workflow_run(&id, 0).await?, Following { detach: false, format }).await;
    }
    let runs = client.workflow_runs().await?;
    if format.json {
        return json::print(&runs.iter().map(to_json).collect());
    }
    let row = |run: &WorkflowRun| {
        let steps = run.parsed_steps();
        let done = format!(
            "{}/{}",
            steps.iter().filter(|step| step.state == StepState::Completed).count(),
            steps.len()
        );
        [
            short_id(&run.id),
            run.workflow.clone(),
            run.state.to_string(),
            done,
            day_and_time(run.started_usec),
            short_path(&run.folder),
        ]
        .map(Into::into)
    };
    let columns = [
        Text("ID", 8),
        Text("WORKFLOW", 36),
        Text("STATE", 9),
        Number("DONE"),
        Text("STARTED", 16),
        Text("FOLDER", 80),
    ];
    Ok(table::print(&columns, runs.iter().map(row))?)
}

pub async fn follow(mut run: WorkflowRun, Following { detach, format }: Following) -> Result<()> {
    if detach {
        return if format.json { json::print(&to_json(&run)) } else { Ok(print(run.id)?) };
    }
    let (daemon, mut begun, mut ended) = (Patient::default(), 0, 0);
    loop {
        let steps = run.parsed_steps();
        for (number, RunStep { agent, label, state, output, .. }) in
            (1..).zip(&steps).filter(|_| !format.json)
        {
            if number > begun && *state != StepState::Pending {
                print(paint(
                    printable(&format!("Step {number} of {}, {agent}: {label}", steps.len()))
                        .trim_end_matches([':', ' ']),
                    BOLD,
                ))?;
                begun = number;
            }
            if number > ended && *state == StepState::Completed {
                print(printable_lines(output))?;
                ended = number;
            }
        }
        if run.state != StepState::Running {
            format.json.then(|| json::print(&to_json(&run))).transpose()?;
            let Some((number, step)) = (1..).zip(steps).find(|(_, step)| step.state != StepState::Completed)
            else {
                return Ok(());
            };
            let reason = if step.output.is_empty() { String::new() } else { format!(": {}", step.output) };
            bail!(
                "step {number} has {}{reason}; `bullpen library retry {}` takes it up again",
                step.state,
                short_id(&run.id)
            );
        }
        run = daemon.call(async |client| client.await_workflow_run(&run.id, run.revision).await).await?;
    }
}

fn to_json(run: &WorkflowRun) -> Value {
    json::joined(json::record(run), json!({"steps": json::list(&run.parsed_steps())}))
}
