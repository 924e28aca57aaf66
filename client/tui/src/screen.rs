//! The user's terminal. It is left as it was found: at the end, after a panic, and for each program that borrows it.

use std::io::{self, BufWriter, Stdout, Write};
use std::process::Stdio;

use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste};
use crossterm::style::Print;
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use ratatui::style::Color;
use ratatui::{Frame, Terminal};
use rustix::process::{Signal, kill_current_process_group};
use tokio::process::Command;

/// Buttons and the wheel. Crossterm would ask for every motion too, and each would wake the program.
const REPORT_CLICKS: &str = "\x1b[?1000h\x1b[?1006h";
const SAVE_TITLE: &str = "\x1b[22;0t";
const RESTORE_TITLE: &str = "\x1b[23;0t";
/// A frame goes out in one piece, so that it does not flicker over ssh.
const FRAME_BYTES: usize = 64 << 10;

pub struct Screen {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    has_colour: bool,
}

fn enter() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        Print(SAVE_TITLE),
        EnterAlternateScreen,
        EnableBracketedPaste,
        Print(REPORT_CLICKS)
    )
}

/// A terminal that has hung up takes none of this, and needs none.
fn leave() {
    if terminal::is_raw_mode_enabled().unwrap_or(false) {
        let _ = execute!(io::stdout(), DisableMouseCapture, DisableBracketedPaste, LeaveAlternateScreen);
        let _ = execute!(io::stdout(), cursor::Show, Print(RESTORE_TITLE));
        let _ = terminal::disable_raw_mode();
    }
}

impl Screen {
    pub fn take() -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            leave();
            report(panic);
            // A task's panic would otherwise leave the rest to run on, with no screen.
            std::process::exit(101);
        }));
        let output = BufWriter::with_capacity(FRAME_BYTES, io::stdout());
        let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let mut screen = Self { terminal: Terminal::new(CrosstermBackend::new(output))?, has_colour };
        enter()?;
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
        leave();
        kill_current_process_group(Signal::TSTP)?;
        enter()?;
        self.forget()
    }

    /// The inner error is the program's last words, if it has failed.
    pub async fn lend_to(&mut self, mut command: Command) -> io::Result<Result<(), String>> {
        leave();
        let ended = async { command.stderr(Stdio::piped()).spawn()?.wait_with_output().await }.await;
        enter()?;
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
        leave();
    }
}
