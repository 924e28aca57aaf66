//! `bullpen agent`, and the figures that an agent has.

use std::fs;

use bullpen_tests::{World, assert_fits, column, until};
use serde_json::json;

#[test]
fn agents_are_added_renamed_starred_and_removed_for_good() {
    let world = World::default();
    let ada = world.json(&["agent", "add", "Ada Byron", "."]);
    assert_fits(
        &ada,
        json!({"id": "ada-byron", "cwd": world.path("project"), "state": "idle", "session": null}),
    );
    assert_fits(
        &world.json(&["agent", "add", "Zoë", "../tmp", "--role", "devops"]),
        json!({"room": "server-room"}),
    );
    world.run(&["bullpen", "agent", "rename", "ada byron", "Lovelace"]);
    world.run(&["bullpen", "agent", "star", "ZOË"]);
    world.kill_daemon();
    let listed =
        json!([{"name": "Zoë", "starred": true}, {"id": "ada-byron", "name": "Lovelace", "starred": false}]);
    assert_fits(&world.json(&["agent", "list"]), listed);

    world.run(&["bullpen", "agent", "unstar", "zoë"]);
    assert_eq!(column(&world.json(&["agent", "list"]), "name"), ["Lovelace", "Zoë"]);
    let _actor = world.actor(world.path("project").to_str().unwrap());
    world.expect_session(json!({"name": "Lovelace"}));
    world.run(&["bullpen", "agent", "remove", "ada"]);
    assert_fits(&world.json(&["sessions"]), json!([{"name": "project", "agent": null}]));
    world.kill_daemon();
    assert_eq!(column(&world.json(&["agent", "list"]), "name"), ["Zoë"]);
}

#[test]
fn each_refusal_names_its_cause() {
    let world = World::default();
    world.write(".config/bullpen/agents.yaml", "agents: [{name: Filed, cwd: /code}]");
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    for (words, cause) in [
        (&["add", "Bo", "."][..], "folder of Ada already"),
        (&["add", "ada", ".."], "called Ada already"),
        (&["add", "Bo", "missing"], "not a folder"),
        (&["add", " ", ".."], "needs a name"),
        (&["add", "Bo", "..", "--role", "boss"], "possible values"),
        (&["rename", "Ada", "Filed"], "called Filed already"),
        (&["rename", "Filed", "Bo"], "agents.yaml"),
        (&["remove", "Filed"], "agents.yaml"),
        (&["rename", "nobody", "Bo"], "no agent or session"),
        (&["remove", ""], "id or its name"),
    ] {
        let message = world.refused(&[&["bullpen", "agent"], words].concat());
        assert!(message.contains(cause), "{words:?}: {message}");
    }
    assert_eq!(column(&world.json(&["agent", "list"]), "name"), ["Ada", "Filed"]);
}

#[test]
fn a_freelancer_who_is_given_a_name_keeps_their_figure_and_history() {
    let world = World::default();
    fs::create_dir(world.path("api")).unwrap();
    let folder = world.path("api").display().to_string();
    world.thread(&folder).prompt("Earlier").unwrap();
    let mut actor = world.actor(&folder);
    actor.prompt("Now").unwrap();
    let before = world.expect_session(json!({"title": "Now", "name": "api", "agent": null}));

    let agent = world.json(&["agent", "rename", "api", "Ada"]);
    assert_fits(
        &agent,
        json!({"cwd": folder, "session": actor.id, "state": "thinking", "persona": before["persona"]}),
    );
    let hers = ["Now", "Earlier"].map(|title| json!({"title": title, "name": "Ada", "agent": "ada"}));
    assert_fits(&world.json(&["history", &folder]), json!(hers));
    drop(actor);
    world.run(&["bullpen", "wait", "Ada", "--until", "idle"]);
    assert_fits(&world.json(&["show", "Ada"]), json!({"id": before["id"], "state": "ended"}));
}

#[test]
fn each_session_in_an_agents_folder_keeps_a_figure_of_its_own() {
    let world = World::default();
    world.write(".config/bullpen/agents.yaml", "agents: [{name: Ada, cwd: /code}]");
    let expect_figures = |wanted: &[(&str, &str)]| {
        let figures = || {
            let sessions = world.json(&["sessions"]);
            let drawn = sessions.as_array().unwrap().iter().filter(|session| !session["persona"].is_null());
            let mut figures: Vec<_> = drawn.map(|one| json!([one["name"], one["id"]])).collect();
            figures.sort_by_key(|figure| figure[0].as_str().unwrap().to_owned());
            json!(figures)
        };
        until("the figures", figures, |figures| *figures == json!(wanted));
        assert_eq!(world.json(&["agent", "list"])[0]["session"], wanted[0].1);
    };
    let mut first = world.actor("/code/api");
    expect_figures(&[("Ada", &first.id)]);
    let mut second = world.actor("/code/web");
    let ids = [first.id.clone(), second.id.clone()];
    let both = [("Ada", &*ids[0]), ("Ada 2", &*ids[1])];
    second.prompt("go").unwrap();
    world.expect_among(&["sessions"], json!({"id": ids[1], "state": "thinking"}));
    expect_figures(&both);
    first.prompt("go").unwrap();
    first.finish_turn().unwrap();
    second.finish_turn().unwrap();
    world.expect(&["sessions"], json!([{"state": "idle"}, {"state": "idle"}]));
    expect_figures(&both);
}
