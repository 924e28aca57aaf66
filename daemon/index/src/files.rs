//! How far an index has read each transcript, in the table `files`:
//! `id, path, session, run, length, changed, offset, seam`.

use bullpen_base::compressed::is_compressed;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use bullpen_agent::transcript::{Bookmark, Transcript};
use bullpen_core::{RunId, SessionId};
use rusqlite::{Connection, OptionalExtension, params};

/// A transcript with something unread.
pub struct File {
    pub id: i64,
    pub transcript: Transcript,
    /// From before the reading, so that whatever is written during it counts as a change.
    pub metadata: Metadata,
    pub bookmark: Bookmark,
}

impl File {
    /// `None` if it has not changed since it was read to its end.
    pub fn if_unread(
        database: &Connection,
        transcript: Transcript,
        metadata: Metadata,
    ) -> rusqlite::Result<Option<Self>> {
        let path = key(&transcript.path);
        let mut find =
            database.prepare_cached("SELECT id, length, changed, offset, seam FROM files WHERE path = ?")?;
        let (id, bookmark) = match find.query_row([path], |row| row.try_into()).optional()? {
            Some((_, length, changed, _, _)) if (length, changed) == stamp(&metadata) => return Ok(None),
            Some((id, _, _, offset, seam)) => (id, Bookmark { offset, seam }),
            None => {
                let session = transcript.session.as_ref().map_or("", SessionId::as_str);
                let run = transcript.run.as_ref().map_or("", RunId::as_str);
                let mut add =
                    database.prepare_cached("INSERT INTO files (path, session, run) VALUES (?,?,?)")?;
                (add.insert(params![path, session, run])?, Bookmark::default())
            }
        };
        Ok(Some(Self { id, transcript, metadata, bookmark }))
    }

    /// Whether a reading that got to this bookmark has left nothing. The offsets of a compressed file go past its length.
    pub fn ends_at(&self, bookmark: Bookmark) -> bool {
        bookmark == self.bookmark
            || (bookmark.offset >= self.metadata.len() && !is_compressed(&self.transcript.path))
    }

    pub fn unread_bytes(&self) -> u64 {
        self.metadata.len().checked_sub(self.bookmark.offset).unwrap_or(self.metadata.len())
    }

    pub fn note_reading(
        &self,
        database: &Connection,
        bookmark: Bookmark,
        finished: bool,
    ) -> rusqlite::Result<()> {
        let (length, changed) = if finished { stamp(&self.metadata) } else { (0, 0) };
        let mut update = database
            .prepare_cached("UPDATE files SET length = ?, changed = ?, offset = ?, seam = ? WHERE id = ?")?;
        update.execute(params![length, changed, bookmark.offset, bookmark.seam, self.id]).map(drop)
    }
}

pub fn id_of(database: &Connection, path: &Path) -> rusqlite::Result<Option<i64>> {
    database
        .prepare_cached("SELECT id FROM files WHERE path = ?")?
        .query_row([key(path)], |row| row.get(0))
        .optional()
}

/// The files that were there at their last reading, and are not among those `present` now.
pub fn missing<'a>(
    database: &Connection,
    present: impl Iterator<Item = &'a Path>,
) -> rusqlite::Result<Vec<(i64, PathBuf)>> {
    let present: HashSet<&[u8]> = present.map(key).collect();
    let mut all = database.prepare_cached("SELECT id, path FROM files WHERE offset > 0 OR changed > 0")?;
    let rows = all.query_map([], |row| {
        let path = row.get_ref(1)?.as_blob()?;
        (!present.contains(path)).then(|| Ok((row.get(0)?, OsStr::from_bytes(path).into()))).transpose()
    })?;
    rows.filter_map(Result::transpose).collect()
}

fn key(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// The time of the last change to the inode, since a copy may bring its modification time along.
fn stamp(metadata: &Metadata) -> (u64, i64) {
    (metadata.len(), metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec()))
}
