//! `org.bullpen.Office1.Team`. Its members are described in the interface XML.

use crate::chat::Content;
use bullpen_agent::Programs;
use bullpen_base::folder;
use bullpen_dbus::{DEFAULT_MODE, Dict, Error, Record, Report, Run};
use bullpen_index::RunFilter;
use zbus::Connection;
use zbus::message::Header;

use super::client::Client;
use super::dicts;
use super::options::Options;
use crate::config::Config;
use crate::live_state::LiveState;
use crate::lookup::{Runs, Specialists};
use crate::roster::fields::checked_mode;
use crate::roster::{Agents, NewAgent};
use crate::use_cases::{Staffing, Start, Starting};

#[derive(Clone)]
pub struct TeamInterface {
    pub client: Client,
    pub staffing: Staffing,
    pub starting: Starting,
    pub agents: Agents,
    pub config: Config,
    pub specialists: Specialists,
    pub runs: Runs,
    pub live_state: LiveState,
    pub programs: Programs,
}

#[zbus::interface(name = "org.bullpen.Office1.Team", introspection_docs = false)]
impl TeamInterface {
    #[zbus(out_args("agents"))]
    async fn list_agents(&self) -> Result<(Vec<Dict>,), Error> {
        self.agents.reload().await?;
        Ok(dicts(&self.live_state.agents()))
    }

    #[zbus(out_args("agent"))]
    async fn find_agent(&self, query: String) -> Result<(Dict,), Error> {
        Ok((self.agents.find(&query).await?.to_dict(),))
    }

    #[zbus(out_args("agent"))]
    async fn add_agent(
        &self,
        name: String,
        folder: String,
        options: Dict,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(Dict,), Error> {
        let mut options = Options(options);
        let login = options.take_login()?;
        let prompt = options.take("prompt")?.map(|text| Content::new(text, Vec::new())).transpose()?;
        let named = match options.take::<String>("program")? {
            Some(name) => {
                self.config.reload().await?;
                let program = self.programs.named(&name.trim().to_lowercase())?;
                program.driver.find().await?;
                Some(program)
            }
            None => None,
        };
        let new = NewAgent {
            for_task: prompt.is_some(),
            name,
            folder,
            role: options.take("role")?,
            room: options.take("room")?,
            account: options.take("account")?,
            program: named.map(|program| program.name.to_owned()),
            worktree: options.take("worktree")?.unwrap_or(false),
        };
        let confirmed = options.take("confirmed")?.unwrap_or(false);
        let mode = match options.take::<String>("mode")? {
            Some(mode) if let Some(program) = named => Some(checked_mode(program, &mode, confirmed)?),
            Some(mode) => Some(checked_mode(self.programs.preferred().await, &mode, confirmed)?),
            None => None,
        };
        let start = Start {
            mode,
            model: options.take("model")?,
            prompt: prompt.map(|prompt| (prompt, login)),
            resume: options.take("resume")?,
            is_fresh: options.take("fresh")?.unwrap_or(false),
            trusts: options.take("trust")?.unwrap_or(false),
        };
        options.finish()?;
        if start.trusts
            || new.for_task
            || start.model.is_some()
            || start.mode.as_ref().is_some_and(|mode| mode != DEFAULT_MODE)
        {
            self.client.user(bus, &call).await?;
        }
        Ok((self.starting.add(new, start).await?.to_dict(),))
    }

    #[zbus(out_args("agent"))]
    async fn rename_agent(&self, who: String, name: String) -> Result<(Dict,), Error> {
        Ok((self.staffing.rename(&who, name).await?.to_dict(),))
    }

    #[zbus(out_args("agent"))]
    async fn star_agent(&self, query: String, starred: bool) -> Result<(Dict,), Error> {
        let id = self.agents.find(&query).await?.id;
        self.agents.star(id.clone(), starred).await?;
        self.find_agent(id).await
    }

    #[zbus(out_args("agent"))]
    async fn remove_agent(&self, query: String) -> Result<(Dict,), Error> {
        Ok((self.staffing.remove(&query).await?.to_dict(),))
    }

    #[zbus(out_args("problems"))]
    async fn list_problems(&self) -> Result<(Vec<Dict>,), Error> {
        self.agents.reload().await?;
        self.config.reload().await?;
        Ok(dicts(&self.live_state.snapshot().problems))
    }

    #[zbus(out_args("specialists"))]
    async fn list_specialists(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let folder = match options.take("folder")? {
            Some(folder) => Some(folder::find(folder).await?),
            None => None,
        };
        options.finish()?;
        Ok(dicts(&self.specialists.list(folder).await?))
    }

    #[zbus(out_args("runs"))]
    async fn list_runs(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let filter = RunFilter {
            session: options.take("session")?,
            specialist: options.take("specialist")?,
            id: None,
        };
        let (live, limit) = (options.take("live")?.unwrap_or(false), options.limit(100, 1000)?);
        options.finish()?;
        let runs =
            if live { self.runs.live(filter, limit).await } else { self.runs.list(filter, limit).await };
        Ok((runs?.iter().map(with_report).collect(),))
    }

    #[zbus(out_args("run"))]
    async fn find_run(&self, query: String) -> Result<(Dict,), Error> {
        Ok((with_report(&self.runs.find(&query).await?),))
    }
}

fn with_report((run, report): &(Run, Report)) -> Dict {
    run.to_dict().into_iter().chain(report.to_dict()).collect()
}
