//! Stored tasks, and the events that an act on one gives. The rules are `core`'s.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail, ensure};
use bullpen_base::database::Json;
use bullpen_core::hive::{Act, Happening, Kind, MemberId, Step, Task};
use bullpen_core::{choices, one_line};
use bullpen_dbus::hive::{EventKind, RoomKind};
use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};

use super::members::{Member, fold};
use super::rooms::{Entry, check_size};
use super::transaction::Transaction;

/// Each open task is an object on the bus.
const MOST_OPEN_TASKS: u32 = 1000;
/// A task goes whole to other nodes at each change.
const MOST_INPUT_BYTES: usize = 64 << 10;
const MOST_ACTION_BYTES: usize = 4 << 10;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub task: Task,
    pub created_usec: u64,
    /// For a copy: the number of our last update about it, until its home has seen that.
    pub awaits: u64,
}

/// An event, and those who are to hear of it.
pub type Telling = (Entry, BTreeSet<MemberId>);

impl Record {
    /// The node that decides, if that is another.
    pub fn home(&self) -> Option<&str> {
        self.id.split_once('@').map(|(_, node)| node)
    }
}

impl Transaction<'_> {
    pub fn tasks_where(&self, filter: &str, parameters: impl Params) -> Result<Vec<Record>> {
        self.rows(&format!("SELECT record FROM tasks WHERE {filter}"), parameters, |row| {
            row.get(0).map(|Json(task)| task)
        })
    }

    /// Latest first.
    pub fn open_tasks(&self) -> Result<Vec<Record>> {
        self.tasks_where("is_open = true ORDER BY changed_usec DESC", [])
    }

    /// By its id, or a unique start of that.
    pub fn find_task(&self, query: &str) -> Result<Record> {
        let start = fold(query);
        let mut found = self.tasks_where("id >= ?1 AND id < ?1 || '~' AND ?1 != '' LIMIT 2", [&start])?;
        ensure!(found.len() < 2, "\"{start}\" fits several tasks; give more of the id");
        let Some(record) = found.pop() else {
            let open = choices(self.open_tasks()?.into_iter().map(|record| record.id));
            bail!("there is no task \"{}\"; the open ones are: {open}", one_line(query))
        };
        Ok(record)
    }

    pub fn save_task(&self, record: &Record) -> Result<()> {
        if self.open_room(&record.id, RoomKind::Task, &record.task.title)? {
            let open: Option<u32> = self.value("SELECT count(*) FROM tasks WHERE is_open = true", [])?;
            ensure!(
                open < Some(MOST_OPEN_TASKS),
                "{MOST_OPEN_TASKS} tasks are open, which is the limit; cancel some"
            );
        }
        self.effects().has_changed_tasks = true;
        let row = params![record.id, !record.task.state.is_finished(), self.now_usec, Json(record)];
        self.run("REPLACE INTO tasks VALUES (?,?,?,?)", row).map(drop)
    }

    pub fn create_task(
        &self,
        me: &Member,
        title: &str,
        input: String,
        to: Option<&str>,
        openspec: Option<(String, String)>,
    ) -> Result<Record> {
        let short = one_line(title);
        ensure!(!short.is_empty(), "the title is empty");
        // Nothing of a long title is lost.
        let input =
            if short == title.trim() { input } else { format!("{title}\n\n{input}").trim().to_owned() };
        check_input(&input)?;
        let task = Task { title: short, input, creator: me.id, openspec, ..Task::default() };
        let record = Record { id: self.new_room_id()?, task, created_usec: self.now_usec, awaits: 0 };
        self.save_task(&record)?;
        self.record(&record.id, &Entry::new(EventKind::Created, me.id, ""), [])?;
        match to.filter(|to| !to.trim().is_empty()) {
            Some(to) => self.act(me, record, Act::Assign(self.find(me, to)?.id), String::new()),
            None => Ok(record),
        }
    }

    /// Those who are in the task already can be named, even if they are not exposed.
    pub fn find_for_step(&self, me: &Member, task: &Task, address: &str) -> Result<MemberId> {
        match self.named(address)?.filter(|member| task.members().contains(&member.id)) {
            Some(member) => Ok(member.id),
            None => self.find(me, address).map(|member| member.id),
        }
    }

    /// `note` is the reason, or the result.
    pub fn act(&self, me: &Member, mut record: Record, act: Act, note: String) -> Result<Record> {
        check_size(note.len())?;
        if let Act::Edit(input) = &act {
            check_input(input)?;
        }
        if let Act::Propose(steps) = &act {
            let fits = |step: &Step| !step.title.is_empty() && step.action.len() <= MOST_ACTION_BYTES;
            ensure!(steps.iter().all(fits), "each step needs a title, and its action may be 4 KiB at most");
        }
        let (next, happenings) =
            record.task.after(me.id, act.clone(), &|id| self.name(id)).map_err(|refusal| anyhow!(refusal))?;
        if act != Act::Cancel {
            self.check_unpaused(me, &self.room(&record.id)?)?;
        }
        let before = std::mem::replace(&mut record.task, next);
        self.shift_focus(&before, &record.task)?;
        if record.home().is_some() {
            // The copy goes ahead, so that its members can work on while its home is away.
            record.awaits = self.ask_home(me, &record, act, note)?;
        } else {
            let tellings =
                Vec::from_iter(happenings.into_iter().map(|one| self.telling(me, &record.task, one, &note)));
            for (entry, tell) in &tellings {
                self.record(&record.id, entry, tell.iter().copied())?;
            }
            self.share(&record, &before, &tellings)?;
        }
        self.save_task(&record)?;
        Ok(record)
    }

    fn telling(
        &self,
        me: &Member,
        task: &Task,
        Happening { kind, step, mut tell }: Happening,
        note: &str,
    ) -> Telling {
        let (name, to, text) = match kind {
            Kind::Assigned => {
                let named =
                    task.openspec.as_ref().map(|(change, id)| format!("\nOpenSpec: {change}, task {id}"));
                (
                    EventKind::Assigned,
                    task.assignee.into_iter().collect(),
                    format!("{}{}", task.input, named.unwrap_or_default())
                        .trim_start_matches('\n')
                        .to_owned(),
                )
            }
            Kind::Claimed => (EventKind::Claimed, [].into(), String::new()),
            Kind::Proposed => (EventKind::Proposed, [].into(), self.outline(task)),
            Kind::Approved => (EventKind::Approved, [].into(), String::new()),
            Kind::StepStarted => {
                let Step { title, action, .. } = task.present_step().cloned().unwrap_or_default();
                (EventKind::StepStarted, task.waits_for(), format!("{title}\n{action}").trim().to_owned())
            }
            Kind::StepCompleted => (EventKind::StepCompleted, [].into(), note.to_owned()),
            Kind::Rejected => (EventKind::Rejected, [].into(), note.to_owned()),
            Kind::Edited => (EventKind::Edited, [].into(), task.input.clone()),
            Kind::Completed => (EventKind::Completed, [].into(), String::new()),
            Kind::Canceled => (EventKind::Canceled, [].into(), note.to_owned()),
        };
        // The result of its call tells the actor, unless that came from a copy, which may have been behind.
        if me.node().is_none() || !matches!(kind, Kind::StepStarted | Kind::Completed) {
            tell.remove(&me.id);
        }
        (Entry { to, step, ..Entry::new(name, me.id, text) }, tell)
    }
}

fn check_input(input: &str) -> Result<()> {
    ensure!(input.len() <= MOST_INPUT_BYTES, "a task's input may be 64 KiB at most; give the path of a file");
    Ok(())
}
