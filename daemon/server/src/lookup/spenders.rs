//! Who has used an account's limit. The account tells only a percentage, so the sessions' costs stand in for it.

use bullpen_core::Time;
use bullpen_dbus::{Error, Limit, Spender};
use bullpen_index::Scope;

use super::Sessions;

const MOST_LISTED: usize = 5;

/// The dearest first.
pub async fn spenders(sessions: &Sessions, limit: &Limit) -> Result<Vec<Spender>, Error> {
    let began = Time(Time::from_usec(limit.resets_usec).0.saturating_sub(limit.window.length_ms()));
    let models = sessions.live_state.models();
    let mut outlays =
        sessions.indexes.ledger.ask(Scope::AsIs, move |ledger| ledger.outlays(began, &models)).await?;
    let own = sessions.programs.iter().find(|program| program.account() == limit.account);
    let holder = |path| sessions.programs.owner_of(path).map(|program| program.account());
    // Accounts may share a folder of transcripts.
    let account = own.and_then(|program| holder(program.transcripts.root()));
    outlays.retain(|outlay| {
        let owner = sessions.programs.owner_of(&outlay.path).map(|program| program.account());
        outlay.cost.usd > 0.0 && owner == account
    });
    outlays.sort_by(|a, b| b.cost.usd.total_cmp(&a.cost.usd));
    let total: f64 = outlays.iter().map(|outlay| outlay.cost.usd).sum();
    let mut all = Vec::new();
    for outlay in outlays.into_iter().take(MOST_LISTED) {
        let session = sessions.find(&outlay.session).await.unwrap_or_default();
        all.push(Spender {
            account: limit.account.clone(),
            window: limit.window,
            session: outlay.session,
            name: session.name,
            title: session.title,
            cost_usd: outlay.cost.usd,
            percent: 100.0 * outlay.cost.usd / total,
        });
    }
    Ok(all)
}
