//! The calls of clients, with what they do outside their transaction: waiting, and asking other nodes.

use std::time::Duration;

use bullpen_core::hive::MemberId;
use bullpen_dbus::Error;
use serde_json::{Map, Value};
use tokio::time::{Instant, timeout_at};

use super::identity::Hold;
use super::tools::Call;
use super::{Hive, Speaker};
use crate::daemon::Daemon;

/// MCP clients give up on a call after a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(55);
/// Claude Code starts its MCP servers before it is in the registry.
const REGISTRY_LAG: Duration = Duration::from_secs(5);

/// The key under which a member is present while it waits for mail.
pub fn waiting(member: MemberId) -> String {
    format!("waiting {member}")
}

impl Daemon {
    /// The session that this process acts for, if any.
    pub async fn session_speaker(&self, pid: Option<u32>, is_expected: bool) -> Option<Speaker> {
        let (deadline, mut feed) = (Instant::now() + REGISTRY_LAG, self.board.feed());
        let shown = || self.caller(pid).session_pid().filter(|pid| self.board.session_of(*pid).is_some());
        if shown().is_none() {
            self.observer.fresh_entries().await;
        }
        while is_expected && shown().is_none() && timeout_at(deadline, feed.next()).await.is_ok() {}
        shown().map(Speaker::Session)
    }
}

impl Hive {
    /// `tool` may have dots or dashes in place of `_`.
    pub async fn call(
        &self,
        speaker: Speaker,
        tool: &str,
        mut arguments: Map<String, Value>,
        folder: Option<String>,
    ) -> Result<String, Error> {
        let tool = tool.replace(['.', '-'], "_").trim_start_matches("hive_").to_owned();
        speaker.presence().into_iter().for_each(|key| self.connections.note_call(key));
        let wait = if tool == "inbox" { read_wait(arguments.remove("wait"))? } else { Duration::ZERO };
        let is_remote = |address: &Value| address.as_str().is_some_and(|address| address.contains('@'));
        let may_be_stale = arguments.get("to").is_some_and(is_remote) || tool == "workflow_propose";
        let call = Call { speaker, tool, arguments, folder };
        if matches!(&*call.tool, "peers" | "remote_agents") {
            let live = self.ask_peers().await?;
            return Ok(live.complete(self.once(call).await?).to_string());
        }
        let result = match may_be_stale {
            // Someone may have been exposed a moment ago.
            true => match self.once(call.clone()).await {
                Err(Error::InvalidArgument(_)) => self.ask_peers().await.map(|_| self.once(call))?.await,
                outcome => outcome,
            },
            false if wait.is_zero() => self.once(call).await,
            false => self.fetch_within(call, wait).await,
        };
        result.map(|result| result.to_string())
    }

    async fn once(&self, call: Call) -> Result<Value, Error> {
        self.work(move |work| work.call(call)).await
    }

    async fn fetch_within(&self, call: Call, wait: Duration) -> Result<Value, Error> {
        let (deadline, mut news, speaker) =
            (Instant::now() + wait, self.news.subscribe(), call.speaker.clone());
        let member = self.work(move |work| Ok(work.speaking(&speaker)?.id)).await?;
        let _waiting = self.connections.hold(waiting(member));
        loop {
            let known = news.borrow_and_update().mail.get(&member).copied();
            let mail = self.once(call.clone()).await?;
            let is_empty = mail["messages"][0].is_null() && mail["note"].is_null();
            let arrival = async { drop(news.wait_for(|news| news.mail.get(&member).copied() > known).await) };
            if !is_empty || timeout_at(deadline, arrival).await.is_err() {
                return Ok(mail);
            }
        }
    }

    /// It is online for as long as this is kept.
    pub fn keep_present(&self, speaker: &Speaker) -> Option<Hold> {
        speaker.presence().map(|key| self.connections.hold(key))
    }

    /// For a client that is not a session: the latest seq after this one, and a line about it.
    pub async fn await_mail(&self, speaker: Speaker, after: u64) -> Result<(u64, String), Error> {
        let mut news = self.news.subscribe();
        loop {
            let (changes, known) = {
                let now = news.borrow_and_update();
                (now.changes, now.mail.clone())
            };
            let speaker = speaker.clone();
            let look = self.work(move |work| {
                let client = work.bound_to(&speaker)?.filter(|member| member.persona.is_none());
                client.map(|member| Ok((member.id, work.pending(member.id, after)?))).transpose()
            });
            let member = match look.await? {
                Some((_, pending)) if pending.count > 0 => {
                    return Ok((
                        pending.latest,
                        format!("{} new in the hive; hive_inbox reads them.", pending.count),
                    ));
                }
                found => found.map(|(member, _)| member),
            };
            let has_more = |mail: &std::collections::HashMap<_, _>| {
                member.is_some_and(|id| mail.get(&id) > known.get(&id))
            };
            drop(news.wait_for(|news| news.changes > changes || has_more(&news.mail)).await);
        }
    }

    pub async fn bearer_of(&self, token: String) -> Result<Option<Speaker>, Error> {
        let found =
            self.work(move |work| work.value("SELECT id FROM members WHERE token = ?", [token])).await?;
        Ok(found.map(Speaker::Bearer))
    }

    pub async fn disconnect(&self, connection: String) -> Result<(), Error> {
        self.work(move |work| {
            work.effects().has_changed_members =
                work.run("DELETE FROM bindings WHERE connection = ?", [connection])? > 0;
            Ok(())
        })
        .await
    }
}

fn read_wait(given: Option<Value>) -> Result<Duration, Error> {
    let seconds = match given.unwrap_or_default() {
        Value::Null | Value::Bool(false) => Some(0.0),
        Value::Bool(true) => Some(LONGEST_WAIT.as_secs_f64()),
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_f64(),
    };
    let wait = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    wait.map(|wait| wait.min(LONGEST_WAIT))
        .ok_or_else(|| Error::InvalidArgument("wait has to be a number of seconds".to_owned()))
}
