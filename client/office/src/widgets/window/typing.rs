//! Keys that are pressed by habit while typing, and must do no harm.

use gtk::gdk::{Key, ModifierType};
use gtk::glib::Propagation;
use gtk::prelude::*;

/// Ctrl+W deletes the word before the cursor, as in a shell. With the keyboard on no text, it closes the window.
pub fn handle_ctrl_w(window: &gtk::Window) {
    let keys = gtk::EventControllerKey::new();
    keys.connect_key_pressed(|keys, key, _, held| {
        let is_it = key.to_lower() == Key::w
            && held & gtk::accelerator_get_default_mod_mask() == ModifierType::CONTROL_MASK;
        let Some(window) = keys.widget().and_downcast::<gtk::Window>().filter(|_| is_it) else {
            return Propagation::Proceed;
        };
        let focus = GtkWindowExt::focus(&window);
        if let Some(view) = focus.and_downcast_ref::<gtk::TextView>().filter(|view| view.is_editable()) {
            view.emit_delete_from_cursor(gtk::DeleteType::WordEnds, -1);
        } else if let Some(entry) = focus.and_downcast_ref::<gtk::Text>() {
            entry.emit_delete_from_cursor(gtk::DeleteType::WordEnds, -1);
        } else {
            window.close();
        }
        Propagation::Stop
    });
    window.add_controller(keys);
}
