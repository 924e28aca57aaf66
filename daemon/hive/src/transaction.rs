//! One transaction. Each file of the hive adds the methods for its own tables.

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;

use anyhow::Result;
use bullpen_base::clock::now_usec;
use bullpen_base::database::Rows;
use bullpen_core::Objective;
use bullpen_core::hive::MemberId;
use bullpen_dbus::Posted;
use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use super::identity::Connections;
use super::people::People;
use crate::Surroundings;

/// What is told once the transaction is on disk.
#[derive(Default)]
pub struct Effects {
    pub mail: HashMap<MemberId, u64>,
    pub posted: Vec<Posted>,
    /// Each session whose focus has changed, with what it works towards now.
    pub objectives: Vec<(String, Objective)>,
    pub has_changed_members: bool,
    /// The pausing or resuming of a room counts too.
    pub has_changed_tasks: bool,
    pub has_outbound: bool,
}

pub struct Transaction<'a> {
    pub database: &'a Connection,
    pub people: &'a People,
    pub connections: &'a Connections,
    pub surroundings: &'a dyn Surroundings,
    pub now_usec: u64,
    effects: RefCell<Effects>,
}

impl<'a> Transaction<'a> {
    pub fn new(
        database: &'a Connection,
        people: &'a People,
        connections: &'a Connections,
        surroundings: &'a dyn Surroundings,
    ) -> Self {
        Self {
            database,
            people,
            connections,
            surroundings,
            now_usec: now_usec(),
            effects: RefCell::default(),
        }
    }

    pub fn effects(&self) -> RefMut<'_, Effects> {
        self.effects.borrow_mut()
    }

    pub fn take_effects(&self) -> Effects {
        self.effects.take()
    }

    /// Returns how many rows it changed.
    pub fn run(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        Ok(self.database.prepare_cached(sql)?.execute(parameters)?)
    }

    /// Returns the new row's id.
    pub fn insert(&self, sql: &str, parameters: impl Params) -> Result<i64> {
        Ok(self.database.prepare_cached(sql)?.insert(parameters)?)
    }

    pub fn value<T: FromSql>(&self, sql: &str, parameters: impl Params) -> Result<Option<T>> {
        Ok(self.database.prepare_cached(sql)?.query_row(parameters, |row| row.get(0)).optional()?)
    }

    pub fn values<T: FromSql>(&self, sql: &str, parameters: impl Params) -> Result<Vec<T>> {
        self.rows(sql, parameters, |row| row.get(0))
    }

    pub fn rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.database.rows(sql, parameters, read)?)
    }

    pub fn statement(&self, sql: &str) -> Result<rusqlite::CachedStatement<'_>> {
        Ok(self.database.prepare_cached(sql)?)
    }

    pub fn setting(&self, key: &str) -> Result<Option<String>> {
        self.value("SELECT value FROM hive_settings WHERE key = ?", [key])
    }

    /// Short, since agents write it again and again.
    pub fn new_room_id(&self) -> Result<String> {
        loop {
            let id = format!("{:08x}", uuid::Uuid::new_v4().as_fields().0);
            if self.value::<bool>("SELECT true FROM rooms WHERE id = ?", [&id])?.is_none() {
                return Ok(id);
            }
        }
    }
}
