//! `bullpen hive init`. A project's `.mcp.json` is often checked in, so it gets no secret.

use std::fs;
use std::io::ErrorKind;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value, json};

use crate::arguments::Init;
use crate::host::{self, start};
use crate::output::{print, printable};
use crate::{json, remote};

/// The same as the user's own server has, so that Claude Code runs one and not both.
const SERVER: &str = "bullpen";
const OWN_KEYS: [&str; 5] = ["type", "command", "args", "url", "headersHelper"];

pub async fn run(Init { name, http, project }: Init) -> Result<()> {
    if let Some(ssh) = host::remote() {
        return remote::run_there(ssh, remote::Printing::Report).await;
    }
    let name = name.as_deref().map(bullpen_dbus::hive::check_name).transpose().map_err(anyhow::Error::msg)?;
    let (path, entry) = (std::path::absolute(project.join(".mcp.json"))?, entry(name, http).await?);
    let edit = || {
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            outcome => outcome?,
        };
        let edited = with_server(text.trim_start_matches('\u{feff}'), entry)?;
        anyhow::Ok(edited.map(|text| fs::write(&path, text)).transpose()?.is_some())
    };
    let has_changed = edit().with_context(|| format!("cannot change {}", path.display()))?;
    let outcome = if has_changed {
        "now has the server bullpen. Claude Code asks once whether to trust it"
    } else {
        "is up to date"
    };
    Ok(print(printable(&format!("{} {outcome}.", path.display())))?)
}

async fn entry(name: Option<&str>, http: bool) -> Result<Value> {
    // By its bare name if that finds it, which also holds on a colleague's machine.
    let own = std::env::current_exe()?.canonicalize()?;
    let mut on_path =
        Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())).into_iter();
    let is_found = on_path
        .find_map(|folder| folder.join("bullpen").canonicalize().ok())
        .is_some_and(|found| found == own);
    let program = if is_found { "bullpen".into() } else { own.to_string_lossy() };
    if !http {
        let arguments =
            Vec::from_iter(["mcp".to_owned()].into_iter().chain(name.map(|name| format!("--name={name}"))));
        return Ok(json!({"type": "stdio", "command": program, "args": arguments}));
    }
    let url = start().await?.hive_status().await?.url;
    ensure!(!url.is_empty(), "the daemon has no TCP port; see `bullpen doctor`, or leave out --http");
    let helper = [&program, "hive", "token", "--headers"]
        .into_iter()
        .chain(name.into_iter().flat_map(|name| ["--", name]));
    Ok(json!({"type": "http", "url": url, "headersHelper": shlex::try_join(helper)?}))
}

/// `None` if it is there already. Whatever the user has added to the entry stays.
fn with_server(text: &str, entry: Value) -> Result<Option<String>> {
    let mut all: Map<String, Value> = match text.trim() {
        "" => Map::new(),
        _ => serde_json::from_str(text).context("it is not a JSON object")?,
    };
    let servers = all
        .entry("mcpServers")
        .or_insert(json!({}))
        .as_object_mut()
        .context("mcpServers is not an object")?;
    let present = servers.get(SERVER).cloned().unwrap_or(json!({}));
    let is_ours = ["command", "headersHelper"]
        .iter()
        .any(|key| present[key].as_str().is_some_and(|line| line.contains("bullpen")));
    let Some(mut kept) = present.as_object().cloned().filter(|keys| is_ours || keys.is_empty()) else {
        bail!("it has another server called {SERVER}; rename or remove that one")
    };
    kept.retain(|key, _| !OWN_KEYS.contains(&key.as_str()));
    let entry = json::joined(entry, kept.into());
    if entry == present {
        return Ok(None);
    }
    servers.insert(SERVER.to_owned(), entry);
    Ok(Some(serde_json::to_string_pretty(&all)? + "\n"))
}
