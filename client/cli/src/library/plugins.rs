//! `bullpen plugin`.

use anyhow::Result;

use super::imports::whole;
use crate::arguments::{Marketplace, Plugin};
use crate::output::{print, printable, printable_lines, short_path};
use crate::progress::spin;
use crate::table::Column::Text;
use crate::{json, table};

pub async fn run(action: Plugin) -> Result<()> {
    let client = super::connect().await?;
    let change = async |is_marketplace: bool, action: &str, which: &str| {
        let changing = async {
            if is_marketplace {
                client.change_marketplace(action, which).await
            } else {
                client.change_plugin(action, which).await
            }
        };
        anyhow::Ok(print(printable_lines(&spin("Waiting for Claude Code", changing).await?))?)
    };
    match action {
        Plugin::List(format) if format.json => json::print(&json::list(&client.plugins().await?)),
        Plugin::List(_) => {
            let rows = client.plugins().await?.into_iter().map(|one| {
                let places = Vec::from_iter(one.projects.iter().map(|folder| short_path(folder))).join(", ");
                let about = match one.errors.first() {
                    Some(error) => format!("! {error}"),
                    None if places.is_empty() => one.description,
                    None => format!("Installed in {places}. {}", one.description),
                };
                [one.id, one.state.to_string(), one.version, about].map(Into::into)
            });
            Ok(table::print(
                &[Text("PLUGIN", 50), Text("STATE", 9), Text("VERSION", 12), Text("ABOUT", 80)],
                rows,
            )?)
        }
        Plugin::Show { plugin, format } => match spin("Looking", client.describe_plugin(&plugin)).await? {
            lines if format.json => json::print(&lines.into()),
            lines => Ok(lines.iter().try_for_each(|line| print(printable(line)))?),
        },
        Plugin::Install { plugin } => change(false, "install", &plugin).await,
        Plugin::Enable { plugin } => change(false, "enable", &plugin).await,
        Plugin::Disable { plugin } => change(false, "disable", &plugin).await,
        Plugin::Update { plugin } => change(false, "update", &plugin).await,
        Plugin::Uninstall { plugin } => change(false, "uninstall", &plugin).await,
        Plugin::Marketplace(Marketplace::List(format)) if format.json => {
            json::print(&json::list(&client.marketplaces().await?))
        }
        Plugin::Marketplace(Marketplace::List(_)) => {
            let all = client.marketplaces().await?;
            if all.is_empty() {
                return Ok(print("No marketplaces.")?);
            }
            let rows = all.into_iter().map(|one| [one.name, one.source].map(Into::into));
            Ok(table::print(&[Text("NAME", 40), Text("SOURCE", 200)], rows)?)
        }
        Plugin::Marketplace(Marketplace::Add { source }) => change(true, "add", &whole(&source)?).await,
        Plugin::Marketplace(Marketplace::Update { name }) => change(true, "update", &name).await,
        Plugin::Marketplace(Marketplace::Remove { name }) => change(true, "remove", &name).await,
    }
}
