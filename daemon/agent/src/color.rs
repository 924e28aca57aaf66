//! The colours that a definition or a model may name.

/// These are Claude Code's eight colours. Red, yellow and orange keep clear of those for an error and a wait.
pub const COLORS: [(&str, &str); 8] = [
    ("blue", "#3584e4"),
    ("green", "#3da84f"),
    ("purple", "#8455d9"),
    ("pink", "#e0559c"),
    ("cyan", "#1fb5c9"),
    ("orange", "#d9713c"),
    ("red", "#b03a4e"),
    ("yellow", "#c9c22e"),
];

/// Takes `#rrggbb` or the name of one of [`COLORS`], and gives `#rrggbb`.
pub fn color(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let is_hex = text.len() == 7
        && text.strip_prefix('#').is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    COLORS.iter().find(|(name, _)| *name == text).map(|(_, hex)| (*hex).to_owned()).or(is_hex.then_some(text))
}
