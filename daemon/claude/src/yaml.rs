//! Checks before a YAML reader, and inside one, where a fault still has its line.

use std::fmt;

use serde::Deserializer;
use serde::de::{Error, Visitor};

/// The reader's time grows with the square of the depth.
const MOST_NESTING: usize = 64;

pub fn check_nesting(text: &str) -> Result<(), String> {
    let deeper = |depth: &mut usize, byte: u8| {
        *depth =
            (*depth + usize::from(b"[{".contains(&byte))).saturating_sub(usize::from(b"]}".contains(&byte)));
        Some(*depth)
    };
    match text.bytes().scan(0, deeper).any(|depth| depth > MOST_NESTING) {
        true => Err(format!("it is nested more than {MOST_NESTING} deep")),
        false => Ok(()),
    }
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
