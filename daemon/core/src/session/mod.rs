//! One session: the evidence about it, and when a change of its view is given out.

mod state;

use self::state::explains;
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
    /// Since when its host has held it back, and for what.
    pause: Option<(Time, String)>,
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
            pause: None,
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
        let dated =
            [&mut self.prompt, &mut self.mode, &mut self.pause].into_iter().flatten().map(|(at, _)| at);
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
            Fact::SessionStarted | Fact::SessionEnded | Fact::Remark(..) => {}
            Fact::Paused(question) => self.pause = question.map(|question| (at, question)),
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
            Fact::ShellStarted { id, command } => self.course.start_shell(at, id, command),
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
    pub fn into_last_views(mut self, reason: &'static str, has_moved_on: bool, now: Time) -> Changes {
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
            has_moved_on,
            ..last.clone()
        };
        let held = (self.held_until.is_some() && last.state == State::Idle).then_some(last);
        self.runs.cut_off(now);
        Changes {
            sessions: held.into_iter().chain([ended]).collect(),
            runs: self.take_run_changes(),
            remarks: Vec::new(),
        }
    }
}

fn keep_latest(known: &mut Option<(Time, String)>, at: Time, text: &str) {
    if known.as_ref().is_none_or(|(since, _)| *since <= at) {
        *known = Some((at, one_line(text)));
    }
}
