//! The variables with which Claude Code logs in. A key is only valid for its own endpoint, and is a
//! secret from any other, so these variables always travel together.

use std::env;
use std::ffi::OsStr;

use crate::Options;

pub const KEYS: [&str; 3] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"];
const PROVIDERS: [&str; 3] = ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"];

/// Whether the variable is a key, or says where a key is sent.
pub fn includes(name: &OsStr) -> bool {
    name.to_str().is_some_and(|name| {
        name.starts_with("ANTHROPIC_") || KEYS.contains(&name) || PROVIDERS.contains(&name)
    })
}

/// This process's login variables, each as `NAME=VALUE`.
pub fn from_env() -> Vec<String> {
    let own = env::vars_os().filter(|(name, _)| includes(name));
    own.map(|(name, value)| format!("{}={}", name.display(), value.display())).collect()
}

/// The option `login` of a call that may start an agent. A key is for this machine, and does not go to another.
pub fn option(is_for_this_machine: bool) -> Options {
    Options::default()
        .with_some("login", Some(from_env()).filter(|login| is_for_this_machine && !login.is_empty()))
}
