//! The builder of a workflow: its steps as a chain of cards.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use serde_json::{Value, json};

use super::fields::{self, group, options_row, shown};
use super::form::FormOwner;
use super::form::on_edit;
use crate::widgets::parts::{self, weakly};

/// Each is the object that the file has, with any keys that are not ours.
type Steps = Rc<RefCell<Vec<Value>>>;

pub fn form(editor: &FormOwner, fields: &Value) -> gtk::Box {
    let about = fields::entry(editor, "description", "Description", &fields["description"]);
    let listed = Vec::from_iter(
        fields["steps"].as_array().into_iter().flatten().filter(|step| step.is_object()).cloned(),
    );
    let (chain, steps) = (parts::column(4, &[]), Steps::new(listed.clone().into()));
    for (place, step) in listed.iter().enumerate() {
        chain.append(&card(editor, &steps, place, step));
        chain.append(&gtk::Image::builder().icon_name("go-down-symbolic").css_classes(["dim-label"]).build());
    }
    let (add, first) = (parts::button("Add Step", &["pill"]), editor.library().agents().remove(0));
    add.set_halign(gtk::Align::Center);
    add.connect_clicked(rearranging(editor, &steps, move |steps| {
        steps.push(json!({"id": gtk::glib::uuid_string_random().as_str(), "agentSlug": first, "label": ""}));
    }));
    chain.append(&add);
    parts::column(18, &[&group("", &[about.upcast()]), chain.upcast_ref()])
}

fn rearranging(
    editor: &FormOwner,
    steps: &Steps,
    change: impl Fn(&mut Vec<Value>) + 'static,
) -> impl Fn(&gtk::Button) + 'static {
    let steps = steps.clone();
    weakly(editor, move |editor| {
        let mut changed = steps.borrow().clone();
        change(&mut changed);
        editor.clone().rearrange("steps", Some(changed.into()));
    })
}

fn card(editor: &FormOwner, steps: &Steps, place: usize, step: &Value) -> gtk::Widget {
    let (number, own) = (place + 1, steps.clone());
    let set = move |editor: &FormOwner, key: &str, text: &str| {
        own.borrow_mut()[place][key] = text.into();
        editor.change("steps", Some(own.borrow().clone().into()));
    };
    let (agent, agents) = options_row("Agent", &shown(&step["agentSlug"]), editor.library().agents());
    let (label, set_agent) = (
        adw::EntryRow::builder()
            .title(format!("What Step {number} Does"))
            .text(shown(&step["label"]))
            .build(),
        set.clone(),
    );
    agent.add_prefix(
        &gtk::Label::builder()
            .label(number.to_string())
            .css_classes(["step-mark", "present"])
            .valign(gtk::Align::Center)
            .build(),
    );
    agent.connect_selected_notify(on_edit(editor, move |editor, row: &adw::ComboRow| {
        set_agent(editor, "agentSlug", &agents[row.selected() as usize])
    }));
    label.connect_changed(on_edit(editor, move |editor, row: &adw::EntryRow| {
        set(editor, "label", &row.text())
    }));

    let [up, down, remove] =
        [("go-up-symbolic", "Move Up"), ("go-down-symbolic", "Move Down"), ("user-trash-symbolic", "Remove")]
            .map(|(icon, verb)| parts::icon_button(icon, &format!("{verb} Step {number}"), &["flat"]));
    up.set_sensitive(place > 0);
    down.set_sensitive(number < steps.borrow().len());
    up.connect_clicked(rearranging(editor, steps, move |steps| steps.swap(place - 1, place)));
    down.connect_clicked(rearranging(editor, steps, move |steps| steps.swap(place, number)));
    remove.connect_clicked(rearranging(editor, steps, move |steps| drop(steps.remove(place))));
    label.add_suffix(&parts::row(0, &[up.upcast_ref(), down.upcast_ref(), remove.upcast_ref()]));
    group("", &[agent.upcast(), label.upcast()])
}
