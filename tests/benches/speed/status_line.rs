//! `bullpen statusline` beside the least that the program can do.

use std::fs::File;

use bullpen_tests::World;
use serde_json::json;

use crate::measure::Times;
use crate::table::{Target, row};

const CALLS: usize = 500;

pub fn all() {
    let world = World::default();
    world.run(&["git", "init", "--quiet"]);
    for change in 0..50 {
        let tasks = String::from_iter((1..=40).map(|task| format!("- [ ] 1.{task} Do the next thing\n")));
        world.write(&format!("project/openspec/changes/change-{change}/tasks.md"), tasks);
    }
    let actors = Vec::from_iter((0..30).map(|_| world.actor(world.path("project").to_str().unwrap())));
    let id = &actors[0].id;
    world.run(&["bullpen", "focus", "set", "change-0", "1.1", "--session", id]);
    world.expect_session(json!({"id": id, "focus_total": 40}));
    let input = json!({"session_id": id, "model": {"display_name": "Opus"}, "cost": {"total_cost_usd": 0.1}});
    world.write("input.json", input.to_string());

    for (daemon, is_up) in [("up", true), ("down", false)] {
        let (mut line, mut version) = (Times::default(), Times::default());
        for _ in 0..CALLS {
            let command = || world.command(world.program("bullpen"));
            version.run(command().arg("--version"));
            let printed =
                line.run(command().arg("statusline").stdin(File::open(world.path("input.json")).unwrap()));
            assert_eq!(String::from_utf8(printed).unwrap().contains("0/40 ▶ 1.1"), is_up);
        }
        let what = format!("`statusline`, with the daemon {daemon}");
        row(&what, line.median(), ("`--version`", version.median()), Target::Times(2.0));
        is_up.then(|| world.kill_daemon());
    }
}
