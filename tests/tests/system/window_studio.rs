//! The Studio.

use bullpen_tests::{Claude, Desktop, Model, Picture, until};
use serde_json::json;

use crate::library::{definition, library, text};
use crate::library_runs::write_pair;
use crate::library_sources::{kit, shop};

fn studio() -> (Desktop, Model) {
    let mut desktop = Desktop::still();
    let model = Model::for_agents(&mut desktop.world);
    (desktop, model)
}

/// Chooses from the menu under +, by an item's letter.
pub fn add_definition(desktop: &Desktop, letter: char) {
    desktop.click("button: Add a Definition");
    desktop.expect_menu_item("From a Template");
    desktop.xdotool(&format!("key {letter}"));
}

fn delete_from_skill(desktop: &Desktop, button: &str) {
    for widget in ["label: Back to SKILL.md", button] {
        desktop.scroll_down_to(widget);
        desktop.click(widget);
    }
}

fn enter(desktop: &Desktop, field: &str, text: &str) {
    desktop.click(&format!("text box: {field}"));
    desktop.xdotool("key ctrl+a");
    desktop.type_into("Bullpen", text);
}

#[track_caller]
fn expect_in(desktop: &Desktop, file: &str, wanted: &str) {
    let read = || std::fs::read_to_string(desktop.world.path(file)).unwrap_or_default();
    until(file, read, |text| text.contains(wanted));
}

#[test]
fn the_user_creates_edits_tries_and_deletes_an_agent() {
    let (desktop, _model) = studio();
    let (world, file) = (&desktop.world, ".claude/agents/scout.md");
    let window = desktop.open_office();
    desktop.click("tab: Studio");
    desktop.expect_widget("label: No Definitions");
    desktop.expect_picture("studio-empty", |_| true);
    add_definition(&desktop, 'n');
    desktop.type_into("New Definition", "scout");
    desktop.xdotool("key Return");
    desktop.expect_active("Bullpen");
    desktop.expect_focus("text box: Prompt");
    enter(&desktop, "Description", "Use for: <b>looking</b> around");
    desktop.xdotool("key ctrl+s");
    world.expect(
        &["library", "list"],
        json!([{"description": "Use for: <b>looking</b> around", "loads": true}]),
    );

    assert!(!text(world, file).contains("When to use"));
    desktop.click("button: Start Chat");
    enter(&desktop, "Message", &Claude::script(&json!([{"text": "Nothing in sight"}])));
    desktop.xdotool("key Return");
    desktop.expect_widget("label: Nothing in sight");
    desktop.expect_picture("studio-agent", |_| true);

    enter(&desktop, "Prompt", "Report **briefly**.");
    library(world, &["set", "agent", "scout", "model", "haiku"]);
    desktop.expect_widget("label: The file has changed meanwhile");
    desktop.click("tab: Preview");
    desktop.expect_widget("label: Report briefly.");
    desktop.expect_picture("studio-conflict", |_| true);
    desktop.xdotool("key ctrl+w");
    desktop.expect_active("Discard Changes?");
    desktop.xdotool("key Escape");
    desktop.expect_active("Bullpen");
    desktop.click("button: Keep Mine");
    expect_in(&desktop, file, "Report **briefly**.");
    assert!(text(world, file).contains("haiku"));

    desktop.click("button: Delete");
    desktop.expect_widget("label: No Definitions");
    desktop.click("button: Undo");
    expect_in(&desktop, file, "Report **briefly**.");
    world.write(".claude/agents/broken.md", "---\nname: broken\n---\n");
    desktop.click("list item: broken");
    desktop.expect_widget("label: It has no description.");
    desktop.click("tab: Raw");
    desktop.expect_picture("studio-broken", |_| true);

    world.write(".claude/skills/maps/legend.md", "North is up");
    world.write(".claude/skills/maps/SKILL.md", definition("maps", "Draws them"));
    desktop.click("list item: maps");
    desktop.click("tab: Form");
    desktop.scroll_down_to("label: Add File…");
    desktop.click("label: legend.md");
    desktop.expect_widget("label: This is legend.md");
    enter(&desktop, "Prompt", "South is up");
    desktop.xdotool("key ctrl+s");
    expect_in(&desktop, ".claude/skills/maps/legend.md", "South is up");
    delete_from_skill(&desktop, "button: Delete legend.md");
    desktop.expect_no_widget("label: legend.md");
    assert!(!world.path(".claude/skills/maps/legend.md").exists());
    desktop.expect_picture("studio-skill", |_| true);
    desktop.expect_no_widget("label: Deleted legend.md");
    desktop.scroll_down_to("label: Add File…");
    desktop.click("label: Add File…");
    desktop.type_into("Add File", "../outside.md");
    desktop.xdotool("key Return");
    desktop.expect_widget("label: Name a file inside");
    desktop.xdotool("key ctrl+a");
    desktop.type_into("Add File", "notes/scale.md");
    desktop.xdotool("key Return");
    desktop.expect_widget("label: This is scale.md");
    desktop.type_into("Bullpen", "One to one");
    desktop.xdotool("key ctrl+s");
    expect_in(&desktop, ".claude/skills/maps/notes/scale.md", "One to one");
    world.write(".claude/skills/maps/notes/SKILL.md", "An example");
    delete_from_skill(&desktop, "button: Delete notes/SKILL.md");
    desktop.expect_no_widget("label: notes/SKILL.md");
    expect_in(&desktop, ".claude/skills/maps/notes/scale.md", "One to one");
    desktop.resize(800, 600);
    desktop.expect_picture("studio-small", |_| true);
    assert_eq!(window.text(), "");
}

#[test]
fn the_user_builds_and_runs_a_workflow_and_finds_it_in_the_graph() {
    let (desktop, _model) = studio();
    let world = &desktop.world;
    let window = desktop.open_office();
    desktop.click("tab: Studio");
    for (tab, empty) in [("Graph", "Nothing to Draw"), ("Workflows", "No Workflows")] {
        desktop.click(&format!("tab: {tab}"));
        desktop.expect_widget(&format!("label: {empty}"));
        desktop.expect_picture(&format!("studio-{tab}-empty"), |_| true);
    }
    write_pair(world, [json!([{"text": "Seven pages"}]), json!([{"text": "Approved"}])]);
    desktop.click("list item: pair");
    desktop.click("button: Add Step");
    enter(&desktop, "Folder", "~/project");
    desktop.click("button: Run");
    world.expect(&["library", "show", "workflow", "pair"], json!({"fields": {"steps": [{}, {}, {}]}}));
    world.expect(&["library", "runs"], json!([{"state": "completed"}]));
    desktop.expect_widget("button: Retry from Step 3");
    desktop.expect_picture("studio-workflow", |_| true);

    desktop.click("tab: Graph");
    desktop.expect_picture("studio-graph-small", |_| true);
    for number in 0..497 {
        let about = format!("Part {number}\nskills: skill-{}", number / 5 * 5);
        match number % 5 {
            0 => world.write(&format!(".claude/skills/skill-{number}/SKILL.md"), "A skill"),
            1 => world.write(
                &format!(".claude/commands/do-{number}.md"),
                format!("Ask agent-{} and agent-{}.", number + 1, number / 10 * 5 + 3),
            ),
            _ => world.write(
                &format!(".claude/agents/{number}.md"),
                definition(&format!("agent-{number}"), &about),
            ),
        }
    }
    desktop.expect_widget("image: Graph of 500 ");
    desktop.expect_picture("studio-graph-500", |_| true);
    desktop.click("search box: Filter the Graph");
    desktop.type_into("Bullpen", "drafter");
    desktop.expect_widget("image: Graph of 2 ");
    assert_eq!(window.text(), "");
}

#[test]
fn the_user_takes_a_template_an_import_and_a_plugin_and_changes_a_setting() {
    let (desktop, _model) = studio();
    let world = &desktop.world;
    let window = desktop.open_office();
    desktop.click("tab: Studio");
    add_definition(&desktop, 't');
    let template = world.json(&["library", "templates"])[0]["name"].take();
    desktop.click(&format!("list item: {}", template.as_str().unwrap()));
    desktop.expect_widget("button: Use Template…");
    desktop.expect_picture("studio-templates", |_| true);
    desktop.click("button: Use Template…");
    desktop.expect_active("Use Template");
    desktop.xdotool("key Return");
    world.expect(&["library", "list"], json!([{"name": template}]));
    desktop.expect_active("Bullpen");

    add_definition(&desktop, 'i');
    desktop.expect_picture("studio-import-empty", |_| true);
    enter(&desktop, "Repository", &kit(world));
    desktop.xdotool("key Return");
    desktop.click("list item: bold");
    desktop.expect_widget("button: Import");
    desktop.expect_picture("studio-import", |_| true);
    desktop.click("button: Import");
    desktop.expect_active("Trust bold?");
    assert!(!world.path(".claude/agents/bold.md").exists());
    desktop.xdotool("key alt+t");
    expect_in(&desktop, ".claude/agents/bold.md", "permissionMode");
    desktop.expect_active("Bullpen");

    desktop.click("tab: Plugins");
    desktop.expect_widget("label: No Plugins");
    desktop.expect_picture("studio-plugins-empty", |_| true);
    enter(&desktop, "Add a Folder", &shop(world));
    desktop.xdotool("key Return");
    desktop.click("list item: near");
    desktop.click("button: Install");
    desktop.expect_widget("button: Uninstall");
    desktop.expect_widget("label: agent near:tidy: Tidies");
    desktop.expect_picture("studio-plugins", |_| true);

    desktop.click("tab: Settings");
    enter(&desktop, "Status Line Command", "date");
    desktop.xdotool("key ctrl+s");
    let saved =
        json!({"statusLine": {"type": "command", "command": "date"}, "enabledPlugins": {"near@shop": true}});
    world.expect(&["library", "show", "settings", "user"], json!({"fields": saved}));
    desktop.expect_picture("studio-settings", |_| true);
    assert_eq!(window.text(), "");
}

#[test]
fn a_project_is_offered_that_was_worked_in_before_any_daemon_ran_and_is_remembered() {
    let (desktop, _model) = studio();
    let world = &desktop.world;
    world.write("old/.claude/agents/keeper.md", definition("keeper", "Knows the old ways"));
    let mut earlier = world.actor(world.path("old").to_str().unwrap());
    earlier.prompt("Long ago").unwrap();
    drop(earlier);
    let window = desktop.open_office();
    desktop.click("tab: Studio");
    desktop.expect_widget("label: No Project");
    desktop.expect_no_widget("label: Knows the old ways");
    desktop.click("label: No Project");
    desktop.expect_widget("label: ~/old");
    desktop.xdotool("key Down Return");
    desktop.expect_widget("label: Knows the old ways");
    desktop.xdotool("key ctrl+q");
    until("the window to end", || world.named("bullpen-office"), Vec::is_empty);
    let next = desktop.open_office();
    desktop.click("tab: Studio");
    desktop.expect_widget("label: Knows the old ways");
    assert_eq!(window.text() + &next.text(), "");
}

#[test]
fn the_graph_is_panned_and_zoomed_and_a_click_opens_what_is_under_it() {
    const SKILL: u32 = 0x95_60_d9;
    let desktop = Desktop::still();
    desktop.world.write(".claude/skills/maps/SKILL.md", definition("maps", "Draws them"));
    let window = desktop.open_office();
    desktop.click("tab: Studio");
    desktop.click("tab: Graph");
    let picture = desktop.expect_picture("graph-one", |picture| picture.find(SKILL).len() > 3000);
    let (area, (x, y)) = (picture.find(SKILL).len(), picture.middle_of(SKILL));
    let is_at = |picture: &Picture, (x, y): (usize, usize)| {
        let middle = picture.middle_of(SKILL);
        middle.0.abs_diff(x) < 12 && middle.1.abs_diff(y) < 12
    };
    desktop.xdotool("mousemove 900 700 mousedown 1 mousemove 800 650 mousemove 700 600 mouseup 1");
    let (x, y) = (x - 200, y - 100);
    desktop.expect_picture("graph-panned", |picture| is_at(picture, (x, y)));
    desktop.xdotool(&format!("mousemove {x} {y} click --repeat 3 4"));
    desktop.expect_picture("graph-zoomed", |picture| {
        picture.find(SKILL).len() > 2 * area && is_at(picture, (x, y))
    });
    desktop.xdotool("click 1");
    desktop.expect_widget("label: Add File…");
    assert_eq!(window.text(), "");
}

#[test]
fn a_draft_stays_with_its_file_whichever_tab_it_was_typed_in() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    world.write(".claude/agents/other.md", definition("other", "Another") + "Not theirs");
    let window = desktop.open_office();
    desktop.click("tab: Studio");
    for (name, tab, field) in [("one", "Form", "Prompt"), ("two", "Raw", "Raw Text")] {
        let (file, before) = (format!(".claude/skills/{name}/SKILL.md"), definition(name, "A skill"));
        world.write(&file, &before);
        let open = |name: &str| {
            desktop.click(&format!("list item: {name}"));
            desktop.expect_widgets("its path", |all| {
                all.iter().any(|one| one.contains("~/.claude/") && one.contains(name))
            });
        };
        open(name);
        desktop.click("tab: Form");
        desktop.expect_widget("label: Add File…");
        desktop.click(&format!("tab: {tab}"));
        desktop.click(&format!("text box: {field}"));
        desktop.xdotool("key ctrl+End");
        desktop.type_into("Bullpen", "Mine");
        open("other");
        desktop.click("tab: Form");
        desktop.expect_widget("label: Colour");
        open(name);
        desktop.expect_widget("label: Add File…");
        desktop.click("button: Save");
        let read = || std::fs::read_to_string(world.path(&file)).unwrap();
        until("the save", read, |text| text.trim_end() == format!("{before}Mine"));
        open("other");
        desktop.expect_widget("label: Colour");
    }
    assert_eq!(window.text(), "");
}

#[test]
fn the_first_definition_opens_by_itself_with_tools_to_tick_and_any_colour() {
    let desktop = Desktop::still();
    let file = ".claude/agents/scout.md";
    desktop.world.write(file, definition("scout", "Looks\ntools: Read, mcp__maps"));
    let window = desktop.open_office();
    desktop.click("tab: Studio");
    desktop.expect_in_sight("text box: Prompt");
    desktop.click("text box: Description");
    desktop.move_focus_to("list item: Tools", "Tab");
    desktop.xdotool("key Return");
    desktop.move_focus_to("checkbox: Grep", "Tab");
    desktop.xdotool("key space");
    desktop.expect_picture("studio-tools", |_| true);
    desktop.move_focus_to("button: Colours by Name", "shift+Tab");
    desktop.xdotool("key shift+Tab");
    desktop.type_into("Bullpen", "#12abcd");
    desktop.xdotool("key ctrl+s");
    expect_in(&desktop, file, "#12abcd");
    expect_in(&desktop, file, "Read, Grep, mcp__maps");
    assert_eq!(window.text(), "");
}
