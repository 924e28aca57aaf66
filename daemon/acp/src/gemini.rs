//! Gemini CLI.

use std::path::Path;
use std::process::Command;

use async_trait::async_trait;
use bullpen_agent::Executable;
use bullpen_agent::driver::ChatLaunch;
use bullpen_agent::trust::JsonRecord;
use bullpen_dbus::{ALLOW_ALL, AUTO_EDIT, DEFAULT_MODE, Error, Mode};

use crate::journal::Charge;
use crate::profile::{EndedTurn, Profile};

pub struct Gemini;

#[async_trait]
impl Profile for Gemini {
    fn modes(&self) -> Vec<Mode> {
        vec![
            Mode::new(DEFAULT_MODE, "Ask first", "Asks before commands and edits"),
            Mode::new(AUTO_EDIT, "Auto-edit", "Edits files, and asks before commands"),
            Mode::new(ALLOW_ALL, "Allow all", "Runs anything, and never asks"),
        ]
    }

    fn own_modes(&self) -> &'static [(&'static str, &'static str)] {
        &[(DEFAULT_MODE, "default"), (AUTO_EDIT, "autoEdit"), (ALLOW_ALL, "yolo")]
    }

    /// A `.env` can name the endpoint that gets the user's key.
    fn configuration(&self) -> Option<&'static [&'static str]> {
        Some(&[".gemini", ".agents/skills", ".env"])
    }

    fn trust_record(&self, users_home: &Path) -> Option<JsonRecord> {
        Some(JsonRecord { path: users_home.join(".gemini/trustedFolders.json"), yes: "TRUST_FOLDER".into() })
    }

    fn markers(&self) -> &'static [&'static str] {
        &["GEMINI_CLI"]
    }

    /// In a folder that it does not trust it has no MCP servers and one mode. It reads a folder's configuration as
    /// it starts, and the folder is trusted or has just been seen to have none.
    async fn prepare(&self, _: &Executable, _: &ChatLaunch<'_>, command: &mut Command) -> Result<(), Error> {
        command.arg("--skip-trust");
        Ok(())
    }

    fn counts_tokens(&self) -> bool {
        true
    }

    /// It tells of the whole turn. Its input includes what was cached, and its output leaves out the thinking.
    fn charges(&self, turn: &EndedTurn<'_>) -> Vec<Charge> {
        let (usage, models) =
            (turn.result.object("usage"), turn.result.object("_meta").object("quota").objects("model_usage"));
        let main = models.iter().max_by_key(|one| one.object("token_count").number("input_tokens"));
        let cache_read = usage.number("cachedReadTokens");
        let charge = Charge {
            id: format!("gemini {}", turn.id),
            model: main.map_or(turn.model.to_owned(), |one| one.string("model")),
            input: usage.number("inputTokens").saturating_sub(cache_read),
            output: usage.number("outputTokens") + usage.number("thoughtTokens"),
            cache_read,
            ..Charge::default()
        };
        Vec::from_iter((usage.number("totalTokens") > 0).then_some(charge))
    }
}
