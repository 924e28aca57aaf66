//! Everyone of one host, from its daemon's sessions, agents, runs and specialists.

mod person;

use bullpen_dbus::Limit;
use bullpen_dbus::Need;
use bullpen_dbus::{Agent, Attention};
use bullpen_dbus::{Program, Review, Run, Session, Snapshot, Specialist, Terminal};
use bullpen_scene::{Color, Look};

use self::person::BREAK_AFTER_USEC;
pub use self::person::{Group, Mark, Person, QueuePlace, state_of};
use crate::subject::Subject;
use crate::words::{self, Home};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct HostPeople {
    pub host: String,
    pub home: Home,
    pub is_connected: bool,
    /// In the order in which they take desks.
    pub people: Vec<Person>,
    pub snapshot: Snapshot,
    pub specialists: Vec<Specialist>,
    /// The conversations of the agents who have no session.
    pub resting: Vec<Session>,
    pub programs: Vec<Program>,
}

impl HostPeople {
    pub fn new(
        host: &str,
        home: Home,
        snapshot: Snapshot,
        specialists: Vec<Specialist>,
        mut resting: Vec<Session>,
    ) -> Self {
        let Snapshot { sessions, agents, runs, terminals, .. } = &snapshot;
        resting.retain(|past| {
            agents.iter().any(|agent| agent.session.is_empty() && agent.conversation == past.id)
        });
        let of_agent = |agent: &Agent| {
            Person::of_agent(agent, &home).after(resting.iter().find(|past| past.id == agent.conversation))
        };
        let agent_of = |session: &Session| agents.iter().find(|agent| agent.id == session.agent);
        let caller_of = |run: &Run| {
            let parent = runs.iter().find(|parent| parent.id == run.parent).map(|parent| &*parent.name);
            parent.unwrap_or_else(|| name_of(&snapshot, &run.session))
        };
        let live = |id: &str| sessions.iter().find(|session| session.id == id);
        let workers = || terminals.iter().filter(|terminal| terminal.worker && terminal.is_running());
        let of_worker = |terminal: &Terminal| {
            let (own, orchestrator) = (live(&terminal.session), &terminal.orchestrator);
            let repository = own.or(live(orchestrator)).map(|session| session.repository.clone());
            let worker = Person::of_worker(terminal, own, name_of(&snapshot, orchestrator));
            Person { repository: repository.unwrap_or_default(), ..worker }
        };
        let with_figure = sessions.iter().filter(|session| workers().all(|one| one.session != session.id));
        let everyone = with_figure
            .map(|session| Person::of_session(session, agent_of(session)).in_project(&snapshot, session))
            .chain(agents.iter().map(of_agent))
            .chain(workers().map(of_worker))
            .chain(runs.iter().map(|run| Person::of_run(run, caller_of(run), &specialists)))
            .chain(specialists.iter().map(Person::of_specialist))
            // Most are built in, and every host would list them again.
            .filter(|person| host.is_empty() || person.group != Group::OnCall);
        // Someone at work comes before the same person at rest, and stands for both.
        let mut keys = std::collections::HashSet::new();
        let people =
            with_needs(everyone.filter(|person| keys.insert(person.key.clone())).collect(), &snapshot);
        let people = with_reviews(people.into_iter().map(|person| person.on(host)).collect(), &snapshot);
        let mut team = Self {
            host: host.to_owned(),
            home,
            is_connected: true,
            people,
            snapshot,
            specialists,
            resting,
            programs: Vec::new(),
        };
        let callers = Vec::from_iter(
            team.people.iter().map(|person| team.caller_of(person).map(|caller| caller.key.clone())),
        );
        team.people.iter_mut().zip(callers).for_each(|(person, caller)| person.caller = caller);
        team
    }

    /// Gives each the mark of their program.
    pub fn with_programs(self, programs: Vec<Program>) -> Self {
        let mut team = Self { programs, ..self };
        let marks = Vec::from_iter(team.people.iter().map(|person| team.mark_of(&person.program)));
        team.people.iter_mut().zip(marks).for_each(|(person, mark)| person.mark = mark);
        team
    }

    pub fn program(&self, name: &str) -> Option<&Program> {
        self.programs.iter().find(|program| program.name == name)
    }

    /// Nobody wears one where only the first program is installed and at work, since it would tell nothing.
    pub fn mark_of(&self, name: &str) -> Option<Mark> {
        let is_there = |program: &Program| {
            program.installed
                || program.name == name
                || self.people.iter().any(|one| one.program == program.name)
        };
        let Program { mark, color, title, .. } =
            self.program(name).filter(|_| self.programs.iter().skip(1).any(is_there))?;
        Some(Mark { letters: mark.clone(), color: Color::parse(color)?, title: title.clone() })
    }

    /// With this machine's daemon gone nobody is shown. Another's people keep their desks, in grey.
    pub fn disconnected(&self) -> Self {
        let people = self.people.iter().filter(|_| !self.host.is_empty()).map(Person::out_of_reach).collect();
        Self { host: self.host.clone(), people, ..Self::default() }
    }

    /// Nothing says since when an agent with no session has been idle, so that is counted from the first
    /// team in which it was.
    pub fn following(mut self, before: &Self, now_usec: u64) -> Self {
        let has_no_session =
            |person: &&mut Person| matches!(person.subject, Subject::Agent(_)) && person.session.is_empty();
        for person in self.people.iter_mut().filter(has_no_session) {
            let known = before.person(&person.key).and_then(|earlier| earlier.break_usec);
            person.break_usec = known.or(Some(now_usec + BREAK_AFTER_USEC));
        }
        self
    }

    fn caller_of(&self, person: &Person) -> Option<&Person> {
        let Snapshot { runs, terminals, .. } = &self.snapshot;
        let session = match &person.subject {
            Subject::Run(id) => {
                let run = runs.iter().find(|run| run.id == *id)?;
                if let Some(parent) = self.showing(&Subject::Run(run.parent.clone())) {
                    return Some(parent);
                }
                &run.session
            }
            Subject::Terminal(id) => &terminals.iter().find(|terminal| terminal.id == *id)?.orchestrator,
            Subject::Agent(_) | Subject::Session(_) | Subject::Specialist(_) => return None,
        };
        self.showing(&Subject::Session(session.clone())).filter(|_| !session.is_empty())
    }

    /// Their live session, or else the conversation that a message would go on with. It is empty if there is neither.
    pub fn conversation_of<'a>(&'a self, person: &'a Person) -> &'a str {
        conversation_of(person, &self.snapshot.agents).map_or("", String::as_str)
    }

    pub fn review_of(&self, person: &Person) -> Option<&Review> {
        review_of(person, &self.snapshot)
    }

    /// The conversations of agents with no session that `resting` lacks.
    pub fn unknown_conversations(&self) -> impl Iterator<Item = &String> {
        let at_rest = self.snapshot.agents.iter().filter(|agent| agent.session.is_empty());
        let is_unknown = |id: &&String| !id.is_empty() && self.resting.iter().all(|known| known.id != **id);
        at_rest.map(|agent| &agent.conversation).filter(is_unknown)
    }

    pub fn attention_of(&self, person: &Person) -> Option<&Attention> {
        let conversation = conversation_of(person, &self.snapshot.agents)?;
        self.snapshot.attention.iter().find(|one| one.session == *conversation)
    }

    /// With its account and its host, where there is a choice.
    pub fn title_of(&self, limit: &Limit) -> String {
        let has_several = self.snapshot.limits.iter().any(|other| other.account != limit.account);
        let account =
            if has_several { format!(" of {}", self.home.shorten(&limit.account)) } else { String::new() };
        words::on_host(&format!("{}{account}", limit.window.title()), &self.host)
    }

    pub fn person(&self, key: &str) -> Option<&Person> {
        self.people.iter().find(|person| person.key == key)
    }

    /// Whoever shows this subject now.
    pub fn showing(&self, subject: &Subject) -> Option<&Person> {
        self.people.iter().find(|person| match subject {
            Subject::Session(id) => person.session == *id && !person.is_specialist(),
            Subject::Specialist(name) => person.name == *name && person.is_specialist(),
            Subject::Terminal(id) if let Some(session) = self.session_in(id) => {
                person.session == session && !person.is_specialist()
            }
            Subject::Agent(_) | Subject::Run(_) | Subject::Terminal(_) => person.subject == *subject,
        })
    }

    fn session_in(&self, terminal: &str) -> Option<&str> {
        let session = &self.snapshot.terminals.iter().find(|one| one.id == terminal)?.session;
        self.snapshot.sessions.iter().any(|live| live.id == *session).then_some(session)
    }

    /// `Worker for Ada`, `Started by Ada`, or nothing.
    pub fn role_of(&self, terminal: &Terminal) -> String {
        match (terminal.worker, name_of(&self.snapshot, &terminal.orchestrator)) {
            (true, "") => "Worker".to_owned(),
            (true, name) => format!("Worker for {name}"),
            (false, "") => String::new(),
            (false, name) => format!("Started by {name}"),
        }
    }

    /// Whoever has this live session.
    pub fn person_of(&self, session: &str) -> Option<Person> {
        if let Some(worker) = self
            .people
            .iter()
            .find(|one| one.group == Group::Workers && one.session == session && !session.is_empty())
        {
            return Some(worker.clone());
        }
        let session = self.snapshot.sessions.iter().find(|live| live.id == session)?;
        let agent = self.snapshot.agents.iter().find(|agent| agent.id == session.agent);
        Some(Person::of_session(session, agent).on(&self.host))
    }
}

/// Gives each their need, and a figure to each session that has ended and still needs the user.
fn with_needs(present: Vec<Person>, Snapshot { attention, agents, .. }: &Snapshot) -> Vec<Person> {
    let mut left = Vec::from_iter(attention);
    let mut people = Vec::from_iter(present.into_iter().map(|person| {
        let own = left.extract_if(.., |one| Some(&one.session) == conversation_of(&person, agents)).next();
        person.with_attention(own)
    }));
    for attention in left.into_iter().filter(|one| one.need() != Need::Unknown) {
        let mut absent =
            Person::of_absent(attention, agents.iter().find(|agent| agent.id == attention.agent));
        // Somebody else may have taken their desk.
        if people.iter().any(|person| person.key == absent.key) {
            absent.key = format!("session:{}", attention.session);
            absent.look = Look::of(&absent.key);
        }
        people.push(absent.with_attention(Some(attention)));
    }
    people
}

/// Gives each what their row and their desk show of their work.
fn with_reviews(mut people: Vec<Person>, snapshot: &Snapshot) -> Vec<Person> {
    let reviews =
        Vec::from_iter(people.iter().map(|person| (person.key.clone(), review_of(person, snapshot))));
    for (person, (_, review)) in people.iter_mut().zip(&reviews) {
        let Some(review) = review else { continue };
        let rivals =
            reviews.iter().filter(|(_, other)| other.is_some_and(|other| review.rivals.contains(&other.id)));
        person.conflict = review.conflict_line();
        person.is_stuck = !review.failure.is_empty();
        let lines =
            [review.progress_line(), words::capitalised(&review.failure), words::pull_request(review)];
        person.landing = lines.into_iter().find(|line| !line.is_empty()).unwrap_or_default();
        person.rivals = rivals.map(|(key, _)| key.clone()).collect();
    }
    people
}

fn review_of<'a>(person: &Person, snapshot: &'a Snapshot) -> Option<&'a Review> {
    let agent = if let Subject::Agent(id) = &person.subject { id.as_str() } else { "" };
    snapshot.review_of(&person.session, agent).filter(|_| !person.is_specialist())
}

fn conversation_of<'a>(person: &'a Person, agents: &'a [Agent]) -> Option<&'a String> {
    match &person.subject {
        _ if person.is_specialist() => None,
        Subject::Agent(id) if person.session.is_empty() => {
            Some(&agents.iter().find(|agent| agent.id == *id)?.conversation)
        }
        _ => Some(&person.session),
    }
}

/// Two hosts may each have somebody with the same persona.
pub fn key_on(host: &str, persona: &str) -> String {
    if host.is_empty() { persona.to_owned() } else { format!("{host} {persona}") }
}

pub fn now_usec() -> u64 {
    jiff::Timestamp::now().as_microsecond().unsigned_abs()
}

/// Of a live session. Empty for any other.
fn name_of<'a>(snapshot: &'a Snapshot, session: &str) -> &'a str {
    snapshot.sessions.iter().find(|live| live.id == session).map_or("", |live| &live.name)
}
