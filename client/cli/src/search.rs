//! `bullpen search`.

use anyhow::Result;
use bullpen_dbus::{Client, Index, Options, Role};

use crate::arguments::Search;
use crate::json;
use crate::output::{BOLD, DIM, day_and_time, paint, print, printable, short_id, short_path};
use crate::progress::while_indexing;

pub async fn search(client: &Client, options: Search) -> Result<()> {
    let (words, query) = (options.words.join(" "), Options::default().with("limit", options.limit));
    let hits = while_indexing(client, Index::Text, client.search(&words, query)).await?;
    if options.format.json {
        return json::print(&json::list(&hits));
    }
    if hits.is_empty() {
        return Ok(print("No prompt or reply has those words.")?);
    }
    for hit in &hits {
        let id = short_id(if hit.run.is_empty() { &hit.session } else { &hit.run });
        let place = printable(&format!("{}  {}", day_and_time(hit.time_usec), short_path(&hit.cwd)));
        print(format_args!("{id}  {}  {}", paint(&printable(&hit.title), BOLD), paint(&place, DIM)))?;
        let speaker = match (hit.role == Role::User, hit.run.is_empty()) {
            (true, true) => "Prompt",
            (false, true) => "Reply",
            (true, false) => "A run's brief",
            (false, false) => "A run's reply",
        };
        print(format_args!("  {speaker}: {}", printable(&hit.snippet)))?;
    }
    Ok(())
}
