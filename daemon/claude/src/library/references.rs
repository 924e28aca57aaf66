//! What uses what. A text is read once, and each of its words looked up, so the cost grows with the
//! length of all texts, and not with the square of their number.

use std::collections::{BTreeSet, HashMap};

use bullpen_dbus::library::Link;

use super::{Item, Kind};
use crate::definitions::BUILT_IN;
use crate::frontmatter::{Document, items};

const SUBAGENT: &str = "subagent_type";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reference {
    /// `agent`, `skills`, `subagent_type` or `step`, which have to lead somewhere; or `command` or `mention`.
    how: Link,
    kind: Option<Kind>,
    name: String,
}

/// Between two places in the list of items.
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub how: Link,
}

impl Reference {
    pub fn new(how: Link, kind: Kind, name: &str) -> Self {
        Self { how, kind: Some(kind), name: name.to_owned() }
    }
}

/// The surest first.
pub(super) fn of(document: &Document<'_>, mentions: bool) -> Vec<Reference> {
    let skills = document.shown("skills").unwrap_or_default();
    let skills = items(&skills)
        .into_iter()
        .flat_map(str::split_whitespace)
        .map(|name| Reference::new(Link::Skills, Kind::Skill, name));
    let mut all = Vec::from_iter(
        document
            .text("agent")
            .map(|name| Reference::new(Link::Agent, Kind::Agent, name))
            .into_iter()
            .chain(skills),
    );
    all.extend(
        document
            .body
            .split(SUBAGENT)
            .skip(1)
            .filter_map(assigned)
            .map(|name| Reference::new(Link::SubagentType, Kind::Agent, name)),
    );
    if mentions {
        all.extend(
            BTreeSet::from_iter(mentioned(document.body)).into_iter().map(|(how, kind, name)| Reference {
                how,
                kind,
                name: name.to_owned(),
            }),
        );
    }
    all
}

fn is_in_name(c: char) -> bool {
    matches!(c, '-' | '_' | ':') || c.is_alphanumeric()
}

/// The name in `: "name"` or `=name`.
fn assigned(rest: &str) -> Option<&str> {
    let marks = [' ', '"', '\'', '`', '*'];
    let value = rest.trim_start_matches(marks).strip_prefix([':', '='])?.trim_start_matches(' ');
    let name = match value.chars().next().filter(|quote| "\"'`".contains(*quote)) {
        Some(quote) => value[1..].split(quote).next()?,
        None => value.split(|c| !is_in_name(c)).next()?,
    };
    (name.starts_with(char::is_alphanumeric) && name.chars().all(|c| is_in_name(c) || c == ' '))
        .then_some(name)
}

/// A plain word such as "review" is a name only if it is marked as one.
fn mentioned(body: &str) -> impl Iterator<Item = (Link, Option<Kind>, &str)> {
    body.split(|c| !is_in_name(c)).filter(|word| !word.is_empty()).filter_map(move |word| {
        let start = word.as_ptr().addr() - body.as_ptr().addr();
        let (before, after, name) =
            (&body[..start], &body[start + word.len()..], word.trim_matches([':', '-']));
        if let Some(earlier) = before.strip_suffix('/') {
            let is_path = earlier.ends_with(|c| is_in_name(c) || "./~".contains(c)) || after.starts_with('/');
            return (!is_path).then_some((Link::Command, Some(Kind::Skill), name));
        }
        let is_labelled =
            [" agent", " subagent", " skill", " command"].iter().any(|label| after.starts_with(label));
        let is_marked = before.ends_with(['`', '@', '*']) || is_labelled || name.contains(['-', '_', ':']);
        is_marked.then_some((
            Link::Mention,
            None,
            name.strip_prefix("agent-").filter(|_| before.ends_with('@')).unwrap_or(name),
        ))
    })
}

/// Of those that load. A skill answers to its folder's name too.
fn by_name(items: &[Item]) -> HashMap<(Kind, String), usize> {
    let loading = || items.iter().enumerate().filter(|(_, item)| item.fault.is_none());
    let aliases = loading()
        .filter(|(_, item)| item.found.kind == Kind::Skill)
        .map(|(place, item)| ((Kind::Skill, item.found.name.clone()), place));
    aliases
        .chain(loading().map(|(place, item)| ((item.found.kind.names(), item.name.clone()), place)))
        .collect()
}

/// Inside a plugin, its own go without its name too.
fn target(names: &HashMap<(Kind, String), usize>, from: &Item, reference: &Reference) -> Option<usize> {
    let plugin =
        from.found.prefix.split_inclusive(':').next().map(|plugin| format!("{plugin}{}", reference.name));
    let kinds =
        [Kind::Agent, Kind::Skill].into_iter().filter(|kind| reference.kind.is_none_or(|own| own == *kind));
    kinds
        .flat_map(|kind| plugin.iter().chain([&reference.name]).map(move |name| (kind, name.clone())))
        .find_map(|key| names.get(&key).copied())
}

/// At most one from each to each other.
pub fn edges(items: &[Item]) -> Vec<Edge> {
    let (names, mut edges) = (by_name(items), Vec::new());
    for (from, item) in items.iter().enumerate() {
        let mut reached = BTreeSet::from([from]);
        let found = item
            .references
            .iter()
            .filter_map(|reference| Some((target(&names, item, reference)?, reference.how)));
        edges.extend(found.filter(|(to, _)| reached.insert(*to)).map(|(to, how)| Edge { from, to, how }));
    }
    edges
}

pub(super) fn dangling(items: &[Item]) -> BTreeSet<(usize, String)> {
    let (names, mut warnings) = (by_name(items), BTreeSet::new());
    for (place, item) in items.iter().enumerate() {
        for reference @ Reference { kind, name, .. } in
            item.references.iter().filter(|one| !matches!(one.how, Link::Command | Link::Mention))
        {
            let is_built_in = *kind == Some(Kind::Agent) && BUILT_IN.iter().any(|(own, ..)| own == name);
            if !is_built_in && target(&names, item, reference).is_none() {
                warnings.insert((
                    place,
                    format!("the {} {name:?} is missing or does not load", kind.map_or("", Kind::as_str)),
                ));
            }
        }
    }
    warnings
}
