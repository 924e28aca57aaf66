//! Starting work in a worktree, seeing its conflicts and landing it, all in the window.

use bullpen_tests::{Desktop, Model, Picture, World, until};
use serde_json::json;

use crate::own::{read, said};
use crate::repos::sh;
use crate::window_changes::{commit_project, review, undo};
use crate::window_chat::answer;

const RED: u32 = 0xE5372E;

/// Adds an agent with a worktree, runs these commands there, and returns that folder.
#[track_caller]
fn add_with_work(world: &World, name: &str, commands: &str) -> String {
    world.run(&["bullpen", "agent", "add", name, ".", "--worktree"]);
    let agent = world.expect_among(&["agent", "list"], json!({"name": name}));
    let folder = agent["cwd"].as_str().unwrap().to_owned();
    sh(world, "project", &format!("cd {folder}; {commands}"));
    // No turn has ended, so the daemon has had no cause to look.
    world.run(&["bullpen", "diff", name]);
    folder
}

#[track_caller]
fn choose(desktop: &Desktop, item: &str, key: &str) {
    desktop.click("button: Changes Menu");
    desktop.expect_menu_item(item);
    // Under the pointer, the button's tooltip would cover those of a banner.
    desktop.xdotool(&format!("key {key} mousemove 600 5"));
}

#[track_caller]
fn expect_row(desktop: &Desktop, name: &str, words: &str) {
    let start = format!("list item: {name}");
    desktop.expect_widgets(&format!("{words:?} in the row of {name}"), |names| {
        names.iter().any(|row| row.starts_with(&start) && row.contains(words))
    });
}

#[test]
fn a_prompt_gets_a_worktree_which_is_set_up_checked_merged_and_brought_back() {
    let mut desktop = Desktop::still();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    let commands = "setup: until test -e ~/go; do sleep 0.1; done\ncheck: cat mended\n";
    world.write("project/.bullpen/project.yaml", commands);
    commit_project(world);
    let window = desktop.open_office();
    desktop.expect_widget("button: Find");
    desktop.xdotool("key alt+2 ctrl+n");
    desktop.type_into("Start a Session", "Mend the roof");
    desktop.xdotool("key alt+w");
    desktop.click("text box: Folder");
    desktop.type_into("Start a Session", "~/project");
    desktop.xdotool("key alt+s");

    desktop.expect_widget("label: Run this repository’s commands for Ada?");
    desktop.expect_widget("label: setup: until test -e ~/go");
    desktop.expect_widget("label: It starts once its worktree is set up");
    desktop.expect_active("Bullpen");
    desktop.expect_picture("landing-commands", |_| true);
    answer(&desktop, world, "button: Allow");
    expect_row(&desktop, "Ada", "Setting up");
    desktop.click("button: Watch");
    desktop.expect_widget("button: Find in Terminal");
    desktop.click("button: Back");
    world.write("go", "");
    let session = world.expect_session(json!({"name": "Ada", "prompt": "Mend the roof", "state": "idle"}));
    let folder = session["cwd"].as_str().unwrap();
    assert_ne!(world.path("project"), *folder);
    sh(world, "project", &format!("echo tiles >{folder}/roof"));

    review(&desktop, "Ada");
    let merge = || {
        desktop.click("button: Merge…");
        desktop.expect_widget("label: Merge Ada’s Work into main?");
        desktop.click("label: Squash into one commit");
        desktop.expect_picture("landing-merge", |_| true);
        desktop.xdotool("key alt+m");
    };
    merge();
    desktop.expect_widget("button: Show Output");
    desktop.expect_picture("landing-failed", |_| true);
    desktop.click("button: Hand Back");
    let has_output = |text: &String| text.contains("mended: No such file");
    until("the check's output", || said(world, "ada", "user"), |all| all.iter().any(has_output));
    until("its reply", || said(world, "ada", "assistant"), |all| all.len() == 2);
    world.expect_session(json!({"name": "Ada", "state": "idle"}));
    assert_eq!(sh(world, "project", "git rev-list --count main"), "1");

    sh(world, "project", &format!("echo yes >{folder}/mended"));
    desktop.expect_widget("label: 2 files +2");
    merge();
    desktop.expect_widget("button: Undo");
    desktop.expect_picture("landing-merged", |_| true);
    assert_eq!(read(world, "project/roof"), "tiles\n");
    assert_eq!(sh(world, "project", "git rev-list --count main"), "2");
    world.expect(&["agent", "list"], json!([]));

    undo(&desktop, "Merged");
    world.expect(&["agent", "list"], json!([{"name": "Ada", "cwd": folder}]));
    assert_eq!(sh(world, "project", "git rev-list --count main"), "1");
    assert_eq!(window.text(), "");
}

#[test]
fn a_conflict_is_in_both_rows_and_between_the_desks_until_one_side_is_discarded() {
    let mut desktop = Desktop::still();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    commit_project(world);
    add_with_work(world, "Ada", "sed -i 's/= 7$/= 8/' prices.py");
    add_with_work(world, "Bo", "sed -i 's/= 7$/= 9/' prices.py");
    add_with_work(world, "Cy", "sed -i 's/= 70$/= 0/' prices.py");
    let window = desktop.open_office();
    expect_row(&desktop, "Ada", "Conflicts with Bo");
    expect_row(&desktop, "Bo", "Conflicts with Ada");
    let has_line = |picture: &Picture| picture.find(RED).len() > 50;
    desktop.expect_settled("conflict", has_line);

    desktop.click("list item: Bo");
    desktop.expect_widget("label: Conflicts with Ada in prices.py");
    desktop.expect_picture("conflict-open", |_| true);
    desktop.click("button: Tell Both");
    world.expect(&["sessions"], json!([{}, {}]));
    for name in ["ada", "bo"] {
        let transcript = || world.run(&["bullpen", "transcript", name]);
        until("the warning", transcript, |text| text.contains("Your work conflicts"));
    }
    world.expect(&["sessions"], json!([{"state": "idle"}, {"state": "idle"}]));

    desktop.xdotool("key ctrl+r");
    desktop.expect_widget("label: price_7 = 9");
    choose(&desktop, "Discard…", "d");
    desktop.expect_widget("label: Discard Bo’s Work?");
    desktop.click("button: Discard");
    desktop.expect_widget("button: Undo");
    desktop.expect_no_widget("label: Conflicts with");
    desktop.expect_picture("conflict-gone", |picture| picture.is_furnished() && !has_line(picture));
    undo(&desktop, "Discarded");
    expect_row(&desktop, "Ada", "Conflicts with Bo");
    assert_eq!(window.text(), "");
}

#[test]
fn a_pull_request_shows_its_checks_and_once_merged_is_cleaned_up() {
    let mut desktop = Desktop::still();
    let path = format!(
        "{}:{}",
        desktop.world.path("bin").display(),
        sh(&desktop.world, "project", "printf %s $PATH")
    );
    desktop.world.export("PATH", path);
    let world = &desktop.world;
    let pull = json!({
        "number": 12, "url": "https://example.org/12", "state": "OPEN", "statusCheckRollup": [{"conclusion": "FAILURE"}]
    });
    let gh = format!("#!/bin/sh\ncase $2 in\ncreate) echo '{pull}' >~/pull;;\nview) cat ~/pull;;\nesac\n");
    world.write_program("bin/gh", &gh);
    commit_project(world);
    sh(world, "project", "git clone -q --bare . ../origin; git remote add origin ~/origin; git fetch -q");
    let folder = add_with_work(world, "Ada", "echo tiles >roof");
    let window = desktop.open_office();
    review(&desktop, "Ada");
    choose(&desktop, "Open Pull Request", "p");
    desktop.expect_widget("button: Open in Browser");
    expect_row(&desktop, "Ada", "Pull request #12 open, checks failed");
    desktop.expect_picture("landing-pull-request", |_| true);

    sh(
        world,
        "project",
        &format!("git merge -q --squash $(git -C {folder} rev-parse HEAD); git commit -qm Roof"),
    );
    expect_row(&desktop, "Ada", "Merged into main");
    desktop.click("button: Clean Up");
    world.expect(&["agent", "list"], json!([]));
    until(
        "the worktree to go",
        || sh(world, "project", "git worktree list"),
        |list| list.lines().count() == 1,
    );
    assert_eq!(window.text(), "");
}
