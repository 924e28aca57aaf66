//! One session: the evidence about it, and the state that follows from it.

use crate::evidence::Evidence;
use crate::lifecycle::Course;
use crate::persona::Persona;
use crate::runs::Runs;
use crate::team::Team;
use crate::turn::Turn;
use crate::*;

/// The registry is idle for an instant between chained turns, and some 100 ms before the transcript
/// has the error. A request is closed just before the registry stops waiting.
pub(crate) const SETTLE_MS: u64 = 300;
/// A dialog opens within this time of its hook. One that opened later is about something else.
const DIALOG_LAG_MS: u64 = 1500;

#[derive(Debug)]
pub(crate) struct Session {
    id: SessionId,
    pub persona: Persona,
    pub process: Option<Process>,
    /// The process that its hooks were proven to come from.
    pub claimed: Option<u32>,
    pub last_heard: Time,
    pub evidence: Evidence,
    arrived: Time,
    pub turn: Turn,
    course: Course,
    /// The dialog that it last reported to its terminal.
    dialog: Option<Wait>,
    runs: Runs,
    team: Team,
    title: Option<(TitleSource, String)>,
    /// These two come from several sources, some of them late, so each has its time.
    prompt: Option<(Time, String)>,
    mode: Option<(Time, String)>,
    model: Option<String>,
    branch: Option<String>,
    context: u64,
    context_size: u64,
    /// The view last given out, which knows since when a state has held.
    shown: Option<View>,
    /// Until when a change that may be a flicker is held back.
    pub held_until: Option<Time>,
    /// When its host last said that it has nothing more to do, which is then no flicker.
    pub at_rest: Option<Time>,
}

impl Session {
    pub fn new(id: SessionId, persona: Persona, now: Time) -> Self {
        Self {
            id,
            persona,
            process: None,
            claimed: None,
            last_heard: now,
            evidence: Evidence::default(),
            arrived: now,
            turn: Turn::default(),
            course: Course::default(),
            dialog: None,
            runs: Runs::default(),
            team: Team::default(),
            title: None,
            prompt: None,
            mode: None,
            model: None,
            branch: None,
            context: 0,
            context_size: 0,
            shown: None,
            held_until: None,
            at_rest: None,
        }
    }

    /// All those that news is compared with.
    pub fn times(&mut self) -> impl Iterator<Item = &mut Time> {
        let own =
            [&mut self.held_until, &mut self.at_rest].into_iter().flatten().chain([&mut self.last_heard]);
        let dated = [&mut self.prompt, &mut self.mode].into_iter().flatten().map(|(at, _)| at);
        let parts =
            self.turn.times().chain(self.course.times()).chain(self.runs.times()).chain(self.team.times());
        own.chain(dated).chain(parts)
    }

    pub fn set_process(&mut self, process: Process, now: Time) {
        // A time in the future is from before the clock was set back, and so older than any other.
        let [started, since] = [process.started, process.status_since]
            .map(|time| if time > now { Time::default() } else { time });
        if self.process.as_ref().is_none_or(|known| known.started != process.started) {
            // What a resumed conversation was doing in an earlier process is over.
            self.turn.work(started);
            self.turn.end(started, 0);
            self.runs.cut_off(started);
            self.course.end_shells(started);
            self.dialog = None;
            self.team.was_alone = started;
        }
        if process.status == Status::Idle {
            self.team.was_alone = since;
            self.course.rest(since);
            if !process.has_shells {
                self.course.end_shells(since);
            }
        }
        if self
            .process
            .as_ref()
            .is_none_or(|known| (known.status, known.status_since) != (process.status, process.status_since))
        {
            self.evidence.note_entry(&process);
            match process.status {
                Status::Idle => self.turn.end(since, 0),
                Status::Busy => self.turn.work(since),
                Status::Waiting(_) => {}
            }
            if !matches!(process.status, Status::Waiting(_)) {
                self.turn.answer_all(since);
                self.team.relayed.take_if(|(heard, _)| *heard <= since);
            }
        }
        self.process = Some(process);
    }

    pub fn claim(&mut self, claim: Claim, now: Time) {
        let text = match claim {
            Claim::Proven(pid) => format!("hooks come from process {}", self.claimed.insert(pid)),
            Claim::Refused(pid) => {
                format!("a hook's claim to process {pid} was refused: it does not descend from it")
            }
        };
        self.evidence.note(now, Source::Process, text);
    }

    pub fn hold(&mut self, hold: Hold) {
        let is_still_shown = |process: &Process| {
            matches!(process.status, Status::Waiting(kind) if explains(&hold.call, kind))
                && process.status_since.0 < hold.asked.0 + DIALOG_LAG_MS
        };
        if !hold.again || self.process.as_ref().is_none_or(is_still_shown) {
            let fact = Fact::Asked { call: hold.call.clone(), by: hold.by.clone() };
            self.evidence.note_fact(hold.asked, Source::Hook, &fact);
            self.turn.hold(hold);
        }
    }

    pub fn report(&mut self, report: Report, now: Time) {
        self.dialog = None;
        let text = match report {
            Report::Working => "it works".to_owned(),
            Report::AtRest => "it is at rest".to_owned(),
            Report::Blocked(wait) => format!("it waits for {}", self.dialog.insert(wait).what),
            Report::Failed(message) => {
                return self.observe(now, Source::Terminal, Fact::TurnFailed { message });
            }
        };
        self.evidence.note(now, Source::Terminal, text);
    }

    pub fn observe(&mut self, at: Time, source: Source, fact: Fact) {
        self.evidence.note_fact(at, source, &fact);
        self.last_heard = self.last_heard.max(at);
        match fact {
            Fact::SessionStarted | Fact::SessionEnded => {}
            Fact::Prompted => {
                self.turn.act(at);
                self.course.begin(at);
            }
            Fact::PromptText(text) => keep_latest(&mut self.prompt, at, &text),
            Fact::Mode(mode) => keep_latest(&mut self.mode, at, &mode),
            Fact::CallOpened { id, call, running } => self.turn.open(at, id, call, running),
            Fact::CallClosed { id, failed } => {
                self.turn.close(id.clone()).inspect(|call| self.course.finish_call(at, &id, call));
                failed.then(|| self.course.fail_call(&id));
            }
            Fact::ShellStarted { id, call } => {
                let command = self.turn.call(&call).map_or("", Call::target);
                self.course.start_shell(at, id, command.to_owned());
            }
            Fact::Requested => {
                self.course.request(at);
                if self.team.leads() {
                    self.turn.act(at);
                }
            }
            Fact::Retrying(retry) => self.course.retry(at, retry),
            Fact::Compacting => self.course.compact(at),
            Fact::Concluded => self.team.concluded = self.team.concluded.max(at),
            Fact::Leads => self.team.led = self.team.led.max(at),
            Fact::Teammate { name, lead } => {
                (self.team.name, self.team.lead) = (Some(name), lead.or(self.team.lead.take()));
            }
            Fact::Relays(request) => self.team.relayed = Some((at, one_line(&request))),
            Fact::RelayHeld(is_held) => self.team.is_relay_held = is_held,
            Fact::Replying => self.course.reply(at),
            Fact::Interrupted => self.course.interrupt(at),
            Fact::Goal(goal) => {
                self.course.set_goal(at, Some(Goal { condition: one_line(&goal.condition), ..goal }))
            }
            Fact::Asked { call, by } => self.turn.ask(at, call, by),
            Fact::Answered(call) => self.turn.answer(&call),
            Fact::TurnEnded { background_agents } => self.turn.end(at, background_agents),
            Fact::TurnFailed { message } => self.turn.fail(at, one_line(&message)),
            Fact::Model(model) => self.model = Some(one_line(&model)),
            Fact::Branch(branch) => self.branch = Some(one_line(&branch)),
            Fact::Context(tokens) => self.context = tokens,
            Fact::ContextSize(tokens) => self.context_size = tokens,
            Fact::Skill(skill) => self.turn.use_skill(at, one_line(&skill)),
            Fact::Run(id, fact) => {
                if matches!(fact, RunFact::Ended(_)) {
                    self.turn.drop_questions_of(&id, at);
                    self.course.end_shell(id.clone());
                }
                self.runs.observe(id, at, fact);
            }
            Fact::Rewritten => drop(self.title.take_if(|(source, _)| *source <= TitleSource::Task)),
            Fact::Titled(source, title) => {
                let title = one_line(&title);
                if !title.is_empty()
                    && self.title.as_ref().is_none_or(|(best, _)| source.replaces(*best as u8))
                {
                    self.title = Some((source, title));
                }
            }
        }
    }

    /// The view, if it differs from the one last given out and has settled.
    pub fn take_change(&mut self, now: Time) -> Option<View> {
        let view = self.view(now);
        let held_until = self.held_until.take().unwrap_or(Time(now.0 + SETTLE_MS));
        let is_vouched_for =
            view.state == State::Idle && self.at_rest.is_some_and(|at| now.0 < at.0 + SETTLE_MS);
        if self.may_be_flicker(&view) && now < held_until && !is_vouched_for {
            self.held_until = Some(held_until);
            return None;
        }
        // The registry stays busy for as long as any subagent works.
        if self.process.is_some() && matches!(view.state, State::Idle | State::Error) && view.since <= now {
            self.runs.cut_off(view.since);
        }
        (self.shown.as_ref() != Some(&view)).then(|| self.shown.insert(view).clone())
    }

    pub fn take_run_changes(&mut self) -> Vec<RunView> {
        let waiting = matches!(self.status(), Status::Waiting(_));
        self.runs.take_changes(&self.id, |run| waiting && self.turn.is_asked_by(run))
    }

    fn may_be_flicker(&self, view: &View) -> bool {
        let (Some(shown), Some(_)) = (&self.shown, &self.process) else { return false };
        match view.state {
            State::Idle => shown.state != State::Idle,
            State::Waiting => {
                shown.since == view.since && shown.activity.is_some() && view.activity.is_none()
            }
            _ => false,
        }
    }

    /// Its last views: the idleness that was held back, if any, and the end.
    pub fn into_last_views(mut self, reason: &'static str, now: Time) -> Changes {
        let last = self.view(now);
        let ended = View {
            state: State::Ended,
            activity: None,
            wait: None,
            skill: None,
            since: now,
            reason,
            stage: None,
            shells: 0,
            subagents: 0,
            ..last.clone()
        };
        let held = (self.held_until.is_some() && last.state == State::Idle).then_some(last);
        self.runs.cut_off(now);
        Changes { sessions: held.into_iter().chain([ended]).collect(), runs: self.take_run_changes() }
    }

    fn status(&self) -> Status {
        match &self.process {
            Some(_) if self.held_back_since().is_some() => Status::Waiting(WaitKind::Permission),
            Some(_) if self.lead_rests_since().is_some() => Status::Idle,
            Some(_) if self.shows_held_relay() => Status::Busy,
            Some(process) => process.status,
            None if self.turn.is_asking() => Status::Waiting(WaitKind::Permission),
            None if self.turn.is_in_progress() => Status::Busy,
            None => Status::Idle,
        }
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
        match self.halt() {
            Some(Halt::Crashed(error) | Halt::Failed(_, error)) => {
                return (State::Error, Some(one_line(error)), None);
            }
            Some(Halt::Untrusted(question)) => {
                let wait = Wait { kind: WaitKind::Permission, what: one_line(question) };
                return (State::Waiting, Some(wait.what.clone()), Some(wait));
            }
            None => {}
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
            Status::Busy => match (self.turn.running_calls().next(), self.turn.background_agents()) {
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
        if let Some(Halt::Failed(at, _)) = self.halt() {
            return *at;
        }
        match (&self.process, &self.shown) {
            (Some(process), _) if !matches!(state, State::Thinking | State::Working) => {
                self.held_back_since().or(self.lead_rests_since()).unwrap_or(process.status_since)
            }
            (_, Some(shown)) if shown.state == state => shown.since,
            _ => now,
        }
    }

    fn reason(&self, state: State) -> &'static str {
        match self.halt() {
            Some(Halt::Crashed(_)) => return "Its process has crashed. The next message resumes it.",
            Some(Halt::Failed(..)) => return "Its last turn failed, and it has had no prompt since.",
            Some(Halt::Untrusted(_)) => return "Its folder brings configuration that you have not trusted.",
            None => {}
        }
        match (state, self.process.is_some()) {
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

    fn view(&self, now: Time) -> View {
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
        }
    }
}

fn keep_latest(known: &mut Option<(Time, String)>, at: Time, text: &str) {
    if known.as_ref().is_none_or(|(since, _)| *since <= at) {
        *known = Some((at, one_line(text)));
    }
}

/// Whether `call` can be what the registry's kind of wait is about.
fn explains(call: &Call, kind: WaitKind) -> bool {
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
