//! Reading the user's YAML, so that every mistake has its line.

mod kinds;
mod outline;
mod slips;

use std::panic::resume_unwind;
use std::{fmt, thread};

use serde::Deserializer;
use serde::de::{DeserializeOwned, Error, Visitor};

use self::outline::{Entry, Node};

/// The most remarks of one kind about one file.
pub const MOST_NAMED: usize = 10;
const MOST_NESTING: usize = 64;
/// Without optimisation the reader takes some 40 KiB for each level, and a thread has only 2 MiB by default.
const STACK_BYTES: usize = 8 << 20;

#[derive(Debug, Clone, PartialEq)]
pub struct Mistake {
    /// It is 0 for a mistake that is not in any one line.
    pub line: u32,
    pub message: String,
}

impl Mistake {
    fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }

    /// `path` has a key for each map on the way, and a number for each list. The line is that of the
    /// last step that the text has.
    pub fn at(text: &str, path: &[&str], message: String) -> Self {
        let line = read::<Node>(text).map_or(0, |top| top.line_of(path));
        Self { line, message }
    }
}

/// A file with nothing but comments has the default.
pub fn parse<T: DeserializeOwned + Send + Default>(text: &str) -> Result<T, Mistake> {
    // A slip in the syntax is told first, since it also makes the values around it look wrong.
    let top = read::<Node>(text).map_err(|error| slips::explain(text, &error, None))?;
    if let Some(line) = top.line_in_curly_quotes() {
        return Err(Mistake::new(line, "these quotes are curly; type straight ones, or none"));
    }
    if matches!(top, Node::Null) {
        return Ok(T::default());
    }
    parse_strictly(text)
}

/// For a file that another program has written, and that may not be empty.
pub fn parse_strictly<T: DeserializeOwned + Send>(text: &str) -> Result<T, Mistake> {
    read(text).map_err(|error| {
        let wrong_kind = read(text).ok().and_then(|top| kinds::wrong_kind::<T>(&Entry::top(top)));
        slips::explain(text, &error, wrong_kind)
    })
}

/// Finds where a value such as `#c061cb` has left its key empty, in a text that [`parse`] has taken.
pub fn lost_to_comments(text: &str) -> Vec<Mistake> {
    let hashed = (1..).zip(text.lines()).filter(|(_, written)| slips::before_bare_hash(written).is_some());
    let mut lines = Vec::from_iter(hashed.map(|(line, _)| line));
    // Few files have such a line, and only those are read again.
    if !lines.is_empty() {
        let empty = read::<Node>(text).map(|top| top.lines_of_empty_keys()).unwrap_or_default();
        lines.retain(|line| empty.contains(line));
    }
    lines.into_iter().take(MOST_NAMED).map(|line| Mistake::new(line, slips::TAKEN_FOR_COMMENT)).collect()
}

fn read<T: DeserializeOwned + Send>(text: &str) -> Result<T, Box<serde_saphyr::Error>> {
    let parse = || {
        let options = serde_saphyr::options! {
            budget: serde_saphyr::budget! { max_depth: MOST_NESTING, enforce_alias_anchor_ratio: false },
            // A folder may be `~`, and an agent may be called `no`.
            null_as_string: true,
            strict_booleans: true,
            // An id may be `12e4567`.
            non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
            ignore_binary_tag_for_string: true,
            with_snippet: false,
        };
        serde_saphyr::from_str_with_options(text, options).map_err(Box::new)
    };
    thread::scope(|scope| {
        let reader = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, parse);
        reader.map_err(serde_saphyr::Error::custom)?.join().unwrap_or_else(|panic| resume_unwind(panic))
    })
}

/// Reads any scalar as text, and gives it to `check`.
pub fn scalar<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    check: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, D::Error> {
    struct Checked<F>(F);
    impl<T, F: FnOnce(&str) -> Result<T, String>> Visitor<'_> for Checked<F> {
        type Value = T;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a single value")
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
            self.0(text.trim()).map_err(E::custom)
        }
    }
    deserializer.deserialize_str(Checked(check))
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
            let mistake = super::parse::<serde::de::IgnoredAny>(text).unwrap_err();
            assert!(mistake.line == line && mistake.message.contains(cause), "{text}: {mistake:?}");
        }
        assert!(super::parse::<serde::de::IgnoredAny>("a: “Yes” or “no”").is_ok());
        let alone = super::parse::<std::collections::BTreeMap<String, u32>>("idle_minutes:10\n").unwrap_err();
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

    #[test]
    fn a_value_of_the_wrong_kind_is_named_with_its_key_and_line() {
        #[derive(Debug, Default, PartialEq, serde::Deserialize)]
        #[serde(default, expecting = "some keys")]
        struct File {
            name: String,
            minutes: Option<f64>,
            count: u32,
            on: bool,
            list: Vec<File>,
        }
        for (text, line, message) in [
            ("name: 007\nminutes: 20m", 2, "minutes: expected a number, and found the text \"20m\""),
            ("list:\nminutes: [1]", 2, "minutes: expected a number, and found a list"),
            ("count: 1.5", 1, "count: expected a whole number, and found 1.5"),
            ("on: \"true\"", 1, "on: expected true or false, and found the text \"true\""),
            ("list:\n  - name: [a]", 2, "name: expected a single value, and found a list"),
            ("list:\n  a: 1", 1, "list: expected a list, and found keys"),
            ("list:\n  - {}\n  - 3", 3, "expected some keys, and found 3"),
            ("# Note\n\n- name: a", 3, "expected some keys, and found a list"),
        ] {
            assert_eq!(super::parse::<File>(text), Err(super::Mistake::new(line, message)), "{text}");
        }
    }

    #[test]
    fn the_deepest_text_is_read_whatever_the_callers_stack() {
        let deepest = format!("a: {}{}", "[".repeat(63), "]".repeat(63));
        let reading = move || super::parse::<serde::de::IgnoredAny>(&deepest).is_ok();
        assert!(std::thread::Builder::new().stack_size(128 << 10).spawn(reading).unwrap().join().unwrap());
    }

    #[test]
    fn what_earlier_releases_took_reads_the_same() {
        type Texts = std::collections::BTreeMap<String, String>;
        for (text, value) in [
            ("a: ~", "~"),
            ("a: no", "no"),
            ("a: 007", "007"),
            ("a: 1.10", "1.10"),
            ("a: 12e4567", "12e4567"),
            ("a: .inf", ".inf"),
            ("a: .nan", ".nan"),
            ("a: 0x1F", "0x1F"),
            ("a: 1_000", "1_000"),
            ("a: 123456789012345678901234567890", "123456789012345678901234567890"),
            ("a: !!binary aGk=", "aGk="),
            (
                &format!("a: &shared x\n{}", String::from_iter((0..500).map(|n| format!("b{n}: *shared\n")))),
                "x",
            ),
            ("a:", ""),
            ("---\r\na: 'it''s'\r\n...\r\n", "it's"),
            ("{\na: x,\n}", "x"),
            ("a: \"one\ntwo\"", "one two"),
            ("a:\tx\t# note", "x"),
            ("b: &shared x\na: *shared", "x"),
            ("a: >-\n  one\n  two\n", "one two"),
        ] {
            assert_eq!(
                super::parse::<Texts>(text).map(|all| all["a"].clone()),
                Ok(value.to_owned()),
                "{text}"
            );
        }
        assert_eq!(super::parse::<Texts>("# Nothing yet\n"), Ok(Texts::new()));
        let deep = super::parse::<Texts>(&"[".repeat(100_000)).unwrap_err();
        assert_eq!(deep.message, "it is nested more than 64 deep");
    }
}
