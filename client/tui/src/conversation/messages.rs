//! The lines of a conversation's messages.

use bullpen_dbus::{CallKind, CallStatus, Delivery, DeliveryState, Message, MessageKind, Role};
use bullpen_model::words;
use ratatui::text::{Line, Span};

use super::markdown;
use crate::text::{self, Lines, brief, fit, hanging};
use crate::theme::{ACCENT, BAD, GOOD, PLAIN, QUIET, STRONG};

/// How much of a failed call's output is shown.
const MOST_RESULT_LINES: usize = 3;

fn prompt(text: &str, width: usize) -> Lines {
    hanging(Span::styled("› ", ACCENT.bold()), text, STRONG, width)
}

/// A run of calls has no blank lines in it. Thinking is left out.
pub fn of_message(message: &Message, follows_call: bool, width: usize) -> Lines {
    let mut lines = match (message.kind, message.role) {
        (MessageKind::Thinking, _) => return Lines::new(),
        (MessageKind::Tool, _) => of_call(message, width),
        (MessageKind::Text, Role::User) => prompt(&message.text, width),
        (MessageKind::Text, _) => markdown::lines(&message.text, width),
        (MessageKind::Error, _) => hanging(Span::styled("✗ ", BAD), &message.text, BAD, width),
        _ => text::paragraphs(&message.text, QUIET.italic(), width),
    };
    if message.clipped && message.kind != MessageKind::Tool {
        lines.push(Span::styled("[the rest is left out]", QUIET).into());
    }
    if !(follows_call && message.kind == MessageKind::Tool) {
        lines.insert(0, Line::default());
    }
    lines
}

fn of_call(call: &Message, width: usize) -> Lines {
    let (sign, style) = match call.status {
        CallStatus::Ok => ("✓ ", GOOD),
        CallStatus::Running => ("● ", ACCENT),
        CallStatus::Waiting => ("! ", STRONG),
        _ => ("✗ ", BAD),
    };
    let status = if call.status == CallStatus::Ok { "" } else { call.status.as_str() };
    let title = vec![Span::styled(sign, style), brief(&call.summary, QUIET)];
    let mut lines = vec![text::spread(title, vec![brief(status, QUIET)], width)];
    if call.call_kind == CallKind::Checklist {
        lines.extend(hanging(Span::raw("  "), &call.detail, PLAIN, width));
    }
    lines.extend(hanging(Span::styled("  › ", ACCENT), &call.answer, PLAIN, width));
    if call.status == CallStatus::Failed {
        let last = Vec::from_iter(call.result.trim_end().lines().rev().take(MOST_RESULT_LINES));
        lines
            .extend(last.into_iter().rev().map(|line| fit(vec![Span::raw("  "), brief(line, QUIET)], width)));
    }
    lines
}

/// A message that the transcript does not have yet.
pub fn of_delivery(delivery: &Delivery, width: usize) -> Lines {
    let (fate, style) = match delivery.state {
        DeliveryState::Undelivered => (format!("Not delivered: {}. R sends it again.", delivery.error), BAD),
        DeliveryState::Queued if delivery.due_usec > 0 => {
            (format!("Goes {}", words::at(delivery.due_usec)), QUIET)
        }
        DeliveryState::Queued | DeliveryState::Unconfirmed => ("Not read yet".to_owned(), QUIET),
        _ => (String::new(), QUIET),
    };
    [vec![Line::default()], prompt(&delivery.text, width), hanging(Span::raw("  "), &fate, style, width)]
        .concat()
}
