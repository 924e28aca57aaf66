//! Clients that come, and are killed wherever they have got to.

use std::process::Stdio;
use std::time::Duration;

use bullpen_tests::{World, until};
use fastrand::Rng;

use super::Load;

const VISITS: usize = 8;
const ERRANDS: [&[&str]; 9] = [
    &["events", "-f"],
    &["inbox", "-f"],
    &["sess", "watch", "--sess=soak-1"],
    &["obs", "screen", "wait", "--sess=soak-1", "--text=never"],
    &["hive", "inbox", "--wait=50"],
    &["wait", "ada", "--until=error"],
    &["search", "part"],
    &["library", "list"],
    &["project", "../code/0"],
];

pub struct Visitors;

impl Load for Visitors {
    fn work(&mut self, world: &World, random: &mut Rng) {
        for _ in 0..VISITS {
            let mut command = world.command("bullpen");
            command.args(random.choice(ERRANDS).unwrap()).stdout(Stdio::null()).stderr(Stdio::null());
            let mut visitor = command.spawn().unwrap();
            std::thread::sleep(Duration::from_millis(random.u64(..500)));
            visitor.kill().and(visitor.wait()).unwrap();
        }
    }

    fn check(&mut self, world: &World) {
        until("one daemon", || world.named("bullpend").len(), |count| *count == 1);
    }
}
