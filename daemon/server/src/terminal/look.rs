//! Reading a screen as text, at once or when something has happened.

use std::future::pending;
use std::time::Duration;

use bullpen_dbus::{Error, Screen, State};
use bullpen_screen::{Activity, Scroll};
use regex::{Regex, RegexBuilder};
use tokio::time::{sleep_until, timeout};

use super::Terminals;
use super::engine::{Engine, Summary};
use super::handle::Handle;

/// After the screen has settled, for a report that the input is yet to cause.
const REPORT_LAG: Duration = Duration::from_millis(1500);
/// After input, for a screen that never settles.
const SLOWEST_REPORT: Duration = Duration::from_secs(10);

pub enum Until {
    Now,
    Stable,
    Text(Regex),
    Exit,
    /// The agent in it has finished, failed, or asks something.
    Rest,
}

pub enum View {
    Scrolled(Scroll),
    WithScrollback,
}

impl Until {
    pub fn text(pattern: &str) -> Result<Self, Error> {
        RegexBuilder::new(pattern).multi_line(true).build().map(Self::Text).map_err(|error| {
            let reason = error.to_string();
            let reason = reason.lines().next_back().unwrap_or_default().trim_start_matches("error: ");
            Error::InvalidArgument(format!("\"{pattern}\" is not a regular expression: {reason}"))
        })
    }
}

impl Handle {
    /// What the screen shows now, wherever anybody has scrolled to.
    pub async fn text(&self) -> Result<String, Error> {
        self.work(|engine| engine.screen().text()).await
    }
}

impl Terminals {
    pub async fn look(
        &self,
        handle: &Handle,
        until: Until,
        limit: Duration,
        view: View,
    ) -> Result<Screen, Error> {
        let wait = async {
            match until {
                Until::Now => {}
                Until::Stable => handle.settled().await,
                Until::Text(pattern) => return handle.shows(pattern).await,
                Until::Exit => handle.ended().await,
                Until::Rest => self.rested(handle).await?,
            }
            Ok(false)
        };
        let outcome = timeout(limit, wait).await.ok().transpose()?;
        let is_short = matches!(view, View::Scrolled(_));
        let read = move |engine: &mut Engine| {
            let screen = engine.screen();
            let text = match view {
                View::Scrolled(scroll) => screen.scroll(scroll),
                View::WithScrollback => screen.unwrapped_text(usize::MAX),
            };
            let cursor = screen.cursor();
            Screen {
                text,
                cursor_row: cursor.row as u32,
                cursor_column: cursor.column as u32,
                cursor_visible: cursor.is_visible,
                alternate_screen: screen.is_alternate(),
                title: screen.title().to_owned(),
                scrollback_lines: screen.scrollback_lines() as u32,
                scrolled_lines: screen.scrolled_lines() as u32,
                found: outcome == Some(true),
                timed_out: outcome.is_none(),
            }
        };
        if is_short { handle.glance(read).await } else { handle.work(read).await }
    }

    async fn rested(&self, handle: &Handle) -> Result<(), Error> {
        let (mut summary, mut feed) = (handle.summary.subscribe(), self.live_state.feed());
        loop {
            let Summary { record, pulse, status, has_reported_since_input, last_input, .. } =
                summary.borrow_and_update().clone();
            let session = self.live_state.session(&record.terminal.session).map(|session| session.state);
            // The registry is a moment behind the report, and the caller goes on to read both.
            let is_final = |activity| match (activity, session) {
                (Activity::Idle | Activity::Working, _) => false,
                (_, None) => true,
                (activity, Some(state)) => (activity == Activity::Blocked) == (state == State::Waiting),
            };
            let due = match &status {
                _ if !record.terminal.is_running() => return Ok(()),
                _ if matches!(session, Some(State::Thinking | State::Working)) => None,
                Some(status) if has_reported_since_input && is_final(status.activity) => return Ok(()),
                // A dialog blinks for as long as it is open.
                Some(status) if status.activity == Activity::Blocked => Some(last_input + REPORT_LAG),
                Some(_) => {
                    pulse.settles_at().map(|settled| (settled + REPORT_LAG).min(last_input + SLOWEST_REPORT))
                }
                None => pulse.settles_at().map(|settled| settled + REPORT_LAG),
            };
            tokio::select! {
                biased;
                _ = summary.changed() => {}
                () = sleep_until_some(due) => {
                    return (status.is_some() || session.is_some()).then_some(()).ok_or_else(|| {
                        let advice = "`bullpen obs screen stable` shows what it is doing";
                        Error::Failed(format!("nothing in {} reports its state; {advice}", record.terminal.name))
                    });
                }
                _ = feed.next() => {}
            }
        }
    }
}

impl Handle {
    async fn settled(&self) {
        let mut summary = self.summary.subscribe();
        while self.summary.borrow().record.terminal.is_running() {
            let due = summary.borrow_and_update().pulse.settles_at();
            tokio::select! {
                biased;
                _ = summary.changed() => {}
                () = sleep_until_some(due) => return,
            }
        }
    }

    /// Lines that scroll away while it waits count too. False if the program ends first.
    async fn shows(&self, pattern: Regex) -> Result<bool, Error> {
        let (mut summary, mut searched) = (self.summary.subscribe(), None);
        loop {
            let (is_running, pattern) =
                (summary.borrow_and_update().record.terminal.is_running(), pattern.clone());
            let search = self.work(move |engine| {
                let screen = engine.screen();
                let scrolled = searched.map_or(0, |before| screen.line_feeds().saturating_sub(before));
                let is_found = pattern.is_match(&screen.unwrapped_text(scrolled))
                    || pattern.is_match(&screen.text_to_cursor());
                (is_found, screen.line_feeds())
            });
            match search.await? {
                (false, line_feeds) if is_running => searched = Some(line_feeds),
                (is_found, _) => return Ok(is_found),
            }
            let _ = summary.changed().await;
        }
    }
}

async fn sleep_until_some(due: Option<std::time::Instant>) {
    match due {
        Some(due) => sleep_until(due.into()).await,
        None => pending().await,
    }
}
