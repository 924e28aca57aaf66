//! Agents outlive their daemon, and leave nothing behind when they are stopped.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{scope, sleep};
use std::time::Duration;

use bullpen_tests::{Claude, World, assert_fits, column, id_of, until};
use rustix::process::{Signal, kill_process};
use serde_json::{Value, json};

use crate::own::{ask, bash, begin, only_session, question, read, request, said, say, with_ada};
use crate::real::{allow_without_asking, gated_call, session_of, states_of};

const KILLS: usize = 50;

#[test]
fn a_request_and_a_turn_outlast_a_kill_a_restart_and_replaced_programs() {
    let (mut world, _model) = with_ada();
    world.run(&["bullpen", "stop"]);
    world.install(&world.program(""), "bin");
    world.set("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display()));
    let reply = begin(&world, "ada", json!([gated_call(&world), {"text": "Finished"}]));
    let id = request(&world, json!({"summary": "Bash: sh gate.sh"}));
    let (before, inbox) = (only_session(&world), world.json(&["inbox"]));

    world.kill_daemon();
    assert_eq!(world.json(&["inbox"]), inbox);
    assert!(world.refused(&["bullpen", "stop"]).contains("Ada is at work"));
    world.install(&world.program(""), "bin");
    world.run(&["bullpen", "restart"]);
    world.run(&["bullpen", "allow", &id]);
    read(&world, "project/begun");

    // The turn ends with no daemon to see it.
    kill_process(world.daemon_pid(), Signal::TERM).unwrap();
    until("the daemon to go", || world.named("bullpend"), Vec::is_empty);
    world.write("project/go", "");
    world.expect_session(json!({"state": "idle"}));
    reply.expect("Finished");
    assert_eq!(only_session(&world), before);
}

/// Three conversations go on at once, one of them in a terminal, while a fourth thread answers.
#[test]
fn fifty_kills_at_random_moments_lose_and_double_nothing() {
    let (world, _model) = with_ada();
    world.write(".config/bullpen/agents.yaml", "agents: [{id: bo, cwd: ~/project}]");
    world.run(&["bullpen", "hooks", "install"]);
    let terminal = Claude::start(&world);
    let in_terminal = session_of(&world, &terminal);
    let own = ["ada", "bo"].map(|agent| {
        world.run(&["bullpen", "agent", "reset", agent]);
        say(&world, agent, "Ready");
        world.json(&["agent", "status", agent])["session"].as_str().unwrap().to_owned()
    });
    let (sessions, processes) = ([&own[0], &own[1], &in_terminal], world.named("claude"));

    let (killed, talked) = (AtomicBool::new(false), AtomicBool::new(false));
    let rounds = scope(|threads| {
        let talkers = sessions.map(|session| threads.spawn(|| talk_until(&world, session, &killed)));
        threads.spawn(|| {
            while !talked.load(SeqCst) {
                answer_what_waits(&world, &terminal, &in_terminal);
            }
        });
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..KILLS {
            let daemons = until("a daemon", || world.named("bullpend"), |daemons| !daemons.is_empty());
            sleep(Duration::from_millis(random.u64(0..900)));
            daemons.into_iter().for_each(|daemon| _ = kill_process(daemon, Signal::KILL));
        }
        killed.store(true, SeqCst);
        let rounds = talkers.map(|talker| talker.join());
        talked.store(true, SeqCst);
        rounds.map(Result::unwrap)
    });

    for (session, rounds) in sessions.into_iter().zip(rounds) {
        let numbers: Vec<String> = (0..rounds).map(|round| round.to_string()).collect();
        assert!(rounds > 1, "only {rounds} rounds");
        assert_eq!(read(&world, &format!("project/{session}")).lines().collect::<Vec<_>>(), numbers);
        let skipped = usize::from(*session != in_terminal);
        assert_eq!(
            said(&world, session, "user")[skipped..],
            numbers.iter().map(|round| script(session, round)).collect::<Vec<_>>()
        );
        assert_eq!(
            said(&world, session, "assistant")[skipped..],
            numbers.iter().map(|round| reply(round)).collect::<Vec<_>>()
        );
        if *session != in_terminal {
            let decisions = world.json(&["decisions", session, "-n", "10000"]);
            assert_eq!(column(&decisions, "outcome"), ["answered", "allowed"].repeat(rounds));
        }
    }
    assert_eq!((world.json(&["inbox"]), world.json(&["outbox"])), (json!([]), json!([])));
    assert!(processes.iter().all(|pid| world.processes().contains(pid)));
}

fn reply(round: &str) -> String {
    format!("Round {round} is over")
}

fn script(session: &str, round: &str) -> String {
    let asking = json!({"tool": "AskUserQuestion", "input": {"questions": [question("Which?", false)]}});
    Claude::script(
        &json!([bash(&format!("echo {round} >> {session}")), asking, {"text": reply(round), "pause": 30}]),
    )
}

fn talk_until(world: &World, session: &str, done: &AtomicBool) -> usize {
    let rounds = (0..).map(|round: usize| round.to_string()).take_while(|_| !done.load(SeqCst));
    rounds
        .map(|round| {
            assert_eq!(
                world.run(&["bullpen", "send", session, &script(session, &round), "--wait"]).trim(),
                reply(&round)
            )
        })
        .count()
}

/// Any of these commands may lose its daemon, and is then just tried again.
fn answer_what_waits(world: &World, terminal: &Claude, in_terminal: &str) {
    let list = |what| {
        serde_json::from_slice::<Vec<Value>>(&world.output(&["bullpen", what, "--json"], b"").stdout).ok()
    };
    let (Some(sessions), Some(requests)) = (list("sessions"), list("inbox")) else { return };
    for request in &requests {
        let words: &[&str] = if request["kind"] == "question" {
            &["answer", id_of(request), "Red"]
        } else {
            &["allow", id_of(request)]
        };
        world.output(&[&["bullpen"], words].concat(), b"");
    }
    // A prompt that came while there was no daemon is only in its terminal.
    let waits = sessions.iter().any(|session| session["id"] == in_terminal && session["state"] == "waiting");
    if waits && requests.iter().all(|request| request["session"] != in_terminal) {
        terminal.press("\r");
    }
    sleep(Duration::from_millis(100));
}

#[test]
fn stopping_leaves_no_process_however_it_has_hidden() {
    let (world, _model) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    world.write("project/hide.sh", "trap '' TERM HUP; (setsid sleep 1000 >/dev/null 2>&1 &); sleep 1000");
    let before = world.processes();
    let turn = begin(&world, "ada", json!([bash("sh hide.sh")]));
    until("both to run", || world.named("sleep"), |sleepers| sleepers.len() == 2);
    world.run(&["bullpen", "agent", "stop", "ada"]);
    assert_eq!(["sleep", "sh", "claude"].map(|name| world.named(name)).concat(), []);
    turn.expect("interrupted");
    until("the keeper and the sender to go", || world.processes(), |now| *now == before);
    assert_eq!(fs::read_dir(world.path(".local/state/bullpen/keepers")).unwrap().count(), 0);
    assert_fits(&world.json(&["agent", "list"]), json!([{"state": "idle", "session": null}]));

    // With its daemon killed, it is still `stop` that ends it.
    world.run(&["bullpen", "send", "ada", &Claude::script(&json!([{"hang": true}]))]);
    world.kill_daemon();
    world.run(&["bullpen", "stop", "--force"]);
    assert_eq!(world.named("claude"), []);
}

#[test]
fn a_daemon_that_an_agent_started_is_not_ended_with_that_agent() {
    let (world, _model) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    ask(&world, "ada", json!([bash("bullpen restart")]));
    let daemon = world.daemon_pid();
    world.run(&["bullpen", "agent", "stop", "ada"]);
    assert_eq!((world.daemon_pid(), world.named("claude")), (daemon, Vec::new()));
}

#[test]
fn an_idle_process_closes_unless_it_has_work_and_resumes_as_it_was() {
    let (world, model) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    world.run(&["bullpen", "agent", "model", "ada", "haiku"]);
    let mut background = gated_call(&world);
    background["input"]["run_in_background"] = true.into();
    ask(&world, "ada", json!([background, {"text": "Started"}, {"text": "Seen to its end"}]));
    let (session, _) = only_session(&world);

    // Another agent that closes shows that the time has come, and passed.
    world.write(".config/bullpen/agents.yaml", "agents: [{id: bo, cwd: ~/project}]");
    say(&world, "bo", "Brief");
    world.write(".config/bullpen/config.yaml", "idle_minutes: 0.03");
    world.expect(&["sessions"], json!([{"id": session}]));
    world.write("project/go", "");
    world.expect(&["sessions"], json!([]));
    assert_eq!(said(&world, &session, "assistant"), ["Started", "Seen to its end"]);

    say(&world, "ada", "Back");
    assert_eq!(said(&world, &session, "assistant").len(), 3);
    assert_eq!(model.last_request()["model"], "claude-haiku-5-5");
    assert!(!states_of(&world, &session).contains(&"error".to_owned()));
}

#[test]
fn a_killed_keeper_takes_its_child_along() {
    let (world, _model) = with_ada();
    say(&world, "ada", "Before");
    let (session, pid) = only_session(&world);
    kill_process(world.named("bullpen-keeper")[0], Signal::KILL).unwrap();
    until("the child to go", || world.processes(), |running| !running.contains(&pid));
    say(&world, "ada", "After");
    assert_eq!(said(&world, &session, "assistant"), ["Before", "After"]);
}
