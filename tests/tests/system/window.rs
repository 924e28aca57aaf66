//! The window, read as a screen reader and an eye would. Its pictures are kept in
//! `target/screenshots`.

use std::fs;

use bullpen_tests::{Claude, Desktop, Picture, until};
use serde_json::json;

#[test]
fn a_real_session_is_in_the_team_list_and_raises_its_hand() {
    let desktop = Desktop::still();
    let window = desktop.open_office();
    desktop.expect_widget("label: Nobody Is In");
    let claude = Claude::start(&desktop.world);
    desktop.expect_widget("list item: project, idle");
    desktop.expect_no_widget("label: Nobody");
    let idle = desktop.expect_settled("idle", |picture| picture.amber().is_empty());

    claude.play(json!([{"tool": "Bash", "input": {"command": "touch made"}}]));
    desktop.expect_widget("list item: project, waiting");
    desktop.expect_widget("label: 1 waiting");
    // The tag is a widget, so the ring and the lamp are what show that GL has drawn.
    let amber_in_the_room = |picture: &Picture| {
        let amber = picture.amber();
        amber.len() > 2000 && amber.last().unwrap().1 - amber[0].1 > 120
    };
    let waiting = desktop.expect_picture("waiting", amber_in_the_room);
    assert!(waiting.difference(&idle) > 8000);

    claude.allow();
    desktop.expect_widget("list item: project, done");
    desktop.world.run(&["bullpen", "seen", "project"]);
    desktop.expect_picture("idle-again", |picture| {
        picture.amber().is_empty() && picture.difference(&idle) < 200
    });
    desktop.click("list item: project");
    desktop.expect_widget("label: Bash: touch made");
    claude.say("/clear");
    desktop.expect_no_widget("label: Bash: touch made");
    desktop.expect_widget("label: Idle for");
    claude.say("/exit");
    desktop.expect_widget("label: Ended");
    desktop.xdotool("key Escape");
    desktop.expect_widget("label: Nobody Is In");
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn the_mouse_and_the_keys_select_and_move_the_camera() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let (_other, mut actor) = (world.actor("/code/web"), world.actor("/code/<b>api&amp;"));
    actor.ask("Bash", json!({"command": "echo <i>"})).unwrap();
    world.run(&["bullpen", "open"]);
    desktop.expect_widget("label: <b>api&amp;");
    let home = desktop.expect_settled("home", |picture| !picture.amber().is_empty());
    let xdotool = |words: &str| desktop.xdotool(words);
    xdotool("key plus");
    desktop.expect_picture("zoomed-by-key", |picture| picture.difference(&home) > 100_000);
    xdotool("key Home");
    desktop.expect_picture("home-again", |picture| picture.is_like(&home));
    let selected = "label: Message <b>api&amp;";
    let expect_no_selection = || desktop.expect_no_widget(selected);

    // The lowest amber is the front of the ring that they sit in.
    let (x, y) = *home.amber().last().unwrap();
    xdotool(&format!("mousemove {x} {} click 1", y - 80));
    desktop.expect_widget(selected);
    xdotool("mousemove 60 150 click 1");
    expect_no_selection();
    xdotool("key ctrl+j");
    desktop.expect_widget(selected);
    xdotool("key Escape");
    expect_no_selection();

    // The window manager holds the pointer for a moment at each press, so drags go at a hand's pace.
    for (name, moves) in [
        ("turned", "mousedown 1 sleep 0.3 mousemove 460 150 sleep 0.3 mouseup 1"),
        ("panned", "mousedown 3 sleep 0.3 mousemove 200 200 sleep 0.3 mouseup 3"),
        ("zoomed", "click 4 click 4"),
    ] {
        xdotool(&format!("{moves} mousemove 60 150"));
        desktop.expect_picture(name, |picture| picture.difference(&home) > 100_000);
        xdotool("key Home");
        desktop.expect_picture("home-again", |picture| picture.is_like(&home));
    }
}

#[test]
fn it_comes_back_after_a_crash_but_respects_a_stop() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let mut actor = world.actor("/code/api");
    desktop.open_office();
    desktop.expect_widget("list item: api, idle");
    world.kill_daemon();
    actor.prompt("go").unwrap();
    desktop.expect_widget("list item: api, thinking");

    world.run(&["bullpen", "stop"]);
    desktop.expect_widget("label: The Bullpen daemon is stopped");
    desktop.expect_settled("stopped", |_| true);
    assert_eq!(world.run(&["bullpen", "stop"]), "The daemon is not running.\n");
    world.daemon_pid();
    desktop.expect_widget("list item: api, thinking");
}

#[test]
fn with_no_gl_the_team_list_takes_the_page() {
    let mut desktop = Desktop::still();
    desktop.world.set("GDK_DEBUG", "gl-disable");
    desktop.world.set("GDK_DISABLE", "gl");
    let _actor = desktop.world.actor("/code/api");
    desktop.open_office();
    desktop.expect_widget("label: The 3D office needs OpenGL");
    desktop.expect_widget("list item: api, idle");
    desktop.expect_picture("no-gl", |picture| !picture.is_furnished());
}

#[test]
fn it_draws_with_gl_es_and_in_the_dark_style() {
    let mut desktop = Desktop::still();
    desktop.world.set("GDK_DEBUG", "gl-egl,gl-gles");
    desktop.world.set("ADW_DEBUG_COLOR_SCHEME", "prefer-dark");
    let mut actor = desktop.world.actor("/code/api");
    actor.ask("Bash", json!({})).unwrap();
    desktop.open_office();
    let is_dark = |picture: &Picture| picture.office().last().unwrap().1.iter().all(|channel| *channel < 80);
    desktop.expect_picture("gles-dark", |picture| picture.is_furnished() && is_dark(picture));
}

#[test]
fn the_demo_shows_every_state_and_leaves_nothing_behind() {
    let desktop = Desktop::default();
    let world = &desktop.world;
    let _own_session = world.actor("/code/private");
    let files =
        || world.run(&["sh", "-c", "cd; find .claude .config .local tmp/bullpen* run/bullpen 2>&1 | sort"]);
    let before = files();
    let demo = world.record(world.command("bullpen-demo").args(["--people", "14"]));
    for state in ["error", "waiting", "idle", "thinking", "working"] {
        let shows_state =
            |name: &String| name.starts_with("list item") && name.contains(&format!(", {state}"));
        desktop.expect_widgets(&format!("somebody {state}, and nobody real"), |names| {
            names.iter().any(shows_state) && !names.iter().any(|name| name.contains("private"))
        });
    }
    desktop.expect_widgets("fourteen people", |names| {
        names.iter().filter(|name| name.starts_with("list item")).count() >= 14
    });
    desktop.expect_widget("label: Conflicts with Gifts");
    desktop.expect_widget("label: Conflicts with Storefront");
    let first = desktop.expect_picture("demo", Picture::is_furnished);
    desktop.expect_picture("demo", |picture| picture.difference(&first) > 500);
    assert!(!world.run(&["busctl", "--user", "list"]).contains(bullpen_dbus::BUS_NAME));

    desktop.xdotool("key ctrl+k");
    desktop.type_into("Find", "Storefront");
    desktop.xdotool("key Return");
    desktop.expect_widget("button: Tell Both");
    desktop.xdotool("key ctrl+r");
    desktop.expect_widget("button: Send 1 Comment");

    desktop.xdotool("key ctrl+t");
    desktop.expect_active("New Terminal");
    desktop.xdotool("key Return");
    until("a terminal of the demo's", || world.named("bullpen-keeper"), |keepers| keepers.len() == 1);

    rustix::process::kill_process(demo.pid, rustix::process::Signal::INT).unwrap();
    let names = || {
        world.processes().into_iter().filter_map(|pid| fs::read_to_string(format!("/proc/{pid}/comm")).ok())
    };
    until("its programs to end", || names().collect::<String>(), |running| !running.contains("bullpen"));
    assert_eq!((files(), desktop.notifications()), (before, Vec::new()));
}
