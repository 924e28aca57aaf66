//! The whole of what a request asks: a command, a diff or a plan.

use adw::prelude::*;
use bullpen_dbus::{DetailFormat, Request};
use bullpen_model::request::caveat;

use crate::widgets::code::{self, CodeBlock};
use crate::widgets::markdown_view::MarkdownView;
use crate::widgets::parts;
use crate::words;

/// Past this, a note says how many lines there are.
const SHORT_LINES: usize = 12;
/// Past these, labels would take too long to lay out.
const LONG_LINES: usize = 500;
const LONG_BYTES: usize = 32 << 10;

pub fn new(request @ Request { format, detail, notes, .. }: &Request) -> gtk::Box {
    let is_header = |line: &&str| *format == DetailFormat::Diff && line.starts_with('@');
    let lines = detail.lines().filter(|line| !is_header(line)).count();
    let is_huge = lines > LONG_LINES || detail.len() > LONG_BYTES;
    // A diff's title has the file, and its tooltip the whole path.
    let (file, notes): (Vec<&str>, Vec<&str>) =
        notes.lines().partition(|note| *format == DetailFormat::Diff && note.starts_with("file_path: "));
    let content: gtk::Widget = match *format {
        _ if is_huge => {
            let view = gtk::TextView::builder()
                .editable(false)
                .monospace(true)
                .wrap_mode(gtk::WrapMode::WordChar)
                .build();
            view.buffer().set_text(detail);
            bounded(&view)
        }
        DetailFormat::Markdown => MarkdownView::new(detail).widget.upcast(),
        DetailFormat::Diff => code::diff(detail, file.first().unwrap_or(&"")).upcast(),
        DetailFormat::Command => CodeBlock::new(detail, "sh").widget.upcast(),
        _ => code::plain(detail).upcast(),
    };
    content.set_visible(!detail.is_empty());
    let view = parts::column(4, &[&content]);
    let remarks = [
        (lines > SHORT_LINES && *format != DetailFormat::Markdown)
            .then(|| format!("{} in all", words::counted(lines as u64, "line"))),
        caveat(request).map(str::to_owned),
    ];
    view.set_tooltip_text(file.first().copied());
    let notes = parts::prose(
        &notes
            .into_iter()
            .map(|note| note.strip_prefix("description: ").unwrap_or(note).to_owned())
            .chain(remarks.into_iter().flatten())
            .collect::<Vec<_>>()
            .join("\n"),
        &["caption", "dim-label"],
    );
    notes.set_visible(!notes.text().is_empty());
    view.append(&notes);
    view
}

/// The scroll bar is always there, so that it is plain when there is more.
pub fn bounded(content: &impl IsA<gtk::Widget>) -> gtk::Widget {
    let scroller =
        gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never).overlay_scrolling(false);
    scroller
        .propagate_natural_height(true)
        .min_content_height(240)
        .max_content_height(420)
        .child(content)
        .build()
        .upcast()
}
