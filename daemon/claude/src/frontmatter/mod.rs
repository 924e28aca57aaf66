//! The YAML at the top of a definition, read as Claude Code reads it.
//!
//! Many such files are not strict YAML. Claude Code then puts quotes round each value that has a
//! special character, such as `description: Use for: reviews`, and tries once more.

mod edit;

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use serde_yaml::Value;

pub use self::edit::{set_body, set_field, with_line_ends_of};

const FENCE: &str = "---";
/// They may be a YAML list, or a text with commas.
const LISTS: [&str; 5] = ["tools", "disallowedTools", "skills", "allowed-tools", "disallowed-tools"];

pub struct Document<'a> {
    file: &'a str,
    /// Between the fences.
    head: Option<Range<usize>>,
    pub body: &'a str,
    values: HashMap<String, Value>,
    /// Why frontmatter that seems to be there does not count.
    pub fault: Option<String>,
}

/// A top-level key, with all the lines of its value.
struct Entry<'a> {
    key: &'a str,
    span: Range<usize>,
    /// Just past the colon.
    value: usize,
}

impl<'a> Document<'a> {
    pub fn parse(file: &'a str) -> Self {
        let text = file.trim_start_matches('\u{feff}');
        let mut document = Self { file, head: None, body: text, values: HashMap::new(), fault: None };
        let Some((_, rest)) = text.split_once('\n').filter(|(first, _)| first.trim_end() == FENCE) else {
            let is_late = text.trim_start().starts_with(FENCE);
            document.fault = is_late.then(|| "the frontmatter has to start on the first line".to_owned());
            return document;
        };
        // Wherever it is, and not only at the start of a line.
        let Some((head, after)) = rest.split_once(FENCE) else {
            document.fault = Some("the frontmatter has no closing ---".to_owned());
            return document;
        };
        let start = file.len() - rest.len();
        document.head = Some(start..start + head.len());
        document.body =
            after.split_once('\n').filter(|(end, _)| end.trim().is_empty()).map_or(after, |(_, body)| body);
        match read(head).or_else(|error| read(&with_quotes(head)).map_err(|_| error)) {
            Ok(values) => document.values = values,
            Err(error) => document.fault = Some(format!("the frontmatter is not YAML: {error}")),
        }
        document
    }

    /// Only if YAML takes it for a text, and it is not empty.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.values.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    pub fn has(&self, key: &str) -> bool {
        self.values.contains_key(key)
    }

    /// For a form: a list with commas, and whatever else is not a text as it was typed.
    pub fn shown(&self, key: &str) -> Option<String> {
        Some(match self.values.get(key)? {
            Value::String(text) => text.trim().to_owned(),
            Value::Null => String::new(),
            Value::Sequence(items) if LISTS.contains(&key) => {
                Vec::from_iter(items.iter().filter_map(Value::as_str)).join(", ")
            }
            other => match self.entry(key) {
                Some(entry) => {
                    edit::without_comment(self.file[entry.value..entry.span.end].trim()).replace("\r\n", "\n")
                }
                None => serde_json::to_string(other).unwrap_or_default(),
            },
        })
    }

    pub fn fields(&self) -> BTreeMap<String, String> {
        self.values.keys().filter_map(|key| Some((key.clone(), self.shown(key)?))).collect()
    }

    /// Its lines, even if the frontmatter has a fault.
    pub fn lines_of(&self, key: &str) -> Option<String> {
        let typed = self.entry(key).map(|entry| self.file[entry.span].trim_end().to_owned());
        typed.or_else(|| Some(format!("{key}: {}", self.shown(key)?)))
    }

    /// What YAML reads otherwise than it looks.
    pub fn surprises(&self) -> Vec<String> {
        let mut surprises = Vec::new();
        if let Some((text, entry)) = self.text("description").zip(self.entry("description"))
            && self.file[entry.value..entry.span.end].trim().strip_prefix(text).is_some_and(|rest| {
                rest.trim_start().strip_prefix('#').is_some_and(|cut| !cut.starts_with(' '))
            })
        {
            surprises.push("the description is cut at its #; put it in quotes".to_owned());
        }
        if self.head.as_ref().is_some_and(|head| !head.is_empty() && !self.file[head.clone()].ends_with('\n'))
        {
            surprises.push("the frontmatter ends early, at a --- inside a line".to_owned());
        }
        surprises
    }

    /// Of two with the same key, the last counts.
    fn entry(&self, key: &str) -> Option<Entry<'a>> {
        self.entries().into_iter().rfind(|entry| entry.key == key)
    }

    fn entries(&self) -> Vec<Entry<'a>> {
        let (head, mut entries) = (self.head.clone().unwrap_or_default(), Vec::<Entry<'_>>::new());
        let mut end = head.start;
        for line in self.file[head].split_inclusive('\n') {
            let start = end;
            end += line.len();
            match (entries.last_mut(), line.split_once(':')) {
                _ if line.trim().is_empty() || line.starts_with('#') => {}
                (Some(entry), _) if line.starts_with([' ', '\t', '-', ']', '}']) => {
                    // An indented comment belongs to a value only inside a block of text.
                    let is_block = self.file[entry.value..].trim_start_matches(' ').starts_with(['|', '>']);
                    entry.span.end =
                        if is_block || !line.trim_start().starts_with('#') { end } else { entry.span.end };
                }
                (_, Some((key, _))) => entries.push(Entry {
                    key: key.trim().trim_matches(['"', '\'']),
                    span: start..end,
                    value: start + key.len() + 1,
                }),
                (Some(entry), None) => entry.span.end = end,
                (None, None) => {}
            }
        }
        entries
    }
}

/// The items of a list that is written with commas. One inside brackets is a part of its item.
pub fn items(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_break = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ',' && depth <= 0
    };
    list.split(is_break).map(str::trim).filter(|item| !item.is_empty()).collect()
}

fn read(head: &str) -> Result<HashMap<String, Value>, String> {
    crate::yaml::check_nesting(head)?;
    // With the fence's own line, so that an error has the number that it has in the file.
    serde_yaml::from_str::<Option<_>>(&format!("\n{head}"))
        .map(Option::unwrap_or_default)
        .map_err(|error| error.to_string())
}

fn with_quotes(head: &str) -> String {
    let mend = |line: &str| {
        let is_key = |key: &str| key.chars().all(|c| c.is_ascii_alphabetic() || "_-".contains(c));
        let is_quoted = |value: &str| {
            ['"', '\''].iter().any(|quote| value.starts_with(*quote) && value.ends_with(*quote))
        };
        let is_special =
            |value: &str| value.contains(|c| "{}[]*&#!|>%@`".contains(c)) || value.contains(": ");
        match line.split_once(": ").map(|(key, value)| (key, value.trim())) {
            Some((key, value))
                if is_key(key) && !is_quoted(value) && is_special(value) && !opens_block(value) =>
            {
                format!("{key}: {}\n", serde_json::Value::from(value))
            }
            _ => {
                let rest = line.trim_start_matches('\t');
                format!("{}{rest}\n", "  ".repeat(line.len() - rest.len()))
            }
        }
    };
    head.lines().map(mend).collect()
}

fn opens_block(value: &str) -> bool {
    value.strip_prefix(['|', '>']).is_some_and(|rest| rest.chars().all(|c| "+-".contains(c)))
}
