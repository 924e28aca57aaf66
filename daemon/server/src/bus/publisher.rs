//! Keeps one connection's objects in step with the live state, and sends its signals.
//!
//! Each connection has its own publisher, so a client that stops reading holds up only itself.

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::sync::Arc;

use bullpen_dbus::{Object, ROOT_PATH, Record, with_record};
use zbus::Connection;
use zbus::connection::Builder;
use zbus::fdo::ObjectManager;
use zbus::object_server::{Interface, SignalEmitter};
use zbus::zvariant::OwnedObjectPath;

use super::{Client, HistoryInterface, HiveInterface, Interfaces, ManagerInterface};
use crate::live_state::{Feed, Update};

#[derive(PartialEq, Eq)]
pub enum Parting {
    DaemonStops,
    ConnectionLost,
}

pub struct Publisher {
    connection: Connection,
    interfaces: Arc<Interfaces>,
    client: Client,
    feed: Feed,
    is_published: bool,
    /// The interface at each path.
    exported: HashMap<OwnedObjectPath, &'static str>,
}

impl Publisher {
    /// It has the calls, and no objects and signals until [`Publisher::publish`].
    pub async fn connect(
        builder: Builder<'static>,
        interfaces: Arc<Interfaces>,
        client: Client,
    ) -> zbus::Result<Self> {
        let feed = interfaces.live_state().feed();
        let builder = interfaces.serve(builder, &client)?.serve_at(ROOT_PATH, ObjectManager)?;
        Ok(Self {
            connection: builder.build().await?,
            interfaces,
            client,
            feed,
            exported: HashMap::new(),
            is_published: false,
        })
    }

    pub async fn publish(&mut self) -> zbus::Result<()> {
        let (objects, feed) = self.interfaces.live_state().follow();
        self.feed = feed;
        self.is_published = true;
        self.start_over(&objects).await
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Runs until the connection closes or the daemon stops. It publishes if it is told that this
    /// is `wanted`, and then drops what it was sent.
    pub async fn run(mut self, wanted: impl Future<Output = impl Sized>) -> Parting {
        let connection = self.connection.clone();
        let stopping = tokio::select! {
            outcome = self.follow(wanted) => outcome.is_ok(),
            () = connection.closed() => false,
        };
        self.client.leave(&self.interfaces.channel.presence, &self.interfaces.channel.chats);
        drop(self);
        if !stopping {
            return Parting::ConnectionLost;
        }
        // Lets the replies that are under way go out, the one to `Stop` among them.
        connection.graceful_shutdown().await;
        Parting::DaemonStops
    }

    async fn follow(&mut self, wanted: impl Future<Output = impl Sized>) -> zbus::Result<()> {
        let root = SignalEmitter::new(&self.connection, ROOT_PATH)?;
        let mut wanted = pin!(wanted);
        loop {
            let update = tokio::select! {
                biased;
                update = self.feed.next() => update,
                _waiting = &mut wanted, if !self.is_published => {
                    self.publish().await?;
                    continue;
                }
            };
            match update {
                Update::Stopping => return ManagerInterface::stopping(&root).await,
                _ if !self.is_published || !self.client.wants_signals() => {}
                Update::Object(object) => self.show(&object).await?,
                Update::Gone(path) => self.remove(&path).await?,
                Update::Transcript(session) => HistoryInterface::transcript_changed(&root, &session).await?,
                Update::Event(event) => ManagerInterface::event(&root, event.to_dict()).await?,
                Update::Hook(hook) => {
                    ManagerInterface::hook(&root, &hook.event, &hook.session, &hook.payload).await?
                }
                Update::Posted(posted) => HiveInterface::posted(&root, posted.to_dict()).await?,
                Update::Snapshot(objects) => self.start_over(&objects).await?,
            }
        }
    }

    async fn show(&mut self, object: &Object) -> zbus::Result<()> {
        let path = object.path();
        if self.exported.insert(path.clone(), object.interface()).is_none() {
            with_record!(object, record => self.connection.object_server().at(&path, record.clone()).await)?;
        } else {
            with_record!(object, record => self.update(&path, record.clone()).await)?;
        }
        if object.has_ended() {
            self.remove(&path).await?;
        }
        Ok(())
    }

    /// One `PropertiesChanged` holds all that changed, so nobody sees a state with another's detail.
    async fn update<T: Record + Interface>(&self, path: &OwnedObjectPath, record: T) -> zbus::Result<()> {
        let object = self.connection.object_server().interface::<_, T>(path).await?;
        let mut changed = record.to_dict();
        let before = std::mem::replace(&mut *object.get_mut().await, record).to_dict();
        changed.retain(|key, value| before.get(key) != Some(value));
        if changed.is_empty() {
            return Ok(());
        }
        let body = (T::name(), changed, Vec::<String>::new());
        object.signal_emitter().emit("org.freedesktop.DBus.Properties", "PropertiesChanged", &body).await
    }

    async fn remove(&mut self, path: &OwnedObjectPath) -> zbus::Result<()> {
        let Some(interface) = self.exported.remove(path) else { return Ok(()) };
        self.connection.object_server().remove_named(path, interface.try_into()?).await.map(drop)
    }

    async fn start_over(&mut self, objects: &[Object]) -> zbus::Result<()> {
        let present: HashSet<OwnedObjectPath> = objects.iter().map(Object::path).collect();
        for path in self.exported.keys().filter(|path| !present.contains(*path)).cloned().collect::<Vec<_>>()
        {
            self.remove(&path).await?;
        }
        for object in objects {
            self.show(object).await?;
        }
        Ok(())
    }
}
