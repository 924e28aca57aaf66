//! Plans, health and focus in the window.

use bullpen_tests::Desktop;
use serde_json::json;

use crate::openspec::{TASKS, actor_in_project};
use crate::own::say;
use crate::window_chat::open_ada;

#[test]
fn the_project_tab_follows_the_files_and_makes_every_transition() {
    let desktop = Desktop::still();
    let world = &desktop.world;
    let tasks = "- [ ] 1.1 Create <b>greeting</b>\n- [x] 1.2 Add the route\n\
        - [ ] 1.3 Test it in every language that the shop is translated into\n";
    world.write(TASKS, tasks);
    world.write("project/openspec/changes/page-orders/tasks.md", "- [x] 1.1 Add a cursor");
    world.write("project/openspec/changes/voice-search/.openspec.yaml", "schema: ramona-idea");
    world.write("project/.bullpen/diagnostics.json", r#"{"errors": 2, "updatedAt": "2026-01-02T03:04:05Z"}"#);
    world.run(&["git", "init", "--quiet", "--initial-branch", "trunk"]);
    let mut actor = actor_in_project(world);
    actor.title("Greet the customer").unwrap();
    actor.prompt("Begin").unwrap();
    actor.finish_turn().unwrap();
    let window = desktop.open_office();
    desktop.click("list item: project, idle, project · 1/2 › 2/4 · 2 errors");
    desktop.expect_widget("label: project · trunk");
    desktop.click("button: Details");
    desktop.click("tab: Project");
    desktop.expect_widget("label: 1 of 2 plans, 2 of 4 tasks");

    desktop.click("text box: Session Work");
    desktop.type_into("Bullpen", "Tidy <i>up</i>");
    desktop.xdotool("key Return");
    desktop.click("button: Ask to Validate");
    desktop.expect_widget("label: Validate › Tidy <i>up</i>");
    desktop.click("button: Clear Work");
    world.expect_session(json!({"work": null}));

    desktop.click("label: Add greeting");
    desktop.click("button: Focus 1.3");
    desktop.expect_widget("label: 1/3 ▶ 1.3 Test it");
    desktop.click("button: Focus 1.1");
    desktop.expect_widget("button: project · idle · 1/3 ▶ 1.1 Create <b>greeting</b>");
    desktop.expect_picture("project", |_| true);

    world.kill_daemon();
    world.write(TASKS, tasks.replace("[ ] 1.3", "[x] 1.3"));
    desktop.expect_widget("label: 1 of 2 plans, 3 of 4 tasks");
    world.write("project/.bullpen/diagnostics.json", "{");
    desktop.expect_widget("label: .bullpen/diagnostics.json: it ends before");
    world.write(
        ".config/bullpen/config.yaml",
        r#"project: {diagnostics: {command: [echo, '{"tests": true}']}}"#,
    );
    desktop.click("button: Refresh");
    desktop.expect_widget("label: Healthy");
    desktop.click("button: Back");
    desktop.expect_widget("label: 2/3 ▶ 1.1 Create");
    desktop.expect_picture("project-team", |_| true);
    desktop.click("list item: project");
    desktop.click("button: Details");
    desktop.click("tab: Project");
    desktop.click("button: Clear Focus");
    world.expect_session(json!({"focus_task": null}));
    assert_eq!(window.text(), "");
}

#[test]
fn work_that_awaits_validation_still_shows_when_the_agents_process_has_closed() {
    let (desktop, _model, window) = open_ada();
    let world = &desktop.world;
    say(world, "ada", "Done");
    world.run(&["bullpen", "work", "set", "Tidy up", "--session", "ada"]);
    world.run(&["bullpen", "work", "validate", "--session", "ada"]);
    world.run(&["bullpen", "agent", "stop", "ada"]);
    world.run(&["bullpen", "restart"]);
    world.expect(&["agent", "list"], json!([{"session": null, "aim": "Validate › Tidy up"}]));
    desktop.click("button: Back");
    desktop.expect_widget("list item: Ada, idle");
    desktop.expect_widget("label: Validate › Tidy up");
    desktop.expect_picture("aim-at-rest", |_| true);
    world.run(&["bullpen", "work", "clear", "--session", "ada"]);
    desktop.expect_no_widget("label: Validate");
    assert_eq!(window.text(), "");
}
