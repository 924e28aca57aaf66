//! The lines that Claude Code prints. The conversation itself is read from the transcript, so
//! only what that lacks, or has too late, is read here.

use bstr::ByteSlice;
use bullpen_core::{SessionId, Time};

use crate::json::Object;
use crate::prompt::Prompt;
use crate::transcript::parse_time;

#[derive(Debug, Clone, PartialEq)]
pub enum Output {
    /// The conversation that the process has now, which `/clear` changes.
    Session(SessionId),
    /// It stays busy while subagents work in the background.
    Busy(bool),
    /// When the lines around this were written. A request has no time of its own.
    Clock(Time),
    Mode(String),
    /// Of the message with this id.
    Progress(String, Progress),
    ReplyBegan,
    Text(Block, String),
    ReplyEnded,
    TurnEnded(TurnEnd),
    /// By the request's id.
    Asked(String, Box<Prompt>),
    /// A request of a kind that is not known, by its id and with that kind. The turn waits for a reply to it.
    Unsupported(String, String),
    /// The request was answered or withdrawn.
    Closed(String),
    /// To the control request with this id. Only a greeting says anything.
    Response(String, Result<Greeting, String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Started,
    /// This may come before the end of the turn.
    Completed,
    Cancelled,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    pub reply: String,
    pub index: u32,
    pub thinking: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TurnEnd {
    Replied(String),
    Interrupted,
    Failed(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Greeting {
    pub commands: Vec<Command>,
    /// It names no way of logging in that we know.
    pub seems_logged_out: bool,
    /// Background commands or scheduled prompts, which would end with the process.
    pub has_work: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Command {
    pub name: String,
    pub description: String,
    pub hint: String,
}

/// `cwd` is the process's folder.
pub fn read(line: &[u8], cwd: &str) -> Vec<Output> {
    let text = line.to_str_lossy();
    let Some(line) = Object::parse(&text) else { return Vec::new() };
    let mode = || line.get("permissionMode").map(Output::Mode);
    let session = || SessionId::new(&line.text("session_id")?).map(Output::Session);
    let clock = |key| parse_time(&line.text(key)?).map(Output::Clock);
    let outputs = match (&*line.string("type"), &*line.string("subtype")) {
        ("stream_event", _) => [None, streamed(&line)],
        ("system", "init") => [session(), None],
        ("system", "status") => [None, mode()],
        ("system", "session_state_changed") => {
            [clock("written_at"), Some(Output::Busy(!line.is("state", "idle")))]
        }
        ("assistant", _) => [clock("timestamp"), None],
        ("command_lifecycle", _) => [None, progress(&line)],
        ("result", _) => [session(), Some(Output::TurnEnded(turn_end(&line)))],
        ("control_request", _) => {
            let request = line.object("request");
            let id = line.string("request_id");
            let output = match &*request.string("subtype") {
                "can_use_tool" => Output::Asked(id, Prompt::of_request(&request, cwd).into()),
                "elicitation" => Output::Asked(id, Prompt::of_elicitation(&request).into()),
                subtype => Output::Unsupported(id, subtype.to_owned()),
            };
            [None, Some(output)]
        }
        ("control_cancel_request", _) => [None, Some(Output::Closed(line.string("request_id")))],
        ("control_response", _) => [None, Some(response(&line.object("response")))],
        _ => [None, None],
    };
    outputs.into_iter().flatten().collect()
}

fn streamed(line: &Object<'_>) -> Option<Output> {
    if line.text("parent_tool_use_id").is_some() {
        return None;
    }
    let event = line.object("event");
    match &*event.text("type")? {
        "message_start" => Some(Output::ReplyBegan),
        "message_stop" => Some(Output::ReplyEnded),
        "content_block_delta" => {
            let delta = event.object("delta");
            let text = delta.text("text").or(delta.text("thinking"))?.into_owned();
            let (reply, thinking) = (line.string("api_message_id"), delta.has("thinking"));
            Some(Output::Text(Block { reply, index: event.get("index")?, thinking }, text))
        }
        _ => None,
    }
}

fn progress(line: &Object<'_>) -> Option<Output> {
    let progress = match &*line.text("state")? {
        "started" => Progress::Started,
        "completed" => Progress::Completed,
        "cancelled" => Progress::Cancelled,
        _ => return None,
    };
    Some(Output::Progress(line.string("command_uuid"), progress))
}

/// An API error has the subtype `success`, and only its flag tells.
fn turn_end(result: &Object<'_>) -> TurnEnd {
    match result.text("result") {
        _ if result.string("terminal_reason").starts_with("aborted") => TurnEnd::Interrupted,
        Some(error) if result.flag("is_error") => TurnEnd::Failed(error.into()),
        None if result.flag("is_error") => TurnEnd::Failed(result.strings("errors").join("; ")),
        reply => TurnEnd::Replied(reply.unwrap_or_default().into()),
    }
}

/// Our own answers are echoed as responses too.
fn response(response: &Object<'_>) -> Output {
    let (id, body) = (response.string("request_id"), response.object("response"));
    if body.has("behavior") || body.has("action") {
        return Output::Closed(id);
    }
    if !response.is("subtype", "success") {
        return Output::Response(id, Err(response.string("error")));
    }
    let command = |one: &Object<'_>| Command {
        name: one.string("name"),
        description: one.string("description"),
        hint: one.string("argumentHint"),
    };
    let account = body.object("account");
    let greeting = Greeting {
        commands: body
            .objects("commands")
            .iter()
            .map(command)
            .filter(|one| !one.name.starts_with("__"))
            .collect(),
        seems_logged_out: account.is("tokenSource", "none") && !account.has("apiKeySource"),
        has_work: body.object("work_in_flight").flag("busy"),
    };
    Output::Response(id, Ok(greeting))
}
