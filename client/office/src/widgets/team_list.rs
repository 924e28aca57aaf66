//! The Team list: everyone by group, with a filter by state.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::State;
use gtk::glib::{self, clone};

use super::parts::{self, Emptiness, Placeholder, ui};
use super::team_row::TeamRow;
use crate::everyone::AllPeople;
use crate::team::{Group, Person};

ui! {
    struct Parts("team_list.ui") {
        root: gtk::Box,
        filters: gtk::Box,
        content: gtk::Box,
        list: gtk::ListBox,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Filter {
    All,
    Working,
    Waiting,
    OnABreak,
}

impl Filter {
    const ALL: [(Self, &str); 4] = [
        (Self::All, "All"),
        (Self::Working, "Working"),
        (Self::Waiting, "Waiting"),
        (Self::OnABreak, "On a break"),
    ];

    fn admits(self, person: &Person) -> bool {
        match self {
            Self::All => true,
            Self::Working => matches!(person.state, State::Working | State::Thinking),
            // After an error, too, nothing goes on until the user acts.
            Self::Waiting => person.needs_user() || matches!(person.state, State::Waiting | State::Error),
            Self::OnABreak => {
                person.state == State::Idle && !person.needs_user() && person.group != Group::OnCall
            }
        }
    }

    fn emptiness(self) -> Emptiness<'static> {
        let (title, advice) = match self {
            Self::All => ("Nobody Is In", "Start Claude Code in any terminal, and it appears here."),
            Self::Working => ("Nobody Is Working", "Give an agent a prompt, and it appears here."),
            Self::Waiting => {
                ("Nobody Is Waiting", "Whoever needs an answer, or has one for you, appears here.")
            }
            Self::OnABreak => ("Nobody Is on a Break", "Whoever has nothing to do appears here."),
        };
        ("system-users-symbolic", title, advice)
    }
}

pub struct TeamList {
    parts: Parts,
    placeholder: Placeholder,
    rows: RefCell<HashMap<String, TeamRow>>,
    filter: Cell<Filter>,
    connected: Cell<bool>,
}

impl TeamList {
    pub fn new() -> Rc<Self> {
        let team = Rc::new(Self {
            parts: Parts::load(),
            placeholder: Placeholder::new(),
            rows: RefCell::default(),
            filter: Cell::new(Filter::All),
            connected: Cell::default(),
        });
        team.parts.content.prepend(&team.placeholder.widget);
        team.set_up_list();
        let mut first = None;
        for (filter, label) in Filter::ALL {
            let button =
                gtk::ToggleButton::builder().label(label).css_classes(["flat"]).hexpand(true).build();
            button.set_group(first.as_ref());
            button.set_active(first.is_none());
            button.connect_clicked(clone!(
                #[weak]
                team,
                move |_| {
                    team.filter.set(filter);
                    team.apply_filter();
                }
            ));
            team.parts.filters.append(&button);
            first.get_or_insert(button);
        }
        team
    }

    fn set_up_list(&self) {
        fn person(row: &gtk::ListBoxRow) -> std::cell::Ref<'_, Person> {
            row.downcast_ref::<TeamRow>().expect("the list has only team rows").person()
        }
        let list = &self.parts.list;
        let order = |row: &gtk::ListBoxRow| {
            let person = person(row);
            let in_queue = person.needs_user().then(|| person.place_in_queue());
            (person.listed_under(), in_queue, person.name.to_lowercase(), person.key.clone())
        };
        list.set_sort_func(move |a, b| order(a).cmp(&order(b)).into());
        list.set_header_func(|row, above| {
            let group = person(row).listed_under();
            let title =
                above.is_none_or(|above| person(above).listed_under() != group).then(|| group.title());
            if row.header().and_downcast::<gtk::Label>().map(|label| label.text().into()) != title {
                let heading =
                    |title: String| parts::line(&title, &["caption-heading", "dim-label", "group-heading"]);
                row.set_header(title.map(heading).as_ref());
            }
        });
        list.connect_row_activated(|list, row| {
            let place = person(row).place();
            parts::open(list, &place);
        });
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    /// Whoever stays keeps their row, so that the keyboard focus holds.
    pub fn show(&self, everyone: &AllPeople) {
        let mut gone = self.rows.take();
        let rows = everyone.people().map(|person| {
            let person = &everyone.as_shown(person);
            let row = gone.remove(&person.key).inspect(|row| row.show(person)).unwrap_or_else(|| {
                let row = TeamRow::new(person);
                self.parts.list.append(&row);
                row
            });
            (person.key.clone(), row)
        });
        self.rows.replace(rows.collect());
        gone.values().for_each(|row| self.parts.list.remove(row));
        self.connected
            .set(everyone.teams().any(|team| team.is_connected) || everyone.people().next().is_some());
        self.apply_filter();
    }

    /// Returns whether this person has a row to take it.
    pub fn focus(&self, key: &str) -> bool {
        self.rows.borrow().get(key).is_some_and(|row| row.grab_focus())
    }

    fn apply_filter(&self) {
        let filter = self.filter.get();
        // GTK 4.8 would read rows that the list's own filter hides to screen readers.
        self.rows.borrow().values().for_each(|row| row.set_visible(filter.admits(&row.person())));
        let counts = |row: &TeamRow| row.get_visible() && row.person().group != Group::OnCall;
        if !self.connected.get() {
            let advice = "Your sessions carry on, and appear when the daemon is back.";
            self.placeholder.empty(("network-offline-symbolic", "Not Connected", advice));
        } else if self.rows.borrow().values().any(counts) {
            self.placeholder.hide();
        } else {
            self.placeholder.empty(filter.emptiness());
        }
    }
}
