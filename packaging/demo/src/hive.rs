//! The demo's hive. Only a client can be played, so two of them share out work to the team.

use std::time::Duration;

use anyhow::Result;
use bullpen_dbus::{Client, Options};
use serde_json::{Value, json};

const PAUSE: Duration = Duration::from_secs(7);
const POSTS: [(&str, &str); 3] = [
    ("Planner", "The release branch is cut. What is still open?"),
    ("Reviewer", "Only the **yearly plans**. The migration needs a dry run first."),
    ("Planner", "Good. I have put that on the board."),
];

pub async fn play(client: &Client) -> Result<()> {
    let call = async |who: &str, tool: &str, arguments: Value| {
        let options = Options::default().with_some("connection", (who != "user").then(|| who.to_owned()));
        anyhow::Ok(serde_json::from_str::<Value>(&client.call_tool(tool, &arguments, options).await?)?)
    };
    call("user", "team_create", json!({"name": "release"})).await?;
    for name in ["Planner", "Reviewer"] {
        call(name, "start", json!({"name": name})).await?;
        call(name, "team_join", json!({"name": "release"})).await?;
    }
    for (who, content) in POSTS {
        call(who, "room_post", json!({"room": "lobby", "content": content})).await?;
    }
    call("Planner", "task", json!({"title": "Find why the nightly export is slow"})).await?;
    call("user", "task", json!({"title": "Write the upgrade notes", "to": "Docs"})).await?;
    for (title, second, done) in [
        ("Sign the webhooks", "Reviewer", 2),
        ("Ship yearly plans", "Billing", 1),
        ("Rebuild the basket page", "Storefront", 1),
    ] {
        let id = call("Planner", "task", json!({"title": title, "to": "Reviewer"})).await?["task_id"].take();
        let steps =
            json!([{"title": "List the risks"}, {"title": "Build and test it", "assignees": [second]}]);
        call("Reviewer", "workflow_propose", json!({"task_id": id, "steps": steps})).await?;
        call("Planner", "workflow_approve", json!({"task_id": id})).await?;
        for step in 1..=done {
            call(
                "Reviewer",
                "workflow_step_complete",
                json!({"task_id": id, "step": step, "result": "Done."}),
            )
            .await?;
        }
    }
    for to in ["Billing", "Search", "Infra"].into_iter().cycle() {
        tokio::time::sleep(PAUSE).await;
        // The user may have stopped the daemon.
        let _ = call("Planner", "dm", json!({"to": to, "content": "Is anything in your way?"})).await;
    }
    Ok(())
}
