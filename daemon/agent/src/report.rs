//! The wording of what a program reports to its terminal through OSC 7501.

use bullpen_core::{Report, Wait, WaitKind, one_line};
use bullpen_dbus::ProgramStatus;

pub fn read_report(status: ProgramStatus, kind: &str, message: &str) -> Report {
    let wait = |kind, lead| Wait { kind, what: one_line(message.strip_prefix(lead).unwrap_or(message)) };
    match (status, kind) {
        (ProgramStatus::Blocked | ProgramStatus::Error, _) if message.trim().is_empty() => Report::Working,
        (ProgramStatus::Blocked, "question") => Report::Blocked(wait(WaitKind::Question, "answer: ")),
        (ProgramStatus::Blocked, _) => Report::Blocked(wait(WaitKind::Permission, "approve ")),
        (ProgramStatus::Error, _) => Report::Failed(message.to_owned()),
        (ProgramStatus::Working, _) => Report::Working,
        _ => Report::AtRest,
    }
}
