//! The private socket. It is peer to peer, with just enough of a message bus for the usual tools.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use bullpen_base::process;
use bullpen_dbus::{BUS_NAME, ROOT_PATH};
use tokio::net::UnixStream;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use zbus::connection::Builder;
use zbus::connection::socket::{BoxedSplit, ReadHalf, Split, WriteHalf};
use zbus::export::async_trait::async_trait;
use zbus::fdo::ConnectionCredentials;
use zbus::message::Type;
use zbus::{Guid, Message};

use super::{Client, Interfaces, Publisher};
use crate::live_state::Update;
use crate::sockets::OwnListener;

/// A peer that has not finished its greeting by now never will.
const HANDSHAKE_PATIENCE: Duration = Duration::from_secs(30);

/// Runs until the daemon stops and every peer has been told.
pub async fn serve_peers(listener: OwnListener, interfaces: Arc<Interfaces>) {
    let mut feed = interfaces.live_state().feed();
    // By this a window knows one daemon under two host names.
    let (guid, mut peers) = (Guid::generate(), JoinSet::new());
    loop {
        tokio::select! {
            stream = listener.accept_own() => drop(peers.spawn(serve_peer(stream, guid.clone(), interfaces.clone()))),
            Some(_) = peers.join_next() => {}
            update = feed.next() => if matches!(update, Update::Stopping) { break },
        }
    }
    drop(listener);
    while peers.join_next().await.is_some() {}
}

async fn serve_peer(stream: UnixStream, guid: Guid<'static>, interfaces: Arc<Interfaces>) {
    let client = Client::on_socket(interfaces.manager.client.callers.clone(), process::of_peer(&stream));
    let (want, wanted) = oneshot::channel();
    let greeting = async {
        let (read, write) = BoxedSplit::from(stream).take();
        let read: Box<dyn ReadHalf> = Box::new(ObjectsOnDemand { socket: read, want: Some(want) });
        let write: Box<dyn WriteHalf> = Box::new(SilentUntilAsked { socket: write, asked: false });
        let builder = Builder::socket(Split::new(read, write)).server(guid)?.p2p();
        Publisher::connect(
            builder.serve_at("/org/freedesktop/DBus", PretendBus)?,
            interfaces.clone(),
            client.clone(),
        )
        .await
    };
    if let Ok(Ok(publisher)) = tokio::time::timeout(HANDSHAKE_PATIENCE, greeting).await {
        publisher.run(wanted).await;
    }
}

/// `busctl` and `gdbus` expect a bus even when given an address. Every signal goes to every peer,
/// so match rules have nothing to do.
struct PretendBus;

#[zbus::interface(name = "org.freedesktop.DBus", introspection_docs = false)]
impl PretendBus {
    fn hello(&self) -> &str {
        ":1.1"
    }

    fn add_match(&self, _rule: &str) {}

    fn remove_match(&self, _rule: &str) {}
}

/// Most peers make one call and go, and setting up every object would cost them more than the call.
/// So this holds back the first call that is not one of Bullpen's own, until the objects are there.
#[derive(Debug)]
struct ObjectsOnDemand {
    socket: Box<dyn ReadHalf>,
    want: Option<oneshot::Sender<oneshot::Sender<()>>>,
}

#[async_trait]
impl ReadHalf for ObjectsOnDemand {
    async fn receive_message(
        &mut self,
        number: u64,
        bytes: &mut Vec<u8>,
        descriptors: &mut Vec<OwnedFd>,
    ) -> zbus::Result<Message> {
        let message = self.socket.receive_message(number, bytes, descriptors).await?;
        let header = message.header();
        let is_own_call = header.path().is_some_and(|path| path == ROOT_PATH)
            && header.interface().is_some_and(|interface| interface.starts_with(BUS_NAME));
        if let Some(want) = self.want.take_if(|_| !is_own_call) {
            let (waiting, done) = oneshot::channel();
            drop(want.send(waiting));
            let _ = done.await;
        }
        Ok(message)
    }

    async fn recvmsg(&mut self, buffer: &mut [u8]) -> io::Result<(usize, Vec<OwnedFd>)> {
        self.socket.recvmsg(buffer).await
    }

    /// The listener has checked it. The socket's own answer would look up the user's groups too.
    async fn peer_credentials(&mut self) -> io::Result<ConnectionCredentials> {
        Ok(ConnectionCredentials::default().set_unix_user_id(rustix::process::geteuid().as_raw()))
    }
}

/// Drops signals until the first reply has gone out, because `busctl` hangs up if anything comes
/// before the reply to its `Hello`.
#[derive(Debug)]
struct SilentUntilAsked {
    socket: Box<dyn WriteHalf>,
    asked: bool,
}

#[async_trait]
impl WriteHalf for SilentUntilAsked {
    async fn send_message(&mut self, message: &Message) -> zbus::Result<()> {
        self.asked |= message.message_type() != Type::Signal;
        if self.asked { self.socket.send_message(message).await } else { Ok(()) }
    }

    async fn sendmsg(&mut self, buffer: &[u8], descriptors: &[BorrowedFd<'_>]) -> io::Result<usize> {
        self.socket.sendmsg(buffer, descriptors).await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.socket.close().await
    }
}
