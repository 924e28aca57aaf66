//! The commands for whoever needs the user, and for catching up.

use std::time::Duration;

use clap::Args;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::friendly::SpanParser;
use jiff::{SpanRelativeTo, Timestamp, ZonedDateTime};

use super::{Format, Leaving};

#[derive(Args)]
pub struct Attention {
    /// Add those that are snoozed
    #[arg(short, long)]
    pub all: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Seen {
    /// An agent, or a session's id, the start of its id or its name
    #[arg(required_unless_present = "all", conflicts_with = "all")]
    pub who: Vec<String>,
    /// Everybody; requests stay until they are answered
    #[arg(long, conflicts_with = "undo")]
    pub all: bool,
    /// Put its last reply or error back in the queue, and end its snooze
    #[arg(long)]
    pub undo: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Snooze {
    /// An agent, or a session's id, the start of its id or its name
    pub who: String,
    /// Such as 90s, 20m, 2h or 1d
    #[arg(value_parser = duration)]
    pub duration: Duration,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Recap {
    /// Every session's turns since then: 1h, 14:30, today, yesterday or 2026-09-01
    #[arg(long, value_name = "WHEN", value_parser = past_time)]
    pub since: Option<Timestamp>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Retry {
    /// An agent, or a session's id, the start of its id or its name
    pub who: String,
    /// After a limit, do not try now, and go on when it resets
    #[arg(long)]
    pub at_reset: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Restore {
    /// Only these agents or sessions
    pub who: Vec<String>,
    /// List what would be restored
    #[arg(long, conflicts_with_all = ["who", "dismiss"])]
    pub list: bool,
    /// Stop offering them; their conversations stay
    #[arg(long)]
    pub dismiss: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Go {
    /// An agent, or a session's id, the start of its id or its name
    pub who: String,
    #[command(flatten)]
    pub leaving: Leaving,
    #[command(flatten)]
    pub format: Format,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let span = SpanParser::new().parse_span(text.trim().to_lowercase()).ok();
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    length
        .and_then(|length| length.try_into().ok())
        .ok_or("give a length with its unit, such as 90s, 20m, 2h or 1d")
}

fn past_time(text: &str) -> Result<Timestamp, &'static str> {
    past_time_at(text.trim(), &ZonedDateTime::now())
        .ok_or("give a length such as 30m or 1h, a time such as 14:30, today, yesterday, or a day such as 2026-09-01")
}

fn past_time_at(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let local = |time: DateTime| now.time_zone().to_timestamp(time).ok();
    match &*text.to_lowercase() {
        "today" => local(now.date().into()),
        "yesterday" => local(now.date().yesterday().ok()?.into()),
        _ if let Ok(length) = duration(text.trim_end_matches(" ago")) => {
            now.timestamp().checked_sub(length).ok()
        }
        _ if let Ok(time) = text.parse() => Some(time),
        _ if let Ok(time) = text.parse::<DateTime>() => local(time),
        _ => {
            let time = Time::strptime("%H:%M", text).ok()?;
            let day: Date = if time <= now.time() { now.date() } else { now.date().yesterday().ok()? };
            local(day.to_datetime(time))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_read_as_people_write_it_and_is_never_in_the_future() {
        let now: ZonedDateTime = "2026-09-02T10:00:00+02:00[+02:00]".parse().unwrap();
        for (text, time) in [
            ("1h", "2026-09-02T07:00:00Z"),
            ("1h30m", "2026-09-02T06:30:00Z"),
            ("2 days ago", "2026-08-31T08:00:00Z"),
            ("9:15", "2026-09-02T07:15:00Z"),
            ("14:30", "2026-09-01T12:30:00Z"),
            ("Yesterday", "2026-08-31T22:00:00Z"),
            ("2026-08-01", "2026-07-31T22:00:00Z"),
            ("2026-08-01T05:00:00Z", "2026-08-01T05:00:00Z"),
        ] {
            assert_eq!(past_time_at(text, &now).unwrap().to_string(), time, "{text}");
        }
        assert_eq!(["", "5", "-1h", "soon", "25:00"].map(|text| past_time_at(text, &now)), [None; 5]);
    }
}
