//! `bullpen sessions`, `bullpen history` and `bullpen forget`.

use std::path::Path;

use anyhow::{Result, ensure};
use bullpen_dbus::{
    Client, Index, MAX_PAST_SESSIONS, Need, Options, Session, State, counted, last_line, short_count,
};
use serde_json::Value;

use crate::arguments::{Forget, History, Sessions};
use crate::output::{absolute, day_and_time, need_style, print, printable, short_id, short_path};
use crate::progress::while_indexing;
use crate::table::Column::{Number, Text};
use crate::table::{self, Cell};
use crate::{host, json};

pub async fn list(client: &Client, options: Sessions) -> Result<()> {
    let sessions = match options.all {
        true => with_past(client, Options::default().with("limit", options.limit)).await?,
        false => client.sessions(Options::default()).await?,
    };
    if options.format.json {
        return json::print(&sessions.iter().map(to_json).collect());
    }
    if sessions.is_empty() {
        return Ok(print("No sessions. Start `claude` or `codex` in any terminal, and it appears here.")?);
    }
    let columns = [
        Text("ID", 8),
        Text("NAME", 24),
        table::PROGRAM,
        Text("STATE", 8),
        Number("FOR"),
        Number("COST"),
        Text("MODE", 10),
        Text("DOING", 44),
        Text("TITLE", 40),
    ];
    let rows = sessions.iter().map(|session| {
        [
            short_id(&session.id).into(),
            (&session.name).into(),
            (&session.program).into(),
            Cell::state(session.state),
            session.timer().into(),
            session.cost().to_string().into(),
            session.mode_name.as_str().into(),
            doing(session),
            (&session.title).into(),
        ]
    });
    Ok(table::print(&columns, rows)?)
}

fn doing(session: &Session) -> Cell {
    match session.attention {
        Need::Done if !session.state.is_busy() => {
            let shells = if session.shells > 0 { format!("{} · ", session.activity) } else { String::new() };
            Cell(format!("{shells}done: {}", last_line(&session.last_reply)), need_style(Need::Done))
        }
        Need::Interrupted => Cell("interrupted".to_owned(), need_style(Need::Interrupted)),
        _ => session.detail().into(),
    }
}

pub async fn history(client: &Client, options: History) -> Result<()> {
    let folder = absolute(&options.folder)?;
    let sessions =
        with_past(client, Options::default().with("folder", folder.clone()).with("limit", options.limit))
            .await?;
    if options.format.json {
        return json::print(&sessions.iter().map(to_json).collect());
    }
    if sessions.is_empty() {
        let remark = if !folder.starts_with('/') || host::remote().is_some() || Path::new(&folder).is_dir() {
            ""
        } else {
            ", which is not a folder"
        };
        return Ok(print(format_args!("No conversation began in {}{remark}.", printable(&folder)))?);
    }
    let columns = [
        Text("ID", 8),
        Text("LAST", 16),
        Text("STATE", 8),
        Number("TOKENS"),
        Number("COST"),
        Text("BRANCH", 24),
        Text("TITLE", 60),
    ];
    let rows = sessions.iter().map(|session| {
        [
            short_id(&session.id).into(),
            day_and_time(session.since_usec).into(),
            Cell::state(session.state),
            short_count(session.tokens).into(),
            session.cost().to_string().into(),
            (&session.branch).into(),
            (&session.title).into(),
        ]
    });
    Ok(table::print(&columns, rows)?)
}

pub async fn forget(Forget { mut sessions, project, yes, format, .. }: Forget) -> Result<()> {
    // A large index takes a while to be written anew.
    let client = host::Patient::default().client().await?;
    let mut open = 0;
    if sessions.is_empty() {
        let folder = project.as_deref().map(absolute).transpose()?;
        let found = with_past(
            &client,
            Options::default().with_some("folder", folder).with("limit", MAX_PAST_SESSIONS),
        )
        .await?;
        let (past, live): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|session| session.state == State::Ended);
        let count = counted(past.len() as u64, "conversation");
        ensure!(yes || past.is_empty(), "that erases {count} for good; confirm it with --yes");
        (sessions, open) = (past.into_iter().map(|session| session.id).collect(), live.len() as u64);
    }
    let (sessions, transcripts) = client.forget(&sessions).await?;
    if format.json {
        return json::print(&serde_json::json!({"sessions": sessions, "transcripts": transcripts}));
    }
    print(format_args!("Forgot {}. The token counts stay.", counted(sessions.len() as u64, "conversation")))?;
    if open > 0 {
        print(format_args!("Left out {}.", counted(open, "open conversation")))?;
    }
    for transcript in transcripts {
        print(printable(&format!("The program still has its own transcript, {}.", short_path(&transcript))))?;
    }
    Ok(())
}

async fn with_past(client: &Client, options: Options) -> Result<Vec<Session>> {
    Ok(while_indexing(client, Index::Text, client.sessions(options.with("all", true))).await?)
}

pub fn to_json(session: &Session) -> Value {
    let mut fields = json::priced(session, session.cost());
    let reported = [
        ("reported_cost_usd", session.has_reported),
        ("five_hour_percent", session.five_hour_percent > 0.0 || session.five_hour_reset_usec > 0),
        ("seven_day_percent", session.seven_day_percent > 0.0 || session.seven_day_reset_usec > 0),
    ];
    for (key, _) in reported.into_iter().filter(|(_, is_known)| !is_known) {
        fields[key] = Value::Null;
    }
    fields
}
