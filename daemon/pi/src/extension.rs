//! Writes the extension: one copy for the user's own sessions, and one that agents are started with.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use bullpen_base::small_file::{read_small_file, replace_file};
use serde_json::json;

const SOURCE: &str = include_str!("../extension/bullpen.ts");
const FIRST_WORDS: &str = "// Bullpen's extension for Pi.";

/// These four are in the extension too.
pub const MODE_FLAG: &str = "--bullpen-mode";
pub const CONTROL_COMMAND: &str = "bullpen-control";
pub const APPROVAL: &str = "bullpen-approval";
pub const GATE: &str = "bullpen-gate";

/// Its methods block.
#[derive(Clone)]
pub struct Extension {
    pub path: PathBuf,
    pub socket: PathBuf,
    pub is_for_agent: bool,
}

impl Extension {
    fn text(&self) -> String {
        let socket = json!(self.socket.to_string_lossy()).to_string();
        let for_whom = format!("IS_FOR_AGENT: boolean = {}", self.is_for_agent);
        SOURCE.replacen("IS_FOR_AGENT: boolean = false", &for_whom, 1).replacen("\"@SOCKET@\"", &socket, 1)
    }

    pub fn is_current(&self) -> bool {
        read_small_file(&self.path).is_ok_and(|present| present == self.text())
    }

    pub fn is_installed(&self) -> bool {
        is_ours(&self.path)
    }

    /// Returns whether the file has changed.
    pub fn install(&self) -> io::Result<bool> {
        if self.is_current() {
            return Ok(false);
        }
        if self.path.exists() && !self.is_installed() {
            return Err(io::Error::new(ErrorKind::AlreadyExists, "it is a file of your own; rename it"));
        }
        replace_file(&self.path, self.text().as_bytes(), 0o644).map(|()| true)
    }

    pub fn uninstall(&self) -> io::Result<bool> {
        if self.is_installed() { std::fs::remove_file(&self.path).map(|()| true) } else { Ok(false) }
    }
}

fn is_ours(path: &Path) -> bool {
    read_small_file(path).is_ok_and(|text| text.starts_with(FIRST_WORDS))
}
