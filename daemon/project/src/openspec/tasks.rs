//! The checkboxes in a change's files. As in OpenSpec, each counts wherever it stands, even in a code block.

use std::collections::HashSet;

use bullpen_core::{Focus, one_line};
use bullpen_dbus::project::{PlannedKind, PlannedTask};

#[rustfmt::skip]
const KINDS: [(PlannedKind, &[&str]); 3] = [
    (PlannedKind::Validation, &["test", "tests", "testing", "verify", "verification", "validate", "validation", "check", "confirm", "review", "qa"]),
    (PlannedKind::Documentation, &["document", "documentation", "docs", "readme", "changelog"]),
    (PlannedKind::Planning, &["plan", "planning", "design", "research", "investigate", "explore", "decide", "spike"]),
];
/// A task has one of these kinds only if it is marked so.
const MARKED_KINDS: [PlannedKind; 4] =
    [PlannedKind::Story, PlannedKind::Spike, PlannedKind::Lab, PlannedKind::Hack];
const MARKS: [(&str, &str); 9] = [
    ("[", "]"),
    ("(", ")"),
    ("**", "**"),
    ("*", "*"),
    ("_", "_"),
    ("`", "`"),
    ("", ":"),
    ("", " — "),
    ("", " - "),
];
/// After one of these, the next words say what is made.
const MAKING_VERBS: [&str; 4] = ["add", "write", "update", "run"];

/// A task's id is the number that it starts with. One with none, or with an earlier task's, has `n` and its place.
pub fn parse(texts: &[String]) -> Vec<PlannedTask> {
    let (mut tasks, mut ids) = (Vec::new(), HashSet::new());
    for text in texts {
        let mut section = None;
        let mut lines = text.split('\n').peekable();
        while let Some(line) = lines.next().map(trim_start) {
            if line.starts_with('#') {
                section = kind_among(&words(line));
            } else if let Some((done, description)) = checkbox(line) {
                let (id, start) = match numbered(description) {
                    Some((id, label)) if ids.insert(id) => (id.to_owned(), label),
                    _ => (format!("{}{}", Focus::BY_PLACE, tasks.len() + 1), description),
                };
                // The id may have taken the opening of bold text with it.
                let is_cut_open = description.starts_with("**") && start.matches("**").count() % 2 == 1;
                let mut label = start.replacen("**", "", is_cut_open.into());
                while let Some(more) = lines.next_if(|next| goes_on(next)) {
                    label += more;
                }
                let kind = marked_kind(&label)
                    .or_else(|| kind(&label))
                    .or(section)
                    .unwrap_or(PlannedKind::Implementation);
                tasks.push(PlannedTask { id, label: one_line(&label), kind, done });
            }
        }
    }
    tasks
}

/// Whether a task stands after a CR that no LF follows, where OpenSpec does not see it.
pub fn has_hidden_by_returns(text: &str) -> bool {
    text.split('\n')
        .flat_map(|line| line.split('\r').skip(1))
        .any(|line| checkbox(trim_start(line)).is_some())
}

/// Whether it is the rest of a wrapped task.
fn goes_on(line: &str) -> bool {
    line.starts_with([' ', '\t']) && trim_start(line).starts_with(char::is_alphabetic)
}

fn trim_start(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}

/// Any list item with at most one character in its box, unless that is the text of a link.
fn checkbox(line: &str) -> Option<(bool, &str)> {
    let after_digits = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let item = match line.len() - after_digits.len() {
        0 => line.strip_prefix(['-', '*', '+'])?,
        1..=9 => after_digits.strip_prefix(['.', ')'])?,
        _ => return None,
    };
    let (inside, rest) = trim_start(item).strip_prefix('[')?.split_once(']')?;
    let mark = inside.trim();
    let is_blank = mark.is_empty() && !inside.is_empty();
    let is_box = is_blank || mark.encode_utf16().count() <= 1 && !rest.starts_with(['(', '[']);
    is_box.then(|| (mark.eq_ignore_ascii_case("x"), rest.trim()))
}

/// `1.2 Text`, `**1.2** Text`, `3. Text` or `T004: Text`.
fn numbered(description: &str) -> Option<(&str, &str)> {
    let (first, rest) = description.split_once(char::is_whitespace).unwrap_or((description, ""));
    let id = first.trim_matches(['*', '`', '.', ':', ')']);
    let number = id.strip_prefix(|c: char| c.is_ascii_uppercase()).unwrap_or(id);
    let is_part = |part: &str| {
        let digits = part.strip_suffix(|c: char| c.is_ascii_lowercase() && id.contains('.')).unwrap_or(part);
        (1..=9).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    (id.len() <= 32 && number.split('.').all(is_part)).then_some((id, rest))
}

/// `Story: Text`, `[Spike] Text`, `**Lab** Text` or `Text (Hack)`. The plain word is no mark, as in "Lab results page".
fn marked_kind(label: &str) -> Option<PlannedKind> {
    let label = label.trim().to_lowercase();
    MARKED_KINDS.into_iter().filter(|kind| label.contains(kind.as_str())).find(|kind| {
        let marks = MARKS.map(|(open, close)| format!("{open}{kind}{close}"));
        marks.iter().any(|mark| {
            [&*label, label.trim_start_matches('*')].iter().any(|start| start.starts_with(mark))
                || mark.starts_with(['[', '(']) && label.ends_with(mark)
        })
    })
}

fn kind(label: &str) -> Option<PlannedKind> {
    let words = words(label);
    let telling = if MAKING_VERBS.contains(&&**words.first()?) { 3 } else { 1 };
    kind_among(&words[..telling.min(words.len())])
}

fn kind_among(words: &[String]) -> Option<PlannedKind> {
    KINDS
        .iter()
        .find(|(_, telling)| words.iter().any(|word| telling.contains(&&**word)))
        .map(|(kind, _)| *kind)
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .take(8)
        .map(str::to_lowercase)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn each_task_has_an_id_of_its_own_a_label_and_a_kind() {
        let text = "\u{feff}- [x] 1.1 Create\tgreeting\r\n  * [ ] **1.1.2a** Add unit tests\n- [ ] 1.1 Again\n\
            ## 2. Docs\n1. [~] 2FA in the guide\n+ [ X ] T004: Verify links\n- [A](link)\n- [WIP] not one\n";
        let found =
            parse(&[text.to_owned(), "- [ ] Design\r\n  it\n  - A note\n- [ ] **4.1 Bold** text".to_owned()]);
        let found =
            Vec::from_iter(found.iter().map(|task| (&*task.id, &*task.label, task.kind.as_str(), task.done)));
        let wanted = [
            ("1.1", "Create greeting", "implementation", true),
            ("1.1.2a", "Add unit tests", "validation", false),
            ("n3", "1.1 Again", "implementation", false),
            ("n4", "2FA in the guide", "documentation", false),
            ("T004", "Verify links", "validation", true),
            ("n6", "Design it", "planning", false),
            ("4.1", "Bold text", "implementation", false),
        ];
        assert_eq!(found, wanted);
    }

    #[test]
    fn a_mark_gives_its_kind_and_a_plain_word_does_not() {
        for (task, wanted) in [
            ("1.1 Story: Test the checkout", "story"),
            ("1.1 [Spike] Try a queue", "spike"),
            ("**1.1 Lab:** Measure it", "lab"),
            ("1.1 **Lab:** Measure it", "lab"),
            ("1.1 **Story** Sign in", "story"),
            ("1.1 **[Hack]** Patch it", "hack"),
            ("1.1 HACK — Patch it", "hack"),
            ("Patch it (hack)", "hack"),
            ("1.1 Lab results page", "implementation"),
            ("1.1 Show the story: all of it", "implementation"),
        ] {
            assert_eq!(parse(&[format!("- [ ] {task}")])[0].kind.as_str(), wanted, "{task}");
        }
    }
}
