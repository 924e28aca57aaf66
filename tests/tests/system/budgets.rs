//! Budgets, with the real Claude Code.

use bullpen_tests::{Claude, Desktop, World, assert_fits, id_of};
use serde_json::{Value, json};

use crate::own::{begin, expect_queue, read, request, say, send, with_ada};
use crate::real::{allow_without_asking, delegation};

/// A call that costs a dollar, and leaves a file.
fn step(world: &World, file: &str) -> Value {
    let models = world.json(&["models"]);
    let opus =
        models.as_array().unwrap().iter().find(|model| model["aliases"].to_string().contains("\"opus\""));
    let tokens = (1e6 / opus.unwrap()["output"].as_f64().unwrap()).ceil();
    json!({"tool": "Bash", "input": {"command": format!("touch {file}")}, "usage": {"input_tokens": 0, "output_tokens": tokens as u64}})
}

fn files(world: &World) -> String {
    world.run(&["sh", "-c", "echo ?"]).trim().to_owned()
}

#[test]
fn an_agent_stops_before_its_next_call_and_allow_grants_as_much_again() {
    let (world, _model) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    begin(&world, "ada", json!([step(&world, "earlier"), {"text": "Before any budget"}]))
        .expect("Before any budget");
    assert_eq!(
        world.run(&["bullpen", "agent", "budget", "ada", "1.5"]),
        "Ada may spend $1.50 from now on, and then has to ask.\n"
    );
    let turn = begin(&world, "ada", Value::from_iter(["a", "b", "c", "d"].map(|file| step(&world, file))));
    let first = request(&world, json!({"kind": "budget", "summary": "Budget: Ada has spent $2.00 of $1.50"}));
    expect_queue(&world, json!([{"kind": "request", "request": first}]));
    world.kill_daemon();
    assert_eq!((request(&world, json!({})), files(&world)), (first, "a b".to_owned()));
    world.expect_session(json!({"state": "waiting"}));

    world.run(&["bullpen", "allow", "ada"]);
    request(&world, json!({"summary": "Budget: Ada has spent $3.00 of $3.00"}));
    world.run(&["bullpen", "deny", "ada"]);
    turn.expect("interrupted");
    world.expect_session(json!({"state": "idle"}));
    assert_eq!(files(&world), "a b c");

    // A message that is denied before the model has it can be sent again.
    let held = send(&world, "ada", json!([{"text": "Let through"}]), &[]);
    request(&world, json!({"kind": "budget"}));
    world.run(&["bullpen", "deny", "ada"]);
    world.expect(&["outbox"], json!([{"state": "undelivered"}]));
    world.run(&["bullpen", "outbox", "resend", id_of(&held)]);
    request(&world, json!({"kind": "budget"}));
    world.run(&["bullpen", "agent", "budget", "ada", "off"]);
    expect_queue(&world, json!([{"kind": "done", "summary": "Let through"}]));

    // With no budget it needs no daemon.
    send(
        &world,
        "ada",
        json!([{"tool": "Bash", "input": {"command": "true"}, "after": "go"}, step(&world, "alone")]),
        &[],
    );
    world.kill_daemon();
    world.write("project/go", "");
    read(&world, "project/alone");
}

#[test]
fn subagents_count_and_stop_too_also_for_a_budget_that_is_set_in_mid_turn() {
    let (world, _model) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    let mut first = step(&world, "a");
    first["after"] = "go".into();
    let helper = delegation("general-purpose", "Spend", json!([first, step(&world, "b"), {"text": "Spent"}]));
    send(&world, "ada", json!([helper, {"text": "It is at work"}]), &[]);
    world.expect_session(json!({"last_reply": "It is at work"}));
    world.run(&["bullpen", "agent", "budget", "ada", "0.5"]);
    world.run(&["bullpen", "agent", "commands", "ada"]);
    world.write("project/go", "");
    request(&world, json!({"kind": "budget"}));
    world.run(&["bullpen", "deny", "ada"]);
    world.expect(&["runs"], json!([{"state": "ended"}]));
    assert_eq!(files(&world), "a");
    world.expect_session(json!({"state": "idle"}));
    assert_eq!(world.json(&["inbox"]), json!([]));
}

#[test]
fn the_daily_budget_holds_everybody_of_ours_and_is_a_notification_for_anybody_else() {
    let mut desktop = Desktop::default();
    let _model = bullpen_tests::Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    allow_without_asking(world, &["Bash"]);
    world.write(".config/bullpen/config.yaml", "daily_budget: $0.75\n");
    for name in ["Ada", "Bo"] {
        world.write(&format!("{name}/file"), "");
        world.run(&["bullpen", "agent", "add", name, &format!("../{name}")]);
    }
    say(world, "ada", "Within it");
    let claude = Claude::start_with(world, &["--model=opus"]);
    claude.play(json!([step(world, "a"), {"text": "Not stopped"}]));
    claude.expect("● Not stopped");
    desktop.expect_displayed(1);
    let told = desktop.notifications();
    assert!(told.len() == 1 && told[0].summary == "project has gone past a budget", "{told:?}");

    let turns = ["ada", "bo"].map(|who| begin(world, who, json!([{"text": "Granted"}])));
    world.expect(&["inbox"], json!([{"kind": "budget"}, {"kind": "budget"}]));
    world.run(&["bullpen", "allow", "bo"]);
    turns.iter().for_each(|turn| turn.expect("Granted"));
    world.run(&["bullpen", "restart"]);
    assert_fits(
        &world.json(&["limits"])["budgets"],
        json!([{"agent": null, "budget_usd": 0.75, "ceiling_usd": 1.5}]),
    );
}
