//! Ctrl+K: finds people by name, and conversations by their titles and by what was said in them.

use std::cell::RefCell;
use std::rc::Rc;

use adw::prelude::*;
use anyhow::Result;
use bullpen_dbus::{Hit, Options, Session};
use gtk::glib::{self, clone};

use super::line_list::{Line, LineList, Mark};
use super::parts;
use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::loader::Loader;
use crate::place_variant::PlaceVariant;
use crate::subject::{Place, Subject};
use crate::team::{Group, Person};
use crate::words;

const MOST_TITLES: usize = 12;
/// How many of the latest conversations have their titles searched.
const TITLES_SEARCHED: u32 = 5000;

pub struct Switcher {
    window: adw::Window,
    entry: gtk::SearchEntry,
    results: LineList,
    hosts: Hosts,
    everyone: Rc<AllPeople>,
    /// Each with its host.
    past: RefCell<Option<Vec<(String, Session)>>>,
    loader: Loader,
}

impl Switcher {
    pub fn present(parent: &gtk::Window, hosts: Hosts, everyone: Rc<AllPeople>) {
        let entry = gtk::SearchEntry::builder().placeholder_text("Find an agent or a conversation").build();
        parts::set_spoken(&entry, "Find");
        let results = LineList::new("Results");
        let content = parts::column(0, &[entry.upcast_ref(), results.widget.upcast_ref()]);
        content.add_css_class("switcher");
        let window = adw::Window::builder().title("Find").modal(true).transient_for(parent).content(&content);
        let window = window.default_width(620).default_height(460).destroy_with_parent(true).build();
        entry.set_key_capture_widget(Some(&results.widget));
        let switcher = Rc::new(Self {
            window,
            entry,
            results,
            hosts,
            everyone,
            past: RefCell::default(),
            loader: Loader::default(),
        });
        switcher.connect(parent);
        switcher.search();
        switcher.window.present();
    }

    fn connect(self: &Rc<Self>, parent: &gtk::Window) {
        let open = gtk::gio::ActionEntry::builder("open").parameter_type(Some(&Place::static_variant_type()));
        let open = open.activate(clone!(
            #[weak(rename_to = window)]
            self.window,
            #[weak]
            parent,
            move |_: &gtk::gio::SimpleActionGroup, _, place| {
                window.close();
                let _ = parent.activate_action("win.visit", place);
            }
        ));
        let actions = gtk::gio::SimpleActionGroup::new();
        actions.add_action_entries([open.build()]);
        self.window.insert_action_group("win", Some(&actions));

        self.entry.connect_changed(clone!(
            #[weak(rename_to = switcher)]
            self,
            move |_| switcher.search()
        ));
        self.entry.connect_activate(clone!(
            #[weak(rename_to = switcher)]
            self,
            move |entry| {
                let first = switcher.results.lines().into_iter().find_map(|line| line.opens);
                first.inspect(|place| parts::open(entry, place));
            }
        ));
        let escape = gtk::ShortcutController::new();
        escape.set_propagation_phase(gtk::PropagationPhase::Capture);
        escape.add_shortcut(gtk::Shortcut::new(
            gtk::ShortcutTrigger::parse_string("Escape"),
            Some(gtk::NamedAction::new("window.close")),
        ));
        self.window.add_controller(escape);
        // The window is all that holds the switcher.
        let owned = RefCell::new(Some(self.clone()));
        self.window.connect_close_request(move |_| {
            owned.take().inspect(|switcher| switcher.loader.stop());
            glib::Propagation::Proceed
        });
    }

    /// What is at hand shows at once, and what needs the index follows.
    fn search(self: &Rc<Self>) {
        let known = self.known_lines();
        if known.is_empty() {
            self.results.loading()
        } else {
            self.show(Ok(known))
        }
        self.loader.start(self, async |switcher| switcher.show(switcher.all_lines().await));
    }

    fn show(&self, lines: Result<Vec<Line>>) {
        self.results.show(lines, ("system-search-symbolic", "No Results", "Try fewer words, or other ones."));
    }

    fn known_lines(&self) -> Vec<Line> {
        let query = self.entry.text().to_lowercase();
        let fits = |text: String| query.split_whitespace().all(|word| text.to_lowercase().contains(word));
        let mut people: Vec<_> = self
            .everyone
            .people()
            .filter(|person| {
                // A description would match nearly any common word.
                let title = if person.session.is_empty() { "" } else { &person.title };
                fits(format!("{} {title}", person.full_name()))
                    && !(query.is_empty() && person.group == Group::OnCall)
            })
            .collect();
        people.sort_by_key(|person| {
            (!person.name.to_lowercase().starts_with(query.trim()), !person.needs_user())
        });
        let past = self.past.borrow();
        let titled = past.iter().flatten().filter(|(host, session)| {
            self.everyone.showing(&Place::on(host, Subject::Session(session.id.clone()))).is_none()
                && fits(format!("{} {}", session.name, session.title))
        });
        people
            .into_iter()
            .map(person_line)
            .chain(titled.take(MOST_TITLES).map(|(host, session)| Line::of_session(session).on(host)))
            .collect()
    }

    async fn all_lines(&self) -> Result<Vec<Line>> {
        if self.past.borrow().is_none() {
            let options = || Options::default().with("all", true).with("limit", TITLES_SEARCHED);
            let mut sessions = self.hosts.ask_all(async |client| client.sessions(options()).await).await?;
            sessions.sort_by_key(|(_, session)| std::cmp::Reverse(session.since_usec));
            self.past.replace(Some(sessions));
        }
        let (mut lines, query) = (self.known_lines(), self.entry.text());
        if query.chars().any(char::is_alphanumeric) {
            // Until the typing pauses, each key drops this task before it asks.
            glib::timeout_future(std::time::Duration::from_millis(120)).await;
            let hits =
                self.hosts.ask_all(async |client| client.search(&query, Options::default()).await).await?;
            lines.extend(hits.into_iter().map(|(host, hit)| hit_line(hit).on(&host)));
        }
        Ok(lines)
    }
}

fn person_line(person: &Person) -> Line {
    Line {
        mark: Mark::State(person.state),
        title: person.full_name(),
        subtitle: words::joined([
            &person.doing(),
            if person.session.is_empty() { "" } else { &person.title },
        ]),
        figure: person.group.title(),
        opens: Some(person.place()),
        ..Line::default()
    }
}

fn hit_line(hit: Hit) -> Line {
    let subject = if hit.run.is_empty() { Subject::Session(hit.session) } else { Subject::Run(hit.run) };
    Line {
        mark: Mark::Icon("system-search-symbolic", "dim-label"),
        title: hit.snippet,
        subtitle: words::joined([words::file_name(&hit.cwd), &hit.title]),
        figure: words::when(hit.time_usec),
        opens: Some(Place { host: None, subject, before: hit.before }),
        ..Line::default()
    }
}
