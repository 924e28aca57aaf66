//! The ledger's sums, with the titles that the catalog has so far.

use std::collections::HashMap;

use bullpen_dbus::{Error, Usage};

use super::session_id;
use crate::daemon::Daemon;
use crate::index::{Scope, UsageQuery};

impl Daemon {
    /// Returns the totals and the rows.
    pub async fn usage(&self, query: UsageQuery) -> Result<(Usage, Vec<Usage>), Error> {
        self.team.reload().await?;
        let scope = query.session.as_deref().map(session_id).transpose()?.map_or(Scope::All, Scope::Session);
        let (by, models) = (query.by, self.board.models());
        let (totals, mut rows) =
            self.indexes.ledger.ask(scope, move |ledger| ledger.usage(&query, &models)).await?;
        if by.session && !by.model {
            let known =
                self.indexes.catalog.ask_briefly(Scope::AsIs, |catalog| catalog.conversations(None)).await;
            let titles: HashMap<String, String> =
                known.into_iter().flatten().map(|session| (session.id, session.title)).collect();
            rows.iter_mut().for_each(|row| row.label = titles.get(&row.session).cloned().unwrap_or_default());
        }
        Ok((totals, rows))
    }
}
