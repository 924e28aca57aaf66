//! The manual says what is so.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use bullpen_dbus::BUS_NAME;
use bullpen_tests::{Interface, Member, checkout, interfaces};

const REFERENCE_HEAD: &str = "# D-Bus reference

Made from `dbus/interfaces/*.xml`, by `BULLPEN_TEST_UPDATE=1 cargo test bus_reference`. [D-Bus](dbus.md) tells how the
objects are served. Each interface's name starts with `org.bullpen.Office1`. A process inside a session may call only the
methods that are marked with ◦.

";

fn section(Interface { name, about, members }: &Interface) -> Result<String, std::fmt::Error> {
    let escaped = |text: &str| text.replace('<', "&lt;").replace('*', "\\*").replace('|', "\\|");
    let list = |arguments: &[(String, String)]| {
        Vec::from_iter(arguments.iter().map(|(name, kind)| format!("{kind} {name}").trim().to_owned()))
            .join(", ")
    };
    let mut text = format!("\n## {}\n\n{}\n", &name[BUS_NAME.len() + 1..], escaped(about));
    for heading in ["Method", "Signal", "Property"] {
        let mut of_kind = members.iter().filter(|member| member.kind == heading.to_lowercase()).peekable();
        if of_kind.peek().is_some() {
            write!(text, "\n| {heading} | Notes |\n|---|---|\n")?;
        }
        for Member { name, about, inputs, outputs, is_for_agents, .. } in of_kind {
            let shape = match heading {
                "Property" => format!("{} {name}", list(outputs)),
                "Signal" => format!("{name}({})", list(outputs)),
                _ if outputs.is_empty() => format!("{name}({})", list(inputs)),
                _ => format!("{name}({}) → {}", list(inputs), list(outputs)),
            };
            writeln!(
                text,
                "| `{shape}`{} | {} |",
                if *is_for_agents { " ◦" } else { "" },
                Vec::from_iter(escaped(about).split_whitespace()).join(" ")
            )?;
        }
    }
    Ok(text)
}

#[test]
fn the_bus_reference_is_made_from_the_xml() {
    let all = interfaces();
    let link = |one: &Interface| {
        let name = &one.name[BUS_NAME.len() + 1..];
        format!("[{name}](#{})", name.to_lowercase())
    };
    let sections = String::from_iter(all.iter().map(|one| section(one).unwrap()));
    let made = format!("{REFERENCE_HEAD}{}\n{sections}", Vec::from_iter(all.iter().map(link)).join(" ·\n"));
    let page = checkout().join("docs/dbus-reference.md");
    if std::env::var_os("BULLPEN_TEST_UPDATE").is_some() {
        fs::write(&page, &made).unwrap();
    }
    assert!(
        fs::read_to_string(page).unwrap() == made,
        "it is out of date; its first lines say how to make it"
    );
}

pub fn files_under(folder: PathBuf, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| match path.is_dir() {
        true => files_under(path, extension),
        false => Vec::from_iter(path.extension().is_some_and(|own| own == extension).then_some(path)),
    };
    entries.flat_map(within).collect()
}

#[test]
fn each_promise_names_tests_that_exist() {
    let sources =
        ["tests/tests", "daemon", "client"].map(|folder| files_under(checkout().join(folder), "rs"));
    let code = String::from_iter(sources.concat().iter().map(|file| fs::read_to_string(file).unwrap()));
    let page = fs::read_to_string(checkout().join("docs/promises.md")).unwrap();
    let rows = page.lines().filter(|line| line.starts_with("| ") && !line.starts_with("| Promise"));
    let named = Vec::from_iter(
        rows.map(|row| Vec::from_iter(row.rsplit('|').nth(1).unwrap().split('`').skip(1).step_by(2))),
    );
    assert!(named.len() > 20 && named.iter().all(|tests| !tests.is_empty()));
    for test in named.concat() {
        assert!(code.contains(&format!("fn {test}(")), "there is no test {test}");
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let pages = [files_under(checkout().join("docs"), "md"), vec![checkout().join("README.md")]].concat();
    for page in pages {
        let text = fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
            .filter(|link| !link.contains("://"))
        {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            assert!(target.exists() && (wanted.is_empty() || has_heading()), "{}: {link}", page.display());
        }
    }
}
