//! One task, with its steps, its history and what the user can do about it.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::hive::{Completion, StepView, TaskState, TaskView, USER};
use serde_json::{Value, json};

use super::columns::status;
use super::events::{self, Faces, shown_name};
use super::forms;
use crate::link::ChosenLink;
use crate::widgets::agent_dialogs::confirm;
use crate::widgets::parts::{self, weakly};
use crate::words;

pub struct TaskPane {
    pub widget: gtk::ScrolledWindow,
    link: ChosenLink,
    top: gtk::Box,
    /// It stays as the task changes, with what has been typed.
    note: gtk::Entry,
    pub buttons: gtk::Box,
    history: gtk::Box,
    shown: RefCell<TaskView>,
}

impl TaskPane {
    pub fn new(link: ChosenLink) -> Rc<Self> {
        let (top, buttons, history) = (parts::column(10, &[]), parts::row(6, &[]), parts::column(12, &[]));
        let note =
            gtk::Entry::builder().placeholder_text("A reason or a result, for what you do below").build();
        parts::set_spoken(&note, "Reason or Result");
        let title = parts::line("History", &["title-4", "section"]);
        let content = parts::column(
            10,
            &[
                top.upcast_ref(),
                note.upcast_ref(),
                buttons.upcast_ref(),
                title.upcast_ref(),
                history.upcast_ref(),
            ],
        );
        content.add_css_class("events");
        let widget = gtk::ScrolledWindow::builder()
            .hscrollbar_policy(gtk::PolicyType::Never)
            .vexpand(true)
            .visible(false);
        let widget = widget
            .child(&parts::viewport(&adw::Clamp::builder().maximum_size(720).child(&content).build()))
            .build();
        Rc::new(Self { widget, link, top, note, buttons, history, shown: RefCell::default() })
    }

    pub fn show(self: &Rc<Self>, task: Option<TaskView>, faces: &Faces) {
        self.widget.set_visible(task.is_some());
        let Some(task) = task.filter(|task| *task != *self.shown.borrow()) else { return };
        if self.shown.replace(task.clone()).task_id != task.task_id {
            self.note.set_text("");
        }
        [&self.top, &self.buttons, &self.history].into_iter().for_each(parts::clear);
        self.top.append(&parts::prose(&task.title, &["title-2"]));
        let people =
            format!("{} → {}", shown_name(&task.creator), words::or(shown_name(&task.assignee), "anyone"));
        self.top
            .append(&parts::prose(&words::joined([&status(&task), &people, &task.task_id]), &["dim-label"]));
        self.top.append(&events::text(&task.input));
        let steps =
            gtk::ListBox::builder().selection_mode(gtk::SelectionMode::None).css_classes(["boxed-list"]);
        let steps = steps.visible(!task.steps.is_empty()).build();
        (1..).zip(&task.steps).for_each(|(number, step)| steps.append(&step_row(&task, number, step)));
        self.top.append(&steps);
        self.offer(&task);
        self.note.set_visible(self.buttons.first_child().is_some());
        task.history.iter().for_each(|event| self.history.append(&events::row(event, faces).0));
    }

    /// Each act names the revision or the step that was shown, so none lands on the next.
    fn offer(self: &Rc<Self>, task: &TaskView) {
        let (is_awaited, is_here) =
            (task.waits_for.iter().any(|name| name == USER), !task.task_id.contains('@'));
        let act = |label: &str,
                   classes: &[&str],
                   tool: &'static str,
                   arguments: Value,
                   note: Option<&'static str>| {
            self.add(label, classes, move |pane| {
                parts::attempt(&pane.widget, pane.clone().act(tool, arguments.clone(), note))
            });
        };
        let (main, step) = (&["suggested-action"], task.step);
        match task.state {
            TaskState::Proposing if is_awaited && task.revision > 0 => {
                act("Approve", main, "hive_workflow_approve", json!({"revision": task.revision}), None)
            }
            TaskState::Proposing if is_awaited => act(
                "Propose to Do It",
                main,
                "hive_workflow_propose",
                json!({"steps": [{"title": task.title}]}),
                None,
            ),
            TaskState::InProgress if is_awaited => act(
                &format!("Complete Step {step}"),
                main,
                "hive_workflow_step_complete",
                json!({"step": step}),
                Some("result"),
            ),
            TaskState::Completed | TaskState::Canceled => return,
            _ => {}
        }
        if task.revision > 0 && is_here {
            act("Reject", &[], "hive_workflow_reject", json!({}), Some("reason"));
        } else if step > 0 && (is_here || is_awaited) {
            act(
                &format!("Reject Step {step}"),
                &[],
                "hive_workflow_reject",
                json!({"step": step}),
                Some("reason"),
            );
        }
        if step == 0 && is_here {
            self.add("Assign…", &[], |pane| {
                forms::assign(&pane.widget, pane.link.get(), pane.shown.borrow().task_id.clone())
            });
        }
        if task.paused {
            self.add("Resume", &[], |pane| {
                let (client, id) = (pane.link.client(), pane.shown.borrow().task_id.clone());
                parts::attempt(&pane.widget, async move { Ok(client?.resume_room(&id).await?) });
            });
        }
        if is_here {
            self.add("Edit Details…", &[], |pane| {
                forms::edit(&pane.widget, pane.link.get(), &pane.shown.borrow())
            });
            self.add("Cancel Task…", &[], |pane| parts::attempt(&pane.widget, pane.clone().cancel()));
        }
    }

    fn add(self: &Rc<Self>, label: &str, classes: &[&str], clicked: impl Fn(&Rc<Self>) + 'static) {
        let button = parts::button(label, classes);
        button.connect_clicked(weakly(self, clicked));
        self.buttons.append(&button);
    }

    async fn cancel(self: Rc<Self>) -> anyhow::Result<()> {
        let (window, body) =
            (self.widget.root().and_downcast(), "Whoever works on it is told. It cannot be opened again.");
        match confirm(window.as_ref(), "Cancel This Task?", body, "Cancel _Task").await {
            true => self.act("hive_task_cancel", json!({}), Some("reason")).await,
            false => Ok(()),
        }
    }

    async fn act(self: Rc<Self>, tool: &str, mut arguments: Value, note: Option<&str>) -> anyhow::Result<()> {
        arguments["task_id"] = self.shown.borrow().task_id.clone().into();
        note.into_iter().for_each(|key| arguments[key] = self.note.text().as_str().into());
        self.link.client()?.hive::<Value>(tool, arguments).await?;
        note.inspect(|_| self.note.set_text(""));
        Ok(())
    }
}

fn step_row(task: &TaskView, number: usize, step: &StepView) -> gtk::ListBoxRow {
    let is_done =
        !step.done_by.is_empty() && (step.completion == Completion::Any || step.done_by == step.assignees);
    let mark = gtk::Label::builder().label(if is_done { "✓".to_owned() } else { number.to_string() });
    let mark = mark.css_classes(["step-mark"]).valign(gtk::Align::Start).build();
    parts::set_class(&mark, "done", is_done);
    parts::set_class(&mark, "present", number == task.step);
    let shown = |names: &[String]| Vec::from_iter(names.iter().map(|name| shown_name(name).to_owned()));
    let step = &StepView { assignees: shown(&step.assignees), done_by: shown(&step.done_by), ..step.clone() };
    let done =
        if step.done_by.is_empty() { String::new() } else { format!("done by {}", step.done_by.join(", ")) };
    let people = parts::prose(&words::joined([&step.who(), &done]), &["caption", "dim-label"]);
    let text = parts::column(
        2,
        &[
            parts::prose(&step.title, &["heading"]).upcast_ref(),
            people.upcast_ref(),
            events::text(&step.action).upcast_ref(),
        ],
    );
    let row = gtk::ListBoxRow::builder().activatable(false).css_classes(["step"]);
    let row = row.child(&parts::row(10, &[mark.upcast_ref(), text.upcast_ref()])).build();
    let state = if is_done {
        "done"
    } else if number == task.step {
        "under way"
    } else {
        "to do"
    };
    parts::set_spoken(&row, &format!("Step {number}, {}, {state}", step.title));
    row
}
