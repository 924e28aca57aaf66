//! What a program asks the user, and the answers that a user can give.

use std::fmt::Debug;
use std::io;
use std::path::Path;
use std::sync::Arc;

use bullpen_core::{Call, RunId, WaitKind};
use bullpen_dbus::{DetailFormat, Question, RequestKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What the model reads after a denial with no reason.
pub const PLAIN_DENIAL: &str = "The user denied this.";
/// How far most lasting permissions reach.
pub const FOR_THE_SESSION: &str = "until its process ends";

#[derive(Debug, Clone)]
pub struct Prompt {
    pub kind: RequestKind,
    pub call: Call,
    /// The subagent that asks.
    pub run: Option<RunId>,
    pub questions: Vec<Question>,
    /// The warning that comes with the prompt, if any.
    pub reason: String,
    /// What [`Answer::Always`] grants, if that answer is on offer.
    pub always: Option<String>,
    /// The same in a few words, for a button.
    pub always_label: String,
    /// The rules that [`Answer::Always`] makes the program save in the folder, as they are written there.
    pub local_rules: Vec<String>,
    pub native: Arc<dyn NativePrompt>,
}

/// The part of a prompt that only its program understands.
pub trait NativePrompt: Debug + Send + Sync {
    /// A diff needs the file that is to be changed, and gets it from `read`.
    fn view(&self, read: &dyn Fn(&Path) -> io::Result<String>) -> View;

    /// Checks the choices against a form's own rules. It gives `None` for a prompt that is no form.
    fn check_form(&self, _choices: &[String]) -> Option<Result<(), String>> {
        None
    }

    /// The answer in the program's own terms, for its hook or its protocol to wrap.
    fn reply(&self, answer: &Answer) -> Value;
}

/// It is stored as JSON, so a name here is never changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Allow,
    /// With what [`Prompt::always`] says.
    Always,
    Deny(String),
    /// One for each question.
    Choices(Vec<String>),
}

/// A prompt as a person has to see it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct View {
    pub format: DetailFormat,
    pub detail: String,
    /// The arguments that the detail does not show, one to a line.
    pub notes: String,
}

impl View {
    pub fn of_text(text: &str) -> Self {
        Self { format: DetailFormat::Text, detail: visible(text), notes: String::new() }
    }
}

impl Prompt {
    /// The daemon's own question, before it starts a program in a folder. `configuration` is what the folder
    /// would run or grant.
    pub fn of_trust(program_title: &str, folder: &str, configuration: &str) -> Self {
        let reason = format!(
            "This folder brings its own {program_title} configuration, which can run commands as you and \
             approve them. Allow it only if you trust whoever wrote it."
        );
        let call = Call::new("Trust", folder, WaitKind::Permission);
        Self { kind: RequestKind::Trust, reason, ..Self::of_text(call, configuration) }
    }

    /// The daemon's own question, before it runs the commands that a repository names.
    pub fn of_commands(repository: &str, commands: &str) -> Self {
        let reason =
            "This repository names commands for its worktrees, which run as you. Allow them only if \
                      you trust whoever wrote them."
                .to_owned();
        let call = Call::new("Commands", repository, WaitKind::Permission);
        let view = View { format: DetailFormat::Command, detail: visible(commands), notes: String::new() };
        Self { kind: RequestKind::Commands, reason, native: Arc::new(view), ..Self::of_text(call, commands) }
    }

    /// The daemon's own question, when a budget is used up.
    pub fn of_budget(summary: &str, text: &str) -> Self {
        Self {
            kind: RequestKind::Budget,
            ..Self::of_text(Call::new("Budget", summary, WaitKind::Permission), text)
        }
    }

    /// A permission of which only these words are known.
    pub fn of_text(call: Call, text: &str) -> Self {
        Self::new(call, View::of_text(text))
    }

    /// Offers [`Answer::Always`], which allows `what` as far as `reach`.
    pub fn with_always(self, what: &str, reach: &str) -> Self {
        let what = visible(what);
        Self {
            always: Some(format!("Allows {what} {reach}")),
            always_label: bullpen_core::one_line(&format!("Always Allow {what}")),
            ..self
        }
    }

    /// A permission, with nothing that lasts on offer.
    pub fn new(call: Call, native: impl NativePrompt + 'static) -> Self {
        Self {
            kind: RequestKind::Permission,
            call,
            run: None,
            questions: Vec::new(),
            reason: String::new(),
            always: None,
            always_label: String::new(),
            local_rules: Vec::new(),
            native: Arc::new(native),
        }
    }

    /// The answer as this prompt takes it, or why it does not.
    pub fn check(&self, answer: Answer) -> Result<Answer, String> {
        if let Answer::Choices(choices) = &answer
            && let Some(outcome) = self.native.check_form(choices)
        {
            return outcome.map(|()| answer);
        }
        match (answer, &self.questions[..]) {
            (deny @ Answer::Deny(_), _) => Ok(deny),
            (Answer::Choices(_), []) => Err("it is not a question: allow or deny it".to_owned()),
            (Answer::Choices(choices), _) if choices.iter().any(|choice| choice.trim().is_empty()) => {
                Err("an answer cannot be empty".to_owned())
            }
            (Answer::Choices(choices), [only]) if only.multiple && !choices.is_empty() => {
                Ok(Answer::Choices(vec![choices.join(", ")]))
            }
            (Answer::Choices(choices), all) if choices.len() == all.len() => Ok(Answer::Choices(choices)),
            (Answer::Choices(_), [_]) => Err("it takes one choice".to_owned()),
            (Answer::Choices(_), all) => {
                Err(format!("it has {} questions: give one answer for each", all.len()))
            }
            (_, [_, ..]) => Err("it is a question: answer or deny it".to_owned()),
            (Answer::Always, []) if self.always.is_none() => {
                Err("the agent offers no lasting permission for this: allow it once".to_owned())
            }
            (allow, []) => Ok(allow),
        }
    }
}

/// A prompt that no program waits for is only shown.
impl NativePrompt for View {
    fn view(&self, _: &dyn Fn(&Path) -> io::Result<String>) -> View {
        self.clone()
    }

    fn reply(&self, _: &Answer) -> Value {
        Value::Null
    }
}

/// Spells out the characters that take no room or move others, with which one command could read as another.
pub fn visible(text: &str) -> String {
    let hides = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
    };
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "␍\n").trim_end_matches('\n').chars() {
        if hides(c) { shown.extend(c.escape_unicode()) } else { shown.push(c) }
    }
    shown
}
