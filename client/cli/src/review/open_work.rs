//! `bullpen changes` and `bullpen conflicts`.

use anyhow::Result;
use bullpen_dbus::{Options, Review, counted, listed, totals};
use serde_json::json;

use crate::arguments::{Changes, Conflicts};
use crate::host::program;
use crate::json;
use crate::output::{PLAIN, RED, print, printable, short_path};
use crate::table::Column::Text;
use crate::table::{self, Cell};

pub async fn list(Changes { refresh, format }: Changes) -> Result<()> {
    let reviews = super::client().await?.reviews(Options::default().with("pull_requests", refresh)).await?;
    if format.json {
        return json::print(&json::list(&reviews));
    }
    if reviews.is_empty() {
        return Ok(print("Nobody works in a git repository.")?);
    }
    let counts =
        |files, added, removed| if files == 0 { String::new() } else { totals(files, added, removed) };
    let rows = reviews.iter().map(|review| {
        let is_troubled = !review.conflicts.is_empty() || !review.failure.is_empty();
        [
            review.name.clone().into(),
            short_path(&review.folder).into(),
            counts(review.files, review.added, review.removed).into(),
            counts(review.new_files, review.new_added, review.new_removed).into(),
            Cell(remarks(review), if is_troubled { RED } else { PLAIN }),
        ]
    });
    let columns = [
        Text("NAME", 24),
        Text("FOLDER", 56),
        Text("CHANGES", 32),
        Text("UNREVIEWED", 32),
        Text("NOTE", 200),
    ];
    table::print(&columns, rows)?;
    for Review { name, folder, agent, .. } in reviews.iter().filter(|review| review.is_merged) {
        let who = if agent.is_empty() { folder } else { agent };
        print(printable(&format!(
            "The work of {name} is merged. `{} discard {who}` cleans it up.",
            program()
        )))?;
    }
    Ok(())
}

fn remarks(review: &Review) -> String {
    let comments =
        if review.comments == 0 { String::new() } else { counted(review.comments.into(), "comment") };
    let all = [
        review.progress_line(),
        review.conflict_line(),
        review.pull_request_line(),
        comments,
        review.failure.clone(),
    ];
    Vec::from_iter(all.into_iter().filter(|remark| !remark.is_empty())).join("; ")
}

pub async fn conflicts(Conflicts { tell, format }: Conflicts) -> Result<()> {
    let client = super::client().await?;
    if let Some(who) = tell {
        let told = client.tell_of_conflicts(&who).await?;
        let report = if told.is_empty() {
            "There was nobody to tell.".to_owned()
        } else {
            printable(&format!("Told {}.", listed(&told)))
        };
        return if format.json { json::print(&json!({ "told": told })) } else { Ok(print(report)?) };
    }
    let conflicts = client.conflicts().await?;
    if format.json {
        return json::print(&json::list(&conflicts));
    }
    if conflicts.is_empty() {
        return Ok(print("There is no conflict.")?);
    }
    let rows = conflicts.iter().map(|one| [one.names.join(" and "), one.paths.join(", ")].map(Cell::from));
    Ok(table::print(&[Text("BETWEEN", 60), Text("FILES", 200)], rows)?)
}
