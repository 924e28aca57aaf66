//! OpenSpec's plans, beside the real `openspec`.

use std::fs;

use bullpen_demo::Actor;
use bullpen_tests::{World, assert_fits, column, node, openspec};
use fastrand::Rng;
use serde_json::{Value, json};

pub const TASKS: &str = "project/openspec/changes/add-greeting/tasks.md";

#[rustfmt::skip]
const LINES: &[&str] = &[
    "- [ ] 1.1 Open", "- [x] 1.2 Done", "* [X] Done too", "    - [ ] 1.1.1 Nested", "\t* [x] After a tab",
    "+ [ ] Plus", "1. [x] Ordered", "12) [ ] Ordered too", "1234567890. [ ] Too many digits", "- [~] Half",
    "- [] Narrow", "- [ x ] Padded", "-[x]Tight", "- [WIP] No box", "- [A](https://example.com)", "- [x][ref]",
    "- [ ](odd)", "- [x]", "- [✓] Ticked", "- [😀] Wide", "## 2. A heading", "```", "<!-- - [ ] Hidden -->",
    "> - [ ] Quoted", "- plain", "", "[x] No bullet", "-\u{a0}[\u{a0}] Pasted",
];
/// Each schema's name, what its `apply` tracks, and what its artifact `tasks` generates.
const SCHEMAS: [(&str, Option<&str>, &str); 5] = [
    ("deep", Some("**/tasks.md"), "**/tasks.md"),
    ("parts", Some("parts/*.md"), "parts/*.md"),
    ("listed", None, "{todo,more}.md"),
    ("other-file", Some("todo.md"), "todo.md"),
    ("mismatched", Some("todo.md"), "more.md"),
];
const FILES: &str =
    "tasks.md todo.md more.md parts/a.md parts/b.md parts/.hidden.md api/tasks.md parts/x/tasks.md";

/// A change with one task done and one open.
pub fn write_greeting(world: &World) {
    world.write(TASKS, "## 1. Work\n- [ ] 1.1 Create greeting\n- [x] 1.2 Test the greeting\n");
}

pub fn actor_in_project(world: &World) -> Actor {
    let actor = world.actor(world.path("project").to_str().unwrap());
    world.expect_among(&["sessions"], json!({"id": actor.id, "project": world.path("project")}));
    actor
}

fn write_schema(world: &World, folder: &str, (name, tracks, generates): (&str, Option<&str>, &str)) {
    let artifact =
        json!({"id": "tasks", "generates": generates, "description": "Tasks", "template": "tasks.md"});
    let mut schema = json!({"name": name, "version": 1, "artifacts": [artifact]});
    if let Some(tracks) = tracks {
        schema["apply"] = json!({"requires": ["tasks"], "tracks": tracks});
    }
    world.write(&format!("{folder}/openspec/schemas/{name}/schema.yaml"), schema.to_string());
}

fn generate(world: &World, project: &str, random: &mut Rng) {
    SCHEMAS[1..].iter().for_each(|schema| write_schema(world, project, *schema));
    let write = |file: &str, text: &str| world.write(&format!("{project}/{file}"), text);
    write("openspec/schemas/broken/schema.yaml", "artifacts: [{id: tasks, generates: todo.md}]");
    write("openspec/changes/README.md", "- [ ] Not a change");
    write("src/main.rs", "");
    let names = SCHEMAS.iter().map(|(name, ..)| *name).chain(["spec-driven", "unknown", "broken"]);
    let choices = Vec::from_iter(names.map(|name| format!("schema: {name}\n")));
    if random.bool() {
        write("openspec/config.yaml", random.choice(&choices).unwrap());
    }
    let others = ["archive/2026-01-01-old", ".hidden"].map(String::from);
    for change in (0..30).map(|number| format!("change-{number}")).chain(others) {
        let folder = format!("openspec/changes/{change}");
        fs::create_dir_all(world.path(project).join(&folder)).unwrap();
        match random.u8(..8) {
            0 | 1 => {}
            2 => write(&format!("{folder}/.openspec.yaml"), "schema: [cut"),
            _ => write(&format!("{folder}/.openspec.yaml"), random.choice(&choices).unwrap()),
        }
        for file in FILES.split(' ') {
            let lines = Vec::from_iter((0..random.u8(..9)).map(|_| *random.choice(LINES).unwrap()));
            let (mark, end) = random.choice([("", "\n"), ("", "\r\n"), ("\u{feff}", "\r\n")]).unwrap();
            if random.bool() {
                write(&format!("{folder}/{file}"), &(mark.to_owned() + &lines.join(end)));
            }
        }
    }
}

#[test]
fn every_count_equals_that_of_openspec_list() {
    let mut world = World::default();
    world.set("OPENSPEC_TELEMETRY", "0");
    write_schema(&world, ".local/share", SCHEMAS[0]);
    for seed in 0..6 {
        let project = format!("project/{seed}");
        generate(&world, &project, &mut Rng::with_seed(seed));
        let inside = world.path(&project).join("src");
        let listed = world
            .command(node())
            .arg(openspec())
            .args(["list", "--json"])
            .current_dir(&inside)
            .output()
            .unwrap();
        let mut listed: Value =
            serde_json::from_slice(&listed.stdout).unwrap_or_else(|_| panic!("{listed:?}"));
        let changes = listed["changes"].as_array_mut().unwrap();
        changes.sort_by_key(|change| change["name"].as_str().unwrap().to_owned());
        let found = &world.json(&["project", inside.to_str().unwrap()])["openspec"];
        for (ours, theirs) in found["changes"].as_array().unwrap().iter().zip(&*changes) {
            let ours = ["name", "status", "tasks_done", "tasks_total"].map(|key| &ours[key]);
            assert_eq!(
                ours,
                ["name", "status", "completedTasks", "totalTasks"].map(|key| &theirs[key]),
                "{seed}"
            );
        }
        let sum = |key: &str| changes.iter().map(|change| change[key].as_u64().unwrap()).sum::<u64>();
        let plans_done = changes.iter().filter(|change| change["status"] == "complete").count();
        let (done, total) = (sum("completedTasks"), sum("totalTasks"));
        assert!(total > 20, "{changes:?}");
        assert_fits(
            found,
            json!({"plans_done": plans_done, "plans_total": changes.len(), "tasks_done": done, "tasks_total": total}),
        );
    }
}

#[test]
fn ideas_count_in_no_total_and_a_change_is_selected_without_being_focused() {
    let mut world = World::default();
    write_greeting(&world);
    let changes = "project/openspec/changes";
    world.write(
        &format!("{changes}/add-greeting/proposal.md"),
        "\u{feff}---\r\n# A comment\r\nowner: web\r\n---\r\n# Change: Greet \x1b[2Jeverybody\n\n## Why\n",
    );
    for (change, schema) in [("dream", "ramona-idea"), ("sketch-it", "sketch")] {
        world.write(&format!("{changes}/{change}/.openspec.yaml"), format!("schema: {schema}\n"));
        world.write(&format!("{changes}/{change}/tasks.md"), "- [x] Think\n");
        world.write(&format!("{changes}/{change}/proposal.md"), "# Proposal\n");
    }
    let plans = world.json(&["project"])["openspec"].take();
    assert_fits(
        &plans,
        json!({"plans_done": 1, "plans_total": 2, "tasks_done": 2, "tasks_total": 3, "selected": null}),
    );
    assert_eq!(column(&plans["changes"], "title"), ["Greet [2Jeverybody", "Dream", "Sketch it"]);
    let tasks = json!([
        {"id": "1.1", "label": "Create greeting", "kind": "implementation", "done": false},
        {"id": "1.2", "label": "Test the greeting", "kind": "validation", "done": true},
    ]);
    assert_eq!(plans["changes"][0]["tasks"], tasks);
    assert!(world.run(&["bullpen", "project"]).contains("OpenSpec 1/2 › 2/3"));

    let config = "project:\n  openspec: {ideaSchemas: [sketch, ramona-idea], change: dream}\n";
    world.write(".config/bullpen/config.yaml", config);
    assert_fits(
        &world.json(&["project"])["openspec"],
        json!({"plans_total": 1, "tasks_total": 2, "selected": "dream"}),
    );
    world.set("BULLPEN_OPENSPEC_CHANGE", "sketch-it");
    let actor = actor_in_project(&world);
    let selected = || world.json(&["project", "--session", &actor.id])["openspec"]["selected"].take();
    assert_eq!(
        (selected(), &world.json(&["focus", "-s", &actor.id])["focus"]),
        (json!("sketch-it"), &Value::Null)
    );
    world.run(&["bullpen", "focus", "-s", &actor.id, "set", "add-greeting", "1.1"]);
    assert_eq!(selected(), "add-greeting");
}

#[test]
fn a_mark_gives_a_task_its_kind_and_line_ends_that_hide_tasks_are_named() {
    let world = World::default();
    let tasks = "## 1. Work\n- [ ] 1.1 Story: Sign in\n- [x] 1.2 [Spike] Test a queue\n- [ ] 1.3 **Lab:** Time it\n- [ ] 1.4 Patch it (Hack)\n";
    world.write(TASKS, tasks);
    let overview = world.json(&["project", "--change", "add-greeting"]);
    assert_eq!(
        column(&overview["openspec"]["changes"][0]["tasks"], "kind"),
        ["story", "spike", "lab", "hack"]
    );
    world.write(TASKS, tasks.replace('\n', "\r"));
    let warning = world.json(&["project"])["warnings"][0].take();
    assert!(warning.as_str().unwrap().contains("CR line ends"), "{warning}");
}
