//! `bullpen`, the command line. It is a D-Bus client like any other.

mod agents;
mod arguments;
mod attach;
mod attention;
mod completions;
mod daemon;
mod deciding;
mod doctor;
mod events;
mod go;
mod hive;
mod hook;
mod host;
mod http;
mod inbox;
mod json;
mod library;
mod limits;
mod manual;
mod mcp;
mod notifications;
mod objective;
mod observe;
mod output;
mod progress;
mod project;
mod recap;
mod remote;
mod restore;
mod review;
mod search;
mod send;
mod sessions;
mod setup;
mod show;
mod specialists;
mod status;
mod status_bar;
mod status_line;
mod table;
mod terminals;
mod top;
mod transcript;
mod usage;
mod wait;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use anyhow::Result;

use crate::arguments::{Arguments, Command, Logs, Machine};
use crate::host::{Patient, start};
use crate::remote::Printing;

fn main() -> ExitCode {
    // Before the parser, whose exit status 2 would tell Claude Code to block the tool call.
    if std::env::args_os().nth(1).is_some_and(|command| command == "hook") {
        hook::forward(std::env::args_os().skip(2).collect());
        return ExitCode::SUCCESS;
    }
    completions::answer_if_asked();
    let outcome = match arguments::parse() {
        // Always for this machine, whatever `BULLPEN_HOST` says.
        Ok(Arguments { command: Some(Command::Machine(Machine::Statusline(line))), .. })
            if line.action.is_none() =>
        {
            status_line::print_line(line)
        }
        Ok(Arguments { command: None, host }) => top::by_default(host),
        Ok(Arguments { command: Some(command), host }) => {
            host::choose(&host.unwrap_or_default()).and_then(|()| run(command))
        }
        Err(error) => arguments::explain(&error),
    };
    match outcome {
        Err(error) if !is_broken_pipe(&error) => {
            eprintln!("error: {}", output::printable(&host::with_hints_aimed(&output::describe(&error))));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(command: Command) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        match command {
            Command::Machine(command) => run_on_machine(command).await,
            Command::Top(options) => top::open(options),
            Command::Commands => manual::print_commands(),
            Command::Completions { shell } => completions::print_script(shell),
            Command::Manual { folder } => manual::write_pages(&folder),
            Command::Bridge(options) => remote::bridge(options).await,
            Command::Open => daemon::open(&[], "`bullpen top` shows the office in this terminal").await,
            Command::Mcp { name, in_session } => mcp::serve(name, in_session).await,
            Command::Hive(action) => hive::run(action).await,
            Command::Library(options) => library::run(options).await,
            Command::Plugin(action) => library::plugins::run(action).await,
            Command::Peer(action) => hive::peers::run(action).await,
            Command::New(options) => agents::new(options).await,
            Command::Send(options) => send::send(options).await,
            Command::Outbox(options) => send::outbox(&start().await?, options).await,
            Command::Inbox(options) => inbox::list(&start().await?, options).await,
            Command::Attention(options) => attention::list(&start().await?, options).await,
            Command::Seen(options) => attention::seen(&start().await?, options).await,
            Command::Snooze(options) => attention::snooze(&start().await?, options).await,
            Command::Retry(options) => attention::retry(&Patient::default().client().await?, options).await,
            Command::Recap(options) => recap::recap(&start().await?, options).await,
            Command::Restore(options) => restore::restore(options).await,
            Command::Go(options) => go::go(&start().await?, options).await,
            Command::Limits(format) => limits::limits(&start().await?, format).await,
            Command::Allow(options) => deciding::allow(&start().await?, options).await,
            Command::Deny(options) => deciding::deny(&start().await?, options).await,
            Command::Answer(options) => deciding::answer(&start().await?, options).await,
            Command::Decisions(options) => inbox::decisions(&start().await?, options).await,
            Command::Changes(options) => review::open_work::list(options).await,
            Command::Conflicts(options) => review::open_work::conflicts(options).await,
            Command::Diff(options) => review::diff::show(options).await,
            Command::Review(options) => review::run(options).await,
            Command::Merge(options) => review::acts::merge(options).await,
            Command::Discard(options) => review::acts::discard(options).await,
            Command::Undo(options) => review::acts::undo(options).await,
            Command::Status(options) if options.waybar || options.tmux => {
                status_bar::follow(options.waybar).await
            }
            Command::Status(options) => status::status(&start().await?, options.format).await,
            Command::Sessions(options) => sessions::list(&start().await?, options).await,
            Command::History(options) => sessions::history(&start().await?, options).await,
            Command::Explain(options) => show::explain(&start().await?, options).await,
            Command::Show(options) => show::show(&start().await?, options).await,
            Command::Transcript(options) => transcript::run(&start().await?, options).await,
            Command::Search(options) => search::search(&start().await?, options).await,
            Command::Forget(options) => sessions::forget(options).await,
            Command::Usage(options) => usage::report(&start().await?, options).await,
            Command::Models(format) => usage::models(&start().await?, format).await,
            Command::Project(options) => project::show(options).await,
            Command::Work(options) => objective::work(&start().await?, options).await,
            Command::Focus(options) => objective::focus(&start().await?, options).await,
            Command::Privacy { switch, format } => {
                notifications::privacy(&start().await?, switch, format).await
            }
            Command::Agent(action) => agents::run(&start().await?, action).await,
            Command::Terminal(options) => terminals::open(&start().await?, options).await,
            Command::Attach(options) => attach::attach(&options.name, options.leaving.detach_key).await,
            Command::Sess(action) => terminals::sess(&start().await?, action).await,
            Command::Act(action) => terminals::act(&start().await?, action).await,
            Command::Obs(action) => observe::run(action).await,
            Command::Specialists(options) => specialists::list(&start().await?, options).await,
            Command::Runs(options) => specialists::runs(&start().await?, options).await,
            Command::Events(options) => events::list(&start().await?, options).await,
            Command::Wait(options) => wait::wait(&start().await?, options).await,
            Command::Notifications(options) => notifications::run(&start().await?, options).await,
            Command::Hook { event } => {
                hook::forward(event.into_iter().collect());
                Ok(())
            }
        }
    })
}

async fn run_on_machine(command: Machine) -> Result<()> {
    if let Some(ssh) = host::remote() {
        if !matches!(command, Machine::Doctor(_) | Machine::Logs(_) | Machine::Start) {
            bullpen_dbus::access::check_is_user()?;
        }
        let printing = match command {
            Machine::Run | Machine::Logs(Logs { follow: true, .. }) => Printing::EndlessLog,
            Machine::Logs(_) => Printing::Log,
            _ => Printing::Report,
        };
        return remote::run_there(ssh, printing).await;
    }
    match command {
        Machine::Setup { no_open, format } => setup::everything(!no_open, format.json).await,
        Machine::Doctor(format) => doctor::run(format).await,
        Machine::Uninstall { force } => setup::uninstall(force).await,
        Machine::Hooks(action) => setup::hooks(action).await,
        Machine::Channel(action) => setup::channel(action).await,
        Machine::Statusline(line) => setup::status_line(line).await,
        Machine::Service(action) => setup::service::run(action).await,
        Machine::Start => daemon::start_and_tell().await,
        Machine::Run => daemon::run(),
        Machine::Restart => daemon::restart().await,
        Machine::Stop { force } => daemon::stop(force).await,
        Machine::Logs(options) => daemon::logs(options),
    }
}

/// The reader has all that it wants, as with `bullpen events | head`.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
