//! The lines that Claude Code prints. The conversation itself is read from the transcript, so
//! only what that lacks, or has too late, is read here.

use bstr::ByteSlice;
use bullpen_agent::driver::{Block, Event, Greeting, Progress, TurnEnd};
use bullpen_core::{Retry, RunId, SessionId};
use bullpen_dbus::Command;

use super::input::GATE;
use crate::limits;
use crate::prompt::Request;
use bullpen_agent::json::Object;
use bullpen_agent::json::parse_time;

/// `cwd` is the process's folder.
pub fn read(line: &[u8], cwd: &str) -> Vec<Event> {
    let text = line.to_str_lossy();
    let Some(line) = Object::parse(&text) else { return Vec::new() };
    let mode = || line.get("permissionMode").map(Event::Mode);
    let session = || SessionId::new(&line.text("session_id")?).map(Event::Session);
    let clock = |key| parse_time(&line.text(key)?).map(Event::Clock);
    let outputs = match (&*line.string("type"), &*line.string("subtype")) {
        ("stream_event", _) => [None, streamed(&line)],
        ("system", "init") => [session(), mode()],
        ("system", "api_retry") => [None, Some(Event::Retrying(retry(&line)))],
        ("system", "status") => [None, mode()],
        ("system", "session_state_changed") => {
            [clock("written_at"), Some(Event::Busy(!line.is("state", "idle")))]
        }
        ("assistant", _) => [clock("timestamp"), replied(&line)],
        ("user", _) => [clock("timestamp"), None],
        ("command_lifecycle", _) => [clock("written_at"), progress(&line)],
        ("rate_limit_event", _) => {
            let info = line.object("rate_limit_info");
            [None, Some(Event::Limits(limits::read(&info), limits::resets(&info)))]
        }
        ("result", _) => [session(), Some(Event::TurnEnded(turn_end(&line)))],
        ("control_request", _) => {
            let request = line.object("request");
            let id = line.string("request_id");
            let output = match &*request.string("subtype") {
                "can_use_tool" => Event::Asked(id, Box::new(Request::of_request(&request, cwd).into())),
                "elicitation" => Event::Asked(id, Box::new(Request::of_elicitation(&request).into())),
                "hook_callback" if request.is("callback_id", GATE) => {
                    Event::AtGate(id, RunId::new(&request.object("input").string("agent_id")))
                }
                subtype => Event::Unsupported(id, subtype.to_owned()),
            };
            [None, Some(output)]
        }
        ("control_cancel_request", _) => [None, Some(Event::Closed(line.string("request_id")))],
        ("control_response", _) => {
            // A setting may have refused the mode that the process was started in.
            let reply = line.object("response");
            [reply.object("response").get("current_permission_mode").map(Event::Mode), Some(response(&reply))]
        }
        _ => [None, None],
    };
    outputs.into_iter().flatten().collect()
}

fn streamed(line: &Object<'_>) -> Option<Event> {
    if line.text("parent_tool_use_id").is_some() {
        return None;
    }
    let event = line.object("event");
    match &*event.text("type")? {
        "message_start" => Some(Event::ReplyBegan),
        "message_stop" => Some(Event::ReplyEnded),
        "content_block_delta" => {
            let delta = event.object("delta");
            let text = delta.text("text").or(delta.text("thinking"))?.into_owned();
            let (reply, thinking) = (line.string("api_message_id"), delta.has("thinking"));
            Some(Event::Text(Block { reply, index: event.get("index")?, thinking }, text))
        }
        _ => None,
    }
}

/// An error and the output of a command are written as replies too, and cost nothing.
fn replied(line: &Object<'_>) -> Option<Event> {
    let message = Some(line.object("message")).filter(|message| !message.is("model", "<synthetic>"))?;
    Some(Event::Replied(RunId::new(&line.string("agent_id")), message.get("id")?))
}

/// A request that got no reply at all has no status.
fn retry(line: &Object<'_>) -> Retry {
    let reason = match (line.get::<u16>("error_status"), line.string("error").replace('_', " ")) {
        (Some(status), kind) if kind == "unknown" => format!("HTTP {status}"),
        (Some(status), kind) => format!("{status} {kind}"),
        (None, _) => "no connection".to_owned(),
    };
    Retry { attempt: line.get("attempt").unwrap_or(1), most: line.get("max_retries"), reason: Some(reason) }
}

fn progress(line: &Object<'_>) -> Option<Event> {
    let progress = match &*line.text("state")? {
        "started" => Progress::Started,
        "completed" => Progress::Completed,
        "cancelled" => Progress::Cancelled,
        _ => return None,
    };
    Some(Event::Progress(line.string("command_uuid"), progress))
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
fn response(response: &Object<'_>) -> Event {
    let (id, body) = (response.string("request_id"), response.object("response"));
    if body.has("behavior") || body.has("action") {
        return Event::Closed(id);
    }
    if !response.is("subtype", "success") {
        return Event::Response(id, Err(response.string("error")));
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
        has_work: body.object("work_in_flight").get("busy"),
    };
    Event::Response(id, Ok(greeting))
}
