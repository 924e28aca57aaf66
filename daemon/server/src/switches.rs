//! Which kinds of desktop notification the user has switched off.

use bullpen_base::database::{Database, Rows};
use bullpen_dbus::{Error, Object, Privacy, Switches};
use rusqlite::Connection;

use crate::live_state::LiveState;

const KINDS: [&str; 4] = ["waits", "errors", "finished", "details"];

#[derive(Clone)]
pub struct NotificationSwitches {
    database: Database,
    live_state: LiveState,
}

impl NotificationSwitches {
    pub fn open(database: Database, live_state: LiveState) -> rusqlite::Result<Self> {
        show_privacy(&database.lock(), &live_state)?;
        Ok(Self { database, live_state })
    }

    pub async fn get(&self) -> Result<Switches, Error> {
        self.database.run(read).await
    }

    pub async fn set(&self, kind: String, on: bool) -> Result<(), Error> {
        if !KINDS.contains(&&*kind) {
            return Err(Error::InvalidArgument(format!("\"{kind}\" is not one of {}", KINDS.join(", "))));
        }
        let sql = if on { "DELETE FROM silenced WHERE kind = ?" } else { "REPLACE INTO silenced VALUES (?)" };
        let live_state = self.live_state.clone();
        let change = move |database: &Connection| {
            database.execute(sql, [kind])?;
            show_privacy(database, &live_state)
        };
        self.database.run(change).await
    }
}

fn read(database: &Connection) -> rusqlite::Result<Switches> {
    let silenced: Vec<String> = database.rows("SELECT kind FROM silenced", [], |row| row.get(0))?;
    let [waits, errors, finished, details] = KINDS.map(|kind| silenced.iter().all(|off| off != kind));
    Ok(Switches { waits, errors, finished, details })
}

fn show_privacy(database: &Connection, live_state: &LiveState) -> rusqlite::Result<()> {
    live_state.show(Object::Privacy(Privacy { on: !read(database)?.details }));
    Ok(())
}
