//! Reads the whole lines of a growing file, in either direction, in bounded memory.
//!
//! Only byte 0A ends a line, and a last line without one is still being written.

use bullpen_base::compressed::Reader;
use std::io;
use std::path::Path;

use crate::transcript::Bookmark;
use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memrchr};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub const MAX_LINE_BYTES: usize = 64 << 20;
/// Small enough to stay in the processor's cache between the read and the search.
const BLOCK_BYTES: usize = 128 << 10;
const SEAM_BYTES: u64 = 1024;

pub struct Lines {
    file: Reader,
    pub length: u64,
    /// Lines over the limit.
    pub skipped: u64,
}

impl Lines {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = Reader::open(path)?;
        Ok(Self { length: file.length, file, skipped: 0 })
    }

    /// False for a file that was cut or replaced.
    pub fn continues(&self, bookmark: Bookmark) -> bool {
        self.bookmark(bookmark.offset).is_ok_and(|now| now == bookmark)
    }

    fn bookmark(&self, offset: u64) -> io::Result<Bookmark> {
        if offset == 0 {
            return Ok(Bookmark::default());
        }
        let mut seam = vec![0; offset.min(SEAM_BYTES) as usize];
        self.file.read_exact_at(&mut seam, offset.saturating_sub(SEAM_BYTES))?;
        Ok(Bookmark { offset, seam: xxh3_64_with_seed(&seam, self.file.inode) as u32 })
    }

    /// Gives `take` blocks of whole lines, each with its offset, until the end or until `budget`
    /// bytes have been read.
    pub fn blocks(
        &mut self,
        from: u64,
        budget: u64,
        mut take: impl FnMut(u64, &[u8]),
    ) -> io::Result<Bookmark> {
        let mut buffer = vec![0; BLOCK_BYTES];
        // `start` is the offset of the unfinished line, of which the buffer holds `held` bytes.
        let (mut start, mut held) = (from, 0);
        while start - from < budget {
            if held > MAX_LINE_BYTES {
                let Some(end) = self.end_of_line(start + held as u64)? else { break };
                self.skipped += 1;
                (start, held) = (end, 0);
            }
            let room = held..(held + BLOCK_BYTES).min(MAX_LINE_BYTES + 1);
            buffer.resize(buffer.len().max(room.end), 0);
            let count = self.file.read_at(&mut buffer[room], start + held as u64)?;
            if count == 0 {
                break;
            }
            let whole = memrchr(b'\n', &buffer[held..held + count]).map_or(0, |last| held + last + 1);
            held += count;
            if whole > 0 {
                take(start, &buffer[..whole]);
                buffer.copy_within(whole..held, 0);
                (start, held) = (start + whole as u64, held - whole);
            }
        }
        self.bookmark(start)
    }

    /// The same, a line at a time.
    pub fn forwards(
        &mut self,
        from: u64,
        budget: u64,
        mut take: impl FnMut(u64, &[u8]),
    ) -> io::Result<Bookmark> {
        self.blocks(from, budget, |offset, block| {
            let mut start = 0;
            for end in memchr_iter(b'\n', block) {
                take(offset + start as u64, &block[start..end]);
                start = end + 1;
            }
        })
    }

    /// Gives `take` the lines that start before `before`, last first, for as long as it says to.
    pub fn backwards(&mut self, before: u64, mut take: impl FnMut(u64, &[u8]) -> bool) -> io::Result<()> {
        let Some(last) = before.min(self.length).checked_sub(1) else { return Ok(()) };
        let mut end = match self.end_of_line(last)? {
            Some(end) => end,
            None => self.start_of_line(last)?,
        };
        let mut line = Vec::new();
        while end > 0 {
            let start = self.start_of_line(end - 1)?;
            if let Some(length) =
                usize::try_from(end - 1 - start).ok().filter(|length| *length <= MAX_LINE_BYTES)
            {
                line.resize(length, 0);
                self.file.read_exact_at(&mut line, start)?;
                if !take(start, &line) {
                    break;
                }
            }
            end = start;
        }
        Ok(())
    }

    /// The offset after the first newline from `at` on.
    fn end_of_line(&self, mut at: u64) -> io::Result<Option<u64>> {
        let mut window = [0; 16 << 10];
        while let count @ 1.. = self.file.read_at(&mut window, at)? {
            if let Some(index) = memchr(b'\n', &window[..count]) {
                return Ok(Some(at + index as u64 + 1));
            }
            at += count as u64;
        }
        Ok(None)
    }

    /// The offset after the last newline before `at`.
    pub fn start_of_line(&self, mut at: u64) -> io::Result<u64> {
        let mut window = [0; 4 << 10];
        while at > 0 {
            let count = at.min(window.len() as u64);
            let window = &mut window[..count as usize];
            at -= count;
            self.file.read_exact_at(window, at)?;
            if let Some(index) = memrchr(b'\n', window) {
                return Ok(at + index as u64 + 1);
            }
        }
        Ok(0)
    }
}

/// The lines of a block that have this word, and no others.
pub fn lines_with<'a>(word: &'a Finder<'_>, mut block: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    std::iter::from_fn(move || {
        let found = word.find(block)?;
        let start = memrchr(b'\n', &block[..found]).map_or(0, |newline| newline + 1);
        let (line, rest) = block.split_at(found + memchr(b'\n', &block[found..])?);
        block = rest;
        Some(line[start..].strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line[start..]))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..ProptestConfig::default() })]

        #[test]
        fn both_directions_give_every_whole_line_once_whatever_the_budget(
            lengths in prop::collection::vec(select(vec![0, 1, 4095, 4096, BLOCK_BYTES - 1, BLOCK_BYTES, 300_000]), 0..8),
            unfinished in select(vec![0, 1, 200_000]),
            budget in select(vec![1, 200_000, u64::MAX]),
        ) {
            let (mut text, mut written) = (String::new(), Vec::new());
            for length in lengths {
                written.push((text.len() as u64, length));
                text += &("x".repeat(length) + "\n");
            }
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, text + &"y".repeat(unfinished)).unwrap();
            let mut lines = Lines::open(file.path()).unwrap();

            let (mut read, mut from) = (Vec::new(), None);
            while let next = lines.forwards(from.unwrap_or(0), budget, |at, line| read.push((at, line.len()))).unwrap()
                && from.replace(next.offset) != Some(next.offset)
            {
                prop_assert!(lines.continues(next));
            }
            prop_assert_eq!(&read, &written);
            read.clear();
            lines.backwards(u64::MAX, |at, line| { read.insert(0, (at, line.len())); true }).unwrap();
            prop_assert_eq!(read, written);
        }
    }
}
