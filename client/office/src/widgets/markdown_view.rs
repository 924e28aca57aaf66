//! A reply's Markdown, as widgets.

use adw::prelude::*;
use pulldown_cmark::Alignment;

use crate::markdown::{self, Block, Content};
use crate::widgets::code::CodeBlock;
use crate::widgets::parts;
use crate::widgets::roomy::Roomy;

const INDENT: i32 = 18;
/// A table scrolls sideways rather than wrap a cell at fewer characters.
const LEAST_CELL: i32 = 22;

pub struct MarkdownView {
    pub widget: gtk::Box,
    blocks: Vec<Shown>,
    /// The last block is code that may still grow, and so has no colours yet.
    is_open: bool,
}

struct Shown {
    block: Block,
    row: gtk::Box,
    code: Option<CodeBlock>,
}

impl MarkdownView {
    pub fn new(source: &str) -> Self {
        let mut view = Self { widget: parts::column(0, &[]), blocks: Vec::new(), is_open: false };
        view.widget.add_css_class("markdown");
        view.set(source);
        view
    }

    pub fn set(&mut self, source: &str) {
        self.show(source, false);
    }

    /// For a text that is still being written.
    pub fn grow(&mut self, source: &str) {
        self.show(source, true);
    }

    /// The blocks at the start that are as they were keep their widgets, so a growing text is cheap.
    fn show(&mut self, source: &str, is_growing: bool) {
        let blocks = markdown::blocks(source);
        let (count, open) = (blocks.len(), self.blocks.len().checked_sub(1).filter(|_| self.is_open));
        self.is_open = is_growing && matches!(blocks.last(), Some(Block { content: Content::Code(..), .. }));
        for (place, block) in blocks.into_iter().enumerate() {
            let is_open = self.is_open && place + 1 == count;
            match (self.blocks.get_mut(place), &block.content) {
                (Some(shown @ Shown { code: Some(_), .. }), Content::Code(text, language))
                    if open == Some(place) =>
                {
                    shown.code.iter().for_each(|code| code.set(text, if is_open { "" } else { language }));
                    shown.block = block;
                }
                (Some(shown), _) if shown.block == block => {}
                _ => {
                    self.keep(place);
                    let shown = Shown::new(block, is_open);
                    self.widget.append(&shown.row);
                    self.blocks.push(shown);
                }
            }
        }
        self.keep(count);
    }

    fn keep(&mut self, count: usize) {
        self.blocks.drain(count..).for_each(|old| self.widget.remove(&old.row));
    }
}

impl Shown {
    fn new(block: Block, is_open: bool) -> Self {
        let mut code = None;
        let content: gtk::Widget = match &block.content {
            Content::Paragraph(markup) => marked_up(markup, &[]).upcast(),
            Content::Heading(level, markup) => {
                marked_up(markup, &[if *level <= 2 { "title-4" } else { "heading" }]).upcast()
            }
            Content::Code(text, language) => {
                code.insert(CodeBlock::new(text, if is_open { "" } else { language })).widget.clone().upcast()
            }
            Content::Table(rows, alignments) => table(rows, alignments).upcast(),
            Content::Rule => gtk::Separator::builder().hexpand(true).build().upcast(),
        };
        let row = parts::row(4, &[&content]);
        row.add_css_class(if block.depth > 0 { "item" } else { "block" });
        parts::set_class(&row, "quote", block.quoted);
        if block.depth > 0 {
            row.set_margin_start((block.depth as i32 - 1) * INDENT);
            let marker =
                gtk::Label::builder().label(&block.marker).css_classes(["dim-label", "numeric", "marker"]);
            row.prepend(&marker.width_request(INDENT).yalign(0.0).build());
        }
        Self { block, row, code }
    }
}

fn marked_up(markup: &str, classes: &[&str]) -> gtk::Label {
    let label = parts::prose("", classes);
    label.set_markup(markup);
    label
}

fn table(rows: &[Vec<String>], alignments: &[Alignment]) -> Roomy {
    let grid = gtk::Grid::builder().css_classes(["table"]).build();
    for (y, cells) in (0..).zip(rows) {
        for (x, (cell, alignment)) in (0..).zip(cells.iter().zip(alignments)) {
            let cell = marked_up(cell, if y == 0 { &["heading"] } else { &[] });
            cell.set_width_chars(LEAST_CELL);
            cell.set_xalign(match alignment {
                Alignment::None | Alignment::Left => 0.0,
                Alignment::Center => 0.5,
                Alignment::Right => 1.0,
            });
            grid.attach(&cell, x, y, 1, 1);
        }
    }
    Roomy::sideways(&grid)
}
