//! The phases of a real session, and what a shared screen gets of them.

use bullpen_tests::{Claude, Desktop, Notification, World, until};
use serde_json::{Value, json};

use crate::own::{bash, begin, prompt_hook, with_ada};
use crate::real::{allow_without_asking, both_ways, delegation, start};

both_ways!(a_turn_goes_through_its_phases);

fn a_turn_goes_through_its_phases(hooks: bool) {
    let world = World::default();
    allow_without_asking(&world, &["Bash", "Write"]);
    world.write("project/check.sh", "until [ -e $1 ]; do sleep 0.05; done");
    let claude = start(&world, hooks);
    let expect = |phase: &str, step: &str| {
        world.expect(&["sessions"], json!([{"phase": phase, "step": step}]))[0].take()
    };
    let after = |gate: &str, mut step: Value| {
        step["after"] = gate.into();
        step
    };
    let write = |file: &str| json!({"tool": "Write", "input": {"file_path": world.path("project").join(file), "content": "a"}});
    let behind =
        json!({"tool": "Bash", "input": {"command": "sh check.sh never", "run_in_background": true}});
    expect("listening", "listening");
    claude.play(json!([
        after("0", bash("ls")),
        after("1", write("a.txt")),
        after("2", bash("sh check.sh 3")),
        after("4", bash("sleep 0.5; false")),
        after("5", write("CLAUDE.md")),
        after("6", behind),
        delegation("Explore", "Look", json!([{"hang": true}])),
        bash("sh check.sh never"),
    ]));
    let stages = [
        ("understanding", "reading the request"),
        ("understanding", "reviewing findings"),
        ("working", "reviewing applied changes"),
        ("assuring", "running checks"),
        ("assuring", "reviewing check results"),
        ("understanding", "recovering from a failure"),
        ("learning", "reviewing what it recorded"),
    ];
    for (gate, (phase, step)) in stages.into_iter().enumerate() {
        assert_eq!(expect(phase, step)["shells"], u8::from(step == "running checks"));
        world.write(&format!("project/{gate}"), "");
    }
    world.expect(&["sessions"], json!([{"step": "running checks", "shells": 2, "subagents": 1}]));
    drop(claude);

    let claude = Claude::start(&world);
    claude.play(json!([bash("touch begun; sh check.sh never")]));
    crate::own::read(&world, "project/begun");
    claude.press("\x1b");
    assert_eq!(expect("aborted", "interrupted")["cue"], "requesting-redirection");
    world.kill_daemon();
    expect("aborted", "interrupted");
    claude.play(json!([{"status": 400}]));
    expect("blocked", "stopped by an error");
    claude.play(json!([{"text": "Fine"}]));
    assert_eq!(expect("listening", "listening")["shells"], 0);
}

#[test]
fn an_agent_is_answering_while_it_writes_and_blocked_while_it_asks() {
    let (world, _model) = with_ada();
    let reply = begin(&world, "ada", json!([{"text": "Slowly does it", "until": "go"}]));
    world.expect(&["sessions"], json!([{"phase": "answering", "step": "writing its reply"}]));
    world.write("project/go", "");
    reply.expect("Slowly does it");
    begin(&world, "ada", json!([bash("touch a")]));
    world.expect(&["sessions"], json!([{"phase": "blocked", "step": "asking for permission"}]));
}

#[test]
fn with_privacy_no_label_or_notification_has_an_agents_words() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let mut actor = world.actor("/code/api");
    actor.title("The secret plan").unwrap();
    actor.prompt("A secret prompt").unwrap();
    let _run = actor.delegate("Explore", "A secret errand", "Look").unwrap();
    actor.ask("Bash", json!({"command": "deploy --secret"})).unwrap();
    world.run(&["bullpen", "work", "set", "A secret intent", "-s", &actor.id]);
    world.record(&mut prompt_hook(world, &actor.id, "deploy --secret"));
    desktop.open_office();
    let expect_last = |words: &str, buttons: usize| {
        let is_it = |one: &Notification| one.body.contains(words) && one.buttons.len() == buttons;
        until(words, || desktop.notifications(), |all| all.last().is_some_and(is_it))
    };
    let has_secrets = |names: &[String]| names.iter().any(|name| name.contains("secret"));
    expect_last("deploy --secret", 2);
    desktop.expect_widgets("the details", has_secrets);

    world.run(&["bullpen", "privacy", "on"]);
    let before = expect_last("asking for permission", 0).len();
    desktop.expect_widget("label: Asking for permission");
    desktop.expect_widgets("the details to go", |names| !has_secrets(names));
    desktop.expect_picture("privacy", |_| true);
    actor.fail("A secret error").unwrap();
    assert!(!format!("{:?}", &expect_last("stopped by an error", 0)[before - 1..]).contains("secret"));
    world.kill_daemon();
    assert_eq!(world.json(&["privacy"]), json!({"privacy": true}));
    world.run(&["bullpen", "privacy", "off"]);
    desktop.expect_widgets("the details", has_secrets);
}
