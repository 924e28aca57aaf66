//! Keys and pasted text, as the bytes that the program's modes call for.

use std::fmt::Write;

use alacritty_terminal::term::TermMode;

use crate::Screen;

const SHIFT: u8 = 1;
const ALT: u8 = 2;
const CONTROL: u8 = 4;
/// Flags of the kitty keyboard protocol.
const DISAMBIGUATE: u16 = 1;
const ALL_AS_ESCAPES: u16 = 8;
const DEEPEST_STACK: usize = 16;
const PASTE_END: &str = "\x1b[201~";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Base {
    Character(char),
    /// An arrow, Home or End.
    Cursor(char),
    /// F1 to F4.
    Function(char),
    Numbered(u8),
}

#[rustfmt::skip]
const NAMED: [(&str, Base); 27] = [
    ("enter", Base::Character('\r')), ("tab", Base::Character('\t')), ("escape", Base::Character('\x1b')),
    ("backspace", Base::Character('\x7f')), ("space", Base::Character(' ')),
    ("arrow_up", Base::Cursor('A')), ("arrow_down", Base::Cursor('B')),
    ("arrow_right", Base::Cursor('C')), ("arrow_left", Base::Cursor('D')),
    ("home", Base::Cursor('H')), ("end", Base::Cursor('F')),
    ("insert", Base::Numbered(2)), ("delete", Base::Numbered(3)),
    ("page_up", Base::Numbered(5)), ("page_down", Base::Numbered(6)),
    ("f1", Base::Function('P')), ("f2", Base::Function('Q')), ("f3", Base::Function('R')),
    ("f4", Base::Function('S')), ("f5", Base::Numbered(15)), ("f6", Base::Numbered(17)),
    ("f7", Base::Numbered(18)), ("f8", Base::Numbered(19)), ("f9", Base::Numbered(20)),
    ("f10", Base::Numbered(21)), ("f11", Base::Numbered(23)), ("f12", Base::Numbered(24)),
];

/// Each modifier costs a copy of the rest.
const LONGEST_NAME: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Key {
    base: Base,
    modifiers: u8,
}

impl Key {
    /// A named key or one character, after any of `ctrl_`, `alt_` and `shift_`. A plus or a dash
    /// does for the underscore.
    pub fn named(name: &str) -> Option<Self> {
        if name.len() > LONGEST_NAME {
            return None;
        }
        for (word, modifier) in [("ctrl", CONTROL), ("control", CONTROL), ("alt", ALT), ("shift", SHIFT)] {
            if let Some((first, rest)) = name.split_once(['_', '+', '-'])
                && first.eq_ignore_ascii_case(word)
            {
                let key = Self::named(&rest.to_lowercase())?;
                return Some(Self { modifiers: key.modifiers | modifier, ..key });
            }
        }
        let fold = |name: &str| name.to_lowercase().replace(['_', '-', '+'], "").replace("arrow", "");
        let folded = match &*fold(name) {
            "return" => "enter".to_owned(),
            "esc" => "escape".to_owned(),
            other => other.to_owned(),
        };
        let named = NAMED.iter().find(|(name, _)| fold(name) == folded).map(|(_, base)| *base);
        let base =
            named.or_else(|| name.parse().ok().filter(|c: &char| !c.is_control()).map(Base::Character))?;
        Some(Self { base, modifiers: 0 })
    }

    /// The named keys, and the usual combinations.
    pub fn names() -> Vec<String> {
        let named = NAMED.iter().map(|(name, _)| *name).chain(["shift_tab", "shift_enter", "alt_enter"]);
        named.map(str::to_owned).chain(('a'..='z').map(|letter| format!("ctrl_{letter}"))).collect()
    }

    pub fn is_enter(self) -> bool {
        self == Self { base: Base::Character('\r'), modifiers: 0 }
    }
}

/// How the program has asked for keys: by kitty's protocol, or by xterm's modifyOtherKeys.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Keyboard {
    /// Of the primary screen, and of the alternate one.
    stacks: [Vec<u16>; 2],
    pub other_keys: u16,
}

impl Keyboard {
    pub fn flags(&self, alternate: bool) -> u16 {
        self.stacks[usize::from(alternate)].last().copied().unwrap_or_default()
    }

    pub fn push(&mut self, alternate: bool, flags: u16) {
        let stack = &mut self.stacks[usize::from(alternate)];
        stack.push(flags);
        stack.drain(..stack.len().saturating_sub(DEEPEST_STACK));
    }

    pub fn pop(&mut self, alternate: bool, count: u16) {
        let stack = &mut self.stacks[usize::from(alternate)];
        stack.truncate(stack.len().saturating_sub(count.max(1).into()));
    }

    pub fn set(&mut self, alternate: bool, flags: u16, how: u16) {
        let before = self.stacks[usize::from(alternate)].pop().unwrap_or_default();
        let after = match how {
            2 => before | flags,
            3 => before & !flags,
            _ => flags,
        };
        self.push(alternate, after);
    }

    pub fn write(&self, alternate: bool, out: &mut String) {
        let _ =
            self.stacks[usize::from(alternate)].iter().try_for_each(|flags| write!(out, "\x1b[>{flags}u"));
    }
}

impl Screen {
    pub fn key(&self, Key { base, modifiers }: Key) -> String {
        let code = modifiers + 1;
        let is_kitty = self.extras.keyboard.flags(self.is_alternate()) & (DISAMBIGUATE | ALL_AS_ESCAPES) != 0;
        match (base, modifiers) {
            (Base::Character(character), _) => self.character(character, modifiers),
            (Base::Cursor(letter), 0) if !self.has(TermMode::APP_CURSOR) => format!("\x1b[{letter}"),
            // There `CSI R` is a cursor report.
            (Base::Function('R'), 1..) if is_kitty => format!("\x1b[13;{code}~"),
            (Base::Cursor(letter) | Base::Function(letter), 0) => format!("\x1bO{letter}"),
            (Base::Cursor(letter) | Base::Function(letter), _) => format!("\x1b[1;{code}{letter}"),
            (Base::Numbered(number), 0) => format!("\x1b[{number}~"),
            (Base::Numbered(number), _) => format!("\x1b[{number};{code}~"),
        }
    }

    fn character(&self, character: char, modifiers: u8) -> String {
        let (keyboard, number, code) = (&self.extras.keyboard, u32::from(character), modifiers + 1);
        let flags = keyboard.flags(self.is_alternate());
        let is_modified = modifiers > SHIFT || (modifiers == SHIFT && character.is_control());
        let is_ambiguous = is_modified || character == '\x1b';
        if flags & ALL_AS_ESCAPES != 0 || (flags & DISAMBIGUATE != 0 && is_ambiguous) {
            return if modifiers == 0 { format!("\x1b[{number}u") } else { format!("\x1b[{number};{code}u") };
        }
        let plain = match character {
            '\t' if modifiers == SHIFT => return "\x1b[Z".to_owned(),
            _ if is_modified && keyboard.other_keys == 2 => return format!("\x1b[27;{code};{number}~"),
            '\x7f' if modifiers & CONTROL != 0 => '\x08',
            ' ' | '@'..='~' if modifiers & CONTROL != 0 => char::from(character as u8 & 0x1f),
            _ if modifiers & SHIFT != 0 => character.to_ascii_uppercase(),
            _ => character,
        };
        format!("{}{plain}", if modifiers & ALT == 0 { "" } else { "\x1b" })
    }

    /// One line goes as if typed, so that `:wq` works in vim. Several go as a paste, if the program
    /// can tell one, so that none of them submits. An agent's prompt takes fast typing for a paste
    /// that an Enter would be part of, so it gets a real one.
    pub fn typed(&self, text: &str) -> String {
        let is_prompt = self.status().is_some() && text.chars().nth(1).is_some() && !text.contains('\x1b');
        if !self.has(TermMode::BRACKETED_PASTE) || !(is_prompt || text.contains(['\n', '\r'])) {
            return text.to_owned();
        }
        format!("\x1b[200~{}{PASTE_END}", text.replace(PASTE_END, "␛[201~"))
    }
}
