//! `bullpen attention`, `seen`, `snooze` and `retry`.

use anyhow::Result;
use bullpen_dbus::{Attention, Client, Need, Options, Revival, counted, time_since};

use crate::arguments::{self, Retry, Seen, Snooze};
use crate::host::program;
use crate::output::{DIM, clock_time, need_style, paint, print, printable, short_id};
use crate::table::Column::{Number, Text};
use crate::table::{self, Cell};
use crate::{json, send};

pub async fn list(client: &Client, arguments::Attention { all, format }: arguments::Attention) -> Result<()> {
    let mut queue =
        client.attention(Options::default().with("snoozed", true).with("restorable", true)).await?;
    let lost = queue.iter().filter(|one| one.restores_as != Revival::Unknown).count() as u64;
    queue.retain(|one| one.kind != Need::Unknown);
    let snoozed = queue.extract_if(.., |one| !all && one.snoozed_until_usec > 0).count();
    if format.json {
        return json::print(&json::list(&queue));
    }
    let row = |one: &Attention| {
        let snooze = (one.snoozed_until_usec > 0)
            .then(|| format!("(snoozed until {}) ", clock_time(one.snoozed_until_usec)));
        let cut =
            (one.kind == Need::Interrupted).then(|| format!("Cut off at {}: ", clock_time(one.since_usec)));
        [
            short_id(if one.request.is_empty() { &one.session } else { &one.request }).into(),
            (&one.name).into(),
            Cell(one.kind.to_string(), need_style(one.need())),
            time_since(one.since_usec).into(),
            format!("{}{}{}", snooze.unwrap_or_default(), cut.unwrap_or_default(), one.summary).into(),
        ]
    };
    match queue.is_empty() {
        true => print("Nobody needs you.")?,
        false => {
            let columns =
                [Text("ID", 8), Text("NAME", 24), Text("NEEDS", 11), Number("FOR"), Text("ABOUT", 90)];
            table::print(&columns, queue.iter().map(row))?;
        }
    }
    let is_limited = queue.iter().any(|one| one.limited_until_usec > 0);
    let deliveries = if is_limited { client.mirror().await?.snapshot().deliveries } else { Vec::new() };
    let bullpen = program();
    let mut hints = Vec::new();
    for Attention { session, name, limited_until_usec, .. } in
        queue.iter().filter(|one| one.limited_until_usec > 0)
    {
        let until = format!("{name} has hit a limit until {}", clock_time(*limited_until_usec));
        hints.push(match deliveries.iter().any(|one| one.session == *session && one.due_usec > 0) {
            true => format!("{until}, and goes on then."),
            false => format!("{until}; `{bullpen} retry {} --at-reset` goes on then.", short_id(session)),
        });
    }
    hints
        .extend((lost > 0).then(|| format!("`{bullpen} restore` brings back {}.", counted(lost, "session"))));
    hints
        .extend((snoozed > 0).then(|| format!("{snoozed} snoozed; `{bullpen} attention --all` lists them.")));
    Ok(hints.iter().try_for_each(|hint| print(paint(&printable(hint), DIM)))?)
}

pub async fn seen(client: &Client, Seen { who, all, undo, format }: Seen) -> Result<()> {
    let changed = client.mark_seen(&who, Options::default().with("all", all).with("undo", undo)).await?;
    if format.json {
        return json::print(&json::list(&changed));
    }
    let names = Vec::from_iter(changed.iter().map(|one| format!("{} ({})", one.name, one.kind))).join(", ");
    Ok(print(printable(&match (changed.is_empty(), undo) {
        (false, false) => format!("Seen: {names}."),
        (false, true) => format!("Back in the queue: {names}."),
        (true, false) => "There was nothing unseen. A request stays until it is answered.".to_owned(),
        (true, true) => "There was nothing to put back.".to_owned(),
    }))?)
}

pub async fn snooze(client: &Client, Snooze { who, duration, format }: Snooze) -> Result<()> {
    let snoozed = client.snooze(&who, duration.as_micros().try_into().unwrap_or(u64::MAX)).await?;
    if format.json {
        return json::print(&json::record(&snoozed));
    }
    let until = clock_time(snoozed.snoozed_until_usec);
    Ok(print(printable(&format!("{} is snoozed until {until}, unless it has something new.", snoozed.name)))?)
}

pub async fn retry(client: &Client, Retry { who, at_reset, format }: Retry) -> Result<()> {
    let deliveries = client.retry(&who, send::with_login().with("at_reset", at_reset)).await?;
    if format.json {
        return json::print(&json::list(&deliveries));
    }
    for (place, delivery) in deliveries.iter().enumerate() {
        let (when, id) = (clock_time(delivery.due_usec), short_id(&delivery.id));
        let cancel = format!("`{} outbox discard {id}` cancels that", program());
        print(match (delivery.due_usec, place) {
            (0, _) => format!("Told the session {} to go on.", short_id(&delivery.session)),
            (_, 0) => format!("It goes on at {when}, when its limit resets; {cancel}."),
            _ => format!("If its limit still holds, it goes on at {when}; {cancel}."),
        })?;
    }
    Ok(())
}
