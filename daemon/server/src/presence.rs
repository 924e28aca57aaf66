//! What the user is looking at, by the word of each client.

use std::collections::HashMap;

use tokio::sync::watch;

#[derive(Default)]
pub struct Attention {
    pub session: Option<String>,
    /// A new request would be seen at once.
    pub inbox: bool,
}

/// By the number of the client's connection.
#[derive(Clone, Default)]
pub struct Presence(watch::Sender<HashMap<u64, Attention>>);

impl Presence {
    pub fn set(&self, client: u64, attention: Option<Attention>) {
        self.0.send_if_modified(|all| match attention {
            Some(attention) => {
                all.insert(client, attention);
                true
            }
            None => all.remove(&client).is_some(),
        });
    }

    pub fn follow(&self) -> watch::Receiver<HashMap<u64, Attention>> {
        self.0.subscribe()
    }

    pub fn watches_inbox(&self) -> bool {
        self.0.borrow().values().any(|attention| attention.inbox)
    }

    pub fn looks_at(&self, session: &str) -> bool {
        self.0.borrow().values().any(|attention| attention.session.as_deref() == Some(session))
    }
}
