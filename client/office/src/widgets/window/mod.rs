//! The main window: it passes what the daemons say on to its pages.

mod actions;
mod answer_keys;
mod header;
mod hosts;
mod layout;
mod navigation;
mod own_window;
mod presence;
mod tab_order;
mod terminals;
mod typing;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use adw::prelude::*;
use adw::subclass::prelude::*;
use bullpen_dbus::Paths;
use bullpen_dbus::hive::TaskState;
use gtk::gio;
use gtk::glib::{self, clone};
use tokio::sync::watch;

use super::banners::Banners;
use super::board::Board;
use super::office_view::OfficeView;
use super::parts;
use super::setup::Setup;
use super::studio::Studio;
use super::terminal::Wall;
use super::usage::UsagePage;
use super::workspace::{Stage, Workspace};
use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::link::Link;
use crate::loader::Loader;
use crate::settings::Settings;
use crate::subject::Place;
use crate::team::{Person, QueuePlace};
use crate::words;

/// What needs the links, and so cannot come from the template.
pub struct Views {
    hosts: Hosts,
    banners: Banners,
    setup: Rc<Setup>,
    workspace: Rc<Workspace>,
    board: Rc<Board>,
    studio: Rc<Studio>,
    usage: Rc<UsagePage>,
    wall: Rc<Wall>,
    settings: Rc<Settings>,
}

mod imp {
    use super::*;

    #[derive(Default, gtk::CompositeTemplate)]
    #[template(file = "window.ui")]
    pub struct Window {
        #[template_child]
        pub first_count: TemplateChild<gtk::Box>,
        #[template_child]
        pub more_counts: TemplateChild<gtk::Box>,
        #[template_child]
        pub brief_counts: TemplateChild<gtk::Box>,
        #[template_child]
        pub limit_slot: TemplateChild<gtk::Box>,
        #[template_child]
        pub limit: TemplateChild<gtk::Button>,
        #[template_child]
        pub limit_bar: TemplateChild<gtk::ProgressBar>,
        #[template_child]
        pub limit_text: TemplateChild<gtk::Label>,
        #[template_child]
        pub sidebar_toggle: TemplateChild<gtk::ToggleButton>,
        #[template_child]
        pub banners: TemplateChild<gtk::Box>,
        #[template_child]
        pub content: TemplateChild<gtk::Box>,
        #[template_child]
        pub bottom_tabs: TemplateChild<adw::ViewSwitcherBar>,
        #[template_child]
        pub office_tab: TemplateChild<adw::ViewStackPage>,
        #[template_child]
        pub desk_page: TemplateChild<adw::Bin>,
        #[template_child]
        pub no_gl: TemplateChild<gtk::Label>,
        #[template_child]
        pub problems: TemplateChild<gtk::Label>,
        #[template_child]
        pub toasts: TemplateChild<adw::ToastOverlay>,
        #[template_child]
        pub pages: TemplateChild<adw::ViewStack>,
        #[template_child]
        pub office_page: TemplateChild<adw::Bin>,
        #[template_child]
        pub board_tab: TemplateChild<adw::ViewStackPage>,
        #[template_child]
        pub board_page: TemplateChild<adw::Bin>,
        #[template_child]
        pub switcher: TemplateChild<adw::ViewSwitcher>,
        #[template_child]
        pub studio_page: TemplateChild<adw::Bin>,
        #[template_child]
        pub usage_page: TemplateChild<adw::Bin>,
        #[template_child]
        pub wall_page: TemplateChild<adw::Bin>,
        #[template_child]
        pub office_pane: TemplateChild<gtk::Overlay>,
        #[template_child]
        pub office: TemplateChild<OfficeView>,
        #[template_child]
        pub office_hint: TemplateChild<gtk::Box>,

        pub views: OnceCell<Views>,
        pub everyone: RefCell<Rc<AllPeople>>,
        /// Both are by host.
        pub listeners: RefCell<HashMap<String, glib::JoinHandle<()>>>,
        pub backgrounds: RefCell<HashMap<String, Loader>>,
        pub attention: Loader,
        /// The sessions that the user is looking at.
        pub looked_at: watch::Sender<Vec<String>>,
        /// When the user last did anything here, and when the daemons were last told of that.
        pub last_input: Cell<Option<Instant>>,
        pub last_told: Cell<Option<Instant>>,
        /// Where in the queue the last one was who was gone to. They may have left it since, by being seen.
        pub queue_cursor: RefCell<Option<(Place, QueuePlace)>>,
        /// The pages and the stages from which a terminal was made large.
        pub way_back: RefCell<Vec<(glib::GString, Stage)>>,
        /// The page is being changed by the window itself.
        pub is_staging: Cell<bool>,
        pub has_short_header: Cell<bool>,
        pub is_note_due: Cell<bool>,
        pub clock: RefCell<Option<glib::JoinHandle<()>>>,
    }

    #[glib::object_subclass]
    impl ObjectSubclass for Window {
        const NAME: &str = "BpWindow";
        type Type = super::Window;
        type ParentType = adw::ApplicationWindow;

        fn class_init(class: &mut Self::Class) {
            OfficeView::ensure_type();
            class.bind_template();
            actions::install(class);
        }

        fn instance_init(object: &glib::subclass::InitializingObject<Self>) {
            object.init_template();
        }
    }

    impl ObjectImpl for Window {}
    impl WidgetImpl for Window {}
    impl WindowImpl for Window {}
    impl ApplicationWindowImpl for Window {}
    impl AdwApplicationWindowImpl for Window {}
}

glib::wrapper! {
    pub struct Window(ObjectSubclass<imp::Window>)
        @extends adw::ApplicationWindow, gtk::ApplicationWindow, gtk::Window, gtk::Widget,
        @implements gio::ActionGroup, gio::ActionMap, gtk::Accessible, gtk::Buildable,
            gtk::ConstraintTarget, gtk::Native, gtk::Root, gtk::ShortcutManager;
}

impl Window {
    pub fn new(application: &adw::Application, paths: Paths) -> Self {
        let window: Self = glib::Object::builder().property("application", application).build();
        let settings = Settings::load(&paths);
        let (imp, (link, event)) = (window.imp(), Link::here(paths));
        let hosts = Hosts::new(link);
        let Views { workspace, board, studio, usage, wall, banners, setup, settings, hosts } =
            imp.views.get_or_init(|| Views {
                workspace: Workspace::new(&hosts, &settings, &imp.office_pane),
                wall: Wall::new(hosts.clone()),
                board: Board::new(&hosts, &imp.board_tab),
                studio: Studio::new(&hosts, &settings),
                usage: UsagePage::new(&hosts),
                banners: Banners::new(),
                setup: Setup::new(settings.clone()),
                settings,
                hosts,
            });
        imp.banners.append(&banners.widget);
        imp.banners.append(&setup.widget);
        imp.office.set_seats(settings.seats());
        imp.office_page.set_child(Some(workspace.sidebar.page()));
        imp.desk_page.set_child(Some(&workspace.desk.widget));
        imp.board_page.set_child(Some(board.widget()));
        imp.studio_page.set_child(Some(&studio.widget));
        imp.usage_page.set_child(Some(usage.widget()));
        imp.wall_page.set_child(Some(wall.widget()));
        [&*imp.board_page, &*imp.studio_page, &*imp.usage_page, &*imp.wall_page, &*imp.desk_page]
            .into_iter()
            .for_each(parts::hide_unless_mapped);
        window.add_action(&gio::PropertyAction::new("page", &*imp.pages, "visible-child-name"));
        // First, since the other handlers of a close take it as certain.
        studio.guard(window.upcast_ref());
        // Tabs of one width would not fit beside the counts.
        imp.switcher
            .layout_manager()
            .and_downcast::<gtk::BoxLayout>()
            .inspect(|tabs| tabs.set_homogeneous(false));
        tab_order::keep_whole(window.upcast_ref());
        typing::handle_ctrl_w(window.upcast_ref());
        answer_keys::install(&window, Self::answer);
        window.connect_widgets();
        window.connect_terminals();
        window.connect_hosts(event);
        window.set_up_layout();
        glib::spawn_future_local(setup.clone().offer_if_needed(hosts.here()));
        window
    }

    fn views(&self) -> &Views {
        self.imp().views.get().expect("they are made with the window")
    }

    fn everyone(&self) -> Rc<AllPeople> {
        self.imp().everyone.borrow().clone()
    }

    fn connect_widgets(&self) {
        let imp = self.imp();
        imp.office.connect_picked(clone!(
            #[weak(rename_to = window)]
            self,
            move |key| window.visit_person(key)
        ));
        imp.office.connect_failure_notify(clone!(
            #[weak(rename_to = window)]
            self,
            move |office| window.do_without_office(&office.failure().unwrap_or_default())
        ));
        // A definition is edited in another window, and the daemon has no signal for that.
        self.connect_is_active_notify(|window| {
            window.imp().backgrounds.borrow().values().for_each(Loader::refresh)
        });
        self.watch_for_input(self.upcast_ref());
    }

    fn show_everyone(&self, everyone: AllPeople) {
        let (imp, everyone) = (self.imp(), Rc::new(everyone));
        imp.everyone.replace(everyone.clone());
        let people: Vec<_> = everyone.in_office().map(|person| everyone.as_shown(person)).collect();
        let is_connected = everyone.teams().any(|team| team.is_connected);
        if people.is_empty() && !is_connected {
            imp.office.clear()
        } else {
            imp.office.set_people(&Vec::from_iter(&people));
            self.views().settings.set_seats(&imp.office.seats());
            self.views().workspace.lists.team.rooms.replace(imp.office.desk_rooms());
        }
        imp.office_hint.set_visible(people.is_empty() && is_connected);
        self.show_counts(&everyone);
        self.show_limit(&everyone);
        self.views().usage.show_everyone(&everyone);
        let problems = everyone.teams().flat_map(|team| {
            team.snapshot
                .problems
                .iter()
                .map(|problem| words::joined([&team.host, &team.home.shorten(&problem.to_string())]))
        });
        parts::show_text(&imp.problems, &Vec::from_iter(problems).join("\n"));
        let tasks = || everyone.teams().flat_map(|team| &team.snapshot.tasks);
        imp.office.set_tasks(
            [TaskState::Created, TaskState::Proposing, TaskState::InProgress]
                .map(|state| tasks().filter(|task| task.state == state).count()),
        );
        self.views().board.show_everyone(everyone.clone());
        self.views().studio.show_everyone(&everyone);
        self.views().wall.show_everyone(&everyone);
        self.show_ages();
        imp.office.set_selected(self.key_of_current());
    }

    /// Updates whatever shows how long a state has held, and ticks on for as long as something does.
    fn show_ages(&self) {
        let (imp, everyone) = (self.imp(), self.everyone());
        let workspace = &self.views().workspace;
        workspace.show_everyone(&everyone);
        imp.office.refresh_tags();
        let has_seconds = !workspace.all().is_empty() || everyone.people().any(Person::waits);
        let (window, pause) = (self.downgrade(), Duration::from_secs(if has_seconds { 1 } else { 60 }));
        let tick = (has_seconds || everyone.people().any(|person| person.since_usec > 0)).then(|| {
            glib::spawn_future_local(async move {
                glib::timeout_future(pause).await;
                window.upgrade().inspect(Self::show_ages);
            })
        });
        if let Some(earlier) = imp.clock.replace(tick) {
            earlier.abort();
        }
    }

    fn do_without_office(&self, reason: &str) {
        let imp = self.imp();
        parts::show_text(&imp.no_gl, &format!("The 3D office needs OpenGL, so here is the Desk. ({reason})"));
        self.go_to_stage("desk", Stage::Desk);
        imp.office_tab.set_visible(false);
        self.action_set_enabled("win.reset-view", false);
    }

    fn toast(&self, message: &str) {
        parts::show_toast(&self.imp().toasts, message);
    }
}
