//! Changing one field, or the body, and no other byte.

use serde_yaml::Value;

use super::{Document, Entry, FENCE, LISTS, items, opens_block};

/// Claude Code takes no number or boolean for these.
const TEXTS: [&str; 3] = ["name", "description", "argument-hint"];

/// The value is as [`Document::shown`] gives it, and `None` removes the field. It is written in the style
/// that the field has, if that can hold it.
pub fn set_field(file: &str, key: &str, value: Option<&str>) -> Result<String, String> {
    if key.is_empty()
        || key.contains(FENCE)
        || !key.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    {
        return Err(format!("{key:?} is not a field's name, which has letters, digits, - and _"));
    }
    let (document, end) = (Document::parse(file), line_end(file));
    let Some(value) = value.map(|value| value.trim().replace("\r\n", "\n")) else {
        let entries = document.entries().into_iter().rev().filter(|entry| entry.key == key);
        return Ok(entries.fold(file.to_owned(), |file, entry| {
            [&file[..entry.span.start], &file[entry.span.end..]].concat()
        }));
    };
    let is_wanted = |document: &Document<'_>| {
        let is_text = !TEXTS.contains(&key)
            && !LISTS.contains(&key)
            && matches!(document.values.get(key), Some(Value::Bool(_) | Value::Number(_)));
        let is_list = LISTS.contains(&key) && document.values.get(key).is_some_and(Value::is_sequence);
        let shown = document.shown(key).filter(|_| is_text || is_list || document.values[key].is_string());
        shown.is_some_and(|shown| shown == value || is_list && items(&shown) == items(&value))
    };
    if document.shown(key).as_ref() == Some(&value) {
        return Ok(file.to_owned());
    }
    let entry = document.entry(key);
    let (before, after) = match (&entry, &document.head, &document.fault) {
        (Some(entry), ..) => (file[..entry.span.start].to_owned(), file[entry.span.end..].to_owned()),
        (None, Some(head), _) => (file[..head.end].to_owned(), file[head.end..].to_owned()),
        (None, None, Some(fault)) => return Err(format!("{fault}; mend that first")),
        (None, None, None) => (
            format!("{}{FENCE}{end}", &file[..file.len() - document.body.len()]),
            format!("{FENCE}{end}{}", document.body),
        ),
    };
    let candidates = spellings(&document, key, entry.as_ref(), &value).into_iter();
    let edited = candidates.map(|lines| format!("{before}{}{end}{after}", lines.replace('\n', end)));
    let keeps_the_rest =
        |new: &Document<'_>| new.body == document.body && document.values.keys().all(|key| new.has(key));
    let mut edited = edited.filter(|text| {
        Some(Document::parse(text)).is_some_and(|new| is_wanted(&new) && keeps_the_rest(&new))
    });
    edited.next().ok_or_else(|| match document.fault {
        Some(fault) => format!("{fault}; mend that first"),
        None => format!("{key} cannot be set without a change to other lines; edit the whole text"),
    })
}

/// The entry's lines, best first. Whoever takes one has to check how it reads.
fn spellings(document: &Document<'_>, key: &str, entry: Option<&Entry<'_>>, value: &str) -> Vec<String> {
    let lead =
        entry.map_or(format!("{key}:"), |entry| document.file[entry.span.start..entry.value].to_owned());
    let mut old = entry.map_or("", |entry| &document.file[entry.value..entry.span.end]).lines();
    let (first, second) =
        (old.next().unwrap_or_default().trim_end(), old.find(|line| !line.trim().is_empty()));
    let typed = without_comment(first);
    // Where the frontmatter is read leniently, a # is a part of the value. Only in prose was that meant.
    let is_comment =
        document.text(key) != Some(first.trim()) || !TEXTS.contains(&key) && !value.contains('#');
    let (comment, typed) = (if is_comment { &first[typed.len()..] } else { "" }, typed.trim());
    let indent = second.map_or("  ", |line| &line[..line.len() - line.trim_start().len()]);

    let mut forms = Vec::<(String, String)>::new();
    let list = || items(value).into_iter().map(list_item);
    let is_list =
        document.values.get(key).map_or(key == "skills", Value::is_sequence) && LISTS.contains(&key);
    if is_list && typed.starts_with('[') {
        forms.push((format!(" [{}]", Vec::from_iter(list()).join(", ")), String::new()));
    }
    if let Some(entry) = entry.filter(|_| is_list && typed.is_empty()) {
        forms.push((String::new(), amended_list(&document.file[entry.value..entry.span.end], value, indent)));
    }
    if is_list {
        forms.push((String::new(), list().map(|item| format!("\n{indent}- {item}")).collect()));
    }
    if opens_block(typed) || value.contains('\n') && !typed.starts_with('"') {
        let lines = value
            .lines()
            .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("\n{indent}{line}") });
        let lines = String::from_iter(lines);
        forms.extend(
            [typed, "|"]
                .into_iter()
                .filter(|mark| opens_block(mark))
                .map(|mark| (format!(" {mark}"), lines.clone())),
        );
    }
    let scalar = match typed.chars().next() {
        _ if value.contains(char::is_control) => None,
        Some('\'') => Some(format!("'{}'", value.replace('\'', "''"))),
        Some('"') => None,
        // Other readers than Claude Code should take it too.
        _ => Some(value.to_owned()).filter(|_| serde_yaml::from_str::<Value>(&format!("a: {value}")).is_ok()),
    };
    forms.extend(
        scalar.into_iter().chain([double_quoted(value)]).map(|scalar| (format!(" {scalar}"), String::new())),
    );

    let beside = forms.iter().map(|(line, rest)| format!("{lead}{line}{comment}{rest}"));
    let above = forms
        .iter()
        .filter(|_| !comment.is_empty())
        .map(|(line, rest)| format!("{}\n{lead}{line}{rest}", comment.trim()));
    beside.chain(above).collect()
}

/// The lines below its key. Comments stay, and so do the lines of the items that stay.
fn amended_list(old: &str, value: &str, indent: &str) -> String {
    let (mut wanted, mut lines) = (items(value).into_iter(), String::new());
    for line in old.lines().skip(1) {
        let item = line
            .trim_start()
            .strip_prefix('-')
            .map(|item| without_comment(item).trim().trim_matches(['"', '\'']));
        if let Some(item) = item {
            if !wanted.clone().any(|one| one == item) {
                continue;
            }
            lines.extend(
                wanted
                    .by_ref()
                    .take_while(|one| *one != item)
                    .map(|new| format!("\n{indent}- {}", list_item(new))),
            );
        }
        lines.extend(["\n", line]);
    }
    lines.extend(wanted.map(|new| format!("\n{indent}- {}", list_item(new))));
    lines
}

fn list_item(item: &str) -> String {
    if is_word(item) { item.to_owned() } else { double_quoted(item) }
}

fn is_word(item: &str) -> bool {
    item.starts_with(|c: char| c.is_ascii_alphabetic())
        && !item.contains(FENCE)
        && item.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        && serde_yaml::from_str::<Value>(item).is_ok_and(|value| value.is_string())
}

/// Three dashes would end the frontmatter, even between quotes.
fn double_quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        _ if c.is_control()
            || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') =>
        {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escape)).replace("--", "-\\x2d"))
}

/// Of a value on one line.
pub(super) fn without_comment(typed: &str) -> &str {
    let is_whole = |value: &str| {
        !value.trim_start().starts_with(['"', '\'']) || serde_yaml::from_str::<Value>(value).is_ok()
    };
    let mut ends =
        typed.match_indices('#').map(|(at, _)| &typed[..at]).filter(|value| value.ends_with([' ', '\t']));
    ends.find(|value| is_whole(value)).filter(|_| !typed.contains('\n')).map_or(typed, str::trim_end)
}

pub fn set_body(file: &str, body: &str) -> String {
    let old = Document::parse(file).body;
    let head = &file[..file.len() - old.len()];
    let joint = if head.ends_with(FENCE) && old.is_empty() { line_end(file) } else { "" };
    if body == old { file.to_owned() } else { format!("{head}{joint}{}", with_line_ends_of(file, body)) }
}

/// An editor adds bare line feeds to a file that has CRLF throughout.
pub fn with_line_ends_of(file: &str, text: &str) -> String {
    match line_end(file) {
        "\n" => text.to_owned(),
        end => text.replace(end, "\n").replace('\n', end),
    }
}

fn line_end(file: &str) -> &'static str {
    if file.contains('\n') && file.matches('\n').count() == file.matches("\r\n").count() {
        "\r\n"
    } else {
        "\n"
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[rustfmt::skip]
    const ENTRIES: [(&str, &[&str]); 7] = [
        ("name", &["name: a", "name: 'it''s'", "\"name\": \"a # b\"  # why"]),
        ("description", &["description: Use for: reviews", "description: >-\n  One\n\n  # two", "description: plain\n  goes on"]),
        ("model", &["model: opus # the best", "model:"]),
        ("tools", &["tools: *", "tools: [Read, \"Bash(a, b)\"]", "tools:\n- Read\n- Grep", "tools:\n\t- Read"]),
        ("argument-hint", &["argument-hint: [a] [b]", "argument-hint: [file]"]),
        ("hooks", &["hooks:\n  Stop:\n    - command: x # y"]),
        ("maxTurns", &["maxTurns: 5"]),
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn setting_a_field_changes_only_its_lines(
            picks in prop::array::uniform7(prop::option::of(0..4usize)),
            target in 0..7usize,
            value in prop::option::weighted(0.9, "[a-c :#'\"\\\\\\[\\]*>|é\n\t1-]{0,12}|true|[a-z]{1,5}(, [a-z]{1,5}){0,2}"),
            (mark, end, gap) in ("\u{feff}?", "\r?\n", "(# note\n|\n)?"),
        ) {
            let lines = |places: std::ops::Range<usize>| -> String {
                places.filter_map(|at| Some(format!("{}\n{gap}", ENTRIES[at].1[picks[at]? % ENTRIES[at].1.len()]))).collect()
            };
            let (before, after) = (format!("{mark}---\n{}", lines(0..target)), format!("{}---\nBody\n---\nmore", lines(target + 1..7)));
            let [before, own, after] = [before, lines(target..target + 1), after].map(|part| part.replace('\n', &end));
            let (file, key) = (format!("{before}{own}{after}"), ENTRIES[target].0);
            let old = Document::parse(&file);
            prop_assert_eq!(&old.fault, &None);
            for (key, same) in old.fields() {
                prop_assert_eq!(&set_field(&file, &key, Some(&same)).unwrap(), &file);
            }
            prop_assert_eq!(&set_body(&file, old.body), &file);

            let edited = set_field(&file, key, value.as_deref()).unwrap();
            let (new, wanted) = (Document::parse(&edited), value.as_deref().map(str::trim));
            prop_assert!(new.shown(key).as_deref() == wanted || key == "tools" && items(&new.shown(key).unwrap()) == items(wanted.unwrap()), "{edited}");
            let fence = before.len() + after.find("---").unwrap();
            let (start, rest) = if own.is_empty() { file.split_at(fence) } else { (&*before, &*after) };
            prop_assert!(edited.starts_with(start) && edited.ends_with(rest), "{edited}");
            prop_assert!(line_end(&edited) == end && (value.is_none() || !own.contains("# why") || edited.contains("# why")), "{edited}");
        }
    }

    #[test]
    fn a_field_keeps_its_style_and_its_comment() {
        for (old, key, value, new) in [
            ("model: opus  # best", "model", "haiku", "model: haiku  # best"),
            ("a: b: c\nmodel: opus # best", "model", "haiku", "a: b: c\n# best\nmodel: haiku"),
            ("name: 'a'", "name", "it's", "name: 'it''s'"),
            ("name: a", "name", "12", "name: \"12\""),
            ("maxTurns: 5", "maxTurns", "7", "maxTurns: 7"),
            ("tools: [Read]", "tools", "Read, Bash(a, b)", "tools: [Read, \"Bash(a, b)\"]"),
            ("tools:\n    - Read", "tools", "Grep,Edit", "tools:\n    - Grep\n    - Edit"),
            (
                "tools:\n- A # a\n# mid\n- 'B'\n- C",
                "tools",
                "A, N, B, D",
                "tools:\n- A # a\n# mid\n- N\n- 'B'\n- D",
            ),
            ("description: >\n  Old", "description", "New", "description: >\n  New"),
            ("description: \"open", "description", "a: b --- c", "description: \"a: b -\\x2d- c\""),
        ] {
            assert_eq!(
                set_field(&format!("---\n{old}\n---\n"), key, Some(value)).unwrap(),
                format!("---\n{new}\n---\n")
            );
        }
        assert_eq!(
            set_field("\u{feff}Body\r\n", "a", Some("b")).unwrap(),
            "\u{feff}---\r\na: b\r\n---\r\nBody\r\n"
        );
    }
}
