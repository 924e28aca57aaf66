//! The files through which a keeper and the daemon talk.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

pub const RING_FOR_INPUT: u8 = b'l';
pub const RING_TO_END: u8 = b'e';
/// A terminal's oldest segments have been removed.
pub const RING_FOR_ROOM: u8 = b'r';
/// The columns and the rows follow, in two bytes each, the low one first.
pub const RING_TO_RESIZE: u8 = b's';

#[derive(Debug, Clone)]
pub struct Folder(pub PathBuf);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

/// Input for the child. The keeper empties the file once it has passed it on.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct InputFile {
    pub number: u64,
    /// The sender's own name for it.
    pub key: String,
    pub path: PathBuf,
    pub passed_on: bool,
}

impl Folder {
    /// A FIFO, and the keeper's standard input. It takes the `RING_` bytes.
    pub fn bell(&self) -> PathBuf {
        self.0.join("bell")
    }

    /// A FIFO, and the keeper's standard output. A byte means more output, and its end that the keeper has gone.
    pub fn news(&self) -> PathBuf {
        self.0.join("news")
    }

    pub fn output(&self) -> PathBuf {
        self.0.join("output")
    }

    /// A terminal has these in place of the one output.
    pub fn segment(&self, number: u64) -> PathBuf {
        self.0.join(format!("output.{number}"))
    }

    /// The numbers of those that are there, in no order.
    pub fn segments(&self) -> impl Iterator<Item = u64> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.strip_prefix("output.")?.parse().ok())
    }

    /// A FIFO that a terminal has in place of input files.
    pub fn input(&self) -> PathBuf {
        self.0.join("input")
    }

    /// The standard error of both the child and the keeper.
    pub fn errors(&self) -> PathBuf {
        self.0.join("errors")
    }

    /// If this file is there when a child on pipes exits, the keeper ends what the child has detached too.
    pub fn family_mark(&self) -> PathBuf {
        self.0.join("end-family")
    }

    pub fn input_file(&self, number: u64, key: &str) -> PathBuf {
        self.0.join(format!("letter.{number}.{key}"))
    }

    /// The daemon's own copy of an input file, which it keeps until its next checkpoint.
    pub fn input_copy(&self, number: u64) -> PathBuf {
        self.0.join(format!("sent.{number}"))
    }

    /// Oldest first.
    pub fn input_files(&self) -> io::Result<Vec<InputFile>> {
        let read = |entry: fs::DirEntry| {
            let name = entry.file_name();
            let (number, key) = name.to_str()?.strip_prefix("letter.")?.split_once('.')?;
            let passed_on = entry.metadata().ok()?.len() == 0;
            Some(InputFile {
                number: number.parse().ok()?,
                key: key.to_owned(),
                path: entry.path(),
                passed_on,
            })
        };
        let mut input_files: Vec<InputFile> = fs::read_dir(&self.0)?.flatten().filter_map(read).collect();
        input_files.sort();
        Ok(input_files)
    }

    /// The keeper's and the child's.
    pub fn pids(&self) -> Option<(u32, u32)> {
        let text = fs::read_to_string(self.0.join("pids")).ok()?;
        let (keeper, child) = text.split_once(' ')?;
        Some((keeper.parse().ok()?, child.parse().ok()?))
    }

    pub(crate) fn set_pids(&self, child: u32) -> io::Result<()> {
        self.replace(&self.0.join("pids"), format!("{} {child}", std::process::id()).as_bytes())
    }

    pub fn exit(&self) -> Option<Exit> {
        match fs::read_to_string(self.0.join("exit")).ok()?.split_once(' ')? {
            ("code", code) => code.parse().ok().map(Exit::Code),
            (_, signal) => signal.parse().ok().map(Exit::Signal),
        }
    }

    pub(crate) fn set_exit(&self, exit: Exit) -> io::Result<()> {
        self.replace(&self.0.join("exit"), exit.to_string().as_bytes())
    }

    /// Whoever reads `path` finds all of `contents` or none. Each process writes one file at a time.
    pub fn replace(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        let draft = self.0.join(format!("draft.{}", std::process::id()));
        fs::write(&draft, contents)?;
        fs::rename(draft, path)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(formatter, "code {code}"),
            Self::Signal(signal) => write!(formatter, "signal {signal}"),
        }
    }
}
