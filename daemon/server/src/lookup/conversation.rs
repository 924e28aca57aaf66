//! The messages and the tool calls of a session or a run.

use std::io::ErrorKind;

use bullpen_claude::transcript;
use bullpen_claude::transcript::page::{self, Place};
use bullpen_core::SessionId;
use bullpen_dbus::{Error, Message, Page, Run, Snapshot, State, ToolCall};

use crate::daemon::{Daemon, off_thread};
use crate::index::{RunFilter, Scope};
use crate::wire;

impl Daemon {
    pub async fn transcript(
        &self,
        session: SessionId,
        run: Option<String>,
        before: Option<u64>,
        limit: u32,
    ) -> Result<Page, Error> {
        let Some(place) = self.place(&session, run.clone()).await? else { return Ok(Page::default()) };
        // From before the reading, so that a call which ends meanwhile is not taken for interrupted.
        let earlier = self.board.snapshot();
        let (messages, more) =
            match off_thread(move || page::read(&place, before.unwrap_or(u64::MAX), limit.max(1) as usize))
                .await?
            {
                Ok(page) => page,
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Page::default()),
                Err(error) => {
                    return Err(Error::Failed(format!("cannot read the transcript of {session}: {error}")));
                }
            };
        let mut messages: Vec<_> = messages.into_iter().map(wire::message).collect();

        let mut runs = self.board.snapshot().runs;
        let lacks_run = |message: &Message| match &*message.tool {
            "Agent" => runs.iter().all(|run| run.call != message.call),
            _ => message.kind == "notice" && !message.run.is_empty(),
        };
        if messages.iter().any(lacks_run) {
            let filter = RunFilter { session: Some(session.to_string()), ..RunFilter::default() };
            runs.extend(self.runs(filter, u32::MAX).await?.into_iter().map(|(run, _)| run));
        }
        // A background command reports back in the same words as a run.
        for notice in messages.iter_mut().filter(|message| message.kind == "notice") {
            if runs.iter().all(|run| run.id != notice.run) {
                notice.run.clear();
            }
        }
        let later = self.board.snapshot();
        for call in messages.iter_mut().filter(|message| message.kind == "tool") {
            if let Some(started) = runs.iter().find(|run| run.call == call.call || run.id == call.run) {
                call.run.clone_from(&started.id);
                follow_run(&mut call.status, &mut call.duration_ms, started);
            }
            if call.status.is_empty() {
                let open = OpenCall {
                    run: run.as_deref().unwrap_or(""),
                    summary: &call.summary,
                    time_usec: call.time_usec,
                };
                call.status = open.status([&earlier, &later], &session).to_owned();
            }
        }
        Ok(Page { before: messages.first().filter(|_| more).map(|first| first.cursor), messages })
    }

    pub async fn tool_calls(
        &self,
        session: SessionId,
        run: Option<String>,
        limit: u32,
    ) -> Result<Vec<ToolCall>, Error> {
        let (id, earlier) = (session.clone(), self.board.snapshot());
        let scope = Scope::Session(session.clone());
        let mut calls = self
            .indexes
            .catalog
            .ask(scope, move |catalog| catalog.tool_calls(id.as_str(), run.as_deref(), limit))
            .await?;
        if calls.iter().any(|call| call.tool == "Agent") {
            let filter = RunFilter { session: Some(session.to_string()), ..RunFilter::default() };
            for (run, _) in self.runs(filter, u32::MAX).await? {
                if let Some(call) = calls.iter_mut().find(|call| call.id == run.call) {
                    follow_run(&mut call.status, &mut call.duration_ms, &run);
                }
            }
        }
        let later = self.board.snapshot();
        for call in calls.iter_mut().filter(|call| call.status.is_empty()) {
            let open = OpenCall { run: &call.run, summary: &call.summary, time_usec: call.time_usec };
            call.status = open.status([&earlier, &later], &session).to_owned();
        }
        Ok(calls)
    }

    /// Only the runs of older layouts need the catalog to be found.
    async fn place(&self, session: &SessionId, run: Option<String>) -> Result<Option<Place>, Error> {
        let (projects, id) = (self.claude.projects(), session.clone());
        let files = off_thread(move || transcript::find_session(&projects, &id)).await?;
        let wanted =
            files.into_iter().filter(|(file, _)| file.run.as_ref().map(|run| run.as_str()) == run.as_deref());
        let path = wanted.max_by_key(|(_, metadata)| metadata.modified().ok()).map(|(file, _)| file.path);
        let Some(run) = run else { return Ok(path.map(Place::Session)) };
        if path.is_some() || self.board.snapshot().runs.iter().any(|live| live.id == run) {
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
fn follow_run(status: &mut String, duration_ms: &mut u64, run: &Run) {
    if status == "ok" {
        *duration_ms = run.ended_usec.saturating_sub(run.started_usec) / 1000;
        *status = match (run.state, &*run.outcome) {
            (State::Ended, "completed") => "ok",
            (State::Ended, "failed") => "failed",
            (State::Ended, _) => "interrupted",
            (State::Waiting, _) => "waiting",
            _ => "running",
        }
        .to_owned();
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
    fn status(&self, moments: [&Snapshot; 2], session: &SessionId) -> &'static str {
        moments.into_iter().rev().find_map(|moment| self.status_at(moment, session)).unwrap_or("interrupted")
    }

    /// It goes on only while its thread does, and in the process that made it.
    fn status_at(&self, moment: &Snapshot, session: &SessionId) -> Option<&'static str> {
        let session = moment.sessions.iter().find(|live| live.id == session.as_str())?;
        let goes_on = match self.run {
            "" => {
                !matches!(session.state, State::Idle | State::Error) && self.time_usec >= session.started_usec
            }
            run => moment.runs.iter().any(|live| live.id == run),
        };
        // A wait for parallel calls names them all.
        let is_named = session.activity.split(" · ").any(|named| named.ends_with(self.summary));
        goes_on.then_some(if session.state == State::Waiting && is_named { "waiting" } else { "running" })
    }
}
