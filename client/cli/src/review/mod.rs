//! `bullpen review`, and the other commands about agents' changes.

pub mod acts;
pub mod diff;
pub mod open_work;

use std::path::Path;

use anyhow::{Context, Result};
use bullpen_dbus::{Client, Comment, Options, access, counted};
use serde_json::json;

use crate::arguments::{Review, ReviewAction, Span, Who};
use crate::host::{Patient, program};
use crate::output::{BOLD, DIM, absolute, day_and_time, paint, print, printable, printable_lines};
use crate::table::Column::{Number, Text};
use crate::{json, send, table};

impl Who {
    /// A path goes to the daemon whole.
    fn query(&self) -> Result<String> {
        let is_path = self.name.starts_with(['.', '/', '~'])
            || self.name.contains('/') && Path::new(&self.name).is_dir();
        if is_path { absolute(self.name.as_ref()) } else { Ok(self.name.clone()) }
    }
}

impl Span {
    fn options(&self) -> Options {
        Options::default().with_some("since", self.since.clone()).with_some("turn", self.turn)
    }
}

/// The first snapshot of a large repository may take longer than other calls do.
async fn client() -> Result<Client> {
    Patient::default().client().await
}

pub async fn run(Review { who, action, json }: Review) -> Result<()> {
    let (name, who, client) = (who.name.clone(), who.query()?, client().await?);
    let (report, fields) = match action.unwrap_or(ReviewAction::Comments) {
        ReviewAction::Comments => return list_comments(&client, &who, json).await,
        ReviewAction::Turns => return list_turns(&client, &who, json).await,
        ReviewAction::Revert { place, span } => {
            let (path, line) = place.as_deref().map(path_and_line).unzip();
            let options =
                span.options().with_some("path", path.map(str::to_owned)).with_some("line", line.flatten());
            return acts::report(&client.revert(&who, options).await?, json);
        }
        ReviewAction::Comment { place, words } => {
            access::check_is_user()?;
            let text = send::text_of(&words)?;
            let (path, line) = path_and_line(&place);
            let line = line.context("give the place as PATH:LINE, such as src/main.rs:12")?;
            let comment = client.add_comment(&who, path, line, &text, Options::default()).await?;
            let hint = format!("`{} review {name} send` sends the comments", program());
            (format!("Noted at {}:{}. {hint}.", comment.path, comment.line), json::record(&comment))
        }
        ReviewAction::Uncomment { id } => {
            client.remove_comment(&who, &id).await?;
            ("Removed the comment.".to_owned(), json!({ "id": id }))
        }
        ReviewAction::Send => {
            let count = client.send_comments(&who, send::with_login()).await?;
            let sent = counted(count.into(), "comment");
            (format!("Sent {sent}. The next diff has only what is new."), json!({ "sent": count }))
        }
        ReviewAction::Done => {
            let (_, files, _) = client.changes(&who, Options::default()).await?;
            client.mark_reviewed(&who, Options::default()).await?;
            let report = match files.is_empty() {
                true => "There was nothing new to review.",
                false => "Marked as reviewed. The next diff has only what is new.",
            };
            (report.to_owned(), json!({ "reviewed": true }))
        }
        ReviewAction::HandBack => {
            client.hand_back(&who, send::with_login()).await?;
            ("Handed back.".to_owned(), json!({ "handed_back": true }))
        }
    };
    if json { json::print(&fields) } else { Ok(print(printable(&report))?) }
}

fn path_and_line(place: &str) -> (&str, Option<u32>) {
    let split = place.rsplit_once(':').and_then(|(path, line)| Some((path, Some(line.parse().ok()?))));
    split.unwrap_or((place, None))
}

async fn list_comments(client: &Client, who: &str, as_json: bool) -> Result<()> {
    let (_, _, comments) = client.changes(who, Options::default()).await?;
    if as_json {
        return json::print(&json::list(&comments));
    }
    if comments.is_empty() {
        print("There is no comment.")?;
    }
    for Comment { id, path, line, code, is_line_gone, text } in &comments {
        let fate = if *is_line_gone { " (that line has changed)" } else { "" };
        print(paint(&printable(&format!("{id}  {path}:{line}{fate}")), BOLD))?;
        print(paint(&printable(&format!("> {code}")), DIM))?;
        print(printable_lines(text))?;
    }
    Ok(())
}

async fn list_turns(client: &Client, who: &str, as_json: bool) -> Result<()> {
    let turns = client.review_turns(who).await?;
    if as_json {
        return json::print(&json::list(&turns));
    }
    if turns.is_empty() {
        return Ok(print("No turn has snapshots yet.")?);
    }
    let rows = turns.into_iter().map(|turn| {
        [turn.number.to_string(), day_and_time(turn.began_usec), turn.prompt].map(table::Cell::from)
    });
    Ok(table::print(&[Number("TURN"), Text("BEGAN", 20), Text("PROMPT", 80)], rows)?)
}
