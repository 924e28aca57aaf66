//! What the user does to the hive as a whole.

use anyhow::{Context, ensure};
use bullpen_base::id::new_token;
use bullpen_core::choices;
use bullpen_core::hive::{Act, USER};
use bullpen_dbus::{Error, HiveStatus};
use rusqlite::params;

use super::members::checked_name;
use super::{Hive, Speaker};

impl Hive {
    pub async fn status(&self) -> Result<HiveStatus, Error> {
        self.transact(|transaction| {
            let count = |source: &str| {
                anyhow::Ok(transaction.value(&format!("SELECT count(*) FROM {source}"), [])?.unwrap_or(0))
            };
            Ok(HiveStatus {
                node: transaction.node()?,
                agents: transaction.local_members()?.iter().filter(|member| member.id != USER).count() as u32,
                teams: count("rooms WHERE kind = 'team'")?,
                open_tasks: count("tasks WHERE is_open = true")?,
                unread: transaction.unread_count(USER)?,
                paused: transaction.values("SELECT id FROM rooms WHERE paused", [])?,
                peers: count("peers")?,
                url: String::new(),
            })
        })
        .await
    }

    pub async fn token(&self, speaker: Speaker, name: String) -> Result<String, Error> {
        self.transact(move |transaction| {
            let member = match speaker {
                Speaker::User => transaction.client_named(&checked_name(&name)?)?,
                _ => transaction.start(&speaker, Some(&*name).filter(|name| !name.is_empty()), None)?,
            };
            let token = member.token.map_or_else(new_token, Ok)?;
            transaction.run(
                "UPDATE members SET token = ?, has_joined = true WHERE id = ?",
                params![token, member.id],
            )?;
            transaction.seat(bullpen_dbus::hive::LOBBY, &transaction.member(member.id)?)?;
            transaction.unbind(member.id).map(|()| token)
        })
        .await
    }

    pub async fn resume(&self, query: String) -> Result<(), Error> {
        self.transact(move |transaction| {
            transaction.resume(&transaction.find_room(&transaction.member(USER)?, &query)?.id)
        })
        .await
    }

    pub async fn remove(&self, name: String) -> Result<(), Error> {
        self.transact(move |transaction| {
            let names = || transaction.local_members().into_iter().flatten().map(|member| member.name);
            let member = transaction.local_named(&name)?;
            let member = member.with_context(|| {
                format!("nobody is called \"{name}\"; the members are: {}", choices(names()))
            })?;
            ensure!(member.id != USER, "the user cannot be removed");
            let tasks =
                transaction.open_tasks()?.into_iter().filter(|open| open.task.members().contains(&member.id));
            let tasks = Vec::from_iter(tasks.map(|open| open.id));
            ensure!(
                tasks.is_empty(),
                "{} has open tasks: {}; `bullpen hive cancel ID` ends one",
                member.name,
                choices(tasks)
            );
            transaction.retire(member.id)
        })
        .await
    }

    /// A seq is never used again, so every cursor stays right.
    pub async fn clear(&self) -> Result<(), Error> {
        self.transact(|transaction| {
            // So that their copies on other nodes end too.
            for record in transaction.open_tasks()?.into_iter().filter(|record| record.home().is_none()) {
                transaction.act(
                    &transaction.member(USER)?,
                    record,
                    Act::Cancel,
                    "The hive was cleared.".to_owned(),
                )?;
            }
            let rooms = ["rooms WHERE id != 'lobby'", "seats WHERE room != 'lobby'"];
            for rows in ["events", "mail", "artifacts", "tasks", "leases", "calls"].into_iter().chain(rooms) {
                transaction.run(&format!("DELETE FROM {rows}"), [])?;
            }
            transaction.run("UPDATE members SET push = NULL", [])?;
            transaction.run("UPDATE rooms SET latest = 0", [])?;
            transaction.resume(bullpen_dbus::hive::LOBBY)
        })
        .await
    }
}
