//! `bullpen status`.

use anyhow::Result;
use bullpen_dbus::{Client, Need, Options, State, Supervisor};
use serde_json::{Value, json};

use crate::arguments::Format;
use crate::json::{self, or_null};
use crate::output::{print, printable};

/// For the commands whose answer depends on `agents.yaml` or `config.yaml`.
pub async fn warn_of_problems(client: &Client) -> Result<()> {
    for problem in client.problems().await? {
        eprintln!("warning: {}", printable(&problem.to_string()));
    }
    Ok(())
}

pub async fn status(client: &Client, format: Format) -> Result<()> {
    let (status, problems) = (client.status().await?, client.problems().await?);
    let sessions = client.sessions(Options::default()).await?;
    let requests = client.requests().await?.len();
    let live = client.mirror().await?.snapshot();
    let (runs, terminals) = (live.runs.len(), live.terminals.len());
    let needs = Vec::from_iter(live.queue().iter().map(|one| one.kind));
    let count = |state| sessions.iter().filter(|session| session.state == state).count();
    if format.json {
        let report = json!({
            "daemon_pid": status.pid,
            "version": status.version,
            "supervisor": or_null(status.supervisor.as_str()),
            "sessions": sessions.len(),
            "thinking": count(State::Thinking),
            "working": count(State::Working),
            "waiting": count(State::Waiting),
            "error": count(State::Error),
            "idle": count(State::Idle),
            "runs": runs,
            "requests": requests,
            "attention": Value::from_iter(Need::KNOWN.iter().map(|need| (need.as_str(), needs.iter().filter(|one| *one == need).count()))),
            "terminals": terminals,
            "claude_dir": status.claude_dir,
            "accounts": status.accounts,
            "config_dir": status.config_dir,
            "problems": json::list(&problems),
            "http_port": or_null(status.http_port),
            "skipped": {
                "unknown_fields": status.unknown_fields,
                "unknown_lines": status.unknown_lines,
                "broken_lines": status.broken_lines,
                "unknown_names": status.unknown_names,
            },
            "index": {
                "files": status.indexed_files,
                "unknown_lines": status.indexed_unknown_lines,
                "broken_lines": status.indexed_broken_lines,
            },
        });
        return json::print(&report);
    }

    let states = [State::Waiting, State::Error, State::Working, State::Thinking, State::Idle];
    let present = states.into_iter().filter(|state| count(*state) > 0);
    let counts: String = present.map(|state| format!(", {} {state}", count(state))).collect();
    let under = if status.supervisor == Supervisor::Unknown {
        String::new()
    } else {
        format!(", under {}", status.supervisor)
    };
    print(printable(&format!("Daemon     {}, pid {}{under}", status.version, status.pid)))?;
    print(format_args!("Observing  {}", printable(&status.accounts.join(", "))))?;
    print(format_args!("Sessions   {} live{counts}", sessions.len()))?;
    print(format_args!("Runs       {runs} live"))?;
    print(format_args!("Terminals  {terminals} open"))?;
    print(format_args!("Inbox      {requests} waiting"))?;
    print(format_args!(
        "Needs you  {}",
        if needs.is_empty() { "nobody".to_owned() } else { Need::tally(&needs) }
    ))?;
    print(format_args!("Settings   {}", printable(&status.config_dir)))?;
    for problem in problems {
        print(format_args!("Problem    {}", printable(&problem.to_string())))?;
    }
    match status.http_port {
        0 => print("HTTP       no TCP port (it could not be bound; BULLPEN_PORT picks another)")?,
        port => print(format_args!("HTTP       127.0.0.1:{port}"))?,
    }
    print(format_args!(
        "Skipped    unknown fields {}, unknown lines {}, broken lines {}",
        status.unknown_fields, status.unknown_lines, status.broken_lines
    ))?;
    print(format_args!(
        "Indexed    transcripts {}, unknown lines {}, broken lines {}",
        status.indexed_files, status.indexed_unknown_lines, status.indexed_broken_lines
    ))?;
    if !status.unknown_names.is_empty() {
        print(format_args!("Unknown    {}", printable(&status.unknown_names.join(", "))))?;
    }
    Ok(())
}
