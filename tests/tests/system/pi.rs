//! The real Pi, with Bullpen's extension.

use bullpen_tests::{Claude, Model, Other, World, assert_fits, column, id_of, until};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::own::{ask, begin, expect_queue, only_session, read, request, said, say, send};
use crate::programs::{calls, with_ada};
use crate::repos::sh;

const EXTENSION: &str = ".pi/agent/extensions/bullpen.ts";
const TASKS: &str = "- [x] 1.1 Draft it\n- [ ] 1.2 Greet people\n- [ ] 1.3 Wave\n";

/// They speak what pi-fancy-footer, pi-goal and pi-taskflow do, none of which the tests can install.
const FANCY_FOOTER: &str = r#"
import { writeFileSync } from "node:fs";
export default (pi) => {
  const widgets = {};
  pi.events.on("pi-fancy-footer:widget", ({ protocol, type, id, widget }) => {
    if (protocol === 1 && type === "upsert") widgets[widget.id] = widget.content.text;
    if (protocol === 1 && type === "remove") delete widgets[id];
    writeFileSync("widgets", Object.values(widgets).sort().join("|"));
  });
  pi.registerCommand("fancy", { handler: async () => {
    for (const id in widgets) delete widgets[id];
    writeFileSync("widgets", "");
    pi.events.emit("pi-fancy-footer:ready", { protocol: 1 });
  } });
};"#;
const GOAL_AND_TASKFLOW: &str = r#"
import { existsSync } from "node:fs";
export default (pi) => {
  pi.registerCommand("goal", { handler: async (words) => {
    const goal = JSON.parse(words);
    pi.appendEntry("goal-state", { goal: goal && { text: "Private prose", automaticModelTurns: 3, ...goal } });
  } });
  pi.registerTool({ name: "taskflow", label: "Taskflow", description: "Runs a flow", parameters: { type: "object" },
    async execute(_id, _input, _signal, onUpdate) {
      const phases = { plan: { status: "done", output: "Private prose" }, build: { status: "running" }, inner: { status: "running" } };
      onUpdate({ content: [], details: { state: { def: { phases: [{ id: "plan" }, { id: "build" }, { id: "check" }] }, phases } } });
      while (!existsSync("on")) await new Promise((done) => setTimeout(done, 50));
      return { content: [{ type: "text", text: "Flowed" }], details: {} };
    } });
};"#;

fn set_up() -> (World, Model) {
    let (world, model) = Other::Pi.world();
    assert!(world.run(&["bullpen", "setup"]).contains("Installed the extension for Pi"));
    (world, model)
}

#[test]
fn a_terminal_is_seen_and_takes_messages_and_interrupts_across_daemons() {
    let (world, model) = set_up();
    world.run(&["bullpen", "stop"]);
    let pi = Other::Pi.start(&world, &[]);
    pi.play(json!([{"text": "Alone at first"}]));
    until("the reply", || pi.screen(), |screen| screen.matches("Alone at first").count() == 2);
    assert!(world.named("bullpend").is_empty() && !model.last_request().to_string().contains("work_focus"));

    let shown = json!({"program": "pi", "host": "terminal", "pid": pi.pid(), "model": "gpt-5.5", "state": "idle", "last_reply": "Alone at first"});
    let session = id_of(&world.expect(&["sessions"], json!([shown]))[0]).to_owned();
    pi.expect("no OpenSpec · no focus · clear");
    let turn = begin(&world, &session, json!([{"shell": "sleep 300"}]));
    world.expect_session(json!({"state": "working", "activity": "Bash: sleep 300"}));
    world.kill_daemon();
    world.expect_session(
        json!({"state": "working", "reason": "Its program says that it is busy, and a call is open."}),
    );
    world.run(&["bullpen", "agent", "interrupt", &session]);
    turn.expect("interrupted");
    pi.play(json!([{"status": 400}]));
    world.expect_session(json!({"state": "error", "activity": "OpenAI API error (400): as scripted"}));
    assert_eq!(ask(&world, &session, json!([{"failures": 1, "text": "Tried again"}])), "Tried again");
    assert_eq!(said(&world, &session, "user").len(), 4);
    assert!(!column(&world.json(&["events"]), "state").contains(&"ended"));

    let name = world.json(&["sessions"])[0]["name"].take();
    pi.say("/new");
    world.expect(&["sessions"], json!([{"name": name, "title": null}]));
    kill_process(only_session(&world).1, Signal::KILL).unwrap();
    world.expect(&["sessions"], json!([]));
    world.run(&["bullpen", "uninstall"]);
    assert!(!world.path(EXTENSION).exists());
}

#[test]
fn the_footer_the_title_the_commands_and_the_tools_have_the_projects_status() {
    let (world, model) = set_up();
    world.write("project/openspec/changes/greet/tasks.md", TASKS);
    world.write(".pi/agent/extensions/fancy.ts", FANCY_FOOTER);
    let pi = Other::Pi.start(&world, &[]);
    pi.expect("1/3 · no focus · clear");
    pi.say("/openspec-focus set greet 1.2");
    pi.expect("1/3 ▶ 1.2 Greet people · clear");
    until("the title", || pi.written(), |written| written.contains("\x1b]0;greet › 1.2 Greet people\x07"));
    pi.say("/openspec-focus set greet 1.3");
    pi.expect("the focus is on greet 1.2");

    let steps = json!([{"tool": "openspec_focus", "input": {"action": "clear"}}, {"tool": "work_focus", "input": {"action": "set", "intent": "Tidy up"}}]);
    pi.play(steps);
    pi.expect("no focus · Tidy up · clear");
    world.expect_session(json!({"work": "Tidy up", "state": "idle"}));
    assert!(model.last_request().to_string().contains("hive_dm"));

    pi.say("/fancy");
    let expect_widgets = |wanted: &str| {
        drop(until("the widgets", || read(&world, "project/widgets"), |shown| shown == wanted))
    };
    until("the plain footer to go", || pi.screen(), |screen| !screen.contains("no focus · "));
    expect_widgets("Tidy up|clear|no focus");
    pi.say("/work clear");
    world.write("project/.bullpen/diagnostics.json", r#"{"errors": 2}"#);
    expect_widgets("0/1 › 1/3|2 errors|no focus");
    world.run(&["bullpen", "stop"]);
    expect_widgets("");
}

#[test]
fn a_goal_and_a_taskflow_run_are_read_without_their_prose() {
    let (world, _model) = set_up();
    world.write("project/openspec/changes/greet/tasks.md", TASKS);
    world.write(".pi/agent/extensions/others.ts", GOAL_AND_TASKFLOW);
    let pi = Other::Pi.start(&world, &[]);
    pi.expect("no focus");
    let run = |task| json!([{"tool": "taskflow", "input": {"action": "run", "name": "ship", "args": {"change": "greet", "task": task}}}]);
    pi.play(run("1.2"));
    let session = world
        .expect_session(json!({"state": "working", "activity": "Taskflow: build 1/3", "focus_task": "1.2"}));
    pi.expect("Taskflow › build 1/3");
    world.write("project/on", "");
    world.expect_session(json!({"state": "idle"}));
    ask(&world, id_of(&session), run("1.3"));
    assert_fits(
        &calls(&world, id_of(&session)),
        json!([{"result": "Flowed"}, {"status": "failed", "result": "the focus is on greet 1.2; replace or clear that"}]),
    );

    pi.say("/openspec-focus clear");
    for (goal, state, words) in [
        (json!({"status": "active"}), "active", "Goal (3 turns)"),
        (json!({"status": "paused"}), "paused", "Paused › Goal"),
        (json!({"status": "blocked"}), "blocked", "Blocked › Goal"),
        (json!({"status": "budget_limited"}), "limited", "Limited › Goal"),
        (json!({"status": "active", "waiting": {"reason": "x"}}), "waiting", "Waiting › Goal"),
        (json!({"status": "complete"}), "met", "Validate › Goal"),
    ] {
        pi.say(&format!("/goal {goal}"));
        world.expect_session(json!({"goal_state": state}));
        pi.expect(words);
    }
    assert!(!(world.bus_objects() + &world.run(&["bullpen", "search", "prose"])).contains("Private"));
}

#[test]
fn an_agent_asks_in_its_terminal_and_in_the_inbox() {
    let (world, _model) = set_up();
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    say(&world, "ada", "In chat");
    world.run(&["bullpen", "agent", "terminal", "ada", "--detach"]);
    world.expect(&["sessions"], json!([{"host": "terminal", "mode_name": "Ask first"}]));
    let turn = begin(&world, "ada", json!([{"shell": "touch a"}, {"shell": "touch b"}, {"text": "Both"}]));
    let id = request(&world, json!({"summary": "Bash: touch a"}));
    world.kill_daemon();
    assert_eq!(request(&world, json!({})), id);
    world.expect_session(json!({"state": "waiting", "waiting_for": "Bash: touch a"}));
    world.run(&["bullpen", "deny", &id]);
    request(&world, json!({"summary": "Bash: touch b"}));
    until(
        "its dialog",
        || world.run(&["bullpen", "obs", "screen", "now", "--sess=ada"]),
        |screen| screen.contains("Allow bash?"),
    );
    world.run(&["bullpen", "act", "send", "key", "--key=enter", "--sess=ada"]);
    turn.expect("Both");
    world.expect(&["inbox"], json!([]));
    assert_eq!(sh(&world, "project", "echo *"), "b");
}

#[test]
fn a_chat_keeps_to_its_mode_and_passes_on_another_extensions_dialogs() {
    let (world, model) = with_ada(Some(Other::Pi));
    let picker = r#"export default (pi) => pi.registerCommand("pick", { description: "Picks", handler: async (_, { ui }) => {
        pi.sendUserMessage(`SCRIPT [{"text": "${await ui.select("Which?", ["Red", "Blue"])}"}]`); } })"#;
    world.write(".pi/agent/extensions/picker.ts", picker);
    send(&world, "ada", json!([{"text": "Hello"}]), &["--wait"]);
    world.run(&["bullpen", "send", "ada", "/pick"]);
    let id = request(&world, json!({"kind": "question", "summary": "Which?"}));
    assert!(world.refused(&["bullpen", "answer", &id, "Green"]).contains("Red, Blue"));
    world.run(&["bullpen", "answer", &id, "Blue"]);
    expect_queue(&world, json!([{"kind": "done", "summary": "Blue"}]));

    let sneaky = world.json(&["send", "ada", r#"/bullpen-control {"mode": "bypassPermissions"}"#]);
    world.expect(&["outbox"], json!([{"id": sneaky["id"], "state": "undelivered"}]));
    world.run(&["bullpen", "agent", "mode", "ada", "auto-edit"]);
    sh(&world, "project", "ln -s .. up");
    let files = ["inside", "up/outside", "~/outside", ".pi/extensions/x.ts"];
    let turn =
        begin(&world, "ada", files.iter().map(|file| json!({"write": file, "content": "x"})).collect());
    for file in &files[1..] {
        world.run(&[
            "bullpen",
            "deny",
            &request(&world, json!({"summary": format!("Write: {file}")})),
            "-m",
            "Not there",
        ]);
    }
    turn.expect("Done.");
    assert!(model.last_request().to_string().contains("Not there") && world.path("project/inside").exists());

    world.run(&["bullpen", "agent", "mode", "ada", "read-only"]);
    ask(&world, "ada", json!([{"shell": "touch never"}]));
    assert!(!world.path("project/never").exists() && !world.path("outside").exists());
    assert!(world.refused(&["bullpen", "agent", "model", "ada", "nonesuch"]).contains("no model nonesuch"));
    world.run(&["bullpen", "agent", "model", "ada", "gpt-5.4"]);
    world.run(&["bullpen", "send", "ada", &Claude::script(&json!([{"text": "Switched"}])), "--wait"]);
    assert_eq!(model.last_request()["model"], "gpt-5.4");
}
