//! Monospace text: code, a diff, and what a command has printed.

use std::ops::Range;
use std::rc::Rc;

use adw::prelude::*;

use super::parts;
use crate::ansi::Printed;
use crate::{highlight, words};

/// A label is laid out whole at each change, so long code has several.
const LINES_IN_LABEL: usize = 40;

fn label(text: &str, classes: &[&str]) -> gtk::Label {
    let label = parts::prose(text, classes);
    label.add_css_class("monospace");
    label.set_attributes(Some(&highlight::plain_attributes()));
    label
}

/// In a frame, with no colours.
pub fn plain(text: &str) -> gtk::Label {
    label(text, &["code"])
}

/// The byte ranges of the lines, without their ends.
fn lines(text: &str) -> Vec<Range<usize>> {
    let with_ends = text.split_inclusive('\n').scan(0, |start, line| {
        *start += line.len();
        Some(*start - line.len()..*start - usize::from(line.ends_with('\n')))
    });
    with_ends.collect()
}

fn span(lines: &[Range<usize>]) -> Range<usize> {
    lines[0].start..lines[lines.len() - 1].end
}

pub fn copy_button(name: &str, text: impl Fn() -> String + 'static) -> gtk::Button {
    let button = parts::icon_button("edit-copy-symbolic", name, &["flat", "copy"]);
    button.set_valign(gtk::Align::Start);
    button.set_focus_on_click(false);
    button.connect_clicked(move |button| {
        button.clipboard().set_text(&text());
        parts::toast(button, "Copied");
    });
    button
}

/// Highlighted code with a button to copy it. It may grow.
pub struct CodeBlock {
    pub widget: gtk::Box,
    column: gtk::Box,
}

impl CodeBlock {
    pub fn new(text: &str, language: &str) -> Self {
        let column = parts::column(0, &[]);
        let shown = column.downgrade();
        let copy = copy_button("Copy Code", move || {
            let labels = shown.upgrade().iter().flat_map(parts::children::<gtk::Label>).collect::<Vec<_>>();
            Vec::from_iter(labels.iter().map(gtk::Label::text)).join("\n")
        });
        let block = Self { widget: parts::row(4, &[column.upcast_ref(), copy.upcast_ref()]), column };
        block.widget.add_css_class("code");
        block.set(text, language);
        block
    }

    /// With no `language` it stays as plain as it is.
    pub fn set(&self, text: &str, language: &str) {
        let mut old = parts::children::<gtk::Label>(&self.column).into_iter();
        let labels = Vec::from_iter(lines(text).chunks(LINES_IN_LABEL).map(span).map(|range| {
            let shown = old.next().unwrap_or_else(|| label("", &[]));
            if shown.text() != text[range.clone()] {
                shown.set_text(&text[range.clone()]);
            }
            if shown.parent().is_none() {
                self.column.append(&shown);
            }
            (shown, range)
        }));
        old.for_each(|label| self.column.remove(&label));
        highlight::paint(language, text.to_owned(), labels);
    }
}

/// The lines that a unified diff adds, and those that it removes.
pub fn changed_lines(diff: &str) -> (usize, usize) {
    let count = |sign| diff.lines().filter(|line| line.starts_with(sign)).count();
    (count('+'), count('-'))
}

/// A unified diff, highlighted as `file` would be.
pub fn diff(text: &str, file: &str) -> gtk::Box {
    let view = parts::column(0, &[]);
    view.add_css_class("diff");
    let (all, mut labels) = (lines(text), Vec::new());
    let sign = |line: &Range<usize>| text[line.clone()].chars().next();
    for run in all.chunk_by(|a, b| sign(a) == sign(b)).flat_map(|run| run.chunks(LINES_IN_LABEL)) {
        let class = match sign(&run[0]) {
            Some('@') if run[0].start == 0 => continue,
            Some('@') => {
                view.append(&parts::line("⋯", &["dim-label"]));
                continue;
            }
            Some('+') => "added",
            Some('-') => "removed",
            _ => "context",
        };
        let shown = label(&text[span(run)], &[class]);
        view.append(&shown);
        labels.push((shown, span(run)));
    }
    // Blanks take the place of the signs and the headers, so that the rest reads as code.
    let blanked = text.split_inclusive('\n').map(|line| match line.as_bytes()[0] {
        b'@' => format!("{}\n", " ".repeat(line.len() - 1)),
        b'+' | b'-' => format!(" {}", &line[1..]),
        _ => line.to_owned(),
    });
    highlight::paint(words::file_name(file), blanked.collect(), labels);
    view
}

/// Shows what `make` gives for the first `most` lines of `text`, and for all of it on request.
pub fn abridged(text: &str, most: usize, make: impl Fn(&str) -> gtk::Widget + 'static) -> gtk::Box {
    let all = lines(text);
    // The button would take the room of the lines that it hides.
    let end = all.get(most).filter(|_| all.len() > most + 2).map_or(text.len(), |line| line.start);
    let view = parts::column(2, &[&make(text[..end].trim_end())]);
    if end < text.len() {
        let text = text.to_owned();
        view.append(&show_all(all.len(), move |view| view.append(&make(&text))));
    }
    view
}

/// The last `most` lines of a command's output, and all of it on request.
pub fn output(output: &str, most: usize) -> gtk::Box {
    let printed = Rc::new(Printed::new(output));
    let all = lines(&printed.text);
    let start = if all.len() > most + 2 { all[all.len() - most].start } else { 0 };
    let show = move |view: &gtk::Box, from: usize| {
        let (shown, printed) = (label(&printed.text[from..], &["output"]), printed.clone());
        let paint = move |shown: &gtk::Label| {
            shown.set_attributes(Some(&printed.attributes(from, adw::StyleManager::default().is_dark())));
        };
        paint(&shown);
        highlight::on_style_change(&shown, paint);
        view.append(&shown);
    };
    let view = parts::column(2, &[]);
    show(&view, start);
    if start > 0 {
        view.prepend(&show_all(all.len(), move |view| show(view, 0)));
    }
    view
}

/// It empties its parent, which `fill` then fills anew.
fn show_all(count: usize, fill: impl Fn(&gtk::Box) + 'static) -> gtk::Button {
    let button = parts::button(&format!("Show All {count} Lines"), &["flat", "show-all"]);
    button.set_halign(gtk::Align::Start);
    button.connect_clicked(move |button| {
        let Some(view) = button.parent().and_downcast::<gtk::Box>() else { return };
        let (had_focus, _) = (button.has_focus(), view.activate_action("transcript.hold", None));
        parts::clear(&view);
        fill(&view);
        had_focus.then(|| view.child_focus(gtk::DirectionType::TabForward));
    });
    button
}
