//! What nodes send each other, as JSON. Nodes are upgraded one by one, so it is only ever added to,
//! and an update of an unknown kind is skipped.

use bullpen_core::hive::{Act, MemberId, Task};
use bullpen_dbus::hive;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::tasks::Telling;

/// The `name@node` for each of the sender's own ids.
pub type Addresses = Vec<(MemberId, String)>;

/// A member whom one node shows to another. A peer's record stores these too.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Exposed {
    pub name: String,
    pub roles: Vec<String>,
}

impl From<hive::Member> for Exposed {
    fn from(member: hive::Member) -> Self {
        Self { name: member.name, roles: member.roles }
    }
}

/// One NATS message.
#[derive(Serialize, Deserialize)]
pub struct Bundle {
    /// A node whose database is new begins its numbers again.
    pub epoch: String,
    #[serde(rename = "letters")]
    pub updates: Vec<(u64, Box<RawValue>)>,
    /// The epoch and the number of the last of the receiver's updates that the sender has applied.
    #[serde(default)]
    pub receipt: Option<(String, u64)>,
}

/// A `from` is a name on the sending node, and a `to` one on the receiving node.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PeerUpdate {
    /// Those who are exposed. A node that has just added the other asks for its roster too.
    Roster {
        agents: Vec<Exposed>,
        asks: bool,
    },
    Message {
        from: String,
        to: String,
        text: String,
    },
    /// Something that `to` sent had no effect.
    Bounce {
        to: String,
        about: String,
        reason: String,
    },
    /// To a task's home.
    Act {
        task: String,
        from: String,
        act: Act,
        note: String,
        addresses: Addresses,
    },
    /// From a task's home, which has applied the receiver's updates up to the number `seen`.
    Task {
        id: String,
        task: Task,
        tellings: Vec<Telling>,
        addresses: Addresses,
        seen: u64,
    },
}
