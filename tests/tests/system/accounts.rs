//! Two accounts of Claude Code: `~/.claude`, and a folder that `CLAUDE_CONFIG_DIR` names.

use std::fs;

use bullpen_tests::{Claude, Model, World, assert_fits, id_of};
use serde_json::json;

use crate::own::{bash, request, said, say};

const PLUGIN: &str = "skills/bullpen/hooks/hooks.json";

/// Returns the assignment that chooses the second account.
fn add_work_account(world: &World) -> String {
    world.write(".claude-work/.claude.json", fs::read(world.path(".claude.json")).unwrap());
    format!("CLAUDE_CONFIG_DIR={}", world.path(".claude-work").display())
}

#[test]
fn each_is_set_up_observed_and_counted() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    let (work, folders) =
        (add_work_account(&world), [".claude", ".claude-work"].map(|name| world.path(name)));
    let has_hooks = || folders.each_ref().map(|folder| folder.join(PLUGIN).exists());
    world.run(&["bullpen", "hooks", "install"]);
    assert_eq!(has_hooks(), [true, false]);
    world.run(&["env", &work, "bullpen", "hooks", "install"]);
    world.run(&["bullpen", "hooks", "uninstall"]);
    assert_eq!(has_hooks(), [false, true]);
    world.run(&["bullpen", "hooks", "install"]);
    assert_fits(&world.json(&["status"]), json!({"accounts": folders, "claude_dir": folders[0]}));

    let claudes = [Claude::within(&world, &[], &[]), Claude::within(&world, &["env", &work], &[])];
    for (claude, account) in claudes.iter().zip(&folders) {
        claude.expect("❯");
        let session = world.expect_session(json!({"pid": claude.pid(), "account": account, "state": "idle"}));
        claude.play(json!([bash("touch made"), {"text": "Made it."}]));
        world.run(&["bullpen", "allow", &request(&world, json!({"session": session["id"]}))]);
        world.expect_among(&["search", "Made it"], json!({"session": session["id"], "role": "assistant"}));
    }
    world.kill_daemon();
    world.expect(&["sessions"], json!([{"state": "idle"}, {"state": "idle"}]));
    assert_fits(&world.json(&["usage"])["totals"], json!({"replies": 4}));
}

#[test]
fn an_agent_is_given_either_and_a_conversation_resumes_in_its_own() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    let work = add_work_account(&world);
    world.run(&["bullpen", "hooks", "install"]);
    let refusal = world.refused(&["bullpen", "agent", "add", "Bo", "../tmp", "--account", "../.claude-work"]);
    assert!(refusal.contains("bullpen setup"), "{refusal}");
    world.run(&["env", &work, "bullpen", "hooks", "install"]);
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    world.run(&["bullpen", "agent", "add", "Bo", "../tmp", "--account", "../.claude-work"]);
    world.run(&["env", &work, "bullpen", "agent", "add", "Cy", "../run"]);
    world.write(
        ".config/bullpen/agents.yaml",
        "agents:\n  - {id: di, name: Di, cwd: ~/.config, account: ~/.claude-work}\n",
    );
    world.run(&["bullpen", "restart"]);

    let transcripts =
        |account: &str| world.run(&["find", &format!("../{account}"), "-path", "*/projects/*.jsonl"]);
    for (agent, account) in
        [("ada", ".claude"), ("bo", ".claude-work"), ("cy", ".claude-work"), ("di", ".claude-work")]
    {
        say(&world, agent, "Hello.");
        let session = world.expect_session(json!({"agent": agent, "account": world.path(account)}));
        assert!(transcripts(account).contains(id_of(&session)));
        world.run(&["bullpen", "agent", "stop", agent]);
    }

    let printed =
        world.run(&["env", &work, "sh", "-c", r#""$BULLPEN_CLAUDE" -p Hello --output-format json"#]);
    let past = serde_json::from_str::<serde_json::Value>(&printed).unwrap()["session_id"].take();
    say(&world, past.as_str().unwrap(), "Again.");
    assert_eq!(said(&world, past.as_str().unwrap(), "assistant").len(), 2);
    assert_eq!(transcripts(".claude").lines().count(), 1);
    world.run(&["bullpen", "agent", "stop", past.as_str().unwrap()]);
    assert!(
        world
            .refused(&["bullpen", "agent", "resume", "ada", past.as_str().unwrap()])
            .contains("belongs to the account")
    );
    assert!(
        world
            .refused(&["env", &work, "bullpen", "library", "new", "agent", "scout"])
            .contains("default account")
    );
}

#[test]
fn the_list_is_read_as_people_save_it_and_a_mistake_is_named() {
    let world = World::default();
    for folder in [".claude/a", "work accounts/a"] {
        world.write(folder, "");
    }
    world.write(
        ".config/bullpen/accounts",
        "\u{feff}# Mine\r\n~/work accounts/ \r\n\r\n~/.claude\r\n~/.claude/",
    );
    assert_fits(
        &world.json(&["status"]),
        json!({"accounts": [world.path("work accounts"), world.path(".claude")]}),
    );
    let agent = world.json(&["agent", "add", "Ada", "."]);
    assert_eq!(agent["account"], json!(world.path(".claude")), "the shell's account is not the default one");
    world.write(".config/bullpen/accounts", "~/.claude\nwork\n");
    let report = String::from_utf8(world.output(&["bullpen", "doctor"], b"").stdout).unwrap();
    assert!(report.contains("line 2 is not a path"), "{report}");
}
