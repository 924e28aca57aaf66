//! Focus and session work, from the command line and from the hive.

use std::fs;

use bullpen_tests::{Mcp, Tty, World, assert_fits, until};
use serde_json::{Value, json};

use crate::library_runs::write_pair;
use crate::openspec::{TASKS, actor_in_project, write_greeting};
use crate::own::{say, with_ada};

#[test]
fn each_transition_holds_or_is_refused_whole_and_outlasts_the_daemon() {
    let world = World::default();
    write_greeting(&world);
    let tasks = fs::read(world.path(TASKS)).unwrap();
    let mut actor = actor_in_project(&world);
    actor.prompt("Do task 1.1 of add-greeting").unwrap();
    actor.finish_turn().unwrap();
    let id = &*actor.id;
    let shift = |words: &[&str]| world.json(&[words, &["--session", id]].concat());
    let refused = |words: &[&str], cause: &str| {
        let (before, message) =
            (shift(&["work"]), world.refused(&[&["bullpen"], words, &["-s", id]].concat()));
        assert!(message.contains(cause) && shift(&["focus", "status"]) == before, "{message}");
    };
    let rests =
        |phase: &str, cue: Value| world.expect_session(json!({"state": "idle", "phase": phase, "cue": cue}));
    assert_eq!(shift(&["work"]), json!({"session": id, "focus": null, "goal": null, "work": null}));
    rests("listening", Value::Null);
    refused(&["work", "validate"], "no work");
    refused(&["work", "set", " \n"], "empty");
    assert!(world.refused(&["bullpen", "work", "set", "Anything"]).contains("--session"));
    world.refused(&["bullpen", "work", "clear", "--session", ""]);

    let work = json!({"intent": "Tidy the ]2;docs", "awaits_validation": false});
    assert_eq!(shift(&["work", "set", "Tidy", "the\n\x1b]2;docs"])["work"], work);
    rests("waiting", json!("awaiting-continuation"));
    shift(&["work", "validate"]);
    rests("waiting", json!("requesting-validation"));
    refused(&["focus", "set", "add-greeting", ""], "name both");
    refused(&["focus", "set", "add-greeting", "9.9"], "its tasks are: 1.1, 1.2");
    refused(&["focus", "replace", "../add-greeting", "1.1"], "its changes are: add-greeting");

    let first = json!({"task": "1.1", "label": "Create greeting", "tasks_done": 1, "tasks_total": 2});
    for _ in 0..2 {
        assert_fits(&shift(&["focus", "set", "add-greeting", "1.1"]), json!({"focus": first, "work": null}));
    }
    refused(&["focus", "set", "add-greeting", "1.2"], "the focus is on add-greeting 1.1");
    shift(&["focus", "replace", "add-greeting", "1.2"]);
    shift(&["work", "set", "Then the docs"]);
    shift(&["work", "validate"]);
    rests("waiting", json!("requesting-validation"));
    world.kill_daemon();
    let kept = json!({"focus_task": "1.2", "focus_label": "Test the greeting", "work": "Then the docs"});
    assert_fits(&world.json(&["sessions"])[0], kept);
    assert_eq!(fs::read(world.path(TASKS)).unwrap(), tasks);

    world.write(TASKS, "- [x] 1.1 Create greeting\n- [x] 1.2 Test it well\n- [ ] 1.3 More\n");
    world.expect_session(json!({"focus_label": "Test it well", "focus_done": 2, "focus_total": 3}));
    fs::remove_dir_all(world.path("project/openspec")).unwrap();
    world.expect_session(json!({"focus_label": "Test the greeting", "focus_total": 0}));
    assert_fits(&shift(&["focus", "clear"]), json!({"focus": null, "work": {"intent": "Then the docs"}}));
    shift(&["work", "clear"]);
    rests("listening", Value::Null);
}

#[test]
fn a_focus_stays_with_its_task_and_says_when_that_is_done_or_gone() {
    let world = World::default();
    world.write(TASKS, "- [ ] Alpha\n- [ ] Beta\n");
    let actor = actor_in_project(&world);
    let focus = |words: &[&'static str]| [&["bullpen", "focus", "-s", &*actor.id], words].concat();
    world.run(&focus(&["set", "add-greeting", "n2"]));
    for (tasks, state, line) in [
        ("- [ ] New\n- [ ] Alpha\n- [ ] Beta\n", "open", "0/3 ▶ n3 Beta"),
        ("- [x] Beta\n- [ ] Alpha\n", "done", "1/2 ✓ n1 Beta"),
        ("- [ ] New\n- [ ] Alpha\n", "gone", "Gone › n2 Beta"),
    ] {
        world.write(TASKS, tasks);
        world.expect_session(json!({"focus_state": state, "focus_label": "Beta"}));
        assert_eq!(world.run(&focus(&[])), format!("Focus: add-greeting {line}\n"));
        assert!(world.refused(&focus(&["set", "add-greeting", "n2"])).contains("the focus is on"));
    }
    world.run(&focus(&["replace", "add-greeting", "n2"]));
    world.expect_session(json!({"focus_state": "open", "focus_label": "Alpha"}));
    let changes = world.path("project/openspec/changes");
    fs::rename(changes.join("add-greeting"), changes.join("archive")).unwrap();
    world.expect_session(json!({"focus_state": "gone"}));
}

#[test]
fn a_hive_task_focuses_its_assignee_while_it_is_theirs_and_is_refused_on_a_conflict() {
    let (world, _model) = with_ada();
    write_greeting(&world);
    let mut lead = Mcp::named(&world, "lead");
    let naming = |task: &str| json!({"title": "Greet", "to": "ada", "change": "add-greeting", "task": task});
    lead.refused("task", naming("7"), "has no task");
    lead.refused("task", json!({"title": "Greet", "change": "add-greeting"}), "name both");

    // Ada has had no conversation yet.
    let first = lead.ok("task", naming("1.1"))["task_id"].take();
    lead.refused("task", naming("1.2"), "Ada cannot take it: the focus is on add-greeting 1.1");
    say(&world, "ada", "Here");
    world.expect(&["sessions"], json!([{"name": "Ada", "focus_task": "1.1"}]));
    // The tools reach only the caller's own session.
    let mut clear = |arguments| lead.call("openspec_focus", arguments).unwrap_err();
    assert!(clear(json!({"action": "clear", "session": "ada"})).contains("there is no argument"));
    assert!(clear(json!({"action": "clear"})).contains("comes from no session"));
    let words = ["bullpen", "hive", "task", "Test", "--to=ada", "--change=add-greeting", "--task=1.2"];
    assert!(world.refused(&words).contains("the focus is on"));
    assert_fits(&world.json(&["hive", "tasks"]), json!([{"change": "add-greeting", "task": "1.1"}]));
    world.expect(
        &["project"],
        json!({"orchestration": {"jobs": [{"kind": "task", "id": first, "title": "Greet"}]}}),
    );

    lead.ok("task_cancel", json!({"task_id": first}));
    assert!(world.json(&["focus", "-s", "ada"])["focus"].is_null());
    world.expect(&["project"], json!({"orchestration": null}));
    world.run(&words);
    assert_eq!(world.json(&["focus", "-s", "ada"])["focus"]["task"], "1.2");
}

#[test]
fn a_workflow_run_shows_in_its_project() {
    let (world, _model) = with_ada();
    write_pair(&world, [json!([{"text": "Seen", "after": "go"}]), json!([])]);
    world.record(world.command("bullpen").args(["library", "run", "pair", "Tidy up"]));
    let job = json!({"kind": "workflow", "title": "pair", "step": 1, "steps": 2});
    world.expect(&["project"], json!({"orchestration": {"jobs": [job]}}));
    world.write("project/go", "");
    world.expect(&["project"], json!({"orchestration": null}));
}

#[test]
fn a_terminals_title_follows_its_session_and_is_set_only_on_change() {
    let (world, _model) = with_ada();
    write_greeting(&world);
    world.run(&["bullpen", "sess", "start", "--sess=plain", "--cmd=cat"]);
    assert_eq!(world.json(&["sess", "list"])[0]["title"], "project");
    let viewer = Tty::start(&world, &["bullpen", "agent", "terminal", "ada"], &[], (100, 30));
    let titles = || {
        let written = viewer.written();
        Vec::from_iter(
            written.split("\x1b]2;").skip(1).filter_map(|rest| Some(rest.split_once('\x07')?.0.to_owned())),
        )
    };
    let expect = |title: &str| until(title, titles, |all| all.last().is_some_and(|last| last == title));
    viewer.expect("❯");
    let (before, long) = (expect("Ada").len(), "é".repeat(300));
    let steps: [(&[&str], &str); 5] = [
        (&["work", "set", "Tidy\x07up"], "Tidy up"),
        (&["work", "validate"], "Validate › Tidy up"),
        (&["focus", "set", "add-greeting", "1.1"], "add-greeting › 1.1 Create greeting"),
        (&["focus", "clear"], "Ada"),
        (&["work", "set", &long], &("é".repeat(199) + "…")),
    ];
    for (words, title) in steps {
        for _ in 0..2 {
            world.run(&[&["bullpen"], words, &["-s", "ada"]].concat());
        }
        expect(title);
    }
    viewer.press("Hello");
    viewer.expect("Hello");
    viewer.press("\r");
    viewer.expect("There is no script.");
    assert_eq!(titles()[before..], steps.map(|(_, title)| title));
}

#[test]
fn a_task_and_its_focus_change_together_or_not_at_all() {
    let (world, _model) = with_ada();
    write_greeting(&world);
    let assign =
        |task: &'static str| ["hive", "task", "Greet", "--to=ada", "--change=add-greeting", "--task", task];
    let task = world.json(&assign("1.1"))["task_id"].take();
    let cancel = ["bullpen", "hive", "cancel", task.as_str().unwrap()];
    world.expect(&["sessions"], json!([{"focus_task": "1.1"}]));

    // The focus is written after the task, so this failure falls between the two.
    let database = rusqlite::Connection::open(world.path(".local/state/bullpen/user.db")).unwrap();
    for change in ["INSERT", "DELETE"] {
        let sql = format!(
            "CREATE TRIGGER no_{change} BEFORE {change} ON objectives BEGIN SELECT RAISE(ABORT, 'no room'); END"
        );
        database.execute_batch(&sql).unwrap();
    }
    assert!(world.refused(&cancel).contains("no room"));
    assert!(database.query_row("SELECT is_open FROM tasks", [], |row| row.get::<_, bool>(0)).unwrap());
    database.execute_batch("DROP TRIGGER no_INSERT; DROP TRIGGER no_DELETE").unwrap();

    world.run(&cancel);
    world.kill_daemon();
    world.json_at_last(&["status"]);
    world.json(&assign("1.2"));
    world.expect(&["sessions"], json!([{"focus_task": "1.2"}]));
}
