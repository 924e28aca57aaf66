//! Markdown as a list of blocks. Every character of the source is escaped on its way into Pango
//! markup, HTML too, so the only tags are those written here.

use gtk::glib::markup_escape_text as escaped;
use pulldown_cmark::{Alignment, CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Deeper lists and quotes are not indented further.
const DEEPEST: usize = 6;

#[derive(Debug, Clone, PartialEq)]
pub struct Block {
    pub content: Content,
    /// How many lists it is in, and the bullet or number if it begins an item.
    pub depth: usize,
    pub marker: String,
    pub quoted: bool,
}

/// Code is plain text, and all else is markup.
#[derive(Debug, Clone, PartialEq)]
pub enum Content {
    Paragraph(String),
    Heading(u8, String),
    /// The text, and the word after its fence.
    Code(String, String),
    /// The first row is the head. Each column has an alignment.
    Table(Vec<Vec<String>>, Vec<Alignment>),
    Rule,
}

pub fn blocks(source: &str) -> Vec<Block> {
    let mut reader = Reader::default();
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    Parser::new_ext(source, options).for_each(|event| reader.read(event));
    reader.end_paragraph();
    reader.blocks
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    text: String,
    /// What closes each open span.
    spans: Vec<&'static str>,
    /// For each open list, its next number.
    lists: Vec<Option<u64>>,
    marker: String,
    quotes: usize,
    /// The language of the code block that is open.
    code: Option<String>,
    table: Vec<Vec<String>>,
    alignments: Vec<Alignment>,
}

impl Reader {
    fn read(&mut self, event: Event<'_>) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) if self.code.is_some() => self.text += &text,
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.text += &escaped(&text),
            Event::Code(code) => {
                self.text += &format!(
                    r##"<span face="monospace" size="92%" bgcolor="#888" bgalpha="18%">{}</span>"##,
                    escaped(&code)
                );
            }
            // Claude Code shows a reply's lines as they are written.
            Event::SoftBreak | Event::HardBreak => self.text.push('\n'),
            Event::TaskListMarker(done) => self.marker = if done { "☑" } else { "☐" }.to_owned(),
            Event::Rule => {
                self.end_paragraph();
                self.push(Content::Rule);
            }
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {}
        }
    }

    fn start(&mut self, tag: Tag<'_>) {
        match tag {
            Tag::Emphasis => self.open("<i>", "</i>"),
            Tag::Strong => self.open("<b>", "</b>"),
            Tag::Strikethrough => self.open("<s>", "</s>"),
            Tag::Link { dest_url: address, .. } | Tag::Image { dest_url: address, .. } => {
                // A click must not start whichever program a `file:` or another scheme names.
                let is_web = address.starts_with("https://") || address.starts_with("http://");
                if is_web && !self.spans.contains(&"</a>") {
                    // The tooltip is markup in its turn, and shows where the link really leads.
                    let address = escaped(&address);
                    self.open(&format!(r#"<a href="{address}" title="{}">"#, escaped(&address)), "</a>");
                } else {
                    self.open("", "");
                }
            }
            Tag::TableHead | Tag::TableRow => self.table.push(Vec::new()),
            Tag::TableCell => {}
            block => {
                // An item of a tight list has its text outside any paragraph.
                self.end_paragraph();
                match block {
                    Tag::CodeBlock(CodeBlockKind::Fenced(fence)) => {
                        self.code = Some(fence.split([' ', ',', ':']).next().unwrap_or_default().to_owned());
                    }
                    Tag::CodeBlock(CodeBlockKind::Indented) => self.code = Some(String::new()),
                    Tag::Table(alignments) => self.alignments = alignments,
                    Tag::BlockQuote(_) => self.quotes += 1,
                    Tag::List(first) => self.lists.push(first),
                    Tag::Item => self.marker = self.next_marker(),
                    _ => {}
                }
            }
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough | TagEnd::Link | TagEnd::Image => {
                self.text += self.spans.pop().unwrap_or_default();
            }
            TagEnd::Heading(level) => {
                let text = self.take_text();
                self.push(Content::Heading(level as u8, text));
            }
            TagEnd::CodeBlock => {
                let (code, language) = (self.take_text(), self.code.take().unwrap_or_default());
                self.push(Content::Code(code, language));
            }
            TagEnd::TableCell => {
                let cell = self.take_text();
                self.table.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
            }
            TagEnd::Table => {
                let rows = std::mem::take(&mut self.table);
                self.push(Content::Table(rows, self.alignments.clone()));
            }
            block => {
                self.end_paragraph();
                match block {
                    TagEnd::BlockQuote(_) => self.quotes -= 1,
                    TagEnd::List(_) => drop(self.lists.pop()),
                    TagEnd::Item => self.marker.clear(),
                    _ => {}
                }
            }
        }
    }

    fn open(&mut self, opening: &str, closing: &'static str) {
        self.text += opening;
        self.spans.push(closing);
    }

    fn next_marker(&mut self) -> String {
        let Some(Some(number)) = self.lists.last_mut() else { return "•".to_owned() };
        *number += 1;
        format!("{}.", *number - 1)
    }

    fn take_text(&mut self) -> String {
        std::mem::take(&mut self.text).trim_end().to_owned()
    }

    fn end_paragraph(&mut self) {
        let text = self.take_text();
        if !text.is_empty() {
            self.push(Content::Paragraph(text));
        }
    }

    fn push(&mut self, content: Content) {
        let marker = std::mem::take(&mut self.marker);
        self.blocks.push(Block {
            content,
            depth: self.lists.len().min(DEEPEST),
            marker,
            quoted: self.quotes > 0,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::Content::{Code, Heading, Paragraph, Table};
    use super::*;

    fn contents(source: &str) -> Vec<Content> {
        blocks(source).into_iter().map(|block| block.content).collect()
    }

    #[test]
    fn blocks_keep_their_kind() {
        assert_eq!(
            contents("## A *b*\n\n```rs\nx < y\n```\n|h|\n|-:|\n|**c**|"),
            [
                Heading(2, "A <i>b</i>".into()),
                Code("x < y".into(), "rs".into()),
                Table(vec![vec!["h".into()], vec!["<b>c</b>".into()]], vec![Alignment::Right])
            ]
        );
    }

    #[test]
    fn lists_are_numbered_and_nested() {
        let items = blocks("3. a\n   - [x] b\n\n   more\n4. c\n\n> d");
        let shapes: Vec<_> = items.iter().map(|item| (item.depth, &*item.marker, item.quoted)).collect();
        assert_eq!(
            shapes,
            [(1, "3.", false), (2, "☑", false), (1, "", false), (1, "4.", false), (0, "", true)]
        );
    }

    #[test]
    fn html_stays_text_and_only_web_addresses_are_links() {
        assert_eq!(
            contents("a <b>x</b> [y](file:///bin/sh) [z](https://a/?b&c)"),
            [Paragraph(
                r#"a &lt;b&gt;x&lt;/b&gt; y <a href="https://a/?b&amp;c" title="https://a/?b&amp;amp;c">z</a>"#.into()
            )]
        );
    }

    #[test]
    fn any_source_gives_markup_that_pango_reads() {
        let pieces = [
            "*", "**", "~~", "`", "```", "\n", "\n\n", "- ", "1. ", "> ", "# ", "|", "|-|", "[", "![",
            "](x)", "<i>", "&", "&#1;", "\x1b", " ", "a",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let source: String = (0..rng.usize(..24)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            for content in contents(&source) {
                let texts = match content {
                    Paragraph(text) | Heading(_, text) => vec![text],
                    Table(rows, _) => rows.concat(),
                    Code(..) | Content::Rule => Vec::new(),
                };
                for text in texts {
                    assert!(gtk::pango::parse_markup(&text, '\0').is_ok(), "{source:?} gave {text:?}");
                }
            }
        }
    }
}
