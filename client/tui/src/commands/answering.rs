//! The keys that answer a request.

use bullpen_dbus::{Request, RequestKind, counted};
use bullpen_model::request::{Verdicts, takes_reason};
use crossterm::event::KeyCode;

use super::Command;
use crate::chosen::Chosen;
use crate::conversation::request::option_key;
use crate::dialogs::field::Field;
use crate::dialogs::questions::Questions;
use crate::dialogs::{Dialog, Menu, Reaction, Writing};
use crate::keys::{Hint, letter};
use crate::orders::{Question, decide};

pub fn is_answer(key: KeyCode) -> bool {
    matches!(key, KeyCode::Char('y' | 'A' | 'n' | 'a' | '1'..='9'))
}

pub fn hints(chosen: &Chosen) -> Vec<Hint> {
    let Some(request) = chosen.requests().first().copied() else { return Vec::new() };
    let Verdicts { deny, always, allow } = Verdicts::of(request);
    let mut hints =
        vec![letter(if request.parsed_questions().is_empty() { 'y' } else { 'a' }, allow), letter('n', deny)];
    // The request itself says what "always" grants, which may be far too long for a hint.
    let always = if request.kind == RequestKind::Plan { always } else { "Always" };
    hints.extend((!request.always.is_empty()).then(|| letter('A', always)));
    hints
}

/// `key` is one for which [`is_answer`] holds. To allow a command whose end has not been in sight takes a second key,
/// and another one, since the first may be held down.
pub fn for_key(key: KeyCode, request: &Request, chosen: &Chosen, unseen_lines: usize) -> Command {
    match answer(key, request, chosen) {
        Command::Start(allow) if unseen_lines > 0 && key != KeyCode::Char('n') => {
            Command::Open(Box::new(Menu::at_key(Question {
                title: "Allow It Unread?".to_owned(),
                text: format!(
                    "You have not seen its last {}. Esc and then Space show more.",
                    counted(unseen_lines as u64, "line")
                ),
                choices: vec![('Y', "Allow Anyway".to_owned(), allow)],
            })))
        }
        command => command,
    }
}

fn answer(key: KeyCode, request: &Request, chosen: &Chosen) -> Command {
    let (link, id, questions) = (&chosen.link, request.id.clone(), request.parsed_questions());
    let form = || Questions::new(link, request, chosen.name());
    match (key, questions.first()) {
        (KeyCode::Char('n'), _) => deny(request, chosen),
        (KeyCode::Char('A'), _) if request.always.is_empty() => {
            Command::Refuse("This request has no “always”".to_owned())
        }
        (KeyCode::Char('A'), _) => {
            Command::Start(decide(link, async move |client| client.allow(&id, true).await))
        }
        (KeyCode::Char('y'), None) => {
            Command::Start(decide(link, async move |client| client.allow(&id, false).await))
        }
        (_, None) => Command::Refuse("This is no question: y allows it, and n denies it".to_owned()),
        (KeyCode::Char(digit), Some(question)) => {
            let mut form = form();
            let picked = (0..question.options.len()).find(|place| option_key(question, *place) == digit);
            match picked.map(|place| form.click(place)) {
                Some(Reaction::Submit(order)) => Command::Start(order),
                _ => Command::Open(Box::new(form)),
            }
        }
        _ => Command::Open(Box::new(form())),
    }
}

fn deny(request: &Request, chosen: &Chosen) -> Command {
    let (link, id, verb) = (chosen.link.clone(), request.id.clone(), Verdicts::of(request).deny);
    let submit = move |reason: String| {
        let id = id.clone();
        decide(&link, async move |client| client.deny(&id, &reason).await)
    };
    if !takes_reason(request) {
        return Command::Start(submit(String::new()));
    }
    Command::Open(Box::new(Writing {
        key: format!("deny {}", request.id),
        title: format!("Tell {} why not, if you like", chosen.name()),
        quote: request.summary.clone(),
        verb: verb.to_owned(),
        may_be_empty: true,
        field: Field::default(),
        submit: Box::new(submit),
    }))
}
