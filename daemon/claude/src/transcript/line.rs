//! What one line of a transcript means.

use std::borrow::Cow;

use bullpen_agent::Skipped;
use bullpen_agent::discovery::HIVE_MARK;
use bullpen_core::{GoalState, Outcome, Retry, RunId, Time, TitleSource};
use bullpen_dbus::CallStatus;

use super::charges::Usage;
use super::teammates::TeamMessage;
use super::user_text::{self, INTERRUPTION};
use crate::outside::{self, Arrival};
use bullpen_agent::json::{Object, parse_time};

/// Types that say nothing that we show.
#[rustfmt::skip]
const PASSED_TYPES: &[&str] = &[
    "agent-color", "agent-name", "agent-setting", "api-request-blob", "api-request-route", "api-request-shape",
    "atis-latch", "continued-in", "cost-state", "file-history-delta", "file-history-snapshot", "fork-context-ref",
    "mode", "pr-link", "progress", "relocated", "tag", "tools-used", "worktree-state",
];

/// The fields of the types that make up the conversation.
#[rustfmt::skip]
const KNOWN_FIELDS: &[&str] = &[
    "agentId", "agentName", "aiTitle", "apiBlockIndex", "apiErrorParams", "apiErrorStatus", "apiErrorType",
    "attributionAgent", "attributionMcpServer", "attributionMcpTool", "attributionSkill", "brief", "call",
    "commandOutcome", "commandRun", "compactMetadata", "content", "contextUsage", "cron", "customTitle", "cwd",
    "declinedCalls", "durationMs", "effort", "entrypoint", "error", "explicit", "failedHookErrorIndexes",
    "failedResponseHadNoToolCall", "feedbackTyped", "forkedFrom", "gitBranch", "goalNotMet", "hasOutput",
    "holdsPersonsWords", "hookAdditionalContext", "hookCount", "hookErrors", "hookFeedback", "hookInfos", "hookText",
    "hookTextLead", "imagePasteIds", "input", "interruptedByCancel", "interruptedBySystem", "interruptedMessageId",
    "isApiErrorMessage", "isCompactSummary", "isDisplayOnly", "isMeta", "isSidechain", "isVisibleInTranscriptOnly",
    "joinedNoticeLengths", "joinedNoticeOwn", "joinedNoticeRunIds", "lastPrompt", "lastRowUuid", "launchedAgentId",
    "leafUuid", "level", "logicalParentUuid", "madeBy", "maxRetries", "mcpCallNotReadOnly", "message", "messageCount",
    "name", "noCommandRan", "origin", "parentUuid", "pendingBackgroundAgentCount", "permissionDecision",
    "permissionMode", "perTurnEffort", "preventContinuation", "preventedContinuation", "prompt",
    "promptCacheRequested", "promptHookNotice", "promptId", "promptSource", "promptUuid", "queuePriority",
    "queueSkipAttachments", "queueSkipSlashCommands", "queueTranscriptOnly", "repeatsCompactSummary",
    "requestedModel", "requestId", "requestRef", "requestSessionId", "retryAttempt", "retryInMs", "rowSource",
    "sandboxed", "scheduledFireId", "scheduledTaskId", "sentAtMs", "serverClassifierRequest", "session_id",
    "sessionId", "sessionKind", "slug", "sourceToolAssistantUUID", "sourceToolUseID", "stopReason", "submitUuid",
    "subtype", "summarizedTurnPromptUuids", "summarizeMetadata", "summary", "tag", "taskId", "teamName",
    "textAuthors", "thinkingDisplay", "thinkingDurationMs", "thinkingMetadata", "timestamp", "todos", "toolCallEnded",
    "toolDenialBeforeRun", "toolDenialByPerson", "toolDenialKind", "toolInputStreamMs", "toolLimits", "toolRefusal",
    "toolResultFileRefusal", "toolResultForClaude", "toolResultParts", "toolResultScreened", "toolResultWriteKind",
    "toolUseId", "toolUseID", "toolUseResult", "turnAttributionKey", "turnCompanion", "turnOrigin", "turnPosition",
    "turnPromptId", "type", "userFeedback", "userType", "uuid", "version", "wakeupSource", "wakeupText",
];

/// What older versions log for a call that the user refused.
pub(super) const REFUSAL: &str = "The user doesn't want to proceed";
const SHUTDOWN: &str = "killed while Claude Code was shutting down";

/// It follows the name of a model that runs with the larger context.
pub(crate) const LARGE_CONTEXT_MARK: &str = "[1m]";

/// Whether a reply ends the turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    No,
    /// Older versions give no reason for stopping. A text is then the end, unless a call follows.
    IfNothingFollows,
    Yes,
}

#[derive(Debug)]
pub(super) enum Item<'a> {
    /// The user's own words, or a subagent's brief.
    Prompt(String),
    TypedSkill {
        name: String,
        typed: String,
    },
    /// A turn that nobody typed begins, as when a background task reports back.
    Woken {
        summary: String,
        run: Option<RunId>,
    },
    /// Messages from the rest of its team begin a turn.
    FromTeam(Vec<TeamMessage>),
    /// A built-in command, or its output.
    Notice(String),
    /// A `!` command.
    Shell(String),
    ShellOutput(String),
    Interrupted,
    /// The model is asked for its next reply, so every call is over. The result of a quick one may not be
    /// written until that reply begins.
    Requested {
        /// The same for a request that is tried again.
        digest: Option<String>,
    },
    /// A failed request is about to be tried again. Only some versions write this.
    Retrying(Retry),
    Compacting,
    /// Comes before the items of a line of the model's.
    Reply {
        model: Option<Cow<'a, str>>,
        context: u64,
        /// Whether it was asked for with the larger context. Older versions do not tell.
        is_large: Option<bool>,
        ending: Ending,
    },
    Text(Cow<'a, str>),
    Thinking(Cow<'a, str>),
    Error(String),
    /// `started` marks a second report of a call, written when it begins to run.
    Call {
        id: String,
        name: Cow<'a, str>,
        input: Object<'a>,
        started: bool,
    },
    Result(ToolResult<'a>),
    Declined(String),
    TurnEnded {
        background_agents: usize,
    },
    Compacted {
        context: Option<u64>,
    },
    Title(TitleSource, String),
    RunEnded(RunId, Outcome),
    /// The user has set a goal, or cleared it.
    GoalChosen {
        condition: String,
        state: GoalState,
    },
    /// A turn has been judged by the goal. Only the last verdict has the count of turns.
    GoalJudged {
        condition: String,
        state: GoalState,
        turns: Option<u32>,
    },
}

impl Item<'_> {
    /// What it offers as the conversation's title.
    pub fn title(&self) -> Option<(TitleSource, &str)> {
        match self {
            Self::Title(source, title) => Some((*source, title)),
            Self::Prompt(text) => Some((TitleSource::of_prompt(text), text)),
            // A command with no arguments, such as `/init`, may be only the first step.
            Self::TypedSkill { typed, .. } if typed.contains(' ') => Some((TitleSource::Task, typed)),
            Self::TypedSkill { typed, .. } => Some((TitleSource::LastPrompt, typed)),
            Self::GoalChosen { condition, .. } => Some((TitleSource::Task, condition)),
            Self::FromTeam(messages) => {
                Some((TitleSource::Task, &messages.iter().find(|one| one.is_from_lead())?.text))
            }
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(super) struct ToolResult<'a> {
    pub id: String,
    pub status: CallStatus,
    /// The call has waited for the user's answer.
    pub was_asked: bool,
    block: Object<'a>,
    /// The tool's own account. It is empty where that is a string.
    pub details: Object<'a>,
}

impl ToolResult<'_> {
    pub fn text(&self) -> String {
        texts(&self.block, &self.block.objects("content")).join("\n")
    }

    /// The run that the call started.
    pub fn run(&self) -> Option<RunId> {
        RunId::new(&self.details.text("agentId")?)
    }

    /// The run that the call waited for, as it does unless that is in the background.
    pub fn completed_run(&self) -> Option<RunId> {
        self.run().filter(|_| self.details.is("status", "completed"))
    }
}

#[derive(Debug, Default)]
pub(super) struct Line<'a> {
    pub fields: Object<'a>,
    pub items: Vec<Item<'a>>,
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a str, skipped: &mut Skipped) -> Self {
        // An editor may have put a byte order mark before the first line.
        let Some(line) = Object::parse(text.trim_start_matches('\u{feff}')) else {
            skipped.broken_lines += u64::from(!text.trim().is_empty());
            return Self::default();
        };
        let title = |source, key| line.text(key).map(|title| Item::Title(source, title.into_owned()));
        let kind = line.text("type").unwrap_or_default();
        let items = match kind.as_ref() {
            "user" => user(&line),
            "assistant" => assistant(&line),
            "system" => Vec::from_iter(system(&line)),
            "api-request" => Vec::from_iter(request(&line)),
            "call-started" => Vec::from_iter(call(&line, "toolUseId", true)),
            "declined-call" => vec![Item::Declined(line.object("call").string("id"))],
            "custom-title" => Vec::from_iter(title(TitleSource::Chosen, "customTitle")),
            "ai-title" => Vec::from_iter(title(TitleSource::Generated, "aiTitle")),
            "summary" => Vec::from_iter(title(TitleSource::Summary, "summary")),
            "last-prompt" => Vec::from_iter(title(TitleSource::LastPrompt, "lastPrompt")),
            "permission-mode" => Vec::new(),
            "attachment" => {
                let attachment = line.object("attachment");
                Vec::from_iter(queued(&attachment).or_else(|| goal(&attachment)))
            }
            "queue-operation" if line.is("operation", "enqueue") => {
                Vec::from_iter(user_text::run_end(&line.string("content")))
            }
            other => {
                if other != "queue-operation" && !PASSED_TYPES.contains(&other) {
                    skipped.note_line(other);
                }
                return Self::default();
            }
        };
        if !matches!(kind.as_ref(), "attachment" | "queue-operation" | "api-request" | "permission-mode") {
            skipped.note_fields(line.keys(), KNOWN_FIELDS);
        }
        Self { fields: line, items }
    }

    pub fn time(&self) -> Option<Time> {
        parse_time(&self.fields.text("timestamp")?)
    }

    /// The id under which the message in this line was sent, or the id of the reply that it is a part of.
    pub fn message_id(&self) -> Option<String> {
        let (line, message) = (&self.fields, self.fields.object("message"));
        let (arrival, own) = match &*line.text("type")? {
            "assistant" => return message.get("id"),
            "user" => (arrival(line, &texts(&message, &message.objects("content"))), line.get("uuid")),
            "attachment" => {
                let attachment = line.object("attachment");
                (arrival(&attachment, &queued_texts(&attachment)), attachment.get("source_uuid"))
            }
            _ => (None, line.get("submitUuid")),
        };
        arrival.map_or(own, |arrival| arrival.ours)
    }

    /// `HEAD` is what is logged outside a repository too.
    pub fn branch(&self) -> Option<String> {
        self.fields.text("gitBranch").map(|name| if name == "HEAD" { String::new() } else { name.into() })
    }

    /// It is a subagent's. Older versions wrote those into the session's own file.
    pub fn is_sidechain(&self) -> bool {
        self.fields.flag("isSidechain")
    }
}

/// Claude Code makes requests of its own too, as for a title.
fn request(line: &Object<'_>) -> Option<Item<'static>> {
    match &*line.text("querySource")? {
        "compact" => Some(Item::Compacting),
        source if source.starts_with("repl_main_thread") || source == "sdk" => {
            Some(Item::Requested { digest: line.get("requestDigest") })
        }
        _ => None,
    }
}

fn user<'a>(line: &Object<'a>) -> Vec<Item<'a>> {
    let message = line.object("message");
    let blocks = message.objects("content");
    if blocks.iter().any(|block| block.has("tool_use_id")) {
        return blocks.into_iter().filter_map(|block| result(line, block)).collect();
    }
    if line.flag("isCompactSummary") {
        return Vec::new();
    }
    let texts = texts(&message, &blocks);
    if let Some(arrival) = arrival(line, &texts) {
        return vec![arrival.into()];
    }
    if line.has("scheduledTaskId") {
        return vec![Item::Woken { summary: format!("Scheduled: {}", texts.join("\n")), run: None }];
    }
    if line.has("hookFeedback") {
        return vec![Item::Notice(texts.join("\n"))];
    }
    let item = classify(&texts);
    Vec::from_iter(
        item.filter(|item| !line.flag("isMeta") || matches!(item, Item::Woken { .. } | Item::FromTeam(_))),
    )
}

fn result<'a>(line: &Object<'a>, block: Object<'a>) -> Option<Item<'a>> {
    let id = block.text("tool_use_id")?.into_owned();
    let source = line.object("permissionDecision").string("source");
    let (was_asked, details) = (source.starts_with("user") || source == "hook", line.object("toolUseResult"));
    let mut result = ToolResult { id, status: CallStatus::Ok, was_asked, block, details };
    if result.block.flag("is_error") {
        result.status = match result.text() {
            _ if was_cut_off(line) => CallStatus::Interrupted,
            text if text.starts_with(INTERRUPTION) => CallStatus::Interrupted,
            text if text.starts_with(REFUSAL) || line.has("toolDenialKind") => CallStatus::Denied,
            _ => CallStatus::Failed,
        };
    }
    result.was_asked |= result.status == CallStatus::Denied;
    Some(Item::Result(result))
}

/// Esc in the middle of a call is logged in the words of a refusal, a call whose process was killed as a
/// kind of denial, and one that a shutdown ended as a failure.
fn was_cut_off(line: &Object<'_>) -> bool {
    matches!(&*line.string("toolCallEnded"), "stopped_during_run" | "end_unknown")
        || line.strings("toolResultForClaude").iter().any(|note| note.contains(SHUTDOWN))
}

/// A message that was sent in the middle of a turn.
fn queued(attachment: &Object<'_>) -> Option<Item<'static>> {
    let texts = attachment.is("type", "queued_command").then(|| queued_texts(attachment))?;
    arrival(attachment, &texts)
        .map(Item::from)
        .or_else(|| classify(&texts).filter(|_| !attachment.flag("isMeta")))
}

/// A sentinel marks what the user did: it sets a goal, or with `met` clears it. Any other is a verdict.
fn goal(attachment: &Object<'_>) -> Option<Item<'static>> {
    let condition = attachment.is("type", "goal_status").then(|| attachment.string("condition"))?;
    let state = match (attachment.flag("met"), attachment.flag("sentinel")) {
        _ if attachment.flag("failed") => GoalState::Failed,
        (true, true) => GoalState::Cleared,
        (true, false) => GoalState::Met,
        (false, _) => GoalState::Active,
    };
    Some(match attachment.flag("sentinel") {
        true => Item::GoalChosen { condition, state },
        false => Item::GoalJudged { condition, state, turns: attachment.get("iterations") },
    })
}

fn queued_texts<'a>(attachment: &Object<'a>) -> Vec<Cow<'a, str>> {
    attachment
        .text("prompt")
        .map_or_else(|| texts(attachment, &attachment.objects("prompt")), |text| vec![text])
}

fn arrival(holder: &Object<'_>, texts: &[Cow<'_, str>]) -> Option<Arrival> {
    outside::arrival(&holder.object("origin"), texts.first().map_or("", AsRef::as_ref))
}

impl From<Arrival> for Item<'_> {
    fn from(Arrival { ours, sender, text }: Arrival) -> Self {
        match ours {
            Some(id) if id.starts_with(HIVE_MARK) => Self::Woken { summary: text, run: None },
            Some(_) => Self::Prompt(text),
            None => Self::Woken { summary: format!("From {sender}: {text}"), run: None },
        }
    }
}

fn assistant<'a>(line: &Object<'a>) -> Vec<Item<'a>> {
    let message = line.object("message");
    let blocks = message.objects("content");
    if line.flag("isApiErrorMessage") {
        let text = texts(&message, &blocks).into_iter().next();
        return vec![Item::Error(text.map_or("API error".to_owned(), String::from))];
    }
    let reply = Item::Reply {
        model: message.text("model").filter(|model| model != "<synthetic>"),
        context: message.get::<Usage<'_>>("usage").unwrap_or_default().last_request().prompt(),
        is_large: line.text("requestedModel").map(|model| model.ends_with(LARGE_CONTEXT_MARK)),
        ending: match message.text("stop_reason").as_deref() {
            Some("end_turn" | "stop_sequence" | "refusal") => Ending::Yes,
            None if blocks.last().is_none_or(|last| last.has("text")) => Ending::IfNothingFollows,
            _ => Ending::No,
        },
    };
    let items = blocks.iter().filter_map(|block| match block.text("type").as_deref() {
        Some("tool_use") => call(block, "id", false),
        Some("thinking") => block.text("thinking").map(Item::Thinking),
        _ => block.text("text").map(Item::Text),
    });
    [reply].into_iter().chain(message.text("content").map(Item::Text)).chain(items).collect()
}

fn system(line: &Object<'_>) -> Option<Item<'static>> {
    match line.text("subtype")?.as_ref() {
        "turn_duration" => {
            Some(Item::TurnEnded { background_agents: line.get("pendingBackgroundAgentCount").unwrap_or(0) })
        }
        "compact_boundary" => Some(Item::Compacted {
            context: line.object("compactMetadata").get::<u32>("postTokens").map(u64::from),
        }),
        "api_error" => Some(Item::Retrying(Retry {
            attempt: line.get("retryAttempt")?,
            most: line.get("maxRetries"),
            reason: line.object("error").get::<u16>("status").map(|status| format!("HTTP {status}")),
        })),
        "local_command" => classify(&[line.text("content")?]).filter(|item| matches!(item, Item::Notice(_))),
        _ => None,
    }
}

fn call<'a>(call: &Object<'a>, id_key: &str, started: bool) -> Option<Item<'a>> {
    Some(Item::Call {
        id: call.text(id_key)?.into_owned(),
        name: call.text("name")?,
        input: call.object("input"),
        started,
    })
}

fn classify(texts: &[Cow<'_, str>]) -> Option<Item<'static>> {
    user_text::classify(&texts.iter().map(AsRef::as_ref).collect::<Vec<&str>>())
}

/// Content is a string, or a list of blocks.
fn texts<'a>(holder: &Object<'a>, blocks: &[Object<'a>]) -> Vec<Cow<'a, str>> {
    let of_block =
        |block: &Object<'a>| block.text("text").or(block.is("type", "image").then_some("[Image]".into()));
    holder.text("content").into_iter().chain(blocks.iter().filter_map(of_block)).collect()
}
