//! `bullpen recap`.

use bullpen_tests::{Claude, World, assert_fits};
use serde_json::json;

use crate::own::{ask, expect_queue, finished, say, send, with_ada};
use crate::real::delegation;

#[test]
fn it_has_the_turns_since_the_last_look_with_their_own_cost() {
    let (world, model) = with_ada();
    say(&world, "ada", "Seen by its sender");
    assert_eq!(world.json(&["recap"]), json!([]));
    let helper = delegation("general-purpose", "Look", json!([{"text": "Found"}]));
    send(&world, "ada", json!([helper, {"text": "Looking"}, {"text": "All done.\nShall I merge?"}]), &[]);
    expect_queue(&world, json!([{"summary": "Shall I merge?"}]));
    let before = model.last_request();

    // Each reply has 150 tokens, and the subagent's is one of the four.
    let news = json!({"name": "Ada", "turns": 1, "outcome": "done", "last_reply": "All done.\nShall I merge?", "tokens": 600});
    assert_fits(&world.json(&["recap"]), json!([news]));
    let whole = &world.json(&["recap", "--since", "1h"])[0];
    assert_fits(
        whole,
        json!({"turns": 2, "tokens": 750, "cost_usd": world.json(&["usage"])["totals"]["cost_usd"]}),
    );
    world.expect_on_bus();
    let queue = ["org.bullpen.Office1", "/org/bullpen/Office1", "org.bullpen.Office1.Queue"];
    let feed = world.run(
        &[&["busctl", "--user", "--json=short", "call"], &queue[..], &["ListTurns", "a{sv}", "0"]].concat(),
    );
    let turns = json!([{"Tokens": {"data": 600}}, {"Tokens": {"data": 150}}]);
    assert_fits(&serde_json::from_str(&feed).unwrap(), json!({"data": [turns]}));
    let text = world.run(&["bullpen", "recap"]);
    assert!(
        text.starts_with("Ada  done ") && text.contains("  > SCRIPT") && text.ends_with("  Shall I merge?\n"),
        "{text}"
    );
    assert_eq!(model.last_request(), before);

    world.run(&["bullpen", "seen", "ada"]);
    assert_eq!([world.json(&["recap"]), world.json(&["recap", "--since", "0s"])], [json!([]), json!([])]);
    assert_eq!(ask(&world, "ada", json!([{"text": "Again"}])), "Again");
    send(&world, "ada", json!([{"status": 400}]), &[]);
    world.expect(&["recap"], json!([{"turns": 1, "outcome": "error", "last_reply": null}]));
    send(&world, "ada", json!([{"hang": true}]), &[]);
    world.expect(&["recap"], json!([{"turns": 1, "outcome": "working", "ended": null}]));
}

#[test]
fn with_a_time_it_has_the_turns_that_no_daemon_saw() {
    let world = World::default();
    let model = bullpen_tests::Model::start(&world);
    model.run_claude(&world, &["-p", &Claude::script(&json!([{"text": "For a script"}]))]);
    drop(finished(&world, "/code/api", "In a terminal"));
    let recaps = world.json(&["recap", "--since", "1h"]);
    assert_fits(
        &recaps,
        json!([{"last_reply": "For a script"}, {"name": "api", "prompts": ["Do it"], "outcome": "done"}]),
    );
    assert_eq!(world.json(&["recap"]), json!([]));
    assert!(world.refused(&["bullpen", "recap", "--since", "soon"]).contains("such as 30m"));
}
