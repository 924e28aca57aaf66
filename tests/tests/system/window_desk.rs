//! The Desk: starting work, conversations side by side, answering by key, and the narrowest window.

use bullpen_tests::{Claude, Desktop, Model, until};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::own::{bash, begin, finished, request, results, say, send};
use crate::sess::Sess;
use crate::window_chat::open_ada;
use crate::window_office::close;
use crate::window_sidebar::expect_team;

/// A card takes no key in its first moment.
fn wait_for_card(desktop: &Desktop, command: &str) {
    desktop.expect_widgets(command, |names| {
        names.contains(&format!("label: {command}")) && names.iter().any(|name| name == "button: Allow")
    });
    std::thread::sleep(std::time::Duration::from_millis(700));
}

#[test]
fn ctrl_n_starts_a_session_from_a_prompt_and_a_suggested_folder() {
    let mut desktop = Desktop::still();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    let window = desktop.open_office();
    desktop.expect_widget("button: Start a Session");
    desktop.xdotool("key ctrl+n");
    desktop.type_into("Start a Session", "Mend the roof");
    desktop.xdotool("key Return");
    desktop.expect_widget("label: Choose the folder");
    desktop.type_into("Start a Session", "proj");
    desktop.expect_widget("label: ~/project");
    desktop.expect_picture("new-session", |_| true);
    desktop.xdotool("key Tab alt+s");
    world.expect_session(json!({"name": "Ada", "prompt": "Mend the roof", "cwd": world.path("project")}));
    desktop.expect_widget("label: There is no script.");

    // The next starts in the same repository, so the prompt is all that it needs.
    desktop.expect_active("Bullpen");
    desktop.xdotool("key ctrl+n");
    desktop.type_into("Start a Session", "Paint the door");
    desktop.xdotool("key Return");
    world.expect_among(&["sessions"], json!({"name": "Bo", "cwd": world.path("project")}));
    desktop.expect_widget("label: Message Bo");
    assert_eq!(window.text(), "");
}

#[test]
fn three_conversations_stand_side_by_side_and_one_gets_its_own_window() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let _actors = ["api", "docs", "web"].map(|name| finished(world, &format!("/code/{name}"), name));
    world.run(&["bullpen", "seen", "--all"]);
    let window = desktop.open_office();
    desktop.click("list item: api");
    desktop.expect_widget("label: Message api");
    desktop.xdotool("key ctrl+d");
    for name in ["docs", "web"] {
        desktop.click_with(&format!("list item: {name}"), 2);
    }
    let lefts =
        ["api", "docs", "web"].map(|name| desktop.expect_in_sight(&format!("label: Message {name}")).x);
    assert!(lefts.is_sorted_by(|left, right| left + 200 < *right), "{lefts:?}");
    desktop.expect_picture("desk-three", |_| true);
    let _shell = Sess::start(world, "build", "sh");
    desktop.click("tab: Terminals");
    desktop.click("button: Terminal build,");
    desktop.expect_widget("button: Find in Terminal");
    desktop.click("button: Back");
    desktop.click("tab: Desk");
    let places = || ["api", "docs", "web"].map(|name| desktop.area_of(&format!("label: Message {name}")).x);
    until("the Desk as it was", places, |places| *places == lefts);
    desktop.click("label: Message web");
    desktop.xdotool("key shift+F6");
    desktop.type_into("Bullpen", "A draft");
    desktop.expect_no_widget("label: Message docs");

    desktop.click_with("list item: web", 3);
    desktop.expect_menu_item("Open in Its Own Window");
    desktop.xdotool("key w");
    let windows = |names: &[String]| names.iter().filter(|name| name.starts_with("window: ")).count();
    desktop.expect_widgets("two windows", |names| windows(names) == 2);
    desktop.expect_widget("label: Message web");
    desktop.expect_picture("desk-own-window", |_| true);
    until("its window", || desktop.window_size(), |size| size.0 < 1000);
    desktop.xdotool("key ctrl+shift+w");
    desktop.expect_no_widget("label: Message web");
    desktop.expect_widget("label: Message api");
    assert_eq!(window.text(), "");
}

#[test]
fn a_divider_stays_where_it_was_dragged() {
    let desktop = Desktop::still();
    let _actor = desktop.world.actor("/code/api");
    let open = || {
        let window = desktop.open_office();
        desktop.click("tab: Desk");
        desktop.click("list item: api");
        (window, desktop.area_of("text box: Message").x, desktop.area_of("list: Team"))
    };
    let (_window, before, list) = open();
    let edge = list.x + list.width + 4;
    desktop.drag((edge, 600), (edge + 120, 600));
    let moved = until("the divider", || desktop.area_of("text box: Message").x, |x| *x > before + 100);
    close(&desktop);
    assert_eq!(open().1, moved);
}

#[test]
fn the_list_leads_with_tasks_folds_the_long_idle_and_filters_as_you_type() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let mut actors = ["Rebuild the basket", "Add yearly plans", "An old errand"].map(|task| {
        let actor = finished(world, "/code/shop", "Done");
        actor.title(task).unwrap();
        world.expect_among(&["sessions"], json!({"title": task}));
        actor
    });
    world.run(&["bullpen", "seen", "--all"]);
    actors[2].idle_since(Timestamp::now() - SignedDuration::from_mins(31)).unwrap();
    let window = desktop.open_office();
    expect_team(&desktop, &["shop", "shop", "shop 2"]);
    desktop.expect_widget("label: Rebuild the basket");
    desktop.expect_widget("label: Show 1 Earlier");

    desktop.xdotool("key ctrl+d");
    desktop.expect_focus("list item: shop");
    desktop.type_into("Bullpen", "errand");
    expect_team(&desktop, &["Earlier", "shop 3"]);
    desktop.xdotool("key Return");
    desktop.expect_widget("label: Message shop 3");
    assert_eq!(window.text(), "");
}

#[test]
fn each_request_takes_one_key_and_what_is_typed_is_the_reason_for_denying() {
    let (desktop, model, window) = open_ada();
    let world = &desktop.world;
    world.run(&["bullpen", "agent", "add", "Bo", "../tmp"]);
    let ada = begin(world, "ada", json!([bash("mkfifo one"), {"text": "Made"}]));
    request(world, json!({}));
    let steps = json!([bash("mkfifo two"), bash("mkfifo three"), bash("mkfifo four"), {"text": "Over"}]);
    let bo = begin(world, "bo", steps);
    desktop.expect_widget("button: 2 waiting");
    for (command, key) in [("mkfifo one", "alt+y"), ("mkfifo two", "alt+y"), ("mkfifo three", "alt+n")] {
        wait_for_card(&desktop, command);
        desktop.xdotool(&format!("key {key}"));
    }
    ada.expect("Made");
    wait_for_card(&desktop, "mkfifo four");
    desktop.expect_widget("label: Enter denies with this reason");
    desktop.type_into("Bullpen", "No, use a socket");
    desktop.xdotool("key Return");
    bo.expect("Over");
    assert!(results(&model).contains("No, use a socket"));
    desktop.expect_widget("label: No, use a socket");
    assert_eq!(["tmp/two", "tmp/three"].map(|file| world.path(file).exists()), [true, false]);
    assert_eq!(world.json(&["outbox"]), json!([]));
    assert_eq!(window.text(), "");
}

#[test]
fn the_message_field_has_files_earlier_prompts_and_claude_codes_keys() {
    let (desktop, _model, window) = open_ada();
    let world = &desktop.world;
    world.write("project/src/basket.ts", "");
    say(world, "ada", "Hello");
    desktop.type_into("Bullpen", "Read @bask");
    desktop.expect_widget("list item: @src/basket.ts");
    desktop.xdotool("key Tab");
    desktop.type_into("Bullpen", "now");
    desktop.xdotool("key Return");
    world.expect_session(json!({"prompt": "Read @src/basket.ts now", "state": "idle"}));
    desktop.expect_widget("label: Done.");
    desktop.xdotool("key Up");
    desktop.expect_no_widget("label: Message Ada");
    desktop.type_into("Bullpen", " again");
    desktop.xdotool("key Return");
    world.expect_session(json!({"prompt": "Read @src/basket.ts now again", "state": "idle"}));

    desktop.xdotool("key shift+Tab");
    world.expect(&["agent", "mode", "ada"], json!({"permission_mode": "acceptEdits"}));
    send(world, "ada", json!([{"hang": true}]), &[]);
    desktop.expect_widget("button: Stop This Turn");
    desktop.xdotool("key Escape");
    world.expect_session(json!({"state": "idle"}));
    desktop.expect_no_widget("button: Stop This Turn");
    desktop.expect_widget("text box: Message");
    desktop.xdotool("key Escape");
    desktop.expect_widget("list item: Ada");
    assert_eq!(window.text(), "");
}

#[test]
fn every_page_fits_in_360_pixels() {
    let (desktop, _model, window) = open_ada();
    let world = &desktop.world;
    world.run(&["bullpen", "library", "new", "agent", "scout"]);
    world.run(&["bullpen", "hive", "task", "Find why the nightly export has become so slow"]);
    world.run(&["bullpen", "sess", "start", "--sess=server", "--cmd=cat"]);
    let long = Claude::script(&json!([bash("mkfifo a-name-that-is-far-too-long-for-so-narrow-a-window")]));
    world.run(&["bullpen", "send", "ada", &long]);
    desktop.resize(360, 640);
    let rightmost = [
        (2, "button: Allow"),
        (3, "button: Rooms"),
        (4, "button: Side Pane"),
        (5, "label: Last 30 Days"),
        (6, "button: Terminal server"),
        (1, "button: Ada"),
    ];
    for (page, widget) in rightmost {
        desktop.xdotool(&format!("key alt+{page}"));
        desktop.expect_in_sight(widget);
        desktop.expect_in_sight("tab: Terminals");
        desktop.expect_picture(&format!("narrow-{page}"), |_| true);
    }
    assert_eq!(desktop.window_size(), (360, 640));
    assert_eq!(window.text(), "");
}
