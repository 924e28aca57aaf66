//! What the header bar counts: who needs the user, and how much of a limit is used.

use adw::prelude::*;
use adw::subclass::prelude::*;
use bullpen_dbus::Need;

use super::Window;
use crate::everyone::AllPeople;
use crate::widgets::parts;
use crate::words;

impl Window {
    /// As the window narrows the counts lose their words, the most urgent last.
    pub(super) fn show_counts(&self, everyone: &AllPeople) {
        let (imp, counts) = (self.imp(), Need::counts(&everyone.needs()));
        let (first, others) = counts.split_at(counts.len().min(1));
        show_buttons(&imp.first_count, first, !others.is_empty() && imp.has_short_header.get());
        show_buttons(&imp.more_counts, others, false);
        show_buttons(&imp.brief_counts, others, true);
        self.action_set_enabled("win.next-waiting", !counts.is_empty());
    }

    /// Of every limit of every host, the one that is nearest to being reached.
    pub(super) fn show_limit(&self, everyone: &AllPeople) {
        let imp = self.imp();
        let limits =
            || everyone.teams().flat_map(|team| team.snapshot.limits.iter().map(move |limit| (team, limit)));
        let nearest =
            limits().map(|(_, limit)| limit).max_by(|a, b| a.used_percent.total_cmp(&b.used_percent));
        imp.limit.set_visible(nearest.is_some());
        let Some(nearest) = nearest else { return };
        imp.limit_bar.set_fraction(nearest.used_percent / 100.0);
        imp.limit_text.set_text(&format!("{} ↻ {}", nearest.brief(), words::when(nearest.resets_usec)));
        parts::set_tone_class(&*imp.limit, nearest.tone().as_str());
        let lines = limits().map(|(team, limit)| {
            let title = team.title_of(limit);
            format!("{title}: {:.0}% used, resets {}", limit.used_percent, words::at(limit.resets_usec))
        });
        let text = Vec::from_iter(lines).join("\n");
        imp.limit.set_tooltip_text(Some(&text));
        parts::set_spoken(&*imp.limit, &text);
    }
}

/// A button is kept once it is made, so that the keyboard focus holds.
fn show_buttons(row: &gtk::Box, counts: &[(Need, String)], is_brief: bool) {
    row.set_visible(!counts.is_empty());
    for _ in row.observe_children().n_items() as usize..counts.len() {
        let button = gtk::Button::builder().valign(gtk::Align::Center).css_classes(["count"]).build();
        row.append(&button);
    }
    let children = std::iter::successors(row.first_child(), WidgetExt::next_sibling);
    for (place, button) in children.filter_map(|child| child.downcast::<gtk::Button>().ok()).enumerate() {
        button.set_visible(place < counts.len());
        if let Some((need, text)) = counts.get(place) {
            button.set_label(text.split_once(' ').filter(|_| is_brief).map_or(text, |(number, _)| number));
            button.set_tooltip_text(Some(&format!("{text}; go to the oldest")));
            // GTK warns of an action that is named before it has its target.
            button.set_action_target(Some(need.as_str().to_variant()));
            button.set_action_name(Some("win.first-with"));
            parts::set_need_class(&button, *need);
            parts::set_class(&button, "brief", is_brief);
        }
    }
}
