//! What has become of a message that was sent to a session.

use std::io;
use std::path::Path;

use bstr::ByteSlice;
use bullpen_agent::Skipped;
use bullpen_agent::driver::TurnEnd;
use bullpen_agent::transcript::Fate;

use super::line::{Ending, Item, Line};
use bullpen_agent::json::Object;
use bullpen_agent::transcript::lines::Lines;

const CLEARED: &str = "cleared_on_cancel";

/// `from` is the length that the transcript had when the message was sent.
pub fn fate(transcript: &Path, from: u64, id: &str) -> io::Result<Fate> {
    let (mut fate, mut reply) = (Fate::default(), String::new());
    Lines::open(transcript)?.forwards(from, u64::MAX, |_, bytes| {
        if !fate.arrived && bytes.contains_str(CLEARED) {
            let text = bytes.to_str_lossy();
            let line = Object::parse(&text).unwrap_or_default();
            if line.is("type", "queue-operation") && line.is("reason", CLEARED) {
                fate.cancelled.push(line.string("content"));
            }
        }
        if fate.end.is_some() || !(fate.arrived || bytes.contains_str(id)) {
            return;
        }
        let text = bytes.to_str_lossy();
        let line = Line::parse(&text, &mut Skipped::default());
        fate.arrived |= line.message_id().is_some_and(|own| own == id);
        let mut is_last = false;
        for item in line.items.iter().filter(|_| fate.arrived && !line.is_sidechain()) {
            match item {
                Item::Reply { ending, .. } => is_last = *ending == Ending::Yes,
                Item::Text(said) => {
                    reply = said.to_string();
                    fate.end = is_last.then(|| TurnEnd::Replied(reply.clone()));
                }
                Item::TurnEnded { .. } => fate.end = Some(TurnEnd::Replied(reply.clone())),
                Item::Interrupted => fate.end = Some(TurnEnd::Interrupted),
                Item::Error(error) => fate.end = Some(TurnEnd::Failed(error.clone())),
                _ => {}
            }
        }
    })?;
    Ok(fate)
}

/// A process that is killed early leaves only its bookkeeping. Claude Code will neither resume such
/// a session nor start another with its id.
pub fn has_messages(transcript: &Path) -> io::Result<bool> {
    let mut is_found = false;
    Lines::open(transcript)?.backwards(u64::MAX, |_, bytes| {
        let is_message = |line: Object<'_>| line.is("type", "user") || line.is("type", "assistant");
        is_found = Object::parse(&bytes.to_str_lossy()).is_some_and(is_message);
        !is_found
    })?;
    Ok(is_found)
}
