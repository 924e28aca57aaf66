//! The live feed of what everyone does.

use std::rc::Rc;

use anyhow::Result;
use bullpen_dbus::{Event, EventKind, Options};

use super::line_list::{Line, LineList, Mark};
use crate::hosts::Hosts;
use crate::loader::Loader;
use crate::subject::Subject;
use crate::words;

/// Of every kind, so fewer are shown.
const EVENTS: u32 = 400;

pub struct Activity {
    pub list: LineList,
    hosts: Hosts,
    loader: Loader,
}

impl Activity {
    pub fn new(hosts: Hosts) -> Rc<Self> {
        let activity = Rc::new(Self { list: LineList::new("Activity"), hosts, loader: Loader::default() });
        activity.loader.run_while_mapped(&activity.list.widget, &activity, Self::load);
        activity
    }

    pub fn refresh(&self) {
        self.loader.refresh();
    }

    async fn load(&self) {
        let emptiness = ("view-list-symbolic", "Nothing Has Happened", "What your agents do appears here.");
        self.list.show(self.lines().await, emptiness);
    }

    async fn lines(&self) -> Result<Vec<Line>> {
        let mut events = self
            .hosts
            .ask_all(async |client| client.events(Options::default().with("limit", EVENTS)).await)
            .await?;
        // A hook that matters shows as the change that it made.
        events.retain(|(_, event)| event.kind != EventKind::Hook);
        events.sort_by_key(|(_, event)| event.time_usec);
        Ok(events.iter().rev().take(EVENTS as usize).map(|(host, event)| line(event).on(host)).collect())
    }
}

fn line(event: &Event) -> Line {
    let state = words::capitalised(event.state.as_str());
    let (mark, subtitle, subject) = if event.kind == EventKind::Run {
        (
            Mark::Icon("system-users-symbolic", "dim-label"),
            event.detail.clone(),
            Subject::Run(event.run.clone()),
        )
    } else {
        (
            Mark::State(event.state),
            words::joined([&state, &event.detail]),
            Subject::Session(event.session.clone()),
        )
    };
    Line {
        mark,
        title: event.name.clone(),
        subtitle,
        figure: words::when(event.time_usec),
        opens: Some(subject.into()),
        ..Line::default()
    }
}
