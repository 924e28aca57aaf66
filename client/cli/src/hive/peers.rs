//! `bullpen peer`.

use anyhow::{Context, Result};
use bullpen_dbus::hive::{self, Member};
use bullpen_dbus::{Client, Options};
use serde_json::json;

use super::{nats, report};
use crate::arguments::Peer;
use crate::host::start;
use crate::output::{absolute, print, printable};
use crate::table;
use crate::table::Column::{Number, Text};

pub async fn run(action: Peer) -> Result<()> {
    match action {
        Peer::Add { name, url, expose, ca } => {
            let url = match url.contains("://") {
                true => url,
                false => std::fs::read_to_string(&url)
                    .context("give a URL such as nats://NODE:PASSWORD@HOST:4222, or a file that has one")?,
            };
            let expose = names(expose)?;
            let (client, ca) = (start().await?, ca.as_deref().map(absolute).transpose()?);
            client
                .add_peer(&name, url.trim_start_matches('\u{feff}'), Options::default().with_some("ca", ca))
                .await?;
            change_exposure(&client, &name, &expose, &[]).await?;
            let added =
                list(&client).await?.into_iter().filter(|peer| peer.name == name.trim().to_lowercase());
            added
                .filter(|peer| !peer.error.is_empty())
                .for_each(|peer| eprintln!("warning: {}; Bullpen keeps trying", printable(&peer.error)));
            Ok(())
        }
        Peer::List(format) => report(&list(&start().await?).await?, format, |peers| {
            let row = |hive::Peer { name, state, queued, url, exposed, error }: &hive::Peer| {
                [name, state, &queued.to_string(), url, &exposed.join(", "), error].map(Into::into)
            };
            let columns = [
                Text("NAME", 32),
                Text("STATE", 11),
                Number("QUEUED"),
                Text("SERVER", 50),
                Text("EXPOSED", 50),
                Text("", 90),
            ];
            Ok(if peers.is_empty() {
                print("There are no peers.")
            } else {
                table::print(&columns, peers.iter().map(row))
            }?)
        }),
        Peer::Remove { name } => {
            start().await?.remove_peer(&name).await?;
            Ok(print(printable(&format!("Removed {name}.")))?)
        }
        Peer::Expose { name, add, remove } => {
            change_exposure(&start().await?, &name, &names(add)?, &names(remove)?).await
        }
        Peer::Server(options) => nats::write_configuration(options),
    }
}

fn names(given: Vec<String>) -> Result<Vec<String>> {
    let given = given.iter().filter(|name| !name.trim().is_empty());
    given.map(|name| hive::check_name(name).map(str::to_owned).map_err(anyhow::Error::msg)).collect()
}

async fn list(client: &Client) -> Result<Vec<hive::Peer>> {
    Ok(client.hive_list("hive_peers", "peers", json!({})).await?)
}

async fn change_exposure(client: &Client, peer: &str, add: &[String], remove: &[String]) -> Result<()> {
    let exposed = client.expose(peer, add, remove).await?;
    let members: Vec<Member> = client.hive_list("hive_agents", "agents", json!({})).await?;
    for name in add
        .iter()
        .filter(|name| members.iter().all(|member| member.name.to_lowercase() != name.to_lowercase()))
    {
        eprintln!("warning: nobody is called {name} yet; whoever starts under that name is exposed");
    }
    let names = if exposed.is_empty() { "nobody".to_owned() } else { exposed.join(", ") };
    Ok(print(printable(&format!("{peer} can see and reach {names}.")))?)
}
