//! The wording of what Claude Code reports to its terminal through OSC 7501.

use bullpen_core::{Report, Wait, WaitKind, one_line};

pub fn report(state: &str, kind: &str, message: &str) -> Report {
    let wait = |kind, lead| Wait { kind, what: one_line(message.strip_prefix(lead).unwrap_or(message)) };
    match (state, kind) {
        ("blocked" | "error", _) if message.trim().is_empty() => Report::Working,
        ("blocked", "question") => Report::Blocked(wait(WaitKind::Question, "answer: ")),
        ("blocked", _) => Report::Blocked(wait(WaitKind::Permission, "approve ")),
        ("error", _) => Report::Failed(message.to_owned()),
        ("working", _) => Report::Working,
        _ => Report::AtRest,
    }
}
