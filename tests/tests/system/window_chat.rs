//! Talking and answering in the window.

use bullpen_tests::{Claude, Desktop, Model, Recording, World, until};
use serde_json::{Value, json};

use crate::own::{bash, begin, plan, question, read, results, said, say};

/// The window, with Ada's conversation open.
pub fn open_ada() -> (Desktop, Model, Recording) {
    let mut desktop = Desktop::still();
    let model = Model::for_agents(&mut desktop.world);
    desktop.world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let window = desktop.open_office();
    desktop.click("list item: Ada");
    desktop.expect_widget("label: Message Ada");
    (desktop, model, window)
}

pub fn type_script(desktop: &Desktop, words: &str, steps: Value) {
    desktop.world.write("s", steps.to_string());
    desktop.type_into("Bullpen", words);
    desktop.xdotool("key shift+Return");
    desktop.type_into("Bullpen", &Claude::script(&json!(desktop.world.path("s"))));
    desktop.xdotool("key Return");
}

/// Opens the form from the main menu.
pub fn add_agent(desktop: &Desktop) {
    desktop.click("button: Main Menu");
    desktop.expect_menu_item("Add Agent");
    desktop.xdotool("key a");
}

/// A card takes no click in its first moment, so this clicks until it has gone.
#[track_caller]
pub fn answer(desktop: &Desktop, asker: &World, button: &str) {
    let count = || asker.json(&["decisions"]).as_array().unwrap().len();
    let before = count();
    let click = || {
        desktop.click(button);
        (0..30).any(|_| count() > before)
    };
    until("the answer", click, |taken| *taken);
}

#[test]
fn a_typed_message_gets_a_streamed_reply_and_a_click_allows() {
    let (desktop, _model, window) = open_ada();
    let world = &desktop.world;
    desktop.expect_picture("chat-empty", |_| true);
    let command = json!({"tool": "Bash", "input": {"command": "touch '<b>made</b>' 2>&1 || touch made", "description": "Make the file"}});
    let streamed = json!({"thinking": "Let me see", "text": "It is **made**, and I am still writing", "pause": 20, "until": "go"});
    type_script(&desktop, "Make a file", json!([command, streamed]));
    desktop.expect_widget("label: touch '<b>made</b>' 2>&1");
    desktop.expect_picture("card-command", |_| true);
    answer(&desktop, &desktop.world, "button: Allow");
    read(world, "project/made");
    assert_eq!(world.json(&["decisions"])[0]["source"], "window");

    let expect_once = || {
        desktop.expect_widgets("the reply and the prompt, once each", |names| {
            ["label: It is made, and I am still writing", "label: Make a file\nSCRIPT"]
                .map(|text| names.iter().filter(|name| name.starts_with(text)).count())
                == [1, 1]
        });
    };
    expect_once();
    desktop.expect_widget("label: Let me see");
    assert!(said(world, "ada", "assistant").is_empty());
    desktop.expect_picture("chat-streaming", |_| true);
    world.kill_daemon();
    world.daemon_pid();
    desktop.expect_widget("button: Stop This Turn");
    expect_once();
    world.write("project/go", "");
    desktop.expect_widget("label: Thinking · Let me see");
    desktop.expect_no_widget("button: Stop This Turn");
    expect_once();

    type_script(&desktop, "Take your time", json!([{"hang": true}]));
    desktop.click("button: Stop This Turn");
    world.expect_session(json!({"state": "idle"}));
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn each_kind_of_card_is_answered_here_or_in_the_inbox() {
    let (desktop, model, window) = open_ada();
    let (world, file) = (&desktop.world, desktop.world.path("project/price.ts"));
    world.write("project/price.ts", "export function total(items) {\n  let sum = 0;\n  for (const item of items) sum += item.price;\n  return sum;\n}\n");
    world.run(&["bullpen", "agent", "mode", "ada", "plan"]);
    let asking =
        json!({"tool": "AskUserQuestion", "input": {"questions": [question("Which colours?", true)]}});
    let ([write, propose], look) = (
        plan("# Round the total\n1. Change `total`\n2. Add a **test**"),
        json!({"tool": "Read", "input": {"file_path": file}}),
    );
    let edit = json!({"tool": "Edit", "input": {"file_path": file, "old_string": "return sum;", "new_string": "return Math.round(sum);"}});
    let reply = begin(
        world,
        "ada",
        json!([asking, write, propose, look, edit, bash("mkfifo pipe"), {"text": "Over"}]),
    );

    desktop.expect_widget("label: Which colours?");
    desktop.expect_picture("card-question", |_| true);
    desktop.click("text box: Your Own Answer");
    desktop.type_into("Bullpen", "Mauve");
    desktop.click("checkbox: Blue");
    // What was filled in outlasts the daemon.
    world.kill_daemon();
    world.daemon_pid();
    answer(&desktop, &desktop.world, "button: Answer");
    desktop.expect_widget("button: Approve");
    desktop.expect_widget("label: Add a test");
    assert!(results(&model).contains("Blue, Mauve"), "{}", results(&model));
    desktop.expect_picture("card-plan", |_| true);
    answer(&desktop, &desktop.world, "button: Approve");

    desktop.expect_widget("label: +  return Math.round(sum);");
    desktop.expect_picture("card-diff", |_| true);
    desktop.resize(800, 600);
    desktop.expect_picture("card-small", |_| true);
    desktop.expect_in_sight("button: Allow");
    desktop.resize(1440, 900);
    let mut other = world.actor("/code/web");
    other.ask("Bash", json!({"command": "npm test"})).unwrap();
    desktop.xdotool("key ctrl+i");
    desktop.expect_widget("tab: Inbox (2)");
    desktop.expect_picture("inbox", |_| true);
    desktop.click("text box: Reason for Denying");
    desktop.type_into("Bullpen", "Use toFixed");
    answer(&desktop, &desktop.world, "button: Deny");
    desktop.expect_widget("label: Always: Allows Bash(mkfifo pipe");
    assert!(results(&model).contains("Use toFixed"));
    answer(&desktop, &desktop.world, "button: Always");
    reply.expect("Over");
    assert!(read(world, "project/.claude/settings.local.json").contains("mkfifo pipe"));
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn drafts_commands_images_pickers_and_the_menu() {
    let (desktop, model, window) = open_ada();
    let world = &desktop.world;
    let greeting = Claude::script(&json!([{"text": "Hello $ARGUMENTS"}]));
    world.write(
        "project/.claude/commands/greet.md",
        format!("---\ndescription: Greets\nargument-hint: <who>\n---\n{greeting}"),
    );
    desktop.type_into("Bullpen", "/");
    desktop.expect_widget("label: /greet");
    let last = world.json(&["agent", "commands", "ada"]).as_array().unwrap().last().unwrap()["name"].clone();
    desktop.xdotool("key Up");
    desktop.expect_widget(&format!("label: /{}", last.as_str().unwrap()));
    desktop.expect_picture("commands-all", |_| true);
    desktop.type_into("Bullpen", "gre");
    desktop.expect_widget("label: <who>");
    desktop.expect_picture("commands", |_| true);
    desktop.xdotool("key Tab");
    desktop.type_into("Bullpen", "Bo");

    // The draft waits while another agent, whose folder is gone, refuses a message and keeps it.
    world.write(".config/bullpen/agents.yaml", "agents: [{id: Cy, cwd: ~/elsewhere}]");
    let go_to = |name: &str| {
        desktop.click("button: Back");
        desktop.click(&format!("list item: {name}"));
        desktop.expect_widget(if name == "Ada" { "label: project" } else { "label: elsewhere" });
        desktop.expect_focus("text box: Message");
    };
    go_to("Cy");
    // Early, since GTK learns only later what a clipboard has.
    world.run(&["convert", "-size", "64x48", "gradient:red-blue", "picture.png"]);
    world
        .record(world.command("xclip").args([
            "-quiet",
            "-selection",
            "clipboard",
            "-t",
            "image/png",
            "picture.png",
        ]))
        .expect("Waiting");
    desktop.type_into("Bullpen", "Keep me");
    desktop.xdotool("key Return");
    desktop.expect_widget("label: The folder");
    desktop.expect_picture("chat-refused", |_| true);
    go_to("Ada");
    desktop.xdotool("key Return");
    desktop.expect_widget("label: Hello Bo");
    std::fs::create_dir(world.path("elsewhere")).unwrap();
    go_to("Cy");

    desktop.xdotool("key ctrl+v");
    desktop.expect_widget("button: Remove Image");
    desktop.expect_picture("chat-image", |_| true);
    desktop.xdotool("key Return");
    desktop.expect_widget("label: There is no script.");
    let sent = model.last_request()["messages"].to_string();
    assert!(sent.contains("Keep me") && sent.contains("image/png"));

    let choose = |button: &str, item: &str, keys: &str| {
        // Off the last button, whose tooltip may cover this one.
        desktop.xdotool("mousemove 1200 400");
        desktop.click(button);
        if button == "button: Agent Menu" {
            desktop.expect_menu_item(item);
        } else {
            desktop.expect_widget(&format!("label: {item}"));
        }
        desktop.expect_picture(&format!("menu-{}", &item[..4]), |_| true);
        desktop.xdotool(&format!("key {keys}"));
    };
    choose("label: Ask first", "Auto-edit", "Down Return");
    world.expect(&["agent", "mode", "Cy"], json!({"permission_mode": "acceptEdits"}));
    desktop.expect_no_widget("label: Ask first");
    choose("label: Default model", "Haiku", "End Return");
    world.expect(&["agent", "model", "Cy"], json!({"model": "haiku"}));
    let session = world.json(&["agent", "status", "Cy"])["session"].clone();
    choose("button: Agent Menu", "Copy Session ID", "c");
    desktop.expect_clipboard(session.as_str().unwrap());
    choose("button: Agent Menu", "Stop", "t");
    world.expect(&["agent", "status", "Cy"], json!({"route": "resume"}));
    choose("button: Agent Menu", "New Conversation", "n");
    desktop.expect_widget("label: No Messages Yet");
    choose("button: Agent Menu", "Resume a Conversation", "u");
    desktop.click("list item: ");
    desktop.expect_widget("label: Resumes it here");
    choose("button: Agent Menu", "Resume This Conversation", "u");
    world.expect(&["agent", "status", "Cy"], json!({"route": "resume", "session": session}));
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn a_draft_is_there_when_a_notification_opens_the_conversation() {
    let (desktop, _model, window) = open_ada();
    let world = &desktop.world;
    say(world, "ada", "Hello");
    desktop.type_into("Bullpen", "Half a thought");
    desktop.click("button: Back");
    desktop.expect_no_widget("text box: Message");
    let session = world.json(&["agent", "status", "ada"])["session"].clone();
    world.run(&["bullpen-office", &format!("--session={}", session.as_str().unwrap())]);
    desktop.expect_focus("text box: Message");
    desktop.xdotool("key Return");
    world.expect_among(&["search", "thought"], json!({"role": "user"}));
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn a_message_to_a_terminal_is_unconfirmed_until_it_is_read() {
    let desktop = Desktop::still();
    let claude = Claude::start(&desktop.world);
    claude.play(json!([bash("touch a")]));
    let window = desktop.open_office();
    desktop.click("list item: project, waiting");
    desktop.expect_widget("label: Goes to its terminal");
    type_script(&desktop, "When you are done", json!([{"text": "Heard in the terminal"}]));
    desktop.expect_widget("label: Unconfirmed");
    desktop.expect_picture("chat-unconfirmed", |_| true);
    claude.allow();
    desktop.expect_widget("label: Heard in the terminal");
    desktop.expect_no_widget("label: Unconfirmed");
    desktop.expect_widget("label: When you are done");
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn five_thousand_messages_slide_through_a_few_screens_of_widgets() {
    let desktop = Desktop::still();
    let mut actor = desktop.world.actor("/code/api");
    actor.prompt("Begin").unwrap();
    (0..5000).for_each(|number| actor.say(&format!("Reply {number}. It is **bold**.")).unwrap());
    let window = desktop.open_office();
    desktop.click("list item: api");
    let scroll_until = |button: u8, is_there: &dyn Fn(u32, u32) -> bool| {
        desktop.expect_widgets("the stretch", |names| {
            let number =
                |name: &String| name.strip_prefix("label: Reply ")?.split('.').next()?.parse::<u32>().ok();
            let shown: Vec<u32> = names.iter().filter_map(number).collect();
            assert!(shown.len() <= 200, "{} are shown", shown.len());
            let has_arrived = shown.first().is_some_and(|first| {
                let last = first + shown.len() as u32 - 1;
                shown.iter().copied().eq(*first..=last) && is_there(*first, last)
            });
            has_arrived || {
                desktop.xdotool(&format!("mousemove 1200 600 click --repeat 30 --delay 15 {button}"));
                false
            }
        });
    };
    desktop.expect_widget("label: Reply 4999.");
    scroll_until(4, &|first, last| first < 4750 && last < 4999);
    desktop.expect_picture("long-conversation", |_| true);
    actor.say("Reply 5000. It came meanwhile.").unwrap();
    scroll_until(5, &|_, last| last == 5000);
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn a_role_chooses_its_room() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let window = desktop.open_office();
    add_agent(&desktop);
    desktop.type_into("Add Agent", "Opsy");
    desktop.click("label: Folder");
    desktop.type_into("Add Agent", "project");
    desktop.click("label: Role");
    desktop.expect_widget("label: DevOps");
    desktop.xdotool("key Down Down Return");
    desktop.expect_widget("label: Server Room");
    desktop.expect_active("Add Agent");
    desktop.xdotool("key alt+a");
    world.expect(&["agent", "list"], json!([{"role": "devops", "room": "server-room"}]));
    assert_eq!(window.text(), "");
}
