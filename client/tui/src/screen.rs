//! The user's terminal. It is left as it was found, at the end and for each program that borrows it.

use std::io::{self, BufWriter, Stdout, Write};
use std::process::Stdio;

use crossterm::execute;
use crossterm::terminal::{Clear, ClearType};
use ratatui::backend::CrosstermBackend;
use ratatui::style::Color;
use ratatui::{Frame, Terminal};
use rustix::process::{Signal, kill_current_process_group};
use tokio::process::Command;

use crate::modes;

/// A frame goes out in one piece, so that it does not flicker over ssh.
const FRAME_BYTES: usize = 64 << 10;

pub struct Screen {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    has_colour: bool,
}

impl Screen {
    pub fn take() -> io::Result<Self> {
        modes::put_back_at_a_crash()?;
        let output = BufWriter::with_capacity(FRAME_BYTES, io::stdout());
        let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let mut screen = Self { terminal: Terminal::new(CrosstermBackend::new(output))?, has_colour };
        modes::take()?;
        screen.forget()?;
        Ok(screen)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame<'_>)) -> io::Result<()> {
        let has_colour = self.has_colour;
        self.terminal.draw(|frame| {
            paint(frame);
            if !has_colour {
                for cell in &mut frame.buffer_mut().content {
                    cell.set_fg(Color::Reset).set_bg(Color::Reset);
                }
            }
        })?;
        Ok(())
    }

    pub fn write(&mut self, sequences: &str) -> io::Result<()> {
        self.terminal.backend_mut().write_all(sequences.as_bytes())?;
        self.terminal.backend_mut().flush()
    }

    /// The next frame is drawn whole. Ratatui's own way asks the terminal where its cursor is, and waits for that.
    pub fn forget(&mut self) -> io::Result<()> {
        self.terminal.swap_buffers();
        self.terminal.swap_buffers();
        execute!(self.terminal.backend_mut(), Clear(ClearType::All))
    }

    /// As Ctrl+Z does. It returns at the shell's `fg`.
    pub fn pause(&mut self) -> io::Result<()> {
        modes::put_back();
        kill_current_process_group(Signal::TSTP)?;
        modes::take()?;
        self.forget()
    }

    /// The inner error is the program's last words, if it has failed.
    pub async fn lend_to(&mut self, mut command: Command) -> io::Result<Result<(), String>> {
        modes::put_back();
        let ended = async { command.stderr(Stdio::piped()).spawn()?.wait_with_output().await }.await;
        modes::take()?;
        self.forget()?;
        let program = command.as_std().get_program().display();
        Ok(match ended {
            Err(error) => Err(format!("cannot run {program}: {error}")),
            Ok(output) if output.status.success() => Ok(()),
            Ok(output) => Err(match String::from_utf8_lossy(&output.stderr).trim().lines().next_back() {
                Some(line) => line.trim_start_matches("error: ").to_owned(),
                None => format!("{program} ended with {}", output.status),
            }),
        })
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        modes::put_back();
    }
}
