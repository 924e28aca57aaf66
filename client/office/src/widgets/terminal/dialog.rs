//! The form for a new terminal.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::{Ability, Options, Specialist};

use crate::hosts::Hosts;
use crate::link::ChosenLink;
use crate::loader::Loader;
use crate::subject::Subject;
use crate::widgets::agent_dialogs::Form;
use crate::widgets::new_agent::{choice, folder_row};
use crate::words;

const SHELL: &str = "Your shell";

/// One thing that the terminal can run.
#[derive(Clone)]
struct Runnable {
    label: String,
    program: String,
    specialist: Option<String>,
}

struct Rows {
    link: ChosenLink,
    folder: adw::EntryRow,
    program: adw::ComboRow,
    offered: RefCell<Vec<Runnable>>,
}

pub fn present(parent: &gtk::Window, hosts: &Hosts, link: ChosenLink, folder: &str) {
    let form = Form::titled("New Terminal", "_Open", "It keeps running when this window closes.");
    let host = choice("Host", []);
    let (folder_row, program) = (folder_row(&form.window, &host), choice("Run", []));
    folder_row.set_text(words::or(&link.home().shorten(folder), "~"));
    form.fields.remove(&form.name);
    form.fields.append(&folder_row);
    form.fields.append(&host);
    form.fields.append(&program);
    let (rows, loader) = (
        Rc::new(Rows { link: link.clone(), folder: folder_row, program, offered: RefCell::default() }),
        Loader::default(),
    );
    rows.offer(&[]);
    loader.run_while_mapped(&form.window, &rows, Rows::offer_specialists);
    let reloader = loader.clone();
    hosts.offer_in(&host, &link, move || reloader.refresh());
    rows.folder.connect_changed(move |_| loader.refresh());
    form.present(parent, link, async move |client, _| {
        let Runnable { program, specialist, .. } =
            rows.offered.borrow()[rows.program.selected() as usize].clone();
        let options = Options::default().with_some("specialist", specialist);
        Ok(Subject::Terminal(
            client.open_terminal(&program, &words::typed_folder(&rows.folder.text()), options).await?.id,
        ))
    });
}

impl Rows {
    fn offer(&self, specialists: &[Specialist]) {
        let plain = |label: &str, program: &str| Runnable {
            label: label.to_owned(),
            program: program.to_owned(),
            specialist: None,
        };
        let mut programs = self.link.get().offered_programs();
        programs.retain(|program| program.can(Ability::Terminal));
        let mut all = vec![plain(SHELL, "shell")];
        all.extend(programs.iter().map(|program| plain(&program.title, &program.name)));
        for program in programs.iter().filter(|program| program.can(Ability::Specialists)) {
            all.extend(specialists.iter().map(|one| Runnable {
                specialist: Some(one.name.clone()),
                ..plain(&format!("{} as {}", program.title, one.name), &program.name)
            }));
        }
        let chosen = self.offered.take().get(self.program.selected() as usize).map(|one| one.label.clone());
        let place = all.iter().position(|one| Some(&one.label) == chosen.as_ref());
        self.program.set_model(Some(&all.iter().map(|one| one.label.clone()).collect::<gtk::StringList>()));
        self.program.set_selected(place.unwrap_or(0) as u32);
        self.offered.replace(all);
    }

    /// Each folder may define its own.
    async fn offer_specialists(&self) {
        let Ok(client) = self.link.client() else { return };
        let options = Options::default().with("folder", words::typed_folder(&self.folder.text()));
        self.offer(&client.specialists(options).await.unwrap_or_default());
    }
}
