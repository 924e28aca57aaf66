//! The widgets of a line, or of two lines side by side. They are used again as the list scrolls.

use adw::prelude::*;
use bullpen_dbus::diff::LineKind;

use super::colours::{self, Colours};
use super::patch::BlockLine;
use super::row_list::Press;
use crate::highlight;
use crate::widgets::parts;

const CLASS: &str = "diff-line";

/// `sides` has one line, or the old and the new. Returns whether their colours are still to be found.
pub fn fill(slot: &adw::Bin, path: &str, sides: &[Option<BlockLine>], press: &Press) -> bool {
    if halves(slot).len() != sides.len() {
        let row = gtk::Box::builder().homogeneous(true).css_classes([CLASS]).build();
        if sides.len() == 2 {
            row.append(&half(press, "changes.comment-on-old"));
        }
        row.append(&half(press, "changes.comment"));
        slot.set_child(Some(&row));
    }
    for (place, (half, line)) in halves(slot).iter().zip(sides).enumerate() {
        show(half, line.as_ref(), place + 1 < sides.len());
    }
    let has_colours = sides.iter().flatten().all(|line| Colours::of(&line.block).knows(line.place));
    if has_colours {
        paint(slot, path, sides);
    }
    !has_colours
}

pub fn paint(slot: &adw::Bin, path: &str, sides: &[Option<BlockLine>]) {
    for (half, line) in halves(slot).iter().zip(sides) {
        let (Some(line), Some(code)) = (line, half.last_child().and_downcast::<gtk::Label>()) else {
            continue;
        };
        let attributes = Colours::of(&line.block).attributes(path, &line.block.hunk.lines, line.place);
        if let Some(partner) = line.partner() {
            colours::mark_words(&attributes, line.get(), partner);
        }
        code.set_attributes(Some(&attributes));
    }
}

fn halves(slot: &adw::Bin) -> Vec<gtk::Box> {
    slot.child().filter(|row| row.has_css_class(CLASS)).map(|row| parts::children(&row)).unwrap_or_default()
}

/// A click on its number activates `action`, and so does a double click on its code.
fn half(press: &Press, action: &'static str) -> gtk::Box {
    let number = gtk::Label::builder().css_classes(["number"]).xalign(1.0).yalign(0.0).width_chars(6).build();
    let code = parts::prose("", &["text"]);
    code.set_selectable(false);
    // Its natural width is then known without laying it out.
    code.set_max_width_chars(1);
    for (label, clicks) in [(&number, 1), (&code, 2)] {
        let (click, press) = (gtk::GestureClick::new(), press.clone());
        click.connect_released(move |_, count, _, _| {
            if count == clicks {
                press(action);
            }
        });
        label.add_controller(click);
    }
    parts::row(0, &[number.upcast_ref(), code.upcast_ref()])
}

fn show(half: &gtk::Box, line: Option<&BlockLine>, is_old_side: bool) {
    let [number, code] = &parts::children::<gtk::Label>(half)[..] else { return };
    let (class, gutter) = match line.map(BlockLine::get) {
        None => ("absent", String::new()),
        Some(line) => match line.kind {
            LineKind::Added => ("added", format!("{} +", line.new)),
            LineKind::Removed => ("removed", format!("{} −", line.old)),
            LineKind::Context => ("context", format!("{}  ", if is_old_side { line.old } else { line.new })),
        },
    };
    if !half.has_css_class(class) {
        half.set_css_classes(&[class]);
    }
    number.set_text(&gutter);
    code.set_text(&line.map(|line| colours::shown(&line.get().text)).unwrap_or_default());
    code.set_attributes(Some(&highlight::plain_attributes()));
}
