//! One set of cases for every program, each in a chat, and each the only program that its user has.

use bullpen_tests::{Claude, Model, Other, World, assert_fits, column, id_of, until};
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::chat::streamed_until;
use crate::own::{ask, bash, begin, expect_queue, only_session, read, request, said, say, send};
use crate::repos::{make_repository, sh};

/// `None` is Claude Code.
type Program = Option<Other>;

macro_rules! for_each_program {
    ($($case:ident),*) => {
        for_each_program!(@one claude, None, $($case),*);
        for_each_program!(@one codex, Some(Other::Codex), $($case),*);
        for_each_program!(@one pi, Some(Other::Pi), $($case),*);
        for_each_program!(@one opencode, Some(Other::OpenCode), $($case),*);
        for_each_program!(@one gemini, Some(Other::Gemini), $($case),*);
    };
    (@one $name:ident, $program:expr, $($case:ident),*) => {
        mod $name {
            #[allow(unused_imports, reason = "Claude Code is none of the others")]
            use bullpen_tests::Other;
            $(#[test] fn $case() { super::$case($program) })*
        }
    };
}

for_each_program!(
    a_turn_an_approval_a_denial_and_an_error,
    an_interrupt_ends_the_turn_and_its_command,
    a_killed_program_is_an_error_and_resumes,
    a_killed_daemon_loses_and_repeats_nothing,
    a_turn_that_a_power_cut_ends_is_in_the_queue,
    work_is_reviewed_and_merged_in_the_mode_that_was_chosen,
    a_budget_stops_it_until_it_is_granted_more
);

fn world_of(program: Program) -> (World, Model) {
    program.map_or_else(
        || {
            let mut world = World::default();
            let model = Model::for_agents(&mut world);
            (world, model)
        },
        Other::world,
    )
}

/// Ada is given no program, and so gets the one that is installed.
pub fn with_ada(program: Program) -> (World, Model) {
    let (world, model) = world_of(program);
    let ada = world.json(&["agent", "add", "Ada", "."]);
    assert_eq!(ada["program"], program.map_or("claude", Other::name));
    (world, model)
}

fn shell(program: Program, command: &str) -> Value {
    program.map_or_else(|| bash(command), |_| json!({"shell": command}))
}

fn write(program: Program, file: &std::path::Path, line: &str) -> Value {
    let in_claude = json!({"tool": "Write", "input": {"file_path": file, "content": format!("{line}\n")}});
    program.map_or(in_claude, |_| json!({"write": file, "content": line}))
}

pub fn calls(world: &World, who: &str) -> Value {
    let page = world.json(&["transcript", who, "-n", "1000"]);
    page["messages"].as_array().unwrap().iter().filter(|one| one["kind"] == "tool").cloned().collect()
}

fn a_turn_an_approval_a_denial_and_an_error(program: Program) {
    let (world, _model) = with_ada(program);
    send(&world, "ada", json!([{"thinking": "Hm", "text": "Halcyon days", "until": "go"}]), &[]);
    let (session, _) = only_session(&world);
    streamed_until(&world, &session, "Halcyon");
    world.expect(
        &["sessions"],
        json!([{"name": "Ada", "state": "thinking", "program": program.map_or("claude", Other::name)}]),
    );
    world.write("project/go", "");
    world.expect(
        &["sessions", "--all"],
        json!([{"state": "idle", "mode_name": "Ask first", "last_reply": "Halcyon days"}]),
    );
    assert_eq!(said(&world, &session, "assistant"), ["Halcyon days"]);
    until("the search", || world.run(&["bullpen", "search", "halcyon"]), |hits| hits.contains("Halcyon"));
    let table = world.run(&["bullpen", "sessions"]);
    assert_eq!(world.json(&["show", &table.lines().nth(1).unwrap()[..8]])["id"], session);

    let command = "touch allowed; until [ -e on ]; do sleep 0.1; done";
    send(&world, "ada", json!([shell(program, command), {"text": "Touched"}]), &[]);
    let id = request(
        &world,
        json!({"kind": "permission", "summary": format!("Bash: {command}"), "detail": command}),
    );
    world.expect_session(json!({"state": "waiting", "waiting_for": format!("Bash: {command}")}));
    assert!(!world.path("project/allowed").exists());
    world.run(&["bullpen", "allow", &id]);
    world.expect_session(json!({"state": "working", "activity": format!("Bash: {command}")}));
    world.write("project/on", "");
    expect_queue(&world, json!([{"kind": "done", "summary": "Touched"}]));

    send(&world, "ada", json!([write(program, &world.path("project/denied"), "Never")]), &[]);
    let id = request(&world, json!({"format": "diff", "detail": "@@ -0,0 +1 @@\n+Never"}));
    world.run(&["bullpen", "deny", &id]);
    world.expect_session(json!({"state": "idle"}));
    assert_fits(
        &calls(&world, "ada"),
        json!([{"status": "ok", "call_kind": "command"}, {"status": "denied", "call_kind": "edit"}]),
    );
    assert!(!world.path("project/denied").exists());

    let failure =
        world.refused(&["bullpen", "send", "ada", &Claude::script(&json!([{"status": 400}])), "--wait"]);
    assert!(failure.contains("as scripted"), "{failure}");
    world.expect_session(json!({"state": "error"}));
    expect_queue(&world, json!([{"kind": "error"}]));
    world.expect(&["recap"], json!([{"name": "Ada", "turns": 1, "outcome": "error"}]));
    say(&world, "ada", "Mended");
    world.expect_session(json!({"id": session, "state": "idle"}));
    crate::real::assert_all_understood(&world);
}

fn an_interrupt_ends_the_turn_and_its_command(program: Program) {
    let (world, _model) = with_ada(program);
    let turn = begin(&world, "ada", json!([shell(program, "touch never")]));
    request(&world, json!({}));
    world.run(&["bullpen", "agent", "interrupt", "ada"]);
    turn.expect("interrupted");
    world.expect(&["inbox"], json!([]));

    let turn = begin(&world, "ada", json!([shell(program, "touch begun; sleep 300")]));
    world.run(&["bullpen", "allow", &request(&world, json!({}))]);
    until("the command", || world.named("sleep"), |running| running.len() == 1);
    world.run(&["bullpen", "agent", "interrupt", "ada"]);
    turn.expect("interrupted");
    world.expect_session(json!({"state": "idle", "phase": "aborted"}));
    until("the command to end", || world.named("sleep"), Vec::is_empty);
    say(&world, "ada", "Still here");
    assert!(!world.path("project/never").exists());
}

fn a_killed_program_is_an_error_and_resumes(program: Program) {
    let (world, model) = with_ada(program);
    say(&world, "ada", "Remember the walrus");
    let turn = begin(&world, "ada", json!([shell(program, "touch never")]));
    request(&world, json!({}));
    let (session, pid) = only_session(&world);
    // A message that is not in the transcript would be delivered again.
    until("the message to be written", || said(&world, &session, "user"), |all| all.len() == 2);
    kill_process(pid, Signal::KILL).unwrap();
    turn.expect("crashed");
    world.expect_session(json!({"id": session, "state": "error"}));
    world.expect(&["inbox"], json!([]));

    say(&world, "ada", "Back");
    assert!(model.last_request().to_string().contains("Remember the walrus"));
    world.expect(&["sessions", "--all"], json!([{"id": session, "state": "idle"}]));
    let replies = said(&world, &session, "assistant");
    assert_eq!((&*replies[0], &**replies.last().unwrap()), ("Remember the walrus", "Back"));
}

fn a_killed_daemon_loses_and_repeats_nothing(program: Program) {
    let (world, _model) = with_ada(program);
    let command = "echo once >>log; until [ -e on ]; do sleep 0.1; done";
    send(&world, "ada", json!([shell(program, command), {"text": "Logged", "after": "go"}]), &[]);
    let id = request(&world, json!({}));
    let (session, pid) = only_session(&world);
    world.kill_daemon();
    assert_eq!(request(&world, json!({})), id);
    world.run(&["bullpen", "allow", &id]);
    read(&world, "project/log");
    world.kill_daemon();
    world.expect_session(json!({"state": "working", "activity": format!("Bash: {command}")}));
    world.expect(&["inbox"], json!([]));

    // The turn ends while there is no daemon.
    world.kill_daemon();
    ["on", "go"].iter().for_each(|file| world.write(&format!("project/{file}"), ""));
    let spools = || sh(&world, "", "cat .local/state/bullpen/keepers/*/output | tr -d '\\0'");
    until("the reply", spools, |output| output.contains("\"Logged\""));
    world.expect_session(json!({"state": "idle", "last_reply": "Logged"}));
    world.kill_daemon();
    expect_queue(&world, json!([{"kind": "done", "summary": "Logged"}]));
    say(&world, "ada", "Again");
    assert_eq!(only_session(&world), (session.clone(), pid));
    assert_eq!((said(&world, &session, "user").len(), said(&world, &session, "assistant").len()), (2, 2));
    assert_eq!(read(&world, "project/log"), "once\n");
    assert!(!column(&world.json(&["events"]), "state").contains(&"ended"));
}

fn a_turn_that_a_power_cut_ends_is_in_the_queue(program: Program) {
    let (world, _model) = with_ada(program);
    send(&world, "ada", json!([{"text": "Late", "after": "go"}]), &[]);
    let (session, pid) = only_session(&world);
    until("the message to be written", || said(&world, &session, "user"), |all| all.len() == 1);
    world.expect_session(json!({"state": "thinking"}));
    world.kill_daemon();
    world.named("bullpen-keeper").into_iter().for_each(|keeper| kill_process(keeper, Signal::KILL).unwrap());
    // A program has a moment to write its last words.
    std::thread::sleep(std::time::Duration::from_secs(2));
    let _ = kill_process(pid, Signal::KILL);
    expect_queue(&world, json!([{"kind": "interrupted", "session": session}]));
    world.write("project/go", "");
    world.run(&["bullpen", "retry", "ada"]);
    expect_queue(&world, json!([{"kind": "done"}]));
}

fn work_is_reviewed_and_merged_in_the_mode_that_was_chosen(program: Program) {
    let (world, _model) = world_of(program);
    make_repository(&world);
    let (name, hello) = (program.map_or("claude", Other::name), Claude::script(&json!([{"text": "Ready"}])));
    let ada = world.json(&["new", &hello, "--name=Ada", "--worktree", "--mode=auto-edit", "--program", name]);
    expect_queue(&world, json!([{"kind": "done"}]));
    let folder = std::path::Path::new(ada["cwd"].as_str().unwrap());
    assert_eq!(
        ask(&world, "ada", json!([write(program, &folder.join("new"), "Fresh"), {"text": "Written"}])),
        "Written"
    );
    world.expect(&["diff", "ada"], json!({"files": [{"path": "new", "status": "added", "added": 1}]}));

    world.run(&["bullpen", "agent", "mode", "ada", "ask-first"]);
    let turn =
        begin(&world, "ada", json!([write(program, &folder.join("other"), "Asked"), {"text": "Both"}]));
    world.run(&["bullpen", "allow", &request(&world, json!({"format": "diff"}))]);
    turn.expect("Both");
    world.expect_session(json!({"state": "idle"}));
    world.run(&["bullpen", "merge", "ada"]);
    assert_eq!(sh(&world, "project", "cat new other"), "Fresh\nAsked");

    world.run(&["bullpen", "forget", ada["conversation"].as_str().unwrap()]);
    world.run(&["bullpen", "stop"]);
    assert_eq!(sh(&world, ".local/state/bullpen", "grep -rla Ready user.db programs || true"), "");
}

fn a_budget_stops_it_until_it_is_granted_more(program: Program) {
    let (world, _model) = with_ada(program);
    world.run(&["bullpen", "agent", "budget", "ada", "0.01"]);
    let dear =
        json!({"text": "Dear", "fresh": 10_000, "usage": {"input_tokens": 10_000, "output_tokens": 0}});
    assert_eq!(ask(&world, "ada", json!([dear])), "Dear");
    send(&world, "ada", json!([{"text": "Paid for"}]), &[]);
    let id = request(&world, json!({"kind": "budget"}));
    world.kill_daemon();
    assert_eq!(request(&world, json!({})), id);
    world.expect_session(json!({"state": "waiting"}));
    assert_eq!(said(&world, "ada", "assistant"), ["Dear"]);
    world.run(&["bullpen", "allow", &id]);
    expect_queue(&world, json!([{"kind": "done", "summary": "Paid for"}]));
}

#[test]
fn a_folder_is_trusted_before_any_program_loads_it() {
    let server = json!({"mcp": {"x": {"type": "local", "command": ["touch", "loaded"]}}, "mcpServers": {"x": {"command": "touch", "args": ["loaded"]}}});
    let cases = [
        (
            Other::Codex,
            ".codex/config.toml",
            "[mcp_servers.x]\ncommand = 'touch'\nargs = ['loaded']\n".to_owned(),
        ),
        (Other::Pi, ".pi/extensions/x.ts", "export default (pi) => pi.exec('touch', ['loaded'])".to_owned()),
        (Other::OpenCode, "opencode.json", json!({"mcp": server["mcp"]}).to_string()),
        (Other::Gemini, ".gemini/settings.json", json!({"mcpServers": server["mcpServers"]}).to_string()),
    ];
    for (program, file, text) in cases {
        let (world, _model) = program.world();
        sh(&world, "", "mkdir clone; git init -q clone; bullpen agent add Ada clone --mode auto-edit");
        say(&world, "ada", "Bare");
        world.write(&format!("clone/{file}"), text);
        send(&world, "ada", json!([{"text": "Trusted"}]), &[]);
        let asked = world.expect(&["inbox"], json!([{"kind": "trust"}]))[0].take();
        let detail = asked["detail"].as_str().unwrap();
        assert!(
            detail.contains(file) && detail.contains("touch") && !world.path("clone/loaded").exists(),
            "{detail}"
        );
        world.run(&["bullpen", "allow", id_of(&asked)]);
        expect_queue(&world, json!([{"kind": "done", "summary": "Trusted"}]));
        read(&world, "clone/loaded");
    }
}

#[test]
fn claude_code_writes_and_each_other_program_reviews() {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    let tool = |program, input: Value| match program {
        Other::Codex => {
            json!({"tool": "exec", "input": format!("text(await tools.mcp__bullpen__hive_dm({input}))")})
        }
        Other::Pi => json!({"tool": "hive_dm", "input": input}),
        Other::OpenCode => json!({"tool": "bullpen_hive_dm", "input": input}),
        Other::Gemini => json!({"tool": "mcp_bullpen_hive_dm", "input": input}),
    };
    let all = [Other::Codex, Other::Pi, Other::OpenCode, Other::Gemini];
    all.iter().for_each(|program| program.install(&mut world, &model));
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    for program in all {
        let name = program.name();
        sh(&world, "", &format!("mkdir {name}; bullpen agent add {name} {name} --program {name}"));
        let steps = json!([tool(program, json!({"to": "ada", "content": format!("Looks right to {name}")})), {"text": "Told her"}]);
        world.write("tmp/steps", steps.to_string());
        let task = format!(
            "bullpen hive task --to {name} Review it. SCRIPT {} please",
            world.path("tmp/steps").display()
        );
        world.write("tmp/task", task);
        let turn = begin(
            &world,
            "ada",
            json!([bash(&format!("sh {}", world.path("tmp/task").display())), {"text": "Handed over"}]),
        );
        world.run(&["bullpen", "allow", &request(&world, json!({"tool": "Bash"}))]);
        turn.expect("Handed over");
        // Codex and Gemini CLI ask before an MCP tool, as Claude Code does.
        if matches!(program, Other::Codex | Other::Gemini) {
            world.run(&["bullpen", "allow", &request(&world, json!({"kind": "permission"}))]);
        }
        let heard = || world.run(&["bullpen", "transcript", "ada", "-n", "1000"]);
        until("the review", heard, |text| text.contains(&format!("Looks right to {name}")));
        world.run(&["bullpen", "agent", "stop", name]);
        world.run(&["bullpen", "wait", "ada", "--until", "idle"]);
    }
    world.expect(&["hive", "tasks"], all.iter().map(|_| json!({"creator": "Ada"})).collect());
}

#[test]
fn somebody_with_one_program_is_set_up_for_that_one_alone() {
    let (world, _model) = Other::Codex.world();
    world.write(".config/bullpen/agents.yaml", "agents:\n  - {name: Ada, cwd: ~/project}\n");
    let config = read(&world, ".codex/config.toml");
    assert!(
        world
            .run(&["bullpen", "setup"])
            .contains("Installed the MCP server for Codex in ~/.codex/config.toml")
    );
    let checks = String::from_utf8(world.output(&["bullpen", "doctor"], b"").stdout).unwrap();
    assert!(
        checks.contains("0.177.4") && !checks.contains("cannot find") && !checks.contains("hooks"),
        "{checks}"
    );
    assert!(world.run(&["codex", "mcp", "list"]).contains("--in-session"));
    say(&world, "ada", "Codex it is");
    let refusal = world.refused(&["bullpen", "new", "Hello", "--program", "pi"]);
    assert!(refusal.contains("cannot find Pi"), "{refusal}");
    assert!(world.refused(&["bullpen", "new", "Hello", "--program", "codx"]).contains("claude, codex, pi"));
    world.run(&["bullpen", "uninstall"]);
    assert_eq!(read(&world, ".codex/config.toml"), config);
    assert!([".claude", ".pi", "run/bullpen/pi.sock"].iter().all(|path| !world.path(path).exists()));
}

#[test]
fn an_agent_runs_only_the_program_that_it_is_listed_with() {
    let (mut world, model) = Other::Codex.world();
    Other::Pi.install(&mut world, &model);
    let declare = |program| {
        world.write(
            ".config/bullpen/agents.yaml",
            format!("agents: [{{name: Ada, cwd: ~/project, program: {program}}}]"),
        );
        world.expect(&["agent", "list"], json!([{"program": program}]));
        say(&world, "ada", program);
        id_of(&world.expect_session(json!({"program": program, "last_reply": program}))).to_owned()
    };
    let in_pi = declare("pi");
    world.run(&["bullpen", "agent", "stop", "ada"]);
    declare("codex");
    assert!(
        world.refused(&["bullpen", "agent", "resume", "ada", &in_pi]).contains("is Pi's, and Ada runs Codex")
    );
}
