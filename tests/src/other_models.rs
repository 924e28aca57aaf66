//! Stand-ins for OpenAI's Responses API and for Gemini's. They play the scripts of [`crate::Model`], with its steps
//! `text`, `tool` and `status`, and with `thinking`, `after`, `until`, `failures` and `hang`. There are three more.
//!
//! | Step | Reply |
//! |---|---|
//! | `{"shell": "ls"}` | calls whichever tool the program has for commands. Codex asks to leave its sandbox, unless `"sandboxed"` is true. |
//! | `{"write": "a.txt", "content": "hi"}` | calls whichever tool it has for writing a file of one line |
//! | `"fresh": 200` | reports that many tokens that were not in the cache |

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::body::{Body, Bytes};
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::model::{MARK, Stage, events, random_id, read_script};

/// What each reply costs.
pub struct Tokens;

impl Tokens {
    pub const FRESH: u64 = 100;
    pub const CACHED: u64 = 10_000;
    pub const ANSWER: u64 = 30;
    pub const THOUGHT: u64 = 20;
}

const TITLE: &str = "A scripted talk";

/// Who has spoken, with the texts of a user.
enum Said {
    User(Vec<String>),
    Model,
    Tool,
}

/// The latest script, at the step after the replies given since. One reply may be several entries.
fn next_step(history: &[Said]) -> Value {
    let mut replies = 0;
    for (place, said) in history.iter().enumerate().rev() {
        match said {
            Said::Model => replies += usize::from(!matches!(history.get(place + 1), Some(Said::Model))),
            Said::User(texts)
                if let Some((_, script)) = texts.iter().rev().find_map(|text| text.split_once(MARK)) =>
            {
                return read_script(script).get(replies).cloned().unwrap_or(json!({"text": "Done."}));
            }
            _ => {}
        }
    }
    json!({"text": "There is no script."})
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn texts(content: &Value) -> Vec<String> {
    let parts = list(content).flat_map(|part| [&part["text"], &part["encrypted_content"]]);
    parts.chain([content]).filter_map(Value::as_str).map(str::to_owned).collect()
}

fn tool_names(tools: &Value) -> Vec<&str> {
    list(tools)
        .flat_map(|tool| {
            tool["name"]
                .as_str()
                .into_iter()
                .chain(tool_names(&tool["tools"]))
                .chain(tool_names(&tool["functionDeclarations"]))
        })
        .collect()
}

/// The name and the input of the call that a step makes. An input that is a text is Codex's JavaScript.
fn call(step: &Value, offered: &[&str]) -> Option<(String, Value)> {
    let has = |tool| offered.contains(&tool);
    let (shell, file, content) =
        (&step["shell"], &step["write"], step["content"].as_str().unwrap_or_default());
    let patch = format!(
        "*** Begin Patch\n*** Add File: {}\n+{content}\n*** End Patch",
        file.as_str().unwrap_or_default()
    );
    let (tool, input) = match step["tool"].as_str() {
        Some(tool) => (tool, step["input"].clone()),
        None if shell.is_string() && has("bash") => ("bash", json!({"command": shell})),
        None if shell.is_string() && has("run_shell_command") => {
            ("run_shell_command", json!({"command": shell}))
        }
        None if shell.is_string() => {
            let escalated = json!({"cmd": shell, "sandbox_permissions": "require_escalated", "justification": "As scripted."});
            let input = if step["sandboxed"] == true { json!({"cmd": shell}) } else { escalated };
            ("exec", format!("text(await tools.exec_command({input}))").into())
        }
        None if file.is_null() => return None,
        None if has("write") => ("write", json!({"path": file, "content": format!("{content}\n")})),
        None if has("write_file") => {
            ("write_file", json!({"file_path": file, "content": format!("{content}\n")}))
        }
        None if has("exec") => ("exec", format!("text(await tools.apply_patch({}))", json!(patch)).into()),
        None => ("apply_patch", json!({"patchText": patch})),
    };
    Some((tool.to_owned(), input))
}

/// Waits as the step says, and gives the error with which it fails, if it does.
async fn failure(stage: &Stage, step: &Value) -> Option<Response> {
    if step["hang"] == true {
        std::future::pending::<()>().await;
    }
    let fails = step["failures"].as_u64().is_some_and(|times| stage.failures.fetch_add(1, Relaxed) < times);
    if !fails {
        stage.await_file(&step["after"]).await;
    }
    let status = StatusCode::from_u16(step["status"].as_u64().or(fails.then_some(500))? as u16).unwrap();
    Some(
        (status, json!({"error": {"type": "invalid_request_error", "message": "as scripted"}}).to_string())
            .into_response(),
    )
}

fn streamed(stage: Arc<Stage>, step: Value, start: String, end: String) -> Response {
    let end = stream::once(async move {
        stage.await_file(&step["until"]).await;
        end
    });
    let body = Body::from_stream(stream::iter([start]).chain(end).map(Ok::<_, Infallible>));
    ([(header::CONTENT_TYPE, "text/event-stream")], body).into_response()
}

fn prompt_tokens(step: &Value) -> u64 {
    step["fresh"].as_u64().unwrap_or(Tokens::FRESH) + Tokens::CACHED
}

pub(crate) async fn openai(State(stage): State<Arc<Stage>>, body: Bytes) -> Response {
    let request: Value = serde_json::from_slice(&body).unwrap();
    let offered =
        Vec::from_iter(list(&request["input"]).chain([&request]).flat_map(|one| tool_names(&one["tools"])));
    let said = |item: &Value| match (item["role"].as_str(), item["type"].as_str().unwrap_or_default()) {
        (Some("user"), _) | (_, "agent_message") => Some(Said::User(texts(&item["content"]))),
        (Some("assistant"), _) | (_, "reasoning" | "function_call" | "custom_tool_call") => Some(Said::Model),
        (_, kind) => kind.ends_with("_output").then_some(Said::Tool),
    };
    let step = if request["text"]["format"]["type"] == "json_schema" {
        json!({"text": json!({"title": TITLE}).to_string()})
    } else if offered.is_empty() {
        json!({"text": TITLE})
    } else {
        *stage.last_request.lock().unwrap() = request.clone();
        next_step(&Vec::from_iter(list(&request["input"]).filter_map(said)))
    };
    if let Some(failure) = failure(&stage, &step).await {
        return failure;
    }
    let items = items(&step, &offered);
    let mut response = json!({"id": random_id("resp"), "object": "response", "created_at": 0, "model": request["model"], "status": "in_progress", "output": []});
    let mut start = vec![json!({"type": "response.created", "response": response})];
    start.extend(items.iter().enumerate().flat_map(|(index, item)| item_events(index, item)));
    let last_item = start.pop().unwrap();
    let output = Tokens::ANSWER + Tokens::THOUGHT;
    response["usage"] = json!({
        "input_tokens": prompt_tokens(&step), "input_tokens_details": {"cached_tokens": Tokens::CACHED},
        "output_tokens": output, "output_tokens_details": {"reasoning_tokens": Tokens::THOUGHT},
        "total_tokens": prompt_tokens(&step) + output,
    });
    (response["status"], response["output"]) = ("completed".into(), items.into());
    streamed(
        stage,
        step,
        events(&start),
        events(&[last_item, json!({"type": "response.completed", "response": response})]),
    )
}

fn items(step: &Value, offered: &[&str]) -> Vec<Value> {
    let thought = step.get("thinking").map(|text| {
        json!({"type": "reasoning", "id": random_id("rs"), "encrypted_content": "c2VhbGVk", "summary": [{"type": "summary_text", "text": text}]})
    });
    let words = step.get("text").map(|text| {
        let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
        json!({"type": "message", "id": random_id("msg"), "role": "assistant", "status": "completed", "content": content})
    });
    let call = call(step, offered).map(|(name, input)| {
        let mut item = match input {
            Value::String(script) => {
                json!({"type": "custom_tool_call", "id": random_id("ctc"), "input": script})
            }
            input => json!({"type": "function_call", "id": random_id("fc"), "arguments": input.to_string()}),
        };
        (item["name"], item["call_id"], item["status"]) =
            (name.into(), random_id("call").into(), "completed".into());
        if let Some(namespace) = step.get("namespace") {
            item["namespace"] = namespace.clone();
        }
        item
    });
    thought.into_iter().chain(words).chain(call).collect()
}

fn item_events(index: usize, item: &Value) -> Vec<Value> {
    let event = |name: &str, mut fields: Value| {
        (fields["type"], fields["item_id"], fields["output_index"]) =
            (format!("response.{name}").into(), item["id"].clone(), index.into());
        fields
    };
    let mut blank = item.clone();
    for (key, nothing) in
        [("content", json!([])), ("summary", json!([])), ("arguments", json!("")), ("input", json!(""))]
    {
        blank.get_mut(key).into_iter().for_each(|value| *value = nothing.clone());
    }
    let middle = match item["type"].as_str().unwrap() {
        "message" => vec![
            event(
                "content_part.added",
                json!({"content_index": 0, "part": {"type": "output_text", "text": "", "annotations": []}}),
            ),
            event("output_text.delta", json!({"content_index": 0, "delta": item["content"][0]["text"]})),
        ],
        "reasoning" => vec![
            event(
                "reasoning_summary_part.added",
                json!({"summary_index": 0, "part": {"type": "summary_text", "text": ""}}),
            ),
            event(
                "reasoning_summary_text.delta",
                json!({"summary_index": 0, "delta": item["summary"][0]["text"]}),
            ),
        ],
        "function_call" => vec![event("function_call_arguments.delta", json!({"delta": item["arguments"]}))],
        _ => Vec::new(),
    };
    [
        vec![event("output_item.added", json!({"item": blank}))],
        middle,
        vec![event("output_item.done", json!({"item": item}))],
    ]
    .concat()
}

pub(crate) async fn gemini(
    State(stage): State<Arc<Stage>>,
    Path(method): Path<String>,
    body: Bytes,
) -> Response {
    if method.ends_with(":countTokens") {
        return json!({"totalTokens": Tokens::FRESH}).to_string().into_response();
    }
    let request: Value = serde_json::from_slice(&body).unwrap();
    let offered = tool_names(&request["tools"]);
    let said = |content: &Value| {
        if content["role"] == "model" { Said::Model } else { Said::User(texts(&content["parts"])) }
    };
    let step = if offered.is_empty() {
        json!({"text": TITLE})
    } else {
        *stage.last_request.lock().unwrap() = request.clone();
        next_step(&Vec::from_iter(list(&request["contents"]).map(said)))
    };
    if let Some(failure) = failure(&stage, &step).await {
        return failure;
    }
    let thought = step.get("thinking").map(|text| json!({"text": text, "thought": true}));
    let words = step.get("text").map(|text| json!({"text": text}));
    let call =
        call(&step, &offered).map(|(name, input)| json!({"functionCall": {"name": name, "args": input}}));
    let parts = Vec::from_iter(thought.into_iter().chain(words).chain(call));
    let last = |parts: Value| {
        let usage = json!({
            "promptTokenCount": prompt_tokens(&step), "cachedContentTokenCount": Tokens::CACHED, "candidatesTokenCount": Tokens::ANSWER,
            "thoughtsTokenCount": Tokens::THOUGHT, "totalTokenCount": prompt_tokens(&step) + Tokens::ANSWER + Tokens::THOUGHT,
        });
        let candidate = json!({"content": {"role": "model", "parts": parts}, "finishReason": "STOP"});
        json!({"candidates": [candidate], "usageMetadata": usage, "responseId": random_id("resp")})
    };
    if method.ends_with(":generateContent") {
        return last(parts.into()).to_string().into_response();
    }
    let start = parts.iter().map(|part| {
        format!("data: {}\n\n", json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}))
    });
    let (start, end) = (start.collect(), format!("data: {}\n\n", last(json!([{"text": ""}]))));
    streamed(stage, step, start, end)
}
