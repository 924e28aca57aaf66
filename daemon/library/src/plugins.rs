//! Marketplaces and plugins, which only `claude plugin` changes.

use bullpen_base::folder;
use bullpen_base::task::off_thread;
use bullpen_claude::executable;
use bullpen_claude::library::marketplaces::{
    self as formats, LIST, LIST_MARKETPLACES, MARKETPLACE_ACTIONS, PLUGIN_ACTIONS,
};
use bullpen_core::one_line;
use bullpen_dbus::Error;
use bullpen_dbus::library::{Marketplace, Plugin};

use super::Library;

async fn list<T>(arguments: &[&str], read: impl FnOnce(&[u8]) -> serde_json::Result<T>) -> Result<T, Error> {
    let output = executable::find_default().await?.run_slow(arguments).await?;
    read(&output.stdout).map_err(|_| failure(arguments, &output.stderr))
}

fn failure(arguments: &[&str], said: &[u8]) -> Error {
    Error::Failed(format!(
        "`claude {}` failed: {}",
        arguments[..2].join(" "),
        one_line(&String::from_utf8_lossy(said))
    ))
}

pub async fn marketplaces() -> Result<Vec<Marketplace>, Error> {
    let all = list(&LIST_MARKETPLACES, formats::marketplaces).await?;
    Ok(all.into_iter().map(|one| Marketplace { name: one.name, source: one.source }).collect())
}

async fn known_plugins() -> Result<Vec<formats::Plugin>, Error> {
    let marketplaces = list(&LIST_MARKETPLACES, formats::marketplaces).await?;
    list(&LIST, |printed| formats::plugins(printed, &marketplaces)).await
}

pub async fn plugins() -> Result<Vec<Plugin>, Error> {
    let plugin = |formats::Plugin { id, description, version, state, projects, errors, .. }| Plugin {
        id,
        description,
        version,
        state,
        projects,
        errors,
    };
    Ok(known_plugins().await?.into_iter().map(plugin).collect())
}

pub async fn change_marketplace(action: &str, which: &str) -> Result<String, Error> {
    change(
        &["plugin", "marketplace"],
        &MARKETPLACE_ACTIONS,
        action,
        &folder::resolve(which.to_owned()).await.unwrap_or(which.to_owned()),
    )
    .await
}

pub async fn change_plugin(action: &str, plugin: &str) -> Result<String, Error> {
    change(&["plugin"], &PLUGIN_ACTIONS, action, plugin).await
}

async fn change(command: &[&str], actions: &[&str], action: &str, which: &str) -> Result<String, Error> {
    if !actions.contains(&action) || which.trim().is_empty() {
        return Err(Error::InvalidArgument(format!(
            "give one of {}, and what it is for",
            actions.join(", ")
        )));
    }
    let arguments = [command, &[action, "--json", "--", which.trim()]].concat();
    let output = executable::find_default().await?.run_slow(&arguments).await?;
    formats::outcome(&output.stdout)
        .ok_or_else(|| failure(&arguments, &output.stderr))?
        .map_err(Error::Failed)
}

impl Library {
    /// One that is not on this machine is fetched as for an import, which shows only its definitions.
    pub async fn describe_plugin(&self, id: &str) -> Result<Vec<String>, Error> {
        let name = |plugin: &formats::Plugin| plugin.id.split('@').next().unwrap_or_default().to_owned();
        let plugin = known_plugins().await?.into_iter().find(|plugin| plugin.id == id || name(plugin) == id);
        match plugin.ok_or_else(|| {
            Error::InvalidArgument(format!("there is no plugin {id}; see `bullpen plugin list`"))
        })? {
            ref plugin @ formats::Plugin { folder: Some(ref folder), .. } => {
                let (name, folder) = (name(plugin), folder.clone());
                off_thread(move || formats::contents(&name, &folder)).await
            }
            plugin if plugin.url.is_empty() => {
                Err(Error::Failed("its source shows nothing before it is installed".to_owned()))
            }
            plugin => {
                let offers = self
                    .fetch(plugin.url)
                    .await?
                    .into_iter()
                    .map(|one| format!("{} {}: {}", one.kind, one.name, one.description));
                Ok(offers.chain(["Any hooks and servers show once it is installed.".to_owned()]).collect())
            }
        }
    }
}
