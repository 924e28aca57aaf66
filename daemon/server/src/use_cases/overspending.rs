//! Marks a session that somebody else runs when it spends past a budget. The daemon cannot stop it, so the
//! notifiers tell the user.

use std::collections::HashMap;

use bullpen_dbus::{Object, Session, SessionHost, State};

use crate::budgets::Budgets;
use crate::live_state::{LiveState, Update};

pub async fn attend(budgets: Budgets, live_state: LiveState) {
    let (mut feed, mut costs) = (live_state.feed(), HashMap::new());
    loop {
        let Update::Object(object) = feed.next().await else { continue };
        let Object::Session(Session { id, agent, state, host, cost_usd, active_usec, started_usec, .. }) =
            &*object
        else {
            continue;
        };
        if *state == State::Ended || *host == SessionHost::Bullpen {
            costs.remove(id);
            continue;
        }
        // A conversation that has only been opened gets its past cost, and has spent nothing.
        let has_worked = state.is_busy() || active_usec > started_usec;
        let has_spent =
            costs.insert(id.clone(), *cost_usd).is_some_and(|before| before < *cost_usd) && has_worked;
        let agent = live_state.agent(agent).filter(|_| has_spent);
        if has_spent && let Ok(used_up) = budgets.used_up(agent.as_ref()).await {
            live_state.set_over_budget(id, used_up.map(|budget| budget.summary()).unwrap_or_default());
        }
    }
}
