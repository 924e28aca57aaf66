//! Terminals that run a coding agent's own interface.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use bullpen_agent::Program;
use bullpen_agent::driver::TerminalLaunch;
use bullpen_base::folder;
use bullpen_base::id::{new_id, session_id};
use bullpen_base::task::failed;
use bullpen_dbus::{Ability, Agent, Error, MessageKind, Role, State, Terminal};
use tokio::time::Instant;

use super::Messaging;
use crate::chat::{Footing, Target};
use crate::live_state::LiveState;
use crate::lookup::{Conversations, Specialists};
use crate::terminal::{Handle, Setup, Terminals};

/// Claude Code writes its transcript a moment after it reports the end of a turn.
const TRANSCRIPT_LAG: Duration = Duration::from_secs(3);

const REPLY_MESSAGES: u32 = 50;

/// Which conversation a terminal opens with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conversation {
    Continue,
    Pick,
    New,
}

#[derive(Clone)]
pub struct AgentTerminals {
    pub terminals: Terminals,
    pub messaging: Messaging,
    pub specialists: Specialists,
    pub conversations: Conversations,
    pub live_state: LiveState,
}

impl AgentTerminals {
    /// Opens the program in a folder, for nobody or as a specialist.
    pub async fn open(
        &self,
        program: &Program,
        cwd: String,
        specialist: String,
        setup: Setup,
    ) -> Result<Terminal, Error> {
        let cwd = folder::find(cwd).await?;
        if !specialist.is_empty() {
            program.require(Ability::Specialists)?;
            // A program may take a name that it does not know without a word.
            if self.specialists.list(Some(cwd.clone())).await?.iter().all(|one| one.name != specialist) {
                return Err(Error::InvalidArgument(format!(
                    "no specialist in {cwd} is named \"{specialist}\"; `bullpen specialists` lists them"
                )));
            }
        }
        let mut command = Command::new(program.executable_for(Ability::Terminal).await?.path);
        let launch = TerminalLaunch { specialist: &specialist, ..TerminalLaunch::default() };
        command.args(program.driver.terminal_arguments(&launch).map_err(failed)?);
        let name = if specialist.is_empty() { program.name } else { &specialist }.to_owned();
        let wanted =
            Terminal { name, command: program.name.to_owned(), cwd, specialist, ..Terminal::default() };
        self.terminals.open_agent(self.terminals.hold_starts().await, wanted, command, setup).await
    }

    /// The terminal that `who` runs in, which is opened if there is none. With no `mode` it has its agent's.
    pub async fn open_for(
        &self,
        who: &str,
        conversation: Conversation,
        mode: Option<String>,
        mut setup: Setup,
    ) -> Result<Terminal, Error> {
        // These come before the lock, so that a slow program or folder holds up no other terminal.
        let first_look = self.messaging.target(who).await?;
        let continues = conversation == Conversation::Continue;
        let resumed =
            Target { session: first_look.session.clone().filter(|_| continues), ..first_look.clone() };
        let Footing { program, transcript, stand_in_folder } = self.messaging.chats.footing(&resumed).await?;
        let mut command = Command::new(program.executable_for(Ability::Terminal).await?.path);
        let _ = folder::find(first_look.folder).await;

        let starting = self.terminals.hold_starts().await;
        let target = self.messaging.target(who).await?;
        if let Some(open) = self.already_open(who, &target, continues)? {
            return Ok(open);
        }
        let cwd = folder::find(stand_in_folder.unwrap_or(target.folder.clone())).await?;
        let session = self.messaging.chats.leave(&target, continues).await?;
        let Agent { id: agent, permission_mode, model, instructions, program: own_program, .. } =
            target.agent.unwrap_or_default();
        let mode = mode.unwrap_or(permission_mode);
        let resumes = if conversation == Conversation::Pick { Some("") } else { session.as_deref() };
        // With an id from the start, a dialog that comes before the session is known to be the agent's.
        let begins = if resumes.is_none() { new_id() } else { String::new() };
        let launch = TerminalLaunch {
            resumes,
            begins: &begins,
            specialist: "",
            mode: if mode.is_empty() || own_program.is_empty() { &mode } else { program.known_mode(&mode) },
            model: if own_program == program.name { &model } else { "" },
            transcript: transcript.as_deref().filter(|_| session.is_some()),
            instructions: &instructions,
        };
        command.args(program.driver.terminal_arguments(&launch).map_err(failed)?);
        let wanted = Terminal {
            name: if agent.is_empty() { program.name } else { &agent }.to_owned(),
            command: program.name.to_owned(),
            cwd,
            agent,
            session: session.unwrap_or_default(),
            ..Terminal::default()
        };
        setup.environment.account =
            program.driver.account_variable().map(|(name, value)| (name, value.map(Path::to_owned)));
        self.terminals.open_agent(starting, wanted, command, setup).await
    }

    /// Refuses if the agent's terminal is open with another conversation than the one that is asked for.
    fn already_open(&self, who: &str, target: &Target, continues: bool) -> Result<Option<Terminal>, Error> {
        if continues
            && let Some(running) = target.session.as_ref().and_then(|id| self.terminals.of_session(id))
        {
            return Ok(Some(running));
        }
        let Some(own) = target.agent.as_ref().and_then(|agent| self.terminals.of_agent(&agent.id)) else {
            return Ok(None);
        };
        let names_another =
            target.session.as_ref().is_some_and(|id| id.starts_with(who) && *id != own.session);
        if continues && !names_another {
            return Ok(Some(own));
        }
        Err(Error::Busy(format!(
            "the terminal {} is open with another conversation; close it first",
            own.name
        )))
    }

    /// What the session in this terminal said last, since its last prompt or tool call.
    pub async fn last_reply(&self, handle: &Handle) -> Result<String, Error> {
        let Terminal { name, session, .. } = handle.terminal();
        if session.is_empty() {
            return Err(Error::Failed(format!("no agent has run in {name}")));
        }
        let (mut feed, deadline) = (self.live_state.feed(), Instant::now() + TRANSCRIPT_LAG);
        loop {
            let mut messages = self
                .conversations
                .transcript(session_id(&session)?, None, None, REPLY_MESSAGES)
                .await?
                .messages;
            messages.retain(|message| {
                matches!(message.kind, MessageKind::Text | MessageKind::Tool | MessageKind::Error)
            });
            let start = messages
                .iter()
                .rposition(|message| message.role == Role::User || message.kind == MessageKind::Tool);
            let said = messages.drain(start.map_or(0, |start| start + 1)..).map(|message| message.text);
            let reply = Vec::from_iter(said).join("\n\n");
            if !reply.is_empty() {
                return Ok(reply);
            }
            if tokio::time::timeout_at(deadline, feed.next()).await.is_err() || Instant::now() > deadline {
                return Err(Error::Failed(
                    match self.live_state.session(&session).map(|session| session.state) {
                        Some(State::Thinking | State::Working) => {
                            format!("{name} is at work; `bullpen obs agent wait` waits for its reply")
                        }
                        Some(State::Waiting) => {
                            format!("{name} waits for an answer; `bullpen obs screen now` shows to what")
                        }
                        _ => format!(
                            "{name} has had no prompt, or its last turn was interrupted before it replied"
                        ),
                    },
                ));
            }
        }
    }
}
