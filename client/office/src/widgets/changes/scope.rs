//! Whose changes the pane shows, and since when.

use bullpen_dbus::{Options, ReviewTurn, first_line, is_unprintable};
pub use bullpen_model::diff::Scope;
use gtk::gio;

use crate::subject::Topic;

/// A menu has room for this much of a turn's prompt.
const PROMPT_CHARACTERS: usize = 40;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Whose {
    pub host: String,
    /// An agent, a session or a terminal. It is empty while there is nobody.
    pub who: String,
    pub run: Option<String>,
}

impl Whose {
    pub fn of(topic: &Topic, host: &str) -> Self {
        let thread = topic.thread();
        let agent = topic.agent.as_ref().map(|agent| agent.id.clone());
        let terminal = topic.terminal.as_ref().map(|terminal| terminal.id.clone());
        let who = thread.as_ref().map(|thread| thread.session.clone()).or(agent).or(terminal);
        Self {
            host: host.to_owned(),
            who: who.unwrap_or_default(),
            run: thread.and_then(|thread| thread.run),
        }
    }

    pub fn options(&self) -> Options {
        Options::default().with_some("run", self.run.clone())
    }
}

/// Fills `menu` with the usual scopes, and then the turns before the last, latest first.
pub fn offer_scopes(menu: &gio::Menu, turns: &[ReviewTurn]) {
    let action = |scope: Scope| format!("changes.scope::{}", scope.name());
    menu.remove_all();
    for scope in Scope::USUAL {
        menu.append(Some(&scope.title()), Some(&action(scope)));
    }
    let earlier = gio::Menu::new();
    for turn in turns.iter().rev().skip(1) {
        let prompt = first_line(&turn.prompt).replace(is_unprintable, " ");
        let more = if prompt.chars().count() > PROMPT_CHARACTERS { "…" } else { "" };
        // A single underscore would be read as the mark of a mnemonic.
        let label = format!("{}. {prompt:.PROMPT_CHARACTERS$}{more}", turn.number).replace('_', "__");
        earlier.append(Some(&label), Some(&action(Scope::Turn(turn.number))));
    }
    menu.append_section(Some("Earlier Turns"), &earlier);
}
