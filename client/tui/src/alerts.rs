//! Tells the terminal that somebody needs the user. It is all in the byte stream, so it works through ssh.

use std::collections::{HashMap, HashSet};
use std::env;
use std::time::{Duration, Instant};

use bullpen_dbus::{Attention, Need, is_unprintable};
use bullpen_model::team::HostPeople;
use bullpen_model::words;

use crate::hosts::Hosts;

const BELL: &str = "\x07";

/// A session's wait and its request come a moment apart, and are one piece of news.
const SAME_NEWS: Duration = Duration::from_secs(1);

#[derive(PartialEq, Eq, Hash)]
enum Known {
    Request(String),
    /// With its session. A later reply or error has another time, and a wait has none.
    Need(String, Need, u64),
}

pub struct Alerts {
    is_quiet: bool,
    /// What comes before a notification's text, in a terminal that is known to show one.
    opening: Option<&'static str>,
    /// By host. A host's entry outlasts its connection, so nothing rings twice.
    known: HashMap<String, HashSet<Known>>,
    /// When each need of a session last rang.
    rung: HashMap<String, Instant>,
    title: String,
}

/// Only `TERM` and the `LC_` variables cross ssh. Inside tmux the bell marks the window, and is passed on.
fn opening() -> Option<&'static str> {
    let names = ["TERM", "TERM_PROGRAM", "LC_TERMINAL"].map(|name| env::var(name).unwrap_or_default());
    let is = |terminal: &str| names.iter().any(|name| name.to_lowercase().contains(terminal));
    if is("kitty") {
        Some("\x1b]99;;Bullpen: ")
    } else if ["foot", "ghostty", "wezterm", "rxvt"].into_iter().any(is) {
        Some("\x1b]777;notify;Bullpen;")
    } else {
        is("iterm").then_some("\x1b]9;Bullpen: ")
    }
}

impl Alerts {
    pub fn new(is_quiet: bool) -> Self {
        Self {
            is_quiet,
            opening: opening(),
            known: HashMap::new(),
            rung: HashMap::new(),
            title: String::new(),
        }
    }

    /// A clause for each need that has come since the last call. What was there at the start is no news.
    fn news_of(&mut self, team: &HostPeople) -> Vec<String> {
        let (before, mut now, mut news) = (self.known.remove(&team.host), HashSet::new(), Vec::new());
        for Attention { session, kind, since_usec, request, name, .. } in team.snapshot.queue() {
            let need = Known::Need(session.clone(), kind, if kind == Need::Request { 0 } else { since_usec });
            let marks = Vec::from_iter(
                [need].into_iter().chain((!request.is_empty()).then_some(Known::Request(request))),
            );
            let is_new =
                before.as_ref().is_some_and(|before| marks.iter().any(|mark| !before.contains(mark)));
            if is_new && self.rung.insert(format!("{kind} {session}"), Instant::now()).is_none() {
                news.push(format!("{} {}", words::on_host(&name, &team.host), predicate(kind)));
            }
            now.extend(marks);
        }
        self.known.insert(team.host.clone(), now);
        news
    }

    /// The sequences for whatever has changed since the last call.
    pub fn after(&mut self, hosts: &Hosts) -> String {
        self.rung.retain(|_, then| then.elapsed() < SAME_NEWS);
        let connected = hosts.everyone.teams().filter(|team| team.is_connected);
        let news = Vec::from_iter(connected.flat_map(|team| self.news_of(team)));
        let mut sequences = String::new();
        let title = words::joined([&Need::tally(&hosts.everyone.needs()), "Bullpen"]);
        if title != self.title {
            sequences += &format!("\x1b]2;{title}\x1b\\");
            self.title = title;
        }
        if !news.is_empty() && !self.is_quiet {
            if let Some(opening) = self.opening {
                let text = news.join(", ").replace(|c| is_unprintable(c) || c == ';', " ");
                sequences += &format!("{opening}{text:.200}\x1b\\");
            }
            sequences += BELL;
        }
        sequences
    }
}

fn predicate(need: Need) -> &'static str {
    match need {
        Need::Done => "has finished",
        Need::Error => "has stopped with an error",
        Need::Interrupted => "was cut off",
        Need::Request | Need::Unknown => "is waiting for you",
    }
}
