//! Lengths of time and moments, as people type them.

use std::fmt;
use std::time::Duration;

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::friendly::SpanParser;
use jiff::{SpanRelativeTo, Timestamp, ZonedDateTime};

/// One end of a stretch of the past. A day is included whole, whichever end it is.
#[derive(Clone, Copy)]
pub enum Bound {
    Day(Date),
    Moment(Timestamp),
}

impl fmt::Display for Bound {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Day(day) => day.fmt(formatter),
            Self::Moment(moment) => moment.fmt(formatter),
        }
    }
}

pub fn bound(text: &str) -> Result<Bound, &'static str> {
    let moment = past_time(text)?;
    let names_day = ["today", "yesterday"].contains(&&*text.trim().to_lowercase())
        || (text.trim().parse::<Date>().is_ok() && !text.contains(':'));
    let day = moment.to_zoned_datetime(jiff::tz::TimeZone::system()).date();
    Ok(if names_day { Bound::Day(day) } else { Bound::Moment(moment) })
}

/// A bare number is of seconds.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .or_else(|| duration(text).ok())
        .ok_or("give a number of seconds, such as 30 or 0.5, or a length such as 2m")
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let span = SpanParser::new().parse_span(text.trim().to_lowercase()).ok();
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    length
        .and_then(|length| length.try_into().ok())
        .ok_or("give a length with its unit, such as 90s, 20m, 2h or 1d")
}

pub fn past_time(text: &str) -> Result<Timestamp, &'static str> {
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
