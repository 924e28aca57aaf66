//! Typing into a terminal.

use std::time::Duration;

use bullpen_dbus::{Error, MAX_INPUT_BYTES, Terminal};
use bullpen_keeper::input_frames;
use bullpen_screen::{Key, Screen};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::time::{Instant, timeout, timeout_at};

use super::handle::Handle;

/// For a program to show text that was typed. Some take an Enter in the same read for part of a paste.
const ECHO: Duration = Duration::from_millis(200);
/// For a program to make room for more.
const PATIENCE: Duration = Duration::from_secs(5);

/// Whoever holds it has the keyboard.
#[derive(Default)]
pub struct Typing {
    /// When the last input was text: its time, and how much output there was by then.
    text: Option<(Instant, u64)>,
}

impl Handle {
    /// As they are, from a terminal emulator.
    pub async fn write(&self, bytes: Vec<u8>) -> Result<(), Error> {
        check_length(bytes.len())?;
        let _typing = self.typing.lock().await;
        self.send(bytes.ends_with(b"\r"), |_| bytes).await
    }

    pub async fn send_text(&self, text: String) -> Result<(), Error> {
        check_length(text.len())?;
        let mut typing = self.typing.lock().await;
        typing.text = Some((Instant::now(), self.summary.borrow().offset));
        self.send(false, move |screen| screen.typed(&text).into_bytes()).await
    }

    pub async fn send_key(&self, name: &str) -> Result<(), Error> {
        let unknown =
            || Error::InvalidArgument(format!("\"{name}\" is not a key; `bullpen sess keys` lists them"));
        let key = Key::named(name).ok_or_else(unknown)?;
        let mut typing = self.typing.lock().await;
        if let Some((typed, offset)) = typing.text.take().filter(|_| key.is_enter()) {
            let _ =
                timeout_at(typed + ECHO, self.summary.subscribe().wait_for(|now| now.offset > offset)).await;
        }
        self.send(key.is_enter(), move |screen| screen.key(key).into_bytes()).await
    }

    async fn send(
        &self,
        submits: bool,
        spell: impl FnOnce(&Screen) -> Vec<u8> + Send + 'static,
    ) -> Result<(), Error> {
        self.check_running()?;
        let bytes = self
            .glance(move |engine| {
                engine.note_input(submits);
                spell(engine.screen())
            })
            .await?;
        let failure = |reason: &str| Error::Failed(format!("{} {reason}", self.terminal().name));
        let mut input =
            pipe::OpenOptions::new().open_sender(self.folder.input()).map_err(|_| failure("has exited"))?;
        for frame in input_frames(&bytes) {
            timeout(PATIENCE, input.write_all(&frame))
                .await
                .map_err(|_| failure("does not read its input, so none of this was sent"))?
                .map_err(|_| failure("has exited"))?;
        }
        Ok(())
    }

    pub fn check_running(&self) -> Result<(), Error> {
        match self.terminal() {
            terminal if terminal.is_running() => Ok(()),
            Terminal { name, exit_code, .. } => {
                Err(Error::Failed(format!("{name} has exited, with code {exit_code}")))
            }
        }
    }
}

fn check_length(bytes: usize) -> Result<(), Error> {
    if bytes <= MAX_INPUT_BYTES {
        return Ok(());
    }
    Err(Error::InvalidArgument(format!("a terminal takes {} MiB at a time at most", MAX_INPUT_BYTES >> 20)))
}
