//! `bullpen work` and `bullpen focus`.

use anyhow::{Result, ensure};
use bullpen_dbus::{Client, Session};

use crate::arguments::{Aimed, Focus, Work};
use crate::json;
use crate::output::{print, printable_lines};

pub async fn work(client: &Client, Aimed { action, session, json }: Aimed<Work>) -> Result<()> {
    let (action, intent) = match action.unwrap_or(Work::Status) {
        Work::Status => ("status", String::new()),
        Work::Set { intent } => ("set", intent.join(" ")),
        Work::Validate => ("validate", String::new()),
        Work::Clear => ("clear", String::new()),
    };
    report(&client.work(&named(session)?, action, &intent).await?, json)
}

pub async fn focus(client: &Client, Aimed { action, session, json }: Aimed<Focus>) -> Result<()> {
    let (action, (change, task)) = match action.unwrap_or(Focus::Status) {
        Focus::Status => ("status", Default::default()),
        Focus::Set { change, task } => ("set", (change, task)),
        Focus::Replace { change, task } => ("replace", (change, task)),
        Focus::Clear => ("clear", Default::default()),
    };
    report(&client.focus(&named(session)?, action, &change, &task).await?, json)
}

/// On the bus an empty one is the caller's own, which a script with an unset variable does not mean.
fn named(session: Option<String>) -> Result<String> {
    ensure!(session.as_deref() != Some(""), "the session's id is empty");
    Ok(session.unwrap_or_default())
}

fn report(session: &Session, as_json: bool) -> Result<()> {
    if as_json {
        json::print(&session.aim_json())
    } else {
        Ok(print(printable_lines(&session.aim_report()))?)
    }
}
