//! `bullpen attach`: one of the daemon's terminals, in the terminal that this runs in.

use std::cell::Cell;
use std::io::{self, IsTerminal, Read, Write};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::{Error, Output, TERMINAL_COLUMNS, TERMINAL_ROWS, TERMINAL_VARIABLE, Terminal};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcgetwinsize, tcsetattr};
use tokio::io::AsyncWriteExt;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::mpsc;

use crate::host::Patient;
use crate::output::{print, printable};

const ENTER_ALTERNATE: &str = "\x1b[?1049h";
const LEAVE_ALTERNATE: &str = "\x1b[?1049l";
const FULL_RESET: &str = "\x1bc";
/// Each screen has a stack of keyboard modes.
const FIRST_KEYBOARD: &str = "\x1b7\x1b[<99u\x1b[=0u\x1b[>4m\x1b8";
/// Undoes every mode that the daemon passes on. The cursor stays where it is.
const FIRST_MODES: &str = concat!(
    "\x1b7\x1b[r\x1b8\x1b[?1;1000;1002;1003;1004;1005;1006;2004;2026l\x1b[?7;25h\x1b[4l\x1b>",
    "\x1b[m\x1b]8;;\x1b\\\x1b[0 q\x1b(B\x1b)B\x0f",
);
/// It moves the cursor, so it is only for a screen that is about to be drawn anew.
const BLANK: &str = "\x1b[?6l\x1b[H\x1b[J";
const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";

/// The character that is pressed with Ctrl.
#[derive(Clone, Copy)]
pub struct DetachKey(u8);

impl FromStr for DetachKey {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_lowercase().as_bytes() {
            [b'c', b't', b'r', b'l', b'_' | b'-' | b'+', key @ (b'a'..=b'z' | b'\\' | b']')] => {
                Ok(Self(*key))
            }
            _ => Err("write ctrl_ and a letter, \\ or ], as in ctrl_q"),
        }
    }
}

impl DetachKey {
    /// What was typed before it, if it came last. The program may have asked for any of its spellings.
    fn strip(self, typed: &[u8]) -> Option<&[u8]> {
        let key = self.0;
        // With Caps Lock and Num Lock, and with the kind of event.
        let kitty = [5, 69, 133, 197]
            .into_iter()
            .flat_map(|held| ["", ":1"].map(|event| format!("\x1b[{key};{held}{event}u")));
        let mut spellings = kitty.chain([format!("\x1b[27;5;{key}~"), char::from(key & 0x1f).to_string()]);
        spellings.find_map(|spelling| typed.strip_suffix(spelling.as_bytes()))
    }
}

/// `None` unless a person is at a terminal.
pub fn own_size() -> Option<(u32, u32)> {
    let size = tcgetwinsize(io::stdout()).ok().filter(|_| io::stdin().is_terminal())?;
    // A serial line, or a terminal that a script made, has no size.
    let (columns, rows) = if size.ws_col == 0 { (80, 24) } else { (size.ws_col.into(), size.ws_row.into()) };
    let within = |count: u32, range: std::ops::RangeInclusive<u32>| count.clamp(*range.start(), *range.end());
    Some((within(columns, TERMINAL_COLUMNS), within(rows, TERMINAL_ROWS)))
}

pub async fn attach(query: &str, detach_key: DetachKey) -> Result<()> {
    own_size().context("attaching needs a terminal; `bullpen obs screen now` prints the screen as text")?;
    let daemon = Patient::default();
    let Terminal { id, name, columns, rows, session, .. } =
        daemon.call(async |client| client.find_terminal(query).await).await?;
    ensure!(std::env::var_os(TERMINAL_VARIABLE).is_none_or(|own| own != *id), "you are in {name} already");
    if !session.is_empty() {
        // It is refused for an agent, which may attach all the same.
        let _ = daemon.client().await?.look(&session, 0).await;
    }
    let attachment = Attachment { daemon, id, size: Cell::new((columns, rows)) };
    let (mut terminate, mut hang_up) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
    let resizes = signal(SignalKind::window_change())?;
    attachment.fit().await?;
    let mut own = OwnTerminal::take()?;
    let exit_code = tokio::select! {
        exit_code = attachment.show(&mut own) => Some(exit_code?),
        detached = attachment.forward(detach_key, resizes) => detached.map(|()| None)?,
        _ = terminate.recv() => None,
        _ = hang_up.recv() => None,
    };
    drop(own);
    Ok(print(printable(&match exit_code {
        Some(code) => format!("[{name} exited, with code {code}]"),
        None => format!("[detached from {name}]"),
    }))?)
}

struct Attachment {
    daemon: Patient,
    id: String,
    /// Of the daemon's terminal, which takes that of whoever typed last.
    size: Cell<(u32, u32)>,
}

impl Attachment {
    /// Returns the exit code.
    async fn show(&self, own: &mut OwnTerminal) -> Result<i32> {
        let (mut cursor, mut output) = (0, tokio::io::stdout());
        loop {
            // The scrollback goes into this terminal's own, where a second copy would only be noise.
            let read = self
                .daemon
                .call(async |client| client.read_terminal(&self.id, cursor, cursor == 0).await)
                .await?;
            self.size.set((read.columns, read.rows));
            output.write_all(own.drawing(&read, cursor == 0).as_bytes()).await?;
            output.flush().await?;
            if read.is_last {
                return Ok(read.exit_code);
            }
            cursor = read.cursor;
        }
    }

    async fn forward(&self, detach_key: DetachKey, mut resizes: Signal) -> Result<()> {
        let mut keyboard = keyboard();
        loop {
            let typed = tokio::select! {
                _ = resizes.recv() => Vec::new(),
                typed = keyboard.recv() => match typed {
                    Some(typed) => typed,
                    None => return Ok(()),
                },
            };
            let before_detaching = detach_key.strip(&typed);
            if before_detaching.is_none() {
                self.fit().await?;
            }
            let bytes = before_detaching.unwrap_or(&typed);
            if !bytes.is_empty() {
                // Not repeated, since a key that arrives twice does more harm than one that is lost.
                harmless(self.daemon.client().await?.write_terminal(&self.id, bytes).await)?;
            }
            if before_detaching.is_some() {
                return Ok(());
            }
        }
    }

    async fn fit(&self) -> Result<()> {
        let Some((columns, rows)) = own_size().filter(|size| self.size.replace(*size) != *size) else {
            return Ok(());
        };
        harmless(self.daemon.client().await?.resize_terminal(&self.id, columns, rows).await)
    }
}

/// A program that has exited, or does not read, is no reason to stop showing it.
fn harmless(outcome: Result<(), Error>) -> Result<()> {
    match outcome {
        Err(error) if !error.is_disconnection() && !matches!(error, Error::Failed(_)) => Err(error.into()),
        _ => Ok(()),
    }
}

/// On a thread of its own, since a read cannot be cancelled.
fn keyboard() -> mpsc::UnboundedReceiver<Vec<u8>> {
    let (keys, keyboard) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = io::stdin().read(&mut buffer) {
            let _ = keys.send(buffer[..length].to_vec());
        }
    });
    keyboard
}

/// The user's terminal. It is left as it was found.
struct OwnTerminal {
    modes: Termios,
    is_alternate: bool,
}

impl OwnTerminal {
    fn take() -> io::Result<Self> {
        let modes = tcgetattr(io::stdin())?;
        let mut raw = modes.clone();
        raw.make_raw();
        tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        Ok(Self { modes, is_alternate: false })
    }

    fn drawing(&mut self, Output { text, is_replay, .. }: &Output, is_first: bool) -> String {
        let lead = match (is_replay, is_first) {
            (false, _) => String::new(),
            // What is on screen goes into the scrollback.
            (true, true) => {
                [SAVE_TITLE, &"\n".repeat(own_size().unwrap_or_default().1 as usize), BLANK].concat()
            }
            (true, false) => self.undoing() + BLANK,
        };
        let drawing = lead + text;
        let [entered, left, reset] =
            [ENTER_ALTERNATE, LEAVE_ALTERNATE, FULL_RESET].map(|switch| drawing.rfind(switch));
        if entered.or(left).or(reset).is_some() {
            self.is_alternate = entered > left.max(reset);
        }
        drawing
    }

    fn undoing(&self) -> String {
        // On the primary screen, leaving would move the cursor.
        let leaving = if self.is_alternate { [FIRST_KEYBOARD, LEAVE_ALTERNATE] } else { [""; 2] };
        leaving.concat() + FIRST_KEYBOARD + FIRST_MODES
    }
}

impl Drop for OwnTerminal {
    fn drop(&mut self) {
        let _ = write!(io::stdout(), "{}{RESTORE_TITLE}\r\n\x1b[J", self.undoing())
            .and_then(|()| io::stdout().flush());
        let _ = tcsetattr(io::stdin(), OptionalActions::Now, &self.modes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_detach_key_is_known_in_every_keyboard_mode_and_not_inside_a_paste() {
        let key: DetachKey = "Ctrl+\\".parse().unwrap();
        for typed in ["a\x1c", "a\x1b[92;5u", "a\x1b[92;133:1u", "a\x1b[27;5;92~"] {
            assert_eq!(key.strip(typed.as_bytes()), Some(&b"a"[..]));
        }
        assert_eq!(key.strip(b"\x1b[200~\x1c\x1b[201~"), None);
    }
}
