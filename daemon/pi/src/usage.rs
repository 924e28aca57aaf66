//! Finds the tokens of each reply, and of what Pi asks a model beside those: summaries, and tools' own requests.

use std::sync::LazyLock;

use bstr::ByteSlice;
use bullpen_agent::json::{Object, parse_time};
use bullpen_agent::models::{Terms, Tokens};
use bullpen_agent::transcript::lines::lines_with;
use bullpen_agent::transcript::{Reply, Scan};
use memchr::memmem::Finder;
use serde::Deserialize;

static USAGE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\"usage\""));

/// These types read a line in one pass, which most of a first count goes to.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry<'a> {
    id: &'a str,
    timestamp: &'a str,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    model: Option<String>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Message<'a> {
    role: Option<&'a str>,
    model: Option<String>,
    usage: Option<Usage>,
}

/// A provider may leave any count out.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    input: Option<u64>,
    output: Option<u64>,
    cache_read: Option<u64>,
    cache_write: Option<u64>,
    cost: Option<Cost>,
}

#[derive(Clone, Copy, Deserialize)]
struct Cost {
    total: Option<f64>,
}

impl Usage {
    pub fn tokens(self) -> Tokens {
        let [input, output, cache_read, cache_write] =
            [self.input, self.output, self.cache_read, self.cache_write].map(Option::unwrap_or_default);
        Tokens { input, output, cache_read, cache_write, ..Tokens::default() }
    }
}

/// The carry is the model of the last reply, since a summary names none.
pub fn scan(block: &[u8], scan: &mut Scan) {
    if scan.origin.is_none() && scan.carry.is_empty() {
        let first = block.lines().next().unwrap_or_default().to_str_lossy();
        let head =
            Object::parse(first.trim_start_matches('\u{feff}')).filter(|head| head.is("type", "session"));
        scan.origin = head.map(|head| (head.string("cwd"), head.string("id")));
    }
    for bytes in lines_with(&USAGE, block) {
        let text = bytes.to_str_lossy();
        let line: Entry<'_> = serde_json::from_str(&text).unwrap_or_default();
        let message = line.message.as_ref();
        let is_reply = message.is_some_and(|message| message.role == Some("assistant"));
        let Some(usage) = message.map_or(line.usage, |message| message.usage) else { continue };
        let tokens = usage.tokens();
        if tokens.total() == 0 {
            continue;
        }
        let model = message.map_or(&line.model, |message| &message.model).as_ref().unwrap_or(&scan.carry);
        // A fork copies a line with its id and its time. Old files have no ids.
        let id = format!("pi {} {} {}", line.id, line.timestamp, tokens.total());
        let usd = usage.cost.and_then(|cost| cost.total).unwrap_or(0.0);
        let mut reply = Reply::new(id, model, parse_time(line.timestamp), tokens, usd);
        reply.terms.set(Terms::ASIDE, !is_reply);
        scan.replies.push(reply);
        if is_reply && *model != scan.carry {
            scan.carry = model.clone();
        }
    }
}
