//! `bullpen events`.

use anyhow::Result;
use bullpen_dbus::EventKind;
use bullpen_dbus::{Change, Client, Event, Options};

use crate::arguments::{Events, Format};
use crate::host::through_restarts;
use crate::json;
use crate::output::{fit, local_time, paint, print, printable, short_id, state_style};

/// Fixed, since lines that are yet to come cannot be measured.
const NAME_COLUMNS: usize = 16;
/// Of those between one connection and the next.
const MOST_MISSED: u32 = 10_000;

pub async fn list(client: &Client, options: Events) -> Result<()> {
    let session = match &options.session {
        Some(query) => Some(client.find_session(query).await?.id),
        None => None,
    };
    let query = |limit: u32| Options::default().with("limit", limit).with_some("session", session.clone());
    if !options.follow {
        return match client.events(query(options.limit)).await? {
            past if options.format.json => json::print(&json::list(&past)),
            past if past.is_empty() => Ok(print("No events yet.")?),
            past => Ok(past.iter().try_for_each(|event| print_line(event, options.format))?),
        };
    }
    let (mut limit, mut printed) = (options.limit, 0);
    through_restarts(client.clone(), async |client| {
        // Subscribing comes first, so that no event falls between the past ones and the new.
        let mut mirror = client.mirror().await?;
        // At least the latest, since the next connection goes on from there.
        let past = mirror.during(client.events(query(limit.max(1)))).await?;
        past.iter()
            .take(limit as usize)
            .filter(|event| event.id > printed)
            .try_for_each(|event| print_line(event, options.format))?;
        (limit, printed) = (MOST_MISSED, past.last().map_or(0, |event| event.id));
        loop {
            match mirror.next().await {
                Some(Change::Event(event)) if event.id > printed => {
                    printed = event.id;
                    if session.as_ref().is_none_or(|id| *id == event.session) {
                        print_line(&event, options.format)?;
                    }
                }
                Some(Change::Stopping) | None => return Ok(None),
                Some(_) => {}
            }
        }
    })
    .await
}

fn print_line(event: &Event, format: Format) -> std::io::Result<()> {
    if format.json {
        return print(json::record(event));
    }
    let time = local_time(event.time_usec, "%b %d %T");
    let what = match event.kind {
        EventKind::State => paint(&fit(event.state.as_str(), 8), state_style(event.state)),
        kind => fit(kind.as_str(), 8),
    };
    let (id, name) = (short_id(&event.session), fit(&event.name, NAME_COLUMNS));
    print(format!("{time}  {id}  {name}  {what}  {}", printable(&event.detail)).trim_end())
}
