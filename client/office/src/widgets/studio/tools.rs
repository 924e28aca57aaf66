//! The row in which a definition's tools are ticked.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use gtk::glib::markup_escape_text;

use super::form::{FormOwner, on_edit, or_unset};
use crate::widgets::parts;
use crate::words;

/// Those that most definitions choose among. Any other is typed.
const TOOLS: [(&str, &str); 11] = [
    ("Read", "Reads files"),
    ("Grep", "Searches in files"),
    ("Glob", "Finds files by name"),
    ("Edit", "Changes files"),
    ("Write", "Makes or replaces files"),
    ("NotebookEdit", "Changes notebooks"),
    ("Bash", "Runs commands"),
    ("WebFetch", "Reads web pages"),
    ("WebSearch", "Searches the web"),
    ("Skill", "Uses skills"),
    ("Agent", "Calls specialists"),
];

fn is_listed(name: &str) -> bool {
    TOOLS.iter().any(|(tool, _)| *tool == name)
}

/// Commas and spaces part them, but not within a rule such as `Bash(git add *)`.
fn split(list: &str) -> Vec<String> {
    let mut depth = 0;
    let names = list.split(|letter: char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth <= 0 && (letter == ',' || letter.is_whitespace())
    });
    names.filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// `when_unset` is what no list at all means.
pub fn row(
    editor: &FormOwner,
    key: &'static str,
    title: &str,
    when_unset: &'static str,
    present: &str,
) -> adw::ExpanderRow {
    let row = adw::ExpanderRow::builder()
        .title(title)
        .subtitle(markup_escape_text(words::or(present, when_unset)))
        .build();
    let (listed, typed): (Vec<_>, Vec<_>) = split(present).into_iter().partition(|tool| is_listed(tool));
    let others = adw::EntryRow::builder().title("Other Tools and Rules").text(typed.join(", ")).build();
    let ticked = Rc::new(RefCell::new(listed));
    let (own, weak_row, weak_others) = (ticked.clone(), row.downgrade(), others.downgrade());
    let change = Rc::new(move |editor: &FormOwner| {
        let Some((row, others)) = weak_row.upgrade().zip(weak_others.upgrade()) else { return };
        let list = [own.borrow().clone(), split(&others.text())].concat().join(", ");
        row.set_subtitle(&markup_escape_text(words::or(&list, when_unset)));
        editor.change(key, or_unset(&list));
    });
    for (name, about) in TOOLS {
        let tick =
            gtk::CheckButton::builder().active(ticked.borrow().iter().any(|tool| tool == name)).build();
        let line = adw::ActionRow::builder().title(name).activatable_widget(&tick).focusable(false).build();
        line.add_prefix(&tick);
        line.add_suffix(&parts::caption(about));
        row.add_row(&line);
        let (ticked, change) = (ticked.clone(), change.clone());
        tick.connect_toggled(on_edit(editor, move |editor, tick: &gtk::CheckButton| {
            ticked.borrow_mut().retain(|tool| tool != name);
            ticked.borrow_mut().extend(tick.is_active().then(|| name.to_owned()));
            change(editor);
        }));
    }
    others.connect_changed(parts::weakly(editor, move |editor| change(editor)));
    row.add_row(&others);
    row
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_stays_whole() {
        assert_eq!(
            split("Read,Grep  Bash(git add *, git rm *), mcp__a"),
            ["Read", "Grep", "Bash(git add *, git rm *)", "mcp__a"]
        );
    }
}
