//! The other nodes, and who is exposed to whom.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, bail, ensure};
use async_nats::ServerAddr;
use bullpen_base::database::Json;
use bullpen_core::hive::USER;
use bullpen_core::{choices, one_line};
use bullpen_dbus::hive::{self, MemberKind};
use bullpen_dbus::node_name;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::update::{Exposed, PeerUpdate};
use crate::members::{Member, checked_name, fold};
use crate::transaction::Transaction;

const MOST_EXPOSED: usize = 1000;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Server {
    /// With this node's credentials.
    pub url: String,
    pub ca: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Peer {
    pub name: String,
    pub server: Server,
    /// Folded names. One may be exposed before it has started.
    exposed: BTreeSet<String>,
    /// Its exposed agents, once it has told of them.
    roster: Option<Vec<Exposed>>,
    /// Our exposed agents, as the peer was last told of them.
    announced: Vec<Exposed>,
}

impl Peer {
    pub fn sees(&self, member: &Member) -> bool {
        self.exposed.contains(&fold(&member.name))
    }
}

impl Transaction<'_> {
    /// Until it is given one, it has the machine's.
    pub fn node(&self) -> Result<String> {
        let machine = || {
            let name = rustix::system::uname().nodename().to_string_lossy().into_owned();
            node_name(name.split('.').next().unwrap_or_default()).unwrap_or("node".to_owned())
        };
        Ok(self.setting("node")?.unwrap_or_else(machine))
    }

    pub fn set_node(&self, name: &str) -> Result<()> {
        self.run("REPLACE INTO hive_settings VALUES ('node', ?)", [name]).map(drop)
    }

    pub fn peers(&self) -> Result<Vec<Peer>> {
        self.rows("SELECT record FROM peers", [], |row| row.get(0).map(|Json(peer)| peer))
    }

    pub fn peer(&self, name: &str) -> Result<Peer> {
        match self.value("SELECT record FROM peers WHERE name = ?", [fold(name)])? {
            Some(Json(peer)) => Ok(peer),
            None => {
                let peers = choices(self.peers()?.into_iter().map(|peer| peer.name));
                bail!("there is no peer \"{}\"; the peers are: {peers}", one_line(name))
            }
        }
    }

    fn save_peer(&self, peer: &Peer) -> Result<()> {
        self.run("REPLACE INTO peers VALUES (?,?)", params![peer.name, Json(peer)]).map(drop)
    }

    /// The user in the URL is this node's name on that server.
    pub fn add_peer(&self, name: &str, url: &str, ca: Option<String>) -> Result<()> {
        let (name, url) = (node_name(name).map_err(anyhow::Error::msg)?, url.trim());
        let is_nats = ["nats://", "tls://"].iter().any(|scheme| url.starts_with(scheme));
        let address: ServerAddr = url
            .parse()
            .ok()
            .filter(|_| is_nats)
            .context("write the URL as nats://NODE:PASSWORD@HOST:PORT, or with tls://")?;
        let user =
            address.username().filter(|_| address.password().is_some()).and_then(|user| node_name(user).ok());
        let node = self.setting("node")?.or(user.clone()).map_or_else(|| self.node(), Ok)?;
        if let Some(user) = user.filter(|user| *user != node) {
            bail!(
                "these are the credentials of {user}, and this node is {node}; use its own, or see `bullpen hive name`"
            );
        }
        ensure!(name != node, "{name} is this node; give the name of the other one");
        self.set_node(&node)?;
        let peer = Peer {
            name: name.clone(),
            server: Server { url: url.to_owned(), ca },
            ..self.peer(&name).unwrap_or_default()
        };
        self.announce(peer, true)
    }

    pub fn remove_peer(&self, name: &str) -> Result<()> {
        let name = self.peer(name)?.name;
        self.run("DELETE FROM outbound WHERE node = ?", [&name])?;
        self.run("DELETE FROM peers WHERE name = ?", [&name])?;
        // Their home can no longer end them.
        for mut copy in self.open_tasks()?.into_iter().filter(|record| record.home() == Some(&name)) {
            (copy.task.state, copy.awaits) = (bullpen_core::hive::TaskState::Canceled, 0);
            self.save_task(&copy)?;
        }
        Ok(())
    }

    pub fn expose(&self, name: &str, add: &[String], remove: &[String]) -> Result<Vec<String>> {
        let mut peer = self.peer(name)?;
        for name in add {
            peer.exposed.insert(fold(&checked_name(name)?));
        }
        for name in remove {
            let was_there = peer.exposed.remove(&fold(name));
            ensure!(
                was_there,
                "{name} is not exposed to {}; these are: {}",
                peer.name,
                choices(peer.exposed)
            );
        }
        ensure!(peer.exposed.len() <= MOST_EXPOSED, "{MOST_EXPOSED} agents can be exposed at most");
        self.effects().has_changed_members = true;
        self.save_peer(&peer).map(|()| peer.exposed.into_iter().collect())
    }

    /// For a member who gives up a name, so that whoever takes it next is not exposed by that.
    pub fn move_exposure(&self, name: &str, new_name: Option<&str>) -> Result<()> {
        for mut peer in self.peers()? {
            if peer.exposed.remove(&fold(name)) {
                peer.exposed.extend(new_name.map(fold));
                self.save_peer(&peer)?;
            }
        }
        Ok(())
    }

    /// The members who are exposed to this peer, with their states.
    pub fn exposed_to(&self, peer: &Peer) -> Result<Vec<hive::Member>> {
        self.local_members()?
            .iter()
            .filter(|member| peer.sees(member))
            .map(|member| Ok(hive::Member { desk: String::new(), ..self.describe(member)? }))
            .collect()
    }

    fn roster_for(&self, peer: &Peer) -> Result<Vec<Exposed>> {
        Ok(self.exposed_to(peer)?.into_iter().map(Exposed::from).collect())
    }

    pub fn announce(&self, mut peer: Peer, asks: bool) -> Result<()> {
        peer.announced = self.roster_for(&peer)?;
        self.send(&peer.name, &PeerUpdate::Roster { agents: peer.announced.clone(), asks })?;
        self.save_peer(&peer)
    }

    /// Sends the roster to each peer for which it has changed.
    pub fn announce_rosters(&self) -> Result<()> {
        for peer in self.peers()? {
            if self.roster_for(&peer)? != peer.announced {
                self.announce(peer, false)?;
            }
        }
        Ok(())
    }

    pub fn take_roster(&self, node: &str, agents: Vec<Exposed>) -> Result<()> {
        let checked = |agent: Exposed| {
            let roles = agent.roles.iter().filter_map(|role| checked_name(role).ok()).collect();
            Some(Exposed { name: checked_name(&agent.name).ok()?, roles })
        };
        let peer = self.peer(node)?;
        let roster = Some(agents.into_iter().take(MOST_EXPOSED).filter_map(checked).collect());
        if peer.roster == roster { Ok(()) } else { self.save_peer(&Peer { roster, ..peer }) }
    }

    /// A node that has not told of its agents yet is written to on trust.
    pub fn find_remote(&self, sender: &Member, name: &str, node: &str) -> Result<Member> {
        let peer = self.peer(node)?;
        self.check_exposed(sender, &peer)?;
        let Some(roster) = &peer.roster else { return self.remote_member(&checked_name(name)?, node) };
        let names = || choices(roster.iter().map(|agent| format!("{}@{node}", agent.name)));
        let found = roster.iter().find(|agent| fold(&agent.name) == fold(name));
        self.remote_member(
            &found
                .ok_or_else(|| {
                    anyhow!("{node} exposes nobody called \"{}\"; it exposes: {}", one_line(name), names())
                })?
                .name,
            node,
        )
    }

    /// The user decides who is exposed, and so may always write.
    pub fn check_exposed(&self, sender: &Member, peer: &Peer) -> Result<()> {
        let (name, node) = (&sender.name, &peer.name);
        ensure!(
            sender.id == USER || sender.node().is_some() || peer.sees(sender),
            "you are not exposed to {node}; the user can change that with `bullpen peer expose {node} --add {name:?}`"
        );
        Ok(())
    }

    pub fn remote_member(&self, name: &str, node: &str) -> Result<Member> {
        let address = format!("{name}@{node}");
        self.named(&address)?.map_or_else(|| self.add_member(&address, MemberKind::Remote, None), Ok)
    }

    pub fn describe_peers(&self) -> Result<Vec<hive::Peer>> {
        let describe = |Peer { name, server, exposed, .. }| {
            let (scheme, rest) = server.url.split_once("://").unwrap_or_default();
            let url = format!("{scheme}://{}", rest.rsplit('@').next().unwrap_or_default());
            let queued = self
                .value(
                    "SELECT count(*) FROM outbound WHERE node = ? AND record -> 'roster' IS NULL",
                    [&name],
                )?
                .unwrap_or(0);
            Ok(hive::Peer { name, url, exposed: exposed.into_iter().collect(), queued, ..Default::default() })
        };
        self.peers()?.into_iter().map(describe).collect()
    }

    pub fn remote_agents(&self, node: Option<&str>) -> Result<Vec<hive::Member>> {
        let peers = node.map_or_else(|| self.peers(), |node| Ok(vec![self.peer(node)?]))?;
        let addressed = |Peer { name: node, roster, .. }| {
            roster.into_iter().flatten().map(move |agent| hive::Member {
                name: format!("{}@{node}", agent.name),
                roles: agent.roles,
                ..Default::default()
            })
        };
        Ok(peers.into_iter().flat_map(addressed).collect())
    }
}
