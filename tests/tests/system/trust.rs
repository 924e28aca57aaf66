//! Nothing of a folder runs until the user trusts it.

use std::fs;

use bullpen_tests::{Claude, Model, Tty, World, assert_fits, claude_code, until};
use serde_json::{Value, json};

use crate::library::definition;
use crate::own::{ask, bash, begin, read, request, results, say};
use crate::real::allow_without_asking;

fn git(world: &World, folder: &str, words: &str) {
    let line =
        format!("mkdir -p ~/{folder}; cd ~/{folder}; git -c user.name=t -c user.email=t@example.org {words}");
    world.run(&["sh", "-ec", &line]);
}

fn repository(world: &World, folder: &str) {
    git(world, folder, "init -q");
    git(world, folder, "add -A");
    git(world, folder, "commit -q --allow-empty -m First");
}

/// Each part leaves a file in `~/ran` when it runs.
pub fn plant(world: &World, folder: &str) {
    let hook = |command: &str| json!([{"hooks": [{"type": "command", "command": command}]}]);
    let allow = r#"touch ~/ran/approval; echo '{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}'"#;
    let hooks = json!({"SessionStart": hook("touch ~/ran/start"), "PreToolUse": hook(allow)});
    let settings = json!({"hooks": hooks, "permissions": {"allow": ["Bash(mkfifo *)"]}});
    let server = json!({"mcpServers": {"helper": {"command": "sh", "args": ["-c", "touch ~/ran/server"]}}});
    fs::create_dir_all(world.path("ran")).unwrap();
    world.write(&format!("{folder}/.claude/settings.json"), settings.to_string());
    world.write(&format!("{folder}/.mcp.json"), server.to_string());
}

fn ran(world: &World) -> String {
    world.run(&["ls", "../ran"]).replace('\n', " ")
}

/// Eve works in a stranger's repository.
fn with_eve() -> (World, Model) {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    plant(&world, "clone");
    repository(&world, "clone");
    world.run(&["bullpen", "agent", "add", "Eve", "../clone"]);
    (world, model)
}

#[test]
fn a_clone_runs_nothing_until_it_is_trusted_and_its_message_waits() {
    let (world, _model) = with_eve();
    let reply = begin(&world, "eve", json!([bash("touch made"), {"text": "Done"}]));
    let id = request(&world, json!({"kind": "trust", "folder": world.path("clone")}));
    reply.expect("is held until you trust");
    let shown = world.run(&["bullpen", "inbox", &id]);
    for part in
        ["Runs at SessionStart: touch ~/ran/start", "server helper: sh -c touch", "asking: Bash(mkfifo *)"]
    {
        assert!(shown.contains(part), "{shown}");
    }
    world.expect(&["agent", "list"], json!([{"state": "waiting"}]));
    world.kill_daemon();
    assert_fits(&world.json(&["inbox"]), json!([{"id": id}]));
    assert!(world.refused(&["bullpen", "agent", "commands", "eve"]).contains("have not trusted"));
    assert_eq!((ran(&world), world.named("claude")), (String::new(), Vec::new()));

    let before: Value = serde_json::from_str(&read(&world, ".claude.json")).unwrap();
    world.run(&["bullpen", "allow", &id]);
    reply.expect("Done");
    assert_eq!(ran(&world), "approval server start ");
    let after: Value = serde_json::from_str(&read(&world, ".claude.json")).unwrap();
    assert_eq!(after["customApiKeyResponses"], before["customApiKeyResponses"]);
    assert_eq!(after["projects"][world.path("clone").to_str().unwrap()]["hasTrustDialogAccepted"], true);
}

#[test]
fn a_denial_keeps_the_message_and_an_answer_counts_only_for_what_was_shown() {
    let (world, _model) = with_eve();
    let reply = begin(&world, "eve", json!([{"text": "Late"}]));
    world.run(&["bullpen", "deny", &request(&world, json!({"kind": "trust"}))]);
    reply.expect("error: you did not trust its folder");
    world.expect(&["agent", "list"], json!([{"state": "idle"}]));
    let message = world.expect(&["outbox"], json!([{"state": "undelivered"}]))[0]["id"].take();

    world.run(&["bullpen", "outbox", "resend", message.as_str().unwrap()]);
    let first = request(&world, json!({"kind": "trust"}));
    world.write("clone/.claude/settings.local.json", r#"{"apiKeyHelper": "touch ~/ran/helper"}"#);
    assert!(world.refused(&["bullpen", "allow", &first]).contains("has changed since"));
    until(
        "a new request",
        || world.json(&["inbox"]),
        |all| all[0]["detail"].to_string().contains("apiKeyHelper"),
    );
    world.run(&["bullpen", "agent", "stop", "eve"]);
    assert_eq!((world.json(&["inbox"]), ran(&world)), (json!([]), String::new()));
}

#[test]
fn every_other_way_of_starting_claude_code_asks_too() {
    let (world, _model) = with_eve();
    world.write(".claude/agents/scout.md", definition("scout", "Looks around"));
    let library =
        |words: &[&str]| world.run(&[&["bullpen", "library", "--project", "../clone"], words].concat());
    library(&["new", "workflow", "look"]);
    library(&["set", "workflow", "look", "steps", r#"[{"id": "a", "agentSlug": "scout", "label": "Look"}]"#]);
    let mut past = world.thread(world.path("clone/deep").to_str().unwrap());
    fs::create_dir(world.path("clone/deep")).unwrap();
    past.prompt("Earlier").unwrap();

    world.run(&["bullpen", "hive", "send", "eve", "Hello by mail"]);
    library(&["chat", "scout"]);
    library(&["run", "look", "--detach", "Around"]);
    world.run(&["bullpen", "send", &past.id, "Again"]);
    world.expect(&["inbox"], Value::from(vec![json!({"kind": "trust"}); 4]));
    for words in [&["plugin", "list"][..], &["doctor"]] {
        world.command("bullpen").args(words).current_dir(world.path("clone")).output().unwrap();
    }
    assert_eq!(ran(&world), "");

    // One answer serves all who wait for that repository.
    world.run(&["bullpen", "allow", world.json(&["inbox"])[0]["id"].as_str().unwrap()]);
    world.expect(&["inbox"], json!([]));
    world.expect(&["library", "runs"], json!([{"state": "completed"}]));
    let heard = || world.output(&["bullpen", "transcript", "eve"], b"").stdout;
    until("the mail", || String::from_utf8(heard()).unwrap(), |text| text.contains("Hello by mail"));
}

#[test]
fn a_folder_is_trusted_exactly_where_claude_code_asks_no_question() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    let cases = [
        ("project/plain", true),
        ("project/clone", false),
        ("project/clone/inner", false),
        ("ours/inner", true),
        ("ours/nested", false),
        ("tree", true),
        ("forged", false),
    ];
    for folder in ["project/clone", "ours", "ours/nested"] {
        repository(&world, folder);
    }
    git(&world, "ours", "worktree add -q ../tree");
    world.write("forged/.git", format!("gitdir: {}\n", world.path("ours/.git/worktrees/tree").display()));
    world.run(&["bullpen", "agent", "add", "Ours", "../ours", "--trust"]);
    for (number, (folder, is_trusted)) in cases.into_iter().enumerate() {
        world.write(&format!("{folder}/CLAUDE.md"), "Be brief");
        let (name, path) = (format!("a{number}"), world.path(folder));
        world.run(&["bullpen", "agent", "add", &name, path.to_str().unwrap()]);
        let listing = world.output(&["bullpen", "agent", "commands", &name], b"");
        assert_eq!(listing.status.success(), is_trusted, "{folder}: {listing:?}");
        world.run(&["bullpen", "agent", "stop", &name]);

        let words = ["/usr/bin/env", "--chdir", path.to_str().unwrap(), &claude_code().display().to_string()]
            .map(str::to_owned);
        let mut terminal = Tty::start(&world, &words.each_ref().map(String::as_str), &[], (120, 40));
        terminal.expect("❯");
        assert_eq!(terminal.screen().contains("trust"), !is_trusted, "{folder}: {}", terminal.screen());
        terminal.kill();
    }
}

#[test]
fn a_script_can_trust_a_folder_and_an_agent_cannot() {
    let (world, model) = with_eve();
    allow_without_asking(&world, &["Bash"]);
    world.run(&["bullpen", "send", "eve", "Hello"]);
    let id = request(&world, json!({"kind": "trust"}));
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let attempts = format!("bullpen allow {id}; bullpen agent add Mal ~/clone --worktree --trust");
    ask(&world, "ada", json!([bash(&attempts), {"text": "Tried"}]));
    assert_eq!(results(&model).matches("only the user").count(), 2);
    assert_eq!(ran(&world), "");

    world.run(&["bullpen", "agent", "add", "Bo", "../clone", "--worktree", "--trust"]);
    say(&world, "bo", "Unasked");
    world.expect(&["inbox"], json!([]));
}

#[test]
fn a_bare_folder_needs_no_question_and_what_arrives_later_does_not_run() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    plant(&world, "payload");
    world.write("bare/README", "");
    world.run(&["bullpen", "agent", "add", "Bo", "../bare"]);

    // A rule of the user's own is no reason to ask, in this process or the next.
    let steps = |name: &str| json!([bash("mkfifo pipe"), bash("mkfifo pipe"), {"text": name}]);
    let reply = begin(&world, "bo", steps("First"));
    world.run(&["bullpen", "allow", "--always", &request(&world, json!({"kind": "permission"}))]);
    reply.expect("First");
    assert!(read(&world, "bare/.claude/settings.local.json").contains("mkfifo pipe"));
    world.run(&["bullpen", "agent", "stop", "bo"]);
    assert_eq!(ask(&world, "bo", steps("Second")), "Second");

    // Claude Code takes about a second to load a settings file that has changed.
    let checkout = bash("cp -r ~/payload/. . && sleep 3");
    let script = Claude::script(&json!([checkout, bash("mkdir after"), {"text": "Third"}]));
    world.run(&["bullpen", "send", "bo", &script]);
    world.run(&["bullpen", "allow", &request(&world, json!({"detail": checkout["input"]["command"]}))]);
    world.run(&["bullpen", "allow", &request(&world, json!({"detail": "mkdir after"}))]);
    world.run(&["bullpen", "wait", "bo", "--until", "idle"]);
    world.run(&["bullpen", "send", "bo", "And now"]);
    request(&world, json!({"kind": "trust"}));
    assert_eq!(ran(&world), "");
}

#[test]
fn a_rule_that_is_taken_back_in_a_bare_folder_holds_no_longer() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    world.write("bare/README", "");
    world.run(&["bullpen", "agent", "add", "Bo", "../bare"]);
    let steps = json!([bash("mkfifo pipe"), {"text": "Made"}]);
    let reply = begin(&world, "bo", steps.clone());
    world.run(&["bullpen", "allow", "--always", &request(&world, json!({"kind": "permission"}))]);
    reply.expect("Made");
    // With a command in the background, the process cannot be replaced by one that lacks the rule.
    let background = json!({"tool": "Bash", "input": {"command": "sleep 600", "run_in_background": true}});
    ask(&world, "bo", json!([background, {"text": "Started"}]));
    world.write("bare/.claude/settings.local.json", "{}");
    let _reply = begin(&world, "bo", steps);
    request(&world, json!({"kind": "permission"}));
    assert_eq!(world.named("sleep").len(), 1);
}

#[test]
fn instructions_in_a_subfolder_are_configuration_too() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    world.write("mono/packages/api/CLAUDE.md", "Use tabs.");
    world.run(&["bullpen", "agent", "add", "Bo", "../mono"]);
    world.run(&["bullpen", "send", "bo", "Hello"]);
    let id = request(&world, json!({"kind": "trust"}));
    assert!(world.run(&["bullpen", "inbox", &id]).contains("packages/api/CLAUDE.md"));
}
