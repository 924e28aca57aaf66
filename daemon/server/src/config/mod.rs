//! `config.yaml`: the model table, the timings, the daily budget, `notify_command`, more programs, and the settings of projects.

mod forwarding;
mod programs;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bullpen_agent::models::{Entry, Models};
use bullpen_agent::{NamedProgram, Programs};
use bullpen_base::database::Database;
use bullpen_base::folder;
use bullpen_base::task::off_thread;
use bullpen_base::watch::Watch;
use bullpen_base::yaml::{self, MOST_NAMED, Mistake};
use bullpen_dbus::Error;
use bullpen_project as project;
use parking_lot::{Mutex, MutexGuard};
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::watch;

pub use self::forwarding::NotifyCommand;
use self::forwarding::When;
pub use self::programs::MakeProgram;
use self::programs::Named;
use crate::budgets;
use crate::live_state::LiveState;
use crate::settings_file::{self, SettingsFile};

const MAX_MINUTES: f64 = 1e6;

const FILE: &str = "config.yaml";

#[derive(Clone)]
pub struct Config {
    file: Arc<Mutex<SettingsFile<Values>>>,
    timing: watch::Sender<Timing>,
    projects: watch::Sender<Arc<project::Settings>>,
    daily_budget: watch::Sender<Option<f64>>,
    notify_command: watch::Sender<Option<NotifyCommand>>,
    programs: Arc<Named>,
    live_state: LiveState,
}

impl Config {
    /// Returns once the live state has the models.
    pub fn open(
        folder: &Path,
        database: Database,
        live_state: LiveState,
        programs: Programs,
        make_program: MakeProgram,
    ) -> anyhow::Result<Self> {
        let built_in = Vec::from_iter(programs.distinct().map(|program| program.name));
        let file = SettingsFile::new(
            folder,
            FILE,
            Box::new(move |text| parse(text, &built_in)),
            database,
            live_state.clone(),
        )?;
        let (timing, projects) = (watch::Sender::new(file.good.timing), watch::Sender::default());
        let (daily_budget, notify_command) = Default::default();
        let config = Self {
            file: Arc::new(Mutex::new(file)),
            timing,
            projects,
            daily_budget,
            notify_command,
            programs: Named::new(programs, make_program).into(),
            live_state,
        };
        drop(config.reread());
        Ok(config)
    }

    /// From now on, a saved file takes effect.
    pub fn follow_file(&self, watch: Watch) {
        let (path, config) = (self.file.lock().path.clone(), self.clone());
        tokio::spawn(settings_file::follow(path, watch, move || drop(config.reread())));
    }

    pub fn timing(&self) -> watch::Receiver<Timing> {
        self.timing.subscribe()
    }

    pub fn project_settings(&self) -> watch::Receiver<Arc<project::Settings>> {
        self.projects.subscribe()
    }

    pub fn daily_budget(&self) -> watch::Receiver<Option<f64>> {
        self.daily_budget.subscribe()
    }

    pub fn notify_command(&self) -> watch::Receiver<Option<NotifyCommand>> {
        self.notify_command.subscribe()
    }

    /// For a call that comes right after a save, before the watch has settled.
    pub async fn reload(&self) -> Result<(), Error> {
        let config = self.clone();
        off_thread(move || drop(config.reread())).await
    }

    /// All that is wrong with the file as it is now.
    pub async fn problems(&self) -> Result<Vec<String>, Error> {
        let config = self.clone();
        off_thread(move || {
            let file = config.reread();
            let outcome =
                if file.is_in_use() { "" } else { "; no change to this file counts until that is put right" };
            file.problems().map(|problem| format!("{problem}{outcome}")).collect()
        })
        .await
    }

    /// It blocks.
    fn reread(&self) -> MutexGuard<'_, SettingsFile<Values>> {
        let mut file = self.file.lock();
        if file.reread() {
            self.live_state.set_models(file.good.models.clone());
            self.programs.follow(&file.good.programs);
            self.timing.send_replace(file.good.timing);
            self.daily_budget.send_replace(file.good.daily_budget);
            self.notify_command.send_replace(file.good.notify_command.clone());
            if *self.projects.borrow() != file.good.projects {
                self.projects.send_replace(file.good.projects.clone());
            }
        }
        file
    }
}

struct Values {
    models: Arc<Models>,
    timing: Timing,
    projects: Arc<project::Settings>,
    daily_budget: Option<f64>,
    notify_command: Option<NotifyCommand>,
    programs: Vec<NamedProgram>,
}

#[derive(Clone, Copy)]
pub struct Timing {
    /// An agent's process is closed once it has been idle for this long.
    pub idle: Duration,
    /// A turn that takes this long is worth a notification when it finishes.
    pub long_turn: Duration,
}

impl Default for Values {
    fn default() -> Self {
        let timing = Timing { idle: Duration::from_mins(20), long_turn: Duration::from_mins(1) };
        Self {
            models: Arc::default(),
            timing,
            projects: Arc::default(),
            daily_budget: None,
            notify_command: None,
            programs: Vec::new(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(expecting = "keys such as models, idle_minutes and projects")]
struct ConfigFile {
    models: Option<BTreeMap<String, Entry>>,
    idle_minutes: Option<f64>,
    long_turn_minutes: Option<f64>,
    /// As text, since people write an amount with its dollar sign.
    daily_budget: Option<String>,
    notify_command: Option<forwarding::Words>,
    notify_after_seconds: Option<f64>,
    notify_timeout_seconds: Option<f64>,
    notify_when: Option<When>,
    programs: Option<BTreeMap<String, programs::Entry>>,
    #[serde(default)]
    project: project::Options,
    projects: Option<BTreeMap<String, project::Options>>,
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
}

fn parse(text: &str, built_in: &[&str]) -> Result<(Values, Vec<Mistake>), Mistake> {
    let file: ConfigFile = yaml::parse(text)?;
    let mut values = Values { projects: file.project_settings(text)?.into(), ..Values::default() };
    let remarks = file.remarks(text);
    values.notify_command = NotifyCommand::of(&file, text)?;
    values.programs = programs::check(&file, text, built_in)?;
    values.daily_budget =
        file.daily_budget.as_deref().map(|amount| daily_budget(text, amount)).transpose()?;
    if let Some(own) = file.models {
        let located = |(model, field, message): (String, _, _)| {
            Mistake::at(text, &["models", &model, field], format!("{model}: {message}"))
        };
        values.models = Models::extended(own).map_err(located)?.into();
    }
    if let Some(minutes) = file.idle_minutes {
        values.timing.idle = duration(text, "idle_minutes", minutes)?;
    }
    if let Some(minutes) = file.long_turn_minutes {
        values.timing.long_turn = duration(text, "long_turn_minutes", minutes)?;
    }
    Ok((values, remarks))
}

fn duration(text: &str, key: &str, minutes: f64) -> Result<Duration, Mistake> {
    if minutes > 0.0 && minutes <= MAX_MINUTES {
        return Ok(Duration::from_secs_f64(minutes * 60.0));
    }
    Err(Mistake::at(text, &[key], format!("{key} must be above 0, and {MAX_MINUTES} at most")))
}

fn daily_budget(text: &str, amount: &str) -> Result<f64, Mistake> {
    let usd = amount
        .trim_start_matches('$')
        .parse()
        .ok()
        .filter(|usd| *usd > 0.0 && budgets::check_amount(*usd).is_ok());
    let message = "daily_budget must be a number of US dollars above 0, such as 25 or 7.50";
    usd.ok_or_else(|| Mistake::at(text, &["daily_budget"], message.to_owned()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mistake_is_told_with_its_line() {
        let parse = |text: &str| parse(text, &["codex"]);
        for (entry, cause) in [
            ("codex: {command: [a]}", "built in"),
            ("My Agent: {command: [a]}", "small letters"),
            ("goose: {command: []}", "needs a command"),
            ("goose: {command: goose acp}", "a list of a program"),
            ("goose: {comand: [goose]}", "unknown field"),
        ] {
            let mistake = parse(&format!("programs:\n  {entry}\n")).err().unwrap();
            assert!(mistake.line == 2 && mistake.message.contains(cause), "{mistake:?}");
        }
        let mistake = parse("models:\n  a:\n    input: 1\n    output: $2\n").err().unwrap();
        assert!(mistake.line == 4 && mistake.message.contains("not a price"), "{mistake:?}");
        let mistake = parse("models:\n  opus: {input: 1, output: 1}\n").err().unwrap();
        assert!(mistake.line == 2 && mistake.message.contains("write claude-opus-"), "{mistake:?}");
        let mistake = parse("models:\n  a: {context: big}\n").err().unwrap();
        assert!(mistake.message.contains("expected a whole number"), "{mistake:?}");
        let mistake = parse("# Prices\nmodels:\n  a: {input: 1}\n").err().unwrap();
        assert!(mistake.line == 3 && mistake.message.contains("needs the prices"), "{mistake:?}");
    }
}
