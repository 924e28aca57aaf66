//! A list of two-line rows, of any length: events, tool calls, conversations or runs.

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{CallStatus, Run, RunOutcome, Session, State, Terminal};
use gtk::{gio, glib};

use super::parts::{self, Emptiness, Placeholder};
use crate::subject::{Place, Subject};
use crate::words;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Line {
    pub mark: Mark,
    pub title: String,
    pub subtitle: String,
    /// At the end of the title's line, and of the subtitle's.
    pub figure: String,
    pub note: String,
    pub opens: Option<Place>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Mark {
    #[default]
    None,
    State(State),
    /// Its name, and a style class.
    Icon(&'static str, &'static str),
}

impl Mark {
    pub fn of_status(status: CallStatus) -> Self {
        match status {
            CallStatus::Running => Self::State(State::Working),
            CallStatus::Waiting => Self::State(State::Waiting),
            CallStatus::Ok => Self::Icon("object-select-symbolic", "success"),
            CallStatus::Failed => Self::Icon("dialog-error-symbolic", "error"),
            CallStatus::Denied => Self::Icon("action-unavailable-symbolic", "dim-label"),
            _ => Self::Icon("media-playback-stop-symbolic", "dim-label"),
        }
    }

    fn of_outcome(outcome: RunOutcome) -> Self {
        Self::of_status(match outcome {
            RunOutcome::Completed => CallStatus::Ok,
            RunOutcome::Failed => CallStatus::Failed,
            RunOutcome::Killed | RunOutcome::Unknown => CallStatus::Interrupted,
        })
    }

    pub fn of_exit(code: i32) -> Self {
        Self::of_status(match code {
            0 => CallStatus::Ok,
            1..128 => CallStatus::Failed,
            _ => CallStatus::Interrupted,
        })
    }

    pub fn widget(self) -> gtk::Widget {
        let slot = adw::Bin::builder().width_request(16).valign(gtk::Align::Center).build();
        match self {
            Self::None => slot.set_visible(false),
            Self::State(state) => {
                let dot = adw::Bin::builder().css_classes(["state-dot"]).halign(gtk::Align::Center);
                slot.set_child(Some(&dot.build()));
                parts::set_state_class(&slot, state);
            }
            Self::Icon(name, class) => {
                let icon = gtk::Image::builder().icon_name(name).css_classes([class]).pixel_size(14);
                slot.set_child(Some(&icon.accessible_role(gtk::AccessibleRole::Presentation).build()));
            }
        }
        slot.upcast()
    }
}

impl Line {
    pub fn of_session(session: &Session) -> Self {
        Self {
            mark: match session.state {
                State::Ended => Mark::Icon("document-open-recent-symbolic", "dim-label"),
                state => Mark::State(state),
            },
            title: words::or(&session.title, "Untitled").to_owned(),
            subtitle: words::joined([&session.name, &session.branch]),
            figure: words::when(session.since_usec),
            note: session.cost().to_string(),
            opens: Some(Subject::Session(session.id.clone()).into()),
        }
    }

    pub fn of_terminal(terminal: &Terminal) -> Self {
        Self {
            mark: Mark::Icon("utilities-terminal-symbolic", "dim-label"),
            title: terminal.name.clone(),
            subtitle: words::joined([
                words::file_name(&terminal.cwd),
                terminal.command.lines().next().unwrap_or_default(),
            ]),
            figure: words::when(terminal.ended_usec.max(terminal.started_usec)),
            note: if terminal.is_running() { "Running".to_owned() } else { words::ending(terminal) },
            opens: Some(Subject::Terminal(terminal.id.clone()).into()),
        }
    }

    pub fn of_run(run: &Run, answer: &str) -> Self {
        let outcome = if run.outcome == RunOutcome::Completed { "" } else { run.outcome.as_str() };
        Self {
            mark: if run.state == State::Ended {
                Mark::of_outcome(run.outcome)
            } else {
                Mark::State(run.state)
            },
            title: words::or(&run.description, &run.name).to_owned(),
            subtitle: words::joined([
                outcome,
                words::or(&run.activity, answer.lines().next().unwrap_or_default()),
            ]),
            figure: words::when(run.started_usec),
            note: run.cost().to_string(),
            opens: Some(Subject::Run(run.id.clone()).into()),
        }
    }

    /// For a list that has every host's.
    pub fn on(self, host: &str) -> Self {
        let opens = self.opens.map(|place| Place { host: Some(host.to_owned()), ..place });
        Self { subtitle: words::joined([host, &self.subtitle]), opens, ..self }
    }

    fn widget(&self) -> gtk::Widget {
        let pair = |text: &str, classes: &[&str], end: &str| {
            let pair =
                parts::row(8, &[parts::line(text, classes).upcast_ref(), parts::caption(end).upcast_ref()]);
            pair.set_visible(!(text.is_empty() && end.is_empty()));
            pair.upcast::<gtk::Widget>()
        };
        let lines = [
            pair(&self.title, &[], &self.figure),
            pair(&self.subtitle, &["caption", "dim-label"], &self.note),
        ];
        let row = parts::row(8, &[&self.mark.widget(), parts::column(1, &lines.each_ref()).upcast_ref()]);
        row.add_css_class("line");
        row.set_tooltip_text(Some(format!("{}\n{}", self.title, self.subtitle).trim()));
        let spoken = [&*self.title, &self.subtitle, &self.note].join(", ");
        // A screen reader lands on the list's own row widget. Later GTK binds a row before it owns
        // it, and a reference taken that early would destroy it.
        row.connect_map(move |row| {
            row.parent().into_iter().for_each(|item| parts::set_spoken(&item, &spoken))
        });
        row.upcast()
    }
}

pub struct LineList {
    pub widget: gtk::Box,
    pub view: gtk::ListView,
    lines: gio::ListStore,
    placeholder: Placeholder,
}

impl LineList {
    pub fn new(name: &str) -> Self {
        let factory = gtk::SignalListItemFactory::new();
        factory.connect_bind(|_, item| {
            let Some(item) = item.downcast_ref::<gtk::ListItem>() else { return };
            let line = item.item().map(unboxed).unwrap_or_default();
            item.set_activatable(line.opens.is_some());
            item.set_child(Some(&line.widget()));
        });
        let lines = gio::ListStore::new::<glib::BoxedAnyObject>();
        let view = gtk::ListView::new(Some(gtk::NoSelection::new(Some(lines.clone()))), Some(factory));
        view.set_single_click_activate(true);
        view.add_css_class("navigation-sidebar");
        parts::set_spoken(&view, name);
        view.connect_activate(|view, position| {
            let line = view.model().and_then(|lines| lines.item(position)).map(unboxed);
            line.and_then(|line| line.opens).inspect(|place| parts::open(view, place));
        });

        let scroller = gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never);
        let scroller = scroller.vexpand(true).child(&view).build();
        let placeholder = Placeholder::instead_of(&scroller);
        let widget = parts::column(0, &[placeholder.widget.upcast_ref(), scroller.upcast_ref()]);
        Self { widget, view, lines, placeholder }
    }

    pub fn loading(&self) {
        self.lines.remove_all();
        self.placeholder.loading();
    }

    /// Rows that are as they were stay, so that the scroll position and the focus hold.
    pub fn show(&self, lines: Result<Vec<Line>>, emptiness: Emptiness<'_>) {
        let lines = match lines {
            Ok(lines) => lines,
            Err(error) => return self.placeholder.failed(&error),
        };
        if lines.is_empty() {
            self.placeholder.empty(emptiness)
        } else {
            self.placeholder.hide()
        }
        let was_at_top = self.view.vadjustment().is_none_or(|scroll| scroll.value() < 1.0);
        let old = self.lines();
        // The latest is first, so lines come at the top and fall off the bottom.
        let same_end = |old: &[Line], new: &[Line]| old.iter().zip(new).all(|(a, b)| a == b);
        let (dropped, added) = (0..old.len().min(8))
            .find_map(|dropped| {
                let added = lines.iter().position(|line| *line == old[dropped])?;
                same_end(&old[dropped..], &lines[added..]).then_some((dropped, added))
            })
            .unwrap_or((old.len(), lines.len()));
        let kept = (old.len() - dropped).min(lines.len() - added);
        let boxed = |lines: &[Line]| lines.iter().cloned().map(glib::BoxedAnyObject::new).collect::<Vec<_>>();
        let tail = dropped + kept;
        self.lines.splice(tail as u32, (old.len() - tail) as u32, &boxed(&lines[added + kept..]));
        self.lines.splice(0, dropped as u32, &boxed(&lines[..added]));
        if was_at_top && added > 0 {
            let _ = self.view.activate_action("list.scroll-to-item", Some(&0u32.to_variant()));
        }
    }

    pub fn lines(&self) -> Vec<Line> {
        self.lines.iter::<glib::Object>().flatten().map(unboxed).collect()
    }
}

fn unboxed(item: glib::Object) -> Line {
    item.downcast::<glib::BoxedAnyObject>().map(|boxed| boxed.borrow::<Line>().clone()).unwrap_or_default()
}
