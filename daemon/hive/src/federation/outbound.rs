//! Writing updates, and handing them to a link.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use bullpen_base::database::Json;
use bullpen_core::hive::{Act, MemberId, Task, USER};
use bullpen_dbus::hive::EventKind;
use rusqlite::params;
use serde_json::value::RawValue;

use super::peers::Peer;
use super::update::{Addresses, Bundle, PeerUpdate};
use crate::members::{HIDDEN, Member};
use crate::rooms::Entry;
use crate::tasks::{Record, Telling};
use crate::transaction::Transaction;

/// A bundle has only its first update if that is larger.
const BUNDLE_BYTES: usize = 128 << 10;
const BUNDLE_UPDATES: usize = 500;
/// For the epoch, the number, the receipt and the brackets.
const WRAPPING_BYTES: usize = 200;

impl Transaction<'_> {
    /// Returns the update's number.
    pub fn send(&self, node: &str, update: &PeerUpdate) -> Result<u64> {
        self.effects().has_outbound = true;
        Ok(self
            .insert("INSERT INTO outbound (node, record) VALUES (?,?)", params![node, Json(update)])?
            .unsigned_abs())
    }

    /// A direct message goes on if its recipient is on another node.
    pub fn forward(&self, from: &Member, to: &Member, entry: &Entry) -> Result<()> {
        let Some((name, node)) = to.name.split_once('@') else { return Ok(()) };
        ensure!(entry.artifacts.is_empty(), "artifacts do not cross nodes; put the text in the content");
        self.find_remote(from, name, node)?;
        let update =
            PeerUpdate::Message { from: from.name.clone(), to: name.to_owned(), text: entry.text.clone() };
        self.send(node, &update).map(drop)
    }

    pub fn ask_home(&self, me: &Member, record: &Record, act: Act, note: String) -> Result<u64> {
        let (task, home) = record.id.split_once('@').context("the task is at home")?;
        let (peer, creator) = (self.peer(home)?, self.name(record.task.creator));
        ensure!(!matches!(act, Act::Assign(_) | Act::Edit(_) | Act::Cancel), "only {creator} may do that");
        ensure!(peer.sees(me), "you are not exposed to {home}, where this task is at home");
        let addresses = self.addresses(&peer, record.task.members(), true)?;
        let is_hidden = |id: &MemberId| {
            addresses.iter().any(|(own, name)| own == id && name.starts_with(&format!("{HIDDEN}@")))
        };
        if let Act::Propose(steps) = &act
            && let Some(hidden) = steps.iter().flat_map(|step| &step.assignees).find(|id| is_hidden(id))
        {
            anyhow::bail!("{} is not exposed to {home}, where this task is at home", self.name(*hidden));
        }
        self.send(
            home,
            &PeerUpdate::Act { task: task.to_owned(), from: me.name.clone(), act, note, addresses },
        )
    }

    /// With each node that has, or has just had, a part in the task.
    pub fn share(&self, record: &Record, before: &Task, tellings: &[Telling]) -> Result<()> {
        let mut members = BTreeSet::from_iter([before.assignee, record.task.assignee].into_iter().flatten());
        members.extend(record.task.members().into_iter().filter(|_| record.task.step > 0));
        let members = members.into_iter().map(|id| self.member(id)).collect::<Result<Vec<_>>>()?;
        let peers = self
            .peers()?
            .into_iter()
            .filter(|peer| members.iter().any(|member| member.node() == Some(&peer.name)));
        peers.into_iter().try_for_each(|peer| self.share_with(&peer, record, tellings))
    }

    pub fn share_with(&self, peer: &Peer, record: &Record, tellings: &[Telling]) -> Result<()> {
        let told =
            tellings.iter().flat_map(|(entry, tell)| tell.iter().chain(&entry.to).chain([&entry.from]));
        let addresses = self.addresses(peer, told.copied().chain(record.task.members()).collect(), false)?;
        // An outline has names, so each node writes its own.
        let unnamed = |(entry, tell): &Telling| {
            let text = if entry.kind == EventKind::Proposed { String::new() } else { entry.text.clone() };
            (Entry { text, ..entry.clone() }, tell.clone())
        };
        let seen = self.value("SELECT number FROM inbound WHERE node = ?", [&peer.name])?.unwrap_or(0);
        let (id, task, tellings) =
            (record.id.clone(), record.task.clone(), tellings.iter().map(unnamed).collect());
        self.send(&peer.name, &PeerUpdate::Task { id, task, tellings, addresses, seen }).map(drop)
    }

    /// Whoever is not exposed to the peer has no name there. Only a proposal names a third node's.
    fn addresses(&self, peer: &Peer, members: BTreeSet<MemberId>, is_proposal: bool) -> Result<Addresses> {
        let own = self.node()?;
        let address = |id| {
            let member = self.member(id)?;
            let address = match member.node() {
                Some(node) if node == peer.name || is_proposal => member.name.clone(),
                Some(node) => format!("{HIDDEN}@{node}"),
                None if peer.sees(&member) || id == USER && !is_proposal => format!("{}@{own}", member.name),
                None => format!("{HIDDEN}@{own}"),
            };
            Ok((id, address))
        };
        members.into_iter().map(address).collect()
    }

    /// The updates after the number `sent`, if any, and a receipt. An update that the server would refuse
    /// is dropped, and the user is told.
    pub fn next_bundle(&self, node: &str, sent: u64, server_bytes: usize) -> Result<Bundle> {
        let mut statement = self
            .statement("SELECT number, record FROM outbound WHERE node = ? AND number > ? ORDER BY number")?;
        let (mut rows, mut updates, mut bytes) =
            (statement.query(params![node, sent])?, Vec::new(), WRAPPING_BYTES);
        while let Some(row) = rows.next()?.filter(|_| updates.len() < BUNDLE_UPDATES) {
            let (number, update): (u64, String) = row.try_into()?;
            if update.len() + WRAPPING_BYTES > server_bytes {
                self.give_up(node, number, &update, server_bytes)?;
                continue;
            }
            bytes += update.len() + 24;
            if bytes > BUNDLE_BYTES.min(server_bytes) && !updates.is_empty() {
                break;
            }
            updates.push((number, RawValue::from_string(update)?));
        }
        let epoch = self.setting("epoch")?.unwrap_or_default();
        let receipt = self
            .rows("SELECT epoch, number FROM inbound WHERE node = ?", [node], |row| row.try_into())?
            .pop();
        Ok(Bundle { epoch, updates, receipt })
    }

    fn give_up(&self, node: &str, number: u64, update: &str, server_bytes: usize) -> Result<()> {
        self.run("DELETE FROM outbound WHERE number = ?", [number])?;
        let (sender, about) = match serde_json::from_str(update)? {
            PeerUpdate::Message { from, to, .. } => (self.named(&from)?, to),
            PeerUpdate::Act { from, .. } => (self.named(&from)?, HIDDEN.to_owned()),
            _ => (None, HIDDEN.to_owned()),
        };
        let reason = format!(
            "the NATS server takes {server_bytes} bytes at most; send less, or raise its max_payload"
        );
        self.note_bounce(sender.map_or(USER, |sender| sender.id), &self.remote_member(&about, node)?, reason)
    }

    pub fn note_bounce(&self, to: MemberId, about: &Member, reason: String) -> Result<()> {
        self.record(
            &self.direct_room(to, about.id)?,
            &Entry::new(EventKind::Undelivered, about.id, reason),
            [to],
        )
        .map(drop)
    }
}
