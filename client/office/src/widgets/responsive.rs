//! A container that may be narrower than its child, and says how wide it is, so that the child can adapt.
//!
//! libadwaita 1.2 has no breakpoints.

use std::cell::{Cell, RefCell};

use gtk::glib;
use gtk::prelude::*;
use gtk::subclass::prelude::*;

mod imp {
    use super::*;

    type Listener = Box<dyn Fn(i32)>;

    #[derive(Default)]
    pub struct Responsive {
        pub listeners: RefCell<Vec<Listener>>,
        pub width: Cell<i32>,
    }

    #[glib::object_subclass]
    impl ObjectSubclass for Responsive {
        const NAME: &str = "BpResponsive";
        type Type = super::Responsive;
        type ParentType = gtk::Widget;

        fn class_init(class: &mut Self::Class) {
            class.set_accessible_role(gtk::AccessibleRole::Group);
        }
    }

    impl ObjectImpl for Responsive {
        fn constructed(&self) {
            self.parent_constructed();
            self.obj().set_overflow(gtk::Overflow::Hidden);
        }

        fn dispose(&self) {
            self.obj().first_child().inspect(WidgetExt::unparent);
        }
    }

    impl WidgetImpl for Responsive {
        fn compute_expand(&self, across: &mut bool, down: &mut bool) {
            (*across, *down) = (true, true);
        }

        fn size_allocate(&self, width: i32, height: i32, _: i32) {
            if let Some(child) = self.obj().first_child().filter(WidgetExt::should_layout) {
                let wide = width.max(child.measure(gtk::Orientation::Horizontal, -1).0);
                child.allocate(wide, height.max(child.measure(gtk::Orientation::Vertical, wide).0), -1, None);
            }
            // No widget may be changed during a layout.
            if self.width.replace(width) != width {
                let widget = self.obj().clone();
                glib::idle_add_local_full(glib::Priority::HIGH_IDLE, move || {
                    widget.imp().listeners.borrow().iter().for_each(|listener| listener(widget.last_width()));
                    glib::ControlFlow::Break
                });
            }
        }
    }
}

glib::wrapper! {
    pub struct Responsive(ObjectSubclass<imp::Responsive>)
        @extends gtk::Widget,
        @implements gtk::Accessible, gtk::Buildable, gtk::ConstraintTarget;
}

impl Responsive {
    pub fn new(child: &impl IsA<gtk::Widget>) -> Self {
        let container: Self = glib::Object::new();
        child.set_parent(&container);
        container
    }

    /// It is zero until the first layout, and is kept while the container is hidden.
    pub fn last_width(&self) -> i32 {
        self.imp().width.get()
    }

    pub fn is_narrower_than(&self, pixels: i32) -> bool {
        (1..pixels).contains(&self.last_width())
    }

    pub fn connect_width(&self, listener: impl Fn(&i32) + 'static) {
        self.imp().listeners.borrow_mut().push(Box::new(move |width| listener(&width)));
    }
}
