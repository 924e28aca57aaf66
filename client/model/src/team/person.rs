//! One figure in the office, and what its label and its row say.

use bullpen_dbus::project::Tone;
use bullpen_dbus::{
    ALLOW_ALL, Agent, DEFAULT_MODE, ProgramStatus, ROOMS, Run, Session, Snapshot, Specialist, State,
    Terminal, time_since,
};
use bullpen_dbus::{Attention, Need, first_line, is_unprintable};
use bullpen_scene::{Color, Look, Member, Mood, Room};

use super::key_on;
use crate::subject::{Place, Subject};
use crate::words::{self, Home};

/// Idle for this long, someone goes to the lounge.
pub(super) const BREAK_AFTER_USEC: u64 = 5 * 60 * 1_000_000;
/// Idle for this long, someone is folded away in the list, unless the user has named or starred them.
const FOLD_AFTER_USEC: u64 = 30 * 60 * 1_000_000;
const OUT_OF_REACH: Color = Color(0xB4B4B8);

/// The headings of the list when that is by room, in its order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Starred,
    /// The agents of one of [`ROOMS`].
    Room(usize),
    Freelancers,
    /// Coding agents that were started with `sess start`.
    Workers,
    Specialists,
    /// Specialists with no desk, who are not in the office.
    OnCall,
}

impl Group {
    pub fn title(self) -> String {
        match self {
            Self::Starred => "Starred".to_owned(),
            Self::Room(room) => words::title_case(ROOMS[room]),
            Self::Freelancers => "Freelancers".to_owned(),
            Self::Workers => "Workers".to_owned(),
            Self::Specialists => "Specialists".to_owned(),
            Self::OnCall => "On Call".to_owned(),
        }
    }

    fn of(agent: &Agent) -> Self {
        if agent.starred { Self::Starred } else { Self::Room(room_number(&agent.room)) }
    }
}

/// What somebody wears to show which program they run.
#[derive(Debug, Clone, PartialEq)]
pub struct Mark {
    pub letters: String,
    pub color: Color,
    /// The program's.
    pub title: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Person {
    /// Outlasts a session, or a run, so that a person keeps their desk, their row and their looks.
    pub key: String,
    /// The ssh target, or nothing for this machine.
    pub host: String,
    /// The link to their host is down, so nothing is known of them.
    pub is_out_of_reach: bool,
    pub subject: Subject,
    pub group: Group,
    pub look: Look,
    /// The name of their program. It is empty for somebody who is neither a session nor an agent.
    pub program: String,
    pub mark: Option<Mark>,
    pub name: String,
    pub state: State,
    /// What they wait for or are doing, if there is more to say than the state.
    pub detail: String,
    /// Why they need the user, and since when.
    pub need: Need,
    pub need_usec: u64,
    /// For a need that the detail does not tell: a line for their row, and one for their label.
    pub news: String,
    pub headline: String,
    pub title: String,
    /// What their conversation or their run is about, if they have one.
    pub task: String,
    pub branch: String,
    /// The folder that stands for it. A specialist has none.
    pub repository: String,
    /// The user has given them a name or a star, so they stay in sight.
    pub is_lasting: bool,
    pub skill: String,
    /// Their focus, goal or line of work.
    pub aim: String,
    /// Of their project.
    pub progress: String,
    pub trouble: String,
    /// `Conflicts with Bo`, and the keys of the people whose work conflicts with theirs.
    pub conflict: String,
    pub rivals: Vec<String>,
    /// How their worktree stands: `Running the check`, `Merged into main`, a failure, or its pull request.
    pub landing: String,
    /// Their last setup or merge has failed.
    pub is_stuck: bool,
    /// In the fixed vocabulary.
    pub step: String,
    pub cue: String,
    /// The name of their session's mode, or with no session their agent's.
    pub mode: String,
    pub asks_first: bool,
    pub allows_all: bool,
    /// The live session that they show, or work for.
    pub session: String,
    /// When their turn, their wait or their rest began. It is zero if that is not known.
    pub since_usec: u64,
    pub room: Room,
    /// When they go on a break, if they stay idle.
    pub break_usec: Option<u64>,
    /// The key of whoever they work for.
    pub caller: Option<String>,
    /// The share of their context that is used.
    pub context: f32,
}

/// People sort into the queue by their need, its age, and their key.
pub type QueuePlace = (Need, u64, String);

impl Person {
    pub fn of_session(session: &Session, agent: Option<&Agent>) -> Self {
        let is_agents_own = agent.filter(|agent| agent.conversation == session.id);
        // A past conversation has no figure, so it borrows the one that it would have now.
        let first_in_folder = format!("{}#1", session.folder);
        let key = words::or(&session.persona, agent.map_or(&first_in_folder, |agent| &agent.persona));
        let of_agent = agent.filter(|_| is_agents_own.is_some() || session.id.is_empty());
        let (mode, mode_name) = match of_agent {
            Some(agent) if session.permission_mode.is_empty() => (&agent.permission_mode, &agent.mode_name),
            _ => (&session.permission_mode, &session.mode_name),
        };
        Self {
            key: key.to_owned(),
            host: String::new(),
            is_out_of_reach: false,
            subject: is_agents_own
                .map_or(Subject::Session(session.id.clone()), |agent| Subject::Agent(agent.id.clone())),
            group: agent.map_or(Group::Freelancers, Group::of),
            look: Look::of(key),
            program: words::or(&session.program, agent.map_or("", |agent| &agent.program)).to_owned(),
            mark: None,
            name: session.name.clone(),
            state: session.state,
            detail: session.detail().to_owned(),
            need: Need::Unknown,
            need_usec: 0,
            news: String::new(),
            headline: String::new(),
            title: if session.title == session.name { String::new() } else { session.title.clone() },
            task: if session.title == session.name { String::new() } else { session.title.clone() },
            branch: session.branch.clone(),
            repository: words::or(
                &session.repository,
                agent.map_or(&session.folder, |agent| &agent.repository),
            )
            .to_owned(),
            is_lasting: session.named || of_agent.is_some_and(|agent| agent.starred || !agent.for_task),
            skill: session.skill.clone(),
            aim: session.aim(),
            progress: String::new(),
            trouble: String::new(),
            conflict: String::new(),
            rivals: Vec::new(),
            landing: String::new(),
            is_stuck: false,
            step: session.discreet_detail(),
            cue: session.cue.clone(),
            mode: mode_name.clone(),
            asks_first: mode == DEFAULT_MODE,
            allows_all: mode == ALLOW_ALL,
            session: session.id.clone(),
            since_usec: session.timer_usec(),
            room: room_named(agent.map_or("", |agent| &agent.room)),
            break_usec: (session.state == State::Idle && session.since_usec > 0)
                .then(|| session.since_usec + BREAK_AFTER_USEC),
            caller: None,
            context: session.context_tokens as f32
                / (session.context_size as f32).max(session.context_tokens as f32).max(1.0),
        }
    }

    /// An agent with no session.
    pub fn of_agent(agent: &Agent, home: &Home) -> Self {
        let session = Session { name: agent.name.clone(), state: State::Idle, ..Session::default() };
        Self {
            subject: Subject::Agent(agent.id.clone()),
            title: home.shorten(&agent.cwd),
            aim: agent.aim.clone(),
            ..Self::of_session(&session, Some(agent))
        }
    }

    /// For an agent with no session, whose conversation was last like this.
    pub(super) fn after(self, conversation: Option<&Session>) -> Self {
        let Some(Session { title, branch, active_usec, .. }) = conversation.cloned() else { return self };
        Self { task: title, branch, since_usec: active_usec, ..self }
    }

    /// A session that has ended, and still needs the user.
    pub(super) fn of_absent(attention: &Attention, agent: Option<&Agent>) -> Self {
        let Attention { session: id, name, title, folder, persona, .. } = attention.clone();
        let session = Session { id, name, title, folder, persona, state: State::Idle, ..Session::default() };
        Self::of_session(&session, agent)
    }

    /// `attention` is the daemon's word on their conversation. A worker that is no session has none.
    pub(super) fn with_attention(self, attention: Option<&Attention>) -> Self {
        let Some(attention) = attention else {
            let waits = self.state == State::Waiting && !self.is_specialist();
            return Self {
                need: if waits { Need::Request } else { Need::Unknown },
                need_usec: self.since_usec,
                ..self
            };
        };
        let (news, headline) = match attention.need() {
            Need::Done => (
                attention.summary.clone(),
                format!("{:.200}", first_line(&attention.reply)).replace(is_unprintable, " "),
            ),
            Need::Error => (attention.summary.clone(), attention.summary.clone()),
            Need::Interrupted => {
                let cut = format!("Cut off {}", words::at(attention.since_usec));
                (cut.clone(), cut)
            }
            Need::Request | Need::Unknown => Default::default(),
        };
        let break_usec = self.break_usec.filter(|_| attention.need() == Need::Unknown);
        Self { need: attention.need(), need_usec: attention.since_usec, news, headline, break_usec, ..self }
    }

    /// A specialist with no run.
    pub fn of_specialist(specialist: &Specialist) -> Self {
        let key = format!("specialist:{}", specialist.name);
        let look = Look::of(&key);
        Self {
            key,
            subject: Subject::Specialist(specialist.name.clone()),
            group: if specialist.has_desk { Group::Specialists } else { Group::OnCall },
            look: Color::parse(&specialist.color).map_or(look, |color| look.wearing(color)),
            name: specialist.name.clone(),
            title: specialist.description.lines().next().unwrap_or_default().to_owned(),
            room: room_named(&specialist.room),
            ..Self::of_session(&Session { state: State::Idle, ..Session::default() }, None)
        }
    }

    pub fn of_run(run: &Run, caller: &str, specialists: &[Specialist]) -> Self {
        let defined = specialists.iter().find(|specialist| specialist.name == run.specialist);
        let colleague =
            Specialist { name: run.name.clone(), has_desk: true, ..defined.cloned().unwrap_or_default() };
        let caller = if caller.is_empty() { String::new() } else { format!("For {caller}") };
        Self {
            subject: Subject::Run(run.id.clone()),
            state: run.state,
            detail: words::joined([&caller, &run.activity]),
            title: run.description.clone(),
            task: run.description.clone(),
            session: run.session.clone(),
            ..Self::of_specialist(&colleague)
        }
    }

    /// `session` is there if the worker is a program that Bullpen knows.
    pub fn of_worker(terminal: &Terminal, session: Option<&Session>, orchestrator: &str) -> Self {
        let reported = Session {
            state: state_of(terminal),
            activity: terminal.status_message.clone(),
            ..Session::default()
        };
        let (plain, key) =
            (Self::of_session(session.unwrap_or(&reported), None), format!("terminal:{}", terminal.name));
        let orchestrator =
            if orchestrator.is_empty() { String::new() } else { format!("For {orchestrator}") };
        Self {
            look: Look::of(&key),
            key,
            subject: Subject::Terminal(terminal.id.clone()),
            group: Group::Workers,
            name: terminal.name.clone(),
            detail: words::joined([&orchestrator, &plain.detail]),
            title: words::or(&plain.title, &terminal.command).to_owned(),
            is_lasting: true,
            ..plain
        }
    }

    pub(super) fn on(self, host: &str) -> Self {
        Self { key: key_on(host, &self.key), host: host.to_owned(), ..self }
    }

    pub(super) fn in_project(self, snapshot: &Snapshot, session: &Session) -> Self {
        let Some(project) = snapshot.project_of(session) else { return self };
        // The worst comes first, and a row has room for no more.
        let worst = project.health.split(", ").next().filter(|_| project.health_tone == Tone::Bad.as_str());
        Self { progress: project.progress.clone(), trouble: worst.unwrap_or_default().to_owned(), ..self }
    }

    /// With nothing but their name and fixed words.
    pub fn discreet(&self) -> Self {
        let (title, task, branch, skill, aim, news, headline) = Default::default();
        let detail = if self.is_out_of_reach { self.detail.clone() } else { words::capitalised(&self.step) };
        Self { detail, title, task, branch, skill, aim, news, headline, ..self.clone() }
    }

    /// The detail, or else a step that says more than the state does.
    pub fn detail_or_step(&self) -> &str {
        let says_more = self.state == State::Thinking || !self.cue.is_empty();
        words::or(&self.detail, if says_more { &self.step } else { "" })
    }

    pub(super) fn out_of_reach(&self) -> Self {
        Self {
            is_out_of_reach: true,
            look: self.look.wearing(OUT_OF_REACH),
            state: State::Unknown,
            need: Need::Unknown,
            detail: "Out of reach".to_owned(),
            skill: String::new(),
            since_usec: 0,
            caller: None,
            conflict: String::new(),
            rivals: Vec::new(),
            landing: String::new(),
            is_stuck: false,
            ..self.clone()
        }
    }

    pub fn place(&self) -> Place {
        Place::on(&self.host, self.subject.clone())
    }

    /// With their host.
    pub fn full_name(&self) -> String {
        words::on_host(&self.name, &self.host)
    }

    pub fn spoken_state(&self) -> &str {
        match self.state {
            _ if self.is_out_of_reach => "",
            _ if matches!(self.mood(), Mood::Done | Mood::Interrupted) => self.need.as_str(),
            _ if self.mood() == Mood::Error => State::Error.as_str(),
            State::Unknown => "running",
            state => state.as_str(),
        }
    }

    /// What stands beside the name.
    pub fn badge(&self) -> String {
        match self.skill.as_str() {
            "" if self.group == Group::Workers => "Worker".to_owned(),
            "" => String::new(),
            skill => format!("using {skill}"),
        }
    }

    pub fn is_specialist(&self) -> bool {
        self.group >= Group::Specialists
    }

    pub fn needs_user(&self) -> bool {
        self.need != Need::Unknown
    }

    /// A run's wait is its session's too, and is counted and answered there.
    pub fn waits(&self) -> bool {
        self.need == Need::Request
    }

    pub fn place_in_queue(&self) -> QueuePlace {
        (self.need, self.need_usec, self.key.clone())
    }

    /// `typed` is in lower case.
    pub fn has_words(&self, typed: &str) -> bool {
        let Self { task, name, branch, repository, host, .. } = self;
        let own = || [task, name, branch, words::file_name(repository), host].join(" ").to_lowercase();
        typed.split_whitespace().all(|word| own().contains(word))
    }

    pub fn is_idle(&self) -> bool {
        self.state == State::Idle && !self.needs_user()
    }

    /// Whether the list keeps their row behind its last button.
    pub fn is_folded(&self, now_usec: u64) -> bool {
        let has_rested = (1..now_usec.saturating_sub(FOLD_AFTER_USEC)).contains(&self.since_usec);
        matches!(self.subject, Subject::Specialist(_)) || (self.is_idle() && has_rested && !self.is_lasting)
    }

    /// An agent that was started for a task goes home when its process closes.
    pub fn is_in_office(&self) -> bool {
        let has_gone_home =
            matches!(self.subject, Subject::Agent(_)) && self.session.is_empty() && !self.is_lasting;
        self.group != Group::OnCall && (!has_gone_home || self.needs_user())
    }

    /// One line on what they are doing.
    pub fn doing(&self) -> String {
        match self.subject {
            _ if self.is_out_of_reach => self.detail.clone(),
            _ if !self.news.is_empty() => self.news.clone(),
            _ if matches!(self.need, Need::Done | Need::Interrupted) => {
                words::capitalised(self.need.as_str())
            }
            Subject::Specialist(_) if !self.title.is_empty() => self.title.clone(),
            _ if self.state == State::Unknown => words::or(&self.detail, "Running").to_owned(),
            _ if self.detail.is_empty() => {
                words::joined([&words::capitalised(self.state.as_str()), self.detail_or_step()])
            }
            _ => self.detail.clone(),
        }
    }

    /// `40s`, or nothing if that is not known.
    pub fn age(&self) -> String {
        if self.since_usec == 0 { String::new() } else { time_since(self.since_usec) }
    }

    pub fn member(&self, now_usec: u64) -> Member {
        Member {
            key: self.key.clone(),
            look: self.look,
            mood: self.mood(),
            room: self.room,
            repository: if self.repository.is_empty() {
                String::new()
            } else {
                key_on(&self.host, &self.repository)
            },
            is_on_break: !self.needs_user() && self.break_usec.is_some_and(|start| start <= now_usec),
            caller: self.caller.clone(),
            rivals: self.rivals.clone(),
            context: self.context,
        }
    }

    pub fn mood(&self) -> Mood {
        match (self.state, self.need) {
            (State::Working, _) => Mood::Working,
            (State::Thinking, _) => Mood::Thinking,
            (State::Waiting, _) => Mood::Waiting,
            (_, Need::Interrupted) => Mood::Interrupted,
            (_, Need::Done) => Mood::Done,
            (State::Error, _) | (_, Need::Error) => Mood::Error,
            (State::Idle | State::Ended | State::Unknown, _) => Mood::Idle,
        }
    }
}

fn room_number(name: &str) -> usize {
    ROOMS.iter().position(|room| *room == name).unwrap_or_default()
}

fn room_named(name: &str) -> Room {
    Room::WITH_DESKS[room_number(name)]
}

/// By what its program reports, which most do not.
pub fn state_of(terminal: &Terminal) -> State {
    match terminal.status {
        _ if !terminal.is_running() => State::Ended,
        ProgramStatus::Working => State::Working,
        ProgramStatus::Blocked => State::Waiting,
        ProgramStatus::Error => State::Error,
        ProgramStatus::Unknown => State::Unknown,
        _ => State::Idle,
    }
}
