//! What an agent may do without asking, and its model.

use std::fs;

use bullpen_tests::{Model, World, claude_code};
use rustix::process::geteuid;
use serde_json::{Value, json};

use crate::own::{ask, bash, begin, only_session, request, say, with_ada};

fn write(world: &World, name: &str) -> Value {
    json!({"tool": "Write", "input": {"file_path": world.path("project").join(name), "content": "x"}})
}

#[track_caller]
fn expect_mode(world: &World, agent: &str, mode: &str) {
    world.expect_among(&["agent", "list"], json!({"id": agent, "permission_mode": mode}));
}

#[test]
fn a_mode_and_a_model_apply_in_mid_turn_and_last() {
    let (world, model) = with_ada();
    let mut second = write(&world, "b");
    second["after"] = "go".into();
    let reply = begin(&world, "ada", json!([write(&world, "a"), second, {"text": "Both"}]));
    world.run(&["bullpen", "allow", &request(&world, json!({"summary": "Write: a"}))]);
    let before = only_session(&world);
    world.run(&["bullpen", "agent", "mode", "ada", "Auto-edit"]);
    world.run(&["bullpen", "agent", "model", "ada", "sonnet"]);
    world.write("project/go", "");
    reply.expect("Both");
    assert!(world.path("project/b").exists() && only_session(&world) == before);
    assert_eq!(model.last_request()["model"], "claude-sonnet-5-6");

    world.run(&["bullpen", "stop"]);
    world.run(&["bullpen", "agent", "model", "ada", "default"]);
    assert_eq!(ask(&world, "ada", json!([write(&world, "c"), {"text": "Unasked"}])), "Unasked");
    assert_eq!(model.last_request()["model"], "claude-opus-5-6");
    for mode in ["plan", "auto", "default"] {
        assert_eq!(world.json(&["agent", "mode", "ada", mode])["permission_mode"], mode);
    }
    assert!(
        world
            .refused(&["bullpen", "agent", "mode", "ada", "yolo"])
            .contains("write one of ask-first, auto-edit")
    );
}

#[test]
fn the_later_of_a_choice_and_an_edit_of_the_file_holds() {
    let (world, _model) = with_ada();
    let declare = |mode| {
        world.write(
            ".config/bullpen/agents.yaml",
            format!("agents: [{{id: bo, cwd: ~/project, permissionMode: {mode}}}]"),
        )
    };
    declare("plan");
    say(&world, "bo", "Running");
    world.run(&["bullpen", "agent", "mode", "bo", "ask-first"]);
    world.kill_daemon();
    expect_mode(&world, "bo", "default");
    declare("acceptEdits");
    assert_eq!(ask(&world, "bo", json!([write(&world, "a"), {"text": "Unasked"}])), "Unasked");
    expect_mode(&world, "bo", "acceptEdits");
}

#[test]
#[cfg_attr(not(root), ignore = "it needs root")]
fn allow_all_is_refused_to_root() {
    let (world, _model) = with_ada();
    assert!(
        world
            .refused(&["bullpen", "agent", "mode", "ada", "allow-all", "--yes"])
            .contains("refuses Allow all to root")
    );
    expect_mode(&world, "ada", "default");
}

/// Root hands the world over to `nobody`, with copies of the programs, which may be out of that user's reach.
fn as_ordinary_user(world: &mut World) {
    if !geteuid().is_root() {
        return;
    }
    fs::create_dir(world.path("real")).unwrap();
    for program in ["bullpen", "bullpend", "bullpen-keeper"]
        .map(|name| world.program(name))
        .into_iter()
        .chain([claude_code()])
    {
        fs::copy(&program, world.path("real").join(program.file_name().unwrap())).unwrap();
    }
    world.write(
        "bin/bullpen",
        "#!/bin/sh\nexec setpriv --reuid 65534 --regid 65534 --clear-groups ~/real/bullpen \"$@\"",
    );
    world.run(&[
        "sh",
        "-c",
        "chmod +x ~/bin/bullpen && mkdir -p ~/.config/bullpen && chown -R 65534:65534 ~",
    ]);
    world.set("BULLPEN_CLAUDE", world.path("real/claude"));
    world.set("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display()));
}

#[test]
fn allow_all_is_confirmed_for_one_agent_and_forgotten_with_it() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    as_ordinary_user(&mut world);
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let reply = begin(&world, "ada", json!([bash("mkfifo a"), bash("mkfifo b"), {"text": "Both"}]));
    let first = request(&world, json!({"detail": "mkfifo a"}));
    assert!(world.refused(&["bullpen", "agent", "mode", "ada", "allow-all"]).contains("--yes"));
    world.run(&["bullpen", "agent", "mode", "ada", "allow-all", "--yes"]);
    // What was asked before still needs its answer.
    world.run(&["bullpen", "deny", &first]);
    reply.expect("Both");
    assert_eq!(["a", "b"].map(|name| world.path("project").join(name).exists()), [false, true]);
    assert!(world.run(&["bullpen", "agent", "list"]).contains("Allow all"));
    world.run(&["bullpen", "stop"]);
    assert_eq!(ask(&world, "ada", json!([bash("mkfifo c"), {"text": "Unasked"}])), "Unasked");

    world.run(&["bullpen", "agent", "remove", "ada"]);
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    expect_mode(&world, "ada", "default");

    // An agent that leaves the file loses it even in a running process, and its id comes back without.
    let declare = |agents: &str| world.write(".config/bullpen/agents.yaml", format!("agents: [{agents}]"));
    declare("{id: bo, cwd: ~/project}");
    world.run(&["bullpen", "agent", "mode", "bo", "allow-all", "--yes"]);
    say(&world, "bo", "Running");
    let (session, _) = only_session(&world);
    declare("");
    world.expect(&["agent", "list"], json!([{"id": "ada"}]));
    begin(&world, &session, json!([bash("mkfifo d")]));
    request(&world, json!({"detail": "mkfifo d"}));
    declare("{id: bo, cwd: ~/project}");
    expect_mode(&world, "bo", "default");
}

#[test]
fn plan_mode_blocks_edits_for_a_user_who_could_choose_allow_all() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    as_ordinary_user(&mut world);
    world.run(&["bullpen", "agent", "add", "Ada", ".", "--mode", "plan"]);
    let write =
        json!({"tool": "Write", "input": {"file_path": world.path("project/written"), "content": "a"}});
    let reply = begin(&world, "ada", json!([write, bash("touch touched"), {"text": "Tried"}]));
    let deny_all = || {
        for asked in world.json(&["inbox"]).as_array().unwrap() {
            world.run(&["bullpen", "deny", asked["id"].as_str().unwrap()]);
        }
        reply.text()
    };
    bullpen_tests::until("the end of the turn", deny_all, |text| text.contains("Tried"));
    let arguments = fs::read_to_string(format!("/proc/{}/cmdline", only_session(&world).1)).unwrap();
    assert!(arguments.contains("--allow-dangerously-skip-permissions"));
    assert_eq!(["written", "touched"].map(|name| world.path("project").join(name).exists()), [false; 2]);
}
