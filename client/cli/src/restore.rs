//! `bullpen restore`.

use anyhow::{Result, ensure};
use bullpen_dbus::{Attention, Need, Revival};

use crate::arguments::Restore;
use crate::host::{Patient, program};
use crate::output::{clock_time, describe, print, printable, short_id, short_path};
use crate::table::Column::Text;
use crate::{json, table, terminals};

pub async fn restore(Restore { mut who, list, dismiss, format }: Restore) -> Result<()> {
    // Each may take some seconds to start.
    let client = Patient::default().client().await?;
    let lost = Vec::from_iter(client.mirror().await?.snapshot().restorable().cloned());
    if lost.is_empty() && who.is_empty() && !format.json {
        return Ok(print("There is nothing to restore.")?);
    }
    if list {
        return if format.json { json::print(&json::list(&lost)) } else { print_list(&lost) };
    }
    if who.is_empty() {
        who.extend(lost.iter().map(|one| one.session.clone()));
    }
    if dismiss {
        client.give_up_restoring(&who).await?;
        return Ok(print("They are no longer offered. Their conversations stay in the history.")?);
    }

    let (mut restored, is_alone) = (Vec::new(), who.len() == 1);
    for who in &who {
        match client.restore(who, terminals::with_environment()).await {
            Ok(one) if format.json => restored.push(one),
            Ok(one) => {
                print(printable(&report(&one)))?;
                restored.push(one);
            }
            Err(error) if is_alone => return Err(error.into()),
            Err(error) => {
                let name = lost.iter().find(|one| one.session == *who).map_or(who, |one| &one.name);
                eprintln!("{}", printable(&format!("Cannot restore {name}: {}", describe(&error.into()))));
            }
        }
    }
    if format.json {
        json::print(&json::list(&restored))?;
    } else if !restored.is_empty() {
        print("Nothing was sent to any model.")?;
    }
    ensure!(
        restored.len() == who.len(),
        "{} of {} could not be restored",
        who.len() - restored.len(),
        who.len()
    );
    Ok(())
}

fn report(Attention { name, session, kind, restores_as, .. }: &Attention) -> String {
    let (bullpen, id) = (program(), short_id(session));
    let retry = if *kind == Need::Interrupted {
        format!(" Its turn was cut off; `{bullpen} retry {id}` goes on.")
    } else {
        String::new()
    };
    match restores_as {
        Revival::Chat => format!("{name} is back in chat.{retry}"),
        Revival::Terminal => format!("{name} is back in a terminal; `{bullpen} go {id}` enters it.{retry}"),
        Revival::Unknown => format!("{name} is open already."),
    }
}

fn print_list(lost: &[Attention]) -> Result<()> {
    let columns = [
        Text("ID", 8),
        Text("NAME", 24),
        Text("AS", 8),
        Text("CUT OFF", 16),
        Text("FOLDER", 40),
        Text("TITLE", 50),
    ];
    let rows = lost.iter().map(|one| {
        let cut = if one.kind == Need::Interrupted { clock_time(one.since_usec) } else { String::new() };
        [
            short_id(&one.session),
            one.name.clone(),
            one.restores_as.into(),
            cut,
            short_path(&one.folder),
            one.title.clone(),
        ]
        .map(Into::into)
    });
    Ok(table::print(&columns, rows)?)
}
