//! Snapshots, diffs and the list of open work in a large repository, beside git and worktrunk.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use bullpen_tests::{World, checkout};
use serde_json::{Value, json};

use crate::measure::{Times, resident_megabytes};
use crate::table::{Target, count, lone_row, megabytes, row};

const FILES: usize = 30_000;
const WORKTREES: usize = 20;
const ROUNDS: usize = 21;
const WORKTRUNK_VERSION: &str = "0.67.0";
const REST_SECONDS: &str = "10";

pub fn all() {
    let (worktrunk, world) = (worktrunk(), populated());
    let command = |folder: &str, words: &[&str]| {
        let mut command =
            world.command(if words[0] == "bullpen" { world.program("bullpen") } else { words[0].into() });
        command.args(&words[1..]).current_dir(world.path(folder));
        command
    };
    let mut times: [Times; 8] = Default::default();
    let [snapshot, status, stat, diff, patch, git_patch, list, peer_list] = &mut times;
    for round in 0..ROUNDS {
        let (name, file) = (format!("w{}", 2 + round % (WORKTREES - 2)), format!("new-{round}"));
        world.write(&format!("{name}/{file}"), "One more line\n");
        let printed = snapshot.run(&mut command(&name, &["bullpen", "diff", &name, "--stat"]));
        assert!(String::from_utf8(printed).unwrap().contains(&file));
        // The daemon's trial merges follow a snapshot, and must not slow the peer.
        world.json(&["changes"]);
        std::thread::sleep(Duration::from_millis(300));
        status.run(&mut command(&name, &["/usr/bin/git", "status", "--porcelain"]));
        stat.run(&mut command(&name, &["bullpen", "diff", &name, "--stat"]));
        diff.run(&mut command(&name, &["/usr/bin/git", "diff", "HEAD", "--stat"]));
        patch.run(&mut command(&name, &["bullpen", "diff", &name]));
        git_patch.run(&mut command(&name, &["/usr/bin/git", "diff", "HEAD"]));
        let listed = list.run(&mut command("project", &["bullpen", "changes", "--json"]));
        let listed: Vec<Value> = serde_json::from_slice(&listed).unwrap();
        assert_eq!(listed.iter().filter(|one| one["conflicts"] != json!([])).count(), 2);
        assert_eq!(listed.iter().filter(|one| one["files"] != 0).count(), WORKTREES);
        if round % 4 == 0 {
            let printed = peer_list
                .run(&mut command("project", &[worktrunk.to_str().unwrap(), "list", "--format=json"]));
            assert!(String::from_utf8(printed).unwrap().contains("w19"));
        }
    }
    let what = "A snapshot after a small edit, with its `diff --stat`";
    row(what, snapshot.median(), ("`git status`", status.median()), Target::Times(2.0));
    row(
        "`diff --stat` at rest",
        stat.median(),
        ("`git diff HEAD --stat`", diff.median()),
        Target::Times(0.5),
    );
    row("`diff` at rest", patch.median(), ("`git diff HEAD`", git_patch.median()), Target::None);
    row("`changes`, with 20 worktrees", list.median(), ("`wt list`", peer_list.median()), Target::Times(0.1));

    let daemon = world.daemon_pid();
    let tracing = ["timeout", REST_SECONDS, "strace", "-f", "-e", "trace=execve", "-p", &daemon.to_string()];
    let trace = String::from_utf8(world.output(&tracing, b"").stderr).unwrap();
    assert!(trace.contains("attached"), "{trace}");
    lone_row(
        "Processes started in 10 s at rest",
        count(trace.matches("execve(").count() as u64),
        Target::AtMost(0.0),
    );
    lone_row("The daemon's memory by then", megabytes(resident_megabytes(daemon)), Target::None);

    let (mut merge, mut peer_merge) = (Times::default(), Times::default());
    for number in (2..WORKTREES - 1).step_by(2) {
        merge.run(&mut command("project", &["bullpen", "merge", &format!("w{number}")]));
        std::thread::sleep(Duration::from_secs(3));
        let line = format!("exec {} merge --yes 2>&1", worktrunk.display());
        peer_merge.run(&mut command(&format!("w{}", number + 1), &["/bin/sh", "-c", &line]));
        std::thread::sleep(Duration::from_secs(3));
    }
    row("`merge`", merge.median(), ("`wt merge`", peer_merge.median()), Target::None);
}

/// Each worktree has an agent, five edited files and an edit of a file that all share. The first two conflict.
fn populated() -> World {
    let world = World::default();
    world.write(
        ".gitconfig",
        "[user]\nname = Test\nemail = test@localhost\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n",
    );
    let path = |number: usize| format!("src/part-{}/module-{}/file-{number}.rs", number / 1000, number / 20);
    for number in 0..FILES {
        world.write(&format!("project/{}", path(number)), format!("// File {number}\n").repeat(40));
    }
    let sh = |world: &World, script: &str| {
        assert!(world.command("sh").args(["-ec", script]).status().unwrap().success())
    };
    sh(&world, "git init -q; seq 400 >shared; git add -A; git commit -qm First; git gc -q");
    for number in 0..WORKTREES {
        let files = Vec::from_iter((0..5).map(|step| path(number * 1400 + step * 97))).join(" ");
        let edits =
            format!("sed -i 3s/File/Edited/ {files}; sed -i {}s/.*/w{number}/ shared", 10 * number.max(1));
        sh(&world, &format!("git worktree add -q -b w{number} ~/w{number}; cd ~/w{number}; {edits}"));
    }
    // Git reads again each file that is no older than its index.
    sh(&world, "sleep 2; for folder in ~/project ~/w*; do git -C $folder status >/dev/null; done; sync");
    world.write(".config/worktrunk/config.toml", "[list]\njson-schema = 2\n");
    for name in (0..WORKTREES).map(|number| format!("w{number}")) {
        world.run(&["bullpen", "agent", "add", &name, world.path(&name).to_str().unwrap()]);
    }
    world.expect(&["conflicts"], json!([{"agents": ["w0", "w1"]}]));
    world
}

/// No test needs it, so it is built here.
fn worktrunk() -> PathBuf {
    let root = checkout().join("target/worktrunk");
    if !root.join("bin/wt").exists() {
        let install =
            ["install", "--quiet", "--locked", "worktrunk", "--version", WORKTRUNK_VERSION, "--root"];
        assert!(Command::new("cargo").args(install).arg(&root).status().unwrap().success());
    }
    root.join("bin/wt")
}
