//! Whose each change between two snapshots is.
//!
//! Git does not say who wrote a file, but the system says when. A change belongs to whoever was in a turn at
//! that time. Among several, the tool calls decide.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bullpen_base::clock::now_usec;
use bullpen_base::task::off_thread;
use bullpen_dbus::Error;

use crate::crew::{Crew, Deed};
use crate::stamps::{TICK_USEC, changed_usec};
use crate::store::Entry;
use crate::work::{Turn, Work};

/// A tool call is in its transcript this long after it has begun.
const TRANSCRIPT_LAG: Duration = Duration::from_millis(300);
/// A command may write until this long after the end that its transcript gives it.
const COMMAND_SLACK_USEC: u64 = 100_000;

/// The weakest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    WasInTurn,
    RanCommand,
    NamedIt,
    EditedIt,
}

/// A work that has a change, by its place, and the number of the turn in which it made it.
pub type Author = (usize, Option<u32>);

/// Returns the authors of each entry. The last snapshot was taken at `since_usec`.
pub async fn authors(
    crew: &dyn Crew,
    top: &Path,
    works: &[Work],
    entries: &[Entry],
    since_usec: u64,
) -> Result<Vec<Vec<Author>>, Error> {
    let files = Vec::from_iter(entries.iter().map(|entry| top.join(&entry.path)));
    // A folder is stamped when a file leaves it.
    let stamped = |file: PathBuf| (file.ancestors().find_map(changed_usec).unwrap_or(0), file);
    let files = off_thread(move || Vec::from_iter(files.into_iter().map(stamped))).await?;
    let Some(latest) = files.iter().map(|(time, _)| *time).max() else { return Ok(Vec::new()) };
    let active =
        Vec::from_iter(works.iter().enumerate().filter(|(_, work)| work.open_turns().next().is_some()));
    let rivals = active.iter().filter(|(_, work)| work.terminal.is_empty()).count();
    if rivals > 1 {
        let age = Duration::from_micros(now_usec().saturating_sub(latest));
        tokio::time::sleep(TRANSCRIPT_LAG.saturating_sub(age)).await;
    }
    let mut suspects = Vec::new();
    for (place, work) in active {
        let is_in_doubt =
            work.terminal.is_empty() && (rivals > 1 || work.open_turns().any(|turn| turn.is_late));
        let deeds = if is_in_doubt { crew.deeds(work.session(), since_usec).await } else { Vec::new() };
        suspects.push((place, work, deeds));
    }
    let owner = works.iter().position(|work| work.is_owner);
    let of_file = |(time, file): &(u64, PathBuf)| {
        let (mut claims, mut onlookers) = (Vec::new(), Vec::new());
        for (place, work, deeds) in &suspects {
            let turn = work.open_turns().rfind(|turn| spans(turn, *time));
            if !work.terminal.is_empty() {
                onlookers.extend(turn.map(|turn| (*place, Some(turn.number))));
            } else if let Some(claim) = claim(deeds, file, *time).or(turn.map(|_| Claim::WasInTurn)) {
                claims.push((claim, (*place, turn.or(work.open_turns().next()).map(|turn| turn.number))));
            }
        }
        let best = claims.iter().map(|(claim, _)| *claim).max();
        let mut authors = Vec::from_iter(claims.iter().filter(|one| Some(one.0) == best).map(|one| one.1));
        if authors.is_empty() {
            authors.extend(owner.map(|place| (place, None)));
        }
        authors.extend(onlookers);
        authors
    };
    Ok(files.iter().map(of_file).collect())
}

fn spans(turn: &Turn, time_usec: u64) -> bool {
    turn.began_usec <= time_usec + TICK_USEC && turn.ended_usec.is_none_or(|end| time_usec <= end + TICK_USEC)
}

fn claim(deeds: &[Deed], file: &Path, time_usec: u64) -> Option<Claim> {
    let name = file.file_name()?.to_string_lossy();
    let of_deed = |deed: &Deed| match deed {
        Deed::Edit { file: edited } => (edited == file).then_some(Claim::EditedIt),
        Deed::Command { line, from_usec, until_usec } => {
            let has_run = (*from_usec..=until_usec.saturating_add(COMMAND_SLACK_USEC))
                .contains(&(time_usec + TICK_USEC));
            has_run.then(|| if line.contains(&*name) { Claim::NamedIt } else { Claim::RanCommand })
        }
    };
    deeds.iter().filter_map(of_deed).max()
}
