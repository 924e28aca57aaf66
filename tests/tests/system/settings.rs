//! `agents.yaml` and `config.yaml`, as they are written, saved and got wrong.

use std::fs;

use bullpen_tests::{World, assert_fits, column, until};
use serde_json::json;

const ROSTER: &str = ".config/bullpen/agents.yaml";

fn roster(name: &str) -> String {
    format!("agents:\n  - id: a\n    name: {name}\n    cwd: /code\n")
}

/// Reads the bus, which unlike a command does not make the daemon look at the file.
#[track_caller]
fn expect_name(world: &World, name: &str) {
    until(name, || world.bus_objects(), |objects| objects.contains(&format!("\"Name\" s \"{name}\"")));
}

#[test]
fn the_first_run_leaves_an_example_that_works_once_uncommented() {
    let world = World::default();
    assert_eq!(world.json(&["agent", "list"]), json!([]));
    let example = fs::read_to_string(world.path(ROSTER)).unwrap();
    world.write(ROSTER, example.split_once("\n\n").unwrap().1.replace("\n# ", "\n").trim_start_matches("# "));
    world.run(&["bullpen", "stop"]);
    let agent = json!({
        "id": "api", "name": "API", "cwd": world.path("code/api"), "role": "dev", "room": "dev-floor",
        "instructions": "Run the tests before each commit.", "permission_mode": "acceptEdits",
    });
    assert_fits(&world.json(&["agent", "list"]), json!([agent]));
}

#[test]
fn a_save_takes_effect_however_the_editor_does_it() {
    let world = World::default();
    world.daemon_pid();
    world.write(ROSTER, roster("Overwritten"));
    expect_name(&world, "Overwritten");

    world.write("aside", roster("Renamed"));
    fs::rename(world.path("aside"), world.path(ROSTER)).unwrap();
    expect_name(&world, "Renamed");

    fs::remove_dir_all(world.path(".config")).unwrap();
    world.write("dotfiles/agents.yaml", roster("Linked"));
    fs::create_dir_all(world.path(".config/bullpen")).unwrap();
    std::os::unix::fs::symlink(world.path("dotfiles/agents.yaml"), world.path(ROSTER)).unwrap();
    expect_name(&world, "Linked");
    world.write("dotfiles/agents.yaml", format!("\u{feff}{}", roster("Windows").replace('\n', "\r\n")));
    expect_name(&world, "Windows");
}

#[test]
fn a_value_that_yaml_takes_for_a_comment_is_told_and_the_rest_is_used() {
    let config = "models:\n  acme:\n    input: 1\n    output: 2\n    color: #c061cb\n";
    for (file, text, listing, used) in [
        (ROSTER, roster("Ada") + "    instructions: #lobby is yours\n", &["agent", "list"][..], "Ada"),
        (".config/bullpen/config.yaml", config.to_owned(), &["models"], "acme"),
    ] {
        let world = World::default();
        world.write(file, text);
        let output = world.output(&[&["bullpen"], listing].concat(), b"");
        let (listed, warning) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(
            listed.contains(used) && warning.contains("line 5: a value that begins with # needs quotes"),
            "{output:?}"
        );
    }
}

#[test]
fn the_doctor_notes_an_agent_whose_folder_is_missing() {
    let world = World::default();
    world.write(ROSTER, "agents:\n  - name: Ada\n    cwd: ~/mistyped\n");
    let check = || {
        let output = world.output(&["bullpen", "doctor", "--json"], b"");
        let checks: Vec<serde_json::Value> = serde_json::from_slice(&output.stdout).unwrap();
        checks.into_iter().find(|check| check["name"] == "settings").unwrap()
    };
    let detail = format!("Ada works in {}, which is not a folder", world.path("mistyped").display());
    assert_fits(&check(), json!({"outcome": "note", "detail": detail}));
    world.write("mistyped/README.md", "");
    assert_fits(&check(), json!({"outcome": "ok"}));
}

#[test]
fn a_mistake_is_told_with_its_line_and_the_last_good_version_stays() {
    let config = "models:\n  acme:\n    input: 1\n    output: 2\n";
    for (file, good, slip, listing, kept) in [
        (ROSTER, roster("Ada"), "    role: boss\n", &["agent", "list"][..], "Ada"),
        (".config/bullpen/config.yaml", config.to_owned(), "    color: mauve\n", &["models"], "acme"),
    ] {
        let world = World::default();
        world.write(file, &good);
        world.daemon_pid();
        world.write(file, format!("{good}{slip}"));
        for _restart in 0..2 {
            let output = world.output(&[&["bullpen"], listing].concat(), b"");
            let (listed, warning) =
                (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
            assert!(
                output.status.success() && listed.contains(kept) && warning.contains(".yaml, line 5: "),
                "{output:?}"
            );
            assert_fits(&world.json(&["status"])["problems"], json!([{"file": world.path(file), "line": 5}]));
            world.kill_daemon();
        }
        world.write(file, good);
        world.expect(&["status"], json!({"problems": []}));
    }
}

#[test]
fn the_longest_folder_owns_a_session() {
    let world = World::default();
    fs::create_dir_all(world.path("code/api/exact")).unwrap();
    std::os::unix::fs::symlink(world.path("code/api"), world.path("link")).unwrap();
    world.write(
        ROSTER,
        "agents:\n- {id: api, cwd: ~/link/}\n- {id: home, cwd: ~}\n- {id: docs, cwd: ~/code/api/docs}",
    );
    world.run(&["bullpen", "agent", "add", "Exact", "../code/api/exact"]);
    for (folder, agent) in [
        ("code/api", "api"),
        ("code/api/src/deep", "api"),
        ("code/api/docs/guide", "docs"),
        ("code/api-two", "home"),
        ("code/api/exact", "exact"),
        ("code/api/exact/below", "api"),
        ("/elsewhere", ""),
    ] {
        let actor = world.actor(world.path(folder).to_str().unwrap());
        let session = world.expect_among(&["sessions"], json!({"id": actor.id}));
        assert_eq!(column(&json!([session]), "agent"), [agent], "{folder}");
    }
}
