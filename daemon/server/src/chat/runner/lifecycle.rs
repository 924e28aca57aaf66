//! A chat's process: how it starts, is found again, and ends.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use bullpen_agent::Executable;
use bullpen_agent::discovery::LiveProcess;
use bullpen_agent::driver::{ChatLaunch, Control, Greeting, Standing, TurnEnd};
use bullpen_base::clock::{now, now_usec};
use bullpen_base::id::{new_id, session_id};
use bullpen_base::process;
use bullpen_base::task::{failed, off_thread};
use bullpen_dbus::{Ability, DeliveryState, Error};
use bullpen_keeper::{Exit, Folder};
use rustix::process::Signal;
use tokio::time::Instant;

use super::{Runner, warn};
use crate::chat::child::{Child, STOPPED};
use crate::chat::record::{Crash, Record};
use crate::chat::{Footing, Target, detached, outbox};
use crate::supervise;

/// For an interrupted turn to be written down before its process is ended.
const WIND_DOWN: Duration = Duration::from_secs(2);
const BEHIND_CUT_TURN: &str = "the turn before it was cut off, so it was held back";
const POLL: Duration = Duration::from_millis(20);

impl Runner {
    pub(super) async fn adopt(&mut self) -> Result<(), Error> {
        let folder = self.keeper_folder();
        match Child::open(folder.clone(), &self.program, &self.record().cwd(), &self.context).await {
            Ok(child) => self.child = Some(child),
            // There is none, or its daemon died before it had started.
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.settle_all(None, None).await;
                supervise::remove(&folder);
                return self.update(|record| record.running = None).await;
            }
            Err(error) => {
                return Err(Error::Failed(format!(
                    "cannot adopt the agent in {}: {error}",
                    folder.0.display()
                )));
            }
        }
        self.read_until(Executable::PATIENCE, |child| !child.kept.is_behind()).await;
        if self.child.as_ref().is_some_and(|child| child.kept.is_over()) {
            self.bury().await;
        } else if self.child.as_ref().is_some_and(|child| !child.protocol.is_open()) {
            // Its daemon died in the middle of the handshake.
            self.close().await;
        }
        Ok(())
    }

    pub(super) async fn ensure_running(&mut self) -> Result<(), Error> {
        if let Some(child) = &self.child {
            let is_going = child.kept.is_over() || child.kept.was_told_to_end();
            let mut is_outdated = child.settings.instructions != self.wanted_settings().instructions;
            if child.settings.is_restricted && !is_going {
                // A folder that had no configuration may have some now, or may have been trusted. The process
                // does not read the folder, so it has to be told of a rule that was taken back there.
                let standing = self.trust.standing(&self.record().cwd()).await?;
                is_outdated |= !matches!(standing, Standing::Bare { .. });
                self.control(Control::Rules(standing.own_rules())).await?;
            }
            if !is_going && (!is_outdated || self.has_work().await) {
                return self.fit_gate().await;
            }
            self.close().await;
        }
        if self.context.is_hollow(&self.record().session).await {
            self.update(|record| record.session = new_id()).await?;
        }
        let transcript = self.find_footing().await?;
        let (cwd, mut settings) = (self.record().cwd(), self.wanted_settings());
        let standing = self.trust.standing(&cwd).await?;
        let own_rules = self.admit(standing).await?;
        settings.is_restricted = own_rules.is_some();
        let executable = self.program.executable_for(Ability::Chat).await?.with_login(&self.login);
        if let Some(other) = self.rival(&self.context.observer.fresh_entries().await) {
            return Err(Error::Busy(format!(
                "process {other} has just opened this conversation; send it again"
            )));
        }
        let (record, folder) = (self.record(), self.keeper_folder());
        let launch = ChatLaunch {
            session: &session_id(&record.session)?,
            transcript,
            cwd: &cwd,
            mode: &settings.mode,
            model: &settings.model,
            specialist: record.specialist.as_deref().unwrap_or_default(),
            name: record.name.as_deref(),
            instructions: Child::prepare(&folder, &record, &self.program, &settings)
                .inspect_err(|_| supervise::remove(&folder))
                .map_err(failed)?,
            may_allow_all: !rustix::process::geteuid().is_root(),
            is_restricted: settings.is_restricted,
        };
        self.child =
            Some(self.launch(&executable, &launch).await.inspect_err(|_| supervise::remove(&folder))?);

        let ready = match self.open(&launch).await {
            Ok(greeting) if greeting.seems_logged_out => {
                self.program.driver.check_login(&executable, &cwd).await
            }
            greeting => greeting.map(drop),
        };
        let ready = match (ready, own_rules) {
            (Ok(()), Some(rules)) => self.control(Control::Rules(&rules)).await.map(drop),
            (ready, _) => ready,
        };
        let ready = if ready.is_ok() { self.fit_gate().await } else { ready };
        if ready.is_err() {
            self.running()?.kept.end();
            self.close().await;
        }
        self.follow_process().await;
        ready
    }

    async fn open(&mut self, launch: &ChatLaunch<'_>) -> Result<Greeting, Error> {
        self.control(Control::Open(launch)).await?;
        let context = self.context.clone();
        self.running()?.save_checkpoint(&context);
        self.follow_child().await;
        self.control(Control::Greet).await
    }

    /// Takes the program, the account and the folder that the next process needs. Returns the transcript to resume.
    async fn find_footing(&mut self) -> Result<Option<PathBuf>, Error> {
        let target = Target::of_chat(self.agent(), self.record());
        let Footing { program, transcript, stand_in_folder } = self.context.footing(&target).await?;
        (self.trust, self.program) = (self.context.trust_for(&program), program.clone());
        let change = |record: &mut Record| {
            (record.program, record.account) = (program.name.to_owned(), program.account());
            record.stand_in_folder = stand_in_folder;
        };
        self.update(change).await.map(|()| transcript)
    }

    /// For a chat that has been given a conversation of this program.
    pub async fn take_program(&mut self, name: String) -> Result<(), Error> {
        if self.child.is_some() || self.context.programs.named(&name)?.name == self.program.name {
            return Ok(());
        }
        self.program = self.context.programs.named(&name)?.clone();
        self.trust = self.context.trust_for(&self.program);
        self.update(|record| (record.program, record.account) = (name, String::new())).await
    }

    async fn launch(&self, executable: &Executable, launch: &ChatLaunch<'_>) -> Result<Child, Error> {
        let (folder, mut command) = (self.keeper_folder(), executable.command());
        command.current_dir(launch.cwd).env("PWD", launch.cwd).envs(detached::marks(&self.record()));
        self.program.driver.add_chat_arguments(executable, launch, &mut command).await?;
        let (limits, ports) = (executable.environment.limits, self.context.ports.clone());
        let starting = off_thread(move || {
            ports.apply(&mut command);
            supervise::spawn(&folder, None, &command, limits)
        });
        starting.await?.map_err(failed)?;
        Child::open(self.keeper_folder(), &self.program, launch.cwd, &self.context).await.map_err(failed)
    }

    /// The user's own stop, which ends all that the chat has detached too.
    pub async fn stop(&mut self) -> Result<(), Error> {
        self.wind_down().await;
        if let Some(child) = self.child.as_ref().filter(|child| !child.kept.is_over()) {
            child.kept.end_with_family();
        }
        self.release().await?;
        detached::end(self.record()).await
    }

    /// Ends the turn and the process, and leaves what that has detached. Whatever halted it is forgotten.
    pub async fn release(&mut self) -> Result<(), Error> {
        self.wind_down().await;
        self.close().await;
        self.drop_what_waits(STOPPED).await;
        self.update(|record| (record.crash, record.failure, record.awaits_trust_millis) = (None, None, None))
            .await
    }

    async fn wind_down(&mut self) {
        let is_ending = self.child.as_ref().is_none_or(|child| child.kept.was_told_to_end());
        if !is_ending && self.is_busy() && self.control_within(Control::Interrupt, WIND_DOWN).await.is_ok() {
            self.read_until(WIND_DOWN, |child| !child.state.busy).await;
        }
    }

    pub async fn stop_if_unused(&mut self) -> Result<(), Error> {
        if self.has_work().await {
            return Err(Error::Busy(
                "it is at work in chat, or has a command running there; wait, or stop it".to_owned(),
            ));
        }
        self.release().await
    }

    /// What a stop would end, in words that follow the agent's name.
    pub async fn describe_work(&mut self) -> Result<Option<String>, Error> {
        if self.child.is_some() && self.is_busy() {
            return Ok(Some("is at work".to_owned()));
        }
        if self.child.is_some() && self.has_work().await {
            return Ok(Some("has a background command or a scheduled prompt".to_owned()));
        }
        let detached = detached::list(self.record()).await?;
        Ok((!detached.is_empty()).then(|| format!("has left running {}", bullpen_core::choices(detached))))
    }

    /// To another conversation, or with none to a new one. Only the user's word cuts off a turn.
    pub async fn switch(
        &mut self,
        session: Option<String>,
        folder: String,
        force: bool,
    ) -> Result<(), Error> {
        if session.as_ref() != Some(&self.record().session) {
            if !force && self.has_work().await {
                return Err(Error::Busy(
                    "its agent is at work in another conversation, or has a command running there; wait, or stop that one".to_owned(),
                ));
            }
            self.release().await?;
            let change = |record: &mut Record| {
                (record.is_kept, record.name, record.stand_in_folder) = (session.is_some(), None, None);
                (record.session, record.folder) = (session.unwrap_or_else(new_id), folder);
            };
            self.update(change).await?;
        }
        self.update(|record| record.chosen_usec = now_usec()).await
    }

    pub async fn go_by(&mut self, name: Option<String>) -> Result<(), Error> {
        if name.is_none() || name == self.record().name {
            return Ok(());
        }
        self.update(|record| record.name = name).await
    }

    /// A turn, or background commands and scheduled prompts, which would end with the process.
    pub(super) async fn has_work(&mut self) -> bool {
        let told = self.tells_of_work().await;
        let session = self.context.live_state.session(&self.record().session);
        told.unwrap_or(session.is_some_and(|session| session.shells > 0))
    }

    /// It is `None` for a process that does not tell of its background work.
    async fn tells_of_work(&mut self) -> Option<bool> {
        if self.is_busy() {
            return Some(true);
        }
        let told = self.control(Control::Greet).await.map_or(Some(false), |greeting| greeting.has_work);
        if self.is_busy() { Some(true) } else { told }
    }

    pub(super) async fn close_if_unused(&mut self) {
        if self.tells_of_work().await == Some(false) {
            self.close().await;
        } else if let Some(child) = &mut self.child {
            child.idle_since = Instant::now();
        }
    }

    /// A program may let two processes write one conversation, so ours ends when the user opens it.
    pub(super) async fn give_way(&mut self) {
        let is_shown = self.child.is_some() || self.record.borrow().is_halted();
        if is_shown && self.rival(&self.context.observer.entries.borrow()).is_some() {
            self.release().await.unwrap_or_else(warn);
        }
    }

    fn rival(&self, entries: &[LiveProcess]) -> Option<u32> {
        let session = &self.record.borrow().session;
        let keeper = || self.child.as_ref()?.kept.folder.pids().map(|(keeper, _)| keeper);
        let is_ours = |pid: u32| keeper().is_some_and(|keeper| process::descends_from(pid, keeper));
        let mut holders: Vec<_> = entries
            .iter()
            .map(|entry| &entry.process)
            .filter(|one| one.session.as_str() == session)
            .collect();
        holders.sort_by_key(|holder| holder.started);
        // A later one under our keeper was started by the agent itself.
        let ours = holders.iter().position(|holder| is_ours(holder.pid));
        let others = holders.iter().enumerate().filter(|(place, _)| Some(*place) != ours);
        others.map(|(_, holder)| holder.pid).find(|pid| process::is_running(*pid, None))
    }

    pub(super) async fn close(&mut self) {
        let Some(child) = &self.child else { return };
        if !child.kept.is_over() {
            child.kept.end();
        }
        self.read_until(supervise::ENDING, |_| false).await;
        self.bury().await;
    }

    /// Settles all that the child leaves, and only then removes its folder.
    pub(super) async fn bury(&mut self) {
        let Some(child) = self.child.take() else { return };
        let (folder, was_wanted) = (&child.kept.folder, child.kept.was_told_to_end());
        let (exit, pid) = (folder.exit(), folder.pids().map_or(0, |(_, pid)| pid));
        self.asked.clear();
        self.mail.clear();
        self.withdraw_budget_request();
        self.answers.shutdown().await;
        self.context.streams.close(&child.state.session);
        if exit.is_none() {
            self.await_orphan(pid).await;
        }
        // With no exit on record the keeper went too. That and a shutdown's signals are news only in mid-turn.
        let is_cut_off = exit.is_none_or(is_shutdown);
        let has_crashed = !was_wanted && (child.state.busy || (!is_cut_off && exit != Some(Exit::Code(0))));
        let crash = has_crashed.then(|| Crash {
            millis: now().0,
            last_words: supervise::last_words(folder),
            is_cut_off,
        });
        let note = |record: &mut Record| {
            (record.running, record.crash, record.failure) = (None, crash, child.state.failure.clone());
            record.exit = exit.filter(|_| !was_wanted).map(|exit| exit.to_string()).unwrap_or_default();
        };
        self.update(note).await.unwrap_or_else(warn);
        if was_wanted {
            self.context.queue.change(&child.state.session, |entry| entry.close(child.started));
        }
        self.settle_all(Some(&child), (!was_wanted).then_some(pid)).await;
        supervise::remove(folder);
    }

    /// A child whose keeper was killed is on its way out, and may still write.
    async fn await_orphan(&self, pid: u32) {
        let deadline = Instant::now() + WIND_DOWN;
        let is_listed =
            || self.context.observer.entries.borrow().iter().any(|entry| entry.process.pid == pid);
        while is_listed() && Instant::now() < deadline {
            tokio::time::sleep(POLL).await;
        }
    }

    /// `crashed` is the child's pid, unless the child was told to end. A message that was sent behind a turn
    /// counts on that turn's work, so it is not delivered if the turn was cut off.
    async fn settle_all(&self, child: Option<&Child>, crashed: Option<u32>) {
        let entries = self.under_way();
        for entry in &entries {
            let id = &entry.delivery.id;
            // After a power cut only the database may know of the turn.
            let was_behind_turn =
                entries.iter().any(|other| other.delivery.state == DeliveryState::Delivered)
                    || child.is_some_and(|child| child.state.busy && !child.state.started.contains(id));
            let was_posted = child.is_some_and(|child| child.kept.was_posted(id));
            let is_held = was_behind_turn
                && entry.delivery.state == DeliveryState::Queued
                && (crashed.is_some() || child.is_none());
            self.settle(entry, was_posted, is_held, crashed).await;
        }
    }

    /// Only the transcript tells whether a process that has gone took a message in.
    async fn settle(&self, entry: &outbox::Entry, was_posted: bool, is_held: bool, crashed: Option<u32>) {
        let (outbox, id, session) = (&self.context.outbox, &entry.delivery.id, self.record().session);
        let offset = if session == entry.delivery.session { entry.offset } else { 0 };
        let fate = self.context.fate(&session, offset, id).await;
        let title = self.program.title;
        let cut_off =
            || TurnEnd::Failed(format!("{title} crashed before it had replied; the next message resumes it"));
        match (fate.arrived, crashed) {
            (true, None) => outbox.finish(id, fate.end.unwrap_or(TurnEnd::Interrupted)).await,
            (true, Some(_)) => outbox.finish(id, fate.end.unwrap_or_else(cut_off)).await,
            (false, _) if is_held => outbox.set_undelivered(id, BEHIND_CUT_TURN.to_owned()).await,
            (false, _) if !was_posted && entry.delivery.state == DeliveryState::Queued => {}
            (false, None) => outbox.set_undelivered(id, STOPPED.to_owned()).await,
            (false, Some(pid)) if entry.crashed_under.is_some_and(|earlier| earlier != pid) => {
                outbox.set_undelivered(id, format!("{title} crashed twice before it read this")).await;
            }
            (false, Some(_)) => {
                outbox
                    .change(id, |entry| {
                        (entry.delivery.state, entry.crashed_under) = (DeliveryState::Queued, crashed)
                    })
                    .await;
            }
        }
    }

    fn keeper_folder(&self) -> Folder {
        Folder(self.context.keepers.join(&self.record.borrow().id))
    }
}

/// A machine that shuts down sends these signals, and a program that handles one exits with 128 more.
fn is_shutdown(exit: Exit) -> bool {
    let signal = match exit {
        Exit::Signal(signal) => signal,
        Exit::Code(code) => code - 128,
    };
    [Signal::TERM, Signal::HUP].map(Signal::as_raw).contains(&signal)
}
