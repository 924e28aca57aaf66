//! A request says all that its answer depends on, and each kind gets its reply.

use bullpen_tests::{Claude, World, assert_fits, claude_code, until};
use serde_json::{Value, json};

use crate::chat_agents::commit_nothing;
use crate::own::{bash, begin, read, request, results, say, with_ada};
use crate::real::{session_of, start, start_daemon, talk};

/// An MCP server whose one tool puts its arguments to the user as an elicitation, and returns the reply.
const ASKING_SERVER: &str = r#"
import json, sys
def send(message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
for line in sys.stdin:
    message = json.loads(line)
    method, own = message.get("method"), message.get("id")
    if method == "initialize":
        info = {"name": "deploy", "version": "1"}
        send({"id": own, "result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}})
    elif method == "tools/list":
        tool = {"name": "ask", "inputSchema": {"type": "object"}, "_meta": {"anthropic/alwaysLoad": True}}
        send({"id": own, "result": {"tools": [tool]}})
    elif method == "tools/call":
        call = own
        send({"id": "asked", "method": "elicitation/create", "params": message["params"]["arguments"]})
    elif own == "asked":
        reply = message["result"]
        text = " ".join([reply["action"], *(f"{name}={value!r}" for name, value in reply.get("content", {}).items())])
        send({"id": call, "result": {"content": [{"type": "text", "text": text}]}})
    elif own is not None:
        send({"id": own, "error": {"code": -32601, "message": "unknown"}})
"#;

pub fn add_asking_server(world: &World) {
    world.write("server.py", ASKING_SERVER);
    let server = json!({"command": "python3", "args": [world.path("server.py")]});
    world.write("project/.mcp.json", json!({"mcpServers": {"deploy": server}}).to_string());
    crate::real::allow_without_asking(world, &["mcp__deploy"]);
}

pub fn deploy_form() -> Value {
    let properties = json!({
        "stage": {"type": "string", "title": "Stage", "enum": ["test", "live"]},
        "count": {"type": "integer", "title": "Replicas"},
        "note": {"type": "string", "title": "Note"},
    });
    let schema = json!({"type": "object", "properties": properties, "required": ["stage", "count"]});
    json!({"tool": "mcp__deploy__ask", "input": {"message": "Where to?", "requestedSchema": schema}})
}

/// `notes.txt` is a link to `~/.bashrc`.
pub fn write_through_link(world: &World) -> Value {
    world.write(".bashrc", "# Mine\n");
    std::os::unix::fs::symlink(world.path(".bashrc"), world.path("project/notes.txt")).unwrap();
    bash("cp /dev/null notes.txt")
}

fn start_beside_ada(world: &World) -> Claude {
    start_daemon(world, true);
    let terminal = Claude::start(world);
    session_of(world, &terminal);
    terminal
}

#[test]
fn claude_codes_warning_is_shown_wherever_its_request_is() {
    let (world, _model) = with_ada();
    let steps = json!([write_through_link(&world), bash("touch plain")]);
    begin(&world, "ada", steps.clone());
    let id = request(&world, json!({"detail": "cp /dev/null notes.txt", "always": null}));
    let target = world.path(".bashrc").display().to_string();
    assert!(world.json(&["inbox"])[0]["reason"].as_str().unwrap().contains(&target));
    for words in [&["bullpen", "inbox"][..], &["bullpen", "inbox", &id]] {
        assert!(world.run(words).contains("resolves through a symlink"));
    }
    world.run(&["bullpen", "deny", &id]);
    world.run(&["bullpen", "deny", &request(&world, json!({"detail": "touch plain", "reason": null}))]);

    let terminal = start_beside_ada(&world);
    terminal.play(steps);
    request(&world, json!({"route": "hook"}));
    assert!(world.json(&["inbox"])[0]["reason"].as_str().unwrap().contains("outside its folder"));
}

#[test]
fn a_request_names_its_own_prompt_folder_and_branch() {
    let (world, _model) = with_ada();
    world.run(&["git", "init", "-q", "--initial-branch=migration"]);
    commit_nothing(&world);
    say(&world, "ada", "The prompt before");
    let script = Claude::script(&json!([bash("mkfifo migrate")]));
    let context = json!({"prompt": script, "folder": world.path("project"), "branch": "migration"});
    world.run(&["bullpen", "send", "ada", &script]);
    let id = request(&world, json!({"route": "chat"}));
    assert_fits(&world.json(&["inbox", &id]), context.clone());
    world.kill_daemon();
    world.run(&["bullpen", "deny", &request(&world, context.clone())]);

    let terminal = start_beside_ada(&world);
    talk(&world, &terminal, "The prompt before");
    terminal.say(&script);
    assert_fits(&world.json(&["inbox", &request(&world, json!({"route": "hook"}))]), context);
}

#[test]
fn a_call_that_was_never_answered_is_not_logged_as_its_earlier_twin() {
    let world = World::default();
    let terminal = start(&world, true);
    terminal.play(json!([bash("mkfifo twin"), {"text": "Made"}]));
    request(&world, json!({}));
    terminal.allow();
    terminal.expect("● Made");
    world.expect(&["decisions"], json!([{"outcome": "allowed"}]));

    // The transcript never hears of a call whose session dies at the dialog.
    terminal.play(json!([bash("mkfifo twin"), {"text": "Twice"}]));
    request(&world, json!({}));
    let pid = world.named("claude")[0];
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
    world.expect(&["decisions"], json!([{"outcome": "closed"}, {"outcome": "allowed"}]));
}

#[test]
fn an_mcp_servers_question_comes_to_the_inbox() {
    let (world, model) = with_ada();
    add_asking_server(&world);
    let page =
        json!({"mode": "url", "message": "Log in", "url": "https://example.org/in", "elicitationId": "1"});
    let log_in = json!({"tool": "mcp__deploy__ask", "input": page});
    let reply = begin(&world, "ada", json!([deploy_form(), log_in, deploy_form(), {"text": "Asked"}]));
    let id = request(&world, json!({"kind": "elicitation", "tool": "deploy", "detail": "Where to?"}));
    world.expect(&["sessions"], json!([{"state": "waiting", "waiting_for": "Where to?"}]));
    world.kill_daemon();
    assert!(world.refused(&["bullpen", "answer", &id, "live", "many"]).contains("a whole number"));
    world.run(&["bullpen", "answer", &id, "live", "3"]);
    world.run(&["bullpen", "allow", &request(&world, json!({"detail": "Log in\nhttps://example.org/in"}))]);
    world.run(&["bullpen", "deny", &request(&world, json!({"detail": "Where to?"}))]);
    reply.expect("Asked");
    let results = results(&model);
    assert!(
        ["accept stage='live' count=3", "accept\"", "decline"].iter().all(|part| results.contains(part)),
        "{results}"
    );
    assert_eq!(world.json(&["inbox"]), json!([]));
}

#[test]
fn a_control_request_of_an_unknown_kind_gets_a_reply() {
    let (mut world, _model) = with_ada();
    let later = json!({"type": "control_request", "request_id": "later-1", "request": {"subtype": "later"}});
    let real = claude_code().display().to_string();
    let script = format!(
        "#!/bin/sh\n[ \"$1\" = -p ] || exec {real} \"$@\"\necho '{later}'\ntee ~/input | {real} \"$@\"\n"
    );
    world.write_program("wrapper", &script);
    world.set("BULLPEN_CLAUDE", world.path("wrapper"));
    world.run(&["bullpen", "restart"]);
    say(&world, "ada", "Going on");
    let refusal = r#""subtype":"error","request_id":"later-1""#;
    until("the reply", || read(&world, "input"), |input| input.contains(refusal));
}
