//! Reading and answering changes in the window's Changes pane.

use std::fs;

use bullpen_demo::Actor;
use bullpen_tests::{Desktop, Model, World, until};
use serde_json::json;

use crate::own::{ask, read, said};
use crate::remote::Vm;
use crate::repos::{GIT_CONFIG, sh};
use crate::sess::Sess;

/// Makes `~/project` a repository with what it has, and with `prices.py`, whose line 7 is `price_7 = 7`.
pub fn commit_project(world: &World) {
    world.write(".gitconfig", GIT_CONFIG);
    world.write("project/prices.py", String::from_iter((1..=80).map(|n| format!("price_{n} = {n}\n"))));
    sh(world, "project", "git init -q; git add .; git commit -qm Begin");
}

/// A stand-in session in a new worktree, where these commands have run.
pub fn in_worktree(world: &World, name: &str, commands: &str) -> Actor {
    sh(world, "project", &format!("git worktree add -qb {name} ../{name}; cd ../{name}; {commands}"));
    let mut actor = world.actor(world.path(name).to_str().unwrap());
    actor.prompt("Mend the prices").unwrap();
    actor.say("They are mended.").unwrap();
    actor.finish_turn().unwrap();
    actor
}

/// Opens somebody's changes on the Desk, at the conversation's whole width.
#[track_caller]
pub fn review(desktop: &Desktop, name: &str) {
    let row = format!("list item: {name},");
    desktop.expect_widget(&row);
    desktop.xdotool("key alt+2");
    desktop.click(&row);
    desktop.expect_widget("label: Message ");
    desktop.xdotool("key ctrl+r");
    desktop.expect_focus("group: Diff");
}

/// Undoes the act whose summary starts so, from the list of them all. Unlike a toast, that waits for the test.
#[track_caller]
pub fn undo(desktop: &Desktop, summary: &str) {
    desktop.click("button: Main Menu");
    desktop.expect_menu_item("Undo a Revert");
    desktop.xdotool("key u");
    desktop.expect_active("Undo");
    desktop.click(&format!("button: Undo: {summary}"));
}

/// Presses keys in the diff, and waits until a screen reader says this of the cursor's row.
#[track_caller]
fn go(desktop: &Desktop, keys: &str, row: &str) {
    desktop.xdotool(&format!("key {keys}"));
    desktop.expect_focus(&format!("group: Diff · {row}"));
}

#[track_caller]
fn choose_scope(desktop: &Desktop, keys: &str) {
    desktop.click("button: Which Changes");
    desktop.expect_menu_item("Since the Start");
    desktop.xdotool(&format!("key {keys} Return"));
    desktop.expect_no_widget("menu item: ");
}

#[test]
fn a_diff_is_read_marked_and_reverted_by_keyboard() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    commit_project(world);
    world.write_program("editor", "#!/bin/sh\necho \"$@\" >~/opened.new && mv ~/opened.new ~/opened\n");
    let editor = format!("[Editor]\ncommand={} {{file}}:{{line}}\n", world.path("editor").display());
    world.write(".config/bullpen/window.ini", format!("[Office]\noffer-setup=false\n{editor}"));
    let _actor = in_worktree(
        world,
        "fix",
        r"sed -i 's/= 7$/= 700/; s/= 70$/= 0/' prices.py; printf '\0\1' >logo.png; echo locked >yarn.lock
          mkdir docs; echo '<b>bold</b> & more' >'docs/<i>a&b.md'",
    );
    let window = desktop.open_office();
    review(&desktop, "fix");
    for shown in ["4 files +4 −2", "<b>bold</b> & more", "docs/<i>a&b.md", "Binary file", "price_7 = 700"] {
        desktop.expect_widget(&format!("label: {shown}"));
    }
    desktop.expect_widgets("the same counts in the heading", |names| {
        names.iter().any(|name| name.starts_with("label: fix · ") && name.contains("+4 −2"))
    });
    desktop.expect_no_widget("label: locked");
    desktop.expect_picture("changes", |_| true);

    go(&desktop, "End", "Show This Generated File");
    desktop.xdotool("key Return");
    desktop.expect_widget("label: locked");
    go(&desktop, "Home n n", "Removed line 7: price_7 = 7");
    go(&desktop, "j j j j j", "56 unchanged lines");
    desktop.xdotool("key Return");
    desktop.expect_widget("label: price_30 = 30");
    desktop.expect_widget("button: 16 unchanged lines");

    go(&desktop, "s n", "Added line 70: price_70 = 0");
    let [old, new] = ["70", "0"].map(|price| desktop.expect_in_sight(&format!("label: price_70 = {price}")));
    assert!(old.y == new.y && old.x + old.width < new.x, "{old:?} is not beside {new:?}");
    desktop.expect_picture("changes-side-by-side", |_| true);
    desktop.xdotool("key e");
    assert_eq!(read(world, "opened"), format!("{}:70\n", world.path("fix/prices.py").display()));

    desktop.xdotool("key Delete");
    desktop.expect_widget("label: 4 files +3 −1");
    let prices = read(world, "fix/prices.py");
    assert!(prices.contains("price_7 = 700\n") && prices.contains("price_70 = 70\n"));
    desktop.click("button: Undo");
    desktop.expect_widget("label: 4 files +4 −2");

    desktop.click("button: prices.py · modified");
    go(&desktop, "v", "yarn.lock");
    desktop.expect_widget("button: prices.py · modified · +2 −2 · viewed");
    desktop.expect_no_widget("label: price_7");
    sh(world, "project", "sed -i 's/= 700$/= 701/' ../fix/prices.py");
    desktop.expect_widget("label: price_7 = 701");

    desktop.xdotool("key shift+r");
    desktop.expect_widget("label: All Reviewed");
    choose_scope(&desktop, "Down Down");
    desktop.expect_widget("label: 4 files +4 −2");
    desktop.resize(360, 700);
    desktop.expect_in_sight("button: Merge…");
    desktop.expect_in_sight("button: Changes Menu");
    desktop.expect_picture("changes-narrow", |_| true);
    assert_eq!(window.text(), "");
}

#[test]
fn a_comment_goes_to_the_agent_and_then_only_the_fix_is_new() {
    let mut desktop = Desktop::still();
    let _model = Model::for_agents(&mut desktop.world);
    desktop.world.set("ADW_DEBUG_COLOR_SCHEME", "prefer-dark");
    let world = &desktop.world;
    commit_project(world);
    world.run(&["bullpen", "agent", "add", "Ada", ".", "--mode", "acceptEdits"]);
    let write = |file: &str, text: &str| {
        let input = json!({"file_path": world.path(file), "content": text});
        ask(world, "ada", json!([{"tool": "Write", "input": input}, {"text": "Written"}]));
    };
    write("project/tax.py", "def tax(price):\n    return price * 0.2\n");
    let _neighbour = world.actor(world.path("project").to_str().unwrap());
    let window = desktop.open_office();
    review(&desktop, "Ada");
    desktop.expect_widget("label: Ada shares this folder with");

    go(&desktop, "End", "Added line 2");
    desktop.xdotool("key c");
    desktop.expect_widget("label: Comment on tax.py:2");
    desktop.type_into("Bullpen", "Name the <b>rate</b>");
    desktop.expect_picture("changes-commenting-dark", |_| true);
    desktop.xdotool("key Return");
    desktop.expect_widget("button: Send 1 Comment");
    desktop.expect_widget("label: Name the <b>rate</b>");
    desktop.expect_picture("changes-comment-dark", |_| true);
    desktop.xdotool("key ctrl+Return");
    desktop.expect_widget("label: All Reviewed");
    let is_comment = |text: &String| text.contains("tax.py:2") && text.contains("Name the <b>rate</b>");
    until("the message", || said(world, "ada", "user"), |all| all.iter().any(is_comment));
    until("its reply", || said(world, "ada", "assistant"), |all| all.len() == 2);

    write("project/rate.py", "RATE = 0.2\n");
    desktop.expect_widget("label: RATE = 0.2");
    desktop.expect_widget("label: 1 file +1");
    desktop.expect_no_widget("label: def tax");

    // The first turn is the last of the menu.
    choose_scope(&desktop, "Up");
    desktop.expect_widget("label: def tax");
    desktop.expect_no_widget("label: RATE");
    desktop.click("button: Changes Menu");
    desktop.expect_menu_item("Go Back to Before This Turn");
    desktop.xdotool("key b");
    desktop.expect_widget("button: Undo");
    assert_eq!(sh(world, "project", "git status --short"), "");
    assert_eq!(window.text(), "");
}

#[test]
fn beside_a_terminal_the_changes_follow_the_folder() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    commit_project(world);
    let terminal = Sess::start(world, "build", "sh");
    let window = desktop.open_office();
    desktop.click("tab: Terminals");
    desktop.click("button: Terminal build,");
    desktop.click("button: Full Screen");
    desktop.expect_widget("label: No Changes");
    terminal.enter("echo fresh >made.txt; git mv prices.py costs.py");
    desktop.expect_widget("label: fresh");
    desktop.expect_widget("label: prices.py → costs.py");
    desktop.expect_picture("changes-beside-terminal", |_| true);
    desktop.click("button: made.txt · added");
    desktop.xdotool("key Delete");
    desktop.expect_no_widget("label: fresh");
    assert!(!world.path("project/made.txt").exists());
    assert_eq!(window.text(), "");
}

#[test]
fn of_fifty_thousand_lines_only_those_near_the_screen_get_widgets() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    commit_project(world);
    let _actor =
        in_worktree(world, "big", "for n in $(seq 100 599); do seq -f \"line_${n}_%g = 0\" 100 >$n.py; done");
    let window = desktop.open_office();
    review(&desktop, "big");
    desktop.expect_widget("label: 500 files +50000");
    desktop.expect_widget("label: line_100_1 = 0");
    // The last patches may come after the first key.
    desktop.move_focus_to("group: Diff · Added line 100: line_599_100", "End");
    desktop.expect_in_sight("label: line_599_100 = 0");
    desktop.expect_in_sight("button: 599.py · added");
    desktop.expect_widgets("few lines", |names| {
        names.iter().filter(|name| name.starts_with("label: line_")).count() < 300
    });
    assert_eq!(window.text(), "");
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn the_changes_of_another_host_are_followed_and_reverted() {
    let mut desktop = Desktop::still();
    let Vm { dev, machine: _machine, .. } = &Vm::for_client(&mut desktop.world);
    desktop.world.write(".config/bullpen/window.ini", "[Hosts]\nssh=vm\n");
    commit_project(dev);
    dev.run(&["bullpen", "agent", "add", "Wim", ".", "--worktree"]);
    let folder = dev.expect_among(&["agent", "list"], json!({"name": "Wim"}))["cwd"].clone();
    let file = format!("{}/far.txt", folder.as_str().unwrap());
    sh(dev, "project", &format!("echo 'from afar' >{file}"));
    let window = desktop.open_office();
    review(&desktop, "Wim on vm");
    desktop.expect_widget("label: from afar");
    sh(dev, "project", &format!("echo 'and more' >>{file}"));
    desktop.expect_widget("label: and more");
    go(&desktop, "Home", "far.txt");
    desktop.xdotool("key Delete");
    desktop.expect_widget("label: No Changes");
    assert!(!fs::exists(&file).unwrap());
    undo(&desktop, "Reverted");
    desktop.expect_widget("label: and more");
    assert_eq!(window.text(), "");
}
