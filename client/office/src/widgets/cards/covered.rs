//! After an answer of "always", the offer to allow the other open requests that the same grant covers.

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::Decision;
use bullpen_model::request::allow_covered;

use super::detail;
use crate::link::{Link, Status};
use crate::widgets::{agent_dialogs, parts};
use crate::words::counted;

pub async fn offer(window: Option<gtk::Window>, link: &Link, decision: &Decision) -> Result<()> {
    let Status::Up(client, live) = link.status.borrow().clone() else { return Ok(()) };
    let covered =
        Vec::from_iter(live.requests.iter().filter(|request| decision.covers.contains(&request.id)));
    if covered.is_empty() {
        return Ok(());
    }
    let heading = format!("Allow {} More?", covered.len());
    let body =
        format!("What you have just granted covers {}.", counted(covered.len() as u64, "other open request"));
    let dialog = adw::MessageDialog::new(window.as_ref(), Some(&heading), Some(&body));
    let list = parts::column(6, &[]);
    for request in &covered {
        let asker = live.sessions.iter().find(|session| session.id == request.session);
        list.append(&parts::line(asker.map_or("", |session| &session.name), &["heading"]));
        list.append(&detail::new(request));
    }
    dialog.set_extra_child(Some(&detail::bounded(&list)));
    dialog.add_responses(&[("cancel", "Leave Open"), ("yes", "Allow These")]);
    dialog.set_response_appearance("yes", adw::ResponseAppearance::Suggested);
    if !agent_dialogs::is_confirmed(&dialog).await {
        return Ok(());
    }
    let ids = Vec::from_iter(covered.iter().map(|request| request.id.clone()));
    Ok(allow_covered(&client, &ids).await?)
}
