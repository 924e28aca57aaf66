//! Markup, escape sequences, quotes, newlines and dashes stay text, wherever they are put and shown.

use bullpen_dbus::is_unprintable;
use bullpen_tests::{Desktop, Mcp, World, column};
use serde_json::json;

use crate::own::{prompt_hook, request, said, with_ada};
use crate::sess::Sess;

/// For what may have no control character.
const NAME: &str = "-<b>'&amp;\" OR $(x) %s*";
const TEXT: &str = "-<b>'&amp;\" OR $(x) %s*\n\x1b]0;t\x07\x1b[2J\u{9b}1m\u{202e}\x7f needle";

/// Returns the session.
fn fill(world: &World) -> bullpen_demo::Actor {
    let folder = format!("code/{TEXT}");
    world.write(&format!("{folder}/openspec/changes/{NAME}/tasks.md"), format!("- [ ] 1.1 {TEXT}\n"));
    let folder = world.path(&folder).display().to_string();
    world
        .write(".claude/agents/odd.md", format!("---\nname: odd\ndescription: {}\n---\n{TEXT}", json!(NAME)));
    world.run(&["bullpen", "agent", "add", "--", NAME, &folder]);
    let mut actor = world.actor(&folder);
    actor.title(TEXT).and(actor.prompt(TEXT)).and(actor.say(TEXT)).unwrap();
    let run = actor.delegate(TEXT, TEXT, TEXT).unwrap();
    actor.collect(run, TEXT).and(actor.ask("Bash", json!({"command": TEXT}))).unwrap();
    world.record(&mut prompt_hook(world, &actor.id, TEXT));
    request(world, json!({}));
    world.run(&["bullpen", "work", "--session", &actor.id, "set", "--", TEXT]);
    world.run(&["bullpen", "focus", "--session", &actor.id, "set", "--", NAME, "1.1"]);
    world.run(&["bullpen", "hive", "task", TEXT]);
    world.run(&["bullpen", "hive", "send", "#lobby", TEXT]);
    world.run(&[
        "bullpen",
        "sess",
        "start",
        "--sess=odd",
        "--cwd",
        &folder,
        "--cmd",
        &format!("cat # {NAME}"),
    ]);
    actor
}

#[test]
fn hostile_text_is_only_shown_on_the_command_line() {
    let world = World::default();
    let actor = fill(&world);
    let (id, asked) = (&*actor.id, request(&world, json!({})));
    for words in [
        &["sessions", "--all"][..],
        &["agent", "list"],
        &["inbox"],
        &["inbox", &asked],
        &["events"],
        &["explain", id],
        &["show", id],
        &["transcript", id, "-v"],
        &["history", &actor.cwd],
        &["search", "needle"],
        &["usage", "--by=project"],
        &["usage", "--by=session"],
        &["runs"],
        &["project", &actor.cwd],
        &["work", "--session", id],
        &["focus", "--session", id],
        &["hive", "tasks"],
        &["hive", "agents"],
        &["hive", "rooms", "#lobby"],
        &["library", "list"],
        &["sess", "list"],
    ] {
        for format in [None, Some("--json")] {
            let printed = world.run(&Vec::from_iter(["bullpen"].iter().chain(words).copied().chain(format)));
            let is_safe = !printed.contains(|character| is_unprintable(character) && character != '\n');
            assert!(is_safe && (printed.contains("-<b>'&") || format.is_none()), "{words:?}: {printed:?}");
        }
    }
    assert_eq!(said(&world, id, "user"), [TEXT]);
    assert_eq!(column(&world.json(&["agent", "list"]), "name"), [NAME]);
    assert!(world.refused(&["bullpen", "agent", "rename", "b", "a\u{202e}b"]).contains("control characters"));
    assert_eq!(
        world.run(&["bullpen", "library", "show", "agent", "odd"]).rsplit_once("---\n").unwrap().1,
        TEXT
    );
    assert_eq!(Sess::named(&world, "odd").screen("now").trim(), "");
}

#[test]
fn hostile_text_is_only_shown_in_the_window() {
    let desktop = Desktop::still();
    let _actor = fill(&desktop.world);
    let window = desktop.open_office();
    desktop.click(&format!("list item: {NAME}"));
    desktop.expect_widget(&format!("label: {NAME}"));
    desktop.expect_widget("button: Allow");
    desktop.expect_picture("hostile-text", |_| true);
    for (page, shown) in [("Board", NAME), ("Studio", NAME), ("Usage", NAME), ("Terminals", "odd")] {
        desktop.click(&format!("tab: {page}"));
        desktop.expect_widgets(page, |names| names.iter().any(|name| name.contains(shown)));
    }
    assert_eq!(window.text(), "", "GTK warns of any markup that does not parse");
}

#[test]
fn no_word_of_a_message_is_taken_for_an_option() {
    let (world, model) = with_ada();
    for words in [&["send", "ada"][..], &["hive", "send", "user"], &["hive", "task"], &["search"]] {
        let refusal =
            world.refused(&[&["bullpen"], words, &["make", "the", "--json", "flag", "work"]].concat());
        assert!(refusal.contains("in the middle of the text"), "{refusal}");
    }
    world.run(&["bullpen", "send", "ada", "- fix the bug", "--wait"]);
    assert!(model.last_request().to_string().contains("- fix the bug"));

    let mut bob = Mcp::named(&world, "bob");
    world.run(&["bullpen", "hive", "send", "--json", "bob", "in", "two"]);
    assert_eq!(bob.mail(1)[0]["content"], "in two");
    let utf16 = world.output(&["bullpen", "hive", "send", "bob", "-"], b"\xff\xfeh\0i\0");
    assert!(String::from_utf8_lossy(&utf16.stderr).contains("not UTF-8"));
}
