//! GTK 4.8 leaves a container pointing at a child that was hidden or emptied while it had the keyboard.
//! Tab starts from there, finds no way on, and passes over the whole container from then on.

use gtk::gdk::Key;
use gtk::glib::Propagation;
use gtk::prelude::*;

pub fn keep_whole(window: &gtk::Window) {
    let keys = gtk::EventControllerKey::new();
    keys.set_propagation_phase(gtk::PropagationPhase::Capture);
    keys.connect_key_pressed(|keys, key, _, _| {
        if let (Key::Tab | Key::ISO_Left_Tab, Some(window)) =
            (key, keys.widget().and_downcast::<gtk::Window>())
        {
            let focus = GtkWindowExt::focus(&window).filter(WidgetExt::is_mapped);
            if focus.is_none() {
                GtkWindowExt::set_focus(&window, gtk::Widget::NONE);
            }
            forget_stale(window.upcast_ref(), focus.as_ref());
        }
        Propagation::Proceed
    });
    window.add_controller(keys);
}

fn forget_stale(widget: &gtk::Widget, focus: Option<&gtk::Widget>) {
    let leads_to_focus =
        |child: &gtk::Widget| focus.is_some_and(|focus| focus == child || focus.is_ancestor(child));
    if widget.focus_child().is_some_and(|child| !leads_to_focus(&child)) {
        widget.set_focus_child(gtk::Widget::NONE);
    }
    let children = std::iter::successors(widget.first_child(), WidgetExt::next_sibling);
    children.filter(WidgetExt::is_mapped).for_each(|child| forget_stale(&child, focus));
}
