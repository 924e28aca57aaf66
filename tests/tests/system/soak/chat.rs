//! A real Claude Code, which is sent a message each round and has to be allowed a command.

use bullpen_tests::{World, eventually, id_of};
use fastrand::Rng;
use serde_json::json;

use super::Load;
use crate::own::{bash, begin, read, say};

pub struct Chat {
    rounds: usize,
}

impl Chat {
    pub fn start(world: &World) -> Self {
        world.run(&["bullpen", "agent", "add", "Ada", "."]);
        say(world, "ada", "Ready");
        Self { rounds: 0 }
    }
}

impl Load for Chat {
    fn work(&mut self, world: &World, _: &mut Rng) {
        let (command, reply) =
            (format!("echo {} >> rounds", self.rounds), format!("Round {} is over", self.rounds));
        let sender = begin(world, "ada", json!([bash(&command), {"text": reply, "pause": 30}]));
        eventually(&reply, || {
            for request in world.json_at_last(&["inbox"]).as_array().unwrap() {
                if request["kind"] == "permission" {
                    world.output(&["bullpen", "allow", id_of(request)], b"");
                }
            }
            if sender.text().contains(&reply) { Ok(()) } else { Err(sender.text()) }
        });
        self.rounds += 1;
    }

    fn check(&mut self, world: &World) {
        assert_eq!(
            read(world, "project/rounds"),
            String::from_iter((0..self.rounds).map(|round| format!("{round}\n")))
        );
        assert_eq!(world.json(&["outbox"]), json!([]));
    }
}
