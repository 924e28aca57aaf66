//! The keys, and what the shortcuts window says of them.

use gtk::prelude::*;

/// The action, its keys and its title. Keys with no action are handled by a widget itself.
pub type Shortcut = (&'static str, &'static str, &'static str);
pub type Group = (&'static str, &'static [Shortcut]);

/// The sections of the shortcuts window.
pub const SECTIONS: [(&str, [Group; 2]); 4] = [
    ("Everyday Shortcuts", [("General", GENERAL), ("Requests and the List", REQUESTS_AND_LIST)]),
    ("Conversation Shortcuts", [("A Conversation", CONVERSATION), ("In a Terminal", IN_TERMINAL)]),
    ("Review Shortcuts", [("In the Changes", IN_DIFF), ("On a Row of the Changes", ON_ROW)]),
    ("Window Shortcuts", [("The Window", OF_WINDOW), ("In the Office", IN_OFFICE)]),
];

const GENERAL: &[Shortcut] = &[
    ("win.new", "<Control>n", "Start a Session"),
    ("win.next-waiting", "<Control>j", "Next Who Needs You"),
    ("win.switch-stage", "<Control>d", "Office or Desk"),
    ("win.find", "<Control>k", "Find"),
    ("win.inbox", "<Control>i", "Inbox"),
    ("win.new-terminal", "<Control>t", "New Terminal"),
    ("win.next-pane", "F6", "Next Pane"),
    ("win.previous-pane", "<Shift>F6", "Previous Pane"),
    ("win.shortcuts", "<Control>question", "Keyboard Shortcuts"),
];

const REQUESTS_AND_LIST: &[Shortcut] = &[
    ("", "<Alt>y", "Allow"),
    ("", "<Alt><Shift>y", "Allow Always"),
    ("", "<Alt>n", "Deny"),
    ("win.next-session", "<Alt>Down", "Next in the List"),
    ("win.previous-session", "<Alt>Up", "Previous in the List"),
    ("win.filter", "<Control>l", "Filter the List"),
    ("", "<Control>Return", "Open a Row Beside"),
    ("", "<Shift>F10", "A Row’s Menu"),
];

/// `win.chat` passes its parameter on to the current conversation, as the name of one of its own actions.
const CONVERSATION: &[Shortcut] = &[
    ("", "Escape", "Interrupt, or Go Back"),
    ("", "<Shift>Tab", "Change the Mode"),
    ("", "Up", "Earlier Prompt"),
    ("", "<Alt>Return", "Send After This Turn"),
    ("win.chat::find", "<Control>f", "Find in It"),
    ("win.chat::toggle-terminal", "<Control>grave", "Chat or Terminal"),
    ("win.chat::details", "<Control>e", "Details"),
    ("win.chat::next-tab", "<Control>Page_Down", "Next Tab of the Details"),
    ("win.chat::previous-tab", "<Control>Page_Up", "Previous Tab of the Details"),
    ("win.chat::close", "<Control>F4", "Close It"),
];

/// The actions `changes.*` have their keys only while a diff has the keyboard.
pub const IN_DIFF: &[Shortcut] = &[
    ("win.chat::review", "<Control>r", "Review the Changes"),
    ("", "j k", "Next or Previous Row"),
    ("changes.next-hunk", "n", "Next Hunk"),
    ("changes.previous-hunk", "p", "Previous Hunk"),
    ("changes.next-file", "<Shift>n", "Next File"),
    ("changes.previous-file", "<Shift>p", "Previous File"),
    ("changes.side-by-side", "s", "Side by Side"),
    ("changes.send", "<Control>Return", "Send the Comments"),
    ("changes.mark-reviewed", "<Shift>r", "Mark Reviewed"),
    ("changes.merge", "<Shift>m", "Merge"),
];

pub const ON_ROW: &[Shortcut] = &[
    ("changes.activate", "Return", "Unfold, Fold or Edit"),
    ("changes.comment", "c", "Comment"),
    ("changes.viewed", "v", "Viewed"),
    ("changes.edit", "e", "Open in the Editor"),
    ("changes.copy", "<Control>c", "Copy the Line or Path"),
    ("changes.remove", "Delete", "Revert, or Remove a Comment"),
    ("changes.row-menu", "<Shift>F10", "Its Menu"),
];

const OF_WINDOW: &[Shortcut] = &[
    ("", "<Alt>1...6", "The Pages"),
    ("win.show-sidebar", "F9", "Sidebar"),
    ("win.expand", "F11", "Full Screen"),
    ("win.preferences", "<Control>comma", "Preferences"),
    ("window.close", "<Control>w", "Close the Window"),
    ("app.quit", "<Control>q", "Quit"),
];

const PAGES: [&str; 6] = ["office", "desk", "board", "studio", "usage", "terminals"];

const IN_OFFICE: &[Shortcut] = &[
    ("", "Left Right", "Turn"),
    ("", "Up Down", "Tilt"),
    ("", "<Shift>Left <Shift>Right", "Move Sideways"),
    ("", "<Shift>Up <Shift>Down", "Move Up or Down"),
    ("", "plus minus", "Zoom"),
    ("", "Home", "Reset the View"),
    ("", "Tab", "Go to the People"),
    ("", "Return", "Open the Person"),
];

const IN_TERMINAL: &[Shortcut] = &[
    ("", "<Control><Shift>c", "Copy"),
    ("", "<Control><Shift>v", "Paste"),
    ("", "<Control><Shift>f", "Find"),
    ("", "<Control>plus <Control>minus", "Font Size"),
    ("", "<Control>Tab <Control><Shift>Tab", "Leave the Terminal"),
];

/// A terminal's program gets these as they are.
const OF_PROGRAMS: [&str; 5] = ["F6", "<Shift>F6", "F9", "<Alt>Up", "<Alt>Down"];

/// Ctrl and a letter belong to a terminal's program, so each of those also works with Shift.
pub fn set(application: &gtk::Application, is_in_terminal: bool) {
    let all = SECTIONS.iter().flat_map(|(_, groups)| groups).flat_map(|(_, shortcuts)| *shortcuts);
    for (action, keys, _) in all.filter(|(action, ..)| !action.is_empty() && !action.starts_with("changes."))
    {
        let letter = keys.strip_prefix("<Control>").filter(|key| key.len() == 1);
        match letter.map(|letter| format!("<Control><Shift>{letter}")) {
            // Ctrl+W deletes a word in a text, and closes the window only elsewhere. The window tells which.
            Some(shifted) if is_in_terminal || *action == "window.close" => {
                application.set_accels_for_action(action, &[&shifted])
            }
            Some(shifted) => application.set_accels_for_action(action, &[keys, &shifted]),
            None if is_in_terminal && OF_PROGRAMS.contains(keys) => {
                application.set_accels_for_action(action, &[])
            }
            None => application.set_accels_for_action(action, &[keys]),
        }
    }
    for (number, page) in (1..).zip(PAGES) {
        application.set_accels_for_action(&format!("win.page::{page}"), &[&format!("<Alt>{number}")]);
    }
}
