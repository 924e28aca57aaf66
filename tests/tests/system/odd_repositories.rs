//! Repositories in an unusual state get the right result, or a clear refusal.

use bullpen_tests::World;
use serde_json::json;

use crate::repos::{GIT_CONFIG, session, sh, stat, state_of, turn, with_repository, worktree};

#[test]
fn an_unborn_branch_has_diffs_and_reverts_but_no_worktree() {
    let world = World::default();
    world.write(".gitconfig", GIT_CONFIG);
    sh(&world, "project", "git init -q; touch mine");
    let (mut actor, who) = session(&world, "project");
    turn(&world, &mut actor, "project", "echo 1 >a");
    assert!(world.refused(&["bullpen", "agent", "add", "Bo", ".", "--worktree"]).contains("no commit yet"));
    turn(&world, &mut actor, "project", "echo 2 >b; git add a; git commit -qm First");
    assert_eq!(stat(&world, &who, "start"), ["added a +1 -0", "added b +1 -0"]);
    world.run(&["bullpen", "review", &who, "revert", "b"]);
    assert_eq!(sh(&world, "project", "ls"), "a\nmine");
}

#[test]
fn a_detached_head_is_merged_and_comes_back_detached() {
    let world = with_repository();
    sh(
        &world,
        "project",
        "git worktree add -q --detach ~/ada; cd ~/ada; echo 1 >c; git add c; git commit -qm C; touch d",
    );
    let (before, path) = (state_of(&world, "ada"), world.path("ada").display().to_string());
    world.run(&["bullpen", "merge", &path]);
    assert_eq!(sh(&world, "project", "ls | xargs"), "a b c d");
    world.run(&["bullpen", "undo"]);
    assert_eq!(state_of(&world, "ada"), before);

    sh(&world, "project", "git checkout -q --detach; bullpen merge ~/ada");
    assert_eq!(sh(&world, "project", "ls | xargs; git show main:c"), "a b\n1");
}

#[test]
fn a_submodules_commit_is_shown_and_merged_and_its_own_commits_outlast_a_discard() {
    let world = with_repository();
    sh(
        &world,
        "",
        "git config --global protocol.file.allow always; git init -q lib; git -C lib commit -qm One --allow-empty",
    );
    sh(&world, "project", "git submodule -q add ~/lib lib; git commit -qm Lib");
    worktree(&world, "ada");
    sh(
        &world,
        "ada",
        "git submodule -q update --init; cd lib; echo 1 >x; git add x; git commit -qm Two; touch loose",
    );
    assert_eq!(stat(&world, "ada", "start"), ["modified lib +1 -1"]);
    assert!(world.refused(&["bullpen", "review", "ada", "revert", "lib"]).contains("submodule lib is left"));
    world.run(&["bullpen", "discard", "ada"]);
    world.run(&["bullpen", "undo"]);
    assert_eq!(sh(&world, "ada/lib", "git log --format=%s; git status --short"), "Two\nOne\n?? loose");

    // The base would name a commit that only the removed worktree had.
    let report = world.run(&["bullpen", "merge", "ada"]);
    assert!(report.contains("The worktree stays, since the submodule lib has"), "{report}");
    assert_eq!(sh(&world, "project", "git rev-parse HEAD:lib"), sh(&world, "ada/lib", "git rev-parse HEAD"));
}

#[test]
fn a_file_in_lfs_is_reverted_and_merged_with_its_real_contents() {
    let world = with_repository();
    sh(
        &world,
        "project",
        "git lfs install; git lfs track '*.bin'; seq 1000 >big.bin; git add -A; git commit -qm Big",
    );
    worktree(&world, "ada");
    assert_eq!(stat(&world, "ada", "start"), [""; 0]);
    let kept = sh(&world, "project", "find .git/lfs -type f");
    sh(&world, "ada", "seq 2000 >big.bin");
    assert_eq!(stat(&world, "ada", "start"), ["modified big.bin +2 -2"]);
    assert_eq!(sh(&world, "project", "find .git/lfs -type f"), kept);
    world.run(&["bullpen", "review", "ada", "revert", "big.bin"]);
    assert_eq!(sh(&world, "ada", "wc -l <big.bin; bullpen undo >/dev/null; wc -l <big.bin"), "1000\n2000");
    world.run(&["bullpen", "merge", "ada"]);
    assert_eq!(sh(&world, "project", "wc -l <big.bin; git show HEAD:big.bin | wc -l"), "2000\n3");
}

#[test]
fn a_rebase_in_progress_is_shown_and_left_alone() {
    let world = with_repository();
    worktree(&world, "ada");
    sh(&world, "project", "echo main >>a; git commit -qam Main");
    sh(&world, "ada", "echo ada >>a; git commit -qam Ada; ! git rebase -q main");
    let before = state_of(&world, "ada");
    assert_eq!(stat(&world, "ada", "start"), ["modified a +4 -0"]);
    for words in [&["merge", "ada"][..], &["discard", "ada"], &["review", "ada", "revert", "a"]] {
        assert!(world.refused(&[&["bullpen"], words].concat()).contains("has a rebase under way"));
    }
    assert_eq!(state_of(&world, "ada"), before);

    sh(&world, "ada", "git rebase --skip; touch c");
    sh(&world, "project", "! git rebase -q --exec false HEAD~");
    assert!(world.refused(&["bullpen", "merge", "ada"]).contains("main is being rebased"));
}

#[test]
fn any_file_name_is_shown_commented_reverted_and_merged() {
    let world = with_repository();
    let names = ["-rf", ":(top)x", "a b", "line\nbreak", "st*r", "é\u{1b}[31m"];
    worktree(&world, "ada");
    worktree(&world, "bo");
    for name in names.iter().chain(&["star"]) {
        world.write(&format!("ada/{name}"), "ada\n");
    }
    world.write("bo/line\nbreak", "bo\n");
    sh(&world, "ada", r"echo latin >$'caf\351'");
    world.expect(&["conflicts"], json!([{"paths": ["line\nbreak"]}]));
    assert!(!world.run(&["bullpen", "diff", "ada", "--stat"]).contains('\u{1b}'));
    sh(&world, "bo", "git clean -qf; bullpen diff ada | git apply; diff -r -x .git . ../ada");
    let whole = state_of(&world, "ada");
    for name in names {
        world.run(&["bullpen", "review", "ada", "comment", &format!("{name}:1"), "Odd"]);
        world.run(&["bullpen", "review", "ada", "revert", "--", name]);
        assert!(!world.path(&format!("ada/{name}")).exists());
        assert_eq!(stat(&world, "ada", "start").len(), names.len() + 1, "{name}");
        world.run(&["bullpen", "undo"]);
    }
    assert_eq!(state_of(&world, "ada"), whole);
    world.run(&["bullpen", "merge", "ada"]);
    sh(&world, "project", "diff -r -x .git . ../bo");
}

#[test]
fn a_prune_between_two_turns_loses_no_snapshot() {
    let world = with_repository();
    let (mut actor, who) = session(&world, "project");
    let prune = "git reflog expire --expire=now --all; git gc -q --prune=now";
    turn(&world, &mut actor, "project", "seq 40 >c; echo 1 >d; git add d; git commit -qm D; git add c");
    world.run(&["bullpen", "review", &who, "done"]);
    turn(&world, &mut actor, "project", &format!("git reset -q --hard HEAD~; seq 41 >c; {prune}"));
    sh(&world, "project", prune);
    world.kill_daemon();
    turn(&world, &mut actor, "project", "echo other >e");
    assert_eq!(stat(&world, &who, "review"), ["modified c +1 -0", "deleted d +0 -1", "added e +1 -0"]);
    world.run(&["bullpen", "review", &who, "revert", "--turn", "2"]);
    assert_eq!(sh(&world, "project", "wc -l <c; cat d; ls | xargs"), "40\n1\na b c d");
}

#[test]
fn a_repositorys_own_filter_does_not_run_and_a_huge_file_is_named_and_left_out() {
    let world = with_repository();
    let (mut actor, who) = session(&world, "project");
    sh(
        &world,
        "project",
        "git config filter.own.clean 'touch ~/ran; cat'; echo 'new filter=own' >.git/info/attributes",
    );
    turn(&world, &mut actor, "project", "echo 1 >new; truncate -s 40M huge; seq 9 >yarn.lock");
    let diff = world.expect(&["diff", &who], json!({"files": [{"path": "new"}, {"fold": "generated"}]}));
    assert!(diff["notes"][0].as_str().unwrap().ends_with(": huge."));
    assert!(!world.path("ran").exists());
}

#[test]
fn after_any_edits_a_snapshot_is_what_git_would_add() {
    let mut random = fastrand::Rng::with_seed(3);
    for format in ["sha1", "sha256"] {
        let world = World::default();
        world.write(".gitconfig", GIT_CONFIG);
        let first =
            r"printf 'x\r\n' >crlf; git add -A; echo '* text=auto' >.gitattributes; git add .gitattributes";
        sh(
            &world,
            "project",
            &format!("git init -q --object-format={format}; {first}; git commit -qm First"),
        );
        worktree(&world, "ada");
        for step in 0..30 {
            let path = ["a", "a/b", "a/b/c", "crlf", "'d \"e'"][random.usize(..5)];
            let deed = [
                "mkdir -p $(dirname \"$p\"); printf '%s\\r\\n' $n >>\"$p\"",
                "rm -rf \"$p\"; echo $n >\"$p\"",
                "rm -rf \"$p\"; mkdir \"$p\"; echo $n >\"$p/b\"",
                "rm -rf \"$p\"; ln -s $n \"$p\"",
                "rm -rf \"$p\"",
                "chmod +x \"$p\"",
                "git add -A",
                "git add -N .",
                "git rm -rq --cached \"$p\"",
                "git commit -qm $n",
            ][random.usize(..10)];
            sh(&world, "ada", &format!("p={path}; n={step}; ({deed}) || true"));
            let added =
                "cp $(git rev-parse --git-path index) ~/index; export GIT_INDEX_FILE=~/index; git add -A";
            let wanted = sh(&world, "ada", &format!("{added}; git diff --cached --full-index --binary main"));
            assert_eq!(
                sh(&world, "ada", "bullpen diff ada"),
                wanted,
                "{format}, step {step}: {deed} for {path}"
            );
        }
    }
}
