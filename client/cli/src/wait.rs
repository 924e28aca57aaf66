//! `bullpen wait`.

use anyhow::{Result, bail};
use bullpen_dbus::{Change, Client, Error, Mirror, Object, State};

use crate::arguments::Wait;

/// An agent is followed from one session to the next, and is idle between them.
struct Watched {
    is_agent: bool,
    id: String,
    name: String,
    state: State,
}

impl Watched {
    fn of(object: Object) -> Option<Self> {
        match object {
            Object::Session(one) => {
                Some(Self { is_agent: false, id: one.id, name: one.name, state: one.state })
            }
            Object::Agent(one) => Some(Self { is_agent: true, id: one.id, name: one.name, state: one.state }),
            _ => None,
        }
    }

    fn is(&self, other: &Self) -> bool {
        (self.is_agent, &self.id) == (other.is_agent, &other.id)
    }
}

pub async fn wait(client: &Client, options: Wait) -> Result<()> {
    let mut mirror = Mirror::open(&client.0).await?;
    let found = mirror.during(find(client, &options)).await?;
    let mut watched = Watched::of(found).expect("only sessions and agents are found");
    let following = follow(&mut mirror, &mut watched, &options.until);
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

async fn follow(mirror: &mut Mirror, watched: &mut Watched, wanted: &[State]) -> Result<()> {
    while !wanted.contains(&watched.state) {
        if watched.state == State::Ended {
            bail!("{} has ended", watched.name);
        }
        match mirror.next().await {
            Some(Change::Updated(changed)) => {
                if let Some(changed) = Watched::of(changed).filter(|changed| changed.is(watched)) {
                    *watched = changed;
                }
            }
            Some(Change::Removed(gone)) => {
                if Watched::of(gone).is_some_and(|gone| gone.is(watched)) {
                    anyhow::ensure!(!watched.is_agent, "{} was removed", watched.name);
                    watched.state = State::Ended;
                }
            }
            Some(Change::Stopping) => bail!("the daemon was stopped"),
            Some(_) => {}
            None => bail!("lost the daemon"),
        }
    }
    Ok(())
}
