//! Where a specialist sits.

use crate::Time;

const DESK_KEPT_MS: u64 = 30 * 24 * 60 * 60 * 1000;
const DEFAULT_ROOM: &str = "dev-floor";
/// A word counts if it starts with one of these.
const HINTS: [(&str, &[&str]); 3] = [
    ("library", &["docs", "document", "wiki", "explor", "plan"]),
    ("server-room", &["devops", "infra", "deploy", "security"]),
    ("studio-b", &["seo", "content", "design", "film"]),
];

/// The name decides if it can, since a description mentions much in passing.
pub fn home_room(name: &str, description: &str) -> &'static str {
    let room_of = |text: &str| {
        let text = text.to_lowercase();
        let mut words = text.split(|c: char| !c.is_alphanumeric());
        words.find_map(|word| HINTS.iter().find(|(_, stems)| stems.iter().any(|stem| word.starts_with(stem))))
    };
    room_of(name).or_else(|| room_of(description)).map_or(DEFAULT_ROOM, |(room, _)| room)
}

/// Whoever was last called after this time has a desk. The rest are on call.
pub fn desks_since(now: Time) -> Time {
    Time(now.0.saturating_sub(DESK_KEPT_MS))
}

/// The name of a run, numbered if a colleague of the same kind is at work too.
pub fn run_name(specialist: &str, number: u32) -> String {
    let name = if specialist.is_empty() { "Subagent" } else { specialist };
    if number > 1 { format!("{name} · {number}") } else { name.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_and_then_the_first_telling_word_choose_the_room() {
        for (name, description, room) in [
            ("Explore", "", "library"),
            ("Plan", "Designs implementation plans", "library"),
            ("api-docs-writer", "", "library"),
            ("kit:seo", "Plans keywords", "studio-b"),
            ("guard", "Reviews Security, and writes docs", "server-room"),
            ("ops", "Runs deployments", "server-room"),
            ("tutor", "Gives an explanation of museology", "dev-floor"),
        ] {
            assert_eq!(home_room(name, description), room, "{name}");
        }
    }
}
