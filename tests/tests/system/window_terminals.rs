//! Terminals in the window. VTE tells a screen reader nothing, so its pixels and its child are the proof.

use bullpen_dbus::TERMINAL_FOREGROUND;
use bullpen_tests::{Claude, Desktop, claude_code, until};
use serde_json::{Value, json};

use crate::own::{ask, bash, say};
use crate::real::allow_without_asking;
use crate::sess::Sess;
use crate::window_chat::open_ada;

const MARKER: u32 = 0x12_ab_cd;
const PRINT_MARKER: &str = r"\033[48;2;18;171;205m          \033[m";

fn size(sess: &Sess<'_>) -> Value {
    let screen = sess.json(&["obs", "screen", "now"]);
    json!([screen["columns"], screen["rows"]])
}

/// A tile on the wall has the name too, so this waits for the tools as well.
fn open_from_the_wall(desktop: &Desktop, name: &str) {
    desktop.click(&format!("button: Terminal {name},"));
    desktop.expect_widget("button: Find in Terminal");
}

#[test]
fn what_is_typed_into_vte_reaches_the_child_and_looking_sends_nothing() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let modes = r"\033[?1004h\033[?2004h\033[c";
    let sess = Sess::recorder(world, "keys", &format!(r"{modes}{PRINT_MARKER} https://example.org/a\r\n"));
    let window = desktop.open_office();
    desktop.expect_widget("button: Find");
    assert_eq!(world.run(&["bullpen", "sess", "watch"]), "success\n");
    desktop.expect_picture("terminal-wall-one", |picture| !picture.find(MARKER).is_empty());
    open_from_the_wall(&desktop, "keys");
    desktop.expect_picture("terminal-command", |picture| !picture.find(MARKER).is_empty());
    assert_eq!(size(&sess), json!([120, 30]));

    // The window's own shortcuts are the program's here.
    desktop.type_into("Bullpen", "é<b>");
    desktop
        .xdotool("key BackSpace ctrl+space ctrl+w ctrl+k ctrl+q Escape Home shift+Tab shift+Return Return");
    let recorded = || {
        std::fs::read_to_string(world.path("project/keys"))
            .unwrap()
            .replace("\x1b[I", "")
            .replace("\x1b[O", "")
    };
    let mut typed = "\x1b[?6cé<b>\x7f\0\x17\x0b\x11\x1b\x1b[H\x1b[Z\r\r".to_owned();
    until("the keys", recorded, |input| *input == typed);
    let fitted = until("its size", || size(&sess), |size| *size != json!([120, 30]));

    let unselected = desktop.expect_picture("terminal-typed", |_| true).find(TERMINAL_FOREGROUND).len();
    desktop.xdotool("key ctrl+shift+f");
    desktop.type_into("Bullpen", "EXAMPLE.org");
    desktop.expect_picture("terminal-find", |picture| {
        picture.find(TERMINAL_FOREGROUND).len() > unselected + 500
    });
    desktop.xdotool("key Escape");
    desktop.expect_no_widget("button: Earlier Match");
    desktop.xdotool("key ctrl+shift+c ctrl+shift+v");
    typed += "\x1b[200~example.org\x1b[201~";
    until("the paste", recorded, |input| *input == typed);

    desktop.xdotool("key ctrl+equal ctrl+equal");
    until("fewer columns", || size(&sess), |size| size[0].as_u64() < fitted[0].as_u64());
    assert!(
        std::fs::read_to_string(world.path(".config/bullpen/window.ini")).unwrap().contains("font-size=12")
    );

    world.kill_daemon();
    until("the window to be back", || world.named("bullpend"), |daemons| !daemons.is_empty());
    desktop.expect_no_widget("label: Reconnecting");
    desktop.type_into("Bullpen", "after");
    until("the keys", recorded, |input| *input == typed.clone() + "after");
    assert_eq!(window.text(), "");
}

#[test]
fn a_shell_opens_in_a_folder_shows_its_changes_and_stays_in_history() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let window = desktop.open_office();
    desktop.expect_widget("button: Find");
    desktop.xdotool("key ctrl+t");
    desktop.type_into("New Terminal", "~/project");
    desktop.xdotool("key Return");
    desktop.expect_widget("button: Full Screen");
    let shell = Sess::named(world, "shell");
    let narrow = until("its size", || size(&shell), |size| *size != json!([120, 30]));

    desktop.click("button: Full Screen");
    desktop.expect_widget("label: No Changes");
    until("more columns", || size(&shell), |size| size[0].as_u64() > narrow[0].as_u64());
    desktop.type_into("Bullpen", &format!("touch made.txt; ls --color -a ..; printf '{PRINT_MARKER}\\n'"));
    desktop.xdotool("key Return");
    desktop.expect_widget("button: made.txt · added");
    desktop.expect_picture("terminal-full-screen", |picture| !picture.find(MARKER).is_empty());
    desktop.xdotool("key F11");
    desktop.expect_widget("button: Full Screen");

    shell.enter("exit 3");
    desktop.expect_widget("label: shell · Exited with code 3");
    desktop.xdotool("key alt+6");
    desktop.expect_widget("label: No Terminals Are Open");
    world.run(&["bullpen", "restart"]);
    desktop.expect_picture("terminal-wall-empty", |picture| picture.find(MARKER).is_empty());
    desktop.click("list item: shell, project");
    desktop.expect_picture("terminal-finished", |picture| !picture.find(MARKER).is_empty());
    desktop.click("button: Details");
    desktop.click("tab: History");
    desktop.expect_widget("list item: shell, project");
    assert_eq!(window.text(), "");
}

#[test]
fn a_conversation_goes_on_in_the_terminal_which_pauses_chat() {
    let (desktop, model, window) = open_ada();
    let world = &desktop.world;
    say(world, "ada", "Hello from chat");
    world.expect_session(json!({"state": "idle"}));
    desktop.click("button: Use Terminal");
    desktop.expect_widget("button: Pick a Conversation to Resume");
    desktop.expect_picture("terminal-closed", |_| true);
    desktop.click("button: Continue “SCRIPT");
    world.expect(&["sess", "list"], json!([{"agent": "ada", "status": "idle"}]));
    let terminal = Sess::named(world, "ada");
    terminal.wait("Hello from chat");
    desktop.expect_widget("button: Collapse");

    world.write("s", json!([{"text": "**Hello** from the terminal", "after": "go"}]).to_string());
    desktop.type_into("Bullpen", "first");
    desktop.xdotool("key shift+Return");
    desktop.type_into("Bullpen", &Claude::script(&json!(world.path("s"))));
    terminal.wait("/s\"$");
    desktop.xdotool("key Return");
    desktop.expect_widget("label: Thinking");
    until("the prompt", || model.last_request().to_string(), |request| request.contains(r"first\nSCRIPT"));
    desktop.click("button: Collapse");
    desktop.expect_widget("label: Chat is paused");
    desktop.expect_no_widget("label: Message Ada");
    desktop.expect_picture("terminal-collapsed", |_| true);
    world.write("project/go", "");
    desktop.expect_widget("button: Collapse");
    terminal.run(&["obs", "agent", "reply"]);
    desktop.expect_picture("terminal-claude", |_| true);

    desktop.click("button: Use Chat");
    desktop.expect_widget("label: Hello from the terminal");
    desktop.click("button: Close Terminal");
    desktop.expect_widget("label: Message Ada");
    assert_eq!(world.json(&["sess", "list"]), json!([]));

    world.write(".config/bullpen/window.ini", "[Terminal]\nopen-first=true\n");
    desktop.click("button: Back");
    desktop.click("list item: Ada");
    desktop.expect_widget("label: The Terminal Is Closed");
    assert_eq!(window.text(), "");
}

#[test]
fn workers_are_marked_and_linked_to_their_orchestrator() {
    let (desktop, _model, window) = open_ada();
    let world = &desktop.world;
    allow_without_asking(world, &["Bash"]);
    let starts = [
        format!("--sess=coder --cmd='{} --permission-mode manual'", claude_code().display()),
        "--sess=reviewer --worker --cmd='python3'".to_owned(),
        "--sess=server --cmd='ls -l --color /usr/lib; cat'".to_owned(),
        "--sess=build --cmd='make nothing'".to_owned(),
    ];
    ask(
        world,
        "ada",
        json!([bash(&starts.map(|start| format!("bullpen sess start {start};")).concat()), {"text": "Started"}]),
    );
    world.expect_among(&["sess", "list"], json!({"name": "coder", "status": "idle"}));
    desktop.expect_widget("button: server");
    desktop.expect_picture("terminal-orchestrator", |_| true);
    desktop.click("button: coder");
    desktop.expect_widget("label: Works for");
    desktop.expect_picture("terminal-worker", |_| true);
    desktop.click("button: Ada");
    desktop.click("button: Back");
    desktop.expect_widget("list item: coder, idle For Ada, project");
    desktop.expect_widget("list item: reviewer, running For Ada, project");
    desktop.expect_picture("terminal-workers", |_| true);
    desktop.xdotool("key alt+6");
    desktop.expect_widget("button: Terminal coder, Worker for Ada");
    desktop.expect_widget("button: Terminal build, Exited with code");
    desktop.expect_picture("terminal-wall", |_| true);
    assert_eq!(window.text(), "");
}

#[test]
fn a_click_goes_to_a_program_that_takes_the_mouse_and_with_ctrl_opens_a_link() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let entry = "[Desktop Entry]\nType=Application\nName=Browser\nExec=ln -s %u opened\nPath=";
    world
        .write(".local/share/applications/browser.desktop", format!("{entry}{}\n", world.path("").display()));
    world.write(".config/mimeapps.list", "[Default Applications]\nx-scheme-handler/https=browser.desktop\n");
    let link = format!(r"\033]8;;https://example.org/a\007{PRINT_MARKER}\033]8;;\007");
    let sess = Sess::recorder(world, "mouse", &format!(r"\033[?1000h\033[?1006h\r\n{link}"));
    let window = desktop.open_office();
    desktop.click("tab: Terminals");
    open_from_the_wall(&desktop, "mouse");
    desktop.xdotool("key F11");
    desktop.expect_widget("button: Leave Full Screen");
    desktop.type_into("Bullpen", "a");
    sess.expect_recorded("a");
    until("its size", || size(&sess), |size| *size != json!([120, 30]));
    let (x, y) =
        desktop.expect_picture("terminal-link", |picture| !picture.find(MARKER).is_empty()).middle_of(MARKER);
    desktop.xdotool(&format!("mousemove {} {y} keydown ctrl click 1 keyup ctrl", x - 4));
    let opened = || std::fs::read_link(world.path("opened")).ok();
    until("the browser", opened, |link| *link == Some("https://example.org/a".into()));
    desktop.xdotool("click 1");
    sess.expect_recorded("a\x1b[<0;5;2M\x1b[<0;5;2m");
    assert_eq!(window.text(), "");
}
