//! What a daemon finds that 0.1.0 has left: seven databases of the user's data, and keepers that still run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use bullpen_tests::{Model, World, checkout, until};
use rusqlite::Connection;
use rusqlite::types::Value as Cell;
use serde_json::{Value, json};

use crate::own::{bash, begin, only_session, read, request, say, with_ada};
use crate::sess::Sess;
use crate::stored::unpack;

const STATE: &str = ".local/state/bullpen";
const RELEASE: &str = "tests/stored/0.1.0";
const RELEASE_COMMIT: &str = "e369ef4";
const RENAMED_TABLES: [(&str, &str); 4] = [
    ("history.events", "session_events"),
    ("aims.aims", "objectives"),
    ("library.runs", "workflow_runs"),
    ("hive.settings", "hive_settings"),
];

type Tables = BTreeMap<String, Vec<Vec<Cell>>>;

fn with_old_files() -> World {
    let world = World::default();
    unpack(&world, &checkout().join(RELEASE));
    world
}

fn databases(world: &World) -> Vec<String> {
    let names = fs::read_dir(world.path(STATE)).unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.filter_map(|name| Some(name.to_str()?.split_once(".db")?.0.to_owned()));
    Vec::from_iter(BTreeSet::from_iter(names))
}

fn tables(world: &World, name: &str) -> Tables {
    let database = Connection::open(world.path(&format!("{STATE}/{name}.db"))).unwrap();
    let rows = |sql: &str| -> Vec<Vec<Cell>> {
        let mut select = database.prepare(sql).unwrap();
        let columns = 0..select.column_count();
        let rows = select.query_map([], |row| columns.clone().map(|column| row.get(column)).collect());
        rows.unwrap().map(Result::unwrap).collect()
    };
    let table = |row: Vec<Cell>| match &row[0] {
        Cell::Text(table) => (table.clone(), rows(&format!("SELECT * FROM {table}"))),
        other => panic!("a table is named {other:?}"),
    };
    // The epoch is the time of the migration itself.
    rows("SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'attention_epoch'")
        .into_iter()
        .map(table)
        .collect()
}

/// Runs a daemon as far as its databases. It then fails on its port, before it can write anything else.
fn migrate(world: &World, wrapper: &[&str]) -> bool {
    let output = world.output(&[&["env", "BULLPEN_PORT=none"], wrapper, &["bullpend"]].concat(), b"");
    String::from_utf8_lossy(&output.stderr).contains("BULLPEN_PORT must be a number")
}

#[test]
fn nine_databases_become_three_with_every_row() {
    let (old, new) = (with_old_files(), with_old_files());
    assert!(migrate(&new, &[]));
    let (migrated, mut count) = (tables(&new, "user"), 0);
    for file in databases(&old).into_iter().filter(|file| file != "usage") {
        for (table, rows) in tables(&old, &file) {
            let renamed = RENAMED_TABLES.iter().find(|(from, _)| *from == format!("{file}.{table}"));
            let kept = &migrated[renamed.map_or(&*table, |(_, to)| to)];
            // A table may have gained columns at its end.
            let lost = rows.iter().filter(|row| !kept.iter().any(|one| one.starts_with(row)));
            assert_eq!((Vec::from_iter(lost), kept.len()), (Vec::new(), rows.len()), "{file}.{table}");
            count += rows.len();
        }
    }
    assert!(count > 50, "only {count} rows were compared");
    new.json(&["search", "anything"]);
    assert_eq!(databases(&new), ["index", "usage", "user"]);
}

/// strace kills the daemon as it enters a call that changes a file: each call that syncs, cuts or deletes one,
/// and every sixteenth write.
#[test]
fn a_kill_at_any_step_of_the_migration_loses_nothing() {
    let world = with_old_files();
    assert!(migrate(&world, &[]));
    let wanted = tables(&world, "user");
    for (call, stride) in [("pwrite64", 16), ("fsync", 1), ("ftruncate", 1), ("?unlink,unlinkat", 1)] {
        for step in (1..).step_by(stride) {
            fs::remove_dir_all(world.path(STATE)).unwrap();
            unpack(&world, &checkout().join(RELEASE));
            let kill = format!("--inject={call}:signal=KILL:when={step}");
            if migrate(&world, &["strace", "--output=/dev/null", &kill]) {
                assert!(step > 1, "the migration never calls {call}");
                break;
            }
            assert!(migrate(&world, &[]), "after {kill}");
            assert_eq!(tables(&world, "user"), wanted, "after {kill}");
            assert_eq!(databases(&world), ["usage", "user"], "after {kill}");
        }
    }
}

#[test]
fn a_damaged_old_database_is_named_and_the_migration_waits_for_it() {
    let world = with_old_files();
    let (before, path) = (databases(&world), world.path(&format!("{STATE}/hive.db")));
    let whole = fs::read(&path).unwrap();
    fs::write(&path, [&whole[..8192], &vec![b'x'; whole.len() - 8192]].concat()).unwrap();
    let refusal = world.refused(&["bullpen", "status"]);
    assert!(refusal.contains("hive.db is damaged"), "{refusal}");
    assert_eq!(databases(&world), before);

    fs::write(&path, whole).unwrap();
    world.expect(&["hive", "tasks"], json!([{"title": "Add paging"}]));
    world.expect(&["decisions"], json!([{}]));
}

/// Leaves a chat that waits for an answer, and a terminal with a screen, to the next daemon.
fn leave_keepers(world: &World) -> String {
    say(world, "ada", "Here");
    drop(begin(world, "ada", json!([bash("echo once >> made"), {"text": "Made"}])));
    let asked = request(world, json!({}));
    Sess::recorder(world, "typed", "On screen").wait("On screen");
    asked
}

/// The name of each file in the keepers' folders, without its numbers, and each key of those that are JSON.
fn keepers_files(world: &World) -> BTreeSet<String> {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut lines = BTreeSet::new();
    for kind in ["keepers", "terminals"] {
        for file in entries(&world.path(STATE).join(kind)).flat_map(|folder| entries(&folder)) {
            let name = file.file_name().unwrap().to_str().unwrap();
            if name.ends_with(".json") {
                let contents: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
                lines.extend(contents.as_object().unwrap().keys().map(|key| format!("{kind}/{name} {key}")));
            } else {
                let parts =
                    name.split('.').enumerate().map(|(place, part)| if place == 0 { part } else { "*" });
                lines.insert(format!("{kind}/{}", Vec::from_iter(parts).join(".")));
            }
        }
    }
    lines
}

/// A daemon adopts its own keepers in other tests. With the same files, it adopts those of the release too.
#[test]
fn a_keepers_folder_has_every_file_and_key_that_it_had_in_the_release() {
    let (world, _model) = with_ada();
    leave_keepers(&world);
    let then = fs::read_to_string(checkout().join(RELEASE).join("keepers.txt")).unwrap();
    let missing = || {
        let now = keepers_files(&world);
        Vec::from_iter(then.lines().filter(|line| !now.contains(*line)))
    };
    assert!(then.lines().count() > 20);
    until("every file to be written", missing, Vec::is_empty);
}

#[test]
#[ignore = "it builds the release from git, which takes minutes"]
fn the_keepers_that_the_release_started_are_adopted() {
    let release = checkout().join("target/released");
    let build = format!(
        "mkdir -p \"$0\" && git archive {RELEASE_COMMIT} | tar -xC \"$0\" && cd \"$0\" && cargo build -p bullpend -p bullpen"
    );
    assert!(
        Command::new("sh")
            .args(["-c", &build])
            .arg(&release)
            .current_dir(checkout())
            .status()
            .unwrap()
            .success()
    );

    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    let path = world.run(&["printenv", "PATH"]).trim().to_owned();
    world.set("PATH", format!("{}:{path}", release.join("target/debug").display()));
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let asked = leave_keepers(&world);
    let (before, keepers) = (only_session(&world), world.named("bullpen-keeper"));
    let recorded = fs::read_to_string(checkout().join(RELEASE).join("keepers.txt")).unwrap_or_default();
    assert_eq!(Vec::from_iter(keepers_files(&world)).join("\n"), recorded.trim_end());
    world.kill_daemon();

    world.set("PATH", path);
    assert_eq!(request(&world, json!({})), asked);
    assert_eq!(databases(&world), ["index", "usage", "user"]);
    world.run(&["bullpen", "allow", &asked]);
    say(&world, "ada", "Still here");
    assert_eq!(read(&world, "project/made"), "once\n");
    let terminal = Sess::named(&world, "typed");
    terminal.wait("On screen");
    terminal.text("typed later");
    terminal.expect_recorded("typed later");
    assert_eq!((only_session(&world), world.named("bullpen-keeper")), (before, keepers));
}
