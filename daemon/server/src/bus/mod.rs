//! `org.bullpen.Office1`, served alike on the session bus and to each peer on the private socket.

mod allowances;
mod channel;
mod chat;
mod client;
mod guard;
mod history;
mod hive;
mod inbox;
mod library;
mod manager;
mod options;
mod peer;
mod projects;
mod publisher;
mod queue;
mod reviews;
mod team;
mod terminals;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use bullpen_dbus::{BUS_NAME, Dict, ROOT_PATH, Record};
use zbus::connection::Builder;
use zbus::fdo::RequestNameFlags;

pub use self::allowances::AllowancesInterface;
pub use self::channel::ChannelInterface;
pub use self::chat::ChatInterface;
pub use self::client::Client;
use self::guard::Guarded;
pub use self::history::HistoryInterface;
pub use self::hive::HiveInterface;
pub use self::inbox::InboxInterface;
pub use self::library::LibraryInterface;
pub use self::manager::ManagerInterface;
pub use self::peer::serve_peers;
pub use self::projects::ProjectsInterface;
use self::publisher::{Parting, Publisher};
pub use self::queue::QueueInterface;
pub use self::reviews::ReviewsInterface;
pub use self::team::TeamInterface;
pub use self::terminals::TerminalsInterface;
use crate::live_state::LiveState;
use crate::use_cases::Notifications;

/// How long the session bus, or the notification server on it, may take to answer.
const BUS_PATIENCE: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(200);
const SLOWEST_RETRY: Duration = Duration::from_mins(1);

/// The interfaces, as the session bus has them. Each peer gets copies that know it as their client.
pub struct Interfaces {
    pub allowances: AllowancesInterface,
    pub channel: ChannelInterface,
    pub chat: ChatInterface,
    pub history: HistoryInterface,
    pub hive: HiveInterface,
    pub inbox: InboxInterface,
    pub library: LibraryInterface,
    pub manager: ManagerInterface,
    pub projects: ProjectsInterface,
    pub queue: QueueInterface,
    pub reviews: ReviewsInterface,
    pub team: TeamInterface,
    pub terminals: TerminalsInterface,
}

impl Interfaces {
    fn live_state(&self) -> &LiveState {
        &self.manager.live_state
    }

    fn serve(&self, mut builder: Builder<'static>, client: &Client) -> zbus::Result<Builder<'static>> {
        macro_rules! serve {
            ($($name:ident),*) => {$(
                let mut interface = self.$name.clone();
                interface.client = client.clone();
                builder = builder.serve_at(ROOT_PATH, Guarded::new(interface, client))?;
            )*};
        }
        serve!(channel, chat, hive, inbox, library, manager, projects, reviews, team, terminals);
        builder
            .serve_at(ROOT_PATH, Guarded::new(self.allowances.clone(), client))?
            .serve_at(ROOT_PATH, Guarded::new(self.queue.clone(), client))?
            .serve_at(ROOT_PATH, Guarded::new(self.history.clone(), client))
    }
}

pub async fn join_session_bus(interfaces: Arc<Interfaces>) -> Result<Publisher> {
    let client = interfaces.manager.client.clone();
    let joining = Publisher::connect(Builder::session()?.method_timeout(BUS_PATIENCE), interfaces, client);
    let mut publisher = tokio::time::timeout(BUS_PATIENCE, joining).await.context("it does not answer")??;
    tokio::time::timeout(BUS_PATIENCE, publisher.publish()).await.context("it does not read")??;
    // The name comes last, so that whoever waits for it finds the objects.
    let claim = publisher.connection().request_name_with_flags(BUS_NAME, RequestNameFlags::DoNotQueue.into());
    if let Err(error) = claim.await {
        tracing::warn!("cannot own {BUS_NAME} on the session bus: {error}");
    }
    Ok(publisher)
}

/// Serves and notifies there until the daemon stops. A bus that goes is joined again when it is back.
pub async fn stay_on_session_bus(
    mut publisher: Publisher,
    interfaces: Arc<Interfaces>,
    notifications: Notifications,
) {
    loop {
        let notifier = tokio::spawn(notifications.clone().run(publisher.connection().clone()));
        if publisher.run(std::future::pending::<()>()).await == Parting::DaemonStops {
            return drop(notifier.await);
        }
        notifier.abort();
        tracing::warn!("lost the session bus, and notifications with it, until it is back");
        let mut pause = FIRST_RETRY;
        publisher = loop {
            tokio::time::sleep(pause).await;
            match join_session_bus(interfaces.clone()).await {
                Ok(publisher) => break publisher,
                Err(_) => pause = SLOWEST_RETRY.min(pause * 3 / 2),
            }
        };
    }
}

fn dicts<T: Record>(records: &[T]) -> (Vec<Dict>,) {
    (records.iter().map(Record::to_dict).collect(),)
}
