//! A headless machine, under the system's units and through a real sshd.

use std::fs;

use bullpen_dbus::{BUS_NAME, MANAGER_INTERFACE, ROOT_PATH};
use bullpen_tests::{Machine, Model, Other, World, until};
use serde_json::json;

use crate::library_sources::kit;
use crate::own::{bash, begin, request};
use crate::service::expect_left_alone;
use crate::sess::Sess;

/// `ssh vm` is the user `dev` there, who has the agent Vera.
pub struct Vm {
    pub dev: World,
    pub machine: Machine,
    _model: Model,
}

impl Vm {
    pub fn for_client(client: &mut World) -> Self {
        let machine = Machine::boot();
        let dev = machine.user("dev");
        let model = Model::for_service(&dev);
        machine.shell("systemctl start bullpend@dev.socket");
        machine.admit(client, "dev");
        client.run(&["bullpen", "agent", "add", "Vera", "project", "--host", "vm"]);
        Self { dev, machine, _model: model }
    }
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn over_ssh_it_lists_answers_types_and_recovers_from_a_cut_link() {
    let mut laptop = World::default();
    let Vm { dev, machine, .. } = &Vm::for_client(&mut laptop);
    // bash reads this for a command over ssh too.
    dev.write(".bashrc", "echo Welcome; printf 'no line end'\n");
    laptop.expect(&["--host=vm", "status"], json!({"supervisor": "systemd-system"}));
    laptop.set("BULLPEN_HOST", "vm");
    laptop.set("ONLY_ON_THE_LAPTOP", "secret");

    let reply = begin(&laptop, "vera", json!([bash("mkfifo made"), {"text": "Made there"}]));
    let asked = request(&laptop, json!({"summary": "Bash: mkfifo made"}));
    laptop.expect(&["sessions"], json!([{"name": "Vera", "state": "waiting", "cwd": dev.path("project")}]));
    assert!(laptop.refused(&["env", "CLAUDECODE=1", "bullpen", "allow", &asked]).contains("only the user"));

    let shell = Sess::start(&laptop, "shell", "echo \"in $PWD as $USER [$ONLY_ON_THE_LAPTOP]\"; exec sh");
    let attached = shell.attach((100, 30));
    attached.expect(&format!("in {} as dev []", dev.path("").components().as_path().display()));
    attached.press("echo $((6 * 7)) before\r");
    attached.expect("42 before");

    machine.cut_link();
    assert!(laptop.refused(&["bullpen", "inbox"]).contains("cannot reach vm: connect to host"));
    assert!(laptop.refused(&["bullpen", "restart"]).contains("cannot reach vm: connect to host"));
    Sess::named(dev, "shell").enter("echo $((7 * 7)) meanwhile");
    machine.start_sshd();
    attached.expect("49 meanwhile");
    attached.press("echo $((8 * 7)) after\r");
    attached.expect("56 after");

    // A hint that is pasted must not act on this machine.
    assert!(laptop.run(&["bullpen", "inbox", &asked]).contains("bullpen --host vm allow "));
    assert!(laptop.refused(&["bullpen", "stop"]).contains("`bullpen --host vm stop --force`"));
    assert!(laptop.run(&["bullpen", "library", "list"]).contains("`bullpen --host vm library templates`"));
    let advice = String::from_utf8(laptop.output(&["bullpen", "doctor"], b"").stdout).unwrap();
    assert!(advice.contains("`bullpen --host vm ") && !advice.contains("`bullpen setup"), "{advice}");
    laptop.expect(&["project", "--session", "vera"], json!({"root": dev.path("project")}));
    let missing = laptop.refused(&["bullpen", "plugin", "marketplace", "add", "./nowhere"]);
    assert!(missing.contains(dev.path("nowhere").to_str().unwrap()), "{missing}");
    kit(dev);
    laptop.expect_among(&["library", "import", "./kit"], json!({"name": "scout"}));

    laptop.run(&["bullpen", "restart"]);
    laptop.run(&["bullpen", "allow", &asked]);
    reply.expect("Made there");
    assert!(dev.path("project/made").exists());
    laptop.expect(&["decisions"], json!([{"source": "ssh"}]));
    laptop.expect(&["history", "project"], json!([{"name": "Vera"}]));
    assert!(laptop.run(&["bullpen", "logs"]).contains("observing"));
    assert!(laptop.run(&["bullpen", "setup"]).contains("No service: the system's bullpend@ unit"));
    assert_eq!(laptop.named("bullpend"), []);

    dev.write(".bashrc", "");
    let address = "--address=unixexec:path=ssh,argv1=vm,argv2=bullpen,argv3=bridge";
    assert!(
        laptop
            .run(&["busctl", address, "call", BUS_NAME, ROOT_PATH, MANAGER_INTERFACE, "GetStatus"])
            .contains("systemd-system")
    );

    laptop.run(&["bullpen", "stop", "--force"]);
    expect_left_alone(dev);
    laptop.run(&["bullpen", "start"]);
    machine.shell("rm /usr/bin/bullpen");
    assert!(laptop.refused(&["bullpen", "sessions"]).contains("Bullpen is not installed there"));
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn agents_can_work_under_the_hardened_unit_and_another_user_reaches_no_socket() {
    let machine = Machine::boot();
    let (dev, desk, other) = (machine.user("dev"), machine.user_with_manager("desk"), machine.user("other"));
    machine.shell("systemctl start bullpend@dev.socket");
    desk.run(&["bullpen", "service", "install"]);
    assert_eq!(machine.shell("systemd-analyze --man=no verify /run/units/bullpend@.service 2>&1"), "");

    let work = "git init -q repo && python3 -c 'print(6 * 7)' >/tmp/$$ && cat /tmp/$$ && rm /tmp/$$; grep NoNewPrivs /proc/self/status";
    let terminal = Sess::start(&dev, "work", &format!("{work}; cat"));
    terminal.wait(r"42\s+NoNewPrivs:\s+1");
    machine.shell("systemctl restart bullpend@dev.service");
    terminal.enter("outlived it");
    terminal.wait("(?s)outlived it.*outlived it");

    let knock = "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); \
                 s.send(b'\\0AUTH EXTERNAL\\r\\n' if 'bus' in sys.argv[1] else b'GET / HTTP/1.0\\r\\n\\r\\n'); assert s.recv(99)";
    let answers =
        |world: &World, socket: &str| world.output(&["python3", "-c", knock, socket], b"").status.success();
    for (owner, folder) in [(&dev, "/run/bullpen/dev".into()), (&desk, desk.path("run/bullpen"))] {
        for socket in ["bus.sock", "http.sock"].map(|name| folder.join(name).display().to_string()) {
            assert!(answers(owner, &socket) && !answers(&other, &socket), "{socket}");
        }
    }
    // The modes are only the first guard.
    machine.shell("chmod 666 /run/bullpen/dev/*.sock");
    assert!(["bus", "http"].iter().all(|name| !answers(&other, &format!("/run/bullpen/dev/{name}.sock"))));
    let log = || fs::read_to_string(dev.path(".local/state/bullpen/bullpend.log")).unwrap();
    until("both refusals", log, |log| log.matches("refused a connection from another user").count() == 2);
}

#[test]
fn a_daemon_that_lacks_a_call_is_named_as_the_side_to_upgrade() {
    let world = World::default();
    fs::create_dir(world.path("run/bullpen")).unwrap();
    let listener = std::os::unix::net::UnixListener::bind(world.path("run/bullpen/bus.sock")).unwrap();
    listener.set_nonblocking(true).unwrap();
    std::thread::spawn(move || {
        bullpen_tests::runtime().block_on(async {
            let stream = tokio::net::UnixListener::from_std(listener).unwrap().accept().await.unwrap().0;
            let older =
                zbus::connection::Builder::unix_stream(stream).server(zbus::Guid::generate()).unwrap().p2p();
            older
                .serve_at(ROOT_PATH, zbus::fdo::ObjectManager)
                .unwrap()
                .build()
                .await
                .unwrap()
                .closed()
                .await;
        })
    });
    let message = world.refused(&["bullpen", "inbox"]);
    assert!(
        message.contains("Inbox") && message.contains("upgrade Bullpen on the daemon's machine"),
        "{message}"
    );
    assert!(
        world.refused(&["bullpen", "inbox", "--host=-oProxyCommand=true"]).contains("is not an ssh target")
    );
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn the_other_programs_are_started_and_answered_over_ssh() {
    let mut laptop = World::default();
    let Vm { mut dev, machine: _machine, _model: model } = Vm::for_client(&mut laptop);
    let programs = [Other::Codex, Other::Pi, Other::OpenCode, Other::Gemini];
    programs.iter().for_each(|program| program.install(&mut dev, &model));
    laptop.set("BULLPEN_HOST", "vm");
    laptop.run(&["bullpen", "restart"]);
    for name in programs.map(Other::name) {
        laptop.run(&["bullpen", "new", "Hello", "--in", "project", "--name", name, "--program", name]);
        laptop.expect_session(json!({"program": name, "state": "idle", "last_reply": "There is no script."}));
        let reply = begin(&laptop, name, json!([{"shell": format!("touch {name}")}, {"text": "Made there"}]));
        laptop.run(&[
            "bullpen",
            "allow",
            &request(&laptop, json!({"summary": format!("Bash: touch {name}")})),
        ]);
        reply.expect("Made there");
        assert!(dev.path("project").join(name).exists());
    }
}
