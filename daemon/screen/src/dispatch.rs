//! What becomes of each sequence. Viewers get only what is listed here and the emulator follows, so
//! their screens stay the same as ours. The rest is dropped: the clipboard's OSC 52, for one.

use alacritty_terminal::vte::ansi::Handler;

use crate::lexer::Token;
use crate::screen::Extras;
use crate::{Screen, Status};

const SHIFT_OUT: u8 = 0x0e;
const SHIFT_IN: u8 = 0x0f;
const ALTERNATE_SCREEN: u16 = 1049;
/// Cursor keys, origin, wrapping, the cursor, the mouse, focus, pasting and synchronised updates.
const PRIVATE_MODES: [u16; 12] = [1, 6, 7, 25, 1000, 1002, 1003, 1004, 1006, 1007, 2004, 2026];
/// DECSTR, which the emulator lacks, in sequences that it has.
const SOFT_RESET: &[u8] = b"\x1b7\x1b[r\x1b[?6l\x1b8\x1b[m\x1b[4l\x1b[?1l\x1b[?7;25h\x1b>\x1b(B\x1b)B\x0f";
const LONGEST_TITLE: usize = 256;

/// What output causes outside the screen.
#[derive(Debug, Default)]
pub struct Effects {
    /// What viewers get. It is collected only if this is `Some`, and is UTF-8 with no NUL.
    pub shown: Option<Vec<u8>>,
    /// Viewers have a title from elsewhere.
    pub hides_title: bool,
    pub replies: Vec<Reply>,
    /// How many times the status was reported.
    pub reports: u64,
    /// There was text, and not only spaces and movement.
    pub has_text: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Reply {
    /// Where its query ends in the bytes that were fed.
    pub offset: usize,
    pub text: String,
}

impl Screen {
    pub(crate) fn dispatch(&mut self, token: Token<'_>, offset: usize, effects: &mut Effects) {
        let reply = match token {
            Token::Text(text) => {
                effects.has_text = effects.has_text || !text.trim().is_empty();
                text.chars().for_each(|character| self.term.input(character));
                return effects.show(text.as_bytes());
            }
            Token::Control(byte @ 0x07..=SHIFT_IN) => {
                match byte {
                    SHIFT_OUT | SHIFT_IN => self.extras.is_shifted_out = byte == SHIFT_OUT,
                    b'\n' => {
                        self.line_feeds += usize::from(self.cursor().row + 1 == usize::from(self.size().rows))
                    }
                    _ => {}
                }
                return self.show(&[byte], effects);
            }
            Token::Control(_) | Token::Skipped => None,
            Token::Escape(sequence) => self.escape(sequence, effects),
            Token::Csi(sequence) => self.csi(sequence, effects),
            Token::Osc { body, terminator } => self.osc(&String::from_utf8_lossy(body), terminator, effects),
        };
        effects.replies.extend(reply.map(|text| Reply { offset, text }));
    }

    fn escape(&mut self, sequence: &[u8], effects: &mut Effects) -> Option<String> {
        match &sequence[1..] {
            b"Z" => return self.ask(sequence),
            b"c" => self.extras = Extras::default(),
            b"7" | b"8" | b"D" | b"E" | b"H" | b"M" | b"=" | b">" | b"#8" | [b'(' | b')', b'B' | b'0'] => {}
            _ => return None,
        }
        self.show(sequence, effects);
        None
    }

    fn csi(&mut self, sequence: &[u8], effects: &mut Effects) -> Option<String> {
        let csi = Csi::parse(sequence)?;
        let alternate = self.is_alternate();
        match (csi.prefix, csi.suffix) {
            ("", [b'@'..=b'M' | b'P' | b'S' | b'X' | b'Z' | b'`' | b'a' | b'd'..=b'g' | b'm']) => {}
            // With more parameters these mean something else.
            ("", b"T") if !csi.parameters.contains(';') => {}
            ("", b"s" | b"u") if csi.parameters.is_empty() => {}
            ("" | ">", b"c") | ("", b"n") | ("" | "?", b"$p") => return self.ask(sequence),
            ("", b"t") if csi.number(0) == 18 => return self.ask(sequence),
            (">", b"q") => return Some(format!("\x1bP>|Bullpen {}\x1b\\", env!("CARGO_PKG_VERSION"))),
            ("?", b"u") => return Some(format!("\x1b[?{}u", self.extras.keyboard.flags(alternate))),
            (">", b"u") => self.extras.keyboard.push(alternate, csi.number(0)),
            ("<", b"u") => self.extras.keyboard.pop(alternate, csi.number(0)),
            ("=", b"u") => self.extras.keyboard.set(alternate, csi.number(0), csi.number(1)),
            (">", b"m") if csi.number(0) == 4 => self.extras.keyboard.other_keys = csi.number(1),
            ("", b" q") => self.extras.cursor_style = csi.number(0),
            ("", b"r") => {
                let rows = self.size().rows;
                let bottom = Some(csi.number(1)).filter(|bottom| (1..rows).contains(bottom)).unwrap_or(rows);
                let region =
                    Some(csi.number(0).saturating_sub(1)..bottom).filter(|region| region.len() > 1)?;
                self.extras.region = Some(region).filter(|region| *region != (0..rows));
            }
            _ => {
                self.rewrite(&csi, effects);
                return None;
            }
        }
        self.show(sequence, effects);
        None
    }

    /// Those that are shown in other words than they came in.
    fn rewrite(&mut self, csi: &Csi<'_>, effects: &mut Effects) {
        match (csi.prefix, csi.suffix) {
            ("?", [switch @ (b'h' | b'l')]) => {
                csi.numbers().for_each(|mode| self.set_private_mode(mode, char::from(*switch), effects));
            }
            ("", [switch @ (b'h' | b'l')]) if csi.numbers().any(|mode| mode == 4) => {
                self.show(&[0x1b, b'[', b'4', *switch], effects);
            }
            ("", b"b") => {
                let count = csi.number(0).min(self.size().columns);
                self.show(format!("\x1b[{count}b").as_bytes(), effects);
            }
            ("", b"!p") => {
                let mut inner = Effects { shown: effects.shown.take(), ..Effects::default() };
                self.feed(SOFT_RESET, &mut inner);
                effects.shown = inner.shown;
            }
            _ => {}
        }
    }

    fn set_private_mode(&mut self, mode: u16, switch: char, effects: &mut Effects) {
        match mode {
            1048 => self.show(if switch == 'h' { b"\x1b7" } else { b"\x1b8" }, effects),
            47 | 1047 | ALTERNATE_SCREEN if (switch == 'h') != self.is_alternate() => {
                // What the alternate screen keeps between two visits is out of a replay's reach.
                if switch == 'l' {
                    self.last_frame = self.painted();
                    self.term.grid_mut().saved_cursor = Default::default();
                    self.extras.keyboard.pop(true, u16::MAX);
                }
                self.show(format!("\x1b[?{ALTERNATE_SCREEN}{switch}").as_bytes(), effects);
            }
            _ if PRIVATE_MODES.contains(&mode) => {
                self.show(format!("\x1b[?{mode}{switch}").as_bytes(), effects)
            }
            _ => {}
        }
    }

    fn osc(&mut self, body: &str, terminator: &str, effects: &mut Effects) -> Option<String> {
        let body = body.replace(char::is_control, "");
        let color = |code: &str, rgb: u32| {
            let [_, red, green, blue] = rgb.to_be_bytes().map(|part| format!("{part:02x}{part:02x}"));
            format!("\x1b]{code};rgb:{red}/{green}/{blue}{terminator}")
        };
        match body.split_once(';')? {
            ("0" | "2", title) => {
                self.extras.title = title[..title.floor_char_boundary(LONGEST_TITLE)].to_owned();
                if !effects.hides_title {
                    effects.show(format!("\x1b]2;{}\x07", self.extras.title).as_bytes());
                }
            }
            ("8", link) => self.show(format!("\x1b]8;{link}\x1b\\").as_bytes(), effects),
            (code @ ("10" | "12"), "?") => return Some(color(code, self.colors.foreground)),
            (code @ "11", "?") => return Some(color(code, self.colors.background)),
            ("7501", "?") => return Some(format!("\x1b]7501;?{terminator}")),
            ("7501", report) => {
                self.extras.status = Status::parse(report)?;
                effects.reports += 1;
            }
            _ => {}
        }
        None
    }

    fn show(&mut self, sequence: &[u8], effects: &mut Effects) {
        self.emulate(sequence);
        effects.show(sequence);
    }

    fn ask(&mut self, query: &[u8]) -> Option<String> {
        self.emulate(query);
        self.answers.try_recv().ok()
    }
}

impl Effects {
    fn show(&mut self, bytes: &[u8]) {
        if let Some(shown) = &mut self.shown {
            shown.extend_from_slice(bytes);
        }
    }
}

/// `ESC [ ? 1;2 $p` has the prefix `?`, the parameters `1;2` and the suffix `$p`.
struct Csi<'a> {
    prefix: &'a str,
    parameters: &'a str,
    suffix: &'a [u8],
}

impl<'a> Csi<'a> {
    fn parse(sequence: &'a [u8]) -> Option<Self> {
        let body = str::from_utf8(&sequence[2..]).ok()?;
        let (prefix, rest) = body.split_at(usize::from(matches!(sequence[2], b'<'..=b'?')));
        let (parameters, suffix) = rest.split_at(rest.bytes().position(|byte| !matches!(byte, b'0'..=b';'))?);
        Some(Self { prefix, parameters, suffix: suffix.as_bytes() })
    }

    /// As the emulator reads them: a missing one is zero, and a huge one is the largest.
    fn numbers(&self) -> impl Iterator<Item = u16> {
        self.parameters.split(';').map(|parameter| {
            let digits = parameter.bytes().take_while(u8::is_ascii_digit);
            digits
                .fold(0, |number: u16, digit| number.saturating_mul(10).saturating_add((digit - b'0').into()))
        })
    }

    fn number(&self, index: usize) -> u16 {
        self.numbers().nth(index).unwrap_or_default()
    }
}
