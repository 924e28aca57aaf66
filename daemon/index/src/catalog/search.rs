//! Finding words in prompts and replies.

use std::borrow::Cow;

use bullpen_agent::Programs;
use bullpen_agent::transcript::page::{Body, Place};
use bullpen_base::database::Rows;
use bullpen_core::Time;
use bullpen_dbus::{Hit, Role};
use rusqlite::params;
use unicode_normalization::UnicodeNormalization;

use super::Catalog;
use super::threads::{PLACE, place};

const SNIPPET_CHARS: usize = 160;
const CHARS_BEFORE_MATCH: usize = 40;

/// The FTS5 query for all of these words, none of them an operator. `None` if there is no word.
pub fn search_query(words: &str) -> Option<String> {
    let words = words.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    let phrases: Vec<String> =
        words.map(|word| format!("\"{}\"", spaced(word).replace('"', "\"\""))).collect();
    (!phrases.is_empty()).then(|| phrases.join(" ") + "*")
}

/// Scripts that put no space between words are indexed by the character, and searched by the phrase.
pub(super) fn spaced(text: &str) -> Cow<'_, str> {
    let stands_alone = |c| matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{20000}'..='\u{323af}');
    if text.is_ascii() {
        return text.into();
    }
    // An emoji's variation selector is a mark, which would become the start of the next word.
    let pieces = text
        .chars()
        .filter(|c| !('\u{fe00}'..='\u{fe0f}').contains(c))
        .flat_map(|c| [stands_alone(c).then_some(' '), Some(c), stands_alone(c).then_some(' ')]);
    pieces.flatten().collect()
}

impl Catalog {
    /// Best first. `query` is the [`search_query`] for `words`.
    pub fn search(&self, words: &str, query: &str, limit: u32) -> rusqlite::Result<Vec<Hit>> {
        let sql = format!(
            "SELECT {PLACE}, session, role, time, said.offset, threads.cwd
             FROM (SELECT rowid, rank FROM words WHERE words MATCH ? ORDER BY rank LIMIT ?) AS found
             JOIN said ON said.id = found.rowid JOIN files ON files.id = said.file
             JOIN threads ON threads.file = said.file AND threads.run = said.run
             ORDER BY rank, time DESC"
        );
        self.database.rows(&sql, params![query, limit], |row| {
            let (session, offset): (String, u64) = (row.get(5)?, row.get(8)?);
            let conversation = self.conversations(Some(&session))?.pop();
            let (title, cwd) =
                conversation.map_or((String::new(), row.get(9)?), |own| (own.title, own.folder));
            Ok(Hit {
                run: row.get(2)?,
                role: Role::from_name(row.get_ref(6)?.as_str()?),
                time_usec: Time(row.get(7)?).usec(),
                snippet: snippet(&text_at(&self.programs, &place(row)?, offset), words),
                before: offset + 1,
                session,
                title,
                cwd,
            })
        })
    }
}

fn text_at(programs: &Programs, place: &Place, offset: u64) -> String {
    let (messages, _) = programs.reader_of(place.path()).page(place, offset + 1, 1).unwrap_or_default();
    let texts = messages.into_iter().filter_map(|message| match message.body {
        Body::Text(text) if message.offset == offset => Some(text),
        _ => None,
    });
    texts.collect::<Vec<_>>().join(" ")
}

fn snippet(text: &str, words: &str) -> String {
    let text: Vec<char> = text.split_whitespace().flat_map(|word| word.nfc().chain([' '])).collect();
    // One character for each, so that a position in one is a position in the other.
    let lowered: Vec<char> = text.iter().copied().map(folded).collect();
    let words: String = words.nfc().collect();
    let found =
        words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).find_map(|word| {
            let word: Vec<char> = word.chars().map(folded).collect();
            let places = || {
                lowered.windows(word.len()).enumerate().filter(|(_, here)| *here == word).map(|(at, _)| at)
            };
            places().find(|at| *at == 0 || !text[at - 1].is_alphanumeric()).or(places().next())
        });
    let found = found.unwrap_or(0);
    let start = match found.saturating_sub(CHARS_BEFORE_MATCH) {
        0 => 0,
        from => (from..found).find(|at| text[at - 1] == ' ').unwrap_or(from),
    };
    let end = (start + SNIPPET_CHARS).min(text.len());
    let (before, after) = (if start > 0 { "…" } else { "" }, if end + 1 < text.len() { "…" } else { "" });
    format!("{before}{}{after}", text[start..end].iter().collect::<String>().trim_end())
}

/// As the index has it: in lower case, and without its accent if it is Latin.
fn folded(c: char) -> char {
    let plain = c.nfd().next().filter(char::is_ascii).unwrap_or(c);
    plain.to_lowercase().next().unwrap_or(plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snippet_is_one_line_around_the_first_whole_word() {
        let text = format!("concatenate {}\n\nthe İ Cat sat {}", "before ".repeat(20), "after ".repeat(40));
        let shown = snippet(&text, "cat");
        assert!(shown.starts_with("…before ") && shown.ends_with('…'), "{shown}");
        assert!(shown.contains("before the İ Cat sat after"), "{shown}");
        assert_eq!(snippet("short  one", "absent"), "short one");
    }
}
