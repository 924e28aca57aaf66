//! Cuts output into text and whole escape sequences. It buffers nothing: an unfinished sequence is
//! left for the caller to bring again, and one that is too long is skipped as it goes by.

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CANCEL: [u8; 2] = [0x18, 0x1a];
/// Room for two true colours and a dozen attributes, several times over.
const LONGEST_CSI: usize = 256;
/// Room for a long link, or a status with its message.
const LONGEST_OSC: usize = 8 << 10;

#[derive(Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// Printable characters.
    Text(&'a str),
    Control(u8),
    /// Whole, from its `ESC` on.
    Escape(&'a [u8]),
    /// Whole, from its `ESC [` on.
    Csi(&'a [u8]),
    Osc {
        body: &'a [u8],
        terminator: &'static str,
    },
    Skipped,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Lexer {
    #[default]
    Ground,
    InLongCsi,
    InString,
}

impl Lexer {
    /// The first token and its length, or `None` if it is not whole yet.
    pub fn next<'a>(&mut self, bytes: &'a [u8]) -> Option<(Token<'a>, usize)> {
        match (*self, bytes) {
            (_, []) => None,
            (Self::InLongCsi, _) => Some(self.skip(bytes, |byte| !is_parameter(byte), is_final)),
            (Self::InString, _) => Some(self.skip(bytes, ends_string, |byte| byte == BEL)),
            (_, [ESC, b'[', ..]) => self.csi(bytes),
            (_, [ESC, b']', ..]) => self.osc(bytes),
            (_, [ESC, b'P' | b'X' | b'^' | b'_' | b'k', ..]) => self.begin_skipping(Self::InString),
            (_, [ESC, ..]) => escape(bytes),
            (_, [byte @ (..b' ' | 0x7f), ..]) => Some((Token::Control(*byte), 1)),
            _ => text(bytes),
        }
    }

    /// What puts another lexer in this one's state.
    pub fn resumption(self) -> String {
        match self {
            Self::Ground => String::new(),
            Self::InLongCsi => format!("\x1b[{}", "0".repeat(LONGEST_CSI)),
            Self::InString => "\x1bX".to_owned(),
        }
    }

    fn csi<'a>(&mut self, bytes: &'a [u8]) -> Option<(Token<'a>, usize)> {
        match bytes.iter().take(LONGEST_CSI).skip(2).position(|byte| !is_parameter(*byte)).map(|at| at + 2) {
            Some(end) if is_final(bytes[end]) => Some((Token::Csi(&bytes[..=end]), end + 1)),
            Some(end) => Some((Token::Skipped, end)),
            None if bytes.len() < LONGEST_CSI => None,
            None => self.begin_skipping(Self::InLongCsi),
        }
    }

    fn osc<'a>(&mut self, bytes: &'a [u8]) -> Option<(Token<'a>, usize)> {
        let Some(length) = bytes[2..].iter().take(LONGEST_OSC).position(|byte| ends_string(*byte)) else {
            return if bytes.len() < LONGEST_OSC + 2 { None } else { self.begin_skipping(Self::InString) };
        };
        let (body, rest) = bytes[2..].split_at(length);
        let terminator = match rest {
            [ESC] => return None,
            [BEL, ..] => "\x07",
            [ESC, b'\\', ..] => "\x1b\\",
            _ => return Some((Token::Skipped, 2 + length)),
        };
        Some((Token::Osc { body, terminator }, 2 + length + terminator.len()))
    }

    fn begin_skipping(&mut self, state: Self) -> Option<(Token<'static>, usize)> {
        *self = state;
        Some((Token::Skipped, 2))
    }

    fn skip(
        &mut self,
        bytes: &[u8],
        ends: fn(u8) -> bool,
        is_own: fn(u8) -> bool,
    ) -> (Token<'static>, usize) {
        let Some(end) = bytes.iter().position(|byte| ends(*byte)) else {
            return (Token::Skipped, bytes.len());
        };
        *self = Self::Ground;
        (Token::Skipped, end + usize::from(is_own(bytes[end])))
    }
}

fn escape(bytes: &[u8]) -> Option<(Token<'_>, usize)> {
    match bytes {
        [_] | [_, b' '..=b'/'] => None,
        [_, b'0'..=b'~', ..] => Some((Token::Escape(&bytes[..2]), 2)),
        [_, b' '..=b'/', b'0'..=b'~', ..] => Some((Token::Escape(&bytes[..3]), 3)),
        _ => Some((Token::Skipped, 1)),
    }
}

fn text(bytes: &[u8]) -> Option<(Token<'_>, usize)> {
    let mut length = bytes.iter().position(|byte| !matches!(byte, b' '..=b'~')).unwrap_or(bytes.len());
    if length == 0 {
        let chunk = bytes[..bytes.len().min(char::MAX_LEN_UTF8)].utf8_chunks().next()?;
        length = match chunk.valid().chars().next() {
            // Some terminals take U+009B for `ESC [`, and would answer what follows it.
            Some(control) if control.is_control() => return Some((Token::Skipped, control.len_utf8())),
            Some(first) => first.len_utf8(),
            None if chunk.invalid().len() == bytes.len() => return None,
            None => return Some((Token::Text("\u{fffd}"), chunk.invalid().len())),
        };
    }
    Some((Token::Text(str::from_utf8(&bytes[..length]).ok()?), length))
}

fn is_parameter(byte: u8) -> bool {
    matches!(byte, b' '..=b'?')
}

fn is_final(byte: u8) -> bool {
    matches!(byte, b'@'..=b'~')
}

fn ends_string(byte: u8) -> bool {
    byte == BEL || byte == ESC || CANCEL.contains(&byte)
}
