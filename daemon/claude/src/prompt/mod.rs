//! What Claude Code asks the user, and the answers that it takes. The hook and stream-json have
//! the same of both.

mod form;
mod grant;
mod reason;
mod view;

use bullpen_core::{Call, RunId, WaitKind};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use self::form::Form;
use self::grant::Grant;
pub use self::view::{Format, View};
use crate::json::Object;
use crate::tool;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prompt {
    pub call: Call,
    /// The subagent that asks.
    pub run: Option<RunId>,
    pub questions: Vec<Question>,
    /// The warning that comes with it, if any.
    pub reason: String,
    origin: Origin,
    tool: String,
    input: Map<String, Value>,
    cwd: String,
    grant: Option<Grant>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Origin {
    ToolCall,
    /// An MCP server asks the user.
    Elicitation(Form),
    /// The daemon asks before it starts Claude Code. The text is what the folder would run or grant.
    Trust(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Question {
    pub header: String,
    pub text: String,
    pub multiple: bool,
    /// Its answer may be empty.
    pub optional: bool,
    /// Each label, with its description.
    pub options: Vec<(String, String)>,
}

/// It is stored as JSON, so a name here is never changed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Allow,
    /// With what [`Prompt::always`] describes.
    Always,
    Deny(String),
    /// One for each question.
    Choices(Vec<String>),
}

impl Prompt {
    /// From a control request of stream-json.
    pub(crate) fn of_request(request: &Object<'_>, cwd: &str) -> Self {
        let mut prompt = Self::read(request, "input", cwd);
        prompt.reason = view::visible(&reason::of_request(request, cwd));
        if request.flag("suppress_always_allow_rule") {
            prompt.grant = None;
        }
        prompt
    }

    pub(crate) fn of_hook(payload: &Object<'_>, cwd: &str) -> Self {
        let mut prompt = Self::read(payload, "tool_input", cwd);
        if prompt.call.asks() == WaitKind::Permission {
            prompt.reason = view::visible(&reason::of_hook(payload, cwd));
        }
        prompt
    }

    pub(crate) fn of_elicitation(request: &Object<'_>) -> Self {
        let form = Form::read(request);
        let call =
            Call::new(&request.string("mcp_server_name"), &request.string("message"), WaitKind::Question);
        let questions = form.questions();
        Self { call, questions, origin: Origin::Elicitation(form), ..Self::new("", &Object::default(), "") }
    }

    pub fn of_trust(folder: &str, configuration: String) -> Self {
        Self {
            call: Call::new("Trust", folder, WaitKind::Permission),
            reason:
                "This folder brings its own Claude Code configuration, which can run commands as you and \
                     approve them. Allow it only if you trust whoever wrote it."
                    .to_owned(),
            origin: Origin::Trust(configuration),
            ..Self::new("", &Object::default(), "")
        }
    }

    /// The kind of request that it is in the inbox.
    pub fn kind(&self) -> &'static str {
        match self.origin {
            Origin::ToolCall => self.call.asks().as_str(),
            Origin::Elicitation(_) => "elicitation",
            Origin::Trust(_) => "trust",
        }
    }

    /// The rules that [`Answer::Always`] saves in the folder's `settings.local.json`, as they are written there.
    pub fn local_rules(&self) -> Vec<String> {
        self.grant.iter().flat_map(Grant::local_rules).collect()
    }

    fn read(request: &Object<'_>, input_key: &str, cwd: &str) -> Self {
        let mut prompt = Self::new(&request.string("tool_name"), &request.object(input_key), cwd);
        prompt.run = RunId::new(&request.string("agent_id"));
        prompt.grant = match prompt.call.asks() {
            WaitKind::Plan => Some(Grant::auto_edit()),
            WaitKind::Permission => Grant::narrowest(&request.objects("permission_suggestions")),
            _ => None,
        };
        prompt
    }

    /// A channel has only a preview of the input, which may be cut short.
    pub fn relayed(tool: &str, description: &str, preview: &str, cwd: &str) -> Self {
        let cut_short = json!({"description": description, "start of the input": preview}).to_string();
        Self::new(tool, &Object::parse(preview).or(Object::parse(&cut_short)).unwrap_or_default(), cwd)
    }

    fn new(tool: &str, input: &Object<'_>, cwd: &str) -> Self {
        let option = |option: &Object<'_>| (option.string("label"), option.string("description"));
        let question = |question: &Object<'_>| Question {
            header: question.string("header"),
            text: question.string("question"),
            multiple: question.flag("multiSelect"),
            optional: false,
            options: question.objects("options").iter().map(option).collect(),
        };
        let call = tool::call(tool, input, cwd);
        let questions =
            if call.asks() == WaitKind::Question { input.objects("questions") } else { Vec::new() };
        let value = |key| input.text(key).map(Value::from).or_else(|| input.get(key)).unwrap_or_default();
        Self {
            call,
            run: None,
            questions: questions.iter().map(question).collect(),
            reason: String::new(),
            origin: Origin::ToolCall,
            tool: tool.to_owned(),
            input: input.keys().map(|key| (key.to_owned(), value(key))).collect(),
            cwd: cwd.to_owned(),
            grant: None,
        }
    }

    /// What [`Answer::Always`] grants, if it is on offer.
    pub fn always(&self) -> Option<&str> {
        self.grant.as_ref().map(|grant| grant.words.as_str())
    }

    /// The answer as this prompt takes it, or why it does not.
    pub fn check(&self, answer: Answer) -> Result<Answer, String> {
        if let (Origin::Elicitation(form), Answer::Choices(choices)) = (&self.origin, &answer) {
            return form.content(choices).map(|_| answer.clone());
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
            (Answer::Always, []) if self.grant.is_none() => {
                Err("Claude Code offers no lasting permission for this: allow it once".to_owned())
            }
            (allow, []) => Ok(allow),
        }
    }

    /// A bare allow is ignored for a question or a plan, so those repeat their input.
    pub(crate) fn decision(&self, answer: &Answer) -> Value {
        if let Origin::Elicitation(form) = &self.origin {
            return form.response(answer);
        }
        let mut decision = json!({"behavior": "allow"});
        match answer {
            Answer::Deny(why) => {
                let why = if why.trim().is_empty() { "The user denied this." } else { why };
                return json!({"behavior": "deny", "message": why});
            }
            Answer::Choices(choices) => {
                let asked = self.questions.iter().map(|question| question.text.clone());
                decision["updatedInput"] = self.input.clone().into();
                decision["updatedInput"]["answers"] = asked.zip(choices.iter().cloned()).collect();
            }
            Answer::Always => {
                decision["updatedPermissions"] =
                    self.grant.iter().flat_map(|grant| grant.updates.clone()).collect();
            }
            // Left to itself, Claude Code would go back to the mode before the plan, even to one that asks nothing.
            Answer::Allow if self.call.asks() == WaitKind::Plan => {
                decision["updatedPermissions"] = json!([grant::mode_change("default")]);
            }
            Answer::Allow => {}
        }
        if self.call.asks() == WaitKind::Plan {
            decision["updatedInput"] = self.input.clone().into();
        }
        decision
    }
}

#[cfg(test)]
pub(crate) fn prompt(tool: &str, input: Value, suggestions: Value) -> Prompt {
    let request =
        json!({"tool_name": tool, "input": input, "permission_suggestions": suggestions}).to_string();
    Prompt::of_request(&Object::parse(&request).unwrap(), "/w")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_takes_only_its_own_answers() {
        let choices = |all: &[&str]| Answer::Choices(all.iter().map(|one| (*one).to_owned()).collect());
        let asking = |questions: Value| prompt("AskUserQuestion", json!({"questions": questions}), json!([]));
        let (one, many) = (json!({"question": "One?"}), json!({"question": "Many?", "multiSelect": true}));
        assert_eq!(asking(json!([many])).check(choices(&["a", "b"])), Ok(choices(&["a, b"])));
        for (prompt, answer) in [
            (asking(json!([one])), choices(&["a", "b"])),
            (asking(json!([one])), choices(&[" "])),
            (asking(json!([many])), choices(&[])),
            (asking(json!([one, many])), choices(&["a"])),
            (asking(json!([one])), Answer::Allow),
            (prompt("Bash", json!({}), json!([])), Answer::Always),
            (prompt("ExitPlanMode", json!({}), json!([])), choices(&["a"])),
        ] {
            assert!(prompt.check(answer.clone()).is_err(), "{answer:?} for {prompt:?}");
        }
    }
}
