//! Finds the tokens of each reply, and of what Pi asks a model beside those: summaries, and tools' own requests.

use std::sync::LazyLock;

use bstr::ByteSlice;
use bullpen_agent::json::Object;
use bullpen_agent::models::{Terms, Tokens};
use bullpen_agent::transcript::lines::lines_with;
use bullpen_agent::transcript::{Reply, Scan};
use memchr::memmem::Finder;

static USAGE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(b"\"usage\""));

pub fn tokens(usage: &Object<'_>) -> Tokens {
    let [input, output, cache_read, cache_write] =
        ["input", "output", "cacheRead", "cacheWrite"].map(|key| usage.number(key));
    Tokens { input, output, cache_read, cache_write, ..Tokens::default() }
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
        let line = Object::parse(&text).unwrap_or_default();
        let message = line.get::<Object<'_>>("message");
        let holder = message.as_ref().unwrap_or(&line);
        let (usage, is_reply) = (holder.object("usage"), holder.is("role", "assistant"));
        let tokens = tokens(&usage);
        if tokens.total() == 0 {
            continue;
        }
        let model = holder.text("model").map_or(scan.carry.clone(), String::from);
        // A fork copies a line with its id and its time. Old files have no ids.
        let id = format!("pi {} {} {}", line.string("id"), line.string("timestamp"), tokens.total());
        let usd = usage.object("cost").get("total").unwrap_or(0.0);
        let mut reply = Reply::new(id, &model, line.time("timestamp"), tokens, usd);
        reply.terms.set(Terms::ASIDE, !is_reply);
        scan.replies.push(reply);
        if is_reply {
            scan.carry = model;
        }
    }
}
