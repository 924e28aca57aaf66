//! VTE, showing one of the daemon's terminals for as long as it is in sight.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_uint};
use std::rc::Rc;
use std::time::Duration;

use bullpen_dbus::{Output, TERMINAL_BACKGROUND, TERMINAL_FOREGROUND};
use gtk::glib::translate::ToGlibPtr;
use gtk::{gdk, glib};
use tokio::sync::Notify;
use vte::prelude::*;

use super::fit::Fit;
use crate::link::Waiting;
use crate::loader::Loader;

/// GNOME's, with a black and a blue that can be read on the background.
const PALETTE: [u32; 16] = [
    0x2e2e33, 0xed4b55, 0x33d17a, 0xf5c211, 0x4c9bff, 0xc061cb, 0x33c7de, 0xc0bfbc, 0x77767b, 0xf66151,
    0x57e389, 0xf8e45c, 0x78b4ff, 0xdc8add, 0x6fe3f2, 0xffffff,
];
const BLANK: &str = "\x1bc\x1b[3J";
/// VTE queues whatever it is fed. It answers this when it has drawn all that came before.
const ARE_YOU_THERE: &str = "\x1b[5n";
const I_AM: &[u8] = b"\x1b[0n";
const MOST_UNDRAWN_BYTES: usize = 64 << 10;
const DRAWING_PATIENCE: Duration = Duration::from_secs(2);
const FOCUS_REPORTS: [&[u8]; 2] = [b"\x1b[I", b"\x1b[O"];
const SCROLLBACK_LINES: i64 = 10_000;
/// A wall of floods costs no more than this many frames of each.
const GLANCE_PAUSE: Duration = Duration::from_millis(150);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Use,
    /// With no scrollback and no input.
    Glance,
}

type Sink = Box<dyn Fn(&[u8])>;

pub struct Screen {
    pub vte: vte::Terminal,
    pub fit: Fit,
    purpose: Purpose,
    source: RefCell<Option<(Waiting, String)>>,
    reader: Loader,
    drawn: Notify,
    /// A replay turns on focus reports, which VTE answers, and looking must send nothing.
    is_replaying: Cell<bool>,
    on_input: RefCell<Option<Sink>>,
}

impl Screen {
    pub fn new(purpose: Purpose) -> Rc<Self> {
        let (vte, is_for_use) = (vte::Terminal::new(), purpose == Purpose::Use);
        vte.set_colors(
            Some(&color(TERMINAL_FOREGROUND)),
            Some(&color(TERMINAL_BACKGROUND)),
            &PALETTE.map(color).each_ref(),
        );
        vte.set_scrollback_lines(if is_for_use { SCROLLBACK_LINES } else { 0 });
        vte.set_backspace_binding(vte::EraseBinding::AsciiDelete);
        vte.set_audible_bell(false);
        vte.set_scroll_on_output(false);
        vte.set_focusable(is_for_use);
        vte.set_can_target(is_for_use);
        let screen = Rc::new(Self {
            fit: Fit::new(&vte),
            vte,
            purpose,
            source: RefCell::default(),
            reader: Loader::default(),
            drawn: Notify::new(),
            is_replaying: Cell::default(),
            on_input: RefCell::default(),
        });
        screen.set_font_size(crate::settings::DEFAULT_FONT_POINTS);
        let listener = Rc::downgrade(&screen);
        connect_commit(
            &screen.vte,
            Box::new(move |bytes| drop(listener.upgrade().inspect(|screen| screen.hear(bytes)))),
        );
        screen
    }

    pub fn set_font_size(&self, points: f64) {
        self.vte.set_font(Some(&gtk::pango::FontDescription::from_string(&format!("Monospace {points}"))));
    }

    pub fn connect_input(&self, take: impl Fn(&[u8]) + 'static) {
        self.on_input.replace(Some(Box::new(take)));
    }

    pub fn id(&self) -> Option<String> {
        self.source.borrow().as_ref().map(|(_, id)| id.clone())
    }

    /// With `None` it lets go of the daemon.
    pub fn follow(self: &Rc<Self>, source: Option<(Waiting, String)>) {
        if source.as_ref().map(|(_, id)| id.clone()) == self.id() {
            return;
        }
        self.source.replace(source);
        self.vte.feed(BLANK.as_bytes());
        self.reader.start(self, async |screen| screen.read().await);
    }

    async fn read(&self) {
        let Some((daemon, id)) = self.source.borrow().clone() else { return };
        let (mut cursor, mut undrawn, is_for_use) = (0, 0, self.purpose == Purpose::Use);
        loop {
            let output = match daemon
                .call(async |client| client.read_terminal(&id, cursor, is_for_use).await)
                .await
            {
                Ok(output) => output,
                Err(error) => {
                    return self.vte.feed(format!("{BLANK}{}", error.message().escape_debug()).as_bytes());
                }
            };
            undrawn += output.text.len();
            self.draw(&output);
            if output.is_replay || undrawn > MOST_UNDRAWN_BYTES {
                let drawn = self.drawn.notified();
                self.vte.feed(ARE_YOU_THERE.as_bytes());
                let _ = glib::future_with_timeout(DRAWING_PATIENCE, drawn).await;
                self.is_replaying.set(false);
                undrawn = 0;
            }
            if output.is_last {
                return self.vte.feed(b"\x1b[?25;1000;1002;1003l");
            }
            if !is_for_use {
                glib::timeout_future(GLANCE_PAUSE).await;
            }
            cursor = output.cursor;
        }
    }

    fn draw(&self, Output { text, is_replay, columns, rows, .. }: &Output) {
        if *is_replay {
            self.is_replaying.set(true);
            self.fit.set_cells((*columns, *rows));
            self.vte.feed(BLANK.as_bytes());
        }
        self.vte.feed(text.as_bytes());
    }

    fn hear(&self, bytes: &[u8]) {
        match &*self.on_input.borrow() {
            _ if bytes == I_AM => self.drawn.notify_waiters(),
            _ if self.is_replaying.get() && FOCUS_REPORTS.contains(&bytes) => {}
            take => take.iter().for_each(|take| take(bytes)),
        }
    }
}

fn color(rgb: u32) -> gdk::RGBA {
    let [_, red, green, blue] = rgb.to_be_bytes().map(|part| f32::from(part) / 255.0);
    gdk::RGBA::new(red, green, blue, 1.0)
}

/// The binding reads the bytes as a C string, which loses Ctrl+Space and cannot hold every mouse report.
fn connect_commit(vte: &vte::Terminal, take: Sink) {
    unsafe extern "C" fn commit(
        _: *mut vte::ffi::VteTerminal,
        bytes: *const c_char,
        length: c_uint,
        take: *const Sink,
    ) {
        // SAFETY: VTE passes that many bytes, and GLib keeps `take` until the handler is gone.
        unsafe { (*take)(std::slice::from_raw_parts(bytes.cast(), length as usize)) }
    }
    // SAFETY: `commit` has the signal's signature, and runs on the thread that made the widget.
    unsafe {
        let handler = std::mem::transmute::<*const (), unsafe extern "C" fn()>(commit as *const ());
        let object: *mut glib::gobject_ffi::GObject = vte.upcast_ref::<glib::Object>().to_glib_none().0;
        glib::signal::connect_raw(object, c"commit".as_ptr(), Some(handler), Box::into_raw(Box::new(take)));
    }
}
