//! The 3D office: a GL area, with the name tags as real widgets over it.

mod drawing;
mod input;
mod light;
mod people;
mod placing;
mod signs;
mod tags;

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;
use std::time::Duration;

use bullpen_scene::Scene;
use bullpen_scene::camera::{Camera, Rig, View, Viewport};
use glam::{Vec2, vec2};
use gtk::glib::{self, subclass::Signal};
use gtk::prelude::*;
use gtk::subclass::prelude::*;

use self::tags::Tags;
use crate::render::Renderer;
use crate::settings::Daylight;

mod imp {
    use super::*;

    #[derive(glib::Properties)]
    #[properties(wrapper_type = super::OfficeView)]
    pub struct OfficeView {
        /// The key of whoever is selected.
        #[property(get, set = Self::set_selected, nullable, explicit_notify)]
        selected: RefCell<Option<String>>,
        /// Why the office cannot be drawn, if it cannot.
        #[property(get, set, nullable)]
        failure: RefCell<Option<String>>,

        pub area: gtk::GLArea,
        pub renderer: RefCell<Option<Renderer>>,
        pub scene: RefCell<Scene>,
        pub rig: RefCell<Rig>,
        pub tags: RefCell<Tags>,
        pub pointer: Cell<Option<Vec2>>,
        pub next_frame: RefCell<Option<glib::JoinHandle<()>>>,
        /// The view last drawn, and when that changed.
        pub last_view: Cell<Option<(View, f64)>>,
        pub covered: Cell<f32>,
        pub daylight: Cell<Daylight>,
        pub hour: Cell<f32>,
        pub next_hour: RefCell<Option<glib::JoinHandle<()>>>,
        pub next_break: RefCell<Option<glib::JoinHandle<()>>>,
        /// Until it has a team, it does not know how large the building is.
        pub has_team: Cell<bool>,
        pub set_time: Cell<Option<f64>>,
    }

    impl Default for OfficeView {
        fn default() -> Self {
            let scene = Scene::default();
            Self {
                selected: RefCell::default(),
                failure: RefCell::default(),
                area: gtk::GLArea::builder().auto_render(false).can_target(false).build(),
                renderer: RefCell::default(),
                rig: Rig::new(scene.bounds()).into(),
                scene: scene.into(),
                tags: RefCell::default(),
                pointer: Cell::default(),
                next_frame: RefCell::default(),
                last_view: Cell::default(),
                covered: Cell::default(),
                daylight: Cell::default(),
                hour: Cell::default(),
                next_hour: RefCell::default(),
                next_break: RefCell::default(),
                has_team: Cell::default(),
                set_time: Cell::default(),
            }
        }
    }

    impl OfficeView {
        fn set_selected(&self, key: Option<String>) {
            if self.selected.replace(key.clone()) != key {
                self.scene.borrow_mut().select(key);
                self.obj().visit_chosen();
                self.obj().notify_selected();
            }
        }
    }

    #[glib::object_subclass]
    impl ObjectSubclass for OfficeView {
        const NAME: &str = "BpOfficeView";
        type Type = super::OfficeView;
        type ParentType = gtk::Widget;

        fn class_init(class: &mut Self::Class) {
            class.set_css_name("office");
            class.set_accessible_role(gtk::AccessibleRole::Group);
        }
    }

    #[glib::derived_properties]
    impl ObjectImpl for OfficeView {
        fn signals() -> &'static [Signal] {
            static SIGNALS: LazyLock<[Signal; 1]> =
                LazyLock::new(|| [Signal::builder("picked").param_types([String::static_type()]).build()]);
            &*SIGNALS
        }

        fn constructed(&self) {
            self.parent_constructed();
            let office = self.obj();
            self.area.set_parent(&*office);
            office.set_focusable(true);
            office.set_overflow(gtk::Overflow::Hidden);
            office.set_up_drawing();
            office.set_up_input();
            office.set_daylight(Daylight::default());
        }

        fn dispose(&self) {
            while let Some(child) = self.obj().first_child() {
                child.unparent();
            }
        }
    }

    impl WidgetImpl for OfficeView {
        fn size_allocate(&self, width: i32, height: i32, baseline: i32) {
            self.area.allocate(width, height, baseline, None);
            let view = self.obj().view();
            self.tags.borrow_mut().arrange(&self.scene.borrow(), &view, self.obj().now());
        }

        fn snapshot(&self, snapshot: &gtk::Snapshot) {
            self.obj().snapshot_child(&self.area, snapshot);
            self.tags.borrow().snapshot(self.obj().upcast_ref(), snapshot);
        }
    }
}

glib::wrapper! {
    pub struct OfficeView(ObjectSubclass<imp::OfficeView>)
        @extends gtk::Widget,
        @implements gtk::Accessible, gtk::Buildable, gtk::ConstraintTarget;
}

impl OfficeView {
    /// How much of its right side is under a floating sidebar, in pixels.
    pub fn set_covered(&self, pixels: i32) {
        if self.imp().covered.replace(pixels as f32) != pixels as f32 {
            self.redraw();
        }
    }

    /// Where the user has put the camera. `None` is home.
    pub fn camera(&self) -> Option<Camera> {
        self.imp().rig.borrow().chosen()
    }

    pub fn set_camera(&self, camera: Camera) {
        self.move_camera(|rig, _, _| rig.restore(camera));
    }

    /// Stops its clock at this many seconds, for pictures and measurements. It then draws only on request.
    pub fn set_time(&self, seconds: f64) {
        self.imp().set_time.set(Some(seconds));
        self.next_picture();
    }

    /// For each click, with the key of whoever is under it.
    pub fn connect_picked(&self, picked: impl Fn(Option<&str>) + 'static) {
        self.connect_closure(
            "picked",
            false,
            glib::closure_local!(move |_: Self, key: Option<&str>| picked(key)),
        );
    }

    pub fn go_home(&self) {
        self.move_camera(|rig, _, now| rig.go_home(now));
    }

    /// For the user's own moves. `change` gets the rig, the viewport and the time.
    fn move_camera(&self, change: impl FnOnce(&mut Rig, Viewport, f64)) {
        change(&mut self.imp().rig.borrow_mut(), self.viewport(), self.now());
        self.imp().scene.borrow_mut().stir(self.now());
        self.redraw();
    }

    fn viewport(&self) -> Viewport {
        Viewport { size: vec2(self.width() as f32, self.height() as f32), covered: self.imp().covered.get() }
    }

    fn view(&self) -> View {
        View::new(self.imp().rig.borrow().camera(self.now()), self.viewport())
    }

    /// Holds still during a frame, so that the tags and the picture agree.
    fn now(&self) -> f64 {
        let ticking =
            || self.frame_clock().map_or_else(glib::monotonic_time, |clock| clock.frame_time()) as f64 / 1e6;
        self.imp().set_time.get().unwrap_or_else(ticking)
    }

    /// Does `action` after `pause`, in place of what was waiting in `slot`.
    fn later(&self, slot: &RefCell<Option<glib::JoinHandle<()>>>, pause: Duration, action: fn(&Self)) {
        let office = self.downgrade();
        let timer = glib::spawn_future_local(async move {
            glib::timeout_future(pause).await;
            office.upgrade().inspect(action);
        });
        if let Some(earlier) = slot.replace(Some(timer)) {
            earlier.abort();
        }
    }
}
