//! Where the user writes. What is typed stays until the daemon has accepted it.

mod commands;
mod drafts;
mod images;
mod pickers;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{ChatRoute, Options};
use gtk::gdk::{Key, ModifierType};
use gtk::glib::{self, Propagation};

use self::commands::Commands;
use self::drafts::{Draft, Drafts};
use self::images::Images;
use self::pickers::Pickers;
use crate::link::{ChosenLink, Link};
use crate::subject::Topic;
use crate::widgets::parts::{self, ui, weakly};
use crate::words;

const MOST_TRIES: usize = 5;
/// What a crash of the window can cost of a draft.
const SAVE_DELAY: Duration = Duration::from_millis(500);

ui! {
    struct Parts("composer.ui") {
        root: gtk::Box,
        error: gtk::Label,
        field: gtk::Box,
        text: gtk::TextView,
        hint: gtk::Label,
        tools: gtk::Box,
        route: gtk::Label,
        stop: gtk::Button,
        send: gtk::Button,
    }
}

pub struct Composer {
    parts: Parts,
    link: ChosenLink,
    commands: Rc<Commands>,
    images: Rc<Images>,
    pickers: Rc<Pickers>,
    /// Whose draft is shown, and whom it is for.
    open: RefCell<Option<(String, String)>>,
    drafts: Drafts,
    is_save_due: Cell<bool>,
    /// An input method is in the middle of a word, and Enter is its own.
    is_composing: Cell<bool>,
    /// Keeps messages in the order in which they were typed.
    sending: tokio::sync::Mutex<()>,
}

impl Composer {
    /// Images may be dropped anywhere on `surroundings`.
    pub fn new(link: ChosenLink, surroundings: &gtk::Box) -> Rc<Self> {
        let parts = Parts::load();
        let composer = Rc::new(Self {
            commands: Commands::new(link.clone(), parts.text.clone()),
            images: Images::new(&parts.text, surroundings),
            pickers: Pickers::new(link.clone()),
            parts,
            link,
            open: RefCell::default(),
            drafts: Drafts::new(),
            is_save_due: Cell::default(),
            is_composing: Cell::default(),
            sending: Default::default(),
        });
        let Parts { root, field, tools, .. } = &composer.parts;
        root.prepend(&composer.commands.widget);
        field.prepend(&composer.images.widget);
        tools.prepend(&composer.pickers.widget);
        composer.connect();
        composer.show(None, &Topic::default());
        composer
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.parts.root
    }

    pub fn focus(&self) -> bool {
        self.parts.root.is_visible() && self.parts.text.grab_focus()
    }

    /// Shift+Tab is Claude Code's key for modes, and is pressed by habit in the middle of a message. Here it
    /// would land on a card's Allow, and the next space would press that. Ctrl+Shift+Tab still goes there.
    pub fn keep_away_from(&self, cards: &gtk::Box) {
        let (keys, cards) = (gtk::EventControllerKey::new(), cards.downgrade());
        keys.set_propagation_phase(gtk::PropagationPhase::Capture);
        keys.connect_key_pressed(move |_, key, _, held| {
            let goes_back = key == Key::ISO_Left_Tab && !held.contains(ModifierType::CONTROL_MASK);
            let has_card = cards.upgrade().is_some_and(|cards| cards.is_visible());
            if goes_back && has_card { Propagation::Stop } else { Propagation::Proceed }
        });
        self.parts.text.add_controller(keys);
    }

    /// `key` names the draft, and stays the same while an agent goes from one conversation to the next.
    pub fn show(&self, key: Option<String>, topic: &Topic) {
        let next = key.zip(topic.addressee().map(str::to_owned));
        let key_of = |open: &Option<(String, String)>| open.as_ref().map(|(key, _)| key.clone());
        let (before, after) = (key_of(&self.open.replace(next.clone())), key_of(&next));
        if before != after {
            let left = self.swap_draft(after.map(|key| self.drafts.get(&key)).unwrap_or_default());
            if let Some(key) = before {
                self.drafts.set(&key, left);
            }
        }
        let (parts, is_terminal) = (&self.parts, topic.route() == ChatRoute::Terminal);
        parts.root.set_visible(next.is_some());
        self.commands.set_addressee(topic.addressee().filter(|_| !is_terminal));
        self.pickers.show(
            topic
                .agent
                .as_ref()
                .filter(|_| !is_terminal && topic.chat.as_ref().is_some_and(|chat| !chat.agent.is_empty())),
        );
        let name = topic
            .session
            .as_ref()
            .map(|session| &*session.name)
            .or(topic.agent.as_ref().map(|agent| &*agent.name));
        let more = if is_terminal { "" } else { ", or type / for commands" };
        parts.hint.set_text(&format!("Message {}{more}", name.unwrap_or_default()));
        parts.route.set_text(match topic.route() {
            ChatRoute::Terminal => "Goes to its terminal",
            ChatRoute::Resume if !topic.is_agents_own() => "Resumes it here",
            _ => "",
        });
        parts.stop.set_visible(
            topic.route() == ChatRoute::Own
                && topic.session.as_ref().is_some_and(|session| session.state.is_busy()),
        );
        self.show_emptiness();
    }

    fn connect(self: &Rc<Self>) {
        let Parts { text, send, stop, .. } = &self.parts;
        send.connect_clicked(weakly(self, |composer| composer.send(false)));
        stop.connect_clicked(weakly(self, |composer| {
            let (client, Some((_, who))) = (composer.link.client(), composer.open.borrow().clone()) else {
                return;
            };
            // The button is about to go.
            composer.parts.text.grab_focus();
            parts::attempt(&composer.parts.root, async move { Ok(client?.interrupt(&who).await?) });
        }));
        text.buffer().connect_changed(weakly(self, |composer| composer.show_emptiness()));
        self.images.widget.connect_visible_notify(weakly(self, |composer| composer.show_emptiness()));
        text.buffer().connect_changed(weakly(self, Self::save_soon));
        self.images.widget.connect_visible_notify(weakly(self, Self::save_soon));
        text.connect_unmap(weakly(self, |composer| composer.save()));
        let composer = Rc::downgrade(self);
        text.connect_preedit_changed(move |_, word| {
            composer.upgrade().iter().for_each(|one| one.is_composing.set(!word.is_empty()))
        });

        let (keys, composer) = (gtk::EventControllerKey::new(), Rc::downgrade(self));
        keys.set_propagation_phase(gtk::PropagationPhase::Capture);
        keys.connect_key_pressed(move |_, key, _, held| {
            let Some(composer) = composer.upgrade().filter(|composer| !composer.is_composing.get()) else {
                return Propagation::Proceed;
            };
            if composer.commands.takes_key(key) {
                return Propagation::Stop;
            }
            if matches!(key, Key::Page_Up | Key::Page_Down) {
                let pages = if key == Key::Page_Up { -1.0 } else { 1.0 };
                let _ = composer.parts.root.activate_action("win.turn-page", Some(&pages.to_variant()));
                return Propagation::Stop;
            }
            let sends =
                matches!(key, Key::Return | Key::KP_Enter) && !held.contains(ModifierType::SHIFT_MASK);
            sends
                .then(|| composer.send(held.contains(ModifierType::ALT_MASK)))
                .map_or(Propagation::Proceed, |()| Propagation::Stop)
        });
        text.add_controller(keys);
    }

    fn save_soon(self: &Rc<Self>) {
        if !self.is_save_due.replace(true) {
            let composer = self.clone();
            glib::timeout_add_local_once(SAVE_DELAY, move || composer.save());
        }
    }

    fn save(&self) {
        self.is_save_due.set(false);
        if let Some((key, _)) = &*self.open.borrow() {
            self.drafts.set(key, self.draft());
        }
    }

    fn draft(&self) -> Draft {
        Draft {
            text: typed(&self.parts.text),
            images: self.images.all(),
            error: self.parts.error.text().into(),
        }
    }

    fn show_emptiness(&self) {
        let Parts { text, hint, send, .. } = &self.parts;
        hint.set_visible(text.buffer().char_count() == 0);
        send.set_sensitive(!typed(text).trim().is_empty() || self.images.widget.get_visible());
    }

    fn swap_draft(&self, Draft { text, images, error }: Draft) -> Draft {
        let before = self.draft();
        self.images.replace(images);
        self.parts.text.buffer().set_text(&text);
        parts::show_text(&self.parts.error, &error);
        before
    }

    /// With `after`, the message waits for the turn to end.
    fn send(self: &Rc<Self>, after: bool) {
        let Some((key, who)) = self.open.borrow().clone().filter(|_| self.parts.send.is_sensitive()) else {
            return;
        };
        let (composer, link, draft) = (self.clone(), self.link.get(), self.swap_draft(Draft::default()));
        let _ = self.parts.root.activate_action("win.show-latest", None);
        glib::spawn_future_local(async move {
            if let Err(error) = composer.deliver(&link, &who, &draft, after).await {
                composer.give_back(&key, Draft { error: words::error(&error), ..draft });
            }
        });
    }

    async fn deliver(&self, link: &Link, who: &str, draft: &Draft, after: bool) -> Result<()> {
        let _turn = self.sending.lock().await;
        let images: Vec<&[u8]> = draft.images.iter().map(|image| &*image.bytes).collect();
        let (id, mut client) = (uuid::Uuid::new_v4().to_string(), link.client()?);
        for _ in 0..MOST_TRIES {
            let options = Options::default().with_some("after", after.then_some(true));
            match client.send_with(who, &id, draft.text.trim(), &images, options).await {
                Err(error) if error.is_disconnection() => client = link.next_client().await?,
                outcome => return Ok(outcome.map(drop)?),
            }
        }
        anyhow::bail!("the daemon keeps going away")
    }

    /// Before whatever has been typed since, in the conversation that it was meant for.
    fn give_back(&self, key: &str, mut draft: Draft) {
        let is_open = self.open.borrow().as_ref().is_some_and(|(open, _)| open == key);
        let since = if is_open { self.draft() } else { self.drafts.get(key) };
        draft.text = format!("{}\n{}", draft.text, since.text).trim_end().to_owned();
        draft.images.extend(since.images);
        if is_open {
            self.swap_draft(draft);
        } else {
            let _ = self.parts.root.activate_action("win.toast", Some(&draft.error.to_variant()));
            self.drafts.set(key, draft);
        }
    }
}

fn typed(view: &gtk::TextView) -> String {
    let buffer = view.buffer();
    buffer.text(&buffer.start_iter(), &buffer.end_iter(), false).into()
}
