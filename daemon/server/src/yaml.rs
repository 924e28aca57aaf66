//! Reading the user's YAML, so that every mistake has its line.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::fmt;

use serde::de::{DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_yaml::Value;

/// The most remarks of one kind about one file.
pub const MOST_NAMED: usize = 10;
const TAKEN_FOR_COMMENT: &str = "a value that begins with # needs quotes, or YAML takes it for a comment";

#[derive(Debug, Clone, PartialEq)]
pub struct Mistake {
    /// 0 if it is not in any one line.
    pub line: u32,
    pub message: String,
}

impl Mistake {
    /// `path` has a key for each map on the way, and a number for each list.
    pub fn at(text: &str, path: &[&str], message: String) -> Self {
        let error = Seek(path).deserialize(serde_yaml::Deserializer::from_str(text)).err();
        match (error, path) {
            (None, [nearest @ .., _]) => Self::at(text, nearest, message),
            (error, _) => Self { line: error.map_or(0, |error| line_of(&error)), message },
        }
    }
}

/// A file with nothing but comments has the default.
pub fn parse<T: DeserializeOwned + Default>(text: &str) -> Result<T, Mistake> {
    bullpen_claude::yaml::check_nesting(text).map_err(|message| Mistake { line: 0, message })?;
    // A slip in the syntax is told first, since it also makes the values around it look wrong.
    let tree = serde_yaml::from_str::<Value>(text);
    if let Some(quoted) = tree.as_ref().ok().and_then(in_curly_quotes) {
        let line = line_where(text, |line| line.contains(quoted));
        return Err(Mistake {
            line,
            message: "these quotes are curly; type straight ones, or none".to_owned(),
        });
    }
    let parsed = tree.and_then(|_| serde_yaml::from_str::<Option<T>>(text));
    parsed.map(Option::unwrap_or_default).map_err(|error| explained(text, &error))
}

/// The slip that most likely led to the reader's error, or else that error in plain words.
fn explained(text: &str, error: &serde_yaml::Error) -> Mistake {
    let (mut line, message) = (line_of(error), error.to_string());
    let written = text.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default();
    let indent = &written[..written.len() - written.trim_start().len()];
    let long_dash = line_where(text, |line| line.trim_start().starts_with(['–', '—']));
    let is_key_unseen = ["invalid type: string", "could not find expected ':'", "mapping values are not"]
        .iter()
        .any(|words| message.contains(words));
    let hidden_brace = line_where(text, hides_a_brace);
    let message = if indent.contains(|c| c != ' ') {
        "this line is indented with a tab or a special space; YAML takes only plain spaces"
    } else if written.starts_with("```") {
        "this line is Markdown's, and not YAML; remove it"
    } else if (1..=line).contains(&long_dash) {
        line = long_dash;
        "an item of a list starts with a plain hyphen, and this is a long dash"
    } else if message.contains("while parsing a flow") && (1..=line).contains(&hidden_brace) {
        line = hidden_brace;
        TAKEN_FOR_COMMENT
    } else if message.contains("more than one document") {
        line = (1..)
            .zip(text.lines())
            .filter(|(_, line)| line.starts_with("---"))
            .last()
            .map_or(0, |(line, _)| line);
        "this --- begins a second document; remove it"
    } else if message.starts_with("mapping values are not allowed") {
        "a value with a colon in it needs quotes; or else this line is indented too far"
    } else {
        message.split(" at line ").next().unwrap_or(&message)
    };
    // The reader may take the next line for more of this value, and stumble only there.
    let near = text.lines().zip(1..=line).skip((line as usize).saturating_sub(2));
    let slip_after_colon = |(written, line)| {
        if has_special_space(written) {
            Some((line, "a colon needs a plain space after it, and this is a special one"))
        } else {
            (is_key_unseen && lacks_space(written)).then_some((line, "a colon needs a space after it"))
        }
    };
    match near.filter_map(slip_after_colon).last() {
        Some((line, message)) => Mistake { line, message: message.to_owned() },
        None => Mistake {
            line,
            message: bullpen_core::one_line(message)
                .replace("u64", "a whole number")
                .replace("f64", "a number")
                .replace("expected a boolean", "expected true or false")
                .replace("expected a sequence", "expected a list"),
        },
    }
}

/// Where a value such as `#c061cb` has left its key empty, in a text that [`parse`] has taken.
pub fn lost_to_comments(text: &str) -> Vec<Mistake> {
    // Few files have such a line, and only those are read again.
    let tree = LazyCell::new(|| serde_yaml::from_str::<Value>(text).unwrap_or_default());
    let empty = LazyCell::new(|| HashSet::<&str>::from_iter(empty_keys(&tree)));
    let is_lost = |written: &str| {
        let key = before_bare_hash(written).map(|key| key.trim_start_matches([' ', '-']));
        key.is_some_and(|key| empty.contains(key))
    };
    let lost = text.lines().zip(1..).filter(|(written, _)| is_lost(written)).take(MOST_NAMED);
    lost.map(|(_, line)| Mistake { line, message: TAKEN_FOR_COMMENT.to_owned() }).collect()
}

fn empty_keys(value: &Value) -> Vec<&str> {
    match value {
        Value::Sequence(items) => items.iter().flat_map(empty_keys).collect(),
        Value::Mapping(entries) => entries
            .iter()
            .flat_map(|(key, value)| match value {
                Value::Null => Vec::from_iter(key.as_str()),
                _ => empty_keys(value),
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// What stands before `: #word`. With a space after the `#`, a comment was meant.
fn before_bare_hash(line: &str) -> Option<&str> {
    let (before, after) = line.split_once(" #")?;
    before.trim_end().strip_suffix(':').filter(|_| after.starts_with(char::is_alphanumeric))
}

fn hides_a_brace(line: &str) -> bool {
    before_bare_hash(line).is_some_and(|before| line[before.len()..].contains('}'))
}

/// A word processor's quotes are a part of the key or the value to YAML.
fn in_curly_quotes(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => {
            let inside = text.strip_prefix(['“', '‘', '„'])?.strip_suffix(['”', '’', '“'])?;
            (!inside.contains(['“', '”', '\n'])).then_some(text)
        }
        Value::Sequence(items) => items.iter().find_map(in_curly_quotes),
        Value::Mapping(entries) => entries.iter().flat_map(<[_; 2]>::from).find_map(in_curly_quotes),
        _ => None,
    }
}

fn line_where(text: &str, is_wanted: impl Fn(&str) -> bool) -> u32 {
    text.lines().position(is_wanted).map_or(0, |place| place as u32 + 1)
}

/// Text that is copied from a web page may have a no-break space after a key.
fn has_special_space(line: &str) -> bool {
    line.split_once(':')
        .is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_whitespace() && !c.is_ascii()))
}

/// To YAML, `key:value` is one word.
fn lacks_space(line: &str) -> bool {
    line.trim_start_matches([' ', '-']).split_once(':').is_some_and(|(key, rest)| {
        key.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
            && rest.starts_with(|c: char| !c.is_whitespace())
            && !rest.starts_with("//")
    })
}

fn line_of(error: &serde_yaml::Error) -> u32 {
    error.location().map_or(0, |location| location.line() as u32)
}

/// Fails at the key or item that a path leads to, since only an error tells where the reader is.
struct Seek<'a>(&'a [&'a str]);

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: serde::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("more of the path")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (wanted, rest) = self.0.split_first().ok_or(serde::de::Error::custom("here"))?;
        while let Some(is_wanted) = map.next_key_seed(Key { wanted, is_last: rest.is_empty() })? {
            if is_wanted {
                map.next_value_seed(Seek(rest))?
            } else {
                map.next_value::<IgnoredAny>().map(drop)?
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let (wanted, rest) = self.0.split_first().ok_or(serde::de::Error::custom("here"))?;
        for _ in 0..wanted.parse().unwrap_or(0) {
            list.next_element::<IgnoredAny>()?;
        }
        list.next_element_seed(Seek(rest))?;
        IgnoredAny.visit_seq(list).map(drop)
    }
}

struct Key<'a> {
    wanted: &'a str,
    is_last: bool,
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = bool;

    fn deserialize<D: serde::Deserializer<'de>>(self, deserializer: D) -> Result<bool, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = bool;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E: serde::de::Error>(self, key: &str) -> Result<bool, E> {
        if key == self.wanted && self.is_last { Err(E::custom("here")) } else { Ok(key == self.wanted) }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_a_word_processor_or_a_slip_does_is_named_with_its_line() {
        for (text, line, cause) in [
            ("a: 1\nmodels:\n  “opus”: {input: 1}", 3, "curly"),
            ("a: [x, ‘y’]", 1, "curly"),
            ("agents:\n  – id: a\n    cwd: /a", 2, "long dash"),
            ("---\na: 1\n---\n", 3, "second document"),
            ("a: 1\nb: Be brief: no lists", 2, "needs quotes"),
            ("a: 1\nb:2\nc: 3\n", 2, "needs a space"),
            ("agents:\n  - name:Ada\n    cwd: /a\n", 2, "needs a space"),
            ("models:\n  opus: {color: #c061cb}\n", 2, "begins with #"),
            ("a: {b: 1, c: #fff}\nd: 2\ne: 3\n", 1, "begins with #"),
        ] {
            let mistake = super::parse::<serde_yaml::Value>(text).unwrap_err();
            assert!(mistake.line == line && mistake.message.contains(cause), "{text}: {mistake:?}");
        }
        assert!(super::parse::<serde_yaml::Value>("a: “Yes” or “no”").is_ok());
        let alone = super::parse::<serde_yaml::Mapping>("idle_minutes:10\n").unwrap_err();
        assert_eq!((alone.line, &*alone.message), (1, "a colon needs a space after it"));
    }

    #[test]
    fn a_value_lost_to_a_comment_is_told_from_a_comment_that_was_meant() {
        for (text, lines) in [
            ("a:\n  color:   #c061cb\r\nb:\n  - name: #1\n", &[2, 4][..]),
            ("a: # none yet\nb: 1 #one\nc: \"#fff\"\n# d: #fff", &[]),
            ("a: #mine\n  b: |\n    room: #lobby\n", &[]),
        ] {
            let found = Vec::from_iter(super::lost_to_comments(text).iter().map(|mistake| mistake.line));
            assert_eq!(found, lines, "{text}");
        }
    }
}
