//! A card for each OpenSpec change, which opens on its tasks.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::Session;
use bullpen_dbus::project::{Change, ChangeStatus, OpenSpec, PlannedKind, PlannedTask};

use crate::widgets::parts;
use crate::words;

/// Of one change.
const MOST_ROWS: usize = 500;

/// Takes the names of a change and a task.
pub type Choose = Rc<dyn Fn(&str, &str)>;

/// All that a card is made from.
#[derive(Clone, PartialEq)]
struct Plan {
    change: Change,
    focused_task: Option<String>,
    can_focus: bool,
}

pub struct Plans {
    column: gtk::Box,
    heading: gtk::Box,
    totals: gtk::Label,
    choose: Choose,
    cards: RefCell<Vec<(Plan, gtk::Expander)>>,
}

impl Plans {
    pub fn new(column: gtk::Box, choose: Choose) -> Self {
        let totals = parts::caption("");
        let heading = parts::row(6, &[parts::line("Plans", &["heading"]).upcast_ref(), totals.upcast_ref()]);
        column.append(&heading);
        Self { column, heading, totals, choose, cards: RefCell::default() }
    }

    pub fn forget(&self) {
        self.cards.take().iter().for_each(|(_, card)| self.column.remove(card));
    }

    /// A card that is the same keeps its widgets, and so the keyboard.
    pub fn show(&self, plans: Option<&OpenSpec>, session: &Session) {
        self.column.set_visible(plans.is_some());
        let Some(plans) = plans else { return self.forget() };
        let totals = format!(
            "{} of {}, {} of {}",
            plans.plans_done,
            words::counted(plans.plans_total.into(), "plan"),
            plans.tasks_done,
            words::counted(plans.tasks_total.into(), "task")
        );
        self.totals.set_text(&words::joined([&totals, if plans.stale { "stale" } else { "" }]));
        let selected =
            if session.has_focus() { Some(&session.focus_change) } else { plans.selected.as_ref() };
        let mut changes = Vec::from_iter(&plans.changes);
        changes.sort_by_key(|change| (change.idea, change.status == ChangeStatus::Complete));

        let (mut before, mut above) = (self.cards.take(), self.heading.clone().upcast::<gtk::Widget>());
        for change in changes {
            let focused_task = (session.focus_change == change.name).then(|| session.focus_task.clone());
            let plan = Plan { change: change.clone(), focused_task, can_focus: !session.id.is_empty() };
            let known = before
                .iter()
                .position(|(old, _)| old.change.name == change.name)
                .map(|place| before.remove(place));
            let card = match known {
                Some((old, card)) if old == plan => card,
                known => {
                    let card = self.card(&plan);
                    let was_open = known.as_ref().map(|(_, old)| old.is_expanded());
                    let takes_focus = plan.focused_task.is_some()
                        && known.as_ref().is_none_or(|(old, _)| old.focused_task.is_none());
                    card.set_expanded(
                        takes_focus
                            || was_open.unwrap_or(selected == Some(&change.name) || plans.changes.len() == 1),
                    );
                    self.column.append(&card);
                    if known
                        .as_ref()
                        .is_some_and(|(_, old)| old.state_flags().contains(gtk::StateFlags::FOCUS_WITHIN))
                    {
                        card.grab_focus();
                    }
                    before.extend(known);
                    card
                }
            };
            self.column.reorder_child_after(&card, Some(&above));
            above = card.clone().upcast();
            self.cards.borrow_mut().push((plan, card));
        }
        before.iter().for_each(|(_, card)| self.column.remove(card));
    }

    fn card(&self, plan: &Plan) -> gtk::Expander {
        let Change { name, title, status, idea, tasks_done, tasks_total, .. } = &plan.change;
        let count = match tasks_total {
            _ if *idea => "Idea".to_owned(),
            0 => "No tasks".to_owned(),
            _ => format!("{tasks_done}/{tasks_total}"),
        };
        let bar =
            gtk::ProgressBar::builder().fraction(f64::from(*tasks_done) / f64::from(*tasks_total).max(1.0));
        let bar = bar.width_request(72).valign(gtk::Align::Center).visible(!idea && *tasks_total > 0).build();
        let figure = parts::caption(&count);
        figure.set_width_chars(5);
        figure.set_xalign(1.0);
        let label =
            parts::row(10, &[parts::line(title, &[]).upcast_ref(), bar.upcast_ref(), figure.upcast_ref()]);
        label.set_tooltip_text(Some(name));
        let card = gtk::Expander::builder()
            .label_widget(&label)
            .css_classes(["card", "plan", status.as_str()])
            .build();
        parts::set_spoken(&card, &format!("{title}, {count}"));
        let (plan, choose) = (plan.clone(), self.choose.clone());
        card.connect_expanded_notify(move |card| {
            if card.child().is_none() {
                card.set_child(Some(&plan.tasks(&choose)));
            }
        });
        card
    }
}

impl Plan {
    fn tasks(&self, choose: &Choose) -> gtk::Box {
        let rows = parts::column(0, &[]);
        rows.add_css_class("tasks");
        self.change.tasks.iter().take(MOST_ROWS).for_each(|task| rows.append(&self.row(task, choose)));
        match self.change.tasks.len() {
            0 => rows.append(&parts::line("It has no tasks yet.", &["task", "dim-label"])),
            1..=MOST_ROWS => {}
            all => {
                rows.append(&parts::line(&format!("And {} more", all - MOST_ROWS), &["task", "dim-label"]))
            }
        }
        rows
    }

    fn row(&self, PlannedTask { id, label, kind, done }: &PlannedTask, choose: &Choose) -> gtk::Box {
        let is_focused = self.focused_task.as_ref() == Some(id);
        let (icon, class, state) = match (done, is_focused) {
            (true, _) => ("object-select-symbolic", "success", "Done"),
            (false, true) => ("media-playback-start-symbolic", "accent", "Focused"),
            (false, false) => ("radio-symbolic", "dim-label", "Open"),
        };
        let mark = gtk::Image::builder().icon_name(icon).css_classes([class]).pixel_size(14).build();
        parts::set_spoken(&mark, state);
        let text = gtk::Label::builder().label(label).wrap(true).wrap_mode(gtk::pango::WrapMode::WordChar);
        let text = text.xalign(0.0).hexpand(true).max_width_chars(1).build();
        parts::set_class(&text, "dim-label", *done);
        let row = parts::row(8, &[mark.upcast_ref(), parts::caption(id).upcast_ref(), text.upcast_ref()]);
        row.set_css_classes(if is_focused { &["task", "focused"] } else { &["task"] });
        if *kind != PlannedKind::Implementation {
            row.append(&parts::caption(kind.as_str()));
        }
        if self.can_focus && !is_focused && !done {
            let (button, choose) = (parts::button("Focus", &["flat"]), choose.clone());
            parts::set_spoken(&button, &format!("Focus {id} {label}"));
            let (change, id) = (self.change.name.clone(), id.clone());
            button.connect_clicked(move |_| choose(&change, &id));
            row.append(&button);
        }
        row
    }
}
