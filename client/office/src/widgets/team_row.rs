//! One person in the Team list.

use std::cell::{Ref, RefCell};

use bullpen_dbus::Need;
use gtk::glib;
use gtk::prelude::*;
use gtk::subclass::prelude::*;

use super::{avatar, parts};
use crate::team::Person;
use crate::words;

mod imp {
    use super::*;

    #[derive(Default, gtk::CompositeTemplate)]
    #[template(file = "team_row.ui")]
    pub struct TeamRow {
        #[template_child]
        pub avatar: TemplateChild<gtk::DrawingArea>,
        #[template_child]
        pub name: TemplateChild<gtk::Label>,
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
        pub waited: TemplateChild<gtk::Label>,
        pub person: RefCell<Option<Person>>,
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
    pub fn new(person: &Person) -> Self {
        let row: Self = glib::Object::new();
        row.show(person);
        row
    }

    pub fn person(&self) -> Ref<'_, Person> {
        Ref::map(self.imp().person.borrow(), |person| person.as_ref().expect("a row is made with its person"))
    }

    pub fn show(&self, person: &Person) {
        let imp = self.imp();
        let badge = match person.need {
            Need::Request => person.age(),
            need => words::capitalised(need.word()),
        };
        parts::show_text(&imp.waited, &badge);
        if imp.person.replace(Some(person.clone())).as_ref() == Some(person) {
            return;
        }
        avatar::show(&imp.avatar, person.look);
        imp.name.set_text(&person.name);
        parts::show_text(&imp.host, &person.host);
        parts::set_class(self, "out-of-reach", person.is_out_of_reach);
        imp.allows_all.set_visible(person.allows_all);
        // Allow all has a badge of its own, and Ask first is the rule.
        let mode = if person.allows_all || person.asks_first { "" } else { &person.mode };
        parts::show_text(&imp.skill, &words::joined([mode, &person.badge()]));
        imp.doing.set_text(&person.doing());
        parts::show_text(&imp.aim, words::or(&person.aim, &person.progress));
        imp.aim.set_tooltip_text(person.aim.is_empty().then_some("Plans › Tasks Done"));
        parts::show_text(&imp.trouble, &person.trouble);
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
        let spoken = [&person.full_name(), state.trim(), &person.listed_under().title()].join(", ");
        parts::set_spoken(
            self,
            &words::joined([&spoken, words::or(&person.aim, &person.progress), &person.trouble]),
        );
        self.changed();
    }
}
