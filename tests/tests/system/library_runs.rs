//! Test chats and workflows, with the real Claude Code.

use bullpen_tests::{Claude, Model, World, assert_fits};
use serde_json::{Value, json};

use crate::library::{definition, library, refused, text};
use crate::own::{ask, bash, request, say};

/// Two agents, and the workflow `pair` in which each takes these steps.
pub fn write_pair(world: &World, scripts: [Value; 2]) {
    let step = |(agent, script)| {
        world.write(&format!(".claude/agents/{agent}.md"), definition(agent, "Does its part"));
        json!({"id": agent, "agentSlug": agent, "label": Claude::script(&script)})
    };
    let steps = Vec::from_iter(["drafter", "checker"].into_iter().zip(scripts).map(step));
    let workflow = json!({"name": "pair", "description": "Drafts, then checks", "createdAt": "2026-01-01T00:00:00Z", "steps": steps});
    world.write(".claude/workflows/pair.json", workflow.to_string());
}

fn pair(scripts: [Value; 2]) -> (World, Model) {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    write_pair(&world, scripts);
    (world, model)
}

#[test]
fn a_test_chat_runs_as_its_agent_over_several_turns() {
    let (world, model) = pair([json!([]), json!([])]);
    library(&world, &["set", "agent", "checker", "tools", "Read"]);
    let session = library(&world, &["chat", "checker"]);
    say(&world, &session, "The first");
    say(&world, &session, "The second");
    let sent = model.last_request();
    assert!(sent["system"].to_string().contains("You are checker."));
    assert!(sent["messages"].to_string().contains("The first"));
    let has = |tool: &str| sent["tools"].as_array().unwrap().iter().any(|one| one["name"] == tool);
    assert!(has("Read") && !has("Bash"));

    say(&world, &library(&world, &["chat"]), "A draft");
    assert!(model.last_request()["system"].to_string().contains("SKILL.md"));
    refused(&world, &["chat", "nobody"], "there is no agent");
}

#[test]
fn an_agents_runs_and_a_skills_uses_are_counted() {
    let (world, _model) = pair([json!([]), json!([])]);
    world.write(".claude/skills/maps/SKILL.md", definition("maps", "Draws them"));
    let call = json!({"subagent_type": "checker", "description": "Check", "prompt": "Go", "run_in_background": false});
    let steps = json!([{"tool": "Skill", "input": {"skill": "maps"}}, {"text": "Drawn"}]);
    let session = library(&world, &["chat"]);
    ask(&world, &session, steps);
    ask(&world, &session, json!([{"tool": "Agent", "input": call}, {"text": "Done"}]));
    let wanted = json!([{"name": "checker", "uses": 1}, {"uses": 0}, {"name": "maps", "uses": 1}, {}]);
    assert!(world.expect(&["library", "list", "--uses"], wanted)[0]["cost_usd"].as_f64().unwrap() > 0.0);
}

#[test]
fn a_workflow_hands_each_result_on_and_asks_through_the_inbox_across_a_restart() {
    let draft = json!([bash("echo once >> count"), {"text": "Seven pages"}]);
    let (world, model) = pair([draft, json!([{"text": "Approved"}])]);
    world.write(".claude/workflows/other.json", r#"{"tool": "another's"}"#);
    assert_fits(&world.json(&["library", "list", "workflow"]), json!([{"name": "pair", "warnings": []}]));
    let id = library(&world, &["run", "pair", "Write", "the", "manual", "--detach"]);
    let asked = request(&world, json!({"tool": "Bash"}));
    world.kill_daemon();
    world.expect(
        &["library", "runs"],
        json!([{"state": "running", "steps": [{"state": "running"}, {"state": "pending"}]}]),
    );
    world.run(&["bullpen", "allow", &asked]);
    assert_fits(
        &world.json(&["library", "runs", &id]),
        json!({"state": "completed", "steps": [{"output": "Seven pages"}, {"agent": "checker", "output": "Approved"}]}),
    );
    let sent = model.last_request().to_string();
    assert!(["You are checker.", "Seven pages", "Write the manual"].iter().all(|part| sent.contains(part)));
    assert_eq!(text(&world, "project/count"), "once\n");
    world.expect(&["sessions"], json!([]));
}

#[test]
fn a_workflow_is_stopped_and_retried_from_a_step() {
    let (world, _model) =
        pair([json!([{"text": "Draft"}]), json!([bash("touch checked"), {"text": "Fine"}])]);
    let id = library(&world, &["run", "pair", "--detach"]);
    request(&world, json!({"tool": "Bash"}));
    refused(&world, &["retry", &id], "still running");
    assert_eq!(library(&world, &["stop", &id]), "It is stopped.");
    world.expect(&["inbox"], json!([]));
    let first = world.json(&["library", "runs"])[0]["steps"][0].take();

    refused(&world, &["retry", &id, "--from", "3"], "up to 2");
    library(&world, &["retry", &id, "--detach"]);
    world.run(&["bullpen", "allow", &request(&world, json!({"tool": "Bash"}))]);
    assert_fits(&world.json(&["library", "runs", &id])["steps"], json!([first, {"output": "Fine"}]));

    library(&world, &["remove", "agent", "checker"]);
    refused(&world, &["run", "pair"], "there is no agent \"checker\"");
    refused(&world, &["retry", &id, "--from", "1", "--json"], "step 2 has failed");
}
