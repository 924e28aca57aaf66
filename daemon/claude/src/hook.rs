//! Hook payloads.

use bullpen_agent::Skipped;
use bullpen_agent::discovery::{Hook, OwnCommand};
use bullpen_agent::prompt::{Answer, Prompt};
use bullpen_core::{Assignment, Call, Fact, Outcome, Remark, RunFact, RunId, SessionId, one_line};
use serde_json::json;

use crate::prompt::Request;
use crate::transcript::{LARGE_CONTEXT_MARK, words_of};
use crate::{probe, tool};
use bullpen_agent::json::Object;

/// The events that the plugin listens to. Each is safe to observe, which not all are: a hook on
/// `WorktreeCreate` is expected to create the worktree.
pub const EVENTS: &[&str] = &[
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "Notification",
    "Stop",
    "StopFailure",
    "Interrupt",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "PostCompact",
];

#[rustfmt::skip]
const KNOWN_FIELDS: &[&str] = &[
    "agent_id", "agent_transcript_path", "agent_type", "background_tasks", "command_args",
    "command_name", "command_source", "compact_summary", "expansion_type",
    "context_tokens", "context_window", "custom_instructions", "cwd", "duration_ms", "effort", "error",
    "estimated_cache_write_usd", "hook_event_name", "is_interrupt", "last_assistant_message", "message",
    "model", "notification_type", "permission_mode", "permission_suggestions", "prompt",
    "prompt_cache_likely_expired", "prompt_id", "reason", "seconds_since_last_response",
    "session_crons", "session_id", "session_title", "source", "stop_hook_active", "tool_calls",
    "tool_input", "tool_name", "tool_response", "tool_use_id", "transcript_path", "trigger", "via",
];

/// What a `PermissionRequest` hook prints to close the dialog.
pub fn decision(prompt: &Prompt, answer: &Answer) -> String {
    let output = json!({"hookEventName": "PermissionRequest", "decision": prompt.native.reply(answer)});
    json!({"hookSpecificOutput": output}).to_string()
}

/// What the hook of an [`OwnCommand`] prints, so that the user reads `outcome` and the model is not called.
pub fn reply_to_command(outcome: &str) -> String {
    let output = json!({"hookEventName": "UserPromptExpansion", "suppressOriginalPrompt": true});
    json!({"decision": "block", "reason": outcome, "hookSpecificOutput": output}).to_string()
}

fn own_command(payload: &Object<'_>) -> Option<(OwnCommand, String)> {
    let command = match &*payload.text("command_name")? {
        "bullpen:work" => OwnCommand::Work,
        "bullpen:openspec-focus" => OwnCommand::Focus,
        _ => return None,
    };
    Some((command, payload.string("command_args")))
}

/// `route` is the event named in the URL, which counts when the payload names none.
pub fn parse(route: Option<&str>, json: &str, skipped: &mut Skipped) -> Result<Hook, &'static str> {
    // An empty one is from a Claude Code that was killed just then, and says nothing about its formats.
    read(route, json, skipped).inspect_err(|_| skipped.broken_lines += u64::from(!json.is_empty()))
}

fn read(route: Option<&str>, json: &str, skipped: &mut Skipped) -> Result<Hook, &'static str> {
    let payload = Object::parse(json).ok_or("the body is not a JSON object")?;
    let session = payload.text("session_id").ok_or("the body has no session_id")?;
    let session = SessionId::new(&session).ok_or("session_id must be 1 to 128 letters, digits, - or _")?;
    let named = payload.text("hook_event_name");
    let event = one_line(named.as_deref().or(route).ok_or("neither the URL nor the body names the event")?);
    let cwd = payload.text("cwd").unwrap_or_default().into_owned();

    if EVENTS.contains(&event.as_str()) {
        skipped.note_fields(payload.keys(), KNOWN_FIELDS);
    } else {
        skipped.note_line(&event);
    }
    let facts = facts(&event, &payload, &cwd);
    let prompt = (event == "PermissionRequest").then(|| Request::of_hook(&payload, &cwd).into());
    let is_probe = probe::runs_in(&cwd);
    let transcript = payload.get("transcript_path");
    Ok(Hook { event, session, cwd, transcript, facts, prompt, is_probe, command: own_command(&payload) })
}

fn facts(event: &str, payload: &Object<'_>, cwd: &str) -> Vec<Fact> {
    if let Some(run) = payload.text("agent_id").and_then(|id| RunId::new(&id)) {
        return run_facts(run, event, payload, cwd);
    }
    let mut facts = match event {
        "SessionStart" => vec![Fact::SessionStarted],
        "SessionEnd" if payload.is("reason", "prompt_input_exit") => {
            vec![Fact::Remark(None, Remark::Typed), Fact::SessionEnded]
        }
        "SessionEnd" => vec![Fact::SessionEnded],
        "UserPromptSubmit" => {
            let words = words_of(&payload.string("prompt")).map(Fact::PromptText);
            [Fact::Prompted].into_iter().chain(words).collect()
        }
        "UserPromptExpansion" if own_command(payload).is_none() => {
            vec![Fact::Skill(payload.string("command_name"))]
        }
        "PreToolUse" => {
            let skill =
                tool::skill(&payload.string("tool_name"), &payload.object("tool_input")).map(Fact::Skill);
            [Fact::CallOpened { id: call_id(payload), call: call(payload, cwd), running: false }]
                .into_iter()
                .chain(skill)
                .collect()
        }
        "PermissionRequest" => vec![Fact::Asked { call: call(payload, cwd), by: None }],
        "PostToolUse" | "PostToolUseFailure" => {
            let closed = Fact::CallClosed { id: call_id(payload), failed: event == "PostToolUseFailure" };
            tool::left_running(call(payload, cwd).target(), &payload.object("tool_response"))
                .into_iter()
                .chain([closed])
                .collect()
        }
        // The only hook that closes a call that was denied.
        "PostToolBatch" => payload
            .objects("tool_calls")
            .iter()
            .map(|call| Fact::CallClosed { id: call_id(call), failed: false })
            .collect(),
        "Stop" | "Interrupt" => {
            let tasks = payload.objects("background_tasks");
            let agents =
                tasks.iter().filter(|task| task.is("type", "subagent") && task.is("status", "running"));
            let ended = Fact::TurnEnded { background_agents: agents.count() };
            let leads = tasks.iter().any(|task| task.is("type", "teammate")).then_some(Fact::Leads);
            [Some(ended), leads, (event == "Interrupt").then_some(Fact::Interrupted)]
                .into_iter()
                .flatten()
                .collect()
        }
        "Notification" if payload.is("notification_type", "worker_permission_prompt") => {
            vec![Fact::Relays(payload.string("message"))]
        }
        "PreCompact" => vec![Fact::Compacting],
        "PostCompact" => vec![Fact::Requested],
        "StopFailure" => {
            let message = payload.text("last_assistant_message").or(payload.text("error"));
            vec![Fact::TurnFailed { message: message.map_or("API error".to_owned(), String::from) }]
        }
        _ => Vec::new(),
    };
    facts.extend(
        payload.text("model").map(|model| Fact::Model(model.trim_end_matches(LARGE_CONTEXT_MARK).to_owned())),
    );
    facts.extend(payload.object("context_window").get("context_window_size").map(Fact::ContextSize));
    facts.extend(payload.get("permission_mode").map(Fact::Mode));
    facts.extend(started_run(payload, None));
    facts
}

/// A subagent's calls and failures are its own, but its questions stop the whole session.
fn run_facts(run: RunId, event: &str, payload: &Object<'_>, cwd: &str) -> Vec<Fact> {
    let batch = payload.objects("tool_calls");
    let own = match event {
        "SubagentStart" => vec![RunFact::Worked],
        "PreToolUse" => vec![RunFact::CallOpened { id: call_id(payload), call: call(payload, cwd) }],
        "PostToolUse" | "PostToolUseFailure" => vec![RunFact::CallClosed { id: call_id(payload) }],
        "PostToolBatch" => batch.iter().map(|call| RunFact::CallClosed { id: call_id(call) }).collect(),
        "SubagentStop" => vec![RunFact::Ended(Outcome::Completed)],
        "StopFailure" => vec![RunFact::Ended(Outcome::Failed)],
        _ => Vec::new(),
    };
    let mut facts: Vec<Fact> = batch.iter().map(|done| Fact::Answered(call(done, cwd))).collect();
    if event == "PermissionRequest" {
        facts.push(Fact::Asked { call: call(payload, cwd), by: Some(run.clone()) });
    }
    // Claude Code's own helpers, such as the one that compacts, have no type.
    if let Some(specialist) = payload.text("agent_type").filter(|name| !name.is_empty()) {
        let assigned =
            RunFact::Assigned(Assignment { specialist: specialist.into(), ..Assignment::default() });
        facts.extend([assigned].into_iter().chain(own).map(|fact| Fact::Run(run.clone(), fact)));
    }
    facts.extend(started_run(payload, Some(run)));
    facts
}

/// The result of a call of a specialist is the one hook that links the run to its caller.
fn started_run(payload: &Object<'_>, parent: Option<RunId>) -> Option<Fact> {
    let assignment = tool::assignment(&payload.text("tool_name")?, &payload.object("tool_input"))?;
    let run = RunId::new(&payload.object("tool_response").text("agentId")?)?;
    Some(Fact::Run(run, RunFact::Assigned(Assignment { call: call_id(payload), parent, ..assignment })))
}

fn call(of: &Object<'_>, cwd: &str) -> Call {
    tool::call(&of.string("tool_name"), &of.object("tool_input"), cwd)
}

fn call_id(of: &Object<'_>) -> String {
    of.string("tool_use_id")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facts_of(event: &str, fields: &str) -> Vec<Fact> {
        parse(Some(event), &format!(r#"{{"session_id":"s",{fields}}}"#), &mut Skipped::default())
            .unwrap()
            .facts
    }

    #[test]
    fn a_batch_closes_each_of_its_calls() {
        let facts = facts_of("PostToolBatch", r#""tool_calls":[{"tool_use_id":"a"},{"tool_use_id":"b"}]"#);
        assert_eq!(facts, ["a", "b"].map(|id| Fact::CallClosed { id: id.into(), failed: false }));
    }

    #[test]
    fn only_a_subagents_question_concerns_its_session() {
        assert_eq!(facts_of("StopFailure", r#""agent_id":"a","model":"haiku""#), []);
        assert!(matches!(
            facts_of("PermissionRequest", r#""agent_id":"a""#)[..],
            [Fact::Asked { by: Some(_), .. }]
        ));
    }

    #[test]
    fn what_is_not_understood_is_counted() {
        let mut skipped = Skipped::default();
        assert!(parse(Some("Stop"), r#"{"session_id":"s","later":1}"#, &mut skipped).is_ok());
        assert!(parse(Some("Later"), r#"{"session_id":"s"}"#, &mut skipped).is_ok());
        for broken in ["", "[]", "{", "{}", r#"{"session_id":"a/b"}"#] {
            assert!(parse(Some("Stop"), broken, &mut skipped).is_err(), "{broken}");
        }
        let unknown_names = ["Later", "later"].map(String::from).into();
        assert_eq!(skipped, Skipped { unknown_fields: 1, unknown_lines: 1, broken_lines: 4, unknown_names });
    }
}
