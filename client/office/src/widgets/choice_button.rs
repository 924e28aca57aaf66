//! A button with a menu of choices, each of which has a line about it.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::{Mode, Model, Program, short_count};

use super::parts;

#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    pub id: String,
    pub name: String,
    pub about: String,
}

impl Choice {
    pub fn of_mode(mode: Mode) -> Self {
        Self { id: mode.id, name: mode.name, about: mode.effect }
    }

    pub fn of_program(program: Program) -> Self {
        Self { id: program.name, name: program.title, about: String::new() }
    }

    /// The default, and then the latest of each kind that the program has, the dearest first.
    pub fn of_models(mut models: Vec<Model>, program: &Program) -> Vec<Self> {
        models.retain(|model| model.programs.contains(&program.name));
        models.iter_mut().for_each(|model| model.aliases.retain(|alias| alias != "default"));
        // Where every kind has a short name, a model without one is an older one.
        let has_short_name = |model: &Model| model.aliases.iter().any(|alias| alias.len() < model.id.len());
        if models.iter().any(has_short_name) {
            models.retain(has_short_name);
        } else {
            models.iter_mut().for_each(|model| model.aliases = vec![model.id.clone()]);
        }
        models.sort_by(|a, b| b.output.total_cmp(&a.output).then(b.id.cmp(&a.id)));
        let about = format!("Whichever your {} is set to", program.title);
        let default = Self { id: "default".to_owned(), name: "Default model".to_owned(), about };
        let last = models.len().saturating_sub(1);
        let others = models.into_iter().enumerate().map(|(place, model)| {
            let rank = match place {
                0 => "The most capable, and the dearest",
                _ if place == last => "The quickest, and the cheapest",
                _ => "For everyday work",
            };
            let context = short_count(model.context_size).replace(".0", "");
            let about = format!("{rank}: ${} a million tokens written, {context} of context", model.output);
            Self { id: model.aliases[0].clone(), name: model.name, about }
        });
        [default].into_iter().chain(others).collect()
    }
}

pub struct ChoiceButton {
    pub widget: gtk::MenuButton,
    list: gtk::ListBox,
    choices: RefCell<Vec<Choice>>,
    chosen: RefCell<String>,
}

impl ChoiceButton {
    pub fn new(tooltip: &str) -> Rc<Self> {
        let list = gtk::ListBox::builder()
            .selection_mode(gtk::SelectionMode::None)
            .css_classes(["navigation-sidebar"])
            .build();
        let popover = gtk::Popover::builder().child(&list).css_classes(["menu", "choices"]).build();
        let widget = gtk::MenuButton::builder().popover(&popover).tooltip_text(tooltip).build();
        parts::set_spoken(&widget, tooltip);
        parts::set_spoken(&list, tooltip);
        let button = Rc::new(Self { widget, list, choices: RefCell::default(), chosen: RefCell::default() });
        popover.connect_map(parts::weakly(&button, |button| {
            button.list.row_at_index(button.place().unwrap_or(0) as i32).map(|row| row.grab_focus());
        }));
        button
    }

    /// It gets the id, and decides whether the button is to show that.
    pub fn connect_picked(self: &Rc<Self>, picked: impl Fn(&Rc<Self>, &str) + 'static) {
        let button = Rc::downgrade(self);
        self.list.connect_row_activated(move |_, row| {
            let Some(button) = button.upgrade() else { return };
            let id = button.choices.borrow()[row.index() as usize].id.clone();
            button.widget.popdown();
            picked(&button, &id);
        });
    }

    pub fn offer(&self, choices: Vec<Choice>) {
        if self.choices.replace(choices.clone()) != choices {
            self.fill();
        }
    }

    /// Shows the first, unless what is chosen is among them.
    pub fn offer_and_keep(&self, choices: Vec<Choice>) {
        let first = choices.first().map(|choice| choice.id.clone());
        self.offer(choices);
        first.filter(|_| self.place().is_none()).inspect(|first| self.show(first));
    }

    pub fn chosen(&self) -> String {
        self.chosen.borrow().clone()
    }

    pub fn show(&self, id: &str) {
        if self.chosen.replace(id.to_owned()) != id {
            self.fill();
        }
    }

    fn place(&self) -> Option<usize> {
        self.choices.borrow().iter().position(|choice| choice.id == *self.chosen.borrow())
    }

    fn fill(&self) {
        while let Some(row) = self.list.row_at_index(0) {
            self.list.remove(&row);
        }
        let (choices, chosen) = (self.choices.borrow(), self.chosen.borrow());
        for Choice { id, name, about: remark } in choices.iter() {
            let about = gtk::Label::builder()
                .label(remark)
                .css_classes(["caption", "dim-label"])
                .xalign(0.0)
                .wrap(true);
            let about = about.max_width_chars(40).width_chars(30).visible(!remark.is_empty()).build();
            let tick = gtk::Image::builder()
                .icon_name("object-select-symbolic")
                .opacity(u8::from(*id == *chosen).into());
            let name = gtk::Label::builder().label(name).xalign(0.0).hexpand(true).build();
            let words = parts::column(0, &[name.upcast_ref(), about.upcast_ref()]);
            let row = gtk::ListBoxRow::new();
            row.set_child(Some(&parts::row(8, &[words.upcast_ref(), tick.build().upcast_ref()])));
            parts::set_spoken(&row, &crate::words::joined([&name.text(), remark]));
            self.list.append(&row);
        }
        self.widget.set_label(self.place().map_or(&*chosen, |place| &choices[place].name));
        parts::let_shrink(&self.widget);
    }
}
