//! Merging, discarding, and undoing both.

use bullpen_tests::{Claude, Model, World, column, id_of, until};
use serde_json::json;

use crate::own::{ask, bash, read, request, results, said};
use crate::repos::{begin_turn, make_repository, session, sh, stat, state_of, with_repository, worktree};

/// A commit, a staged edit, an unstaged one, a new file and an ignored one.
pub const MESSY_WORK: &str = "echo 1 >first; git add first; git commit -qm Own; sed -i 1s/.*/staged/ a; git add a; \
                              sed -i 9s/.*/unstaged/ a; echo new >untracked; echo key >.env";

fn set_check(world: &World, line: &str) {
    world.write(".config/bullpen/config.yaml", format!("project:\n  check: {}\n", json!(line)));
    world.run(&["bullpen", "status"]);
}

/// The last line of what a command prints when it fails.
#[track_caller]
fn failure(world: &World, words: &[&str]) -> String {
    let output = world.output(&[&["bullpen"], words].concat(), b"");
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    String::from_utf8_lossy(&output.stderr).lines().last().unwrap().to_owned()
}

#[test]
fn three_tasks_fan_out_meet_in_a_conflict_are_reviewed_and_land() {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    make_repository(&world);
    world.write(".claude/settings.json", json!({"permissions": {"allow": ["Bash"]}}).to_string());
    let edit = |script: &str| json!([bash(script), {"text": "Done"}]);
    for script in ["sed -i 5s/.*/ada/ a", "sed -i 5s/.*/bo/ a && touch notes", "sed -i 25s/.*/cy/ a && rm b"]
    {
        world.run(&["bullpen", "new", "--worktree", &Claude::script(&edit(script))]);
    }
    let done = json!({"state": "idle", "last_reply": "Done"});
    world.expect(&["sessions"], json!([done, done, done]));
    world.expect(&["conflicts"], json!([{"agents": ["ada", "bo"], "paths": ["a"]}]));
    assert_eq!(stat(&world, "bo", "review"), ["modified a +1 -1", "added notes +0 -0"]);

    let fix = Claude::script(&edit("sed -i -e 5s/.*/5/ -e 15s/.*/bo/ a"));
    world.run(&["bullpen", "review", "bo", "comment", "a:5", &fix]);
    world.run(&["bullpen", "review", "bo", "send"]);
    world.expect(&["conflicts"], json!([]));
    world.expect(&["sessions"], json!([done, done, done]));
    assert!(said(&world, "bo", "user")[1].contains("a:5\n> bo\n"));
    assert_eq!(stat(&world, "bo", "review"), ["modified a +2 -2"]);
    assert_eq!(world.json(&["review", "bo"]), json!([]));
    world.expect(&["review", "bo", "turns"], json!([{"number": 1}, {"number": 2}]));

    let (before, conversation) =
        (state_of(&world, "project/.claude/worktrees/cy"), said(&world, "cy", "user"));
    for who in ["ada", "bo", "cy"] {
        world.run(&["bullpen", "merge", who]);
    }
    let landed = "grep -n '[a-z]' a | xargs; ls; git status --short; git branch; ls .claude/worktrees";
    assert_eq!(sh(&world, "project", landed), "5:ada 15:bo 25:cy\na\nnotes\n* main");
    world.expect(&["agent", "list"], json!([]));
    world.expect(&["sessions"], json!([]));
    world.expect(&["attention"], json!([]));

    world.run(&["bullpen", "undo"]);
    assert_eq!(sh(&world, "project", landed), "5:ada 15:bo\na\nb\nnotes\n* main\n+ worktree-cy\ncy");
    assert_eq!(state_of(&world, "project/.claude/worktrees/cy"), before);
    assert_eq!(stat(&world, "cy", "start"), ["modified a +1 -1", "deleted b +0 -30"]);
    assert_eq!(said(&world, "cy", "user"), conversation);
    ask(&world, "cy", edit("touch back && ls"));
    assert!(results(&model).contains("back"));
    assert_eq!(stat(&world, "cy", "turn"), ["added back +0 -0"]);
    let again = world.json(&["new", "--worktree", &Claude::script(&json!([{"text": "Again"}]))]);
    assert!(again["cwd"].as_str().unwrap().ends_with("/worktrees/ada"));
}

#[test]
fn a_conflict_goes_to_both_through_the_hive_and_a_failure_back_to_its_agent() {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    make_repository(&world);
    for name in ["ada", "bo"] {
        worktree(&world, name);
        sh(&world, name, &format!("sed -i 5s/.*/{name}/ a"));
    }
    assert_eq!(world.json(&["conflicts", "--tell"]), json!({"told": ["ada", "bo"]}));
    for (who, other) in [("ada", "bo"), ("bo", "ada")] {
        world.expect_session(json!({"name": who, "state": "idle"}));
        let warning = format!("conflicts with that of {other} in a");
        until(&warning, || world.json(&["transcript", who]).to_string(), |page| page.contains(&warning));
    }
    world.expect(&["sessions"], json!([{"state": "idle"}, {"state": "idle"}]));

    set_check(&world, "echo 2 tests have failed; false");
    let base = state_of(&world, "project");
    assert!(failure(&world, &["merge", "ada"]).contains("bullpen review ada hand-back"));
    assert_eq!(state_of(&world, "project"), base);
    world.run(&["bullpen", "review", "ada", "hand-back"]);
    world.expect(&["outbox"], json!([]));
    world.expect(&["sessions"], json!([{"state": "idle"}, {"state": "idle"}]));
    assert!(said(&world, "ada", "user").last().unwrap().contains("    2 tests have failed"));
    world.run(&["bullpen", "merge", "ada", "--no-check"]);

    let (base, work) = (state_of(&world, "project"), state_of(&world, "bo"));
    assert!(failure(&world, &["merge", "bo"]).contains("it conflicts with main in a"));
    assert_eq!((state_of(&world, "project"), state_of(&world, "bo")), (base, work));
    world.run(&["bullpen", "review", "bo", "hand-back"]);
    world.expect(&["outbox"], json!([]));
    world.expect(&["sessions"], json!([{"state": "idle"}]));
    assert!(said(&world, "bo", "user").last().unwrap().contains("rebase it onto main"));

    let reply = crate::own::begin(
        &world,
        "bo",
        json!([bash("bullpen discard bo; bullpen undo; bullpen merge bo"), {"text": "Tried"}]),
    );
    world.run(&["bullpen", "allow", &request(&world, json!({"tool": "Bash"}))]);
    reply.expect("Tried");
    assert_eq!(results(&model).matches("only the user").count(), 3, "{}", results(&model));
}

#[test]
fn the_check_sees_the_merged_result_and_merges_queue() {
    let world = with_repository();
    set_check(&world, "ls | xargs >>~/checked; until test -e ~/go; do sleep 0.1; done");
    for name in ["ada", "bo"] {
        worktree(&world, name);
        sh(&world, name, &format!("touch {name}"));
    }
    let first = world.record(world.command("bullpen").args(["merge", "ada"]));
    first.expect("bullpen attach ada-check");
    let second = world.record(world.command("bullpen").args(["merge", "bo"]));
    world.expect(&["changes"], json!([{"stage": "check"}, {"stage": "queued"}]));
    assert!(world.refused(&["bullpen", "discard", "bo"]).contains("is being merged"));
    read(&world, "checked");
    sh(&world, "project", "test ! -e ada; touch mine; git add mine; git commit -qm Mine; touch ~/go");
    first.expect("Merged the work of ada into main");
    second.expect("Merged the work of bo into main");
    assert_eq!(read(&world, "checked"), "a ada b\na ada b mine\na ada b bo mine\n");
    assert_eq!(
        sh(&world, "project", "git log --format=%s | xargs -d'\\n'"),
        "Work of bo Work of ada Mine First"
    );
}

#[test]
fn uncommitted_work_in_the_main_checkout_is_never_overwritten() {
    let world = with_repository();
    worktree(&world, "ada");
    sh(&world, "ada", "echo 31 >>a; echo new >c; echo theirs >.env; git add -f .env");
    for (dirt, path, cleaning) in [
        ("echo 0 >a", "a", "git checkout a"),
        ("echo mine >c", "c", "rm c"),
        ("echo key >.env", ".env", "rm .env"),
    ] {
        sh(&world, "project", dirt);
        let before = [state_of(&world, "project"), state_of(&world, "ada")];
        assert!(
            world.refused(&["bullpen", "merge", "ada"]).contains(&format!("uncommitted work on {path} in"))
        );
        assert_eq!([state_of(&world, "project"), state_of(&world, "ada")], before);
        sh(&world, "project", cleaning);
    }
    sh(&world, "project", "echo staged >>b; git add b; echo unstaged >>b; touch loose");
    let before = state_of(&world, "project");
    world.run(&["bullpen", "merge", "ada"]);
    assert_eq!(sh(&world, "project", "git status --short; cat c"), "MM b\n?? loose\nnew");

    sh(&world, "project", "echo later >>c");
    assert!(world.refused(&["bullpen", "undo"]).contains("uncommitted work on c"));
    sh(&world, "project", "git commit -qm Later c");
    assert!(world.refused(&["bullpen", "undo"]).contains("would lose the 1 later commit"));
    sh(&world, "project", "git reset -q --soft HEAD~; git checkout -q HEAD c; bullpen undo");
    assert_eq!(state_of(&world, "project"), before);
}

#[test]
fn what_cannot_be_merged_is_refused_with_its_reason() {
    let world = with_repository();
    worktree(&world, "ada");
    assert!(world.refused(&["bullpen", "merge", "ada"]).contains("has changed nothing"));
    assert!(world.refused(&["bullpen", "merge", "nobody"]).contains("bullpen changes"));
    assert!(world.refused(&["bullpen", "merge", "ada", "--into", "none"]).contains("no other branch"));
    let (_in_main, id) = session(&world, "project");
    assert!(world.refused(&["bullpen", "merge", &id]).contains("main checkout"));
    let (mut actor, _) = session(&world, "ada");
    begin_turn(&world, &mut actor, "touch c");
    for verb in ["merge", "discard"] {
        assert!(world.refused(&["bullpen", verb, "ada"]).contains("middle of a turn"));
    }
}

#[test]
fn a_squash_runs_the_users_hooks_and_is_signed() {
    let world = with_repository();
    let signing =
        "git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true";
    sh(&world, "project", &format!("ssh-keygen -qt ed25519 -N '' -f ~/key; {signing}"));
    worktree(&world, "ada");
    sh(&world, "ada", MESSY_WORK);
    let before = state_of(&world, "ada");
    world.write_program(
        "project/.git/hooks/pre-commit",
        "#!/bin/sh\ntest -e ~/tidy || { echo untidy; exit 1; }\n",
    );
    world.write_program("project/.git/hooks/commit-msg", "#!/bin/sh\necho Hooked >>\"$1\"\n");
    assert!(world.refused(&["bullpen", "merge", "ada", "--squash"]).contains("untidy"));
    assert_eq!(state_of(&world, "ada"), before);

    world.write("tidy", "");
    world.run(&["bullpen", "merge", "ada", "--squash", "--keep", "-m", "All of it"]);
    assert_eq!(sh(&world, "project", "git log --format=%s"), "All of it Hooked\nFirst");
    assert!(sh(&world, "project", "git cat-file commit HEAD").contains("gpgsig"));
    world.expect(&["changes"], json!([{"name": "ada", "is_merged": true, "files": 0}]));
    world.run(&["bullpen", "undo"]);
    assert_eq!(state_of(&world, "ada"), before);

    world.run(&["bullpen", "merge", "ada", "--keep"]);
    sh(&world, "ada", "echo more >next");
    assert_eq!(stat(&world, "ada", "start"), ["added next +1 -0"]);
    world.run(&["bullpen", "merge", "ada"]);
    assert_eq!(sh(&world, "project", "cat next; git rev-list --count HEAD"), "more\n4");
}

#[test]
fn a_discard_is_undone_whole_after_a_prune_and_beside_the_worktree_that_took_its_name() {
    let world = with_repository();
    worktree(&world, "ada");
    sh(&world, "ada", MESSY_WORK);
    world.run(&["bullpen", "agent", "mode", "ada", "plan"]);
    world.run(&["bullpen", "review", "ada", "comment", "a:1", "Kept"]);
    let before = state_of(&world, "ada");
    world.run(&["bullpen", "discard", "ada"]);
    assert_eq!(sh(&world, "project", "git branch; test ! -e ~/ada; git status --short"), "* main");
    sh(&world, "project", "git reflog expire --expire=now --all; git worktree prune; git gc -q --prune=now");
    world.kill_daemon();
    world.run(&["bullpen", "undo"]);
    assert_eq!(state_of(&world, "ada"), before);
    sh(&world, "ada", "git fsck --no-dangling");
    world.expect(&["agent", "list"], json!([{"id": "ada", "permission_mode": "plan"}]));
    world.expect(&["review", "ada"], json!([{"text": "Kept"}]));

    let act = world.json(&["discard", "ada"]);
    worktree(&world, "ada");
    assert_eq!(stat(&world, "ada", "start"), [""; 0]);
    world.expect(&["undo", "--list"], json!([{"kind": "discard", "id": id_of(&act)}]));
    assert!(world.run(&["bullpen", "undo", &id_of(&act)[..8]]).contains("ada-2"));
    assert_eq!(state_of(&world, "ada-2"), before + "-2");
    assert_eq!(column(&world.json(&["agent", "list"]), "name"), ["ada", "ada2"]);
}

#[test]
fn a_worktree_that_nobody_is_in_merges_into_the_branch_that_it_began_from() {
    let world = with_repository();
    sh(&world, "project", "git branch release; git worktree add -q -b fix ~/fix release; echo 1 >~/fix/c");
    sh(&world, "fix", "bullpen merge .");
    assert_eq!(sh(&world, "project", "git branch; git show release:c; test ! -e c"), "* main\n  release\n1");
    world.run(&["bullpen", "undo"]);
    world.run(&["bullpen", "merge", "fix", "--into", "main"]);
    assert_eq!(sh(&world, "project", "cat c; git rev-list --count release"), "1\n1");
    world.run(&["bullpen", "undo"]);
    world.expect(&["changes"], json!([{"base": "release"}]));

    // The branch is from yesterday, and the next one is made from its `HEAD`.
    let yesterday = "GIT_COMMITTER_DATE=$(date -Rd yesterday)";
    sh(&world, "project", &format!("{yesterday} git branch develop; git worktree add -q ~/dev develop"));
    sh(
        &world,
        "dev",
        "git commit -qm Unreleased --allow-empty; git worktree add -q -b feat ~/feat; touch ~/feat/d",
    );
    let feat = world.path("feat").display().to_string();
    assert!(
        world
            .refused(&["bullpen", "merge", &feat, "--into", "main"])
            .contains("also bring 1 commit of develop")
    );
    assert!(sh(&world, "feat", "bullpen merge .").contains("into develop"));
    assert!(sh(&world, "project", "bullpen merge ~/dev").contains("The branch develop stays"));
    assert!(world.refused(&["bullpen", "merge", "dev"]).contains("has gone with its merge"));
    assert_eq!(
        sh(&world, "project", "bullpen undo >/dev/null; git -C ~/dev branch --show-current"),
        "develop"
    );
}

#[test]
fn a_branch_that_was_merged_elsewhere_is_noticed_squashed_or_not() {
    let world = with_repository();
    sh(
        &world,
        "project",
        "git clone -q --bare . ~/origin; git remote add origin ~/origin; git fetch -q; git branch -qu origin/main",
    );
    for name in ["ada", "bo", "cy"] {
        worktree(&world, name);
        sh(
            &world,
            name,
            &format!(
                "for n in 1 2; do echo $n >>{name}; git add -A; git commit -qm $n; done; git push -q origin {name}"
            ),
        );
    }
    world.expect(&["changes"], json!([{"is_merged": false}, {"is_merged": false}, {"is_merged": false}]));
    let landing =
        "git merge -q --no-ff origin/ada; git merge -q --squash origin/bo; git commit -qm Bo; git push -q";
    sh(&world, "", &format!("git clone -q origin other; cd other; {landing}; cd ~/project; git fetch -q"));
    world.expect(&["changes"], json!([{"is_merged": true}, {"is_merged": true}, {"is_merged": false}]));
    assert!(world.run(&["bullpen", "changes"]).contains("`bullpen discard bo` cleans it up"));
    assert!(world.run(&["bullpen", "discard", "bo"]).starts_with("Cleaned up the merged work of bo"));
}

#[test]
fn a_worktree_that_is_made_anew_by_hand_has_nothing_of_the_last() {
    let world = with_repository();
    worktree(&world, "ada");
    sh(&world, "ada", "echo 1 >old; bullpen review ada comment old:1 Old");
    sh(
        &world,
        "project",
        "git worktree remove --force ~/ada; git worktree add -q -b next ~/ada; echo 2 >~/ada/new",
    );
    assert_eq!(stat(&world, "ada", "review"), ["added new +1 -0"]);
    world.expect(&["changes"], json!([{"branch": "next", "comments": 0}]));
}

#[test]
fn an_unresolved_conflict_is_not_merged_and_can_be_discarded() {
    let world = with_repository();
    worktree(&world, "ada");
    sh(&world, "project", "echo main >>a; git commit -qam Main");
    sh(
        &world,
        "ada",
        "echo ada >>a; git stash -q; git rebase -q main; ! git stash pop -q; seq 99 >c; git add c; rm c",
    );
    let before = state_of(&world, "ada");
    assert!(world.refused(&["bullpen", "merge", "ada"]).contains("unresolved conflicts in a"));
    sh(&world, "project", "bullpen discard ada; test ! -e ~/ada; git gc -q --prune=now; bullpen undo");
    assert_eq!(state_of(&world, "ada"), before);
    assert_eq!(sh(&world, "ada", "git show :c | wc -l; git add -A"), "99");
    assert!(world.refused(&["bullpen", "merge", "ada"]).contains("unresolved conflicts in a"));
    world.run(&["bullpen", "merge", "ada", "--no-check"]);
}

#[test]
fn a_check_stops_at_its_first_failing_line_or_at_ctrl_c_and_a_late_file_stays() {
    let world = with_repository();
    worktree(&world, "ada");
    sh(&world, "ada", "touch c");
    let base = state_of(&world, "project");
    set_check(&world, "false\necho linted");
    assert!(failure(&world, &["merge", "ada"]).contains("has failed with status 1"));

    set_check(&world, "sleep 600");
    let merge = world.record(world.command("bullpen").args(["merge", "ada"]));
    merge.expect("Running the check");
    world.run(&["kill", "-INT", &merge.pid.to_string()]);
    merge.expect("the merge was cancelled");
    assert_eq!((state_of(&world, "project"), world.json(&["sess", "list"])), (base, json!([])));

    set_check(&world, "touch late");
    assert!(
        world
            .run(&["bullpen", "merge", "ada"])
            .contains("stays, since it has changed after its commit, in late")
    );
    assert_eq!(stat(&world, "ada", "start"), ["added late +0 -0"]);
}
