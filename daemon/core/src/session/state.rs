//! The state that follows from the evidence about a session, and the view that shows it.

use super::Session;
use crate::*;

impl Session {
    pub(super) fn status(&self) -> Status {
        match &self.process {
            Some(_) if self.held_back_since().is_some() || self.pause.is_some() => {
                Status::Waiting(WaitKind::Permission)
            }
            Some(_) if self.lead_rests_since().is_some() => Status::Idle,
            Some(_) if self.shows_held_relay() => Status::Busy,
            Some(process) if process.witness != Witness::Transcript => process.status,
            Some(_) if let Some(dialog) = &self.dialog => Status::Waiting(dialog.kind),
            None if self.turn.is_asking() => Status::Waiting(WaitKind::Permission),
            _ if self.turn.is_in_progress() => Status::Busy,
            _ => Status::Idle,
        }
    }

    pub(super) fn witness(&self) -> Option<Witness> {
        self.process.as_ref().map(|process| process.witness)
    }

    /// Whether its dialog is a teammate's request that the inbox has.
    fn shows_held_relay(&self) -> bool {
        self.team.is_relay_held
            && self.process.as_ref().is_some_and(|one| matches!(one.status, Status::Waiting(_)))
    }

    /// For a lead whom only its teammates keep busy.
    fn lead_rests_since(&self) -> Option<Time> {
        let is_busy = self.process.as_ref()?.status == Status::Busy || self.shows_held_relay();
        let has_subagents = self.turn.background_agents() > 0 || self.runs.count_under_way() > 0;
        self.turn.rests_since(self.team.concluded).filter(|_| self.team.leads() && is_busy && !has_subagents)
    }

    /// The one wait that the registry does not know of.
    fn held_back_since(&self) -> Option<Time> {
        self.turn
            .held_back_since()
            .filter(|_| self.process.as_ref().is_some_and(|one| one.status == Status::Busy))
    }

    /// A failure is over once the next turn is under way, even before its host has said so.
    fn halt(&self) -> Option<&Halt> {
        match &self.process.as_ref()?.host {
            Launcher::Bullpen { halt, .. } if self.status() == Status::Idle => halt.as_ref(),
            _ => None,
        }
    }

    fn doing(&self) -> (State, Option<String>, Option<Wait>) {
        match (self.halt(), &self.pause) {
            (Some(Halt::Crashed(error) | Halt::CutOff(error) | Halt::Failed(_, error)), _) => {
                return (State::Error, Some(one_line(error)), None);
            }
            (Some(Halt::Untrusted(question)), _) | (None, Some((_, question))) => {
                let wait = Wait { kind: WaitKind::Permission, what: one_line(question) };
                return (State::Waiting, Some(wait.what.clone()), Some(wait));
            }
            (None, None) => {}
        }
        match self.status() {
            Status::Waiting(kind) => {
                let mut calls = self.turn.waiting_calls();
                calls.retain(|call| explains(call, kind));
                let reported =
                    self.dialog.as_ref().filter(|dialog| [dialog.kind, WaitKind::Dialog].contains(&kind));
                let named = self.process.as_ref().and_then(|process| process.dialog.clone());
                let named = named.or_else(|| Some(self.team.relayed.clone()?.1));
                let (activity, wait) = match (&calls[..], reported) {
                    ([call], _) => (Some(call.summary()), Wait { kind: call.asks, what: call.request() }),
                    (_, Some(dialog)) => (Some(dialog.what.clone()), dialog.clone()),
                    ([], None) if let Some(what) = named => (Some(what.clone()), Wait { kind, what }),
                    ([], None) => (None, Wait { kind, what: unnamed_request(kind).to_owned() }),
                    _ => {
                        let requests: Vec<String> = calls.iter().map(|call| call.request()).collect();
                        let what = one_line(&format!("One of {}: {}", calls.len(), requests.join(" · ")));
                        (Some(what.clone()), Wait { kind, what })
                    }
                };
                (State::Waiting, activity, Some(wait))
            }
            Status::Busy => match (self.turn.running_calls().next(), self.background_agents()) {
                (Some(call), _) => (State::Working, Some(call.summary()), None),
                (None, 0) => (State::Thinking, self.course.retrying().map(Retry::summary), None),
                (None, count) => (State::Working, Some(format!("Agent: {count} in the background")), None),
            },
            Status::Idle => match self.turn.failure() {
                Some((_, message)) => (State::Error, Some(message.clone()), None),
                None => (State::Idle, self.shell_activity(), None),
            },
        }
    }

    /// A chat's transcript has no line at the end of a turn, so there the runs that outlast the reply count.
    fn background_agents(&self) -> usize {
        let has_replied = self.turn.rests_since(self.team.concluded).is_some();
        self.turn.background_agents().max(if has_replied { self.runs.count_under_way() } else { 0 })
    }

    fn background_shells(&self) -> usize {
        // A command may have begun before the part of the transcript that was read.
        let listed = self.process.as_ref().is_some_and(|process| process.has_shells);
        self.course.background_shells().count().max(listed.into())
    }

    /// `1 shell in the background: npm run dev`.
    fn shell_activity(&self) -> Option<String> {
        let count = Some(self.background_shells()).filter(|count| *count > 0)?;
        let commands = Vec::from_iter(self.course.background_shells().filter(|command| !command.is_empty()));
        let text = format!(
            "{count} shell{} in the background: {}",
            if count == 1 { "" } else { "s" },
            commands.join(" · ")
        );
        Some(one_line(text.trim_end_matches([':', ' '])))
    }

    /// The registry's own time is preferred, since it still holds after the daemon restarts.
    fn since(&self, state: State, now: Time) -> Time {
        if let (Some(Halt::Failed(at, _)), _) | (_, Some((at, _))) = (self.halt(), &self.pause) {
            return *at;
        }
        match (&self.process, &self.shown) {
            _ if self.witness() == Some(Witness::Transcript)
                && matches!(state, State::Idle | State::Error) =>
            {
                self.turn.last_stopped()
            }
            (Some(process), _)
                if process.witness != Witness::Transcript
                    && !matches!(state, State::Thinking | State::Working) =>
            {
                self.held_back_since().or(self.lead_rests_since()).unwrap_or(process.status_since)
            }
            (_, Some(shown)) if shown.state == state => shown.since,
            _ => now,
        }
    }

    fn reason(&self, state: State) -> &'static str {
        match self.halt() {
            Some(Halt::Crashed(_)) => return "Its process has crashed. The next message resumes it.",
            Some(Halt::CutOff(_)) => return "Its turn was cut off. The next message resumes it.",
            Some(Halt::Failed(..)) => return "Its last turn failed, and it has had no prompt since.",
            Some(Halt::Untrusted(_)) => return "Its folder brings configuration that you have not trusted.",
            None => {}
        }
        match (state, self.process.is_some()) {
            _ if self.pause.is_some() => "A budget is used up, and its request is in the inbox.",
            (State::Waiting, _) if self.witness() == Some(Witness::Transcript) => {
                "It has told its terminal that it waits."
            }
            _ if self.witness() == Some(Witness::Transcript) => {
                "Only its files can be read, so its prompts cannot be seen."
            }
            _ if self.witness() == Some(Witness::Program) => match state {
                State::Waiting => "Its program says that it waits.",
                State::Working => "Its program says that it is busy, and a call is open.",
                State::Thinking => "Its program says that it is busy, and no call is open.",
                State::Error => "Its program says that it is idle, and its last turn failed.",
                _ => "Its program says that it is idle.",
            },
            _ if self.held_back_since().is_some() => "A subagent's request is in the inbox.",
            _ if self.lead_rests_since().is_some() => {
                "Its turn is over, and only its teammates keep the registry busy."
            }
            (State::Waiting, true)
                if self.process.as_ref().is_some_and(|process| process.dialog.is_some()) =>
            {
                "Its process has started, and has not come to its prompt."
            }
            (State::Waiting, true) => "The registry says that it waits.",
            (State::Working, true) if self.turn.running_calls().next().is_none() => {
                "The registry says that it is busy, and its turn ended with subagents at work."
            }
            (State::Working, true) => "The registry says that it is busy, and a call is open.",
            (State::Thinking, true) => "The registry says that it is busy, and no call is open.",
            (State::Error, true) => "The registry says that it is idle, and its last turn failed.",
            (_, true) => "The registry says that it is idle.",
            (State::Waiting, false) => "It is not in the registry, and its hooks show an open request.",
            (State::Working, false) => "It is not in the registry, and its hooks show an open call.",
            (State::Thinking, false) => {
                "It is not in the registry, and its hooks show a turn with no open call."
            }
            (State::Error, false) => {
                "It is not in the registry, and its hooks show that its last turn failed."
            }
            (_, false) => "It is not in the registry, and its hooks show no turn under way.",
        }
    }

    fn waiting_summaries(&self, wait: Option<&Wait>) -> Vec<String> {
        let (Some(wait), Status::Waiting(kind)) = (wait, self.status()) else { return Vec::new() };
        let mut calls = self.turn.waiting_calls();
        calls.retain(|call| explains(call, kind));
        // Of several calls, the terminal's report names the one whose dialog is open.
        if calls.len() > 1 && self.dialog.as_ref() == Some(wait) {
            calls.retain(|call| wait.what.ends_with(&call.summary()));
        }
        calls.iter().map(|call| call.summary()).collect()
    }

    pub(super) fn view(&self, now: Time) -> View {
        let (state, activity, wait) = self.doing();
        let process = self.process.as_ref();
        let chosen_name =
            process.and_then(|process| process.name.as_deref()).or(self.team.name.as_deref()).map(one_line);
        let (host, since) = (process.map(|process| &process.host), self.since(state, now));
        let alone = if let Some(Launcher::Bullpen { alone, .. }) = host { alone.clone() } else { None };
        let running = || self.turn.running_calls().filter(|_| state == State::Working);
        let is_at_rest = process.is_some() && matches!(state, State::Idle | State::Error);
        View {
            stage: Some(self.course.stage(state, wait.as_ref(), running().next_back())),
            goal: self.course.goal().cloned(),
            shells: self.background_shells() + running().filter(|call| call.is_shell).count(),
            subagents: if is_at_rest { 0 } else { self.runs.count_under_way() },
            id: self.id.clone(),
            is_alone: alone.is_some() || matches!(host, Some(Launcher::Worker | Launcher::Specialist)),
            is_named: chosen_name.as_ref().is_some_and(|name| !name.is_empty()),
            name: alone
                .or(chosen_name)
                .filter(|name| !name.is_empty())
                .unwrap_or_else(|| self.persona.name()),
            persona: self.persona.key(),
            agent: if let Some(Launcher::Bullpen { agent, .. }) = host { agent.clone() } else { None },
            host: host.cloned(),
            waiting_calls: self.waiting_summaries(wait.as_ref()),
            folder: self.persona.cwd.clone(),
            state,
            activity,
            wait,
            title: self.title.as_ref().map(|(_, title)| title.clone()),
            prompt: self.prompt.as_ref().map(|(_, text)| text.clone()),
            mode: self.mode.as_ref().map(|(_, mode)| mode.clone()),
            cwd: process.map_or(&self.persona.cwd, |process| &process.cwd).clone(),
            model: self.model.clone(),
            pid: process.map(|process| process.pid).or(self.claimed).filter(|pid| *pid != 0),
            started: process.map_or(self.arrived, |process| process.started),
            since,
            active: since,
            reason: self.reason(state),
            background: process.is_some_and(|process| process.job.is_some()),
            continues: process.and_then(|process| process.continues.clone()),
            lead: self.team.lead.clone(),
            branch: self.branch.clone(),
            skill: self.turn.skill().filter(|_| self.status() != Status::Idle).map(str::to_owned),
            context: self.context,
            context_size: self.context_size,
            has_moved_on: false,
            hides_prompts: self.witness() == Some(Witness::Transcript),
            is_cut_off: matches!(self.halt(), Some(Halt::CutOff(_))),
        }
    }
}

/// Whether `call` can be what the registry's kind of wait is about.
pub(super) fn explains(call: &Call, kind: WaitKind) -> bool {
    match kind {
        WaitKind::Dialog => false,
        WaitKind::Permission => true,
        WaitKind::Question | WaitKind::Plan => call.asks == kind,
    }
}

fn unnamed_request(kind: WaitKind) -> &'static str {
    match kind {
        WaitKind::Dialog => "An open dialog",
        WaitKind::Permission | WaitKind::Plan => "A permission prompt",
        WaitKind::Question => "An answer to a question",
    }
}
