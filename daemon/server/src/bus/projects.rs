//! `org.bullpen.Office1.Projects`. Its members are described in the interface XML.

use crate::lookup;
use bullpen_base::task::failed;
use bullpen_dbus::project::Overview;
use bullpen_dbus::{Dict, Error, Record, SetupPart};
use bullpen_project::Projects;
use zbus::Connection;
use zbus::message::Header;

use super::client::Client;
use super::options::Options;
use crate::config::Config;
use crate::live_state::LiveState;
use crate::lookup::Sessions;
use crate::use_cases::{Focusing, Installing, ObjectiveCommand};

#[derive(Clone)]
pub struct ProjectsInterface {
    pub client: Client,
    pub projects: Projects,
    pub focusing: Focusing,
    pub sessions: Sessions,
    pub live_state: LiveState,
    pub config: Config,
    pub installing: Installing,
}

#[zbus::interface(name = "org.bullpen.Office1.Projects", introspection_docs = false)]
impl ProjectsInterface {
    #[zbus(out_args("overview", "sources"))]
    async fn get(
        &self,
        folder: String,
        options: Dict,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(String, String), Error> {
        let mut options = Options(options);
        let refresh = options.take("refresh")?.unwrap_or(false);
        let (change, session): (Option<String>, Option<String>) =
            (options.take("change")?, options.take("session")?);
        options.finish()?;
        let session = match session {
            Some(query) => Some(self.sessions.find(&query).await?.id),
            None => self.session(String::new(), bus, &call).await.ok(),
        };
        let focus =
            session.and_then(|session| self.live_state.objective(&session)?.focus).map(|focus| focus.change);
        let problems = self.config.problems().await?;
        let (overview, sources) = self.projects.read(folder, refresh).await?;
        let selected =
            [focus, change.clone()].into_iter().flatten().find(|name| overview.change(name).is_some());
        let mut overview = Overview::clone(&overview);
        if let Some(name) = change.filter(|name| overview.change(name).is_none()) {
            overview
                .warnings
                .push(format!("there is no change \"{}\" to select", bullpen_core::one_line(&name)));
        }
        overview.warnings.extend(problems);
        if let Some(plans) = &mut overview.openspec
            && selected.is_some()
        {
            plans.selected = selected;
        }
        Ok((
            serde_json::to_string(&overview).map_err(failed)?,
            serde_json::to_string(&sources).map_err(failed)?,
        ))
    }

    #[zbus(out_args("digest"))]
    async fn await_change(&self, folder: String, known: u64) -> Result<u64, Error> {
        self.client.peer()?.while_here(self.projects.await_change(folder, known)).await
    }

    #[zbus(out_args("record"))]
    async fn work(
        &self,
        session: String,
        action: String,
        intent: String,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(Dict,), Error> {
        let session = self.session(session, bus, &call).await?;
        Ok((self.focusing.carry_out(&session, ObjectiveCommand::Work { action, intent }).await?.to_dict(),))
    }

    #[zbus(out_args("record"))]
    async fn focus(
        &self,
        session: String,
        action: String,
        change: String,
        task: String,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<(Dict,), Error> {
        let session = self.session(session, bus, &call).await?;
        Ok((self
            .focusing
            .carry_out(&session, ObjectiveCommand::Focus { action, change, task })
            .await?
            .to_dict(),))
    }

    #[zbus(out_args("file", "changed"))]
    async fn set_status_line(&self, words: Vec<String>) -> Result<(String, bool), Error> {
        self.installing.set("", SetupPart::StatusLine, words).await
    }

    #[zbus(out_args("paths"))]
    async fn suggest_files(&self, folder: String, typed: String) -> Result<(Vec<String>,), Error> {
        Ok((lookup::suggest_files(folder, typed).await?,))
    }

    #[zbus(out_args("paths"))]
    async fn suggest_folders(&self, typed: String) -> Result<(Vec<String>,), Error> {
        Ok((lookup::suggest_folders(typed).await?,))
    }
}

impl ProjectsInterface {
    /// The caller's own, unless one is named.
    async fn session(&self, named: String, bus: &Connection, call: &Header<'_>) -> Result<String, Error> {
        if !named.is_empty() {
            return Ok(named);
        }
        self.focusing.own_session(
            self.client
                .callers
                .session_speaker(self.client.pid(bus, call).await?, false, None)
                .await
                .as_ref(),
        )
    }
}
