//! A form for questions: one choice, several, or the user's own words.

use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::Question;
use gtk::glib::{self, clone};

use crate::widgets::parts::{self, weakly};

struct Field {
    choices: Vec<(String, gtk::CheckButton)>,
    own: gtk::Entry,
    /// Where there is one choice, own words are one of the choices.
    uses_own: Option<gtk::CheckButton>,
    is_optional: bool,
}

pub struct Questions {
    pub widget: gtk::Box,
    fields: Vec<Field>,
}

impl Questions {
    /// `accept` works once each has an answer. In a strict form, a question with options takes only those.
    pub fn new(questions: &[Question], is_strict: bool, accept: &gtk::Button) -> Rc<Self> {
        let widget = parts::column(2, &[]);
        let fields = questions.iter().map(|question| Field::new(question, is_strict, &widget)).collect();
        let form = Rc::new(Self { widget, fields });
        let button = accept.downgrade();
        let check = move |form: &Rc<Self>| {
            button.upgrade().inspect(|accept| accept.set_sensitive(form.first_unanswered().is_none()));
        };
        check(&form);
        for Field { choices, own, .. } in &form.fields {
            choices.iter().for_each(|(_, choice)| _ = choice.connect_toggled(weakly(&form, check.clone())));
            own.connect_changed(weakly(&form, check.clone()));
            own.connect_activate(clone!(
                #[weak]
                accept,
                move |_| if accept.is_sensitive() {
                    accept.emit_clicked();
                }
            ));
        }
        form
    }

    fn first_unanswered(&self) -> Option<&Field> {
        let mut all = self.fields.iter().zip(self.answers());
        all.find(|(field, answer)| !field.is_optional && answer.is_empty()).map(|(field, _)| field)
    }

    pub fn focus_unanswered(&self) {
        if let Some(Field { choices, own, .. }) = self.first_unanswered() {
            choices
                .first()
                .map_or(own.upcast_ref::<gtk::Widget>(), |(_, choice)| choice.upcast_ref())
                .grab_focus();
            own.root().and_downcast::<gtk::Window>().inspect(|window| window.set_focus_visible(true));
        }
    }

    pub fn answers(&self) -> Vec<String> {
        let answer = |Field { choices, own, uses_own, .. }: &Field| {
            let ticked =
                choices.iter().filter(|(_, choice)| choice.is_active()).map(|(label, _)| label.clone());
            let own = Some(own.text().trim().to_owned())
                .filter(|own| !own.is_empty() && uses_own.as_ref().is_none_or(|it| it.is_active()));
            ticked.chain(own).collect::<Vec<_>>().join(", ")
        };
        self.fields.iter().map(answer).collect()
    }
}

impl Field {
    fn new(question: &Question, is_strict: bool, column: &gtk::Box) -> Self {
        column.append(&parts::prose(&question.text, &["question"]));
        let uses_own = (!question.multiple).then(gtk::CheckButton::new);
        let choices = question.options.iter().map(|option| {
            let texts = [(&option.label, &[][..]), (&option.description, &["caption", "dim-label"])].map(
                |(text, classes)| {
                    let label = parts::prose(text, classes);
                    label.set_selectable(false);
                    label.set_visible(!text.is_empty());
                    label.upcast::<gtk::Widget>()
                },
            );
            let choice = gtk::CheckButton::builder().child(&parts::column(0, &texts.each_ref())).build();
            choice.set_group(uses_own.as_ref());
            parts::set_spoken(&choice, &option.label);
            column.append(&choice);
            (option.label.clone(), choice)
        });
        let choices = choices.collect();
        let hint = match (question.options.is_empty(), question.optional) {
            (false, _) => "Something else",
            (true, true) => "Optional",
            (true, false) => "Your answer",
        };
        let own = gtk::Entry::builder().placeholder_text(hint).css_classes(["own-answer"]).build();
        parts::set_spoken(&own, &format!("Your Own Answer to {}", question.text));
        if let Some(uses_own) = uses_own.clone() {
            own.connect_changed(move |_| uses_own.set_active(true));
        }
        own.set_visible(!is_strict || question.options.is_empty());
        column.append(&own);
        Self { choices, own, uses_own, is_optional: question.optional }
    }
}
