//! What can be done to an agent or a session: the menu of its conversation and of its row, and that menu's actions.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{ChatRoute, EDITOR, Error, Need, Options, SessionHost, State, TerminalKind};
use gtk::gio;

use super::{agent_dialogs, parts, remedies, terminal};
use crate::hosts::Hosts;
use crate::link::{ChosenLink, Link};
use crate::place_variant::PlaceVariant;
use crate::subject::{Place, Subject, Topic};

const EDITOR_TERMINAL: &str = "edit-agents";

/// A label, and the name of an action.
pub type Item = (&'static str, &'static str);

/// What an action is for, as it was when the action was chosen.
pub struct Errand {
    pub window: gtk::Window,
    pub hosts: Hosts,
    pub link: Link,
    pub topic: Topic,
}

/// Gives `widget` and all in it the actions `person.*`.
pub fn install(widget: &impl IsA<gtk::Widget>, errand: impl Fn() -> Option<Errand> + 'static) {
    let (group, errand) = (gio::SimpleActionGroup::new(), Rc::new(errand));
    macro_rules! add {
        ($($name:literal => $method:ident,)*) => {$({
            let (action, errand) = (gio::SimpleAction::new($name, None), errand.clone());
            action.connect_activate(move |_, _| {
                let Some(errand) = errand() else { return };
                parts::attempt(&errand.window.clone(), async move { errand.$method().await });
            });
            group.add_action(&action);
        })*};
    }
    add! {
        "interrupt" => interrupt,
        "see" => see,
        "snooze" => snooze,
        "stop" => stop,
        "go-there" => go_there,
        "close-terminal" => close_terminal,
        "new-terminal" => new_terminal,
        "new-conversation" => new_conversation,
        "resume" => resume,
        "copy-session" => copy_session,
        "star" => toggle_star,
        "edit-agents" => edit_agents,
        "rename" => rename,
        "remove" => remove,
    }
    parts::insert_actions(widget, "person", &group);
}

/// The sections of the menu.
pub fn items(topic: &Topic) -> Vec<Vec<Item>> {
    let (agent, session) = (topic.agent.as_ref(), topic.session.as_ref().filter(|_| topic.run.is_none()));
    let is_made = agent.is_some_and(|agent| !agent.declared);
    let is_past = topic.route() == ChatRoute::Resume && !topic.is_agents_own();
    let may_switch = agent.is_some() && !topic.is_in_terminal();
    let is_ours = session
        .is_some_and(|one| (one.host == SessionHost::Bullpen || one.background) && one.state != State::Ended);
    let need = session.map(|session| session.attention).unwrap_or_default();
    let star = if agent.is_some_and(|agent| agent.starred) { "Un_star" } else { "_Star" };
    let turn = [
        (topic.can_be_interrupted(), "_Interrupt", "person.interrupt"),
        (!matches!(need, Need::Unknown | Need::Request), "Mark as S_een", "person.see"),
        (need != Need::Unknown, "Snoo_ze for an Hour", "person.snooze"),
    ];
    let conversation = [
        (is_ours, "S_top", "person.stop"),
        (
            topic.route() == ChatRoute::Terminal && topic.terminal.is_none(),
            "_Go to Its Terminal",
            "person.go-there",
        ),
        (
            topic.terminal.as_ref().is_some_and(|terminal| !terminal.is_closed()),
            "C_lose Terminal",
            "person.close-terminal",
        ),
        (!topic.folder().is_empty(), "New Terminal _Here…", "person.new-terminal"),
        (may_switch, "_New Conversation", "person.new-conversation"),
        (may_switch && is_past, "Res_ume This Conversation", "person.resume"),
        (session.is_some(), "_Copy Session ID", "person.copy-session"),
    ];
    let person = [
        (agent.is_some(), star, "person.star"),
        (agent.is_some() && !is_made, "E_dit agents.yaml", "person.edit-agents"),
        (is_made, "_Rename…", "person.rename"),
        (is_made, "Re_move…", "person.remove"),
        (agent.is_none() && session.is_some(), "_Rename and Keep as Agent…", "person.rename"),
    ];
    [&turn[..], &conversation, &person].map(offered).into()
}

/// The items whose condition holds.
pub fn offered(items: &[(bool, &'static str, &'static str)]) -> Vec<Item> {
    items.iter().filter(|(holds, ..)| *holds).map(|(_, label, action)| (*label, *action)).collect()
}

pub fn menu(sections: &[Vec<Item>]) -> gio::Menu {
    let menu = gio::Menu::new();
    for items in sections {
        let section = gio::Menu::new();
        items.iter().for_each(|(label, action)| section.append(Some(label), Some(action)));
        menu.append_section(None, &section);
    }
    menu
}

/// A button's menu. It is changed in place, since a button closes its menu when it gets another.
pub struct LiveMenu {
    model: gio::Menu,
    sections: RefCell<Vec<Vec<Item>>>,
}

impl LiveMenu {
    pub fn of(button: &gtk::MenuButton) -> Self {
        let model = gio::Menu::new();
        button.set_menu_model(Some(&model));
        Self { model, sections: RefCell::default() }
    }

    pub fn show(&self, sections: Vec<Vec<Item>>) {
        if *self.sections.borrow() != sections {
            self.model.remove_all();
            self.model.append_section(None, &menu(&sections));
            self.sections.replace(sections);
        }
    }
}

impl Errand {
    fn session(&self) -> &str {
        self.topic.session.as_ref().map_or("", |session| &session.id)
    }

    fn visit(&self, subject: Subject) {
        let _ = self
            .window
            .activate_action("win.visit", Some(&Place::on(self.link.host(), subject).to_variant()));
    }

    async fn interrupt(&self) -> Result<()> {
        Ok(self.link.client()?.interrupt(self.session()).await?)
    }

    async fn see(&self) -> Result<()> {
        remedies::Action::MarkSeen.take(&self.link.client()?, self.session()).await
    }

    async fn snooze(&self) -> Result<()> {
        remedies::Action::Snooze.take(&self.link.client()?, self.session()).await
    }

    async fn go_there(&self) -> Result<()> {
        remedies::go(&self.window, self.link.clone(), self.session().to_owned());
        Ok(())
    }

    async fn stop(&self) -> Result<()> {
        let (client, who) = (self.link.client()?, self.session());
        let detached = client.detached(who).await?;
        if detached.is_empty() || agent_dialogs::confirm_ending(&self.window, &detached).await {
            client.stop_chat(who).await?;
        }
        Ok(())
    }

    async fn close_terminal(&self) -> Result<()> {
        let Some(terminal) = &self.topic.terminal else { return Ok(()) };
        let is_at_rest = terminal.kind == TerminalKind::Agent
            && self.topic.session.as_ref().is_none_or(|session| !session.state.is_busy());
        if is_at_rest
            || !terminal.is_running()
            || agent_dialogs::confirm_closing(&self.window, &terminal.name).await
        {
            self.link.client()?.close_terminal(&terminal.id).await?;
        }
        Ok(())
    }

    pub async fn new_terminal(&self) -> Result<()> {
        terminal::present_new_terminal(
            &self.window,
            &self.hosts,
            ChosenLink::new(self.link.clone()),
            self.topic.folder(),
        );
        Ok(())
    }

    async fn new_conversation(&self) -> Result<()> {
        let Some(agent) = &self.topic.agent else { return Ok(()) };
        self.link.client()?.reset(&agent.id).await?;
        self.visit(Subject::Agent(agent.id.clone()));
        Ok(())
    }

    async fn resume(&self) -> Result<()> {
        let Some(agent) = &self.topic.agent else { return Ok(()) };
        self.link.client()?.resume(&agent.id, self.session()).await?;
        self.visit(Subject::Agent(agent.id.clone()));
        Ok(())
    }

    async fn copy_session(&self) -> Result<()> {
        self.window.clipboard().set_text(self.session());
        parts::toast(&self.window, "Copied the session ID");
        Ok(())
    }

    async fn toggle_star(&self) -> Result<()> {
        let Some(agent) = &self.topic.agent else { return Ok(()) };
        self.link.client()?.star_agent(&agent.id, !agent.starred).await?;
        Ok(())
    }

    async fn rename(&self) -> Result<()> {
        agent_dialogs::rename(&self.window, self.link.clone(), &self.topic);
        Ok(())
    }

    async fn remove(&self) -> Result<()> {
        let (Some(agent), client) = (&self.topic.agent, self.link.client()?) else { return Ok(()) };
        let detached = client.detached(&agent.id).await.unwrap_or_default();
        if agent_dialogs::confirm_removal(&self.window, agent, &detached).await {
            if let Err(refusal) = client.remove_agent(&agent.id).await {
                let Error::Busy(_) = refusal else { return Err(refusal.into()) };
                client.stop_chat(&agent.id).await?;
                client.remove_agent(&agent.id).await?;
            }
            let place = Place::on(self.link.host(), Subject::Agent(agent.id.clone()));
            let _ = self.window.activate_action("win.forget", Some(&place.to_variant()));
        }
        Ok(())
    }

    pub async fn edit_agents(&self) -> Result<()> {
        let folder = self.link.client()?.status().await?.config_dir;
        if !self.link.host().is_empty() {
            return self.edit_in_terminal(folder).await;
        }
        let file = gio::File::for_path(folder).child("agents.yaml");
        let opened =
            gio::AppInfo::launch_default_for_uri_future(&file.uri(), gio::AppLaunchContext::NONE).await;
        opened.map_err(|error| anyhow::anyhow!("cannot open {}: {error}", file.parse_name()))
    }

    /// No program here can open a file of another host.
    async fn edit_in_terminal(&self, folder: String) -> Result<()> {
        let client = self.link.client()?;
        let terminal = match client.find_terminal(EDITOR_TERMINAL).await {
            Ok(terminal) if terminal.is_running() => terminal,
            earlier => {
                // One that has ended keeps its name.
                if let Some(ended) = earlier.ok().filter(|terminal| !terminal.is_closed()) {
                    client.close_terminal(&ended.id).await?;
                }
                let command = format!("exec {EDITOR} agents.yaml");
                client
                    .start_terminal(EDITOR_TERMINAL, &command, Options::default().with("cwd", folder))
                    .await?
            }
        };
        self.visit(Subject::Terminal(terminal.id));
        Ok(())
    }
}
