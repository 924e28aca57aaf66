//! What everyone was asked, and what came of it: a row for each prompt, and one for each turn that has ended.

use std::cell::Cell;
use std::cmp::Reverse;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use anyhow::Result;
use bullpen_dbus::{CallStatus, Options, State, Turn, TurnOutcome, short_duration};

use crate::everyone::AllPeople;
use crate::hosts::Hosts;
use crate::loader::Loader;
use crate::subject::Subject;
use crate::widgets::line_list::{Line, LineList, Mark};
use crate::words;

pub struct Activity {
    pub list: LineList,
    hosts: Hosts,
    loader: Loader,
    /// A hash of what changes when a turn begins or ends.
    turns: Cell<u64>,
}

impl Activity {
    pub fn new(hosts: Hosts) -> Rc<Self> {
        let activity = Rc::new(Self {
            list: LineList::new("Activity"),
            hosts,
            loader: Loader::default(),
            turns: Cell::default(),
        });
        activity.loader.run_while_mapped(&activity.list.widget, &activity, Self::load);
        activity
    }

    pub fn refresh(&self) {
        self.loader.refresh();
    }

    /// Loading reads transcripts, so it is not done for every tool call.
    pub fn follow(&self, everyone: &AllPeople) {
        let mut hasher = DefaultHasher::new();
        for session in everyone.teams().flat_map(|team| &team.snapshot.sessions) {
            let state = (session.state == State::Waiting, session.attention, &session.cue);
            (&session.name, &session.prompt, &session.last_reply, session.turn_since_usec, state)
                .hash(&mut hasher);
        }
        if self.turns.replace(hasher.finish()) != hasher.finish() {
            self.refresh();
        }
    }

    async fn load(&self) {
        let emptiness = (
            "view-list-symbolic",
            "Nothing Has Happened",
            "Each prompt, and how its turn ended, appears here.",
        );
        self.list.show(self.lines().await, emptiness);
    }

    async fn lines(&self) -> Result<Vec<Line>> {
        let turns = self.hosts.ask_all(async |client| client.turns(Options::default()).await).await?;
        let of_turn = |(host, turn): &(String, Turn)| {
            Vec::from_iter(lines(turn).map(|(time, line)| (time, line.on(host))))
        };
        let mut lines = Vec::from_iter(turns.iter().flat_map(of_turn));
        lines.sort_by_key(|(time, _)| Reverse(*time));
        Ok(lines.into_iter().map(|(_, line)| line).collect())
    }
}

/// Each with its time.
fn lines(turn: &Turn) -> impl Iterator<Item = (u64, Line)> {
    let line = |time, mark, title, subtitle: &str, note| {
        let (subtitle, opens) = (subtitle.to_owned(), Some(Subject::Session(turn.session.clone()).into()));
        (time, Line { mark, title, subtitle, figure: words::when(time), note, opens })
    };
    let asking = match turn.outcome {
        TurnOutcome::Working => Mark::State(State::Working),
        TurnOutcome::Waiting => Mark::State(State::Waiting),
        _ => Mark::Icon("go-next-symbolic", "dim-label"),
    };
    let ending = match turn.outcome {
        TurnOutcome::Done => Some((CallStatus::Ok, "finished")),
        TurnOutcome::Error => Some((CallStatus::Failed, "failed")),
        TurnOutcome::Interrupted => Some((CallStatus::Interrupted, "was interrupted")),
        TurnOutcome::Working | TurnOutcome::Waiting | TurnOutcome::Unknown => None,
    };
    let took = turn.ended_usec.checked_sub(turn.began_usec).map(|usec| short_duration(usec / 1000));
    let cost = (turn.tokens > 0).then(|| turn.cost().to_string());
    let ended = ending.map(|(status, verb)| {
        let about = words::or(&turn.summary, &turn.prompt);
        line(
            turn.latest_usec(),
            Mark::of_status(status),
            format!("{} {verb}", turn.name),
            about,
            words::joined([&took.unwrap_or_default(), &cost.unwrap_or_default()]),
        )
    });
    ended.into_iter().chain([line(
        turn.began_usec,
        asking,
        format!("To {}", turn.name),
        &turn.prompt,
        String::new(),
    )])
}
