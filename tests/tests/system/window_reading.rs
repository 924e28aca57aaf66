//! Reading a conversation: its calls, copying, finding, and the place where it was left.

use bullpen_tests::{Area, Desktop, Picture, until};
use serde_json::json;

use crate::own::{ask, bash, begin, plan, question, request};
use crate::real::allow_without_asking;
use crate::window_chat::open_ada;

/// Keywords are orange in the light style, and nothing else in a conversation is.
fn has_keywords(picture: &Picture) -> bool {
    picture
        .office()
        .any(|((x, y), [red, green, blue])| x > 400 && y > 120 && red > 180 && green < 140 && blue < 80)
}

#[test]
fn each_call_is_shown_as_what_it_is_and_small_ones_fold() {
    let (desktop, _model, window) = open_ada();
    let (world, file) = (&desktop.world, desktop.world.path("project/price.py"));
    allow_without_asking(world, &["Bash", "Edit"]);
    world.write("project/price.py", "def total(items):\n    return sum(items)\n");
    world.write("project/notes", "A note");
    desktop.xdotool("key ctrl+d");
    let read = |file| json!({"tool": "Read", "input": {"file_path": file}});
    let edit = json!({"file_path": file, "old_string": "sum(items)", "new_string": "round(sum(items))"});
    let steps = json!([
        read(&file),
        read(&world.path("project/notes")),
        {"tool": "Edit", "input": edit},
        bash(r"printf '\033[32mPASS\033[0m all'"),
        {"text": "Rounded"},
    ]);
    ask(world, "ada", steps);
    for shown in ["Read 2 files", "-    return sum(items)", "+    return round(sum(items))", "PASS all"] {
        desktop.expect_in_sight(&format!("label: {shown}"));
    }
    desktop.expect_no_widget("label: Read: notes");
    desktop.expect_picture("calls", has_keywords);
    desktop.click("label: Read 2 files");
    desktop.expect_widget("label: Read: notes");
    assert_eq!(window.text(), "");
}

#[test]
fn to_dos_are_one_checklist_and_a_plan_and_an_answer_stay_in_sight() {
    let (desktop, _model, window) = open_ada();
    let world = &desktop.world;
    world.write(".claude/settings.json", json!({"env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}}).to_string());
    let create =
        |subject| json!({"tool": "TaskCreate", "input": {"subject": subject, "description": "Soon"}});
    let update = |id, status| json!({"tool": "TaskUpdate", "input": {"taskId": id, "status": status}});
    let [write, propose] = plan("Dig **first**");
    let steps = json!([
        create("Dig"),
        create("Plant"),
        update("1", "completed"),
        update("2", "in_progress"),
        {"tool": "AskUserQuestion", "input": {"questions": [question("Which flower?", false)]}},
        write,
        propose,
        {"text": "Planted"},
    ]);
    world.run(&["bullpen", "agent", "mode", "ada", "plan"]);
    let turn = begin(world, "ada", steps);
    request(world, json!({"kind": "question"}));
    world.run(&["bullpen", "answer", "ada", "Tulips"]);
    request(world, json!({"kind": "plan"}));
    world.run(&["bullpen", "allow", "ada"]);
    turn.expect("Planted");
    desktop.expect_no_widget("button: Approve");
    for shown in ["label: To-dos: 1 of 2 done", "image: Under Way", "label: Tulips", "label: Dig first"] {
        desktop.expect_in_sight(shown);
    }
    desktop.expect_no_widget("label: To-dos: 0 of");
    desktop.expect_picture("to-dos", |_| true);
    assert_eq!(window.text(), "");
}

#[test]
fn a_reply_and_its_code_are_copied_and_a_selection_crosses_paragraphs() {
    let desktop = Desktop::still();
    let mut actor = desktop.world.actor("/code/api");
    let reply = "First **part**.\n\n```sh\nmake all\n```\n\nLast part.";
    actor.prompt("Begin").and(actor.say(reply)).unwrap();
    let window = desktop.open_office();
    desktop.click("list item: api");
    for (button, copied) in [("Copy Reply", reply), ("Copy Code", "make all")] {
        desktop.click(&format!("button: {button}"));
        desktop.expect_clipboard(copied);
    }
    let (first, last) = (desktop.area_of("label: First part."), desktop.area_of("label: Last part."));
    desktop.drag(last.middle(), (first.x - 4, first.middle().1));
    desktop.expect_picture("selection", |_| true);
    desktop.xdotool("key ctrl+c");
    desktop.expect_clipboard("First part.\n\nmake all\n\nLast part.");
    assert_eq!(window.text(), "");
}

#[test]
fn ctrl_f_finds_far_back_and_the_place_is_kept_across_a_switch() {
    let desktop = Desktop::still();
    let (mut api, _web) = (desktop.world.actor("/code/api"), desktop.world.actor("/code/web"));
    api.prompt("Begin").unwrap();
    for number in 0..1500 {
        api.say(&format!("Reply {number}.{}", if number % 600 == 7 { " A Zebra." } else { "" })).unwrap();
    }
    let window = desktop.open_office();
    desktop.click("tab: Desk");
    desktop.click("list item: api");
    desktop.expect_in_sight("label: Reply 1499.");
    desktop.xdotool("key ctrl+f");
    desktop.type_into("Bullpen", "zebra");
    desktop.expect_widget("label: 3 of 3");
    desktop.expect_in_sight("label: Reply 1207.");
    desktop.xdotool("key Return");
    desktop.expect_in_sight("label: Reply 607.");
    desktop.expect_picture("find", |_| true);
    desktop.xdotool("key Escape");
    desktop.expect_no_widget("label: 2 of 3");

    let left = desktop.area_of("label: Reply 607.");
    desktop.click("list item: web");
    desktop.expect_no_widget("label: Reply");
    api.say("Reply 1500. It came meanwhile.").unwrap();
    desktop.click("list item: api");
    // On a current GTK the harness only estimates a place.
    let is_exact = !desktop.has_current_gtk();
    let is_same = |area: &Area| if is_exact { *area == left } else { area.y.abs_diff(left.y) < 16 };
    until("the same place", || desktop.area_of("label: Reply 607."), is_same);

    desktop.click("list item: web");
    desktop.expect_no_widget("label: Reply");
    api.ask("Bash", json!({"command": "make"})).unwrap();
    desktop.expect_widget("button: 1 waiting");
    desktop.xdotool("key ctrl+j");
    desktop.expect_in_sight("label: Reply 1500.");
    assert_eq!(window.text(), "");
}

#[test]
fn a_tables_cells_wrap_and_a_wide_one_scrolls_to_what_is_found() {
    let desktop = Desktop::still();
    let mut actor = desktop.world.actor("/code/api");
    let (long, wide) = ("A note that goes on. ".repeat(12), "|A column of some width".repeat(8));
    let reply =
        format!("|File|Note|\n|-:|-|\n|a|{long}|\n\n- [x] Done\n\n{wide}|Zebra|\n{}|", "|-".repeat(9));
    actor.prompt("Begin").and(actor.say(&reply)).unwrap();
    let window = desktop.open_office();
    desktop.click("list item: api");
    let note = desktop.expect_in_sight("label: A note that");
    assert!(note.height > 40 && desktop.area_of("label: Done").y < note.y + note.height + 40, "{note:?}");
    assert!(desktop.area_of("label: Zebra").x > desktop.window_size().0);
    desktop.xdotool("key ctrl+f");
    desktop.type_into("Bullpen", "zebra");
    until("the hit", || desktop.area_of("label: Zebra").x, |left| left + 30 < desktop.window_size().0);
    desktop.expect_picture("tables", |_| true);

    actor.say(&format!("|Row|\n|-|\n{}|Last|", "|One more|\n".repeat(60))).unwrap();
    let (left, _) = desktop.area_of("label: Last").middle();
    let turn_wheel = || {
        desktop.xdotool(&format!("getactivewindow mousemove --window %1 {left} 600 click 5"));
        desktop.area_of("label: Last").y
    };
    until("the wheel to scroll through the table", turn_wheel, |top| *top < 780);
    assert_eq!(window.text(), "");
}
