//! Sessions, their states, and the daemon that watches them.

use std::cmp::Ordering;
use std::fmt;

use zbus::zvariant::{self, OwnedValue, Type, Value};

use crate::closed_set::closed_set;
use crate::record::{object, record};
use crate::time_since;
use crate::{Cost, Need};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, Type)]
#[serde(rename_all = "lowercase")]
#[zvariant(signature = "s")]
pub enum State {
    Thinking,
    Working,
    Waiting,
    Error,
    Idle,
    Ended,
    /// A state that a later daemon has and this client does not.
    #[default]
    #[serde(other)]
    Unknown,
}

impl State {
    pub const KNOWN: [Self; 6] =
        [Self::Thinking, Self::Working, Self::Waiting, Self::Error, Self::Idle, Self::Ended];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Thinking => "thinking",
            Self::Working => "working",
            Self::Waiting => "waiting",
            Self::Error => "error",
            Self::Idle => "idle",
            Self::Ended => "ended",
            Self::Unknown => "unknown",
        }
    }

    /// In the middle of a turn.
    pub fn is_busy(self) -> bool {
        matches!(self, Self::Thinking | Self::Working | Self::Waiting)
    }

    pub fn from_name(name: &str) -> Self {
        Self::KNOWN.into_iter().find(|state| state.as_str() == name).unwrap_or_default()
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl From<State> for Value<'_> {
    fn from(state: State) -> Self {
        state.as_str().into()
    }
}

impl TryFrom<OwnedValue> for State {
    type Error = zvariant::Error;

    fn try_from(value: OwnedValue) -> zvariant::Result<Self> {
        value.downcast_ref().map(Self::from_name)
    }
}

closed_set! {
    WaitingKind {
        Permission = "permission",
        Question = "question",
        Plan = "plan",
        Dialog = "dialog",
    }
}

closed_set! {
    /// Who runs a session. It is unknown if only hooks have shown the session.
    SessionHost {
        Terminal = "terminal",
        Bullpen = "bullpen",
        Script = "script",
        /// It runs in a terminal that was started for it to be driven in.
        Worker = "worker",
        /// It runs in a terminal that the user opened for a specialist.
        Specialist = "specialist",
    }
}

closed_set! {
    FocusState {
        Open = "open",
        Done = "done",
        /// The task is no longer in its file.
        Gone = "gone",
    }
}

closed_set! {
    /// A goal that is not active is shown until the next turn.
    GoalState {
        Active = "active",
        Met = "met",
        Failed = "failed",
        Cleared = "cleared",
        Paused = "paused",
        Blocked = "blocked",
        Limited = "limited",
        Waiting = "waiting",
    }
}

closed_set! {
    EventKind {
        /// A new state or activity.
        State = "state",
        Hook = "hook",
        /// A run has started or ended.
        Run = "run",
    }
}

closed_set! {
    Supervisor {
        SystemdUser = "systemd-user",
        SystemdSystem = "systemd-system",
        Launchd = "launchd",
    }
}

closed_set! {
    CheckOutcome {
        Ok = "ok",
        Failed = "failed",
        /// Something is missing that may not be needed.
        Note = "note",
    }
}

object! {
    /// One conversation of a coding agent.
    Session = "org.bullpen.Office1.Session" {
        id: String = "Id",
        /// What people call it: its agent's name, the name that the user gave it, or its folder's.
        name: String = "Name",
        /// The user gave it a name in Claude Code.
        named: bool = "Named",
        /// Who is drawn for it. Unique among live sessions, and the same after `/clear`.
        persona: String = "Persona",
        state: State = "State",
        /// Why it needs the user, unless that is snoozed.
        attention: Need = "Attention",
        /// A long one lacks its middle.
        last_reply: String = "LastReply",
        /// When the turn that is under way began.
        turn_since_usec: u64 = "TurnSinceUSec",
        /// When the limit that has stopped it resets.
        limited_until_usec: u64 = "LimitedUntilUSec",
        /// For one that the daemon does not run: the budget that it has gone past.
        over_budget: String = "OverBudget",
        /// The tool call that runs or waits (`Bash: npm test`), the retry, the error, or an idle session's shells.
        activity: String = "Activity",
        waiting_for: String = "WaitingFor",
        waiting_kind: WaitingKind = "WaitingKind",
        /// The summaries of the tool calls that the wait may be for. Parallel calls can make it several.
        waiting_calls: Vec<String> = "WaitingCalls",
        title: String = "Title",
        /// The latest prompt, on one line.
        prompt: String = "Prompt",
        /// The name of the [`crate::Program`] that runs it.
        program: String = "Program",
        /// The names of that program's [`crate::Ability`]s.
        abilities: Vec<String> = "Abilities",
        /// The id of the [`crate::Mode`] that it last reported.
        permission_mode: String = "PermissionMode",
        mode_name: String = "ModeName",
        cwd: String = "Cwd",
        model: String = "Model",
        pid: u32 = "Pid",
        started_usec: u64 = "StartedUSec",
        /// When the present state began.
        since_usec: u64 = "SinceUSec",
        /// When it last changed its state, other than by ending.
        active_usec: u64 = "ActiveUSec",
        host: SessionHost = "Host",
        /// A sentence on why it is in this state.
        reason: String = "Reason",
        /// The id of the agent who owns its folder. A freelancer has none.
        agent: String = "Agent",
        /// Where it began, which decides whose it is. `cwd` follows it from there.
        folder: String = "Folder",
        /// It was started with `claude --bg`.
        background: bool = "Background",
        /// The session that was moved to the background, and goes on as this one.
        continues: String = "Continues",
        /// The session whose teammate it is.
        lead: String = "Lead",
        /// The folder of the account that it runs with.
        account: String = "Account",
        branch: String = "Branch",
        /// The skill that this turn uses.
        skill: String = "Skill",
        context_tokens: u64 = "ContextTokens",
        context_size: u64 = "ContextSize",
        /// Of every kind, with those of its runs.
        tokens: u64 = "Tokens",
        cost_usd: f64 = "CostUSD",
        unpriced_tokens: u64 = "UnpricedTokens",
        /// These five never hold an argument, a path or an agent's words.
        phase: String = "Phase",
        step: String = "Step",
        cue: String = "Cue",
        shells: u32 = "Shells",
        subagents: u32 = "Subagents",
        /// The root of its [`crate::Project`].
        project: String = "Project",
        /// The main working tree of its folder's repository, which worktrees share. Outside any, its folder.
        repository: String = "Repository",
        focus_change: String = "FocusChange",
        focus_task: String = "FocusTask",
        focus_label: String = "FocusLabel",
        /// Unknown while its project's files have not been read.
        focus_state: FocusState = "FocusState",
        /// Of the tasks of that change.
        focus_done: u32 = "FocusDone",
        focus_total: u32 = "FocusTotal",
        goal: String = "Goal",
        goal_met: bool = "GoalMet",
        goal_state: GoalState = "GoalState",
        /// How many turns the goal has judged.
        goal_turns: u32 = "GoalTurns",
        work: String = "Work",
        work_awaits_validation: bool = "WorkAwaitsValidation",
        /// Whether Claude Code has told `bullpen statusline` the figures below.
        has_reported: bool = "HasReported",
        reported_cost_usd: f64 = "ReportedCostUSD",
        five_hour_percent: f64 = "FiveHourPercent",
        five_hour_reset_usec: u64 = "FiveHourResetUSec",
        seven_day_percent: f64 = "SevenDayPercent",
        seven_day_reset_usec: u64 = "SevenDayResetUSec",
    }
}

impl Session {
    pub fn cost(&self) -> Cost {
        Cost { usd: self.cost_usd, tokens: self.tokens, unpriced_tokens: self.unpriced_tokens }
    }

    /// Whether its process stands at a dialog, and has no conversation yet.
    pub fn is_unstarted(&self) -> bool {
        self.id.starts_with(crate::UNSTARTED_PREFIX)
    }

    /// A dialog that the user has opened is no part of a turn.
    pub fn is_in_turn(&self) -> bool {
        self.state.is_busy() && self.waiting_kind != WaitingKind::Dialog
    }

    /// One line on what is going on: the reason for a wait, or else the activity.
    pub fn detail(&self) -> &str {
        if self.waiting_for.is_empty() { &self.activity } else { &self.waiting_for }
    }

    /// For `started_usec`, which for a live session is when its process began.
    pub fn start_word(&self) -> &'static str {
        if self.state == State::Ended { "Started" } else { "Opened" }
    }

    /// While it works, the start of its turn. Otherwise the start of its wait or its rest.
    pub fn timer_usec(&self) -> u64 {
        match self.state {
            State::Thinking | State::Working if self.turn_since_usec > 0 => self.turn_since_usec,
            _ => self.since_usec,
        }
    }

    pub fn timer(&self) -> String {
        time_since(self.timer_usec())
    }

    /// The order of every listing: oldest first.
    pub fn by_age(a: &Self, b: &Self) -> Ordering {
        (a.started_usec, &a.id).cmp(&(b.started_usec, &b.id))
    }
}

record! {
    /// One line of the history.
    Event {
        /// Grows with each event.
        id: u64 = "Id",
        time_usec: u64 = "TimeUSec",
        session: String = "Session",
        name: String = "Name",
        kind: EventKind = "Kind",
        /// The session's state after the event.
        state: State = "State",
        /// [`Session::detail`], the hook's event name, or `Explore started: Find uses`.
        detail: String = "Detail",
        run: String = "Run",
    }
}

record! {
    /// One thing that a source said about a session.
    Observation {
        time_usec: u64 = "TimeUSec",
        /// `registry`, `transcript`, `hook`, `process`, or `history` for a session that has ended.
        source: String = "Source",
        text: String = "Text",
    }
}

record! {
    Status {
        pid: u32 = "Pid",
        version: String = "Version",
        /// Zero when the daemon could not listen on TCP.
        http_port: u32 = "HttpPort",
        /// The folder of Claude Code's default account.
        claude_dir: String = "ClaudeDir",
        /// The folder of each account that it observes.
        accounts: Vec<String> = "Accounts",
        unknown_fields: u64 = "UnknownFields",
        unknown_lines: u64 = "UnknownLines",
        broken_lines: u64 = "BrokenLines",
        unknown_names: Vec<String> = "UnknownNames",
        /// Where `agents.yaml` and `config.yaml` are.
        config_dir: String = "ConfigDir",
        /// The transcripts in the text index so far, and the lines in them that were skipped.
        indexed_files: u64 = "IndexedFiles",
        indexed_unknown_lines: u64 = "IndexedUnknownLines",
        indexed_broken_lines: u64 = "IndexedBrokenLines",
        /// Unknown for a daemon that a command started.
        supervisor: Supervisor = "Supervisor",
        has_hooks: bool = "HasHooks",
        /// Why the file `environment` sets nothing, if it has a mistake.
        environment_fault: String = "EnvironmentFault",
        /// A turn that takes this long is news when it finishes.
        long_turn_usec: u64 = "LongTurnUSec",
        /// What `~` stands for there.
        home_dir: String = "HomeDir",
    }
}

record! {
    /// One line of `bullpen doctor`.
    Check {
        name: String = "Name",
        outcome: CheckOutcome = "Outcome",
        detail: String = "Detail",
        fix: String = "Fix",
    }
}

impl Check {
    pub fn ok(name: &str, detail: impl Into<String>) -> Self {
        Self { name: name.to_owned(), outcome: CheckOutcome::Ok, detail: detail.into(), fix: String::new() }
    }

    pub fn failed(name: &str, detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { outcome: CheckOutcome::Failed, fix: fix.into(), ..Self::ok(name, detail) }
    }

    /// For an error that ends in advice, after a semicolon.
    pub fn of_error(name: &str, error: &crate::Error) -> Self {
        let message = error.message();
        let (detail, fix) = message.split_once("; ").unwrap_or((&message, "see `bullpen logs`"));
        Self::failed(name, detail, fix)
    }

    pub fn into_note(self) -> Self {
        if self.has_failed() { Self { outcome: CheckOutcome::Note, ..self } } else { self }
    }

    pub fn has_failed(&self) -> bool {
        self.outcome == CheckOutcome::Failed
    }
}

#[cfg(test)]
mod tests {
    use zbus::zvariant::Str;

    use super::*;
    use crate::Record;

    #[test]
    fn a_record_from_a_later_daemon_is_read_as_far_as_it_is_known() {
        let session = Session { id: "a".into(), state: State::Idle, pid: 7, ..Session::default() };
        let mut dict = session.to_dict();
        assert_eq!(Session::from_dict(&dict), session);

        dict.insert("Later".into(), 1u32.into());
        dict.insert("State".into(), Str::from("dreaming").into());
        assert_eq!(Session::from_dict(&dict), Session { state: State::Unknown, ..session });
    }
}
