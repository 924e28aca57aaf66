//! The Board, and the hive in the office.

use bullpen_tests::{Desktop, assert_fits, until};
use serde_json::json;

use crate::hive::clients;
use crate::window_chat::answer;

#[test]
fn the_user_creates_approves_rejects_writes_and_cancels() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let window = desktop.open_office();
    let [mut bob, mut eve] = clients(world, ["bob", "eve"]);
    desktop.click("tab: Board");
    desktop.expect_widget("label: No Tasks");
    desktop.expect_picture("board-empty", |_| true);
    desktop.click("button: New Task");
    desktop.type_into("New Task", "Add <b>paging</b>");
    desktop.xdotool("key Return");
    desktop.click("button: Add <b>paging</b>, Unassigned");
    desktop.click("button: Assign…");
    desktop.expect_active("Assign Task");
    desktop.xdotool("key alt+a");
    let id = bob.mail(1)[0]["task_id"].take();

    let steps = json!([{"title": "Build", "action": "Use a `cursor`"}, {"title": "Review", "assignees": ["eve", "user"], "completion": "any"}]);
    bob.ok("workflow_propose", json!({"task_id": id, "steps": steps}));
    until(
        "the notification",
        || desktop.notifications(),
        |all| all.last().is_some_and(|one| one.summary == "bob proposes steps"),
    );
    desktop.expect_active("Bullpen");
    desktop.click("button: Approve");
    desktop.expect_displayed(0);
    bob.ok("workflow_step_complete", json!({"task_id": id, "step": 1, "result": "It is in `orders.rs`."}));
    desktop.expect_widget("list item: Step 2, Review, under way");
    desktop.click("text box: Reason or Result");
    desktop.type_into("Bullpen", "No tests");
    desktop.expect_picture("board-task", |_| true);
    desktop.click("button: Reject Step 2");
    assert_fits(
        &bob.mail(4),
        json!([{"kind": "approved"}, {}, {"kind": "rejected", "from": "user", "content": "No tests"}, {"step": 1}]),
    );

    eve.ok("team_create", json!({"name": "api"}));
    eve.ok("room_post", json!({"room": "api", "content": "The **plan** is <i>here</i>", "artifacts": [{"name": "plan.md", "content": "Step one"}]}));
    eve.ok("dm", json!({"to": "user", "content": "A word?"}));
    eve.ok("task", json!({"title": "Find why the nightly export has become so slow since the last release"}));
    desktop.expect_widget("list item: eve · New");
    world.expect(&["hive", "status"], json!({"unread": 1}));
    desktop.click("list item: #api");
    desktop.click("text box: Message #api");
    desktop.type_into("Bullpen", "Looks good");
    desktop.xdotool("key Return");
    desktop.expect_widget("label: Looks good");
    until(
        "the post",
        || eve.ok("inbox", json!({"after": 0})).to_string(),
        |mail| mail.contains("Looks good"),
    );
    desktop.xdotool("key Escape");
    desktop.expect_widget("button: Add <b>paging</b>, Step 1 of 2");
    desktop.expect_picture("board", |_| true);
    desktop.click("button: Open plan.md");
    desktop.expect_active("plan.md");
    desktop.xdotool("key Escape");

    world.kill_daemon();
    desktop.expect_active("Bullpen");
    desktop.click("button: Add <b>paging</b>, Step 1 of 2");
    desktop.click("button: Cancel Task…");
    desktop.expect_widget("label: Cancel This Task?");
    until(
        "the task to go",
        || (desktop.xdotool("key alt+t"), world.json(&["hive", "tasks"])).1,
        |all| all[1]["state"] == "canceled",
    );
    assert_eq!(window.text(), "");
}

#[test]
fn a_proposal_and_a_pause_are_answered_in_the_inbox_and_tasks_show_on_the_whiteboard() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let _actor = world.actor("/code/api");
    let window = desktop.open_office();
    let bare = desktop.expect_settled("whiteboard-bare", |picture| picture.is_furnished());
    let [mut bob, mut eve] = clients(world, ["bob", "eve"]);
    (0..4).for_each(|number| drop(eve.ok("task", json!({"title": format!("Task {number}")}))));
    desktop.expect_settled("whiteboard", |picture| picture.difference(&bare) > 200);

    for _ in 0..16 {
        bob.ok("dm", json!({"to": "eve", "content": "You first"}));
        eve.ok("dm", json!({"to": "bob", "content": "No, you"}));
    }
    let id = world.json(&["hive", "task", "Tidy up", "--to=bob"])["task_id"].take();
    bob.ok("workflow_propose", json!({"task_id": id, "steps": [{"title": "Sweep", "action": "Under the rug too"}, {"title": "Check", "assignees": ["eve"]}]}));
    desktop.expect_displayed(2);
    desktop.expect_widget("button: 2 waiting");
    desktop.xdotool("key ctrl+j");
    desktop.expect_widget("label: Paused: bob and eve");
    desktop.expect_picture("inbox-hive", |_| true);
    answer(&desktop, world, "button: Approve");
    answer(&desktop, world, "button: Resume");
    world.expect(&["hive", "status"], json!({"paused": []}));
    world.expect_among(&["hive", "tasks"], json!({"task_id": id, "state": "in_progress"}));
    desktop.expect_displayed(0);
    assert_eq!(window.text(), "");
}

#[test]
fn in_a_narrow_window_the_rooms_fold_away_and_their_mail_stays_unread() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    world.write(".local/state/bullpen/window-state.ini", "[Window]\nwidth=800\nheight=600\n");
    let [mut eve] = clients(world, ["eve"]);
    eve.ok("room_post", json!({"room": "lobby", "content": "Lunch, @user?"}));
    world.expect(&["hive", "status"], json!({"unread": 1}));
    let window = desktop.open_office();
    desktop.click("tab: Board");
    // A current GTK leaves out what is folded away.
    desktop.expect_widget(if desktop.has_current_gtk() { "button: Rooms · New" } else { "label: Lunch" });
    // It shows after the next load, so the first has ended.
    eve.ok("task", json!({"title": "Sweep the floor"}));
    desktop.expect_widget("button: Sweep the floor");
    desktop.expect_picture("board-small", |_| true);
    assert_eq!(world.json(&["hive", "status"])["unread"], 1);

    desktop.click("button: Rooms · New");
    world.expect(&["hive", "status"], json!({"unread": 0}));
    desktop.expect_focus("list item: #lobby");
    desktop.expect_picture("board-small-rooms", |_| true);
    desktop.xdotool("key Escape");
    desktop.expect_focus("button: Rooms");
    assert_eq!(window.text(), "");
}

#[test]
fn a_tasks_details_have_several_lines_and_are_edited() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let window = desktop.open_office();
    let [mut bob] = clients(world, ["bob"]);
    let id = world.json(&["hive", "task", "Tidy up", "--to=bob"])["task_id"].take();
    desktop.click("tab: Board");
    desktop.click("button: Tidy up");
    desktop.click("button: Edit Details");
    desktop.expect_active("Edit Details");
    desktop.click("text box: Details");
    desktop.type_into("Edit Details", "Sweep");
    desktop.xdotool("key Return");
    desktop.type_into("Edit Details", "Then mop");
    desktop.xdotool("key Escape");
    desktop.expect_active("Discard Changes?");
    desktop.xdotool("key Escape");
    desktop.expect_active("Edit Details");
    desktop.xdotool("key ctrl+Return");
    assert_fits(&bob.mail(2), json!([{}, {"kind": "edited", "from": "user"}]));
    assert!(bob.ok("check", json!({"task_id": id})).to_string().contains(r"Sweep\nThen mop"));
    assert_eq!(window.text(), "");
}
