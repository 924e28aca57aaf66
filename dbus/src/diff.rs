//! The model of a diff, for the daemon and every client: hunks, lines, and the words that changed.

use std::collections::HashMap;
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

/// Comparing the words of longer lines would take longer than drawing them.
const MOST_COMPARED_BYTES: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Context,
    Added,
    Removed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub kind: LineKind,
    /// Its number on each side, from 1. On a side that lacks it, the number of the line that follows.
    pub old: u32,
    pub new: u32,
    /// Without its line end.
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    /// The numbers of its lines on each side, from 1.
    pub old: Range<u32>,
    pub new: Range<u32>,
    pub lines: Vec<Line>,
}

/// The hunks of each file of a patch, by the old and the new id on its `index` line.
pub fn files(patch: &str) -> HashMap<(&str, &str), Vec<Hunk>> {
    let sections = patch.split("\ndiff --git ").filter_map(|section| {
        let ids = section.split_once("\nindex ")?.1.split([' ', '\n']).next()?;
        Some((ids.split_once("..")?, hunks(section)))
    });
    let mut files = HashMap::<_, Vec<Hunk>>::new();
    // An agent's own edits have a section each.
    sections.for_each(|(ids, hunks)| files.entry(ids).or_default().extend(hunks));
    files
}

/// The hunks of a patch of one file.
pub fn hunks(patch: &str) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();
    for text in patch.split('\n') {
        if let Some((old, new)) = header(text) {
            hunks.push(Hunk { old: old..old, new: new..new, lines: Vec::new() });
            continue;
        }
        let kind = match text.as_bytes().first() {
            Some(b' ') => LineKind::Context,
            Some(b'+') => LineKind::Added,
            Some(b'-') => LineKind::Removed,
            _ => continue,
        };
        let Some(Hunk { old, new, lines }) = hunks.last_mut() else { continue };
        lines.push(Line {
            kind,
            old: old.end,
            new: new.end,
            text: text[1..].trim_end_matches('\r').to_owned(),
        });
        old.end += u32::from(kind != LineKind::Added);
        new.end += u32::from(kind != LineKind::Removed);
    }
    hunks
}

/// Where a hunk starts on each side. Git numbers an empty side by the line before it.
fn header(line: &str) -> Option<(u32, u32)> {
    let (old, new) = line.strip_prefix("@@ -")?.split_once(" @@")?.0.split_once(" +")?;
    let start = |side: &str| {
        let (start, count) = side.split_once(',').unwrap_or((side, "1"));
        Some(start.parse::<u32>().ok()? + u32::from(count == "0"))
    };
    start(old).zip(start(new))
}

/// Where an old line is on the new side. For a line that is gone, the error has the line that took its place.
pub fn follow(hunks: &[Hunk], line: u32) -> Result<u32, u32> {
    let Some(hunk) = hunks.iter().rfind(|hunk| hunk.old.start <= line) else { return Ok(line) };
    match hunk.lines.iter().find(|one| one.old == line && one.kind != LineKind::Added) {
        None => Ok(line - hunk.old.end + hunk.new.end),
        Some(kept) if kept.kind == LineKind::Context => Ok(kept.new),
        Some(removed) => Err(removed.new),
    }
}

impl Hunk {
    /// The places of its lines, side by side. A removed line faces the added line that stands where it stood.
    pub fn pairs(&self) -> Vec<(Option<usize>, Option<usize>)> {
        let (mut pairs, mut next) = (Vec::new(), 0);
        let run = |from: usize, kind| {
            from..from + self.lines[from..].iter().take_while(|line| line.kind == kind).count()
        };
        while let Some(line) = self.lines.get(next) {
            if line.kind == LineKind::Context {
                pairs.push((Some(next), Some(next)));
                next += 1;
                continue;
            }
            let mut removed = run(next, LineKind::Removed);
            let mut added = run(removed.end, LineKind::Added);
            next = added.end;
            pairs.extend((0..removed.len().max(added.len())).map(|_| (removed.next(), added.next())));
        }
        pairs
    }
}

/// The bytes that differ in each of two lines. Lines that have little in common get no marks.
pub fn changed_words(old: &str, new: &str) -> [Vec<Range<usize>>; 2] {
    let mut marks = [Vec::new(), Vec::new()];
    if old.len().max(new.len()) > MOST_COMPARED_BYTES {
        return marks;
    }
    let sides = [words(old), words(new)];
    let mut same = 0;
    for step in capture_diff_slices(Algorithm::Myers, &sides[0], &sides[1]) {
        let (tag, in_old, in_new) = step.as_tag_tuple();
        if tag == DiffTag::Equal {
            same += sides[0][in_old].iter().map(|word| word.trim().len()).sum::<usize>();
            continue;
        }
        for ((marks, words), span) in marks.iter_mut().zip(&sides).zip([in_old, in_new]) {
            let offset = |count: usize| words[..count].iter().map(|word| word.len()).sum();
            marks.extend((!span.is_empty()).then(|| offset(span.start)..offset(span.end)));
        }
    }
    if same * 3 < old.trim().len().min(new.trim().len()) { Default::default() } else { marks }
}

/// Each name or number, and each other character by itself.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let name = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
        let (word, rest) = text.split_at(name.max(first.len_utf8()));
        words.push(word);
        text = rest;
    }
    words
}

#[cfg(test)]
mod tests {
    use similar::TextDiff;

    use super::*;

    #[test]
    fn every_line_that_survives_an_edit_is_followed_to_where_it_is() {
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let old = Vec::from_iter((1..=random.u32(1..30)).map(|number| format!("--{number}\n")));
            let mut new = Vec::new();
            for line in &old {
                new.extend((random.u8(..5) == 0).then(|| format!("++{line}")));
                new.extend((random.u8(..5) > 0).then(|| line.clone()));
            }
            let (before, after) = (old.concat(), new.concat());
            let diff = TextDiff::from_lines(&before, &after);
            let hunks = hunks(&diff.unified_diff().context_radius(random.usize(1..4)).to_string());
            for (number, line) in (1..).zip(&old) {
                let place = new.iter().position(|one| one == line).map(|place| place as u32 + 1);
                assert_eq!(follow(&hunks, number).ok(), place, "seed {seed}, line {number}");
            }
            for hunk in &hunks {
                let pairs = hunk.pairs();
                assert_eq!(pairs.iter().filter(|(old, _)| old.is_some()).count(), hunk.old.len());
                assert_eq!(pairs.iter().filter(|(_, new)| new.is_some()).count(), hunk.new.len());
            }
        }
    }

    #[test]
    fn only_the_words_that_differ_are_marked() {
        let (old, new) = ("let é = load(id);", "let é = store(id, 2);");
        let [removed, added] = changed_words(old, new);
        assert_eq!(Vec::from_iter(removed.into_iter().map(|span| &old[span])), ["load"]);
        assert_eq!(Vec::from_iter(added.into_iter().map(|span| &new[span])), ["store", ", 2"]);
        assert!(changed_words("return total;", "for each in all {").iter().all(Vec::is_empty));
    }
}
