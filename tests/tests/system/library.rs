//! Definitions and settings: which load, and the care in changing them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use bullpen_tests::{Model, World, assert_fits};
use serde_json::{Value, json};

pub fn definition(name: &str, description: &str) -> String {
    format!("---\nname: {name}\ndescription: {description}\n---\nYou are {name}.\n")
}

#[track_caller]
pub fn library(world: &World, words: &[&str]) -> String {
    world.run(&[&["bullpen", "library"], words].concat()).trim_end().to_owned()
}

#[track_caller]
pub fn refused(world: &World, words: &[&str], reason: &str) {
    let message = world.refused(&[&["bullpen", "library"], words].concat());
    assert!(message.contains(reason), "{message}");
}

#[track_caller]
pub fn text(world: &World, file: &str) -> String {
    fs::read_to_string(world.path(file)).unwrap()
}

/// The description of each agent and `/command` that the real Claude Code has in `~/project`.
fn loaded_by_claude_code(world: &World) -> BTreeMap<String, String> {
    let command = r#""$BULLPEN_CLAUDE" -p --verbose --input-format stream-json --output-format stream-json"#;
    let request = json!({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}});
    let output = world.output(&["sh", "-c", command], format!("{request}\n").as_bytes());
    let mut lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    let answer =
        lines.find(|line| line["type"] == "control_response").unwrap_or_else(|| panic!("{output:?}"));
    let answer = &answer["response"]["response"];
    let entries = |key: &str, mark: &'static str| {
        answer[key].as_array().unwrap().iter().map(move |one| {
            let about = one["description"].as_str().unwrap();
            let about = about.trim_end_matches(" (user)").trim_end_matches(" (project)");
            (format!("{mark}{}", one["name"].as_str().unwrap()), about.to_owned())
        })
    };
    entries("agents", "").chain(entries("commands", "/")).collect()
}

/// That we list as loading just what Claude Code has beyond `its_own`, under the same names and descriptions.
#[track_caller]
fn assert_agrees(world: &World, its_own: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    let mut theirs = loaded_by_claude_code(world);
    theirs.retain(|name, _| !its_own.contains_key(name));
    let mut ours = BTreeMap::new();
    for one in world.json(&["library", "list"]).as_array().unwrap() {
        let [name, about] =
            ["name", "description"].map(|key| one[key].as_str().unwrap_or_default().to_owned());
        let name = if one["kind"] == "agent" { name } else { format!("/{name}") };
        if one["loads"] == true {
            assert_eq!(ours.insert(name, about), None, "{one} loads twice");
        } else {
            assert!(one["warnings"][0].is_string(), "{one} does not say why");
        }
    }
    let differs = |name: &&String| ours.get(*name) != theirs.get(*name);
    let differences = ours.keys().chain(theirs.keys()).filter(differs);
    let differences = BTreeMap::from_iter(differences.map(|name| (name, [ours.get(name), theirs.get(name)])));
    assert!(differences.is_empty(), "ours and theirs: {differences:?}");
    ours
}

/// With what Claude Code has by itself.
fn bare() -> (World, Model, BTreeMap<String, String>) {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    let its_own = loaded_by_claude_code(&world);
    (world, model, its_own)
}

#[test]
fn whatever_the_frontmatter_it_loads_as_in_claude_code() {
    let (world, _model, its_own) = bare();
    // `@` is the name. Each goes with whether it loads as an agent; a command or a skill always does.
    let texts = [
        ("---\nname: @\ndescription: Use for: reviews\n---\nBody", true),
        ("---\r\nname: @\r\ndescription: Windows\r\n---\r\nBody\r\n", true),
        ("\u{feff}---\nname: @\ndescription: Marked\n---\nBody", true),
        ("---\nname: @\ndescription: Tabs\nmetadata:\n\tkey: value\n---\nBody", true),
        ("---\nname: @\ndescription: Hints\nargument-hint: [a] [b]\n---\nBody", true),
        ("---\nname: @\ndescription: Hints\nargument-hint: [file] | --all\n---\nBody", true),
        ("---\nname: @\ndescription: Unknown\nflavour: mint\ncolor: mauve\nmodel: vast\n---\nBody", true),
        ("---\nname: @\ndescription: First\ndescription: Last\n---\nBody", true),
        ("---\nname: @\ndescription: issue #1\n---\nBody", true),
        ("---\nname: @\ndescription: Star\ntools: *\n---\nBody", true),
        ("---\nname: @\ndescription: Commas\ntools: Read, Grep Nope\n---\nBody", true),
        ("---\nname: @\ndescription: List\ntools:\n  - Read\n---\nBody", true),
        ("---\nname: @\ndescription: None\ntools:\n---\nBody", true),
        ("---\nname: @\ndescription: Rule\n---\nBody\n---\nname: other\n---\n", true),
        ("---\nname: @\ndescription: >-\n  Two\n  lines\n---\nBody", true),
        ("---\nname: @\ndescription: 'It''s'\n---\nBody", true),
        ("---\ndescription: Nameless\n---\nBody", false),
        ("---\nname: @\n---\n# A heading\nBody", false),
        ("No frontmatter\nat all", false),
        ("---\nname: @\ndescription: Unclosed\nBody", false),
        ("---\nname: @\ndescription: \"Open quote\n---\nBody", false),
        ("---\nname: @\ndescription: Goes\non unindented\n---\nBody", false),
        ("---\nname: @\ndescription: \"Quoted\" and more\n---\nBody", false),
        ("\n---\nname: @\ndescription: Late\n---\nBody", false),
    ];
    for (number, (text, _)) in texts.iter().enumerate() {
        for (kind, file) in [("a", "agents/@.md"), ("c", "commands/@.md"), ("s", "skills/@/SKILL.md")] {
            let name = format!("{kind}{number}");
            world.write(&format!(".claude/{}", file.replace('@', &name)), text.replace('@', &name));
        }
    }
    let loaded = assert_agrees(&world, &its_own);
    for (number, (text, loads)) in texts.into_iter().enumerate() {
        let found = ["a", "/c", "/s"].map(|kind| loaded.contains_key(&format!("{kind}{number}")));
        assert_eq!(found, [loads, true, true], "{text}");
    }
    for (kind, name, fields) in [
        ("agent", "a0", json!({"description": "Use for: reviews"})),
        ("command", "c4", json!({"argument-hint": "[a] [b]"})),
        ("skill", "s5", json!({"argument-hint": "[file] | --all"})),
        ("agent", "a9", json!({"tools": "*"})),
        ("agent", "a11", json!({"tools": "Read"})),
    ] {
        assert_fits(&world.json(&["library", "show", kind, name])["fields"], fields);
    }
    assert!(library(&world, &["list", "agent", "a12"]).contains("no tools at all"));
    assert!(library(&world, &["list", "agent", "a8"]).contains('#'));
}

#[test]
fn wherever_the_file_it_loads_as_in_claude_code() {
    let (world, _model, its_own) = bare();
    for (file, name) in [
        ("agents/file.md", "renamed"),
        ("agents/spaces.md", "with spaces"),
        ("agents/colon.md", "with:colon"),
        ("agents/x/y/nested.md", "nested"),
        ("agents/off.md.disabled", "off"),
        ("agents/both.md", "both"),
        ("commands/by-file.md", "not-this"),
        ("commands/x/y/deep.md", "deep"),
        ("commands/both.md", "both"),
        ("commands/beaten.md", "beaten"),
        ("commands/off.md.disabled", "off"),
        ("skills/folder/SKILL.md", "by-name"),
        ("skills/x/deeper/SKILL.md", "deeper"),
        ("skills/small/skill.md", "small"),
        ("skills/loose.md", "loose"),
        ("skills/twice/SKILL.md", "twice"),
    ] {
        world.write(&format!(".claude/{file}"), definition(name, "Yours"));
    }
    for name in ["agents/both.md", "commands/both.md", "skills/twice/SKILL.md", "skills/beaten/SKILL.md"] {
        let own = name.split(['/', '.']).nth(1).unwrap();
        world.write(&format!("project/.claude/{name}"), definition(own, "The project's"));
    }
    world.write("dotfiles/linked/SKILL.md", definition("linked", "Elsewhere"));
    world.write("dotfiles/command.md", "Elsewhere too");
    let links = ["agents/linked.md", "commands/linked-command.md", "skills/linked", "commands/twin.md"];
    for (link, target) in
        links.into_iter().zip(["linked/SKILL.md", "command.md", "linked", "linked/SKILL.md"])
    {
        symlink(world.path("dotfiles").join(target), world.path(".claude").join(link)).unwrap();
    }
    let loaded = assert_agrees(&world, &its_own);
    assert_eq!(
        Vec::from_iter(loaded.keys().cloned()).join(","),
        "/beaten,/both,/by-file,/by-name,/linked,/linked-command,/twice,/x:y:deep,both,linked,nested,renamed,with spaces"
    );
    assert_eq!(
        [&loaded["both"], &loaded["/both"], &loaded["/beaten"]],
        ["The project's", "Yours", "The project's"]
    );
    assert_eq!(library(&world, &["list", "both"]).matches("it is shadowed by").count(), 2);
}

#[test]
fn skills_that_ask_for_one_name_load_as_in_claude_code() {
    let (world, _model, its_own) = bare();
    for (file, name) in [
        (".claude/skills/chart-bars/SKILL.md", "chart"),
        (".claude/skills/chart-lines/SKILL.md", "chart"),
        ("project/.claude/skills/a-chart/SKILL.md", "chart"),
        (".claude/skills/atlas/SKILL.md", "maps"),
        ("project/.claude/skills/maps/SKILL.md", "maps"),
        (".claude/skills/send/SKILL.md", "ship"),
        ("project/.claude/commands/ship.md", "ship"),
        (".claude/skills/same/SKILL.md", "mine"),
        ("project/.claude/skills/same/SKILL.md", "theirs"),
    ] {
        world.write(file, definition(name, file));
    }
    let loaded = Vec::from_iter(assert_agrees(&world, &its_own).into_keys());
    assert_eq!(loaded.join(" "), "/a-chart /atlas /chart /chart-lines /maps /mine /send /ship");
}

#[test]
fn a_slip_is_warned_of_and_a_restore_that_could_mean_several_is_refused() {
    let world = World::default();
    world.write(".claude/agents/reviewer.md", definition("reviewer", "Reviews"));
    for (key, value, suggestion) in [("modle", "haiku", "model?"), ("tools", "Raed, Grep", "Read?")] {
        let output = world.output(&["bullpen", "library", "set", "agent", "reviewer", key, value], b"");
        let warnings = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && warnings.contains(&format!("did you mean {suggestion}")),
            "{output:?}"
        );
    }
    world.write(".claude/agents/other.md", definition("other", "Helps"));
    for name in ["reviewer", "other"] {
        library(&world, &["remove", "agent", name]);
    }
    let listed = world.json(&["library", "restore", "--list"]);
    let [latest, earlier] = [0, 1].map(|place| listed[place]["id"].as_str().unwrap());
    let shared = latest.chars().zip(earlier.chars()).take_while(|(a, b)| a == b).count();
    refused(&world, &["restore", &latest[..shared]], "give more of the id");
    assert_eq!(world.json(&["library", "list"]), json!([]));
    assert!(library(&world, &["restore", earlier]).contains("reviewer.md"));
}

#[test]
fn every_template_and_every_new_definition_loads() {
    let (world, _model, its_own) = bare();
    let templates = world.json(&["library", "templates"]);
    for template in templates.as_array().unwrap() {
        let [kind, name] = ["kind", "name"].map(|key| template[key].as_str().unwrap());
        library(&world, &["new", kind, &format!("my-{name}"), "--template", name]);
    }
    for kind in ["agent", "command", "skill"] {
        library(&world, &["new", kind, &format!("blank-{kind}"), "--project", "."]);
    }
    assert_eq!(assert_agrees(&world, &its_own).len(), 12 + 3);
    assert!(!library(&world, &["list"]).contains("! "));
}

#[test]
fn saving_changes_only_what_was_edited() {
    let world = World::default();
    let before = "\u{feff}---\r\n# Mine\r\nname: 'careful'\r\ndescription: Use for: reviews\r\nmodel: opus\r\n\
        flavour: mint\r\nhooks:\r\n  Stop:\r\n    - model: haiku\r\n---\r\nmodel: opus\r\n";
    world.write("dotfiles/careful.md", before);
    world.write(".claude/agents/.keep", "");
    let [real, link] = ["dotfiles/careful.md", ".claude/agents/careful.md"].map(|file| world.path(file));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, &link).unwrap();

    library(&world, &["set", "agent", "careful", "name", "careful"]);
    assert_eq!(text(&world, "dotfiles/careful.md"), before);
    library(&world, &["set", "agent", "careful", "model", "sonnet"]);
    assert_eq!(text(&world, "dotfiles/careful.md"), before.replacen("opus", "sonnet", 1));
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);

    let awkward = "- \"a\": #1\n--- hooks: x";
    library(&world, &["set", "agent", "careful", "description", awkward]);
    let shown = world.json(&["library", "show", "agent", "careful"]);
    assert_fits(&shown, json!({"loads": true, "fields": {"description": awkward, "flavour": "mint"}}));

    world.write("dotfiles/careful.md", definition("careful", "Changed outside"));
    world.expect_on_bus();
    let save = ["busctl", "--user", "call", bullpen_dbus::BUS_NAME, bullpen_dbus::ROOT_PATH];
    let arguments = [bullpen_dbus::LIBRARY_INTERFACE, "Save", "sss", link.to_str().unwrap()];
    let late =
        world.output(&[&save[..], &arguments, &[shown["version"].as_str().unwrap(), "Mine"]].concat(), b"");
    assert!(String::from_utf8_lossy(&late.stderr).contains("changed"), "{late:?}");
    assert_eq!(text(&world, "dotfiles/careful.md"), definition("careful", "Changed outside"));

    world.write("secret.md", "Not a definition");
    for path in ["secret.md", ".claude/agents/../../secret.md"] {
        let path = world.path(path);
        let read =
            [&save[..], &[bullpen_dbus::LIBRARY_INTERFACE, "Read", "s", path.to_str().unwrap()]].concat();
        assert!(!world.output(&read, b"").status.success());
    }
}

#[test]
fn a_skill_is_copied_renamed_deleted_and_restored_with_its_files() {
    let world = World::default();
    world.write(".claude/skills/pdf/SKILL.md", definition("pdf", "Reads them"));
    world.write(".claude/skills/pdf/scripts/split.py", "print()");
    for name in ["../out", "a/b", "/etc/x", ".hidden", "..", "", "a\nb"] {
        refused(&world, &["new", "skill", name], "is not a name");
        refused(&world, &["rename", "skill", "pdf", name], "is not a name");
    }
    refused(&world, &["new", "command", "a:..:..:b"], "is not a name");
    refused(&world, &["new", "skill", "pdf"], "already");
    library(&world, &["new", "skill", "twin", "--from", "pdf", "--project", "."]);
    assert_eq!(text(&world, "project/.claude/skills/twin/scripts/split.py"), "print()");
    library(&world, &["rename", "skill", "pdf", "papers"]);
    library(&world, &["remove", "skill", "papers"]);
    world.expect(&["library", "list"], json!([{"name": "twin", "scope": "project", "warnings": []}]));
    world.kill_daemon();
    library(&world, &["restore"]);
    assert_eq!(
        text(&world, ".claude/skills/papers/SKILL.md"),
        definition("pdf", "Reads them").replacen("pdf", "papers", 1)
    );
    assert_eq!(text(&world, ".claude/skills/papers/scripts/split.py"), "print()");

    library(&world, &["remove", "skill", "papers"]);
    library(&world, &["new", "skill", "papers"]);
    refused(&world, &["restore"], "is there again");
}

#[test]
fn the_graph_has_each_way_of_using_another_and_warns_of_those_that_lead_nowhere() {
    let world = World::default();
    let lead =
        "---\nname: team-lead\ndescription: d\nskills: house-style, gone\n---\nAsk test-writer, then /ship.";
    world.write(".claude/agents/lead.md", lead);
    world.write(".claude/agents/writer.md", definition("test-writer", "d"));
    world.write(".claude/skills/house-style/SKILL.md", "---\nagent: team-lead\n---\nSee /usr/bin.");
    world.write(".claude/commands/ship.md", "Call Agent with subagent_type: \"test-writer\".");
    let graph = world.json(&["library", "graph"]);
    let name = |place: &Value| graph["nodes"][place.as_u64().unwrap() as usize]["name"].as_str().unwrap();
    let edges = graph["edges"].as_array().unwrap().iter();
    let mut edges = Vec::from_iter(
        edges.map(|edge| [name(&edge["from"]), edge["how"].as_str().unwrap(), name(&edge["to"])].join(" ")),
    );
    edges.sort();
    assert_eq!(
        edges,
        [
            "house-style agent team-lead",
            "ship subagent_type test-writer",
            "team-lead command ship",
            "team-lead mention test-writer",
            "team-lead skills house-style"
        ]
    );
    assert_eq!(library(&world, &["graph"]).matches(" -> ").count(), 5);
    let warnings = world.json(&["library", "show", "agent", "team-lead"])["warnings"].take();
    assert!(
        warnings.as_array().unwrap().len() == 1 && warnings[0].as_str().unwrap().contains("gone"),
        "{warnings}"
    );
}

#[test]
fn settings_keep_their_layout_and_a_broken_file_is_left_alone() {
    let world = World::default();
    let before = "{\r\n\t\"zebra\": [1,2],\r\n\t\"model\": \"opus\",\r\n\t\"env\": { \"A\": \"1\" }\r\n}\r\n";
    world.write(".claude/settings.json", before);
    library(&world, &["set", "settings", "user", "model", "sonnet"]);
    library(&world, &["set", "settings", "user", "env.A", "2"]);
    assert_eq!(
        text(&world, ".claude/settings.json"),
        before.replace("opus", "sonnet").replace("\"1\"", "\"2\"")
    );

    library(&world, &["set", "settings", "local", "permissions.allow", r#"["Bash(npm test)"]"#]);
    let local: Value = serde_json::from_str(&text(&world, "project/.claude/settings.local.json")).unwrap();
    assert_eq!(local, json!({"permissions": {"allow": ["Bash(npm test)"]}}));

    refused(&world, &["set", "settings", "local", "permissions.deny", "Bash(rm *)"], "has to be a list");
    refused(&world, &["set", "settings", "local", "statusLine", "date"], "has to be an object");
    library(&world, &["new", "workflow", "plan"]);
    refused(&world, &["set", "workflow", "plan", "steps", "oops"], "not a workflow");

    let broken = "{\n  \"model\": \"opus\",\n}\n";
    world.write("project/.claude/settings.json", broken);
    refused(&world, &["set", "settings", "project", "model", "haiku"], "line 3");
    assert_eq!(text(&world, "project/.claude/settings.json"), broken);
    let spoiling = world.output(&["bullpen", "library", "edit", "settings", "local"], broken.as_bytes());
    assert!(!spoiling.status.success() && text(&world, "project/.claude/settings.local.json") != broken);
}

#[test]
fn an_overwrite_says_what_it_removed_and_can_be_restored_and_a_rule_can_be_added() {
    const FILE: &str = "project/.claude/settings.local.json";
    let world = World::default();
    let before = "{\n  \"permissions\": {\"allow\": [\"Bash(ls)\", \"Read\"]}\n}\n";
    world.write("dotfiles/local.json", before);
    std::fs::create_dir(world.path("project/.claude")).unwrap();
    std::os::unix::fs::symlink(world.path("dotfiles/local.json"), world.path(FILE)).unwrap();
    let set = |words: &[&str]| {
        library(&world, &[&["set", "settings", "local", "permissions.allow"], words].concat())
    };

    let printed = set(&[r#"["Read", "Bash(npm test)"]"#]);
    assert!(
        printed.contains("Removed from permissions.allow: Bash(ls)\n") && !printed.contains("Read"),
        "{printed}"
    );
    library(&world, &["set", "settings", "local", "model", "haiku"]);
    library(&world, &["restore"]);
    library(&world, &["restore"]);
    assert!(text(&world, FILE) == before && world.path(FILE).is_symlink());

    for _ in 0..2 {
        assert!(!set(&["--add", "Bash(npm test)"]).contains("Removed"));
    }
    assert_eq!(text(&world, FILE), before.replace("\"Read\"", "\"Read\", \"Bash(npm test)\""));
}
