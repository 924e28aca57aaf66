//! The tasks as cards, in a column for each state.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::hive::{TaskState, TaskView, USER};

use super::events::{Faces, shown_name};
use crate::widgets::parts::{self, Placeholder};
use crate::words;

const COLUMNS: [(&str, &[TaskState]); 4] = [
    ("Open", &[TaskState::Created]),
    ("Proposing", &[TaskState::Proposing]),
    ("In Progress", &[TaskState::InProgress]),
    ("Finished", &[TaskState::Completed, TaskState::Canceled]),
];
const MOST_CARDS: usize = 100;

struct Column {
    count: gtk::Label,
    cards: gtk::Box,
    shown: RefCell<Vec<(TaskView, gtk::Button)>>,
}

pub struct Columns {
    pub widget: gtk::Box,
    placeholder: Placeholder,
    columns: [Column; 4],
    open: Rc<dyn Fn(String)>,
}

impl Columns {
    pub fn new(open: impl Fn(String) + 'static) -> Self {
        let row = gtk::Box::builder().spacing(10).homogeneous(true).css_classes(["columns"]).build();
        let columns = COLUMNS.map(|(title, _)| {
            let (count, cards) = (parts::caption(""), parts::column(8, &[]));
            let heading = parts::row(6, &[parts::line(title, &["heading"]).upcast_ref(), count.upcast_ref()]);
            let scroller =
                gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never).vexpand(true);
            let column = parts::column(
                0,
                &[heading.upcast_ref(), scroller.child(&parts::viewport(&cards)).build().upcast_ref()],
            );
            heading.add_css_class("title");
            cards.add_css_class("cards");
            column.add_css_class("column");
            row.append(&column);
            Column { count, cards, shown: RefCell::default() }
        });
        let scroller = gtk::ScrolledWindow::builder().vscrollbar_policy(gtk::PolicyType::Never).vexpand(true);
        let scroller =
            scroller.child(&gtk::Viewport::builder().scroll_to_focus(true).child(&row).build()).build();
        let placeholder = Placeholder::instead_of(&scroller);
        let widget = parts::column(0, &[placeholder.widget.upcast_ref(), scroller.upcast_ref()]);
        Self { widget, placeholder, columns, open: Rc::new(open) }
    }

    /// A card that has not changed stays, with the keyboard if it has that.
    pub fn show(&self, tasks: Vec<TaskView>, faces: &Faces) {
        match tasks.is_empty() {
            true => self.placeholder.empty((
                "view-grid-symbolic",
                "No Tasks",
                "Create one, or ask an agent to delegate with the hive_task tool.",
            )),
            false => self.placeholder.hide(),
        }
        for (column, (_, states)) in self.columns.iter().zip(COLUMNS) {
            let tasks = Vec::from_iter(tasks.iter().filter(|task| states.contains(&task.state)));
            let cut = if tasks.len() > MOST_CARDS { format!("{MOST_CARDS} of ") } else { String::new() };
            column.count.set_text(&format!("{cut}{}", tasks.len()));
            let (mut before, mut shown) = (column.shown.take(), column.shown.borrow_mut());
            for task in tasks.into_iter().take(MOST_CARDS) {
                let kept = before.iter().position(|(old, _)| old == task).map(|place| before.remove(place).1);
                let card = kept.unwrap_or_else(|| self.card(task, faces));
                card.insert_after(&column.cards, shown.last().map(|(_, above)| above));
                shown.push((task.clone(), card));
            }
            before.iter().for_each(|(_, card)| column.cards.remove(card));
        }
    }

    fn card(&self, task: &TaskView, faces: &Faces) -> gtk::Button {
        let title = parts::prose(&task.title, &["heading"]);
        title.set_selectable(false);
        title.set_ellipsize(gtk::pango::EllipsizeMode::End);
        title.set_lines(3);
        let (face, people) = match &*task.assignee {
            "" => (&task.creator, format!("{} → anyone", shown_name(&task.creator))),
            assignee => (&task.assignee, format!("{} → {}", shown_name(&task.creator), shown_name(assignee))),
        };
        let people = parts::row(
            6,
            &[faces.of(face, 20).upcast_ref(), parts::line(&people, &["caption"]).upcast_ref()],
        );
        let content = parts::column(7, &[title.upcast_ref(), people.upcast_ref()]);
        if task.step > 0 {
            content.append(
                &gtk::ProgressBar::builder()
                    .fraction((task.step as f64 - 0.5) / task.step_count as f64)
                    .build(),
            );
        }
        let status = status(task);
        content.append(&parts::line(&status, &["caption", "status"]));
        let card =
            gtk::Button::builder().child(&content).css_classes(["card", "task", task.state.as_str()]).build();
        parts::set_class(&card, "needs-you", task.waits_for.iter().any(|name| name == USER));
        parts::set_spoken(&card, &format!("{}, {status}", task.title));
        let (open, id) = (self.open.clone(), task.task_id.clone());
        card.connect_clicked(move |_| open(id.clone()));
        card
    }
}

/// What it waits for, or how it ended.
pub fn status(task: &TaskView) -> String {
    let who =
        Vec::from_iter(task.waits_for.iter().map(|name| if name == USER { "you" } else { name })).join(", ");
    let status = match task.state {
        TaskState::Created => "Unassigned".to_owned(),
        TaskState::Proposing if task.revision > 0 => format!("For {who} to approve"),
        TaskState::Proposing => format!("For {who} to plan"),
        TaskState::InProgress => format!("Step {} of {} · {who}", task.step, task.step_count),
        other => words::capitalised(other.as_str()),
    };
    let pending =
        if task.pending.is_empty() { String::new() } else { format!("Not yet at {}", task.pending) };
    words::joined([if task.paused && !who.is_empty() { "Paused" } else { "" }, &status, &pending])
}
