//! Plugins and their marketplaces: which are on, and what `claude plugin` prints.

use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bullpen_base::small_file::read_small_file;
use bullpen_dbus::library::{PluginState, Scope};
use serde_json::Value;

use super::{Kind, Root, find, read};
use crate::ConfigDir;
use bullpen_agent::json::{self, Object};

pub const LIST: [&str; 4] = ["plugin", "list", "--available", "--json"];
pub const LIST_MARKETPLACES: [&str; 4] = ["plugin", "marketplace", "list", "--json"];
pub const PLUGIN_ACTIONS: [&str; 5] = ["install", "enable", "disable", "update", "uninstall"];
pub const MARKETPLACE_ACTIONS: [&str; 3] = ["add", "update", "remove"];

pub struct Marketplace {
    pub name: String,
    pub source: String,
    folder: PathBuf,
}

#[derive(Default)]
pub struct Plugin {
    /// `name@marketplace`.
    pub id: String,
    pub description: String,
    pub version: String,
    /// In the user's scope.
    pub state: PluginState,
    /// Those that have it installed for themselves.
    pub projects: Vec<String>,
    /// Where it is on this machine; or else a git URL, with any folder after a `#`.
    pub folder: Option<PathBuf>,
    pub url: String,
    pub errors: Vec<String>,
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

pub fn marketplaces(printed: &[u8]) -> serde_json::Result<Vec<Marketplace>> {
    let read = |one: Value| Marketplace {
        name: text(&one["name"]),
        source: ["repo", "url", "path"]
            .iter()
            .find_map(|key| one[key].as_str())
            .unwrap_or_default()
            .to_owned(),
        folder: text(&one["installLocation"]).into(),
    };
    Ok(listing::<Vec<Value>>(printed)?.into_iter().map(read).collect())
}

fn listing<T: DeserializeOwned>(printed: &[u8]) -> serde_json::Result<T> {
    json::printed(&String::from_utf8_lossy(printed))
        .ok_or_else(|| serde::de::Error::custom("it printed no JSON"))
}

/// Without those that are a part of Claude Code.
pub fn plugins(printed: &[u8], marketplaces: &[Marketplace]) -> serde_json::Result<Vec<Plugin>> {
    let (all, mut plugins): (Value, BTreeMap<String, Plugin>) = (listing(printed)?, BTreeMap::new());
    for one in all["available"].as_array().into_iter().flatten() {
        let (source, market) =
            (&one["source"], marketplaces.iter().find(|market| one["marketplaceName"] == market.name));
        let repository = source["url"].as_str().or(source["repo"].as_str());
        let plugin = Plugin {
            id: text(&one["pluginId"]),
            description: text(&one["description"]),
            version: text(&one["version"]),
            state: PluginState::Available,
            folder: source.as_str().zip(market).map(|(within, market)| market.folder.join(within)),
            url: repository
                .map(|url| source["path"].as_str().map_or(url.to_owned(), |path| format!("{url}#{path}")))
                .unwrap_or_default(),
            ..Plugin::default()
        };
        plugins.insert(plugin.id.clone(), plugin);
    }
    for one in all["installed"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|one| !text(&one["id"]).ends_with("@builtin"))
    {
        let id = text(&one["id"]);
        // Whether such a one is enabled is told only in its project.
        if let Some(project) = one["projectPath"].as_str() {
            let absent = Plugin { id: id.clone(), state: PluginState::Available, ..Plugin::default() };
            plugins.entry(id).or_insert(absent).projects.push(project.to_owned());
            continue;
        }
        let folder = one["readFromFolder"].as_str().or(one["installPath"].as_str()).map(PathBuf::from);
        let manifest = folder
            .as_ref()
            .and_then(|folder| read_small_file(&folder.join(".claude-plugin/plugin.json")).ok());
        let plugin = Plugin {
            projects: plugins.remove(&id).unwrap_or_default().projects,
            id,
            description: manifest
                .as_deref()
                .and_then(Object::parse)
                .unwrap_or_default()
                .string("description"),
            version: text(&one["version"]),
            state: if one["enabled"] == true { PluginState::Enabled } else { PluginState::Disabled },
            errors: one["errors"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|error| error.as_str().map_or_else(|| error.to_string(), str::to_owned))
                .collect(),
            folder,
            url: String::new(),
        };
        plugins.insert(plugin.id.clone(), plugin);
    }
    Ok(plugins.into_values().collect())
}

/// The message of a change, or of its failure. `None` if it printed no result.
pub fn outcome(printed: &[u8]) -> Option<Result<String, String>> {
    let result: Value = String::from_utf8_lossy(printed).lines().rev().find_map(json::printed)?;
    let is_done = result["outcome"] == "ok" || result["alreadyInGoalState"] == true;
    Some(if is_done { Ok } else { Err }(text(&result["message"])))
}

/// A line for each definition, and for whatever else it would run.
pub fn contents(name: &str, folder: &Path) -> Vec<String> {
    let root = Root { folder: folder.to_owned(), scope: Scope::Plugin, plugin: Some(name.to_owned()) };
    let items = find(&[root], &Kind::ALL).into_iter().filter_map(|found| read(found, false));
    let mut lines = Vec::from_iter(
        items.map(|item| format!("{} {}: {}", item.found.kind.as_str(), item.name, item.description)),
    );
    let json = |file: &str| {
        read_small_file(&folder.join(file))
            .ok()
            .and_then(|text| serde_json::from_str::<Value>(&text).ok())
            .unwrap_or_default()
    };
    let manifest = json(".claude-plugin/plugin.json");
    for (label, key, file) in [
        ("hook", "hooks", "hooks/hooks.json"),
        ("MCP server", "mcpServers", ".mcp.json"),
        ("language server", "lspServers", ".lsp.json"),
    ] {
        let declared = manifest[key].as_str().map_or(manifest[key].clone(), json);
        for listed in [json(file), declared] {
            let names = listed.get(key).unwrap_or(&listed).as_object().into_iter().flat_map(|all| all.keys());
            lines.extend(names.map(|name| format!("{label} {name}")));
        }
    }
    lines
}

/// The folder of each, by its name. A project's settings override the user's.
pub(super) fn enabled_plugins(claude: &ConfigDir, project: Option<&Path>) -> BTreeMap<String, PathBuf> {
    let text = |path: PathBuf| read_small_file(&path).unwrap_or_default();
    let of_project =
        ["settings.json", "settings.local.json"].map(|name| Some(project?.join(".claude").join(name)));
    let mut switches: BTreeMap<String, bool> = BTreeMap::new();
    for settings in
        [claude.path().join("settings.json")].into_iter().chain(of_project.into_iter().flatten()).map(text)
    {
        let listed = Object::parse(&settings).unwrap_or_default().object("enabledPlugins");
        switches.extend(listed.keys().map(|id| (id.to_owned(), listed.flag(id))));
    }

    let mut plugins = BTreeMap::new();
    // These need no installing, and are on unless they are switched off.
    for folder in std::fs::read_dir(claude.path().join("skills")).into_iter().flatten().flatten() {
        let name = folder.file_name().to_string_lossy().into_owned();
        if folder.path().join(".claude-plugin/plugin.json").is_file()
            && switches.get(&format!("{name}@skills-dir")) != Some(&false)
        {
            plugins.insert(name, folder.path());
        }
    }
    let [installed, markets] = ["installed_plugins.json", "known_marketplaces.json"]
        .map(|name| text(claude.path().join("plugins").join(name)));
    let installed = Object::parse(&installed).unwrap_or_default().object("plugins");
    let markets = Object::parse(&markets).unwrap_or_default();
    for (id, _) in switches.iter().filter(|(_, on)| **on) {
        let (Some((name, market)), Some(copy)) = (id.split_once('@'), installed.objects(id).pop()) else {
            continue;
        };
        // A marketplace that is a folder is loaded in place, and not from the copy.
        let market = markets.object(market).object("source");
        let within = copy
            .object("entryDeclarations")
            .text("relativeSource")
            .filter(|_| market.is("source", "directory"));
        let folder = within.map_or(copy.string("installPath").into(), |within| {
            Path::new(&market.string("path")).join(&*within)
        });
        plugins.insert(name.to_owned(), folder);
    }
    plugins
}
