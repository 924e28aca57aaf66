//! The catalog's hits, with each message once.

use bullpen_dbus::{Error, Hit};
use bullpen_index::{Indexes, Scope};

/// `query` is the [`bullpen_index::search_query`] for `words`. A conversation that was moved to the background begins
/// there with a copy of itself, and the hit in the copy is the one that leads to the rest.
pub async fn search(indexes: &Indexes, words: String, query: String, limit: u32) -> Result<Vec<Hit>, Error> {
    let hits = indexes.catalog.ask(Scope::All, move |catalog| catalog.search(&words, &query, limit)).await?;
    let moves = indexes.ledger.ask(Scope::AsIs, |ledger| ledger.continuations()).await?;
    let has_copy = |hit: &Hit| {
        let latest = moves.latest(&hit.session);
        latest != hit.session
            && hits.iter().any(|other| {
                other.session == latest && (other.time_usec, other.role) == (hit.time_usec, hit.role)
            })
    };
    Ok(hits.iter().filter(|hit| !has_copy(hit)).cloned().collect())
}
