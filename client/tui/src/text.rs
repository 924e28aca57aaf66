//! Text made safe to show, and fitted to a width. Nothing is drawn that has not come through here.

use bullpen_dbus::is_unprintable;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;

pub type Lines = Vec<Line<'static>>;
pub type Spans = Vec<Span<'static>>;

/// A character that a terminal would obey becomes its picture, such as `␛`, or else `␦`.
pub fn clean(text: &str) -> String {
    let picture = |character: char| match character {
        ..' ' => char::from_u32('␀' as u32 + character as u32).unwrap_or('␦'),
        _ if is_unprintable(character) => '␦',
        _ => character,
    };
    text.replace('\t', "    ").chars().map(picture).collect()
}

pub fn span(text: &str, style: Style) -> Span<'static> {
    Span::styled(clean(text), style)
}

/// The same for text that is put on one line whatever it holds.
pub fn brief(text: &str, style: Style) -> Span<'static> {
    span(&text.replace(['\r', '\n'], " "), style)
}

pub fn width_of(text: &str) -> usize {
    Span::raw(text).width()
}

fn push(spans: &mut Spans, text: &str, style: Style) {
    match spans.last_mut() {
        Some(last) if last.style == style => last.content.to_mut().push_str(text),
        _ => spans.push(Span::styled(text.to_owned(), style)),
    }
}

/// One line, which ends in `…` if it had to be cut.
pub fn fit(spans: Spans, width: usize) -> Line<'static> {
    if spans.iter().map(Span::width).sum::<usize>() <= width {
        return spans.into();
    }
    let (mut kept, mut used) = (Spans::new(), 1);
    for span in spans.iter().take_while(|_| width > 0) {
        for grapheme in span.content.graphemes(true) {
            used += width_of(grapheme);
            if used > width {
                push(&mut kept, "…", span.style);
                return kept.into();
            }
            push(&mut kept, grapheme, span.style);
        }
    }
    kept.into()
}

/// One line of exactly this width, with `right` at its end.
pub fn spread(left: Spans, right: Spans, width: usize) -> Line<'static> {
    let right = fit(right, width / 2);
    let mut line = fit(left, width.saturating_sub(right.width() + usize::from(right.width() > 0)));
    line.push_span(" ".repeat(width.saturating_sub(line.width() + right.width())));
    line.extend(right);
    line
}

/// Lines that hold all of `spans`, broken between words where that is possible. The first line begins with
/// `margins[0]`, and each other with `margins[1]`.
pub fn wrap(spans: &[Span<'_>], margins: [Span<'static>; 2], width: usize) -> Lines {
    let [first, rest] = margins;
    let room = width.saturating_sub(first.width().max(rest.width())).max(2);
    let (mut lines, mut line, mut used) = (Lines::new(), vec![first], 0);
    for span in spans {
        for word in span.content.split_inclusive(' ') {
            let length = width_of(word.trim_end_matches(' '));
            let mut starts_line = used + length > room && length <= room && length > 0;
            for grapheme in word.graphemes(true) {
                let step = width_of(grapheme);
                if used + step > room && grapheme == " " {
                    continue;
                }
                if std::mem::take(&mut starts_line) || used + step > room {
                    lines.push(std::mem::replace(&mut line, vec![rest.clone()]).into());
                    used = 0;
                }
                push(&mut line, grapheme, span.style);
                used += step;
            }
        }
    }
    lines.push(line.into());
    lines
}

/// Text of any number of lines. Only the first begins with `margin`, and the others are indented as far.
pub fn hanging(margin: Span<'static>, text: &str, style: Style, width: usize) -> Lines {
    let indent = Span::raw(" ".repeat(margin.width()));
    let margins = std::iter::once(margin).chain(std::iter::repeat(indent.clone()));
    let lines = text.lines().zip(margins);
    lines.flat_map(|(line, margin)| wrap(&[span(line, style)], [margin, indent.clone()], width)).collect()
}

pub fn paragraphs(text: &str, style: Style, width: usize) -> Lines {
    hanging(Span::raw(""), text, style, width)
}

/// Text in which a line's end matters, as in a command. A line that only goes on begins with `↪`.
pub fn code(text: &str, style: Style, width: usize) -> Lines {
    let margins = || [Span::raw("  "), Span::styled("↪ ", crate::theme::QUIET)];
    text.lines().flat_map(|line| wrap(&[span(line, style)], margins(), width)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_shown_whole_within_its_width_and_with_no_control_character() {
        let pieces =
            ["a", "word", " ", "  ", "\t", "\n", "春夏", "e\u{301}", "👩‍💻", "\x1b[2J", "\u{9b}", "\u{202e}"];
        let visible = |text: &str| text.replace([' ', '\n', '\t'], "");
        for seed in 0..2000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..random.usize(..60)).map(|_| *random.choice(&pieces).unwrap()).collect();
            let width = random.usize(4..50);
            let lines = hanging(Span::raw("  "), &text, Style::new(), width);
            let shown = String::from_iter(lines.iter().map(Line::to_string));
            assert_eq!(visible(&shown), clean(&visible(&text)), "seed {seed}");
            let row = spread(vec![brief(&text, Style::new())], vec![brief(&text, Style::new())], width);
            assert_eq!(row.width(), width, "seed {seed}");
            assert!(lines.iter().all(|line| line.width() <= width), "seed {seed}");
            assert!(!(shown + &row.to_string()).contains(is_unprintable), "seed {seed}");
        }
    }
}
