//! Which messages share a row, and what a row of several says.

use bullpen_dbus::{CallKind, CallStatus, Message, MessageKind};

use crate::words::{self, counted};

/// A command that took longer was there to be watched, and does not fold away under the reader.
const QUICK_MS: u64 = 2000;
const CHARACTERS_IN_LINE: usize = 110;

/// A run of small calls is one entry, and so are changes to the checklist that follow each other.
pub fn entries(messages: &[Message]) -> Vec<&[Message]> {
    let belong_together =
        |a: &Message, b: &Message| (is_small(a) && is_small(b)) || (is_checklist(a) && is_checklist(b));
    let split = |run| match calls(run).count() {
        0 | 1 => Vec::from_iter(run.chunks(1)),
        _ => vec![run],
    };
    messages.chunk_by(belong_together).flat_map(split).collect()
}

fn calls(entry: &[Message]) -> impl Iterator<Item = &Message> {
    entry.iter().filter(|message| message.kind == MessageKind::Tool)
}

pub fn is_checklist(message: &Message) -> bool {
    message.call_kind == CallKind::Checklist && message.status != CallStatus::Failed
}

fn is_small(message: &Message) -> bool {
    let is_minor = match message.call_kind {
        CallKind::Read | CallKind::Search | CallKind::Fetch | CallKind::Other => message.run.is_empty(),
        CallKind::Command => message.duration_ms < QUICK_MS,
        _ => false,
    };
    message.kind == MessageKind::Thinking || (is_minor && message.status == CallStatus::Ok)
}

/// `Read 3 files, searched once, ran git status`.
pub fn summary(run: &[Message]) -> String {
    let mut kinds = Vec::new();
    for call in calls(run) {
        if !kinds.contains(&call.call_kind) {
            kinds.push(call.call_kind);
        }
    }
    let clauses = kinds.into_iter().map(|kind| {
        let alike = Vec::from_iter(calls(run).filter(|call| call.call_kind == kind));
        let count = alike.len() as u64;
        match (kind, &alike[..]) {
            (CallKind::Read, [only]) => format!("read {}", words::file_name(&only.file)),
            (CallKind::Read, _) => format!("read {}", counted(count, "file")),
            (CallKind::Search, [_]) => "searched once".to_owned(),
            (CallKind::Search, _) => format!("searched {count} times"),
            (CallKind::Fetch, _) => format!("fetched {}", counted(count, "page")),
            (CallKind::Command, [only]) => format!("ran {}", target(only)),
            (CallKind::Command, _) => format!("ran {}", counted(count, "command")),
            (_, [only]) => format!("used {}", only.tool),
            _ => format!("used {}", counted(count, "tool")),
        }
    });
    words::capitalised(&Vec::from_iter(clauses).join(", "))
}

/// What a call's summary has after the name of its tool.
pub fn target(call: &Message) -> &str {
    call.summary.split_once(": ").map_or(&call.summary, |(_, target)| target)
}

/// About how many lines of the screen an entry takes at the least.
pub fn lines(entry: &[Message]) -> usize {
    match entry {
        [only] if only.kind == MessageKind::Text => {
            let wrapped = only
                .text
                .lines()
                .filter(|line| !line.is_empty())
                .map(|line| 1 + line.len() / CHARACTERS_IN_LINE);
            1 + wrapped.sum::<usize>()
        }
        [only]
            if only.status == CallStatus::Ok && matches!(only.call_kind, CallKind::Edit | CallKind::Plan) =>
        {
            2 + only.detail.lines().take(16).count() / 2
        }
        _ => 2,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(call_kind: CallKind, status: CallStatus) -> Message {
        let summary = "Bash: ls".to_owned();
        Message { kind: MessageKind::Tool, call_kind, status, summary, ..Message::default() }
    }

    #[test]
    fn a_run_names_what_it_did_in_its_order() {
        let run = [CallKind::Read, CallKind::Command, CallKind::Read].map(|kind| call(kind, CallStatus::Ok));
        assert_eq!(summary(&run), "Read 2 files, ran ls");
    }

    #[test]
    fn every_message_has_one_place_and_nothing_that_matters_is_folded() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let messages = Vec::from_iter((0..rng.usize(..12)).map(|_| match rng.u8(..6) {
                0 => Message { kind: *rng.choice(MessageKind::KNOWN).unwrap(), ..Message::default() },
                1 => call(*rng.choice(CallKind::KNOWN).unwrap(), *rng.choice(CallStatus::KNOWN).unwrap()),
                _ => call(*rng.choice(CallKind::KNOWN).unwrap(), CallStatus::Ok),
            }));
            let entries = entries(&messages);
            assert_eq!(entries.concat(), messages);
            for folded in entries
                .iter()
                .filter(|entry| entry.len() > 1 && !is_checklist(&entry[0]))
                .flat_map(|run| calls(run))
            {
                assert_eq!(folded.status, CallStatus::Ok);
                assert!(!matches!(folded.call_kind, CallKind::Edit | CallKind::Plan | CallKind::Question));
            }
        }
    }
}
