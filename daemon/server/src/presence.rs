//! What the user is looking at, and whether they are there at all, by the word of each client.

use std::collections::HashMap;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

/// A window stays in front when its user walks away, so only input shows that they are there.
const STAY: Duration = Duration::from_mins(2);

#[derive(Default)]
pub struct Gaze {
    pub sessions: Vec<String>,
    /// A new request would be seen at once.
    pub inbox: bool,
    /// When the user last did anything in that client.
    pub last_input: Option<Instant>,
}

impl Gaze {
    fn present_until(&self) -> Option<Instant> {
        self.last_input.map(|input| input + STAY).filter(|until| *until > Instant::now())
    }
}

/// By the number of the client's connection.
#[derive(Clone, Default)]
pub struct Presence(watch::Sender<HashMap<u64, Gaze>>);

impl Presence {
    pub fn set(&self, client: u64, gaze: Option<Gaze>) {
        self.0.send_if_modified(|all| match gaze {
            Some(gaze) => {
                all.insert(client, gaze);
                true
            }
            None => all.remove(&client).is_some(),
        });
    }

    /// It wakes no follower, since it comes with every key.
    pub fn note_input(&self, client: u64) {
        self.0.send_if_modified(|all| {
            all.entry(client).or_default().last_input = Some(Instant::now());
            false
        });
    }

    pub fn follow(&self) -> watch::Receiver<HashMap<u64, Gaze>> {
        self.0.subscribe()
    }

    pub fn watches_inbox(&self) -> bool {
        self.0.borrow().values().any(|gaze| gaze.inbox)
    }

    /// Whether a client has this session in front.
    pub fn looks_at(&self, session: &str) -> bool {
        self.0.borrow().values().any(|gaze| gaze.sessions.iter().any(|one| one == session))
    }

    /// Whether a client has this session in front, and the user is there to read it.
    pub fn reads(&self, session: &str) -> bool {
        self.0
            .borrow()
            .values()
            .any(|gaze| gaze.sessions.iter().any(|one| one == session) && gaze.present_until().is_some())
    }

    /// It is `None` while the user is at no client.
    pub fn present_until(&self) -> Option<Instant> {
        self.0.borrow().values().filter_map(Gaze::present_until).max()
    }
}
