//! Counts of the input that a reader did not understand.

use std::collections::BTreeSet;

use bullpen_core::one_line;

const MAX_NAMES: usize = 100;

/// Input that was passed over, which is where a changed format first shows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Skipped {
    /// Top-level keys of a record that was read all the same.
    pub unknown_fields: u64,
    /// Transcript lines of an unknown type, and hooks of an unknown event.
    pub unknown_lines: u64,
    /// Transcript lines, registry files and hook bodies that could not be read.
    pub broken_lines: u64,
    /// What the unknown fields, types and events were called.
    pub unknown_names: BTreeSet<String>,
}

impl Skipped {
    /// Adds what a new reading of a file skipped, beyond what the reading before it did.
    pub fn add_new(&mut self, latest: &Self, before: &Self) {
        self.unknown_fields += latest.unknown_fields.saturating_sub(before.unknown_fields);
        self.unknown_lines += latest.unknown_lines.saturating_sub(before.unknown_lines);
        self.broken_lines += latest.broken_lines.saturating_sub(before.broken_lines);
        latest.unknown_names.iter().for_each(|name| self.note_name(name));
    }

    pub fn note_fields<'a>(&mut self, keys: impl Iterator<Item = &'a str>, known: &[&str]) {
        for key in keys.filter(|key| !known.contains(key)) {
            self.unknown_fields += 1;
            self.note_name(key);
        }
    }

    pub fn note_line(&mut self, kind: &str) {
        self.unknown_lines += 1;
        self.note_name(kind);
    }

    fn note_name(&mut self, name: &str) {
        if !name.is_empty() && self.unknown_names.len() < MAX_NAMES {
            self.unknown_names.insert(one_line(name));
        }
    }
}
