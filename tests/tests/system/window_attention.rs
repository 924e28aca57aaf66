//! Who needs the user, in the window.

use bullpen_tests::{Desktop, Model};
use jiff::{Timestamp, ToSpan};
use serde_json::json;

use crate::own::{ask, bash, begin, expect_queue, finished, say, send};
use crate::quotas::{refused_until, reply_with_limits};
use crate::window_chat::answer;

const BLUE: u32 = 0x1C71D8;

#[test]
fn among_sixty_those_who_need_the_user_come_first_and_one_key_goes_through_them() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    world.daemon_pid();
    let mut crowd = Vec::from_iter((0..56).map(|number| world.actor(&format!("/code/app{number:02}"))));
    for actor in crowd.iter_mut().step_by(2) {
        actor.prompt("Build it").unwrap();
        actor.call("Bash", json!({"command": "npm test"})).unwrap();
    }
    let replies = [
        ("shop", "The basket is rebuilt.\nShall I tag this 2.0 or 1.9?"),
        ("docs", "Both pages are rewritten."),
        ("billing", "The webhooks are signed."),
        ("login", "It was a typo."),
    ];
    let _done = replies.map(|(name, reply)| finished(world, &format!("/code/{name}"), reply));
    crowd[7].ask("Bash", json!({"command": "rm -rf build"})).unwrap();
    crowd[41].ask("AskUserQuestion", json!({"questions": [{"question": "Red or green?"}]})).unwrap();
    crowd[23].fail("API Error: 529 Overloaded").unwrap();
    expect_queue(world, json!([{}, {}, {}, {}, {}, {}, {}]));

    let _window = desktop.open_office();
    for count in ["2 waiting", "1 failed", "4 done"] {
        desktop.expect_widget(&format!("button: {count}"));
    }
    desktop.expect_widget("list item: shop, done Shall I tag this 2.0 or 1.9?, Needs You");
    desktop.expect_settled("attention-crowd", |picture| {
        picture.is_furnished() && picture.find(BLUE).len() > 1000
    });
    desktop.xdotool("key ctrl+i");
    desktop.expect_widget("label: The basket is rebuilt.");
    desktop.expect_picture("attention-inbox", |_| true);
    assert_eq!(world.json(&["attention"]).as_array().unwrap().len(), 7);

    for name in ["app07", "app41", "app23", "shop", "docs", "billing", "login", "app07"] {
        desktop.xdotool("key ctrl+j");
        desktop.expect_widget(&format!("label: Message {name}"));
        if !name.starts_with("app") {
            world.expect_among(&["sessions"], json!({"name": name, "attention": null}));
        }
    }
    expect_queue(world, json!([{"kind": "request"}, {"kind": "request"}, {"kind": "error"}]));
    desktop.expect_no_widget("button: 4 done");
}

#[test]
fn an_error_is_retried_from_the_inbox_and_activity_has_a_row_for_each_prompt_and_end() {
    let mut desktop = Desktop::still();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    send(world, "ada", json!([{"status": 400, "mended": "mended", "text": "It works now"}]), &[]);
    let _window = desktop.open_office();
    desktop.click("tab: Inbox (1)");
    world.write("project/mended", "");
    desktop.click("button: Retry");
    desktop.expect_widget("label: It works now");
    desktop.click("button: Mark as Seen");
    desktop.expect_widget("label: Nobody Needs You");
    desktop.click("tab: Activity");
    for row in ["Ada finished", "Ada failed", "To Ada"] {
        desktop.expect_widget(&format!("label: {row}"));
    }
    desktop.expect_no_widget("label: Thinking");
    desktop.expect_picture("attention-activity", |_| true);
}

#[test]
fn one_card_restores_the_team() {
    let mut desktop = Desktop::still();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    say(world, "ada", "Hello");
    send(world, "ada", json!([{"hang": true}]), &[]);
    world.expect(&["recap"], json!([{"outcome": "working"}]));
    world.kill_daemon();
    for pid in [world.named("bullpen-keeper"), world.named("claude")].concat() {
        let _ = rustix::process::kill_process(pid, rustix::process::Signal::KILL);
    }
    let _window = desktop.open_office();
    desktop.expect_widget("button: 1 interrupted");
    desktop.expect_widget("label: 1 session was left open");
    desktop.expect_settled("attention-restore", |picture| picture.is_furnished());
    desktop.click("button: Restore");
    world.expect_session(json!({"state": "idle", "attention": "interrupted"}));
    desktop.expect_no_widget("button: Restore");
    desktop.click("button: 1 interrupted");
    desktop.expect_widget("label: Its turn was cut off at");
    desktop.expect_widget("button: Retry");
}

#[test]
fn limits_are_in_the_header_and_on_the_usage_page_and_one_that_is_hit_offers_to_continue() {
    let mut desktop = Desktop::still();
    let _model = Model::for_subscriber(&mut desktop.world);
    let world = &desktop.world;
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    world.run(&["bullpen", "agent", "budget", "ada", "5"]);
    ask(world, "ada", json!([reply_with_limits()]));
    let _window = desktop.open_office();
    desktop.click("button: Five-hour limit: 62% used");
    desktop.expect_widget("label: At the present pace it is reached");
    desktop.expect_widget("label: Budgets");
    desktop.expect_picture("attention-limits", |_| true);

    send(world, "ada", json!([refused_until(Timestamp::now() + 4.hours())]), &[]);
    desktop.click("button: 1 failed");
    desktop.click("button: Continue Then");
    desktop.expect_widget("label: It goes on");
    desktop.expect_picture("attention-limited", |_| true);
    world.expect(&["outbox"], json!([{"state": "queued", "after": true}]));
}

#[test]
fn always_offers_the_other_requests_that_it_covers() {
    let mut desktop = Desktop::still();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    world.run(&["git", "init", "--quiet"]);
    let turns = ["Ada", "Bo"].map(|name| {
        world.write(&format!("project/{name}/file"), "");
        world.run(&["bullpen", "agent", "add", name, name, "--trust"]);
        begin(world, name, json!([bash("npm test"), {"text": "Tested"}]))
    });
    world.expect(&["inbox"], json!([{}, {}]));
    let _window = desktop.open_office();
    desktop.click("list item: Ada");
    answer(&desktop, world, "button: Always");
    desktop.expect_widget("button: Allow These");
    desktop.expect_picture("attention-covered", |_| true);
    desktop.click("button: Allow These");
    turns.iter().for_each(|turn| turn.expect("Tested"));
}
