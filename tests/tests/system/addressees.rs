//! A message reaches the session that it was meant for, and no other.

use bullpen_tests::{Claude, Model, World, assert_fits, column, id_of, until};
use serde_json::{Value, json};

use crate::own::{bash, only_session, said, say, with_ada};
use crate::real::{allow_without_asking, session_of, talk};

fn conversation(world: &World) -> Value {
    world.json(&["agent", "list"])[0]["conversation"].take()
}

#[test]
fn an_agent_keeps_its_conversation_and_each_session_its_name_and_mode() {
    let (world, _model) = with_ada();
    world.run(&["bullpen", "agent", "mode", "ada", "plan"]);
    say(&world, "ada", "First");
    let (own, _) = only_session(&world);
    let mut hotfix = Claude::start_with(&world, &["--permission-mode", "acceptEdits", "-n", "hotfix"]);
    talk(&world, &hotfix, "Mine");
    let unnamed = Claude::start(&world);
    talk(&world, &unnamed, "Mine too");
    let other = session_of(&world, &hotfix);
    world.expect(
        &["sessions"],
        json!([
            {"id": own, "name": "Ada", "permission_mode": "plan"},
            {"id": other, "name": "hotfix", "permission_mode": "acceptEdits"},
            {"name": "Ada 3", "permission_mode": "default"},
        ]),
    );
    assert!(world.run(&["bullpen", "show", "hotfix"]).contains("Auto-edit"));
    say(&world, "ada", "Second");

    // With no process of its own, and through a restart, it still has no other session.
    world.run(&["bullpen", "agent", "stop", "ada"]);
    world.kill_daemon();
    world.expect(&["sessions"], json!([{"name": "hotfix"}, {"name": "Ada 3"}]));
    assert_fits(&world.json(&["agent", "list"]), json!([{"session": null, "conversation": own}]));
    world.run(&["bullpen", "hive", "send", "ada", "By mail"]);
    let heard = || world.run(&["bullpen", "transcript", &own]);
    until("the mail", heard, |text| text.contains("By mail"));
    world.run(&["bullpen", "wait", "ada", "--until", "idle"]);

    hotfix.kill();
    world.expect_session(json!({"id": other, "state": "ended"}));
    for reply in ["Aside", "Aside again"] {
        say(&world, &other, reply);
        world.run(&["bullpen", "stop"]);
    }
    say(&world, "ada", "Third");
    assert_eq!(conversation(&world), own);
    assert_eq!(said(&world, &other, "assistant"), ["Mine", "Aside", "Aside again"]);
}

#[test]
fn two_terminals_are_refused_as_ambiguous_and_a_chosen_one_is_followed_through_clear() {
    let (world, _model) = with_ada();
    let terminals = [Claude::start(&world), Claude::start(&world)];
    let ids = terminals.each_ref().map(|terminal| session_of(&world, terminal));
    let refusal = world.refused(&["bullpen", "send", "ada", "Which"]);
    assert!(ids.iter().all(|id| refusal.contains(&id[..8])), "{refusal}");

    world.run(&["bullpen", "agent", "resume", "ada", &ids[1]]);
    talk(&world, &terminals[0], "Busy elsewhere");
    say(&world, "ada", "Chosen");
    terminals[1].expect("● Chosen");
    terminals[1].say("/clear");
    let cleared = until("the next conversation", || conversation(&world), |now| *now != ids[1]);
    let heir = world.expect_session(json!({"id": cleared, "name": "Ada", "pid": terminals[1].pid()}));
    say(&world, "ada", "Followed");
    assert_eq!(said(&world, id_of(&heir), "assistant"), ["Followed"]);
}

#[test]
fn a_terminal_that_has_had_an_agents_message_stays_its_conversation() {
    let (world, _model) = with_ada();
    let first = Claude::start(&world);
    let id = session_of(&world, &first);
    say(&world, "ada", "One");
    let second = Claude::start(&world);
    talk(&world, &second, "Later");
    say(&world, "ada", "Two");
    assert_eq!(said(&world, &id, "assistant"), ["One", "Two"]);
}

#[test]
fn a_new_agent_inherits_nothing_from_a_removed_one() {
    let (world, _model) = with_ada();
    for name in ["Cy", "Ada"] {
        let old = id_of(&world.json(&["agent", "list"])[0]).to_owned();
        world.run(&["bullpen", "agent", "mode", &old, "plan"]);
        world.run(&["bullpen", "agent", "star", &old]);
        world.run(&["bullpen", "hive", "task", "Secret task", "--to", &old]);
        world.run(&["bullpen", "hive", "send", &old, "Secret words"]);
        world.run(&["bullpen", "agent", "remove", "--force", &old]);
        let new = world.json(&["agent", "add", name, "."]);
        assert_fits(&new, json!({"permission_mode": "default", "starred": false}));
        assert!(column(&world.json(&["hive", "tasks"]), "state").iter().all(|state| *state == "canceled"));

        world.run(&["bullpen", "hive", "send", name, "Welcome"]);
        let heard =
            || world.output(&["bullpen", "transcript", new["conversation"].as_str().unwrap()], b"").stdout;
        let text = until("the mail", || String::from_utf8(heard()).unwrap(), |text| text.contains("Welcome"));
        assert!(!text.contains("Secret"), "{text}");
    }
}

#[test]
fn mail_for_a_named_session_that_has_left_waits_for_that_name() {
    let world = World::default();
    let heard = |claude: &Claude, word: &str| {
        let id = session_of(&world, claude);
        let all = || String::from_utf8(world.output(&["bullpen", "transcript", &id], b"").stdout).unwrap();
        until("the mail", all, |text| text.contains(word))
    };
    allow_without_asking(&world, &["Bash"]);
    let hotfix = Claude::start_with(&world, &["-n", "hotfix"]);
    world.expect_among(&["hive", "agents"], json!({"name": "hotfix"}));
    hotfix.play(json!([bash("bullpen hive agents"), {"text": "Joined"}]));
    hotfix.expect("● Joined");
    world.expect(&["sessions"], json!([{"state": "idle"}]));
    hotfix.say("/exit");
    world.expect(&["sessions"], json!([]));
    world.run(&["bullpen", "hive", "send", "hotfix", "Secret"]);

    let other = Claude::start(&world);
    world.expect_among(&["hive", "agents"], json!({"name": "project"}));
    world.run(&["bullpen", "hive", "send", "project", "Welcome"]);
    assert!(!heard(&other, "Welcome").contains("Secret"));
    let back = Claude::start_with(&world, &["-n", "hotfix"]);
    heard(&back, "Secret");

    // A session that is renamed keeps its task.
    world.run(&["bullpen", "hive", "task", "Go on", "--to", "project"]);
    heard(&other, "Go on");
    world.expect(&["sessions"], json!([{"state": "idle"}, {"state": "idle"}]));
    other.say("/rename paging");
    world.expect(&["hive", "tasks"], json!([{"assignee": "paging"}]));
}

#[test]
fn a_named_session_keeps_its_name_when_a_message_resumes_it_and_no_agent_takes_it() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    let terminal = Claude::start_with(&world, &["-n", "hotfix"]);
    talk(&world, &terminal, "One");
    let id = session_of(&world, &terminal);
    terminal.say("/exit");
    world.expect(&["sessions"], json!([]));
    say(&world, "hotfix", "Two");
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    say(&world, "hotfix", "Three");
    world.run(&["bullpen", "agent", "stop", "hotfix"]);
    say(&world, "hotfix", "Four");
    say(&world, "ada", "Hers");
    assert_eq!(said(&world, &id, "assistant"), ["One", "Two", "Three", "Four"]);
}

#[test]
fn mail_goes_where_a_message_would_and_a_conversation_changes_hands_only_with_a_word() {
    let (world, _model) = with_ada();
    let terminal = Claude::start(&world);
    talk(&world, &terminal, "One");
    let id = session_of(&world, &terminal);
    terminal.say("/exit");
    world.expect(&["sessions"], json!([]));
    world.run(&["bullpen", "hive", "send", "ada", "By mail"]);
    until("the mail", || world.run(&["bullpen", "transcript", &id]), |text| text.contains("By mail"));

    world.run(&["bullpen", "agent", "stop", "ada"]);
    world.run(&["bullpen", "agent", "add", "Bo", "../tmp"]);
    assert!(world.run(&["bullpen", "agent", "resume", "bo", &id]).contains("Ada gives that conversation up"));
}
