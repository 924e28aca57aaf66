//! Agent definitions: which there are, and where each one sits.

use std::collections::BTreeSet;

use bullpen_tests::{Claude, Model, World, assert_fits, column};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

fn define(world: &World, file: &str, name: &str, more: &str) {
    world.write(file, format!("---\nname: {name}\ndescription: Helps\n{more}---\nBe brief.\n"));
}

/// Fails unless we list the very specialists that Claude Code can call, and returns them.
#[track_caller]
fn listed_as_by_claude_code(world: &World, model: &Model) -> Value {
    let arguments = ["-p", "--verbose", "--output-format", "stream-json", &Claude::script(&json!([]))];
    let printed = model.run_claude(world, &arguments);
    let mut lines = printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let theirs = lines.find(|line| line["subtype"] == "init").unwrap()["agents"].take();
    let theirs: BTreeSet<&str> = theirs.as_array().unwrap().iter().filter_map(Value::as_str).collect();
    let ours = world.json(&["specialists", "."]);
    assert_eq!(BTreeSet::from_iter(column(&ours, "name")), theirs);
    ours
}

#[track_caller]
fn named<'a>(specialists: &'a Value, name: &str) -> &'a Value {
    specialists.as_array().unwrap().iter().find(|one| one["name"] == name).unwrap()
}

#[test]
fn the_users_and_the_projects_definitions_load_as_in_claude_code() {
    let world = World::default();
    define(&world, ".claude/agents/a.md", "reviewer", "color: Blue\nmodel: haiku\n");
    define(&world, ".claude/agents/nested/b.md", "two words", "tools: *\n");
    define(&world, ".claude/agents/c.md", "shared", "");
    define(&world, "project/.claude/agents/c.md", "shared", "color: pink\n");
    define(&world, "project/.claude/agents/d.md", "Plan", "");
    define(&world, "other/.claude/agents/e.md", "foreign", "");
    define(&world, ".claude/agents/f.md.disabled", "disabled", "");
    define(&world, ".claude/agents/g.md", "with:colon", "");
    for (at, text) in [
        "\u{feff}---\r\nname: windows\r\ndescription: Use for: reviews\r\n---\r\nText\r\n---\r\n",
        "---\nname: folded\ndescription: >\n  Over two\n  lines\ntools:\n- Read\n---\n",
        "---\nname: undescribed\n---\n",
        "---\ndescription: Nameless\n---\n",
        "---\nname: unclosed\ndescription: x\n",
        "---\nname: quote\ndescription: \"open\n---\n",
        "---\rname: returns\rdescription: x\r---\r",
        "No frontmatter",
    ]
    .into_iter()
    .enumerate()
    {
        world.write(&format!(".claude/agents/{at}.md"), text);
    }
    let all = listed_as_by_claude_code(&world, &Model::start(&world));
    assert_fits(named(&all, "reviewer"), json!({"source": "user", "color": "#3584e4", "model": "haiku"}));
    assert_fits(named(&all, "shared"), json!({"source": "project", "color": "#e0559c"}));
    assert_eq!(["Plan", "Explore"].map(|name| &named(&all, name)["source"]), ["project", "built-in"]);
    assert_eq!(
        ["windows", "folded"].map(|name| &named(&all, name)["description"]),
        ["Use for: reviews", "Over two lines"]
    );
    assert!(column(&all, "color").iter().all(|color| color.starts_with('#')));
}

#[test]
fn a_plugins_definitions_are_there_while_it_is_enabled() {
    let world = World::default();
    let model = Model::start(&world);
    let market =
        json!({"name": "shop", "owner": {"name": "Us"}, "plugins": [{"name": "kit", "source": "./kit"}]});
    world.write("shop/.claude-plugin/marketplace.json", market.to_string());
    for (folder, name) in [("shop/kit", "kit"), (".claude/skills/loose", "loose")] {
        world.write(&format!("{folder}/.claude-plugin/plugin.json"), json!({"name": name}).to_string());
        define(&world, &format!("{folder}/agents/web/a.md"), "seo", "color: green\n");
    }
    let plugin = |words: &[&str]| model.run_claude(&world, &[&["plugin"], words].concat());
    plugin(&["marketplace", "add", world.path("shop").to_str().unwrap()]);
    plugin(&["install", "kit@shop"]);
    let all = listed_as_by_claude_code(&world, &model);
    for name in ["kit:web:seo", "loose:web:seo"] {
        assert_fits(named(&all, name), json!({"source": "plugin", "color": "#3da84f", "room": "studio-b"}));
    }

    plugin(&["disable", "kit@shop"]);
    plugin(&["disable", "loose@skills-dir"]);
    assert!(!column(&listed_as_by_claude_code(&world, &model), "source").contains(&"plugin"));
    plugin(&["enable", "kit@shop", "--scope", "local"]);
    named(&listed_as_by_claude_code(&world, &model), "kit:web:seo");
    assert!(!column(&world.json(&["specialists", "../tmp"]), "source").contains(&"plugin"));
}

#[test]
fn a_call_in_the_last_thirty_days_earns_a_desk_in_the_fitting_room() {
    let world = World::default();
    let seats = [
        ("wiki-keeper", 29, json!({"has_desk": true, "room": "library"})),
        ("deployer", 31, json!({"has_desk": false, "room": "server-room"})),
        ("tester", 1, json!({"has_desk": true, "room": "dev-floor"})),
        ("Film-Cutter", 45, json!({"has_desk": false, "room": "studio-b"})),
    ];
    for (name, days_ago, _) in &seats {
        define(&world, &format!(".claude/agents/{name}.md"), name, "");
        let mut thread = world.thread("/code/api");
        thread.clock = Some(Timestamp::now() - SignedDuration::from_hours(24 * days_ago));
        let run = thread.delegate(name, "Help", "Help out").unwrap();
        thread.collect(run, "Helped.").unwrap();
    }
    let all = world.json(&["specialists"]);
    for (name, _, seat) in seats {
        assert_fits(named(&all, name), seat);
        assert_fits(
            &world.json(&["runs", "--specialist", name]),
            json!([{"name": name, "answer": "Helped."}]),
        );
    }
    assert_eq!(column(&all, "name")[..2], ["tester", "wiki-keeper"]);
    assert_fits(named(&all, "Plan"), json!({"has_desk": false, "runs": 0, "last_run": null}));

    world.write(".config/bullpen/agents.yaml", "specialists:\n  film-cutter: library\n");
    assert_eq!(named(&world.json(&["specialists"]), "Film-Cutter")["room"], "library");
}
