//! The lines of a request: all that it asks, with nothing cut.

use bullpen_dbus::diff::changed_words;
use bullpen_dbus::{DetailFormat, Question, Request, RequestKind, Snapshot};
use bullpen_model::request::{caveat, title};
use bullpen_model::words;
use ratatui::text::{Line, Span};

use super::markdown;
use crate::text::{self, Lines, hanging, paragraphs, span};
use crate::theme::{BAD, GOOD, PLAIN, QUIET, STRONG, URGENT};

/// The first of its [`lines`], which end with what is asked.
pub fn essence(request: &Request, count: usize, snapshot: &Snapshot, width: usize) -> Lines {
    let place = if count > 1 { format!(" (1 of {count})") } else { String::new() };
    let heading = format!(" {}{place}", title(request, snapshot));
    let mut lines = hanging(Span::styled(" ! ", URGENT), &heading, STRONG, width);
    lines.extend(hanging(Span::styled("Warning: ", BAD.bold()), &request.reason, PLAIN, width));
    if request.session.is_empty() && request.kind != RequestKind::Commands {
        lines.extend(paragraphs(&request.summary, PLAIN, width));
    }
    let questions = request.parsed_questions();
    if questions.is_empty() || request.kind == RequestKind::Elicitation {
        lines.extend(detail(request, width));
    }
    for question in &questions {
        lines.extend(of_question(question, width));
    }
    lines
}

/// `count` is how many requests its asker has.
pub fn lines(request: &Request, count: usize, snapshot: &Snapshot, width: usize) -> Lines {
    let mut lines = essence(request, count, snapshot, width);
    for note in request.notes.lines().chain(caveat(request)) {
        lines.extend(paragraphs(note.strip_prefix("description: ").unwrap_or(note), QUIET, width));
    }
    if !request.always.is_empty() && request.kind != RequestKind::Plan {
        lines.extend(paragraphs(&format!("Always: {}.", request.always), QUIET, width));
    }
    lines
}

fn detail(request: &Request, width: usize) -> Lines {
    match request.format {
        DetailFormat::Markdown => markdown::lines(&request.detail, width),
        DetailFormat::Diff => diff(&request.detail, width),
        DetailFormat::Command => text::code(&request.detail, STRONG, width),
        DetailFormat::Text | DetailFormat::Unknown => text::code(&request.detail, PLAIN, width),
    }
}

fn diff(patch: &str, width: usize) -> Lines {
    let of_line = |line: &str| match line.split_at_checked(1) {
        Some((sign @ ("+" | "-" | " "), code)) => changed_line(String::new(), sign, code, None, width),
        _ => paragraphs(line, QUIET, width),
    };
    patch.lines().flat_map(of_line).collect()
}

/// One line of a diff. The words in which it differs from its `partner` on the other side are marked.
pub fn changed_line(number: String, sign: &str, code: &str, partner: Option<&str>, width: usize) -> Lines {
    let style = match sign {
        "+" => GOOD,
        "-" => BAD,
        _ => PLAIN,
    };
    let [marks, _] = partner.map(|partner| changed_words(code, partner)).unwrap_or_default();
    let (mut spans, mut done) = (Vec::new(), 0);
    for mark in marks {
        spans.extend([
            span(&code[done..mark.start], style),
            span(&code[mark.clone()], style.bold().underlined()),
        ]);
        done = mark.end;
    }
    spans.push(span(&code[done..], style));
    let mut lines =
        text::wrap(&spans, [Span::raw(""), Span::raw("")], width.saturating_sub(number.len() + 2));
    let blank = " ".repeat(number.len());
    for (place, line) in lines.iter_mut().enumerate() {
        let (number, sign) = if place == 0 { (&number, sign) } else { (&blank, "↪") };
        line.spans
            .splice(0..0, [Span::styled(number.clone(), QUIET), Span::styled(format!("{sign} "), style)]);
    }
    lines
}

fn of_question(question: &Question, width: usize) -> Lines {
    let mut lines = vec![Line::default()];
    lines.extend(paragraphs(&question.text, PLAIN, width));
    for (place, option) in question.options.iter().enumerate() {
        let text = words::joined([&option.label, &option.description]);
        lines.extend(hanging(
            Span::styled(format!("{} ", option_key(question, place)), STRONG),
            &text,
            PLAIN,
            width,
        ));
    }
    lines
}

/// The digit that picks an option, or a dash if none does.
pub fn option_key(question: &Question, place: usize) -> char {
    char::from_digit(place as u32 + 1, 10).filter(|_| question.is_numbered()).unwrap_or('-')
}
