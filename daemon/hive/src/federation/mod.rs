//! The hive across nodes, which meet on a NATS server.
//!
//! - An update is stored in the transaction that causes it, and stays until its receiver confirms it. A
//!   server may lose what it holds, so each new connection sends all that is unconfirmed again.
//! - Updates to a node are numbered. The number is stored in the transaction that applies one, so a
//!   repeat does nothing.
//! - The sender is the node that the subject names, and the server lets only that node use it.
//! - A task's home is its creator's node. The others keep copies, and send their acts there.

mod inbound;
mod link;
mod outbound;
mod peers;
mod update;

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::ensure;
use bullpen_dbus::hive::Member;
use bullpen_dbus::{Error, node_name};
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::Value;

use self::link::Link;
use self::update::Exposed;
use super::Hive;
use crate::transaction::Transaction;

#[derive(Clone, Default)]
pub struct Links(Arc<Mutex<HashMap<String, Arc<Link>>>>);

/// What each peer has just answered, or why its server cannot be reached.
pub struct Live(HashMap<String, Result<Option<Vec<Member>>, String>>);

impl Hive {
    /// Leaves each peer with a link that has its present settings.
    pub(crate) async fn link_peers(&self) -> Result<(), Error> {
        let hive = self.clone();
        let runtime = tokio::runtime::Handle::current();
        // Inside the transaction, so that two changes cannot pass each other.
        let relink = move |transaction: &Transaction<'_>| {
            let (node, peers, mut links) = (transaction.node()?, transaction.peers()?, hive.links.0.lock());
            links.retain(|name, link| {
                peers.iter().any(|peer| peer.name == *name && peer.server == link.server)
            });
            for peer in peers {
                let start = || {
                    Link::start(&runtime, hive.clone(), node.clone(), peer.name.clone(), peer.server.clone())
                };
                links.entry(peer.name.clone()).or_insert_with(|| Arc::new(start()));
            }
            Ok(())
        };
        self.transact(relink).await
    }

    pub(crate) async fn ask_peers(&self) -> Result<Live, Error> {
        let links = self.links.0.lock().clone();
        let replies = join_all(links.values().map(|link| link.ask())).await;
        let answers = Vec::from_iter(links.into_keys().zip(replies));
        let rosters = answers.clone();
        self.transact(move |transaction| {
            for (node, answer) in rosters {
                if let Ok(Some(agents)) = answer {
                    transaction.take_roster(&node, agents.into_iter().map(Exposed::from).collect())?;
                }
            }
            Ok(())
        })
        .await?;
        Ok(Live(answers.into_iter().collect()))
    }

    pub async fn set_node(&self, name: String) -> Result<(), Error> {
        self.transact(move |transaction| {
            let name = node_name(&name).map_err(anyhow::Error::msg)?;
            let is_free = name == transaction.node()? || transaction.peers()?.is_empty();
            ensure!(is_free, "this node's peers know it as {}; remove them first", transaction.node()?);
            transaction.set_node(&name)
        })
        .await
    }

    pub async fn add_peer(&self, name: String, url: String, ca: Option<String>) -> Result<(), Error> {
        self.transact(move |transaction| transaction.add_peer(&name, &url, ca)).await?;
        self.link_peers().await
    }

    pub async fn remove_peer(&self, name: String) -> Result<(), Error> {
        self.transact(move |transaction| transaction.remove_peer(&name)).await?;
        self.link_peers().await
    }

    pub async fn expose(
        &self,
        peer: String,
        add: Vec<String>,
        remove: Vec<String>,
    ) -> Result<Vec<String>, Error> {
        self.transact(move |transaction| transaction.expose(&peer, &add, &remove)).await
    }
}

impl Live {
    /// Adds the states to the result of `hive_peers` or `hive_remote_agents`.
    pub fn complete(&self, mut result: Value) -> Value {
        let of = |node: &str| self.0.get(node).cloned().unwrap_or(Ok(None));
        for peer in result.get_mut("peers").and_then(Value::as_array_mut).into_iter().flatten() {
            match of(peer["name"].as_str().unwrap_or_default()) {
                Ok(agents) => peer["state"] = if agents.is_some() { "online" } else { "offline" }.into(),
                Err(error) => (peer["state"], peer["error"]) = ("unreachable".into(), error.into()),
            }
        }
        for agent in result.get_mut("agents").and_then(Value::as_array_mut).into_iter().flatten() {
            let (name, node) =
                agent["name"].as_str().and_then(|name| name.split_once('@')).unwrap_or_default();
            let live = of(node).ok().flatten().into_iter().flatten().find(|live| live.name == name);
            agent["state"] =
                live.map_or("offline".to_owned(), |live| bullpen_core::one_line(&live.state)).into();
        }
        result
    }
}
