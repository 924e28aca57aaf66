//! Files in Zstandard's seekable format, of which any part can be read without the rest. `zstd -d` reads them too.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt};
use std::path::Path;
use std::time::SystemTime;

use zeekstd::{Decoder, EncodeOptions, FrameSizePolicy};

pub const EXTENSION: &str = "zst";
/// A longer frame compresses better, and takes longer to read one line of.
const FRAME_BYTES: u32 = 2 << 20;
const LEVEL: i32 = 6;

pub fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

/// The copy has the modification time that the original had before it was read.
pub fn compress(original: &Path, copy: &Path) -> io::Result<()> {
    let mut source = File::open(original)?;
    write_whole(copy, source.metadata()?.modified()?, |file| {
        let options = EncodeOptions::new().compression_level(LEVEL).checksum_flag(true);
        let options = options.frame_size_policy(FrameSizePolicy::Uncompressed(FRAME_BYTES));
        let mut encoder = options.into_encoder(file).map_err(io::Error::other)?;
        io::copy(&mut source, &mut encoder)?;
        encoder.finish().map(drop).map_err(io::Error::other)
    })
}

pub fn expand(copy: &Path, original: &Path, modified: SystemTime) -> io::Result<()> {
    let mut decoder = Decoder::new(File::open(copy)?).map_err(io::Error::other)?;
    write_whole(original, modified, |mut file| io::copy(&mut decoder, &mut file).map(drop))
}

/// The file is private, and is at its path only once all of it is on the disk.
fn write_whole(
    path: &Path,
    modified: SystemTime,
    write: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let file = tempfile::NamedTempFile::new_in(folder)?;
    write(file.as_file())?;
    file.as_file().set_modified(modified)?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// A file that is read at any offset. If its name says that it is compressed, the offsets are the original's.
pub struct Reader {
    source: Source,
    pub inode: u64,
    pub length: u64,
}

enum Source {
    Plain(File),
    Compressed(Box<RefCell<Frames>>),
}

/// It holds the frame that was read last, since lines are read in small pieces.
struct Frames {
    decoder: Decoder<'static, File>,
    start: u64,
    bytes: Vec<u8>,
}

impl Reader {
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a FIFO would block.
        if !path.metadata()?.is_file() {
            return Err(io::ErrorKind::NotFound.into());
        }
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if !is_compressed(path) {
            return Ok(Self { source: Source::Plain(file), inode: metadata.ino(), length: metadata.len() });
        }
        let decoder = Decoder::new(file).map_err(io::Error::other)?;
        let length = decoder.seek_table().size_decomp();
        let frames = RefCell::new(Frames { decoder, start: 0, bytes: Vec::new() });
        Ok(Self { source: Source::Compressed(frames.into()), inode: metadata.ino(), length })
    }

    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match &self.source {
            Source::Plain(file) => file.read_at(buffer, offset),
            Source::Compressed(_) if offset >= self.length => Ok(0),
            Source::Compressed(frames) => frames.borrow_mut().rest_from(offset)?.read(buffer),
        }
    }

    pub fn read_exact_at(&self, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !buffer.is_empty() {
            let count = self.read_at(buffer, offset)?;
            if count == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            (buffer, offset) = (&mut buffer[count..], offset + count as u64);
        }
        Ok(())
    }
}

impl Frames {
    /// What follows this offset in its frame.
    fn rest_from(&mut self, offset: u64) -> io::Result<&[u8]> {
        if !(self.start..self.start + self.bytes.len() as u64).contains(&offset) {
            let frame = self.decoder.seek_table().frame_index_decomp(offset);
            self.bytes.clear();
            self.start = self.decoder.set_lower_frame(frame).map_err(io::Error::other)?;
            self.decoder.set_upper_frame(frame).map_err(io::Error::other)?;
            self.decoder.read_to_end(&mut self.bytes)?;
        }
        Ok(self.bytes.get((offset - self.start) as usize..).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_reads_as_its_original_at_any_offset_and_expands_to_it() {
        let folder = tempfile::tempdir().unwrap();
        let [original, copy, back] = ["a", "copies/a.zst", "back"].map(|name| folder.path().join(name));
        let frame = FRAME_BYTES as usize;
        for length in [0, 1, frame, 2 * frame + 5] {
            let bytes = Vec::from_iter((0..length).map(|place| (place % 251) as u8));
            fs::write(&original, &bytes).unwrap();
            compress(&original, &copy).unwrap();
            let reader = Reader::open(&copy).unwrap();
            assert_eq!(reader.length, length as u64);
            for start in [2 * frame - 2, 0, frame - 1, frame].into_iter().filter(|start| start + 7 <= length)
            {
                let mut piece = [0; 7];
                reader.read_exact_at(&mut piece, start as u64).unwrap();
                assert_eq!(piece, bytes[start..start + 7]);
            }
            assert_eq!(reader.read_at(&mut [0], length as u64).unwrap(), 0);
            expand(&copy, &back, SystemTime::now()).unwrap();
            assert!(fs::read(&back).unwrap() == bytes);
        }
    }
}
