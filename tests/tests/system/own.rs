//! What the tests of the daemon's own agents share.

use std::fs;
use std::process::Command;
use std::time::Duration;

use bullpen_demo::Actor;
use bullpen_tests::{Claude, Model, Recording, World, id_of};
use rustix::process::Pid;
use serde_json::{Value, json};

/// A world with the agent Ada in `~/project`.
pub fn with_ada() -> (World, Model) {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    (world, model)
}

/// Has `who` take these steps, and returns the reply.
#[track_caller]
pub fn ask(world: &World, who: &str, steps: Value) -> String {
    world.run(&["bullpen", "send", who, &Claude::script(&steps), "--wait"]).trim_end().to_owned()
}

#[track_caller]
pub fn say(world: &World, who: &str, reply: &str) {
    assert_eq!(ask(world, who, json!([{"text": reply}])), reply);
}

/// The same without waiting. The recording gets the reply, or the error.
pub fn begin(world: &World, who: &str, steps: Value) -> Recording {
    world.record(world.command("bullpen").args(["send", who, &Claude::script(&steps), "--wait"]))
}

pub fn bash(command: &str) -> Value {
    json!({"tool": "Bash", "input": {"command": command}})
}

pub fn question(text: &str, multiple: bool) -> Value {
    let options =
        ["Red", "Green", "Blue"].map(|label| json!({"label": label, "description": format!("Like {label}")}));
    json!({"question": text, "header": "Colour", "multiSelect": multiple, "options": options})
}

pub fn plan(text: &str) -> [Value; 2] {
    [
        json!({"tool": "Write", "input": {"file_path": "PLAN_FILE", "content": text}}),
        json!({"tool": "ExitPlanMode", "input": {}}),
    ]
}

/// Waits until it is the only one in the inbox, and returns its id.
#[track_caller]
pub fn request(world: &World, wanted: Value) -> String {
    id_of(&world.expect(&["inbox"], json!([wanted]))[0]).to_owned()
}

/// The one live session's id and process.
#[track_caller]
pub fn only_session(world: &World) -> (String, Pid) {
    let session = &world.expect(&["sessions"], json!([{}]))[0];
    (id_of(session).to_owned(), Pid::from_raw(session["pid"].as_i64().unwrap() as i32).unwrap())
}

/// The result that each call was given, as the model last saw them.
pub fn results(model: &Model) -> String {
    let request = model.last_request();
    let blocks = request["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|message| message["content"].as_array())
        .flatten();
    blocks.filter(|block| block["type"] == "tool_result").map(|block| block["content"].to_string()).collect()
}

/// The texts of one role in a conversation.
#[track_caller]
pub fn said(world: &World, session: &str, role: &str) -> Vec<String> {
    let page = world.json(&["transcript", session, "-n", "1000"]);
    let texts = page["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|one| one["role"] == role && one["kind"] == "text");
    texts.map(|one| one["text"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
pub fn read(world: &World, file: &str) -> String {
    bullpen_tests::eventually(file, || {
        fs::read_to_string(world.path(file)).map_err(|error| error.to_string())
    })
}

/// The hook with which a stand-in session asks to run a command.
pub fn prompt_hook(world: &World, session: &str, command: &str) -> Command {
    let file = format!("tmp/payload-{}", fastrand::u64(..));
    world.write(
        &file,
        json!({"session_id": session, "tool_name": "Bash", "tool_input": {"command": command}}).to_string(),
    );
    let mut hook = world.command("bullpen");
    hook.args(["hook", "PermissionRequest"]).stdin(fs::File::open(world.path(&file)).unwrap());
    hook
}

/// Sends a script, and does not wait for its turn. `more` are further arguments.
#[track_caller]
pub fn send(world: &World, who: &str, steps: Value, more: &[&str]) -> Value {
    world.json(&[&["send", who, &Claude::script(&steps)], more].concat())
}

/// Waits for the queue to be exactly this.
#[track_caller]
pub fn expect_queue(world: &World, wanted: Value) -> Value {
    world.expect(&["attention"], wanted)
}

/// A stand-in session that has replied to a prompt.
pub fn finished(world: &World, folder: &str, reply: &str) -> Actor {
    let mut actor = world.actor(folder);
    actor.prompt("Do it").unwrap();
    // A real reply is never of the same millisecond as its prompt.
    std::thread::sleep(Duration::from_millis(5));
    actor.say(reply).unwrap();
    actor.finish_turn().unwrap();
    actor
}
