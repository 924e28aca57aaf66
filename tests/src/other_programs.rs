//! The real Codex, Pi, OpenCode and Gemini CLI, on the scripted model.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::programs::{ARCHITECTURE, INSTALL_HINT};
use crate::{Claude, Model, Tty, World, checkout};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Other {
    Codex,
    Pi,
    OpenCode,
    Gemini,
}

/// A file of the npm packages in `tests/agents`.
pub fn agents_package(file: &str) -> PathBuf {
    let path = checkout().join("tests/agents/node_modules").join(file);
    assert!(path.exists(), "{file} is not installed; {INSTALL_HINT}");
    path
}

impl Other {
    pub fn name(self) -> &'static str {
        ["codex", "pi", "opencode", "gemini"][self as usize]
    }

    /// A world whose user has this program and no other.
    pub fn world(self) -> (World, Model) {
        let mut world = World::default();
        let model = Model::start(&world);
        self.install(&mut world, &model);
        (world, model)
    }

    /// Puts it on the user's `PATH`, and sets it to use this model. It trusts `~/project`, if it has a record of that.
    pub fn install(self, world: &mut World, model: &Model) {
        let (bin, url, project) = (world.path("bin"), model.url(), world.path("project"));
        if fs::create_dir(&bin).is_ok() {
            symlink(agents_package(&format!("node-linux-{ARCHITECTURE}/bin/node")), bin.join("node"))
                .unwrap();
            world.export("PATH", format!("{}:{}", bin.display(), world.environment()["PATH"].display()));
            world.export("TMPDIR", world.path("tmp"));
            // Node compiles a program much sooner with the cache of an earlier test.
            world.export("NODE_COMPILE_CACHE", checkout().join("target/tmp/node-cache"));
            world.export("SHELL", "/bin/bash");
            world.export("TERM", "xterm-256color");
        }
        let file = match self {
            Self::OpenCode => format!("opencode-linux-{ARCHITECTURE}/bin/opencode"),
            _ => format!(".bin/{}", self.name()),
        };
        symlink(agents_package(&file), bin.join(self.name())).unwrap();
        let provider =
            json!({"baseUrl": format!("{url}/v1"), "apiKey": "only-the-scripted-model-takes-this"});
        match self {
            Self::Codex => world.write(
                ".codex/config.toml",
                format!(
                    "model_provider = \"scripted\" # It needs no login.\ncheck_for_update_on_startup = false\n\n\
                     [model_providers.scripted]\nname = \"Scripted\"\nbase_url = {}\nwire_api = \"responses\"\n\n\
                     [analytics]\nenabled = false\n\n[features]\nplugins = false\n\n[projects.{project:?}]\ntrust_level = \"trusted\"\n",
                    provider["baseUrl"]
                ),
            ),
            Self::Pi => {
                world.write(".pi/agent/models.json", json!({"providers": {"openai": provider}}).to_string());
                world.write(".pi/agent/settings.json", json!({"defaultProvider": "openai", "defaultModel": "gpt-5.5"}).to_string());
                world.export("PI_OFFLINE", "1");
            }
            Self::OpenCode => {
                let options = json!({"baseURL": provider["baseUrl"], "apiKey": provider["apiKey"]});
                let settings = json!({
                    "model": "openai/gpt-5.5", "enabled_providers": ["openai"], "autoupdate": false, "provider": {"openai": {"options": options}},
                });
                world.write(".config/opencode/opencode.json", settings.to_string());
                world.export("OPENCODE_DISABLE_MODELS_FETCH", "1");
                world.export("npm_config_offline", "true");
            }
            Self::Gemini => {
                // With no model named, it would first ask a model which one to use.
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-3.8-flash"},
                    "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}, "privacy": {"usageStatisticsEnabled": false},
                });
                world.write(".gemini/settings.json", settings.to_string());
                world.export("GEMINI_API_KEY", provider["apiKey"].as_str().unwrap());
                world.export("GOOGLE_GEMINI_BASE_URL", url);
            }
        }
    }

    /// Starts Codex or Pi in a terminal of the user's, and waits for its prompt.
    #[track_caller]
    pub fn start(self, world: &World, arguments: &[&str]) -> Tty {
        let tty = Tty::start(world, &[&[self.name()], arguments].concat(), &[], (400, 50));
        match self {
            Self::Codex => tty.expect("default ·"),
            // Pi shows its editor before it takes a prompt, and sets the title after.
            _ => drop(crate::until("the title", || tty.written(), |written| written.contains("\x1b]0;"))),
        }
        tty
    }
}

impl Tty {
    /// Pastes a line and sends it. An Enter that comes with the text would count as part of it.
    #[track_caller]
    pub fn say(&self, text: &str) {
        self.press(&format!("\x1b[200~{text}\x1b[201~"));
        self.expect(text);
        self.press("\r");
    }

    /// Sends a prompt that makes the model take these steps. It has to fit on a line.
    #[track_caller]
    pub fn play(&self, steps: Value) {
        self.say(&Claude::script(&steps));
    }
}
