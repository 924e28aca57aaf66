//! A stand-in for the Messages API, so that Claude Code runs with no account and no network.
//!
//! A prompt carries its own script: the word `SCRIPT` and a JSON list with a step for each reply.
//!
//! | Step | Reply |
//! |---|---|
//! | `{"text": "hi"}` | answers, and ends the turn |
//! | `{"tool": "Bash", "input": {…}}` | calls a tool |
//! | `{"tools": [{"tool": …}, …]}` | calls several at once |
//! | `{"status": 400}` | fails with that HTTP status |
//! | `{"hang": true}` | never comes |
//!
//! | With | It |
//! |---|---|
//! | `"after": "go"` | waits until that file is in `~/project` |
//! | `"failures": 2` | fails that often first, in a way that is retried |
//! | `"usage": {…}` | reports these tokens |
//! | `"mended": "file"` | has its `status` only until that file is in `~/project` |
//! | `"id": "relay"` | has this id, as from a gateway |
//! | `"limit": {…}` | comes with these `anthropic-ratelimit-unified-` headers, and with the `status` `rejected` is refused until their `reset` |
//! | `"thinking": "hm"` | thinks that first |
//! | `"pause": 20` | streams its text a word at a time, that many milliseconds apart |
//! | `"until": "go"` | stays unfinished until that file is in `~/project` |
//!
//! In place of the list may stand the path of a file that has it. `PLAN_FILE` in a step stands for
//! the file in which Claude Code wants a plan. The judge of a `/goal` waits for [`Model::judge`].

use std::convert::Infallible;
use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{StatusCode, header};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::post;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::{DEADLINE, POLL, World, other_models, programs};

pub(crate) const MARK: &str = "SCRIPT ";
/// A real stream ends a little after its last block. That is when Claude Code shows a permission
/// dialog before the call is in the transcript, which an instant model would hide.
const STREAM_TAIL: Duration = Duration::from_millis(100);

const VERDICT: &str = "verdict";
const API_KEY: &str = "only-the-scripted-model-takes-this";
/// In the prompt with which Claude Code compacts a conversation.
const SUMMARY_REQUEST: &str = "create a detailed summary";

/// Serves until it is dropped.
pub struct Model {
    url: String,
    stage: Arc<Stage>,
    _alive: oneshot::Sender<()>,
}

pub(crate) struct Stage {
    project: PathBuf,
    pub failures: AtomicU64,
    pub last_request: Mutex<Value>,
}

impl Model {
    pub fn start(world: &World) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let stage = Arc::new(Stage {
            project: world.path("project"),
            failures: AtomicU64::new(0),
            last_request: Mutex::default(),
        });
        let served = stage.clone();
        let (alive, dropped) = oneshot::channel();
        std::thread::spawn(move || {
            crate::runtime().block_on(async {
                let router = Router::new()
                    .route("/v1/messages", post(reply))
                    .route("/v1/responses", post(other_models::openai))
                    .route("/v1beta/models/{call}", post(other_models::gemini))
                    .layer(DefaultBodyLimit::disable())
                    .with_state(served);
                tokio::spawn(
                    axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).into_future(),
                );
                let _ = dropped.await;
            });
        });
        Self { url, stage, _alive: alive }
    }

    /// For the agents of any daemon that is started from now on.
    pub fn for_agents(world: &mut World) -> Self {
        let model = Self::start(world);
        model.prepare(world).into_iter().for_each(|(name, value)| world.export(name, value));
        for name in ["PATH", "TMPDIR"] {
            world.export(name, world.environment()[name].clone());
        }
        world.set("BULLPEN_CLAUDE", programs::claude_code());
        model
    }

    /// The same for a user with a subscription. Only those are told of limits.
    pub fn for_subscriber(world: &mut World) -> Self {
        let model = Self::for_agents(world);
        world.export("ANTHROPIC_API_KEY", "");
        world.export("CLAUDE_CODE_OAUTH_TOKEN", "sk-ant-oat01-only-the-scripted-model-takes-this");
        model
    }

    /// For the agents of a service, which gets its key as an API-key user gives it.
    pub fn for_service(world: &World) -> Self {
        let (model, file) = (Self::start(world), ".config/bullpen/environment");
        let lines = model.prepare(world).map(|(name, value)| format!("export {name}=\"{value}\"\n")).concat();
        world.write(file, fs::read_to_string(world.path(file)).unwrap_or_default() + &lines);
        model
    }

    /// Has a `/goal` judged once: as `met`, `unmet` or `impossible`.
    pub fn judge(world: &World, outcome: &str) {
        let (is_met, is_impossible) = (outcome == "met", outcome == "impossible");
        let verdict =
            json!({"parts": [], "failing": "", "ok": is_met, "impossible": is_impossible, "reason": outcome});
        world.write("tmp/verdict", verdict.to_string());
        fs::rename(world.path("tmp/verdict"), world.path("project").join(VERDICT)).unwrap();
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// What the model was last sent in a conversation.
    pub fn last_request(&self) -> Value {
        self.stage.last_request.lock().unwrap().clone()
    }

    /// Runs Claude Code with no terminal, and returns what it printed.
    #[track_caller]
    pub fn run_claude(&self, world: &World, arguments: &[&str]) -> String {
        let mut command = world.command("timeout");
        command.arg(DEADLINE.as_secs().to_string()).arg(programs::claude_code()).args(arguments);
        let output = command.envs(self.prepare(world)).output().unwrap();
        assert!(output.status.success(), "claude {arguments:?} failed: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Answers Claude Code's first-run questions, and returns the variables that point it here.
    pub(crate) fn prepare(&self, world: &World) -> [(&'static str, String); 7] {
        let settings = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [API_KEY[API_KEY.len() - 20..]]},
            "projects": {world.path("project").to_str().unwrap(): {"hasTrustDialogAccepted": true}},
        });
        if !world.path(".claude.json").exists() {
            world.write(".claude.json", settings.to_string());
        }
        [
            ("CLAUDE_CODE_TMPDIR", world.path("tmp").to_str().unwrap()),
            ("TERM", "xterm-256color"),
            ("SHELL", "/bin/bash"),
            ("ANTHROPIC_BASE_URL", &self.url),
            ("ANTHROPIC_API_KEY", API_KEY),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ("DISABLE_AUTOUPDATER", "1"),
        ]
        .map(|(name, value)| (name, value.to_owned()))
    }
}

async fn reply(State(stage): State<Arc<Stage>>, body: Bytes) -> Response {
    let request: Value = serde_json::from_slice(&body).unwrap();
    let is_judge = request["output_config"]["format"]["schema"]["properties"]["ok"].is_object();
    let step = if is_judge { stage.verdict().await } else { with_plan_file(next_step(&request), &body) };
    if !is_own_request(&request) {
        *stage.last_request.lock().unwrap() = request.clone();
    }
    if step["hang"] == true {
        std::future::pending::<()>().await;
    }
    let fails = step["failures"].as_u64().is_some_and(|times| stage.failures.fetch_add(1, Relaxed) < times);
    if !fails {
        stage.await_file(&step["after"]).await;
    }
    let limit = step["limit"].as_object().into_iter().flatten().map(|(name, value)| {
        (
            format!("anthropic-ratelimit-unified-{name}"),
            value.as_str().map_or(value.to_string(), str::to_owned),
        )
    });
    let limit = AppendHeaders(Vec::from_iter(limit));
    if step["limit"]["status"] == "rejected"
        && step["limit"]["reset"].as_i64() > Some(jiff::Timestamp::now().as_second())
    {
        let error = json!({"type": "error", "error": {"type": "rate_limit_error", "message": "as scripted"}});
        return (StatusCode::TOO_MANY_REQUESTS, limit, error.to_string()).into_response();
    }
    let limit = Some(limit).filter(|_| step["limit"]["status"] != "rejected");
    let is_mended = step["mended"].as_str().is_some_and(|file| stage.project.join(file).exists());
    if let Some(status) = step["status"].as_u64().filter(|_| !is_mended).or(fails.then_some(500)) {
        let error =
            json!({"type": "error", "error": {"type": "invalid_request_error", "message": "as scripted"}});
        return (StatusCode::from_u16(status as u16).unwrap(), error.to_string()).into_response();
    }

    let calls: Vec<&Value> = step["tools"].as_array().map_or(vec![&step], |calls| calls.iter().collect());
    let stop_reason = if step["text"].is_string() { "end_turn" } else { "tool_use" };
    let usage = step.get("usage").cloned().unwrap_or(json!({"input_tokens": 100, "output_tokens": 50}));
    let message = json!({
        "id": step.get("id").cloned().unwrap_or(random_id("msg").into()), "type": "message", "role": "assistant", "model": request["model"],
        "content": [], "stop_reason": null, "usage": usage,
    });
    let thought = step.get("thinking").map(|text| json!({"thought": text}));
    let blocks = thought.iter().chain(calls).enumerate().flat_map(|(index, call)| block(index, call));
    let pause = Duration::from_millis(step["pause"].as_u64().unwrap_or(0));
    let mut start: Vec<Value> =
        [json!({"type": "message_start", "message": message})].into_iter().chain(blocks).collect();
    let last_stop = start.pop().unwrap();
    let start = stream::iter(start).then(move |event| async move {
        if !pause.is_zero() {
            tokio::time::sleep(pause).await;
        }
        events(&[event])
    });
    let stop = stream::once(async move {
        stage.await_file(&step["until"]).await;
        events(&[last_stop])
    });
    let end = stream::once(async move {
        tokio::time::sleep(STREAM_TAIL).await;
        events(&[
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}),
            json!({"type": "message_stop"}),
        ])
    });
    let chunks = start.chain(stop).chain(end).map(Ok::<_, Infallible>);
    ([(header::CONTENT_TYPE, "text/event-stream")], limit, Body::from_stream(chunks)).into_response()
}

impl Stage {
    async fn verdict(&self) -> Value {
        self.await_file(&VERDICT.into()).await;
        let text = fs::read_to_string(self.project.join(VERDICT)).unwrap();
        fs::remove_file(self.project.join(VERDICT)).unwrap();
        json!({"text": text})
    }

    pub async fn await_file(&self, name: &Value) {
        while name.as_str().is_some_and(|file| !self.project.join(file).exists()) {
            tokio::time::sleep(POLL).await;
        }
    }
}

fn block(index: usize, step: &Value) -> Vec<Value> {
    let (block, deltas) = if let Some(tool) = step.get("tool") {
        let input = json!({"type": "input_json_delta", "partial_json": step["input"].to_string()});
        (json!({"type": "tool_use", "id": random_id("toolu"), "name": tool, "input": {}}), vec![input])
    } else if let Some(thought) = step.get("thought") {
        let signature = json!({"type": "signature_delta", "signature": "c2lnbmVk"});
        let deltas = vec![json!({"type": "thinking_delta", "thinking": thought}), signature];
        (json!({"type": "thinking", "thinking": "", "signature": ""}), deltas)
    } else {
        let pieces =
            step["text"].as_str().unwrap().split_inclusive(|c| c == ' ' && step.get("pause").is_some());
        (
            json!({"type": "text", "text": ""}),
            pieces.map(|text| json!({"type": "text_delta", "text": text})).collect(),
        )
    };
    let deltas = deltas
        .into_iter()
        .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta}));
    let start = json!({"type": "content_block_start", "index": index, "content_block": block});
    [start].into_iter().chain(deltas).chain([json!({"type": "content_block_stop", "index": index})]).collect()
}

/// Claude Code names the file at random, in a reminder to the model.
fn with_plan_file(step: Value, request: &[u8]) -> Value {
    let request = String::from_utf8_lossy(request);
    let mut words = request.split(|c: char| c.is_whitespace() || matches!(c, '\\' | '"' | '`'));
    let file =
        words.find(|word| word.contains("/.claude/plans/") && word.ends_with(".md")).unwrap_or("PLAN_FILE");
    serde_json::from_str(&step.to_string().replace("PLAN_FILE", file)).unwrap()
}

/// One with no tools is Claude Code's own, for a title.
fn is_own_request(request: &Value) -> bool {
    request["tools"].as_array().is_none_or(Vec::is_empty)
}

/// The latest script in the conversation, at the step after the replies given since.
fn next_step(request: &Value) -> Value {
    if is_own_request(request) {
        return json!({"text": r#"{"title": "A scripted talk"}"#});
    }
    let mut replies = 0;
    let messages = request["messages"].as_array().unwrap();
    for message in messages.iter().rev() {
        let blocks = message["content"].as_array().into_iter().flatten().map(|block| &block["text"]);
        let mut texts = blocks.chain([&message["content"]]).filter_map(Value::as_str).rev();
        if message["role"] == "assistant" {
            replies += 1;
        } else if let Some((_, rest)) = texts.find_map(|text| text.split_once(MARK)) {
            let script = read_script(rest);
            if messages.iter().rev().take(2).any(|last| last.to_string().contains(SUMMARY_REQUEST)) {
                // The summary is all that is left of the conversation, so it carries the rest.
                let rest: Vec<&Value> = script.as_array().unwrap().iter().skip(replies).collect();
                return json!({"text": format!("<summary>So far so good. {MARK}{}</summary>", json!(rest))});
            }
            return script.get(replies).cloned().unwrap_or(json!({"text": "Done."}));
        }
    }
    json!({"text": "There is no script."})
}

/// Takes what follows the mark.
pub(crate) fn read_script(text: &str) -> Value {
    // A path needs no quotes, which would be escaped on their way through the hive.
    let path = text.starts_with('/').then(|| json!(text.split([' ', '"', '\n']).next()));
    let script =
        path.unwrap_or_else(|| serde_json::Deserializer::from_str(text).into_iter().next().unwrap().unwrap());
    match script.as_str() {
        Some(file) => serde_json::from_slice(&fs::read(file).unwrap()).unwrap(),
        None => script,
    }
}

pub(crate) fn events(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
        .collect()
}

pub(crate) fn random_id(kind: &str) -> String {
    format!("{kind}_{:024x}", fastrand::u64(..))
}
