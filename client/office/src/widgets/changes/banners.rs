//! What stands above a diff for as long as it holds: a conflict, how the landing goes, and what the diff leaves out.

use std::cell::{Cell, RefCell};

use adw::prelude::*;
use bullpen_dbus::{Checks, Review, Stage};

use super::row_widgets::shown_path;
use crate::widgets::errands::{Item, offered};
use crate::widgets::parts;
use crate::words;

/// A failure may end in a command's output, of which its terminal has the rest.
const MOST_LINES: usize = 6;

#[derive(PartialEq)]
struct Banner {
    text: String,
    /// A style class.
    tone: &'static str,
    buttons: Vec<Item>,
}

pub struct Banners {
    pub widget: gtk::Box,
    shown: RefCell<Vec<Banner>>,
    is_wide: Cell<bool>,
}

impl Banners {
    pub fn new() -> Self {
        let widget = parts::column(0, &[]);
        widget.add_css_class("work-banners");
        Self { widget, shown: RefCell::default(), is_wide: Cell::default() }
    }

    /// Two buttons then stand beside each other.
    pub fn set_wide(&self, is_wide: bool) {
        self.is_wide.set(is_wide);
        for banner in parts::children::<gtk::Box>(&self.widget) {
            parts::children::<gtk::Box>(&banner)
                .iter()
                .for_each(|buttons| parts::set_stacked(buttons, !is_wide));
        }
    }

    pub fn show(&self, review: Option<&Review>, notes: &[String]) {
        let mut banners = review.map(of_review).unwrap_or_default();
        banners.push(Banner { text: notes.join(" "), tone: "note", buttons: Vec::new() });
        banners.retain(|banner| !banner.text.is_empty());
        if *self.shown.borrow() != banners {
            parts::release_focus(&self.widget);
            parts::clear(&self.widget);
            banners.iter().for_each(|banner| self.widget.append(&banner.widget()));
            self.shown.replace(banners);
            self.set_wide(self.is_wide.get());
        }
    }
}

fn of_review(review: &Review) -> Vec<Banner> {
    let conflict = shown_path(&review.conflict_line_with_paths());
    let tell = if review.rivals.is_empty() { "Tell It" } else { "Tell Both" };
    let has_terminal = !review.terminal.is_empty();
    let runs_command = matches!(review.stage, Stage::Setup | Stage::Check | Stage::Teardown);
    let is_landed = review.stage == Stage::Unknown && review.is_merged;
    vec![
        Banner { text: conflict, tone: "bad", buttons: vec![(tell, "changes.tell")] },
        Banner {
            text: review.progress_line(),
            tone: if is_landed { "good" } else { "plain" },
            buttons: offered(&[
                (runs_command && has_terminal, "Watch", "changes.watch"),
                (is_landed, "Clean Up", "changes.clean-up"),
            ]),
        },
        Banner {
            text: words::capitalised(&review.failure),
            tone: "bad",
            buttons: offered(&[
                (review.can_hand_back, "Hand Back", "changes.hand-back"),
                (has_terminal, "Show Output", "changes.watch"),
            ]),
        },
        Banner {
            text: words::pull_request(review),
            tone: if review.checks == Checks::Failed { "bad" } else { "plain" },
            buttons: offered(&[(
                !review.pull_request_url.is_empty(),
                "Open in Browser",
                "changes.visit-pull-request",
            )]),
        },
    ]
}

impl Banner {
    fn widget(&self) -> gtk::Box {
        let lines = Vec::from_iter(self.text.trim().lines());
        let text = parts::prose(&format!("{:.600}", lines[..lines.len().min(MOST_LINES)].join("\n")), &[]);
        text.set_selectable(false);
        text.set_max_width_chars(1);
        text.set_valign(gtk::Align::Center);
        let buttons = parts::column(4, &[]);
        buttons.set_valign(gtk::Align::Center);
        for (label, action) in &self.buttons {
            let button = parts::button(label, &[]);
            button.set_action_name(Some(action));
            buttons.append(&button);
        }
        let row = parts::row(8, &[text.upcast_ref(), buttons.upcast_ref()]);
        row.add_css_class("banner");
        row.add_css_class(self.tone);
        row
    }
}
