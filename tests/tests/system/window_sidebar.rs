//! The window's sidebar, Usage page and switcher, used with the mouse and the keys.

use std::fs;

use bullpen_demo::Thread;
use bullpen_tests::{Claude, Desktop, until};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::window_chat::add_agent;

/// The Team list's names and headings, in their order.
#[track_caller]
pub fn expect_team(desktop: &Desktop, wanted: &[&str]) {
    desktop.expect_widgets(&format!("the team {wanted:?}"), |names| {
        let (mut shown, mut last_group) = (Vec::new(), "");
        for row in names.iter().filter_map(|name| name.strip_prefix("list item: ")) {
            let (name, group) = (row.split(", ").next().unwrap(), row.rsplit(", ").next().unwrap());
            shown.extend((std::mem::replace(&mut last_group, group) != group).then_some(group));
            shown.push(name);
        }
        shown.split(|name| *name == "On Call").next() == Some(wanted)
    });
}

pub fn past(desktop: &Desktop, cwd: &str, days_ago: i64, title: &str) -> Thread {
    let mut thread = Thread::new(&desktop.world.path(".claude"), cwd).unwrap();
    thread.clock = Some(Timestamp::now() - SignedDuration::from_hours(24 * days_ago));
    thread.title(title).unwrap();
    thread.prompt("Begin").unwrap();
    thread
}

#[test]
fn the_team_is_grouped_and_filtered_and_its_doings_are_a_feed() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let agents = world.path(".config/bullpen/agents.yaml");
    world.daemon_pid();
    fs::write(&agents, "agents: [{id: docs, name: Dora, cwd: /code/docs, room: library}]").unwrap();
    let (mut api, mut web) = (world.actor("/code/api"), world.actor("/code/web"));
    api.ask("Bash", json!({"command": "make <all>"})).unwrap();
    web.prompt("Look around").unwrap();
    let window = desktop.open_office();
    expect_team(&desktop, &["Needs You", "api", "docs", "Dora", "web", "web"]);
    desktop.expect_no_widget("list item: Explore");
    desktop.click("label: Show 5 Specialists");
    desktop.expect_widget("list item: Explore, idle, On Call");
    desktop.click("button: Grouping and Filter");
    desktop.expect_menu_item("Group by Room");
    desktop.xdotool("key Down Return mousemove 600 400");
    desktop.expect_no_widget("menu item: ");
    expect_team(&desktop, &["Needs You", "api", "Library", "Dora", "Freelancers", "web"]);

    let mut run = web.delegate("Explore", "Find uses", "Find them").unwrap();
    run.call("Read", json!({"file_path": "/code/web/a.ts"})).unwrap();
    desktop.expect_widget("list item: Explore, working For web · Read: a.ts");
    desktop.click("button: Idle");
    expect_team(&desktop, &["Library", "Dora"]);
    desktop.click("button: Waiting");
    expect_team(&desktop, &["Needs You", "api"]);
    desktop.click("button: Working");
    expect_team(&desktop, &["Freelancers", "web", "Specialists", "Explore"]);
    web.collect(run, "In a.ts").unwrap();
    expect_team(&desktop, &["Freelancers", "web"]);
    desktop.click("button: Idle");
    expect_team(&desktop, &["Library", "Dora"]);

    fs::write(&agents, "agents:\n  - {id: docs, cwd: /code/docs, room: <attic>}").unwrap();
    desktop.expect_widget("label: ~/.config/bullpen/agents.yaml, line 2:");
    expect_team(&desktop, &["Library", "Dora"]);

    desktop.click("tab: Activity");
    desktop.expect_widget("label: To web");
    web.fail("API Error: 500").unwrap();
    desktop.click("label: web failed");
    desktop.expect_widget("label: Look around");
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn a_real_conversation_shows_its_helpers_its_tools_and_its_files() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let claude = Claude::start(world);
    let window = desktop.open_office();
    desktop.click("list item: project");
    desktop.expect_widget("label: No Messages Yet");

    let steps = json!([{"tool": "Bash", "input": {"command": "touch made"}}, {"text": "It is **made**."}]);
    let brief = json!({"description": "Make it", "subagent_type": "general-purpose", "prompt": Claude::script(&steps)});
    claude.play(json!([{"tool": "Agent", "input": brief}]));
    desktop.expect_widget("label: Helping now");
    desktop.click("button: general-purpose");
    desktop.expect_widget("label: Called by");
    claude.allow();
    desktop.expect_widget("label: It is made.");
    desktop.expect_widget("label: Completed after");
    desktop.expect_picture("run", |_| true);
    desktop.click("button: Details");
    desktop.click("tab: History");
    desktop.expect_widget("list item: Make it, It is **made**.");
    desktop.click("button: Back");
    desktop.click("button: Open Run");
    desktop.click("button: project");

    world.expect_session(json!({"state": "idle"}));
    let write = json!({"file_path": world.path("project/notes.txt"), "content": "one\ntwo\n"});
    claude.play(json!([{"tool": "Write", "input": write}, {"text": "# Saved\n<b>plain</b> & `code`"}]));
    claude.allow();
    desktop.expect_widget("label: <b>plain</b> & code");
    desktop.expect_widget("label: +one\n+two");
    desktop.expect_picture("conversation", |_| true);
    desktop.click("button: Details");
    desktop.click("tab: Changes");
    desktop.expect_widget("button: notes.txt · added · +2");
    world.expect_session(json!({"state": "idle"}));
    let edit = json!({"file_path": write["file_path"], "old_string": "two", "new_string": "three"});
    claude.play(json!([{"tool": "Edit", "input": edit}, {"text": "Edited"}]));
    claude.allow();
    desktop.expect_widget("button: notes.txt · added · +3 −1");
    desktop
        .expect_widgets("both edits", |names| names.iter().filter(|name| *name == "label: two").count() == 2);
    desktop.expect_picture("changes-without-git", |_| true);
    desktop.click("tab: Tools");
    desktop.expect_widget("list item: Bash: touch made, Done · by a specialist");
    desktop.click("tab: Metrics");
    desktop.expect_widget(&format!("label: {}", claude.pid()));
    let cost = world.json(&["usage"])["totals"]["cost_usd"].as_f64().unwrap();
    desktop.expect_widget(&format!("label: {}", bullpen_dbus::Cost { usd: cost, ..Default::default() }));
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn the_switcher_finds_people_titles_and_words() {
    let desktop = Desktop::still();
    let _api = desktop.world.actor("/code/api");
    let mut long = past(&desktop, "/code/shop", 3, "Tidy the basket");
    for number in 0..130 {
        long.say(&format!("Reply {number}.{}", if number == 70 { " A zebra." } else { "" })).unwrap();
    }
    let window = desktop.open_office();
    desktop.expect_widget("list item: api");
    let find = |words: &str, result: &str| {
        desktop.expect_active("Bullpen");
        desktop.xdotool("key ctrl+k");
        desktop.type_into("Find", words);
        desktop.expect_widgets(&format!("only {result:?}"), |names| {
            let results = names.iter().skip_while(|name| !name.ends_with(": Results"));
            results.filter(|name| name.starts_with("list item")).map(|name| name.contains(result)).eq([true])
        });
        desktop.xdotool("key Return");
    };
    find("api", "api, Idle");
    desktop.expect_widget("label: Message api");
    find("BASKET tidy", "Tidy the basket");
    desktop.expect_in_sight("label: Reply 129.");
    find("zebr", "A zebra.");
    desktop.expect_in_sight("label: Reply 70. A zebra.");
    desktop.expect_in_sight("label: Reply 71.");
    desktop.click("button: Show latest messages");
    desktop.expect_in_sight("label: Reply 129.");
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn agents_are_added_renamed_starred_and_removed() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let _freelancer = world.actor(world.path("tmp").to_str().unwrap());
    let window = desktop.open_office();
    let expect_agents = |wanted: &[(&str, bool)]| {
        let agents = || world.json(&["agent", "list"]).as_array().unwrap().clone();
        until("the agents", agents, |all| {
            all.iter()
                .map(|one| (one["name"].as_str().unwrap(), one["starred"] == true))
                .eq(wanted.iter().copied())
        });
        desktop.expect_active("Bullpen");
    };
    let choose = |item: &str, key: &str| {
        desktop.expect_active("Bullpen");
        desktop.click("button: Agent Menu");
        desktop.expect_menu_item(item);
        desktop.xdotool(&format!("key {key}"));
    };

    add_agent(&desktop);
    desktop.type_into("Add Agent", "Ada <i>");
    desktop.click("label: Folder");
    desktop.type_into("Add Agent", "projec");
    desktop.xdotool("key Return");
    desktop.expect_widget(&format!("label: {} is not a folder", world.path("projec").display()));
    desktop.expect_picture("add-agent", |_| true);
    desktop.type_into("Add Agent", "t");
    desktop.xdotool("key Return");
    expect_agents(&[("Ada <i>", false)]);
    desktop.expect_widget("label: Your first message starts Claude Code in ~/project.");
    choose("Star", "s");
    expect_agents(&[("Ada <i>", true)]);
    desktop.click("button: Back");
    expect_team(&desktop, &["Starred", "Ada <i>", "tmp", "tmp"]);

    desktop.click("list item: tmp");
    choose("Rename", "r");
    desktop.type_into("Rename", "Bea");
    desktop.xdotool("key Return");
    expect_agents(&[("Ada <i>", true), ("Bea", false)]);
    choose("Remove", "m");
    desktop.expect_active("Remove Bea?");
    desktop.click("button: Remove");
    expect_agents(&[("Ada <i>", true)]);
    expect_team(&desktop, &["Starred", "Ada <i>", "tmp", "tmp"]);
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn the_usage_page_has_the_command_lines_sums() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let window = desktop.open_office();
    desktop.click("tab: Usage");
    desktop.expect_widget("label: No Usage");
    for (cwd, days_ago, model) in
        [("/w/api", 2, "claude-opus-5-6"), ("/w/web", 9, "claude-sonnet-5-6"), ("/w/old", 200, "later")]
    {
        let mut thread = past(&desktop, cwd, days_ago, "Work");
        thread.model = model;
        (0..20).for_each(|_| thread.say("Done").unwrap());
    }
    let rows = |by: &str| world.json(&["usage", "--by", by])["rows"].as_array().unwrap().clone();
    let dollars = |row: &serde_json::Value| format!("${:.2}", row["cost_usd"].as_f64().unwrap());
    let expect_bar = |name: &str, figure: &str| {
        let pair = [format!("label: {name}"), format!("label: {figure}")];
        desktop.expect_widgets(&format!("{pair:?}"), |names| names.windows(2).any(|two| two == pair));
    };
    let (projects, days) = (rows("project"), rows("day"));
    let cost_of = |project: &str| dollars(projects.iter().find(|row| row["project"] == project).unwrap());
    expect_bar("/w/api", &cost_of("/w/api"));
    desktop.expect_widget("label: By Session");
    expect_bar("Work · web", &cost_of("/w/web"));
    expect_bar("Sonnet 5.6", &cost_of("/w/web"));
    desktop.expect_widgets("the latest day's column", |names| {
        names.iter().any(|name| name.starts_with("image: ") && name.ends_with(&dollars(days.last().unwrap())))
    });
    desktop.expect_no_widget("label: /w/old");

    desktop.click("label: Last 30 Days");
    desktop.expect_widget("label: All Time");
    desktop.xdotool("key End Return");
    expect_bar("/w/old", "unknown");
    desktop.expect_widget("label: By Week");
    desktop.expect_picture("usage", |_| true);
    assert_eq!(window.text(), "", "no warning from GTK");
}

#[test]
fn the_sidebar_follows_a_process_into_its_next_session_however_late_that_shows() {
    let desktop = Desktop::still();
    let mut actor = desktop.world.actor("/code/api");
    actor.prompt("The first conversation").unwrap();
    desktop.open_office();
    desktop.click("list item: api");
    desktop.expect_widget("label: The first conversation");
    let entry = std::fs::read_to_string(&actor.entry).unwrap();
    std::fs::remove_file(&actor.entry).unwrap();
    desktop.expect_widget("label: Ended");

    let mut next = desktop.world.thread("/code/api");
    next.prompt("The second conversation").unwrap();
    std::fs::write(&actor.entry, entry.replace(&actor.id, &next.id)).unwrap();
    desktop.expect_widget("label: The second conversation");
}
