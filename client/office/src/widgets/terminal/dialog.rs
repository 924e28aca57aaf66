//! The form for a new terminal.

use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::Options;

use crate::hosts::Hosts;
use crate::link::ChosenLink;
use crate::loader::Loader;
use crate::subject::Subject;
use crate::widgets::agent_dialogs::Form;
use crate::widgets::new_agent::{choice, folder_row};
use crate::words;

const PROGRAMS: [&str; 2] = ["Your shell", "Claude Code"];
const AS_SPECIALIST: &str = "Claude Code as ";

struct Rows {
    link: ChosenLink,
    folder: adw::EntryRow,
    program: adw::ComboRow,
}

pub fn present(parent: &gtk::Window, hosts: &Hosts, link: ChosenLink, folder: &str) {
    let form = Form::titled("New Terminal", "_Open", "It keeps running when this window closes.");
    let host = choice("Host", []);
    let (folder_row, program) = (folder_row(&form.window, &host), choice("Run", PROGRAMS.map(str::to_owned)));
    folder_row.set_text(words::or(&link.home().shorten(folder), "~"));
    form.fields.remove(&form.name);
    form.fields.append(&folder_row);
    form.fields.append(&host);
    form.fields.append(&program);
    let (rows, loader) =
        (Rc::new(Rows { link: link.clone(), folder: folder_row, program }), Loader::default());
    loader.run_while_mapped(&form.window, &rows, Rows::offer_specialists);
    let reloader = loader.clone();
    hosts.offer_in(&host, &link, move || reloader.refresh());
    rows.folder.connect_changed(move |_| loader.refresh());
    form.present(parent, link, async move |client, _| {
        let specialist = rows.chosen().strip_prefix(AS_SPECIALIST).map(str::to_owned);
        let program = if rows.program.selected() == 0 { "shell" } else { "claude" };
        let options = Options::default().with_some("specialist", specialist);
        Ok(Subject::Terminal(
            client.open_terminal(program, &words::typed_folder(&rows.folder.text()), options).await?.id,
        ))
    });
}

impl Rows {
    fn chosen(&self) -> String {
        self.program
            .selected_item()
            .and_downcast::<gtk::StringObject>()
            .map(|item| item.string().into())
            .unwrap_or_default()
    }

    /// Each folder may define its own.
    async fn offer_specialists(&self) {
        let Ok(client) = self.link.client() else { return };
        let options = Options::default().with("folder", words::typed_folder(&self.folder.text()));
        let specialists = client.specialists(options).await.unwrap_or_default().into_iter();
        let labels = PROGRAMS
            .map(str::to_owned)
            .into_iter()
            .chain(specialists.map(|one| format!("{AS_SPECIALIST}{}", one.name)));
        let (labels, chosen): (Vec<String>, _) = (labels.collect(), self.chosen());
        self.program.set_model(Some(&labels.iter().cloned().collect::<gtk::StringList>()));
        self.program.set_selected(labels.iter().position(|label| *label == chosen).unwrap_or(1) as u32);
    }
}
