//! Which folders are one project, and which sessions are one conversation.

use std::collections::HashMap;

use bullpen_base::database::Rows;
use bullpen_base::repository;

use super::Ledger;

/// The session under which each conversation went on, by its earlier id.
#[derive(Clone, Default)]
pub struct Continuations(HashMap<String, String>);

impl Continuations {
    /// The id that the conversation has now.
    pub fn latest<'a>(&'a self, session: &'a str) -> &'a str {
        // The count ends the search if the files name a ring.
        (0..self.0.len())
            .try_fold(session, |id, _| self.0.get(id).map(String::as_str).ok_or(id))
            .unwrap_or_else(|id| id)
    }

    /// Whether this session's conversation has had another id.
    pub fn has(&self, session: &str) -> bool {
        self.0.iter().any(|(old, next)| old == session || next == session)
    }

    /// Every id of this conversation, the latest first.
    pub fn chain(&self, session: &str) -> Vec<String> {
        let before = |id: &String| self.0.iter().find(|(_, next)| *next == id).map(|(old, _)| old.clone());
        std::iter::successors(Some(self.latest(session).to_owned()), before).take(self.0.len() + 1).collect()
    }
}

impl Ledger {
    pub fn continuations(&self) -> rusqlite::Result<Continuations> {
        let rows = self.database.rows("SELECT session, next FROM continuations", [], |row| row.try_into())?;
        Ok(Continuations(HashMap::from_iter(rows)))
    }

    /// The project of each folder in which a transcript began.
    pub fn projects(&self) -> rusqlite::Result<HashMap<String, String>> {
        // These have just been read, or are from format 1 and have lost their transcripts.
        let sql = "SELECT DISTINCT cwd FROM files WHERE cwd != '' AND cwd NOT IN (SELECT cwd FROM projects)";
        for cwd in self.database.rows(sql, [], |row| row.get::<_, String>(0))? {
            self.note_project(&cwd)?;
        }
        self.database
            .rows("SELECT cwd, project FROM projects", [], |row| row.try_into())
            .map(HashMap::from_iter)
    }

    /// What was found while the folder was there holds once it has gone.
    pub(super) fn note_project(&self, cwd: &str) -> rusqlite::Result<()> {
        if self.database.prepare_cached("SELECT 1 FROM projects WHERE cwd = ?")?.exists([cwd])? {
            return Ok(());
        }
        let mut add = self.database.prepare_cached("INSERT INTO projects VALUES (?,?)")?;
        add.execute([cwd, &repository::project_of(cwd)]).map(drop)
    }
}
