//! The ages on the screen, and when the first of them will read differently. Nothing else needs a timer.

use std::cell::Cell;
use std::time::Duration;

use bullpen_model::team::now_usec;
use bullpen_model::words;

const MINUTE_USEC: u64 = 60_000_000;
const HOUR_USEC: u64 = 60 * MINUTE_USEC;
const DAY_USEC: u64 = 24 * HOUR_USEC;

#[derive(Default)]
pub struct Clock {
    due_usec: Cell<Option<u64>>,
}

impl Clock {
    pub fn begin_frame(&self) {
        self.due_usec.set(None);
    }

    pub fn age(&self, since_usec: u64) -> String {
        if since_usec > 0 {
            let age = now_usec().saturating_sub(since_usec);
            let unit = [DAY_USEC, HOUR_USEC].into_iter().find(|unit| age >= *unit).unwrap_or(MINUTE_USEC);
            self.wake_at(since_usec + (age / unit + 1) * unit);
        }
        words::calm_age(since_usec)
    }

    fn wake_at(&self, time_usec: u64) {
        self.due_usec.set(Some(self.due_usec.get().map_or(time_usec, |due| due.min(time_usec))));
    }

    pub fn next_change(&self) -> Option<Duration> {
        Some(Duration::from_micros(self.due_usec.get()?.saturating_sub(now_usec())))
    }
}
