//! `bullpen wait`.

use anyhow::{Result, bail};
use bullpen_dbus::{Agent, Change, Client, Error, Object, Options, Session, State};

use crate::arguments::Wait;
use crate::host::through_restarts;
use crate::output::{print, printable};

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
        let mut all = Vec::<Watched>::new();
        for query in &options.who {
            let found = Watched::of(&find(client, query, &options.until).await?);
            all.extend(found.filter(|found| all.iter().all(|known| !known.is(found))));
        }
        Ok(Some((client.clone(), all)))
    });
    let (client, mut left) = finding.await?;
    // A time-out of zero asks only for the present.
    if is_over(&mut left, &options)? {
        return Ok(());
    }
    let following = through_restarts(client, async |client| follow(client, &mut left, &options).await);
    let Some(limit) = options.timeout else { return following.await };
    match tokio::time::timeout(limit, following).await {
        Ok(outcome) => outcome,
        Err(_) => {
            let states =
                Vec::from_iter(left.iter().map(|one| format!("the state of {} is {}", one.name, one.state)));
            bail!("timed out after {}s; {}", limit.as_secs_f64(), states.join(", and "))
        }
    }
}

/// An agent never ends, so to wait for that is to wait for its session.
async fn find(client: &Client, query: &str, until: &[State]) -> Result<Object, Error> {
    let mut agents = client.agents().await?.into_iter();
    match agents.find(|agent| agent.id == query || agent.name.to_lowercase() == query.to_lowercase()) {
        Some(agent) if !until.contains(&State::Ended) => return Ok(Object::Agent(agent)),
        _ => {}
    }
    let mut workers =
        client.terminals(Options::default()).await?.into_iter().filter(|terminal| terminal.worker);
    match workers.find(|worker| worker.name == query) {
        Some(worker) if worker.session.is_empty() => Err(Error::NoSuchSession(format!(
            "Bullpen sees no session in the terminal {query}; `bullpen obs screen stable` waits on its screen"
        ))),
        Some(worker) => {
            Ok(Object::Session(Session { name: worker.name, ..client.find_session(&worker.session).await? }))
        }
        None => client.find_session(query).await.map(Object::Session),
    }
}

/// Takes those who have got there out of `left`, and names them if there was a choice.
fn is_over(left: &mut Vec<Watched>, options: &Wait) -> Result<bool> {
    let arrived = Vec::from_iter(left.extract_if(.., |one| options.until.contains(&one.state)));
    for one in arrived.iter().filter(|_| options.any || options.who.len() > 1) {
        print(printable(&format!("{} {}", one.name, one.state)))?;
    }
    if left.is_empty() || (options.any && !arrived.is_empty()) {
        return Ok(true);
    }
    let ended = Vec::from_iter(left.extract_if(.., |one| one.state == State::Ended));
    match ended.last() {
        Some(one) if !options.any || left.is_empty() => {
            bail!("{} {}", one.name, if one.is_agent { "was removed" } else { "has ended" })
        }
        _ => Ok(false),
    }
}

/// `None` if the daemon goes first.
async fn follow(client: &Client, left: &mut Vec<Watched>, options: &Wait) -> Result<Option<()>> {
    let mut mirror = client.mirror().await?;
    loop {
        for watched in left.iter_mut() {
            let now = mirror.objects().filter_map(Watched::of).find(|one| one.is(watched));
            watched.state = now.map_or(State::Ended, |now| now.state);
        }
        if is_over(left, options)? {
            return Ok(Some(()));
        }
        loop {
            match mirror.next().await {
                Some(Change::Updated(one) | Change::Removed(one))
                    if Watched::of(&one).is_some_and(|one| left.iter().any(|watched| one.is(watched))) =>
                {
                    break;
                }
                Some(Change::Stopping) | None => return Ok(None),
                Some(_) => {}
            }
        }
    }
}
