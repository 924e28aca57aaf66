//! The ground goes from under the daemon: its disk, its files, its bus.

use std::fs;

use bullpen_dbus::BUS_NAME;
use bullpen_tests::{Mcp, Model, World, column, eventually, until};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::own::{bash, begin, request, say, with_ada};
use crate::sess::Sess;

const STATE: &str = ".local/state/bullpen";
const USER_DATABASES: [&str; 2] = ["user", "usage"];

/// Puts the state folder on a small disk, which `bullpen` sees, and any command after `on-disk`.
fn give_own_disk(world: &mut World) {
    fs::create_dir_all(world.path(STATE)).unwrap();
    let mount = format!("mount -t tmpfs -o size=16m disk ~/{STATE} && echo mounted && exec sleep infinity");
    let holder =
        world.record(world.command("unshare").args(["--map-root-user", "--mount", "sh", "-c", &mount]));
    holder.expect("mounted");
    let enter = format!("nsenter --target {} --user --mount --preserve-credentials", holder.pid);
    world.write_program("bin/on-disk", &format!("#!/bin/sh\nexec {enter} env --chdir \"$PWD\" \"$@\"\n"));
    world.write_program(
        "bin/bullpen",
        &format!("#!/bin/sh\nexec on-disk {} \"$@\"\n", world.program("bullpen").display()),
    );
    world.set("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display()));
}

fn is_about_room(message: &str) -> bool {
    message.contains("disk is full") || message.contains("No space left")
}

fn on_disk(world: &World, script: &str) {
    world.run(&["on-disk", "sh", "-c", &format!("cd ~/{STATE} && {script}")]);
}

#[test]
fn a_full_disk_refuses_what_it_cannot_keep_and_holds_up_the_rest_until_there_is_room() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    give_own_disk(&mut world);
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let reply = begin(&world, "ada", json!([bash("touch made"), {"text": "Made"}]));
    let asked = request(&world, json!({"summary": "Bash: touch made"}));
    let terminal = Sess::start(&world, "counter", "echo ready; read line; seq 100000; cat");
    terminal.wait("ready");
    let mut bob = Mcp::named(&world, "bob");

    on_disk(&world, "! cat /dev/zero >filler");
    terminal.key("enter");
    let mut actor = world.actor("/code/api");
    actor.ask("Bash", json!({"command": "ls"})).unwrap();
    world.expect_among(&["sessions"], json!({"id": actor.id, "state": "waiting"}));
    for words in [
        &["agent", "add", "Bo", ".."][..],
        &["hive", "send", "bob", "Lost"],
        &["send", "ada", "Lost"],
        &["allow", &asked],
        &["sess", "start", "--sess=other", "--cmd=cat"],
    ] {
        let refusal = world.refused(&[&["bullpen"], words].concat());
        assert!(is_about_room(&refusal), "{words:?}: {refusal}");
    }
    assert!(!world.path("project/made").exists());
    actor.finish_turn().unwrap();
    world.expect_among(&["sessions"], json!({"id": actor.id, "state": "idle"}));

    // The next daemon starts only if the waiting terminal does not take the room that the last one leaves.
    world.kill_daemon();
    let start = world.output(&["bullpen", "start"], b"");
    assert!(start.status.success() || is_about_room(&String::from_utf8_lossy(&start.stderr)), "{start:?}");

    on_disk(&world, "rm filler");
    world.run(&["bullpen", "allow", &asked]);
    reply.expect("Made");
    terminal.wait("100000");
    world.run(&["bullpen", "hive", "send", "bob", "Kept"]);
    assert_eq!(column(&bob.mail(1), "content"), ["Kept"]);
    assert_eq!(column(&world.json(&["agent", "list"]), "name"), ["Ada"]);
    let counted = world.json(&["usage", "--by=session"])["rows"].take();
    assert!(counted.as_array().unwrap().iter().any(|row| row["output"] == actor.used.output), "{counted}");
}

#[test]
fn a_read_only_state_folder_is_named_and_hooks_stay_silent() {
    let mut world = World::default();
    give_own_disk(&mut world);
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    world.run(&["bullpen", "stop"]);
    on_disk(&world, "mount -o remount,ro $PWD");
    for command in ["sessions", "start"] {
        let refusal = world.refused(&["bullpen", command]);
        assert!(refusal.contains(STATE) && refusal.contains("Read-only"), "{refusal}");
    }
    world.hook("SessionStart", &json!({"session_id": "one"}));
    on_disk(&world, "mount -o remount,rw $PWD");
    assert_eq!(column(&world.json(&["agent", "list"]), "name"), ["Ada"]);
}

#[test]
fn a_daemon_whose_state_folder_goes_ends_with_its_children_and_the_next_starts_afresh() {
    for removal in ["rm -r bullpen", "mv bullpen aside"] {
        let (world, _model) = with_ada();
        say(&world, "ada", "Here");
        Sess::recorder(&world, "typed", "");
        let (actor, first) = (world.actor("/code/api"), world.daemon_pid());
        world.run(&["sh", "-c", &format!("cd ~/.local/state && {removal}")]);
        let ours = || ["bullpend", "bullpen-keeper", "claude", "cat"].map(|name| world.named(name)).concat();
        until("the daemon and its children to end", ours, Vec::is_empty);

        world.run(&["bullpen", "agent", "add", "Bo", "."]);
        assert_ne!(world.daemon_pid(), first);
        world.kill_daemon();
        assert_eq!(column(&world.json(&["agent", "list"]), "name"), ["Bo"]);
        world.expect_session(json!({"id": actor.id, "state": "idle"}));
    }
}

/// As at a logout.
#[test]
fn a_daemon_whose_sockets_are_deleted_makes_way_for_one_that_adopts_its_children() {
    let world = World::default();
    let terminal = Sess::recorder(&world, "typed", "");
    fs::remove_dir_all(world.path("run/bullpen")).unwrap();
    terminal.text("still here");
    terminal.expect_recorded("still here");
    assert!(world.daemon_log().contains("bus.sock was deleted or moved"));
}

fn with_stored_agent() -> World {
    let world = World::default();
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    world.run(&["bullpen", "stop"]);
    world
}

#[test]
fn a_database_that_is_damaged_or_from_a_later_version_is_named_and_left_as_it_is() {
    let world = with_stored_agent();
    for name in USER_DATABASES {
        let path = world.path(&format!("{STATE}/{name}.db"));
        let whole = fs::read(&path).unwrap();
        let (mut later, mut overwritten) = (whole.clone(), whole.clone());
        later[60..64].copy_from_slice(&999u32.to_be_bytes());
        overwritten[..4096].fill(b'x');
        for (bytes, cause) in
            [(later, "a later Bullpen"), (overwritten, "damaged"), (whole[..5000].to_vec(), "damaged")]
        {
            fs::write(&path, &bytes).unwrap();
            let refusal = world.refused(&["bullpen", "usage"]);
            assert!(refusal.contains(&format!("{name}.db")) && refusal.contains(cause), "{refusal}");
            world.run(&["bullpen", "stop"]);
            assert!(fs::read(&path).unwrap() == bytes, "{name}.db was changed");
        }
        fs::write(&path, whole).unwrap();
    }
    assert_eq!(column(&world.json(&["agent", "list"]), "name"), ["Ada"]);
}

#[test]
fn damage_in_the_depths_of_a_database_is_named_too() {
    let world = with_stored_agent();
    for name in USER_DATABASES {
        let path = world.path(&format!("{STATE}/{name}.db"));
        let whole = fs::read(&path).unwrap();
        let mut damaged = whole.clone();
        damaged[4096..].fill(b'x');
        fs::write(&path, &damaged).unwrap();
        let told = String::from_utf8(world.output(&["bullpen", "doctor"], b"").stdout).unwrap();
        assert!(told.contains(&format!("{name}.db")) && told.contains("from a backup"), "{name}: {told}");
        world.run(&["bullpen", "stop"]);
        assert!(fs::read(&path).unwrap() == damaged, "{name}.db was changed");
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn of_daemons_that_race_to_start_one_serves_and_the_others_say_so() {
    let world = World::default();
    let racers = [(); 6].map(|()| world.record(&mut world.command("bullpend")));
    let losers = || racers.iter().filter(|racer| racer.text().contains("already running")).count();
    until("all but one to give up", losers, |count| *count == racers.len() - 1);
    let winner = racers.iter().find(|racer| !racer.text().contains("already running")).unwrap();
    assert_eq!(world.daemon_pid(), winner.pid);
}

#[test]
fn a_session_bus_that_comes_back_gets_the_objects_again() {
    let world = World::default();
    let (mut actor, daemon) = (world.actor("/code/api"), world.daemon_pid());
    kill_process(world.named("dbus-daemon")[0], Signal::TERM).unwrap();
    until("the bus to go", || world.named("dbus-daemon"), Vec::is_empty);
    actor.ask("Bash", json!({"command": "make"})).unwrap();
    world.expect_session(json!({"state": "waiting"}));

    world.start_bus();
    eventually("the daemon to be back on the bus", || {
        let output = world.output(&["busctl", "--user", "status", BUS_NAME], b"");
        if output.status.success() { Ok(()) } else { Err(format!("{output:?}")) }
    });
    assert!(world.bus_objects().contains("Bash: make"));
    assert_eq!(world.daemon_pid(), daemon);
}
