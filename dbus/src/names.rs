use std::fmt::Write;

use zbus::zvariant::{ObjectPath, OwnedObjectPath};

pub const BUS_NAME: &str = "org.bullpen.Office1";
pub const ROOT_PATH: &str = "/org/bullpen/Office1";
pub const MANAGER_INTERFACE: &str = "org.bullpen.Office1.Manager";
pub const HISTORY_INTERFACE: &str = "org.bullpen.Office1.History";
pub const CHAT_INTERFACE: &str = "org.bullpen.Office1.Chat";
pub const INBOX_INTERFACE: &str = "org.bullpen.Office1.Inbox";
pub const TERMINALS_INTERFACE: &str = "org.bullpen.Office1.Terminals";
pub const HIVE_INTERFACE: &str = "org.bullpen.Office1.Hive";
pub const LIBRARY_INTERFACE: &str = "org.bullpen.Office1.Library";
pub const CHANNEL_INTERFACE: &str = "org.bullpen.Office1.Channel";

/// The most that one listing of sessions has.
pub const MAX_PAST_SESSIONS: u32 = 100_000;

/// The id of a session starts so if its process stands at a dialog, and has no conversation yet.
pub const UNSTARTED_PREFIX: &str = "start-";

/// The header in which a hook says which Claude Code process it comes from.
pub const CLAUDE_PID_HEADER: &str = "bullpen-claude-pid";
/// With this header a `PermissionRequest` hook offers to wait for an answer. It has a name for the
/// prompt and when that was asked, in milliseconds, and `again` after a lost connection.
pub const TICKET_HEADER: &str = "bullpen-ticket";
/// In the reply: the prompt is held, for its `session` or for a `run`.
pub const HOLD_HEADER: &str = "bullpen-hold";

/// The window's application id, which notifications name as their origin.
pub const APP_ID: &str = "org.bullpen.Office";

pub fn session_path(id: &str) -> OwnedObjectPath {
    object_path("session", id)
}

pub fn attention_path(session: &str) -> OwnedObjectPath {
    object_path("attention", session)
}

pub fn limit_path(account: &str, window: crate::LimitWindow) -> OwnedObjectPath {
    object_path(&format!("limit/{window}"), account)
}

pub fn request_path(id: &str) -> OwnedObjectPath {
    object_path("request", id)
}

/// A node's name is a part of NATS subjects, and of the names of accounts and streams.
pub fn node_name(name: &str) -> Result<String, String> {
    let name = name.trim().to_lowercase();
    match (1..=32).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    {
        true => Ok(name),
        false => Err(format!("\"{name}\" is not a node's name, which has 1 to 32 letters, digits, - and _")),
    }
}

/// Where the node `to` takes what `from` sends it: a `queue` of messages, or a `call` that it answers.
pub fn node_subject(kind: &str, to: &str, from: &str) -> String {
    format!("bullpen.{kind}.{to}.{from}")
}

/// The id is escaped as in systemd: `-` becomes `_2d`.
pub(crate) fn object_path(kind: &str, id: &str) -> OwnedObjectPath {
    let mut path = format!("{ROOT_PATH}/{kind}/");
    for byte in id.bytes() {
        if byte.is_ascii_alphanumeric() {
            path.push(char::from(byte));
        } else {
            let _ = write!(path, "_{byte:02x}");
        }
    }
    if id.is_empty() {
        path.push('_');
    }
    ObjectPath::from_string_unchecked(path).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_id_gets_a_valid_path_of_its_own() {
        let ids = ["", "a-b", "a_b", "a_2db", "a/b", "春"];
        let paths: std::collections::HashSet<_> = ids.iter().map(|id| session_path(id)).collect();
        assert_eq!(paths.len(), ids.len());
        assert!(paths.iter().all(|path| ObjectPath::try_from(path.as_str()).is_ok()));
        assert_eq!(session_path("a-b").as_str(), "/org/bullpen/Office1/session/a_2db");
    }
}
