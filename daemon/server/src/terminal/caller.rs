//! Who makes a call, and which terminals they may touch. It guards against accidents: a process can
//! always shed its ancestors.

use bullpen_base::process;
use bullpen_dbus::{Error, Terminal, TerminalKind};

use super::Terminals;
use super::handle::Handle;

#[derive(Default)]
pub struct Caller {
    pub is_agent: bool,
    /// The id and the pid of the session that it acts for.
    pub(super) session: Option<(String, u32)>,
    /// The terminal of ours that the caller runs in.
    terminal: Option<Handle>,
}

impl Terminals {
    /// `is_chat_keeper` tells whether a process is the keeper of a chat. A caller under a server that several sessions
    /// share may have `named` its own, and otherwise has that in its variables.
    pub fn caller(
        &self,
        pid: Option<u32>,
        named: Option<&str>,
        is_chat_keeper: impl Fn(u32) -> bool,
    ) -> Caller {
        let (mut caller, callers_pid) = (Caller::default(), pid.unwrap_or_default());
        // The daemon opens the window, and may itself have been started from a session.
        for pid in pid.into_iter().flat_map(process::lineage).take_while(|pid| *pid != std::process::id()) {
            if let Some(served) = self.served_by(pid, callers_pid, named).filter(|_| caller.session.is_none())
            {
                // The server descends from whichever terminal came first, which says nothing of this session.
                return Caller { is_agent: true, session: served.map(|id| (id, 0)), terminal: None };
            }
            let registered = || {
                let entries = self.observer.entries.borrow();
                entries
                    .iter()
                    .find(|entry| entry.process.pid == pid)
                    .map(|entry| entry.process.session.to_string())
            };
            caller.session = caller
                .session
                .or_else(|| Some((registered().or_else(|| self.live_state.session_of(pid))?, pid)));
            caller.is_agent |= caller.session.is_some() || is_chat_keeper(pid);
            caller.terminal = self.of_process(pid);
            if let Some(record) = caller.terminal.as_ref().map(Handle::record) {
                caller.is_agent |= record.runs_an_agent();
                let inherited = Some((record.terminal.orchestrator, record.orchestrator_pid));
                caller.session =
                    caller.session.or(inherited.filter(|(id, _)| !id.is_empty() && !record.terminal.worker));
                break;
            }
        }
        caller
    }

    /// `None` unless `server` runs several sessions, and then the one that the caller acts for, if that is known.
    fn served_by(&self, server: u32, caller: u32, named: Option<&str>) -> Option<Option<String>> {
        let entries = self.observer.entries.borrow();
        let mut served =
            entries.iter().filter(|entry| entry.server.is_some_and(|own| own.pid == server)).peekable();
        let variable = served.peek()?.server?.variable;
        let named = named.map(str::to_owned).or_else(|| process::variable(caller, variable));
        Some(named.filter(|id| served.any(|entry| entry.process.session.as_str() == id)))
    }

    pub fn may_act(&self, caller: &Caller, handle: &Handle) -> Result<(), Error> {
        let Terminal { name, kind, worker, orchestrator, .. } = handle.terminal();
        let is_orchestrator = caller.session.as_ref().is_some_and(|(id, _)| *id == orchestrator);
        let whose = match kind {
            _ if !caller.is_agent => return Ok(()),
            _ if caller.is_in(handle) => "its own",
            _ if caller.may_start().is_err() => "somebody else's",
            TerminalKind::Shell => "the user's",
            TerminalKind::Command
                if is_orchestrator || !worker && !self.live_state.is_live(&orchestrator) =>
            {
                return Ok(());
            }
            _ => "another agent's",
        };
        Err(Error::NotAllowed(format!("an agent may not act on {name}, which is {whose} terminal")))
    }

    /// As [`Self::may_act`], and any agent may also clear away a worker that nobody drives.
    pub fn may_close(&self, caller: &Caller, handle: &Handle) -> Result<(), Error> {
        let terminal = handle.terminal();
        let is_orphan = !terminal.orchestrator.is_empty() && !self.live_state.is_live(&terminal.orchestrator);
        if terminal.kind == TerminalKind::Command
            && caller.may_start().is_ok()
            && !caller.is_in(handle)
            && (is_orphan || !terminal.is_running())
        {
            return Ok(());
        }
        self.may_act(caller, handle)
    }
}

impl Caller {
    /// The id of a session that has no process of its own.
    pub fn served_session(&self) -> Option<String> {
        self.session.clone().filter(|(_, pid)| *pid == 0).map(|(id, _)| id)
    }

    pub fn session_pid(&self) -> Option<u32> {
        self.session.as_ref().map(|(_, pid)| *pid)
    }

    fn is_in(&self, handle: &Handle) -> bool {
        self.terminal.as_ref().is_some_and(|own| own.is(handle))
    }

    pub fn may_start(&self) -> Result<(), Error> {
        match self.terminal.as_ref().map(Handle::terminal).filter(|own| own.worker) {
            Some(Terminal { name, .. }) => Err(Error::NotAllowed(format!(
                "{name} is a worker, and a worker starts no terminals; use your own tools, or ask your orchestrator"
            ))),
            None => Ok(()),
        }
    }
}
