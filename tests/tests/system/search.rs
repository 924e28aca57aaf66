//! `bullpen search`.

use bullpen_tests::{World, assert_fits, column};
use serde_json::{Value, json};

fn world_with(prompts: &[&str]) -> World {
    let world = World::default();
    let mut thread = world.thread("/code/api");
    prompts.iter().for_each(|prompt| thread.prompt(prompt).unwrap());
    world
}

fn search(world: &World, words: &str) -> Value {
    serde_json::from_str(&world.run(&["bullpen", "search", "--json", "--", words])).unwrap()
}

#[test]
fn it_finds_prompts_and_replies_and_says_where_they_are() {
    let world = World::default();
    let mut thread = world.thread("/code/api");
    thread.prompt("Why is the Login slow?").and_then(|()| thread.title("Speed")).unwrap();
    thread.explain_and_call("unspoken", "", "Bash", json!({"command": "unspoken"})).unwrap();
    thread.finish_call_with("unspoken", json!({})).unwrap();
    let run = thread.delegate("Explore", "Look", "Look around").unwrap();
    let run_id = run.run_id().unwrap().to_owned();
    thread.collect(run, "An index is missing.").and_then(|()| thread.say("The login is fixed.")).unwrap();

    let hit =
        json!({"session": thread.id, "title": "Speed", "cwd": "/code/api", "role": "user", "run": null});
    let found = search(&world, "SLOW logi");
    assert_fits(&found, json!([hit]));
    let page =
        world.json(&["transcript", &thread.id, "-n", "1", "--before", &found[0]["before"].to_string()]);
    assert_eq!(column(&page["messages"], "text"), ["Why is the Login slow?"]);
    assert_fits(&search(&world, "missing"), json!([{"run": run_id, "role": "assistant", "title": "Speed"}]));
    assert_eq!([search(&world, "unspoken"), search(&world, "slow fixed")], [json!([]), json!([])]);
    assert_eq!(column(&world.json(&["search", "login", "-n", "1"]), "role").len(), 1);
    assert!(world.run(&["bullpen", "search", "login", "fixed"]).contains("Reply: The login is fixed."));
}

#[test]
fn operators_and_quotes_are_only_text() {
    let prompts = [
        "cats OR dogs",
        "cats NOT mice",
        "say \"hello",
        "run --dry-run (twice)",
        "text: src/main.rs",
        "it's C++",
    ];
    let world = world_with(&prompts);
    for (words, found) in [
        ("cats OR", 0),
        ("NOT mice", 1),
        ("\"hello", 2),
        ("say \"hello\"", 2),
        ("--dry-run", 3),
        ("(twice", 3),
        ("^run* {twice}", 3),
        ("text:", 4),
        ("src/main.rs", 4),
        ("it's c++", 5),
    ] {
        assert_eq!(column(&search(&world, words), "snippet"), [prompts[found]], "{words}");
    }
    for words in ["mice OR dogs", "cats AND dogs", "NEAR(cats dogs)", "'; DROP TABLE said; --"] {
        assert_eq!(search(&world, words), json!([]), "{words}");
    }
    for words in ["*", "\"", ""] {
        assert!(world.refused(&["bullpen", "search", words]).contains("give a word"));
    }
}

#[test]
fn any_script_is_found_and_the_snippet_shows_the_match() {
    let cases = [
        ("Le café est prêt", "CAFE pret"),
        ("a nai\u{308}ve plan", "naïve"),
        ("the resume page", "résumé"),
        ("Привет, МИР", "мир"),
        ("ログイン画面を修正して", "画面"),
        ("数据库迁移失败了", "迁移"),
        ("로그인을 고쳐줘", "로그인"),
        ("डेटाबेस ठीक करो", "डेटाबेस"),
        ("मेरा दिल", "दिल"),
        ("मेरी दाल", "दाल"),
        ("⚠\u{fe0f}careful", "careful"),
    ];
    let prompts = cases.map(|(text, _)| format!("{}{text}", "padding ".repeat(40)));
    let world = world_with(&prompts.each_ref().map(String::as_str));
    for (text, words) in cases {
        let found = search(&world, words);
        assert!(
            matches!(column(&found, "snippet")[..], [only] if only.ends_with(&text.replace("i\u{308}", "ï"))),
            "{words}: {found}"
        );
    }
    assert_eq!(search(&world, "面画"), json!([]));
}
