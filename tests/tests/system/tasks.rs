//! Starting an agent on a task with `bullpen new`, and what its calls are shown as.

use bullpen_tests::{Claude, Model, World};
use serde_json::json;

use crate::own::{bash, begin, question, request, with_ada};
use crate::real::allow_without_asking;

fn reply(text: &str) -> String {
    Claude::script(&json!([{"text": text}]))
}

#[test]
fn several_tasks_share_a_folder_and_each_keeps_its_agent_and_its_choices() {
    let (world, _model) = with_ada();
    world.run(&["bullpen", "new", &reply("First"), "--mode=auto-edit", "--model=haiku"]);
    world.run(&["bullpen", "new", &reply("Second"), "--name=Tess", "--role=docs"]);
    world.run(&["bullpen", "new", &reply("Third")]);
    for (name, text) in [("Bo", "First"), ("Tess", "Second"), ("Cy", "Third")] {
        world.expect_among(&["recap"], json!({"name": name, "last_reply": text}));
    }
    world.kill_daemon();
    world.expect(
        &["agent", "list"],
        json!([
            {"name": "Ada", "for_task": false, "session": null},
            {"name": "Bo", "for_task": true, "permission_mode": "acceptEdits", "model": "haiku"},
            {"name": "Cy"},
            {"name": "Tess", "role": "docs", "permission_mode": "default"},
        ]),
    );
    let _own = world.actor(world.path("project").to_str().unwrap());
    world.expect_among(&["sessions"], json!({"agent": "ada"}));
}

#[test]
fn a_task_gets_a_worktree_also_under_a_name_that_had_one() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    world.run(&["git", "init", "--quiet"]);
    world.run(&["git", "-c", "user.name=A", "-c", "user.email=a@b", "commit", "--allow-empty", "-qm", "A"]);
    for folder in ["ada", "ada-2"] {
        let agent = world.json(&["new", "--worktree", &reply("Done")]);
        assert_eq!(agent["cwd"], json!(world.path(&format!("project/.claude/worktrees/{folder}"))));
        assert_eq!(agent["repository"], json!(world.path("project")));
        world.expect_among(&["recap"], json!({"name": "Ada", "last_reply": "Done"}));
        world.run(&["bullpen", "agent", "remove", "ada", "--force"]);
    }
}

#[test]
fn a_task_that_is_refused_leaves_no_agent_and_keeps_its_prompt() {
    let (world, _model) = with_ada();
    for wrong in ["--in=nowhere", "--name=Ada", "--worktree"] {
        let refusal = world.refused(&["bullpen", "new", "Mend the roof", wrong]);
        let file = refusal.split("kept in ").nth(1).unwrap().trim_end().trim_end_matches(')');
        assert_eq!(std::fs::read_to_string(file).unwrap().trim(), "Mend the roof");
    }
    world.refused(&["bullpen", "new", " "]);
    world.expect(&["agent", "list"], json!([{"name": "Ada"}]));
}

#[test]
fn a_call_has_its_answer_and_its_time_leaves_out_the_wait() {
    let (world, _model) = with_ada();
    let asking = json!({"tool": "AskUserQuestion", "input": {"questions": [question("Which?", false)]}});
    let turn = begin(&world, "ada", json!([bash("touch a"), bash("touch b"), asking, {"text": "Over"}]));
    request(&world, json!({"summary": "Bash: touch a"}));
    let asked = std::time::Instant::now();
    std::thread::sleep(std::time::Duration::from_secs(2));
    let waited = asked.elapsed().as_millis() as u64;
    world.run(&["bullpen", "allow", "ada"]);
    request(&world, json!({"summary": "Bash: touch b"}));
    let whole = asked.elapsed().as_millis() as u64;
    world.run(&["bullpen", "deny", "ada", "-m", "One is enough"]);
    let id = request(&world, json!({"kind": "question"}));
    world.run(&["bullpen", "answer", &id, "Blue"]);
    turn.expect("Over");

    let messages = json!([
        {},
        {"call_kind": "command", "detail": "touch a", "status": "ok"},
        {"status": "denied", "answer": "One is enough"},
        {"call_kind": "question", "detail": "Which?", "answer": "Blue"},
        {"text": "Over"},
    ]);
    let page = world.expect(&["transcript", "ada"], json!({"messages": messages}));
    assert!(page["messages"][1]["duration_ms"].as_u64().unwrap_or(0) <= whole - waited, "{page}");
}

#[test]
fn a_running_command_has_its_output_so_far() {
    let (world, _model) = with_ada();
    allow_without_asking(&world, &["Bash"]);
    let command = "echo so far; until [ -e go ]; do sleep 0.1; done; echo the rest";
    let turn = begin(&world, "ada", json!([bash(command), {"text": "Over"}]));
    world.expect_session(json!({"state": "working"}));
    world.expect(
        &["transcript", "ada"],
        json!({"messages": [{}, {"status": "running", "result": "so far\n"}]}),
    );
    world.write("project/go", "");
    turn.expect("Over");
}
