//! Desktop notifications, shown by a real dunst.

use bullpen_tests::{Claude, Desktop, Model, Notification, until};
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::own::{ask, bash, begin, prompt_hook, request, say};

#[test]
fn each_wait_gets_one_and_its_text_stays_text() {
    let desktop = Desktop::default();
    let (mut api, mut web) = (desktop.world.actor("/code/api"), desktop.world.actor("/code/web"));
    desktop.world.daemon_pid();
    api.ask("Bash", json!({"command": "echo '<b>' && ls"})).unwrap();
    desktop.expect_displayed(1);
    web.ask("AskUserQuestion", json!({"questions": [{"question": "Red?"}]})).unwrap();
    desktop.expect_displayed(2);

    api.title("A new title is no new wait").unwrap();
    web.crash().unwrap();
    desktop.expect_displayed(1);
    api.allow().unwrap();
    desktop.expect_displayed(0);
    let sent = |summary: &str, body: &str| Notification {
        summary: summary.into(),
        body: body.into(),
        replaces_another: false,
        buttons: Vec::new(),
    };
    assert_eq!(
        desktop.notifications(),
        [
            sent("api needs permission", "Bash: echo '&lt;b&gt;' &amp;&amp; ls"),
            sent("web has a question", "Red?")
        ]
    );
}

#[test]
fn better_detail_rewrites_it_in_place() {
    let desktop = Desktop::default();
    let mut actor = desktop.world.actor("/code/api");
    actor.ask("Bash", json!({})).unwrap();
    desktop.world.daemon_pid();
    desktop.expect_displayed(1);
    desktop.world.record(&mut prompt_hook(&desktop.world, &actor.id, "ls"));
    let sent = until("the rewrite", || desktop.notifications(), |sent| sent.len() == 2);
    assert!(sent[1].replaces_another && sent[1].body == "Bash: ls");
    desktop.expect_displayed(1);
}

#[test]
fn a_new_daemon_takes_them_over_and_a_stopped_one_withdraws_them() {
    let desktop = Desktop::default();
    let world = &desktop.world;
    let mut actors = ["a", "b"].map(|name| world.actor(&format!("/code/{name}")));
    actors.iter_mut().for_each(|actor| actor.ask("Bash", json!({})).unwrap());
    world.daemon_pid();
    desktop.expect_displayed(2);
    let history = rusqlite::Connection::open(world.path(".local/state/bullpen/user.db")).unwrap();
    let remembered =
        || history.query_row("SELECT count(*) FROM notifications", [], |row| row.get::<_, u32>(0)).unwrap();
    until("both to be on record", remembered, |count| *count == 2);

    world.kill_daemon();
    actors[0].allow().unwrap();
    world.daemon_pid();
    desktop.expect_displayed(1);
    let mut newcomer = world.actor("/code/c");
    newcomer.ask("Bash", json!({})).unwrap();
    let sent = until("b's again, and c's", || desktop.notifications(), |sent| sent.len() == 4);
    assert!(sent[2..].iter().all(|one| one.replaces_another == one.summary.starts_with("b ")), "{sent:?}");
    desktop.expect_displayed(2);

    world.run(&["bullpen", "stop"]);
    desktop.expect_displayed(0);
}

#[test]
fn clicking_one_opens_the_window_on_that_session() {
    let desktop = Desktop::still();
    let (_other, mut actor) = (desktop.world.actor("/code/web"), desktop.world.actor("/code/api"));
    actor.ask("Bash", json!({})).unwrap();
    desktop.world.daemon_pid();
    desktop.expect_displayed(1);
    desktop.world.run(&["dunstctl", "action", "0"]);
    desktop.expect_widget("label: Message api");
}

#[test]
fn allow_is_offered_only_for_a_request_that_is_shown_whole() {
    let mut desktop = Desktop::default();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let long = format!("touch b # {}", "and so on ".repeat(20));
    let edit = json!({"tool": "Write", "input": {"file_path": world.path("project/c"), "content": "x"}});
    let reply = begin(world, "ada", json!([bash("touch a"), bash(&long), edit, {"text": "Over"}]));
    for (count, buttons, pressed) in
        [(1, &["Allow", "Deny"][..], "Allow"), (2, &["Deny"], "Deny"), (3, &["Deny"], "Deny")]
    {
        let sent = until("the next one", || desktop.notifications(), |sent| sent.len() == count);
        assert_eq!(sent[count - 1].buttons, buttons);
        desktop.expect_displayed(1);
        desktop.press_on_notification(pressed);
    }
    reply.expect("Over");
    assert_eq!(["a", "b", "c"].map(|name| world.path("project").join(name).exists()), [true, false, false]);
    assert_eq!(bullpen_tests::column(&world.json(&["decisions"]), "source"), ["notification"; 3]);
}

#[test]
fn its_buttons_work_after_the_daemon_was_killed_and_show_where_a_line_ends() {
    let mut desktop = Desktop::default();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let reply = begin(world, "ada", json!([bash("echo making\nmkfifo a"), {"text": "Over"}]));
    let sent = until(
        "the first",
        || desktop.notifications(),
        |sent| sent.last().is_some_and(|one| one.buttons.len() == 2),
    );
    assert!(sent.last().unwrap().body.starts_with("Bash: echo making ⏎"), "{sent:?}");
    world.kill_daemon();
    world.daemon_pid();
    until(
        "its like",
        || desktop.notifications(),
        |all| all.len() > sent.len() && all.last().unwrap().buttons.len() == 2,
    );
    until(
        "the press to count",
        || (desktop.press_on_notification("Allow"), world.json(&["inbox"])).1,
        |inbox| *inbox == json!([]),
    );
    reply.expect("Over");
    assert!(world.path("project/a").exists());
}

#[test]
fn errors_and_long_turns_have_switches_and_what_is_in_sight_has_none() {
    let mut desktop = Desktop::still();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let expect_last = |count: usize, summary: &str| {
        let sent = until(
            summary,
            || desktop.notifications(),
            |sent| sent.last().is_some_and(|last| last.summary.starts_with(summary)),
        );
        assert_eq!(sent.len(), count, "{sent:?}");
    };
    let fail =
        || world.refused(&["bullpen", "send", "ada", &Claude::script(&json!([{"status": 400}])), "--wait"]);
    // Another session's wait comes out after whatever was due before it, and so shows that nothing was.
    let mut other = world.actor("/code/other");
    let mut expect_none_before = |count: usize| {
        other.ask("Bash", json!({})).unwrap();
        until("its notification", || desktop.notifications(), |sent| sent.len() >= count);
        expect_last(count, "other needs");
        other.allow().unwrap();
    };

    say(world, "ada", "Quick");
    expect_none_before(1);
    fail();
    expect_last(2, "Ada has stopped with an error");
    world.write(".config/bullpen/config.yaml", "long_turn_minutes: 0.005");
    let slow = || ask(world, "ada", json!([{"text": "One at a time", "pause": 100}]));
    slow();
    expect_last(3, "Ada has finished");

    for kind in ["errors", "finished"] {
        world.run(&["bullpen", "notifications", kind, "off"]);
    }
    slow();
    expect_none_before(4);
    fail();
    world.expect_session(json!({"state": "error"}));
    expect_none_before(5);

    // This one goes once the daemon has heard that the conversation is in sight.
    world.run(&["bullpen", "notifications", "errors", "on"]);
    fail();
    expect_last(6, "Ada has stopped with an error");
    desktop.expect_displayed(1);
    desktop.open_office();
    desktop.click("list item: Ada");
    desktop.expect_displayed(0);
    begin(world, "ada", json!([bash("touch a")]));
    request(world, json!({}));
    desktop.expect_widget("button: Allow");
    expect_none_before(7);

    desktop.xdotool("key ctrl+comma");
    desktop.expect_active("Preferences");
    desktop.click("label: Waiting for You");
    world.expect(&["notifications"], json!({"waits": false, "errors": true, "finished": false}));
}

#[test]
fn a_server_or_a_bus_that_comes_back_gets_what_still_waits() {
    let desktop = Desktop::default();
    let world = &desktop.world;
    let end = |program: &str| {
        world.named(program).into_iter().for_each(|pid| _ = kill_process(pid, Signal::TERM));
        until(&format!("{program} to go"), || world.named(program), Vec::is_empty);
    };
    let (mut api, mut web) = (world.actor("/code/api"), world.actor("/code/web"));
    world.daemon_pid();
    api.ask("Bash", json!({"command": "ls"})).unwrap();
    desktop.expect_displayed(1);
    end("dunst");
    web.ask("Bash", json!({"command": "ls"})).unwrap();
    until("a failure", || world.daemon_log(), |log| log.contains("cannot show a notification"));
    desktop.start_dunst();
    desktop.expect_displayed(2);

    ["dunst", "dbus-daemon"].into_iter().for_each(end);
    api.allow().unwrap();
    world.start_bus();
    desktop.start_dunst();
    desktop.expect_displayed(1);
}

#[test]
fn a_warning_that_does_not_fit_leaves_no_allow() {
    let mut desktop = Desktop::default();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    begin(world, "ada", json!([crate::requests::write_through_link(world)]));
    let has_buttons = |sent: &Vec<Notification>| sent.last().is_some_and(|last| !last.buttons.is_empty());
    let last = until("the notification", || desktop.notifications(), has_buttons).pop().unwrap();
    assert!(last.body.contains(".bashrc") && last.buttons == ["Deny"], "{last:?}");
}

#[test]
fn a_finished_turn_shows_the_first_lines_of_its_reply_unless_privacy_is_on() {
    let desktop = Desktop::default();
    let world = &desktop.world;
    world.write(".config/bullpen/config.yaml", "long_turn_minutes: 0.0001\n");
    let mut actor = world.actor("/code/api");
    for (count, privacy) in [(1, "off"), (2, "on")] {
        world.run(&["bullpen", "privacy", privacy]);
        actor.prompt("Release it").unwrap();
        world.expect_session(json!({"state": "thinking"}));
        desktop.expect_displayed(0);
        actor.say("## Ready\n\nOne.\nTwo.\nThree.").unwrap();
        actor.finish_turn().unwrap();
        desktop.expect_displayed(1);
        let shown =
            until("the notification", || desktop.notifications(), |sent| sent.len() >= count).pop().unwrap();
        assert_eq!(shown.body == "Ready\nOne.\nTwo.", privacy == "off", "{shown:?}");
        assert_eq!(shown.body.contains("Ready"), privacy == "off", "{shown:?}");
        actor.prompt("Thanks").unwrap();
        desktop.expect_displayed(0);
    }
}
