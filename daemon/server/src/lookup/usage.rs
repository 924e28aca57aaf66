//! The ledger's sums, with the titles that the catalog has so far.

use std::collections::HashMap;
use std::sync::Arc;

use bullpen_agent::Programs;
use bullpen_agent::models::Models;
use bullpen_base::id::session_id;
use bullpen_dbus::{Error, Usage};
use bullpen_index::{Indexes, Scope, UsageQuery};

/// Returns the totals and the rows.
pub async fn usage(
    indexes: &Indexes,
    models: Arc<Models>,
    programs: Programs,
    query: UsageQuery,
) -> Result<(Usage, Vec<Usage>), Error> {
    let scope = query.session.as_deref().map(session_id).transpose()?.map_or(Scope::All, Scope::Session);
    let by = query.by;
    let (totals, mut rows) =
        indexes.ledger.ask(scope, move |ledger| ledger.usage(&query, &models, &programs)).await?;
    if by.session && !by.model {
        let known = indexes.catalog.ask_briefly(Scope::AsIs, |catalog| catalog.conversations(None)).await;
        let titles: HashMap<String, String> =
            known.into_iter().flatten().map(|session| (session.id, session.title)).collect();
        for row in &mut rows {
            row.label = titles.get(&row.session).cloned().unwrap_or_default();
        }
    }
    Ok((totals, rows))
}
