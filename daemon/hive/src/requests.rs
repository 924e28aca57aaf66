//! What the hive asks the user: to approve a proposal, or to resume a paused room.

use anyhow::{Result, bail};
use bullpen_agent::prompt::Answer;
use bullpen_base::id::id_of;
use bullpen_core::hive::{Act, MOST_TURNS, USER, WINDOW_MINUTES};
use bullpen_dbus::{DetailFormat, Error, Request, RequestKind, RequestRoute};
use rusqlite::Connection;

use super::tasks::Record;
use super::transaction::Transaction;
use crate::Hive;

pub enum About {
    Proposal(Record),
    Pause(String),
}

impl Transaction<'_> {
    pub fn requests(&self, open: &[Record]) -> Result<Vec<(Request, About)>> {
        let request = |kind: RequestKind, name: String, seq: u64| {
            anyhow::Ok(Request {
                id: id_of(&name),
                kind,
                format: DetailFormat::Text,
                questions: "[]".to_owned(),
                route: RequestRoute::Hive,
                time_usec: self.value("SELECT time_usec FROM events WHERE seq = ?", [seq])?.unwrap_or(0),
                ..Request::default()
            })
        };
        let mut requests = Vec::new();
        for record @ Record { id, task, .. } in open {
            if task.creator == USER && task.awaits_approval() {
                let asked = Request {
                    from: self.names(&task.assignee).concat(),
                    summary: task.title.clone(),
                    detail: self.outline(task),
                    ..request(
                        RequestKind::Proposal,
                        format!("proposal {id} {}", task.revision),
                        self.room(id)?.latest,
                    )?
                };
                requests.push((asked, About::Proposal(record.clone())));
            }
        }
        let is_moot = "EXISTS (SELECT * FROM tasks WHERE tasks.id = rooms.id AND NOT is_open)";
        for room in self.rooms_where(&format!("paused AND NOT stays_paused AND NOT {is_moot}"), [])? {
            let asked = Request {
                from: self.room_name(&room)?,
                summary: format!("Paused after {MOST_TURNS} turns within {WINDOW_MINUTES} minutes"),
                detail: "They keep answering each other. Nobody is woken for it until you resume it."
                    .to_owned(),
                ..request(RequestKind::Pause, format!("pause {} {}", room.id, room.paused), room.paused)?
            };
            requests.push((asked, About::Pause(room.id)));
        }
        Ok(requests)
    }

    fn decide(&self, id: &str, answer: Answer) -> Result<()> {
        let found = self.requests(&self.open_tasks()?)?.into_iter().find(|(request, _)| request.id == id);
        let act = |record, act, reason| self.act(&self.member(USER)?, record, act, reason).map(drop);
        match (found.map(|(_, about)| about), answer) {
            (None, _) => bail!("that request has just been answered or replaced; see `bullpen inbox`"),
            (_, Answer::Always | Answer::Choices(_)) => {
                bail!("that request takes only a plain allow or deny")
            }
            (Some(About::Proposal(record)), Answer::Allow) => {
                act(record, Act::Approve { revision: None }, String::new())
            }
            (Some(About::Proposal(record)), Answer::Deny(reason)) => {
                act(record, Act::Reject { step: None, back_to: None }, reason)
            }
            (Some(About::Pause(room)), Answer::Allow) => self.resume(&room),
            (Some(About::Pause(room)), Answer::Deny(_)) => {
                self.effects().has_changed_tasks = true;
                self.run("UPDATE rooms SET stays_paused = true WHERE id = ?", [room]).map(drop)
            }
        }
    }
}

impl Hive {
    /// Answers one of the hive's own requests. `record` runs in the same transaction.
    pub async fn decide(
        &self,
        request: String,
        answer: Answer,
        record: impl FnOnce(&Connection) -> rusqlite::Result<()> + Send + 'static,
    ) -> Result<(), Error> {
        self.transact(move |transaction| {
            transaction.decide(&request, answer)?;
            Ok(record(transaction.database)?)
        })
        .await
    }
}
