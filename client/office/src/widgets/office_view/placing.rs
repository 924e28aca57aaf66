//! Puts widgets where the scene wants its labels.

use bullpen_scene::Rect;
use bullpen_scene::labels::Placement;
use glam::{Vec2, vec2};
use gtk::graphene;
use gtk::prelude::*;

/// Shows the one of a label's forms that has been placed, and hides the others.
pub fn show_form(forms: &[impl IsA<gtk::Widget>], placement: Option<Placement>) {
    for (form, widget) in forms.iter().enumerate() {
        let area = placement.filter(|placement| placement.form == form).map(|placement| placement.area);
        widget.set_child_visible(area.is_some());
        area.inspect(|area| allocate(widget, *area));
    }
}

pub fn allocate(widget: &impl IsA<gtk::Widget>, area: Rect) {
    let (corner, size) = (area.min.as_ivec2(), area.size().as_ivec2());
    widget.size_allocate(&gtk::Allocation::new(corner.x, corner.y, size.x, size.y), -1);
}

pub fn bounds(area: Rect) -> graphene::Rect {
    graphene::Rect::new(area.min.x, area.min.y, area.size().x, area.size().y)
}

pub fn natural_size(widget: &impl IsA<gtk::Widget>) -> Vec2 {
    let (_, natural) = widget.preferred_size();
    vec2(natural.width() as f32, natural.height() as f32)
}
