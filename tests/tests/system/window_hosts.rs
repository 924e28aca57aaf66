//! One window for several machines, and its first run.

use bullpen_tests::{Desktop, Model, until};
use serde_json::json;

use crate::own::{bash, begin, request};
use crate::remote::Vm;
use crate::sess::Sess;
use crate::window_chat::answer;
use crate::window_studio::add_definition;

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn a_host_is_added_notifies_is_answered_goes_grey_and_catches_up() {
    let mut desktop = Desktop::still();
    let Vm { dev, machine, .. } = &Vm::for_client(&mut desktop.world);
    let world = &desktop.world;
    let mut local = world.actor("/code/api");
    let window = desktop.open_office();
    desktop.expect_widget("list item: api, idle");
    desktop.xdotool("key ctrl+comma");
    desktop.expect_active("Preferences");
    desktop.click("text box: Add an SSH Target");
    desktop.type_into("Preferences", "vm");
    desktop.xdotool("key Return");
    desktop.expect_widget("label: Connected");
    desktop.expect_picture("hosts-preferences", |_| true);
    desktop.dismiss("Preferences");
    assert!(
        std::fs::read_to_string(world.path(".config/bullpen/window.ini"))
            .unwrap()
            .contains("[Hosts]\nssh=vm\n")
    );

    let reply =
        begin(dev, "vera", json!([bash("mkfifo one"), bash("mkfifo two"), {"text": "Both are made"}]));
    desktop.expect_displayed(1);
    until(
        "the notification",
        || desktop.notifications(),
        |all| {
            all.last().is_some_and(|one| {
                one.summary == "Vera on vm needs permission" && one.buttons == ["Allow", "Deny"]
            })
        },
    );
    desktop.press_on_notification("Allow");
    request(dev, json!({"summary": "Bash: mkfifo two"}));
    local.ask("Bash", json!({"command": "npm test"})).unwrap();
    desktop.expect_widget("button: 2 waiting");
    desktop.expect_widget("list item: Vera on vm, waiting");
    desktop.expect_settled("hosts-two", |picture| !picture.amber().is_empty());

    machine.cut_link();
    desktop.expect_widget("list item: Vera on vm, Out of reach");
    desktop.expect_widget("label: Reconnecting. Cannot reach vm");
    desktop.expect_widget("button: 1 waiting");
    local.allow().unwrap();
    desktop.expect_widget("list item: api, working");
    desktop.expect_displayed(0);
    desktop.expect_settled("hosts-lost", |_| true);
    let shell = Sess::recorder(dev, "keys", "ready");
    machine.start_sshd();

    desktop.expect_widget("button: 1 waiting");
    desktop.xdotool("key ctrl+i");
    desktop.expect_widget("button: Open Vera on vm");
    desktop.expect_picture("hosts-inbox", |_| true);
    answer(&desktop, dev, "button: Allow");
    reply.expect("Both are made");
    desktop.xdotool("key ctrl+k");
    desktop.type_into("Find", "vera vm");
    desktop.xdotool("key Return");
    desktop.expect_widget("label: Both are made");
    desktop.expect_widget("label: Message Vera");
    desktop.type_into("Bullpen", "From the laptop");
    desktop.xdotool("key Return");
    dev.expect_among(&["search", "laptop"], json!({"role": "user"}));
    desktop.expect_picture("hosts-chat", |_| true);

    desktop.xdotool("key alt+6");
    desktop.click("button: Terminal keys,");
    desktop.expect_widget("button: Find in Terminal");
    desktop.type_into("Bullpen", "typed here");
    shell.expect_recorded("typed here");

    // The form starts on the host of what is open.
    desktop.xdotool("key ctrl+shift+t");
    desktop.expect_active("New Terminal");
    desktop.expect_picture("hosts-new-terminal", |_| true);
    desktop.xdotool("key Return");
    dev.expect_among(&["sess", "list"], json!({"kind": "shell", "cwd": dev.path("project")}));

    dev.run(&["bullpen", "stop", "--force"]);
    desktop.expect_widget("label: The Bullpen daemon on vm is stopped");
    std::thread::sleep(std::time::Duration::from_secs(3));
    assert_eq!(dev.named("bullpend"), []);
    desktop.click("button: Start");
    desktop.expect_no_widget("label: The Bullpen daemon on vm");

    desktop.xdotool("key alt+1 ctrl+comma");
    desktop.expect_active("Preferences");
    desktop.click("button: Remove vm");
    desktop.xdotool("key Escape");
    desktop.expect_widget("button: api · working");
    desktop.expect_no_widget("button: Vera");
    until("ssh to end", || world.named("ssh"), Vec::is_empty);
    assert_eq!(window.text(), "");
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn the_board_and_the_studio_show_another_host_and_lead_back_when_it_is_down() {
    let mut desktop = Desktop::still();
    let Vm { dev, machine, .. } = &Vm::for_client(&mut desktop.world);
    desktop.world.write(".config/bullpen/window.ini", "[Hosts]\nssh=vm\n");
    for (world, place) in [(&desktop.world, "here"), (dev, "there")] {
        world.run(&["bullpen", "hive", "task", &format!("Sweep {place}")]);
        world.run(&["bullpen", "library", "new", "agent", &format!("scout-{place}")]);
    }
    let window = desktop.open_office();
    desktop.expect_widget("list item: Vera on vm");
    let pages = [("alt+3", "button: Sweep "), ("alt+4", "list item: scout-")];
    for (keys, row) in pages {
        desktop.xdotool(&format!("key {keys}"));
        desktop.expect_widget(&format!("{row}here"));
        desktop.click("label: This Computer");
        desktop.expect_widget("label: vm");
        desktop.xdotool("key Down Return");
        desktop.expect_widget(&format!("{row}there"));
    }
    add_definition(&desktop, 'n');
    desktop.expect_active("New Definition on vm");
    desktop.xdotool("key Escape");
    desktop.expect_active("Bullpen");
    machine.cut_link();
    desktop.expect_widget("label: Reconnecting. Cannot reach vm");
    for (keys, row) in pages {
        desktop.xdotool(&format!("key {keys}"));
        desktop.expect_widget("label: Cannot Load This");
        desktop.expect_picture("hosts-way-back", |_| true);
        desktop.click("button: Show This Computer");
        desktop.expect_widget(&format!("{row}here"));
    }
    assert_eq!(window.text(), "");
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn one_daemon_under_two_names_is_shown_once() {
    let mut desktop = Desktop::still();
    let Vm { dev, .. } = &Vm::for_client(&mut desktop.world);
    begin(dev, "vera", json!([bash("mkfifo one")]));
    desktop.world.write(".config/bullpen/window.ini", "[Hosts]\nssh=vm;dev@vm\n");
    let window = desktop.open_office();
    desktop.expect_widget("list item: Vera on dev@vm, waiting");
    desktop.xdotool("key ctrl+comma");
    desktop.expect_active("Preferences");
    desktop.expect_widget("label: Shown already, as dev@vm");
    desktop.expect_picture("hosts-repeated", |_| true);
    desktop.expect_no_widget("list item: Vera on vm");
    desktop.expect_displayed(1);

    desktop.click("button: Remove dev@vm");
    desktop.xdotool("key Escape");
    desktop.expect_widget("list item: Vera on vm, waiting");
    desktop.expect_widget("button: 1 waiting");
    assert_eq!(window.text(), "");
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn closing_the_window_withdraws_another_hosts_notification() {
    let mut desktop = Desktop::still();
    let Vm { dev, .. } = &Vm::for_client(&mut desktop.world);
    begin(dev, "vera", json!([bash("mkfifo one")]));
    desktop.world.run(&["bullpen", "open", "--host", "vm"]);
    desktop.expect_displayed(1);
    desktop.expect_active("Bullpen");
    desktop.xdotool("key ctrl+q");
    desktop.expect_displayed(0);
    until("the window to end", || desktop.world.named("bullpen-office"), Vec::is_empty);
}

#[test]
fn the_first_run_opens_on_the_office_and_sets_up_from_a_banner() {
    let mut desktop = Desktop::still();
    let _model = Model::for_agents(&mut desktop.world);
    let world = &desktop.world;
    world.write(".config/bullpen/window.ini", "");
    world.write(".claude/skills", "A file, where a folder has to be");
    let window = desktop.open_office();
    desktop.expect_widget("button: Start a Session");
    desktop.expect_widget("label: Set up Bullpen");
    desktop.expect_picture("first-run", |picture| picture.is_furnished());

    desktop.click("button: Set Up");
    desktop.expect_widget("image: Hooks and skills: Failed");
    desktop.expect_widget("image: Application icon: Done");
    desktop.expect_picture("first-run-failed", |_| true);
    std::fs::remove_file(world.path(".claude/skills")).unwrap();
    desktop.click("button: Try Again");
    desktop.expect_widget("image: Hooks and skills: Done");
    world.run(&["bullpen", "doctor"]);
    desktop.click("button: Done");
    desktop.expect_no_widget("label: Bullpen is set up");
    assert_eq!(window.text(), "");
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn another_hosts_agents_are_edited_in_a_terminal_there() {
    let mut desktop = Desktop::still();
    let Vm { dev, .. } = &Vm::for_client(&mut desktop.world);
    dev.write(".config/bullpen/agents.yaml", "agents:\n  - {id: Bo, cwd: /usr}\n");
    dev.run(&["sh", "-c", "echo \"EDITOR='tee -a'\" >>~/.config/bullpen/environment"]);
    desktop.world.run(&["bullpen", "--host=vm", "restart"]);
    desktop.world.write(".config/bullpen/window.ini", "[Hosts]\nssh=vm\n");
    let window = desktop.open_office();
    desktop.click("list item: Bo on vm");
    desktop.click("button: Agent Menu");
    desktop.expect_menu_item("Edit agents.yaml");
    desktop.xdotool("key d");
    desktop.expect_widget("button: Find in Terminal");
    desktop.type_into("Bullpen", "  - {id: Cy, cwd: /opt}");
    desktop.expect_picture("hosts-edit-agents", |_| true);
    desktop.xdotool("key Return");
    dev.expect_among(&["agent", "list"], json!({"name": "Cy"}));
    assert_eq!(window.text(), "");
}

/// On another host, since the mode is refused to root.
#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn allow_all_needs_a_yes_and_stays_in_sight() {
    let mut desktop = Desktop::still();
    let Vm { dev, .. } = &Vm::for_client(&mut desktop.world);
    desktop.world.write(".config/bullpen/window.ini", "[Hosts]\nssh=vm\n");
    let window = desktop.open_office();
    desktop.click("list item: Vera on vm");
    for (button, mode) in [("Cancel", "default"), ("Allow All", "bypassPermissions")] {
        desktop.expect_active("Bullpen");
        // Off the button, whose tooltip may cover it.
        desktop.xdotool("mousemove 1200 400");
        desktop.click("label: Ask first");
        desktop.expect_widget("list item: Allow all · ");
        desktop.xdotool("key End Return");
        desktop.expect_active("Allow All for Vera on vm?");
        desktop.expect_picture("allow-all", |_| true);
        assert_eq!(dev.json(&["agent", "mode", "Vera"])["permission_mode"], "default");
        desktop.click(&format!("button: {button}"));
        dev.expect(&["agent", "mode", "Vera"], json!({"permission_mode": mode}));
    }
    desktop.expect_active("Bullpen");
    desktop.click("button: Back");
    desktop.expect_widget("list item: Vera on vm, idle in Allow all");
    assert_eq!(window.text(), "");
}
