//! An agent's mode and its model. Each shows what the daemon says, and not what was clicked.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{ALLOW_ALL, Agent, Mode, Model, Options};
use gtk::{gio, glib};

use crate::link::ChosenLink;
use crate::loader::Loader;
use crate::widgets::agent_dialogs::{confirm_allow_all, offered_modes};
use crate::widgets::parts;
use crate::words;

struct Picker {
    button: gtk::MenuButton,
    menu: gio::Menu,
    action: gio::SimpleAction,
}

pub struct Pickers {
    pub widget: gtk::Box,
    link: ChosenLink,
    mode: Picker,
    model: Picker,
    agent: RefCell<Option<Agent>>,
    modes: RefCell<Vec<Mode>>,
    /// Those that have an alias, and so are the latest of their kind.
    models: RefCell<Vec<Model>>,
    loader: Loader,
}

impl Picker {
    fn new(name: &str, tooltip: &str) -> Self {
        let menu = gio::Menu::new();
        let button =
            gtk::MenuButton::builder().menu_model(&menu).direction(gtk::ArrowType::Up).tooltip_text(tooltip);
        let action = gio::SimpleAction::new_stateful(name, Some(glib::VariantTy::STRING), &"".to_variant());
        Self { button: button.css_classes(["flat"]).build(), menu, action }
    }

    fn offer(&self, label: &str, value: &str) {
        let item = gio::MenuItem::new(Some(&label.replace('_', "__")), None);
        item.set_action_and_target_value(
            Some(&format!("picker.{}", self.action.name())),
            Some(&value.to_variant()),
        );
        self.menu.append_item(&item);
    }

    fn show(&self, label: &str, value: &str) {
        self.action.set_state(&value.to_variant());
        if self.button.label().as_deref() != Some(label) {
            self.button.set_label(label);
        }
    }
}

impl Pickers {
    pub fn new(link: ChosenLink) -> Rc<Self> {
        let (mode, model) =
            (Picker::new("mode", "What It May Do Without Asking"), Picker::new("model", "Model"));
        let widget = parts::row(2, &[mode.button.upcast_ref(), model.button.upcast_ref()]);
        let (agent, modes, models, loader) = Default::default();
        let pickers = Rc::new(Self { widget, link, mode, model, agent, modes, models, loader });
        let actions = gio::SimpleActionGroup::new();
        for picker in [&pickers.mode, &pickers.model] {
            let weak = Rc::downgrade(&pickers);
            picker.action.connect_activate(move |action, value| {
                let (Some(pickers), Some(value)) = (weak.upgrade(), value.and_then(String::from_variant))
                else {
                    return;
                };
                let is_mode = *action == pickers.mode.action;
                parts::attempt(&pickers.widget.clone(), async move { pickers.choose(is_mode, &value).await });
            });
            actions.add_action(&picker.action);
        }
        pickers.widget.insert_action_group("picker", Some(&actions));
        pickers.loader.run_while_mapped(&pickers.widget, &pickers, Self::load_models);
        pickers
    }

    pub fn show(&self, agent: Option<&Agent>) {
        self.agent.replace(agent.cloned());
        self.widget.set_visible(agent.is_some());
        let Some(Agent { program, permission_mode: mode, mode_name, model, .. }) = agent else { return };
        let modes = offered_modes(&self.link.get(), program);
        if self.modes.replace(modes.clone()) != modes {
            self.mode.menu.remove_all();
            for Mode { id, name, effect, .. } in &modes {
                self.mode.offer(&words::joined([&**name, effect]), id);
            }
        }
        self.mode.show(mode_name, mode);
        parts::set_class(&self.mode.button, "error", mode == ALLOW_ALL);
        let (models, model) = (self.models.borrow(), words::or(model, "default"));
        let known =
            models.iter().find(|known| known.id == model || known.aliases.iter().any(|alias| alias == model));
        let label =
            if model == "default" { "Default model" } else { known.map_or(model, |known| &known.name) };
        self.model.show(&label.chars().take(24).collect::<String>(), model);
    }

    async fn choose(&self, is_mode: bool, value: &str) -> Result<()> {
        let Some(agent) = self.agent.borrow().clone() else { return Ok(()) };
        let name = words::on_host(&agent.name, self.link.get().host());
        if !is_mode {
            self.link.client()?.set_model(&agent.id, value).await?;
        } else if value != ALLOW_ALL || confirm_allow_all(&self.widget, &name).await {
            self.link
                .client()?
                .set_mode(&agent.id, value, Options::default().with("confirmed", true))
                .await?;
        }
        Ok(())
    }

    async fn load_models(&self) {
        let Ok(mut models) = async { anyhow::Ok(self.link.client()?.models().await?) }.await else { return };
        models.iter_mut().for_each(|model| model.aliases.retain(|alias| alias != "default"));
        models.retain(|model| !model.aliases.is_empty());
        models.sort_by(|a, b| b.output.total_cmp(&a.output));
        self.model.menu.remove_all();
        self.model.offer("Default model", "default");
        models.iter().for_each(|model| self.model.offer(&model.name, &model.aliases[0]));
        self.models.replace(models);
        let agent = self.agent.borrow().clone();
        self.show(agent.as_ref());
    }
}
