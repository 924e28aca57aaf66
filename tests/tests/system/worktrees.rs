//! A new worktree: its files, its port, and the project's commands.

use bullpen_tests::{Claude, Model, World, column, id_of};
use serde_json::{Value, json};

use crate::own::{bash, read, request, said};
use crate::repos::{make_repository, sh, with_repository, worktree};

const WORKTREES: &str = "project/.claude/worktrees";

fn with_model() -> (World, Model) {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    make_repository(&world);
    (world, model)
}

fn new(world: &World, steps: Value) -> Value {
    world.json(&["new", "--worktree", &Claude::script(&steps)])
}

#[test]
fn a_worktree_gets_the_included_files_and_a_port_and_leaves_the_main_checkout_clean() {
    let (world, _model) = with_model();
    let ignore =
        r"printf '.env*\nkeys/\nbuild/\n' >.gitignore; printf '.env\r\nkeys/\r\nloose\r\n' >.worktreeinclude";
    sh(&world, "project", &format!("{ignore}; git add -A; git commit -qm Include; mkdir keys build"));
    sh(
        &world,
        "project",
        "echo 1 | tee .env .env.other keys/one build/out >loose; chmod 600 .env; ln -s one keys/link",
    );
    let steps = Claude::script(&json!([bash("printenv BULLPEN_WORKTREE_PORT >port"), {"text": "Done"}]));
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| world.run(&["bullpen", "new", "--worktree", &steps]));
        }
    });
    let requests = world.expect(&["inbox"], json!([{}, {}]));
    requests.as_array().unwrap().iter().for_each(|one| drop(world.run(&["bullpen", "allow", id_of(one)])));
    world.expect(&["changes"], json!([{"name": "Ada", "added": 1}, {"name": "Bo", "added": 1}]));
    let [one, other] = ["ada", "bo"].map(|id| read(&world, &format!("{WORKTREES}/{id}/port")));
    assert!(one.trim().parse::<u16>().is_ok() && one != other, "{one} {other}");
    let files = "find . -type f | sort | xargs; stat -c %a .env";
    let wanted = "./.env ./.git ./.gitignore ./.worktreeinclude ./a ./b ./keys/link ./keys/one ./port\n600";
    assert_eq!(sh(&world, &format!("{WORKTREES}/ada"), files), wanted);
    assert_eq!(sh(&world, "project", "git status --short"), "?? loose");

    world.kill_daemon();
    sh(
        &world,
        &format!("{WORKTREES}/ada"),
        "bullpen sess start --sess=x --cmd='echo $BULLPEN_WORKTREE_PORT >~/tmp/p; mv ~/tmp/p ~/port'",
    );
    assert_eq!(read(&world, "port"), one);
}

#[test]
fn a_start_that_is_refused_leaves_no_worktree() {
    let (world, _model) = with_model();
    world.refused(&["bullpen", "new", "--worktree", "--model", "no such", "Go"]);
    world.write("project/.bullpen/project.yaml", "setup: [npm, ci]\n");
    assert!(world.refused(&["bullpen", "new", "--worktree", "Go"]).contains("project.yaml"));
    world.write("project/.bullpen/project.yaml", "checks: npm test\n");
    assert!(
        world.refused(&["bullpen", "new", "--worktree", "Go"]).contains("unknown key checks; write check")
    );
    assert_eq!(sh(&world, "project", "git branch; git worktree list | wc -l"), "* main\n1");
}

#[test]
fn the_first_turn_waits_for_a_setup_that_the_user_has_allowed_through_restarts() {
    let (world, _model) = with_model();
    let setup = "echo $BULLPEN_WORKTREE_PORT >>~/setups; until test -e ~/go; do sleep 0.1; done";
    world.write("project/.bullpen/project.yaml", format!("setup: {setup}\n"));
    new(&world, json!([{"text": "Begun"}]));
    let asked = json!({"kind": "commands", "from": "Ada", "detail": format!("setup: {setup}")});
    request(&world, asked.clone());
    assert!(world.refused(&["bullpen", "send", "ada", "Second"]).contains("not ready yet"));
    world.kill_daemon();
    assert!(!world.path("setups").exists());
    world.run(&["bullpen", "allow", &request(&world, asked)]);
    world.expect(&["changes"], json!([{"stage": "setup"}]));
    world.expect_among(&["sess", "list"], json!({"name": "ada-setup", "state": "running"}));
    world.kill_daemon();
    world.expect(&["changes"], json!([{"stage": "setup", "session": null}]));
    world.write("go", "");
    world.expect(&["sessions"], json!([{"last_reply": "Begun"}]));
    assert_eq!(said(&world, "ada", "user").len(), 1);

    new(&world, json!([{"text": "Too"}]));
    world.expect_session(json!({"name": "Bo", "last_reply": "Too"}));
    assert_eq!(read(&world, "setups").lines().filter(|port| !port.is_empty()).count(), 2);

    world.write("project/.bullpen/project.yaml", "setup: touch ~/changed\n");
    new(&world, json!([{"text": "Bare"}]));
    world.run(&["bullpen", "deny", &request(&world, json!({"detail": "setup: touch ~/changed"}))]);
    world.expect_session(json!({"name": "Cy", "last_reply": "Bare"}));
    assert!(!world.path("changed").exists());
}

#[test]
fn a_failed_setup_holds_the_first_message_back() {
    let (world, _model) = with_model();
    world.write(".config/bullpen/config.yaml", "project:\n  setup: echo no such package; exit 3\n");
    new(&world, json!([{"text": "Begun"}]));
    world.run(&["bullpen", "deny", &request(&world, json!({"from": "Ada", "tool": "Setup"}))]);
    let held = world.expect(&["outbox"], json!([{"state": "undelivered"}]));
    assert!(held[0]["error"].as_str().unwrap().contains("failed with status 3"));
    assert!(world.run(&["bullpen", "obs", "screen", "now", "--sess=ada-setup"]).contains("no such package"));
    world.run(&["bullpen", "outbox", "resend", id_of(&held[0])]);
    world.expect(&["sessions"], json!([{"last_reply": "Begun"}]));

    new(&world, json!([{"text": "Anyway"}]));
    world.expect_among(&["attention"], json!({"kind": "request", "name": "Bo"}));
    world.run(&["bullpen", "allow", "bo"]);
    world.expect_session(json!({"last_reply": "Anyway"}));
    new(&world, json!([{"text": "Never"}]));
    request(&world, json!({"from": "Cy"}));
    world.run(&["bullpen", "discard", "cy"]);
    world.expect(&["inbox"], json!([]));
    assert_eq!(world.json(&["outbox"]), json!([]));
}

#[test]
fn a_worktree_does_not_choose_its_own_check_and_the_teardown_runs_before_it_goes() {
    let world = with_repository();
    world.write("project/.bullpen/project.yaml", "check: test -e ready\nteardown: ls >~/torn\n");
    sh(&world, "project", "git add -A; git commit -qm Commands");
    worktree(&world, "ada");
    sh(&world, "ada", "echo 'check: touch ~/own' >.bullpen/project.yaml");
    let merge = world.record(world.command("bullpen").args(["merge", "ada"]));
    let id = request(&world, json!({"detail": "check: test -e ready\nteardown: ls >~/torn"}));
    merge.expect(&format!("bullpen inbox {}", &id[..8]));
    world.run(&["bullpen", "allow", &id]);
    merge.expect("the check `test -e ready` has failed");
    assert!(!world.path("own").exists() && !world.path("torn").exists());

    world.run(&["bullpen", "discard", "ada"]);
    assert_eq!(read(&world, "torn"), "a\nb\n");
    assert_eq!(column(&world.json(&["sess", "list"]), "name"), [""; 0]);
}
