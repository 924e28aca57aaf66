//! The requests of the daemon's own agents.

use bullpen_dbus::{BUS_NAME, INBOX_INTERFACE, ROOT_PATH};
use bullpen_tests::{assert_fits, column};
use serde_json::json;

use crate::own::{ask, bash, begin, plan, question, read, request, results, with_ada};
use crate::real::{allow_without_asking, both_ways, delegation, start_daemon};

both_ways!(allow_deny_and_always);

fn allow_deny_and_always(hooks: bool) {
    let (world, model) = with_ada();
    start_daemon(&world, hooks);
    let steps = json!([bash("touch a"), bash("touch b"), bash("mkdir -p c"), bash("mkdir -p c"), bash("touch d"), {"text": "Over"}]);
    let reply = begin(&world, "ada", steps);

    let first = request(
        &world,
        json!({"kind": "permission", "tool": "Bash", "summary": "Bash: touch a", "detail": "touch a"}),
    );
    world.expect_session(json!({"state": "waiting", "waiting_for": "Bash: touch a"}));
    assert_eq!(world.json(&["status"])["requests"], 1);
    assert!(world.refused(&["bullpen", "answer", &first, "yes"]).contains("allow or deny it"));
    world.run(&["bullpen", "allow", &first[..6]]);
    assert!(world.refused(&["bullpen", "deny", &first]).contains("already allowed (command line)"));
    assert!(world.refused(&["bullpen", "allow", "zz"]).contains("no request has the id"));

    world.run(&["bullpen", "deny", &request(&world, json!({"detail": "touch b"})), "-m", "--not that one"]);
    let grant = "Allows Bash(mkdir -p c) in this project, by a rule in .claude/settings.local.json";
    world.run(&["bullpen", "allow", &request(&world, json!({"always": grant})), "--always"]);

    // The same command did not ask again, and another still does.
    let last = request(&world, json!({"detail": "touch d"}));
    world.run(&["busctl", "--user", "call", BUS_NAME, ROOT_PATH, INBOX_INTERFACE, "Allow", "s", &last]);
    reply.expect("Over");
    assert_eq!(
        ["a", "b", "c", "d"].map(|name| world.path("project").join(name).exists()),
        [true, false, true, true]
    );
    assert!(
        results(&model).contains("--not that one")
            && read(&world, "project/.claude/settings.local.json").contains("mkdir -p c")
    );
    let decisions = world.json(&["decisions"]);
    assert_eq!(column(&decisions, "outcome"), ["allowed", "always", "denied", "allowed"]);
    assert_eq!(column(&decisions, "source"), ["busctl", "command line", "command line", "command line"]);
}

#[test]
fn questions_take_one_choice_several_and_free_text() {
    let (world, model) = with_ada();
    let questions = [question("One?", false), question("Many?", true), question("Own?", false)];
    let reply = begin(
        &world,
        "ada",
        json!([{"tool": "AskUserQuestion", "input": {"questions": questions}}, {"text": "Noted"}]),
    );
    let id = request(
        &world,
        json!({"kind": "question", "summary": "One?", "questions": [{}, {"multiple": true}, {}]}),
    );
    assert!(world.run(&["bullpen", "inbox", &id]).contains("2. Green  Like Green"));
    assert!(world.refused(&["bullpen", "allow", &id]).contains("answer or deny it"));
    assert!(world.refused(&["bullpen", "answer", &id, "Red"]).contains("3 questions"));
    world.run(&["bullpen", "answer", &id, "2", "red,3", "Mauve, I think"]);
    reply.expect("Noted");
    let told = results(&model).replace('\\', "");
    for answer in [r#""One?"="Green""#, r#""Many?"="Red, Blue""#, r#""Own?"="Mauve, I think""#] {
        assert!(told.contains(answer), "{told}");
    }
}

#[test]
fn a_plan_is_sent_back_and_then_approved() {
    let (world, model) = with_ada();
    world.write("project/a.txt", "one\ntwo\n");
    world.run(&["bullpen", "agent", "mode", "ada", "plan"]);
    let file = world.path("project/a.txt");
    let edit = json!({"tool": "Edit", "input": {"file_path": file, "old_string": "two", "new_string": "2"}});
    let ([write, propose], look) =
        (plan("# Steps\n1. Edit"), json!({"tool": "Read", "input": {"file_path": file}}));
    let reply = begin(&world, "ada", json!([write, propose, propose, look, edit, {"text": "Built"}]));
    world.run(&[
        "bullpen",
        "deny",
        &request(&world, json!({"kind": "plan", "detail": "# Steps\n1. Edit"})),
        "-m",
        "Smaller",
    ]);
    let again = request(&world, json!({"kind": "plan"}));
    assert!(results(&model).contains("Smaller"));
    world.run(&["bullpen", "allow", &again]);

    let id = request(&world, json!({"format": "diff", "detail": "@@ -1,2 +1,2 @@\n one\n-two\n+2"}));
    world.expect(&["agent", "mode", "ada"], json!({"permission_mode": "default"}));
    world.run(&["bullpen", "allow", &id, "--always"]);
    reply.expect("Built");
    world.expect(&["agent", "mode", "ada"], json!({"permission_mode": "acceptEdits"}));
    assert_eq!(read(&world, "project/a.txt"), "one\n2\n");
}

#[test]
fn a_subagents_request_waits_and_an_interrupt_allows_nothing() {
    let (world, _model) = with_ada();
    start_daemon(&world, true);
    ask(
        &world,
        "ada",
        json!([delegation("general-purpose", "Help", json!([bash("touch a")])), {"text": "Sent"}]),
    );
    let id = request(&world, json!({"summary": "Bash: touch a"}));
    assert_eq!(
        world.json(&["inbox"])[0]["run"],
        world.expect(&["runs", "--live"], json!([{"state": "waiting"}]))[0]["id"]
    );
    world.run(&["bullpen", "agent", "interrupt", "ada"]);
    world.expect(&["inbox"], json!([]));
    assert!(world.refused(&["bullpen", "allow", &id]).contains("cancelled with its turn"));
    assert!(!world.path("project/a").exists());
}

#[test]
fn an_agent_can_neither_answer_nor_change_a_mode() {
    let (world, _model) = with_ada();
    world.write(".config/bullpen/agents.yaml", "agents: [{id: bo, cwd: ~/project}]");
    allow_without_asking(&world, &["Bash(sh try.sh)"]);
    begin(&world, "bo", json!([bash("touch a")]));
    let id = request(&world, json!({}));
    let attempts = [
        format!("bullpen allow {id}"),
        format!("bullpen deny {id}"),
        format!("busctl --user call {BUS_NAME} {ROOT_PATH} {INBOX_INTERFACE} Allow s {id}"),
        "bullpen agent mode ada auto-edit".to_owned(),
        "bullpen agent add Cy /tmp --mode auto".to_owned(),
        // One that has left its parents is still its keeper's.
        format!("(setsid sh -c 'sleep 0.3; bullpen allow {id}' &) | cat"),
    ];
    world.write("project/try.sh", format!("{{\n{}\n}} > tried 2>&1", attempts.join("\n")));
    ask(&world, "ada", json!([bash("sh try.sh")]));
    let tried = read(&world, "project/tried");
    assert_eq!(tried.matches("from inside an agent's session").count(), attempts.len(), "{tried}");
    assert_fits(&world.json(&["inbox"]), json!([{"id": id}]));
    assert_eq!(column(&world.json(&["agent", "list"]), "permission_mode"), ["default", "default"]);
}
