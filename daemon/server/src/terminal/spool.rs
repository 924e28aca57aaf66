//! A terminal's output on disk: a saved screen, and the keeper's segments from there on.
//!
//! The file `screen` is one line of JSON, and then the text that draws the screen.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};

use bullpen_keeper::{Folder, RING_FOR_ROOM, SEGMENT_BYTES};
use bullpen_screen::Size;
use serde::{Deserialize, Serialize};

use crate::supervise;

const FILE: &str = "screen";

#[derive(Serialize, Deserialize)]
pub struct Checkpoint {
    /// How much of the output is in it.
    pub offset: u64,
    columns: u16,
    rows: u16,
    #[serde(skip)]
    pub text: String,
}

impl Checkpoint {
    pub fn new(offset: u64, Size { columns, rows }: Size, text: String) -> Self {
        Self { offset, columns, rows, text }
    }

    pub fn size(&self) -> Size {
        Size { columns: self.columns, rows: self.rows }
    }

    pub fn load(folder: &Folder) -> io::Result<Self> {
        let file = fs::read_to_string(folder.0.join(FILE))?;
        let (header, text) = file.split_once('\n').ok_or(ErrorKind::UnexpectedEof)?;
        Ok(Self { text: text.to_owned(), ..serde_json::from_str(header)? })
    }

    /// Also frees the segments that it stands for.
    pub fn save(&self, folder: &Folder) -> io::Result<()> {
        let file = [&serde_json::to_string(self)?, "\n", &self.text].concat();
        folder.replace(&folder.0.join(FILE), file.as_bytes())?;
        remove_segments_before(folder, self.offset / SEGMENT_BYTES);
        Ok(())
    }
}

pub fn remove_segments_before(folder: &Folder, number: u64) {
    for old in folder.segments().filter(|old| *old < number) {
        let _ = fs::remove_file(folder.segment(old));
    }
    supervise::ring(folder, &[RING_FOR_ROOM]);
}

/// Where the output that is still on disk begins.
pub fn first_offset(folder: &Folder) -> u64 {
    folder.segments().min().unwrap_or_default() * SEGMENT_BYTES
}

/// Adds up to `limit` bytes from `offset` on to `bytes`, and returns whether more may follow at once.
pub fn read(folder: &Folder, offset: u64, limit: u64, bytes: &mut Vec<u8>) -> io::Result<bool> {
    let (number, within) = (offset / SEGMENT_BYTES, offset % SEGMENT_BYTES);
    let mut segment = match File::open(folder.segment(number)) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(false),
        segment => segment?,
    };
    segment.seek(SeekFrom::Start(within))?;
    let wanted = limit.min(SEGMENT_BYTES - within);
    bytes.reserve(wanted as usize);
    Ok(segment.take(wanted).read_to_end(bytes)? as u64 == wanted)
}
