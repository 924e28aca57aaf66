//! Whose changes the pane shows, and since when.

use bullpen_dbus::{Options, ReviewTurn, Since, first_line, is_unprintable};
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

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scope {
    #[default]
    SinceReview,
    LastTurn,
    SinceStart,
    Turn(u32),
}

impl Scope {
    const USUAL: [Self; 3] = [Self::SinceReview, Self::LastTurn, Self::SinceStart];

    /// As the state of the action `changes.scope`.
    pub fn name(self) -> String {
        match self {
            Self::Turn(number) => number.to_string(),
            usual => usual.since().to_string(),
        }
    }

    pub fn named(name: &str) -> Self {
        let usual = || Self::USUAL.into_iter().find(|scope| scope.name() == name).unwrap_or_default();
        name.parse().map_or_else(|_| usual(), Self::Turn)
    }

    fn since(self) -> Since {
        match self {
            Self::SinceReview => Since::Review,
            Self::LastTurn | Self::Turn(_) => Since::Turn,
            Self::SinceStart => Since::Start,
        }
    }

    pub fn added_to(self, options: Options) -> Options {
        let turn = if let Self::Turn(number) = self { Some(number) } else { None };
        options.with("since", self.since()).with_some("turn", turn)
    }

    pub fn title(self) -> String {
        match self {
            Self::SinceReview => "Since Last Review".to_owned(),
            Self::LastTurn => "Last Turn".to_owned(),
            Self::SinceStart => "Since the Start".to_owned(),
            Self::Turn(number) => format!("Turn {number}"),
        }
    }

    /// Fills `menu` with the usual scopes, and then the turns before the last, latest first.
    pub fn offer(menu: &gio::Menu, turns: &[ReviewTurn]) {
        let action = |scope: Self| format!("changes.scope::{}", scope.name());
        menu.remove_all();
        for scope in Self::USUAL {
            menu.append(Some(&scope.title()), Some(&action(scope)));
        }
        let earlier = gio::Menu::new();
        for turn in turns.iter().rev().skip(1) {
            let prompt = first_line(&turn.prompt).replace(is_unprintable, " ");
            let more = if prompt.chars().count() > PROMPT_CHARACTERS { "…" } else { "" };
            // A single underscore would be read as the mark of a mnemonic.
            let label = format!("{}. {prompt:.PROMPT_CHARACTERS$}{more}", turn.number).replace('_', "__");
            earlier.append(Some(&label), Some(&action(Self::Turn(turn.number))));
        }
        menu.append_section(Some("Earlier Turns"), &earlier);
    }
}
