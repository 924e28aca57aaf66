//! Alt+Y allows, Alt+Shift+Y allows always, and Alt+N denies.
//!
//! They are no accelerators, since those repeat, and a key that is held down must not answer the next request.

use std::cell::Cell;
use std::rc::Rc;

use gtk::gdk::{Key, ModifierType};
use gtk::glib::Propagation;
use gtk::prelude::*;

use crate::widgets::cards::Verdict;

pub fn install<Own: IsA<gtk::Window> + IsA<gtk::Widget>>(
    window: &Own,
    answer: impl Fn(&Own, Verdict) + 'static,
) {
    let (keys, down) = (gtk::EventControllerKey::new(), Rc::new(Cell::new(None)));
    keys.set_propagation_phase(gtk::PropagationPhase::Capture);
    let (released, left, weak) = (down.clone(), down.clone(), window.downgrade());
    keys.connect_key_released(move |_, _, code, _| released.set(released.get().filter(|own| *own != code)));
    window.connect_is_active_notify(move |_| left.set(None));
    keys.connect_key_pressed(move |_, key, code, held| {
        let held = held & gtk::accelerator_get_default_mod_mask();
        let verdict = match key.to_lower() {
            Key::y if held == ModifierType::ALT_MASK => Verdict::Allow,
            Key::y if held == ModifierType::ALT_MASK | ModifierType::SHIFT_MASK => Verdict::Always,
            Key::n if held == ModifierType::ALT_MASK => Verdict::Deny,
            _ => return Propagation::Proceed,
        };
        let is_for_window =
            |window: &Own| !GtkWindowExt::focus(window).is_some_and(|focus| focus.is::<vte::Terminal>());
        let Some(window) = weak.upgrade().filter(is_for_window) else { return Propagation::Proceed };
        if down.replace(Some(code)) != Some(code) {
            answer(&window, verdict);
        }
        Propagation::Stop
    });
    window.add_controller(keys);
}
