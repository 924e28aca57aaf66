//! What each release stored and offered holds in every later one. `tests/stored/VERSION` has a home folder as
//! that release left it, what its commands printed there, and its surface. A released folder is never changed.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use bullpen_tests::{Interface, Mcp, Member, World, assert_fits, checkout, interfaces};
use serde_json::{Map, Value, json};

use crate::own::{bash, begin, request, with_ada};
use crate::sess::Sess;

const FOLDER: &str = "tests/stored";
const STATE: &str = ".local/state/bullpen";

fn releases() -> Vec<PathBuf> {
    let all =
        Vec::from_iter(fs::read_dir(checkout().join(FOLDER)).unwrap().map(|entry| entry.unwrap().path()));
    assert!(!all.is_empty());
    all
}

/// Puts a release's files in the world's home folder.
pub fn unpack(world: &World, release: &Path) {
    let archive = release.join("home.tar.gz");
    world.run(&[
        "tar",
        "--extract",
        "--no-same-owner",
        "--directory=..",
        "--file",
        archive.to_str().unwrap(),
    ]);
}

/// A line for each bus member, each MCP tool and argument, and each command and flag.
fn surface(world: &World) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for Interface { name: interface, members, .. } in interfaces() {
        let types =
            |arguments: &[(String, String)]| String::from_iter(arguments.iter().map(|(_, kind)| &**kind));
        for Member { kind, name, inputs, outputs, .. } in members {
            lines.insert(format!("{kind} {interface}.{name} ({}) ({})", types(&inputs), types(&outputs)));
        }
    }
    for tool in Mcp::stdio(world, &[]).request("tools/list", json!({}))["tools"].as_array().unwrap() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        let arguments = schema["properties"].as_object().into_iter().flatten();
        lines.extend(arguments.map(|(argument, kind)| format!("tool {name} {argument} {}", kind["type"])));
        lines.insert(format!("tool {name}"));
    }
    let mut commands = vec!["bullpen".to_owned()];
    while let Some(command) = commands.pop() {
        let asking = if command == "bullpen" { "commands" } else { "-h" };
        let help = world.run(&Vec::from_iter(command.split(' ').chain([asking])));
        let listed = |heading| {
            let section = help.split("\n\n").find_map(|section| section.strip_prefix(heading));
            section.unwrap_or_default().lines().map(|line| line.trim_start().split("  ").next().unwrap())
        };
        let flags = listed("Options:\n")
            .flat_map(|flags| flags.split([' ', ',']))
            .filter(|word| word.starts_with('-'));
        lines.extend(
            flags.filter(|flag| !["-h", "--help"].contains(flag)).map(|flag| format!("{command} {flag}")),
        );
        let inner =
            listed("Commands:\n").filter(|name| !name.contains(' ') && !["help", "hook"].contains(name));
        commands.extend(inner.map(|name| format!("{command} {name}")));
        lines.insert(command);
    }
    lines
}

#[test]
fn all_that_a_release_offered_is_still_there() {
    let now = surface(&World::default());
    for release in releases() {
        let then = fs::read_to_string(release.join("surface.txt")).unwrap();
        assert_eq!(Vec::from_iter(then.lines().filter(|line| !now.contains(*line))), [""; 0]);
    }
}

#[test]
fn the_files_of_every_release_open_whole() {
    for release in releases() {
        let world = World::default();
        unpack(&world, &release);
        let printed: Map<String, Value> =
            serde_json::from_slice(&fs::read(release.join("printed.json")).unwrap()).unwrap();
        // The second daemon meets whatever the first has migrated.
        for _ in 0..2 {
            for (command, wanted) in &printed {
                assert_fits(&world.json(&Vec::from_iter(command.split(' '))), wanted.clone());
            }
            world.run(&["bullpen", "restart"]);
        }
        assert_eq!(Mcp::named(&world, "bob").mail(1)[0]["content"], "Still unread");
        assert_eq!(Sess::named(&world, "old").screen("now").trim(), "Left on screen");
    }
}

/// Some of everything that is stored. Claude Code's transcripts are left out, so that it all comes from our files.
#[test]
#[ignore = "it is for a release, and writes to the checkout"]
fn record_this_release() {
    let (world, _model) = with_ada();
    let run = |line: &str| world.run(&Vec::from_iter(["bullpen"].into_iter().chain(line.split(' '))));
    world.write(
        ".config/bullpen/agents.yaml",
        "agents:\n  - {id: bo, name: Bo, cwd: /usr, role: qa, instructions: Be brief.}\n",
    );
    world.write(".config/bullpen/config.yaml", "idle_minutes: 5\nmodels:\n  own: {input: 1, output: 2}\n");
    world.write(".config/bullpen/window.ini", "[Office]\nlight=night\n");
    world.write(
        ".claude/workflows/check.json",
        json!({"name": "check", "steps": [{"agentSlug": "Explore"}]}).to_string(),
    );
    let reply = begin(&world, "ada", json!([bash("touch made"), {"text": "Made"}]));
    run(&format!("allow {}", request(&world, json!({}))));
    reply.expect("Made");
    let (session, actor) =
        (world.json(&["agent", "status", "ada"])["session"].take(), world.actor("/code/api"));
    let session = session.as_str().unwrap();
    run(&format!("send {} Never read", actor.id));
    world.expect(&["outbox"], json!([{"state": "undelivered"}]));
    drop(actor);
    let (mut bob, mut eve) = (Mcp::named(&world, "bob"), Mcp::named(&world, "eve"));
    bob.ok("team_create", json!({"name": "backend"}));
    let task = bob.ok("task", json!({"title": "Add paging", "to": "eve"}))["task_id"].take();
    eve.ok("workflow_propose", json!({"task_id": task, "steps": [{"title": "Do it"}]}));
    bob.ok("workflow_approve", json!({"task_id": task}));
    bob.ok("inbox", json!({}));
    drop((bob, eve));
    for line in [
        "agent star ada",
        "agent mode ada plan",
        "agent model ada haiku",
        "notifications errors off",
        "hive name laptop",
        "hive send bob Still unread",
        "work --session ada set Tidy up",
        "library run check Look around",
        "library new command gone",
        "library remove command gone",
        "agent stop ada",
    ] {
        run(line);
    }
    Sess::start(&world, "old", "echo Left on screen; exit 3").exit();
    world.expect(&["sessions"], json!([]));

    let commands = [
        "agent list",
        "decisions",
        "outbox",
        "notifications",
        "usage --by=model",
        "events",
        "hive tasks",
        "hive rooms",
        "library runs",
        "library restore --list",
        "sess list",
        &format!("work --session {session}"),
    ];
    let printed =
        Map::from_iter(commands.map(|line| (line.to_owned(), world.json(&Vec::from_iter(line.split(' '))))));
    let surface = String::from_iter(surface(&world).into_iter().map(|line| line + "\n"));
    run("stop");
    let release = checkout().join(FOLDER).join(env!("CARGO_PKG_VERSION"));
    fs::create_dir_all(&release).unwrap();
    fs::write(release.join("surface.txt"), surface).unwrap();
    fs::write(release.join("printed.json"), format!("{:#}\n", Value::Object(printed))).unwrap();
    let left_out = ["index.db*", "token", "*.log", "*lock", "*-shm", "run", "sockets", "stopped"]
        .map(|name| format!("--exclude={name}"));
    let archive = release.join("home.tar.gz");
    let words = ["tar", "--create", "--gzip", "--directory=..", "--file", archive.to_str().unwrap()];
    world.run(&[&words[..], &left_out.each_ref().map(String::as_str), &[STATE, ".config/bullpen"]].concat());
}
