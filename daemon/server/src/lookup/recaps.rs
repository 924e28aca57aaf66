//! What sessions were asked, and what came of it. It is read from the ends of their transcripts, so it has the
//! turns that no daemon saw.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::sync::Arc;

use bullpen_agent::Programs;
use bullpen_agent::models::Models;
use bullpen_agent::transcript::{Bookmark, Reply, Transcript};
use bullpen_base::task::off_thread;
use bullpen_core::{Ending, Exchange, Identity, SessionId, Time, excerpt, one_line};
use bullpen_dbus::{Cost, Error, Need, Recap, Session, State, Turn, TurnOutcome, last_line};
use bullpen_index::Spending;
use parking_lot::Mutex;

use super::Sessions;
use crate::live_state::LiveState;
use crate::queue::Queue;

/// Of the sessions that have ended, the feed has this many.
const RECENT_SESSIONS: u32 = 50;
/// A file's time may be this far behind the time on its last line.
const FILE_TIME_LAG_MS: u64 = 2000;
/// All replies travel in one D-Bus array.
const REPLY_BYTES: usize = 16 << 10;
const MOST_RECAPS: usize = 1000;
const MOST_PROMPTS: usize = 100;

#[derive(Clone)]
pub struct Recaps {
    pub sessions: Sessions,
    pub queue: Queue,
    pub live_state: LiveState,
    pub programs: Programs,
    pub turn_costs: TurnCosts,
}

/// What each turn of the last feed cost, by its session and its end. The feed is asked for at every turn, and
/// a cost takes a reading of the whole transcript.
#[derive(Clone, Default)]
pub struct TurnCosts(Arc<Mutex<HashMap<(String, u64), Cost>>>);

impl TurnCosts {
    fn fill(&self, turns: &mut [Turn], sources: &[Source], programs: &Programs, models: &Models) {
        let mut costs = self.0.lock();
        let known = std::mem::take(&mut *costs);
        for source in sources {
            let replies = std::cell::LazyCell::new(|| source.replies(Time(0), programs));
            for turn in
                turns.iter_mut().filter(|turn| turn.session == source.session.id && turn.ended_usec > 0)
            {
                let key = (turn.session.clone(), turn.ended_usec);
                let span = turn.began_usec..=turn.ended_usec;
                let is_in_turn = |reply: &&Reply| reply.time.is_some_and(|time| span.contains(&time.usec()));
                let cost = known.get(&key).copied().unwrap_or_else(|| {
                    Spending::of_replies(replies.iter().filter(is_in_turn).cloned()).cost(None, models)
                });
                (turn.tokens, turn.cost_usd, turn.unpriced_tokens) =
                    (cost.tokens, cost.usd, cost.unpriced_tokens);
                costs.insert(key, cost);
            }
        }
    }
}

/// A session with its files.
struct Source {
    session: Session,
    files: Vec<(Transcript, Metadata)>,
}

impl Recaps {
    /// With no `since`, each session's news since the user last looked at it. The latest comes last.
    pub async fn list(&self, since: Option<Time>) -> Result<Vec<Recap>, Error> {
        self.sessions.observer.ping().await;
        let mut wanted = match since {
            Some(since) => {
                let mut past = self.sessions.past(None).await?;
                past.retain(|session| session.since_usec >= since.usec());
                self.with_live(past).into_iter().map(|session| (session, since)).collect()
            }
            None => Vec::from_iter(self.queue.news().into_iter().map(|news| self.session_of(news))),
        };
        if wanted.len() > MOST_RECAPS {
            return Err(Error::InvalidArgument(format!(
                "{} sessions were active since then, and a recap has {MOST_RECAPS} at most; give a later time",
                wanted.len()
            )));
        }
        // A fork has copies of its parent's turns, and those are the parent's.
        wanted.sort_by_key(|(session, _)| session.started_usec);
        let (programs, models) = (self.programs.clone(), self.live_state.models());
        off_thread(move || {
            let mut known = HashSet::new();
            let (sessions, times): (Vec<Session>, Vec<Time>) = wanted.into_iter().unzip();
            let recap = |(source, since): (Source, Time)| {
                let mut exchanges = source.exchanges(&programs, since, usize::MAX);
                exchanges.retain(|one| known.insert((one.began.0, one_line(&one.prompt))));
                source.recap(&exchanges, &programs, &models)
            };
            let mut recaps =
                Vec::from_iter(Source::all_of(sessions, &programs).into_iter().zip(times).filter_map(recap));
            recaps.sort_by_key(|recap| (recap.ended_usec == 0, recap.ended_usec, recap.began_usec));
            recaps
        })
        .await
    }

    /// Latest first. It waits for no index.
    pub async fn turns(&self, limit: usize) -> Result<Vec<Turn>, Error> {
        let (sessions, programs) =
            (self.with_live(self.sessions.last_ended(RECENT_SESSIONS).await?), self.programs.clone());
        let (turn_costs, models) = (self.turn_costs.clone(), self.live_state.models());
        off_thread(move || {
            let mut sources = Source::all_of(sessions, &programs);
            sources.sort_by_key(|source| Reverse(source.own().map(|(_, file)| written(file))));
            let (mut turns, mut known) = (Vec::<Turn>::new(), HashSet::new());
            for source in &sources {
                // Once the list is full, only what is later than its last can get in.
                let since = turns
                    .get(limit.saturating_sub(1))
                    .map_or(Time(0), |last| Time::from_usec(last.latest_usec()));
                let exchanges = source.exchanges(&programs, since, limit);
                let own = exchanges
                    .iter()
                    .enumerate()
                    .map(|(place, one)| source.turn(one, place + 1 == exchanges.len()));
                turns.extend(own.filter(|turn| known.insert((turn.began_usec, turn.prompt.clone()))));
                turns.sort_by_key(|turn| Reverse(turn.latest_usec()));
                turns.truncate(limit);
            }
            turn_costs.fill(&mut turns, &sources, &programs, &models);
            turns
        })
        .await
    }

    /// A conversation that has gone on under another id is left to that one.
    fn with_live(&self, mut past: Vec<Session>) -> Vec<Session> {
        let mut all = self.live_state.snapshot().sessions;
        past.retain(|ended| all.iter().all(|live| live.id != ended.id));
        all.append(&mut past);
        let continued = HashSet::<String>::from_iter(all.iter().map(|session| session.continues.clone()));
        all.retain(|session| !continued.contains(&session.id));
        all
    }

    fn session_of(&self, (id, identity, since): (SessionId, Identity, Time)) -> (Session, Time) {
        let Identity { name, agent, folder, title, .. } = identity;
        let ended = Session {
            id: id.to_string(),
            name,
            agent,
            folder,
            title,
            state: State::Ended,
            ..Session::default()
        };
        (self.live_state.session(id.as_str()).unwrap_or(ended), since)
    }
}

impl Source {
    fn all_of(sessions: Vec<Session>, programs: &Programs) -> Vec<Self> {
        let ids = HashSet::from_iter(sessions.iter().flat_map(|one| [&*one.id, &*one.continues]));
        let mut found = programs.transcripts_by_session(&ids);
        let of_session = |session: Session| {
            // A conversation that was parked is in its old transcript until its next prompt.
            let files = found.remove(&session.id).or_else(|| found.get(&session.continues).cloned());
            Self { session, files: files.unwrap_or_default() }
        };
        sessions.into_iter().map(of_session).collect()
    }

    fn own(&self) -> Option<&(Transcript, Metadata)> {
        self.files
            .iter()
            .filter(|(transcript, _)| transcript.run.is_none())
            .max_by_key(|(_, file)| written(file))
    }

    fn exchanges(&self, programs: &Programs, since: Time, most: usize) -> Vec<Exchange> {
        let is_active = |file: &Metadata| written(file) >= since || self.session.is_in_turn();
        let Some((Transcript { path, .. }, _)) = self.own().filter(|(_, file)| is_active(file)) else {
            return Vec::new();
        };
        Exchange::all_of(programs.reader_of(path).remarks(path, since, most).unwrap_or_default())
    }

    fn turn(&self, Exchange { began, prompt, ending }: &Exchange, is_last: bool) -> Turn {
        let session = &self.session;
        let last_words =
            if let Some((_, Ending::Replied(reply))) = ending { last_line(reply) } else { String::new() };
        let (outcome, summary) = match ending.as_ref().map(|(_, ending)| ending) {
            _ if is_last && session.is_in_turn() && session.state == State::Waiting => {
                (TurnOutcome::Waiting, session.detail())
            }
            _ if is_last && session.is_in_turn() => (TurnOutcome::Working, ""),
            Some(Ending::Replied(_) | Ending::Unanswered) => (TurnOutcome::Done, &*last_words),
            Some(Ending::Failed { error, .. }) => (TurnOutcome::Error, &**error),
            None if is_last && session.state == State::Error && session.attention != Need::Interrupted => {
                (TurnOutcome::Error, session.detail())
            }
            Some(Ending::Stopped) | None => (TurnOutcome::Interrupted, ""),
        };
        let has_ended = !matches!(outcome, TurnOutcome::Working | TurnOutcome::Waiting);
        Turn {
            session: session.id.clone(),
            name: session.name.clone(),
            prompt: one_line(prompt),
            outcome,
            summary: one_line(summary),
            began_usec: began.usec(),
            ended_usec: ending.as_ref().filter(|_| has_ended).map_or(0, |(at, _)| at.usec()),
            ..Turn::default()
        }
    }

    fn recap(&self, exchanges: &[Exchange], programs: &Programs, models: &Models) -> Option<Recap> {
        let (began, last) = (exchanges.first()?.began, self.turn(exchanges.last()?, true));
        let reply = exchanges.iter().rev().find_map(|exchange| match &exchange.ending {
            Some((_, Ending::Replied(reply))) if !reply.is_empty() => Some(reply),
            _ => None,
        });
        let cost = Spending::of_replies(self.replies(began, programs)).cost(None, models);
        let Session { id, agent, name, title, folder, .. } = self.session.clone();
        let latest = &exchanges[exchanges.len().saturating_sub(MOST_PROMPTS)..];
        Some(Recap {
            session: id,
            agent,
            name,
            title,
            folder,
            turns: exchanges.len() as u32,
            prompts: latest.iter().map(|exchange| one_line(&exchange.prompt)).collect(),
            outcome: last.outcome,
            detail: if last.outcome == TurnOutcome::Done { String::new() } else { last.summary },
            last_reply: reply.map(|reply| excerpt(reply, REPLY_BYTES)).unwrap_or_default(),
            began_usec: began.usec(),
            ended_usec: last.ended_usec,
            tokens: cost.tokens,
            cost_usd: cost.usd,
            unpriced_tokens: cost.unpriced_tokens,
        })
    }

    /// The model's replies since then, with those to its runs.
    fn replies(&self, since: Time, programs: &Programs) -> Vec<Reply> {
        let scan = |(transcript, _): &(Transcript, Metadata)| {
            programs
                .reader_of(&transcript.path)
                .scan_usage(transcript, Bookmark::default(), "", u64::MAX)
                .ok()
        };
        let scans = self.files.iter().filter(|(_, file)| written(file) >= since).filter_map(scan);
        scans.flat_map(|scan| scan.replies).filter(|reply| reply.time >= Some(since)).collect()
    }
}

/// No line in the file is later than this.
fn written(file: &Metadata) -> Time {
    Time(file.modified().map(Time::from).unwrap_or_default().0 + FILE_TIME_LAG_MS)
}
