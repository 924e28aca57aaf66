/// Enough for a long command; whoever shows it cuts it further.
const MAX_CHARS: usize = 200;

/// Text from an agent as one short line that is safe to send and to print.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control() || reorders_text(c));
    let spaced = words.filter(|word| !word.is_empty()).flat_map(|word| [' '].into_iter().chain(word.chars()));
    let mut chars = spaced.skip(1);
    let mut line: String = chars.by_ref().take(MAX_CHARS).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// A reply of about `bytes` at most. Its start says what was done, and its end often asks something, so a long
/// one loses its middle.
pub fn excerpt(text: &str, bytes: usize) -> String {
    let text = text.trim();
    if text.len() <= bytes {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 2));
    format!("{} … {}", &text[..head], &text[tail..])
}

/// For the end of a refusal that says what would be valid.
pub fn choices(names: impl IntoIterator<Item = String>) -> String {
    const MOST_NAMED: usize = 30;
    let mut names = Vec::from_iter(names);
    let left_out = names.len().saturating_sub(MOST_NAMED);
    names.truncate(MOST_NAMED);
    names.extend((left_out > 0).then(|| format!("and {left_out} more")));
    if names.is_empty() { "none".to_owned() } else { names.join(", ") }
}

/// Bidirectional overrides can make a command read as another one.
fn reorders_text(c: char) -> bool {
    matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn breaks_and_control_characters_become_single_spaces() {
        assert_eq!(one_line("  a\r\n\tb\0c\u{1b}[2J\u{2028}d\u{202e}e "), "a b c [2J d e");
    }

    #[test]
    fn only_text_over_the_limit_is_cut() {
        assert_eq!(one_line(&"é".repeat(200)), "é".repeat(200));
        assert_eq!(one_line(&"é".repeat(201)), "é".repeat(199) + "…");
    }
}
