//! An agent has the environment of a new terminal of the user's, whoever started the daemon.

use std::fs;

use bullpen_dbus::Options;
use bullpen_tests::{Claude, Machine, Model, World, runtime};
use serde_json::{Value, json};

use crate::own::{ask, bash, read, say, with_ada};
use crate::real::allow_without_asking;
use crate::sess::Sess;

/// What this command prints when a new process of the agent runs it.
#[track_caller]
fn seen_by(world: &World, who: &str, command: &str) -> String {
    allow_without_asking(world, &["Bash"]);
    world.run(&["bullpen", "agent", "stop", who]);
    ask(world, who, json!([bash(&format!("({command}) > ~/seen")), {"text": "Done"}]));
    read(world, "seen")
}

fn environment_check(world: &World) -> Value {
    let checks: Value =
        serde_json::from_slice(&world.output(&["bullpen", "doctor", "--json"], b"").stdout).unwrap();
    checks.as_array().unwrap().iter().find(|check| check["name"] == "environment").unwrap().clone()
}

#[test]
fn a_daemon_that_a_git_hook_started_keeps_nothing_of_that_repository() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    world.write(".gitconfig", "[user]\nname = t\nemail = t@example.org\n");
    world.write("project/b.txt", "b");
    world.write("a/a.txt", "a");
    world.run(&["sh", "-ec", "git init -q; git init -q ../a"]);
    world.write_program("a/.git/hooks/post-commit", "#!/bin/sh\nDEPLOY_TOKEN=of-a bullpen start\n");
    world.run(&["sh", "-ec", "cd ../a; git add -A; git --git-dir=$PWD/.git commit -qm A"]);
    assert_eq!(world.named("bullpend").len(), 1);

    world.run(&["bullpen", "agent", "add", "Bob", "."]);
    let seen = seen_by(&world, "bob", "git add -A; git commit -qm B; env");
    assert!(!seen.contains("of-a") && !seen.contains("GIT_DIR"), "{seen}");
    assert_eq!(world.run(&["sh", "-ec", "git log --format=%s; cd ../a; git log --format=%s"]), "B\nA\n");
    world.run(&["bullpen", "agent", "add", "Cy", ".", "--worktree"]);
    assert!(world.path("project/.claude/worktrees/cy/b.txt").exists());
}

#[test]
fn the_daemon_inherits_no_descriptor_limit_umask_or_ignored_signal() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    let starter =
        "umask 077; ulimit -Sn 200; ulimit -St 500; trap '' USR2; nice flock job.lock bullpen usage";
    world.run(&["bash", "-c", starter]);
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    assert_eq!(seen_by(&world, "ada", "umask; ulimit -St"), "0022\nunlimited\n");
    world.run(&["flock", "--nonblock", "job.lock", "true"]);
    let keeper = fs::read_to_string(format!("/proc/{}/status", world.named("bullpen-keeper")[0])).unwrap();
    let ignored = keeper.lines().find_map(|line| line.strip_prefix("SigIgn:\t")).unwrap();
    assert_eq!(
        u64::from_str_radix(ignored, 16).unwrap() & 1 << (rustix::process::Signal::USR2.as_raw() - 1),
        0,
        "{ignored}"
    );

    world.write(".bashrc", "umask 002; ulimit -St 9000");
    assert_eq!(seen_by(&world, "ada", "umask; ulimit -St"), "0002\n9000\n");
}

#[test]
fn agents_and_the_windows_terminals_get_the_shells_start_up_and_the_file() {
    let (mut world, _model) = with_ada();
    world.export("AT_LOGIN", "profile");
    let noise = r"echo Welcome; printf '\0\377 no end of line'; read answer; sleep 600 &";
    world.write(
        ".bashrc",
        format!("[[ $- == *i* ]] || return\n{noise}\nexport JAVA_HOME=/jdk BOTH=shell LONG=$'a\\nb'\n"),
    );
    world.write(".config/bullpen/environment", "BOTH=file\n");
    world.run(&["chmod", "600", "../.config/bullpen/environment"]);
    let line = r#"echo "$AT_LOGIN $JAVA_HOME $BOTH $LONG.""#;
    assert_eq!(seen_by(&world, "ada", line), "profile /jdk file a\nb.\n");
    let detail = environment_check(&world)["detail"].to_string();
    assert!(detail.contains("start-up of /bin/bash") && detail.contains("bullpen/environment"), "{detail}");

    // The window gives no variables of its own.
    runtime().block_on(async {
        world.client().await.start_terminal("t", line, Options::default()).await.unwrap()
    });
    Sess::named(&world, "t").wait("profile /jdk file a");

    // An agent's terminal has the variables of the shell that opens it, and those of the file too.
    world.set("JAVA_HOME", "/other");
    world.run(&["bullpen", "agent", "terminal", "ada", "--detach"]);
    let pid = world.expect_among(&["sessions"], json!({"host": "terminal"}))["pid"].take();
    let variables = fs::read_to_string(format!("/proc/{pid}/environ")).unwrap();
    assert!(variables.contains("\0BOTH=file\0") && variables.contains("\0JAVA_HOME=/other\0"));
}

#[test]
fn a_shell_that_hangs_or_leaves_costs_only_its_own_part() {
    let (world, _model) = with_ada();
    for (start_up, fault) in [("exec true", "did not get as far"), ("sleep 600", "took more than")] {
        world.write(".bashrc", format!("[[ $- == *i* ]] || return\n{start_up}\n"));
        world.run(&["bullpen", "agent", "stop", "ada"]);
        // The model's address is in the login part.
        say(&world, "ada", "Here");
        let check = environment_check(&world);
        assert!(check["outcome"] == "failed" && check["detail"].to_string().contains(fault), "{check}");
        assert_eq!(world.named("sleep"), []);
    }
}

#[test]
fn a_senders_key_goes_with_its_own_endpoint_to_the_one_process_that_it_starts() {
    let (world, usual) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    world.write("other/README", "");
    world.run(&["bullpen", "agent", "add", "Bo", "../other"]);
    world.run(&["bullpen", "stop"]);
    let private = Model::start(&world);
    let script = Claude::script(&json!([bash("bullpen send bo Hello --wait"), {"text": "Done"}]));
    let endpoint = format!("ANTHROPIC_BASE_URL={}", private.url());
    world.run(&["env", "ANTHROPIC_API_KEY=private", &endpoint, "bullpen", "send", "ada", &script, "--wait"]);
    assert!(private.last_request().to_string().contains("bullpen send bo"));
    assert!(usual.last_request().to_string().contains("Hello"));

    let variables =
        |pid: &Value| String::from_utf8(fs::read(format!("/proc/{pid}/environ")).unwrap()).unwrap();
    let of = |agent: &str| variables(&world.expect_session(json!({"agent": agent, "state": "idle"}))["pid"]);
    assert!(of("ada").contains("KEY=private") && !of("bo").contains("KEY=private"));
    assert!(!variables(&world.json(&["status"])["daemon_pid"]).contains("KEY=private"));

    // A key for the default endpoint is not sent to the one in the shell's start-up. A command calls no model.
    world.run(&["bullpen", "agent", "stop", "ada"]);
    world.run(&[
        "env",
        "-u",
        "ANTHROPIC_BASE_URL",
        "ANTHROPIC_API_KEY=direct",
        "bullpen",
        "send",
        "ada",
        "/help",
        "--wait",
    ]);
    assert!(of("ada").contains("KEY=direct") && !of("ada").contains("ANTHROPIC_BASE_URL"));
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn a_service_gives_agents_the_managers_present_variables_and_the_shells() {
    let machine = Machine::boot();
    let world = &machine.user_with_manager("ada");
    let _model = Model::for_service(world);
    world.write(".profile", "export AWS_PROFILE=work\n");
    world.run(&["env", "ONLY_AT_SETUP=1", "bullpen", "setup", "--no-open"]);
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let line = "echo $SSH_AUTH_SOCK,$AWS_PROFILE,$ONLY_AT_SETUP,$NOTIFY_SOCKET";
    world.run(&["systemctl", "--user", "set-environment", "SSH_AUTH_SOCK=/run/agent"]);
    assert_eq!(seen_by(world, "ada", line), "/run/agent,work,,\n");
    world.run(&["systemctl", "--user", "unset-environment", "SSH_AUTH_SOCK"]);
    assert_eq!(seen_by(world, "ada", line), ",work,,\n");
    assert!(environment_check(world)["detail"].to_string().contains("the service manager"));
}

#[test]
fn no_agent_starts_without_the_variables_of_a_file_that_has_a_mistake() {
    let (world, _model) = with_ada();
    world.write(".config/bullpen/environment", "HTTPS_PROXY=http://proxy.example\nTOKEN=hush hush\n");
    let refusal = world.refused(&["bullpen", "send", "ada", "Hello"]);
    assert!(refusal.contains("line 2") && !refusal.contains("hush"), "{refusal}");
}

#[test]
fn the_files_key_does_not_go_to_an_endpoint_that_one_shell_has_set() {
    let (mut world, _model) = with_ada();
    world.write(".config/bullpen/environment", "ANTHROPIC_API_KEY=of-the-file\n");
    world.set("ANTHROPIC_API_KEY", "");
    world.set("ANTHROPIC_BASE_URL", "http://127.0.0.1:9");
    world.run(&["bullpen", "terminal", "--claude", "--detach"]);
    let keeper = world.named("bullpen-keeper")[0];
    let variables = fs::read_to_string(format!("/proc/{keeper}/environ")).unwrap();
    assert!(variables.contains("127.0.0.1:9\0") && !variables.contains("of-the-file"));
}
