//! Several daemons, on a real `nats-server`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::os::unix::fs::PermissionsExt;

use bullpen_tests::{Mcp, Recording, World, assert_fits, column, until};
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::hive::clients;
use crate::hive_stress::{Talker, talk};

const NODES: [&str; 3] = ["a", "b", "c"];

struct Hub {
    world: World,
    /// A loopback address of its own, so that its port stays free while it is down.
    address: String,
    server: Option<Recording>,
}

impl Hub {
    fn new() -> Self {
        let host = Ipv4Addr::new(127, fastrand::u8(1..), fastrand::u8(..), fastrand::u8(1..255));
        Self { world: World::default(), address: format!("{host}:4222"), server: None }
    }

    fn configure(&self, more: &[&str]) {
        self.world.run(&[&["bullpen", "peer", "server", "--address", &self.address, "hub"], more].concat());
    }

    fn start(&mut self) {
        let mut command = self.world.command("nats-server");
        let server =
            self.world.record(command.env("PATH", "/usr/bin:/usr/sbin").args(["-c", "hub/nats.conf"]));
        server.expect("Server is ready");
        self.server = Some(server);
    }

    fn stop(&mut self, signal: Signal) {
        let pid = self.server.take().unwrap().pid;
        kill_process(pid, signal).unwrap();
        until("the server to end", || self.world.processes(), |running| !running.contains(&pid));
    }

    fn credentials(&self, node: &str) -> String {
        self.world.path(&format!("project/hub/{node}.url")).display().to_string()
    }

    /// Three nodes, each of which exposes these names to both of the others.
    fn with_nodes(exposed: &str) -> (Self, [World; 3]) {
        let mut hub = Self::new();
        hub.configure(&NODES);
        hub.start();
        let worlds = NODES.map(|node| {
            let world = World::default();
            for other in NODES.into_iter().filter(|other| *other != node) {
                world.run(&["bullpen", "peer", "add", other, &hub.credentials(node), "--expose", exposed]);
            }
            world
        });
        (hub, worlds)
    }
}

#[track_caller]
fn expect_task(client: &mut Mcp, id: &Value, wanted: Value) {
    let look = || client.call("hive_check", json!({"task_id": id})).unwrap_or_else(Value::from);
    until(&format!("the task to be {wanted}"), look, |task| {
        bullpen_tests::fits(task, &wanted) && task["pending"].is_null()
    });
}

#[test]
fn a_workflow_crosses_three_nodes_and_waits_for_one_that_is_away() {
    let (_hub, [a, b, c]) = Hub::with_nodes("lead,bob,eve");
    let ([mut lead, mut shy], [mut bob, _hidden], [mut eve]) =
        (clients(&a, ["lead", "shy"]), clients(&b, ["bob", "hidden"]), clients(&c, ["eve"]));
    bob.ok("start", json!({"roles": "backend"}));
    let seen =
        json!({"agents": [{"name": "bob@b", "state": "online", "roles": ["backend"]}, {"name": "eve@c"}]});
    until("the others", || lead.ok("remote_agents", json!({})), |agents| bullpen_tests::fits(agents, &seen));
    lead.refused("dm", json!({"to": "hidden@b", "content": "x"}), "it exposes: bob@b");
    shy.refused("dm", json!({"to": "bob@b", "content": "x"}), "you are not exposed to b");
    assert!(!a.json(&["peer", "list"]).to_string().contains("a:"));

    let id = lead.ok("task", json!({"title": "Add paging", "to": "bob@b"}))["task_id"].take();
    let copy = bob.mail(1)[0]["task_id"].take();
    assert_eq!(copy, format!("{}@a", id.as_str().unwrap()));
    bob.refused(
        "workflow_propose",
        json!({"task_id": copy, "steps": [{"title": "x", "assignees": ["hidden"]}]}),
        "hidden is not exposed to a",
    );
    let steps =
        json!([{"title": "Build"}, {"title": "Test"}, {"title": "Review", "assignees": ["eve@c", "lead@a"]}]);
    bob.ok("workflow_propose", json!({"task_id": copy, "steps": steps}));
    assert_eq!(lead.mail(1)[0]["content"], "1. Build (bob@b)\n2. Test (bob@b)\n3. Review (lead and eve@c)");
    lead.ok("workflow_approve", json!({"task_id": id}));
    expect_task(&mut bob, &copy, json!({"step": 1}));
    bob.refused("task_cancel", json!({"task_id": copy}), "only user, lead@a may");

    a.run(&["bullpen", "stop"]);
    b.expect(&["peer", "list"], json!([{"name": "a", "state": "offline"}, {"name": "c", "state": "online"}]));
    for step in [1, 2] {
        assert_fits(
            &bob.ok("workflow_step_complete", json!({"task_id": copy, "step": step})),
            json!({"step": step + 1, "pending": "a"}),
        );
    }
    a.run(&["bullpen", "start"]);
    expect_task(&mut eve, &copy, json!({"step": 3, "assignee": "someone@b"}));
    eve.ok("workflow_reject", json!({"task_id": copy, "reason": "Flaky"}));
    expect_task(&mut bob, &copy, json!({"step": 2}));
    bob.ok("workflow_step_complete", json!({"task_id": copy, "step": 2}));
    expect_task(&mut eve, &copy, json!({"step": 3}));
    eve.ok("workflow_step_complete", json!({"task_id": copy, "step": 3}));
    lead.ok("workflow_step_complete", json!({"task_id": id, "step": 3}));
    [&mut bob, &mut eve]
        .into_iter()
        .for_each(|client| expect_task(client, &copy, json!({"state": "completed"})));
    let history = |client: &mut Mcp, id: &Value| {
        column(&client.ok("check", json!({"task_id": id}))["history"], "kind").join(" ")
    };
    assert_eq!(history(&mut lead, &id), format!("created {}", history(&mut bob, &copy)));
    assert_eq!(history(&mut lead, &id).matches("step_completed").count(), 5);
}

#[test]
fn what_crosses_a_change_at_the_other_node_bounces() {
    let (mut hub, [a, b, _]) = Hub::with_nodes("lead,bob");
    let (mut lead, mut bob) = (Mcp::named(&a, "lead"), Mcp::named(&b, "bob"));
    a.expect_among(&["hive", "agents"], json!({"name": "bob@b"}));
    let id = lead.ok("task", json!({"title": "Doomed", "to": "bob@b"}))["task_id"].take();
    let copy = bob.mail(1)[0]["task_id"].take();

    hub.stop(Signal::TERM);
    bob.ok("workflow_propose", json!({"task_id": copy, "steps": [{"title": "Too late"}]}));
    lead.ok("task_cancel", json!({"task_id": id}));
    a.expect(&["peer", "list"], json!([{"state": "unreachable", "queued": 1}, {}]));
    hub.start();
    assert_eq!(column(&bob.mail(2), "kind"), ["canceled", "undelivered"]);
    expect_task(&mut bob, &copy, json!({"state": "canceled"}));

    lead.ok("task", json!({"title": "Cleared", "to": "bob@b"}));
    a.run(&["bullpen", "hive", "clear", "--yes"]);
    assert_eq!(column(&bob.mail(2), "kind"), ["assigned", "canceled"]);

    hub.stop(Signal::TERM);
    b.run(&["bullpen", "peer", "expose", "a", "--remove", "bob"]);
    lead.ok("dm", json!({"to": "bob@b", "content": "Still there?"}));
    hub.start();
    assert_fits(
        &lead.mail(1),
        json!([{"kind": "undelivered", "from": "bob@b", "content": "b exposes nobody called \"bob\""}]),
    );
    assert_eq!(bob.ok("inbox", json!({}))["messages"], json!([]));
    a.run(&["bullpen", "peer", "remove", "b"]);
    lead.refused("dm", json!({"to": "bob@b", "content": "x"}), "the peers are: c");
}

#[test]
fn a_node_cannot_pose_as_another_or_read_its_queue() {
    let (hub, [_a, b, _c]) = Hub::with_nodes("bob");
    let mut bob = Mcp::named(&b, "bob");
    b.expect(&["peer", "list"], json!([{"state": "online"}, {"state": "online"}]));
    let url = fs::read_to_string(hub.credentials("c")).unwrap();
    assert_eq!(fs::metadata(hub.credentials("c")).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(
        b.refused(&["bullpen", "peer", "add", "a", &url]).contains("credentials of c, and this node is b")
    );
    assert!(b.refused(&["bullpen", "hive", "name", "c"]).contains("remove them first"));

    let mut server = TcpStream::connect(&hub.address).unwrap();
    let login = json!({"user": "c", "pass": url.split([':', '@']).nth(2), "verbose": false});
    write!(
        server,
        "CONNECT {login}\r\nSUB bullpen.queue.b.a 1\r\nSUB $JS.API.STREAM.INFO.bullpen-b.reply 2\r\n"
    )
    .unwrap();
    let letter = |number: u8, from: &str| json!({"epoch": "x", "letters": [[number, {"message": {"from": from, "to": "bob", "text": from}}]]});
    for (subject, letter) in [
        ("a", letter(1, "boss")),
        ("c", letter(2, "boss@a")),
        ("c", letter(3, "honest")),
        ("c", letter(3, "honest")),
    ] {
        write!(server, "PUB bullpen.queue.b.{subject} {}\r\n{letter}\r\n", letter.to_string().len()).unwrap();
    }
    assert_eq!(column(&bob.mail(1), "from"), ["honest@c"]);
    _a.run(&["bullpen", "hive", "send", "bob@b", "For bob alone"]);
    assert_eq!(column(&bob.mail(1), "from"), ["user@a"]);
    write!(server, "PING\r\n").unwrap();
    let heard: String =
        BufReader::new(server).lines().map(Result::unwrap).take_while(|line| line != "PONG").collect();
    assert!(!heard.contains("For bob alone"), "{heard}");
}

#[test]
fn tls_works_a_later_node_changes_no_password_and_a_wrong_one_is_named() {
    let mut hub = Hub::new();
    let name = format!("subjectAltName=IP:{}", hub.address.split(':').next().unwrap());
    let request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=hub -addext basicConstraints=CA:FALSE -addext";
    hub.world.run(&Vec::from_iter(request.split(' ').chain([&*name])));
    hub.configure(&["a", "--cert=cert", "--key=key"]);
    let first = fs::read_to_string(hub.credentials("a")).unwrap();
    hub.configure(&["B", "--cert=cert", "--key=key"]);
    assert!(first.starts_with("tls://") && fs::read_to_string(hub.credentials("a")).unwrap() == first);
    hub.start();

    let ([a, b], ca) =
        ([World::default(), World::default()], format!("--ca={}", hub.world.path("project/cert").display()));
    let error = |words: &[&str]| {
        (
            a.run(&[&["bullpen", "peer", "add", "b"], words].concat()),
            a.json(&["peer", "list"])[0]["error"].to_string(),
        )
            .1
    };
    assert!(error(&[&first]).contains("certificate"));
    assert!(error(&[&first.replace("a:", "a:x"), &ca]).contains("authorization"));
    let encoded = first.replacen("//a:", "//%61:", 1);
    assert!(encoded != first && error(&[&encoded, &ca]) == "null");
    assert_eq!(error(&[&first, &ca]), "null");
    // Before the other has ever connected.
    a.run(&["bullpen", "hive", "send", "user@b", "Early"]);
    b.run(&["bullpen", "peer", "add", "a", &hub.credentials("b"), &ca, "--expose=user"]);
    b.expect(&["hive", "inbox", "--after=0"], json!([{"from": "user@a", "content": "Early"}]));
}

#[test]
fn through_server_restarts_kills_and_an_offline_node_every_message_arrives_once_and_in_order() {
    let names = Vec::from_iter((0..8).map(|number| format!("client-{number}")));
    let (mut hub, worlds) = Hub::with_nodes(&names.join(","));
    let addresses =
        Vec::from_iter(names.iter().zip(NODES.iter().cycle()).map(|(name, node)| format!("{name}@{node}")));
    // Those of `c` are over HTTP, and so wait while it is stopped.
    let talker = |(number, name): (usize, &String)| {
        let (world, is_careful) = (&worlds[number % 3], number % 3 == 2);
        let client = if is_careful { Mcp::socket(world).started(name) } else { Mcp::named(world, name) };
        Talker { client, addresses: addresses.clone(), is_careful }
    };
    let talkers = names.iter().enumerate().map(talker).collect();
    for world in &worlds {
        until("the rosters", || world.json(&["hive", "agents"]), |all| all.as_array().unwrap().len() == 9);
    }
    talk(talkers, 20, |number| match number {
        2 => hub.stop(Signal::TERM),
        12 => hub.stop(Signal::KILL),
        4 | 13 => hub.start(),
        7 => drop(worlds[2].run(&["bullpen", "stop"])),
        8 => {}
        9 => drop(worlds[2].run(&["bullpen", "start"])),
        _ => worlds[number % 2].kill_daemon(),
    });
}

#[test]
fn mail_that_the_server_loses_is_sent_again() {
    let (mut hub, [a, b, _c]) = Hub::with_nodes("user");
    let count = || a.json(&["peer", "list"])[0]["queued"].as_u64().unwrap_or(0);
    let queued = |wanted| until("the queue for b", count, |count| *count == wanted);
    a.expect_among(&["peer", "list"], json!({"name": "b", "state": "online"}));
    a.run(&["bullpen", "hive", "send", "user@b", "Zero"]);
    queued(0);
    b.run(&["bullpen", "stop"]);
    a.run(&["bullpen", "hive", "send", "user@b", "Lost once"]);
    let is_stored = || hub.world.output(&["grep", "-rq", "Lost once", "."], b"").status.success();
    until("the server to have it", is_stored, |is_stored| *is_stored);
    queued(1);

    hub.stop(Signal::KILL);
    hub.world.run(&["sh", "-ec", "find . -name '*.blk' | grep . | xargs rm"]);
    hub.start();
    a.run(&["bullpen", "hive", "send", "user@b", "After"]);
    b.daemon_pid();
    queued(0);
    assert_eq!(column(&b.json(&["hive", "inbox"]), "content"), ["Zero", "Lost once", "After"]);
}

#[test]
fn a_server_for_other_machines_needs_tls_unless_the_user_says_otherwise() {
    let world = World::default();
    let words = ["bullpen", "peer", "server", "hub", "a", "b", "--address", "hub.example.org:4222"];
    assert!(world.refused(&words).contains("in the clear"));
    assert!(!world.path("project/hub").exists());
    world.run(&[&words[..], &["--no-tls"]].concat());
    assert!(fs::read_to_string(world.path("project/hub/a.url")).unwrap().starts_with("nats://"));
}

#[test]
fn exposure_stays_with_an_agent_that_is_renamed_and_does_not_pass_to_its_namesake() {
    let (_hub, [a, b, _]) = Hub::with_nodes("bob");
    let exposed = || b.json(&["peer", "list"])[0]["exposed"].take();
    for folder in ["api", "web"] {
        b.write(&format!("project/{folder}/README"), "");
    }
    b.run(&["bullpen", "agent", "add", "Bob", "api"]);
    a.expect_among(&["hive", "agents"], json!({"name": "Bob@b"}));
    b.run(&["bullpen", "agent", "rename", "bob", "Rob"]);
    a.expect_among(&["hive", "agents"], json!({"name": "Rob@b"}));
    b.run(&["bullpen", "agent", "add", "Bob", "web"]);
    assert_eq!(exposed(), json!(["rob"]));
    b.run(&["bullpen", "agent", "remove", "rob"]);
    until("nobody to be exposed", exposed, |names| names.as_array().is_none_or(Vec::is_empty));
}
