//! Collects a hook's body in bounded memory.
//!
//! A body over the limit still has to change the state, and the fields that matter may come after
//! a huge tool result. So past the limit every JSON string is clipped, and the structure is kept.

pub const MAX_HOOK_BYTES: usize = 16 << 20;
/// Longer than any id or path, and than any text that is shown.
const CLIPPED_STRING_BYTES: usize = 4096;

/// The body is over the limit even with its strings clipped.
#[derive(Debug, PartialEq, Eq)]
pub struct TooLarge;

#[derive(Debug, Default)]
pub struct HookBody {
    bytes: Vec<u8>,
    clipper: Option<Clipper>,
}

impl HookBody {
    pub fn push(&mut self, chunk: &[u8]) -> Result<(), TooLarge> {
        if self.clipper.is_none() && self.bytes.len() + chunk.len() > MAX_HOOK_BYTES {
            let clipper = self.clipper.insert(Clipper::default());
            self.bytes.retain(|byte| clipper.keeps(*byte));
        }
        match &mut self.clipper {
            Some(clipper) => self.bytes.extend(chunk.iter().filter(|byte| clipper.keeps(**byte))),
            None => self.bytes.extend_from_slice(chunk),
        }
        if self.bytes.len() > MAX_HOOK_BYTES { Err(TooLarge) } else { Ok(()) }
    }

    pub fn is_clipped(&self) -> bool {
        self.clipper.is_some()
    }

    pub fn to_text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

#[derive(Debug, Default)]
struct Clipper {
    /// The bytes so far of the string that we are in, if any.
    string_length: Option<usize>,
    after_backslash: bool,
    hex_digits_left: u8,
    dropping: bool,
}

impl Clipper {
    fn keeps(&mut self, byte: u8) -> bool {
        let Some(length) = &mut self.string_length else {
            self.string_length = (byte == b'"').then_some(0);
            return true;
        };
        if self.after_backslash {
            self.after_backslash = false;
            self.hex_digits_left = if byte == b'u' { 4 } else { 0 };
        } else if self.hex_digits_left > 0 {
            self.hex_digits_left -= 1;
        } else if byte == b'"' {
            *self = Self::default();
            return true;
        } else {
            // Only here, between escapes, may the cut begin.
            self.dropping = *length >= CLIPPED_STRING_BYTES;
            self.after_backslash = byte == b'\\';
        }
        *length += 1;
        !self.dropping
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn the_limit_falls_between_whole_and_clipped() {
        for extra in [0, 1] {
            let mut body = HookBody::default();
            body.push(format!("\"{}\"", "x".repeat(MAX_HOOK_BYTES - 2 + extra)).as_bytes()).unwrap();
            assert_eq!(body.is_clipped(), extra == 1);
        }
        assert_eq!(HookBody::default().push(&vec![b'['; MAX_HOOK_BYTES + 1]), Err(TooLarge));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn clipping_keeps_the_fields_after_a_long_string(piece in "[a\"\\\\\u{1}é😀]{1,9}") {
            let json = serde_json::json!({"result": piece.repeat(5000), "id": piece}).to_string();
            let mut body = HookBody { clipper: Some(Clipper::default()), ..HookBody::default() };
            json.as_bytes().chunks(1000).try_for_each(|chunk| body.push(chunk)).unwrap();
            let text = body.to_text();
            prop_assert!(text.len() < 4300);
            let ending = format!(r#"","id":{}}}"#, serde_json::json!(piece));
            prop_assert!(text.ends_with(&ending));
            prop_assert!(serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok());
        }
    }
}
