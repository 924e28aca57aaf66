//! Finding what the user means by a name, or by the start of an id.

use bullpen_dbus::Error;

pub type Fits<'a, T> = &'a (dyn Fn(&T) -> bool + Sync);

/// The one candidate that fits the first of the `tiers` that any does.
pub fn choose<'a, T>(
    query: &str,
    kind: &str,
    candidates: &'a [T],
    tiers: &[Fits<'_, T>],
) -> Result<Option<&'a T>, Error> {
    if query.is_empty() {
        return Err(Error::InvalidArgument(format!("name one of the {kind} by its id or its name")));
    }
    let mut fitting = tiers.iter().map(|fits| candidates.iter().filter(|one| fits(one)).collect::<Vec<_>>());
    match fitting.find(|tier| !tier.is_empty()).as_deref() {
        None => Ok(None),
        Some([only]) => Ok(Some(only)),
        Some(several) => {
            Err(Error::Ambiguous(format!("\"{query}\" fits {} {kind}; give more of the id", several.len())))
        }
    }
}

/// The start of an id counts, and so do its last eight characters, which is how one that begins with the time is shown.
pub fn is_short_for(query: &str, id: &str) -> bool {
    id.starts_with(query) || (query.len() == 8 && id.ends_with(query))
}
