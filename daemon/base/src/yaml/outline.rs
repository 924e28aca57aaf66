//! A YAML text as a tree in which each key and each item has its line.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

pub enum Node {
    Null,
    Text(String),
    /// A number or a boolean.
    Scalar(serde_json::Value),
    /// Each item has its place for a key.
    List(Vec<Entry>),
    Map(Vec<Entry>),
}

pub struct Entry {
    pub line: u32,
    pub key: String,
    pub value: Node,
}

impl Entry {
    /// The whole text, which has no key.
    pub fn top(node: Spanned<Node>) -> Self {
        Self { line: node.referenced.line() as u32, key: String::new(), value: node.value }
    }
}

impl Node {
    fn entries(&self) -> &[Entry] {
        match self {
            Self::List(entries) | Self::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The line of the last step of `path` that is there, or 0.
    pub fn line_of(&self, path: &[&str]) -> u32 {
        let (mut node, mut line) = (self, 0);
        for step in path {
            let Some(entry) = node.entries().iter().find(|entry| entry.key == *step) else { break };
            (node, line) = (&entry.value, entry.line);
        }
        line
    }

    pub fn lines_of_empty_keys(&self) -> BTreeSet<u32> {
        let mut lines = BTreeSet::new();
        for entry in self.entries() {
            if matches!(entry.value, Self::Null) {
                lines.insert(entry.line);
            }
            lines.append(&mut entry.value.lines_of_empty_keys());
        }
        lines
    }

    /// YAML takes a word processor's quotes for a part of the key or the value.
    pub fn line_in_curly_quotes(&self) -> Option<u32> {
        self.entries().iter().find_map(|entry| match &entry.value {
            _ if is_in_curly_quotes(&entry.key) => Some(entry.line),
            Self::Text(text) if is_in_curly_quotes(text) => Some(entry.line),
            inner => inner.line_in_curly_quotes(),
        })
    }
}

fn is_in_curly_quotes(text: &str) -> bool {
    let inside = text.strip_prefix(['“', '‘', '„']).and_then(|rest| rest.strip_suffix(['”', '’', '“']));
    inside.is_some_and(|inside| !inside.contains(['“', '”', '\n']))
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Scalar(value.into()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Scalar(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Scalar(value.into()))
    }

    fn visit_i128<E>(self, value: i128) -> Result<Node, E> {
        Ok(Node::Scalar((value as f64).into()))
    }

    fn visit_u128<E>(self, value: u128) -> Result<Node, E> {
        Ok(Node::Scalar((value as f64).into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Scalar(value.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Node, A::Error> {
        let mut entries = Vec::new();
        while let Some(item) = list.next_element::<Spanned<Node>>()? {
            let line = item.referenced.line() as u32;
            entries.push(Entry { line, key: entries.len().to_string(), value: item.value });
        }
        Ok(Node::List(entries))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry::<Spanned<String>, Node>()? {
            entries.push(Entry { line: key.referenced.line() as u32, key: key.value, value });
        }
        Ok(Node::Map(entries))
    }
}
