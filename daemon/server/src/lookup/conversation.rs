//! The messages and the tool calls of a session or a run.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;

use bullpen_agent::Programs;
use bullpen_agent::transcript::page::Place;
use bullpen_base::task::off_thread;
use bullpen_core::SessionId;
use bullpen_dbus::{
    CallKind, CallStatus, Error, Message, MessageKind, Page, Run, RunOutcome, Snapshot, State, ToolCall,
};
use bullpen_index::{Indexes, RunFilter, Scope};

use super::runs::Runs;
use crate::live_state::LiveState;
use crate::wire;

const PAGE_LENGTH: u32 = 100;

#[derive(Clone)]
pub struct Conversations {
    pub live_state: LiveState,
    pub indexes: Indexes,
    pub programs: Programs,
    pub runs: Runs,
}

impl Conversations {
    pub async fn transcript(
        &self,
        session: SessionId,
        run: Option<String>,
        before: Option<u64>,
        limit: u32,
    ) -> Result<Page, Error> {
        let Some(place) = self.place(&session, run.clone()).await? else { return Ok(Page::default()) };
        // From before the reading, so that a call which ends meanwhile is not taken for interrupted.
        let earlier = self.live_state.snapshot();
        let programs = self.programs.clone();
        let (messages, more) = match off_thread(move || {
            programs.reader_of(place.path()).page(&place, before.unwrap_or(u64::MAX), limit.max(1) as usize)
        })
        .await?
        {
            Ok(page) => page,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Page::default()),
            Err(error) => {
                return Err(Error::Failed(format!("cannot read the transcript of {session}: {error}")));
            }
        };
        let mut messages: Vec<_> = messages.into_iter().map(wire::message).collect();

        let mut runs = self.live_state.snapshot().runs;
        let lacks_run = |message: &Message| match &*message.tool {
            "Agent" => runs.iter().all(|run| run.call != message.call),
            _ => message.kind == MessageKind::Notice && !message.run.is_empty(),
        };
        if messages.iter().any(lacks_run) {
            let filter = RunFilter { session: Some(session.to_string()), ..RunFilter::default() };
            runs.extend(self.runs.list(filter, u32::MAX).await?.into_iter().map(|(run, _)| run));
        }
        // A background command reports back in the same words as a run.
        for notice in messages.iter_mut().filter(|message| message.kind == MessageKind::Notice) {
            if runs.iter().all(|run| run.id != notice.run) {
                notice.run.clear();
            }
        }
        let later = self.live_state.snapshot();
        for call in messages.iter_mut().filter(|message| message.kind == MessageKind::Tool) {
            if let Some(started) = runs.iter().find(|run| run.call == call.call || run.id == call.run) {
                call.run.clone_from(&started.id);
                follow_run(&mut call.status, &mut call.duration_ms, started);
            }
            if call.status == CallStatus::Unknown {
                let open = OpenCall {
                    run: run.as_deref().unwrap_or(""),
                    summary: &call.summary,
                    time_usec: call.time_usec,
                };
                call.status = open.status([&earlier, &later], &session);
            }
            if (call.call_kind, call.status) == (CallKind::Command, CallStatus::Running) {
                call.result = self.output_so_far(&session, call.detail.clone()).await?.unwrap_or_default();
            }
        }
        Ok(Page { before: messages.first().filter(|_| more).map(|first| first.cursor), messages })
    }

    async fn output_so_far(&self, session: &SessionId, command: String) -> Result<Option<String>, Error> {
        let Some(session) = self.live_state.session(session.as_str()) else { return Ok(None) };
        let Some(discovery) = self.programs.named(&session.program)?.discovery.clone() else {
            return Ok(None);
        };
        off_thread(move || discovery.output_so_far(session.pid, &command)).await
    }

    /// It is `None` if the conversation ends within `count` messages of `from`.
    pub async fn later_cursor(
        &self,
        session: SessionId,
        run: Option<String>,
        from: u64,
        count: u32,
    ) -> Result<Option<u64>, Error> {
        let (Some(place), programs) = (self.place(&session, run).await?, self.programs.clone()) else {
            return Ok(None);
        };
        off_thread(move || programs.reader_of(place.path()).later_offset(&place, from, count as usize))
            .await?
            .map_err(|error| Error::Failed(format!("cannot read the transcript of {session}: {error}")))
    }

    pub async fn tool_calls(
        &self,
        session: SessionId,
        run: Option<String>,
        limit: u32,
    ) -> Result<Vec<ToolCall>, Error> {
        let (id, earlier) = (session.clone(), self.live_state.snapshot());
        let scope = Scope::Session(session.clone());
        let mut calls = self
            .indexes
            .catalog
            .ask(scope, move |catalog| catalog.tool_calls(id.as_str(), run.as_deref(), limit))
            .await?;
        if calls.iter().any(|call| call.tool == "Agent") {
            let filter = RunFilter { session: Some(session.to_string()), ..RunFilter::default() };
            for (run, _) in self.runs.list(filter, u32::MAX).await? {
                if let Some(call) = calls.iter_mut().find(|call| call.id == run.call) {
                    follow_run(&mut call.status, &mut call.duration_ms, &run);
                }
            }
        }
        let later = self.live_state.snapshot();
        for call in calls.iter_mut().filter(|call| call.status == CallStatus::Unknown) {
            let open = OpenCall { run: &call.run, summary: &call.summary, time_usec: call.time_usec };
            call.status = open.status([&earlier, &later], &session);
        }
        Ok(calls)
    }

    /// Those of the latest calls that had not ended by this time, oldest first, each with its message. With no
    /// `run`, the calls of the session's runs are among them.
    pub async fn calls_since(
        &self,
        session: SessionId,
        run: Option<String>,
        since_usec: u64,
        limit: u32,
    ) -> Result<Vec<(ToolCall, Message)>, Error> {
        let mut calls = self.tool_calls(session.clone(), run, limit).await?;
        calls.retain(|call| {
            call.ended_usec >= since_usec || matches!(call.status, CallStatus::Running | CallStatus::Waiting)
        });
        calls.sort_by_key(|call| call.time_usec);
        let (mut messages, mut read) = (HashMap::new(), HashSet::new());
        for first in calls.iter().filter(|call| read.insert(call.run.clone())) {
            let (run, mut before) = (Some(first.run.clone()).filter(|run| !run.is_empty()), None);
            loop {
                let page = self.transcript(session.clone(), run.clone(), before, PAGE_LENGTH).await?;
                messages.extend(page.messages.into_iter().map(|message| (message.call.clone(), message)));
                before = page.before;
                if before.is_none() || messages.contains_key(&first.id) {
                    break;
                }
            }
        }
        Ok(calls.into_iter().filter_map(|call| messages.remove(&call.id).map(|one| (call, one))).collect())
    }

    /// Only the runs of older layouts need the catalog to be found.
    async fn place(&self, session: &SessionId, run: Option<String>) -> Result<Option<Place>, Error> {
        let (programs, id) = (self.programs.clone(), session.clone());
        let earlier = self.live_state.session(id.as_str()).and_then(|live| SessionId::new(&live.continues));
        let finding = off_thread(move || match (programs.transcripts_of(&id), earlier) {
            // A conversation that was parked is in its old transcript until its next prompt.
            (own, Some(earlier)) if own.is_empty() => programs.transcripts_of(&earlier),
            (own, _) => own,
        });
        let mut files = finding.await?;
        files.retain(|(transcript, file)| !self.indexes.archive.hides(transcript, file));
        let wanted =
            files.into_iter().filter(|(file, _)| file.run.as_ref().map(|run| run.as_str()) == run.as_deref());
        let path = wanted.max_by_key(|(_, metadata)| metadata.modified().ok()).map(|(file, _)| file.path);
        let Some(run) = run else { return Ok(path.map(Place::Session)) };
        if path.is_some() || self.live_state.snapshot().runs.iter().any(|live| live.id == run) {
            return Ok(path.map(Place::Run));
        }
        let missing = Error::NoSuchRun(format!("the session {session} has no run \"{run}\""));
        let id = session.clone();
        self.indexes
            .catalog
            .ask(Scope::All, move |catalog| catalog.place(id.as_str(), &run))
            .await?
            .map(Some)
            .ok_or(missing)
    }
}

/// A call that sends a run into the background succeeds at once, so the run tells how it goes.
fn follow_run(status: &mut CallStatus, duration_ms: &mut u64, run: &Run) {
    if *status == CallStatus::Ok {
        *duration_ms = run.ended_usec.saturating_sub(run.started_usec) / 1000;
        *status = match (run.state, run.outcome) {
            (State::Ended, RunOutcome::Completed) => CallStatus::Ok,
            (State::Ended, RunOutcome::Failed) => CallStatus::Failed,
            (State::Ended, _) => CallStatus::Interrupted,
            (State::Waiting, _) => CallStatus::Waiting,
            _ => CallStatus::Running,
        };
    }
}

/// A call with no result.
struct OpenCall<'a> {
    /// Empty if the session itself made it.
    run: &'a str,
    summary: &'a str,
    time_usec: u64,
}

impl OpenCall<'_> {
    fn status(&self, moments: [&Snapshot; 2], session: &SessionId) -> CallStatus {
        moments
            .into_iter()
            .rev()
            .find_map(|moment| self.status_at(moment, session))
            .unwrap_or(CallStatus::Interrupted)
    }

    /// It goes on only while its thread does, and in the process that made it.
    fn status_at(&self, moment: &Snapshot, session: &SessionId) -> Option<CallStatus> {
        let session = moment.sessions.iter().find(|live| live.id == session.as_str())?;
        let goes_on = match self.run {
            "" => {
                !matches!(session.state, State::Idle | State::Error) && self.time_usec >= session.started_usec
            }
            run => moment.runs.iter().any(|live| live.id == run),
        };
        let is_waiting = session.waiting_calls.iter().any(|waiting| waiting == self.summary);
        goes_on.then_some(if is_waiting { CallStatus::Waiting } else { CallStatus::Running })
    }
}
