//! The five-hour and weekly limits of a subscription.

use bullpen_tests::{Model, World, assert_fits};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::own::{ask, begin, expect_queue, only_session, said, send};

fn subscriber() -> (World, Model) {
    let mut world = World::default();
    let model = Model::for_subscriber(&mut world);
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    (world, model)
}

fn in_seconds(seconds: i64) -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second() + seconds).unwrap()
}

/// A reply that tells of 62% after an hour of the five, and of 20% after six days of the seven.
pub fn reply_with_limits() -> Value {
    let [five_hours, week] = [4 * 3600, 24 * 3600].map(|seconds| in_seconds(seconds).as_second());
    let limit = json!({"status": "allowed", "5h-utilization": 0.62, "5h-reset": five_hours, "7d-utilization": 0.2, "7d-reset": week});
    json!({"text": "Counted", "limit": limit})
}

/// A step that is refused until then.
pub fn refused_until(reset: Timestamp) -> Value {
    let reset = reset.as_second();
    let limit = json!({"status": "rejected", "reset": reset, "representative-claim": "five_hour", "5h-utilization": 1, "5h-reset": reset});
    json!({"text": "Gone on", "limit": limit})
}

/// As a session's status line does.
pub fn report_a_limit(world: &World, session: &str) {
    let five_hour = json!({"used_percentage": 40, "resets_at": in_seconds(3600).as_second()});
    let input = json!({"session_id": session, "rate_limits": {"five_hour": five_hour}});
    let limits = || {
        world.output(&["bullpen", "statusline"], input.to_string().as_bytes());
        world.json(&["limits"])
    };
    bullpen_tests::until("the limit", limits, |all| all["limits"][0]["used_percent"] == 40.0);
}

#[test]
fn a_chat_tells_them_and_they_show_with_their_pace_and_their_spenders() {
    let (world, _model) = subscriber();
    assert!(world.run(&["bullpen", "limits"]).starts_with("No limit is known."));
    ask(&world, "ada", json!([reply_with_limits()]));
    let (session, _) = only_session(&world);
    world.expect_session(json!({"five_hour_percent": 62.0, "reported_cost_usd": null}));
    world.run(&["bullpen", "restart"]);
    let spenders = json!([{"name": "Ada", "percent": 100.0}]);
    let wanted = json!([
        {"window": "five_hour", "used_percent": 62.0, "spenders": spenders},
        {"window": "seven_day", "used_percent": 20.0, "reaches": null},
    ]);
    world.expect(&["limits"], json!({"limits": wanted}));
    let text = world.run(&["bullpen", "limits"]);
    assert!(
        text.contains("62% used") && text.contains("it is reached at") && text.contains("(in 37m)"),
        "{text}"
    );

    // A terminal that has been idle for a while repeats an older figure.
    let stale = json!({"five_hour": {"used_percentage": 10, "resets_at": in_seconds(4 * 3600).as_second()}});
    let line = world.output(
        &["bullpen", "statusline"],
        json!({"session_id": session, "rate_limits": stale}).to_string().as_bytes(),
    );
    assert!(String::from_utf8_lossy(&line.stdout).contains("5h 62% ↻ 4h 0m · 7d 20% ↻ 1d 0h"), "{line:?}");
}

#[test]
fn a_chat_that_has_hit_one_says_until_when_and_goes_on_then_across_a_reboot() {
    let (world, _model) = subscriber();
    ask(&world, "ada", json!([{"text": "Started"}]));
    let ((session, _), reset) = (only_session(&world), in_seconds(20));
    begin(&world, "ada", json!([refused_until(reset)])).expect("hit your");
    expect_queue(&world, json!([{"kind": "error", "limited_until": reset.to_string()}]));
    assert!(world.run(&["bullpen", "attention"]).contains("--at-reset` goes on then"));
    assert_fits(
        &world.json(&["retry", "ada", "--at-reset"]),
        json!([{"state": "queued", "due": reset.to_string()}]),
    );
    send(&world, "ada", json!([{"text": "And the next"}]), &["--after"]);
    world.cut_power();
    world.expect(&["outbox"], json!([{"state": "queued"}, {"state": "queued"}]));
    std::thread::sleep(Timestamp::now().duration_until(reset).try_into().unwrap_or_default());
    expect_queue(&world, json!([{"kind": "done", "summary": "And the next"}]));
    assert_eq!(said(&world, &session, "assistant"), ["Started", "Gone on", "And the next"]);
    assert_eq!(world.json(&["limits"])["limits"], json!([]));
}

#[test]
fn the_word_to_go_on_is_dropped_if_a_turn_succeeds_before_the_reset() {
    let (world, _model) = subscriber();
    begin(&world, "ada", json!([refused_until(in_seconds(3600))])).expect("hit your");
    assert!(world.run(&["bullpen", "retry", "ada"]).contains("If its limit still holds"));
    world.expect_session(json!({"state": "error"}));
    world.expect(&["outbox"], json!([{"state": "queued", "after": true}]));
    ask(&world, "ada", json!([{"text": "With extra usage"}]));
    world.expect(&["outbox"], json!([]));
}
