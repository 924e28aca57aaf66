//! Stand-in sessions that work, ask, delegate, fail, crash and come again.

use std::collections::BTreeMap;
use std::io;

use bullpen_demo::{Actor, Tokens};
use bullpen_tests::{World, eventually, id_of};
use fastrand::Rng;
use serde_json::json;

use super::Load;

const SESSIONS: usize = 200;
const FOLDERS: usize = 20;
const STEPS: usize = 150;

pub struct Sessions {
    /// Each with the state that it should be shown in.
    live: Vec<(Actor, &'static str)>,
    used_by_gone: Tokens,
}

impl Sessions {
    pub fn start(world: &World, random: &mut Rng) -> Self {
        for folder in 0..FOLDERS {
            world.write(&format!("code/{folder}/openspec/changes/grow/tasks.md"), "- [ ] 1.1 Begin\n");
        }
        Self {
            live: (0..SESSIONS).map(|_| (arrive(world, random), "idle")).collect(),
            used_by_gone: Tokens::default(),
        }
    }
}

/// With a run behind it, so that each session needs the same watches from its start.
fn arrive(world: &World, random: &mut Rng) -> Actor {
    let mut actor = world.actor(world.path(&format!("code/{}", random.usize(..FOLDERS))).to_str().unwrap());
    let run = actor.delegate("Plan", "Plan it", "Make a plan").unwrap();
    actor.collect(run, "Step by step").and(actor.finish_turn()).unwrap();
    actor
}

/// Returns the next state.
fn step(actor: &mut Actor, state: &str, random: &mut Rng) -> io::Result<&'static str> {
    let command = json!({"command": format!("make part-{}", random.u32(..))});
    match (state, random.u8(..6)) {
        ("idle" | "error", _) => {
            actor.prompt(&format!("Look at part {}", random.u32(..))).map(|()| "thinking")
        }
        ("waiting", _) => actor.allow().and(actor.finish_call()).map(|()| "thinking"),
        ("working", _) => actor.finish_call().map(|()| "thinking"),
        (_, 0) => actor.ask("Bash", command).map(|()| "waiting"),
        (_, 1) => actor.call("Bash", command).map(|()| "working"),
        (_, 2) => {
            let run = actor.delegate("Explore", "Find uses", "Find the uses")?;
            actor.collect(run, "There are two").map(|()| "thinking")
        }
        (_, 3) => actor.fail("Overloaded").map(|()| "error"),
        _ => actor.say("Done").and(actor.finish_turn()).map(|()| "idle"),
    }
}

impl Load for Sessions {
    fn work(&mut self, world: &World, random: &mut Rng) {
        for _ in 0..STEPS {
            let (actor, state) = &mut self.live[random.usize(..SESSIONS)];
            if random.u8(..10) == 0 {
                random.bool().then(|| actor.crash().unwrap());
                self.used_by_gone += std::mem::replace(actor, arrive(world, random)).used;
                *state = "idle";
            } else {
                *state = step(actor, state, random).unwrap();
            }
            // Sources are dated to the millisecond, and no real session takes two steps in one.
            std::thread::sleep(std::time::Duration::from_millis(random.u64(2..30)));
        }
    }

    fn check(&mut self, world: &World) {
        let wanted = BTreeMap::from_iter(self.live.iter().map(|(actor, state)| (&*actor.id, *state)));
        let is_ours = |folder: &serde_json::Value| folder.as_str().unwrap().contains("/code/");
        eventually("every session's state", || {
            let all = world.json(&["sessions"]);
            let ours = all.as_array().unwrap().iter().filter(|session| is_ours(&session["folder"]));
            let shown = BTreeMap::from_iter(ours.map(|one| (id_of(one), one["state"].as_str().unwrap())));
            let wrong = wanted.iter().filter(|(id, state)| shown.get(*id) != Some(state));
            let wrong =
                Vec::from_iter(wrong.map(|(id, state)| format!("{id}: {:?}, not {state}", shown.get(id))));
            if shown == wanted { Ok(()) } else { Err(format!("{} sessions; {wrong:#?}", shown.len())) }
        });
        let written =
            self.live.iter().map(|(actor, _)| actor.used.output).sum::<u64>() + self.used_by_gone.output;
        eventually("every token to be counted once", || {
            let usage = world.json(&["usage", "--by=project"]);
            let ours = usage["rows"].as_array().unwrap().iter().filter(|row| is_ours(&row["project"]));
            let counted: u64 = ours.map(|row| row["output"].as_u64().unwrap()).sum();
            if counted == written { Ok(()) } else { Err(format!("{counted} of {written}")) }
        });
    }
}
