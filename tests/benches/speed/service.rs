//! Under a real `systemd --user`, which needs root.

use std::time::Duration;

use bullpen_tests::{Machine, World, write_history};

use crate::history::MEGABYTES;
use crate::measure::{Times, switches};
use crate::table::{Target, count, lone_row, row};

const ROUNDS: usize = 21;
/// Two of the watchdog's rounds.
const IDLE: Duration = Duration::from_mins(1);
const SETTLING: Duration = Duration::from_secs(10);

pub fn all() {
    if !cfg!(machine) {
        return eprintln!("not run: this part needs root, and to make a cgroup");
    }
    let machine = Machine::boot();
    let [watched, unwatched] = ["watched", "unwatched"].map(|name| machine.user_with_manager(name));
    write_history(&watched.path(".claude"), MEGABYTES);
    machine.shell("chown -R watched ~watched/.claude; sync");
    unwatched.write(".config/systemd/user/bullpend.service.d/off.conf", "[Service]\nWatchdogSec=0\n");
    watched.write(".config/systemd/user/bullpend.service.d/often.conf", "[Unit]\nStartLimitIntervalSec=0\n");
    for world in [&watched, &unwatched] {
        world.run(&["bullpen", "service", "install"]);
        world.run(&["bullpen", "usage"]);
        world.run(&["bullpen", "search", "migration"]);
    }

    let [mut peer, mut activated, mut running] = std::array::from_fn(|_| Times::default());
    for _ in 0..ROUNDS {
        watched.run(&["systemctl", "--user", "stop", "bullpend.service"]);
        peer.add(time(&watched, "systemd-run --user --quiet --wait true"));
        activated.add(time(&watched, "bullpen sessions"));
        running.add(time(&watched, "bullpen sessions"));
    }
    row(
        "`sessions`, which activates the daemon",
        activated.median(),
        ("`systemd-run true`", peer.median()),
        Target::AtMost(50.0),
    );
    lone_row("The same command again", running.median(), Target::None);

    std::thread::sleep(SETTLING);
    let wakes = || [&watched, &unwatched].map(|world| switches(world.named("bullpend")[0]));
    let before = wakes();
    std::thread::sleep(IDLE);
    let [with, without] = [0, 1].map(|side| wakes()[side].abs_diff(before[side]));
    lone_row("Wake-ups in an idle minute, with the watchdog", count(with), Target::None);
    lone_row("Without it", count(without), Target::AtMost(0.0));
}

/// Timed inside the machine, since entering it takes a while.
fn time(world: &World, command: &str) -> Duration {
    let script =
        format!("began=${{EPOCHREALTIME/.}}; {command} >/dev/null; echo $((${{EPOCHREALTIME/.}} - began))");
    Duration::from_micros(world.run(&["bash", "-ec", &script]).trim().parse().unwrap())
}
