//! What was said and done, and what it cost.

use std::fmt;

use crate::closed_set::closed_set;
use crate::record::record;

closed_set! {
    Role {
        User = "user",
        Assistant = "assistant",
        System = "system",
    }
}

closed_set! {
    MessageKind {
        Text = "text",
        Thinking = "thinking",
        Tool = "tool",
        Error = "error",
        /// A command, an interruption or a compaction.
        Notice = "notice",
    }
}

closed_set! {
    /// How a tool call stands.
    CallStatus {
        Running = "running",
        Waiting = "waiting",
        Ok = "ok",
        Failed = "failed",
        Denied = "denied",
        /// It never got a result.
        Interrupted = "interrupted",
    }
}

closed_set! {
    /// What a tool call does, whatever its program calls the tool. Each says what [`Message::detail`] is.
    CallKind {
        /// The command.
        Command = "command",
        /// A unified diff, with no file names.
        Edit = "edit",
        /// These three have no detail.
        Read = "read",
        Search = "search",
        Fetch = "fetch",
        /// The whole list: a line for each item, which starts with `[ ] `, `[x] `, or `[>] ` while it is worked on.
        Checklist = "checklist",
        /// Markdown.
        Plan = "plan",
        /// The questions, one to a line. [`Message::answer`] has a line for each.
        Question = "question",
        /// The arguments, one to a line.
        Other = "other",
    }
}

record! {
    /// One piece of a conversation.
    Message {
        /// Where its line starts in the transcript. Several messages may share a line.
        cursor: u64 = "Cursor",
        /// Of the [`crate::Delivery`] that it came as, or of the reply that it is a part of.
        id: String = "Id",
        time_usec: u64 = "TimeUSec",
        role: Role = "Role",
        kind: MessageKind = "Kind",
        /// Empty for a tool call. An assistant's text is Markdown.
        text: String = "Text",
        /// The tool call's id. This field and the ten after it belong to the kind `tool`.
        call: String = "Call",
        tool: String = "Tool",
        /// `Bash: npm test`.
        summary: String = "Summary",
        /// JSON, unless it was clipped.
        input: String = "Input",
        /// For a command that still runs, the end of its output so far.
        result: String = "Result",
        call_kind: CallKind = "CallKind",
        detail: String = "Detail",
        /// The file that it reads or edits.
        file: String = "File",
        /// The user's own words: their choices, or their reason for a denial.
        answer: String = "Answer",
        status: CallStatus = "Status",
        /// Without any wait for permission.
        duration_ms: u64 = "DurationMSec",
        /// The run that an `Agent` call started, or that a notice is about.
        run: String = "Run",
        /// Some text was too long, and its end is left out.
        clipped: bool = "Clipped",
    }
}

record! {
    ToolCall {
        id: String = "Id",
        /// The run that made it, unless the session itself did.
        run: String = "Run",
        tool: String = "Tool",
        summary: String = "Summary",
        status: CallStatus = "Status",
        time_usec: u64 = "TimeUSec",
        ended_usec: u64 = "EndedUSec",
        /// Without any wait for permission.
        duration_ms: u64 = "DurationMSec",
    }
}

record! {
    /// A file that Claude Code's editing tools changed.
    ChangedFile {
        path: String = "Path",
        edits: u32 = "Edits",
        added: u32 = "Added",
        removed: u32 = "Removed",
        /// The latest edit.
        time_usec: u64 = "TimeUSec",
    }
}

record! {
    /// A prompt or a reply that has the words searched for.
    Hit {
        session: String = "Session",
        run: String = "Run",
        title: String = "Title",
        cwd: String = "Cwd",
        role: Role = "Role",
        time_usec: u64 = "TimeUSec",
        /// One line around the match.
        snippet: String = "Snippet",
        /// The page before this cursor ends with the message.
        before: u64 = "Before",
    }
}

record! {
    /// A sum. Of the first four fields, those that it is grouped by are filled.
    Usage {
        /// `2026-09-01`.
        day: String = "Day",
        /// The folder in which the session began.
        project: String = "Project",
        model: String = "Model",
        program: String = "Program",
        session: String = "Session",
        /// For people: the model's name, or else the session's title once that is indexed, or else the program's.
        label: String = "Label",
        /// The model's, or else the program's, as `#rrggbb`.
        color: String = "Color",
        input: u64 = "Input",
        output: u64 = "Output",
        cache_read: u64 = "CacheRead",
        cache_write: u64 = "CacheWrite",
        /// Of the tokens that have a price.
        cost_usd: f64 = "CostUSD",
        /// Tokens of models that the table lacks.
        unpriced_tokens: u64 = "UnpricedTokens",
        replies: u64 = "Replies",
    }
}

impl Usage {
    pub fn cost(&self) -> Cost {
        let tokens = self.input + self.output + self.cache_read + self.cache_write;
        Cost { usd: self.cost_usd, tokens, unpriced_tokens: self.unpriced_tokens }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cost {
    pub usd: f64,
    pub tokens: u64,
    pub unpriced_tokens: u64,
}

impl Cost {
    /// `None` when none of the tokens has a price.
    pub fn known_usd(self) -> Option<f64> {
        (self.unpriced_tokens == 0 || self.unpriced_tokens < self.tokens).then_some(self.usd)
    }
}

/// `$1.20`, `$1.20+` when some tokens have no price, or `unknown` when none has.
impl fmt::Display for Cost {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let more = if self.unpriced_tokens > 0 { "+" } else { "" };
        formatter.pad(&match self.known_usd() {
            None => "unknown".to_owned(),
            Some(usd) if usd > 0.0 && usd < 0.005 && more.is_empty() => "<$0.01".to_owned(),
            Some(usd) => format!("${usd:.2}{more}"),
        })
    }
}

record! {
    /// One row of the model table. Prices are in US dollars for a million tokens.
    Model {
        id: String = "Id",
        name: String = "Name",
        aliases: Vec<String> = "Aliases",
        /// The names of the programs whose menus have it.
        programs: Vec<String> = "Programs",
        color: String = "Color",
        context_size: u64 = "ContextSize",
        input: f64 = "Input",
        output: f64 = "Output",
        cache_read: f64 = "CacheRead",
        cache_write_5m: f64 = "CacheWrite5m",
        cache_write_1h: f64 = "CacheWrite1h",
    }
}

record! {
    /// How far an index has come with the work that it has now. Both are zero when it has none.
    Progress {
        done_bytes: u64 = "DoneBytes",
        total_bytes: u64 = "TotalBytes",
    }
}
