//! A child on pipes: input files in, and lines out.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};

use bullpen_keeper::{Folder, RING_FOR_INPUT, RING_TO_END};

use super::{OutputSignal, ring};

/// Keeps one busy child from holding up the others.
const READ_BYTES: usize = 256 << 10;

pub struct Kept {
    pub folder: Folder,
    signal: OutputSignal,
    spool: File,
    /// Where the unfinished line starts, and as much of it as has been read.
    offset: u64,
    unfinished: Vec<u8>,
    /// The last read did not reach the end.
    is_behind: bool,
    last_input_file: u64,
}

impl Kept {
    /// The output is read from `offset` on.
    pub fn adopt(folder: Folder, offset: u64) -> io::Result<Self> {
        let signal = OutputSignal::open(&folder)?;
        let spool =
            File::options().read(true).write(true).create(true).truncate(false).open(folder.output())?;
        let last_input_file = folder.input_files()?.last().map_or(0, |input_file| input_file.number);
        let kept =
            Self { folder, signal, spool, offset, unfinished: Vec::new(), is_behind: true, last_input_file };
        // The last daemon may have died between an input file or a decision and the bell.
        ring(&kept.folder, &[if kept.was_told_to_end() { RING_TO_END } else { RING_FOR_INPUT }]);
        Ok(kept)
    }

    /// Returns when there may be more to read, or the keeper has gone. It is safe to cancel.
    pub async fn await_output(&mut self) {
        if self.is_behind {
            return tokio::task::yield_now().await;
        }
        self.signal.next().await;
        self.is_behind = true;
    }

    /// The next whole lines, each with its line end.
    pub fn read(&mut self) -> io::Result<Vec<u8>> {
        let held = self.unfinished.len();
        self.spool.seek(SeekFrom::Start(self.offset + held as u64))?;
        let count = (&self.spool).take(READ_BYTES as u64).read_to_end(&mut self.unfinished)?;
        self.is_behind = count == READ_BYTES;
        let Some(last) = self.unfinished[held..].iter().rposition(|byte| *byte == b'\n') else {
            return Ok(Vec::new());
        };
        let rest = self.unfinished.split_off(held + last + 1);
        let lines = std::mem::replace(&mut self.unfinished, rest);
        self.offset += lines.len() as u64;
        Ok(lines)
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn is_behind(&self) -> bool {
        self.is_behind
    }

    /// The keeper has gone, and all of the output has been read.
    pub fn is_over(&self) -> bool {
        self.signal.has_ended() && !self.is_behind
    }

    /// Once this returns, the child gets `bytes` whatever becomes of the daemon.
    pub fn post(&mut self, key: &str, bytes: &[u8]) -> io::Result<()> {
        self.last_input_file += 1;
        self.folder.replace(&self.folder.input_file(self.last_input_file, key), bytes)?;
        ring(&self.folder, &[RING_FOR_INPUT]);
        Ok(())
    }

    /// The number of the last input file.
    pub fn posted(&self) -> u64 {
        self.last_input_file
    }

    /// The same, with a copy for [`Self::posted_after`], since the keeper empties an input file that it has passed on.
    pub fn post_with_copy(&mut self, key: &str, bytes: &[u8]) -> io::Result<()> {
        self.folder.replace(&self.folder.input_copy(self.last_input_file + 1), bytes)?;
        self.post(key, bytes)
    }

    /// The copies of what was posted after the input file with this number, which may have been tidied away itself.
    pub fn posted_after(&mut self, number: u64) -> io::Result<Vec<u8>> {
        self.last_input_file = self.last_input_file.max(number);
        let copies = (number + 1..=self.last_input_file).map(|number| self.folder.input_copy(number));
        Ok(copies.filter(|copy| copy.exists()).map(fs::read).collect::<io::Result<Vec<_>>>()?.concat())
    }

    pub fn was_posted(&self, key: &str) -> bool {
        self.folder
            .input_files()
            .is_ok_and(|input_files| input_files.iter().any(|input_file| input_file.key == key))
    }

    /// Frees the output that has been read, and forgets the input files that nobody will ask about.
    pub fn tidy(&self, is_wanted: impl Fn(&str) -> bool) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{FallocateFlags, fallocate};
            // A file system without holes keeps the bytes until the process ends.
            let _ = fallocate(
                &self.spool,
                FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE,
                0,
                self.offset,
            );
        }
        let input_files = self.folder.input_files()?;
        for input_file in &input_files {
            // Not every one has a copy.
            let _ = fs::remove_file(self.folder.input_copy(input_file.number));
        }
        let done =
            input_files.into_iter().filter(|input_file| input_file.passed_on && !is_wanted(&input_file.key));
        done.into_iter().try_for_each(|input_file| fs::remove_file(input_file.path))
    }

    /// Ends the child, and leaves running what the child has detached.
    pub fn end(&self) {
        super::end(&self.folder);
    }

    /// Ends the child and all that it has started.
    pub fn end_with_family(&self) {
        // With no room for the mark, the daemon still ends those that it can find.
        let _ = File::create(self.folder.family_mark());
        self.end();
    }

    pub fn was_told_to_end(&self) -> bool {
        super::was_told_to_end(&self.folder)
    }
}
