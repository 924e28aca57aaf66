//! The Metrics tab: what a session or a run has used, and the facts about it.

use std::cell::RefCell;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{Client, Usage, short_count};

use crate::subject::Topic;
use crate::widgets::parts::{self, Placeholder};
use crate::words;

/// A title, and captions with their values.
type Section = (&'static str, Vec<(String, String)>);

pub struct Metrics {
    pub widget: gtk::Box,
    placeholder: Placeholder,
    sections: gtk::Box,
    shown: RefCell<Vec<Section>>,
}

impl Metrics {
    pub fn new() -> Self {
        let sections = parts::column(8, &[]);
        sections.add_css_class("metrics");
        let scroller = gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never);
        let scroller = scroller.vexpand(true).child(&sections).build();
        let placeholder = Placeholder::instead_of(&scroller);
        let widget = parts::column(0, &[placeholder.widget.upcast_ref(), scroller.upcast_ref()]);
        Self { widget, placeholder, sections, shown: RefCell::default() }
    }

    pub fn loading(&self) {
        self.placeholder.loading();
    }

    pub async fn load(&self, client: &Client, topic: &Topic) {
        let sections = match sections(client, topic).await {
            Ok(sections) => sections,
            Err(error) => return self.placeholder.failed(&error),
        };
        self.placeholder.hide();
        if *self.shown.borrow() == sections {
            return;
        }
        parts::clear(&self.sections);
        for (title, facts) in &sections {
            self.sections.append(&parts::line(title, &["heading"]));
            self.sections.append(&fact_card(facts));
        }
        self.shown.replace(sections);
    }
}

/// Captions with their values. One with no value is left out.
pub fn fact_card(facts: &[(impl AsRef<str>, String)]) -> gtk::Grid {
    let grid = gtk::Grid::builder().column_spacing(16).row_spacing(6).css_classes(["card"]).build();
    for (row, (caption, value)) in (0..).zip(facts.iter().filter(|(_, value)| !value.is_empty())) {
        let caption =
            gtk::Label::builder().label(caption.as_ref()).css_classes(["dim-label"]).width_chars(11);
        let value = parts::prose(value, &["numeric"]);
        value.set_max_width_chars(1);
        grid.attach(&caption.xalign(0.0).yalign(0.0).build(), 0, row, 1, 1);
        grid.attach(&value, 1, row, 1, 1);
    }
    grid
}

async fn sections(client: &Client, topic: &Topic) -> Result<Vec<Section>> {
    let section = |title, facts: &[(&str, &str)]| {
        (title, facts.iter().map(|(caption, value)| ((*caption).to_owned(), (*value).to_owned())).collect())
    };
    let mut sections = Vec::new();
    if let Some(thread) = topic.thread() {
        let (total, models) =
            client.usage(&["model"], thread.options().with("session", thread.session.clone())).await?;
        sections.push(section(
            "Usage",
            &[
                ("Cost", &total.cost().to_string()),
                ("Replies", &total.replies.to_string()),
                ("Input", &short_count(total.input)),
                ("Output", &short_count(total.output)),
                ("Cache read", &short_count(total.cache_read)),
                ("Cache write", &short_count(total.cache_write)),
            ],
        ));
        let model = |row: &Usage| {
            (row.label.clone(), format!("{} · {} tokens", row.cost(), short_count(row.cost().tokens)))
        };
        sections.extend((!models.is_empty()).then(|| ("Models", models.iter().map(model).collect())));
    }
    if let Some(run) = topic.run() {
        sections.push(section(
            "Run",
            &[
                ("Specialist", &run.specialist),
                ("Started", &words::date_and_time(run.started_usec)),
                ("Ended", &words::date_and_time(run.ended_usec)),
                ("Id", &run.id),
            ],
        ));
    } else if let Some(session) = &topic.session {
        sections.push(section(
            "Session",
            &[
                ("State", &session.reason),
                (session.start_word(), &words::date_and_time(session.started_usec)),
                ("Folder", &session.cwd),
                ("Process", &if session.pid == 0 { String::new() } else { session.pid.to_string() }),
                ("Id", &session.id),
            ],
        ));
    }
    if let Some(agent) = &topic.agent {
        sections.push(section(
            "Agent",
            &[
                ("Role", &words::title_case(&agent.role)),
                ("Room", &words::title_case(&agent.room)),
                ("Owns", &agent.cwd),
                ("Instructions", &agent.instructions),
            ],
        ));
    }
    if let Some(terminal) = &topic.terminal {
        let (pid, ending) = match terminal.is_running() {
            true => (terminal.pid.to_string(), String::new()),
            false => (
                String::new(),
                words::joined([&words::ending(terminal), &words::date_and_time(terminal.ended_usec)]),
            ),
        };
        sections.push(section(
            "Terminal",
            &[
                ("Name", &terminal.name),
                ("Command", &terminal.command),
                ("Specialist", &terminal.specialist),
                ("Folder", &topic.home.shorten(&terminal.cwd)),
                ("Size", &format!("{} × {}", terminal.columns, terminal.rows)),
                ("Process", &pid),
                ("Started", &words::date_and_time(terminal.started_usec)),
                ("Ended", &ending),
            ],
        ));
    }
    Ok(sections)
}
