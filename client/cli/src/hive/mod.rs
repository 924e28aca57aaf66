//! `bullpen hive`. It speaks as the user, or from inside a session as that session's person.

mod init;
mod nats;
pub mod peers;
mod print;

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use bullpen_dbus::access::check_is_user;
use bullpen_dbus::hive::{Event, Events, MAX_TEXT_BYTES, Mail, Member, TaskView};
use bullpen_dbus::{Client, Options};
use serde_json::{Value, json};

use crate::arguments::{Format, Hive};
use crate::host::{Patient, start, start_unless_stopped};
use crate::json;
use crate::output::{bounded, print, printable};

pub async fn run(action: Hive) -> Result<()> {
    match action {
        Hive::Init(options) => init::run(options).await,
        Hive::Status(format) => print::status(&start().await?.hive_status().await?, format),
        Hive::Agents(format) => {
            let client = start().await?;
            let mut members: Vec<Member> = client.hive_list("hive_agents", "agents", json!({})).await?;
            members.extend(client.hive_list("hive_remote_agents", "agents", json!({})).await?);
            report(&members, format, |members| print::members(members))
        }
        Hive::Remove { name } => {
            start().await?.remove_member(&name).await?;
            Ok(print(printable(&format!("Removed {name}.")))?)
        }
        Hive::Send { to, words, format } => {
            let content = match &words[..] {
                [dash] if dash == "-" => {
                    let bytes = bounded(io::stdin(), MAX_TEXT_BYTES + 1)?;
                    ensure!(bytes.len() <= MAX_TEXT_BYTES, "the message is over the limit of 1 MiB");
                    String::from_utf8(bytes).ok().context("standard input is not UTF-8")?
                }
                words => words.join(" "),
            };
            let (tool, key) =
                if to.starts_with('#') { ("hive_room_post", "room") } else { ("hive_dm", "to") };
            let sent: Value = write(tool, json!({key: to, "content": content})).await?;
            report(&sent, format, |sent| {
                Ok(print(printable(&format!("Sent to {}.", sent["to"].as_str().unwrap_or(&to))))?)
            })
        }
        Hive::Inbox { after, wait, format } => {
            report(&unread(after, wait).await?, format, |events| print::events(events, "Nothing is unread."))
        }
        Hive::Rooms { room: None, format } => {
            report(&start().await?.hive_list("hive_room_list", "rooms", json!({})).await?, format, |rooms| {
                print::rooms(rooms)
            })
        }
        Hive::Rooms { room, format } => {
            let Events { events, .. } =
                start().await?.hive("hive_room_events", json!({"room": room})).await?;
            report(&events, format, |events| print::events(events, "Nothing has been said there."))
        }
        Hive::Tasks { id: None, format } => {
            report(&start().await?.hive_list("hive_tasks", "tasks", json!({})).await?, format, |tasks| {
                print::tasks(tasks)
            })
        }
        Hive::Tasks { id, format } => {
            report(&start().await?.hive("hive_check", json!({"task_id": id})).await?, format, print::task)
        }
        Hive::Task { title, to, change, task, format } => report(
            &write("hive_task", json!({"title": title.join(" "), "to": to, "change": change, "task": task}))
                .await?,
            format,
            print::task,
        ),
        Hive::Cancel { id } => {
            print::task(&write::<TaskView>("hive_task_cancel", json!({"task_id": id})).await?)
        }
        Hive::Resume { room } => {
            let client = start().await?;
            let paused = client.hive_status().await?.paused;
            client.resume_room(&room).await?;
            let was_paused = client.hive_status().await?.paused != paused;
            Ok(print(if was_paused { "Resumed." } else { "It was not paused." })?)
        }
        Hive::Call { tool, arguments } => {
            let arguments = serde_json::from_str(&arguments).context("the arguments are not JSON")?;
            ensure!(Value::is_object(&arguments), "the arguments are not a JSON object");
            json::print(&write(&tool, arguments).await?)
        }
        Hive::Token { name, headers } => {
            check_is_user()?;
            let client = if headers { start_unless_stopped().await } else { start().await }?;
            let token = client.hive_token(&name.unwrap_or_default()).await?;
            Ok(print(if headers {
                json!({"Authorization": format!("Bearer {token}")}).to_string()
            } else {
                token
            })?)
        }
        Hive::Name { name } => {
            if let Some(name) = name {
                start().await?.set_node(&name).await?;
            }
            Ok(print(start().await?.hive_status().await?.node)?)
        }
        Hive::Clear { yes } => clear(&start().await?, yes).await,
    }
}

fn report<T: serde::Serialize>(
    result: &T,
    format: Format,
    as_text: impl FnOnce(&T) -> Result<()>,
) -> Result<()> {
    if format.json { json::print(&serde_json::to_value(result)?) } else { as_text(result) }
}

/// With a key, so that it can be repeated if the daemon is lost.
async fn write<T: serde::de::DeserializeOwned>(tool: &str, arguments: Value) -> Result<T> {
    check_is_user()?;
    let arguments = json::joined(json!({"key": uuid::Uuid::new_v4().to_string()}), arguments);
    let folder = std::env::current_dir().ok().and_then(|folder| crate::output::absolute(&folder).ok());
    let call = async |client: Client| {
        client.call_tool(tool, &arguments, Options::default().with_some("folder", folder.clone())).await
    };
    Ok(serde_json::from_str(&Patient::default().call(call).await?)?)
}

async fn unread(after: Option<u64>, wait: Option<u64>) -> Result<Vec<Event>> {
    let mut mail: Mail = write("hive_inbox", json!({"after": after, "wait": wait})).await?;
    let mut events = std::mem::take(&mut mail.messages);
    while mail.more {
        mail = write("hive_inbox", json!({"after": mail.cursor})).await?;
        events.append(&mut mail.messages);
    }
    Ok(events)
}

async fn clear(client: &Client, is_confirmed: bool) -> Result<()> {
    const EFFECT: &str = "deletes every message, team, task and lease of the hive";
    if !is_confirmed {
        ensure!(io::stdin().is_terminal(), "this {EFFECT}; confirm it with --yes");
        eprint!("This {EFFECT}. Go on? [y/N] ");
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(matches!(&*answer.trim().to_lowercase(), "y" | "yes"), "nothing was deleted");
    }
    client.clear_hive().await?;
    Ok(print("The hive is empty. Its members and peers stay.")?)
}
