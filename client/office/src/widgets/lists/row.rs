//! One person in the Team list.

use std::cell::{Ref, RefCell};

use bullpen_dbus::Need;
use gtk::glib;
use gtk::prelude::*;
use gtk::subclass::prelude::*;

use super::section::Section;
use crate::team::{Person, QueuePlace};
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

    /// Within a section it is by name, so that a row stays where it is while its task changes.
    pub fn order(&self) -> (Section, Option<QueuePlace>, String, String) {
        let person = self.person();
        (
            self.section(),
            person.needs_user().then(|| person.place_in_queue()),
            person.name.to_lowercase(),
            person.key.clone(),
        )
    }

    /// `typed` is in lower case.
    pub fn has_words(&self, typed: &str) -> bool {
        let Person { task, name, branch, repository, host, .. } = &*self.person();
        let own = || [task, name, branch, words::file_name(repository), host].join(" ").to_lowercase();
        typed.split_whitespace().all(|word| own().contains(word))
    }

    pub fn show(&self, person: &Person, section: Section, is_open: bool) {
        let imp = self.imp();
        let badge = match person.need {
            Need::Request => person.age(),
            need => words::capitalised(need.word()),
        };
        parts::show_text(&imp.waited, &badge);
        parts::show_text(&imp.byline, &byline(person, &section));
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

/// `Ada · basket-2 · 5m`. It names the repository where the heading does not.
fn byline(person: &Person, section: &Section) -> String {
    let name = if person.task.is_empty() { "" } else { &person.name };
    let repository = words::file_name(&person.repository);
    let is_told = matches!(section, Section::Repository(..)) || person.name.starts_with(repository);
    // Seconds would keep the window awake.
    let age = Some(person.age()).filter(|_| !person.waits()).unwrap_or_default();
    let age = if age.ends_with('s') { "now" } else { &age };
    let line = words::joined([name, if is_told { "" } else { repository }, &person.branch, age]);
    if line.is_empty() { words::capitalised(person.spoken_state()) } else { line }
}
