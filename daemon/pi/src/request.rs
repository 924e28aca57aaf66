//! What Pi asks the user: the approvals of our extension, and the dialogs of any other.

use std::io;
use std::path::{Path, PathBuf};

use bullpen_agent::json::Object;
use bullpen_agent::prompt::{Answer, FOR_THE_SESSION, NativePrompt, Prompt, View};
use bullpen_agent::tool::{ToolUse, diff, replaced_text};
use bullpen_core::{Call, WaitKind};
use bullpen_dbus::{CallKind, Choice, Question, RequestKind};
use serde_json::{Value, json};

use crate::tool;

#[derive(Debug)]
struct Approval {
    used: ToolUse,
    /// A file that is to be written whole, and what it is to have.
    written: Option<(PathBuf, String)>,
}

pub fn approval(request: &Object<'_>, cwd: &str) -> Prompt {
    let (name, input) = (request.string("tool"), request.object("input"));
    let used = tool::used(&name, &input);
    let lasting = match used.kind {
        CallKind::Command => "this command",
        CallKind::Edit => "changes to this file",
        _ => &name,
    };
    let written = (name == "write").then(|| (Path::new(cwd).join(&used.file), input.string("content")));
    Prompt::new(used.call(cwd), Approval { used, written }).with_always(lasting, FOR_THE_SESSION)
}

impl NativePrompt for Approval {
    fn view(&self, read: &dyn Fn(&Path) -> io::Result<String>) -> View {
        let Some((file, content)) = &self.written else { return self.used.view("") };
        match replaced_text(read(file)) {
            Some(before) => ToolUse { detail: diff(&before, content), ..self.used.clone() }.view(""),
            None => self.used.view("replaces: a file that cannot be shown"),
        }
    }

    /// The extension's `Verdict`.
    fn reply(&self, answer: &Answer) -> Value {
        match answer {
            Answer::Deny(reason) => json!({"allowed": false, "reason": reason}),
            _ => json!({"allowed": true, "always": *answer == Answer::Always}),
        }
    }
}

#[derive(Debug)]
struct Dialog {
    view: View,
    is_confirmation: bool,
    /// It takes no other answer than these, if it has any.
    options: Vec<String>,
}

/// It is `None` for what only informs.
pub fn dialog(request: &Object<'_>) -> Option<Prompt> {
    let (method, title, options) =
        (request.string("method"), request.string("title"), request.strings("options"));
    let view = View::of_text(&format!("{title}\n{}{}", request.string("message"), request.string("prefill")));
    let dialog = Dialog { view, is_confirmation: method == "confirm", options: options.clone() };
    match &*method {
        "confirm" => Some(Prompt::new(Call::new("Confirm", &title, WaitKind::Permission), dialog)),
        "select" | "input" | "editor" => {
            let options =
                options.into_iter().map(|label| Choice { label, description: String::new() }).collect();
            let prompt = Prompt::new(Call::new("Question", &title, WaitKind::Question), dialog);
            let questions = vec![Question { text: title, options, ..Question::default() }];
            Some(Prompt { kind: RequestKind::Question, questions, ..prompt })
        }
        _ => None,
    }
}

impl NativePrompt for Dialog {
    fn view(&self, _: &dyn Fn(&Path) -> io::Result<String>) -> View {
        self.view.clone()
    }

    fn check_form(&self, choices: &[String]) -> Option<Result<(), String>> {
        let is_option = matches!(choices, [only] if self.options.contains(only));
        let refusal = || Err(format!("choose one of {}", bullpen_core::choices(self.options.clone())));
        (!self.options.is_empty()).then(|| if is_option { Ok(()) } else { refusal() })
    }

    /// The fields of an `extension_ui_response`.
    fn reply(&self, answer: &Answer) -> Value {
        match answer {
            _ if self.is_confirmation => json!({"confirmed": !matches!(answer, Answer::Deny(_))}),
            Answer::Choices(choices) => json!({"value": choices.concat()}),
            _ => json!({"cancelled": true}),
        }
    }
}
