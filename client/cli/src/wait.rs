//! `bullpen wait`.

use anyhow::{Result, bail, ensure};
use bullpen_dbus::{Agent, Change, Client, Error, Object, Session, State};

use crate::arguments::Wait;
use crate::host::through_restarts;

/// An agent is followed from one session to the next, and is idle between them.
struct Watched {
    is_agent: bool,
    id: String,
    name: String,
    state: State,
}

impl Watched {
    fn of(object: &Object) -> Option<Self> {
        let (Object::Session(Session { id, name, state, .. }) | Object::Agent(Agent { id, name, state, .. })) =
            object
        else {
            return None;
        };
        Some(Self {
            is_agent: matches!(object, Object::Agent(_)),
            id: id.clone(),
            name: name.clone(),
            state: *state,
        })
    }

    fn is(&self, other: &Self) -> bool {
        (self.is_agent, &self.id) == (other.is_agent, &other.id)
    }
}

pub async fn wait(client: &Client, options: Wait) -> Result<()> {
    let finding = through_restarts(client.clone(), async |client| {
        Ok(Some((client.clone(), find(client, &options).await?)))
    });
    let (client, found) = finding.await?;
    let mut watched = Watched::of(&found).expect("only sessions and agents are found");
    // A time-out of zero asks only for the present.
    if options.until.contains(&watched.state) {
        return Ok(());
    }
    let following =
        through_restarts(client, async |client| follow(client, &mut watched, &options.until).await);
    let Some(limit) = options.timeout else { return following.await };
    match tokio::time::timeout(limit, following).await {
        Ok(outcome) => outcome,
        Err(_) => bail!(
            "timed out after {}s; the state of {} is {}",
            limit.as_secs_f64(),
            watched.name,
            watched.state
        ),
    }
}

/// An agent never ends, so to wait for that is to wait for its session.
async fn find(client: &Client, Wait { session: query, until, .. }: &Wait) -> Result<Object, Error> {
    let mut agents = client.agents().await?.into_iter();
    match agents.find(|agent| agent.id == *query || agent.name.to_lowercase() == query.to_lowercase()) {
        Some(agent) if !until.contains(&State::Ended) => Ok(Object::Agent(agent)),
        _ => client.find_session(query).await.map(Object::Session),
    }
}

/// `None` if the daemon goes first.
async fn follow(client: &Client, watched: &mut Watched, wanted: &[State]) -> Result<Option<()>> {
    let mut mirror = client.mirror().await?;
    loop {
        match mirror.objects().filter_map(Watched::of).find(|one| one.is(watched)) {
            Some(now) => *watched = now,
            None if watched.is_agent => bail!("{} was removed", watched.name),
            None => watched.state = State::Ended,
        }
        if wanted.contains(&watched.state) {
            return Ok(Some(()));
        }
        ensure!(watched.state != State::Ended, "{} has ended", watched.name);
        loop {
            match mirror.next().await {
                Some(Change::Updated(one) | Change::Removed(one))
                    if Watched::of(&one).is_some_and(|one| one.is(watched)) =>
                {
                    break;
                }
                Some(Change::Stopping) | None => return Ok(None),
                Some(_) => {}
            }
        }
    }
}
