//! Markdown as lines of a terminal. A link shows where it leads, and HTML stays text.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::text::{self, Lines, Spans, span};
use crate::theme::{ACCENT, PLAIN, QUIET, STRONG};

pub fn lines(source: &str, width: usize) -> Lines {
    let mut writer = Writer { width, ..Writer::default() };
    for event in Parser::new_ext(
        source,
        Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS | Options::ENABLE_STRIKETHROUGH,
    ) {
        writer.read(event);
    }
    writer.end_line();
    writer.lines
}

#[derive(Default)]
struct Writer {
    width: usize,
    lines: Lines,
    line: Spans,
    /// Of each open span.
    styles: Vec<Style>,
    /// For each open list, its next number.
    lists: Vec<Option<u64>>,
    /// The bullet or the number, until its item's first line is written.
    marker: String,
    quotes: usize,
    addresses: Vec<String>,
    is_in_code: bool,
    /// The rows of the table that is open, each with its cells.
    table: Vec<Vec<Spans>>,
}

impl Writer {
    fn read(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(code) if self.is_in_code => self.lines.extend(text::code(&code, ACCENT, self.width)),
            Event::Html(html) => self.lines.extend(text::paragraphs(&html, PLAIN, self.width)),
            Event::Text(words) | Event::InlineHtml(words) => self.add(&words, PLAIN),
            Event::Code(code) => self.add(&code, ACCENT),
            // Agents mean the line ends that they write.
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::TaskListMarker(is_done) => self.add(if is_done { "[x] " } else { "[ ] " }, PLAIN),
            Event::Rule => self.lines.push(Span::styled("─".repeat(self.width.min(20)), QUIET).into()),
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        if matches!(
            tag,
            Tag::Paragraph | Tag::Heading { .. } | Tag::CodeBlock(_) | Tag::List(_) | Tag::Table(_)
        ) {
            self.end_line();
            if self.lists.is_empty() && !self.lines.is_empty() {
                self.lines.push(Line::default());
            }
        }
        match tag {
            Tag::Emphasis => self.styles.push(PLAIN.italic()),
            Tag::Strong | Tag::Heading { .. } => self.styles.push(STRONG),
            Tag::Strikethrough => self.styles.push(PLAIN.crossed_out()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.addresses.push(dest_url.into_string())
            }
            Tag::TableHead | Tag::TableRow => self.table.push(Vec::new()),
            Tag::CodeBlock(_) => self.is_in_code = true,
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::List(first) => self.lists.push(first),
            Tag::Item => {
                self.marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => "• ".to_owned(),
                };
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        if matches!(tag, TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item) {
            self.end_line();
        }
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Heading(_) => {
                _ = self.styles.pop()
            }
            TagEnd::Link | TagEnd::Image => {
                let address = self.addresses.pop().unwrap_or_default();
                if self.line.last().is_none_or(|label| label.content != address) {
                    self.add(&format!(" ({address})"), QUIET);
                }
            }
            TagEnd::TableCell if let Some(row) = self.table.last_mut() => {
                row.push(std::mem::take(&mut self.line))
            }
            TagEnd::Table => self.end_table(),
            TagEnd::CodeBlock => self.is_in_code = false,
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            TagEnd::List(_) => _ = self.lists.pop(),
            _ => {}
        }
    }

    fn add(&mut self, words: &str, style: Style) {
        self.line.push(span(words, self.styles.iter().fold(style, |all, one| all.patch(*one))));
    }

    /// Its columns are lined up where the whole table fits. Otherwise each row wraps by itself.
    fn end_table(&mut self) {
        let rows = std::mem::take(&mut self.table);
        let width_of = |cell: &Spans| cell.iter().map(Span::width).sum::<usize>();
        let widest =
            |column: usize| rows.iter().filter_map(|row| row.get(column)).map(width_of).max().unwrap_or(0);
        let widths = Vec::from_iter((0..rows.first().map_or(0, Vec::len)).map(widest));
        let fits = widths.iter().map(|width| width + 3).sum::<usize>() <= self.width;
        for (place, row) in rows.iter().enumerate() {
            let mut gap = None;
            for (cell, width) in row.iter().zip(&widths) {
                self.line.extend(gap);
                let style = if place == 0 { STRONG } else { PLAIN };
                self.line.extend(cell.iter().map(|span| span.clone().patch_style(style)));
                let padding = " ".repeat(if fits { width - width_of(cell) } else { 0 });
                gap = Some(Span::styled(padding + " │ ", QUIET));
            }
            self.end_line();
        }
    }

    fn end_line(&mut self) {
        if self.line.is_empty() {
            return;
        }
        // Deeper lists and quotes would leave no room for their text.
        let lead = "│ ".repeat(self.quotes.min(2)) + &"  ".repeat(self.lists.len().saturating_sub(1).min(4));
        let marker = std::mem::take(&mut self.marker);
        let indent =
            " ".repeat(if marker.is_empty() { 2 * self.lists.len().min(1) } else { text::width_of(&marker) });
        let first = if marker.is_empty() { &indent } else { &marker };
        let margins = [first, &indent].map(|end| Span::raw(format!("{lead}{end}")));
        self.lines.extend(text::wrap(&std::mem::take(&mut self.line), margins, self.width));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_is_lined_up_where_it_fits() {
        let shown =
            |width| Vec::from_iter(lines("|a|b|\n|-|-|\n|long|2|", width).iter().map(Line::to_string));
        assert_eq!([shown(20), shown(9)], [["a    │ b", "long │ 2"], ["a │ b", "long │ 2"]]);
    }

    #[test]
    fn markup_goes_and_nothing_that_it_could_hide_does() {
        let source = "# Plan\n\n1. **Read** [it](https://a/b)\n   - deep <b>x</b>\n2. `run`\n\n<!-- unseen -->\n\n```\na\n```";
        let shown = Vec::from_iter(lines(source, 40).iter().map(Line::to_string)).join("\n");
        assert_eq!(
            shown,
            "Plan\n\n1. Read it (https://a/b)\n  • deep <b>x</b>\n2. run\n<!-- unseen -->\n\n  a"
        );
    }
}
