//! Finds the tokens of each reply. A line tells its type within its first bytes, and most are never parsed.
//!
//! Each reply has a record. An old file has only running totals, which repeat, and which in a fork begin at its parent's.

use std::sync::LazyLock;

use bstr::ByteSlice;
use bullpen_agent::json::{Object, parse_time};
use bullpen_agent::models::Tokens;
use bullpen_agent::transcript::{Reply, Scan};
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

const TYPE_WITHIN: usize = 160;
/// An old fork begins with a copy of its parent's lines, each with the time of the copying.
const COPYING_MS: u64 = 1000;

static RECORD: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\"token_usage_record\""));
static FOR_OLD_FILES: LazyLock<[Finder<'static>; 3]> =
    LazyLock::new(|| ["\"token_count\"", "\"turn_context\"", "\"session_meta\""].map(Finder::new));

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Carry {
    thread: String,
    model: String,
    has_records: bool,
    total: Option<Usage>,
    /// Until this time in milliseconds, the lines are copies if they follow another thread's first line.
    copied_until: u64,
    is_copying: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Usage {
    /// It includes those that were read from the cache or written to it.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    /// It includes reasoning.
    output_tokens: u64,
}

/// These types read the commonest line in one pass.
#[derive(Deserialize)]
struct RecordLine<'a> {
    #[serde(default)]
    timestamp: &'a str,
    payload: Record,
}

#[derive(Deserialize)]
struct Record {
    response_id: Option<String>,
    model: Option<String>,
    usage: Usage,
}

impl Usage {
    fn tokens(self) -> Tokens {
        let (cache_read, cache_write) = (self.cached_input_tokens, self.cache_write_input_tokens);
        let input = self.input_tokens.saturating_sub(cache_read + cache_write);
        Tokens { input, output: self.output_tokens, cache_read, cache_write, ..Tokens::default() }
    }

    /// `None` for a total that has begun again.
    fn since(self, earlier: Self) -> Option<Self> {
        Some(Self {
            input_tokens: self.input_tokens.checked_sub(earlier.input_tokens)?,
            cached_input_tokens: self.cached_input_tokens.checked_sub(earlier.cached_input_tokens)?,
            cache_write_input_tokens: self
                .cache_write_input_tokens
                .checked_sub(earlier.cache_write_input_tokens)?,
            output_tokens: self.output_tokens.checked_sub(earlier.output_tokens)?,
        })
    }
}

pub fn scan(block: &[u8], scan: &mut Scan) {
    let mut carry: Carry = serde_json::from_str(&scan.carry).unwrap_or_default();
    for bytes in block.lines() {
        let has = |word: &Finder<'_>| word.find(&bytes[..bytes.len().min(TYPE_WITHIN)]).is_some();
        if has(&RECORD) {
            carry.take_record(&bytes.to_str_lossy(), scan);
        } else if !carry.has_records
            && FOR_OLD_FILES.iter().any(has)
            && let text = bytes.to_str_lossy()
            && let Some(line) = Object::parse(text.trim_start_matches('\u{feff}'))
        {
            carry.take(&line, scan);
        }
    }
    scan.carry = serde_json::to_string(&carry).unwrap_or_default();
}

impl Carry {
    fn take_record(&mut self, text: &str, scan: &mut Scan) {
        let Ok(RecordLine { timestamp, payload }) = serde_json::from_str(text) else { return };
        let id = payload.response_id.unwrap_or_else(|| self.id_at(timestamp, payload.usage));
        let model = payload.model.as_ref().unwrap_or(&self.model);
        scan.replies.push(Reply::new(id, model, parse_time(timestamp), payload.usage.tokens(), 0.0));
        self.has_records = true;
    }

    fn take(&mut self, line: &Object<'_>, scan: &mut Scan) -> Option<()> {
        let (payload, time) = (line.object("payload"), line.time("timestamp"));
        match &*line.text("type")? {
            "session_meta" if self.thread.is_empty() => {
                (self.thread, self.copied_until) =
                    (payload.string("id"), time.unwrap_or_default().0 + COPYING_MS);
                scan.origin = Some((payload.string("cwd"), self.thread.clone()));
            }
            "session_meta" => self.is_copying |= !payload.is("id", &self.thread),
            "turn_context" => self.model = payload.string("model"),
            _ => {
                let info = payload.object("info");
                let (total, last) =
                    (info.get::<Usage>("total_token_usage"), info.get::<Usage>("last_token_usage"));
                let increase = total.zip(self.total).and_then(|(total, earlier)| total.since(earlier));
                self.total = total.or(self.total);
                let usage = increase.or(last).or(total).filter(|usage| *usage != Usage::default())?;
                if !self.is_copying || time.is_none_or(|time| time.0 > self.copied_until) {
                    let id = self.id_at(&line.string("timestamp"), total.unwrap_or(usage));
                    scan.replies.push(Reply::new(id, &self.model, time, usage.tokens(), 0.0));
                }
            }
        }
        Some(())
    }

    fn id_at(&self, timestamp: &str, usage: Usage) -> String {
        format!("{} {timestamp} {}", self.thread, usage.input_tokens)
    }
}
