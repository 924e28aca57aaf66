//! The mouse, the touchpad and the keyboard in the office.

use std::cell::Cell;
use std::rc::Rc;

use glam::{Vec2, vec2};
use gtk::gdk::{self, Key};
use gtk::glib::{self, clone};
use gtk::prelude::*;
use gtk::subclass::prelude::*;

use super::OfficeView;

/// A press that strays less than this many pixels is a click.
const CLICK_SLOP: f32 = 5.0;
/// For one notch of the wheel, or one press of a key.
const ZOOM_STEP: f32 = 1.18;
const KEY_STEP_PIXELS: f32 = 40.0;
/// A touchpad reports pixels, and this many make a notch.
const PIXELS_PER_NOTCH: f32 = 30.0;

impl OfficeView {
    pub(super) fn set_up_input(&self) {
        self.add_controller(self.drag_gesture());
        self.set_up_two_fingers();

        let motion = gtk::EventControllerMotion::new();
        motion.connect_motion(clone!(
            #[weak(rename_to = office)]
            self,
            move |_, x, y| office.point_at(Some(vec2(x as f32, y as f32)))
        ));
        motion.connect_leave(clone!(
            #[weak(rename_to = office)]
            self,
            move |_| office.point_at(None)
        ));
        self.add_controller(motion);

        let scroll = gtk::EventControllerScroll::new(gtk::EventControllerScrollFlags::BOTH_AXES);
        let office = self.downgrade();
        scroll.connect_scroll(move |scroll, right, down| {
            let notch = if scroll.unit() == gdk::ScrollUnit::Wheel { 1.0 } else { PIXELS_PER_NOTCH };
            let shifted = scroll.current_event_state().contains(gdk::ModifierType::SHIFT_MASK);
            office
                .upgrade()
                .inspect(|office| office.scroll(vec2(right as f32, down as f32) / notch, shifted));
            glib::Propagation::Stop
        });
        self.add_controller(scroll);

        let keys = gtk::EventControllerKey::new();
        let office = self.downgrade();
        keys.connect_key_pressed(move |_, key, _, modifiers| {
            let shifted = modifiers.contains(gdk::ModifierType::SHIFT_MASK);
            office.upgrade().is_some_and(|office| office.press(key, shifted)).into()
        });
        self.add_controller(keys);
    }

    /// A pinch zooms, and a twist turns. Both report their total so far.
    fn set_up_two_fingers(&self) {
        let (pinch, twist) = (gtk::GestureZoom::new(), gtk::GestureRotate::new());
        let (scale, angle) = (Rc::new(Cell::new(1.0)), Rc::new(Cell::new(0.0)));
        pinch.connect_begin(clone!(
            #[strong]
            scale,
            move |_, _| scale.set(1.0)
        ));
        twist.connect_begin(clone!(
            #[strong]
            angle,
            move |_, _| angle.set(0.0)
        ));
        let office = self.downgrade();
        pinch.connect_scale_changed(move |pinch, total| {
            let (factor, middle) = ((total / scale.replace(total)) as f32, pinch.bounding_box_center());
            office.upgrade().filter(|_| factor.is_normal()).inspect(|office| {
                office.move_camera(|rig, viewport, now| {
                    rig.zoom(factor, middle.map(|(x, y)| vec2(x as f32, y as f32)), viewport, now);
                    rig.arrive();
                });
            });
        });
        let office = self.downgrade();
        twist.connect_angle_changed(move |_, _, total| {
            let turn = (total - angle.replace(total)) as f32;
            office.upgrade().inspect(|office| office.move_camera(|rig, _, _| rig.twist(turn)));
        });
        self.add_controller(pinch);
        self.add_controller(twist);
    }

    /// Up and down zooms, sideways turns, and with Shift both move the view.
    fn scroll(&self, notches: Vec2, shifted: bool) {
        if shifted {
            self.drag(-notches * KEY_STEP_PIXELS, true);
        } else if notches.x.abs() > notches.y.abs() {
            self.drag(Vec2::NEG_X * notches.x * KEY_STEP_PIXELS, false);
        } else {
            self.zoom(-notches.y, self.imp().pointer.get());
        }
    }

    /// The first button rotates, or selects if it does not move. Any other pans.
    fn drag_gesture(&self) -> gtk::GestureDrag {
        let drag = gtk::GestureDrag::builder().button(0).build();
        // How much of the drag has moved the camera, once it is more than a click.
        let applied: Rc<Cell<Option<Vec2>>> = Rc::default();
        drag.connect_drag_update(clone!(
            #[weak(rename_to = office)]
            self,
            #[strong]
            applied,
            move |drag, x, y| office.follow_drag(drag, vec2(x as f32, y as f32), &applied)
        ));
        drag.connect_drag_end(clone!(
            #[weak(rename_to = office)]
            self,
            move |drag, x, y| {
                // A quick drag may end with no update before it.
                office.follow_drag(drag, vec2(x as f32, y as f32), &applied);
                office.grab_focus();
                let is_click = applied.take().is_none() && drag.current_button() == gdk::BUTTON_PRIMARY;
                if let Some((x, y)) = drag.start_point().filter(|_| is_click) {
                    office.emit_by_name::<()>("picked", &[&office.pick(vec2(x as f32, y as f32))]);
                }
            }
        ));
        drag
    }

    fn follow_drag(&self, drag: &gtk::GestureDrag, offset: Vec2, applied: &Cell<Option<Vec2>>) {
        if applied.get().is_some() || offset.length() >= CLICK_SLOP {
            let step = offset - applied.replace(Some(offset)).unwrap_or_default();
            let shifted = drag.current_event_state().contains(gdk::ModifierType::SHIFT_MASK);
            self.drag(step, shifted || drag.current_button() != gdk::BUTTON_PRIMARY);
        }
    }

    fn point_at(&self, pointer: Option<Vec2>) {
        let picked = |pointer: Option<Vec2>| self.pick(pointer?);
        let before = self.imp().pointer.replace(pointer);
        // GTK repeats the last position after some frames, which is no input.
        if before != pointer {
            self.stir();
        }
        if picked(before) != picked(pointer) {
            self.refresh_tags();
        }
    }

    fn drag(&self, pixels: Vec2, pans: bool) {
        self.move_camera(
            |rig, viewport, _| if pans { rig.pan(pixels, viewport) } else { rig.rotate(pixels) },
        );
    }

    fn zoom(&self, notches: f32, toward: Option<Vec2>) {
        self.move_camera(|rig, viewport, now| rig.zoom(ZOOM_STEP.powf(notches), toward, viewport, now));
    }

    /// Returns whether the key means something here.
    fn press(&self, key: Key, shifted: bool) -> bool {
        let neighbour = match key {
            Key::Left | Key::Up => self.imp().tags.borrow().beside_focused(-1),
            Key::Right | Key::Down => self.imp().tags.borrow().beside_focused(1),
            _ => None,
        };
        match key {
            _ if let Some(button) = neighbour => {
                button.set_focusable(true);
                button.grab_focus();
            }
            Key::Left => self.drag(Vec2::X * KEY_STEP_PIXELS, shifted),
            Key::Right => self.drag(Vec2::NEG_X * KEY_STEP_PIXELS, shifted),
            Key::Up => self.drag(Vec2::Y * KEY_STEP_PIXELS, shifted),
            Key::Down => self.drag(Vec2::NEG_Y * KEY_STEP_PIXELS, shifted),
            Key::plus | Key::equal | Key::KP_Add => self.zoom(1.0, None),
            Key::minus | Key::KP_Subtract => self.zoom(-1.0, None),
            _ => return false,
        }
        true
    }
}
