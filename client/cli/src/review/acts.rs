//! `bullpen merge`, `discard` and `undo`. Each has its id before it is asked for, so after any loss of the
//! daemon it can be asked for again, and is still done only once.

use std::future::pending;
use std::pin::pin;

use anyhow::{Context, Result, bail};
use bullpen_dbus::{Act, Options, RequestKind, Snapshot, Stage, access, time_since};
use tokio::signal::unix::{SignalKind, signal};

use crate::arguments::{Discard, Merge, Undo};
use crate::host::{Patient, program, start};
use crate::json;
use crate::output::{print, printable, short_id};
use crate::table::Column::Text;
use crate::table::{self, Cell};

pub async fn merge(Merge { who, squash, keep, into, message, no_check, pr, format }: Merge) -> Result<()> {
    access::check_is_user()?;
    let (who, daemon) = (who.query()?, Patient::default());
    let options = Options::default().with_some("into", into).with_some("message", message);
    if pr {
        let review = daemon.client().await?.open_pull_request(&who, options).await?;
        let report = printable(&format!("{}: {}", review.pull_request_line(), review.pull_request_url));
        return if format.json { json::print(&json::record(&review)) } else { Ok(print(report)?) };
    }
    let options = with_id(options).with("squash", squash).with("keep", keep).with("skip_check", no_check);
    let merging = daemon.call(async |client| client.merge(&who, options.clone()).await);
    let mut merging = pin!(narrated(&who, merging));
    let mut interrupt = signal(SignalKind::interrupt())?;
    tokio::select! {
        act = &mut merging => return report(&act?, format.json),
        _ = interrupt.recv() => eprintln!("Cancelling."),
    }
    // The merge's own outcome says whether that has come in time.
    let _ = start().await?.cancel_merge(&who).await;
    tokio::select! {
        act = merging => report(&act?, format.json),
        _ = interrupt.recv() => bail!("the daemon goes on with the step that it is at; see `{} changes`", program()),
    }
}

pub async fn discard(Discard { who, format }: Discard) -> Result<()> {
    access::check_is_user()?;
    let (who, daemon, options) = (who.query()?, Patient::default(), with_id(Options::default()));
    let discarding = daemon.call(async |client| client.discard_work(&who, options.clone()).await);
    report(&narrated(&who, discarding).await?, format.json)
}

pub async fn undo(Undo { id, list, format }: Undo) -> Result<()> {
    let daemon = Patient::default();
    let acts = daemon.call(async |client| client.acts().await).await?;
    if list {
        return if format.json { json::print(&json::list(&acts)) } else { print_acts(&acts) };
    }
    access::check_is_user()?;
    let id = id.or_else(|| Some(acts.first()?.id.clone())).context("there is nothing to undo")?;
    let act = daemon.call(async |client| client.undo(&id).await).await?;
    if format.json {
        return json::print(&json::record(&act));
    }
    print(printable(&format!("Undone: {}.", act.summary)))?;
    Ok(act.notes.iter().try_for_each(|note| print(printable(note)))?)
}

fn print_acts(acts: &[Act]) -> Result<()> {
    if acts.is_empty() {
        return Ok(print("There is nothing to undo.")?);
    }
    let rows = acts.iter().map(|act| {
        [short_id(&act.id), format!("{} ago", time_since(act.time_usec)), act.summary.clone()].map(Cell::from)
    });
    Ok(table::print(&[Text("ID", 8), Text("WHEN", 16), Text("WHAT", 200)], rows)?)
}

pub fn report(act: &Act, as_json: bool) -> Result<()> {
    if as_json {
        return json::print(&json::record(act));
    }
    print(printable(&format!("{}. `{} undo` reverses that.", act.summary, program())))?;
    Ok(act.notes.iter().try_for_each(|note| print(printable(note)))?)
}

fn with_id(options: Options) -> Options {
    options.with("id", uuid::Uuid::new_v4().to_string())
}

/// Says on standard error what an act waits for, while it does.
async fn narrated(who: &str, act: impl Future<Output = Result<Act>>) -> Result<Act> {
    let narrating = async {
        // The act itself reports whatever has gone wrong.
        let _ = narrate(who).await;
        pending().await
    };
    tokio::select! {
        outcome = act => outcome,
        never = narrating => never,
    }
}

async fn narrate(who: &str) -> Result<()> {
    let client = start().await?;
    let (head, ..) = client.changes(who, Options::default()).await?;
    let (mut mirror, mut said) = (client.mirror().await?, String::new());
    loop {
        if let Some(line) = hindrance(&mirror.snapshot(), &head.review).filter(|line| *line != said) {
            eprintln!("{}", printable(&line));
            said = line;
        }
        mirror.next().await.context("the daemon has gone")?;
    }
}

/// What keeps the work with this id waiting, and where the user can see more of that.
pub fn hindrance(snapshot: &Snapshot, id: &str) -> Option<String> {
    let review = snapshot.reviews.iter().find(|review| review.id == id)?;
    let command = match review.stage {
        Stage::Permission => {
            let request = snapshot.requests.iter().rfind(|request| request.kind == RequestKind::Commands)?;
            format!("inbox {}", short_id(&request.id))
        }
        Stage::Setup | Stage::Check | Stage::Teardown => {
            let terminal =
                snapshot.terminals.iter().find(|one| one.id == review.terminal && one.is_running())?;
            format!("attach {}", terminal.name)
        }
        Stage::Queued | Stage::Merging | Stage::Unknown => return None,
    };
    Some(format!("{}; see `{} {command}`.", review.progress_line(), program()))
}
