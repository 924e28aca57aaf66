//! Each terminal's title follows the session in it. With none, it is the folder's name.

use std::path::Path;

use bullpen_core::one_line;
use bullpen_dbus::Object;

use super::Terminals;
use crate::live_state::Update;

pub fn of_folder(folder: &str) -> String {
    one_line(&Path::new(folder).file_name().map_or(folder.into(), |name| name.to_string_lossy()))
}

pub async fn run(terminals: Terminals) {
    let mut feed = terminals.live_state.feed();
    let mut only: Option<String> = None;
    loop {
        let concerned = terminals.those(|record| {
            record.terminal.is_running()
                && only.as_ref().is_none_or(|session| *session == record.terminal.session)
        });
        for handle in concerned {
            let record = handle.record();
            let session = terminals.live_state.session(&record.terminal.session);
            let title = session.as_ref().map_or_else(
                || of_folder(&record.terminal.cwd),
                |session| one_line(&session.terminal_title()),
            );
            if (&title, session.is_some()) != (&record.terminal.title, record.has_sessions_title) {
                let _ = handle.work(move |engine| engine.set_title(title, session.is_some())).await;
            }
        }
        only = loop {
            match feed.next().await {
                Update::Object(object) => match &*object {
                    Object::Session(session) => break Some(session.id.clone()),
                    Object::Terminal(terminal) if !terminal.session.is_empty() => {
                        break Some(terminal.session.clone());
                    }
                    _ => {}
                },
                Update::Snapshot(_) => break None,
                Update::Stopping => return,
                _ => {}
            }
        };
    }
}
