//! The D-Bus contract, read with the tools that users have.

use std::fs;
use std::io::Write;
use std::os::unix::net::UnixStream;

use bullpen_dbus::{BUS_NAME, MANAGER_INTERFACE, ROOT_PATH, Session, session_path};
use bullpen_tests::{World, until};
use serde_json::{Value, json};
use zbus_xml::Node;

use crate::own::prompt_hook;

/// The options that point `busctl` at the session bus, and at the private socket.
fn both_buses(world: &World) -> [String; 2] {
    world.expect_on_bus();
    ["--user".to_owned(), format!("--address=unix:path={}", world.path("run/bullpen/bus.sock").display())]
}

#[test]
fn the_checked_in_xml_is_what_the_daemon_serves() {
    let world = World::default();
    world.write("api/.bullpen/diagnostics.json", r#"{"errors": 0}"#);
    world.run(&["bullpen", "privacy", "on"]);
    let mut actor = world.actor(world.path("api").to_str().unwrap());
    actor.prompt("Look around").unwrap();
    let _run = actor.delegate("Explore", "Find uses", "Find the uses of `total`").unwrap();
    world.run(&["git", "init", "--quiet"]);
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    fs::write(world.path(".config/bullpen/config.yaml"), "nonsense: 1").unwrap();
    world.record(&mut prompt_hook(&world, &actor.id, "ls"));
    world.run(&["bullpen", "sess", "start", "--sess=one", "--cmd=cat"]);
    // The stand-in has no socket, so this is kept as undelivered.
    world.run(&["bullpen", "send", &actor.id, "Hello"]);
    world.run(&["bullpen", "hive", "task", "Tidy up"]);
    crate::quotas::report_a_limit(&world, &actor.id);
    let done = crate::own::finished(&world, "/code/web", "Done");
    world.expect_among(&["attention"], json!({"kind": "done"}));
    drop(done);
    world.expect(&["sessions"], json!([{}]));
    let objects = || {
        let tree = world.run(&["busctl", "--user", "--list", "tree", BUS_NAME]);
        let depth = |path: &str| if path.contains("/limit/") { 6 } else { 5 };
        Vec::from_iter(
            tree.lines().filter(|path| path.matches('/').count() == depth(path)).map(str::to_owned),
        )
    };
    let objects = until("an object of each kind", objects, |paths| paths.len() == 13);
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../dbus/interfaces");
    let written = fs::read_dir(folder).unwrap().map(|file| fs::read_to_string(file.unwrap().path()).unwrap());
    let own_interfaces = |documents: Vec<String>| {
        let nodes: Vec<_> = documents.iter().map(|xml| Node::from_reader(xml.as_bytes()).unwrap()).collect();
        let mut members = Vec::new();
        for interface in
            nodes.iter().flat_map(Node::interfaces).filter(|one| one.name().starts_with(BUS_NAME))
        {
            let name = interface.name();
            // A method's annotations are for the build, and are not served.
            members.extend(
                interface
                    .methods()
                    .iter()
                    .map(|method| format!("{name} {} {:?}", method.name(), method.args())),
            );
            members.extend(interface.signals().iter().map(|signal| format!("{name} {signal:?}")));
            members.extend(interface.properties().iter().map(|property| format!("{name} {property:?}")));
        }
        members.sort();
        members
    };
    let written = own_interfaces(written.collect());
    assert!(written.len() > 20);
    for bus in both_buses(&world) {
        let served = objects
            .iter()
            .map(String::as_str)
            .chain([ROOT_PATH])
            .map(|path| world.run(&["busctl", &bus, "introspect", "--xml-interface", BUS_NAME, path]));
        assert_eq!(own_interfaces(served.collect()), written);
    }
}

#[test]
fn both_buses_serve_the_same_objects_and_listing() {
    let world = World::default();
    let mut actor = world.actor("/code/api");
    actor.ask("Bash", json!({"command": "npm test"})).unwrap();
    world.daemon_pid();
    for bus in both_buses(&world) {
        let call = |words: &[&str]| -> Value {
            let output =
                world.run(&[&["busctl", &bus, "--json=short", "call", BUS_NAME, ROOT_PATH], words].concat());
            serde_json::from_str::<Value>(&output).unwrap()["data"][0].take()
        };
        let objects = call(&["org.freedesktop.DBus.ObjectManager", "GetManagedObjects"]);
        let properties = &objects[session_path(&actor.id).as_str()][Session::INTERFACE];
        assert_eq!(properties["WaitingFor"]["data"], "Bash: npm test");
        assert_eq!(call(&[MANAGER_INTERFACE, "ListSessions", "a{sv}", "0"]), json!([properties]));
    }
    let [_, socket] = both_buses(&world);
    let method = format!("{MANAGER_INTERFACE}.FindSession");
    let found = world.run(&["gdbus", "call", &socket, "-d", BUS_NAME, "-o", ROOT_PATH, "-m", &method, "api"]);
    assert!(found.contains(&actor.id));
}

#[test]
fn a_session_is_announced_from_arrival_to_end() {
    let world = World::default();
    world.daemon_pid();
    let signals = world.monitor(&format!("type=signal,path_namespace={ROOT_PATH}"));
    let count = |member| until(member, || signals.messages(member), |seen| !seen.is_empty());

    let mut actor = world.actor("/code/api");
    let path = session_path(&actor.id);
    assert_eq!(count("InterfacesAdded")[0][0], path.as_str());
    actor.ask("Bash", json!({"command": "ls"})).unwrap();
    count("PropertiesChanged");
    let payload = json!({"session_id": actor.id, "hook_event_name": "Notification", "message": "hi"});
    world.hook("Notification", &payload);
    assert_eq!(count("Hook"), [json!(["Notification", actor.id, payload.to_string()])]);
    drop(actor);
    let removals = || signals.messages("InterfacesRemoved");
    until("its removal", removals, |removals| removals.iter().any(|one| one[0] == path.as_str()));

    let mut changes = signals.messages("PropertiesChanged");
    changes.retain(|change| change[0] != bullpen_dbus::Attention::INTERFACE);
    let states: Vec<_> = changes.iter().filter_map(|change| change[1]["State"]["data"].as_str()).collect();
    assert_eq!(states, ["waiting", "ended"]);
    assert!(changes.iter().all(|change| change[0] == Session::INTERFACE && change[1]["Cwd"].is_null()));
}

#[test]
fn mistakes_get_named_errors() {
    let world = World::default();
    world.daemon_pid();
    world.expect_on_bus();
    for (method, argument, error) in [
        ("FindSession", "nobody", "NoSuchSession"),
        ("FindSession", "''", "InvalidArgument"),
        ("ListSessions", "{'everything': <true>}", "InvalidArgument"),
        ("ListSessions", "{'all': <1>}", "InvalidArgument"),
        ("ListEvents", "{'limit': <uint32 10001>}", "InvalidArgument"),
        ("InstallHooks", "bullpen", "InvalidArgument"),
    ] {
        let method = format!("{MANAGER_INTERFACE}.{method}");
        let output = world
            .output(&["gdbus", "call", "-e", "-d", BUS_NAME, "-o", ROOT_PATH, "-m", &method, argument], b"");
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(message.contains(&format!("{BUS_NAME}.Error.{error}")), "{method} {argument}: {message}");
    }
}

#[test]
fn a_client_that_stops_reading_holds_up_nobody() {
    let world = World::default();
    let hook = |text: &str| world.hook("Stop", &json!({"session_id": "s", "last_assistant_message": text}));
    world.daemon_pid();
    hook("");
    let mut mute = UnixStream::connect(world.path("run/bullpen/bus.sock")).unwrap();
    mute.write_all(b"\0AUTH").unwrap();
    let follower = world.record(world.command("bullpen").args(["events", "--follow"]));
    until("the follower to begin", || follower.text(), |text| text.contains("Stop"));
    rustix::process::kill_process(follower.pid, rustix::process::Signal::STOP).unwrap();

    for _ in 0..10 {
        hook(&"x".repeat(1 << 20));
    }
    world.hook("UserPromptSubmit", &json!({"session_id": "s"}));
    world.expect_session(json!({"state": "thinking"}));
    world.run(&["bullpen", "stop"]);
}
