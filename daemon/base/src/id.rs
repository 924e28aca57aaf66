//! Ids and tokens.

use std::io;

use bullpen_core::SessionId;
use bullpen_dbus::Error;

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// A short id that is the same for the same bytes, in every daemon.
pub fn id_of(bytes: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes.as_ref()))
}

pub fn new_token() -> io::Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(io::Error::other)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

pub fn session_id(id: &str) -> Result<SessionId, Error> {
    SessionId::new(id).ok_or_else(|| Error::NoSuchSession(format!("no session has the id \"{id}\"")))
}

/// A UUID that is the same whenever the name is.
pub fn uuid_of(name: impl AsRef<[u8]>) -> String {
    let bytes = xxhash_rust::xxh3::xxh3_128(name.as_ref()).to_be_bytes();
    uuid::Builder::from_random_bytes(bytes).into_uuid().to_string()
}
