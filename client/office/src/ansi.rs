//! What a command has printed, as text with colours.

use std::ops::Range;

use anstream::adapter::WinconBytes;
use anstyle::{Ansi256Color, Color, Effects, RgbColor, Style};
use gtk::pango;

use crate::highlight::{over, plain_attributes};

/// Black to white, for a light ground and for a dark one. Each can be read there, so neither end is pure.
const PALETTES: [[u32; 8]; 2] = [
    [0x5e5c64, 0xc01c28, 0x1b7a49, 0x9a6700, 0x1a5fb4, 0x813d9c, 0x0a7f8c, 0x77767b],
    [0x9a9996, 0xff7b72, 0x57e389, 0xf8e45c, 0x78aeed, 0xdc8add, 0x5bd5e5, 0xdeddda],
];

#[derive(Debug, Default, PartialEq)]
pub struct Printed {
    pub text: String,
    styles: Vec<(Range<usize>, Style)>,
}

impl Printed {
    /// Of a line that was written over, as a progress bar is, only the last state is kept.
    pub fn new(output: &str) -> Self {
        let (mut printed, mut parser, mut has_returned) = (Self::default(), WinconBytes::new(), false);
        for (style, text) in parser.extract_next(output.as_bytes()) {
            for character in text.chars() {
                if std::mem::replace(&mut has_returned, character == '\r') && !"\r\n".contains(character) {
                    printed.erase_line();
                }
                if "\n\t".contains(character) || !bullpen_dbus::is_unprintable(character) {
                    printed.push(character, style);
                }
            }
        }
        printed.text.truncate(printed.text.trim_end().len());
        printed
    }

    fn push(&mut self, character: char, style: Style) {
        let start = self.text.len();
        self.text.push(character);
        match self.styles.last_mut() {
            Some((range, last)) if *last == style => range.end = self.text.len(),
            _ => self.styles.push((start..self.text.len(), style)),
        }
    }

    fn erase_line(&mut self) {
        let start = self.text.rfind('\n').map_or(0, |newline| newline + 1);
        self.text.truncate(start);
        self.styles.truncate(self.styles.partition_point(|(range, _)| range.start < start));
        self.styles.last_mut().into_iter().for_each(|(range, _)| range.end = start);
    }

    /// For a label that has the text from the byte `from` on.
    pub fn attributes(&self, from: usize, is_dark: bool) -> pango::AttrList {
        let attributes = plain_attributes();
        for (range, style) in self.styles.iter().filter(|(range, _)| range.end > from) {
            let add = |attribute: pango::Attribute| {
                attributes.insert(over(attribute, range.start.saturating_sub(from)..range.end - from));
            };
            // A ground of its own, as a test runner's PASS has, becomes the colour of the letters.
            if let Some(colour) = style.get_bg_color().or(style.get_fg_color()) {
                let [red, green, blue] = channels(colour, is_dark).map(|channel| u16::from(channel) * 257);
                add(pango::AttrColor::new_foreground(red, green, blue).into());
            }
            if style.get_effects().contains(Effects::BOLD) {
                add(pango::AttrInt::new_weight(pango::Weight::Bold).into());
            }
            if style.get_effects().contains(Effects::DIMMED) {
                add(pango::AttrInt::new_foreground_alpha(u16::MAX / 3 * 2).into());
            }
        }
        attributes
    }
}

fn channels(colour: Color, is_dark: bool) -> [u8; 3] {
    let index = match colour {
        Color::Rgb(RgbColor(red, green, blue)) => return [red, green, blue],
        Color::Ansi(named) => Ansi256Color::from_ansi(named).index(),
        Color::Ansi256(numbered) => numbered.index(),
    };
    match index {
        ..16 => {
            let [_, red, green, blue] = PALETTES[usize::from(is_dark)][usize::from(index % 8)].to_be_bytes();
            [red, green, blue]
        }
        16..232 => [36, 6, 1].map(|place| (index - 16) / place % 6 * 51),
        232.. => [8 + (index - 232) * 10; 3],
    }
}

#[cfg(test)]
mod tests {
    use anstyle::AnsiColor;

    use super::*;

    #[test]
    fn colours_stay_and_all_other_codes_go() {
        let printed = Printed::new("\x1b]0;title\x07\x1b[2J\x1b[32mok\x1b[0m 1\r\n10%\r\x1b[K100%\x07\n");
        assert_eq!(printed.text, "ok 1\n100%");
        assert_eq!(printed.styles[0], (0..2, AnsiColor::Green.on_default()));
    }

    #[test]
    fn any_output_gives_styles_that_lie_in_order() {
        let pieces = ["\x1b[31m", "\x1b[0m", "\x1b[38;5;200m", "\x1b[", "\x1b", "\r", "\n", "é", "a", " "];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let output: String = (0..rng.usize(..16)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let Printed { text, styles } = Printed::new(&output);
            assert!(!text.contains(['\x1b', '\r']), "{output:?}");
            assert!(styles.windows(2).all(|pair| pair[0].0.end == pair[1].0.start), "{output:?}");
        }
    }
}
