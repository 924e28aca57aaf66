//! `org.bullpen.Office1.Manager`. Its members are described in the interface XML.

use bullpen_agent::Programs;
use bullpen_base::clock::now;
use bullpen_base::{environment, supervisor};
use bullpen_dbus::MAX_PAST_SESSIONS;
use bullpen_dbus::{Ability, Dict, Error, Paths, Record, SetupPart, Status};
use bullpen_index::{Indexes, Scope};
use futures_util::future::join_all;
use tokio::time::Instant;
use zbus::object_server::SignalEmitter;

use super::client::Client;
use super::dicts;
use super::options::Options;
use crate::config::Config;
use crate::history::History;
use crate::live_state::LiveState;
use crate::lookup::{SessionFilter, Sessions};
use crate::presence::{Gaze, Presence};
use crate::queue::Queue;
use crate::switches::NotificationSwitches;
use crate::use_cases::{Doctor, Installing, Stopping};

#[derive(Clone)]
pub struct ManagerInterface {
    pub client: Client,
    pub sessions: Sessions,
    pub history: History,
    pub indexes: Indexes,
    pub live_state: LiveState,
    pub programs: Programs,
    pub config: Config,
    pub switches: NotificationSwitches,
    pub presence: Presence,
    pub queue: Queue,
    pub doctor: Doctor,
    pub installing: Installing,
    pub stopping: Stopping,
    pub paths: Paths,
    pub http_port: Option<u16>,
}

#[zbus::interface(name = "org.bullpen.Office1.Manager", introspection_docs = false)]
impl ManagerInterface {
    #[zbus(out_args("json"))]
    fn get_snapshot(&self, options: Dict) -> Result<(String,), Error> {
        let mut options = Options(options);
        let is_brief = options.take("brief")?.unwrap_or(false);
        options.finish()?;
        let mut snapshot = self.live_state.snapshot();
        if is_brief {
            snapshot.sessions.iter_mut().for_each(|session| session.last_reply.clear());
            snapshot.attention.iter_mut().for_each(|attention| attention.reply.clear());
        }
        Ok((serde_json::to_string(&snapshot).map_err(|error| Error::Failed(error.to_string()))?,))
    }

    #[zbus(out_args("status"))]
    async fn get_status(&self) -> (Dict,) {
        let setup = &self.programs.default().setup;
        let indexed = self.indexes.catalog.ask_briefly(Scope::AsIs, |catalog| catalog.counts()).await;
        let (indexed_files, indexed_unknown_lines, indexed_broken_lines) = indexed.unwrap_or_default();
        let skipped = self.live_state.skipped();
        let status = Status {
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            http_port: self.http_port.unwrap_or_default().into(),
            claude_dir: setup.home().display().to_string(),
            accounts: self
                .programs
                .iter()
                .filter(|one| one.abilities.contains(&Ability::Accounts))
                .map(|one| one.account())
                .collect(),
            unknown_fields: skipped.unknown_fields,
            unknown_lines: skipped.unknown_lines,
            broken_lines: skipped.broken_lines,
            unknown_names: skipped.unknown_names.into_iter().collect(),
            config_dir: self.paths.config.display().to_string(),
            indexed_files,
            indexed_unknown_lines,
            indexed_broken_lines,
            supervisor: supervisor::present().unwrap_or_default(),
            has_hooks: setup.has_hooks(),
            environment_fault: environment::file::read(&self.paths.environment()).err().unwrap_or_default(),
            long_turn_usec: self.config.timing().borrow().long_turn.as_micros() as u64,
            home_dir: std::env::home_dir().unwrap_or_default().display().to_string(),
        };
        (status.to_dict(),)
    }

    #[zbus(out_args("programs"))]
    async fn list_programs(&self) -> Result<(Vec<Dict>,), Error> {
        self.config.reload().await?;
        Ok(dicts(&join_all(self.programs.distinct().map(|program| program.describe())).await))
    }

    #[zbus(out_args("sessions"))]
    async fn list_sessions(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let (all, limit) = (options.take("all")?.unwrap_or(false), options.limit(1000, MAX_PAST_SESSIONS)?);
        let filter = SessionFilter { folder: options.take_folder().await?, agent: options.take("agent")? };
        options.finish()?;
        Ok(dicts(&self.sessions.list(&filter, all.then_some(limit)).await?))
    }

    #[zbus(out_args("session"))]
    async fn find_session(&self, query: String) -> Result<(Dict,), Error> {
        Ok((self.sessions.find(&query).await?.to_dict(),))
    }

    #[zbus(out_args("observations"))]
    async fn explain(&self, session: String) -> Result<(Vec<Dict>,), Error> {
        Ok(dicts(&self.sessions.explain(&session).await?))
    }

    #[zbus(out_args("events"))]
    async fn list_events(&self, options: Dict) -> Result<(Vec<Dict>,), Error> {
        let mut options = Options(options);
        let (limit, before) = (options.limit(50, 10_000)?, options.take("before")?);
        let session: Option<String> = options.take("session")?;
        options.finish()?;
        let events = self.history.ask(move |tables| tables.events(session.as_deref(), before, limit)).await;
        Ok(dicts(&events?))
    }

    #[zbus(out_args("path", "changed"))]
    async fn set_up(
        &self,
        account: String,
        part: String,
        words: Vec<String>,
    ) -> Result<(String, bool), Error> {
        self.installing.set(&account, SetupPart::from_name(&part), words).await
    }

    #[zbus(out_args("folder", "changed"))]
    async fn install_hooks(&self, program: String) -> Result<(String, bool), Error> {
        self.installing.set("", SetupPart::Hooks, vec![program]).await
    }

    #[zbus(out_args("folder", "changed"))]
    async fn uninstall_hooks(&self) -> Result<(String, bool), Error> {
        self.installing.set("", SetupPart::Hooks, Vec::new()).await
    }

    #[zbus(out_args("checks"))]
    async fn diagnose(&self) -> (Vec<Dict>,) {
        dicts(&self.doctor.diagnose().await)
    }

    #[zbus(out_args("switches"))]
    async fn get_notifications(&self) -> Result<(Dict,), Error> {
        Ok((self.switches.get().await?.to_dict(),))
    }

    async fn set_notification(&self, kind: String, on: bool) -> Result<(), Error> {
        self.switches.set(kind, on).await
    }

    fn attend(&self, options: Dict) -> Result<(), Error> {
        let mut options = Options(options);
        let mut sessions: Vec<String> = options.take("sessions")?.unwrap_or_default();
        sessions.extend(options.take::<String>("session")?);
        let inbox = options.take("inbox")?.unwrap_or(false);
        let is_present = options.take("present")?.unwrap_or(inbox || !sessions.is_empty());
        options.finish()?;
        let gaze = Gaze { sessions: sessions.clone(), inbox, last_input: is_present.then(Instant::now) };
        self.presence.set(self.client.peer()?.number, Some(gaze));
        for session in sessions.iter().filter(|_| is_present) {
            self.queue.change(session, |entry| entry.see(now()));
        }
        Ok(())
    }

    async fn stop(&self, options: Dict) -> Result<(), Error> {
        let mut options = Options(options);
        let (force, keep_agents) = (options.take("force")?, options.take("keep_agents")?);
        options.finish()?;
        if keep_agents == Some(true) {
            self.stopping.hand_over();
            return Ok(());
        }
        self.stopping.stop_everything(force == Some(true)).await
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
