//! How a line of a diff looks: its text made safe to show, its syntax colours, and its changed words.

use std::cell::RefCell;
use std::collections::HashMap;

use bullpen_dbus::diff::{Line, LineKind, changed_words};
use bullpen_dbus::is_unprintable;
use bullpen_model::diff::patch::Block;
use gtk::pango;

use crate::{highlight, words};

/// Lines are highlighted this many at a time, so that a long hunk costs only what is looked at.
const CHUNK_LINES: usize = 100;
/// A longer line is cut off, since it would fill the pane by itself.
const MOST_CHARACTERS: usize = 1000;
const ADDED_WORD: (u16, u16, u16) = (0x2e2e, 0xc2c2, 0x7e7e);
const REMOVED_WORD: (u16, u16, u16) = (0xe5e5, 0x3737, 0x2e2e);
const WORD_ALPHA: u16 = 0x5000;

type Spans = Vec<highlight::Span>;

/// The syntax colours of each line of one hunk, by chunk and by whether the style is dark.
#[derive(Default)]
pub struct Colours(RefCell<HashMap<(usize, bool), Vec<Spans>>>);

impl Colours {
    pub fn of(block: &Block) -> &Self {
        block
            .memo
            .get_or_init(|| Box::new(Self::default()))
            .downcast_ref()
            .expect("only colours are kept there")
    }

    pub fn knows(&self, place: usize) -> bool {
        self.0.borrow().contains_key(&key(place))
    }

    /// For the line at `place` of `lines`, which are from the file at `path`.
    pub fn attributes(&self, path: &str, lines: &[Line], place: usize) -> pango::AttrList {
        let chunk = lines.chunks(CHUNK_LINES).nth(place / CHUNK_LINES).unwrap_or_default();
        let mut known = self.0.borrow_mut();
        let spans = known.entry(key(place)).or_insert_with(|| of_chunk(path, chunk));
        let attributes = highlight::plain_attributes();
        for (span, colour) in &spans[place % CHUNK_LINES] {
            attributes.insert(highlight::coloured(colour, span.clone()));
        }
        attributes
    }
}

fn key(place: usize) -> (usize, bool) {
    (place / CHUNK_LINES, adw::StyleManager::default().is_dark())
}

/// Each side is highlighted as a text of its own, since the two mixed would not read as code.
fn of_chunk(path: &str, lines: &[Line]) -> Vec<Spans> {
    let mut spans = vec![Spans::new(); lines.len()];
    let Some(language) = highlight::language(words::file_name(path)) else { return spans };
    let has_removed = lines.iter().any(|line| line.kind == LineKind::Removed);
    let left_out: &[_] =
        if has_removed { &[LineKind::Added, LineKind::Removed] } else { &[LineKind::Removed] };
    for left_out in left_out {
        let (mut text, mut places) = (String::new(), Vec::new());
        for (place, line) in lines.iter().enumerate().filter(|(_, line)| line.kind != *left_out) {
            let start = text.len();
            text.push_str(&shown(&line.text));
            places.push((place, start..text.len()));
            text.push('\n');
        }
        let colours = highlight::colours(&language, &text);
        for (place, range) in places {
            spans[place] = highlight::within(&colours, &range).collect();
        }
    }
    spans
}

/// Marks the words of `line` that differ from those of its `partner` on the other side.
pub fn mark_words(attributes: &pango::AttrList, line: &Line, partner: &Line) {
    let (own, other) = (shown(&line.text), shown(&partner.text));
    let (marks, (red, green, blue)) = if line.kind == LineKind::Added {
        let [_, added] = changed_words(&other, &own);
        (added, ADDED_WORD)
    } else {
        let [removed, _] = changed_words(&own, &other);
        (removed, REMOVED_WORD)
    };
    for mark in marks {
        let background = pango::AttrColor::new_background(red, green, blue);
        attributes.insert(highlight::over(background.into(), mark.clone()));
        attributes.insert(highlight::over(pango::AttrInt::new_background_alpha(WORD_ALPHA).into(), mark));
    }
}

/// Characters that would hide or reorder code get a visible stand-in.
pub fn shown(text: &str) -> String {
    let end = text.char_indices().nth(MOST_CHARACTERS).map_or(text.len(), |(offset, _)| offset);
    let start = text[..end].replace('\t', "    ").replace(is_unprintable, "\u{fffd}");
    if end < text.len() { start + " … (cut off)" } else { start }
}
