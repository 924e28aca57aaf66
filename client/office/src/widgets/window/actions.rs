//! The window's actions, which menus, buttons and keys name.

use adw::prelude::*;
use adw::subclass::prelude::*;
use anyhow::Result;
use bullpen_dbus::{EDITOR, Error, Need, Options};
use gtk::gdk::{Key, ModifierType};
use gtk::{gio, glib};

use super::{Window, imp};
use crate::link::Link;
use crate::subject::{Place, Subject};
use crate::widgets::switcher::Switcher;
use crate::widgets::{about, agent_dialogs, new_agent, preferences, remedies};
use crate::words;

const EDITOR_TERMINAL: &str = "edit-agents";

pub fn install(class: &mut <imp::Window as ObjectSubclass>::Class) {
    let place = Place::static_variant_type();
    class.install_action("win.open", Some(&place), |window, _, place| {
        place.and_then(Place::from_variant).into_iter().for_each(|place| window.open(place));
    });
    class.install_action("win.visit", Some(&place), |window, _, place| {
        place.and_then(Place::from_variant).into_iter().for_each(|place| window.visit(place));
    });
    class.install_action("win.back", None, |window, _, _| window.go_back());
    class.install_action("win.next-waiting", None, |window, _, _| window.visit_next_waiting());
    class.install_action("win.first-with", Some(glib::VariantTy::STRING), |window, _, need| {
        window.visit_first_with(Need::from_name(need.and_then(glib::Variant::str).unwrap_or_default()));
    });
    class.install_action("win.show-limits", None, |window, _, _| {
        window.imp().pages.set_visible_child_name("usage")
    });
    class.install_action("win.reset-view", None, |window, _, _| window.imp().office.go_home());
    class.install_action("win.welcome", None, |window, _, _| window.show_welcome());
    class.install_action("win.leave-welcome", None, |window, _, _| window.leave_welcome());
    class.install_action("win.add-host", Some(glib::VariantTy::STRING), |window, _, host| {
        host.and_then(glib::Variant::str).inspect(|host| window.add_host(host));
    });
    class.install_action("win.remove-host", Some(glib::VariantTy::STRING), |window, _, host| {
        host.and_then(glib::Variant::str).inspect(|host| window.remove_host(host));
    });
    class.install_action("win.find", None, |window, _, _| {
        Switcher::present(window.upcast_ref(), window.views().hosts.clone(), window.everyone());
    });
    class.install_action("win.add-agent", None, |window, _, _| {
        new_agent::present(window.upcast_ref(), &window.views().hosts);
    });
    class.install_action("win.rename-agent", None, |window, _, _| {
        let conversation = &window.views().sidebar.conversation;
        agent_dialogs::rename(window.upcast_ref(), conversation.link(), &conversation.topic());
    });
    class.install_action_async("win.star-agent", None, |window, _, _| async move {
        window.report(window.toggle_star().await);
    });
    class.install_action_async("win.remove-agent", None, |window, _, _| async move {
        window.report(window.remove_agent().await);
    });
    class.install_action_async("win.edit-agents", None, |window, _, _| async move {
        window.report(window.edit_agents(window.views().hosts.here()).await);
    });
    class.install_action_async("win.edit-their-agents", None, |window, _, _| async move {
        window.report(window.edit_agents(window.open_link()).await);
    });
    class.install_action_async("win.preferences", None, |window, _, _| async move {
        let (views, weak) = (window.views(), window.downgrade());
        let changed = move || drop(weak.upgrade().inspect(Window::apply_preferences));
        preferences::present(window.upcast_ref(), &views.hosts, views.settings.clone(), changed).await;
    });
    class.install_action("win.shortcuts", None, |window, _, _| about::present_shortcuts(window.upcast_ref()));
    class.install_action("win.about", None, |window, _, _| about::present(window.upcast_ref()));
    class.install_action("win.escape", None, |window, _, _| window.escape());
    class.install_action("win.toast", Some(glib::VariantTy::STRING), |window, _, text| {
        window.toast(text.and_then(glib::Variant::str).unwrap_or_default());
    });
    class.install_action("win.attend", None, |window, _, _| window.imp().attention.refresh());
    class.install_action("win.inbox", None, |window, _, _| window.visit_inbox());
    install_for_conversation(class);
    class.add_binding_action(Key::Home, ModifierType::empty(), "win.reset-view");
    class.add_binding_action(Key::Escape, ModifierType::empty(), "win.escape");
}

fn install_for_conversation(class: &mut <imp::Window as ObjectSubclass>::Class) {
    class.install_action("win.focus-message", None, |window, _, _| {
        let sidebar = &window.views().sidebar;
        match sidebar.place() {
            Some(_) => sidebar.conversation.focus(),
            None => sidebar.focus_tab(),
        }
    });
    class
        .install_action("win.next-tab", None, |window, _, _| window.views().sidebar.conversation.step_tab(1));
    class.install_action("win.previous-tab", None, |window, _, _| {
        window.views().sidebar.conversation.step_tab(-1)
    });
    class.install_action("win.show-history", None, |window, _, _| {
        window.views().sidebar.conversation.show_tab("History")
    });
    class.install_action("win.show-latest", None, |window, _, _| {
        window.views().sidebar.conversation.show_tab("Messages");
        window.views().sidebar.conversation.messages.go_to_end();
    });
    class.install_action("win.turn-page", Some(glib::VariantTy::DOUBLE), |window, _, pages| {
        window
            .views()
            .sidebar
            .conversation
            .messages
            .turn_page(pages.and_then(f64::from_variant).unwrap_or_default());
    });
    class.install_action("win.go-there", None, |window, _, _| {
        let session = window.views().sidebar.conversation.topic().session.clone();
        session.into_iter().for_each(|session| remedies::go(window, window.open_link(), session.id));
    });
    class.install_action("win.copy-session", None, |window, _, _| {
        if let Some(session) = &window.views().sidebar.conversation.topic().session {
            window.clipboard().set_text(&session.id);
            window.toast("Copied the session ID");
        }
    });
    class.install_action_async("win.stop-chat", None, |window, _, _| async move {
        window.report(window.stop_chat().await)
    });
    class.install_action_async("win.new-conversation", None, |window, _, _| async move {
        window.report(window.change_conversation(false).await);
    });
    class.install_action_async("win.resume", None, |window, _, _| async move {
        window.report(window.change_conversation(true).await);
    });
}

impl Window {
    /// Of the conversation that is open, or else of this machine.
    pub(super) fn open_link(&self) -> Link {
        self.views().sidebar.conversation.link()
    }

    async fn stop_chat(&self) -> Result<()> {
        let Some(who) = self.views().sidebar.conversation.topic().addressee().map(str::to_owned) else {
            return Ok(());
        };
        let client = self.open_link().client()?;
        let detached = client.detached(&who).await?;
        if detached.is_empty() || agent_dialogs::confirm_ending(self.upcast_ref(), &detached).await {
            client.stop_chat(&who).await?;
        }
        Ok(())
    }

    /// To the one that is shown, or to a new one.
    async fn change_conversation(&self, resumes: bool) -> Result<()> {
        let (link, topic) = (self.open_link(), self.views().sidebar.conversation.topic().clone());
        let client = link.client()?;
        let Some(agent) = topic.agent else { return Ok(()) };
        match topic.session.filter(|_| resumes) {
            Some(session) => drop(client.resume(&agent.id, &session.id).await?),
            None => client.reset(&agent.id).await?,
        }
        self.visit(Place::on(link.host(), Subject::Agent(agent.id)));
        Ok(())
    }

    pub(super) fn report(&self, outcome: Result<()>) {
        outcome.unwrap_or_else(|error| self.toast(&words::error(&error)));
    }

    async fn toggle_star(&self) -> Result<()> {
        let Some(agent) = self.views().sidebar.conversation.topic().agent.clone() else { return Ok(()) };
        self.open_link().client()?.star_agent(&agent.id, !agent.starred).await?;
        Ok(())
    }

    async fn remove_agent(&self) -> Result<()> {
        let Some(agent) = self.views().sidebar.conversation.topic().agent.clone() else { return Ok(()) };
        let link = self.open_link();
        let client = link.client()?;
        let detached = client.detached(&agent.id).await.unwrap_or_default();
        if agent_dialogs::confirm_removal(self.upcast_ref(), &agent, &detached).await {
            if let Err(refusal) = client.remove_agent(&agent.id).await {
                let Error::Busy(_) = refusal else { return Err(refusal.into()) };
                client.stop_chat(&agent.id).await?;
                client.remove_agent(&agent.id).await?;
            }
            self.visit_person(None);
        }
        Ok(())
    }

    async fn edit_agents(&self, link: Link) -> Result<()> {
        let folder = link.client()?.status().await?.config_dir;
        if !link.host().is_empty() {
            return self.edit_in_terminal(&link, folder).await;
        }
        let file = gio::File::for_path(folder).child("agents.yaml");
        let opened =
            gio::AppInfo::launch_default_for_uri_future(&file.uri(), gio::AppLaunchContext::NONE).await;
        opened.map_err(|error| anyhow::anyhow!("cannot open {}: {error}", file.parse_name()))
    }

    /// No program here can open a file of another host.
    async fn edit_in_terminal(&self, link: &Link, folder: String) -> Result<()> {
        let client = link.client()?;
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
        self.visit(Place::on(link.host(), Subject::Terminal(terminal.id)));
        Ok(())
    }
}
