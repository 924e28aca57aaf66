//! Members who write to each other, share tasks, and come and go.

use std::collections::BTreeMap;

use bullpen_tests::{Mcp, World, eventually};
use fastrand::Rng;
use serde_json::{Value, json};

use super::Load;

const MEMBERS: usize = 6;
const MESSAGES: usize = 100;

struct Member {
    client: Mcp,
    cursor: Value,
    /// What was sent to it, in order, and has not been read.
    unread: Vec<String>,
}

pub struct Hive {
    members: BTreeMap<String, Member>,
    serial: usize,
}

impl Hive {
    pub fn start(world: &World) -> Self {
        let member = |number: usize| {
            let name = format!("member-{number}");
            let client = if number.is_multiple_of(2) { Mcp::stdio(world, &[]) } else { Mcp::socket(world) };
            (name.clone(), Member { client: client.started(&name), cursor: json!(0), unread: Vec::new() })
        };
        Self { members: (0..MEMBERS).map(member).collect(), serial: 0 }
    }

    fn call(&mut self, who: &str, tool: &str, mut arguments: Value) -> Value {
        self.serial += 1;
        arguments["key"] = self.serial.to_string().into();
        self.members.get_mut(who).unwrap().client.ok(tool, arguments)
    }
}

impl Load for Hive {
    fn work(&mut self, world: &World, random: &mut Rng) {
        let mut names = Vec::from_iter(self.members.keys().cloned());
        for _ in 0..MESSAGES {
            random.shuffle(&mut names);
            let content = format!("Message {}", self.serial);
            self.call(&names[0], "dm", json!({"to": names[1], "content": content}));
            self.members.get_mut(&names[1]).unwrap().unread.push(content);
        }

        let (creator, worker) = (&names[0], &names[1]);
        let task = self.call(creator, "task", json!({"title": "Tidy up", "to": worker}))["task_id"].take();
        let steps = json!([{"title": "All of it", "assignees": [worker]}]);
        self.call(worker, "workflow_propose", json!({"task_id": task, "steps": steps}));
        self.call(creator, "workflow_approve", json!({"task_id": task}));
        self.call(worker, "workflow_step_complete", json!({"task_id": task, "step": 1, "result": "Tidy"}));

        let (name, member) = self.members.iter_mut().next().unwrap();
        member.client = Mcp::stdio(world, &[]);
        eventually("its name to be free", || member.client.call("hive_start", json!({"name": name})));
    }

    fn check(&mut self, world: &World) {
        for Member { client, cursor, unread } in self.members.values_mut() {
            let mut mail = client.ok("inbox", json!({"after": cursor, "limit": 1000}));
            *cursor = mail["cursor"].take();
            let texts = mail["messages"].as_array().unwrap().iter().filter_map(|one| one["content"].as_str());
            assert_eq!(
                Vec::from_iter(texts.filter(|text| text.starts_with("Message"))),
                std::mem::take(unread)
            );
        }
        let tasks = world.json(&["hive", "tasks"]);
        assert!(tasks.as_array().unwrap().iter().all(|task| task["state"] == "completed"), "{tasks}");
    }
}
