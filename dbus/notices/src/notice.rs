//! What a notification says, and offers.

use bullpen_dbus::{DetailFormat, Request, RequestKind, RequestRoute, Session, WaitingKind, short_duration};
use bullpen_dbus::{Switches, is_unprintable, spoken_lines};

/// Desktops cut a body after a few lines, and show no sign of it.
const MOST_CHARS_SHOWN: usize = 140;
const MOST_LINES_SHOWN: usize = 3;

pub const ALLOW: &str = "allow ";
pub const DENY: &str = "deny ";

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Wait,
    Error,
    Finished,
    /// A session that nobody can stop has gone past a budget.
    Budget,
}

#[derive(Debug, Clone, Default)]
pub struct Notice {
    pub kind: Kind,
    pub summary: String,
    pub body: String,
    /// The conversation's title, for when nothing else says what it is about.
    pub context: String,
    /// The session's, from the fixed vocabulary.
    pub step: String,
    /// Each key names its request, so that a click never lands on the next one.
    pub actions: Vec<(String, &'static str)>,
}

impl Notice {
    /// `request` is the session's oldest in the inbox.
    pub fn of_wait(session: &Session, request: Option<&Request>) -> Self {
        let kind = request.map(|request| request.kind).unwrap_or(match session.waiting_kind {
            WaitingKind::Permission => RequestKind::Permission,
            WaitingKind::Question => RequestKind::Question,
            WaitingKind::Plan => RequestKind::Plan,
            WaitingKind::Dialog | WaitingKind::Unknown => RequestKind::Unknown,
        });
        let needs = match kind {
            RequestKind::Permission => "needs permission",
            RequestKind::Question => "has a question",
            RequestKind::Plan => "has a plan",
            RequestKind::Proposal => "proposes steps",
            RequestKind::Trust => "asks you to trust a folder",
            RequestKind::Commands => "needs the repository's commands",
            RequestKind::Budget => "has reached a budget",
            RequestKind::Elicitation => "has a question from an MCP server",
            RequestKind::Pause => "had to be paused",
            RequestKind::Unknown => "is waiting for you",
        };
        let whole = request.and_then(whole_text);
        let offer = |key, label| {
            request
                .filter(|request| request.kind == RequestKind::Permission)
                .map(|request| (format!("{key}{}", request.id), label))
        };
        let wants_context = request.is_none() && session.activity.is_empty() && !session.title.is_empty();
        Self {
            kind: Kind::Wait,
            step: String::new(),
            summary: format!("{} {needs}", session.name),
            actions: offer(ALLOW, "Allow")
                .filter(|_| whole.is_some())
                .into_iter()
                .chain(offer(DENY, "Deny"))
                .collect(),
            body: whole.unwrap_or_else(|| request.map_or(session.waiting_for.clone(), brief_text)),
            context: if wants_context { format!(" in “{}”", session.title) } else { String::new() },
        }
    }

    pub fn of_error(name: &str, error: &str) -> Self {
        let summary = format!("{name} has stopped with an error");
        Self { kind: Kind::Error, summary, body: error.to_owned(), ..Self::default() }
    }

    pub fn of_cut(name: &str, prompt: &str) -> Self {
        Self { summary: format!("{name} was cut off"), ..Self::of_error(name, prompt) }
    }

    pub fn of_turn(name: &str, reply: &str, millis: u64) -> Self {
        let summary = format!("{name} has finished, after {}", short_duration(millis));
        Self { kind: Kind::Finished, summary, body: first_lines(reply), ..Self::default() }
    }

    pub fn of_budget(session: &Session) -> Self {
        let summary = format!("{} has gone past a budget", session.name);
        let body = format!("{}. Bullpen does not run this session, and cannot stop it.", session.over_budget);
        Self { kind: Kind::Budget, summary, body, ..Self::default() }
    }

    pub fn at_step_of(self, session: &Session) -> Self {
        Self { step: session.discreet_detail(), ..self }
    }

    pub fn is_on(&self, switches: &Switches) -> bool {
        match self.kind {
            Kind::Wait => switches.waits,
            Kind::Error | Kind::Budget => switches.errors,
            Kind::Finished => switches.finished,
        }
    }

    /// For a shared screen. Nothing can be allowed that cannot be read.
    pub fn discreet(&self) -> Self {
        Self { kind: self.kind, summary: self.summary.clone(), body: self.step.clone(), ..Self::default() }
    }

    /// A new title is not worth showing it again.
    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.kind == Kind::Finished
            || (&self.summary, &self.body, &self.actions) == (&other.summary, &other.body, &other.actions)
    }
}

pub fn first_lines(reply: &str) -> String {
    let lines = spoken_lines(reply).take(MOST_LINES_SHOWN).map(|line| line.replace(is_unprintable, " "));
    let text = Vec::from_iter(lines).join("\n");
    match text.char_indices().nth(2 * MOST_CHARS_SHOWN) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

/// The desktop may cut it, so the warning comes first.
fn brief_text(request: &Request) -> String {
    if request.reason.is_empty() || request.kind != RequestKind::Permission {
        return request.summary.clone();
    }
    format!("⚠ {}\n{}", request.reason, request.summary)
}

/// All that would be allowed, with its warning, if a notification has room for that. A hook is told only that
/// there is a warning, and not all of it.
fn whole_text(request: &Request) -> Option<String> {
    if request.route == RequestRoute::Channel
        || (request.route == RequestRoute::Hook && !request.reason.is_empty())
        || !matches!(request.format, DetailFormat::Command | DetailFormat::Text)
        || request.kind != RequestKind::Permission
    {
        return None;
    }
    // The model's own description of a command changes nothing about what runs.
    let notes = request.notes.lines().filter(|note| !note.starts_with("description: "));
    let text = notes.fold(format!("{}: {}", request.tool, request.detail), |text, note| text + "\n" + note);
    let text = if request.reason.is_empty() { text } else { format!("{text}\n⚠ {}", request.reason) };
    let fits = text.chars().count() <= MOST_CHARS_SHOWN && text.lines().count() <= MOST_LINES_SHOWN;
    // GNOME shows a line's end as a space, which would make two commands read as one.
    fits.then(|| text.trim_end().replace('\n', " ⏎\n"))
}
