//! The label over a person in the office.

use bullpen_dbus::Need;
use gtk::glib;
use gtk::prelude::*;
use gtk::subclass::prelude::*;

use super::{mark, parts};
use crate::team::{Group, Person};

mod imp {
    use super::*;

    #[derive(Default, gtk::CompositeTemplate)]
    #[template(file = "name_tag.ui")]
    pub struct NameTag {
        #[template_child]
        pub name: TemplateChild<gtk::Label>,
        #[template_child]
        pub mark: TemplateChild<gtk::DrawingArea>,
        #[template_child]
        pub host: TemplateChild<gtk::Label>,
        #[template_child]
        pub allows_all: TemplateChild<gtk::Label>,
        #[template_child]
        pub skill: TemplateChild<gtk::Label>,
        #[template_child]
        pub brief: TemplateChild<gtk::Label>,
        #[template_child]
        pub detail: TemplateChild<gtk::Label>,
        #[template_child]
        pub aim: TemplateChild<gtk::Label>,
        #[template_child]
        pub title: TemplateChild<gtk::Label>,
        pub shown_mark: std::cell::RefCell<Option<crate::team::Mark>>,
    }

    #[glib::object_subclass]
    impl ObjectSubclass for NameTag {
        const NAME: &str = "BpNameTag";
        type Type = super::NameTag;
        type ParentType = gtk::Box;

        fn class_init(class: &mut Self::Class) {
            class.bind_template();
        }

        fn instance_init(object: &glib::subclass::InitializingObject<Self>) {
            object.init_template();
        }
    }

    impl ObjectImpl for NameTag {}
    impl WidgetImpl for NameTag {}
    impl BoxImpl for NameTag {}
}

glib::wrapper! {
    pub struct NameTag(ObjectSubclass<imp::NameTag>)
        @extends gtk::Box, gtk::Widget,
        @implements gtk::Accessible, gtk::Buildable, gtk::ConstraintTarget;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    NameOnly,
    /// With a few words on the activity, and on what they work towards.
    Brief,
    /// With the state and its age, and the activity on a line of its own.
    Expanded,
    /// With the conversation's title too.
    Full,
}

impl NameTag {
    pub fn new() -> Self {
        glib::Object::new()
    }

    pub fn show(&self, person: &Person, form: Form, selected: bool) {
        let expanded = matches!(form, Form::Expanded | Form::Full);
        let has_news = person.needs_user() && !person.state.is_busy();
        let brief = match form {
            Form::Expanded | Form::Full if person.state == bullpen_dbus::State::Unknown => String::new(),
            Form::Expanded | Form::Full if has_news => person.need.word().to_owned(),
            Form::Expanded | Form::Full => format!("{} {}", person.state, person.age()),
            Form::Brief => person.detail.clone(),
            Form::NameOnly if person.waits() => person.age(),
            Form::NameOnly => String::new(),
        };
        let imp = self.imp();
        // A worker's or a specialist's line begins with its caller, and needs the room for that.
        imp.brief.set_max_width_chars(if person.group >= Group::Workers { 30 } else { 18 });
        parts::show_text(&imp.name, &person.name);
        if imp.shown_mark.replace(person.mark.clone()) != person.mark {
            mark::show(&imp.mark, person.mark.as_ref());
        }
        parts::show_text(&imp.host, &person.host);
        parts::set_class(self, "out-of-reach", person.is_out_of_reach);
        imp.allows_all.set_visible(person.allows_all);
        parts::show_text(&imp.skill, &if form == Form::NameOnly { String::new() } else { person.badge() });
        parts::show_text(&imp.brief, brief.trim_end());
        let detail = if has_news { &person.headline } else { person.detail_or_step() };
        parts::show_text(&imp.detail, if expanded { detail } else { "" });
        parts::show_text(&imp.aim, if form == Form::NameOnly { "" } else { &person.aim });
        imp.aim.set_max_width_chars(if expanded { 34 } else { 26 });
        parts::show_text(&imp.title, if form == Form::Full { &person.title } else { "" });
        parts::set_state_class(self, person.state);
        parts::set_need_class(self, if has_news { person.need } else { Need::Unknown });
        parts::set_class(self, "expanded", expanded);
        parts::set_class(self, "chosen", selected);
    }
}
