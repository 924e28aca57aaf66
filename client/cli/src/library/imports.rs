//! `bullpen library import` and `update`.

use anyhow::{Result, bail, ensure};
use bullpen_dbus::Error;
use bullpen_dbus::library::Offer;

use super::LibraryView;
use crate::arguments::{Consent, Format};
use crate::output::{BOLD, absolute, paint, print, printable, printable_lines, short_path};
use crate::progress::spin;
use crate::table::Column::Text;
use crate::{host, json, table};

/// The names, and whether all are meant.
type Choice<'a> = (&'a [String], bool);

pub fn list(offers: &[Offer], format: Format) -> Result<()> {
    if format.json {
        return json::print(&json::list(offers));
    }
    let row = |one: &Offer| {
        [one.kind.as_str(), &one.name, if one.powers.is_empty() { "" } else { "yes" }, &one.description]
            .map(Into::into)
    };
    Ok(table::print(
        &[Text("KIND", 7), Text("NAME", 40), Text("NEEDS --yes", 11), Text("ABOUT", 90)],
        offers.iter().map(row),
    )?)
}

/// A path, with any `#folder`, as the daemon needs it.
pub fn whole(link: &str) -> Result<String> {
    let (path, folder) = link.split_at(link.find('#').unwrap_or(link.len()));
    let is_path = match host::remote() {
        Some(_) => matches!(path.split('/').next(), Some("." | "..")),
        None => std::path::Path::new(path).exists(),
    };
    Ok(if is_path { absolute(path.as_ref())? + folder } else { link.to_owned() })
}

pub async fn import(
    library: &LibraryView,
    url: &str,
    choice: Choice<'_>,
    preview: bool,
    consent: Consent,
    format: Format,
) -> Result<()> {
    let offers = spin("Fetching", library.client.fetch_offers(&whole(url)?)).await?;
    ensure!(!offers.is_empty(), "there is no agent, command or skill there");
    if choice == (&[], false) {
        return list(&offers, format);
    }
    let chosen = choose(&offers, choice)?;
    if !preview {
        return take(library, &chosen, &consent).await;
    }
    chosen.iter().try_for_each(|one| {
        print_whole(&[std::slice::from_ref(&one.source), &one.files].concat().join(", "), &one.text)
    })
}

pub async fn update(
    library: &LibraryView,
    choice: Choice<'_>,
    consent: Consent,
    format: Format,
) -> Result<()> {
    let all = spin("Fetching", library.client.updates()).await?;
    if format.json && choice == (&[], false) {
        return json::print(&json::list(&all));
    }
    let (updates, failures): (Vec<_>, Vec<_>) = all.into_iter().partition(|one| one.error.is_empty());
    failures.iter().for_each(|one| {
        eprintln!("warning: {}", printable(&format!("{}: {}", short_path(&one.path), one.error)))
    });
    match choice {
        ([], _) if updates.is_empty() => Ok(print("There are no updates.")?),
        ([], false) => updates.iter().try_for_each(|one| {
            print_whole(
                &format!(
                    "{} {}{}",
                    one.kind,
                    one.name,
                    if one.is_edited { ", which you have edited" } else { "" }
                ),
                &one.diff,
            )
        }),
        _ => take(library, &choose(&updates, choice)?, &consent).await,
    }
}

fn print_whole(heading: &str, text: &str) -> Result<()> {
    Ok(print(format_args!("{}\n{}", paint(&printable(heading), BOLD), printable_lines(text)))?)
}

/// By name, or by the path in the repository.
fn choose<'a>(offers: &'a [Offer], (names, all): Choice<'_>) -> Result<Vec<&'a Offer>> {
    let fits = |offer: &Offer, name: &String| [&offer.name, &offer.source].contains(&name);
    if let Some(unknown) = names.iter().find(|name| offers.iter().all(|offer| !fits(offer, name))) {
        bail!("there is nothing to take for {unknown}; leave out the names to see what there is");
    }
    Ok(offers.iter().filter(|offer| all || names.iter().any(|name| fits(offer, name))).collect())
}

/// Nothing is copied until all that needs it is confirmed.
async fn take(library: &LibraryView, offers: &[&Offer], consent: &Consent) -> Result<()> {
    let powerful = Vec::from_iter(offers.iter().filter(|offer| !offer.powers.is_empty() && !consent.yes));
    powerful
        .iter()
        .try_for_each(|offer| print_whole(&format!("{} brings:", offer.name), &offer.powers.join("\n")))?;
    ensure!(
        powerful.is_empty(),
        "those lines let it run commands or act without asking; confirm them with --yes"
    );
    let mut conflicts = Vec::new();
    let action = jiff::Timestamp::now().as_microsecond().to_string();
    let (offers, clashes) = without_clashes(offers);
    for Offer { url, commit, source, path, .. } in offers {
        let options = library.target().with("confirmed", consent.yes).with("overwrite", consent.force);
        let options = options.with("action", action.clone());
        match library
            .client
            .import(
                url,
                commit,
                source,
                options.with_some("path", Some(path.clone()).filter(|path| !path.is_empty())),
            )
            .await
        {
            Err(Error::Conflict(conflict)) => conflicts.push(conflict),
            outcome => print(printable(&format!("Wrote {}.", short_path(&outcome?))))?,
        }
    }
    if consent.force {
        print(format_args!("`{} library restore {action}` undoes all of that.", host::program()))?;
    }
    let conflicts = (!conflicts.is_empty()).then(|| format!("{}; --force overwrites", conflicts.join("; ")));
    let faults = Vec::from_iter(clashes.into_iter().chain(conflicts));
    ensure!(faults.is_empty(), "{}", faults.join("; "));
    Ok(())
}

/// Offers that would be written to one place are all left out, and a message names them.
fn without_clashes<'a>(offers: &[&'a Offer]) -> (Vec<&'a Offer>, Vec<String>) {
    let (mut alone, mut clashes) = (Vec::new(), Vec::new());
    for offer in offers {
        let rivals = offers
            .iter()
            .filter(|other| (other.kind, &other.name, &other.path) == (offer.kind, &offer.name, &offer.path));
        match &Vec::from_iter(rivals.map(|rival| &*rival.source))[..] {
            [_] => alone.push(*offer),
            sources @ [first, ..] if *first == offer.source => clashes.push(format!(
                "the source has the {} {} at {}: import one of them by that path",
                offer.kind,
                offer.name,
                sources.join(" and at ")
            )),
            _ => {}
        }
    }
    (alone, clashes)
}
