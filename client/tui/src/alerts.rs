//! Tells the terminal that somebody needs the user. It is all in the byte stream, so it works through ssh.

use std::collections::{HashMap, HashSet};
use std::env;

use bullpen_dbus::{Need, is_unprintable};
use bullpen_model::words;

use crate::hosts::Hosts;

const BELL: &str = "\x07";

/// One need. A later request or reply of the same session has another time.
type Known = (String, Need, u64);

pub struct Alerts {
    is_quiet: bool,
    /// What comes before a notification's text, in a terminal that is known to show one.
    opening: Option<&'static str>,
    /// By host. A host's entry outlasts its connection, so nothing rings twice.
    known: HashMap<String, HashSet<Known>>,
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
        Self { is_quiet, opening: opening(), known: HashMap::new(), title: String::new() }
    }

    /// The sequences for whatever has changed since the last call. What was there at the start is no news.
    pub fn after(&mut self, hosts: &Hosts) -> String {
        let mut news = Vec::new();
        for team in hosts.everyone.teams().filter(|team| team.is_connected) {
            let (before, mut now) = (self.known.remove(&team.host), HashSet::new());
            for one in team.snapshot.queue() {
                let need = (
                    one.session + &one.request,
                    one.kind,
                    if one.request.is_empty() { one.since_usec } else { 0 },
                );
                if before.as_ref().is_some_and(|before| !before.contains(&need)) {
                    news.push(format!("{} {}", words::on_host(&one.name, &team.host), predicate(one.kind)));
                }
                now.insert(need);
            }
            self.known.insert(team.host.clone(), now);
        }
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
