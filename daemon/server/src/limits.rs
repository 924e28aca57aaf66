//! The limits of each account, as its sessions report them.

use std::collections::BTreeMap;
use std::sync::Arc;

use bullpen_agent::discovery::Limits as Report;
use bullpen_base::clock::{now, sleep_until};
use bullpen_core::{Meter, Time};
use bullpen_dbus::{Error, Limit, LimitWindow, Object};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::history::{History, Tables};
use crate::live_state::LiveState;

/// An account's folder, and which of its limits.
type Key = (String, LimitWindow);

#[derive(Clone)]
pub struct Limits {
    meters: Arc<Mutex<BTreeMap<Key, Meter>>>,
    has_changed: Arc<Notify>,
    live_state: LiveState,
    history: History,
}

impl Limits {
    pub fn open(live_state: LiveState, history: History) -> Result<Self, Error> {
        let meters = BTreeMap::from_iter(history.ask_blocking(Tables::limits)?);
        for (key, meter) in meters.iter().filter(|(_, meter)| meter.resets > now()) {
            live_state.show(Object::Limit(limit(key, meter)));
        }
        let limits =
            Self { meters: Arc::new(Mutex::new(meters)), has_changed: Arc::default(), live_state, history };
        tokio::spawn(limits.clone().withdraw_at_reset());
        Ok(limits)
    }

    pub fn note(&self, session: &str, account: &str, report: Report) {
        self.live_state.set_limits(session, report);
        let (now, mut meters) = (now(), self.meters.lock());
        let reported =
            [(LimitWindow::FiveHour, report.five_hours), (LimitWindow::SevenDay, report.seven_days)];
        for (window, report) in reported {
            let Some(report) = report.filter(|report| report.resets_usec > now.usec()) else { continue };
            let key = (account.to_owned(), window);
            let meter = meters.entry(key.clone()).or_default();
            if meter.read(report.used_percent, Time::from_usec(report.resets_usec), now) {
                self.live_state.show(Object::Limit(limit(&key, meter)));
                self.history.set_limit(key, meter.clone());
                self.has_changed.notify_one();
            }
        }
    }

    /// Those that have not reset, each with where the present pace leads.
    pub fn list(&self) -> Vec<Limit> {
        let with_pace = |(key, meter): (&Key, &Meter)| Limit {
            reaches_usec: meter.reaches(key.1.length_ms(), now()).map_or(0, Time::usec),
            ..limit(key, meter)
        };
        self.meters.lock().iter().filter(|(_, meter)| meter.resets > now()).map(with_pace).collect()
    }

    async fn withdraw_at_reset(self) {
        loop {
            let next = {
                let mut meters = self.meters.lock();
                for (key, meter) in meters.extract_if(.., |_, meter| meter.resets <= now()) {
                    self.live_state.withdraw(&Object::Limit(limit(&key, &meter)));
                }
                meters.values().map(|meter| meter.resets).min()
            };
            tokio::select! {
                () = self.has_changed.notified() => {}
                () = sleep_until(next) => {}
            }
        }
    }
}

fn limit((account, window): &Key, meter: &Meter) -> Limit {
    let (account, used_percent, resets_usec) = (account.clone(), meter.percent(), meter.resets.usec());
    Limit { account, window: *window, used_percent, resets_usec, reaches_usec: 0 }
}
