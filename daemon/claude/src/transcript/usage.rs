//! Finds the tokens of each reply, as fast as a file can be read.
//!
//! Four fifths of a transcript are tool output. Quotes inside JSON strings are escaped, so a
//! search for `"usage"` finds only keys, and the lines without one are never parsed.

use std::borrow::Cow;
use std::io;
use std::sync::LazyLock;

use bstr::ByteSlice;
use bullpen_agent::models::Tokens;
use bullpen_agent::transcript::{Bookmark, Reply, Scan};
use memchr::memmem::Finder;
use memchr::{memchr, memrchr};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Transcript;
use super::line::parse_time;
use super::lines::Lines;
use crate::json::Object;

static USAGE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\"usage\""));
static CWD: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\"cwd\""));

/// Reads about `budget` bytes at most. A file that was cut or replaced is read from its start.
pub fn scan(transcript: &Transcript, from: Bookmark, budget: u64) -> io::Result<Scan> {
    let mut lines = Lines::open(&transcript.path)?;
    let from = if lines.continues(from) { from.offset } else { 0 };
    let session = transcript.session.as_ref().map(|session| session.as_str());
    let mut scan = Scan::default();
    scan.bookmark = lines.blocks(from, budget, |_, block| {
        if scan.origin.is_none() {
            scan.origin = lines_with(&CWD, block).find_map(|line| {
                let line = line.to_str_lossy();
                let line = Object::parse(&line)?;
                Some((line.text("cwd").filter(|cwd| !cwd.is_empty())?.into_owned(), line.string("sessionId")))
            });
        }
        for line in lines_with(&USAGE, block).filter_map(|line| serde_json::from_slice(line).ok()) {
            add(&mut scan.replies, line, session);
        }
    })?;
    Ok(scan)
}

fn lines_with<'a>(word: &'a Finder<'_>, mut block: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    std::iter::from_fn(move || {
        let found = word.find(block)?;
        let start = memrchr(b'\n', &block[..found]).map_or(0, |newline| newline + 1);
        let (line, rest) = block.split_at(found + memchr(b'\n', &block[found..])?);
        block = rest;
        Some(line[start..].strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line[start..]))
    })
}

fn add(replies: &mut Vec<Reply>, line: UsageLine<'_>, session: Option<&str>) -> Option<()> {
    // A tool result may repeat a subagent's usage, but never as its message's.
    let Message { id, model, usage } = line.message?;
    let (usage, model) = (usage?, model.map_or("unknown".into(), |model| model.0));
    if model == "<synthetic>" || line.kind.is_some_and(|kind| kind.0 != "assistant") {
        return None;
    }
    let count = |tokens: Option<u32>| u64::from(tokens.unwrap_or(0));
    let by_lifetime = usage.cache_creation.unwrap_or_default();
    let cache_write_1h = count(by_lifetime.ephemeral_1h_input_tokens);
    let tokens = Tokens {
        input: count(usage.input_tokens),
        output: count(usage.output_tokens),
        cache_read: count(usage.cache_read_input_tokens),
        cache_write: count(usage.cache_creation_input_tokens)
            .max(cache_write_1h + count(by_lifetime.ephemeral_5m_input_tokens)),
        cache_write_1h,
    };
    let id = id.or(line.request_id).or(line.uuid)?.0;
    let fast = usage.speed.is_some_and(|speed| speed.0 == "fast");
    if let Some(same) = replies.last_mut().filter(|last| last.id == id) {
        same.tokens = same.tokens.max(tokens);
        same.fast |= fast;
    } else {
        let elsewhere = line.session_id.zip(session).is_some_and(|(named, own)| named.0 != own);
        replies.push(Reply {
            id: id.into_owned(),
            model: model.into_owned(),
            time: line.timestamp.and_then(|time| parse_time(&time.0)),
            tokens,
            fast,
            copied: elsewhere || line.forked_from.is_some(),
        });
    }
    Some(())
}

/// Borrows even inside an `Option`.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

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
    forked_from: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    id: Option<Text<'a>>,
    model: Option<Text<'a>>,
    usage: Option<Usage<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Usage<'a> {
    input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_creation: Option<ByLifetime>,
    speed: Option<Text<'a>>,
}

#[derive(Default, Deserialize)]
struct ByLifetime {
    ephemeral_5m_input_tokens: Option<u32>,
    ephemeral_1h_input_tokens: Option<u32>,
}
