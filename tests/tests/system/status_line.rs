//! `bullpen statusline`, and its place in `settings.json`.

use std::fs;

use bullpen_tests::{World, column, until};
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::openspec::{actor_in_project, write_greeting};

const SETTINGS: &str = ".claude/settings.json";
const OWN: &str = "Opus 5 · 3% context · $0.14";

fn line(world: &World, session: &str, words: &[&str]) -> String {
    let five_hour = json!({"used_percentage": 23.5, "resets_at": 1_767_323_045});
    let input = json!({
        "session_id": session, "model": {"display_name": "Opus\u{1b}5"}, "cost": {"total_cost_usd": 0.1428},
        "context_window": {"used_percentage": 3},
        "rate_limits": {"five_hour": five_hour, "seven_day": {"used_percentage": 41}},
    });
    let output = world.output(&[&["env", "NO_COLOR=1"], words].concat(), input.to_string().as_bytes());
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}

#[test]
fn it_shows_what_is_known_gives_way_by_priority_and_waits_for_nothing() {
    let mut world = World::default();
    assert_eq!(line(&world, "unknown", &["bullpen", "statusline"]), OWN);
    assert!(world.named("bullpend").is_empty());

    // Git answers until it is told to hang.
    let git = "#!/bin/sh\n[ ! -e ~/hang ] || { touch ~/hangs; exec sleep 600; }\nexec /usr/bin/git \"$@\"\n";
    world.write_program("bin/git", git);
    world.set(
        "PATH",
        format!("{}:{}:/usr/bin:/bin", world.path("bin").display(), world.program("").display()),
    );
    world.run(&["git", "init", "--quiet", "--initial-branch", "trunk"]);
    write_greeting(&world);
    world.write("project/.bullpen/diagnostics.json", r#"{"warnings": 1}"#);
    let (mut actor, mut other) = (actor_in_project(&world), world.actor("/code/other"));
    [&mut actor, &mut other].into_iter().for_each(|one| one.ask("Bash", json!({})).unwrap());
    // On a busy machine the daemon may miss one call's deadline.
    let expect = |variable: &str, words: &[&str], wanted: &str| {
        let words = [&[variable, "bullpen", "statusline"], words].concat();
        until(
            wanted,
            || line(&world, &actor.id, &words),
            |line| line == wanted || wanted.is_empty() && line.contains("waiting"),
        )
    };
    expect("A=", &[], &format!("{OWN} · trunk · 0/1 › 1/2 · 1 warning · 1 waiting"));
    world.expect_session(json!({
        "reported_cost_usd": 0.1428, "five_hour_percent": 23.5, "five_hour_reset": "2026-01-02T03:04:05Z",
        "seven_day_percent": 41,
    }));
    let inspected = format!("{OWN} · 0/1 › 1/2 · add-greeting 1/2");
    expect("BULLPEN_OPENSPEC_CHANGE=add-greeting", &["--hide", "git,health,waiting"], &inspected);

    world.run(&["bullpen", "focus", "set", "add-greeting", "1.1", "-s", &actor.id]);
    let widgets: Value = serde_json::from_str(&expect("A=", &["--json"], "")).unwrap();
    assert_eq!(
        column(&widgets, "id"),
        ["model", "context", "cost", "git", "openspec", "focus", "health", "waiting"]
    );
    expect("COLUMNS=9", &["--width", "50"], "1/2 ▶ 1.1 Create greeting · 1 warning · 1 waiting");
    expect("COLUMNS=50", &[], "1/2 ▶ 1.1 Create greeting · 1 waiting");

    let whole = expect("A=", &[], "");
    world.write("hang", "");
    world.run(&["touch", ".git/HEAD"]);
    until("git to hang", || world.path("hangs").exists(), |hangs| *hangs);
    expect("A=", &[], &whole);
    kill_process(world.daemon_pid(), Signal::STOP).unwrap();
    expect("A=", &[], OWN);
}

#[test]
fn uninstall_restores_what_was_there() {
    let world = World::default();
    let run = |action: &str| world.run(&["bullpen", "statusline", action]);
    let text = || fs::read_to_string(world.path(SETTINGS)).ok();
    let settings = || serde_json::from_str::<Value>(text().unwrap().trim_start_matches('\u{feff}')).unwrap();
    let theirs = "\u{feff}{\r\n\t\"statusLine\": {\"type\":\"command\",  \"command\": \"~/mine\"},\r\n\t\"model\": \"opus\"\r\n}";
    for before in [None, Some(""), Some("{}\n"), Some(theirs)] {
        before.inspect(|text| world.write(SETTINGS, text));
        assert!(run("install").starts_with("Set the status line") && run("install").contains("up to date"));
        world.run(&["bullpen", "statusline", "install", "--hide", "cost"]);
        let command = format!("{} statusline '--hide=cost'", world.program("bullpen").display());
        assert_eq!(settings()["statusLine"]["command"], command);
        assert!(run("uninstall").starts_with("Restored") && run("uninstall").contains("not Bullpen's"));
        assert_eq!(text().as_deref(), before);
    }

    run("install");
    world.write(SETTINGS, text().unwrap().replace("opus", "haiku"));
    // Its part for the MCP server fails, since there is no Claude Code here.
    world.output(&["bullpen", "uninstall"], b"");
    assert_eq!(settings(), json!({"statusLine": {"type": "command", "command": "~/mine"}, "model": "haiku"}));

    run("install");
    for replaced in [r#"{"statusLine": {"command": "~/newer-statusline"}}"#, "{broken"] {
        world.write(SETTINGS, replaced);
        run("uninstall");
        assert_eq!(text().unwrap(), replaced);
    }
    assert!(world.refused(&["bullpen", "statusline", "install"]).contains("not a JSON object"));
}
