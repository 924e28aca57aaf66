//! Conflicts between open work, and with the base.

use serde_json::json;

use crate::repos::{session, sh, turn, with_repository, worktree};

#[test]
fn only_a_real_conflict_shows_and_it_goes_when_it_is_resolved() {
    let world = with_repository();
    ["ada", "bo", "cy"].into_iter().for_each(|name| worktree(&world, name));
    sh(&world, "ada", "sed -i 2s/.*/ada/ a");
    sh(&world, "bo", "sed -i 20s/.*/bo/ a; git commit -qam Twenty");
    sh(&world, "cy", "sed -i 2s/.*/ada/ a");
    assert_eq!(world.json(&["conflicts"]), json!([]));

    sh(&world, "ada", "sed -i 20s/.*/ada/ a; mkdir c; echo 1 >c/d");
    sh(&world, "cy", "echo 1 >c");
    let both = json!([{"agents": ["ada", "bo"], "paths": ["a"]}, {"agents": ["ada", "cy"], "paths": ["c"]}]);
    world.expect(&["conflicts"], both);
    let rows = json!([{"conflicts": ["bo", "cy"]}, {"conflicts": ["ada"]}, {"conflict_paths": ["c"]}]);
    world.expect(&["changes"], rows);

    // Nobody asks, so only the daemon's own watch can end these.
    let signals = world.monitor("interface='org.freedesktop.DBus.Properties'");
    sh(&world, "ada", "sed -i 20s/.*/20/ a; rm -r c");
    signals.expect(r#""Conflicts":{"type":"as","data":[]}"#);
    assert_eq!(world.json(&["conflicts"]), json!([]));
}

#[test]
fn work_conflicts_with_its_base_and_with_a_session_in_the_main_checkout() {
    let world = with_repository();
    worktree(&world, "ada");
    sh(&world, "ada", "sed -i 2s/.*/ada/ a b");
    let (mut actor, id) = session(&world, "project");
    turn(&world, &mut actor, "project", "sed -i 2s/.*/main/ a");
    world.expect(&["conflicts"], json!([{"agents": ["ada", "project"], "paths": ["a"]}]));
    let line = world.output(&["bullpen", "statusline"], json!({"session_id": id}).to_string().as_bytes());
    assert!(String::from_utf8_lossy(&line.stdout).contains("Conflicts with ada"), "{line:?}");

    turn(&world, &mut actor, "project", "git checkout a");
    sh(&world, "project", "git rm -q b; git commit -qm Gone");
    world.expect(&["conflicts"], json!([{"agents": ["ada", "main"], "base": "main", "paths": ["b"]}]));
    sh(&world, "ada", "git checkout b; git commit -qam Mine; git rebase -q main");
    assert_eq!(world.json(&["conflicts"]), json!([]));
    world.expect(&["diff", "ada", "--since", "start"], json!({"files": [{"path": "a"}]}));
}
