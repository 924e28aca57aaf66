//! The whole of what a request asks: a command, a diff or a plan.

use adw::prelude::*;
use bullpen_dbus::{DetailFormat, Request, RequestRoute};

use crate::widgets::markdown_view::{MarkdownView, code};
use crate::widgets::parts;
use crate::words;

/// Past these it scrolls.
const SHORT_LINES: usize = 7;
const SHORT_BYTES: usize = 300;
/// Past these, labels would take too long to lay out.
const LONG_LINES: usize = 500;
const LONG_BYTES: usize = 32 << 10;

pub fn new(Request { format, detail, notes, route, .. }: &Request, is_pinned: bool) -> gtk::Box {
    let lines = detail.lines().count();
    let is_short = lines <= SHORT_LINES && detail.len() <= SHORT_BYTES;
    let is_huge = lines > LONG_LINES || detail.len() > LONG_BYTES;
    let content: gtk::Widget = match *format {
        _ if is_huge => {
            let view = gtk::TextView::builder()
                .editable(false)
                .monospace(true)
                .wrap_mode(gtk::WrapMode::WordChar)
                .build();
            view.buffer().set_text(detail);
            view.upcast()
        }
        DetailFormat::Markdown => MarkdownView::new(detail).widget.upcast(),
        DetailFormat::Diff => diff(detail).upcast(),
        _ => code(detail).upcast(),
    };
    content.set_visible(!detail.is_empty());
    let view = parts::column(4, &[&bounded(&content, is_huge || (is_pinned && !is_short))]);
    let remarks = [
        (!is_short && *format != DetailFormat::Markdown)
            .then(|| format!("{} in all", words::counted(lines as u64, "line"))),
        (*route == RequestRoute::Channel)
            .then(|| "This is a preview. Its terminal has all of it.".to_owned()),
        (*route == RequestRoute::Screen).then(|| "This is what its lead's terminal shows.".to_owned()),
    ];
    // A diff's title has the file, and its tooltip the whole path.
    let (file, notes): (Vec<&str>, Vec<&str>) =
        notes.lines().partition(|note| *format == DetailFormat::Diff && note.starts_with("file_path: "));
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
    view.append(&bounded(&notes, notes.text().len() > SHORT_BYTES));
    view
}

/// The scroll bar is always there, so that it is plain when there is more.
pub fn bounded(content: &impl IsA<gtk::Widget>, is_long: bool) -> gtk::Widget {
    if !is_long {
        return content.clone().upcast();
    }
    let scroller =
        gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never).overlay_scrolling(false);
    scroller
        .propagate_natural_height(true)
        .min_content_height(110)
        .max_content_height(420)
        .child(content)
        .build()
        .upcast()
}

pub fn diff(text: &str) -> gtk::Box {
    let view = parts::column(0, &[]);
    view.add_css_class("diff");
    let lines: Vec<&str> = text.lines().collect();
    for run in lines.chunk_by(|a, b| a.chars().next() == b.chars().next()) {
        let label = code(&run.join("\n"));
        label.set_css_classes(&[
            "monospace",
            match run[0].chars().next() {
                Some('+') => "added",
                Some('-') => "removed",
                Some('@') => "dim-label",
                _ => "context",
            },
        ]);
        view.append(&label);
    }
    view
}
