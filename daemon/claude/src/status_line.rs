//! Claude Code's status line: what it tells the command, and the setting that names that.

use bullpen_agent::discovery::{Account, Limit, Limits};
use bullpen_core::SessionId;
use serde_json::{Value, json};

use crate::library::settings;
use bullpen_agent::json::Object;

const KEY: &str = "statusLine";
/// Claude Code runs the command only after its own replies, which would leave the count of those waiting stale.
const REFRESH_SECONDS: u32 = 5;

pub fn parse(json: &str) -> Option<(SessionId, Account)> {
    let input = Object::parse(json)?;
    let limit = |key| {
        let limit = input.object("rate_limits").object(key);
        let resets_usec = (limit.get::<f64>("resets_at").unwrap_or_default() * 1e6) as u64;
        Some(Limit { used_percent: limit.get("used_percentage")?, resets_usec })
    };
    let cost_usd = input.object("cost").get("total_cost_usd").unwrap_or_default();
    let limits = Limits { five_hours: limit("five_hour"), seven_days: limit("seven_day") };
    let account = Account { cost_usd, limits };
    Some((SessionId::new(&input.text("session_id")?)?, account))
}

/// The settings with a status line that runs these words.
pub fn install(settings: &str, words: &[String]) -> Result<String, String> {
    let command = shlex::try_join(words.iter().map(String::as_str)).map_err(|error| error.to_string())?;
    let line = json!({"type": "command", "command": command, "refreshInterval": REFRESH_SECONDS});
    settings::set(settings, &[KEY], Some(line))
}

/// `settings` with the status line of `earlier`. One that is no longer Bullpen's stays.
pub fn restore(settings: &str, earlier: &str) -> Result<String, String> {
    let line = |text| settings::parse(text).map(|mut all| all.remove(KEY));
    let is_ours = |line: &Value| {
        let words = line["command"].as_str().and_then(shlex::split).unwrap_or_default();
        words.windows(2).any(|pair| pair[0].rsplit('/').next() == Some("bullpen") && pair[1] == "statusline")
    };
    match line(settings)?.is_some_and(|line| is_ours(&line)) {
        true => settings::set(settings, &[KEY], line(earlier)?),
        false => Ok(settings.to_owned()),
    }
}
