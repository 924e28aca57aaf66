//! Applying another node's updates. Nothing in one is trusted, but that it is that node's.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use bullpen_core::hive::{Act, MOST_STEPS, MemberId, Task, TaskState};
use bullpen_core::one_line;
use bullpen_dbus::hive::{EventKind, MemberKind};
use bullpen_dbus::node_name;
use rusqlite::params;

use super::peers::Peer;
use super::update::{Addresses, Bundle, PeerUpdate};
use crate::members::{HIDDEN, Member, checked_name};
use crate::rooms::{Entry, check_size};
use crate::tasks::{Record, Telling};
use crate::transaction::Transaction;

impl Transaction<'_> {
    pub fn take_bundle(&self, node: &str, Bundle { epoch, updates, receipt }: Bundle) -> Result<()> {
        if let Some((ours, number)) = receipt
            && Some(ours) == self.setting("epoch")?
        {
            let number = number.min(i64::MAX.unsigned_abs());
            self.run("DELETE FROM outbound WHERE node = ? AND number <= ?", params![node, number])?;
        }
        let last: Option<u64> =
            self.value("SELECT number FROM inbound WHERE node = ? AND epoch = ?", [node, &epoch])?;
        for (number, update) in updates.into_iter().filter(|(number, _)| Some(*number) > last) {
            self.run(
                "REPLACE INTO inbound VALUES (?,?,?)",
                params![node, epoch, number.min(i64::MAX.unsigned_abs())],
            )?;
            match serde_json::from_str(update.get()) {
                Ok(update) => self.take_update(self.peer(node)?, update)?,
                Err(error) => {
                    tracing::warn!("skipped an update from {node}, which may have a later Bullpen: {error}")
                }
            }
        }
        Ok(())
    }

    /// An update that is refused changes nothing, and its sender is told why.
    fn take_update(&self, peer: Peer, update: PeerUpdate) -> Result<()> {
        let (node, sender, task) = match &update {
            PeerUpdate::Message { from, to, .. } => {
                (peer.name.clone(), Some((from.clone(), to.clone())), None)
            }
            PeerUpdate::Act { from, task, .. } => {
                (peer.name.clone(), Some((from.clone(), HIDDEN.to_owned())), Some(task.clone()))
            }
            PeerUpdate::Task { task, addresses, .. } => {
                let name = |id| {
                    addresses.iter().find(|(own, _)| Some(*own) == id)?.1.split('@').next().map(str::to_owned)
                };
                (peer.name.clone(), name(Some(task.creator)).zip(name(task.assignee)), None)
            }
            _ => (peer.name.clone(), None, None),
        };
        self.run("SAVEPOINT one_update", [])?;
        match self.apply(peer, update) {
            Err(error) if error.is::<rusqlite::Error>() => return Err(error),
            Err(refusal) => {
                self.run("ROLLBACK TO one_update", [])?;
                match sender {
                    Some((to, about)) => self
                        .send(&node, &PeerUpdate::Bounce { to, about, reason: format!("{refusal:#}") })
                        .map(drop)?,
                    None => tracing::warn!("refused an update from {node}: {refusal:#}"),
                }
                // Its copy has gone ahead.
                if let Some(record) = task.and_then(|id| self.shared_task(&node, &id).ok()) {
                    self.share_with(&self.peer(&node)?, &record, &[])?;
                }
            }
            Ok(()) => {}
        }
        self.run("RELEASE one_update", []).map(drop)
    }

    fn apply(&self, peer: Peer, update: PeerUpdate) -> Result<()> {
        let theirs = |name: &str| {
            self.remote_member(
                &if name == HIDDEN { name.to_owned() } else { checked_name(name)? },
                &peer.name,
            )
        };
        match update {
            PeerUpdate::Roster { agents, asks } => {
                self.take_roster(&peer.name, agents)?;
                if asks { self.announce(self.peer(&peer.name)?, false) } else { Ok(()) }
            }
            PeerUpdate::Message { from, to, text } => {
                let (from, to) = (theirs(&from)?, self.exposed(&peer, &to)?);
                check_size(text.len())?;
                self.record(
                    &self.direct_room(from.id, to.id)?,
                    &Entry::new(EventKind::Message, from.id, text),
                    [to.id],
                )
                .map(drop)
            }
            PeerUpdate::Bounce { to, about, reason } => {
                let is_writer = |member: &Member| member.kind == MemberKind::User || peer.sees(member);
                let to = self
                    .local_named(&to)?
                    .filter(is_writer)
                    .context("it bounced what nobody here has sent")?;
                self.note_bounce(to.id, &theirs(&about)?, one_line(&reason))
            }
            PeerUpdate::Act { task, from, mut act, note, addresses } => {
                let (from, record) = (theirs(&from)?, self.shared_task(&peer.name, &task)?);
                if let Act::Propose(steps) = &mut act {
                    let named = |(id, address): &(_, String)| {
                        Ok((*id, self.assignee(&peer, &from, &record.task, address)?))
                    };
                    let is_used =
                        |(id, _): &&(MemberId, _)| steps.iter().any(|step| step.assignees.contains(id));
                    let ids =
                        addresses.iter().filter(is_used).map(named).collect::<Result<HashMap<_, _>>>()?;
                    for step in steps {
                        step.map_members(|id| ids.get(&id).copied().unwrap_or(from.id));
                        step.title = one_line(&step.title);
                    }
                }
                self.act(&from, record, act, note).map(drop).with_context(|| format!("task {task}"))
            }
            PeerUpdate::Task { id, task, tellings, addresses, seen } => {
                ensure!(id.len() == 8 && id.chars().all(|c| c.is_ascii_hexdigit()), "that is no task's id");
                self.take_copy(
                    &peer,
                    format!("{}@{}", id.to_lowercase(), peer.name),
                    task,
                    tellings,
                    &addresses,
                    seen,
                )
            }
        }
    }

    /// The refusal is the same whether or not somebody has that name.
    fn exposed(&self, peer: &Peer, name: &str) -> Result<Member> {
        let found = self.local_named(name)?.filter(|member| peer.sees(member));
        found.with_context(|| {
            format!("{} exposes nobody called \"{}\"", self.node().unwrap_or_default(), one_line(name))
        })
    }

    /// Finds a task of ours of which that node has a copy.
    fn shared_task(&self, node: &str, id: &str) -> Result<Record> {
        let is_theirs = |member: &MemberId| self.name(*member).ends_with(&format!("@{node}"));
        let found = self.tasks_where("id = ?", [id])?.pop();
        let found =
            found.filter(|record| record.home().is_none() && record.task.members().iter().any(is_theirs));
        found.with_context(|| format!("you have no part in a task {}", one_line(id)))
    }

    fn assignee(&self, peer: &Peer, proposer: &Member, task: &Task, address: &str) -> Result<MemberId> {
        match address.split_once('@').context("that is no address")? {
            (name, node) if node != self.node()? => {
                self.find_remote(proposer, name, node).map(|member| member.id)
            }
            (name, _) if name == self.name(task.creator) => Ok(task.creator),
            (name, _) => self.exposed(peer, name).map(|member| member.id),
        }
    }

    fn take_copy(
        &self,
        peer: &Peer,
        id: String,
        task: Task,
        tellings: Vec<Telling>,
        addresses: &Addresses,
        seen: u64,
    ) -> Result<()> {
        let (own, hidden) = (self.node()?, self.remote_member(HIDDEN, &peer.name)?.id);
        let mut ids = HashMap::new();
        for (id, address) in addresses {
            let member = match address.split_once('@').context("that is no address")? {
                (name, node) if node == own => {
                    self.exposed(peer, name).or_else(|_| self.remote_member(HIDDEN, node))?
                }
                (name, node) if node == peer.name && name != HIDDEN => {
                    self.remote_member(&checked_name(name)?, node)?
                }
                (_, node) => self.remote_member(HIDDEN, &node_name(node).map_err(anyhow::Error::msg)?)?,
            };
            ids.insert(*id, member);
        }
        let ours = |id: MemberId| ids.get(&id).map_or(hidden, |member| member.id);
        let is_here = |id: MemberId| ids.values().any(|member| member.id == id && member.node().is_none());
        let mut task = Task { title: one_line(&task.title), ..task.with_members(ours) };
        ensure!(task.steps.len() <= MOST_STEPS && !is_here(task.creator), "that is no task of its node");

        let known = self.tasks_where("id = ?", [&id])?.pop();
        if !task.members().into_iter().any(is_here) {
            ensure!(
                known.is_some() || task.state.is_finished(),
                "{own} exposes nobody who has a part in task {id}"
            );
            task.state = TaskState::Canceled;
        }
        let outline = self.outline(&task);
        let record = match known {
            Some(ahead) if ahead.awaits > seen => ahead,
            known => Record {
                id,
                task,
                awaits: 0,
                created_usec: known.map_or(self.now_usec, |known| known.created_usec),
            },
        };
        self.save_task(&record)?;
        for (entry, tell) in tellings {
            // It may report what a member here has done only if that member has a part in the task.
            let from =
                Some(ours(entry.from)).filter(|from| !is_here(*from) || record.task.members().contains(from));
            let text = if entry.kind == EventKind::Proposed { outline.clone() } else { entry.text };
            let to = entry.to.into_iter().map(ours).collect();
            check_size(text.len())?;
            let entry =
                Entry { to, step: entry.step, ..Entry::new(entry.kind, from.unwrap_or(hidden), text) };
            self.record(
                &record.id,
                &entry,
                std::collections::BTreeSet::from_iter(tell.into_iter().map(ours)),
            )?;
        }
        Ok(())
    }
}
