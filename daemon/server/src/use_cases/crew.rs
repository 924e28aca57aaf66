//! The daemon as the reviews see it.

use std::path::Path;
use std::time::Duration;

use async_trait::async_trait;
use bullpen_agent::Programs;
use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_base::id::session_id;
use bullpen_base::task::off_thread;
use bullpen_core::Entry;
use bullpen_dbus::{
    Agent, CallKind, DEFAULT_MODE, Error, Message, Object, Review, Session, SessionHost, Snapshot, Terminal,
    TerminalKind, ToolCall,
};
use bullpen_project::{Projects, WorktreeCommand};
use bullpen_review::{Activity, Command, Crew, Deed, Finished, Worker};

use super::{Messaging, Staffing, Start};
use crate::inbox::Inbox;
use crate::live_state::LiveState;
use crate::lookup::Conversations;
use crate::queue::Queue;
use crate::roster::NewAgent;
use crate::terminal::{Caller, DEFAULT_SIZE, Environment, Setup, Terminals, Until, View};

/// Between two snapshots, no more tool calls than these are asked who wrote a file.
const MOST_DEEDS: u32 = 500;

#[derive(Clone)]
pub struct ReviewCrew {
    pub staffing: Staffing,
    pub messaging: Messaging,
    pub terminals: Terminals,
    pub conversations: Conversations,
    pub inbox: Inbox,
    pub projects: Projects,
    pub queue: Queue,
    pub programs: Programs,
    pub live_state: LiveState,
}

#[async_trait]
impl Crew for ReviewCrew {
    fn workers(&self) -> Vec<Worker> {
        let Snapshot { mut sessions, agents, terminals, reviews, .. } = self.live_state.snapshot();
        sessions.retain(|session| !session.is_unstarted());
        let of_sessions = sessions
            .iter()
            .map(|session| self.worker_of(session, agents.iter().find(|agent| agent.session == session.id)));
        let absent = agents.iter().filter(|agent| sessions.iter().all(|session| session.id != agent.session));
        let of_agents = absent.map(|Agent { id, name, cwd, .. }| Worker {
            name: name.clone(),
            agent: id.clone(),
            folder: cwd.clone(),
            cwd: cwd.clone(),
            ..Worker::default()
        });
        let running = terminals.iter().filter(|one| one.is_running() && one.kind != TerminalKind::Agent);
        let of_terminals = running.map(|Terminal { id, name, cwd, started_usec, .. }| Worker {
            name: name.clone(),
            terminal: id.clone(),
            folder: cwd.clone(),
            cwd: cwd.clone(),
            activity: Activity::InTurn { since_usec: *started_usec },
            is_settled: reviews.iter().all(|review| review.terminal != *id),
            ..Worker::default()
        });
        of_sessions.chain(of_agents).chain(of_terminals).collect()
    }

    fn show(&self, review: Review) {
        self.live_state.show(Object::Review(review));
    }

    fn withdraw(&self, review: Review) {
        self.live_state.withdraw(&Object::Review(review));
    }

    async fn trusts(&self, folder: &Path) -> bool {
        let (programs, folder) = (self.programs.clone(), folder.to_owned());
        off_thread(move || programs.any_trusts(&folder)).await.unwrap_or(false)
    }

    async fn deeds(&self, session: &str, since_usec: u64) -> Vec<Deed> {
        let Ok(session) = session_id(session) else { return Vec::new() };
        let calls = self.conversations.calls_since(session, None, since_usec, MOST_DEEDS).await;
        calls.unwrap_or_default().into_iter().filter_map(|(call, message)| deed(&call, message)).collect()
    }

    async fn commands(&self, root: &Path) -> Result<Vec<Command>, Error> {
        let command = |WorktreeCommand { stage, line, is_repositorys }| Command {
            stage,
            line,
            needs_permission: is_repositorys,
        };
        Ok(self.projects.commands(root).await?.into_iter().map(command).collect())
    }

    async fn ask_permission(&self, name: &str, root: &Path, commands: &str) -> bool {
        let root = root.display().to_string();
        let mut pending = self.inbox.ask_for(name, &root, Prompt::of_commands(&root, commands)).await;
        pending.answer().await == Some(Answer::Allow)
    }

    async fn start_terminal(&self, name: String, line: &str, folder: &Path) -> Result<String, Error> {
        let (name, cwd) = (self.terminals.free_name(&name), folder.display().to_string());
        let wanted = Terminal { name, command: line.to_owned(), cwd, ..Terminal::default() };
        let setup = Setup { size: DEFAULT_SIZE, environment: Environment::new(None).await? };
        Ok(self.terminals.start_command(Caller::default(), wanted, setup).await?.id)
    }

    async fn finish_terminal(&self, id: &str) -> Result<Finished, Error> {
        let handle = self.terminals.find(id)?;
        handle.ended().await;
        let screen = self.terminals.look(&handle, Until::Now, Duration::MAX, View::WithScrollback).await?;
        let exit_code = handle.terminal().exit_code;
        if exit_code == 0 {
            self.terminals.close(&handle).await?;
        }
        Ok(Finished { exit_code, output: screen.text })
    }

    async fn close_terminal(&self, id: &str) {
        if let Some(handle) = self.terminals.find(id).ok().filter(|handle| handle.terminal().id == id) {
            let closing = self.terminals.close(&handle).await;
            closing.unwrap_or_else(|error| tracing::warn!("{}", error.message()));
        }
    }

    fn agents_in(&self, top: &Path) -> Vec<Agent> {
        let agents = self.live_state.agents().into_iter();
        agents.filter(|agent| Path::new(&agent.cwd).starts_with(top)).collect()
    }

    async fn dismiss(&self, agent: &Agent) -> Result<(), Error> {
        if self.live_state.agent(&agent.id).is_none_or(|present| present.cwd != agent.cwd) {
            return Ok(());
        }
        self.messaging.stop(&agent.id).await?;
        self.staffing.remove(&agent.id).await.map(drop)
    }

    async fn reinstate(&self, agent: Agent) -> Result<String, Error> {
        let present = self.live_state.agents();
        if let Some(back) =
            present.iter().find(|one| one.cwd == agent.cwd && one.name.starts_with(&agent.name))
        {
            return Ok(back.id.clone());
        }
        let numbered = (2..).map(|number: u32| format!("{}{number}", agent.name));
        let mut names = std::iter::once(agent.name.clone()).chain(numbered);
        let name =
            names.find(|name| present.iter().all(|one| one.name.to_lowercase() != name.to_lowercase()));
        let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        let new = || NewAgent {
            name: name.clone().unwrap_or_default(),
            folder: agent.cwd.clone(),
            role: given(&agent.role),
            room: given(&agent.room),
            account: given(&agent.account),
            program: Some(agent.program.clone()),
            worktree: false,
            for_task: agent.for_task,
        };
        let start = |resume| Start {
            mode: given(&agent.permission_mode).filter(|mode| mode != DEFAULT_MODE),
            model: given(&agent.model),
            resume,
            is_fresh: true,
            ..Start::default()
        };
        let back = match self.staffing.add(new(), start(given(&agent.conversation))).await {
            // Its conversation may never have begun, or have been erased or taken up elsewhere.
            Err(_) => self.staffing.add(new(), start(None)).await?,
            Ok(back) => back,
        };
        self.staffing.agents.star(back.id.clone(), agent.starred).await?;
        Ok(back.id)
    }
}

impl ReviewCrew {
    /// `agent` is the one whose figure shows this session.
    fn worker_of(&self, session: &Session, agent: Option<&Agent>) -> Worker {
        let since_usec = session.since_usec;
        let activity = match session.is_in_turn() {
            true if session.turn_since_usec > 0 => Activity::InTurn { since_usec: session.turn_since_usec },
            true => Activity::InTurn { since_usec },
            false if session.subagents > 0 => Activity::Delegating { since_usec },
            false => Activity::AtRest { since_usec },
        };
        let asked = |entry: &Entry| (entry.began().usec(), entry.prompt().to_owned());
        let (prompted_usec, prompt) = self.queue.read(&session.id, asked).unwrap_or_default();
        Worker {
            name: session.name.clone(),
            agent: agent.map(|agent| agent.id.clone()).unwrap_or_default(),
            session: session.id.clone(),
            terminal: String::new(),
            process: (session.pid, session.started_usec),
            folder: session.folder.clone(),
            cwd: session.cwd.clone(),
            title: session.title.clone(),
            prompt,
            prompted_usec,
            activity,
            pulse: session.active_usec,
            is_settled: session.host != SessionHost::Bullpen || agent.is_none(),
        }
    }
}

fn deed(call: &ToolCall, message: Message) -> Option<Deed> {
    match message.call_kind {
        CallKind::Edit => Some(Deed::Edit { file: message.file.into() }),
        CallKind::Command => {
            let (from_usec, until_usec) = match call.ended_usec {
                _ if call.status == bullpen_dbus::CallStatus::Running => (call.time_usec, u64::MAX),
                // It may have waited long for permission.
                end => (end.saturating_sub(message.duration_ms * 1000).max(call.time_usec), end),
            };
            Some(Deed::Command { line: message.detail, from_usec, until_usec })
        }
        _ => None,
    }
}
