//! `bullpen obs`: a terminal's screen, and the agent in it.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use bullpen_dbus::{Options, ProgramStatus, Screen, State, Terminal};
use serde_json::json;

use crate::arguments::{Format, Look, Named, Obs, View, Waiting, Worker};
use crate::host::{Patient, start};
use crate::json::{self, or_null};
use crate::output::{print, printable, printable_lines};
use crate::terminals::to_json;

/// So that a script which sets no limit is not stuck on a screen that never rests.
const STABLE_LIMIT: Duration = Duration::from_secs(30);

pub async fn run(command: Obs) -> Result<()> {
    match command {
        Obs::Screen(Look::Now(View { terminal, scrollback, format })) => show(
            &start().await?.screen(&terminal.name, Options::default().with("scrollback", scrollback)).await?,
            format,
        ),
        Obs::Screen(Look::Scroll { terminal, direction, format }) => {
            let seen =
                start().await?.screen(&terminal.name, Options::default().with("scroll", direction)).await?;
            if seen.0.alternate_screen {
                eprintln!(
                    "warning: a full-screen program has no scrollback; send it the key page_up or page_down"
                );
            }
            show(&seen, format)
        }
        Obs::Screen(Look::Stable(mut waiting)) => {
            waiting.limit.timeout.get_or_insert(STABLE_LIMIT);
            show_when(("until", "stable"), waiting, "has not settled").await.map(drop)
        }
        Obs::Screen(Look::Wait { text: None, waiting, .. }) => {
            show_when(("until", "exit"), waiting, "has not exited").await.map(drop)
        }
        Obs::Screen(Look::Wait { text: Some(text), waiting, .. }) => {
            let (screen, Terminal { name, exit_code, .. }) =
                show_when(("text", &text), waiting, "has not shown the text").await?;
            ensure!(
                screen.found,
                "{name} has exited, with code {exit_code}, and the text is not on its screen"
            );
            Ok(())
        }
        Obs::Agent(Worker::Wait { terminal, limit, format }) => {
            wait_for_worker(terminal, limit.timeout, format).await
        }
        Obs::Agent(Worker::Reply { terminal, format }) => {
            let reply = start().await?.last_reply(&terminal.name).await?;
            if format.json {
                json::print(&json!({"text": reply}))
            } else {
                Ok(print(printable_lines(&reply))?)
            }
        }
    }
}

fn show((screen, terminal): &(Screen, Terminal), format: Format) -> Result<()> {
    match &*screen.text {
        text if format.json => json::print(&json::joined(
            json::joined(to_json(terminal), json::record(screen)),
            json!({"text": text}),
        )),
        "" => Ok(()),
        text => Ok(print(printable_lines(text))?),
    }
}

async fn show_when(
    condition: (&str, &str),
    Waiting { view, limit }: Waiting,
    lack: &str,
) -> Result<(Screen, Terminal)> {
    let seen = wait(&view.terminal.name, condition, limit.timeout, view.scrollback).await?;
    show(&seen, view.format)?;
    check_time(&seen, limit.timeout, lack).map(|()| seen)
}

async fn wait(
    name: &str,
    (key, value): (&str, &str),
    limit: Option<Duration>,
    scrollback: bool,
) -> Result<(Screen, Terminal)> {
    let began = Instant::now();
    let options = || {
        let left =
            limit.and_then(|limit| u64::try_from(limit.saturating_sub(began.elapsed()).as_micros()).ok());
        Options::default()
            .with(key, value.to_owned())
            .with("scrollback", scrollback)
            .with_some("timeout_usec", left)
    };
    Patient::default().call(async |client| client.screen(name, options()).await).await
}

fn check_time((screen, terminal): &(Screen, Terminal), limit: Option<Duration>, lack: &str) -> Result<()> {
    if screen.timed_out {
        bail!("timed out after {}s; {} {lack}", limit.unwrap_or_default().as_secs_f64(), terminal.name);
    }
    Ok(())
}

async fn wait_for_worker(Named { name }: Named, limit: Option<Duration>, format: Format) -> Result<()> {
    let seen = wait(&name, ("until", "rest"), limit, false).await?;
    let (screen, terminal) = &seen;
    let session =
        start().await?.find_session(&terminal.session).await.ok().filter(|one| one.state != State::Ended);
    let (state, detail) = match (terminal.status, session) {
        _ if !terminal.is_running() => ("exited", format!("exit_code={}", terminal.exit_code)),
        (_, Some(session)) if session.state == State::Waiting => ("waiting", session.waiting_for),
        (_, session) if screen.timed_out => ("working", session.unwrap_or_default().activity),
        (ProgramStatus::Blocked, _) => ("waiting", terminal.status_message.clone()),
        (ProgramStatus::Error, _) => ("error", terminal.status_message.clone()),
        _ => ("idle", String::new()),
    };
    if format.json {
        let more = json!({"agent_state": state, "detail": or_null(detail), "text": screen.text, "timed_out": screen.timed_out});
        json::print(&json::joined(to_json(terminal), more))?;
    } else {
        print(printable(format!("{state} {detail}").trim_end()))?;
    }
    check_time(&seen, limit, "is still at work")
}
