//! What completes a session beyond the observations: its objective, its project, its place in the attention
//! queue, and its program's own figures.

use std::collections::HashMap;
use std::sync::Arc;

use bullpen_agent::discovery::{Limit, Limits};
use bullpen_core::Objective;
use bullpen_dbus::project::Overview;
use bullpen_dbus::{Session, State};

use crate::wire::{self, Standing};

#[derive(Default)]
pub struct Extras {
    /// Every session that ever had an objective is here, so that a resumed session is never shown without its own.
    pub objectives: HashMap<String, Objective>,
    /// The root of each live session's project.
    pub roots: HashMap<String, String>,
    pub reported_costs: HashMap<String, f64>,
    pub limits: HashMap<String, Limits>,
    pub standings: HashMap<String, Standing>,
    /// The budget that each has gone past.
    pub over_budget: HashMap<String, String>,
    /// By root.
    pub projects: HashMap<String, Arc<Overview>>,
}

impl Extras {
    /// For an agent with no session. Its project is not watched, so a focus has no progress.
    pub fn line_at_rest(&self, agent: &str, conversation: &str) -> String {
        let line = |objective| {
            let mut session = Session::default();
            wire::apply_objective(&mut session, objective, None);
            session.aim()
        };
        let objectives = [&*Objective::key_of_agent(agent), conversation].map(|key| self.objectives.get(key));
        objectives.into_iter().flatten().map(line).find(|line| !line.is_empty()).unwrap_or_default()
    }

    pub fn complete(&mut self, session: &mut Session) {
        session.project = self.roots.get(&session.id).cloned().unwrap_or_default();
        let project = self.projects.get(&session.project).map(|project| &**project);
        wire::apply_objective(
            session,
            self.objectives.get(&session.id).unwrap_or(&Objective::default()),
            project,
        );
        if let Some(cost_usd) = self.reported_costs.get(&session.id) {
            (session.has_reported, session.reported_cost_usd) = (true, *cost_usd);
        }
        if let Some(Limits { five_hours, seven_days }) = self.limits.get(&session.id) {
            let figures =
                |limit: &Option<Limit>| limit.map_or((0.0, 0), |one| (one.used_percent, one.resets_usec));
            (session.five_hour_percent, session.five_hour_reset_usec) = figures(five_hours);
            (session.seven_day_percent, session.seven_day_reset_usec) = figures(seven_days);
        }
        self.standings.get(&session.id).inspect(|standing| standing.apply(session));
        session.over_budget = self.over_budget.get(&session.id).cloned().unwrap_or_default();
        if session.state == State::Ended {
            self.roots.remove(&session.id);
            self.reported_costs.remove(&session.id);
            self.limits.remove(&session.id);
            self.standings.remove(&session.id);
            self.over_budget.remove(&session.id);
        }
    }
}
