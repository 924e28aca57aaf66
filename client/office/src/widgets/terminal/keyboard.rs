//! What the user does to a terminal, sent in order: input, and the size that there is room for.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use bullpen_dbus::{TERMINAL_COLUMNS, TERMINAL_ROWS};
use gtk::gdk::{Key, ModifierType};
use gtk::glib::{self, Propagation};
use gtk::prelude::*;
use tokio::sync::mpsc;

use super::screen::Screen;
use crate::link::{ChosenLink, Link};
use crate::loader::Loader;
use crate::widgets::parts;

/// Lets a drag of the window's edge, or an animation, get on before the program draws anew.
const RESIZE_PAUSE: Duration = Duration::from_millis(60);

enum Deed {
    Bytes(Vec<u8>),
    /// One that VTE cannot spell.
    Key(&'static str),
    Size(u32, u32),
}

pub struct Keyboard {
    screen: Rc<Screen>,
    link: ChosenLink,
    deeds: mpsc::UnboundedSender<(Link, String, Deed)>,
    pub is_live: Cell<bool>,
    /// Merely looking does not resize a terminal that an agent drives.
    pub sets_size: Cell<bool>,
    resizer: Loader,
    /// The size that was last asked for, which may still be on its way.
    asked: Cell<Option<(u32, u32)>>,
}

impl Keyboard {
    pub fn new(screen: Rc<Screen>, link: ChosenLink) -> Rc<Self> {
        let (deeds, mut queue) = mpsc::unbounded_channel();
        let keyboard = Rc::new(Self {
            screen,
            link,
            deeds,
            is_live: false.into(),
            sets_size: false.into(),
            resizer: Loader::default(),
            asked: Cell::default(),
        });
        let vte = keyboard.screen.vte.downgrade();
        glib::spawn_future_local(async move {
            while let Some((link, terminal, deed)) = queue.recv().await {
                if let (Err(error), Some(vte)) = (carry_out(&link, &terminal, deed).await, vte.upgrade()) {
                    // The rest of a line, arriving late and without its start, could be another command.
                    while link.client().is_err() && queue.try_recv().is_ok() {}
                    parts::attempt(&vte, async { Err(error) });
                }
            }
        });
        let (typist, fitter, presser) =
            (Rc::downgrade(&keyboard), Rc::downgrade(&keyboard), Rc::downgrade(&keyboard));
        keyboard.screen.connect_input(move |bytes| {
            drop(typist.upgrade().inspect(|it| it.send(Deed::Bytes(bytes.to_vec()))))
        });
        keyboard.screen.fit.connect_room(move || drop(fitter.upgrade().inspect(Self::fit_soon)));
        let keys = gtk::EventControllerKey::new();
        keys.set_propagation_phase(gtk::PropagationPhase::Capture);
        keys.connect_key_pressed(move |keys, key, _, held| {
            let is_modifier = keys
                .current_event()
                .and_then(|event| event.downcast::<gtk::gdk::KeyEvent>().ok())
                .is_some_and(|event| event.is_modifier());
            presser.upgrade().filter(|_| !is_modifier).map_or(Propagation::Proceed, |it| it.press(key, held))
        });
        keyboard.screen.fit.add_controller(keys);
        keyboard
    }

    pub fn fit_soon(self: &Rc<Self>) {
        self.resizer.start(self, async |keyboard| {
            glib::timeout_future(RESIZE_PAUSE).await;
            keyboard.fit();
        });
    }

    fn fit(&self) {
        let fit = &self.screen.fit;
        let (columns, rows) =
            (fit.room().0.min(*TERMINAL_COLUMNS.end()), fit.room().1.min(*TERMINAL_ROWS.end()));
        let is_possible = TERMINAL_COLUMNS.contains(&columns) && TERMINAL_ROWS.contains(&rows);
        let is_news = [fit.cells()].into_iter().chain(self.asked.get()).any(|size| size != (columns, rows));
        if self.sets_size.get() && fit.is_mapped() && is_possible && is_news {
            self.asked.set(Some((columns, rows)));
            self.send(Deed::Size(columns, rows));
        }
    }

    fn press(&self, key: Key, held: ModifierType) -> Propagation {
        self.sets_size.set(true);
        self.fit();
        let held = held & gtk::accelerator_get_default_mod_mask();
        match key {
            Key::Return | Key::KP_Enter if held == ModifierType::SHIFT_MASK => {
                self.send(Deed::Key("shift_enter"))
            }
            Key::Return | Key::KP_Enter if held == ModifierType::CONTROL_MASK => {
                self.send(Deed::Key("ctrl_enter"))
            }
            // Tab itself is the program's.
            Key::Tab | Key::ISO_Left_Tab if held.contains(ModifierType::CONTROL_MASK) => {
                let is_back = held.contains(ModifierType::SHIFT_MASK);
                let way =
                    if is_back { gtk::DirectionType::TabBackward } else { gtk::DirectionType::TabForward };
                self.screen.vte.root().inspect(|window| window.emit_move_focus(way));
            }
            _ => return Propagation::Proceed,
        }
        Propagation::Stop
    }

    fn send(&self, deed: Deed) {
        if let Some(terminal) = self.screen.id().filter(|_| self.is_live.get()) {
            let _ = self.deeds.send((self.link.get(), terminal, deed));
        }
    }
}

/// What is typed while the daemon restarts waits for the next one.
async fn carry_out(link: &Link, terminal: &str, deed: Deed) -> Result<()> {
    let client = match link.client() {
        Ok(client) => client,
        Err(_) => link.next_client().await?,
    };
    let outcome = match deed {
        Deed::Bytes(bytes) => client.write_terminal(terminal, &bytes).await,
        Deed::Key(name) => client.send_key(terminal, name).await,
        Deed::Size(columns, rows) => client.resize_terminal(terminal, columns, rows).await,
    };
    // The last keys before an exit find nobody, which is no news.
    match outcome {
        Err(_) if client.find_terminal(terminal).await.is_ok_and(|one| !one.is_running()) => Ok(()),
        outcome => Ok(outcome?),
    }
}
