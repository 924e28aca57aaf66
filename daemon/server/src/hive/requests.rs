//! What the hive asks the user: to approve a proposal, or to resume a paused room.

use anyhow::{Result, bail};
use bullpen_claude::prompt::Answer;
use bullpen_core::hive::{Act, MOST_TURNS, USER, WINDOW_MINUTES};
use bullpen_dbus::hive::ROUTE;
use bullpen_dbus::{Decision, Error, Request};

use super::tasks::Record;
use super::work::Work;
use crate::daemon::Daemon;
use crate::inbox::{Source, id_of};
use crate::lookup::choose;

pub enum About {
    Proposal(Record),
    Pause(String),
}

impl Work<'_> {
    pub fn requests(&self, open: &[Record]) -> Result<Vec<(Request, About)>> {
        let request = |kind: &str, name: String, seq: u64| {
            anyhow::Ok(Request {
                id: id_of(&name),
                kind: kind.to_owned(),
                format: "text".to_owned(),
                questions: "[]".to_owned(),
                route: ROUTE.to_owned(),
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
                    ..request("proposal", format!("proposal {id} {}", task.revision), self.room(id)?.latest)?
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
                ..request("pause", format!("pause {} {}", room.id, room.paused), room.paused)?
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

impl Daemon {
    /// Of any request in the inbox, the hive's or a session's.
    pub async fn answer(&self, query: &str, answer: Answer, source: Source) -> Result<Decision, Error> {
        let requests = self.board.snapshot().requests;
        let found = choose(query, "requests", &requests, &[&|request| request.id.starts_with(query)])?;
        if let Some(request) = found.filter(|request| request.kind == "trust" && answer == Answer::Allow) {
            self.check_trust_request(request).await?;
        }
        let Some(request) = found.filter(|request| request.route == ROUTE) else {
            return self.inbox.answer(query, answer, source).await;
        };
        let (id, given) = (request.id.clone(), answer.clone());
        self.hive.work(move |work| work.decide(&id, given)).await?;
        self.inbox.put_on_record(request, &answer, source).await
    }
}
