//! `bullpen send` and `bullpen outbox`. A message has its id before it is sent, so after any loss of
//! the daemon it can be sent again, and is still taken only once.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use bullpen_dbus::{
    Change, Client, Delivery, DeliveryRoute, DeliveryState, Error, MAX_MESSAGE_BYTES, Mirror, Object,
    Options, RequestKind, Session, State, login, time_since,
};
use bullpen_model::unsent;

use crate::arguments::{Outbox, OutboxAction, Send};
use crate::host::{self, program, start, through_restarts};
use crate::output::{bounded, clock_time, print, printable, printable_lines, short_id};
use crate::table::Column::{Number, Text};
use crate::{json, table};

/// A reply is known a moment before its session is idle, and the next command should see both.
const STATE_LAG: Duration = Duration::from_millis(500);
/// Far enough past the limit to keep most of what is refused.
const MOST_READ_BYTES: usize = 2 * MAX_MESSAGE_BYTES;
const MOST_TRIES: usize = 10;

pub async fn send(options: Send) -> Result<()> {
    let text = text_of(&options.words)?;
    let (client, accepted) = submit(&options, &text).await.map_err(|error| keeping(&text, error))?;
    if accepted.route != DeliveryRoute::Own && text.starts_with('/') {
        eprintln!("warning: a terminal takes this as words, and runs no command that comes from outside");
    }
    if !options.wait {
        return report_or_warn(&client, &accepted, options.format.json).await;
    }
    warn_if_held(&client, &accepted).await;
    let waiting = wait(client, &accepted.id);
    let ended = match options.timeout {
        Some(limit) => match tokio::time::timeout(limit, waiting).await {
            Ok(ended) => ended?,
            Err(_) => bail!("no reply within {}s; {}", limit.as_secs_f64(), hindrance(&accepted).await?),
        },
        None => waiting.await?,
    };
    match ended.state {
        DeliveryState::Answered if options.format.json => json::print(&json::record(&ended)),
        DeliveryState::Answered => Ok(print(printable_lines(&ended.reply))?),
        DeliveryState::Undelivered => {
            bail!("{}; `bullpen outbox resend {}` tries again", ended.error, short_id(&ended.id))
        }
        DeliveryState::Failed => bail!("{}", ended.error),
        DeliveryState::Interrupted => bail!("the turn was interrupted"),
        state => bail!("the message was {state}"),
    }
}

pub fn text_of(words: &[String]) -> Result<String> {
    match words {
        [dash] if dash == "-" => {
            String::from_utf8(bounded(io::stdin(), MOST_READ_BYTES)?).context("the message is not UTF-8")
        }
        words => Ok(words.join(" ")),
    }
}

/// Keeps a message that was refused, and adds to the error where it is.
pub fn keeping(text: &str, error: anyhow::Error) -> anyhow::Error {
    // One that has been read only in part is not kept.
    match (text.len() < MOST_READ_BYTES).then(|| unsent::keep(text)).flatten() {
        Some(file) => {
            anyhow!("{} (the message is kept in {})", crate::output::describe(&error), file.display())
        }
        None => error,
    }
}

async fn hindrance(delivery: &Delivery) -> Result<String> {
    let request =
        start().await?.requests().await?.into_iter().find(|request| request.session == delivery.session);
    Ok(request.map_or("the message stands".to_owned(), |request| {
        format!("it waits for you: {} ({})", request.summary, short_id(&request.id))
    }))
}

async fn submit(options: &Send, text: &str) -> Result<(Client, Delivery)> {
    let read = |path: &PathBuf| {
        fs::File::open(path)
            .and_then(|file| bounded(file, MOST_READ_BYTES))
            .with_context(|| format!("cannot read {}", path.display()))
    };
    let images: Vec<Vec<u8>> = options.images.iter().map(read).collect::<Result<_>>()?;
    let (id, images) =
        (uuid::Uuid::new_v4().to_string(), images.iter().map(Vec::as_slice).collect::<Vec<_>>());
    for _ in 0..MOST_TRIES {
        let client = start().await?;
        let more = with_login().with_some("after", options.after.then_some(true));
        match client.send_with(&options.who, &id, text, &images, more).await {
            Err(error) if error.is_disconnection() => {}
            outcome => return Ok((client, outcome?)),
        }
    }
    bail!("the daemon keeps going away, and may have taken the message; see `bullpen outbox`")
}

pub fn with_login() -> Options {
    login::option(host::remote().is_none())
}

async fn wait(client: Client, id: &str) -> Result<Delivery> {
    through_restarts(client, async |client| Ok(follow(client, id).await?)).await
}

/// `None` if the daemon was told to stop.
async fn follow(client: &Client, id: &str) -> Result<Option<Delivery>, Error> {
    let is_over = |delivery: &Delivery| delivery.has_ended() || delivery.state == DeliveryState::Undelivered;
    let mut mirror = client.mirror().await?;
    loop {
        let delivery = mirror.during(client.delivery(id)).await?;
        if is_over(&delivery) {
            if delivery.state == DeliveryState::Answered {
                // An agent is refused, and what it is told is not the user's to miss.
                let _ = mirror.during(client.look(&delivery.session, delivery.ended_usec)).await;
            }
            let _ = tokio::time::timeout(STATE_LAG, rest(&mut mirror, &delivery.session)).await;
            return Ok(Some(delivery));
        }
        loop {
            match mirror.next().await {
                Some(Change::Updated(Object::Delivery(changed))) if changed.id == id && is_over(&changed) => {
                    break;
                }
                Some(Change::Updated(Object::Request(request)))
                    if request.session == delivery.session && io::stderr().is_terminal() =>
                {
                    eprintln!(
                        "Waiting for you: {}. See `{} inbox {}`.",
                        printable(&request.summary),
                        program(),
                        short_id(&request.id)
                    );
                }
                Some(Change::Stopping) => return Ok(None),
                // The next call tells what has become of it, or of the connection.
                Some(Change::Removed(Object::Delivery(_))) | None => break,
                Some(_) => {}
            }
        }
    }
}

async fn rest(mirror: &mut Mirror, id: &str) {
    let is_at_work = |object: &Object| {
        let Object::Session(Session { id: own, state, .. }) = object else { return false };
        own == id && matches!(state, State::Thinking | State::Working)
    };
    while mirror.objects().any(is_at_work) && mirror.next().await.is_some() {}
}

/// Returns whether the message waits for the user to trust a folder.
async fn warn_if_held(client: &Client, delivery: &Delivery) -> bool {
    if delivery.state != DeliveryState::Queued {
        return false;
    }
    let requests = client.requests().await.unwrap_or_default();
    let trust = requests.iter().find(|one| one.kind == RequestKind::Trust && one.session == delivery.session);
    if let Some(request) = trust {
        eprintln!(
            "The message is held until you trust {}, which brings its own configuration. See `{} inbox {}`.",
            printable(&request.folder),
            program(),
            short_id(&request.id)
        );
    }
    trust.is_some()
}

async fn report_or_warn(client: &Client, delivery: &Delivery, as_json: bool) -> Result<()> {
    if warn_if_held(client, delivery).await && !as_json { Ok(()) } else { report(delivery, as_json) }
}

fn report(delivery: &Delivery, as_json: bool) -> Result<()> {
    if as_json {
        return json::print(&json::record(delivery));
    }
    let session = short_id(&delivery.session);
    Ok(print(match delivery.route {
        _ if delivery.after && delivery.state == DeliveryState::Queued => format!(
            "It goes to the session {session} when the turn has ended; `{} outbox discard {}` takes it back.",
            program(),
            short_id(&delivery.id)
        ),
        _ if delivery.after && delivery.state == DeliveryState::Undelivered => format!(
            "It is held with the other messages behind a turn that failed; `{} retry {session}` goes on.",
            program()
        ),
        DeliveryRoute::Own => format!("Sent to the session {session}."),
        _ => format!(
            "Sent to the terminal of {session}. It is in `{} outbox` until that has read it.",
            program()
        ),
    })?)
}

pub async fn outbox(client: &Client, Outbox { action, format }: Outbox) -> Result<()> {
    let deliveries = match action {
        Some(OutboxAction::Resend { id }) => {
            return report_or_warn(client, &client.resend(&id).await?, format.json).await;
        }
        Some(OutboxAction::Discard { id }) => {
            client.discard(&id).await?;
            return if format.json { Ok(()) } else { Ok(print("Discarded the message.")?) };
        }
        None => client.mirror().await?.snapshot().deliveries,
    };
    let unread: Vec<Delivery> =
        deliveries.into_iter().filter(|delivery| delivery.state != DeliveryState::Delivered).collect();
    if format.json {
        return json::print(&json::list(&unread));
    }
    if unread.is_empty() {
        return Ok(print("Every message has been read.")?);
    }
    let columns = [
        Text("ID", 8),
        Text("SESSION", 8),
        Text("STATE", 11),
        Number("FOR"),
        Text("MESSAGE", 40),
        Text("WHY", 80),
    ];
    let rows = unread.into_iter().map(
        |Delivery { id, session, state, time_usec, text, error, after, due_usec, .. }| {
            let why = match state {
                DeliveryState::Queued if due_usec > 0 => {
                    format!("it waits for a limit that resets at {}", clock_time(due_usec))
                }
                DeliveryState::Queued if after => "it waits for the turn to end".to_owned(),
                _ => error,
            };
            [short_id(&id), short_id(&session), state.into(), time_since(time_usec), text, why]
                .map(Into::into)
        },
    );
    Ok(table::print(&columns, rows)?)
}
