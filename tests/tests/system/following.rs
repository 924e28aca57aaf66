//! The commands that follow what happens: `transcript -f`, `wait` on several, and the lines for a bar.

use std::thread::sleep;
use std::time::Duration;

use bullpen_tests::{Claude, Tty, World, column, until};
use serde_json::json;

use crate::own::{bash, request, say, send, with_ada};
use crate::repos::session;
use crate::sess::Sess;

#[test]
fn a_followed_transcript_has_each_message_once_through_a_restart() {
    let (world, _model) = with_ada();
    say(&world, "ada", "First");
    let json = world.record(world.command("bullpen").args(["transcript", "-f", "ada", "-n", "1", "--json"]));
    let text = world.record(world.command("bullpen").args(["transcript", "-f", "ada"]));
    json.expect("First");
    send(&world, "ada", json!([bash("mkfifo one"), {"text": "Second"}]), &[]);
    let id = request(&world, json!({}));
    text.expect("> Bash: mkfifo one (");
    world.run(&["bullpen", "restart"]);
    world.run(&["bullpen", "allow", &id]);
    text.expect("> Bash: mkfifo one (ok");
    let lines = until("the reply", || json.json_lines(), |lines| lines.last().unwrap()["text"] == "Second");
    let (calls, texts): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line["kind"] == "tool");
    assert_eq!(column(&texts.into(), "role"), ["assistant", "user", "assistant"]);
    assert_eq!(calls.iter().filter(|call| call["status"] == "ok").count(), 1);
}

#[test]
fn wait_returns_for_the_first_of_several_or_for_all() {
    let world = World::default();
    let [mut api, mut web] = ["api", "web"].map(|folder| session(&world, folder).0);
    for actor in [&mut api, &mut web] {
        actor.prompt("Work").unwrap();
        world.expect_session(json!({"id": actor.id, "state": "thinking"}));
    }
    let wait = |more: &[&str]| {
        world.record(world.command("bullpen").args(["wait", "api", "web", "--until=idle"]).args(more))
    };
    let late = world.refused(&["bullpen", "wait", "api", "web", "--any", "--until=idle", "--timeout=100ms"]);
    assert!(late.contains("api is thinking, and the state of web is thinking"), "{late}");
    let (any, all) = (wait(&["--any"]), wait(&[]));
    web.finish_turn().unwrap();
    any.expect("web idle");
    all.expect("web idle");
    api.crash().unwrap();
    all.expect("api has ended");
    assert_eq!(any.text(), "web idle\n");
}

#[test]
fn the_bars_follow_the_counts_in_a_real_tmux_and_outlast_a_stop() {
    let world = World::default();
    let (mut actor, _) = session(&world, "r&d");
    let waybar = world.record(world.command("bullpen").args(["status", "--waybar"]));
    world.write(".tmux.conf", "set -g status-right '#(bullpen status --tmux)'\n");
    let tmux = Tty::start(&world, &["tmux"], &[("TERM", "xterm-256color".to_owned())], (100, 10));
    waybar.expect(r#""class":"idle""#);
    actor.prompt("Work").unwrap();
    tmux.expect("1 working");
    sleep(Duration::from_millis(5));
    actor.say("Is <b> fine?").unwrap();
    actor.finish_turn().unwrap();
    tmux.expect("1 done");
    waybar.expect(
        r#"{"text":"1 done","alt":"done","class":"done","tooltip":"r&amp;d · done · Is &lt;b&gt; fine?"}"#,
    );

    world.run(&["bullpen", "stop"]);
    tmux.expect("offline");
    assert_eq!(world.named("bullpend"), []);
    world.run(&["bullpen", "start"]);
    tmux.expect("1 done");
    assert!(waybar.json_lines().windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn an_agent_for_a_task_keeps_its_name_and_its_followed_transcript_in_a_terminal_and_through_a_clear() {
    let (world, _model) = with_ada();
    world.run(&["bullpen", "new", "--name=Fay", &Claude::script(&json!([{"text": "First"}]))]);
    world.expect(&["sessions"], json!([{"name": "Fay", "last_reply": "First", "state": "idle"}]));
    world.run(&["bullpen", "agent", "terminal", "fay", "--detach"]);
    let own = json!([{"name": "Fay", "agent": "fay", "host": "terminal", "state": "idle"}]);
    let before = world.expect(&["sessions"], own.clone());
    let text = world.record(world.command("bullpen").args(["transcript", "-f", "fay"]));
    text.expect("First");

    let terminal = Sess::named(&world, "fay");
    terminal.wait("❯");
    terminal.enter("/clear");
    until(
        "a new session",
        || world.json(&["sessions"]),
        |now| now[0]["id"].is_string() && now[0]["id"] != before[0]["id"],
    );
    world.expect(&["sessions"], own);
    terminal.enter(&Claude::script(&json!([{"text": "Second"}])));
    text.expect("\n  Second");
    world.run(&["bullpen", "agent", "chat", "fay", "--force"]);
    assert!(world.run(&["bullpen", "transcript", "fay"]).contains("Second"));
}
