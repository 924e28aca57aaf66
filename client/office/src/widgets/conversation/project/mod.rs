//! The Project tab: what the session works towards, the project's health, and its plans.

mod plans;

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::project::Overview;
use bullpen_dbus::{FocusState, Options, Session};

use self::plans::Plans;
use super::metrics::fact_card;
use crate::link::ChosenLink;
use crate::loader::Loader;
use crate::subject::Topic;
use crate::widgets::parts::{self, Placeholder, show_text, ui, weakly};
use crate::words::{self, Home};

ui! {
    struct Parts("project.ui") {
        content: gtk::Box,
        aim: gtk::Box,
        focus_row: gtk::Box,
        focus: gtk::Label,
        clear_focus: gtk::Button,
        goal: gtk::Label,
        work: gtk::Entry,
        set_work: gtk::Button,
        validate: gtk::Button,
        clear_work: gtk::Button,
        refresh: gtk::Button,
        health: adw::Bin,
        plans: gtk::Box,
    }
}

type Facts = Vec<(&'static str, String)>;

pub struct ProjectTab {
    root: gtk::Box,
    parts: Parts,
    placeholder: Placeholder,
    link: ChosenLink,
    loader: Loader,
    plans: Plans,
    /// The host and the folder.
    place: RefCell<(String, String)>,
    /// Its id is empty if there is none to act on.
    session: RefCell<Session>,
    overview: RefCell<Overview>,
    health: RefCell<Facts>,
}

impl ProjectTab {
    pub fn new(link: ChosenLink) -> Rc<Self> {
        let parts = Parts::load();
        // Once GTK 4.8 has measured an empty bin, it no longer asks how its height depends on its width.
        parts.health.set_child(Some(&parts::prose("", &[])));
        let scroller = gtk::ScrolledWindow::builder().hscrollbar_policy(gtk::PolicyType::Never);
        let scroller = scroller.vexpand(true).child(&parts::viewport(&parts.content)).build();
        let placeholder = Placeholder::instead_of(&scroller);
        let tab = Rc::new_cyclic(|tab: &std::rc::Weak<Self>| {
            let tab = tab.clone();
            let choose = move |change: &str, task: &str| {
                tab.upgrade().inspect(|tab| {
                    tab.focus(if tab.session.borrow().has_focus() { "replace" } else { "set" }, change, task)
                });
            };
            Self {
                root: parts::column(0, &[placeholder.widget.upcast_ref(), scroller.upcast_ref()]),
                plans: Plans::new(parts.plans.clone(), Rc::new(choose)),
                parts,
                placeholder,
                link,
                loader: Loader::default(),
                place: RefCell::default(),
                session: RefCell::default(),
                overview: RefCell::default(),
                health: RefCell::default(),
            }
        });
        tab.loader.run_while_mapped(&tab.root, &tab, async |tab| tab.follow().await);
        let Parts { clear_focus, work, set_work, validate, clear_work, refresh, .. } = &tab.parts;
        clear_focus.connect_clicked(weakly(&tab, |tab| tab.focus("clear", "", "")));
        work.connect_changed(weakly(&tab, |tab| tab.show_work_buttons()));
        work.connect_activate(weakly(&tab, |tab| tab.set_work()));
        set_work.connect_clicked(weakly(&tab, |tab| tab.set_work()));
        validate.connect_clicked(weakly(&tab, |tab| tab.work("validate", String::new())));
        clear_work.connect_clicked(weakly(&tab, |tab| tab.work("clear", String::new())));
        refresh.connect_clicked(weakly(&tab, Self::refresh));
        tab
    }

    pub fn widget(&self) -> &gtk::Box {
        &self.root
    }

    pub fn show(self: &Rc<Self>, topic: &Topic) {
        let folder = words::or(topic.session.as_ref().map_or("", |session| &session.cwd), topic.folder());
        let place = (self.link.get().host().to_owned(), folder.to_owned());
        if self.place.replace(place.clone()) != place {
            self.overview.take();
            self.plans.forget();
            self.placeholder.loading();
            if self.root.is_mapped() {
                self.loader.start(self, async |tab| tab.follow().await);
            }
        }
        self.show_session(topic.session.clone().filter(|_| topic.run.is_none()).unwrap_or_default());
    }

    fn show_session(&self, session: Session) {
        let (before, parts) = (self.session.replace(session.clone()), &self.parts);
        let [_, (_, goal), _] = session.aim_facts();
        parts.aim.set_visible(!session.id.is_empty());
        parts.focus_row.set_visible(session.has_focus());
        let Session { focus_change, focus_task, focus_state, .. } = &session;
        let remark = if *focus_state == FocusState::Gone { ", which is gone" } else { "" };
        show_text(&parts.focus, &format!("Focused on {focus_change} › {focus_task}{remark}"));
        show_text(&parts.goal, &if goal.is_empty() { goal } else { format!("Goal: {goal}") });
        // What the user is typing stays.
        if before.id != session.id || before.work != session.work && parts.work.text().trim() == before.work {
            parts.work.set_text(&session.work);
        }
        self.show_work_buttons();
        self.plans.show(self.overview.borrow().openspec.as_ref(), &session);
    }

    fn show_work_buttons(&self) {
        let (session, parts) = (self.session.borrow(), &self.parts);
        let is_edited = !parts.work.text().split_whitespace().eq(session.work.split_whitespace());
        parts.set_work.set_visible(is_edited);
        [&parts.validate, &parts.clear_work]
            .iter()
            .for_each(|button| button.set_visible(!is_edited && !session.work.is_empty()));
        parts.validate.set_sensitive(!session.work_awaits_validation);
        parts.validate.set_label(if session.work_awaits_validation {
            "Awaiting Validation"
        } else {
            "Ask to Validate"
        });
    }

    async fn follow(&self) {
        let (folder, daemon, mut known) = (self.place.borrow().1.clone(), self.link.get().waiting(), 0);
        while !folder.is_empty() {
            let next = daemon.call(async |client| {
                let digest = client.await_project(&folder, known).await?;
                Ok((digest, client.project(&folder, Options::default()).await?.0))
            });
            match next.await {
                Ok((digest, overview)) => {
                    known = digest;
                    self.show_overview(overview);
                }
                Err(error) => return self.placeholder.failed(&error.into()),
            }
        }
    }

    fn show_overview(&self, overview: Overview) {
        let facts = health_facts(&overview, &self.link.home());
        if self.health.replace(facts.clone()) != facts {
            self.parts.health.set_child(Some(&fact_card(&facts)));
        }
        self.plans.show(overview.openspec.as_ref(), &self.session.borrow());
        self.overview.replace(overview);
        self.placeholder.hide();
    }

    fn refresh(self: &Rc<Self>) {
        let (tab, place) = (self.clone(), self.place.borrow().clone());
        self.parts.refresh.set_label("Refreshing…");
        parts::attempt(&self.root, async move {
            let daemon = tab.link.get().waiting();
            let read = daemon
                .call(async |client| client.project(&place.1, Options::default().with("refresh", true)).await)
                .await;
            tab.parts.refresh.set_label("Refresh");
            if *tab.place.borrow() == place {
                tab.show_overview(read?.0);
            }
            Ok(())
        });
    }

    fn set_work(self: &Rc<Self>) {
        let intent = self.parts.work.text().trim().to_owned();
        self.work(if intent.is_empty() { "clear" } else { "set" }, intent);
    }

    fn work(self: &Rc<Self>, action: &'static str, intent: String) {
        self.shift(async move |client, session| client.work(session, action, &intent).await);
    }

    fn focus(self: &Rc<Self>, action: &'static str, change: &str, task: &str) {
        let (change, task) = (change.to_owned(), task.to_owned());
        self.shift(async move |client, session| client.focus(session, action, &change, &task).await);
    }

    /// The reply is shown, since no signal tells of a session that has ended.
    fn shift(
        self: &Rc<Self>,
        call: impl AsyncFnOnce(&bullpen_dbus::Client, &str) -> Result<Session, bullpen_dbus::Error> + 'static,
    ) {
        let (tab, id) = (self.clone(), self.session.borrow().id.clone());
        parts::attempt(&self.root, async move {
            let session = call(&tab.link.client()?, &id).await?;
            if tab.session.borrow().id == id {
                tab.show_session(session);
            }
            Ok(())
        });
    }
}

fn health_facts(overview: &Overview, home: &Home) -> Facts {
    let brief = overview.in_brief();
    let when = |time: Option<&String>| {
        let time = time.and_then(|time| time.parse::<jiff::Timestamp>().ok());
        words::date_and_time(time.map_or(0, |time| time.as_microsecond().unsigned_abs()))
    };
    let run = overview.orchestration.clone().unwrap_or_default();
    let jobs = Vec::from_iter(
        run.jobs.iter().map(|job| format!("{}: {}", words::capitalised(&job.kind), job.line())),
    );
    let elapsed = run.elapsed_ms.map(bullpen_dbus::short_duration).unwrap_or_default();
    vec![
        ("Folder", home.shorten(&overview.root)),
        ("Git", words::without_line_counts(&brief.git)),
        ("Diagnostics", words::capitalised(&brief.health)),
        ("Checked", when(overview.diagnostics.as_ref().and_then(|one| one.updated_at.as_ref()))),
        ("Run", words::capitalised(&brief.orchestration)),
        ("Started", words::joined([&when(run.started_at.as_ref()), &elapsed])),
        ("Jobs", jobs.join("\n")),
        ("Problems", overview.warnings.join("\n\n")),
    ]
}
