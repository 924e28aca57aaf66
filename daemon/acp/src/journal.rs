//! The transcript that Bullpen keeps of such a session: `programs/NAME/sessions/ID.jsonl`.

use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use bullpen_agent::Skipped;
use bullpen_agent::driver::TurnEnd;
use bullpen_agent::json::{Object, line};
use bullpen_agent::models::Tokens;
use bullpen_agent::tool::ToolUse;
use bullpen_agent::transcript::lines::Lines;
use bullpen_agent::transcript::plain::{Format, Head, Item, Line};
use bullpen_agent::transcript::{Reply, Scan};
use bullpen_base::clock::now;
use bullpen_core::{Fact, RunId, SessionId, Time, TitleSource};
use bullpen_dbus::CallStatus;
use serde::{Deserialize, Serialize};
use serde_json::json;

/// This is the user's data, so a name here is never changed.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    /// `session` is the program's own id.
    Head {
        cwd: String,
        session: String,
    },
    Prompt {
        id: String,
        text: String,
        model: String,
    },
    Text {
        reply: String,
        text: String,
        thinking: bool,
    },
    Call {
        id: String,
        used: ToolUse,
    },
    Result {
        id: String,
        status: CallStatus,
        text: String,
        detail: String,
    },
    Title(String),
    Context {
        used: u64,
        size: u64,
    },
    Charges(Vec<Charge>),
    End(TurnEnd),
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Charge {
    pub id: String,
    pub model: String,
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// The program's own figure, or zero.
    pub usd: f64,
}

/// A new daemon reads some output again, and comes to the same entries. It passes over those that are there.
#[derive(Default, Serialize, Deserialize)]
pub struct Writer {
    pub path: PathBuf,
    /// Where the next entry is, or goes.
    offset: u64,
}

impl Writer {
    pub fn at_end_of(path: PathBuf) -> Self {
        // A line that a power cut has left unfinished is written over.
        let offset = Lines::open(&path).and_then(|lines| lines.start_of_line(lines.length)).unwrap_or(0);
        Self { path, offset }
    }

    pub fn is_empty(&self) -> bool {
        self.offset == 0
    }

    pub fn add(&mut self, entry: &Entry) {
        if let Err(error) = self.write(entry) {
            tracing::warn!("cannot write to {}: {error}", self.path.display());
        }
    }

    fn write(&mut self, entry: &Entry) -> io::Result<()> {
        if let Ok(mut lines) = Lines::open(&self.path)
            && lines.length > self.offset
        {
            let mut known = None;
            lines.forwards(self.offset, 1, |_, bytes| known = known.or(Some(bytes.len() as u64 + 1)))?;
            if let Some(length) = known {
                self.offset += length;
                return Ok(());
            }
        }
        DirBuilder::new().recursive(true).mode(0o700).create(self.path.parent().unwrap_or(&self.path))?;
        let (file, bytes) = (
            File::options().create(true).write(true).truncate(false).open(&self.path)?,
            line(&json!({"time": now(), "entry": entry})),
        );
        file.write_all_at(&bytes, self.offset)?;
        self.offset += bytes.len() as u64;
        Ok(())
    }
}

/// The program's own id for the session with this transcript.
pub fn own_session(transcript: &Path) -> io::Result<String> {
    let mut own = None;
    Lines::open(transcript)?.backwards(1, |_, first| {
        if let Some(Entry::Head { session, .. }) =
            Object::parse(&first.to_str_lossy()).and_then(|line| line.get("entry"))
        {
            own = Some(session);
        }
        false
    })?;
    own.ok_or_else(|| io::Error::other("its first line is damaged"))
}

pub struct Journals;

impl Format for Journals {
    fn identify(&self, path: &Path) -> Option<(SessionId, Option<RunId>)> {
        Some((SessionId::new(path.file_stem()?.to_str()?)?, None))
    }

    fn read(&self, line: &Object<'_>, skipped: &mut Skipped) -> Line {
        let Some(entry) = line.get("entry") else {
            skipped.note_line(line.object("entry").keys().next().unwrap_or_default());
            return Line::default();
        };
        let items = match entry {
            Entry::Head { cwd, .. } => vec![Item::Head(Head { cwd, ..Head::default() })],
            Entry::Prompt { id, text, model } => {
                vec![Item::Began, Item::Prompt { id, text }, Item::Fact(Fact::Model(model))]
            }
            Entry::Text { reply, text, thinking: false } => vec![Item::Text { reply, text }],
            Entry::Text { reply, text, thinking: true } => vec![Item::Thinking { reply, text }],
            Entry::Call { id, used } => vec![Item::call(id, used)],
            Entry::Result { id, status, text, detail } => vec![Item::Result { id, status, text, detail }],
            Entry::Title(title) => vec![Item::Title(TitleSource::Generated, title)],
            Entry::Context { used, size } => {
                [Fact::Context(used), Fact::ContextSize(size)].map(Item::Fact).into()
            }
            Entry::Charges(_) => Vec::new(),
            Entry::End(end) => vec![Item::Ended(end)],
        };
        Line { time: line.get("time"), items, ..Line::default() }
    }

    fn scan(&self, block: &[u8], scan: &mut Scan) {
        let is_wanted =
            |bytes: &&[u8]| [r#"{"charges""#, r#"{"head""#].iter().any(|key| bytes.contains_str(key));
        for bytes in block.lines().filter(is_wanted) {
            let text = bytes.to_str_lossy();
            let line = Object::parse(&text).unwrap_or_default();
            match line.get("entry") {
                Some(Entry::Head { cwd, .. }) => scan.origin = Some((cwd, String::new())),
                Some(Entry::Charges(all)) => {
                    scan.replies.extend(all.into_iter().map(|one| one.into_reply(line.get("time"))))
                }
                _ => {}
            }
        }
    }
}

impl Charge {
    /// It may be the sum of a turn's requests, whose size says nothing of the price of each.
    fn into_reply(self, time: Option<Time>) -> Reply {
        let Self { id, model, input, output, cache_read, cache_write, usd } = self;
        let tokens = Tokens { input, output, cache_read, cache_write, ..Tokens::default() };
        Reply { band: 0, ..Reply::new(id, &model, time, tokens, usd) }
    }
}
