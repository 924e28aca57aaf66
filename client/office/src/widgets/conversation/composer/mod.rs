//! Where the user writes. What is typed stays until the daemon has accepted it.

mod completion;
mod drafts;
mod images;
mod pickers;
mod recall;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{ChatRoute, MAX_MESSAGE_BYTES, MAX_TERMINAL_MESSAGE_BYTES, Options, Request, RequestKind};
use gtk::gdk::{Key, ModifierType};
use gtk::glib;

use self::completion::Completion;
use self::drafts::Draft;
pub use self::drafts::Drafts;
use self::images::Images;
use self::pickers::Pickers;
use self::recall::Recall;
use super::transcript::Transcript;
use crate::link::{ChosenLink, Link};
use crate::subject::Topic;
use crate::widgets::cards::{Cards, ReasonField, takes_reason};
use crate::widgets::parts::{self, typed, ui, weakly};
use crate::words;

/// From this share of its limit on, a message's size is shown.
const NEAR_LIMIT: f64 = 0.8;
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
        count: gtk::Label,
        attach: gtk::Button,
        stop: gtk::Button,
        send: gtk::Button,
    }
}

pub struct Composer {
    parts: Parts,
    link: ChosenLink,
    transcript: Rc<Transcript>,
    cards: Rc<Cards>,
    completion: Rc<Completion>,
    recall: Rc<Recall>,
    images: Rc<Images>,
    pickers: Rc<Pickers>,
    /// Whose draft is shown, and whom it is for.
    open: RefCell<Option<(String, String)>>,
    topic: RefCell<Topic>,
    /// What is typed is the reason for denying this.
    request: RefCell<Option<Request>>,
    drafts: Rc<Drafts>,
    is_away: Cell<bool>,
    is_save_due: Cell<bool>,
    /// An input method is in the middle of a word, and Enter is its own.
    is_composing: Cell<bool>,
    /// Keeps messages in the order in which they were typed.
    sending: tokio::sync::Mutex<()>,
}

impl Composer {
    /// Images may be dropped anywhere on `surroundings`.
    pub fn new(
        link: ChosenLink,
        drafts: Rc<Drafts>,
        transcript: &Rc<Transcript>,
        cards: &Rc<Cards>,
        surroundings: &gtk::Box,
    ) -> Rc<Self> {
        let parts = Parts::load();
        let completion = Completion::new(link.clone(), parts.text.clone());
        let (open, topic, request, is_away, is_save_due, is_composing, sending) = Default::default();
        let composer = Rc::new(Self {
            recall: Recall::new(&parts.text, transcript, &completion),
            images: Images::new(&parts.text, surroundings),
            pickers: Pickers::new(link.clone()),
            transcript: transcript.clone(),
            cards: cards.clone(),
            completion,
            parts,
            link,
            open,
            topic,
            request,
            drafts,
            is_away,
            is_save_due,
            is_composing,
            sending,
        });
        let Parts { root, field, tools, .. } = &composer.parts;
        root.prepend(&composer.completion.suggestions.widget);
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

    pub fn is_empty(&self) -> bool {
        !self.parts.send.is_sensitive()
    }

    /// `key` names the draft, and stays the same while an agent goes from one conversation to the next.
    pub fn show(&self, key: Option<String>, topic: &Topic) {
        let next = key.zip(topic.addressee().map(str::to_owned));
        let key_of = |open: &Option<(String, String)>| open.as_ref().map(|(key, _)| key.clone());
        let (before, after) = (key_of(&self.open.replace(next.clone())), key_of(&next));
        self.topic.replace(topic.clone());
        if before != after {
            let left = self.swap_draft(after.map(|key| self.drafts.get(&key)).unwrap_or_default());
            if let Some(key) = before {
                self.drafts.set(&key, left);
            }
        }
        self.set_is_away(self.is_away.get());
        let has_own_chat = topic.route() != ChatRoute::Terminal
            && topic.chat.as_ref().is_some_and(|chat| !chat.agent.is_empty());
        self.pickers.show(topic.agent.as_ref().filter(|_| has_own_chat));
        let is_busy = topic.session.as_ref().is_some_and(|session| session.state.is_busy());
        self.parts.stop.set_visible(topic.route() == ChatRoute::Own && is_busy);
        self.show_purpose();
    }

    /// While a terminal has the conversation.
    pub fn set_is_away(&self, is_away: bool) {
        self.is_away.set(is_away);
        self.parts.root.set_visible(self.open.borrow().is_some() && !is_away);
    }

    pub fn set_request(&self, request: Option<&Request>) {
        let request = request.filter(|request| takes_reason(request)).cloned();
        if self.request.replace(request.clone()) != request {
            self.show_purpose();
        }
    }

    /// Says what Enter does with the text.
    fn show_purpose(&self) {
        let (parts, topic, request) = (&self.parts, self.topic.borrow(), self.request.borrow());
        let has_commands = topic.route() != ChatRoute::Terminal && request.is_none();
        self.completion.aim(topic.addressee().filter(|_| has_commands), topic.folder());
        let name = topic
            .session
            .as_ref()
            .map(|session| &*session.name)
            .or(topic.agent.as_ref().map(|agent| &*agent.name));
        let (name, more) = (name.unwrap_or_default(), if has_commands { "/ for commands, " } else { "" });
        let message = format!("Message {name}, or type {more}@ for files");
        let (hint, route, verb) = match (request.as_ref().map(|request| request.kind), topic.route()) {
            (Some(RequestKind::Plan), _) => {
                ("Say what to change in the plan", "Enter sends the plan back", "Send Back")
            }
            (Some(RequestKind::Question), _) => {
                ("Say why you give no answer", "Enter declines with this reason", "Decline with This Reason")
            }
            (Some(_), _) => (
                "Say why not, or what to do instead",
                "Enter denies with this reason",
                "Refuse with This Reason",
            ),
            (None, ChatRoute::Terminal) => (&*message, "Goes to its terminal", "Send"),
            (None, ChatRoute::Resume) if !topic.is_agents_own() => (&*message, "Resumes it here", "Send"),
            (None, _) => (&*message, "", "Send"),
        };
        parts.hint.set_text(hint);
        parts.route.set_text(route);
        parts.send.set_tooltip_text(Some(&format!("{verb} (Enter)")));
        parts::set_spoken(&parts.send, verb);
        parts::set_class(&parts.root, "denies", request.is_some());
        // The words about Enter need their room.
        self.pickers.widget.set_visible(self.pickers.has_agent() && request.is_none());
        self.show_size();
    }

    fn connect(self: &Rc<Self>) {
        let Parts { root, text, send, stop, attach, .. } = &self.parts;
        send.connect_clicked(weakly(self, |composer| composer.send(false)));
        attach.connect_clicked(weakly(&self.images, Images::choose));
        stop.connect_clicked(weakly(self, |composer| {
            let (client, Some((_, who))) = (composer.link.client(), composer.open.borrow().clone()) else {
                return;
            };
            // The button is about to go.
            composer.parts.text.grab_focus();
            parts::attempt(&composer.parts.root, async move { Ok(client?.interrupt(&who).await?) });
        }));
        let note_change = |composer: &Rc<Self>| {
            composer.show_size();
            composer.save_soon();
        };
        text.buffer().connect_changed(weakly(self, note_change));
        self.images.connect_changed(weakly(self, note_change));
        text.connect_unmap(weakly(self, |composer| composer.save()));
        let composer = Rc::downgrade(self);
        text.connect_preedit_changed(move |_, word| {
            composer.upgrade().iter().for_each(|one| one.is_composing.set(!word.is_empty()))
        });
        parts::take_keys(text, self, |composer, key, held| {
            !composer.is_composing.get() && composer.takes_key(key, held)
        });
        let composer = Rc::downgrade(self);
        let deny = move || {
            let composer =
                composer.upgrade().filter(|composer| composer.parts.root.is_mapped() && composer.has_words());
            composer.inspect(|composer| composer.send(false)).is_some()
        };
        self.cards.pin_above(ReasonField { widget: root.clone().upcast(), deny: Box::new(deny) });
    }

    fn takes_key(self: &Rc<Self>, key: Key, held: ModifierType) -> bool {
        if held.is_empty() && (self.completion.suggestions.takes_key(key) || self.recall.takes_key(key)) {
            return true;
        }
        match key {
            Key::Page_Up | Key::Page_Down if held.is_empty() => {
                self.transcript.turn_page(if key == Key::Page_Up { -1.0 } else { 1.0 });
            }
            Key::Return | Key::KP_Enter if !held.contains(ModifierType::SHIFT_MASK) => {
                self.send(held.contains(ModifierType::ALT_MASK));
            }
            // With a card above, the key would land on Allow, and the next space would press that.
            Key::ISO_Left_Tab if !held.contains(ModifierType::CONTROL_MASK) => {
                return self.cards.first().is_some() || self.pickers.cycle_mode();
            }
            _ => return false,
        }
        true
    }

    fn has_words(&self) -> bool {
        !typed(&self.parts.text).trim().is_empty()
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

    fn show_size(&self) {
        let Parts { text, hint, send, count, .. } = &self.parts;
        let has_images = self.images.widget.get_visible() && self.request.borrow().is_none();
        hint.set_visible(text.buffer().char_count() == 0);
        send.set_sensitive(self.has_words() || has_images);
        let is_terminals = self.topic.borrow().route() == ChatRoute::Terminal;
        let limit = if is_terminals { MAX_TERMINAL_MESSAGE_BYTES } else { MAX_MESSAGE_BYTES };
        let bytes = typed(text).len() + self.images.bytes();
        let [size, most] = [bytes, limit].map(|bytes| glib::format_size(bytes as u64));
        let is_near = bytes as f64 >= NEAR_LIMIT * limit as f64;
        parts::show_text(count, &if is_near { format!("{size} of {most}") } else { String::new() });
        parts::set_class(count, "error", bytes > limit);
    }

    fn swap_draft(&self, Draft { text, images, error }: Draft) -> Draft {
        let before = self.draft();
        self.images.replace(images);
        self.parts.text.buffer().set_text(&text);
        self.completion.dismiss();
        parts::show_text(&self.parts.error, &error);
        before
    }

    /// With `after`, the message waits for the turn to end, and so is no reason for a denial.
    fn send(self: &Rc<Self>, after: bool) {
        let denied = self.request.borrow().clone().filter(|_| !after);
        // A request that came with the last word of a message is not what that message is about.
        let is_meant = denied.is_none() || self.cards.is_armed();
        let Some((key, who)) = self.open.borrow().clone().filter(|_| !self.is_empty() && is_meant) else {
            return;
        };
        let kept =
            Draft { images: denied.iter().flat_map(|_| self.images.all()).collect(), ..Draft::default() };
        let (composer, link, mut draft) = (self.clone(), self.link.get(), self.swap_draft(kept));
        self.transcript.go_to_end();
        glib::spawn_future_local(async move {
            let outcome = match denied {
                Some(request) => {
                    draft.images.clear();
                    async { Ok(link.client()?.deny(&request.id, draft.text.trim()).await.map(drop)?) }.await
                }
                None => composer.deliver(&link, &who, &draft, after).await,
            };
            if let Err(error) = outcome {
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
