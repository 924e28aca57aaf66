//! Seeded nonsense for every bus method, HTTP route and MCP tool. Each call is answered or refused by name,
//! and the daemon stays whole. It has no network, and no path that it is given leads out of its world.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use bullpen_dbus::{BUS_NAME, ROOT_PATH};
use bullpen_demo::Actor;
use bullpen_tests::{Mcp, Member, Recording, World, interfaces, runtime};
use fastrand::Rng;
use serde_json::{Value as Json, json};
use zbus::zvariant::{StructureBuilder, Value};

const CALLS_EACH: usize = 40;
const NUMBERS: [u64; 9] = [0, 1, 2, 40, 1000, 65_536, u32::MAX as u64, i64::MAX as u64, u64::MAX];
#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "", " ", "-", "--help", "..", "../up", "a/b", "~", "~/project", "~/missing", "%s%n", "$HOME", "'", "\"", "\\", "*", "(",
    "a\nb", "\x1b]0;title\x07", "<b>&amp;", "'; DROP TABLE agents; --", "a NEAR(b", "é", "İ", "👩‍👩‍👧", "\u{202e}", "\u{feff}",
    "{}", "[]", "null", r#"{"to":"bob","content":"hi"}"#, "---\nname: a\n---\n", "2026-02-30", "9999-12-31", "UTC",
    // What exists, so that a call gets past its first check.
    "ada", "bob", "user", "#lobby", "one", "agent", "command", "skill", "workflow", "settings", "shell", "claude", "plan",
    "continue", "enter", "set", "clear", "day", "grow", "1.1", "hive_dm", "hive_tasks", "reviewer", "name", "stable", "top",
];

struct Trial {
    random: Rng,
    texts: Vec<String>,
    daemon: Recording,
    actor: Actor,
    world: World,
}

impl Trial {
    fn start() -> Self {
        let mut world = World::default();
        world.set("BULLPEN_CLAUDE", "/bin/false");
        world.write("project/openspec/changes/grow/tasks.md", "- [ ] 1.1 Begin\n");
        world
            .write(".claude/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews\n---\nReview.\n");
        let daemon = world.record(world.command("unshare").args(["--map-current-user", "--net", "bullpend"]));
        daemon.expect("observing");
        let mut actor = world.actor(world.path("project").to_str().unwrap());
        actor.prompt("Begin").and(actor.ask("Bash", json!({"command": "ls"}))).unwrap();
        let mut texts = Vec::from_iter(TEXTS.iter().map(|text| text.to_string()));
        texts.extend([actor.id.clone(), actor.id.clone(), "x".repeat(300), "é".repeat(70_000)]);
        let mut trial = Self { random: Rng::with_seed(11), texts, daemon, actor, world };
        trial.furnish();
        trial
    }

    /// Again and again, since calls remove things.
    fn furnish(&mut self) {
        for words in [&["agent", "add", "Ada", "."][..], &["sess", "start", "--sess=one", "--cmd=cat"]] {
            self.world.output(&[&["bullpen"], words].concat(), b"");
        }
    }

    fn text(&mut self) -> String {
        self.random.choice(&self.texts).unwrap().clone()
    }

    fn value(&mut self, signature: &str, about: &str) -> Value<'static> {
        let (number, count) = (self.random.choice(NUMBERS).unwrap(), self.random.usize(..3));
        match signature {
            "b" => self.random.bool().into(),
            "u" => (number as u32).into(),
            "t" => number.into(),
            "d" => self.random.choice([number as f64, 0.5, -1.0, f64::NAN, f64::INFINITY]).unwrap().into(),
            "ay" => Vec::from_iter((0..count * 50).map(|_| self.random.u8(..))).into(),
            "aay" => Vec::from_iter((0..count).map(|_| self.text().into_bytes())).into(),
            "as" => Vec::from_iter((0..count).map(|_| self.text())).into(),
            "a{sv}" => {
                let known = options_in(about);
                let option = |_| {
                    let (key, signature) = self.random.choice(&known)?;
                    let signature = if self.random.u8(..10) == 0 { "t" } else { signature };
                    Some((key.clone(), self.value(signature, "")))
                };
                HashMap::<_, _>::from_iter((0..count).filter_map(option)).into()
            }
            _ => self.text().into(),
        }
    }

    fn json(&mut self, kind: &Json, depth: u8) -> Json {
        let kinds = ["string", "integer", "boolean", "array", "object", "number", "null"];
        let own = kind["type"].as_str().filter(|_| self.random.u8(..10) > 0);
        let count = if depth == 0 { 0 } else { self.random.usize(..3) };
        match own.or(self.random.choice(kinds)).unwrap() {
            "string" => self.text().into(),
            "integer" => self.random.choice(NUMBERS).into(),
            "number" => self.random.choice([-1.0, 0.5, 1e308]).into(),
            "boolean" => self.random.bool().into(),
            "array" => (0..count).map(|_| self.json(&kind["items"], depth - 1)).collect(),
            "object" => self.object(kind, depth.saturating_sub(1)),
            _ => Json::Null,
        }
    }

    fn object(&mut self, schema: &Json, depth: u8) -> Json {
        let is_required =
            |key: &str| schema["required"].as_array().is_some_and(|all| all.contains(&key.into()));
        let mut object = json!({});
        for (key, kind) in schema["properties"].as_object().into_iter().flatten() {
            if is_required(key) || self.random.bool() {
                object[key] = self.json(kind, depth);
            }
        }
        object
    }

    fn assert_whole(&self) {
        assert!(!self.daemon.text().contains("panicked"), "{}", self.daemon.text());
        assert_eq!(self.world.daemon_pid(), self.daemon.pid);
        self.world.expect_among(&["sessions"], json!({"id": self.actor.id}));
        self.world.run(&["bullpen", "restart"]);
    }
}

/// The XML gives each as `key (type`.
fn options_in(about: &str) -> Vec<(String, String)> {
    let words = Vec::from_iter(about.split_whitespace());
    let option = |pair: &[&str]| {
        let signature = pair[1].strip_prefix('(')?.trim_end_matches([')', ',', ':', ';', '.']);
        pair[0].starts_with(char::is_lowercase).then(|| (pair[0].to_owned(), signature.to_owned()))
    };
    words.windows(2).filter_map(option).collect()
}

#[test]
fn every_bus_method_answers_or_refuses() {
    let (mut trial, runtime) = (Trial::start(), runtime());
    let (mut answered, mut refused) = (0, 0);
    for interface in interfaces() {
        let methods = interface.members.iter().filter(|member| member.kind == "method");
        for Member { name, inputs, about, .. } in methods.filter(|method| method.name != "Stop") {
            trial.furnish();
            let calls = Vec::from_iter((0..if inputs.is_empty() { 1 } else { CALLS_EACH }).map(|_| {
                let values = inputs.iter().map(|(_, signature)| trial.value(signature, about));
                values.fold(StructureBuilder::new(), StructureBuilder::append_field).build().ok()
            }));
            let call = async |arguments| {
                let (bus, interface) = (trial.world.client().await.0, Some(&*interface.name));
                match arguments {
                    Some(arguments) => {
                        bus.call_method(Some(BUS_NAME), ROOT_PATH, interface, &**name, &arguments).await
                    }
                    None => bus.call_method(Some(BUS_NAME), ROOT_PATH, interface, &**name, &()).await,
                }
            };
            // Some wait for as long as nothing happens. A call that has panicked does too, which the log shows.
            let patient =
                async |arguments| tokio::time::timeout(Duration::from_secs(2), call(arguments)).await;
            for outcome in runtime
                .block_on(futures_util::future::join_all(calls.into_iter().map(patient)))
                .into_iter()
                .flatten()
            {
                match outcome {
                    Ok(_) => answered += 1,
                    Err(zbus::Error::MethodError(error, ..)) if error.starts_with(BUS_NAME) => refused += 1,
                    Err(other) => panic!("{}.{name} gave {other}\n{}", interface.name, trial.daemon.text()),
                }
            }
        }
    }
    assert!(answered > 300 && refused > 300, "{answered} answered, {refused} refused");
    trial.assert_whole();
}

#[test]
fn every_mcp_tool_answers_or_refuses() {
    let mut trial = Trial::start();
    let mut clients = [Mcp::named(&trial.world, "bob"), Mcp::socket(&trial.world).started("reviewer")];
    let task = clients[0].ok("task", json!({"title": "Tidy up", "to": "reviewer"}));
    trial.texts.extend(std::iter::repeat_n(task["task_id"].as_str().unwrap().to_owned(), 20));
    let (tools, mut answered) = (clients[0].request("tools/list", json!({})), 0);
    for _ in 0..CALLS_EACH * 2 {
        for tool in tools["tools"].as_array().unwrap() {
            let mut arguments = trial.object(&tool["inputSchema"], 3);
            arguments.as_object_mut().unwrap().retain(|key, value| key != "wait" || !value.is_number());
            let outcome = clients[trial.random.usize(..2)].call(tool["name"].as_str().unwrap(), arguments);
            answered += usize::from(outcome.is_ok());
        }
    }
    assert!(answered > 200, "only {answered} got past their checks");
    trial.assert_whole();
}

#[test]
fn every_http_route_answers_or_refuses() {
    let mut trial = Trial::start();
    let fields = |names: &str, kind: Json| Json::from_iter(names.split(' ').map(|name| (name, kind.clone())));
    let leaf = json!({"type": "object", "properties": fields("command file_path questions plan total_cost_usd display_name \
        five_hour used_percentage name arguments protocolVersion", json!({}))});
    let mut properties =
        fields("tool_input tool_response cost model rate_limits params permission_suggestions", leaf);
    for name in "cwd tool_name tool_use_id agent_id agent_type prompt error source command_name command_args"
        .split(' ')
    {
        properties[name] = json!({"type": "string"});
    }
    let schema = json!({"properties": properties});
    let events = "SessionStart SessionEnd UserPromptSubmit UserPromptExpansion PreToolUse PostToolUse PostToolUseFailure \
        PermissionRequest Notification Stop StopFailure SubagentStart SubagentStop %00 %ff ..";
    let routes = events
        .split(' ')
        .map(|event| format!("/hooks/{event}"))
        .chain(["/hooks", "/statusline", "/mcp", "/"].map(String::from));
    let mut accepted = 0;
    for route in routes {
        for _ in 0..CALLS_EACH * 2 {
            let mut body = trial.object(&schema, 3);
            (body["session_id"], body["jsonrpc"], body["id"]) = (trial.text().into(), "2.0".into(), 1.into());
            body["method"] =
                trial.random.choice(["initialize", "tools/call", "tools/list", "ping", ""]).into();
            let mut body = body.to_string().into_bytes();
            match trial.random.u8(..8) {
                0 => body.truncate(trial.random.usize(..body.len())),
                1 => (0..4).for_each(|_| *trial.random.choice(&mut body).unwrap() = trial.random.u8(..)),
                _ => {}
            }
            let verb = trial.random.choice(["POST", "POST", "POST", "POST", "DELETE", "PUT"]).unwrap();
            let header = trial
                .random
                .choice(["Bullpen-Claude-Pid", "Mcp-Session-Id", "Mcp-Protocol-Version", "Authorization"])
                .unwrap();
            let head = format!(
                "{verb} {route} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: application/json\r\n\
                 Accept: application/json, text/event-stream\r\n{header}: {}\r\nContent-Length: {}\r\n\r\n",
                trial.random.choice(NUMBERS).unwrap(),
                body.len()
            );
            let (mut socket, mut status) =
                (UnixStream::connect(trial.world.path("run/bullpen/http.sock")).unwrap(), [0; 12]);
            socket.set_read_timeout(Some(Duration::from_mins(1))).unwrap();
            // A refusal may come before the body has been read.
            let _ = socket.write_all(&[head.as_bytes(), &body].concat());
            socket.read_exact(&mut status).unwrap();
            assert!(matches!(status[9], b'2' | b'4'), "{head} gave {}", String::from_utf8_lossy(&status));
            accepted += usize::from(status[9] == b'2');
        }
    }
    assert!(accepted > 100, "only {accepted} got past their checks");
    trial.assert_whole();
}
