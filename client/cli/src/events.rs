//! `bullpen events`.

use anyhow::{Result, bail};
use bullpen_dbus::{Change, Client, Event, Mirror, Options};

use crate::arguments::{Events, Format};
use crate::json;
use crate::output::{fit, local_time, paint, print, printable, short_id, state_style};

/// Fixed, since lines that are yet to come cannot be measured.
const NAME_COLUMNS: usize = 16;

pub async fn list(client: &Client, options: Events) -> Result<()> {
    let session = match &options.session {
        Some(query) => Some(client.find_session(query).await?.id),
        None => None,
    };
    let query = Options::default().with("limit", options.limit).with_some("session", session.clone());

    // Subscribing comes first, so that no event falls between the past ones and the new.
    let mut mirror = if options.follow { Some(Mirror::open(&client.0).await?) } else { None };
    let past = client.events(query);
    let past = match &mut mirror {
        Some(mirror) => mirror.during(past).await,
        None => past.await,
    }?;

    if options.format.json && !options.follow {
        return json::print(&json::list(&past));
    }
    if past.is_empty() && !options.follow {
        return Ok(print("No events yet.")?);
    }
    past.iter().try_for_each(|event| print_line(event, options.format))?;
    let Some(mut mirror) = mirror else { return Ok(()) };
    let printed = past.last().map_or(0, |event| event.id);
    loop {
        match mirror.next().await {
            Some(Change::Event(event)) if event.id > printed => {
                if session.as_ref().is_none_or(|id| *id == event.session) {
                    print_line(&event, options.format)?;
                }
            }
            Some(Change::Stopping) => return Ok(()),
            Some(_) => {}
            None => bail!("lost the daemon"),
        }
    }
}

fn print_line(event: &Event, format: Format) -> std::io::Result<()> {
    if format.json {
        return print(json::record(event));
    }
    let time = local_time(event.time_usec, "%b %d %T");
    let what = match event.kind.as_str() {
        "state" => paint(&fit(event.state.as_str(), 8), state_style(event.state)),
        kind => fit(kind, 8),
    };
    let (id, name) = (short_id(&event.session), fit(&event.name, NAME_COLUMNS));
    print(format!("{time}  {id}  {name}  {what}  {}", printable(&event.detail)).trim_end())
}
