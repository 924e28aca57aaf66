//! `config.yaml`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bullpen_claude::models::{Entry, Models};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::files::Settings;
use crate::yaml::{self, MOST_NAMED, Mistake};
use crate::{folder, project};

const MAX_MINUTES: f64 = 1e6;

pub struct Config {
    pub models: Arc<Models>,
    pub timing: Timing,
    pub projects: Arc<project::Settings>,
    remarks: Vec<Mistake>,
}

#[derive(Clone, Copy)]
pub struct Timing {
    /// After which an agent's process is closed.
    pub idle: Duration,
    /// From which a finished turn is worth a notification.
    pub long_turn: Duration,
}

impl Default for Config {
    fn default() -> Self {
        let timing = Timing { idle: Duration::from_mins(20), long_turn: Duration::from_mins(1) };
        Self { models: Arc::default(), timing, projects: Arc::default(), remarks: Vec::new() }
    }
}

#[derive(Default, Deserialize)]
#[serde(expecting = "keys such as models, idle_minutes and projects")]
struct ConfigFile {
    models: Option<BTreeMap<String, Entry>>,
    idle_minutes: Option<f64>,
    long_turn_minutes: Option<f64>,
    #[serde(default)]
    project: project::Options,
    projects: Option<BTreeMap<String, project::Options>>,
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
}

impl Settings for Config {
    const FILE: &str = "config.yaml";

    fn parse(text: &str) -> Result<Self, Mistake> {
        let (file, mut config): (ConfigFile, _) = (yaml::parse(text)?, Self::default());
        let at = |(model, field, message): (String, _, _)| {
            Mistake::at(text, &["models", &model, field], format!("{model}: {message}"))
        };
        (config.projects, config.remarks) = (file.project_settings(text)?.into(), file.remarks(text));
        if let Some(own) = file.models {
            config.models = Models::extended(own).map_err(at)?.into();
        }
        for (key, minutes, time) in [
            ("idle_minutes", file.idle_minutes, &mut config.timing.idle),
            ("long_turn_minutes", file.long_turn_minutes, &mut config.timing.long_turn),
        ] {
            match minutes {
                Some(minutes @ 0.0..=MAX_MINUTES) if minutes > 0.0 => {
                    *time = Duration::from_secs_f64(minutes * 60.0)
                }
                Some(_) => {
                    return Err(Mistake::at(
                        text,
                        &[key],
                        format!("{key} must be above 0, and {MAX_MINUTES} at most"),
                    ));
                }
                None => {}
            }
        }
        Ok(config)
    }

    fn remarks(&self) -> &[Mistake] {
        &self.remarks
    }
}

impl ConfigFile {
    fn project_settings(&self, text: &str) -> Result<project::Settings, Mistake> {
        let entry = |(folder, options): (&String, &project::Options)| match folder::whole(folder) {
            Ok(root) => Ok((root.into(), options.clone())),
            Err(message) => Err(Mistake::at(text, &["projects", folder], message)),
        };
        let by_root = self.projects.iter().flatten().map(entry).collect::<Result<_, _>>()?;
        Ok(project::Settings { for_all: self.project.clone(), by_root })
    }

    fn remarks(&self, text: &str) -> Vec<Mistake> {
        let entries =
            self.projects.iter().flatten().map(|(folder, options)| (vec!["projects", folder], options));
        let sections = [(vec!["project"], &self.project)].into_iter().chain(entries);
        let inner = sections.flat_map(|(above, options)| {
            options.unknown_keys().map(move |keys| [above.clone(), keys].concat())
        });
        let unknown = self.unknown.keys().map(|key| vec![&**key]).chain(inner).take(MOST_NAMED).map(|keys| {
            let key = bullpen_core::one_line(keys.last().unwrap_or(&""));
            Mistake::at(text, &keys, format!("the unknown key {key} is ignored"))
        });
        let everywhere = self.project.refreshes_by_itself().then(|| {
            let message = "autoRefresh is ignored here, since it would run in any repository that you open; put it under projects";
            Mistake::at(text, &["project", "diagnostics", "autoRefresh"], message.to_owned())
        });
        unknown.chain(everywhere).chain(yaml::lost_to_comments(text)).collect()
    }
}
