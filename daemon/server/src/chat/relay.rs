//! Messages to a session that somebody else runs. Nothing acknowledges one, so the transcript does.

use std::time::Duration;

use bullpen_agent::Program;
use bullpen_agent::driver::TurnEnd;
use bullpen_base::clock::now_usec;
use bullpen_dbus::{Ability, Delivery, DeliveryRoute, DeliveryState, Error, Object, Session, State};

use super::Context;
use super::content::Content;
use super::outbox::Entry;
use crate::live_state::{Feed, Update};

/// The registry is idle before the turn's last lines are on disk, by far less than this.
const TRANSCRIPT_LAG: Duration = Duration::from_secs(3);

pub fn check(program: &Program, id: &str, content: &Content) -> Result<(), Error> {
    program.require(Ability::Messages)?;
    let refusal = |reason| Error::InvalidArgument(format!("a session in a terminal {reason}"));
    if !content.images.is_empty() {
        return Err(refusal("takes no images from outside; send the path of the file instead"));
    }
    program
        .discovery
        .iter()
        .try_for_each(|own| own.outside_message(id, &content.text).map(drop).map_err(refusal))
}

/// Sees one message through to the end of its turn.
pub async fn run(context: Context, id: String) {
    let mut feed = context.live_state.feed();
    let outbox = &context.outbox;
    while let Some(Entry { delivery, offset, .. }) =
        outbox.entry(&id).filter(|entry| entry.delivery.state != DeliveryState::Undelivered)
    {
        // From before the reading, so that the transcript has all that happened up to then.
        let session = context.live_state.session(&delivery.session);
        let rest = rest_since(session.as_ref(), &delivery);
        let lag_left = rest.map(|since| {
            TRANSCRIPT_LAG.saturating_sub(Duration::from_micros(now_usec().saturating_sub(since)))
        });
        if delivery.state != DeliveryState::Delivered || rest.is_some() {
            let fate = context.fate(&delivery.session, offset, &id).await;
            context.observer.fresh_entries().await;
            let is_at_rest = lag_left == Some(Duration::ZERO)
                && rest == rest_since(context.live_state.session(&delivery.session).as_ref(), &delivery);
            match fate.end {
                Some(end) => outbox.finish(&id, end).await,
                // Esc before the reply begins leaves no line.
                None if fate.arrived && is_at_rest => outbox.finish(&id, TurnEnd::Interrupted).await,
                None if fate.arrived => outbox.set_state(&id, DeliveryState::Delivered).await,
                // The user may have turned it down there, so it is not delivered some other way.
                None if session.is_none() => {
                    outbox.set_undelivered(&id, "the session closed before it read this".to_owned()).await
                }
                None if delivery.state == DeliveryState::Queued => {
                    if let Err(error) = hand_over(&context, &delivery).await {
                        outbox.set_undelivered(&id, error.message()).await;
                    }
                }
                None => {}
            }
        }
        match lag_left.filter(|left| !left.is_zero()) {
            Some(left) => drop(tokio::time::timeout(left, next_change(&mut feed, &delivery)).await),
            None => next_change(&mut feed, &delivery).await,
        }
    }
}

/// When the session came to rest after the message was sent, or zero if it has ended.
fn rest_since(session: Option<&Session>, delivery: &Delivery) -> Option<u64> {
    let Some(Session { state, since_usec, .. }) = session else { return Some(0) };
    // The clock may have been set back since either.
    let [sent, since] =
        [delivery.time_usec, *since_usec].map(|time| if time > now_usec() { 0 } else { time });
    (matches!(state, State::Idle | State::Error) && since > sent).then_some(since)
}

async fn hand_over(context: &Context, Delivery { id, session, .. }: &Delivery) -> Result<(), Error> {
    let text = context.outbox.content(id).await?.text;
    let unconfirmed = |route: DeliveryRoute| {
        let change = move |entry: &mut Entry| {
            (entry.delivery.state, entry.delivery.route) = (DeliveryState::Unconfirmed, route)
        };
        context.outbox.change(id, change)
    };
    // A channel or a liaison would take it twice, so there the record comes first. The socket drops a repeat.
    let has_channel = context.has_channel(session);
    if has_channel || context.liaison(session).is_some() {
        unconfirmed(if has_channel { DeliveryRoute::Channel } else { DeliveryRoute::Socket }).await;
        return context.pass_in(session, id, &text, true).await;
    }
    context.pass_in(session, id, &text, false).await?;
    unconfirmed(DeliveryRoute::Socket).await;
    Ok(())
}

async fn next_change(feed: &mut Feed, delivery: &Delivery) {
    loop {
        let concerns_it = match feed.next().await {
            Update::Object(object) => match &*object {
                Object::Session(session) => session.id == delivery.session,
                Object::Delivery(other) => other.id == delivery.id,
                _ => false,
            },
            Update::Transcript(session) => session.is_empty() || session == delivery.session,
            Update::Snapshot(_) => true,
            _ => false,
        };
        if concerns_it {
            return;
        }
    }
}
