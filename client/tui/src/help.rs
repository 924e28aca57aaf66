//! What `?` shows.

use ratatui::text::{Line, Span};

use crate::text::{Lines, hanging, span};
use crate::theme::{PLAIN, STRONG};

type Chapter = (&'static str, &'static [(&'static str, &'static str)]);

const LIST: &[Chapter] = &[
    (
        "Answer",
        &[
            ("y", "Allow, or approve"),
            ("A", "Always allow"),
            ("n", "Deny, with a reason"),
            ("a 1-9", "Answer a question"),
            ("Tab", "Go to the next who needs you"),
        ],
    ),
    (
        "Work",
        &[
            ("c", "Start new work"),
            ("r", "Reply"),
            ("i", "Interrupt the turn"),
            ("R", "Retry after an error, or resend"),
            ("s", "Mark as seen or unseen; end a snooze"),
            ("z", "Snooze for an hour"),
            ("Enter", "Go to its terminal or tmux pane"),
            ("t", "Open a chat in a terminal"),
        ],
    ),
    (
        "Review",
        &[
            ("d", "Read its changes, and comment"),
            ("m", "Merge its worktree"),
            ("o", "Show the output of its check"),
            ("H", "Hand a failed merge back"),
            ("X", "Discard its work"),
            ("u", "Undo a merge, discard or revert"),
        ],
    ),
    (
        "Move",
        &[
            ("j k", "Select; so do ↓ ↑, g and G"),
            ("Space b", "Scroll; so do PgDn PgUp, J K"),
            ("f", "Hide or show the list"),
            ("/", "Search names and all that was said"),
            ("S", "Start a daemon that is stopped"),
            ("q", "Quit; the agents go on"),
        ],
    ),
];

const DIFF: &[Chapter] = &[
    (
        "Review",
        &[
            ("c", "Comment on this line"),
            ("S", "Send the comments"),
            ("D", "Mark all as reviewed"),
            ("v", "Mark this file as viewed"),
            ("x", "Remove a comment; revert a hunk or a file"),
            ("m", "Merge the worktree"),
            ("o", "Show the output of its check"),
            ("H", "Hand a failed merge back"),
            ("X", "Discard the work"),
            ("u", "Undo a merge, discard or revert"),
        ],
    ),
    (
        "Move",
        &[
            ("j k", "Line; so do ↓ ↑, g and G"),
            ("Space b", "Page; so do PgDn PgUp"),
            ("n N", "Next or previous change"),
            ("] [", "Next or previous file"),
            ("Enter", "Fold a file, show more lines, or edit a comment"),
            ("w", "Since your review, the last turn, or the start"),
            ("Tab", "Go to whoever needs you most"),
            ("Esc", "Back to the list"),
        ],
    ),
];

pub fn lines(is_in_diff: bool, width: usize) -> Lines {
    let mut lines = Lines::new();
    for (title, keys) in if is_in_diff { DIFF } else { LIST } {
        lines.push(span(title, STRONG.underlined()).into());
        for (key, effect) in *keys {
            lines.extend(hanging(Span::styled(format!("{key:8}"), STRONG), effect, PLAIN, width));
        }
        lines.push(Line::default());
    }
    lines.pop();
    lines
}
