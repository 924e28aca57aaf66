//! The checked-in XML of the bus, with its comments.

use std::fs;

use roxmltree::{Document, Node, ParsingOptions};

use crate::checkout;

pub struct Interface {
    pub name: String,
    pub about: String,
    pub members: Vec<Member>,
}

pub struct Member {
    /// `method`, `signal` or `property`.
    pub kind: String,
    pub name: String,
    pub about: String,
    pub is_for_agents: bool,
    /// Each a name and a type. A property has one output, with no name.
    pub inputs: Vec<(String, String)>,
    pub outputs: Vec<(String, String)>,
}

/// In the order of their names.
pub fn interfaces() -> Vec<Interface> {
    let files = fs::read_dir(checkout().join("dbus/interfaces")).unwrap();
    let mut all = Vec::from_iter(files.map(|file| {
        let xml = fs::read_to_string(file.unwrap().path()).unwrap();
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(&xml, options).unwrap();
        let interface = document.root_element().first_element_child().unwrap();
        let members = interface.children().filter(Node::is_element).map(member).collect();
        Interface { name: attribute(interface, "name"), about: comment_on(interface), members }
    }));
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

fn member(node: Node<'_, '_>) -> Member {
    let arguments = |is_input: bool| {
        let all = node.children().filter(|child| child.has_tag_name("arg"));
        let wanted = all.filter(|argument| (attribute(*argument, "direction") == "in") == is_input);
        Vec::from_iter(wanted.map(|argument| (attribute(argument, "name"), attribute(argument, "type"))))
    };
    Member {
        kind: node.tag_name().name().to_owned(),
        name: attribute(node, "name"),
        about: comment_on(node),
        is_for_agents: node.children().any(|child| child.attribute("name") == Some("org.bullpen.ForAgents")),
        inputs: arguments(true),
        outputs: node
            .attribute("type")
            .map_or_else(|| arguments(false), |own| vec![(String::new(), own.to_owned())]),
    }
}

fn attribute(node: Node<'_, '_>, name: &str) -> String {
    node.attribute(name).unwrap_or_default().to_owned()
}

fn comment_on(node: Node<'_, '_>) -> String {
    let before = node.prev_siblings().skip(1).find(|sibling| !sibling.is_text());
    let comment = before.filter(Node::is_comment).and_then(|comment| comment.text()).unwrap_or_default();
    Vec::from_iter(comment.trim().lines().map(str::trim)).join("\n")
}
