//! Snapshots, diffs, comments and reverts.

use std::collections::BTreeMap;

use bullpen_tests::{Claude, Model, World, eventually};
use serde_json::json;

use crate::own::{ask, bash, with_ada};
use crate::repos::{
    begin_turn, end_turn, make_repository, session, sh, stat, state_of, turn, with_repository, worktree,
};

const NOTHING: [&str; 0] = [];

#[test]
fn a_diff_has_edits_by_any_means_since_the_review_the_turn_or_the_start() {
    let world = with_repository();
    sh(&world, "project", "echo mine >>b; echo draft >mine");
    let (mut actor, who) = session(&world, "project");
    let before = sh(&world, "project", "find .git -type f -printf '%p %T@\\n' | sort");
    turn(&world, &mut actor, "project", "sed -i 5s/.*/five/ a; echo new >c; echo secret >.env");
    assert_eq!(stat(&world, &who, "review"), ["modified a +1 -1", "added c +1 -0"]);
    assert_eq!(sh(&world, "project", "find .git -type f -printf '%p %T@\\n' | sort"), before);

    world.run(&["bullpen", "review", &who, "done"]);
    assert_eq!(stat(&world, &who, "review"), NOTHING);
    turn(&world, &mut actor, "project", "git mv b d; git commit -qam Moved");
    sh(&world, "project", "echo more >>mine");
    turn(&world, &mut actor, "project", "rm c");
    for _ in 0..2 {
        assert_eq!(stat(&world, &who, "turn"), ["deleted c +0 -1"]);
        assert_eq!(stat(&world, &who, "review"), ["deleted c +0 -1", "renamed d +0 -0"]);
        assert_eq!(stat(&world, &who, "start"), ["modified a +1 -1", "renamed d +0 -0"]);
        world.expect(
            &["changes"],
            json!([{"files": 2, "added": 1, "removed": 1, "new_files": 2, "new_removed": 1}]),
        );
        world.kill_daemon();
    }
    world.expect(
        &["review", &who, "turns"],
        json!([{"number": 1}, {"number": 2}, {"number": 3, "prompt": "rm c"}]),
    );
    world.expect(&["diff", &who, "--turn", "2"], json!({"files": [{"path": "d", "old_path": "b"}]}));
    world.expect(&["diff", &who, "--since", "start", "a"], json!({"files": [{"path": "a"}]}));
}

#[test]
fn a_resolution_that_drops_a_change_of_the_base_is_new() {
    let world = with_repository();
    worktree(&world, "ada");
    sh(&world, "ada", "sed -i 5s/.*/ada/ a b; git commit -qam Own; bullpen review ada done");
    sh(&world, "project", "sed -i '5s/.*/mine/;25s/.*/far/' a; sed -i 25s/.*/far/ b; git commit -qam Fix");
    sh(&world, "ada", "! git rebase -q main");
    world.expect(&["conflicts"], json!([{"agents": ["ada", "main"], "paths": ["a"]}]));
    sh(&world, "ada", "git checkout -q --theirs a; git add a; GIT_EDITOR=true git rebase --continue");
    assert_eq!(sh(&world, "ada", "bullpen diff ada | grep '^[-+][a-z0-9]' | xargs"), "-mine +ada -far +25");
}

#[test]
fn a_folder_that_takes_a_files_name_is_shown_and_reverted() {
    let world = with_repository();
    worktree(&world, "ada");
    sh(&world, "ada", "rm b; mkdir b; echo 1 >b/x");
    assert_eq!(stat(&world, "ada", "start"), ["deleted b +0 -30", "added b/x +1 -0"]);
    assert_eq!(sh(&world, "ada", "bullpen review ada revert b >/dev/null; git status --short"), "");
}

#[test]
fn a_folder_that_is_made_in_the_second_of_the_last_snapshot_is_in_the_next() {
    let world = with_repository();
    worktree(&world, "ada");
    for round in 1..=3 {
        let look =
            "sleep 0.$(printf %09d $((999999999 - 10#$(date +%N)))); touch a new; rm new; bullpen diff ada";
        sh(&world, "ada", &format!("{look}; mkdir {round}; echo 1 >{round}/x; sleep 1.1; touch b"));
        assert_eq!(stat(&world, "ada", "start").len(), round);
    }
}

#[test]
fn git_applies_the_patch_to_the_base() {
    let world = with_repository();
    worktree(&world, "ada");
    let script =
        r"printf '\0\1\2' >image; printf 'caf\351\r\n' >latin; chmod +x a; ln -s a link; git rm -q b";
    sh(&world, "ada", &format!("{script}; printf 'no end' >>a; git commit -qam Part"));
    world.expect(&["diff", "ada", "image"], json!({"files": [{"fold": "binary"}]}));
    sh(&world, "project", "bullpen diff ada | git apply; diff -r -x .git . ../ada; test -x a -a -L link");
    let counts = world.run(&["bullpen", "diff", "ada", "--stat"]);
    assert!(counts.contains("image (binary)") && counts.ends_with("5 files +3 −30\n"), "{counts}");
}

#[test]
fn sessions_that_share_a_folder_are_not_blamed_for_each_others_edits() {
    let world = with_repository();
    let ((mut one, first), (mut other, second)) = (session(&world, "project"), session(&world, "project"));
    turn(&world, &mut one, "project", "sed -i 1s/.*/one/ a");
    turn(&world, &mut other, "project", "sed -i 30s/.*/thirty/ a");
    begin_turn(&world, &mut one, "echo x >left.txt");
    begin_turn(&world, &mut other, "seq 2 >right.txt");
    // A command that still runs may write long after it began.
    sh(&world, "project", "sleep 0.3; echo x >left.txt; seq 2 >right.txt");
    end_turn(&world, &mut one);
    end_turn(&world, &mut other);
    assert_eq!(stat(&world, &first, "start"), ["modified a +1 -1", "added left.txt +1 -0"]);
    assert_eq!(stat(&world, &second, "start"), ["modified a +1 -1", "added right.txt +2 -0"]);
    assert!(world.json(&["diff", &first])["notes"][0].as_str().unwrap().contains("shares this folder with"));

    world.run(&["bullpen", "discard", &first]);
    assert_eq!(sh(&world, "project", "sed -n '1p;30p' a; ls"), "1\nthirty\na\nb\nright.txt");
    assert_eq!(stat(&world, &second, "start"), ["modified a +1 -1", "added right.txt +2 -0"]);
    world.run(&["bullpen", "undo"]);
    assert_eq!(stat(&world, &first, "start"), ["modified a +1 -1", "added left.txt +1 -0"]);
}

#[test]
fn in_any_order_of_turns_commits_and_reviews_a_diff_has_just_its_own_lines() {
    let (world, mut random) = (with_repository(), fastrand::Rng::with_seed(7));
    let mut sessions = [session(&world, "project"), session(&world, "project")];
    // What each session has written last on each of its lines, since its start and since its review.
    let mut written: [[BTreeMap<_, _>; 2]; 2] = Default::default();
    for step in 0..24 {
        // The third author is the user. Each has every third line.
        let author = random.usize(..3);
        let (file, line) = (["a", "b"][random.usize(..2)], 1 + author + 3 * random.usize(..4));
        let afterwards = ["true", "git add -A", "git commit -qam Step", "git stash -q; git stash pop -q"];
        let script = format!("sed -i {line}s/.*/step{step}/ {file}; {}", afterwards[random.usize(..4)]);
        let Some((actor, who)) = sessions.get_mut(author) else {
            sh(&world, "project", &script);
            continue;
        };
        turn(&world, actor, "project", &script);
        written[author].iter_mut().for_each(|lines| _ = lines.insert((file, line), format!("+step{step}")));
        if random.usize(..3) == 0 {
            world.run(&["bullpen", "review", who, "done"]);
            written[author][1].clear();
        }
        for ((_, who), own) in sessions.iter().zip(&written) {
            for (since, lines) in ["start", "review"].into_iter().zip(own) {
                let patch = world.run(&["bullpen", "diff", who, "--since", since]);
                let added = Vec::from_iter(patch.lines().filter(|line| line.starts_with("+step")));
                assert_eq!(added, Vec::from_iter(lines.values()), "step {step}, since {since}");
            }
        }
    }
}

#[test]
fn a_turn_that_ended_while_no_daemon_ran_is_still_the_sessions() {
    let world = with_repository();
    let (mut actor, who) = session(&world, "project");
    turn(&world, &mut actor, "project", "echo 1 >first");
    world.kill_daemon();
    actor.prompt("More").unwrap();
    actor.call("Bash", json!({"command": "make"})).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(30));
    sh(&world, "project", "echo 2 >second");
    end_turn(&world, &mut actor);
    assert_eq!(stat(&world, &who, "start"), ["added first +1 -0", "added second +1 -0"]);
}

#[test]
fn claude_code_in_the_users_own_terminal_has_snapshots_also_in_its_own_worktree() {
    let world = World::default();
    make_repository(&world);
    let _model = Model::start(&world);
    world.daemon_pid();
    let claude = Claude::start_with(&world, &["--worktree", "own", "--allowedTools", "Bash"]);
    claude.play(json!([bash("rm b; seq 3 >c"), {"text": "Done"}]));
    let review = world.expect_among(&["changes"], json!({"files": 2, "is_worktree": true, "base": "main"}));
    let who = review["session"].as_str().unwrap();
    world.expect_session(json!({"id": who, "state": "idle"}));
    assert_eq!(stat(&world, who, "turn"), ["deleted b +0 -30", "added c +3 -0"]);
    let report = world.run(&["bullpen", "merge", who]);
    assert!(report.contains("The worktree stays, since") && report.contains("is open in it"), "{report}");
    assert_eq!(sh(&world, "project", "git ls-files"), ".gitignore\na\nc");

    drop(claude);
    world.expect(&["sessions"], json!([]));
    world.run(&["bullpen", "discard", "own"]);
    assert_eq!(sh(&world, "project", "git branch; ls .claude/worktrees"), "* main");
}

#[test]
fn with_no_git_a_diff_has_the_agents_own_edits_and_says_so() {
    let (world, _model) = with_ada();
    world.run(&["bullpen", "agent", "mode", "ada", "auto-edit"]);
    assert_eq!(stat(&world, "ada", "review"), NOTHING);
    let file = world.path("project/notes");
    let write = json!({"tool": "Write", "input": {"file_path": file, "content": "one\ntwo\n"}});
    let edit = json!({"tool": "Edit", "input": {"file_path": file, "old_string": "two", "new_string": "2"}});
    ask(&world, "ada", json!([write, bash("touch unseen"), {"text": "Written"}]));
    ask(&world, "ada", json!([edit, {"text": "Edited"}]));
    let diff =
        world.expect(&["diff", "ada"], json!({"files": [{"path": "notes", "status": "added", "added": 3}]}));
    assert!(diff["notes"][0].as_str().unwrap().contains("only its own edits"));
    assert_eq!(stat(&world, "ada", "turn"), ["modified notes +1 -1"]);
    assert_eq!(sh(&world, "tmp", "bullpen diff ada | git apply; cat notes"), "one\n2");
    assert!(world.refused(&["bullpen", "discard", "ada"]).contains("no git repository"));

    make_repository(&world);
    world.expect(&["diff", "ada"], json!({"files": [], "notes": []}));
}

#[test]
fn a_terminals_diff_follows_its_folder() {
    let world = with_repository();
    sh(
        &world,
        "project",
        "echo early >mine; sleep 1; bullpen sess start --sess=build --cmd='echo made >out; cat'",
    );
    world.expect(&["diff", "build"], json!({"files": [{"path": "out", "added": 1}]}));
    sh(&world, "project", "rm a");
    assert_eq!(stat(&world, "build", "review"), ["deleted a +0 -30", "added out +1 -0"]);
}

#[test]
fn comments_follow_their_lines_and_outlast_a_restart() {
    let world = with_repository();
    worktree(&world, "ada");
    world.run(&["bullpen", "review", "ada", "comment", "a:10", "Why", "ten?"]);
    let second = world.json(&["review", "ada", "comment", "b:3", "- not three"]);
    assert!(world.refused(&["bullpen", "review", "ada", "comment", "a:31", "x"]).contains("it has 30 lines"));
    assert!(world.refused(&["bullpen", "review", "ada", "comment", "a", "x"]).contains("PATH:LINE"));
    assert!(
        world.refused(&["bullpen", "review", "ada", "comment", "../project/a:1", "x"]).contains("is not in")
    );
    sh(&world, "ada", "sed -i 1,4d a; git mv a c; sed -i 3s/.*/drei/ b");
    world.kill_daemon();
    let followed = json!([
        {"path": "b", "line": 3, "is_line_gone": true, "code": "3", "text": "- not three"},
        {"path": "c", "line": 6, "is_line_gone": false, "code": "10", "text": "Why ten?"},
    ]);
    world.expect(&["review", "ada"], followed);
    world.run(&["bullpen", "review", "ada", "uncomment", second["id"].as_str().unwrap()]);
    world.expect(&["changes"], json!([{"comments": 1}]));
}

#[test]
fn a_hunk_a_file_and_a_turn_are_reverted_and_each_revert_is_undone() {
    let world = with_repository();
    let (mut actor, who) = session(&world, "project");
    turn(&world, &mut actor, "project", "sed -i '2s/.*/two/;28s/.*/late/' a; mkdir -p x/y; echo new >x/y/z");
    let after_first = state_of(&world, "project");
    turn(&world, &mut actor, "project", "rm b; chmod +x a; ln -s a link");
    let whole = state_of(&world, "project");
    let revert = |words: &[&str]| world.run(&[&["bullpen", "review", &who, "revert"], words].concat());
    let undo = || {
        world.run(&["bullpen", "undo"]);
        assert_eq!(state_of(&world, "project"), whole);
    };

    revert(&["a:28"]);
    assert_eq!(sh(&world, "project", "sed -n '2p;28p' a"), "two\n28");
    undo();
    revert(&["x"]);
    assert!(!world.path("project/x").exists());
    undo();
    revert(&["--turn", "2"]);
    assert_eq!(state_of(&world, "project"), after_first);
    undo();
    assert!(world.refused(&["bullpen", "undo"]).contains("nothing to undo"));

    revert(&["a"]);
    sh(&world, "project", "echo later >>a");
    assert!(world.refused(&["bullpen", "undo"]).contains("would lose the later edits of a"));
    begin_turn(&world, &mut actor, "sleep");
    assert!(world.refused(&["bullpen", "review", &who, "revert", "b"]).contains("middle of a turn"));
}

#[test]
fn forgetting_a_session_erases_its_prompts_and_its_snapshots() {
    let world = with_repository();
    let (mut actor, who) = session(&world, "project");
    turn(&world, &mut actor, "project", "echo zanzibar >secret");
    let blob = sh(&world, "project", "git hash-object secret; rm secret");
    drop(actor);
    world.expect(&["sessions"], json!([]));
    let kept = format!(
        "find .local -path '*objects/{}/{}'; grep -rl zanzibar .local || true",
        &blob[..2],
        &blob[2..]
    );
    assert!(sh(&world, "", &kept).contains("objects"));
    world.run(&["bullpen", "forget", &who]);
    eventually("nothing to be kept", || {
        Some(sh(&world, "", &kept)).filter(|found| !found.is_empty()).map_or(Ok(()), Err)
    });
}

#[test]
fn no_git_runs_at_rest_or_for_a_diff_that_is_known() {
    let mut world = World::default();
    make_repository(&world);
    world.write_program("bin/git", "#!/bin/sh\necho \"$*\" >>~/runs\nexec /usr/bin/git \"$@\"\n");
    let programs = world.program("bullpen").parent().unwrap().to_owned();
    world.export("PATH", format!("{}:{}:/usr/bin:/bin", world.path("bin").display(), programs.display()));
    world.daemon_pid();
    for name in ["ada", "bo"] {
        worktree(&world, name);
        sh(&world, name, &format!("echo {name} >>a"));
    }
    world.expect(&["conflicts"], json!([{"paths": ["a"]}]));
    let runs = || std::fs::read_to_string(world.path("runs")).unwrap();
    eventually("git to rest", || {
        let before = runs();
        world.json(&["changes"]);
        assert_eq!(stat(&world, "ada", "review"), ["modified a +1 -0"]);
        std::thread::sleep(std::time::Duration::from_secs(3));
        Some(runs()[before.len()..].to_owned()).filter(|more| !more.is_empty()).map_or(Ok(()), Err)
    });
    assert!(runs().contains("merge-tree"));
}
