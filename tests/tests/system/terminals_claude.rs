//! The real Claude Code in the daemon's terminals: as a worker, as an agent, and as an orchestrator.

use bullpen_tests::{Claude, Model, World, assert_fits, claude_code, column, until};
use serde_json::{Value, json};

use crate::own::{ask, bash, begin, question, results, said, say, with_ada};
use crate::real::allow_without_asking;
use crate::sess::Sess;

fn claude_command() -> String {
    format!("{} --permission-mode manual", claude_code().display())
}

#[track_caller]
fn ready<'a>(world: &'a World, name: &'a str) -> Sess<'a> {
    let sess = Sess::named(world, name);
    world.expect_among(&["sess", "list"], json!({"name": name, "status": "idle"}));
    sess.wait("❯");
    sess
}

#[track_caller]
fn play(sess: &Sess<'_>, steps: Value) -> String {
    sess.enter(&Claude::script(&steps));
    rest(sess)
}

#[track_caller]
fn rest(sess: &Sess<'_>) -> String {
    sess.run(&["obs", "agent", "wait"])
}

#[test]
fn a_worker_tells_its_true_state_and_its_reply_with_no_hooks() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    Sess::start(&world, "coder", &claude_command());
    let worker = ready(&world, "coder");
    let reply = format!("# Done\n\n{}", "A line that no screen would hold. ".repeat(200).trim());
    world.write("tmp/script", json!([bash("touch made"), {"text": reply, "after": "go"}]).to_string());
    assert_eq!(play(&worker, json!(world.path("tmp/script"))), "waiting Bash: touch made\n");
    // The registry alone does not name the command.
    let session = world.expect_session(json!({"state": "waiting", "waiting_for": "Bash: touch made"}));
    world.expect(&["sess", "list"], json!([{"worker": true, "session": session["id"], "status": "blocked"}]));
    world.kill_daemon();
    world.expect_session(json!({"state": "waiting", "waiting_for": "Bash: touch made"}));

    worker.key("ctrl_l");
    assert_eq!(rest(&worker), "waiting Bash: touch made\n");
    worker.key("enter");
    until("the file", || world.path("project/made").exists(), |is_there| *is_there);
    assert!(worker.refused(&["obs", "agent", "wait", "--timeout=1"]).contains("still at work"));
    world.write("project/go", "");
    assert_eq!(rest(&worker), "idle\n");
    assert_eq!(worker.run(&["obs", "agent", "reply"]), reply + "\n");

    assert!(
        play(
            &worker,
            json!([{"tool": "AskUserQuestion", "input": {"questions": [question("Which?", false)]}}])
        )
        .starts_with("waiting Which?")
    );
    let dismiss = || {
        worker.key("escape");
        rest(&worker)
    };
    until("the question to go", dismiss, |state| state == "idle\n");
    assert!(worker.refused(&["obs", "agent", "reply"]).contains("interrupted"));
    assert_eq!(play(&worker, json!([{"status": 400}])), "error API Error: 400 as scripted\n");
    worker.enter("/exit");
    assert_eq!(worker.exit()["exit_code"], 0);
    assert_eq!(rest(&worker), "exited exit_code=0\n");
}

#[test]
fn shift_enter_and_a_long_paste_do_not_submit_and_enter_does() {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    Sess::start(&world, "coder", &claude_command());
    let worker = ready(&world, "coder");
    worker.key("shift_tab");
    worker.wait("accept edits on");
    worker.text("first");
    worker.key("shift_enter");
    worker.text("second ");
    worker.wait("❯.first\n +second");
    let paste: String = (0..400).map(|line| format!("line {line} of a long prompt 春\n")).collect();
    assert!(paste.len() > 10_000);
    assert_eq!(play(&worker, json!([{"text": "Read."}])), "idle\n");
    assert!(model.last_request().to_string().contains(r"first\nsecond SCRIPT"));

    worker.enter(&(paste.clone() + &Claude::script(&json!([{"text": "All of it."}]))));
    assert_eq!(rest(&worker), "idle\n");
    assert_eq!(worker.run(&["obs", "agent", "reply"]), "All of it.\n");
    assert!(model.last_request().to_string().contains(&paste.replace('\n', "\\n")));
}

#[test]
fn an_agent_moves_between_chat_and_its_terminal_in_one_conversation() {
    let (world, _model) = with_ada();
    let turn = begin(&world, "ada", json!([{"text": "From chat", "after": "go"}]));
    let session = world.expect_session(json!({"state": "thinking"}))["id"].clone();
    assert!(world.refused(&["bullpen", "agent", "terminal", "ada"]).contains("at work in chat"));
    world.write("project/go", "");
    turn.expect("From chat");
    world.expect_session(json!({"state": "idle"}));

    let opened = world.json(&["agent", "terminal", "ada"]);
    assert_fits(
        &opened,
        json!({"name": "ada", "kind": "claude", "agent": "ada", "session": session, "worker": false}),
    );
    let terminal = ready(&world, "ada");
    terminal.wait("From chat");
    assert_eq!(world.json(&["agent", "terminal", "Ada"])["id"], opened["id"]);
    assert!(world.refused(&["bullpen", "agent", "terminal", "ada", "--new"]).contains("close it first"));
    assert_eq!(play(&terminal, json!([{"text": "From the terminal"}])), "idle\n");
    terminal.run(&["obs", "agent", "reply"]);
    assert_eq!(world.named("bullpen-keeper").len(), 1);
    assert_eq!(world.json(&["agent", "status", "ada"])["route"], "terminal");
    assert!(world.refused(&["bullpen", "agent", "stop", "ada"]).contains("chat is paused"));

    world.run(&["bullpen", "agent", "chat", "ada"]);
    say(&world, "ada", "Back in chat");
    let wanted = ["From chat", "From the terminal", "Back in chat"];
    until("all three", || said(&world, session.as_str().unwrap(), "assistant"), |said| *said == wanted);

    world.expect_session(json!({"id": session, "state": "idle"}));
    world.run(&["bullpen", "agent", "terminal", "ada", "--pick"]);
    terminal.wait("Resume");
    world.run(&["bullpen", "agent", "chat", "ada", "--force"]);
    world.run(&["bullpen", "agent", "terminal", "ada", "--new"]);
    let first = world.expect(&["sessions"], json!([{"agent": "ada", "host": "terminal"}]))[0]["id"].clone();
    assert_ne!(first, session);
    ready(&world, "ada").enter("/clear");
    let linked =
        || (world.json(&["sess", "list"])[0]["session"].clone(), world.json(&["sessions"])[0]["id"].clone());
    until("the new session", linked, |(linked, live)| linked == live && *live != first);
}

#[test]
fn claude_code_runs_as_a_chosen_specialist() {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    world.write(
        "project/.claude/agents/critic.md",
        "---\nname: critic\ndescription: Finds fault\n---\nFind every fault.",
    );
    assert!(world.refused(&["bullpen", "terminal", "--specialist=critik"]).contains("bullpen specialists"));
    assert_eq!(world.run(&["bullpen", "terminal", "--specialist=critic"]), "critic\n");
    assert_eq!(play(&ready(&world, "critic"), json!([{"text": "None."}])), "idle\n");
    assert!(model.last_request()["system"].to_string().contains("Find every fault."));
    world.expect_session(json!({"host": "specialist", "name": "critic", "agent": null}));
    assert!(world.refused(&["bullpen", "stop"]).contains("the terminal critic is running"));

    let id = world.json(&["sess", "list"])[0]["id"].as_str().unwrap().to_owned();
    Sess::named(&world, "critic").enter("/exit");
    world.expect(&["sess", "list"], json!([]));
    let left = Sess::named(&world, &id).run(&["obs", "screen", "scroll", "--dire=top"]);
    assert!(left.contains("None."), "{left}");
}

#[test]
fn an_orchestrator_drives_its_own_workers_and_no_other_terminal() {
    let (world, model) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    world.run(&["bullpen", "hooks", "install"]);
    world.run(&["bullpen", "terminal"]);
    world.run(&["bullpen", "sess", "start", "--sess=others", "--cmd=cat", "--worker"]);
    let run = |command: &str| {
        ask(&world, "ada", json!([bash(command), {"text": "Ran"}]));
        results(&model)
    };
    run(&format!(
        "bullpen sess start --sess=coder --cmd='{}'; bullpen sess start --sess=sh --cmd=sh",
        claude_command()
    ));
    let skills = model.last_request().to_string();
    assert!(skills.contains("bullpen:terminals") && skills.contains("bullpen:orchestrate"));
    let orchestrator = world.json(&["agent", "status", "ada"])["session"].clone();
    let worker = ready(&world, "coder");
    world.expect_among(
        &["sess", "list"],
        json!({"name": "coder", "worker": true, "orchestrator": orchestrator}),
    );
    let sessions = world.json(&["sessions"]);
    assert_fits(
        &sessions,
        json!([{"name": "Ada", "agent": "ada"}, {"name": "coder", "agent": null, "host": "worker"}]),
    );
    let told = run(
        "for s in shell others coder; do bullpen act send key --sess=$s --key=space; done; bullpen terminal",
    );
    for answer in
        ["shell, which is the user's", "others, which is another agent's", "success", "only the user may"]
    {
        assert!(told.contains(answer), "{told}");
    }

    let tries = "bullpen sess start --sess=more --cmd=cat; bullpen act send key --sess=coder --key=enter; bullpen sess killall";
    assert_eq!(play(&worker, json!([bash(tries), {"text": "Tried"}])), "idle\n");
    let told = results(&model);
    assert!(
        told.contains("a worker starts no terminals") && told.contains("coder, which is its own"),
        "{told}"
    );
    std::fs::create_dir(world.path("other")).unwrap();
    world.run(&["bullpen", "agent", "add", "Bo", "../other"]);
    let tidying = bash("bullpen act send key --sess=sh --key=space; bullpen sess killall");
    ask(&world, "bo", json!([tidying, {"text": "Tidied"}]));
    assert!(results(&model).contains("sh, which is another agent's"), "{}", results(&model));
    // A terminal is no way round what an agent may not do.
    let plain = Sess::named(&world, "sh");
    plain.enter("bullpen agent mode ada auto-edit");
    plain.wait("only the user");

    assert_eq!(world.json(&["status"])["terminals"], 4);
    run("bullpen sess killall");
    assert_eq!(column(&world.json(&["sess", "list"]), "name"), ["shell", "others"]);
    Sess::named(&world, "shell").enter("bullpen agent mode ada auto-edit");
    world.expect(&["agent", "mode", "ada"], json!({"permission_mode": "acceptEdits"}));
}

#[test]
fn ctrl_z_leaves_claude_code_usable() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    world.run(&["bullpen", "terminal", "--claude", "--detach"]);
    let terminal = ready(&world, "claude");
    for reply in ["Back", "Back again"] {
        terminal.key("ctrl_z");
        world.write("tmp/script", json!([{"text": reply}]).to_string());
        let type_ahead = || {
            terminal.text("x");
            terminal.screen("now")
        };
        until("its prompt to take keys", type_ahead, |screen| {
            screen.lines().any(|line| line.starts_with('❯') && line.ends_with('x'))
        });
        assert_eq!(play(&terminal, json!(world.path("tmp/script"))), "idle\n");
        terminal.wait(&format!("● {reply}"));
    }
}
