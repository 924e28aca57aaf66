//! An agent's mode and its model. Each shows what the daemon says, and not what was clicked.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{ALLOW_ALL, Agent, Model, Options};

use crate::link::ChosenLink;
use crate::loader::Loader;
use crate::widgets::agent_dialogs::{confirm_allow_all, offered_modes};
use crate::widgets::choice_button::{Choice, ChoiceButton};
use crate::widgets::parts;
use crate::words;

pub struct Pickers {
    pub widget: gtk::Box,
    link: ChosenLink,
    mode: Rc<ChoiceButton>,
    model: Rc<ChoiceButton>,
    agent: RefCell<Option<Agent>>,
    models: RefCell<Vec<Model>>,
    loader: Loader,
    cycling: tokio::sync::Mutex<()>,
}

impl Pickers {
    pub fn new(link: ChosenLink) -> Rc<Self> {
        let [mode, model] = ["What It May Do Without Asking (Shift+Tab)", "Model"].map(ChoiceButton::new);
        let widget = parts::row(2, &[mode.widget.upcast_ref(), model.widget.upcast_ref()]);
        let (agent, models, loader, cycling) = Default::default();
        let pickers = Rc::new(Self { widget, link, mode, model, agent, models, loader, cycling });
        for (button, is_mode) in [(&pickers.mode, true), (&pickers.model, false)] {
            button.widget.add_css_class("flat");
            button.widget.set_direction(gtk::ArrowType::Up);
            let weak = Rc::downgrade(&pickers);
            button.connect_picked(move |button, id| {
                let (Some(pickers), id) = (weak.upgrade(), id.to_owned()) else { return };
                let _ = button.widget.activate_action("win.focus-message", None);
                parts::attempt(&button.widget, async move { pickers.choose(is_mode, &id).await });
            });
        }
        pickers.loader.run_while_mapped(&pickers.widget, &pickers, Self::load_models);
        pickers
    }

    pub fn show(&self, agent: Option<&Agent>) {
        self.agent.replace(agent.cloned());
        let Some(Agent { program, permission_mode: mode, model, .. }) = agent else { return };
        let mut modes = self.link.get().modes(program);
        modes.retain(|one| !one.is_unlisted || one.id == *mode);
        self.mode.offer(modes.into_iter().map(Choice::of_mode).collect());
        self.mode.show(mode);
        parts::set_class(&self.mode.widget, "error", mode == ALLOW_ALL);
        let models = self.models.borrow();
        let alias = models
            .iter()
            .find(|known| known.id == *model)
            .and_then(|known| known.aliases.iter().find(|alias| *alias != "default"));
        let alias = alias.filter(|alias| alias.len() < model.len());
        self.model.offer(Choice::of_models(models.clone(), &self.link.get().program(program)));
        self.model.show(words::or(alias.unwrap_or(model), "default"));
    }

    pub fn has_agent(&self) -> bool {
        self.agent.borrow().is_some()
    }

    /// Goes on to the next mode, but never to Allow all. Returns whether there is a mode to change.
    pub fn cycle_mode(self: &Rc<Self>) -> bool {
        let (has_agent, pickers) = (self.has_agent(), self.clone());
        has_agent.then(|| parts::attempt(&self.widget, async move { pickers.choose_next_mode().await }));
        has_agent
    }

    async fn choose_next_mode(&self) -> Result<()> {
        let Some(agent) = self.agent.borrow().clone() else { return Ok(()) };
        let link = self.link.get();
        // Of two quick presses, the second starts from where the first has led.
        let (_turn, client) = (self.cycling.lock().await, link.client()?);
        let present = client.find_agent(&agent.id).await?.permission_mode;
        let mut modes = offered_modes(&link, &agent.program);
        modes.retain(|mode| mode.id != ALLOW_ALL);
        let next = modes.iter().skip_while(|mode| mode.id != present).nth(1).or(modes.first());
        client.set_mode(&agent.id, next.map_or(&present, |mode| &mode.id), Options::default()).await?;
        Ok(())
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
        let Ok(models) = async { anyhow::Ok(self.link.client()?.models().await?) }.await else { return };
        self.models.replace(models);
        let agent = self.agent.borrow().clone();
        self.show(agent.as_ref());
    }
}
