//! A reply's Markdown, as widgets.

use adw::prelude::*;

use crate::markdown::{self, Block, Content};
use crate::widgets::parts;

const INDENT: i32 = 18;

pub struct MarkdownView {
    pub widget: gtk::Box,
    blocks: Vec<(Block, gtk::Box)>,
}

impl MarkdownView {
    pub fn new(source: &str) -> Self {
        let mut view = Self { widget: parts::column(0, &[]), blocks: Vec::new() };
        view.widget.add_css_class("markdown");
        view.set(source);
        view
    }

    /// The blocks at the start that are as they were keep their widgets, so a growing text is cheap.
    pub fn set(&mut self, source: &str) {
        let blocks = markdown::blocks(source);
        let same = self.blocks.iter().zip(&blocks).take_while(|((old, _), new)| old == *new).count();
        self.blocks.drain(same..).for_each(|(_, old)| self.widget.remove(&old));
        for block in blocks.into_iter().skip(same) {
            let row = widget(block.clone());
            self.widget.append(&row);
            self.blocks.push((block, row));
        }
    }
}

/// Monospace text in a frame.
pub fn code(text: &str) -> gtk::Label {
    let label = parts::prose(text, &["code", "monospace"]);
    let no_hyphens = gtk::pango::AttrList::new();
    no_hyphens.insert(gtk::pango::AttrInt::new_insert_hyphens(false));
    label.set_attributes(Some(&no_hyphens));
    label
}

fn widget(block: Block) -> gtk::Box {
    let content: gtk::Widget = match block.content {
        Content::Paragraph(markup) => marked_up(&markup, &[]).upcast(),
        Content::Heading(level, markup) => {
            marked_up(&markup, &[if level <= 2 { "title-4" } else { "heading" }]).upcast()
        }
        Content::Code(text) => code(&text).upcast(),
        Content::Table(rows) => table(&rows).upcast(),
        Content::Rule => gtk::Separator::builder().hexpand(true).build().upcast(),
    };
    let row = parts::row(4, &[&content]);
    row.add_css_class(if block.depth > 0 { "item" } else { "block" });
    parts::set_class(&row, "quote", block.quoted);
    if block.depth > 0 {
        row.set_margin_start((block.depth as i32 - 1) * INDENT);
        let marker = gtk::Label::builder().label(block.marker).css_classes(["dim-label", "numeric"]);
        row.prepend(&marker.width_request(INDENT).yalign(0.0).build());
    }
    row
}

fn marked_up(markup: &str, classes: &[&str]) -> gtk::Label {
    let label = parts::prose("", classes);
    label.set_markup(markup);
    label
}

fn table(rows: &[Vec<String>]) -> gtk::ScrolledWindow {
    let grid = gtk::Grid::builder().css_classes(["table"]).build();
    for (y, cells) in (0..).zip(rows) {
        for (x, cell) in (0..).zip(cells) {
            let cell = marked_up(cell, if y == 0 { &["heading"] } else { &[] });
            // A wide table scrolls sideways, since wrapped cells in a scroller get the wrong height.
            cell.set_wrap(false);
            grid.attach(&cell, x, y, 1, 1);
        }
    }
    gtk::ScrolledWindow::builder()
        .vscrollbar_policy(gtk::PolicyType::Never)
        .hexpand(true)
        .child(&grid)
        .build()
}
