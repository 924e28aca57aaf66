//! The parts of the screen together, and how news from the daemons reaches them.

use std::rc::Rc;
use std::time::Instant;

use bullpen_dbus::{Decision, Need};
use bullpen_model::link::Link;
use tokio::process::Command;
use tokio::sync::Notify;

use crate::chosen::Chosen;
use crate::clock::Clock;
use crate::conversation::Conversation;
use crate::dialogs::Menu;
use crate::errands::Errands;
use crate::guard::Guard;
use crate::hosts::{Hosts, News};
use crate::keys::Clicks;
use crate::list::List;
use crate::list::search::Search;
use crate::orders::{self, Outcome, Question};
use crate::review::Changes;

/// What only the owner of the terminal can do.
pub enum Exit {
    Quit,
    Redraw,
    Pause,
    Run(Box<Command>),
}

pub struct App {
    pub hosts: Hosts,
    pub list: List,
    pub hides_list: bool,
    pub search: Search,
    pub conversation: Conversation,
    /// While one of these is there it has the screen. The help has the first of its lines that is shown.
    pub changes: Option<Changes>,
    pub help: Option<usize>,
    pub errands: Errands,
    pub guard: Guard,
    pub clock: Clock,
    pub clicks: Clicks,
    /// When the daemons last heard that the user is here.
    pub attended: Instant,
    /// A task has loaded something for the screen.
    pub changed: Rc<Notify>,
}

impl App {
    pub fn new(hosts: Hosts) -> Self {
        let mut app = Self {
            hosts,
            list: List::default(),
            hides_list: false,
            search: Search::default(),
            conversation: Conversation::default(),
            changes: None,
            help: None,
            errands: Errands::default(),
            guard: Guard::default(),
            clock: Clock::default(),
            clicks: Clicks::default(),
            attended: Instant::now(),
            changed: Rc::default(),
        };
        app.update_list();
        app
    }

    pub fn chosen(&self) -> Option<Chosen> {
        Chosen::of(self.list.selected()?, &self.hosts)
    }

    pub fn update_list(&mut self) {
        self.list.update(&self.hosts.everyone, self.search.field.text(), &self.search.found.borrow().hits);
    }

    /// Waits for anything but a key. Safe to cancel.
    pub async fn hear(&mut self) -> Option<Exit> {
        tokio::select! {
            news = self.hosts.next() => match news {
                News::People => {
                    self.update_list();
                    self.changes.take_if(|changes| changes.is_gone(&self.hosts));
                }
                News::Connected(host) => self.conversation.hear(&host, ""),
                News::Transcript(host, session) => self.conversation.hear(&host, &session),
                News::Words => {}
            },
            () = self.changed.notified() => if self.search.is_on() {
                self.update_list();
            },
            outcome = self.errands.next() => return self.conclude(outcome?),
        }
        None
    }

    fn conclude(&mut self, outcome: Outcome) -> Option<Exit> {
        match outcome {
            Outcome::Said(text) => self.errands.say(&text),
            Outcome::Answered(answered) => self.after_answer(&answered.0, &answered.1),
            Outcome::Settled(key, text) => {
                self.errands.say(&text);
                self.list.move_on_from(&key, |need| need != Need::Unknown);
            }
            Outcome::Started(key, text) => {
                self.errands.say(&text);
                self.search = Search::default();
                self.list.await_entry(key);
                self.update_list();
            }
            Outcome::Ask(question) => self.ask(question),
            Outcome::Run(command) => return Some(Exit::Run(command)),
        }
        None
    }

    /// Not while the user is typing into something else.
    fn ask(&mut self, question: Question) {
        self.errands.dialog.get_or_insert_with(|| Box::new(Menu::unasked(question)));
    }

    /// Whoever waits next is selected, unless the same person has asked for more.
    fn after_answer(&mut self, link: &Link, decision: &Decision) {
        self.errands.say(&orders::report_of(decision));
        if let Some(chosen) =
            self.chosen().filter(|chosen| chosen.requests().iter().all(|one| one.id == decision.id))
            && chosen.thread().is_some_and(|thread| thread.session == decision.session)
        {
            self.list.move_on_from(&chosen.entry.key, |need| need == Need::Request);
        }
        let team = self.hosts.everyone.team(link.host());
        let covered =
            Vec::from_iter(team.snapshot.requests.iter().filter(|one| decision.covers.contains(&one.id)));
        if !covered.is_empty() {
            self.ask(orders::offer_covered(link, &covered));
        }
    }

    /// Another program has had the terminal, and its last keys may still be on their way.
    pub fn come_back(&mut self, outcome: Result<(), String>) {
        self.guard = Guard::default();
        if let Err(reason) = outcome {
            self.errands.refuse(&reason);
        }
    }
}
