//! What stands under a conversation's heading for as long as it holds: an error with its remedies, and who helps.

use std::cell::RefCell;

use adw::prelude::*;
use bullpen_dbus::{Attention, Need, State};
use bullpen_scene::Look;

use crate::link::Link;
use crate::subject::{Subject, Topic};
use crate::team::{HostPeople, Person};
use crate::widgets::remedies::Remedies;
use crate::widgets::{avatar, parts};
use crate::words;

#[derive(PartialEq)]
struct Chip {
    name: String,
    /// A terminal that is no worker has none.
    look: Option<Look>,
    opens: Subject,
}

pub struct Notices {
    pub widget: gtk::Box,
    /// The alert and its remedies, which a terminal shows by itself.
    pub trouble: gtk::Box,
    alert: gtk::Label,
    remedy_slot: adw::Bin,
    strip: gtk::Box,
    strip_title: gtk::Label,
    chip_row: gtk::Box,
    chips: RefCell<Vec<Chip>>,
    remedies: RefCell<Option<Remedies>>,
}

impl Notices {
    pub fn new() -> Self {
        let (alert, remedy_slot) = (parts::prose("", &["alert"]), adw::Bin::new());
        alert.set_ellipsize(gtk::pango::EllipsizeMode::End);
        alert.set_lines(4);
        let (strip_title, chip_row) = (parts::caption(""), parts::row(6, &[]));
        let scroller = gtk::ScrolledWindow::builder().hexpand(true).vscrollbar_policy(gtk::PolicyType::Never);
        let strip =
            parts::row(8, &[strip_title.upcast_ref(), scroller.child(&chip_row).build().upcast_ref()]);
        let trouble = parts::column(0, &[alert.upcast_ref(), remedy_slot.upcast_ref()]);
        [alert.upcast_ref::<gtk::Widget>(), remedy_slot.upcast_ref(), strip.upcast_ref()]
            .into_iter()
            .for_each(|notice| {
                notice.add_css_class("notice-row");
                notice.set_visible(false);
            });
        let widget = parts::column(0, &[trouble.upcast_ref(), strip.upcast_ref()]);
        let (chips, remedies) = Default::default();
        Self { widget, trouble, alert, remedy_slot, strip, strip_title, chip_row, chips, remedies }
    }

    pub fn show(&self, topic: &Topic, person: Option<&Person>, team: &HostPeople, link: &Link) {
        let trouble = trouble(topic, team);
        let remedies = trouble.as_ref().map(|trouble| Remedies::of(trouble, &team.snapshot));
        if *self.remedies.borrow() != remedies {
            self.remedy_slot.set_visible(remedies.is_some());
            self.remedy_slot
                .set_child(remedies.as_ref().map(|remedies| remedies.widget(link, false)).as_ref());
            self.remedies.replace(remedies);
        }
        let has_no_card =
            |person: &&Person| team.snapshot.requests.iter().all(|request| request.session != person.session);
        let stuck =
            person.filter(|person| matches!(person.state, State::Waiting | State::Error)).filter(has_no_card);
        let alert = match &trouble {
            Some(cut) if cut.kind == Need::Interrupted => {
                format!("Its turn was cut off {}.", words::at(cut.since_usec))
            }
            Some(error) => error.summary.clone(),
            None => stuck.map(|person| person.detail.clone()).unwrap_or_default(),
        };
        parts::show_text(&self.alert, &alert);
        parts::set_need_class(&self.alert, trouble.map(|trouble| trouble.kind).unwrap_or_default());
        parts::set_state_class(&self.alert, person.map(|person| person.state).unwrap_or_default());
        self.show_strip(topic, team);
    }

    /// Whoever helps now, or else whom a run or a terminal works for.
    fn show_strip(&self, topic: &Topic, team: &HostPeople) {
        let chip = |person: &Person| Chip {
            name: person.name.clone(),
            look: Some(person.look),
            opens: person.subject.clone(),
        };
        let helps = |run: &&bullpen_dbus::Run| match topic.thread() {
            Some(thread) => {
                run.session == thread.session && thread.run.is_none_or(|parent| run.parent == parent)
            }
            None => topic.specialist.as_ref().is_some_and(|specialist| specialist.name == run.specialist),
        };
        let helpers = team.snapshot.runs.iter().filter(helps);
        let mut chips: Vec<_> =
            helpers.map(|run| chip(&Person::of_run(run, "", &team.specialists))).collect();
        let session = topic.session.as_ref().filter(|_| topic.run.is_none());
        let started =
            team.snapshot.terminals.iter().filter(|one| {
                one.is_running() && session.is_some_and(|session| session.id == one.orchestrator)
            });
        chips.extend(started.map(|terminal| Chip {
            look: terminal.worker.then(|| Person::of_worker(terminal, None, "").look),
            ..chip(&Person::of_worker(terminal, None, ""))
        }));
        let mut title = "Helping now";
        if let (true, Some(terminal)) = (chips.is_empty(), &topic.terminal) {
            chips.extend(team.person_of(&terminal.orchestrator).as_ref().map(chip));
            title = if terminal.worker { "Works for" } else { "Started by" };
        }
        if let (true, Some(_), Some(session)) = (chips.is_empty(), topic.run(), &topic.session) {
            let agent = team.snapshot.agents.iter().find(|agent| agent.id == session.agent);
            chips.push(chip(&Person::of_session(session, agent)));
            title = "Called by";
        }
        self.strip.set_visible(!chips.is_empty());
        self.strip_title.set_text(title);
        if *self.chips.borrow() != chips {
            parts::clear(&self.chip_row);
            chips.iter().for_each(|chip| self.chip_row.append(&chip.widget()));
            self.chips.replace(chips);
        }
    }
}

/// The error or the cut that has stopped its session. An error that the user has dismissed can still be retried.
fn trouble(topic: &Topic, team: &HostPeople) -> Option<Attention> {
    let session = topic.session.as_ref().filter(|_| topic.run.is_none())?;
    let is_trouble =
        |one: &&Attention| one.session == session.id && matches!(one.kind, Need::Error | Need::Interrupted);
    let dismissed = || Attention {
        kind: Need::Error,
        session: session.id.clone(),
        summary: session.activity.clone(),
        limited_until_usec: session.limited_until_usec,
        ..Attention::default()
    };
    team.snapshot
        .attention
        .iter()
        .find(is_trouble)
        .cloned()
        .or_else(|| (session.state == State::Error).then(dismissed))
}

impl Chip {
    fn widget(&self) -> gtk::Button {
        let portrait: gtk::Widget = match self.look {
            Some(look) => avatar::new(20, look).upcast(),
            None => gtk::Image::from_icon_name("utilities-terminal-symbolic").upcast(),
        };
        let content = parts::row(6, &[&portrait, gtk::Label::new(Some(&self.name)).upcast_ref()]);
        let button = gtk::Button::builder().child(&content).css_classes(["chip"]).build();
        parts::set_spoken(&button, &self.name);
        parts::set_opens(&button, self.opens.clone());
        button
    }
}
