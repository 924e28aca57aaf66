//! The options for a project. Later ones win: `project` in `config.yaml`, the project's own file, and its
//! entry under `projects` in `config.yaml`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use bullpen_base::small_file::text_of;
use bullpen_base::watch::WatchedPaths;
use bullpen_base::yaml;
use bullpen_dbus::Stage;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::tracked::Reading;

pub const FILE: &str = ".bullpen/project.yaml";
const IDEA_SCHEMA: &str = "ramona-idea";
const TIMEOUT: Duration = Duration::from_secs(15);
const INTERVAL: Duration = Duration::from_secs(300);
const MOST_SECONDS: f64 = 1e6;

type Unknown = BTreeMap<String, IgnoredAny>;

/// A `setup`, `check` or `teardown`.
pub struct WorktreeCommand {
    pub stage: Stage,
    /// For a shell.
    pub line: String,
    /// The repository's own file names it, so it runs only once the user has allowed it.
    pub is_repositorys: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Settings {
    pub for_all: Options,
    pub by_root: BTreeMap<PathBuf, Options>,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, expecting = "keys such as setup, check, openspec and diagnostics")]
pub struct Options {
    #[serde(deserialize_with = "command_line")]
    setup: Option<String>,
    #[serde(deserialize_with = "command_line")]
    check: Option<String>,
    #[serde(deserialize_with = "command_line")]
    teardown: Option<String>,
    pub openspec: OpenSpec,
    pub diagnostics: Diagnostics,
    pub orchestration: Orchestration,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "the keys enabled, change and ideaSchemas")]
pub struct OpenSpec {
    pub enabled: Option<bool>,
    pub change: Option<String>,
    idea_schemas: Option<Vec<String>>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "keys such as sourceFile and command")]
pub struct Diagnostics {
    pub enabled: Option<bool>,
    pub source_file: Option<String>,
    #[serde(deserialize_with = "words")]
    command: Option<Vec<String>>,
    auto_refresh: Option<bool>,
    #[serde(deserialize_with = "seconds")]
    timeout_seconds: Option<Duration>,
    #[serde(deserialize_with = "seconds")]
    interval_seconds: Option<Duration>,
    #[serde(flatten)]
    unknown: Unknown,
}

#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "the keys enabled and stateFile")]
pub struct Orchestration {
    pub enabled: Option<bool>,
    pub state_file: Option<String>,
    #[serde(flatten)]
    unknown: Unknown,
}

pub fn read(root: &Path, watched: &mut WatchedPaths) -> Reading<Options> {
    let path = root.join(FILE);
    let Some(bytes) = watched.read(&path) else { return Reading::MISSING };
    let parse = |text| match yaml::parse(text) {
        Ok(options) => Ok(options),
        Err(yaml::Mistake { line: 0, message }) => Err(message),
        Err(yaml::Mistake { line, message }) => Err(format!("line {line}: {message}")),
    };
    Reading::of(path, bytes.as_deref().map_err(String::clone).and_then(text_of).and_then(parse))
}

impl Settings {
    pub fn names(&self, root: &Path) -> bool {
        self.by_root.contains_key(root)
    }

    /// A command runs by itself only in a project that the user has named, since it is likely to run that
    /// project's code.
    pub fn options_for(&self, root: &Path, own: Option<&Options>) -> Options {
        let entry = self.by_root.get(root);
        let (users, all) = ([entry, Some(&self.for_all)], [entry, own, Some(&self.for_all)]);
        fn first<T: Clone>(layers: &[Option<&Options>], field: fn(&Options) -> &Option<T>) -> Option<T> {
            layers.iter().flatten().find_map(|layer| field(layer).clone())
        }
        let file = |field: fn(&Options) -> &Option<String>| {
            let inside = first(&[own], field).filter(|file| is_inside(file));
            first(&[entry], field).or(inside).or(field(&self.for_all).clone())
        };
        // A project's own file must not start a command that the user has turned off.
        let may_run = first(&users, |layer| &layer.diagnostics.enabled) != Some(false);
        Options {
            openspec: OpenSpec {
                enabled: first(&all, |layer| &layer.openspec.enabled),
                change: first(&all, |layer| &layer.openspec.change),
                idea_schemas: first(&all, |layer| &layer.openspec.idea_schemas),
                unknown: Unknown::new(),
            },
            diagnostics: Diagnostics {
                enabled: first(&all, |layer| &layer.diagnostics.enabled),
                source_file: file(|layer| &layer.diagnostics.source_file),
                command: first(&users, |layer| &layer.diagnostics.command).filter(|_| may_run),
                auto_refresh: first(&[entry], |layer| &layer.diagnostics.auto_refresh),
                timeout_seconds: first(&users, |layer| &layer.diagnostics.timeout_seconds),
                interval_seconds: first(&users, |layer| &layer.diagnostics.interval_seconds),
                unknown: Unknown::new(),
            },
            orchestration: Orchestration {
                enabled: first(&all, |layer| &layer.orchestration.enabled),
                state_file: file(|layer| &layer.orchestration.state_file),
                unknown: Unknown::new(),
            },
            ..Options::default()
        }
    }

    /// The commands for the worktrees of the repository whose main working tree this is. It blocks.
    pub fn commands_for(&self, root: &Path) -> Result<Vec<WorktreeCommand>, String> {
        let Reading { value: own, fault, .. } = read(root, &mut WatchedPaths::default());
        if let Some(fault) = fault {
            return Err(format!("cannot read {}: {fault}", root.join(FILE).display()));
        }
        let layers = [(self.by_root.get(root), false), (own.as_ref(), true), (Some(&self.for_all), false)];
        // A check that is mistyped would otherwise pass for none.
        for key in layers.iter().filter_map(|(layer, _)| *layer).flat_map(|layer| layer.unknown.keys()) {
            let letters = key.to_lowercase().replace(['-', '_'], "");
            if let Some(meant) =
                ["setup", "check", "teardown"].iter().find(|name| letters.starts_with(**name))
            {
                return Err(format!("the project's settings have the unknown key {key}; write {meant}"));
            }
        }
        let find = |stage: Stage, field: fn(&Options) -> &Option<String>| {
            let named = |(layer, is_repositorys): &(Option<&Options>, bool)| {
                Some(WorktreeCommand {
                    stage,
                    line: field((*layer)?).clone()?,
                    is_repositorys: *is_repositorys,
                })
            };
            layers.iter().find_map(named).filter(|command| !command.line.is_empty())
        };
        let all = [
            find(Stage::Setup, |layer| &layer.setup),
            find(Stage::Check, |layer| &layer.check),
            find(Stage::Teardown, |layer| &layer.teardown),
        ];
        Ok(all.into_iter().flatten().collect())
    }
}

impl Options {
    /// Each as the keys that lead to it.
    pub fn unknown_keys(&self) -> impl Iterator<Item = Vec<&str>> {
        let sections = [
            ("openspec", &self.openspec.unknown),
            ("diagnostics", &self.diagnostics.unknown),
            ("orchestration", &self.orchestration.unknown),
        ];
        let inner = sections.into_iter().flat_map(|(name, keys)| keys.keys().map(move |key| vec![name, key]));
        self.unknown.keys().map(|key| vec![&**key]).chain(inner)
    }

    pub fn refreshes_by_itself(&self) -> bool {
        self.diagnostics.auto_refresh == Some(true)
    }

    pub fn ignored_in_a_project(&self) -> Vec<String> {
        const MOST_NAMED: usize = 10;
        let Diagnostics { source_file, command, .. } = &self.diagnostics;
        let files = [("sourceFile", source_file), ("stateFile", &self.orchestration.state_file)];
        let outside =
            files.into_iter().filter(|(_, file)| file.as_ref().is_some_and(|file| !is_inside(file)));
        let runs = command.is_some() || self.refreshes_by_itself();
        (self
            .unknown_keys()
            .take(MOST_NAMED)
            .map(|keys| format!("the unknown key {} is ignored", keys.join("."))))
        .chain(outside.map(|(key, _)| format!("{key} is ignored, since it leads out of the project")))
        .chain(runs.then(|| "only your own config.yaml can name or start a command".to_owned()))
        .map(|remark| format!("{FILE}: {remark}"))
        .collect()
    }
}

impl OpenSpec {
    pub fn is_idea(&self, schema: &str) -> bool {
        self.idea_schemas.as_ref().map_or(schema == IDEA_SCHEMA, |all| all.iter().any(|one| one == schema))
    }
}

impl Diagnostics {
    pub fn command_to_run(&self) -> Option<&[String]> {
        self.command.as_deref().filter(|_| self.enabled != Some(false))
    }

    pub fn timeout(&self) -> Duration {
        self.timeout_seconds.unwrap_or(TIMEOUT)
    }

    pub fn interval(&self) -> Option<Duration> {
        let runs = self.auto_refresh == Some(true) && self.command.is_some();
        runs.then(|| self.interval_seconds.unwrap_or(INTERVAL))
    }
}

/// A relative one starts at the root.
pub fn whole_path(root: &Path, file: &str) -> PathBuf {
    let in_home = file.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
    in_home.unwrap_or_else(|| root.join(file)).components().collect()
}

fn is_inside(file: &str) -> bool {
    let goes_down = |step| matches!(step, Component::Normal(_) | Component::CurDir);
    !file.starts_with('~') && Path::new(file).components().all(goes_down)
}

fn words<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Parts {
        executable: String,
        #[serde(default)]
        args: Vec<String>,
    }
    /// An untagged enum would refuse a word that looks like a number.
    struct Words;
    impl<'de> Visitor<'de> for Words {
        type Value = Vec<String>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a command")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(list))
        }

        fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
            let Parts { executable, args } = Parts::deserialize(MapAccessDeserializer::new(fields))?;
            Ok([vec![executable], args].concat())
        }
    }
    match value.deserialize_any(Words) {
        Ok(words) if !words.is_empty() => Ok(Some(words)),
        _ => Err(Error::custom(
            "a command is a list of words, such as [npm, run, health], or {executable, args}; no shell reads it",
        )),
    }
}

fn command_line<'de, D: Deserializer<'de>>(value: D) -> Result<Option<String>, D::Error> {
    let line = Option::<String>::deserialize(value)
        .map_err(|_| Error::custom("write a command as you would type it, such as npm ci && npm test"))?;
    Ok(line.map(|line| line.trim().to_owned()))
}

fn seconds<'de, D: Deserializer<'de>>(value: D) -> Result<Option<Duration>, D::Error> {
    yaml::scalar(value, |text| match text.parse() {
        Ok(seconds @ 0.1..=MOST_SECONDS) => Ok(Some(Duration::from_secs_f64(seconds))),
        _ => Err(format!("write a number of seconds, from 0.1 to {MOST_SECONDS}")),
    })
}
