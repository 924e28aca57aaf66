//! The labels of a conversation as one text: where a point is in it, and where a range of it is drawn.

use std::ops::Range;

use gtk::prelude::*;
use gtk::{gdk, graphene, pango};

use crate::widgets::parts;

/// Those under `widget` that are shown, in reading order.
pub fn under(widget: &impl IsA<gtk::Widget>) -> Vec<gtk::Label> {
    let children = parts::children::<gtk::Widget>(widget)
        .into_iter()
        .filter(|child| child.is_visible() && !child.is::<gtk::Button>());
    children
        .flat_map(|child| child.downcast().map_or_else(|other| under(&other), |label| vec![label]))
        .collect()
}

/// The byte of the label's text that is nearest to a point of `space`.
pub fn index_at(label: &gtk::Label, space: &impl IsA<gtk::Widget>, point: &graphene::Point) -> usize {
    let ((left, top), layout) = (label.layout_offsets(), label.layout());
    let point = space.compute_point(label, point).unwrap_or_else(graphene::Point::zero);
    let (x, y) = ((point.x() as i32 - left) * pango::SCALE, (point.y() as i32 - top) * pango::SCALE);
    let text = label.text();
    if y < 0 || y > layout.size().1 {
        return if y < 0 { 0 } else { text.len() };
    }
    let (_, index, characters_after) = layout.xy_to_index(x, y);
    let after = text[index as usize..].chars().take(characters_after as usize);
    index as usize + after.map(char::len_utf8).sum::<usize>()
}

/// One area of `space` for each line that has some of the range.
pub fn areas(label: &gtk::Label, range: Range<usize>, space: &impl IsA<gtk::Widget>) -> Vec<graphene::Rect> {
    let ((left, top), mut lines, mut areas) = (label.layout_offsets(), label.layout().iter(), Vec::new());
    let Some(origin) = label.compute_point(space, &graphene::Point::new(left as f32, top as f32)) else {
        return areas;
    };
    let pixels = |units: i32| units as f32 / pango::SCALE as f32;
    while let Some(line) = lines.line_readonly() {
        let (start, end) = (
            line.start_index().max(range.start as i32),
            (line.start_index() + line.length()).min(range.end as i32),
        );
        if start < end {
            let ((top, bottom), indent) = (lines.line_yrange(), lines.line_extents().1.x());
            let (from, to) = (line.index_to_x(start, false), line.index_to_x(end, false));
            let (x, y) = (origin.x() + pixels(indent + from.min(to)), origin.y() + pixels(top));
            areas.push(graphene::Rect::new(x, y, pixels((to - from).abs()), pixels(bottom - top)));
        }
        if !lines.next_line() {
            break;
        }
    }
    areas
}

pub fn paint(snapshot: &gtk::Snapshot, areas: &[graphene::Rect], colour: gdk::RGBA) {
    areas.iter().for_each(|area| snapshot.append_color(&colour, area));
}
