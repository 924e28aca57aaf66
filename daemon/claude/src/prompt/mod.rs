//! What Claude Code asks the user, and the answers that it takes. The hook and stream-json have
//! the same of both.

mod grant;
mod reason;
mod view;

use std::io;
use std::path::Path;
use std::sync::Arc;

use bullpen_agent::prompt::{Answer, NativePrompt, PLAIN_DENIAL, Prompt, View, visible};
use bullpen_core::{Call, RunId, WaitKind};
use bullpen_dbus::{Choice, Question, RequestKind};
use serde_json::{Map, Value, json};

use self::grant::Grant;
use crate::tool;
use bullpen_agent::form::Form;
use bullpen_agent::json::Object;

/// A prompt in all the detail that Claude Code gives, and needs back with the answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    pub call: Call,
    /// The subagent that asks.
    pub run: Option<RunId>,
    pub questions: Vec<Question>,
    /// The warning that comes with it, if any.
    pub reason: String,
    /// An MCP server asks the user.
    form: Option<Form>,
    tool: String,
    input: Map<String, Value>,
    cwd: String,
    grant: Option<Grant>,
}

impl Request {
    /// From a control request of stream-json.
    pub(crate) fn of_request(request: &Object<'_>, cwd: &str) -> Self {
        let mut prompt = Self::read(request, "input", cwd);
        prompt.reason = visible(&reason::of_request(request, cwd));
        if request.flag("suppress_always_allow_rule") {
            prompt.grant = None;
        }
        prompt
    }

    pub(crate) fn of_hook(payload: &Object<'_>, cwd: &str) -> Self {
        let mut prompt = Self::read(payload, "tool_input", cwd);
        if prompt.call.asks() == WaitKind::Permission {
            prompt.reason = visible(&reason::of_hook(payload, cwd));
        }
        prompt
    }

    pub(crate) fn of_elicitation(request: &Object<'_>) -> Self {
        let form = Form::read(request, "requested_schema");
        let call =
            Call::new(&request.string("mcp_server_name"), &request.string("message"), WaitKind::Question);
        let questions = form.questions();
        Self { call, questions, form: Some(form), ..Self::new("", &Object::default(), "") }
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
        let option = |option: &Object<'_>| Choice {
            label: option.string("label"),
            description: option.string("description"),
        };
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
            form: None,
            tool: tool.to_owned(),
            input: input.keys().map(|key| (key.to_owned(), value(key))).collect(),
            cwd: cwd.to_owned(),
            grant: None,
        }
    }

    /// A bare allow is ignored for a question or a plan, so those repeat their input.
    fn decision(&self, answer: &Answer) -> Value {
        if let Some(form) = &self.form {
            return form.response(answer);
        }
        let mut decision = json!({"behavior": "allow"});
        match answer {
            Answer::Deny(why) => {
                let why = if why.trim().is_empty() { PLAIN_DENIAL } else { why };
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

impl NativePrompt for Request {
    fn view(&self, read: &dyn Fn(&Path) -> io::Result<String>) -> View {
        self.shown(read)
    }

    fn check_form(&self, choices: &[String]) -> Option<Result<(), String>> {
        Some(self.form.as_ref()?.content(choices).map(drop))
    }

    fn reply(&self, answer: &Answer) -> Value {
        self.decision(answer)
    }
}

impl From<Request> for Prompt {
    fn from(request: Request) -> Self {
        let kind = match request.call.asks() {
            _ if request.form.is_some() => RequestKind::Elicitation,
            WaitKind::Question => RequestKind::Question,
            WaitKind::Plan => RequestKind::Plan,
            WaitKind::Permission | WaitKind::Dialog => RequestKind::Permission,
        };
        Self {
            kind,
            call: request.call.clone(),
            run: request.run.clone(),
            questions: request.questions.clone(),
            reason: request.reason.clone(),
            always: request.grant.as_ref().map(|grant| grant.words.clone()),
            always_label: request.grant.as_ref().map(Grant::label).unwrap_or_default(),
            local_rules: request.grant.iter().flat_map(Grant::local_rules).collect(),
            native: Arc::new(request),
        }
    }
}

#[cfg(test)]
pub(crate) fn prompt(tool: &str, input: Value, suggestions: Value) -> Prompt {
    let request =
        json!({"tool_name": tool, "input": input, "permission_suggestions": suggestions}).to_string();
    Request::of_request(&Object::parse(&request).unwrap(), "/w").into()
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
