//! A task that names an OpenSpec task keeps its assignee focused on that, for as long as it is theirs and open.
//! Only someone of this office has a session to focus.

use anyhow::{Result, anyhow};
use bullpen_core::hive::{MemberId, Task};
use bullpen_core::{Focus, Shift};
use bullpen_dbus::Error;
use rusqlite::{Connection, params};

use super::office::Person;
use super::work::Work;
use crate::aim::{self, Aims};
use crate::board::key_of_agent;
use crate::database::{Json, Rows};

/// Makes the stored shifts, those that a killed daemon has left too. Each is harmless the second time.
pub fn make_shifts(database: &Connection, aims: &Aims) -> rusqlite::Result<()> {
    let shifts: Vec<(i64, String, Json<Shift>)> =
        database.rows("SELECT id, session, shift FROM shifts ORDER BY id", [], |row| row.try_into())?;
    for (id, session, Json(shift)) in shifts {
        let outcome = aims.shift(&session, shift);
        // A shift that the disk refused is tried again with the next one.
        let may_work_later = matches!(outcome, Err(Error::Failed(_)));
        aim::warn_of(outcome);
        if may_work_later {
            break;
        }
        database.execute("DELETE FROM shifts WHERE id = ?", [id])?;
    }
    Ok(())
}

impl Work<'_> {
    /// The shifts are made once the transaction is on disk.
    pub fn shift_focus(&self, before: &Task, after: &Task) -> Result<()> {
        let holder = |task: &Task| task.assignee.filter(|_| !task.state.is_finished());
        let Some((change, task)) = after.openspec.clone().filter(|_| holder(before) != holder(after)) else {
            return Ok(());
        };
        if let Some((person, _)) = self.in_office(holder(before))? {
            let old = Focus { change: change.clone(), task: task.clone(), ..Focus::default() };
            let live = person.sessions.iter().map(|session| session.id.clone());
            for key in live.chain(person.dormant_key()) {
                self.note_shift(&key, &Shift::Release(old.clone()))?;
            }
        }
        if let Some((person, pid)) = self.in_office(holder(after))?
            && let Some((key, folder)) = person
                .listener(pid)
                .map(|session| (session.id.clone(), &*session.cwd))
                .or_else(|| Some((person.dormant_key()?, person.folder())))
        {
            let shift = self.aims.find_task(folder, &change, &task).map(Shift::SetFocus);
            let checked = shift.and_then(|shift| self.aims.after(&key, shift.clone()).map(|_| shift));
            let shift =
                checked.map_err(|error| anyhow!("{} cannot take it: {}", person.name, error.message()))?;
            self.note_shift(&key, &shift)?;
        }
        Ok(())
    }

    pub fn note_shift(&self, session: &str, shift: &Shift) -> Result<()> {
        self.effects().has_shifts = true;
        self.run("INSERT INTO shifts (session, shift) VALUES (?,?)", params![session, Json(shift)]).map(drop)
    }

    /// Where its assignee works, or else its creator.
    pub fn folder_of(&self, task: &Task) -> String {
        let person =
            [task.assignee, Some(task.creator)].into_iter().find_map(|member| self.in_office(member).ok()?);
        person.map_or("", |(person, _)| person.folder()).to_owned()
    }

    /// With the process that last spoke for the member.
    fn in_office(&self, member: Option<MemberId>) -> Result<Option<(&Person, u32)>> {
        let member = member.map(|id| self.member(id)).transpose()?;
        Ok(member.and_then(|member| Some((self.office.person(member.persona.as_deref())?, member.pid))))
    }
}

impl Person {
    fn folder(&self) -> &str {
        let own = self.agent.as_ref().map(|agent| &agent.cwd);
        own.or(self.sessions.last().map(|session| &session.cwd)).map_or("", |folder| folder)
    }

    /// Of the conversation that mail would wake.
    fn dormant_key(&self) -> Option<String> {
        let agent = self.agent.as_ref()?;
        Some(if agent.conversation.is_empty() { key_of_agent(&agent.id) } else { agent.conversation.clone() })
    }
}
