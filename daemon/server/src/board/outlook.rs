//! What completes a session beyond the observations: its aim, its project, and Claude Code's own figures.

use std::collections::HashMap;
use std::sync::Arc;

use bullpen_claude::status_line::Account;
use bullpen_core::Aim;
use bullpen_dbus::project::Overview;
use bullpen_dbus::{Session, State};

use crate::wire;

#[derive(Default)]
pub struct Outlook {
    /// Of every session that ever had one, so that one which resumes is never shown without it.
    pub aims: HashMap<String, Aim>,
    /// These two are of live sessions.
    pub roots: HashMap<String, String>,
    pub accounts: HashMap<String, Account>,
    /// By root.
    pub projects: HashMap<String, Arc<Overview>>,
}

/// Among the aims, for an agent that has no conversation yet.
pub fn key_of_agent(agent: &str) -> String {
    format!("agent:{agent}")
}

impl Outlook {
    /// For an agent with no session. Its project is not watched, so a focus has no progress.
    pub fn line_at_rest(&self, agent: &str, conversation: &str) -> String {
        let line = |aim| {
            let mut session = Session::default();
            wire::aim_session(&mut session, aim, None);
            session.aim()
        };
        let aims = [&*key_of_agent(agent), conversation].map(|key| self.aims.get(key));
        aims.into_iter().flatten().map(line).find(|line| !line.is_empty()).unwrap_or_default()
    }

    pub fn complete(&mut self, session: &mut Session) {
        session.project = self.roots.get(&session.id).cloned().unwrap_or_default();
        let project = self.projects.get(&session.project).map(|project| &**project);
        wire::aim_session(session, self.aims.get(&session.id).unwrap_or(&Aim::default()), project);
        if let Some(Account { cost_usd, five_hours, seven_days }) = self.accounts.get(&session.id) {
            session.reported_cost_usd = *cost_usd;
            (session.five_hour_percent, session.five_hour_reset_usec) =
                (five_hours.used_percent, five_hours.resets_usec);
            (session.seven_day_percent, session.seven_day_reset_usec) =
                (seven_days.used_percent, seven_days.resets_usec);
        }
        if session.state == State::Ended {
            self.roots.remove(&session.id);
            self.accounts.remove(&session.id);
        }
    }
}
