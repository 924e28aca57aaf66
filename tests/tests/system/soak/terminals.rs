//! Terminals that are typed into, flooded, killed and opened.

use std::fs;

use bullpen_tests::{World, eventually};
use fastrand::Rng;

use super::Load;
use crate::sess::Sess;

const TERMINALS: usize = 64;
const LINES: usize = 12;
/// It keeps each line that it is given, prints as many numbers as that ends with, and then the line.
const PROGRAM: &str =
    r#"while read -r line; do echo "$line" >>"$1"; seq "${line##*-}"; echo "took $line"; done"#;
/// Some 2 MB, for the first terminal alone.
const FLOOD: usize = 300_000;

struct Terminal {
    name: String,
    /// The lines that the daemon said that it has sent.
    confirmed: Vec<String>,
    is_checked: bool,
}

pub struct Terminals {
    open: Vec<Terminal>,
    serial: usize,
}

impl Terminals {
    pub fn start(world: &World) -> Self {
        world.write("typed/program.sh", PROGRAM);
        let mut terminals = Self { open: Vec::new(), serial: 0 };
        terminals.open = (0..TERMINALS).map(|_| terminals.open_one(world)).collect();
        terminals
    }

    fn open_one(&mut self, world: &World) -> Terminal {
        self.serial += 1;
        let name = format!("soak-{}", self.serial);
        let command = format!("exec sh ~/typed/program.sh ~/typed/{name}");
        until_listed(world, &name, true, &["start", "--cmd", &command]);
        Terminal { name, confirmed: Vec::new(), is_checked: true }
    }

    /// A line whose daemon died may have arrived or not, so the next try is another line.
    fn type_into(&mut self, world: &World, place: usize, numbers: usize) {
        let terminal = &mut self.open[place];
        terminal.confirmed.push(eventually("a line to be taken", || {
            self.serial += 1;
            let line = format!("{}-{numbers}", self.serial);
            let words = ["bullpen", "act", "send", "text", "--sess", &terminal.name];
            let output = world.output(&words, format!("{line}\n\n").as_bytes());
            if output.status.success() { Ok(line) } else { Err(format!("{output:?}")) }
        }));
        terminal.is_checked = false;
    }
}

fn until_listed(world: &World, name: &str, is_listed: bool, words: &[&str]) {
    eventually(&format!("sess {words:?} for {name}"), || {
        let output = world.output(&[&["bullpen", "sess"], words, &["--sess", name]].concat(), b"");
        let all = world.json_at_last(&["sess", "list"]);
        let is_there = all.as_array().unwrap().iter().any(|one| one["name"] == name);
        if is_there == is_listed { Ok(()) } else { Err(format!("{output:?}")) }
    });
}

impl Load for Terminals {
    fn work(&mut self, world: &World, random: &mut Rng) {
        let place = random.usize(1..TERMINALS);
        until_listed(world, &self.open[place].name, false, &["kill"]);
        self.open[place] = self.open_one(world);
        self.type_into(world, 0, FLOOD);
        (0..LINES).for_each(|_| self.type_into(world, random.usize(1..TERMINALS), 1));
    }

    fn check(&mut self, world: &World) {
        for terminal in self.open.iter_mut().filter(|terminal| !terminal.is_checked) {
            Sess::named(world, &terminal.name).wait(&format!("took {}", terminal.confirmed.last().unwrap()));
            let typed = fs::read_to_string(world.path("typed").join(&terminal.name)).unwrap();
            let arrived = typed.lines().filter(|line| terminal.confirmed.iter().any(|one| one == line));
            assert_eq!(Vec::from_iter(arrived), terminal.confirmed);
            terminal.is_checked = true;
        }
        let listed = world.json(&["sess", "list"]);
        assert_eq!(listed.as_array().unwrap().iter().filter(|one| one["pid"].is_u64()).count(), TERMINALS);
    }
}
