//! Which sessions are live, and who each one is.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use crate::persona::Persona;
use crate::roster::Seating;
use crate::runs::Colleagues;
use crate::session::Session;
use crate::*;

pub const MAX_LIVE_SESSIONS: usize = 1000;

/// A session known only from hooks that prove no process has none to watch, so nothing but silence
/// can show that it was killed.
const SILENCE_LIMIT_MS: u64 = 60 * 60 * 1000;

/// More than news is ever late by.
const LATENESS_MS: u64 = 2000;

const MOVED_ON: &str = "Its process went on to another conversation.";
const PARKED: &str = "It was moved to the background, where it goes on under another id.";
const EXITED: &str = "Its process has exited.";

/// What looks different, in the order in which to show it.
#[derive(Debug, Default)]
pub struct Changes {
    pub sessions: Vec<View>,
    pub runs: Vec<RunView>,
    /// They change no view, and are for the [`AttentionQueue`].
    pub remarks: Vec<(SessionId, Time, Remark)>,
}

#[derive(Debug, Default)]
pub struct SessionTracker {
    live: BTreeMap<SessionId, Session>,
    /// Remembered so that a late hook does not bring one back.
    recently_ended: VecDeque<SessionId>,
    /// What is due to be given out besides the live sessions' views.
    pending: Changes,
    seating: Seating,
    colleagues: Colleagues,
    touched: BTreeSet<SessionId>,
    /// Who each session was under the last daemon, until the registry has been read.
    remembered: HashMap<SessionId, Persona>,
    /// Who each parked session was, until the session that continues it is listed.
    parked: HashMap<SessionId, Persona>,
}

impl SessionTracker {
    /// Takes the persona of each session that was live before, so that a restart renames nobody.
    pub fn remembering<'a>(personas: impl Iterator<Item = (SessionId, &'a str)>) -> Self {
        let remembered = personas.filter_map(|(id, key)| Some((id, Persona::from_key(key)?))).collect();
        Self { remembered, ..Self::default() }
    }

    pub fn set_roster(&mut self, roster: Roster) {
        self.seating.set_roster(roster);
    }

    /// For a clock that has gone back from `latest` to `now`. All that is known stays older than what
    /// comes next.
    pub fn set_clock_back(&mut self, latest: Time, now: Time) {
        let step = latest.0.saturating_sub(now.0) + LATENESS_MS;
        self.live.values_mut().flat_map(Session::times).for_each(|time| time.set_back(step));
    }

    /// Takes the sessions whose processes have handed them on, each with that process.
    pub fn set_parked(&mut self, parked: &[Process], now: Time) {
        self.parked.retain(|id, _| parked.iter().any(|process| process.session == *id));
        for Process { session: id, pid, .. } in parked {
            let is_theirs =
                |session: &&Session| session.process.as_ref().is_some_and(|process| process.pid == *pid);
            if let Some(session) = self.live.get(id).filter(is_theirs) {
                self.parked.insert(id.clone(), session.persona.clone());
                self.end(id, PARKED, now);
            }
        }
    }

    /// Takes the whole registry: every running process, and no other. Returns how many sessions
    /// were left out because the office is full.
    pub fn set_processes(&mut self, processes: Vec<Process>, now: Time) -> usize {
        let processes = one_for_each_session(processes);
        let listed: HashSet<&SessionId> = processes.iter().map(|process| &process.session).collect();
        self.remembered.retain(|id, _| listed.contains(id));
        let mut freed = HashMap::new();
        for id in self.select(|id, session| session.process.is_some() && !listed.contains(id)) {
            let session = &self.live[&id];
            let pid = session.process.as_ref().map(|process| process.pid).filter(|pid| *pid != 0);
            freed.extend(pid.map(|pid| (pid, session.persona.clone())));
            let moved_on = processes.iter().any(|process| Some(process.pid) == pid);
            self.end(&id, if moved_on { MOVED_ON } else { EXITED }, now);
        }

        // After `/clear` a process has a new session, and is the same person. Those go first, so
        // that no newcomer takes their number.
        let (heirs, others): (Vec<_>, Vec<_>) =
            processes.into_iter().partition(|process| freed.contains_key(&process.pid));
        let mut left_out = 0;
        for process in heirs.into_iter().chain(others) {
            let id = process.session.clone();
            if !self.is_live(&id) && !self.admit(&id, &process.cwd, now) {
                left_out += 1;
            } else if let Some(session) = self.live.get_mut(&id)
                && session.process.as_ref() != Some(&process)
            {
                let inherited =
                    freed.remove(&process.pid).or_else(|| self.parked.remove(process.continues.as_ref()?));
                if let Some(persona) = inherited {
                    session.persona = persona;
                }
                session.set_process(process, now);
                self.touched.insert(id);
            }
        }
        left_out
    }

    /// Takes a hook's facts. Unlike a transcript, a hook shows that its session lives. Returns
    /// `false` if the session is new and the office is full.
    pub fn hear(&mut self, hearing: Hearing, now: Time) -> bool {
        let Hearing { session: ref id, ref cwd, facts, claim } = hearing;
        let late = self.recently_ended.contains(id) && !facts.contains(&Fact::SessionStarted);
        if facts.contains(&Fact::SessionEnded)
            && self.live.get(id).is_none_or(|session| session.process.is_none())
        {
            // The user's exit is heard of even if the process has left the registry first.
            self.pending.remarks.extend(facts.into_iter().filter_map(|fact| match fact {
                Fact::Remark(_, remark) => Some((id.clone(), now, remark)),
                _ => None,
            }));
            self.end(id, "A hook said that it ended.", now);
            return true;
        }
        if let Some(Claim::Proven(pid)) = claim
            && !self.is_live(id)
            && !late
        {
            // `/clear` is heard of before the registry has it. The newcomer waits for that, and then takes over the person.
            let is_listed =
                |session: &Session| session.process.as_ref().is_some_and(|process| process.pid == pid);
            if facts.contains(&Fact::SessionStarted) && self.live.values().any(is_listed) {
                return true;
            }
            self.end_claimed(pid, MOVED_ON, now);
        }
        if !self.is_live(id) && !late && !self.admit(id, cwd, now) {
            return false;
        }
        if let Some(session) = self.live.get_mut(id) {
            session.last_heard = now;
            claim.into_iter().for_each(|claim| session.claim(claim, now));
            self.touched.insert(id.clone());
        }
        facts.into_iter().for_each(|fact| self.note(id, now, Source::Hook, fact));
        true
    }

    /// Takes a teammate's process, which tells who it is and not what it does.
    pub fn note_teammate(&mut self, process: &Process, lead: Option<SessionId>, now: Time) {
        let Process { session: id, cwd, pid, name, started, .. } = process;
        if let Some(lead) = &lead {
            self.change(lead, |session| session.observe(*started, Source::Process, Fact::Leads));
        }
        let has_ended = self.recently_ended.contains(id);
        if !self.is_live(id) && (has_ended || !self.admit(id, cwd, now)) {
            return;
        }
        self.change(id, |session| {
            session.claimed = Some(*pid);
            session.observe(
                *started,
                Source::Process,
                Fact::Teammate { name: name.clone().unwrap_or_default(), lead },
            );
        });
    }

    /// It lasts until the evidence shows an answer, or until [`SessionTracker::let_go`].
    pub fn hold(&mut self, id: &SessionId, hold: Hold) {
        self.change(id, |session| session.hold(hold));
    }

    pub fn is_held(&self, id: &SessionId, ticket: &str) -> bool {
        self.live.get(id).is_some_and(|session| session.turn.is_held(ticket))
    }

    pub fn let_go(&mut self, id: &SessionId, ticket: &str, answered: bool) {
        self.change(id, |session| session.turn.let_go(ticket, answered));
    }

    /// The word of whoever runs a session that its work is over, and whether that `failed`.
    pub fn note_rest(&mut self, id: &SessionId, failed: Option<String>, now: Time) {
        self.change(id, |session| {
            session.at_rest = Some(now);
            failed
                .into_iter()
                .for_each(|message| session.observe(now, Source::Process, Fact::TurnFailed { message }));
        });
    }

    pub fn report(&mut self, id: &SessionId, report: Report, now: Time) {
        self.change(id, |session| session.report(report, now));
    }

    fn change(&mut self, id: &SessionId, change: impl FnOnce(&mut Session)) {
        if let Some(session) = self.live.get_mut(id) {
            change(session);
            self.touched.insert(id.clone());
        }
    }

    /// The processes that only hooks have shown, whose exits [`SessionTracker::note_exit`] has to be told of.
    pub fn claimed_processes(&self) -> impl Iterator<Item = u32> {
        self.live.values().filter(|session| session.process.is_none()).filter_map(|session| session.claimed)
    }

    pub fn note_exit(&mut self, pid: u32, now: Time) {
        self.end_claimed(pid, EXITED, now);
    }

    fn end_claimed(&mut self, pid: u32, reason: &'static str, now: Time) {
        for id in self.select(|_, session| session.process.is_none() && session.claimed == Some(pid)) {
            self.end(&id, reason, now);
        }
    }

    /// Takes a fact from a live session's files, dated `at`.
    pub fn observe(&mut self, id: &SessionId, at: Time, fact: Fact) {
        self.note(id, at, Source::Transcript, fact);
    }

    /// Takes a fact that a live session's program has told in its own protocol.
    pub fn note_told(&mut self, id: &SessionId, fact: Fact, now: Time) {
        self.note(id, now, Source::Process, fact);
    }

    fn note(&mut self, id: &SessionId, at: Time, source: Source, fact: Fact) {
        match fact {
            Fact::Remark(written, remark) if self.is_live(id) => {
                self.pending.remarks.push((id.clone(), written.unwrap_or(at), remark));
            }
            fact => self.change(id, |session| session.observe(at, source, fact)),
        }
    }

    /// When [`SessionTracker::take_changes`] next has something to give, even if nothing is observed.
    pub fn next_deadline(&self) -> Option<Time> {
        self.live.values().flat_map(|session| [expiry(session), session.held_until]).flatten().min()
    }

    fn expire(&mut self, now: Time) {
        for id in self.select(|_, session| expiry(session).is_some_and(|due| due <= now)) {
            self.end(&id, "Nothing was heard from it for an hour, and it had no process to watch.", now);
            // That was a guess, so its next hook is not a late one.
            self.recently_ended.retain(|ended| *ended != id);
        }
    }

    /// What looks different since the last call, the sessions that ended first.
    pub fn take_changes(&mut self, now: Time) -> Changes {
        self.expire(now);
        self.touched.extend(self.select(|_, session| session.held_until.is_some()));
        let Changes { mut sessions, mut runs, remarks } = std::mem::take(&mut self.pending);
        for id in std::mem::take(&mut self.touched) {
            let Some(session) = self.live.get_mut(&id) else { continue };
            sessions.extend(session.take_change(now));
            runs.extend(session.take_run_changes());
        }
        runs.sort_by_key(|run| (run.outcome.is_none(), run.started));
        runs.iter_mut().for_each(|run| self.colleagues.number(run));
        Changes { sessions: self.seating.seat(sessions), runs, remarks }
    }

    /// The observations behind a live session's state, oldest first.
    pub fn explain(&self, id: &SessionId) -> Option<Vec<Observation>> {
        self.live.get(id).map(|session| session.evidence.observations())
    }

    /// The latest time at which the registry shows that a session had no subagent at work.
    pub fn last_at_rest(&self, id: &SessionId) -> Option<Time> {
        let process = self.live.get(id)?.process.as_ref()?;
        Some(if process.status == Status::Idle { process.status_since } else { process.started })
    }

    /// The session that was parked, and goes on as this one.
    pub fn predecessor(&self, id: &SessionId) -> Option<&SessionId> {
        self.live.get(id)?.process.as_ref()?.continues.as_ref()
    }

    pub fn is_live(&self, id: &SessionId) -> bool {
        self.live.contains_key(id)
    }

    pub fn live_ids(&self) -> impl Iterator<Item = &SessionId> {
        self.live.keys()
    }

    fn select(&self, wanted: impl Fn(&SessionId, &Session) -> bool) -> Vec<SessionId> {
        self.live.iter().filter(|(id, session)| wanted(id, session)).map(|(id, _)| id.clone()).collect()
    }

    fn admit(&mut self, id: &SessionId, cwd: &str, now: Time) -> bool {
        if self.live.len() >= MAX_LIVE_SESSIONS {
            return false;
        }
        let persona = self.remembered.remove(id).unwrap_or_else(|| {
            Persona::new(
                cwd,
                self.live
                    .values()
                    .map(|session| &session.persona)
                    .chain(self.remembered.values())
                    .chain(self.parked.values()),
            )
        });
        self.live.insert(id.clone(), Session::new(id.clone(), persona, now));
        self.touched.insert(id.clone());
        true
    }

    fn end(&mut self, id: &SessionId, reason: &'static str, now: Time) {
        if let Some(session) = self.live.remove(id) {
            let has_moved_on = [MOVED_ON, PARKED].contains(&reason);
            let Changes { sessions, runs, .. } = session.into_last_views(reason, has_moved_on, now);
            self.pending.sessions.extend(sessions);
            self.pending.runs.extend(runs);
        }
        self.recently_ended.truncate(MAX_LIVE_SESSIONS);
        self.recently_ended.push_front(id.clone());
    }
}

fn expiry(session: &Session) -> Option<Time> {
    (session.process.is_none() && session.claimed.is_none())
        .then_some(Time(session.last_heard.0 + SILENCE_LIMIT_MS))
}

/// A conversation can be open in two terminals; the one that most needs the user speaks for it.
/// The result is in order of arrival.
fn one_for_each_session(mut processes: Vec<Process>) -> Vec<Process> {
    processes.sort_by(|a, b| (&a.session, b.status, a.pid).cmp(&(&b.session, a.status, b.pid)));
    processes.dedup_by(|later, first| later.session == first.session);
    processes.sort_by_key(|process| (process.started, process.pid));
    processes
}
