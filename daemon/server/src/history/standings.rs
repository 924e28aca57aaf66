//! The tables of the attention queue, of the accounts' limits, and of what `notify_command` has had.

use std::collections::BTreeSet;

use bullpen_base::database::{Json, Rows};
use bullpen_core::{AttentionQueue, Entry, Meter, SessionId, Time};
use bullpen_dbus::LimitWindow;
use rusqlite::params;

use super::{History, Tables};

impl History {
    pub fn set_attention(&self, session: String, entry: Option<Entry>) {
        self.write(move |transaction| {
            match entry {
                Some(entry) => transaction
                    .prepare_cached("REPLACE INTO attention VALUES (?,?)")?
                    .execute(params![session, Json(entry)])?,
                None => transaction.execute("DELETE FROM attention WHERE session = ?", [session])?,
            };
            Ok(())
        });
    }

    pub fn set_limit(&self, (account, window): (String, LimitWindow), meter: Meter) {
        let sql = "REPLACE INTO limits VALUES (?,?,?)";
        self.write(move |transaction| {
            transaction.execute(sql, params![account, window.as_str(), Json(meter)]).map(drop)
        });
    }

    pub fn set_forwarded(&self, keys: BTreeSet<String>) {
        self.write(move |transaction| {
            transaction.execute("DELETE FROM forwarded", [])?;
            keys.iter()
                .try_for_each(|key| transaction.execute("INSERT INTO forwarded VALUES (?)", [key]).map(drop))
        });
    }
}

impl Tables {
    pub fn attention(&self) -> rusqlite::Result<AttentionQueue> {
        let epoch = self.connection.query_row("SELECT millis FROM attention_epoch", [], |row| row.get(0))?;
        let entries = self.connection.rows("SELECT session, record FROM attention", [], |row| {
            let Json(entry) = row.get(1)?;
            Ok(SessionId::new(row.get_ref(0)?.as_str()?).map(|id| (id, entry)))
        })?;
        Ok(AttentionQueue::new(Time(epoch), entries.into_iter().flatten()))
    }

    pub fn limits(&self) -> rusqlite::Result<Vec<((String, LimitWindow), Meter)>> {
        self.connection.rows("SELECT account, window, record FROM limits", [], |row| {
            let Json(meter) = row.get(2)?;
            Ok(((row.get(0)?, LimitWindow::from_name(row.get_ref(1)?.as_str()?)), meter))
        })
    }

    pub fn forwarded(&self) -> rusqlite::Result<Vec<String>> {
        self.connection.rows("SELECT key FROM forwarded", [], |row| row.get(0))
    }
}
