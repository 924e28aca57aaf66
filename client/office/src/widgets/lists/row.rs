//! One person in the Team list.

use std::cell::{Ref, RefCell};

use bullpen_dbus::Need;
use bullpen_model::section::{Order, Section};
use gtk::glib;
use gtk::prelude::*;
use gtk::subclass::prelude::*;

use crate::team::Person;
use crate::widgets::{avatar, parts};
use crate::words;

mod imp {
    use super::*;

    #[derive(Default, gtk::CompositeTemplate)]
    #[template(file = "row.ui")]
    pub struct TeamRow {
        #[template_child]
        pub avatar: TemplateChild<gtk::DrawingArea>,
        #[template_child]
        pub task: TemplateChild<gtk::Label>,
        #[template_child]
        pub byline: TemplateChild<gtk::Label>,
        #[template_child]
        pub host: TemplateChild<gtk::Label>,
        #[template_child]
        pub allows_all: TemplateChild<gtk::Label>,
        #[template_child]
        pub skill: TemplateChild<gtk::Label>,
        #[template_child]
        pub doing: TemplateChild<gtk::Label>,
        #[template_child]
        pub aim: TemplateChild<gtk::Label>,
        #[template_child]
        pub trouble: TemplateChild<gtk::Label>,
        #[template_child]
        pub conflict: TemplateChild<gtk::Label>,
        #[template_child]
        pub landing: TemplateChild<gtk::Label>,
        #[template_child]
        pub waited: TemplateChild<gtk::Label>,
        pub person: RefCell<Option<Person>>,
        pub section: RefCell<Section>,
    }

    #[glib::object_subclass]
    impl ObjectSubclass for TeamRow {
        const NAME: &str = "BpTeamRow";
        type Type = super::TeamRow;
        type ParentType = gtk::ListBoxRow;

        fn class_init(class: &mut Self::Class) {
            class.bind_template();
        }

        fn instance_init(object: &glib::subclass::InitializingObject<Self>) {
            object.init_template();
        }
    }

    impl ObjectImpl for TeamRow {}
    impl WidgetImpl for TeamRow {}
    impl ListBoxRowImpl for TeamRow {}
}

glib::wrapper! {
    pub struct TeamRow(ObjectSubclass<imp::TeamRow>)
        @extends gtk::ListBoxRow, gtk::Widget,
        @implements gtk::Accessible, gtk::Actionable, gtk::Buildable, gtk::ConstraintTarget;
}

impl TeamRow {
    /// It has to be shown somebody before it goes into a list.
    pub fn new() -> Self {
        glib::Object::new()
    }

    pub fn person(&self) -> Ref<'_, Person> {
        Ref::map(self.imp().person.borrow(), |person| {
            person.as_ref().expect("a row in a list has its person")
        })
    }

    pub fn section(&self) -> Section {
        self.imp().section.borrow().clone()
    }

    pub fn order(&self) -> Order {
        self.section().order_of(&self.person())
    }

    pub fn show(&self, person: &Person, section: Section, is_open: bool) {
        let imp = self.imp();
        let badge = match person.need {
            Need::Request => person.age(),
            need => words::capitalised(need.word()),
        };
        parts::show_text(&imp.waited, &badge);
        parts::show_text(&imp.byline, &section.byline_of(person));
        parts::set_class(self, "open", is_open);
        let has_moved = imp.section.replace(section.clone()) != section;
        if imp.person.borrow().as_ref() == Some(person) && !has_moved {
            return;
        }
        imp.person.replace(Some(person.clone()));
        avatar::show(&imp.avatar, person.look, person.mark.clone());
        imp.task.set_text(words::or(&person.task, &person.name));
        imp.task.set_tooltip_text(Some(&*person.task).filter(|task| !task.is_empty()));
        parts::show_text(&imp.host, &person.host);
        parts::set_class(self, "out-of-reach", person.is_out_of_reach);
        imp.allows_all.set_visible(person.allows_all);
        // Allow all has a badge of its own, and Ask first is the rule.
        let mode = if person.allows_all || person.asks_first { "" } else { &person.mode };
        parts::show_text(&imp.skill, &words::joined([mode, &person.badge()]));
        let says_nothing = person.is_idle() && person.detail.is_empty() && !person.is_specialist();
        parts::show_text(&imp.doing, &if says_nothing { String::new() } else { person.doing() });
        parts::show_text(&imp.aim, words::or(&person.aim, &person.progress));
        imp.aim.set_tooltip_text(person.aim.is_empty().then_some("Plans › Tasks Done"));
        parts::show_text(&imp.trouble, &person.trouble);
        parts::show_text(&imp.conflict, &person.conflict);
        parts::show_text(&imp.landing, &person.landing);
        parts::set_state_class(self, person.state);
        parts::set_need_class(self, person.need);
        imp.doing.set_tooltip_text(Some(&*person.news).filter(|news| !news.is_empty()));
        parts::set_class(self, "away", person.session.is_empty());
        // A screen reader cannot see the dot's colour, and reads a list's headings after its rows.
        let state = format!(
            "{}{} {}",
            person.spoken_state(),
            if person.allows_all { " in Allow all" } else { "" },
            words::or(&person.news, &person.detail)
        );
        let spoken = [&person.full_name(), state.trim(), &section.title()].join(", ");
        parts::set_spoken(
            self,
            &words::joined([
                &spoken,
                words::or(&person.aim, &person.progress),
                &person.trouble,
                &person.conflict,
                &person.landing,
            ]),
        );
        self.update_property(&[gtk::accessible::Property::Description(&words::joined([
            &person.task,
            &person.branch,
            person.mark.as_ref().map_or("", |mark| &mark.title),
        ]))]);
        self.changed();
    }
}
