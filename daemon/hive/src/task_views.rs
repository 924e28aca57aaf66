//! A task as tools and the bus show it.

use anyhow::Result;
use bullpen_core::hive::{Completion, Step, Task, TaskState};
use bullpen_dbus::Object;
use bullpen_dbus::hive::{self, StepView, TaskView};

use super::tasks::Record;
use super::transaction::Transaction;

const MOST_HISTORY: usize = 200;

impl Transaction<'_> {
    pub fn summary(&self, record @ Record { task, .. }: &Record) -> Result<TaskView> {
        let (change, planned) = task.openspec.clone().unwrap_or_default();
        Ok(TaskView {
            task_id: record.id.clone(),
            change,
            task: planned,
            title: task.title.clone(),
            state: hive::TaskState::from_name(task.state.as_str()),
            creator: self.name(task.creator),
            assignee: self.names(&task.assignee).concat(),
            step: if task.present_step().is_some() { task.step } else { 0 },
            step_count: task.steps.len(),
            revision: if task.awaits_approval() { task.revision } else { 0 },
            waits_for: self.names(&task.waits_for()),
            pending: record.home().filter(|_| record.awaits > 0).unwrap_or_default().to_owned(),
            paused: self.room(&record.id)?.paused > 0,
            ..TaskView::default()
        })
    }

    /// For whoever has just acted on it.
    pub fn outcome(&self, record @ Record { task, .. }: &Record) -> Result<TaskView> {
        let next =
            if task.state.is_finished() { String::new() } else { task.what_is_next(&|id| self.name(id)) };
        Ok(TaskView { next, waits_for: Vec::new(), ..self.summary(record)? })
    }

    pub fn whole(&self, record @ Record { task, .. }: &Record) -> Result<TaskView> {
        Ok(TaskView {
            input: task.input.clone(),
            steps: task.steps.iter().map(|step| self.step_view(step)).collect(),
            history: self.history(&record.id, None, None, MOST_HISTORY)?.events,
            waits_for: self.names(&task.waits_for()),
            ..self.outcome(record)?
        })
    }

    fn step_view(&self, step: &Step) -> StepView {
        StepView {
            title: step.title.clone(),
            assignees: self.names(&step.assignees),
            completion: match step.completion {
                Completion::Any => hive::Completion::Any,
                Completion::All => hive::Completion::All,
            },
            action: step.action.clone(),
            done_by: self.names(&step.done_by),
        }
    }

    /// All that are open, and the `limit` that finished last.
    pub fn task_board(&self, state: Option<TaskState>, limit: usize) -> Result<Vec<TaskView>> {
        let filter = "is_open = false AND (?1 IS NULL OR record ->> '$.task.state' = ?1) ORDER BY changed_usec DESC LIMIT ?2";
        let finished = self.tasks_where(filter, rusqlite::params![state.map(TaskState::as_str), limit])?;
        let open =
            self.open_tasks()?.into_iter().filter(|open| state.is_none_or(|state| open.task.state == state));
        open.chain(finished).map(|record| self.summary(&record)).collect()
    }

    pub fn outline(&self, task: &Task) -> String {
        let line = |(number, step): (usize, &Step)| {
            let who = self.step_view(step).who();
            let action = String::from_iter(step.action.lines().map(|line| format!("\n   {line}")));
            format!("{number}. {} ({who}){action}", step.title)
        };
        Vec::from_iter((1..).zip(&task.steps).map(line)).join("\n")
    }

    /// The open tasks, and the requests.
    pub fn objects(&self) -> Result<Vec<Object>> {
        let open = self.open_tasks()?;
        let requests = self.requests(&open)?.into_iter().map(|(request, _)| Object::Request(request));
        Ok(open.iter().map(|record| self.object(record)).chain(requests).collect())
    }

    /// The tasks that were shown and are no longer open, in their last state.
    pub fn finished_among(&self, shown: &[Object], now: &[Object]) -> Result<Vec<Object>> {
        let id = |object: &Object| if let Object::Task(task) = object { Some(task.id.clone()) } else { None };
        let open = std::collections::HashSet::<String>::from_iter(now.iter().filter_map(id));
        let gone = shown.iter().filter_map(id).filter(|id| !open.contains(id));
        let records = gone.map(|id| self.tasks_where("id = ?", [id])).collect::<Result<Vec<_>>>()?;
        Ok(records.iter().flatten().map(|record| self.object(record)).collect())
    }

    fn object(&self, Record { id, task, created_usec, .. }: &Record) -> Object {
        Object::Task(hive::Task {
            id: id.clone(),
            title: task.title.clone(),
            state: hive::TaskState::from_name(task.state.as_str()),
            creator: self.name(task.creator),
            assignee: self.names(&task.assignee).concat(),
            step: task.step.min(task.steps.len()) as u32,
            steps: task.steps.len() as u32,
            folder: self.folder_of(task),
            time_usec: *created_usec,
        })
    }
}
