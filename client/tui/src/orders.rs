//! What the user can ask of a daemon. An order does nothing until it is started, so a menu can hold several.

use anyhow::{Context, Result};
use bullpen_dbus::accounts::Account;
use bullpen_dbus::{
    Abode, Act, Client, Decision, DecisionOutcome, Error, Options, Request, RequestKind, Review, Ssh, Stage,
};
use bullpen_dbus::{Whereabouts, login, sibling_program};
use bullpen_model::diff::work::{discard_question, merge_question, repeatable};
use bullpen_model::link::Link;
use bullpen_model::request::allow_covered;
use bullpen_model::team::key_on;
use bullpen_model::words;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use tokio::process::Command;

use crate::hosts::client_of;

pub type Order = LocalBoxFuture<'static, Result<Outcome>>;

pub enum Outcome {
    /// A sentence for the user, or nothing.
    Said(String),
    /// The request is gone, and its host is that of the link.
    Answered(Box<(Link, Decision)>),
    /// The entry with this key needs the user no longer.
    Settled(String, String),
    /// Somebody with this key is on their way into the list.
    Started(String, String),
    Ask(Question),
    /// It needs the terminal.
    Run(Box<Command>),
}

/// Something to confirm or to choose.
pub struct Question {
    pub title: String,
    pub text: String,
    /// Each with its key and its label.
    pub choices: Vec<(char, String, Order)>,
}

pub fn order(link: &Link, call: impl AsyncFnOnce(Client) -> Result<Outcome> + 'static) -> Order {
    let link = link.clone();
    async move { call(client_of(&link).await?).await }.boxed_local()
}

/// For a call that runs git or starts an agent, and so may outlast the usual time-out.
pub fn slow_order(link: &Link, call: impl AsyncFnOnce(Client) -> Result<Outcome> + 'static) -> Order {
    let own = link.clone();
    order(link, async move |_| call(own.client_for_waiting().await?).await)
}

pub fn with_login(link: &Link) -> Options {
    login::option(link.host().is_empty())
}

pub fn decide(link: &Link, call: impl AsyncFnOnce(Client) -> Result<Decision, Error> + 'static) -> Order {
    let own = link.clone();
    order(link, async move |client| Ok(Outcome::Answered((own, call(client).await?).into())))
}

pub fn report_of(decision: &Decision) -> String {
    let Decision { name, summary, detail, .. } = decision;
    let (verb, what) = match decision.outcome {
        DecisionOutcome::Always if decision.kind == RequestKind::Plan => {
            ("Approved, with Auto-edit", summary)
        }
        DecisionOutcome::Always => ("Always allowed", summary),
        DecisionOutcome::Answered => ("Answered", detail),
        DecisionOutcome::Denied => ("Denied", summary),
        _ => ("Allowed", summary),
    };
    words::joined([verb, name, what])
}

/// After an answer of "always", for the other open requests that the same grant covers.
pub fn offer_covered(link: &Link, covered: &[&Request]) -> Question {
    let ids = Vec::from_iter(covered.iter().map(|request| request.id.clone()));
    let each = Vec::from_iter(covered.iter().map(|request| format!("{}: {}", request.tool, request.detail)));
    let allow = order(link, async move |client| {
        allow_covered(&client, &ids).await?;
        Ok(Outcome::Said(format!("Allowed {} more", ids.len())))
    });
    Question {
        title: format!("Allow {} More?", covered.len()),
        text: format!("What you have just granted covers:\n{}", each.join("\n")),
        choices: vec![('y', "Allow These".to_owned(), allow)],
    }
}

/// The message has its `id` before it is sent, so it is taken only once however often a lost daemon makes it go.
pub fn send(link: &Link, to: String, name: String, text: String) -> Order {
    let (link, id) = (link.clone(), uuid::Uuid::new_v4().to_string());
    order(&link.clone(), async move |client| {
        let send = async |client: Client| client.send_with(&to, &id, &text, &[], with_login(&link)).await;
        match send(client).await {
            Err(error) if error.is_disconnection() => send(link.next_client().await?).await?,
            outcome => outcome?,
        };
        Ok(Outcome::Said(format!("Sent to {name}")))
    })
}

/// `has_accounts` says that the program runs with the account that it would use in this shell.
pub fn start(link: &Link, folder: String, options: Options, has_accounts: bool) -> Order {
    let host = link.host().to_owned();
    slow_order(link, async move |client| {
        let account = match has_accounts && host.is_empty() {
            true => Account::of_shell(&client.status().await?.accounts),
            false => None,
        };
        let options = options.with_some("account", account.map(|folder| folder.display().to_string()));
        let agent = client.add_agent("", &folder, options).await?;
        Ok(Outcome::Started(key_on(&host, &agent.persona), format!("{} has the task", agent.name)))
    })
}

pub fn told_of(act: &Act) -> Outcome {
    Outcome::Said(format!("{}; u undoes that. {}", act.summary, act.notes.join(" ")))
}

pub fn offer_merge(link: &Link, review: &Review) -> Question {
    let id = review.id.clone();
    if matches!(review.stage, Stage::Queued | Stage::Merging | Stage::Check) {
        let cancel =
            order(link, async move |client| Ok(client.cancel_merge(&id).await.map(|()| said(""))?));
        let (title, text) = ("Cancel the Merge?".to_owned(), review.progress_line());
        return Question { title, text, choices: vec![('y', "Cancel the Merge".to_owned(), cancel)] };
    }
    let merge = |squash: bool, keep: bool| {
        let (daemon, id) = (link.waiting(), id.clone());
        let options = repeatable().with("squash", squash).with("keep", keep);
        order(link, async move |_| {
            Ok(told_of(&daemon.call(async |client| client.merge(&id, options.clone()).await).await?))
        })
    };
    let mut choices = vec![
        ('y', "Merge".to_owned(), merge(false, false)),
        ('s', "Squash".to_owned(), merge(true, false)),
        ('k', "Merge and Keep".to_owned(), merge(false, true)),
    ];
    let pull_request = slow_order(link, async move |client| {
        let review = client.open_pull_request(&id, Options::default()).await?;
        Ok(Outcome::Said(words::joined([&words::pull_request(&review), &review.pull_request_url])))
    });
    choices.push(('p', "Pull Request".to_owned(), pull_request));
    let (title, text) = merge_question(review);
    let conflict = if review.conflicts.is_empty() { String::new() } else { review.conflict_line() + ".\n" };
    Question { title, text: conflict + &text, choices }
}

pub fn offer_discard(link: &Link, review: &Review) -> Question {
    let (daemon, id, options) = (link.waiting(), review.id.clone(), repeatable());
    let discard = order(link, async move |_| {
        Ok(told_of(&daemon.call(async |client| client.discard_work(&id, options.clone()).await).await?))
    });
    let (title, text) = discard_question(review);
    Question { title, text: text.to_owned(), choices: vec![('y', "Discard".to_owned(), discard)] }
}

pub fn hand_back(link: &Link, review: &Review) -> Order {
    let (Review { id, name, .. }, options) = (review.clone(), with_login(link));
    slow_order(link, async move |client| {
        client.hand_back(&id, options).await?;
        Ok(Outcome::Said(format!("Handed back to {name}")))
    })
}

/// The end of what its setup or check has printed. One that still runs gets the whole terminal.
pub fn show_output(link: &Link, review: &Review) -> Order {
    const MOST_LINES: usize = 300;
    let (host, id) = (link.host().to_owned(), review.terminal.clone());
    order(link, async move |client| {
        let (screen, terminal) = client.screen(&id, Options::default().with("scrollback", true)).await?;
        if terminal.is_running() {
            return Ok(run_bullpen(&host, &["attach", "--", &id]));
        }
        let lines = Vec::from_iter(screen.text.trim_end().lines());
        let text = format!(
            "{}\n[{}]",
            lines[lines.len().saturating_sub(MOST_LINES)..].join("\n"),
            words::ending(&terminal)
        );
        Ok(Outcome::Ask(Question { title: terminal.name, text, choices: Vec::new() }))
    })
}

/// Offers the latest act on any of these hosts. Whoever it was about may have left the list with it.
pub fn offer_undo(links: &[Link]) -> Order {
    let links = links.to_vec();
    let finding = async move {
        let mut acts = Vec::new();
        for link in links {
            if let Ok(client) = link.client() {
                acts.extend(client.acts().await?.into_iter().next().map(|act| (link, act)));
            }
        }
        let (link, act) =
            acts.into_iter().max_by_key(|(_, act)| act.time_usec).context("there is nothing to undo")?;
        let text = format!("{}, {}.", words::on_host(&act.summary, link.host()), words::at(act.time_usec));
        let undo = slow_order(&link, async move |client| {
            let act = client.undo(&act.id).await?;
            Ok(Outcome::Said(format!("Undone: {}. {}", act.summary, act.notes.join(" "))))
        });
        Ok(Outcome::Ask(Question {
            title: "Undo This?".to_owned(),
            text,
            choices: vec![('y', "Undo".to_owned(), undo)],
        }))
    };
    finding.boxed_local()
}

pub fn said(text: &str) -> Outcome {
    Outcome::Said(text.to_owned())
}

/// Runs the command line in this terminal, for that host.
pub fn run_bullpen(host: &str, words: &[&str]) -> Outcome {
    let mut command = Command::new(sibling_program("bullpen"));
    command.arg(format!("--host={host}")).args(words);
    Outcome::Run(command.into())
}

/// Takes the user to the terminal or the tmux pane that a session is in.
pub fn go(link: &Link, session: String) -> Order {
    let host = link.host().to_owned();
    order(link, async move |client| {
        let Whereabouts { kind, terminal, socket, pane, text, .. } =
            client.go(&session, Options::default()).await?;
        let is_in_that_tmux = std::env::var("TMUX").is_ok_and(|own| own.split(',').next() == Some(&socket));
        let mut tmux = Command::new("tmux");
        tmux.args(["-S", &socket]);
        match kind {
            Abode::Terminal => return Ok(run_bullpen(&host, &["attach", "--", &terminal])),
            Abode::Tmux if !host.is_empty() => {
                return Ok(Outcome::Run(Ssh::new(&host)?.command(&["go", "--", &session], true)?.into()));
            }
            Abode::Tmux if is_in_that_tmux => tmux.args(["switch-client", "-t", &pane]),
            // Another server's tmux may be around this program, and that would refuse to nest.
            Abode::Tmux => tmux.args(["attach-session", "-t", &pane]).env_remove("TMUX"),
            Abode::Chat | Abode::Closed => {
                return Ok(said("It has no terminal. r writes to it, and t opens one."));
            }
            Abode::Elsewhere | Abode::Unknown => return Ok(Outcome::Said(text)),
        };
        client.look(&session, 0).await?;
        Ok(Outcome::Run(tmux.into()))
    })
}
