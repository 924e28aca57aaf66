//! The calls of clients, with what they do outside their transaction: waiting, and asking other nodes.

use super::tool::Tool;
use std::time::Duration;

use bullpen_core::hive::MemberId;
use bullpen_dbus::Error;
use serde_json::{Map, Value};
use tokio::time::{Instant, timeout_at};

use super::identity::Hold;
use super::tools::Call;
use super::{Hive, Speaker};

/// MCP clients give up on a call after a minute.
const LONGEST_WAIT: Duration = Duration::from_secs(55);

/// The key under which a member is present while it waits for mail.
pub fn waiting(member: MemberId) -> String {
    format!("waiting {member}")
}

impl Hive {
    pub async fn call(
        &self,
        speaker: Speaker,
        tool: &str,
        mut arguments: Map<String, Value>,
        folder: Option<String>,
    ) -> Result<String, Error> {
        let tool = Tool::named(tool)?;
        if let Some(key) = speaker.presence() {
            self.connections.note_call(key);
        }
        let wait = if tool == Tool::Inbox { read_wait(arguments.remove("wait"))? } else { Duration::ZERO };
        let is_remote = |address: &Value| address.as_str().is_some_and(|address| address.contains('@'));
        let may_be_stale = arguments.get("to").is_some_and(is_remote) || tool == Tool::WorkflowPropose;
        let call = Call { speaker, tool, arguments, folder };
        if matches!(tool, Tool::Peers | Tool::RemoteAgents) {
            let live = self.ask_peers().await?;
            return Ok(live.complete(self.once(call).await?).to_string());
        }
        let result = if may_be_stale {
            self.with_fresh_rosters(call).await
        } else if wait.is_zero() {
            self.once(call).await
        } else {
            self.fetch_within(call, wait).await
        };
        result.map(|result| result.to_string())
    }

    async fn once(&self, call: Call) -> Result<Value, Error> {
        self.transact(move |transaction| transaction.call(call)).await
    }

    /// Someone may have been exposed a moment ago, so a refused call is made again after asking the peers.
    async fn with_fresh_rosters(&self, call: Call) -> Result<Value, Error> {
        match self.once(call.clone()).await {
            Err(Error::InvalidArgument(_)) => {
                self.ask_peers().await?;
                self.once(call).await
            }
            outcome => outcome,
        }
    }

    async fn fetch_within(&self, call: Call, wait: Duration) -> Result<Value, Error> {
        let (deadline, mut activity, speaker) =
            (Instant::now() + wait, self.activity.subscribe(), call.speaker.clone());
        let member = self.transact(move |transaction| Ok(transaction.speaking(&speaker)?.id)).await?;
        let _waiting = self.connections.hold(waiting(member));
        loop {
            let known = activity.borrow_and_update().mail.get(&member).copied();
            let mail = self.once(call.clone()).await?;
            let is_empty = mail["messages"][0].is_null() && mail["note"].is_null();
            let arrival = async {
                drop(activity.wait_for(|activity| activity.mail.get(&member).copied() > known).await)
            };
            if !is_empty || timeout_at(deadline, arrival).await.is_err() {
                return Ok(mail);
            }
        }
    }

    /// The speaker counts as online for as long as the result is kept.
    pub fn keep_present(&self, speaker: &Speaker) -> Option<Hold> {
        speaker.presence().map(|key| self.connections.hold(key))
    }

    /// For a client that is not a session: the latest seq after this one, and a line about it.
    pub async fn await_mail(&self, speaker: Speaker, after: u64) -> Result<(u64, String), Error> {
        let mut activity = self.activity.subscribe();
        loop {
            let (changes, known) = {
                let now = activity.borrow_and_update();
                (now.changes, now.mail.clone())
            };
            let speaker = speaker.clone();
            let look = self.transact(move |transaction| {
                let client = transaction.bound_to(&speaker)?.filter(|member| member.persona.is_none());
                client.map(|member| Ok((member.id, transaction.pending(member.id, after)?))).transpose()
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
            drop(activity.wait_for(|activity| activity.changes > changes || has_more(&activity.mail)).await);
        }
    }

    pub async fn bearer_of(&self, token: String) -> Result<Option<Speaker>, Error> {
        let found = self
            .transact(move |transaction| transaction.value("SELECT id FROM members WHERE token = ?", [token]))
            .await?;
        Ok(found.map(Speaker::Bearer))
    }

    pub async fn disconnect(&self, connection: String) -> Result<(), Error> {
        self.transact(move |transaction| {
            transaction.effects().has_changed_members =
                transaction.run("DELETE FROM bindings WHERE connection = ?", [connection])? > 0;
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
