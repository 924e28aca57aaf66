//! The real Claude Code, in a terminal that a test types into.

use std::fs;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::model::{MARK, Model};
use crate::{Tty, World, programs, until};

const ROWS: u16 = 50;
const COLUMNS: u16 = 400;

pub struct Claude {
    tty: Tty,
    scripts: PathBuf,
    _model: Model,
}

impl Claude {
    /// Starts it in `~/project`, asking before every command, and waits for its prompt.
    pub fn start(world: &World) -> Self {
        Self::start_with(world, &[])
    }

    pub fn start_with(world: &World, arguments: &[&str]) -> Self {
        let claude = Self::within(world, &[], arguments);
        claude.expect("❯");
        until(
            "it to register",
            || world.path(&format!(".claude/sessions/{}.json", claude.pid())),
            |path| path.exists(),
        );
        claude
    }

    /// Starts it through another program, such as `env` or `tmux`, and does not wait.
    pub fn within(world: &World, wrapper: &[&str], arguments: &[&str]) -> Self {
        let (model, program) = (Model::start(world), programs::claude_code());
        let words =
            [wrapper, &[program.to_str().unwrap(), "--permission-mode", "manual"], arguments].concat();
        let tty = Tty::start(world, &words, &model.prepare(world), (COLUMNS, ROWS));
        Self { tty, scripts: world.path("tmp"), _model: model }
    }

    /// Sends a prompt that makes the model take these steps.
    #[track_caller]
    pub fn play(&self, steps: Value) {
        let script = Self::script(&steps);
        if script.len() < usize::from(COLUMNS) - 10 {
            return self.say(&script);
        }
        // Claude Code would wrap or fold a longer line.
        let file = self.scripts.join(format!("script-{}", fastrand::u64(..)));
        fs::write(&file, steps.to_string()).unwrap();
        self.say(&Self::script(&json!(file)));
    }

    pub fn script(steps: &Value) -> String {
        format!("{MARK}{steps}")
    }

    /// Answers Yes to the permission dialog, which ignores keys for a moment after it opens.
    #[track_caller]
    pub fn allow(&self) {
        self.answer("\r");
    }

    /// Presses `keys` until the dialog that is open has gone.
    #[track_caller]
    pub fn answer(&self, keys: &str) {
        let is_open = || self.screen().to_lowercase().contains("esc to cancel");
        until("a dialog", || self.screen(), |_| is_open());
        self.answer_until(keys, || !is_open());
    }

    /// Presses `keys` once a second until they have been `taken`.
    #[track_caller]
    pub fn answer_until(&self, keys: &str, taken: impl Fn() -> bool) {
        let press = || {
            self.press(keys);
            (0..40).any(|_| {
                std::thread::sleep(crate::POLL);
                taken()
            })
        };
        until("the answer to be taken", press, |taken| *taken);
    }
}

impl Deref for Claude {
    type Target = Tty;

    fn deref(&self) -> &Tty {
        &self.tty
    }
}

impl DerefMut for Claude {
    fn deref_mut(&mut self) -> &mut Tty {
        &mut self.tty
    }
}
