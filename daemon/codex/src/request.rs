//! What the app server asks the user, and the answers that it takes.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use bullpen_agent::form::Form;
use bullpen_agent::json::Object;
use bullpen_agent::prompt::{Answer, FOR_THE_SESSION, NativePrompt, Prompt, View, visible};
use bullpen_agent::tool::{ToolUse, arguments, relative};
use bullpen_core::{Call, WaitKind};
use bullpen_dbus::{CallKind, Choice, Question, RequestKind};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::item;

const FILE_CHANGE: &str = "item/fileChange/requestApproval";

/// The patches that have begun, by the ids of their items. The request to approve one does not repeat it.
#[derive(Default, Serialize, Deserialize)]
pub struct Patches(HashMap<String, Vec<ToolUse>>);

impl Patches {
    pub fn follow(&mut self, item: &Object<'_>) {
        if item.is("type", "fileChange") && item.is("status", "inProgress") {
            self.0.insert(item.string("id"), item::uses(item));
        } else {
            self.0.remove(&item.string("id"));
        }
    }
}

#[derive(Debug)]
struct Request {
    view: View,
    thread: String,
    turn: String,
    replies: Replies,
}

#[derive(Debug)]
enum Replies {
    /// To allow it once, to allow it for good, and to deny it.
    Fixed([Value; 3]),
    /// The id of each question.
    Questions(Vec<String>),
    Form(Form),
}

/// It is `None` for a request that is not for the user.
pub fn prompt(method: &str, params: &Object<'_>, patches: &Patches, cwd: &str) -> Option<Prompt> {
    let new = |call, view, replies| {
        let request =
            Request { view, thread: params.string("threadId"), turn: params.string("turnId"), replies };
        Prompt { reason: visible(&params.string("reason")), ..Prompt::new(call, request) }
    };
    let decisions = |always: Value| {
        Replies::Fixed(["accept".into(), always, "decline".into()].map(|one: Value| json!({"decision": one})))
    };
    Some(match method {
        "item/commandExecution/requestApproval" => {
            let mut beside = arguments_among(params, &["additionalPermissions", "networkApprovalContext"]);
            if params.text("cwd").is_some_and(|own| own != cwd) {
                beside += &format!("\ncwd: {}", params.string("cwd"));
            }
            let (used, grant) = (item::command(params, "command"), command_grant(params));
            let decision = grant.as_ref().map_or(Value::Null, |(decision, ..)| decision.clone());
            let prompt = new(used.call(cwd), used.view(beside.trim()), decisions(decision));
            match grant {
                Some((_, what, reach)) => prompt.with_always(&what, reach),
                None => prompt,
            }
        }
        FILE_CHANGE => {
            let (used, files) =
                patch(patches.0.get(&params.string("itemId")).map_or(&[], Vec::as_slice), cwd);
            let view = used.view(format!("{files}\n{}", arguments_among(params, &["grantRoot"])).trim());
            let prompt = new(used.call(cwd), view, decisions("acceptForSession".into()));
            prompt.with_always("changes to these files", FOR_THE_SESSION)
        }
        "item/permissions/requestApproval" => {
            let (used, wanted) = (
                ToolUse::other("Permissions", CallKind::Other, &params.object("permissions")),
                params.get::<Value>("permissions"),
            );
            let granted = |scope| json!({"permissions": wanted, "scope": scope});
            let replies = Replies::Fixed([granted("turn"), granted("session"), json!({"permissions": {}})]);
            new(used.call(cwd), used.view(""), replies).with_always("these", FOR_THE_SESSION)
        }
        "item/tool/requestUserInput" => {
            let asked = params.objects("questions");
            let questions = Vec::from_iter(asked.iter().map(question));
            let texts = Vec::from_iter(questions.iter().map(|question| &*question.text));
            let call = Call::new("Question", texts.first()?, WaitKind::Question);
            let replies = Replies::Questions(asked.iter().map(|one| one.string("id")).collect());
            let prompt = new(call, View::of_text(&texts.join("\n")), replies);
            Prompt { kind: RequestKind::Question, questions, ..prompt }
        }
        "mcpServer/elicitation/request" => {
            let (form, meta, server) =
                (Form::read(params, "requestedSchema"), params.object("_meta"), params.string("serverName"));
            if meta.is("codex_approval_kind", "mcp_tool_call") {
                let view = View {
                    notes: visible(&arguments(&meta.get("tool_params").unwrap_or_default())),
                    ..View::of_text(&form.text)
                };
                let always = json!({"action": "accept", "content": {}, "_meta": {"persist": "session"}});
                let replies =
                    Replies::Fixed([form.response(&Answer::Allow), always, json!({"action": "decline"})]);
                let tool =
                    form.text.split('"').nth(1).map_or(server.clone(), |tool| format!("{server}.{tool}"));
                let call = ToolUse::other(&tool, CallKind::Other, &meta.object("tool_params")).call(cwd);
                return Some(new(call, view, replies).with_always(&tool, FOR_THE_SESSION));
            }
            let (call, questions) = (Call::new(&server, &form.text, WaitKind::Question), form.questions());
            Prompt {
                kind: RequestKind::Elicitation,
                questions,
                ..new(call, View::of_text(&form.text), Replies::Form(form))
            }
        }
        _ => return None,
    })
}

/// The lasting decision that Codex offers, what it allows, and how far that reaches.
fn command_grant(params: &Object<'_>) -> Option<(Value, String, &'static str)> {
    params.get::<Vec<Value>>("availableDecisions")?.into_iter().find_map(|decision| {
        let Some(start) = decision["acceptWithExecpolicyAmendment"]["execpolicy_amendment"].as_array() else {
            return (decision == "acceptForSession")
                .then(|| (decision, "this command".to_owned(), FOR_THE_SESSION));
        };
        let what = format!("{} …", shlex::try_join(start.iter().filter_map(Value::as_str)).ok()?);
        Some((decision, what, "outside the sandbox, in all of Codex's sessions"))
    })
}

/// All of a patch's files as one edit, and their names if there are several.
fn patch(edits: &[ToolUse], cwd: &str) -> (ToolUse, String) {
    let name = |edit: &ToolUse| {
        if edit.target.is_empty() { relative(&edit.file, cwd).to_owned() } else { edit.target.clone() }
    };
    match edits {
        [] => {
            let detail =
                "Codex has not told Bullpen what it wants to change. Its own dialog shows that.".to_owned();
            (ToolUse { tool: "Edit".to_owned(), detail, ..ToolUse::default() }, String::new())
        }
        [only] => (only.clone(), String::new()),
        [first, ..] => {
            let diffs = edits.iter().map(|edit| format!("@@ {} @@\n{}", name(edit), edit.detail)).collect();
            let names = Vec::from_iter(edits.iter().map(name)).join(", ");
            (
                ToolUse { target: names.clone(), ..ToolUse::edit(&first.file, diffs) },
                format!("files: {names}"),
            )
        }
    }
}

fn arguments_among(params: &Object<'_>, keys: &[&str]) -> String {
    let given =
        |key: &&str| Some(((*key).to_owned(), params.get::<Value>(key).filter(|value| !value.is_null())?));
    arguments(&keys.iter().filter_map(given).collect())
}

fn question(asked: &Object<'_>) -> Question {
    let option = |option: &Object<'_>| Choice {
        label: option.string("label"),
        description: option.string("description"),
    };
    Question {
        header: asked.string("header"),
        text: asked.string("question"),
        options: asked.objects("options").iter().map(option).collect(),
        ..Question::default()
    }
}

impl NativePrompt for Request {
    fn view(&self, _: &dyn Fn(&Path) -> io::Result<String>) -> View {
        self.view.clone()
    }

    fn check_form(&self, choices: &[String]) -> Option<Result<(), String>> {
        let Replies::Form(form) = &self.replies else { return None };
        Some(form.content(choices).map(drop))
    }

    /// A denial has no place for its reason, so that joins the turn as a message.
    fn reply(&self, answer: &Answer) -> Value {
        let result = match (&self.replies, answer) {
            (Replies::Fixed([once, ..]), Answer::Allow) => once.clone(),
            (Replies::Fixed([_, always, _]), Answer::Always) => always.clone(),
            (Replies::Fixed([.., denial]), _) => denial.clone(),
            (Replies::Questions(ids), Answer::Choices(choices)) => {
                let answers = ids.iter().zip(choices).map(|(id, choice)| (id, json!({"answers": [choice]})));
                json!({"answers": Value::from_iter(answers)})
            }
            (Replies::Questions(_), _) => json!({"answers": {}}),
            (Replies::Form(form), _) => form.response(answer),
        };
        let why = if let Answer::Deny(why) = answer {
            Some(why).filter(|why| !why.trim().is_empty())
        } else {
            None
        };
        let steer = why.map(|why| json!({"threadId": self.thread, "expectedTurnId": self.turn, "input": [{"type": "text", "text": why}]}));
        json!({"result": result, "steer": steer})
    }
}

/// The messages that give the answer to the request with this id.
pub fn answers(id: &Value, prompt: &Prompt, answer: &Answer) -> Vec<Value> {
    let reply = prompt.native.reply(answer);
    let steer = json!({"id": "steer", "method": "turn/steer", "params": reply["steer"]});
    let steer = reply["steer"].is_object().then_some(steer);
    steer.into_iter().chain([json!({"id": id, "result": reply["result"]})]).collect()
}
