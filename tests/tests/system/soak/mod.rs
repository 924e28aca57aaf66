//! A busy office, round after round. In the first half the daemon is killed and upgraded at random, and
//! nothing may be lost. In the second one daemon lives on, and nothing may grow.

mod census;
mod chat;
mod hive;
mod sessions;
mod terminals;
mod visitors;

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use bullpen_tests::{Model, World};
use fastrand::Rng;
use rustix::process::{Signal, kill_process};

use self::census::Census;

/// The least that each half has, which is all of it unless `BULLPEN_SOAK_MINUTES` asks for more.
const STORMY_ROUNDS: usize = 3;
const CALM_ROUNDS: usize = 6;

/// One kind of traffic.
trait Load: Send {
    /// Any call may lose its daemon.
    fn work(&mut self, world: &World, random: &mut Rng);

    /// With the daemon left in peace: all the work so far is there, once.
    fn check(&mut self, world: &World);
}

struct Soak {
    /// They end before their world does.
    loads: Vec<Box<dyn Load>>,
    random: Rng,
    troubles: usize,
    _model: Model,
    world: World,
}

impl Soak {
    fn start(seed: u64) -> Self {
        let mut world = World::default();
        // A copy, so that a build meanwhile changes nothing.
        world.install(&world.program(""), "release");
        world.install(&world.path("release"), "bin");
        world.set("PATH", format!("{}:/usr/bin:/bin", world.path("bin").display()));
        let (model, mut random) = (Model::for_agents(&mut world), Rng::with_seed(seed));
        let loads: Vec<Box<dyn Load>> = vec![
            Box::new(sessions::Sessions::start(&world, &mut random)),
            Box::new(terminals::Terminals::start(&world)),
            Box::new(hive::Hive::start(&world)),
            Box::new(chat::Chat::start(&world)),
            Box::new(visitors::Visitors),
        ];
        Self { loads, random, troubles: 0, _model: model, world }
    }

    fn round(&mut self, is_stormy: bool) -> Census {
        let (world, is_over) = (&self.world, &AtomicBool::new(!is_stormy));
        self.troubles += scope(|threads| {
            let mut random = self.random.fork();
            let storm = threads.spawn(move || {
                (0..).take_while(|_| !is_over.load(SeqCst)).map(|_| trouble(world, &mut random)).count()
            });
            let workers = Vec::from_iter(self.loads.iter_mut().map(|load| {
                let mut random = self.random.fork();
                threads.spawn(move || load.work(world, &mut random))
            }));
            let outcomes = Vec::from_iter(workers.into_iter().map(|worker| worker.join()));
            is_over.store(true, SeqCst);
            outcomes.into_iter().for_each(Result::unwrap);
            storm.join().unwrap()
        });
        self.loads.iter_mut().for_each(|load| load.check(world));
        Census::take(world)
    }

    fn half(&mut self, is_stormy: bool, rounds: usize, time: Duration) -> Vec<Census> {
        let began = Instant::now();
        let rounds = (1..).take_while(|round| *round <= rounds || began.elapsed() < time);
        Vec::from_iter(rounds.map(|round| {
            let census = self.round(is_stormy);
            println!(
                "{:4} s  round {round:3}  troubles {:4}  {census}",
                began.elapsed().as_secs(),
                self.troubles
            );
            census
        }))
    }
}

fn trouble(world: &World, random: &mut Rng) {
    sleep(Duration::from_millis(random.u64(0..3000)));
    let signal = |signal| world.named("bullpend").into_iter().for_each(|pid| _ = kill_process(pid, signal));
    match random.u8(..4) {
        0 => {
            // By renames, as a package manager does it, so that the programs are there at every instant.
            world.install(&world.path("release"), "next");
            world.run(&["sh", "-c", "mv ~/next/* ~/bin"]);
            world.run(&["bullpen", "restart"]);
        }
        1 => signal(Signal::TERM),
        _ => signal(Signal::KILL),
    }
    // On a slow machine too, each daemon serves for longer than it took to start, or no round would end.
    let began = Instant::now();
    world.json_at_last(&["status"]);
    sleep(2 * began.elapsed());
}

#[test]
fn nothing_is_lost_and_nothing_grows() {
    let setting = |name| std::env::var(name).map_or(0, |text| text.parse::<u64>().expect(name));
    let (seed, half) =
        (setting("BULLPEN_SOAK_SEED"), Duration::from_mins(setting("BULLPEN_SOAK_MINUTES")) / 2);
    println!("seed {seed}");
    let mut soak = Soak::start(seed);

    let stormy = soak.half(true, STORMY_ROUNDS, half);
    assert!(soak.troubles >= STORMY_ROUNDS);
    let daemon = soak.world.daemon_pid();
    let calm = soak.half(false, CALM_ROUNDS, half);
    assert_eq!(soak.world.daemon_pid(), daemon);

    census::assert_flat(&stormy, &calm);
    let log = soak.world.daemon_log();
    assert_eq!(
        Vec::from_iter(log.lines().filter(|line| line.contains("panicked") || line.contains("ERROR"))),
        [""; 0]
    );
}
