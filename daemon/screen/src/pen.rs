//! The sequences that give text a cell's colours, attributes and link.

use std::fmt::Write;

use alacritty_terminal::term::cell::{Cell, Flags, Hyperlink};
use alacritty_terminal::vte::ansi::Color;

const ATTRIBUTES: [(Flags, &str); 11] = [
    (Flags::BOLD, ";1"),
    (Flags::DIM, ";2"),
    (Flags::ITALIC, ";3"),
    (Flags::UNDERLINE, ";4"),
    (Flags::DOUBLE_UNDERLINE, ";4:2"),
    (Flags::UNDERCURL, ";4:3"),
    (Flags::DOTTED_UNDERLINE, ";4:4"),
    (Flags::DASHED_UNDERLINE, ";4:5"),
    (Flags::INVERSE, ";7"),
    (Flags::HIDDEN, ";8"),
    (Flags::STRIKEOUT, ";9"),
];
const LAYOUT: Flags = Flags::WRAPLINE
    .union(Flags::WIDE_CHAR)
    .union(Flags::WIDE_CHAR_SPACER)
    .union(Flags::LEADING_WIDE_CHAR_SPACER);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Style {
    foreground: Color,
    background: Color,
    underline: Option<Color>,
    flags: Flags,
}

impl Default for Style {
    fn default() -> Self {
        Self::of(&Cell::default())
    }
}

impl Style {
    pub fn of(cell: &Cell) -> Self {
        let (underline, flags) = (cell.underline_color(), cell.flags - LAYOUT);
        Self { foreground: cell.fg, background: cell.bg, underline, flags }
    }

    pub fn write(&self, out: &mut String) {
        out.push_str("\x1b[0");
        out.extend(ATTRIBUTES.iter().filter(|(flag, _)| self.flags.contains(*flag)).map(|(_, code)| *code));
        write_color(out, self.foreground, 30);
        write_color(out, self.background, 40);
        self.underline.into_iter().for_each(|color| write_color(out, color, 50));
        out.push('m');
    }
}

fn write_color(out: &mut String, color: Color, base: usize) {
    let _ = match color {
        Color::Named(name) if (name as usize) < 8 => write!(out, ";{}", base + name as usize),
        Color::Named(name) if (name as usize) < 16 => write!(out, ";{}", base + 52 + name as usize),
        Color::Named(_) => Ok(()),
        Color::Indexed(index) => write!(out, ";{};5;{index}", base + 8),
        Color::Spec(rgb) => write!(out, ";{};2;{};{};{}", base + 8, rgb.r, rgb.g, rgb.b),
    };
}

pub fn link_sequence(link: Option<&Hyperlink>) -> String {
    match link {
        // The emulator makes up such an id for a link that has none.
        Some(link) if link.id().ends_with("_alacritty") => format!("\x1b]8;;{}\x1b\\", link.uri()),
        Some(link) => format!("\x1b]8;id={};{}\x1b\\", link.id(), link.uri()),
        None => "\x1b]8;;\x1b\\".to_owned(),
    }
}
