//! `config.toml`: which folders the user trusts, and Bullpen's MCP server. A change keeps the rest as it was written.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use bullpen_agent::trust::Record;
use bullpen_agent::{MCP_ARGUMENTS, MCP_VARIABLES};
use bullpen_base::small_file::{read_small_file, replace_file};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

const SERVERS: &str = "mcp_servers";
const SERVER: &str = "bullpen";

#[derive(Clone)]
pub struct Config(pub PathBuf);

impl Config {
    fn read(&self) -> io::Result<DocumentMut> {
        match read_small_file(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(DocumentMut::new()),
            text => text?.parse().map_err(|error: toml_edit::TomlError| {
                io::Error::other(format!("it is not TOML: {}", bullpen_core::one_line(&error.to_string())))
            }),
        }
    }

    /// Returns whether `change` has changed anything.
    fn change(&self, change: impl FnOnce(&mut DocumentMut) -> Option<()>) -> io::Result<bool> {
        let mut document = self.read()?;
        let before = document.to_string();
        change(&mut document).ok_or_else(|| io::Error::other("it has a value where a table belongs"))?;
        let after = document.to_string();
        if after != before {
            replace_file(&self.0, after.as_bytes(), 0o600)?;
        }
        Ok(after != before)
    }

    /// The command of the server that is named `bullpen`.
    pub fn server(&self) -> io::Result<Option<String>> {
        let document = self.read()?;
        let command = || document.get(SERVERS)?.get(SERVER)?.get("command")?.as_str().map(str::to_owned);
        Ok(command())
    }

    /// Whatever else the user has set for that server stays.
    pub fn set_server(&self, bullpen: &str) -> io::Result<bool> {
        self.change(|document| {
            let server = table_in(table_in(document.as_table_mut(), SERVERS)?, SERVER)?;
            server.insert("command", value(bullpen));
            server.insert("args", value(Array::from_iter(MCP_ARGUMENTS)));
            // Codex gives a server only the variables that are named here.
            server.entry("env_vars").or_insert(value(Array::from_iter(MCP_VARIABLES)));
            Some(())
        })
    }

    /// A file that cannot be read is no reason to fail, if it has nothing of ours.
    pub fn remove_server(&self) -> io::Result<bool> {
        if !read_small_file(&self.0).is_ok_and(|text| text.contains(MCP_ARGUMENTS[1])) {
            return Ok(false);
        }
        self.change(|document| {
            document.get_mut(SERVERS).and_then(Item::as_table_like_mut).map(|servers| servers.remove(SERVER));
            Some(())
        })
    }
}

fn table_in<'a>(parent: &'a mut dyn TableLike, key: &str) -> Option<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key)?.as_table_like_mut()
}

impl Record for Config {
    /// Unlike other programs, Codex does not take a folder's trust to cover the folders below it.
    fn trusts(&self, folder: &Path, root: &Path) -> bool {
        let Ok(document) = self.read() else { return false };
        let level =
            |folder: &Path| document.get("projects")?.get(folder.to_str()?)?.get("trust_level")?.as_str();
        level(folder).or_else(|| level(root)) == Some("trusted")
    }

    fn add(&self, root: &Path) -> io::Result<()> {
        let trust = |document: &mut DocumentMut| {
            let project = table_in(table_in(document.as_table_mut(), "projects")?, root.to_str()?)?;
            project.insert("trust_level", value("trusted"));
            Some(())
        };
        self.change(trust).map(drop)
    }
}
