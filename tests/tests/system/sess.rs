//! One of the daemon's terminals, driven as an agent drives it.

use bullpen_tests::{Tty, World};
use serde_json::Value;

pub struct Sess<'a> {
    world: &'a World,
    pub name: &'a str,
    pub flag: String,
}

impl<'a> Sess<'a> {
    pub fn named(world: &'a World, name: &'a str) -> Self {
        Self { world, name, flag: format!("--sess={name}") }
    }

    #[track_caller]
    pub fn start(world: &'a World, name: &'a str, command: &str) -> Self {
        let sess = Self::named(world, name);
        assert_eq!(sess.run(&["sess", "start", "--cmd", command]), "success\n");
        sess
    }

    /// A program that takes each byte as it comes, and writes it to `~/project/NAME`.
    #[track_caller]
    pub fn recorder(world: &'a World, name: &'a str, printed: &str) -> Self {
        let sess = Self::start(
            world,
            name,
            &format!("stty raw -echo; : >{name}; printf '{printed}ready'; cat >{name}"),
        );
        sess.wait("ready");
        sess
    }

    #[track_caller]
    pub fn expect_recorded(&self, wanted: &str) {
        let read = || std::fs::read_to_string(self.world.path("project").join(self.name)).unwrap();
        bullpen_tests::until(&format!("the input {wanted:.200?}"), read, |input| input == wanted);
    }

    fn words<'b>(&'b self, words: &[&'b str]) -> Vec<&'b str> {
        [&["bullpen"], words, &[&self.flag]].concat()
    }

    #[track_caller]
    pub fn run(&self, words: &[&str]) -> String {
        self.world.run(&self.words(words))
    }

    #[track_caller]
    pub fn refused(&self, words: &[&str]) -> String {
        self.world.refused(&self.words(words))
    }

    #[track_caller]
    pub fn json(&self, words: &[&str]) -> Value {
        self.world.json(&self.words(words)[1..])
    }

    /// As from a heredoc.
    #[track_caller]
    pub fn text(&self, text: &str) {
        let output = self.world.output(&self.words(&["act", "send", "text"]), format!("{text}\n").as_bytes());
        assert_eq!(output.stdout, b"success\n", "{output:?}");
    }

    #[track_caller]
    pub fn key(&self, key: &str) {
        assert_eq!(self.run(&["act", "send", "key", "--key", key]), "success\n");
    }

    #[track_caller]
    pub fn enter(&self, text: &str) {
        self.text(text);
        self.key("enter");
    }

    #[track_caller]
    pub fn screen(&self, when: &str) -> String {
        self.run(&["obs", "screen", when])
    }

    #[track_caller]
    pub fn wait(&self, pattern: &str) -> String {
        self.run(&["obs", "screen", "wait", "--timeout=50", "--text", pattern])
    }

    #[track_caller]
    pub fn exit(&self) -> Value {
        self.json(&["obs", "screen", "wait", "--exit"])
    }

    pub fn attach(&self, size: (u16, u16)) -> Tty {
        let program = self.world.program("bullpen");
        Tty::start(self.world, &[program.to_str().unwrap(), "attach", self.name], &[], size)
    }
}
