//! The window of somebody who has several programs.

use bullpen_tests::{Claude, Desktop, Model, Other};
use serde_json::json;

use crate::own::{say, send};

const CODEX_GREEN: u32 = 0x0D8A6A;

#[test]
fn each_wears_its_programs_mark_and_has_only_that_programs_controls() {
    let mut desktop = Desktop::still();
    let model = Model::for_agents(&mut desktop.world);
    [Other::Codex, Other::Gemini].iter().for_each(|program| program.install(&mut desktop.world, &model));
    let world = &desktop.world;
    for (name, program) in [("Cy", "claude"), ("Gem", "gemini")] {
        world.run(&["bullpen", "new", "Say hello", "--name", name, "--program", program]);
        say(world, name, "Hello");
    }
    let window = desktop.open_office();
    desktop.expect_widget("list item: Gem");
    desktop.xdotool("key ctrl+n");
    desktop.type_into("Start a Session", &Claude::script(&json!([{"text": "Ready"}])));
    desktop.click("button: Program");
    desktop.move_focus_to("list item: Codex", "Down");
    desktop.xdotool("key Return");
    desktop.click("button: Model");
    desktop.move_focus_to("list item: GPT-6.2 Sol", "Down");
    desktop.expect_no_widget("list item: Opus");
    desktop.expect_picture("programs-new-session", |_| true);
    desktop.xdotool("key Return");
    desktop.click("button: Start");
    world.expect_session(
        json!({"name": "Ada", "program": "codex", "model": "gpt-6.2-sol", "last_reply": "Ready"}),
    );

    send(world, "ada", json!([{"write": world.path("project/notes"), "content": "Fresh"}]), &[]);
    desktop.expect_widget("button: Allow");
    desktop.expect_widget("button: Use Terminal");
    desktop.expect_picture("programs", |picture| !picture.find(CODEX_GREEN).is_empty());
    desktop.click("button: Back");
    desktop.click("list item: Gem");
    desktop.expect_widget("label: Message Gem");
    desktop.expect_no_widget("button: Use Terminal");
    desktop.click("tab: Usage");
    desktop.expect_widget("label: By Program");
    desktop.expect_picture("programs-usage", |_| true);
    assert_eq!(window.text(), "");
}
