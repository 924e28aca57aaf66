//! The keys, and what the shortcuts window says of them.

use gtk::prelude::*;

/// The action, its keys and its title.
pub const GENERAL: &[(&str, &str, &str)] = &[
    ("win.find", "<Control>k", "Find"),
    ("win.next-waiting", "<Control>j", "Next Who Needs You"),
    ("win.inbox", "<Control>i", "Inbox"),
    ("win.add-agent", "<Control>n", "Add an Agent"),
    ("win.new-terminal", "<Control>t", "New Terminal"),
    ("win.toggle-terminal", "<Control>grave", "Chat or Terminal"),
    ("win.next-tab", "<Control>Page_Down", "Next Tab of a Conversation"),
    ("win.previous-tab", "<Control>Page_Up", "Previous Tab of a Conversation"),
    ("win.page::office", "<Alt>1", "Office"),
    ("win.page::board", "<Alt>2", "Board"),
    ("win.page::studio", "<Alt>3", "Studio"),
    ("win.page::usage", "<Alt>4", "Usage"),
    ("win.page::terminals", "<Alt>5", "Terminals"),
];

pub const OF_WINDOW: &[(&str, &str, &str)] = &[
    ("win.show-sidebar", "F9", "Sidebar"),
    ("win.expand", "F11", "Full Screen"),
    ("win.preferences", "<Control>comma", "Preferences"),
    ("win.shortcuts", "<Control>question", "Keyboard Shortcuts"),
    ("window.close", "<Control>w", "Close the Window"),
    ("app.quit", "<Control>q", "Quit"),
];

/// The widgets handle these themselves.
pub const IN_OFFICE: &[(&str, &str)] = &[
    ("Left Right", "Turn"),
    ("Up Down", "Tilt"),
    ("<Shift>Left <Shift>Right", "Move Sideways"),
    ("<Shift>Up <Shift>Down", "Move Up or Down"),
    ("plus minus", "Zoom"),
    ("Home", "Reset the View"),
    ("Tab", "Go to the People"),
    ("Return", "Open the Person"),
    ("Escape", "Go Back"),
];

pub const IN_TERMINAL: &[(&str, &str)] = &[
    ("<Control><Shift>c", "Copy"),
    ("<Control><Shift>v", "Paste"),
    ("<Control><Shift>f", "Find"),
    ("<Control>plus <Control>minus", "Font Size"),
    ("<Control>Tab <Control><Shift>Tab", "Leave the Terminal"),
];

/// Ctrl and a letter belong to a terminal's program, so each of those also works with Shift.
pub fn set(application: &gtk::Application, is_in_terminal: bool) {
    for (action, keys, _) in GENERAL.iter().chain(OF_WINDOW) {
        let letter = keys.strip_prefix("<Control>").filter(|key| key.len() == 1);
        match letter.map(|letter| format!("<Control><Shift>{letter}")) {
            // Ctrl+W deletes a word in a text, and closes the window only elsewhere. The window tells which.
            Some(shifted) if is_in_terminal || *action == "window.close" => {
                application.set_accels_for_action(action, &[&shifted])
            }
            Some(shifted) => application.set_accels_for_action(action, &[keys, &shifted]),
            None if is_in_terminal && *keys == "F9" => application.set_accels_for_action(action, &[]),
            None => application.set_accels_for_action(action, &[keys]),
        }
    }
}
