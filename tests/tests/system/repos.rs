//! What the tests of reviews and merges share.

use std::time::Duration;

use bullpen_demo::Actor;
use bullpen_tests::World;
use serde_json::{Value, json};

pub const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@localhost\n[init]\ndefaultBranch = main\n";

/// Runs a script in a folder of the home, and returns what it printed, without the last line end.
#[track_caller]
pub fn sh(world: &World, folder: &str, script: &str) -> String {
    world.run(&["bash", "-ec", &format!("cd ~/{folder}; {script}")]).trim_end().to_owned()
}

/// Makes `~/project` a repository, whose files `a` and `b` have the numbers 1 to 30.
pub fn make_repository(world: &World) {
    world.write(".gitconfig", GIT_CONFIG);
    sh(
        world,
        "project",
        "git init -q; seq 30 | tee a >b; echo .env >.gitignore; git add -A; git commit -qm First",
    );
}

pub fn with_repository() -> World {
    let world = World::default();
    make_repository(&world);
    world.daemon_pid();
    world
}

/// Makes the worktree `~/NAME` by hand, on the branch of that name, with an agent that has no process.
pub fn worktree(world: &World, name: &str) {
    sh(
        world,
        "project",
        &format!("git worktree add -q -b {name} ~/{name}; bullpen agent add {name} ~/{name}"),
    );
}

/// A stand-in session in a terminal, and its id.
pub fn session(world: &World, folder: &str) -> (Actor, String) {
    let actor = world.actor(world.path(folder).to_str().unwrap());
    let id = actor.id.clone();
    world.expect_session(json!({"id": id, "state": "idle"}));
    (actor, id)
}

/// A turn in which the session runs this script in its folder.
#[track_caller]
pub fn turn(world: &World, actor: &mut Actor, folder: &str, script: &str) {
    begin_turn(world, actor, script);
    sh(world, folder, script);
    end_turn(world, actor);
}

#[track_caller]
pub fn begin_turn(world: &World, actor: &mut Actor, script: &str) {
    // No real turn begins within a tick of the files' clock after the last edit.
    std::thread::sleep(Duration::from_millis(30));
    actor.prompt(script).unwrap();
    actor.call("Bash", json!({"command": script})).unwrap();
    world.expect_session(json!({"id": actor.id, "state": "working"}));
    // A real model takes longer to answer than the turn's first snapshot does.
    world.json(&["changes"]);
}

#[track_caller]
pub fn end_turn(world: &World, actor: &mut Actor) {
    actor.finish_call().unwrap();
    actor.say("Done").unwrap();
    actor.finish_turn().unwrap();
    world.expect_session(json!({"id": actor.id, "state": "idle"}));
    world.json(&["changes"]);
    std::thread::sleep(Duration::from_millis(30));
}

/// Each file of a diff, as `modified a +1 -1`.
#[track_caller]
pub fn stat(world: &World, who: &str, since: &str) -> Vec<String> {
    let line = |file: &Value| {
        let [status, path] = ["status", "path"].map(|key| file[key].as_str().unwrap());
        format!("{status} {path} +{} -{}", file["added"], file["removed"])
    };
    world.json(&["diff", who, "--since", since])["files"].as_array().unwrap().iter().map(line).collect()
}

/// Every file of a working tree with its mode and its contents, then its index, its head and its branch.
pub fn state_of(world: &World, folder: &str) -> String {
    let files = "find . -name .git -prune -o -name .claude -prune -o ! -type d -print0 | sort -z";
    let each = "xargs -0 -r -n1 sh -c 'stat -c \"%a %N\" \"$0\"; test -L \"$0\" || cksum <\"$0\"'";
    sh(
        world,
        folder,
        &format!("{files} | {each}; git ls-files -s; git rev-parse HEAD; git branch --show-current"),
    )
}
