//! A clock that jumps, and a machine that sleeps. libfaketime moves the time of day for every program,
//! Claude Code too, and leaves the monotonic clock alone, as both of those do.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use bullpen_tests::{Mcp, Model, World};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::own::{bash, begin, read, request, say};
use crate::real::{self, delegation, gated_call, session_of};
use crate::sess::Sess;

/// libfaketime keeps two files in /dev/shm for each process, and leaves them when that is killed. They would fail
/// a later `faketime` that got the same pid.
struct Leftovers(SystemTime);

impl Drop for Leftovers {
    fn drop(&mut self) {
        for entry in fs::read_dir("/dev/shm").unwrap().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let pid = name.strip_prefix("faketime_shm_").or(name.strip_prefix("sem.faketime_sem_"));
            let is_new = entry.metadata().and_then(|file| file.modified()).is_ok_and(|made| made >= self.0);
            if is_new && pid.is_some_and(|pid| !Path::new("/proc").join(pid).exists()) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// Bound in this order, the world ends first.
fn with_own_clock() -> (Leftovers, World) {
    let leftovers = Leftovers(SystemTime::now());
    let mut world = World::default();
    let library = world.run(&["faketime", "-m", "now", "printenv", "LD_PRELOAD"]);
    set_clock(&world, "+0");
    world.set("LD_PRELOAD", library.trim());
    world.set("FAKETIME_TIMESTAMP_FILE", world.path("clock"));
    for switch in ["FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"] {
        world.set(switch, "1");
    }
    (leftovers, world)
}

fn set_clock(world: &World, offset: &str) {
    world.write("next-clock", offset);
    fs::rename(world.path("next-clock"), world.path("clock")).unwrap();
}

#[test]
fn after_a_jump_either_way_calls_prompts_and_runs_still_show() {
    let (_leftovers, world) = with_own_clock();
    let claude = real::start(&world, true);
    let session = session_of(&world, &claude);
    real::talk(&world, &claude, "Before");
    for (offset, restarts) in [("-2h", false), ("+3d", false), ("+0", true)] {
        set_clock(&world, offset);
        restarts.then(|| world.kill_daemon());
        world.expect_session(json!({"id": session, "state": "idle"}));
        let mut call = delegation("general-purpose", "Wait", json!([gated_call(&world)]));
        call["input"]["run_in_background"] = false.into();
        claude.play(json!([bash("touch made"), call]));
        for summary in ["Bash: touch made", "Bash: sh gate.sh"] {
            world.run(&["bullpen", "allow", &request(&world, json!({"summary": summary}))]);
        }
        world.expect(&["runs", "--live"], json!([{"state": "working", "activity": "Bash: sh gate.sh"}]));
        world.write("project/go", "");
        world.expect_session(json!({"id": session, "state": "idle"}));
        fs::remove_file(world.path("project/go")).unwrap();
    }
}

#[test]
fn a_reply_is_heard_though_the_clock_went_back_in_mid_turn() {
    let (_leftovers, world) = with_own_clock();
    real::allow_without_asking(&world, &["Bash"]);
    let claude = real::start(&world, true);
    let reply = begin(&world, &session_of(&world, &claude), json!([gated_call(&world), {"text": "Through"}]));
    read(&world, "project/begun");
    set_clock(&world, "-1h");
    world.write("project/go", "");
    reply.expect("Through");
}

#[test]
fn after_a_nights_sleep_all_goes_on_and_what_was_due_has_expired() {
    let (_leftovers, mut world) = with_own_clock();
    let _model = Model::for_agents(&mut world);
    world.run(&["bullpen", "agent", "add", "Ada", "../tmp"]);
    let claude = real::start(&world, true);
    claude.play(json!([bash("touch made"), {"text": "Awake"}]));
    let asked = request(&world, json!({"summary": "Bash: touch made"}));
    say(&world, "ada", "Good night");
    let terminal = Sess::recorder(&world, "typed", "");
    let [mut first, mut second] = ["first", "second"].map(|name| Mcp::named(&world, name));
    first.ok("lease", json!({"paths": ["/code"]}));
    second.refused("lease", json!({"paths": ["/code"]}), "first");
    let in_container = json!({"session_id": "boxed", "cwd": "/box"});
    let hook = |event: &str| {
        world.run(&[
            "curl",
            "--fail",
            "--silent",
            "--unix-socket",
            "../run/bullpen/http.sock",
            "--data",
            &in_container.to_string(),
            &format!("http://localhost/hooks/{event}"),
        ])
    };
    hook("SessionStart");

    let everything = world.processes();
    everything.iter().for_each(|pid| _ = kill_process(*pid, Signal::STOP));
    set_clock(&world, "+9h");
    everything.iter().for_each(|pid| _ = kill_process(*pid, Signal::CONT));

    world.run(&["bullpen", "allow", &asked]);
    claude.expect("● Awake");
    world.expect_session(json!({"id": "boxed", "state": "ended"}));
    hook("UserPromptSubmit");
    world.expect_session(json!({"id": "boxed", "state": "thinking"}));
    terminal.text("still here");
    terminal.expect_recorded("still here");
    second.ok("lease", json!({"paths": ["/code"]}));
    say(&world, "ada", "Good morning");
}
