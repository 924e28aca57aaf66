//! The connection for one peer. Whatever goes wrong with it, it is made again from nothing.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use async_nats::jetstream::consumer::pull;
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::stream::{self, RetentionPolicy};
use async_nats::{Client, ConnectOptions, Event, ServerAddr, jetstream};
use bullpen_dbus::hive::Member;
use bullpen_dbus::{Error, node_subject};
use futures_util::StreamExt;
use percent_encoding::percent_decode_str;
use tokio::runtime::Handle;
use tokio::sync::{Notify, watch};
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};

use super::peers::Server;
use super::update::Bundle;
use crate::Hive;

const FIRST_RETRY: Duration = Duration::from_millis(200);
const SLOWEST_RETRY: Duration = Duration::from_secs(10);
/// For a peer to say who is there.
const ANSWER_TIME: Duration = Duration::from_millis(1500);
const PING: Duration = Duration::from_secs(20);
/// It is short, since one unconfirmed bundle holds up the rest.
const ACK_TIME: Duration = Duration::from_secs(5);

/// `None` until the first try has ended.
type Status = Option<Result<Client, String>>;

pub struct Link {
    pub server: Server,
    /// Where the peer answers.
    subject: String,
    status: watch::Receiver<Status>,
    task: AbortHandle,
}

struct Upkeep {
    hive: Hive,
    own: String,
    peer: String,
    server: Server,
    status: watch::Sender<Status>,
    /// The peer has been heard from, so its queue is there now.
    heard: Notify,
    /// Counts the bundles with updates that have come, each of which is owed a receipt.
    received: watch::Sender<u64>,
}

impl Link {
    pub fn start(runtime: &Handle, hive: Hive, own: String, peer: String, server: Server) -> Self {
        let ((sender, status), subject) = (watch::channel(None), node_subject("call", &peer, &own));
        let (heard, received) = (Notify::new(), watch::Sender::new(0));
        let upkeep = Upkeep { hive, own, peer, server: server.clone(), status: sender, heard, received };
        Self { server, subject, status, task: runtime.spawn(upkeep.run()).abort_handle() }
    }

    /// The peer's exposed agents, if it is online.
    pub async fn ask(&self) -> Result<Option<Vec<Member>>, String> {
        let mut status = self.status.clone();
        let _ = timeout(ANSWER_TIME, async { drop(status.wait_for(Option::is_some).await) }).await;
        let client = status.borrow().clone().unwrap_or(Err("the server has not answered yet".to_owned()))?;
        let reply = timeout(ANSWER_TIME, client.request(self.subject.clone(), "".into())).await;
        Ok(reply.ok().and_then(Result::ok).and_then(|reply| serde_json::from_slice(&reply.payload).ok()))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Upkeep {
    async fn run(self) {
        let mut pause = FIRST_RETRY;
        loop {
            let Err(error) = self.serve().await;
            let error = error.downcast_ref().map_or_else(|| error.to_string(), Error::message);
            match self.status.send_replace(Some(Err(error.clone()))) {
                Some(Err(before)) if before == error => {}
                before => {
                    tracing::warn!("no link to {}: {error}", self.peer);
                    pause = if matches!(before, Some(Ok(_))) { FIRST_RETRY } else { pause };
                }
            }
            sleep(pause).await;
            pause = SLOWEST_RETRY.min(pause * 2);
        }
    }

    async fn serve(&self) -> Result<std::convert::Infallible> {
        let lost = Arc::new(Notify::new());
        let client = self.connect(lost.clone()).await?;
        let working = async {
            let mut calls = client.subscribe(node_subject("call", &self.own, &self.peer)).await?;
            let bundles = self.open_queue(&client).await?;
            self.status.send_replace(Some(Ok(client.clone())));
            let answering = async {
                while let Some(call) = calls.next().await {
                    let peer = self.peer.clone();
                    let agents = self
                        .hive
                        .transact(move |transaction| transaction.exposed_to(&transaction.peer(&peer)?))
                        .await?;
                    // A reply to a subject of the caller's choice would let it write in our name.
                    if let Some(reply) =
                        call.reply.filter(|reply| reply.starts_with("_R_.") || reply.starts_with("_INBOX."))
                    {
                        client.publish(reply, serde_json::to_vec(&agents)?.into()).await?;
                    }
                }
                anyhow::Ok(())
            };
            tokio::select! {
                outcome = answering => outcome,
                outcome = self.receive(bundles) => outcome,
                outcome = self.send(&client) => outcome,
            }
        };
        tokio::select! {
            outcome = working => outcome?,
            () = lost.notified() => {}
        }
        bail!("the connection to the server closed")
    }

    async fn connect(&self, lost: Arc<Notify>) -> Result<Client> {
        let address: ServerAddr = self.server.url.parse()?;
        let mut options =
            ConnectOptions::new().ping_interval(PING).max_reconnects(1).event_callback(move |event| {
                if matches!(event, Event::Disconnected | Event::Closed) {
                    lost.notify_one();
                }
                std::future::ready(())
            });
        if let Some((user, password)) = address.username().zip(address.password()) {
            let [user, password] = [user, password].map(|part| percent_decode_str(part).decode_utf8_lossy());
            options = options.user_and_password(user.into(), password.into());
        }
        if let Some(ca) = &self.server.ca {
            options = options.add_root_certificates(ca.into()).require_tls(true);
        }
        Ok(options.connect(address).await?)
    }

    /// A new consumer starts at the oldest bundle at once, where the last would wait for its time-out.
    async fn open_queue(&self, client: &Client) -> Result<pull::Stream> {
        let queue = stream::Config {
            name: format!("bullpen-{}", self.own),
            subjects: vec![node_subject("queue", &self.own, "*")],
            retention: RetentionPolicy::WorkQueue,
            ..Default::default()
        };
        let queue = jetstream::new(client.clone()).get_or_create_stream(queue).await;
        let queue = queue.map_err(|error| anyhow!("cannot use JetStream there: {error}"))?;
        let _ = queue.delete_consumer(&self.peer).await;
        let consumer = pull::Config {
            durable_name: Some(self.peer.clone()),
            filter_subject: node_subject("queue", &self.own, &self.peer),
            max_ack_pending: 1,
            ack_wait: ACK_TIME,
            ..Default::default()
        };
        Ok(queue.create_consumer(consumer).await?.messages().await?)
    }

    async fn receive(&self, mut bundles: pull::Stream) -> Result<()> {
        while let Some(message) = bundles.next().await.transpose()? {
            let peer = self.peer.clone();
            match serde_json::from_slice::<Bundle>(&message.payload) {
                Ok(bundle) => {
                    let has_updates = !bundle.updates.is_empty();
                    self.hive.transact(move |transaction| transaction.take_bundle(&peer, bundle)).await?;
                    if has_updates {
                        self.received.send_modify(|count| *count += 1);
                    }
                }
                Err(error) => tracing::warn!("skipped what {peer} sent: {error}"),
            }
            message.ack().await.map_err(|error| anyhow!(error))?;
            self.heard.notify_one();
        }
        Ok(())
    }

    async fn send(&self, client: &Client) -> Result<()> {
        let (mut activity, queues) = (self.hive.activity.subscribe(), jetstream::new(client.clone()));
        let (subject, most_bytes) =
            (node_subject("queue", &self.peer, &self.own), client.server_info().max_payload);
        let mut received = self.received.subscribe();
        let mut sent = 0;
        // The last daemon, or the last connection, may have gone with a receipt unsent.
        let mut confirmed = None;
        loop {
            let (peer, known) = (self.peer.clone(), activity.borrow_and_update().outbound);
            let count = *received.borrow_and_update();
            let bundle = self
                .hive
                .transact(move |transaction| transaction.next_bundle(&peer, sent, most_bytes))
                .await?;
            let owes_receipt = bundle.receipt.is_some() && confirmed != Some(count);
            if bundle.updates.is_empty() && !owes_receipt {
                tokio::select! {
                    () = async { drop(activity.wait_for(|activity| activity.outbound > known).await) } => {}
                    _ = received.changed() => {}
                }
                continue;
            }
            match queues.publish(subject.clone(), serde_json::to_vec(&bundle)?.into()).await?.await {
                Ok(_) => {
                    sent = bundle.updates.last().map_or(sent, |(number, _)| *number);
                    confirmed = Some(count);
                }
                // A node makes its own queue, when it first connects.
                Err(error) if error.kind() == PublishErrorKind::StreamNotFound => {
                    sent = 0;
                    drop(timeout(SLOWEST_RETRY, self.heard.notified()).await);
                }
                Err(error) => bail!("the server does not keep messages for {}: {error}", self.peer),
            }
        }
    }
}
