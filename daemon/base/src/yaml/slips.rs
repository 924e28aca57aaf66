//! From the reader's error to the slip that most likely led to it. The kind of the error and the user's own
//! lines decide, and never the reader's wording.

use bullpen_core::one_line;
use serde_saphyr::granit_parser::ErrorKind;
use serde_saphyr::{Error, ExternalMessageSource, MessageFormatter, UserMessageFormatter};

use super::{MOST_NESTING, Mistake};

pub const TAKEN_FOR_COMMENT: &str = "a value that begins with # needs quotes, or YAML takes it for a comment";
const ODD_INDENT: &str = "this line is indented with a tab or a special space; YAML takes only plain spaces";

/// `wrong_kind` is the mistake if the text itself shows no slip.
pub fn explain(text: &str, error: &Error, wrong_kind: Option<Mistake>) -> Mistake {
    let line = error.location().map_or(0, |location| location.line() as u32);
    let syntax = match error {
        Error::ExternalMessage { source, .. } if let ExternalMessageSource::Parser(scan) = &**source => {
            Some(scan.kind())
        }
        _ => None,
    };
    let is_too_deep = matches!(error.budget_breach(), Some(serde_saphyr::budget::BudgetBreach::Depth { .. }));
    if is_too_deep || matches!(syntax, Some(ErrorKind::RecursionLimitExceeded)) {
        return Mistake::new(0, format!("it is nested more than {MOST_NESTING} deep"));
    }
    if error.budget_breach().is_some() {
        return Mistake::new(0, "it is past the limit on its values, anchors and aliases");
    }
    if let Some(slip) = slip_near(text, line).or(wrong_kind) {
        return slip;
    }
    // A plain value may go on in the next line, and the scanner then names the line where it began.
    if syntax.is_some() && text.lines().nth(line as usize).is_some_and(is_oddly_indented) {
        return Mistake::new(line + 1, ODD_INDENT);
    }
    let hidden_brace = line_where(text, hides_a_brace);
    if syntax.is_some() && (1..=line).contains(&hidden_brace) {
        return Mistake::new(hidden_brace, TAKEN_FOR_COMMENT);
    }
    if matches!(syntax, Some(ErrorKind::MappingValueNotAllowed | ErrorKind::InvalidColonPlacement)) {
        return Mistake::new(
            line,
            "a value with a colon in it needs quotes; or else this line is indented too far",
        );
    }
    match error {
        Error::MultipleDocuments { .. } => {
            let markers = (1..).zip(text.lines()).filter(|(_, written)| written.starts_with("---"));
            let last = markers.last().map_or(line, |(line, _)| line);
            Mistake::new(last, "this --- begins a second document; remove it")
        }
        _ => Mistake::new(line, one_line(&UserMessageFormatter.format_message(error))),
    }
}

/// A slip that shows in the text itself, at the line where the reader has stopped or before it.
fn slip_near(text: &str, stopped_at: u32) -> Option<Mistake> {
    let written = |line: u32| text.lines().nth(line.checked_sub(1)? as usize);
    // The reader may take the next line for more of a value, and stumble only there.
    for line in [stopped_at, stopped_at.saturating_sub(1)] {
        if written(line).is_some_and(has_special_space) {
            return Some(Mistake::new(
                line,
                "a colon needs a plain space after it, and this is a special one",
            ));
        }
        if written(line).is_some_and(lacks_space) {
            return Some(Mistake::new(line, "a colon needs a space after it"));
        }
    }
    let last = written(stopped_at)?;
    if is_oddly_indented(last) {
        return Some(Mistake::new(stopped_at, ODD_INDENT));
    }
    if last.starts_with("```") {
        return Some(Mistake::new(stopped_at, "this line is Markdown's, and not YAML; remove it"));
    }
    let long_dash = line_where(text, |line| line.trim_start().starts_with(['–', '—']));
    if (1..=stopped_at).contains(&long_dash) {
        return Some(Mistake::new(
            long_dash,
            "an item of a list starts with a plain hyphen, and this is a long dash",
        ));
    }
    None
}

/// What stands before `: #word`. With a space after the `#`, a comment was meant.
pub fn before_bare_hash(line: &str) -> Option<&str> {
    let (before, after) = line.split_once(" #")?;
    before.trim_end().strip_suffix(':').filter(|_| after.starts_with(char::is_alphanumeric))
}

fn is_oddly_indented(line: &str) -> bool {
    line.trim_start_matches(' ').starts_with(char::is_whitespace)
}

fn hides_a_brace(line: &str) -> bool {
    before_bare_hash(line).is_some_and(|before| line[before.len()..].contains('}'))
}

fn line_where(text: &str, is_wanted: impl Fn(&str) -> bool) -> u32 {
    text.lines().position(is_wanted).map_or(0, |place| place as u32 + 1)
}

/// Text that is copied from a web page may have a no-break space after a key.
fn has_special_space(line: &str) -> bool {
    line.split_once(':')
        .is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_whitespace() && !c.is_ascii()))
}

/// To YAML, `key:value` is one word.
fn lacks_space(line: &str) -> bool {
    line.trim_start_matches([' ', '-']).split_once(':').is_some_and(|(key, rest)| {
        key.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
            && rest.starts_with(|c: char| !c.is_whitespace())
            && !rest.starts_with("//")
    })
}
