//! What the tests with the real Claude Code share.

use bullpen_tests::{Claude, World, id_of};
use serde_json::{Value, json};

/// Runs each test with hooks, and again without.
macro_rules! both_ways {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[test]
            fn with_hooks() {
                super::$test(true);
            }

            #[test]
            fn without_hooks() {
                super::$test(false);
            }
        }
    )*};
}
pub(crate) use both_ways;

/// Starts the daemon and then Claude Code, and waits until the one has seen the other.
pub fn start(world: &World, hooks: bool) -> Claude {
    start_daemon(world, hooks);
    let claude = Claude::start(world);
    world.expect_session(json!({"pid": claude.pid(), "name": "project", "state": "idle"}));
    claude
}

pub fn start_daemon(world: &World, hooks: bool) {
    world.run(if hooks { &["bullpen", "hooks", "install"] } else { &["bullpen", "status"] });
}

/// The id of the session that this process has now.
#[track_caller]
pub fn session_of(world: &World, claude: &Claude) -> String {
    id_of(&world.expect_among(&["sessions"], json!({"pid": claude.pid()}))).to_owned()
}

/// A call of `sh gate.sh`, which needs permission, and then runs until the test creates `go`.
pub fn gated_call(world: &World) -> Value {
    world.write("project/gate.sh", "touch begun; until [ -e go ]; do sleep 0.05; done");
    json!({"tool": "Bash", "input": {"command": "sh gate.sh"}})
}

pub fn allow_without_asking(world: &World, tools: &[&str]) {
    world.write(".claude/settings.json", json!({"permissions": {"allow": tools}}).to_string());
}

/// A call of a specialist, whose model takes these steps.
pub fn delegation(specialist: &str, description: &str, steps: Value) -> Value {
    let input =
        json!({"description": description, "subagent_type": specialist, "prompt": Claude::script(&steps)});
    json!({"tool": "Agent", "input": input})
}

/// Plays a turn of one reply to its end.
#[track_caller]
pub fn talk(world: &World, claude: &Claude, reply: &str) -> Value {
    claude.play(json!([{"text": reply}]));
    claude.expect(&format!("● {reply}"));
    let session = session_of(world, claude);
    world.expect_among(&["search", reply], json!({"session": session, "role": "assistant"}));
    world.expect_session(json!({"id": session, "state": "idle"}))
}

/// Each state that a session has been shown in, in order.
pub fn states_of(world: &World, session: &str) -> Vec<String> {
    let events = world.json(&["events", session, "-n", "1000"]);
    let changes = events.as_array().unwrap().iter().filter(|event| event["kind"] == "state");
    let mut states: Vec<String> = changes.map(|event| event["state"].as_str().unwrap().to_owned()).collect();
    states.dedup();
    states
}

#[track_caller]
pub fn assert_all_understood(world: &World) {
    let nothing = json!({"unknown_fields": 0, "unknown_lines": 0, "broken_lines": 0, "unknown_names": []});
    assert_eq!(world.json(&["status"])["skipped"], nothing);
}
