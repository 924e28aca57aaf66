//! `bullpen sessions`, `bullpen history` and `bullpen forget`.

use std::path::Path;

use anyhow::Result;
use bullpen_dbus::{Client, Index, Options, Session, short_count};
use serde_json::Value;

use crate::arguments::{History, OneSession, Sessions};
use crate::output::{absolute, day_and_time, print, printable, short_id, short_path};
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
        return Ok(print("No sessions. Start `claude` in any terminal, and it appears here.")?);
    }
    let columns = [
        Text("ID", 8),
        Text("NAME", 24),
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
            Cell::state(session.state),
            session.time_in_state().into(),
            session.cost().to_string().into(),
            session.mode_name.as_str().into(),
            session.detail().into(),
            (&session.title).into(),
        ]
    });
    Ok(table::print(&columns, rows)?)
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

pub async fn forget(OneSession { session, format }: OneSession) -> Result<()> {
    // A large index takes a while to be written anew.
    let (session, transcripts) = host::Patient::default().client().await?.forget(&session).await?;
    if format.json {
        return json::print(&serde_json::json!({"session": session, "transcripts": transcripts}));
    }
    print(format_args!("Forgot {}. Its token counts stay.", short_id(&session)))?;
    for transcript in transcripts {
        print(printable(&format!("Claude Code still has its own transcript, {}.", short_path(&transcript))))?;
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
