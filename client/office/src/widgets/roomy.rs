//! A scroller that asks for all the height that its content has at the given width, and makes do with less.
//!
//! GTK's own asks for the height that the content would have if none of its text wrapped.

use gtk::glib;
use gtk::prelude::*;
use gtk::subclass::prelude::*;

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
            match self.content.upgrade().filter(|_| orientation == gtk::Orientation::Vertical) {
                Some(content) => (least, content.measure(orientation, width).1.max(least), -1, -1),
                None => (least, least, -1, -1),
            }
        }

        fn size_allocate(&self, width: i32, height: i32, _: i32) {
            self.scroller.allocate(width, height, -1, None);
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
        let roomy: Self = glib::Object::new();
        let scroller = &roomy.imp().scroller;
        scroller.set_hscrollbar_policy(gtk::PolicyType::Never);
        // The bar stays in sight, so that it is plain when there is more.
        scroller.set_overlay_scrolling(false);
        scroller.set_child(Some(&parts::viewport(content)));
        scroller.set_parent(&roomy);
        roomy.imp().content.set(Some(content.upcast_ref()));
        roomy
    }
}
