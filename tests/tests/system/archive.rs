//! History that outlasts Claude Code's clean-up, and that goes for good when the user wants it gone.

use std::fs;
use std::path::Path;

use bullpen_tests::{Model, World, assert_fits, claude_code, id_of, until, write_history};
use serde_json::{Value, json};

use crate::own::{ask, bash, begin, request, said, say, with_ada};
use crate::real::delegation;
use crate::sess::Sess;

const WORD: &str = "xylophonist";

/// Ada's past conversation, which has the word in a prompt, a request, a subagent's work and a reply.
fn with_past() -> (World, Model, String) {
    let (world, model) = with_ada();
    let reply = begin(
        &world,
        "ada",
        json!([bash(&format!("touch {WORD}")), {"text": format!("The {WORD} is here.")}]),
    );
    world.run(&["bullpen", "allow", &request(&world, json!({}))]);
    reply.expect("is here");
    ask(
        &world,
        "ada",
        json!([delegation("Explore", WORD, json!([{"text": format!("A {WORD}.")}])), {"text": "Asked."}]),
    );
    let session = world.expect_session(json!({"agent": "ada", "state": "idle", "subagents": 0}));
    world.run(&["bullpen", "agent", "stop", "ada"]);
    world.expect(&["sessions"], json!([]));
    world.expect_among(&["search", WORD], json!({"role": "assistant"}));
    (world, model, id_of(&session).to_owned())
}

/// Makes every transcript this old, and returns what `doctor` says once the copies are made.
fn age(world: &World, time: &str) -> String {
    world.run(&["find", "../.claude/projects", "-exec", "touch", "-d", time, "{}", "+"]);
    report(world)
}

fn report(world: &World) -> String {
    let checks: Value =
        serde_json::from_slice(&world.output(&["bullpen", "doctor", "--json"], b"").stdout).unwrap();
    let check = checks.as_array().unwrap().iter().find(|check| check["name"] == "history").unwrap();
    check["detail"].as_str().unwrap().to_owned()
}

/// Claude Code's own clean-up comes ten minutes after its start. It removes a transcript and its folder, as this does.
fn remove_transcripts(world: &World) {
    world.run(&["sh", "-c", "rm -r ~/.claude/projects/*/*-*"]);
}

/// Bullpen's files that have the word, and all that is left in the archive.
fn traces(world: &World) -> String {
    let script = r#"cd; grep -rlas "$0" .local .config .cache run; find .local -name '*.zst'"#;
    world.run(&["sh", "-c", script, WORD])
}

#[track_caller]
fn expect_erased(world: &World, totals: &Value) {
    until("every trace to go", || traces(world), String::is_empty);
    for _ in 0..2 {
        assert_eq!(world.json(&["search", WORD]), json!([]));
        assert_eq!(&world.json(&["usage"])["totals"], totals);
        assert!(
            !format!("{} {}", world.json(&["history"]), world.json(&["sessions", "--all"])).contains(WORD)
        );
        world.run(&["bullpen", "restart"]);
    }
    assert_eq!(traces(world), "");
}

#[test]
fn what_the_default_clean_up_removes_is_still_found_read_and_resumed() {
    for is_watching in [true, false] {
        let (world, model, session) = with_past();
        let (page, totals) = (world.json(&["transcript", &session]), world.json(&["usage"])["totals"].take());
        assert!(
            age(&world, "31 days ago")
                .starts_with("0 conversations kept past Claude Code's clean-up, and 1 copied")
        );
        if !is_watching {
            world.kill_daemon();
        }
        remove_transcripts(&world);
        assert!(report(&world).starts_with("1 conversation kept"));
        world.expect_among(&["search", WORD], json!({"session": session, "role": "assistant"}));
        assert_eq!(world.json(&["transcript", &session])["messages"], page["messages"]);
        assert_eq!(world.json(&["usage"])["totals"], totals);
        world.expect(&["runs"], json!([{"description": WORD}]));

        say(&world, "ada", "I remember.");
        assert!(model.last_request().to_string().contains(&format!("The {WORD} is here.")));
        assert_eq!(said(&world, &session, "assistant").last().unwrap(), "I remember.");
        assert!(report(&world).starts_with("0 conversations kept"));
    }
}

#[test]
fn a_transcript_that_the_user_deletes_early_is_erased() {
    for (time, is_watching) in [("now", true), ("2 days ago", true), ("2 days ago", false)] {
        let (world, _model, session) = with_past();
        let totals = world.json(&["usage"])["totals"].take();
        age(&world, time);
        assert_ne!(traces(&world), "");
        if !is_watching {
            world.kill_daemon();
        }
        remove_transcripts(&world);
        world.json(&["status"]);
        expect_erased(&world, &totals);
        world.refused(&["bullpen", "send", &session, "Do you remember?"]);
        say(&world, "ada", "I begin anew.");
    }
}

#[test]
fn the_users_own_period_holds_for_what_is_kept_already() {
    let (world, _model, _) = with_past();
    let totals = world.json(&["usage"])["totals"].take();
    age(&world, "40 days ago");
    remove_transcripts(&world);
    assert!(report(&world).starts_with("1 conversation kept"));
    world.write(".claude/settings.json", r#"{"cleanupPeriodDays": 60}"#);
    assert!(report(&world).starts_with("1 conversation kept"));
    world.write(".claude/settings.json", r#"{"cleanupPeriodDays": 30}"#);
    expect_erased(&world, &totals);
}

#[test]
fn forget_erases_a_conversation_wherever_it_is_and_refuses_one_that_is_open() {
    for is_kept in [false, true] {
        let (world, _model, session) = with_past();
        let totals = world.json(&["usage"])["totals"].take();
        age(&world, "31 days ago");
        if is_kept {
            remove_transcripts(&world);
            report(&world);
        }
        world.refused(&["bullpen", "forget", &session, "mistyped"]);
        world.expect(&["agent", "status", "ada"], json!({"session": session}));
        // A daemon that is killed as it copies leaves this.
        world.write(".local/state/bullpen/archive/account-.claude/unfinished/.tmp1", WORD);
        let printed = world.run(&["bullpen", "forget", &session[..8]]);
        assert_eq!(printed.contains("The program still has its own transcript"), !is_kept, "{printed}");
        assert_eq!(traces(&world), "");
        age(&world, "now");
        expect_erased(&world, &totals);

        let actor = world.actor("/code/api");
        world.expect_session(json!({"id": actor.id}));
        assert!(world.refused(&["bullpen", "forget", &actor.id]).contains("has that conversation open"));
    }
}

#[test]
fn the_runs_that_a_deleted_transcript_leaves_behind_go_with_it() {
    let (world, _model, _) = with_past();
    let totals = world.json(&["usage"])["totals"].take();
    world.run(&["sh", "-c", "rm ~/.claude/projects/*/*.jsonl"]);
    expect_erased(&world, &totals);
    assert_eq!(world.json(&["runs"]), json!([]));
}

#[test]
fn a_folder_of_transcripts_that_is_moved_away_for_a_while_loses_nothing() {
    let (world, _model, session) = with_past();
    age(&world, "2 days ago");
    fs::rename(world.path(".claude/projects"), world.path("aside")).unwrap();
    world.run(&["bullpen", "restart"]);
    assert_eq!(world.json(&["search", WORD]), json!([]));
    report(&world);
    // This also erases whatever else is due.
    world.run(&["bullpen", "forget", "--project", "/nowhere"]);
    fs::rename(world.path("aside"), world.path(".claude/projects")).unwrap();
    world.expect(&["decisions"], json!([{"session": session}]));
    world.expect(&["agent", "status", "ada"], json!({"session": session}));
    world.expect_among(&["search", WORD], json!({"session": session}));
}

#[test]
fn a_transcript_that_is_rewritten_with_its_old_time_is_copied_again() {
    let (world, _model, session) = with_past();
    age(&world, "31 days ago");
    let script = r#"for f in $(grep -rl "$0" ~/.claude/projects); do sed "s/$0/X/g" $f >new; touch -r $f new; mv new $f; done"#;
    world.run(&["sh", "-ec", script, WORD]);
    report(&world);
    remove_transcripts(&world);
    assert!(report(&world).starts_with("1 conversation kept"));
    assert_eq!(said(&world, &session, "assistant")[0], "The X is here.");
}

#[test]
fn a_terminal_that_has_shown_a_forgotten_conversation_is_not_kept_when_it_ends() {
    let (world, _model) = with_ada();
    let shell = Sess::start(&world, "shell", "sh");
    let mut sessions = Vec::new();
    for (round, prompt) in [WORD, "Another"].into_iter().enumerate() {
        shell.enter(&format!("{} {prompt}; echo Left $(({round}))", claude_code().display()));
        sessions.push(world.expect_among(&["sessions"], json!({"prompt": prompt, "state": "idle"})));
        shell.enter("/exit");
        // Claude Code reads keys for a moment after its session has gone.
        shell.wait(&format!("Left {round}"));
        world.expect(&["sessions"], json!([]));
    }
    let totals = world.json(&["usage"])["totals"].take();
    world.run(&["bullpen", "forget", id_of(&sessions[0])]);
    world.run(&["bullpen", "restart"]);
    shell.enter("exit");
    expect_erased(&world, &totals);
}

#[test]
fn a_whole_project_or_everything_is_forgotten_once_that_is_confirmed() {
    let world = World::default();
    for folder in ["/code/api", "/code/api", "/code/web"] {
        world.thread(folder).prompt(WORD).unwrap();
    }
    let open = world.actor("/code/api");
    world.expect_session(json!({"id": open.id}));
    assert!(
        world.refused(&["bullpen", "forget", "--project", "/code/api"]).contains("erases 2 conversations")
    );
    let printed = world.run(&["bullpen", "forget", "--project", "/code/api", "--yes"]);
    assert!(
        printed.contains("Forgot 2 conversations") && printed.contains("1 open conversation"),
        "{printed}"
    );
    assert_fits(&world.json(&["search", WORD]), json!([{"cwd": "/code/web"}]));
    let last = world.json(&["search", WORD])[0]["session"].take();
    assert_fits(&world.json(&["forget", "--all", "--yes"]), json!({"sessions": [last]}));
    assert_eq!(traces(&world), "");
}

#[test]
fn a_long_history_reads_the_same_from_its_copies() {
    let world = World::default();
    write_history(&world.path(".claude"), 8);
    let everything = || {
        let history = world.json(&["history", "-n", "1000"]);
        let pages = history
            .as_array()
            .unwrap()
            .iter()
            .map(|one| world.json(&["transcript", id_of(one), "-n", "50"])["messages"].take());
        json!([
            Vec::from_iter(pages),
            world.json(&["usage"]),
            world.json(&["search", "migration cache", "-n", "1000"]).as_array().unwrap().len()
        ])
    };
    let before = everything();
    age(&world, "31 days ago");
    remove_transcripts(&world);
    report(&world);
    assert!(everything() == before);

    // Every index is made anew from the copies alone.
    world.kill_daemon();
    let state = world.path(".local/state/bullpen");
    for file in fs::read_dir(state).unwrap().map(|entry| entry.unwrap().path()) {
        let is_index = |name: &str| Path::file_name(&file).unwrap().to_str().unwrap().starts_with(name);
        if is_index("usage.db") || is_index("index.db") {
            fs::remove_file(file).unwrap();
        }
    }
    assert_fits(&everything(), before);
}
