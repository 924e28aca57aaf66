//! Who needs the user, what has happened meanwhile, and where to find them.

use crate::closed_set::closed_set;
use crate::record::{object, record};
use crate::{Cost, Request, Snapshot};

closed_set! {
    /// Why somebody needs the user. The most urgent comes first.
    Need {
        Request = "request",
        Error = "error",
        /// Its turn was cut off, as by a reboot.
        Interrupted = "interrupted",
        /// Its turn has finished, and the user has not seen the reply.
        Done = "done",
    }
}

impl Need {
    /// For a label, or after a count.
    pub fn word(self) -> &'static str {
        match self {
            Self::Request => "waiting",
            Self::Error => "failed",
            other => other.as_str(),
        }
    }

    /// `2 waiting` and `4 done`, each with its need, the most urgent first.
    pub fn counts(needs: &[Self]) -> Vec<(Self, String)> {
        let count = |need: &Self| {
            let count = needs.iter().filter(|one| *one == need).count();
            (count > 0).then(|| (*need, format!("{count} {}", need.word())))
        };
        Self::KNOWN.iter().filter_map(count).collect()
    }

    /// `2 waiting, 4 done`.
    pub fn tally(needs: &[Self]) -> String {
        Vec::from_iter(Self::counts(needs).into_iter().map(|(_, count)| count)).join(", ")
    }
}

object! {
    /// A session that needs the user or can be restored, whether or not it is live.
    Attention = "org.bullpen.Office1.Attention" {
        /// Unknown for one that can only be restored.
        kind: Need = "Kind",
        session: String = "Session",
        agent: String = "Agent",
        name: String = "Name",
        /// One line: the request, the error, the prompt whose turn was cut off, or the reply's last line.
        summary: String = "Summary",
        since_usec: u64 = "SinceUSec",
        /// The id of its oldest request. Only a listing has it.
        request: String = "Request",
        /// For `done`. A long one lacks its middle.
        reply: String = "Reply",
        /// For `done`: how long the turn took.
        took_ms: u64 = "TookMSec",
        title: String = "Title",
        folder: String = "Folder",
        persona: String = "Persona",
        snoozed_until_usec: u64 = "SnoozedUntilUSec",
        /// When the limit that has stopped it resets.
        limited_until_usec: u64 = "LimitedUntilUSec",
        /// How it would be restored, if it can be.
        restores_as: Revival = "RestoresAs",
    }
}

impl Attention {
    /// What it needs now, which is nothing while it is snoozed.
    pub fn need(&self) -> Need {
        if self.snoozed_until_usec == 0 { self.kind } else { Need::Unknown }
    }

    fn of_request(request: &Request) -> Self {
        Self {
            kind: Need::Request,
            name: request.from.clone(),
            summary: request.summary.clone(),
            since_usec: request.time_usec,
            request: request.id.clone(),
            ..Self::default()
        }
    }
}

impl Snapshot {
    /// Everybody who needs the user: the most urgent first, and then the oldest.
    pub fn queue(&self) -> Vec<Attention> {
        let mut queue = self.queue_with_snoozed();
        queue.retain(|one| one.need() != Need::Unknown);
        queue
    }

    pub fn queue_with_snoozed(&self) -> Vec<Attention> {
        let of_sessions = self.attention.iter().filter(|one| one.kind != Need::Unknown).map(|one| {
            let request = self.requests.iter().find(|request| request.session == one.session);
            Attention {
                request: request.map(|request| request.id.clone()).unwrap_or_default(),
                ..one.clone()
            }
        });
        let of_hive =
            self.requests.iter().filter(|request| request.session.is_empty()).map(Attention::of_request);
        let mut queue = Vec::from_iter(of_sessions.chain(of_hive));
        queue.sort_by_key(|one| (one.kind, one.since_usec));
        queue
    }

    /// Oldest first.
    pub fn restorable(&self) -> impl Iterator<Item = &Attention> {
        self.attention.iter().filter(|one| one.restores_as != Revival::Unknown)
    }
}

closed_set! {
    Revival {
        Chat = "chat",
        Terminal = "terminal",
    }
}

closed_set! {
    TurnOutcome {
        /// It has not ended, and its session is at work.
        Working = "working",
        /// It has not ended, and its session waits for the user.
        Waiting = "waiting",
        Done = "done",
        Error = "error",
        /// The user stopped it, or it was cut off.
        Interrupted = "interrupted",
    }
}

record! {
    /// A prompt, and what came of it.
    Turn {
        session: String = "Session",
        name: String = "Name",
        /// On one line.
        prompt: String = "Prompt",
        outcome: TurnOutcome = "Outcome",
        /// The last line of the reply, or the error.
        summary: String = "Summary",
        began_usec: u64 = "BeganUSec",
        ended_usec: u64 = "EndedUSec",
        /// With its runs, once it has ended.
        tokens: u64 = "Tokens",
        cost_usd: f64 = "CostUSD",
        unpriced_tokens: u64 = "UnpricedTokens",
    }
}

impl Turn {
    pub fn cost(&self) -> Cost {
        Cost { usd: self.cost_usd, tokens: self.tokens, unpriced_tokens: self.unpriced_tokens }
    }

    pub fn latest_usec(&self) -> u64 {
        self.began_usec.max(self.ended_usec)
    }
}

record! {
    /// What one session has done in some time.
    Recap {
        session: String = "Session",
        agent: String = "Agent",
        name: String = "Name",
        title: String = "Title",
        folder: String = "Folder",
        turns: u32 = "Turns",
        /// What each turn was asked, on one line.
        prompts: Vec<String> = "Prompts",
        /// Of the last turn.
        outcome: TurnOutcome = "Outcome",
        /// Its error, or what it waits for.
        detail: String = "Detail",
        last_reply: String = "LastReply",
        began_usec: u64 = "BeganUSec",
        /// It is zero while the last turn has no end.
        ended_usec: u64 = "EndedUSec",
        /// Of those turns, with their runs.
        tokens: u64 = "Tokens",
        cost_usd: f64 = "CostUSD",
        unpriced_tokens: u64 = "UnpricedTokens",
    }
}

impl Recap {
    pub fn cost(&self) -> Cost {
        Cost { usd: self.cost_usd, tokens: self.tokens, unpriced_tokens: self.unpriced_tokens }
    }
}

closed_set! {
    Abode {
        /// One of the daemon's terminals.
        Terminal = "terminal",
        Tmux = "tmux",
        Chat = "chat",
        /// In a terminal that the daemon cannot reach, or in none.
        Elsewhere = "elsewhere",
        Closed = "closed",
    }
}

record! {
    /// Where a session lives.
    Whereabouts {
        session: String = "Session",
        name: String = "Name",
        kind: Abode = "Kind",
        /// The id of the daemon's terminal.
        terminal: String = "Terminal",
        /// The socket of its tmux server, and the id of its pane there.
        socket: String = "Socket",
        pane: String = "Pane",
        /// One of that server's clients was switched to the pane.
        is_shown: bool = "IsShown",
        /// A sentence that says where it is.
        text: String = "Text",
    }
}

/// The first line of a reply that says anything. A heading such as "Summary" does not.
pub fn first_line(reply: &str) -> String {
    let lines = || reply.lines().filter(|line| !line.starts_with('#')).flat_map(spoken_lines);
    lines().chain(spoken_lines(reply)).next().unwrap_or_default()
}

/// The last line of a reply that says anything. That is where a question usually is.
pub fn last_line(reply: &str) -> String {
    spoken_lines(reply).next_back().unwrap_or_default()
}

/// Only stars that open a word are markup, and not those of a glob or a power.
fn without_bold(line: &str) -> String {
    let opens =
        |word: &str| word.strip_prefix("**").is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    if line.split(' ').any(opens) { line.replace("**", "") } else { line.to_owned() }
}

/// Without Markdown's fences, rules, bold and the marks of its headings and quotes.
pub fn spoken_lines(reply: &str) -> impl DoubleEndedIterator<Item = String> {
    let lines = reply.lines().map(str::trim).filter(|line| !line.starts_with("```"));
    let says_anything =
        |line: &&str| line.contains(|c: char| !c.is_ascii_punctuation() && !c.is_whitespace());
    lines
        .filter(says_anything)
        .map(|line| line.trim_start_matches(['#', '>']).strip_prefix(' ').unwrap_or(line))
        .map(without_bold)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replys_lines_are_taken_without_their_markup() {
        let reply = "## Summary\nIt is **done**.\n---\nShall I tag **2.0**?\n```\n";
        assert_eq!([first_line(reply), last_line(reply)], ["It is done.", "Shall I tag 2.0?"]);
        assert_eq!([first_line("# Only this"), last_line("> Or this")], ["Only this", "Or this"]);
        assert_eq!(last_line("Add src/**/*.rs, or 2**8"), "Add src/**/*.rs, or 2**8");
    }
}
