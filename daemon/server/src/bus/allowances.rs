//! `org.bullpen.Office1.Allowances`. Its members are described in the interface XML.

use bullpen_dbus::{Ability, Dict, Error, Record};

use super::dicts;
use crate::budgets::Budgets;
use crate::config::Config;
use crate::limits::Limits;
use crate::lookup::{self, Sessions};
use crate::roster::Agents;

#[derive(Clone)]
pub struct AllowancesInterface {
    pub limits: Limits,
    pub budgets: Budgets,
    pub agents: Agents,
    pub sessions: Sessions,
    pub config: Config,
}

#[zbus::interface(name = "org.bullpen.Office1.Allowances", introspection_docs = false)]
impl AllowancesInterface {
    #[zbus(out_args("limits", "spenders"))]
    async fn list_limits(&self) -> Result<(Vec<Dict>, Vec<Dict>), Error> {
        let (limits, mut spenders) = (self.limits.list(), Vec::new());
        for limit in &limits {
            spenders.extend(lookup::spenders(&self.sessions, limit).await?);
        }
        Ok((dicts(&limits).0, dicts(&spenders).0))
    }

    #[zbus(out_args("budgets"))]
    async fn list_budgets(&self) -> Result<(Vec<Dict>,), Error> {
        self.config.reload().await?;
        Ok(dicts(&self.budgets.list().await?))
    }

    #[zbus(out_args("budget"))]
    async fn set_budget(&self, agent: String, usd: f64) -> Result<(Dict,), Error> {
        let agent = self.agents.find(&agent).await?;
        if usd > 0.0 {
            self.sessions.programs.named(&agent.program)?.require(Ability::Usage)?;
        }
        Ok((self.budgets.set(&agent, usd).await?.to_dict(),))
    }
}
