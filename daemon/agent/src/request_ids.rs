//! The ids of a chat's requests. Each says what its request was for, so a new daemon understands the reply to an old one's.

use serde_json::Value;

/// Before the id of a message that the daemon sends.
pub const MESSAGE: &str = "message ";
/// Before the id of a [`crate::driver::Control`].
pub const CONTROL: &str = "control ";

/// For a request that the program makes. Each process numbers those from zero, so its own name comes first.
pub fn key_of(process: &str, id: &Value) -> String {
    format!("{process} {id}")
}

pub fn id_in(key: &str) -> Value {
    key.split_once(' ').and_then(|(_, id)| id.parse().ok()).unwrap_or_default()
}
