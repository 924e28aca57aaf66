//! The forms for a new task, team or message, and for editing or assigning a task.

use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::Client;
use bullpen_dbus::hive::{Member, Room, TaskView, USER};
use serde_json::{Value, json};

use super::Board;
use crate::link::Link;
use crate::widgets::agent_dialogs::Form;
use crate::widgets::new_agent::choice;
use crate::widgets::parts;

const ANYONE: &str = "Anyone Who Claims It";

pub fn new_task(board: &Rc<Board>) {
    let (board, link) = (board.clone(), board.link.get());
    parts::attempt(&board.widget().clone(), async move {
        let form =
            Form::titled("New Task", "C_reate", "Its assignee proposes steps, which come to your Inbox.");
        let to = choice("Assign To", [ANYONE.to_owned()].into_iter().chain(members(&link).await?));
        form.name.set_title("Title");
        let details = form.add_long_text("Details", "");
        form.fields.append(&to);
        present(form, &board.widget().clone(), link, async move |client, title| {
            let to = Some(chosen(&to)).filter(|_| to.selected() > 0);
            let task = json!({"title": title, "input": parts::typed(&details), "to": to});
            client.hive::<TaskView>("hive_task", task).await?;
            board.open_task(None);
            Ok(())
        });
        Ok(())
    });
}

pub fn edit(from: &impl IsA<gtk::Widget>, link: Link, task: &TaskView) {
    let (form, id) =
        (Form::titled("Edit Details", "_Save", "Whoever works on the task is told."), task.task_id.clone());
    form.fields.remove(&form.name);
    let details = form.add_long_text("Details", &task.input);
    present(form, from, link, async move |client, _| {
        let edit = json!({"task_id": id, "input": parts::typed(&details)});
        Ok(client.hive::<Value>("hive_task_edit", edit).await.map(drop)?)
    });
}

pub fn assign(from: &impl IsA<gtk::Widget>, link: Link, task: String) {
    let widget = from.clone().upcast();
    parts::attempt(from, async move {
        let (form, to) = (
            Form::titled("Assign Task", "_Assign", "Any proposal is dropped."),
            choice("To", members(&link).await?),
        );
        form.fields.remove(&form.name);
        form.fields.append(&to);
        present(form, &widget, link, async move |client, _| {
            Ok(client
                .hive::<Value>("hive_task_assign", json!({"task_id": task, "to": chosen(&to)}))
                .await
                .map(drop)?)
        });
        Ok(())
    });
}

pub fn new_team(board: &Rc<Board>) {
    let (form, board) =
        (Form::titled("New Team", "C_reate", "Agents join it with the hive_team_join tool."), board.clone());
    present(form, &board.widget().clone(), board.link.get(), async move |client, name| {
        board.open_room(client.hive::<Room>("hive_team_create", json!({"name": name})).await?.id);
        Ok(())
    });
}

pub fn new_message(board: &Rc<Board>) {
    let (board, link) = (board.clone(), board.link.get());
    parts::attempt(&board.widget().clone(), async move {
        let form = Form::titled(
            "New Message",
            "_Send",
            "It arrives as a peer’s words. To give an order, use the agent’s chat.",
        );
        let to = choice("To", members(&link).await?);
        form.name.set_title("Message");
        form.fields.append(&to);
        present(form, &board.widget().clone(), link, async move |client, text| {
            let sent: Value = client.hive("hive_dm", json!({"to": chosen(&to), "content": text})).await?;
            board.open_room(client.hive::<Room>("hive_room_info", json!({"room": sent["to"]})).await?.id);
            Ok(())
        });
        Ok(())
    });
}

fn present(
    form: Form,
    from: &impl IsA<gtk::Widget>,
    link: Link,
    submit: impl AsyncFn(Client, &str) -> Result<()> + 'static,
) {
    if let Some(parent) = from.root().and_downcast::<gtk::Window>() {
        form.present_on(&parent, link, async move |client, text| submit(client, text).await.map(|()| None));
    }
}

/// Everyone but the user, on any node.
async fn members(link: &Link) -> Result<Vec<String>> {
    let client = link.client()?;
    let mut members: Vec<Member> = client.hive_list("hive_agents", "agents", json!({})).await?;
    members.extend(client.hive_list("hive_remote_agents", "agents", json!({})).await?);
    Ok(members.into_iter().map(|member| member.name).filter(|name| name != USER).collect())
}

fn chosen(row: &adw::ComboRow) -> String {
    row.selected_item()
        .and_downcast::<gtk::StringObject>()
        .map(|item| item.string().into())
        .unwrap_or_default()
}
