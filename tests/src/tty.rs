//! A program in a terminal that a test types into and reads.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};

use pty_process::Size;
use pty_process::blocking::{Command, Pty};

use crate::{World, eventually};

const SCROLLBACK_LINES: usize = 20_000;

pub struct Tty {
    process: Child,
    terminal: Arc<Pty>,
    /// The screen, and all that was written to it.
    seen: Arc<Mutex<(vt100::Parser, Vec<u8>)>>,
}

impl Tty {
    /// In `~/project`, with `more` variables than the world's.
    pub fn start(
        world: &World,
        words: &[impl AsRef<OsStr>],
        more: &[(&str, String)],
        (columns, rows): (u16, u16),
    ) -> Self {
        let (terminal, child_side) = pty_process::blocking::open().unwrap();
        terminal.resize(Size::new(rows, columns)).unwrap();
        let process = Command::new(&words[0])
            .args(&words[1..])
            .current_dir(world.path("project"))
            .env_clear()
            .envs(world.environment())
            .envs(more.iter().cloned())
            .spawn(child_side)
            .unwrap();
        let parser =
            vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), SCROLLBACK_LINES);
        let (terminal, seen) = (Arc::new(terminal), Arc::new(Mutex::new((parser, Vec::new()))));
        let (source, sink) = (terminal.clone(), seen.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = (&*source).read(&mut bytes) {
                let (parser, written) = &mut *sink.lock().unwrap();
                parser.process(&bytes[..length]);
                written.extend(&bytes[..length]);
            }
        });
        Self { process, terminal, seen }
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn screen(&self) -> String {
        self.seen.lock().unwrap().0.screen().contents()
    }

    /// With its cells, cursor, modes and scrollback.
    pub fn emulated(&self) -> vt100::Screen {
        self.seen.lock().unwrap().0.screen().clone()
    }

    pub fn written(&self) -> String {
        String::from_utf8_lossy(&self.seen.lock().unwrap().1).into_owned()
    }

    #[track_caller]
    pub fn expect(&self, text: &str) {
        eventually(&format!("{text:?} on the screen"), || {
            let screen = self.screen();
            if screen.contains(text) { Ok(()) } else { Err(screen) }
        });
    }

    pub fn press(&self, keys: &str) {
        (&*self.terminal).write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&self, columns: u16, rows: u16) {
        self.seen
            .lock()
            .unwrap()
            .0
            .screen_mut()
            .set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        self.terminal.resize(Size::new(rows, columns)).unwrap();
    }

    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- a terminal's screen ---\n{}", self.screen().trim_end());
        }
        self.kill();
    }
}
