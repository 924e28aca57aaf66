//! Why Claude Code asks, where that tells more than the call itself does.

use std::path::Path;

use bullpen_agent::json::Object;

/// Claude Code gives this reason for every command that no rule allows.
const NO_WARNING: &str = "This command requires approval";

pub fn of_request(request: &Object<'_>, cwd: &str) -> String {
    let mut reason = request.string("decision_reason");
    if reason == NO_WARNING {
        reason.clear();
    }
    let path = request.string("blocked_path");
    // `touch a` comes with the path of `a`, which is no news.
    let is_named = Path::new(&path)
        .strip_prefix(cwd)
        .is_ok_and(|within| request.object("input").to_json().contains(&*within.to_string_lossy()));
    if !is_named && !reason.contains(&path) {
        reason = format!("{reason}\nIt touches {path}.").trim_start().to_owned();
    }
    reason
}

/// A hook is not told the warning that the terminal shows. It is told which folders the call needs.
pub fn of_hook(payload: &Object<'_>, cwd: &str) -> String {
    let suggestions = payload.objects("permission_suggestions");
    let mut outside = Vec::from_iter(suggestions.iter().flat_map(|one| one.strings("directories")));
    outside.retain(|folder| !Path::new(folder).starts_with(cwd));
    if outside.is_empty() {
        return String::new();
    }
    format!(
        "It reaches outside its folder, into {}. Its terminal shows the whole warning.",
        outside.join(" and ")
    )
}
