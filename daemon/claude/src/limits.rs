//! The `rate_limit_info` of a stream's event, and of a transcript's error.

use bullpen_agent::discovery::{Limit, Limits};
use bullpen_core::Time;

use bullpen_agent::json::Object;

/// When the limit that has refused a request resets.
pub fn resets(info: &Object<'_>) -> Option<Time> {
    let seconds: f64 = info.get("resetsAt").filter(|_| info.is("status", "rejected"))?;
    Some(Time((seconds * 1e3) as u64))
}

pub fn read(info: &Object<'_>) -> Limits {
    let limit = |key| {
        // Older versions tell only of the limit that is nearest.
        let window = Some(info.object("unifiedWindows").object(key)).filter(|window| window.has("resetsAt"));
        let window = window.as_ref().or(info.is("rateLimitType", key).then_some(info))?;
        let share = window.get::<f64>("utilization").or(resets(window).map(|_| 1.0))?;
        let resets_usec = (window.get::<f64>("resetsAt")? * 1e6) as u64;
        Some(Limit { used_percent: (share * 1000.0).round() / 10.0, resets_usec })
    };
    Limits { five_hours: limit("five_hour"), seven_days: limit("seven_day") }
}
