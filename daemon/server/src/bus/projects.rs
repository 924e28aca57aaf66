//! `org.bullpen.Office1.Projects`. Its members are described in the interface XML.

use bullpen_dbus::project::Overview;
use bullpen_dbus::{Dict, Error, Record};
use zbus::Connection;
use zbus::message::Header;

use super::client::Client;
use super::options::Options;
use crate::aim::Wish;
use crate::daemon::{Daemon, failed, off_thread};

pub struct Projects(pub Daemon, pub Client);

#[zbus::interface(name = "org.bullpen.Office1.Projects", introspection_docs = false)]
impl Projects {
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
            Some(query) => Some(self.0.find_session(&query).await?.id),
            None => self.session(String::new(), bus, &call).await.ok(),
        };
        let focus = session.and_then(|session| self.0.board.aim(&session)?.focus).map(|focus| focus.change);
        let problems = self.0.team.config_problems().await?;
        let (overview, sources) = self.0.projects.read(folder, refresh).await?;
        let selected =
            [focus, change.clone()].into_iter().flatten().find(|name| overview.change(name).is_some());
        let mut overview = Overview::clone(&overview);
        if let Some(name) = change.filter(|name| overview.change(name).is_none()) {
            overview
                .warnings
                .push(format!("there is no change \"{}\" to select", bullpen_core::one_line(&name)));
        }
        overview.warnings.extend(problems);
        overview
            .openspec
            .iter_mut()
            .for_each(|plans| plans.selected = selected.clone().or(plans.selected.take()));
        Ok((
            serde_json::to_string(&overview).map_err(failed)?,
            serde_json::to_string(&sources).map_err(failed)?,
        ))
    }

    #[zbus(out_args("digest"))]
    async fn await_change(&self, folder: String, known: u64) -> Result<u64, Error> {
        self.1.peer()?.while_here(self.0.projects.await_change(folder, known)).await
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
        Ok((self.0.grant(&session, Wish::Work { action, intent }).await?.to_dict(),))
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
        Ok((self.0.grant(&session, Wish::Focus { action, change, task }).await?.to_dict(),))
    }

    #[zbus(out_args("file", "changed"))]
    async fn set_status_line(&self, words: Vec<String>) -> Result<(String, bool), Error> {
        words.first().map(|program| super::check_program(program)).transpose()?;
        let (aims, file) = (self.0.aims.clone(), self.0.claude.settings());
        let shown = file.display().to_string();
        match off_thread(move || aims.set_status_line(&file, &words)).await? {
            Ok(changed) => Ok((shown, changed)),
            Err(error) => Err(Error::Failed(format!("cannot change {shown}: {error:#}"))),
        }
    }
}

impl Projects {
    /// The caller's own, unless one is named.
    async fn session(&self, named: String, bus: &Connection, call: &Header<'_>) -> Result<String, Error> {
        if !named.is_empty() {
            return Ok(named);
        }
        self.0.own_session(self.0.session_speaker(self.1.pid(bus, call).await?, false).await.as_ref())
    }
}
