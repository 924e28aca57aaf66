//! A scroller that asks for all the height that its content has at the given width. One kind makes do with less, and
//! the other scrolls sideways.
//!
//! GTK's own asks for the height that the content would have if none of its text wrapped.

use gtk::Orientation::Horizontal;
use gtk::PolicyType::Never;
use gtk::prelude::*;
use gtk::subclass::prelude::*;
use gtk::{EventControllerScrollFlags as Axes, glib};

use super::parts;

mod imp {
    use super::*;

    #[derive(Default)]
    pub struct Roomy {
        pub scroller: gtk::ScrolledWindow,
        pub content: glib::WeakRef<gtk::Widget>,
    }

    #[glib::object_subclass]
    impl ObjectSubclass for Roomy {
        const NAME: &str = "BpRoomy";
        type Type = super::Roomy;
        type ParentType = gtk::Widget;

        fn class_init(class: &mut Self::Class) {
            class.set_accessible_role(gtk::AccessibleRole::Group);
        }
    }

    impl ObjectImpl for Roomy {
        fn dispose(&self) {
            self.scroller.unparent();
        }
    }

    impl WidgetImpl for Roomy {
        fn request_mode(&self) -> gtk::SizeRequestMode {
            gtk::SizeRequestMode::HeightForWidth
        }

        fn measure(&self, orientation: gtk::Orientation, width: i32) -> (i32, i32, i32, i32) {
            let least = self.scroller.measure(orientation, -1).0;
            let Some(content) = self.content.upgrade().filter(|_| orientation == gtk::Orientation::Vertical)
            else {
                return (least, least, -1, -1);
            };
            let (narrowest, widest, ..) = content.measure(Horizontal, -1);
            let width = if width < 0 { widest } else { width.max(narrowest) };
            let height = content.measure(orientation, width).1;
            match self.scroller.vscrollbar_policy() {
                Never => (height, height, -1, -1),
                _ => (least, height.max(least), -1, -1),
            }
        }

        fn size_allocate(&self, width: i32, height: i32, _: i32) {
            // One that scrolls sideways insists on the height of its content at its narrowest. The rest is cut off.
            let least = self.scroller.measure(gtk::Orientation::Vertical, -1).0;
            self.scroller.allocate(width, height.max(least), -1, None);
        }
    }
}

glib::wrapper! {
    pub struct Roomy(ObjectSubclass<imp::Roomy>)
        @extends gtk::Widget,
        @implements gtk::Accessible, gtk::Buildable, gtk::ConstraintTarget;
}

impl Roomy {
    pub fn new(content: &impl IsA<gtk::Widget>) -> Self {
        let roomy = Self::around(content);
        roomy.imp().scroller.set_hscrollbar_policy(Never);
        // The bar stays in sight, so that it is plain when there is more.
        roomy.imp().scroller.set_overlay_scrolling(false);
        roomy
    }

    pub fn sideways(content: &impl IsA<gtk::Widget>) -> Self {
        let roomy = Self::around(content);
        roomy.set_hexpand(true);
        roomy.set_overflow(gtk::Overflow::Hidden);
        let scroller = &roomy.imp().scroller;
        scroller.set_vscrollbar_policy(Never);
        // It would keep the wheel from the page round it. With Shift, the wheel is for it.
        for wheel in scroller.observe_controllers().iter::<glib::Object>().flatten() {
            wheel
                .downcast_ref::<gtk::EventControllerScroll>()
                .inspect(|wheel| wheel.set_flags(Axes::HORIZONTAL));
        }
        let (wheel, position) = (gtk::EventControllerScroll::new(Axes::VERTICAL), scroller.hadjustment());
        wheel.connect_scroll(move |wheel, _, down| {
            let is_shifted = wheel.current_event_state().contains(gtk::gdk::ModifierType::SHIFT_MASK);
            is_shifted.then(|| position.set_value(position.value() + down * position.step_increment()));
            is_shifted.into()
        });
        roomy.add_controller(wheel);
        roomy
    }

    fn around(content: &impl IsA<gtk::Widget>) -> Self {
        let roomy: Self = glib::Object::new();
        roomy.imp().scroller.set_child(Some(&parts::viewport(content)));
        roomy.imp().scroller.set_parent(&roomy);
        roomy.imp().content.set(Some(content.upcast_ref()));
        roomy
    }

    /// Scrolls sideways to an area of `space`, if that is at its own height.
    pub fn reveal(&self, area: &gtk::graphene::Rect, space: &impl IsA<gtk::Widget>) {
        let is_level = |own: &gtk::graphene::Rect| (own.y()..own.y() + own.height()).contains(&area.y());
        if let Some(own) = self.compute_bounds(space).filter(is_level) {
            let position = self.imp().scroller.hadjustment();
            let left = position.value() + f64::from(area.x() - own.x());
            position.clamp_page(left, left + f64::from(area.width()));
        }
    }
}
