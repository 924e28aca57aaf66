//! `notify_command`.

use std::fs;
use std::net::{TcpListener, TcpStream};

use bullpen_dbus::Options;
use bullpen_tests::{World, assert_fits, checkout, ntfy, runtime, until};
use serde_json::{Value, json};

use crate::own::{expect_queue, finished};

const CONFIG: &str = ".config/bullpen/config.yaml";
const TO_FILE: &str =
    "notify_command: [sh, -c, cat >> told]\nnotify_after_seconds: 0\nlong_turn_minutes: 0.00001\n";

#[track_caller]
fn expect_told(world: &World, wanted: Value) {
    let told = || {
        let text = fs::read_to_string(world.path("told")).unwrap_or_default();
        Value::from_iter(text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()))
    };
    let count = wanted.as_array().unwrap().len();
    assert_fits(&until("the command to run", told, |told| told.as_array().unwrap().len() >= count), wanted);
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "conda-forge has ntfy only for x86-64")]
fn the_manuals_example_reaches_a_real_ntfy_and_text_stays_text() {
    let world = World::default();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let _server = world.record(world.command(ntfy()).args(["serve", "--listen-http", &address]));
    until("ntfy", || TcpStream::connect(&address).is_ok(), |listens| *listens);
    let page = fs::read_to_string(checkout().join("docs/attention.md")).unwrap();
    let example = page
        .split("```")
        .find_map(|block| block.strip_prefix("yaml\n").filter(|yaml| yaml.contains("ntfy.sh")));
    world.write(
        CONFIG,
        example.unwrap().replace("https://ntfy.sh", &format!("http://{address}"))
            + "notify_after_seconds: 0\n",
    );
    world.daemon_pid();

    let mut actor = world.actor("/code/api");
    let command = r#"echo "{{.title}}" '$(id)' <春>"#;
    actor.ask("Bash", json!({"command": command})).unwrap();
    let poll =
        || world.run(&["curl", "--silent", &format!("http://{address}/your-secret-topic/json?poll=1")]);
    let pushed: Value = serde_json::from_str(&until("the push", poll, |text| !text.is_empty())).unwrap();
    assert_fits(&pushed, json!({"title": "api needs permission", "message": format!("Bash: {command}")}));
}

#[test]
fn each_notification_comes_once_and_privacy_keeps_the_words_out() {
    let world = World::default();
    world.write(CONFIG, TO_FILE);
    world.daemon_pid();
    let done = finished(&world, "/code/api", "It builds.\n\nShip it?");
    let first = json!({"kind": "done", "name": "api", "session": done.id, "body": "It builds.\nShip it?"});
    expect_told(&world, json!([first]));
    world.run(&["bullpen", "privacy", "on"]);
    world.run(&["bullpen", "restart"]);
    let mut failed = world.actor("/code/web");
    failed.fail("Secret words").unwrap();
    let second = json!({"kind": "error", "title": "web has stopped with an error", "folder": null});
    expect_told(&world, json!([first, second]));
    assert!(!fs::read_to_string(world.path("told")).unwrap().contains("Secret"));
}

#[test]
fn it_waits_until_the_user_has_left_and_skips_what_was_answered_meanwhile() {
    let world = World::default();
    world.write(CONFIG, TO_FILE);
    world.daemon_pid();
    let runtime = runtime();
    let window = runtime.block_on(world.client());
    runtime.block_on(window.attend(Options::default().with("present", true))).unwrap();
    let [mut answered, mut left] = ["answered", "left"].map(|name| world.actor(&format!("/code/{name}")));
    answered.ask("Bash", json!({"command": "ls"})).unwrap();
    expect_queue(&world, json!([{"name": "answered"}]));
    std::thread::sleep(std::time::Duration::from_secs(1));
    answered.allow().unwrap();
    left.ask("Bash", json!({"command": "ls"})).unwrap();
    expect_queue(&world, json!([{"name": "left"}]));
    runtime.block_on(window.0.close()).unwrap();
    expect_told(&world, json!([{"kind": "request", "name": "left"}]));
}

#[test]
fn a_command_that_hangs_is_ended_and_a_mistake_is_named() {
    let world = World::default();
    world.write(
        CONFIG,
        "notify_command: [sleep, 600]\nnotify_after_seconds: 0\nnotify_timeout_seconds: 0.2\n",
    );
    world.daemon_pid();
    let mut actor = world.actor("/code/api");
    actor.ask("Bash", json!({})).unwrap();
    until(
        "the time-out",
        || world.daemon_log(),
        |log| log.contains("notify_command failed: sleep: it was ended"),
    );
    until("its end", || world.named("sleep"), Vec::is_empty);
    for (text, cause) in [
        ("notify_command: curl -d @- ntfy.sh/topic", "a list of a program and its arguments"),
        ("notify_when: sometimes", "away"),
        ("daily_budget: 5 euros", "a number of US dollars"),
    ] {
        world.write(CONFIG, text);
        until(
            "the problem",
            || world.json(&["status"])["problems"].to_string(),
            |problems| problems.contains(cause),
        );
    }
}
