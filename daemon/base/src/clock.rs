//! The time of day. It may jump either way, so the length of a wait is measured with an `Instant` instead.

use std::time::{Duration, SystemTime};

use bullpen_core::Time;

pub fn now() -> Time {
    SystemTime::now().into()
}

pub fn now_usec() -> u64 {
    jiff::Timestamp::now().as_microsecond().unsigned_abs()
}

/// Returns at this time of day, or with none never. An `Instant` stands still while a laptop sleeps, so a plain
/// sleep would be late.
pub async fn sleep_until(time: Option<Time>) {
    let Some(time) = time else { return std::future::pending().await };
    #[cfg(target_os = "linux")]
    if let Ok(alarm) = alarm_at(time) {
        let _ = alarm.readable().await;
    }
    while let Some(left) = time.0.checked_sub(now().0).filter(|left| *left > 0) {
        tokio::time::sleep(Duration::from_millis(left).min(Duration::from_mins(1))).await;
    }
}

#[cfg(target_os = "linux")]
fn alarm_at(time: Time) -> std::io::Result<tokio::io::unix::AsyncFd<std::os::fd::OwnedFd>> {
    use rustix::time::{
        Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create,
        timerfd_settime,
    };

    let alarm = timerfd_create(TimerfdClockId::Realtime, TimerfdFlags::CLOEXEC | TimerfdFlags::NONBLOCK)?;
    // A time of zero would switch the alarm off.
    let it_value = Timespec::try_from(Duration::from_millis(time.0.max(1))).map_err(std::io::Error::other)?;
    timerfd_settime(
        &alarm,
        TimerfdTimerFlags::ABSTIME,
        &Itimerspec { it_value, it_interval: Timespec::default() },
    )?;
    // SAFETY: an `OwnedFd` is one open descriptor for as long as it lives.
    Ok(unsafe { tokio::io::unix::AsyncFd::register_with_interest(alarm, tokio::io::Interest::READABLE) }?)
}
