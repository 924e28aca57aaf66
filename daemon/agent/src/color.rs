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

/// Takes `#rrggbb`, `#rgb` or the name of one of [`COLORS`], and gives `#rrggbb`.
pub fn color(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let digits = text.strip_prefix('#').filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()));
    match digits.map(|digits| (digits, digits.len())) {
        Some((_, 6)) => Some(text),
        Some((digits, 3)) => {
            Some(['#'].into_iter().chain(digits.chars().flat_map(|digit| [digit; 2])).collect())
        }
        _ => COLORS.iter().find(|(name, _)| *name == text).map(|(_, hex)| (*hex).to_owned()),
    }
}
