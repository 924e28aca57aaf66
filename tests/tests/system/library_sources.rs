//! Where definitions come from: git repositories and marketplaces.

use std::os::unix::fs::symlink;

use bullpen_tests::{Model, World, assert_fits};
use serde_json::json;

use crate::library::{definition, library, refused, text};

fn commit(world: &World, folder: &str) {
    let script = "cd ~/\"$0\"; git init -q; git add -A; git -c user.name=T -c user.email=t@example.com commit -qm More";
    world.run(&["sh", "-ec", script, folder]);
}

/// The repository `~/kit`, as a URL.
pub fn kit(world: &World) -> String {
    world.write("kit/team/agents/scout.md", definition("scout", "Looks around"));
    world.write("kit/team/agents/bold.md", definition("bold", "Acts\npermissionMode: acceptEdits"));
    world.write("kit/team/skills/maps/SKILL.md", definition("maps", "Draws them"));
    world.write("kit/team/skills/maps/legend.txt", "North is up");
    world.write("kit/team/skills/maps/.claude-plugin/plugin.json", "{}");
    world.write("kit/commands/outside.md", "Not in the team's folder");
    world.write("kit/commands/odd.md", "A NUL in what it runs: !`echo \0`");
    world.write("kit/README.md", "Not a definition");
    world.write("secret.md", definition("secret", "Private"));
    for link in ["kit/team/agents/secret.md", "kit/team/skills/maps/secret.md"] {
        symlink(world.path("secret.md"), world.path(link)).unwrap();
    }
    commit(world, "kit");
    format!("file://{}", world.path("kit").display())
}

/// The marketplace `~/shop`, with each kind of source.
pub fn shop(world: &World) -> String {
    world.write("far/.claude-plugin/plugin.json", r#"{"name": "far"}"#);
    world.write("far/commands/wave.md", "Wave");
    world.write("far/inner/.claude-plugin/plugin.json", r#"{"name": "inner"}"#);
    world.write("far/inner/agents/deep.md", definition("deep", "Below"));
    commit(world, "far");
    let url = format!("file://{}", world.path("far").display());
    let plugins = json!([
        {"name": "near", "source": "./near", "description": "Tidies <b>everything</b>"},
        {"name": "far", "source": {"source": "url", "url": url}},
        {"name": "inner", "source": {"source": "git-subdir", "url": url, "path": "inner"}},
    ]);
    let marketplace = json!({"name": "shop", "owner": {"name": "Shop"}, "plugins": plugins});
    world.write("shop/.claude-plugin/marketplace.json", marketplace.to_string());
    world.write("shop/near/.claude-plugin/plugin.json", r#"{"name": "near", "version": "1.0.0"}"#);
    world.write("shop/near/agents/tidy.md", definition("tidy", "Tidies"));
    world.path("shop").display().to_string()
}

#[test]
fn a_repository_that_was_not_fetched_for_a_month_goes_and_a_failure_reads_as_one_sentence() {
    let world = World::default();
    let url = kit(&world);
    let clones = || world.run(&["ls", "../.local/state/bullpen/clones"]).lines().count();
    library(&world, &["import", &url]);
    for (age, left) in [("29 days ago", 2), ("31 days ago", 1)] {
        world.run(&["sh", "-c", r#"touch -d "$0" ~/.local/state/bullpen/clones/*/FETCH_HEAD"#, age]);
        let wanted = "error: cannot fetch it: '/nowhere' does not appear to be a git repository; Could not read from remote repository\n";
        assert_eq!(world.refused(&["bullpen", "library", "import", "/nowhere"]), wanted);
        assert_eq!(clones(), left);
    }
}

#[test]
fn an_import_copies_only_what_is_chosen_and_confirmed() {
    let world = World::default();
    let url = kit(&world);
    let team = format!("{url}#team");
    assert_eq!(world.json(&["library", "import", &url]).as_array().unwrap().len(), 5);
    assert_fits(
        &world.json(&["library", "import", &team]),
        json!([{"name": "bold", "powers": ["permissionMode: acceptEdits"]}, {"name": "scout"}, {"name": "maps"}]),
    );
    assert!(library(&world, &["import", &team, "scout", "--preview"]).contains("You are scout."));
    refused(&world, &["import", &team, "--all"], "--yes");
    assert_eq!(world.json(&["library", "list"]), json!([]));

    library(&world, &["import", &team, "--all", "--yes"]);
    let files = world.run(&["sh", "-c", "cd ~/.claude; find agents skills ! -type d | sort"]);
    assert_eq!(files, "agents/bold.md\nagents/scout.md\nskills/maps/SKILL.md\nskills/maps/legend.txt\n");

    world.write(".claude/commands/outside.md", "Mine");
    refused(&world, &["import", &url, "outside"], "--force");
    assert_eq!(text(&world, ".claude/commands/outside.md"), "Mine");
    for url in ["ext::touch ~/ran", "--upload-pack=touch ~/ran", "file:///nowhere"] {
        world.refused(&["bullpen", "library", "import", "--", url]);
    }
    assert!(!world.path("ran").exists());
}

#[test]
fn an_update_is_shown_as_a_diff_and_spares_local_edits() {
    let world = World::default();
    library(&world, &["import", &kit(&world), "scout", "maps"]);
    assert_eq!(library(&world, &["update"]), "There are no updates.");
    library(&world, &["set", "agent", "scout", "model", "haiku"]);
    world.write("kit/team/agents/scout.md", definition("scout", "Looks further"));
    world.write("kit/team/skills/maps/legend.txt", "South is up");
    commit(&world, "kit");
    world.kill_daemon();

    let diff = library(&world, &["update"]);
    for line in
        ["scout, which you have edited", "+description: Looks further", "-North is up", "+South is up"]
    {
        assert!(diff.contains(line), "{diff}");
    }
    refused(&world, &["update", "--all"], "--force");
    assert_eq!(text(&world, ".claude/skills/maps/legend.txt"), "South is up");
    assert!(text(&world, ".claude/agents/scout.md").contains("haiku"));
    library(&world, &["update", "scout", "--force"]);
    assert_eq!(text(&world, ".claude/agents/scout.md"), definition("scout", "Looks further"));
    assert_eq!(library(&world, &["update"]), "There are no updates.");
    assert!(library(&world, &["restore", "--list"]).contains("scout.md"));
}

#[test]
fn a_plugin_is_browsed_installed_switched_updated_and_removed() {
    let mut world = World::default();
    let _model = Model::for_agents(&mut world);
    let plugin = |words: &[&str]| world.run(&[&["bullpen", "plugin"], words].concat());
    let near = || world.expect_among(&["plugin", "list"], json!({"id": "near@shop"}));
    assert!(world.refused(&["bullpen", "plugin", "marketplace", "add", "."]).contains("marketplace.json"));
    plugin(&["marketplace", "add", &shop(&world)]);
    for (id, brings) in [("near@shop", "tidy"), ("far@shop", "wave"), ("inner@shop", "deep")] {
        world.expect_among(&["plugin", "list"], json!({"id": id, "state": "available"}));
        assert!(plugin(&["show", id]).contains(brings));
    }
    assert!(world.refused(&["bullpen", "plugin", "install", "nope@shop"]).contains("not found"));

    plugin(&["install", "near@shop"]);
    assert_fits(&near(), json!({"state": "enabled", "version": "1.0.0"}));
    world.expect(&["library", "list"], json!([{"name": "near:tidy", "scope": "plugin", "loads": true}]));
    refused(&world, &["set", "agent", "near:tidy", "model", "opus"], "plugin");
    refused(&world, &["remove", "agent", "near:tidy"], "plugin");
    plugin(&["disable", "near@shop"]);
    assert_eq!((&near()["state"], world.json(&["library", "list"])), (&json!("disabled"), json!([])));
    plugin(&["enable", "near@shop"]);
    world.write("shop/near/.claude-plugin/plugin.json", r#"{"name": "near", "version": "1.1.0"}"#);
    plugin(&["update", "near@shop"]);
    assert_fits(&near(), json!({"state": "enabled", "version": "1.1.0"}));
    plugin(&["uninstall", "near@shop"]);
    assert_eq!(near()["state"], "available");
    let mut claude = world.command(bullpen_tests::claude_code());
    assert!(
        claude
            .args(["plugin", "install", "near@shop", "--scope", "project"])
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_fits(&near(), json!({"state": "available", "projects": [world.path("project")]}));
    assert!(plugin(&["list"]).contains("Installed in ~/project"));
    assert!(world.json(&["plugin", "show", "near"])[0].as_str().unwrap().contains("tidy"));
    plugin(&["marketplace", "remove", "shop"]);
    assert_eq!(world.json(&["plugin", "list"]), json!([]));
}

#[test]
fn one_import_over_any_number_of_files_is_undone_whole() {
    let world = World::default();
    let names = Vec::from_iter((0..130).map(|number| format!("c{number}")));
    for name in &names {
        world.write(&format!("many/commands/{name}.md"), "Theirs");
        world.write(&format!(".claude/commands/{name}.md"), format!("My {name}"));
    }
    world.write("many/commands/new.md", "Theirs");
    commit(&world, "many");
    library(&world, &["import", world.path("many").to_str().unwrap(), "--all", "--force"]);
    assert_eq!(text(&world, ".claude/commands/c0.md"), "Theirs");
    assert_eq!(library(&world, &["restore"]).matches("/commands/").count(), 131);
    for name in &names {
        assert_eq!(text(&world, &format!(".claude/commands/{name}.md")), format!("My {name}"));
    }
    assert!(!world.path(".claude/commands/new.md").exists());
}

#[test]
fn two_definitions_of_one_name_in_a_source_are_named_and_neither_is_taken() {
    let world = World::default();
    for (file, name) in
        [("new/agents/scout.md", "scout"), ("old/agents/scout.md", "scout"), ("agents/guide.md", "guide")]
    {
        world.write(&format!("kit/{file}"), definition(name, file));
    }
    commit(&world, "kit");
    let clash = "the source has the agent scout at new/agents/scout.md and at old/agents/scout.md";
    refused(&world, &["import", "../kit", "--all", "--force"], clash);
    assert_fits(&world.json(&["library", "list"]), json!([{"name": "guide"}]));
    library(&world, &["import", "../kit", "old/agents/scout.md"]);
    assert!(text(&world, ".claude/agents/scout.md").contains("old/agents"));
}
