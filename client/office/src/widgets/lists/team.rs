//! The Team list: everyone under a heading, with filters by state and by words.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::State;
use bullpen_model::section::{Section, Sections};
use bullpen_scene::Room;
use gtk::gdk::{self, Key, ModifierType};
use gtk::{gio, glib};

use super::row::TeamRow;
use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::place_variant::PlaceVariant;
use crate::settings::Settings;
use crate::subject::{Place, Topic};
use crate::team::{Person, now_usec};
use crate::widgets::errands::{self, Errand};
use crate::widgets::parts::{self, Emptiness, Placeholder, ui, weakly};
use crate::words;

ui! {
    struct Parts("team.ui") {
        root: gtk::Box,
        filters: gtk::Box,
        words: gtk::SearchEntry,
        content: gtk::Box,
        list: gtk::ListBox,
        more: gtk::ToggleButton,
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Filter {
    #[default]
    All,
    Working,
    Waiting,
    Idle,
}

impl Filter {
    const ALL: [(Self, &str); 4] =
        [(Self::All, "All"), (Self::Working, "Working"), (Self::Waiting, "Waiting"), (Self::Idle, "Idle")];

    fn admits(self, person: &Person) -> bool {
        match self {
            Self::All => true,
            Self::Working => matches!(person.state, State::Working | State::Thinking),
            // After an error, too, nothing goes on until the user acts.
            Self::Waiting => person.needs_user() || matches!(person.state, State::Waiting | State::Error),
            Self::Idle => person.is_idle(),
        }
    }

    fn emptiness(self) -> Emptiness<'static> {
        let (title, advice) = match self {
            Self::All => ("Nobody Is In", "Press +, or start a coding agent in any terminal."),
            Self::Working => ("Nobody Is Working", "Give an agent a prompt, and it appears here."),
            Self::Waiting => {
                ("Nobody Is Waiting", "Whoever needs an answer, or has one for you, appears here.")
            }
            Self::Idle => ("Nobody Is Idle", "Whoever has nothing to do appears here."),
        };
        ("system-users-symbolic", title, advice)
    }
}

pub struct TeamList {
    parts: Parts,
    hosts: Hosts,
    settings: Rc<Settings>,
    placeholder: Placeholder,
    rows: RefCell<HashMap<String, TeamRow>>,
    filter: Cell<Filter>,
    everyone: RefCell<Rc<AllPeople>>,
    /// Where each person's desk is.
    pub rooms: RefCell<HashMap<String, Room>>,
    /// The keys of those whose conversations are open.
    pub open: RefCell<Vec<String>>,
}

impl TeamList {
    pub fn new(hosts: Hosts, settings: Rc<Settings>) -> Rc<Self> {
        let (rows, filter, everyone, rooms, open) = Default::default();
        let (parts, placeholder) = (Parts::load(), Placeholder::new());
        let team = Rc::new(Self { parts, hosts, settings, placeholder, rows, filter, everyone, rooms, open });
        team.parts.content.prepend(&team.placeholder.widget);
        team.set_up_list();
        team.set_up_filters();
        team.set_up_menus();
        team
    }

    fn set_up_list(&self) {
        fn own(row: &gtk::ListBoxRow) -> &TeamRow {
            row.downcast_ref().expect("the list has only team rows")
        }
        let list = &self.parts.list;
        list.set_sort_func(|a, b| own(a).order().cmp(&own(b).order()).into());
        list.set_header_func(|row, above| {
            let section = own(row).section();
            let title = above.is_none_or(|above| own(above).section() != section).then(|| section.title());
            if row.header().and_downcast::<gtk::Label>().map(|label| label.text().into()) != title {
                let heading =
                    |title: String| parts::line(&title, &["caption-heading", "dim-label", "group-heading"]);
                row.set_header(title.map(heading).as_ref());
            }
        });
        list.connect_row_activated(|list, row| {
            let place = own(row).person().place();
            parts::open(list, &place);
        });
    }

    fn set_up_filters(self: &Rc<Self>) {
        let Parts { root, filters, words, list, more, .. } = &self.parts;
        let mut last: Option<gtk::ToggleButton> = None;
        for (filter, label) in Filter::ALL {
            let button =
                gtk::ToggleButton::builder().label(label).css_classes(["flat"]).hexpand(true).build();
            button.set_group(last.as_ref());
            button.set_active(last.is_none());
            button.connect_clicked(weakly(self, move |team| {
                team.filter.set(filter);
                team.apply_filter();
            }));
            filters.insert_child_after(&button, last.as_ref());
            last = Some(button);
        }
        more.connect_toggled(weakly(self, |team| team.apply_filter()));
        words.connect_changed(weakly(self, |team| team.apply_filter()));
        words.connect_stop_search(weakly(self, |team| team.end_filter()));
        words.connect_activate(weakly(self, |team| {
            let first = team.shown_rows().first().map(|row| row.person().place());
            team.end_filter();
            first.inspect(|place| parts::open(&team.parts.list, place));
        }));
        parts::take_keys(words, self, |team, key, _| {
            key == Key::Down && team.shown_rows().first().is_some_and(WidgetExt::grab_focus)
        });
        parts::take_keys(list, self, |team, key, held| team.takes_key(key, held));

        let by_room = self.settings.groups_by_room();
        let state = if by_room { "room" } else { "repository" }.to_variant();
        let (group, team) = (
            gio::SimpleAction::new_stateful("group", Some(glib::VariantTy::STRING), &state),
            Rc::downgrade(self),
        );
        group.connect_state_notify(move |group| {
            let Some(team) = team.upgrade() else { return };
            team.settings.set_groups_by_room(group.state().is_some_and(|state| state.str() == Some("room")));
            team.show(&{ team.everyone.borrow().clone() });
        });
        let actions = gio::SimpleActionGroup::new();
        actions.add_action(&group);
        parts::insert_actions(root, "list", &actions);
    }

    fn set_up_menus(self: &Rc<Self>) {
        let (click, team) = (gtk::GestureClick::builder().button(0).build(), Rc::downgrade(self));
        click.set_propagation_phase(gtk::PropagationPhase::Capture);
        click.connect_pressed(move |click, _, x, y| {
            let Some(team) = team.upgrade() else { return };
            let Some(row) = team.parts.list.row_at_y(y as i32).and_downcast::<TeamRow>() else { return };
            match click.current_button() {
                gdk::BUTTON_SECONDARY => team.offer_menu(&row, x, y),
                gdk::BUTTON_MIDDLE => team.open_beside(&row),
                _ if click.current_event_state().contains(ModifierType::CONTROL_MASK) => {
                    team.open_beside(&row)
                }
                _ => return,
            }
            click.set_state(gtk::EventSequenceState::Claimed);
        });
        self.parts.list.add_controller(click);
    }

    fn takes_key(self: &Rc<Self>, key: Key, held: ModifierType) -> bool {
        let Some(row) = self.parts.list.focus_child().and_downcast::<TeamRow>() else { return false };
        let letter = key.to_unicode().filter(|letter| !letter.is_control() && !letter.is_whitespace());
        match (key, letter) {
            (Key::Return | Key::KP_Enter, _) if held == ModifierType::CONTROL_MASK => self.open_beside(&row),
            (Key::Menu, _) | (Key::F10, _) if key == Key::Menu || held == ModifierType::SHIFT_MASK => {
                row.compute_bounds(&self.parts.list)
                    .inspect(|area| self.offer_menu(&row, 48.0, area.center().y().into()));
            }
            (Key::Escape, _) if self.parts.words.is_visible() => self.end_filter(),
            (_, Some(letter)) if (held - ModifierType::SHIFT_MASK).is_empty() => {
                self.begin_filter();
                self.parts.words.set_text(&format!("{}{letter}", self.parts.words.text()));
                self.parts.words.set_position(-1);
            }
            _ => return false,
        }
        true
    }

    fn open_beside(&self, row: &TeamRow) {
        let place = row.person().place().to_variant();
        let _ = self.parts.list.activate_action("win.open-beside", Some(&place));
    }

    fn offer_menu(self: &Rc<Self>, row: &TeamRow, x: f64, y: f64) {
        let (team, place) = (self.clone(), row.person().place());
        let Some(link) = self.hosts.get(place.host()) else { return };
        parts::attempt(row, async move {
            let topic = Topic::load(&link.client()?, link.home(), &place.subject).await?;
            let (menu, ways) = (errands::menu(&errands::items(&topic)), gio::Menu::new());
            for (label, action) in
                [("Open _Beside", "win.open-beside"), ("Open in Its Own _Window", "win.open-window")]
            {
                let item = gio::MenuItem::new(Some(label), None);
                item.set_action_and_target_value(Some(action), Some(&place.to_variant()));
                ways.append_item(&item);
            }
            menu.prepend_section(None, &ways);
            let (content, hosts) = (&team.parts.content, team.hosts.clone());
            let window = content.root().and_downcast::<gtk::Window>().map(|window| window.downgrade());
            errands::install(content, move || {
                Some(Errand {
                    window: window.as_ref()?.upgrade()?,
                    hosts: hosts.clone(),
                    link: link.clone(),
                    topic: topic.clone(),
                })
            });
            let (x, y) = team.parts.list.translate_coordinates(content, x, y).unwrap_or_default();
            parts::pop_up(content, &menu, x, y);
            Ok(())
        });
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    pub fn begin_filter(&self) {
        self.parts.words.set_visible(true);
        self.parts.words.grab_focus();
    }

    fn end_filter(&self) {
        let had_focus = parts::has_focus_within(&self.parts.words);
        self.parts.words.set_text("");
        if had_focus && !self.shown_rows().first().is_some_and(WidgetExt::grab_focus) {
            parts::release_focus(&self.parts.root);
        }
        self.parts.words.set_visible(false);
    }

    /// Whoever stays keeps their row, so that the keyboard focus holds.
    pub fn show(&self, everyone: &Rc<AllPeople>) {
        self.everyone.replace(everyone.clone());
        let (mut gone, rooms) = (self.rows.take(), self.rooms.borrow());
        let sections = Sections::new(everyone, self.settings.groups_by_room().then_some(&*rooms), now_usec());
        let rows = everyone.people().map(|person| {
            let (section, person) = (sections.of(person), &everyone.as_shown(person));
            let row = gone.remove(&person.key).unwrap_or_else(TeamRow::new);
            row.show(person, section, self.open.borrow().contains(&person.key));
            row.parent().is_none().then(|| self.parts.list.append(&row));
            (person.key.clone(), row)
        });
        self.rows.replace(rows.collect());
        gone.values().for_each(|row| self.parts.list.remove(row));
        self.apply_filter();
    }

    /// Returns whether this person has a row to take it.
    pub fn focus(&self, key: &str) -> bool {
        self.rows.borrow().get(key).is_some_and(|row| row.is_mapped() && row.grab_focus())
    }

    /// Whoever is this many rows on from a person, or with nobody from the top.
    pub fn neighbour(&self, key: Option<&str>, steps: isize) -> Option<Place> {
        let rows = self.shown_rows();
        let place = rows.iter().position(|row| Some(&*row.person().key) == key);
        let next = place
            .map_or(steps.min(0), |place| place as isize + steps)
            .checked_rem_euclid(rows.len() as isize)?;
        Some(rows[next as usize].person().place())
    }

    fn shown_rows(&self) -> Vec<TeamRow> {
        let rows = (0..).map_while(|place| self.parts.list.row_at_index(place).and_downcast::<TeamRow>());
        rows.filter(WidgetExt::get_visible).collect()
    }

    fn apply_filter(&self) {
        let (Parts { words, more, .. }, filter) = (&self.parts, self.filter.get());
        let typed = words.text().to_lowercase();
        let (mut folded, mut has_anybody) = (Vec::new(), false);
        for row in self.rows.borrow().values() {
            let fits = filter.admits(&row.person()) && row.person().has_words(&typed);
            let is_folded = row.section().is_folded()
                && typed.trim().is_empty()
                && !self.open.borrow().contains(&row.person().key);
            // GTK 4.8 would read rows that the list's own filter hides to screen readers.
            row.set_visible(fits && (!is_folded || more.is_active()));
            folded.extend((fits && is_folded).then(|| row.section()));
            has_anybody |= row.get_visible() || (fits && row.section() == Section::Earlier);
        }
        more.set_visible(!folded.is_empty());
        let count = |section: Section| folded.iter().filter(|one| **one == section).count() as u64;
        let label = match (count(Section::Earlier), count(Section::OnCall)) {
            _ if more.is_active() => "Show Fewer".to_owned(),
            (0, specialists) => format!("Show {}", words::counted(specialists, "Specialist")),
            (earlier, 0) => format!("Show {earlier} Earlier"),
            (earlier, specialists) => {
                format!("Show {earlier} Earlier and {}", words::counted(specialists, "Specialist"))
            }
        };
        (more.label().as_deref() != Some(&label)).then(|| more.set_label(&label));
        let everyone = self.everyone.borrow();
        if everyone.teams().all(|team| !team.is_connected) && everyone.people().next().is_none() {
            let advice = "Your sessions carry on, and appear when the daemon is back.";
            self.placeholder.empty(("network-offline-symbolic", "Not Connected", advice));
        } else if has_anybody {
            self.placeholder.hide();
        } else if typed.is_empty() {
            self.placeholder.empty(filter.emptiness());
        } else {
            self.placeholder.empty((
                "system-search-symbolic",
                "Nobody Fits",
                "Ctrl+K searches past conversations too.",
            ));
        }
    }
}
