//! What a key in the list does for whoever is selected, and which keys are worth offering.

pub mod answering;

use bullpen_dbus::{DeliveryState, Need, Options, Review, SessionHost, Stage};
use bullpen_model::link::Link;
use bullpen_model::remedy::Action;
use bullpen_model::subject::Subject;
use crossterm::event::KeyCode;

use crate::chosen::Chosen;
use crate::dialogs::field::Field;
use crate::dialogs::{Dialog, Menu, Writing};
use crate::keys::{Hint, letter, named};
use crate::orders::{self, Order, Outcome, order, run_bullpen, slow_order};

pub enum Command {
    /// The key cannot be followed, for this reason.
    Refuse(String),
    Start(Order),
    Open(Box<dyn Dialog>),
}

/// `None` for a key that is none of these.
pub fn for_key(key: KeyCode, chosen: &Chosen) -> Option<Command> {
    Some(match key {
        KeyCode::Enter => enter(chosen),
        KeyCode::Char('r') => reply(chosen),
        KeyCode::Char('t') => open_terminal(chosen),
        KeyCode::Char('i') => interrupt(chosen),
        KeyCode::Char('R') => retry(chosen),
        KeyCode::Char('s') => mark_seen(chosen),
        KeyCode::Char('z') => snooze(chosen),
        KeyCode::Char(key @ ('m' | 'X' | 'H' | 'o')) => {
            for_work(key, &chosen.link, chosen.review(), &chosen.name())
        }
        _ => return None,
    })
}

/// `key` is `m`, `X`, `H` or `o`, in the list or in a diff.
pub fn for_work(key: char, link: &Link, review: Option<&Review>, name: &str) -> Command {
    let ask = |question| Command::Open(Box::new(Menu::at_key(question)));
    match (key, review) {
        (_, None) => Command::Refuse(format!("{name} has no work in a git repository")),
        ('X', Some(review)) => ask(orders::offer_discard(link, review)),
        ('o', Some(review)) if review.terminal.is_empty() => {
            Command::Refuse(format!("No setup or check has run for {name}"))
        }
        ('o', Some(review)) => Command::Start(orders::show_output(link, review)),
        ('H', Some(review)) => Command::Start(orders::hand_back(link, review)),
        (_, Some(review)) if review.is_worktree => ask(orders::offer_merge(link, review)),
        _ => Command::Refuse(format!("{name} works in no worktree, so there is nothing to merge")),
    }
}

/// A setup or a check runs, or has failed.
pub fn has_output(review: &Review) -> bool {
    !review.terminal.is_empty()
        && (!review.failure.is_empty() || matches!(review.stage, Stage::Setup | Stage::Check))
}

pub fn hints(chosen: &Chosen) -> Vec<Hint> {
    let mut hints = answering::hints(chosen);
    let need = chosen.attention().map(|attention| attention.need()).unwrap_or_default();
    let review = chosen.review().cloned().unwrap_or_default();
    let has_terminal = chosen.session().is_some_and(|session| session.host != SessionHost::Bullpen)
        || chosen.person().is_some_and(|person| matches!(person.subject, Subject::Terminal(_)));
    let offers = [
        (matches!(need, Need::Error | Need::Interrupted), letter('R', "Retry")),
        (review.can_hand_back, letter('H', "Hand Back")),
        (has_output(&review), letter('o', "Output")),
        (chosen.attention().is_some_and(|one| one.snoozed_until_usec > 0), letter('s', "End Snooze")),
        (!matches!(need, Need::Request | Need::Unknown), letter('s', "Seen")),
        (chosen.addressee().is_some() && hints.is_empty(), letter('r', "Reply")),
        (review.files > 0, letter('d', "Diff")),
        (review.files > 0 && review.is_worktree && !chosen.is_busy(), letter('m', "Merge")),
        (has_terminal, named(KeyCode::Enter, "Terminal")),
        (chosen.is_busy(), letter('i', "Interrupt")),
        (need != Need::Unknown, letter('z', "Snooze")),
    ];
    hints.extend(offers.into_iter().filter(|(fits, _)| *fits).map(|(_, hint)| hint));
    hints
}

fn enter(chosen: &Chosen) -> Command {
    match (chosen.person().map(|person| &person.subject), chosen.thread()) {
        (Some(Subject::Terminal(id)), _) => {
            let attach = run_bullpen(chosen.link.host(), &["attach", "--", id]);
            Command::Start(order(&chosen.link, async |_| Ok(attach)))
        }
        (_, Some(thread)) => Command::Start(orders::go(&chosen.link, thread.session)),
        (_, None) => Command::Refuse(format!("{} has no terminal", chosen.name())),
    }
}

fn open_terminal(chosen: &Chosen) -> Command {
    let Some(who) = chosen.addressee() else {
        return Command::Refuse(format!("{} has no conversation of its own", chosen.name()));
    };
    let open = run_bullpen(chosen.link.host(), &["agent", "terminal", "--", &who]);
    Command::Start(order(&chosen.link, async |_| Ok(open)))
}

fn reply(chosen: &Chosen) -> Command {
    let (link, name) = (chosen.link.clone(), chosen.name());
    let Some(to) = chosen.addressee() else { return Command::Refuse(format!("{name} takes no messages")) };
    Command::Open(Box::new(Writing {
        key: format!("reply {} {to}", link.host()),
        title: format!("Reply to {name}"),
        quote: String::new(),
        verb: "Send".to_owned(),
        may_be_empty: false,
        field: Field::default(),
        submit: Box::new(move |text| orders::send(&link, to.clone(), name.clone(), text)),
    }))
}

fn interrupt(chosen: &Chosen) -> Command {
    let name = chosen.name();
    let Some(who) = chosen.addressee().filter(|_| chosen.is_busy()) else {
        return Command::Refuse(format!("{name} has no turn to interrupt"));
    };
    Command::Start(slow_order(&chosen.link, async move |client| {
        client.interrupt(&who).await?;
        Ok(Outcome::Said(format!("Interrupted {name}")))
    }))
}

fn retry(chosen: &Chosen) -> Command {
    let has_failed =
        chosen.attention().is_some_and(|one| matches!(one.kind, Need::Error | Need::Interrupted));
    let lost = chosen.deliveries().into_iter().find(|one| one.state == DeliveryState::Undelivered);
    let (name, options) = (chosen.name(), orders::with_login(&chosen.link));
    match (lost.filter(|_| !has_failed), chosen.addressee()) {
        (Some(message), _) => Command::Start(order(&chosen.link, async move |client| {
            client.resend(&message.id).await?;
            Ok(Outcome::Said(format!("Sent to {name} again")))
        })),
        (None, Some(who)) => Command::Start(slow_order(&chosen.link, async move |client| {
            client.retry(&who, options).await?;
            Ok(Outcome::Said(format!("Told {name} to go on")))
        })),
        (None, None) => Command::Refuse(format!("{name} has nothing to retry")),
    }
}

/// Takes a remedy, after which the selection moves on.
fn settle(chosen: &Chosen, action: Action, session: String, report: String) -> Command {
    let key = chosen.entry.key.clone();
    Command::Start(order(&chosen.link, async move |client| {
        action.take(&client, &session).await?;
        Ok(Outcome::Settled(key, report))
    }))
}

/// For somebody who is not in the queue, it puts their last reply back there.
fn mark_seen(chosen: &Chosen) -> Command {
    let name = chosen.name();
    let Some(session) = chosen.addressee() else {
        return Command::Refuse(format!("{name} has no reply to see"));
    };
    match chosen.entry.need() {
        Need::Request => Command::Refuse("A request stays until it is answered; z snoozes it".to_owned()),
        Need::Unknown => Command::Start(order(&chosen.link, async move |client| {
            let restored = client.mark_seen(&[session], Options::default().with("undo", true)).await?;
            let news = if restored.is_empty() { "has nothing unseen" } else { "is back in the queue" };
            Ok(Outcome::Said(format!("{name} {news}")))
        })),
        _ => settle(chosen, Action::MarkSeen, session, format!("Seen: {name}")),
    }
}

fn snooze(chosen: &Chosen) -> Command {
    let name = chosen.name();
    match chosen.attention() {
        Some(one) => {
            settle(chosen, Action::Snooze, one.session.clone(), format!("{name} is snoozed for an hour"))
        }
        None => Command::Refuse(format!("{name} has nothing to snooze")),
    }
}
