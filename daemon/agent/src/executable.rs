//! A program's file with the user's environment, and short runs that check the program or change its settings.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use bullpen_base::command::{self, Bounds};
use bullpen_base::environment::{self, Environment, Login};
use bullpen_dbus::Error;

const MOST_MEBIBYTES: u64 = 64;
/// Where installers put a program, for a daemon whose `PATH` is a service's.
const USUAL_FOLDERS: [&str; 6] =
    [".local/bin", ".claude/local", ".opencode/bin", ".npm-global/bin", ".bun/bin", ".volta/bin"];
/// It has a folder for each version of Node.
const NVM_FOLDER: &str = ".nvm/versions/node";

pub struct Executable {
    pub path: PathBuf,
    pub environment: Environment,
}

impl Executable {
    /// Far more than a program takes to reply, even with a dozen starting at once.
    pub const PATIENCE: Duration = Duration::from_mins(1);

    /// What `variable` names, or else the first `name` that is on the user's `PATH`, in a usual place, or on this
    /// process's `PATH`.
    pub async fn find(title: &str, name: &str, variable: Option<&str>) -> Result<Self, Error> {
        let environment = environment::of_user().await;
        let chosen = variable.and_then(env::var_os).filter(|name| !name.is_empty());
        let name =
            chosen.as_deref().or(variable.and_then(|own| environment.get(own))).unwrap_or(name.as_ref());
        let mut places = Vec::from_iter(env::split_paths(environment.get("PATH").unwrap_or_default()));
        places.extend(env::home_dir().into_iter().flat_map(|home| usual_folders(&home)));
        for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
            if !places.contains(&folder) {
                places.push(folder);
            }
        }
        places.iter_mut().for_each(|folder| folder.push(name));
        places.dedup();
        if let Some(path) = places.iter().find(|place| place.is_absolute() && place.is_file()) {
            return Ok(Self { path: path.clone(), environment });
        }
        let places = Vec::from_iter(places.iter().map(|place| place.to_string_lossy())).join(", ");
        let advice = match variable {
            Some(variable) => format!("set {variable} to its path and run `bullpen setup`"),
            None => "give its whole path in config.yaml".to_owned(),
        };
        Err(Error::Failed(format!("cannot find {title} at {places}; install it, or {advice}")))
    }

    /// The last line of `--version`, since a wrapper may print lines of its own. It refuses one before `oldest`.
    pub async fn version(&self, oldest: &[u32]) -> Result<String, Error> {
        let Output { status, stdout, stderr } = self.run(&["--version"]).await?;
        let refusal = |reason| Err(Error::Failed(format!("cannot use {}: {reason}", self.path.display())));
        if !status.success() {
            let words = String::from_utf8_lossy(&stderr);
            let cause = words.lines().find(|line| line.contains("Error")).unwrap_or(&words);
            return refusal(format!("it does not start: {}", bullpen_core::one_line(cause)));
        }
        let version =
            String::from_utf8_lossy(&stdout).split_whitespace().next_back().unwrap_or_default().to_owned();
        if version_numbers(&version)[..] < *oldest {
            let oldest = Vec::from_iter(oldest.iter().map(u32::to_string)).join(".");
            return refusal(format!("it is version {version}, and Bullpen needs {oldest} or later"));
        }
        Ok(version)
    }

    pub fn with_login(self, login: &Login) -> Self {
        Self { environment: self.environment.with_login(login), ..self }
    }

    pub fn command(&self) -> Command {
        self.environment.command(&self.path)
    }

    /// Runs in the root folder, so that no project's configuration is loaded.
    pub async fn run(&self, arguments: &[&str]) -> Result<Output, Error> {
        self.run_in("/", arguments, "", Self::PATIENCE).await
    }

    /// For what may have to download something.
    pub async fn run_slow(&self, arguments: &[&str]) -> Result<Output, Error> {
        self.run_in("/", arguments, "", 10 * Self::PATIENCE).await
    }

    pub async fn run_in(
        &self,
        folder: &str,
        arguments: &[&str],
        input: &str,
        patience: Duration,
    ) -> Result<Output, Error> {
        let mut command = self.command();
        command.args(arguments).current_dir(folder).stderr(Stdio::piped());
        let output =
            command::run(command, input.as_bytes(), Bounds { patience, mebibytes: MOST_MEBIBYTES }).await;
        output.map_err(|error| Error::Failed(format!("cannot run {}: {error}", self.path.display())))
    }
}

fn usual_folders(home: &Path) -> Vec<PathBuf> {
    let mut nodes = Vec::from_iter(home.join(NVM_FOLDER).read_dir().into_iter().flatten().flatten());
    nodes.sort_by_key(|node| {
        Reverse(version_numbers(node.file_name().to_string_lossy().trim_start_matches('v')))
    });
    let fixed = USUAL_FOLDERS.map(|folder| home.join(folder));
    fixed.into_iter().chain(nodes.iter().map(|node| node.path().join("bin"))).collect()
}

pub fn version_numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
}
