//! The shells' completions. At each Tab the shell runs this program, which asks the daemon who and what is there.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use bullpen_dbus::{Client, Host, Paths, Request, Review, Snapshot, Ssh, Start, totals};
use clap::{Arg, Command, CommandFactory};
use clap_complete::env::Shells;
use clap_complete::{ArgValueCandidates, CompleteEnv, CompletionCandidate, Shell};

use crate::arguments::Arguments;
use crate::inbox::name_of;
use crate::output::{fit, short_id, short_path};

/// It names the shell that asks.
const VARIABLE: &str = "BULLPEN_COMPLETE";
/// A Tab must not hang the shell, whatever a daemon or a link does.
const PATIENCE: Duration = Duration::from_secs(2);
const HELP_COLUMNS: usize = 60;
/// Only other programs run these.
const PLUMBING: [&str; 3] = ["bridge", "mcp", "hook"];
/// When zsh loads the script from its `fpath`, that is for a Tab which has been pressed already.
const ZSH_FIRST_TAB: &str = r#"[[ $funcstack[1] != _bullpen ]] || _clap_dynamic_completer_bullpen "$@""#;

/// Each candidate with a few words about it.
type Offer = fn(&Snapshot) -> Vec<(String, String)>;

pub fn print_script(shell: Shell) -> Result<()> {
    let shells = Shells::builtins();
    let completer =
        shells.completer(&shell.to_string()).context("there are no completions for that shell")?;
    completer.write_registration(VARIABLE, "bullpen", "bullpen", "bullpen", &mut io::stdout())?;
    if shell == Shell::Zsh {
        writeln!(io::stdout(), "{ZSH_FIRST_TAB}")?;
    }
    Ok(())
}

/// Exits after the answer, if a shell has asked for completions.
pub fn answer_if_asked() {
    let command = || {
        // This fills in the commands whose arguments are made only on demand.
        let mut command = Arguments::command();
        command.build();
        let command =
            PLUMBING.into_iter().fold(command, |all, name| all.mut_subcommand(name, |one| one.hide(true)));
        with_offers(command, "")
    };
    CompleteEnv::with_factory(command).var(VARIABLE).complete();
}

/// `top` is the first word of the command, or nothing for the program itself.
fn with_offers(command: Command, top: &str) -> Command {
    let command = command.mut_args(|argument| match offer_for(top, &argument) {
        Some(offer) => argument.add(ArgValueCandidates::new(move || candidates(offer))),
        None => argument,
    });
    // What is hidden is offered only where nothing else fits, so options do not crowd the names out.
    let command =
        command.mut_args(|argument| if argument.is_positional() { argument } else { argument.hide(true) });
    command.mut_subcommands(|inner| {
        let top = if top.is_empty() { inner.get_name() } else { top }.to_owned();
        with_offers(inner, &top)
    })
}

fn offer_for(top: &str, argument: &Arg) -> Option<Offer> {
    Some(match (top, argument.get_id().as_str()) {
        ("allow" | "deny" | "answer" | "inbox", "id" | "ids") => requests,
        ("attach" | "sess" | "act" | "obs", "name") => terminals,
        ("diff" | "review" | "merge" | "discard", "name") | ("conflicts", "tell") => work,
        ("library", _) => return None,
        (_, "mode") => |_| fixed(&["ask-first", "auto-edit", "plan", "auto", "allow-all"]),
        ("usage", "since" | "until") | ("recap", "since") => |_| fixed(&["today", "yesterday", "2h", "7d"]),
        ("merge", "into") => {
            |live| live.reviews.iter().map(|one| (one.base.clone(), String::new())).collect()
        }
        (_, "who" | "session" | "sessions" | "agent") => people,
        _ => return None,
    })
}

/// A Tab never starts a daemon, and never asks for a password.
async fn snapshot() -> Option<Snapshot> {
    let words = Vec::from_iter(std::env::args_os().map(|word| word.to_string_lossy().into_owned()));
    // Bash splits `--host=vm` into three words.
    let words = Vec::from_iter(words.iter().flat_map(|word| word.split('=')).filter(|word| !word.is_empty()));
    let typed = words.windows(2).rfind(|pair| pair[0] == "--host").map(|pair| pair[1].to_owned());
    let host = match typed.or_else(|| std::env::var("BULLPEN_HOST").ok()).filter(|target| !target.is_empty())
    {
        Some(target) => Host::Ssh(Ssh::new(&target).ok()?.unattended()),
        None => Host::Here(Paths::from_env().ok()?),
    };
    Client(host.connect(Start::Never).await.ok()?).brief_snapshot().await.ok()
}

/// Bash puts a candidate on the command line as it is, so one that would need quotes is not offered.
fn is_plain(word: &str) -> bool {
    word.starts_with(char::is_alphanumeric) && word.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

fn candidates(offer: Offer) -> Vec<CompletionCandidate> {
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else {
        return Vec::new();
    };
    let found = runtime.block_on(async { tokio::time::timeout(PATIENCE, snapshot()).await });
    let mut all = offer(&found.ok().flatten().unwrap_or_default());
    let mut known = std::collections::HashSet::new();
    all.retain(|(word, _)| is_plain(word) && known.insert(word.clone()));
    let candidate = |(word, about): (String, String)| {
        CompletionCandidate::new(word).help(Some(fit(&about, HELP_COLUMNS).trim_end().to_owned().into()))
    };
    all.into_iter().map(candidate).collect()
}

fn fixed(words: &[&str]) -> Vec<(String, String)> {
    words.iter().map(|word| ((*word).to_owned(), String::new())).collect()
}

fn name_or(name: &str, id: String) -> String {
    if is_plain(name) { name.to_owned() } else { id }
}

fn people(live: &Snapshot) -> Vec<(String, String)> {
    let agents = live
        .agents
        .iter()
        .map(|agent| (agent.id.clone(), format!("{}, in {}", agent.state, short_path(&agent.cwd))));
    let is_agents_own = |id: &String| live.agents.iter().any(|agent| agent.conversation == *id);
    let sessions = live.sessions.iter().filter(|session| !is_agents_own(&session.id)).map(|session| {
        let is_shared = live.sessions.iter().filter(|other| other.name == session.name).count() > 1
            || live.agents.iter().any(|agent| agent.name == session.name);
        let word = name_or(if is_shared { "" } else { &session.name }, short_id(&session.id));
        (word, format!("{}, {} {}", session.name, session.state, session.title))
    });
    // A session that has ended may still need the user.
    let is_absent = |id: &String| !is_agents_own(id) && live.sessions.iter().all(|session| session.id != *id);
    let absent = live.attention.iter().filter(|one| is_absent(&one.session));
    agents
        .chain(sessions)
        .chain(absent.map(|one| (short_id(&one.session), format!("{}, {}", one.name, one.title))))
        .collect()
}

fn requests(live: &Snapshot) -> Vec<(String, String)> {
    let offer = |request: &Request| {
        let name = name_of(request, live);
        let is_theirs_alone = live.request_id(&name).is_ok_and(|id| id == request.id);
        // A request is found by its asker's name in any case, and lower case is the quicker to type.
        let lower = name.to_lowercase();
        let word = name_or(if is_theirs_alone { &lower } else { "" }, short_id(&request.id));
        (word, format!("{name}: {}", request.summary))
    };
    live.requests.iter().map(offer).collect()
}

fn terminals(live: &Snapshot) -> Vec<(String, String)> {
    live.terminals.iter().map(|one| (name_or(&one.name, short_id(&one.id)), one.command.clone())).collect()
}

fn work(live: &Snapshot) -> Vec<(String, String)> {
    let offer = |one: &Review| (one.agent.clone(), totals(one.files, one.added, one.removed));
    let with_agents = live.reviews.iter().filter(|review| !review.agent.is_empty()).map(offer);
    with_agents.chain(people(live)).collect()
}
