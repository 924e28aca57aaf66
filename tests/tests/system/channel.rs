//! `bullpen mcp`. Claude Code turns channels on only with an account, so past the handshake a
//! stand-in session speaks the documented contract.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::net::UnixListener;
use std::process::{Child, Stdio};

use bullpen_tests::{Claude, Model, World, assert_fits, claude_code, eventually, fits, id_of, until};
use serde_json::{Value, json};

use crate::own::{prompt_hook, request, said, say};
use crate::real::session_of;

const SESSION: &str = "a-session";

/// A shell in the registry, whose child is the server.
struct StandIn<'a> {
    world: &'a World,
    shell: Child,
    socket: UnixListener,
}

impl<'a> StandIn<'a> {
    fn start(world: &'a World) -> Self {
        world.daemon_pid();
        let mut shell = world.command("sh");
        shell
            .args(["-c", "bullpen mcp; true"])
            .stdin(Stdio::piped())
            .stdout(File::create(world.path("heard")).unwrap());
        let socket = UnixListener::bind(world.path("inbox.sock")).unwrap();
        let mut this = Self { world, shell: shell.spawn().unwrap(), socket };
        this.set_status("idle");
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        this.write(json!({"id": 0, "method": "server/discover", "params": {"_meta": meta}}));
        let client = json!({"name": "test", "version": "1"});
        this.write(json!({"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}}));
        this.write(json!({"method": "notifications/initialized"}));
        assert!(this.expect(json!({"id": 0}))["error"].is_object());
        let experimental = json!({"claude/channel": {}, "claude/channel/permission": {}});
        assert_fits(
            &this.expect(json!({"id": 1}))["result"],
            json!({"protocolVersion": "2025-11-25", "capabilities": {"experimental": experimental}}),
        );
        this
    }

    fn set_status(&self, status: &str) {
        let (pid, now) = (self.shell.id(), jiff::Timestamp::now().as_millisecond());
        let entry = json!({"pid": pid, "sessionId": SESSION, "cwd": "/w", "status": status, "statusUpdatedAt": now,
                           "messagingSocketPath": self.world.path("inbox.sock")});
        self.world.write(&format!(".claude/sessions/{pid}.json"), entry.to_string());
        self.world.expect_session(
            json!({"id": SESSION, "state": if status == "busy" { "thinking" } else { status }}),
        );
    }

    fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.shell.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, id: &str, preview: &str) {
        self.set_status("busy");
        self.set_status("waiting");
        let params =
            json!({"request_id": id, "tool_name": "Bash", "description": "Lists", "input_preview": preview});
        self.write(json!({"method": "notifications/claude/channel/permission_request", "params": params}));
    }

    fn heard(&self) -> Vec<Value> {
        fs::read_to_string(self.world.path("heard"))
            .unwrap()
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    #[track_caller]
    fn expect(&self, wanted: Value) -> Value {
        eventually(&wanted.to_string(), || {
            self.heard().into_iter().find(|one| fits(one, &wanted)).ok_or(format!("{:?}", self.heard()))
        })
    }

    fn expect_verdict(&self, id: &str, behavior: &str) {
        self.expect(json!({"method": "notifications/claude/channel/permission", "params": {"request_id": id, "behavior": behavior}}));
    }

    fn next_on_socket(&self) -> Value {
        self.socket.set_nonblocking(true).unwrap();
        let (mut stream, _) =
            eventually("a connection", || self.socket.accept().map_err(|error| error.to_string()));
        let mut line = String::new();
        stream.read_to_string(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["message"]["content"].clone()
    }
}

#[test]
fn a_channel_carries_messages_only_once_it_has_proved_itself() {
    let world = World::default();
    let mut session = StandIn::start(&world);
    world.run(&["bullpen", "send", SESSION, "Unproven"]);
    assert_eq!(session.next_on_socket(), "Unproven");
    world.run(&[
        "bullpen",
        "outbox",
        "discard",
        id_of(&world.expect(&["outbox"], json!([{"state": "unconfirmed"}]))[0]),
    ]);

    session.ask("abcde", r#"{"command":"ls"}"#);
    let id = request(&world, json!({"summary": "Bash: ls", "route": "channel", "always": null}));
    world.kill_daemon();
    assert_eq!(request(&world, json!({})), id);
    world.run(&["bullpen", "allow", &id]);
    session.expect_verdict("abcde", "allow");

    world.run(&["bullpen", "send", SESSION, "A <b>message</b>"]);
    let sent = session
        .expect(json!({"method": "notifications/claude/channel", "params": {"content": "A <b>message</b>"}}));
    world.expect(&["outbox"], json!([{"state": "unconfirmed", "route": "channel"}]));
    let tag = format!(
        "<channel source=\"bullpen\" bullpen_id={}>\nA <b>message</b>\n</channel>",
        sent["params"]["meta"]["bullpen_id"]
    );
    let line =
        json!({"type": "user", "isMeta": true, "origin": {"kind": "channel"}, "message": {"content": tag}});
    world.write(&format!(".claude/projects/-w/{SESSION}.jsonl"), format!("{line}\n"));
    world.expect(&["outbox"], json!([]));
    assert_eq!(said(&world, SESSION, "user"), ["A <b>message</b>"]);

    // One that the channel has swallowed goes by the socket when it is sent again.
    let swallowed = world.json(&["send", SESSION, "Swallowed"]);
    session.expect(json!({"params": {"content": "Swallowed"}}));
    world.run(&["bullpen", "outbox", "resend", id_of(&swallowed)]);
    assert_eq!(session.next_on_socket(), "Swallowed");
    drop(session.shell.stdin.take());
    until("the server to exit", || world.named("bullpen"), Vec::is_empty);
}

#[test]
fn a_prompt_that_both_a_channel_and_a_hook_report_is_one_request() {
    let world = World::default();
    let mut session = StandIn::start(&world);
    session.ask("first", r#"{"command":"rm -r a very lo…"#);
    let id = request(
        &world,
        json!({"detail": "description: Lists\nstart of the input: {\"command\":\"rm -r a very lo…"}),
    );
    world.run(&["bullpen", "deny", &id]);
    session.expect_verdict("first", "deny");

    session.ask("secnd", r#"{"command":"ls"}"#);
    request(&world, json!({"route": "channel"}));
    let hook = world.record(&mut prompt_hook(&world, SESSION, "ls"));
    world.run(&["bullpen", "allow", &request(&world, json!({"route": "hook"}))]);
    hook.expect(r#""behavior":"allow""#);

    // This one is answered in the terminal, and nothing is said to either.
    session.ask("third", r#"{"command":"ls"}"#);
    request(&world, json!({"route": "channel"}));
    session.set_status("busy");
    world.expect(&["inbox"], json!([]));
    assert_eq!(session.heard().iter().filter(|one| one["params"]["behavior"].is_string()).count(), 1);
}

#[test]
fn the_real_claude_code_connects_and_with_channels_off_the_socket_is_used() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    let list = || world.run(&[claude_code().to_str().unwrap(), "mcp", "list"]);
    assert!(world.run(&["bullpen", "channel", "install"]).starts_with("Added"));
    assert!(world.run(&["bullpen", "channel", "install"]).contains("up to date"));
    assert!(list().contains("bullpen mcp - ✔ Connected"), "{}", list());

    let claude = Claude::start(&world);
    until("the server to start", || world.named("bullpen"), |servers| servers.len() == 1);
    say(&world, &session_of(&world, &claude), "By the socket");
    assert!(world.run(&["bullpen", "channel", "uninstall"]).starts_with("Removed"));
    assert!(world.run(&["bullpen", "channel", "uninstall"]).contains("not installed"));
    assert!(!list().contains("bullpen mcp"));
}
