//! A workflow's runs: the field that starts one, and the progress and output of each.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use bullpen_dbus::library::{Definition, RunStep, StepState, WorkflowRun};

use super::editor::Editor;
use super::frames;
use super::library::Library;
use crate::loader::Loader;
use crate::subject::{Place, Subject};
use crate::widgets::markdown_view::MarkdownView;
use crate::widgets::parts::{self, weakly};
use crate::words;

const MOST_RUNS: usize = 5;
/// Its conversation has the rest.
const MOST_OUTPUT_BYTES: usize = 2 << 10;

pub struct Runs {
    pub widget: gtk::Box,
    library: Rc<Library>,
    folder: adw::EntryRow,
    input: adw::EntryRow,
    cards: gtk::Box,
    workflow: RefCell<Option<Definition>>,
    shown: RefCell<Vec<WorkflowRun>>,
    loader: Loader,
}

impl Runs {
    pub fn new(library: &Rc<Library>, editor: &Rc<Editor>) -> Rc<Self> {
        let [folder, input] =
            ["Folder", "The Task"].map(|title| adw::EntryRow::builder().title(title).build());
        let (run, cards) = (parts::button("Run", &["suggested-action"]), parts::column(12, &[]));
        run.set_tooltip_text(Some("Save the Workflow and Run It"));
        let content = parts::column(
            12,
            &[
                &super::fields::group("", &[folder.clone().upcast(), input.clone().upcast()]),
                cards.upcast_ref(),
            ],
        );
        let bar = frames::bar(&[parts::line("Runs", &["heading"]).upcast_ref(), run.upcast_ref()]);
        let widget = parts::column(0, &[bar.upcast_ref(), frames::page(&content).upcast_ref()]);
        let (library, (workflow, shown, loader)) = (library.clone(), Default::default());
        let runs = Rc::new(Self { widget, library, folder, input, cards, workflow, shown, loader });
        let editor = editor.clone();
        run.connect_clicked(weakly(&runs, move |runs| {
            let (client, path) =
                (runs.library.link.client(), runs.workflow.borrow().clone().unwrap_or_default().path);
            let (folder, input) = (words::typed_folder(&runs.folder.text()), runs.input.text());
            let editor = editor.clone();
            parts::attempt(&runs.widget, async move {
                if editor.is_changed() {
                    editor.save(false).await?;
                }
                Ok(client?.start_workflow(&path, &folder, &input).await.map(drop)?)
            });
        }));
        runs
    }

    pub fn show(self: &Rc<Self>, workflow: Option<Definition>) {
        let path = |workflow: &Option<Definition>| workflow.as_ref().map(|one| one.path.clone());
        self.widget.set_sensitive(workflow.is_some());
        if path(&self.workflow.replace(workflow.clone())) != path(&workflow) {
            self.folder.set_text(
                &self.library.link.home().shorten(self.library.likely_folder().as_deref().unwrap_or("~")),
            );
        }
        self.loader.start(self, async |runs| runs.load().await);
    }

    async fn load(&self) {
        let (name, client) =
            (self.workflow.borrow().as_ref().map(|one| one.name.clone()), self.library.link.client());
        let all = async { client.ok().filter(|_| name.is_some())?.workflow_runs().await.ok() }.await;
        let runs = Vec::from_iter(
            all.into_iter().flatten().filter(|run| Some(&run.workflow) == name.as_ref()).take(MOST_RUNS),
        );
        if self.shown.replace(runs.clone()) != runs {
            parts::clear(&self.cards);
            runs.iter().for_each(|run| self.cards.append(&self.card(run)));
        }
    }

    fn card(&self, run: &WorkflowRun) -> gtk::Box {
        let (title, when) = (
            parts::line(&words::capitalised(run.state.as_str()), &["heading"]),
            parts::caption(&words::when(run.started_usec)),
        );
        let heading = parts::row(6, &[title.upcast_ref(), when.upcast_ref()]);
        if run.state == StepState::Running {
            let (stop, link, id) = (parts::button("Stop", &[]), self.library.link.get(), run.id.clone());
            stop.connect_clicked(move |stop| {
                let (daemon, id) = (link.waiting(), id.clone());
                parts::attempt(stop, async move {
                    Ok(daemon.call(async |client| client.stop_workflow(&id).await).await.map(drop)?)
                });
            });
            heading.append(&stop);
        }
        let about = parts::line(
            &words::joined([words::file_name(&run.folder), &run.input]),
            &["caption", "dim-label"],
        );
        let card = parts::column(8, &[heading.upcast_ref(), about.upcast_ref()]);
        card.set_css_classes(&["card", "run"]);
        (1..).zip(run.parsed_steps()).for_each(|(number, step)| card.append(&self.step(run, number, &step)));
        card
    }

    fn step(
        &self,
        run: &WorkflowRun,
        number: u32,
        RunStep { agent, state, session, output, .. }: &RunStep,
    ) -> gtk::Box {
        let mark = gtk::Label::builder().label(if *state == StepState::Completed {
            "✓".to_owned()
        } else {
            number.to_string()
        });
        let mark = mark.css_classes(["step-mark", state.as_str()]).valign(gtk::Align::Center).build();
        let line =
            parts::row(6, &[mark.upcast_ref(), parts::line(&format!("{agent} · {state}"), &[]).upcast_ref()]);
        if !session.is_empty() {
            let open =
                parts::icon_button("chat-message-new-symbolic", &format!("Open Step {number}"), &["flat"]);
            parts::set_opens(
                &open,
                Place::on(self.library.link.get().host(), Subject::Session(session.clone())),
            );
            line.append(&open);
        }
        if run.state != StepState::Running && *state != StepState::Pending {
            let retry =
                parts::icon_button("view-refresh-symbolic", &format!("Retry from Step {number}"), &["flat"]);
            let (link, id) = (self.library.link.get(), run.id.clone());
            retry.connect_clicked(move |retry| {
                let (client, id) = (link.client(), id.clone());
                parts::attempt(
                    retry,
                    async move { Ok(client?.retry_workflow(&id, number).await.map(drop)?) },
                );
            });
            line.append(&retry);
        }
        let rest = if output.len() > MOST_OUTPUT_BYTES { "…" } else { "" };
        let output =
            MarkdownView::new(&format!("{}{rest}", &output[..output.floor_char_boundary(MOST_OUTPUT_BYTES)]));
        parts::column(2, &[line.upcast_ref(), output.widget.upcast_ref()])
    }
}
