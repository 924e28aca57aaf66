//! Shows a made-up team. A real daemon watches a temporary folder, and a real window watches the
//! daemon; neither knows that it is a demo, and nothing of the user's is read or changed.

mod cast;
mod hive;
mod plans;
mod play;
mod repository;

use clap::Parser;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::{Client, Host, Paths, Start, has_display, sibling_program};
use bullpen_demo::Actor;
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use crate::cast::{CAST, REVIEWER};

const TEMPLATES: [(&str, &str); 5] = [
    ("agent", "debugger"),
    ("agent", "test-writer"),
    ("command", "commit"),
    ("command", "fix-build"),
    ("skill", "release-notes"),
];

/// Show a made-up team in the Bullpen window, or with no display in `bullpen top`
#[derive(Parser)]
#[command(name = "bullpen-demo", version)]
struct Arguments {
    /// How many sessions there are; the specialists that they call come on top
    #[arg(long, value_name = "N", default_value_t = CAST.len() as u8, value_parser = clap::value_parser!(u8).range(1..=200))]
    people: u8,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let people = usize::from(Arguments::parse().people);
    let folder = tempfile::Builder::new().prefix("bullpen-demo-").tempdir()?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    let mut plays = tokio::task::JoinSet::new();
    let claude = folder.path().join("claude");
    repository::create(folder.path()).context("cannot make the demo's repository")?;
    write(&folder.path().join("bullpen"), "agents.yaml", &cast::agents(people, folder.path()))?;
    write(&folder.path().join("bullpen"), "window.ini", "[Office]\noffer-setup=false\n")?;
    write(&claude.join("agents"), "code-reviewer.md", REVIEWER)?;
    for (number, role) in cast::roles(people).enumerate() {
        let cwd = role.cwd(folder.path());
        if number < CAST.len() {
            role.write_past(&claude, &cwd)?;
        }
        let (stage, mut actor) = (folder.path().to_owned(), Actor::start(&claude, &cwd)?);
        actor.branch = repository::branch_of(role.folder).unwrap_or("main");
        plays.spawn(async move { role.play(actor, move || offstage("bullpen", &stage)).await });
        // Each takes their first step now, and has a start time of their own to be seated by.
        tokio::time::sleep(Duration::from_millis(2)).await;
    }

    let outcome = tokio::select! {
        outcome = show(folder.path()) => outcome,
        Some(outcome) = plays.join_next() => outcome?.context("cannot write the demo's files"),
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
        _ = hang_up.recv() => Ok(()),
    };
    offstage("bullpen", folder.path()).args(["stop", "--force"]).stdout(Stdio::null()).status().await?;
    plays.shutdown().await;
    outcome
}

fn write(folder: &Path, name: &str, text: &str) -> Result<()> {
    fs::create_dir_all(folder)?;
    Ok(fs::write(folder.join(name), text)?)
}

async fn show(folder: &Path) -> Result<()> {
    let mut listing = offstage("bullpen", folder);
    let has_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    listing.arg("sessions").stdout(if has_display() || has_terminal {
        Stdio::null()
    } else {
        Stdio::inherit()
    });
    ensure!(listing.status().await?.success(), "the demo's daemon did not start");
    if has_display() {
        for (kind, name) in TEMPLATES {
            let mut creating = offstage("bullpen", folder);
            // Where an agent runs the demo this is refused, and the Studio stays bare.
            creating.args(["library", "new", kind, name, "--template", name]).output().await?;
        }
        println!("This team is made up. Close the window to end the demo.");
        // The window keeps the session bus, for the desktop's dark style and its screen reader.
        let (mut window, client) = (staged("bullpen-office", folder), connect(folder.join("bullpen")).await?);
        plans::take_aim(&client).await?;
        repository::comment(&client).await?;
        tokio::select! {
            status = window.status() => ensure!(status?.success(), "the window failed"),
            outcome = hive::play(&client) => outcome?,
        }
    } else if has_terminal {
        repository::comment(&connect(folder.join("bullpen")).await?).await?;
        let mut top = offstage("bullpen", folder);
        top.arg("top").stdin(Stdio::inherit()).stdout(Stdio::inherit());
        ensure!(top.status().await?.success(), "`bullpen top` failed");
    }
    Ok(())
}

async fn connect(home: PathBuf) -> Result<Client> {
    let paths = Paths { home: None, config: home.clone(), runtime: home.join("run"), state: home };
    Ok(Client(Host::Here(paths).connect(Start::Never).await?))
}

/// One of Bullpen's programs, with all of its files in `folder`.
fn staged(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(sibling_program(program));
    command.env("BULLPEN_HOME", folder.join("bullpen")).env("CLAUDE_CONFIG_DIR", folder.join("claude"));
    command.env("BULLPEN_PORT", "0").env("XDG_CACHE_HOME", folder.join("cache")).kill_on_drop(true);
    command.env_remove("BULLPEN_HOST");
    command
}

/// The same with no session bus, so that the daemon takes no name there and notifies nobody.
fn offstage(program: &str, folder: &Path) -> Command {
    let mut command = staged(program, folder);
    command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    command
}
