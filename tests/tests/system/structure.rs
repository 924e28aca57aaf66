//! The shape of the code is as `docs/architecture.md` says. The compiler keeps crates from forming a cycle, and
//! these tests do the same for modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use bullpen_tests::checkout;

use crate::manual::files_under;

/// Each name, with those that it uses.
type Graph = BTreeMap<String, BTreeSet<String>>;

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// A module is a file or a folder.
fn sources(module: &Path) -> Vec<PathBuf> {
    if module.is_dir() { files_under(module.to_owned(), "rs") } else { vec![module.to_owned()] }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap().to_str().unwrap().to_owned()
}

/// The first name of each path that goes on from `prefix`: `a` and `c` in `prefix::{a::b, c}`.
fn names_after(prefix: &str, source: &str) -> BTreeSet<String> {
    let code: String = source.lines().map(|line| line.split("//").next().unwrap().to_owned() + " ").collect();
    let first =
        |text: &str| text.trim().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap().to_owned();
    let mut names = BTreeSet::new();
    for (start, _) in code.match_indices(prefix).filter(|(start, _)| !code[..*start].ends_with("::")) {
        let (rest, mut depth) = (&code[start + prefix.len()..], 0);
        names.insert(first(rest));
        for (place, character) in rest.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (..=0, _) => break,
                (1, '{' | ',') => drop(names.insert(first(&rest[place + 1..]))),
                _ => {}
            }
        }
    }
    names
}

/// The modules in `folder`, whose own path is `prefix`. A folder's files count as one module.
fn modules(folder: &str, prefix: &str) -> Graph {
    let folder = checkout().join(folder);
    let all = Vec::from_iter(
        entries(&folder).into_iter().filter(|path| !["main", "mod", "bin"].contains(&&*stem(path))),
    );
    let known = BTreeSet::from_iter(all.iter().map(|path| stem(path)));
    let mut graph = Graph::new();
    for module in &all {
        for file in sources(module) {
            let source = fs::read_to_string(&file).unwrap();
            let depth =
                file.strip_prefix(&folder).unwrap().iter().count() - usize::from(file.ends_with("mod.rs"));
            let used = &names_after(prefix, &source) | &names_after(&"super::".repeat(depth), &source);
            let others = used.into_iter().filter(|name| known.contains(name) && *name != stem(module));
            graph.entry(stem(module)).or_default().extend(others);
        }
    }
    graph
}

/// Each name, with all that it uses by way of any others too.
fn closure(mut graph: Graph) -> Graph {
    for middle in Vec::from_iter(graph.keys().cloned()) {
        let further = graph[&middle].clone();
        graph
            .values_mut()
            .filter(|used| used.contains(&middle))
            .for_each(|used| used.extend(further.clone()));
    }
    graph.retain(|_, used| !used.is_empty());
    graph
}

/// The uses that are part of a cycle.
fn cycles(graph: &Graph) -> Vec<String> {
    let reached = closure(graph.clone());
    let uses = graph.iter().flat_map(|(from, used)| used.iter().map(move |to| (from, to)));
    let circular = uses.filter(|(from, to)| reached.get(*to).is_some_and(|further| further.contains(*from)));
    circular.map(|(from, to)| format!("{from} uses {to}")).collect()
}

#[test]
fn no_modules_of_the_server_or_of_the_studio_form_a_cycle() {
    for (folder, prefix, [upper, lower]) in [
        ("daemon/server/src", "crate::", ["bus", "live_state"]),
        ("client/office/src/widgets/studio", "crate::widgets::studio::", ["editor", "fields"]),
    ] {
        let mut graph = modules(folder, prefix);
        assert_eq!(cycles(&graph), [""; 0], "in {folder}");

        // One use against the direction is found.
        graph.get_mut(lower).unwrap().insert(upper.to_owned());
        assert!(cycles(&graph).contains(&format!("{upper} uses {lower}")));
    }
}

#[test]
fn a_use_is_found_however_it_is_written() {
    let source = "use crate::a::B;\nuse crate::{c::{self, D},\n e};\nfn f() { crate::g::h() } // crate::i";
    assert_eq!(Vec::from_iter(names_after("crate::", source)), ["", "a", "c", "e", "g"]);
}

#[test]
fn of_the_server_only_main_knows_claude_code() {
    let mut files = sources(&checkout().join("daemon/server/src"));
    files.retain(|file| fs::read_to_string(file).unwrap().contains("bullpen_claude"));
    assert_eq!(Vec::from_iter(files.iter().map(|file| stem(file))), ["main"]);
}

#[test]
fn the_diagram_of_the_crates_is_true() {
    let folders =
        ["daemon", "client", "dbus"].into_iter().flat_map(|folder| entries(&checkout().join(folder)));
    let mut real = Graph::new();
    for folder in folders.chain([checkout().join("dbus")]) {
        if let Ok(manifest) = fs::read_to_string(folder.join("Cargo.toml")) {
            let used =
                manifest.lines().filter_map(|line| line.strip_prefix("bullpen-")?.split(['.', ' ']).next());
            real.insert(stem(&folder), used.map(str::to_owned).collect());
        }
    }
    let (page, mut drawn) =
        (fs::read_to_string(checkout().join("docs/architecture.md")).unwrap(), Graph::new());
    for (users, used) in page.lines().filter_map(|line| line.trim().split_once(" --> ")) {
        for user in users.split(" & ") {
            drawn.entry(user.to_owned()).or_default().extend(used.split(" & ").map(str::to_owned));
        }
    }
    assert_eq!(closure(drawn), closure(real));
}
