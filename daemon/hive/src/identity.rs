//! Whom a call speaks for. It guards against mistakes: whoever can reach the daemon is the user's own
//! program.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bullpen_base::database::Json;
use bullpen_base::process;
use bullpen_core::hive::{MemberId, USER};
use bullpen_dbus::Session;
use bullpen_dbus::hive::{LOBBY, MemberKind};
use parking_lot::Mutex;
use rusqlite::params;

use super::members::{Member, checked_name, fold};
use super::people::folder_of;
use super::transaction::Transaction;

/// An HTTP client that keeps no stream open holds its name for this long after each call.
const SILENCE: Duration = Duration::from_mins(1);
const MOST_ROLES: usize = 20;

#[derive(Clone)]
pub enum Speaker {
    User,
    /// The process of a session, from which the caller descends.
    Session(u32),
    /// The id of a session, which may have no process of its own.
    Conversation(String),
    /// It has that member's token.
    Bearer(MemberId),
    /// With the pid of its `bullpen mcp`, or 0 over HTTP.
    Connection {
        id: String,
        pid: u32,
    },
}

#[derive(Default)]
struct Presence {
    /// Streams that are open, and calls that wait.
    holds: u32,
    last_call: Option<Instant>,
}

/// Who is there over HTTP, and who waits for mail.
#[derive(Clone, Default)]
pub struct Connections(Arc<Mutex<HashMap<String, Presence>>>);

/// Counts until it is dropped.
pub struct Hold(Connections, String);

impl Speaker {
    /// Its key in [`Connections`].
    pub(super) fn presence(&self) -> Option<String> {
        match self {
            Self::Bearer(member) => Some(format!("bearer {member}")),
            Self::Connection { id, pid: 0 } => Some(id.clone()),
            _ => None,
        }
    }
}

impl Connections {
    pub fn note_call(&self, key: String) {
        let mut all = self.0.lock();
        all.retain(|_, presence| presence.is_present());
        all.entry(key).or_default().last_call = Some(Instant::now());
    }

    pub fn hold(&self, key: String) -> Hold {
        self.0.lock().entry(key.clone()).or_default().holds += 1;
        Hold(self.clone(), key)
    }

    pub fn is_present(&self, key: &str) -> bool {
        self.0.lock().get(key).is_some_and(Presence::is_present)
    }
}

impl Presence {
    fn is_present(&self) -> bool {
        self.holds > 0 || self.last_call.is_some_and(|call| call.elapsed() < SILENCE)
    }
}

impl Drop for Hold {
    /// A client that closes its stream has gone, unless it calls again.
    fn drop(&mut self) {
        let mut all = self.0.0.lock();
        all.entry(self.1.clone()).and_modify(|presence| presence.holds -= 1);
        if all.get(&self.1).is_some_and(|presence| presence.holds == 0) {
            all.remove(&self.1);
        }
    }
}

impl Transaction<'_> {
    pub fn bound_to(&self, speaker: &Speaker) -> Result<Option<Member>> {
        let mut found = match speaker {
            Speaker::User => self.members_where("id = ?", [USER])?,
            Speaker::Bearer(member) => self.members_where("id = ? AND folded NOT NULL", [member])?,
            Speaker::Connection { id, .. } => {
                self.members_where("id = (SELECT member FROM bindings WHERE connection = ?)", [id])?
            }
            Speaker::Session(_) | Speaker::Conversation(_) => {
                let (person, _) = self
                    .people
                    .of_speaker(speaker)
                    .context("this session is not in the office; try again")?;
                self.members_where("persona = ?", [&person.persona])?
            }
        };
        Ok(found.pop())
    }

    /// Its first call takes it into the lobby.
    pub fn speaking(&self, speaker: &Speaker) -> Result<Member> {
        let member = self.bound_to(speaker)?.context("you have no name yet: call hive_start with one")?;
        if let Some((_, Session { pid, .. })) = self.people.of_speaker(speaker)
            && *pid != member.pid
        {
            self.run("UPDATE members SET pid = ? WHERE id = ?", params![pid, member.id])?;
        }
        if !member.has_joined {
            self.run("UPDATE members SET has_joined = true WHERE id = ?", [member.id])?;
            self.effects().has_changed_members = true;
            self.seat(LOBBY, &member)?;
        }
        Ok(member)
    }

    pub fn is_connected(&self, member: MemberId) -> Result<bool> {
        let bindings: Vec<(String, u32)> =
            self.rows("SELECT connection, pid FROM bindings WHERE member = ?", [member], |row| {
                row.try_into()
            })?;
        let is_there = |(connection, pid): &(String, u32)| match pid {
            0 => self.connections.is_present(connection),
            pid => process::is_running(*pid, None),
        };
        let has_bearer =
            Speaker::Bearer(member).presence().is_some_and(|key| self.connections.is_present(&key));
        Ok(has_bearer || bindings.iter().any(is_there))
    }

    pub fn start(&self, speaker: &Speaker, name: Option<&str>, roles: Option<Vec<String>>) -> Result<Member> {
        match (self.bound_to(speaker)?, name.map(checked_name).transpose()?, speaker) {
            (None, name, Speaker::Connection { id, pid }) => {
                self.bind(id, *pid, &name.context("give a name")?)?
            }
            (Some(me), Some(name), Speaker::Session(_) | Speaker::Conversation(_))
                if me.kind == MemberKind::Freelancer =>
            {
                self.choose_name(&me, &name)?
            }
            (Some(me), Some(name), _) if me.kind != MemberKind::Agent => {
                ensure!(
                    fold(&name) == fold(&me.name),
                    "you are {}, and cannot start as someone else",
                    me.name
                )
            }
            // An agent keeps the name that the user gave it, which the result tells.
            _ => {}
        }
        let me = self.speaking(speaker)?;
        if let Some(roles) = roles {
            ensure!(roles.len() <= MOST_ROLES, "a member has {MOST_ROLES} roles at most");
            let roles = roles.iter().map(|role| checked_name(&fold(role))).collect::<Result<Vec<_>>>()?;
            self.run("UPDATE members SET roles = ? WHERE id = ?", params![Json(roles), me.id])?;
            self.effects().has_changed_members = true;
        }
        self.member(me.id)
    }

    fn bind(&self, connection: &str, pid: u32, name: &str) -> Result<()> {
        let member = self.client_named(name)?;
        ensure!(
            member.token.is_none(),
            "{name} speaks only with its own token; use that, or choose another name"
        );
        ensure!(!self.is_connected(member.id)?, "{name} is connected already; choose another name");
        self.unbind(member.id)?;
        self.run("INSERT INTO bindings VALUES (?,?,?)", params![connection, member.id, pid]).map(drop)
    }

    pub fn unbind(&self, member: MemberId) -> Result<()> {
        self.effects().has_changed_members = true;
        self.run("DELETE FROM bindings WHERE member = ?", [member]).map(drop)
    }

    /// A new one, if the name is free.
    pub fn client_named(&self, name: &str) -> Result<Member> {
        match self.named(name)? {
            Some(member) if member.kind == MemberKind::Client => Ok(member),
            _ if self.make_room_for(name, None)? == name => self.add_member(name, MemberKind::Client, None),
            _ => bail!("the name {name} is taken by someone in the office; choose another"),
        }
    }

    /// Sessions of one folder are numbered in the order of opening. So one may take over the member
    /// that another had yesterday, unless that has spoken since it opened.
    fn choose_name(&self, me: &Member, name: &str) -> Result<()> {
        let folder = |member: &Member| member.persona.as_deref().map(|persona| folder_of(persona).to_owned());
        let is_left = |other: &Member| {
            other.id != me.id
                && other.has_chosen_name
                && folder(other).is_some_and(|theirs| Some(theirs) == folder(me))
                && self.people.of_speaker(&Speaker::Session(other.pid)).is_none()
        };
        if let Some(other) = self.named(name)?.filter(is_left) {
            for (member, persona) in [(me.id, &None), (other.id, &me.persona), (me.id, &other.persona)] {
                self.run("UPDATE members SET persona = ?, pid = 0 WHERE id = ?", params![persona, member])?;
            }
            self.effects().has_changed_members = true;
            return Ok(());
        }
        ensure!(
            self.make_room_for(name, Some(me.id))? == name,
            "the name {name} is taken, and you are {}",
            me.name
        );
        self.run("UPDATE members SET has_chosen_name = true WHERE id = ?", [me.id])?;
        self.rename(me.id, name)
    }
}
