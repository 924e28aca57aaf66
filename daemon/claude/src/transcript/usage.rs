//! Finds the tokens of each reply, as fast as a file can be read.
//!
//! Four fifths of a transcript are tool output. Quotes inside JSON strings are escaped, so a
//! search for `"usage"` finds only keys, and the lines without one are never parsed.

use bullpen_core::{SessionId, Time};
use std::io;
use std::sync::LazyLock;

use bstr::ByteSlice;
use bullpen_agent::transcript::{Bookmark, Reply, Scan};
use memchr::memmem::Finder;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::Transcript;
use super::charges::{Text, Usage};
use bullpen_agent::json::Object;
use bullpen_agent::json::parse_time;
use bullpen_agent::transcript::lines::{Lines, lines_with};

static USAGE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\"usage\""));
static CWD: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\"cwd\""));
static CONTINUED: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\"continuedInSessionId\""));

/// No provider's ids are shorter, so a shorter one has been made up by a gateway.
const SHORTEST_UNIQUE_ID: usize = 16;

/// The reply lines since the model was last asked. They are one reply, unless their ids differ.
#[derive(Default, Serialize, Deserialize)]
struct Stretch {
    began_millis: Option<u64>,
    /// Its first line is known to be the first of a reply.
    is_dated: bool,
    /// Only a tool's result can come between two lines of one reply.
    has_call: bool,
    last_id: String,
    last_line: String,
    last_prompt: u64,
}

/// Reads about `budget` bytes at most. A file that was cut or replaced is read from its start.
pub fn scan(transcript: &Transcript, from: Bookmark, carry: &str, budget: u64) -> io::Result<Scan> {
    let mut lines = Lines::open(&transcript.path)?;
    let from = if lines.continues(from) { from.offset } else { 0 };
    let session = transcript.session.as_ref().map(|session| session.as_str());
    let mut scan = Scan::default();
    let mut stretch = serde_json::from_str(carry).ok().filter(|_| from > 0);
    scan.bookmark = lines.blocks(from, budget, |_, block| {
        if scan.origin.is_none() {
            scan.origin = lines_with(&CWD, block).find_map(|line| {
                let line = line.to_str_lossy();
                let line = Object::parse(&line)?;
                Some((line.text("cwd").filter(|cwd| !cwd.is_empty())?.into_owned(), line.string("sessionId")))
            });
        }
        let mut rest = block;
        for line in lines_with(&USAGE, block) {
            if add(&mut scan.replies, &mut stretch, line, session).is_some() {
                // A conversation that is resumed under its old id goes on there after all.
                scan.continued_in = None;
                rest = &block[line.as_ptr_range().end.addr() - block.as_ptr().addr()..];
            }
        }
        scan.continued_in =
            lines_with(&CONTINUED, rest).filter_map(successor).last().or(scan.continued_in.take());
    })?;
    scan.carry = serde_json::to_string(&stretch)?;
    Ok(scan)
}

fn successor(line: &[u8]) -> Option<SessionId> {
    let text = line.to_str_lossy();
    let line = Object::parse(&text).filter(|line| line.is("type", "continued-in"))?;
    SessionId::new(&line.text("continuedInSessionId")?)
}

/// Returns `None` for a line that is no reply's.
fn add(
    replies: &mut Vec<Reply>,
    stretch: &mut Option<Stretch>,
    bytes: &[u8],
    session: Option<&str>,
) -> Option<()> {
    // One check of the whole line is quicker than serde's of each string.
    let text = bytes.to_str_lossy();
    let line: UsageLine<'_> = serde_json::from_str(&text).ok()?;
    // A tool result may repeat a subagent's usage, but never as its message's.
    let Message { id, model, usage, stop_reason } = line.message.as_ref()?;
    let (usage, model) = (usage.as_ref()?, model.as_ref().map_or("unknown", |model| &model.0));
    if model == "<synthetic>" || line.kind.as_ref().is_some_and(|kind| kind.0 != "assistant") {
        return None;
    }
    let id = &*[id, &line.request_id, &line.uuid].into_iter().flatten().find(|id| !id.0.is_empty())?.0;
    let (time, tokens) = (|| line.timestamp.as_ref().and_then(|time| parse_time(&time.0)), usage.tokens());

    let is_repeat = stretch.as_ref().is_some_and(|last| last.last_id == id);
    let is_new = stretch.as_ref().is_none_or(|last| last.is_ended_by(&line, id, tokens.prompt()));
    let stretch = stretch.get_or_insert_default();
    if is_new {
        (stretch.began_millis, stretch.has_call) = (time().map(|time| time.0), false);
        stretch.is_dated = line.api_block_index == Some(0) || is_repeat;
    }
    stretch.has_call |= match stop_reason {
        Some(reason) => reason.0 == "tool_use",
        None => bytes.contains_str("\"tool_use\""),
    };
    id.clone_into(&mut stretch.last_id);
    line.uuid.as_ref().map_or("", |uuid| &uuid.0).clone_into(&mut stretch.last_line);
    stretch.last_prompt = tokens.prompt();

    let (began, band, terms) = (stretch.began_millis.map(Time), usage.last_request().band(), usage.terms());
    let is_same =
        |last: &&mut Reply| !is_new && last.id == id && last.band == band && usage.asides().next().is_none();
    if let Some(same) = replies.last_mut().filter(is_same) {
        (same.tokens, same.terms) = (same.tokens.max(tokens), same.terms | terms);
        return Some(());
    }
    let elsewhere = line.session_id.as_ref().zip(session).is_some_and(|(named, own)| named.0 != own);
    let reply = Reply {
        id: id.to_owned(),
        began,
        is_dated: stretch.is_dated || id.len() < SHORTEST_UNIQUE_ID,
        model: model.to_owned(),
        time: if is_new { began } else { time() },
        tokens,
        band,
        terms,
        copied: elsewhere || line.forked_from.is_some(),
    };
    for (place, (own_model, tokens, terms)) in usage.asides().enumerate() {
        let (id, model) = (format!("{id} {place}"), own_model.unwrap_or(model).to_owned());
        replies.push(Reply { id, model, tokens, band: tokens.band(), terms, ..reply.clone() });
    }
    replies.push(reply);
    Some(())
}

impl Stretch {
    /// Whether the model was asked again before this line.
    fn is_ended_by(&self, line: &UsageLine<'_>, id: &str, prompt: u64) -> bool {
        if let Some(index) = line.api_block_index {
            return index == 0 || id != self.last_id;
        }
        let has_gap = line.parent_uuid.as_ref().is_some_and(|parent| parent.0 != self.last_line);
        if id != self.last_id {
            return has_gap;
        }
        // Some copies have their figures zeroed.
        let has_other_prompt = prompt != self.last_prompt && prompt.min(self.last_prompt) > 0;
        id.len() < SHORTEST_UNIQUE_ID && (has_other_prompt || has_gap && !self.has_call)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct UsageLine<'a> {
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    message: Option<Message<'a>>,
    timestamp: Option<Text<'a>>,
    session_id: Option<Text<'a>>,
    request_id: Option<Text<'a>>,
    uuid: Option<Text<'a>>,
    parent_uuid: Option<Text<'a>>,
    /// The place of this line's block in its reply. Older versions do not write it.
    api_block_index: Option<u32>,
    forked_from: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Option<Text<'a>>,
    model: Option<Text<'a>>,
    stop_reason: Option<Text<'a>>,
    usage: Option<Usage<'a>>,
}
