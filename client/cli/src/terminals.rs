//! `bullpen sess`, `act` and `terminal`: starting terminals, typing into them, and ending them.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;

use anyhow::{Context, Result, bail, ensure};
use bullpen_dbus::{Client, MAX_INPUT_BYTES, Options, Terminal, TerminalKind, TerminalState};
use serde_json::Value;

use crate::arguments::{Act, AgentTerminal, Input, NewTerminal, Opening, Sess, Start};
use crate::output::{absolute, bounded, print, printable, short_id};
use crate::{attach, daemon, host, json};

/// Past the limit, even with a byte order mark and a line end.
const MOST_READ_BYTES: usize = MAX_INPUT_BYTES + 8;
const SUCCESS: &str = "success";

pub async fn sess(client: &Client, action: Sess) -> Result<()> {
    match action {
        Sess::Start(Start { terminal, command, cwd, columns, rows, worker, format }) => {
            let options = with_environment().with("cwd", absolute(&cwd)?).with("worker", worker);
            let options = options.with_some("columns", columns).with_some("rows", rows);
            let terminal = client.start_terminal(&terminal.name, &command, options).await?;
            if format.json {
                return json::print(&to_json(&terminal));
            }
        }
        Sess::List { all, format } => {
            let terminals = client.terminals(Options::default().with("all", all)).await?;
            return match &terminals[..] {
                _ if format.json => json::print(&terminals.iter().map(to_json).collect()),
                [] => Ok(print("No sessions")?),
                _ => Ok(terminals.iter().try_for_each(|terminal| print(line(terminal)))?),
            };
        }
        Sess::Keys(format) => {
            let keys = client.keys().await?;
            return if format.json { json::print(&keys.into()) } else { Ok(print(keys.join(", "))?) };
        }
        Sess::Kill(terminal) => client.close_terminal(&terminal.name).await?,
        Sess::Killall => {
            let terminals = client.terminals(Options::default()).await?;
            if terminals.iter().all(|terminal| terminal.kind != TerminalKind::Command) {
                // Scripts that were written for `tta` read the standard output.
                eprintln!("There was no terminal to kill.");
            }
            client.close_commands().await?
        }
        Sess::Watch => daemon::open(&["--terminals"], "`bullpen attach` shows a terminal here").await?,
    }
    Ok(print(SUCCESS)?)
}

fn line(Terminal { id, name, state, exit_code, .. }: &Terminal) -> String {
    match *state {
        TerminalState::Running => format!("{} running", printable(name)),
        TerminalState::Closed => {
            format!("{} closed exit_code={exit_code} id={}", printable(name), short_id(id))
        }
        _ => format!("{} {state} exit_code={exit_code}", printable(name)),
    }
}

pub fn to_json(terminal: &Terminal) -> Value {
    let mut fields = json::record(terminal);
    if terminal.is_running() {
        fields["exit_code"] = Value::Null;
    }
    fields
}

pub async fn act(client: &Client, Act::Send(input): Act) -> Result<()> {
    match input {
        Input::Key { terminal, key } => client.send_key(&terminal.name, &key).await?,
        Input::Text { terminal, text: Some(text), .. } => client.send_text(&terminal.name, &text).await?,
        Input::Text { terminal, file, .. } => {
            let bytes = match file {
                Some(path) => File::open(&path)
                    .and_then(|file| bounded(file, MOST_READ_BYTES))
                    .with_context(|| format!("cannot read {}", path.display()))?,
                None if io::stdin().is_terminal() => bail!("give the text on standard input, or with --text"),
                None => bounded(io::stdin(), MOST_READ_BYTES)?,
            };
            ensure!(
                bytes.len() < MOST_READ_BYTES,
                "a terminal takes {} MiB at a time at most",
                MAX_INPUT_BYTES >> 20
            );
            let text = String::from_utf8(bytes).context("the text is not UTF-8")?;
            ensure!(!text.contains('\0'), "the text has a NUL, so it may be UTF-16; save it as UTF-8");
            // A terminal would take the two halves of a Windows line end for two lines.
            let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
            let text = text.strip_suffix('\n').unwrap_or(&text);
            client.send_text(&terminal.name, text).await?;
        }
    }
    Ok(print(SUCCESS)?)
}

pub async fn open(
    client: &Client,
    NewTerminal { folder, claude, program, specialist, opening }: NewTerminal,
) -> Result<()> {
    let program =
        program.as_deref().unwrap_or(if claude || specialist.is_some() { "claude" } else { "shell" });
    let options = sized(with_environment()).with_some("specialist", specialist);
    enter(client.open_terminal(program, &absolute(&folder)?, options).await?, opening).await
}

pub async fn open_for(
    client: &Client,
    AgentTerminal { agent, new, pick, opening }: AgentTerminal,
) -> Result<()> {
    let conversation = match (new, pick) {
        (true, _) => "new",
        (_, true) => "pick",
        _ => "continue",
    };
    enter(client.open_terminal_for(&agent, conversation, sized(with_environment())).await?, opening).await
}

async fn enter(terminal: Terminal, Opening { detach, leaving, format }: Opening) -> Result<()> {
    match () {
        () if format.json => json::print(&to_json(&terminal)),
        () if detach || attach::own_size().is_none() => Ok(print(printable(&terminal.name))?),
        () => attach::attach(&terminal.id, leaving.detach_key).await,
    }
}

pub async fn back_to_chat(client: &Client, who: &str, force: bool) -> Result<()> {
    let chat = client.chat(who).await?;
    let is_theirs = |terminal: &Terminal| {
        let names = [(&terminal.agent, &chat.agent), (&terminal.session, &chat.session)];
        terminal.kind == TerminalKind::Agent
            && names.iter().any(|(its, theirs)| !its.is_empty() && its == theirs)
    };
    let Some(terminal) = client.terminals(Options::default()).await?.into_iter().find(is_theirs) else {
        return Ok(print(format_args!("{} has no terminal open in Bullpen.", printable(who)))?);
    };
    let is_busy = client.find_session(&terminal.session).await.is_ok_and(|session| session.state.is_busy());
    ensure!(force || !is_busy, "{who} is at work in the terminal; wait, or end that with --force");
    client.close_terminal(&terminal.id).await?;
    Ok(print("Closed the terminal. The next message goes on with its conversation.")?)
}

/// This machine's variables would be wrong on another, and may be secret.
pub fn with_environment() -> Options {
    let pairs = std::env::vars_os().map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat());
    Options::default().with_some("environment", host::remote().is_none().then(|| Vec::from_iter(pairs)))
}

fn sized(options: Options) -> Options {
    let (columns, rows) = attach::own_size().unzip();
    options.with_some("columns", columns).with_some("rows", rows)
}
