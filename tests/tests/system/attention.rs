//! The queue of those who need the user.

use bullpen_tests::{Claude, Model, Tty, World, assert_fits, column, id_of};
use serde_json::json;

use crate::own::{bash, begin, expect_queue, finished, only_session, request, say, send, with_ada};
use crate::real::{
    self, allow_without_asking, assert_all_understood, both_ways, delegation, session_of, talk,
};

both_ways!(a_terminals_reply_is_done_until_its_next_prompt_and_outlasts_a_kill);

fn a_terminals_reply_is_done_until_its_next_prompt_and_outlasts_a_kill(hooks: bool) {
    let world = World::default();
    let mut claude = real::start(&world, hooks);
    let session = session_of(&world, &claude);
    talk(&world, &claude, "Shall I tag this 2.0 or 1.9?");
    let done = json!({"kind": "done", "session": session, "name": "project", "summary": "Shall I tag this 2.0 or 1.9?"});
    expect_queue(&world, json!([done]));
    world.expect_session(json!({"state": "idle", "attention": "done", "last_reply": done["summary"]}));
    for reading in ["transcript", "show", "explain"] {
        world.run(&["bullpen", reading, &session]);
    }
    world.run(&["bullpen", "recap"]);
    world.kill_daemon();
    assert_fits(&world.json(&["attention"]), json!([done]));

    claude.play(json!([{"text": "Tagged", "after": "go"}]));
    world.expect_session(json!({"state": "thinking", "attention": null}));
    world.write("project/go", "");
    expect_queue(&world, json!([{"summary": "Tagged"}]));
    claude.kill();
    world.expect(&["sessions"], json!([]));
    expect_queue(&world, json!([{"kind": "done", "summary": "Tagged"}]));
    assert_fits(&world.json(&["sessions", "--all"]), json!([{"attention": "done", "last_reply": "Tagged"}]));
    assert_eq!(world.run(&["bullpen", "seen", "project"]), "Seen: project (done).\n");
    world.kill_daemon();
    assert_eq!(world.json(&["attention"]), json!([]));
    assert_all_understood(&world);
}

#[test]
fn a_command_or_an_exit_in_its_terminal_shows_that_the_reply_was_seen() {
    let world = World::default();
    let claude = real::start(&world, true);
    for (reply, command) in [("One", "/clear"), ("Two", "/exit")] {
        talk(&world, &claude, reply);
        expect_queue(&world, json!([{"summary": reply}]));
        claude.say(command);
        expect_queue(&world, json!([]));
    }
    world.expect(&["sessions"], json!([]));
    world.kill_daemon();
    assert_eq!(world.json(&["restore", "--list"]), json!([]));
}

#[test]
fn a_chats_reply_is_done_the_moment_that_it_rests_unless_send_has_waited_for_it() {
    let (world, _model) = with_ada();
    say(&world, "ada", "Read by the sender");
    assert_eq!(world.json(&["attention"]), json!([]));
    send(&world, "ada", json!([{"text": "# Result\n\nIt builds.\n```\nok\n```\nShip it?"}]), &[]);
    world.run(&["bullpen", "wait", "ada", "--until", "idle"]);
    assert_fits(
        &world.json(&["attention"]),
        json!([{"kind": "done", "agent": "ada", "summary": "Ship it?"}]),
    );

    world.run(&["bullpen", "agent", "stop", "ada"]);
    world.expect(&["agent", "list"], json!([{"session": null, "attention": "done"}]));
    world.run(&["bullpen", "seen", "--all"]);
    assert_fits(&world.json(&["agent", "list"]), json!([{"attention": null}]));
    assert_eq!(world.run(&["bullpen", "seen", "ada", "--undo"]), "Back in the queue: Ada (done).\n");
    world.kill_daemon();
    assert_fits(&world.json(&["attention"]), json!([{"kind": "done"}]));
    assert_eq!(world.json(&["restore", "--list"]), json!([]));
}

#[test]
fn the_queue_is_by_urgency_and_then_by_age_and_a_snooze_lasts_its_time() {
    let world = World::default();
    world.daemon_pid();
    let _older = finished(&world, "/code/older", "First");
    expect_queue(&world, json!([{}]));
    let _newer = finished(&world, "/code/newer", "Second");
    let [mut cut, mut failed, mut asking] =
        ["cut", "failed", "asking"].map(|name| world.actor(&format!("/code/{name}")));
    [&mut cut, &mut failed, &mut asking].into_iter().for_each(|actor| actor.prompt("Migrate").unwrap());
    world.expect_among(&["sessions"], json!({"name": "cut", "state": "thinking"}));
    cut.crash().unwrap();
    failed.fail("API Error: 500").unwrap();
    asking.ask("Bash", json!({"command": "ls"})).unwrap();
    let all = json!([
        {"name": "asking", "kind": "request", "summary": "Bash: ls"},
        {"name": "failed", "kind": "error", "summary": "API Error: 500"},
        {"name": "cut", "kind": "interrupted", "summary": "Migrate"},
        {"name": "older", "kind": "done"},
        {"name": "newer", "kind": "done"},
    ]);
    expect_queue(&world, all.clone());
    let line =
        world.output(&["bullpen", "statusline"], json!({"session_id": asking.id}).to_string().as_bytes());
    assert!(String::from_utf8_lossy(&line.stdout).contains("1 failed, 1 interrupted, 2 done"), "{line:?}");

    world.run(&["bullpen", "snooze", "asking", "1h"]);
    world.run(&["bullpen", "snooze", "older", "5s"]);
    world.kill_daemon();
    assert_fits(&world.json(&["attention", "--all"]), all);
    assert!(!column(&world.json(&["attention"]), "name").contains(&"asking"));
    world.expect_among(&["attention"], json!({"name": "older"}));
    world.run(&["bullpen", "seen", "asking", "--undo"]);
    world.run(&["bullpen", "seen", "--all"]);
    assert_fits(&world.json(&["attention"]), json!([{"name": "asking"}]));
    assert!(world.refused(&["bullpen", "snooze", "older", "1h"]).contains("nothing to snooze"));
    assert!(world.refused(&["bullpen", "snooze", "asking", "10"]).contains("with its unit"));
}

#[test]
fn turns_that_the_user_did_not_start_and_those_from_before_stay_out() {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    allow_without_asking(&world, &["Bash"]);
    let _earlier = finished(&world, "/code/earlier", "From before the first start");
    world.run(&["bullpen", "hooks", "install"]);
    model.run_claude(&world, &["-p", &Claude::script(&json!([{"text": "For a script"}]))]);
    world.write("other/file", "");
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    world.run(&["bullpen", "agent", "add", "Bo", "../other"]);

    // Bo's reply is for Ada, and it is no reason to forget the one that the user has yet to see.
    send(&world, "bo", json!([{"text": "For the user"}]), &[]);
    expect_queue(&world, json!([{"summary": "For the user"}]));
    world.write("script", json!([{"text": "For Ada"}]).to_string());
    let delegate =
        bash(&format!("bullpen send bo --wait '{}'", Claude::script(&json!(world.path("script")))));
    begin(&world, "ada", json!([delegate, {"text": "Asked Bo"}])).expect("Asked Bo");
    world.expect_among(&["sessions"], json!({"name": "Bo", "last_reply": "For Ada"}));
    world.run(&["bullpen", "hive", "send", "Ada", &Claude::script(&json!([{"text": "For the hive"}]))]);
    world.expect_among(&["sessions"], json!({"name": "Ada", "state": "idle", "last_reply": "For the hive"}));
    world.kill_daemon();
    assert_fits(&world.json(&["attention"]), json!([{"name": "Bo", "summary": "For the user"}]));
}

#[test]
fn a_script_that_resumes_a_conversation_neither_sees_its_reply_nor_replaces_it() {
    let (world, model) = with_ada();
    send(&world, "ada", json!([{"text": "For the user"}]), &[]);
    let session = expect_queue(&world, json!([{"summary": "For the user"}]))[0]["session"].clone();
    world.run(&["bullpen", "agent", "stop", "ada"]);
    let script = Claude::script(&json!([{"text": "For a script"}]));
    model.run_claude(&world, &["-p", "--resume", session.as_str().unwrap(), &script]);
    world.expect(&["sessions"], json!([]));
    assert_fits(&world.json(&["attention"]), json!([{"summary": "For the user"}]));
}

#[test]
fn a_turn_with_subagents_is_done_when_they_are_and_its_timer_runs_throughout() {
    let (world, _model) = with_ada();
    let helper = delegation("general-purpose", "Look", json!([{"text": "Found", "after": "go"}]));
    send(&world, "ada", json!([helper, {"text": "It is looking"}, {"text": "It has found it"}]), &[]);
    let working =
        world.expect_session(json!({"state": "working", "last_reply": "It is looking", "attention": null}));
    assert!(working["turn_since"].as_str().unwrap() < working["since"].as_str().unwrap(), "{working}");
    world.write("project/go", "");
    expect_queue(&world, json!([{"kind": "done", "summary": "It has found it"}]));
}

#[test]
fn an_error_stays_until_a_retry_goes_on() {
    let (world, _model) = with_ada();
    assert!(world.refused(&["bullpen", "retry", "ada"]).contains("has not failed"));
    begin(&world, "ada", json!([{"status": 400, "mended": "mended", "text": "It works now"}]))
        .expect("API Error: 400");
    world.run(&["bullpen", "restart"]);
    assert!(
        expect_queue(&world, json!([{"kind": "error", "name": "Ada"}]))[0]["summary"]
            .to_string()
            .contains("400")
    );
    assert_eq!(world.json(&["inbox"]), json!([]));
    world.write("project/mended", "");
    world.run(&["bullpen", "retry", "ada"]);
    expect_queue(&world, json!([{"kind": "done", "summary": "It works now"}]));
}

#[test]
fn a_terminals_error_is_retried_through_its_socket() {
    let world = World::default();
    let claude = real::start(&world, true);
    claude.play(json!([{"status": 400, "mended": "mended", "text": "It works now"}]));
    expect_queue(&world, json!([{"kind": "error"}]));
    world.write("project/mended", "");
    world.run(&["bullpen", "retry", "project"]);
    expect_queue(&world, json!([{"kind": "done", "summary": "It works now"}]));
}

#[test]
fn in_a_terminal_of_ours_a_key_sees_the_reply_and_interrupt_ends_the_turn() {
    let (world, _model) = with_ada();
    world.run(&["bullpen", "agent", "terminal", "ada", "--detach"]);
    world.expect_session(json!({"state": "idle", "host": "terminal"}));
    world.run(&["bullpen", "obs", "screen", "wait", "--sess=ada", "--text=❯"]);
    send(&world, "ada", json!([{"text": "Hello"}]), &[]);
    expect_queue(&world, json!([{"summary": "Hello"}]));
    assert_fits(&world.json(&["go", "ada"]), json!({"kind": "terminal", "name": "Ada"}));
    world.run(&["bullpen", "obs", "screen", "now", "--sess=ada"]);
    expect_queue(&world, json!([{}]));
    world.run(&["bullpen", "act", "send", "key", "--sess=ada", "--key=ctrl_u"]);
    assert_eq!(world.json(&["attention"]), json!([]));

    send(&world, "ada", json!([{"hang": true}]), &[]);
    world.expect_session(json!({"state": "thinking"}));
    world.run(&["bullpen", "agent", "interrupt", "ada"]);
    assert_fits(&world.json(&["sessions"]), json!([{"state": "idle", "attention": null}]));

    // A terminal that the user closes in the middle of a turn was not cut off.
    send(&world, "ada", json!([{"hang": true}]), &[]);
    world.expect_session(json!({"state": "thinking"}));
    world.run(&["bullpen", "agent", "chat", "ada", "--force"]);
    world.expect(&["sessions"], json!([]));
    assert_eq!([world.json(&["attention"]), world.json(&["restore", "--list"])], [json!([]), json!([])]);
}

#[test]
fn interrupting_everybody_names_whom_it_cannot_reach() {
    let (world, _model) = with_ada();
    assert_eq!(world.run(&["bullpen", "agent", "interrupt", "--all"]), "Nobody is at work.\n");
    let mut other = world.actor("/code/api");
    other.prompt("Work").unwrap();
    let turn = begin(&world, "ada", json!([{"hang": true}]));
    world.expect_among(&["sessions"], json!({"name": "Ada", "state": "thinking"}));
    let report = world.run(&["bullpen", "agent", "interrupt", "--all"]);
    assert_eq!(report, "Interrupted Ada.\nStill at work, where Bullpen cannot interrupt: api.\n");
    turn.expect("interrupted");
}

#[test]
fn go_selects_a_tmux_pane_and_otherwise_says_where_the_session_is() {
    let world = World::default();
    world.daemon_pid();
    let socket = world.path("tmp/tmux").display().to_string();
    let claude = Claude::within(&world, &["tmux", "-u", "-S", &socket, "new"], &[]);
    claude.expect("❯");
    let (session, _) = only_session(&world);
    claude.play(json!([{"text": "Look here"}]));
    expect_queue(&world, json!([{"kind": "done"}]));
    let tmux = |words: &[&str]| world.run(&[&["tmux", "-S", &socket], words].concat());
    tmux(&["new-window", "cat"]);

    // From another terminal it attaches, and from a script it switches the client that there is.
    let mut elsewhere =
        Tty::start(&world, &["bullpen", "go", &session], &[("TERM", "xterm".to_owned())], (200, 50));
    elsewhere.expect("Look here");
    assert_eq!(world.json(&["attention"]), json!([]));
    elsewhere.kill();
    tmux(&["new-window", "cat"]);
    assert_fits(&world.json(&["go", "project"]), json!({"kind": "tmux", "pane": "%0", "is_shown": true}));
    assert_eq!(tmux(&["display-message", "-p", "#{pane_id}"]), "%0\n");

    let other = world.actor("/code/api");
    world.expect_among(&["sessions"], json!({"id": other.id}));
    let place = world.run(&["bullpen", "go", "api"]);
    assert!(place.starts_with("api is in your terminal") && place.contains("/code/api"), "{place}");
}

#[test]
fn requests_are_answered_by_name_and_several_at_once_and_always_offers_those_that_it_covers() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    world.run(&["git", "init", "--quiet"]);
    for name in ["Ada", "Bo", "Cy"] {
        world.write(&format!("project/{name}/file"), "");
        world.run(&["bullpen", "agent", "add", name, name, "--trust"]);
    }
    assert!(world.refused(&["bullpen", "allow", "ada"]).contains("ada has no request"));
    let turns = [("ada", "npm test"), ("bo", "npm test"), ("cy", "npm publish")].map(|(who, command)| {
        let turn = begin(&world, who, json!([bash(command), {"text": "Over"}]));
        world.expect_among(&["attention"], json!({"agent": who, "kind": "request"}));
        turn
    });
    let inbox = world.expect(&["inbox"], json!([{}, {}, {}]));
    let report = world.run(&["bullpen", "allow", "Ada", "--always"]);
    assert!(
        report.ends_with(&format!("Bo: Bash: npm test\nbullpen allow {:.8}\n", id_of(&inbox[1]))),
        "{report}"
    );
    assert!(world.refused(&["bullpen", "deny", "bo", "not", "now"]).contains("none was answered"));
    let denied = world.json(&["deny", "bo", id_of(&inbox[2]), "bo", "-m", "Not now"]);
    assert_fits(&denied, json!([{"name": "Bo", "outcome": "denied"}, {"name": "Cy", "detail": "Not now"}]));
    turns.iter().for_each(|turn| turn.expect("Over"));

    send(&world, "cy", json!([bash("touch a")]), &[]);
    request(&world, json!({"summary": "Bash: touch a"}));
    assert_eq!(world.run(&["bullpen", "allow", "cy"]), "Allowed: Bash: touch a\n");
}
