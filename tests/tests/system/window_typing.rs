//! What is typed in the window answers nothing, is not lost, and goes where it was typed.

use bullpen_tests::{Claude, until};
use serde_json::json;

use crate::own::{bash, begin, request, results, said};
use crate::real::{session_of, talk};
use crate::requests::{add_asking_server, deploy_form, write_through_link};
use crate::window_chat::{answer, open_ada};

#[test]
fn no_key_that_is_pressed_while_typing_answers_a_request() {
    let (desktop, _model, _window) = open_ada();
    let world = &desktop.world;
    begin(world, "ada", json!([write_through_link(world), bash("mkfifo next")]));
    desktop.expect_widget("label: Claude requested permissions to edit");
    desktop.expect_widget("label: ~/project · asked");
    desktop.expect_picture("card-warning", |_| true);
    desktop.type_into("Bullpen", "oh ");
    desktop.xdotool("key shift+Tab");
    desktop.type_into("Bullpen", "no wait");
    desktop.xdotool("key shift+Tab alt+Return");
    world.expect(&["outbox"], json!([{"text": "oh no wait"}]));

    desktop.move_focus_to("button: Allow", "ctrl+shift+Tab");
    desktop.type_into("Bullpen", "not this one");
    desktop.xdotool("key Return");
    desktop.move_focus_to("button: Deny", "shift+Tab");
    assert_eq!(world.json(&["decisions"]), json!([]));
    desktop.xdotool("key space");
    world.expect(&["decisions"], json!([{"outcome": "denied"}]));
}

#[test]
fn ctrl_w_deletes_a_word_and_a_draft_outlives_the_window() {
    let (desktop, _model, window) = open_ada();
    let world = &desktop.world;
    desktop.type_into("Bullpen", "keep this not");
    desktop.xdotool("key ctrl+w");
    desktop.type_into("Bullpen", "draft");
    desktop.xdotool("key ctrl+shift+w");
    until("the window to close", || world.processes(), |running| !running.contains(&window.pid));

    desktop.open_office();
    desktop.click("list item: Ada");
    desktop.expect_widget("button: Send");
    desktop.expect_focus("text box: Message");
    desktop.xdotool("key Return");
    world.expect_session(json!({"prompt": "keep this draft"}));
    let drafts = || world.path(".local/state/bullpen/drafts").read_dir().unwrap().count();
    until("the draft to go", drafts, |count| *count == 0);
}

#[test]
fn each_session_has_its_row_and_the_open_conversation_stays() {
    let (desktop, _model, _window) = open_ada();
    let world = &desktop.world;
    desktop.type_into("Bullpen", "For Ada herself");
    let first = Claude::start(world);
    talk(world, &first, "One");
    let second = Claude::start_with(world, &["--permission-mode=plan", "-n", "hotfix"]);
    talk(world, &second, "Two");
    desktop.xdotool("key Return");
    world.expect_session(
        json!({"host": "bullpen", "name": "Ada", "prompt": "For Ada herself", "state": "idle"}),
    );

    desktop.click("button: Back");
    // The first terminal stood in for Ada until her own message, so the second has the figure after hers.
    for name in ["Ada,", "Ada 3,", "hotfix,"] {
        desktop.expect_widget(&format!("list item: {name}"));
    }
    desktop.expect_picture("rows-of-one-folder", |_| true);
    desktop.click("list item: hotfix");
    desktop.expect_widget("label: Message hotfix");
    desktop.type_into("Bullpen", "For the hotfix");
    talk(world, &first, "Three");
    desktop.xdotool("key Return");
    let hotfix = session_of(world, &second);
    until("the message", || said(world, &hotfix, "user").concat(), |text| text.contains("For the hotfix"));
}

#[test]
fn a_folder_is_trusted_and_a_servers_form_is_filled_in_on_their_cards() {
    let (desktop, model, _window) = open_ada();
    let world = &desktop.world;
    add_asking_server(world);
    let reply = begin(world, "ada", json!([deploy_form(), {"text": "Asked"}]));
    desktop.click("checkbox: live");
    desktop.click("text box: Your Own Answer to Replicas");
    desktop.type_into("Bullpen", "2");
    desktop.expect_picture("card-elicitation", |_| true);
    answer(&desktop, world, "button: Answer");
    reply.expect("Asked");
    assert!(results(&model).contains("accept stage='live' count=2"));

    crate::trust::plant(world, "clone");
    world.run(&["bullpen", "agent", "add", "Eve", "../clone"]);
    desktop.click("button: Back");
    desktop.click("list item: Eve");
    desktop.expect_widget("label: Message Eve");
    desktop.type_into("Bullpen", "/");
    request(world, json!({"kind": "trust"}));
    desktop.expect_widget("label: Trust this folder?");
    desktop.expect_picture("card-trust", |_| true);
    assert_eq!(world.run(&["ls", "../ran"]), "");
    answer(&desktop, world, "button: Trust");
    crate::own::read(world, "ran/start");
}
