//! Messages to a session that somebody else runs: through its inbox socket, or a channel.
//!
//! Nothing acknowledges one. So each carries its id where the transcript keeps it: as the sender,
//! or as an attribute of the channel's tag.

use bullpen_dbus::MAX_TERMINAL_MESSAGE_BYTES;
use serde_json::json;

use bullpen_agent::json::Object;

const SENDER: &str = "bullpen-";
const CHANNEL_ID: &str = " bullpen_id=\"";

/// Claude Code drops a message that is the same as its sender's last, so a line may be written twice.
pub fn socket_line(id: &str, text: &str) -> Result<Vec<u8>, &'static str> {
    let line = json!({"type": "user", "from": format!("{SENDER}{id}"), "message": {"role": "user", "content": text}});
    let line = format!("{line}\n");
    if line.len() > MAX_TERMINAL_MESSAGE_BYTES {
        return Err("takes 1 MB at most from outside; save the text as a file, and send the path");
    }
    Ok(line.into_bytes())
}

/// A message from outside, as a transcript has it.
pub(crate) struct Arrival {
    /// Its id, if it is one of ours.
    pub ours: Option<String>,
    pub sender: String,
    pub text: String,
}

pub(crate) fn arrival(origin: &Object<'_>, content: &str) -> Option<Arrival> {
    if origin.is("kind", "peer") {
        // What the model reads has a line before the message, and a paragraph after it.
        let framed = content.strip_prefix("Another Claude session sent a message:\n");
        let bare = framed
            .map_or(content, |rest| rest.rsplit_once("\n\nThis came from").map_or(rest, |(text, _)| text));
        let from = origin.string("from");
        return Some(Arrival {
            ours: from.strip_prefix(SENDER).map(str::to_owned),
            sender: origin.text("name").map_or(from, String::from),
            text: origin.text("body").map_or(bare.to_owned(), String::from),
        });
    }
    let (_, tagged) = content
        .split_once("<channel")
        .filter(|(before, _)| before.is_empty() || origin.is("kind", "channel"))?;
    let (attributes, rest) = tagged.split_once('>')?;
    let value = |start: &str| Some(attributes.split_once(start)?.1.split_once('"')?.0.to_owned());
    let text = rest.rsplit_once("</channel>")?.0.trim().to_owned();
    Some(Arrival { ours: value(CHANNEL_ID), sender: value(" source=\"")?, text })
}
