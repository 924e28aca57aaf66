//! A client's copy of the daemon's objects: one snapshot, then every change in the daemon's order.
//! After a lost connection, open a new mirror; reconnecting is the same as starting.

use std::collections::{HashMap, VecDeque};
use std::pin::pin;

use futures_util::StreamExt;
use zbus::message::Type;
use zbus::zvariant::OwnedObjectPath;
use zbus::{Connection, Message, MessageStream};

use crate::{
    BUS_NAME, CHANNEL_INTERFACE, CHAT_INTERFACE, Delta, Dict, Event, HISTORY_INTERFACE, HIVE_INTERFACE,
    MANAGER_INTERFACE, Object, Posted, ROOT_PATH, Record, Snapshot, with_record,
};

const OBJECT_MANAGER: &str = "org.freedesktop.DBus.ObjectManager";
const PROPERTIES: &str = "org.freedesktop.DBus.Properties";

type Interfaces = HashMap<String, Dict>;

#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    /// An object arrived or changed.
    Updated(Object),
    Removed(Object),
    Event(Event),
    /// The transcript of this session, or of one of its runs, has changed and been indexed. It is
    /// empty for past conversations that were read for the first time.
    Transcript(String),
    Posted(Posted),
    /// For the sessions that this connection follows.
    Delta(Delta),
    /// For a channel: a message for its session, by its id.
    Deliver {
        id: String,
        text: String,
    },
    /// For a channel: the answer to a request that it relayed.
    Verdict {
        request: String,
        allow: bool,
    },
    /// The daemon was told to stop, so a client should not start it again by itself.
    Stopping,
}

/// Unread messages stall the whole connection, so keep calling [`Mirror::next`], and make calls
/// through [`Mirror::during`].
pub struct Mirror {
    messages: MessageStream,
    early: VecDeque<Message>,
    objects: HashMap<OwnedObjectPath, Object>,
}

impl Mirror {
    pub(crate) async fn open(connection: &Connection) -> zbus::Result<Self> {
        let mut mirror =
            Self { messages: connection.into(), early: VecDeque::new(), objects: HashMap::new() };
        let call = |interface, method| {
            connection.call_method(Some(BUS_NAME), ROOT_PATH, Some(interface), method, &())
        };
        // Signals flow from the first reply on, so none falls between this and the snapshot.
        mirror.during(call("org.freedesktop.DBus.Peer", "Ping")).await?;
        let reply = mirror.during(call(OBJECT_MANAGER, "GetManagedObjects")).await?;
        let objects: HashMap<OwnedObjectPath, Interfaces> = reply.body().deserialize()?;
        mirror.objects = objects
            .into_iter()
            .filter_map(|(path, interfaces)| Some((path, object_in(&interfaces)?)))
            .collect();
        Ok(mirror)
    }

    /// Awaits a call on the same connection, and keeps the changes that arrive meanwhile.
    pub async fn during<T>(&mut self, call: impl Future<Output = T>) -> T {
        let mut call = pin!(call);
        loop {
            tokio::select! {
                outcome = &mut call => return outcome,
                Some(Ok(message)) = self.messages.next() => self.early.push_back(message),
            }
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    pub fn snapshot(&self) -> Snapshot {
        self.objects().cloned().collect()
    }

    /// The next change, or `None` once the connection is gone.
    pub async fn next(&mut self) -> Option<Change> {
        loop {
            let message = match self.early.pop_front() {
                Some(message) => message,
                None => self.messages.next().await?.ok()?,
            };
            if let Some(change) = self.apply(&message) {
                return Some(change);
            }
        }
    }

    fn apply(&mut self, message: &Message) -> Option<Change> {
        if message.message_type() != Type::Signal {
            return None;
        }
        let (header, body) = (message.header(), message.body());
        match (header.interface()?.as_str(), header.member()?.as_str()) {
            (OBJECT_MANAGER, "InterfacesAdded") => {
                let (path, interfaces): (OwnedObjectPath, Interfaces) = body.deserialize().ok()?;
                let object = object_in(&interfaces)?;
                self.objects.insert(path, object.clone());
                Some(Change::Updated(object))
            }
            (OBJECT_MANAGER, "InterfacesRemoved") => {
                let (path, names): (OwnedObjectPath, Vec<String>) = body.deserialize().ok()?;
                self.objects
                    .get(&path)
                    .filter(|object| names.iter().any(|name| name == object.interface()))?;
                self.objects.remove(&path).map(Change::Removed)
            }
            (PROPERTIES, "PropertiesChanged") => {
                let (interface, changed, _): (String, Dict, Vec<String>) = body.deserialize().ok()?;
                let path = OwnedObjectPath::from(header.path()?.to_owned());
                let object = self.objects.get_mut(&path).filter(|object| object.interface() == interface)?;
                with_record!(&mut *object, record => record.update(&changed));
                Some(Change::Updated(object.clone()))
            }
            (MANAGER_INTERFACE, "Event") => Some(Change::Event(Event::from_dict(&body.deserialize().ok()?))),
            (HISTORY_INTERFACE, "TranscriptChanged") => body.deserialize().ok().map(Change::Transcript),
            (HIVE_INTERFACE, "Posted") => Some(Change::Posted(Posted::from_dict(&body.deserialize().ok()?))),
            (CHAT_INTERFACE, "Delta") => Some(Change::Delta(Delta::from_dict(&body.deserialize().ok()?))),
            (CHANNEL_INTERFACE, "Deliver") => {
                body.deserialize().ok().map(|(id, text)| Change::Deliver { id, text })
            }
            (CHANNEL_INTERFACE, "Verdict") => {
                body.deserialize().ok().map(|(request, allow)| Change::Verdict { request, allow })
            }
            (MANAGER_INTERFACE, "Stopping") => Some(Change::Stopping),
            _ => None,
        }
    }
}

fn object_in(interfaces: &Interfaces) -> Option<Object> {
    interfaces.iter().find_map(|(name, properties)| Object::from_properties(name, properties))
}
