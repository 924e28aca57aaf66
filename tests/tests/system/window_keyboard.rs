//! The window by keyboard alone, and at its smallest.

use bullpen_tests::{Desktop, Mcp, until};
use serde_json::json;

use crate::library::definition;
use crate::own::{begin, prompt_hook, question, request, results};
use crate::sess::Sess;
use crate::window_chat::open_ada;

#[test]
fn tab_reaches_each_page_of_a_conversation_and_an_answer_keeps_the_keyboard() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    world.write("project/openspec/changes/grow/tasks.md", "- [ ] 1.1 Begin\n");
    let mut actor = world.actor(world.path("project").to_str().unwrap());
    actor.prompt("Look around").and(actor.ask("Bash", json!({"command": "ls"}))).unwrap();
    desktop.open_office();
    desktop.expect_widget("label: 1 waiting");
    desktop.xdotool("key ctrl+j");
    desktop.expect_focus("text box: Message");
    desktop.expect_widget("label: Look around");
    desktop.xdotool("key ctrl+shift+Tab");
    desktop.move_focus_to("label: Look around", "shift+Tab");
    desktop.xdotool("key Escape");
    desktop.expect_no_widget("text box: Message");
    desktop.xdotool("key ctrl+j");
    desktop.expect_focus("text box: Message");
    desktop.xdotool("key ctrl+e ctrl+Next");
    desktop.expect_widget("button: Refresh");
    desktop.move_focus_to("button: Refresh", "Tab");

    world.record(&mut prompt_hook(world, &actor.id, "ls"));
    request(world, json!({"summary": "Bash: ls"}));
    let mut other = world.actor("/code/web");
    other.ask("Bash", json!({"command": "pwd"})).unwrap();
    world.record(&mut prompt_hook(world, &other.id, "pwd"));
    desktop.xdotool("key ctrl+i");
    desktop.expect_widget("button: Open web");
    desktop.expect_widgets("two cards", |names| {
        names.iter().filter(|name| *name == "button: Allow").count() == 2
    });
    desktop.expect_picture("keyboard-inbox", |_| true);
    for (left, landing) in [(1, "button: Open web"), (0, "tab: ")] {
        desktop.move_focus_to("button: Allow", "Tab");
        // A card takes no press in its first moment, and a second press would go to the next one.
        std::thread::sleep(std::time::Duration::from_millis(500));
        desktop.xdotool("key space");
        until(
            "the answer to be taken",
            || world.json(&["inbox"]),
            |inbox| inbox.as_array().unwrap().len() == left,
        );
        desktop.expect_focus(landing);
        desktop.expect_widgets("its card to go", |names| {
            names.iter().filter(|name| *name == "button: Allow").count() == left
        });
    }
}

#[test]
fn a_terminal_gets_f10_and_lets_go_of_ctrl_tab() {
    let desktop = Desktop::still();
    let sess = Sess::recorder(&desktop.world, "keys", "");
    desktop.open_office();
    desktop.expect_widget("button: Find");
    desktop.xdotool("key alt+6");
    desktop.move_focus_to("button: Terminal keys,", "Tab");
    desktop.xdotool("key Return");
    desktop.expect_widget("button: Find in Terminal");
    desktop.xdotool("key Tab F10 ctrl+shift+Tab");
    desktop.move_focus_to("button: Back", "shift+Tab");
    sess.expect_recorded("\t\x1b[21~");
}

#[test]
fn enter_opens_a_forms_list_and_ctrl_s_saves_from_anywhere() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    ["one", "two"]
        .into_iter()
        .for_each(|name| world.write(&format!(".claude/agents/{name}.md"), definition(name, "Looks")));
    desktop.open_office();
    let _bob = Mcp::named(world, "bob");
    desktop.expect_widget("button: Find");
    desktop.xdotool("key alt+3");
    desktop.move_focus_to("button: New Task", "Tab");
    desktop.xdotool("key Return");
    desktop.type_into("New Task", "Tidy up");
    desktop.xdotool("key Tab Tab Return");
    desktop.expect_widget("label: bob");
    desktop.xdotool("key Down Return");
    desktop.expect_no_widget("label: Anyone");
    desktop.xdotool("key alt+r");
    world.expect(&["hive", "tasks"], json!([{"title": "Tidy up", "assignee": "bob"}]));

    desktop.expect_active("Bullpen");
    desktop.xdotool("key alt+4");
    desktop.click("list item: one");
    desktop.click("text box: Description");
    desktop.xdotool("key ctrl+a");
    desktop.type_into("Bullpen", "Changed");
    desktop.click("list item: two");
    desktop.expect_widget("label: Not saved");
    desktop.expect_picture("studio-unsaved", |_| true);
    desktop.click("list item: one");
    desktop.expect_no_widget("label: Not saved");
    let save =
        || (desktop.xdotool("key ctrl+s"), world.json(&["library", "list"])[0]["description"].take()).1;
    until("the save", save, |description| description == "Changed");
    desktop.click("text box: Description");
    desktop.xdotool("key ctrl+End");
    for (typed, whole) in [(" once", "Changed once"), (" more", "Changed once more")] {
        desktop.type_into("Bullpen", typed);
        until("the next save", save, |description| description == whole);
    }
}

#[test]
fn in_the_smallest_window_a_question_leaves_the_way_back_in_sight() {
    let (desktop, _model, _window) = open_ada();
    let world = &desktop.world;
    desktop.resize(360, 600);
    let questions = [question("Which?", false), question("And which?", true)];
    begin(world, "ada", json!([{"tool": "AskUserQuestion", "input": {"questions": questions}}]));
    request(world, json!({"kind": "question"}));
    desktop.expect_widget("button: Answer");
    desktop.expect_picture("small-question", |_| true);
    desktop.click("button: Back");
    desktop.expect_widget("list item: Ada, waiting");
}

#[test]
fn a_question_is_answered_by_keys_and_keeps_its_ticks_across_a_switch() {
    let (desktop, model, window) = open_ada();
    let world = &desktop.world;
    let _other = world.actor("/code/web");
    let questions = [question("Which?", false), question("And which?", true)];
    let steps = json!([{"tool": "AskUserQuestion", "input": {"questions": questions}}, {"text": "Thanks"}]);
    let turn = begin(world, "ada", steps);
    desktop.expect_widget("button: Answer");
    desktop.xdotool("key alt+y");
    desktop.expect_focus("checkbox: Red");
    desktop.xdotool("key space");
    desktop.click("button: Back");
    desktop.click("list item: web");
    desktop.expect_no_widget("button: Answer");
    desktop.xdotool("key ctrl+j");
    desktop.expect_widget("button: Answer");
    desktop.xdotool("key alt+y");
    desktop.expect_focus("checkbox: Red");
    desktop.xdotool("key space sleep 0.7 key alt+y");
    turn.expect("Thanks");
    assert!(results(&model).contains("And which?"));
    assert_eq!(window.text(), "");
}
