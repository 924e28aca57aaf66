//! An account's limits, and the budgets that the user sets.

use serde::{Deserialize, Serialize};

use crate::Time;

/// Two reports of one window may round its reset differently.
const SAME_WINDOW_MS: u64 = 10 * 60 * 1000;
/// The pace is taken over this part of a window: its last hour, for one of five hours.
const PACE_PARTS: u64 = 5;
/// A few minutes' use says little about the hours to come.
const SHORTEST_PACE_MS: u64 = 5 * 60 * 1000;

/// How one of an account's limits has been used. It is stored as JSON, so a name here is never changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    pub resets: Time,
    /// When each whole percentage was first reported, and the latest figure within it.
    readings: Vec<(Time, f64)>,
}

impl Meter {
    /// An idle session repeats its last figure for hours, and use never falls within a window. So only a
    /// higher figure or a later window is news. Returns whether this is.
    pub fn read(&mut self, percent: f64, resets: Time, now: Time) -> bool {
        if resets.0 > self.resets.0 + SAME_WINDOW_MS || (resets > now && self.resets <= now) {
            *self = Self { resets, readings: Vec::new() };
        } else if resets.0 + SAME_WINDOW_MS < self.resets.0 || percent <= self.percent() {
            return false;
        }
        let percent = percent.clamp(0.0, 100.0);
        match self.readings.last_mut() {
            Some((_, last)) if last.floor() == percent.floor() => *last = percent,
            _ => self.readings.push((now, percent)),
        }
        true
    }

    pub fn percent(&self) -> f64 {
        self.readings.last().map_or(0.0, |(_, percent)| *percent)
    }

    /// When the present pace uses it up, if that is before it resets.
    pub fn reaches(&self, length_ms: u64, now: Time) -> Option<Time> {
        let (began, percent) = (self.resets.0.saturating_sub(length_ms), self.percent());
        let from = now.0.saturating_sub(length_ms / PACE_PARTS).max(began);
        let earlier = match self.readings.iter().rfind(|(at, _)| at.0 <= from) {
            Some((_, earlier)) => *earlier,
            // What was used before the first reading is taken to have been used evenly.
            None => self
                .readings
                .first()
                .map(|(at, first)| first * (from - began) as f64 / (at.0 - began) as f64)?,
        };
        let pace = (percent - earlier) / now.0.saturating_sub(from).max(SHORTEST_PACE_MS) as f64;
        let reaches = now.0.saturating_add(((100.0 - percent) / pace) as u64);
        (pace > 0.0 && percent < 100.0 && reaches < self.resets.0).then_some(Time(reaches))
    }
}

/// An amount of US dollars that may be spent, and more for each time that the user has allowed it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Budget {
    pub usd: f64,
    pub granted_usd: f64,
}

impl Budget {
    pub fn ceiling(self) -> f64 {
        self.usd + self.granted_usd
    }

    pub fn is_used_up(self, spent: f64) -> bool {
        // Sums of prices are a little off, and a sum that is exactly at the budget has used it up.
        spent + 1e-9 >= self.ceiling()
    }

    /// Grants as much again. An answer may be passed on twice, so this does nothing to a budget that has room.
    pub fn grant(&mut self, spent: f64) {
        if self.is_used_up(spent) {
            self.granted_usd += self.usd;
        }
        if self.is_used_up(spent) {
            self.granted_usd = spent;
        }
    }
}
