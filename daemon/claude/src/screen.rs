//! What Claude Code tells only on its screen.

use bullpen_agent::discovery::{Keys, RelayedDialog};
use bullpen_agent::prompt::Answer;
use bullpen_core::{Call, Retry, WaitKind, one_line};

const FOCUS: char = '❯';
const DOWN: &str = "\x1b[B";
/// What follows "No" while the dialog waits for a reason to be typed.
const REASON_HINT: &str = "and tell Claude what to do differently";

/// Reads `✻ 429 Rate limited · retrying in 2s · attempt 4/10`.
pub fn retry(screen: &str) -> Option<Retry> {
    screen.lines().rev().find_map(|line| {
        let parts = Vec::from_iter(line.split(" · ").map(str::trim));
        let [reason @ .., pause, count] = &parts[..] else { return None };
        let (attempt, most) = count.strip_prefix("attempt ")?.split_once('/')?;
        let reason = reason.join(" · ");
        let reason = reason.trim_start_matches(|c: char| !c.is_alphanumeric());
        pause.to_lowercase().starts_with("retrying").then_some(Retry {
            attempt: attempt.parse().ok()?,
            most: most.parse().ok(),
            reason: (!reason.is_empty()).then(|| reason.to_owned()),
        })
    })
}

/// The dialog's heading ends in `· from the alice agent`.
pub fn relayed_dialog(screen: &str) -> Option<RelayedDialog> {
    let (call, _) = dialog(screen)?;
    let heading = one_line(call);
    let (title, rest) = heading.split_once(" · from the ")?;
    let teammate = rest.split_once(" agent")?.0.to_owned();
    let lines =
        Vec::from_iter(call.trim().lines().map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end()));
    // A command stands between two dashed rules, and a file's name above the first.
    let blocks = Vec::from_iter(lines.split(|line| line.starts_with('╌')).map(|block| block.join("\n")));
    let (tool, target) = match title.strip_suffix(" command") {
        Some(tool) => (tool, blocks.get(1).map_or("", String::as_str)),
        None => (title, blocks[0].lines().next_back().unwrap_or_default()),
    };
    let call = Call::new(tool, &target.replace('\n', " ⏎ "), WaitKind::Permission);
    Some(RelayedDialog { teammate, call, text: blocks.join("\n\n") })
}

/// "Yes" and "No" are chosen by their numbers. A reason is typed into "No", once that has the focus.
pub fn keys_for(screen: &str, answer: &Answer) -> Option<Keys> {
    let (_, choices) = dialog(screen)?;
    let choices = Vec::from_iter(choices.lines().filter_map(Choice::read));
    let step = |text: &str| Keys { text: text.to_owned(), are_last: false };
    let last = |text: &str| Keys { text: text.to_owned(), are_last: true };
    match answer {
        Answer::Allow => choices.iter().find(|choice| choice.label == "Yes").map(|yes| last(yes.number)),
        Answer::Deny(reason) => {
            let no =
                choices.iter().rfind(|choice| choice.label == "No" || choice.label.starts_with("No,"))?;
            Some(match no.label.strip_prefix("No,").map(str::trim) {
                None if reason.trim().is_empty() => last(no.number),
                _ if !no.has_focus => step(DOWN),
                None => step("\t"),
                Some(typed) if REASON_HINT.starts_with(typed) => step(&one_line(reason)),
                Some(_) => last("\r"),
            })
        }
        Answer::Always | Answer::Choices(_) => None,
    }
}

/// The call and the choices of the dialog at the bottom of the screen, which begins under a solid rule.
fn dialog(screen: &str) -> Option<(&str, &str)> {
    let (above, choices) = screen.rsplit_once("\n Do you want to ")?;
    let (_, call) = above.rsplit_once("\n───")?;
    choices.to_lowercase().contains("esc to").then_some((call.trim_start_matches('─'), choices))
}

struct Choice<'a> {
    number: &'a str,
    label: &'a str,
    has_focus: bool,
}

impl<'a> Choice<'a> {
    fn read(line: &'a str) -> Option<Self> {
        let (number, label) = line.trim_start_matches([' ', FOCUS]).split_once(". ")?;
        number.parse::<u8>().ok()?;
        Some(Self { number, label: label.trim(), has_focus: line.trim_start().starts_with(FOCUS) })
    }
}
