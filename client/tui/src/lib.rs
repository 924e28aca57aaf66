//! `bullpen top`: Bullpen in a terminal. It is a D-Bus client like any other.
//!
//! It draws only after a key, news from a daemon, or the moment at which an age on the screen changes. Everything
//! that it draws passes through [`text`], so no agent's words are ever obeyed by the terminal.

mod alerts;
mod app;
mod chosen;
mod clock;
mod commands;
mod conversation;
mod dialogs;
mod errands;
mod frame;
mod guard;
mod help;
mod hosts;
mod input;
mod keys;
mod list;
mod modes;
mod orders;
mod review;
mod screen;
mod text;
mod theme;

use std::io::{self, Write};
use std::time::Duration;

use anyhow::Result;
use bullpen_model::unsent;
use crossterm::event::EventStream;
use futures_util::{FutureExt, StreamExt};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep, sleep_until};

use self::alerts::Alerts;
use self::app::{App, Exit};
use self::hosts::Hosts;
use self::screen::Screen;

/// A reply that streams is drawn no more often than this.
const FRAME: Duration = Duration::from_millis(25);

pub struct Options {
    /// The ssh target to show in place of this machine, or nothing.
    pub host: String,
    /// Further ssh targets.
    pub with: Vec<String>,
    /// No bell and no notification.
    pub quiet: bool,
}

pub fn run(options: Options) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    tokio::task::LocalSet::new().block_on(&runtime, async {
        let mut app = App::new(Hosts::open(&options.host, &options.with).await?);
        let outcome = show(&mut app, Alerts::new(options.quiet)).await;
        if let Some(file) = unsent::keep(&app.errands.unsent()) {
            // The terminal may have hung up, as when ssh is cut.
            let _ = writeln!(io::stderr(), "What you had not sent is kept in {}.", file.display());
        }
        outcome
    })
}

async fn show(app: &mut App, mut alerts: Alerts) -> Result<()> {
    let mut endings = Vec::new();
    for kind in [SignalKind::terminate(), SignalKind::hangup(), SignalKind::quit()] {
        endings.push(signal(kind)?);
    }
    let mut ending = futures_util::future::select_all(endings.iter_mut().map(|one| Box::pin(one.recv())));
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut screen = Screen::take()?;
    let mut input = None;
    let (mut is_stale, mut next_frame) = (true, Instant::now());
    loop {
        if is_stale && next_frame <= Instant::now() {
            screen.draw(|frame| frame::draw(frame, app))?;
            screen.write(&alerts.after(&app.hosts))?;
            (is_stale, next_frame) = (false, Instant::now() + FRAME);
        }
        let ageing = app.clock.next_change();
        let exit = tokio::select! {
            event = input.get_or_insert_with(EventStream::new).next() => match event {
                Some(Ok(event)) => {
                    next_frame = Instant::now();
                    app.take_input(event)
                }
                _ => return Ok(()),
            },
            exit = app.hear() => exit,
            () = sleep_until(next_frame), if is_stale => None,
            () = sleep(ageing.unwrap_or_default()), if ageing.is_some() => None,
            _ = interrupt.recv() => return Ok(()),
            _ = &mut ending => return Ok(()),
        };
        is_stale = true;
        let Some(exit) = exit else { continue };
        // Its thread would read the keys that are for the next program.
        input = None;
        match exit {
            Exit::Quit => {
                app.errands.finish().await;
                return Ok(());
            }
            Exit::Redraw => screen.forget()?,
            Exit::Pause => screen.pause()?,
            Exit::Run(command) => {
                let outcome = tokio::select! {
                    outcome = screen.lend_to(*command) => outcome?,
                    _ = &mut ending => return Ok(()),
                };
                app.come_back(outcome);
                // A Ctrl+C in the meantime was meant for that program.
                tokio::task::yield_now().await;
                interrupt.recv().now_or_never();
            }
        }
    }
}
