//! `org.bullpen.Office1.Manager`. Its members are described in the interface XML.

use std::path::Path;

use bullpen_claude::plugin;
use bullpen_dbus::{Dict, Error, Record, Status};
use zbus::object_server::SignalEmitter;

use super::client::Client;
use super::dicts;
use super::options::Options;
use crate::daemon::{Daemon, failed, off_thread};
use crate::index::Scope;
use crate::lookup::{MAX_PAST_SESSIONS, SessionFilter};
use crate::presence::Attention;
use crate::service::Supervisor;

pub struct Manager(pub Daemon, pub Client);

#[zbus::interface(name = "org.bullpen.Office1.Manager", introspection_docs = false)]
impl Manager {
    #[zbus(out_args("status"))]
    async fn get_status(&self) -> (Dict,) {
        let daemon = &self.0;
        let indexed = daemon.indexes.catalog.ask_briefly(Scope::AsIs, |catalog| catalog.counts()).await;
        let (indexed_files, indexed_unknown_lines, indexed_broken_lines) = indexed.unwrap_or_default();
        let skipped = daemon.board.skipped();
        let status = Status {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            http_port: daemon.http_port.unwrap_or_default().into(),
            claude_dir: daemon.claude.path().display().to_string(),
            unknown_fields: skipped.unknown_fields,
            unknown_lines: skipped.unknown_lines,
            broken_lines: skipped.broken_lines,
            unknown_names: skipped.unknown_names.into_iter().collect(),
            config_dir: daemon.team.folder().display().to_string(),
            indexed_files,
            indexed_unknown_lines,
            indexed_broken_lines,
            supervisor: Supervisor::present().map(Supervisor::name).unwrap_or_default(),
            has_hooks: plugin::is_installed(&daemon.claude.plugin()),
            environment_fault: crate::environment::file::read(&daemon.paths.environment())
                .err()
                .unwrap_or_default(),
            long_turn_usec: daemon.team.timing().borrow().long_turn.as_micros() as u64,
            home_dir: std::env::home_dir().unwrap_or_default().display().to_string(),
        };
        (status.to_dict(),)
    }

    #[zbus(out_args("sessions"))]
    async fn list_sessions(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let (all, limit) = (options.take("all")?.unwrap_or(false), options.limit(1000, MAX_PAST_SESSIONS)?);
        let filter = SessionFilter { folder: options.take_folder().await?, agent: options.take("agent")? };
        options.finish()?;
        Ok(dicts(&self.0.sessions(&filter, all.then_some(limit)).await?))
    }

    #[zbus(out_args("session"))]
    async fn find_session(&self, query: String) -> Result<(Dict,), Error> {
        Ok((self.0.find_session(&query).await?.to_dict(),))
    }

    #[zbus(out_args("observations"))]
    async fn explain(&self, session: String) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&self.0.explain(&session).await?))
    }

    #[zbus(out_args("events"))]
    async fn list_events(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let (limit, before) = (options.limit(50, 10_000)?, options.take("before")?);
        let session: Option<String> = options.take("session")?;
        options.finish()?;
        let events = self.0.store.run(move |store| store.events(session.as_deref(), before, limit)).await;
        Ok(dicts(&events.map_err(failed)?))
    }

    #[zbus(out_args("folder", "changed"))]
    async fn install_hooks(&self, program: String) -> Result<(String, bool), Error> {
        super::check_program(&program)?;
        self.change_plugin(move |folder| plugin::install(folder, &program)).await
    }

    #[zbus(out_args("folder", "changed"))]
    async fn uninstall_hooks(&self) -> Result<(String, bool), Error> {
        self.change_plugin(plugin::uninstall).await
    }

    #[zbus(out_args("checks"))]
    async fn diagnose(&self) -> (Vec<Dict>,) {
        dicts(&self.0.diagnose().await)
    }

    #[zbus(out_args("switches"))]
    async fn get_notifications(&self) -> Result<(Dict,), Error> {
        Ok((self.0.team.switches().await?.to_dict(),))
    }

    async fn set_notification(&self, kind: String, on: bool) -> Result<(), Error> {
        self.0.team.set_switch(kind, on).await
    }

    fn attend(&self, options: Dict) -> Result<(), Error> {
        let mut options = Options(options);
        let attention =
            Attention { session: options.take("session")?, inbox: options.take("inbox")?.unwrap_or(false) };
        options.finish()?;
        self.0.presence.set(self.1.peer()?.number, Some(attention));
        Ok(())
    }

    async fn stop(&self, options: Dict) -> Result<(), Error> {
        let mut options = Options(options);
        let (force, keep_agents) = (options.take("force")?, options.take("keep_agents")?);
        options.finish()?;
        if keep_agents != Some(true) {
            if force != Some(true) {
                self.0.check_terminals_at_rest()?;
            }
            self.0.stop_all_chats(force == Some(true)).await?;
            self.0.close_terminals().await?;
            // A full disk is no reason to go on running.
            let _ = std::fs::File::create(self.0.paths.stop_mark());
        }
        self.0.stop.notify_one();
        Ok(())
    }

    #[zbus(signal)]
    pub async fn hook(
        emitter: &SignalEmitter<'_>,
        event: &str,
        session_id: &str,
        payload: &str,
    ) -> zbus::Result<()>;

    #[zbus(signal)]
    pub async fn event(emitter: &SignalEmitter<'_>, event: Dict) -> zbus::Result<()>;

    #[zbus(signal)]
    pub async fn stopping(emitter: &SignalEmitter<'_>) -> zbus::Result<()>;
}

impl Manager {
    async fn change_plugin(
        &self,
        change: impl FnOnce(&Path) -> std::io::Result<bool> + Send + 'static,
    ) -> Result<(String, bool), Error> {
        let folder = self.0.claude.plugin();
        let shown = folder.display().to_string();
        match off_thread(move || change(&folder)).await? {
            Ok(changed) => Ok((shown, changed)),
            Err(error) => Err(Error::Failed(format!("cannot change {shown}: {error}"))),
        }
    }
}
