//! Rooms, and the events in them.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use bullpen_base::database::Json;
use bullpen_core::hive::{MOST_TURNS, MemberId, Pace, USER, WINDOW_MINUTES};
use bullpen_core::{Time, choices, one_line};
use bullpen_dbus::Posted;
use bullpen_dbus::hive::{self, EventKind, Events, MAX_TEXT_BYTES, RoomKind};
use rusqlite::{Params, params};
use serde::{Deserialize, Serialize};

use super::members::{Member, checked_name, fold};
use super::transaction::Transaction;

/// A page ends after the event that takes its text past this.
const PAGE_BYTES: usize = 64 << 10;
const MOST_ARTIFACTS: usize = 20;

pub struct Room {
    pub id: String,
    pub kind: RoomKind,
    name: String,
    pub latest: u64,
    pace: Pace,
    pub paused: u64,
}

/// An event as it is stored.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Entry {
    pub kind: EventKind,
    pub from: MemberId,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub to: BTreeSet<MemberId>,
    pub step: usize,
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Artifact {
    name: String,
    content: String,
}

impl Entry {
    pub fn new(kind: EventKind, from: MemberId, text: impl Into<String>) -> Self {
        Self { kind, from, text: text.into(), ..Self::default() }
    }
}

pub fn check_size(bytes: usize) -> Result<()> {
    ensure!(
        bytes <= MAX_TEXT_BYTES,
        "this has {bytes} bytes, and the limit is 1 MiB ({MAX_TEXT_BYTES}); save it as a file, and send the path"
    );
    Ok(())
}

impl Transaction<'_> {
    pub fn rooms_where(&self, filter: &str, parameters: impl Params) -> Result<Vec<Room>> {
        self.rows(
            &format!("SELECT id, kind, name, latest, pace, paused FROM rooms WHERE {filter}"),
            parameters,
            |row| {
                let (id, kind, name, latest, pace, paused): (_, String, _, _, Option<Json<Pace>>, _) =
                    row.try_into()?;
                Ok(Room {
                    id,
                    kind: RoomKind::from_name(&kind),
                    name,
                    latest,
                    pace: pace.map(|Json(pace)| pace).unwrap_or_default(),
                    paused,
                })
            },
        )
    }

    pub fn room(&self, id: &str) -> Result<Room> {
        self.rooms_where("id = ?", [id])?.pop().context("there is no such room")
    }

    /// Returns whether it is new.
    pub fn open_room(&self, id: &str, kind: RoomKind, name: &str) -> Result<bool> {
        let sql = "INSERT INTO rooms (id, kind, name, folded) VALUES (?,?,?,?) ON CONFLICT (id) DO NOTHING";
        Ok(self.run(sql, params![id, kind.as_str(), name, (kind == RoomKind::Team).then(|| fold(name))])? > 0)
    }

    /// Latest first. The user watches all of them.
    pub fn rooms_of(&self, member: MemberId) -> Result<Vec<Room>> {
        let is_seated = "EXISTS (SELECT * FROM seats WHERE room = id AND member = ?1)";
        self.rooms_where(
            &format!("kind != 'task' AND (?1 = {USER} OR {is_seated}) ORDER BY latest DESC"),
            [member],
        )
    }

    /// By its id or its name. A member's name stands for the direct messages with them.
    pub fn find_room(&self, me: &Member, query: &str) -> Result<Room> {
        let folded = fold(query.trim().trim_start_matches('#'));
        let direct = self.named(&folded)?.map(|other| direct_id(me.id, other.id));
        let filter = "id = ?1 OR folded = ?1 OR id = ?2 ORDER BY id IS ?2 DESC";
        if let Some(room) = self.rooms_where(filter, params![folded, direct])?.pop() {
            return Ok(room);
        }
        let rooms = self.rooms_where("kind IN ('lobby', 'team')", [])?.into_iter().map(|room| room.name);
        bail!("there is no room \"{}\"; the rooms are: {}", one_line(query), choices(rooms))
    }

    pub fn entered_room(&self, me: &Member, query: &str) -> Result<Room> {
        let room = self.find_room(me, query)?;
        match room.kind {
            RoomKind::Task => bail!("{} is a task; hive_check shows its history", room.id),
            _ if me.id == USER || self.seated(&room.id)?.contains(&me.id) => Ok(room),
            RoomKind::Team => bail!("you are not a member of {}; hive_team_join makes you one", room.name),
            _ => bail!("you are not a member of {}; hive_room_list shows your rooms", room.id),
        }
    }

    pub fn seated(&self, room: &str) -> Result<BTreeSet<MemberId>> {
        let mut seated = BTreeSet::from_iter(self.values("SELECT member FROM seats WHERE room = ?", [room])?);
        // Whoever is in the office is there before their first call.
        if room == hive::LOBBY {
            seated.extend(
                self.local_members()?.iter().filter(|member| !member.has_joined).map(|member| member.id),
            );
        }
        Ok(seated)
    }

    pub fn seat(&self, room: &str, member: &Member) -> Result<()> {
        if self.run("INSERT OR IGNORE INTO seats VALUES (?,?)", params![room, member.id])? > 0 {
            self.record(room, &Entry::new(EventKind::Joined, member.id, ""), [])?;
        }
        Ok(())
    }

    pub fn unseat(&self, room: &str, member: &Member) -> Result<()> {
        if self.run("DELETE FROM seats WHERE room = ? AND member = ?", params![room, member.id])? > 0 {
            self.record(room, &Entry::new(EventKind::Left, member.id, ""), [])?;
        }
        Ok(())
    }

    pub fn create_team(&self, me: &Member, name: &str) -> Result<Room> {
        let (name, id) = (checked_name(name.trim().trim_start_matches('#'))?, self.new_room_id()?);
        let is_free = self.rooms_where("folded = ?", [fold(&name)])?.is_empty();
        ensure!(is_free, "there is a room {name} already; hive_team_join joins it");
        self.open_room(&id, RoomKind::Team, &name)?;
        self.seat(&id, me)?;
        self.room(&id)
    }

    pub fn find_team(&self, me: &Member, query: &str) -> Result<Room> {
        let room = self.find_room(me, query)?;
        ensure!(
            matches!(room.kind, RoomKind::Team | RoomKind::Lobby),
            "{} is not a team; hive_team_list lists those",
            room.id
        );
        Ok(room)
    }

    pub fn direct_room(&self, one: MemberId, other: MemberId) -> Result<String> {
        let id = direct_id(one, other);
        if self.open_room(&id, RoomKind::Direct, "")? {
            self.run("INSERT OR IGNORE INTO seats VALUES (?1, ?2), (?1, ?3)", params![id, one, other])?;
        }
        Ok(id)
    }

    pub fn room_name(&self, room: &Room) -> Result<String> {
        Ok(if room.kind == RoomKind::Direct {
            self.names(&self.seated(&room.id)?).join(" and ")
        } else {
            room.name.clone()
        })
    }

    pub fn describe_room(&self, room: &Room) -> Result<hive::Room> {
        Ok(hive::Room {
            id: room.id.clone(),
            name: self.room_name(room)?,
            kind: room.kind,
            members: self.names(&self.seated(&room.id)?),
            latest: room.latest,
            paused: room.paused > 0,
            artifacts: self.values("SELECT name FROM artifacts WHERE room = ? ORDER BY name", [&room.id])?,
        })
    }

    pub fn artifact(&self, room: &Room, name: &str) -> Result<String> {
        match self
            .value("SELECT content FROM artifacts WHERE room = ? AND name = ?", [&room.id, &one_line(name)])?
        {
            Some(content) => Ok(content),
            None => bail!(
                "there is no such artifact; this room has: {}",
                choices(self.describe_room(room)?.artifacts)
            ),
        }
    }

    /// A session that waits for its mail needs no push, so only a refusal ends its part in a loop.
    pub fn check_unpaused(&self, me: &Member, room: &Room) -> Result<()> {
        ensure!(
            room.paused == 0 || me.persona.is_none(),
            "this is paused, after {MOST_TURNS} turns within {WINDOW_MINUTES} minutes, until the user resumes it; \
             do not try again"
        );
        Ok(())
    }

    pub fn post(&self, me: &Member, room: &Room, text: String, artifacts: Vec<Artifact>) -> Result<u64> {
        ensure!(!text.trim().is_empty() || !artifacts.is_empty(), "the content is empty");
        ensure!(artifacts.len() <= MOST_ARTIFACTS, "a post has {MOST_ARTIFACTS} artifacts at most");
        check_size(artifacts.iter().fold(text.len(), |bytes, artifact| bytes + artifact.content.len()))?;
        self.check_unpaused(me, room)?;
        // The user may write anywhere, and then hears the answers.
        if me.id == USER && room.kind == RoomKind::Team {
            self.seat(&room.id, me)?;
        }
        let mut entry = Entry::new(EventKind::Message, me.id, text);
        for Artifact { name, content } in artifacts {
            ensure!(!one_line(&name).is_empty(), "an artifact needs a name");
            self.run("REPLACE INTO artifacts VALUES (?,?,?)", [&room.id, &one_line(&name), &content])?;
            entry.artifacts.push(one_line(&name));
        }
        let mut others = self.seated(&room.id)?;
        // A note to oneself has nobody else to go to.
        if room.id != direct_id(me.id, me.id) {
            others.remove(&me.id);
        }
        if room.kind == RoomKind::Direct {
            for other in &others {
                self.forward(me, &self.member(*other)?, &entry)?;
            }
        }
        self.record(&room.id, &entry, others)
    }

    /// Adds an event, and mails it to those of `tell` who are on this node. Returns its seq.
    pub fn record(&self, room: &str, entry: &Entry, tell: impl IntoIterator<Item = MemberId>) -> Result<u64> {
        let sql = "INSERT INTO events (time_usec, room, entry) VALUES (?,?,?)";
        let seq = self.insert(sql, params![self.now_usec, room, Json(entry)])?.unsigned_abs();
        let Room { mut pace, paused: was_paused, .. } = self.room(room)?;
        if !matches!(entry.kind, EventKind::Joined | EventKind::Left | EventKind::Undelivered) {
            pace.note(entry.from, Time(self.now_usec / 1000));
        }
        let paused = match (pace.is_paused(), was_paused) {
            (false, _) => 0,
            (true, 0) => seq,
            (true, since) => since,
        };
        let sql = "UPDATE rooms SET latest = ?1, pace = ?2, paused = ?3, stays_paused = stays_paused AND ?3 WHERE id = ?4";
        self.run(sql, params![seq, Json(pace), paused, room])?;
        self.effects().has_changed_tasks |= paused != was_paused;

        let sender = self.member(entry.from)?.persona.unwrap_or_default();
        let mut posted = Posted { seq, room: room.to_owned(), sender, recipients: Vec::new() };
        for member in tell {
            let member = self.member(member)?;
            if member.node().is_none() {
                self.run("INSERT INTO mail VALUES (?,?)", params![member.id, seq])?;
                self.effects().mail.insert(member.id, seq);
            }
            posted.recipients.push(member.persona.unwrap_or_default());
        }
        self.effects().posted.push(posted);
        Ok(seq)
    }

    pub fn resume(&self, room: &str) -> Result<()> {
        self.effects().has_changed_tasks = true;
        self.run("UPDATE rooms SET pace = NULL, paused = 0, stays_paused = false WHERE id = ?", [room])
            .map(drop)
    }

    /// Oldest first: those after a seq, or else the last before one.
    pub fn history(
        &self,
        room: &str,
        after: Option<u64>,
        before: Option<u64>,
        limit: usize,
    ) -> Result<Events> {
        let order = if after.is_some() { "ASC" } else { "DESC" };
        let source = format!("events WHERE room = ? AND seq > ? AND seq < ? ORDER BY seq {order}");
        let range =
            [after.unwrap_or(0), before.unwrap_or(u64::MAX)].map(|seq| seq.min(i64::MAX.unsigned_abs()));
        let (page, more) = self.page(&source, params![room, range[0], range[1]], limit)?;
        let mut events = Vec::from_iter(page.into_iter().map(|(_, event)| event));
        events.sort_by_key(|event| event.seq);
        Ok(Events { events, more })
    }

    /// Each event with its room's id, and whether there are more.
    pub fn page(
        &self,
        source: &str,
        parameters: impl Params,
        limit: usize,
    ) -> Result<(Vec<(String, hive::Event)>, bool)> {
        let mut statement = self.statement(&format!("SELECT seq, time_usec, room, entry FROM {source}"))?;
        let (mut rows, mut page, mut bytes) = (statement.query(parameters)?, Vec::new(), 0);
        while let Some(row) = rows.next()? {
            if page.len() >= limit || bytes >= PAGE_BYTES {
                return Ok((page, true));
            }
            let (seq, usec, room, Json(entry)): (_, i64, _, Json<Entry>) = row.try_into()?;
            let Entry { kind, from, to, step, text: content, artifacts } = entry;
            let time = jiff::Timestamp::from_second(usec / 1_000_000)?.to_string();
            let (from, to) = (self.name(from), self.names(&to));
            bytes += content.len();
            page.push((
                room,
                hive::Event { seq, time, kind, from, to, step, content, artifacts, ..Default::default() },
            ));
        }
        Ok((page, false))
    }
}

fn direct_id(one: MemberId, other: MemberId) -> String {
    format!("dm-{}-{}", one.min(other), one.max(other))
}
