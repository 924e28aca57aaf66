//! A request to the model that fails, and that the real Claude Code tries again.

use bullpen_tests::{Claude, World, until};
use serde_json::{Value, json};

use crate::own::{begin, with_ada};
use crate::real::{start, start_daemon, talk};

/// Waits for the second attempt or a later one, and returns what the session says.
#[track_caller]
fn expect_retry(world: &World, words: &str) -> String {
    let activity = || {
        let wanted = json!({"state": "thinking", "step": "retrying after an error"});
        world.expect_session(wanted)["activity"].as_str().unwrap().to_owned()
    };
    let attempt =
        |text: &str| text.strip_prefix("Retrying, attempt ")?.split([' ', ':']).next()?.parse::<u32>().ok();
    until("a later attempt", activity, |text| attempt(text) >= Some(2) && text.contains(words))
}

fn rate_limit() -> Value {
    json!([{"status": 429}])
}

#[test]
fn an_agent_tells_the_reason_and_the_attempt() {
    let (world, _model) = with_ada();
    let _reply = begin(&world, "ada", rate_limit());
    expect_retry(&world, " of 10: 429");
    world.run(&["bullpen", "agent", "interrupt", "ada"]);
    world.expect_session(json!({"state": "idle", "activity": null}));
}

#[test]
fn a_session_in_tmux_tells_them_from_its_screen() {
    let world = World::default();
    start_daemon(&world, false);
    let claude =
        Claude::within(&world, &["tmux", "-u", "-S", world.path("tmp/tmux").to_str().unwrap(), "new"], &[]);
    claude.expect("❯");
    world.expect_session(json!({"state": "idle"}));
    claude.play(rate_limit());
    expect_retry(&world, " of 10: 429");
}

#[test]
fn a_session_whose_screen_is_out_of_reach_tells_the_attempt() {
    let world = World::default();
    let claude = start(&world, false);
    claude.play(rate_limit());
    expect_retry(&world, ": the request failed");
    claude.press("\x1b");
    world.expect_session(json!({"state": "idle", "activity": null}));
    claude.press("\x15");
    talk(&world, &claude, "It works again.");
}
