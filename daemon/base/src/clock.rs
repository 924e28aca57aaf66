//! The time of day. It may jump either way, so a wait is measured with an `Instant` instead.

use std::time::SystemTime;

use bullpen_core::Time;

pub fn now() -> Time {
    SystemTime::now().into()
}

pub fn now_usec() -> u64 {
    jiff::Timestamp::now().as_microsecond().unsigned_abs()
}
