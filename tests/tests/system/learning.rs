//! The command line is easy to learn: its help, its completions, its times, its messages and its skill.

use std::fs;

use bullpen_tests::{Other, Tty, World, checkout, claude_code};
use serde_json::json;

use crate::own::{bash, request, say, send, with_ada};
use crate::repos::{make_repository, session, sh};

#[test]
fn the_help_fits_one_screen_and_names_only_commands_that_exist() {
    let world = World::default();
    let help = world.run(&["bullpen", "--help"]);
    assert!(help.lines().count() < 24 && help.lines().all(|line| line.chars().count() <= 80), "{help}");
    assert!(["bridge", "mcp", "hook "].iter().all(|plumbing| !help.contains(plumbing)));
    let (table, examples) = help.split_once("\n\n").unwrap().1.split_once("\n\nExamples\n").unwrap();
    let all = world.run(&["bullpen", "commands"]);
    for name in table.lines().flat_map(|line| line[8..28].split(',')) {
        assert!(all.contains(&format!("\n  {} ", name.trim())), "{name}");
    }
    for example in examples.lines().flat_map(|line| line.split("&&")) {
        sh(&world, "project", &format!("{example} --help"));
    }
    let bare = world.output(&["bullpen"], b"");
    assert!(!bare.status.success() && String::from_utf8_lossy(&bare.stderr).contains("Examples"));
    assert_eq!(world.named("bullpend"), []);
}

#[test]
fn each_shell_completes_live_agents_sessions_requests_and_terminals() {
    let (world, _model) = with_ada();
    send(&world, "ada", json!([bash("mkfifo one")]), &[]);
    request(&world, json!({}));
    world.run(&["bullpen", "sess", "start", "--sess=builder", "--cmd=cat"]);
    let _sessions = ["website", "Shop", "$(touch owned)"].map(|folder| session(&world, folder));
    world.write("functions/_bullpen", world.run(&["bullpen", "completions", "zsh"]));
    for (shell, set_up) in [
        (&["bash", "--norc"][..], "source <(bullpen completions bash)"),
        (&["zsh", "-f"], "fpath+=~/functions; autoload compinit; compinit -u"),
        (&["fish", "--no-config"], "bullpen completions fish | source"),
    ] {
        let tty = Tty::start(&world, shell, &[("TERM", "xterm-256color".to_owned())], (120, 30));
        tty.press(&format!("{set_up}; echo set''-up\r"));
        tty.expect("set-up");
        for (typed, completed) in [
            ("allow ", "allow ada"),
            ("transcript we", "transcript website"),
            ("agent stop ad", "agent stop ada"),
            ("obs screen now --sess bu", "--sess builder"),
            ("rec", "bullpen recap"),
        ] {
            tty.press(&format!("\x15bullpen {typed}\t"));
            tty.expect(completed);
        }
    }
    let offered = || sh(&world, "project", "BULLPEN_COMPLETE=fish bullpen -- bullpen show ''");
    assert!(offered().lines().all(|line| !line.starts_with('$')));
    assert!(offered().lines().any(|line| line.starts_with("Shop\t")), "{}", offered());
    world.run(&["bullpen", "show", "Shop"]);
    world.run(&["bullpen", "stop", "--force"]);
    assert!(!offered().contains("ada"));
    assert_eq!(world.named("bullpend"), []);
}

#[test]
fn usage_takes_times_as_people_say_them() {
    let (world, _model) = with_ada();
    say(&world, "ada", "Hello");
    let replies =
        |words: &[&str]| world.json(&[&["usage"], words].concat())["totals"]["replies"].as_u64().unwrap();
    let all = replies(&[]);
    assert!(all > 0);
    assert_eq!([replies(&["--since=2h"]), replies(&["--since=yesterday", "--until=today"])], [all; 2]);
    assert_eq!([replies(&["--until=2h"]), replies(&["--since=3d", "--until=2d"])], [0; 2]);
    assert!(world.refused(&["bullpen", "usage", "--since=1h", "--until=2h"]).contains("comes after"));
}

#[test]
fn a_command_with_nothing_to_do_says_so_and_doctor_suggests_setup() {
    let (world, _model) = with_ada();
    make_repository(&world);
    world.run(&["bullpen", "agent", "add", "Bo", ".", "--worktree"]);
    for (words, news) in [
        ("agent interrupt ada", "nothing to interrupt"),
        ("agent stop ada", "nothing to stop"),
        ("agent unstar ada", "had no star"),
        ("review bo done", "nothing new"),
        ("sess killall", "no terminal"),
        ("start", "already"),
    ] {
        assert!(sh(&world, "project", &format!("bullpen {words} 2>&1")).contains(news), "{words}");
    }
    say(&world, "ada", "Hello");
    assert!(world.run(&["bullpen", "agent", "stop", "ada"]).starts_with("Stopped"));
    let advice = String::from_utf8(world.output(&["bullpen", "doctor"], b"").stdout).unwrap();
    assert!(advice.contains("Fix: run `bullpen setup`") && !advice.contains(" install`"), "{advice}");
}

#[test]
fn the_worked_example_of_the_orchestrate_skill_runs_with_three_programs() {
    let (mut world, model) = with_ada();
    make_repository(&world);
    Other::Codex.install(&mut world, &model);
    Other::Pi.install(&mut world, &model);
    world.run(&["bullpen", "restart"]);
    world.output(&["bullpen", "setup", "--no-open"], b"");
    let skill = fs::read_to_string(checkout().join("data/plugin/skills/orchestrate/SKILL.md")).unwrap();
    let example = skill.split_once("## A worked example").unwrap().1;
    let mut blocks = example.split("```bash\n").skip(1).map(|block| block.split_once("```").unwrap().0);
    std::os::unix::fs::symlink(claude_code(), world.path("bin/claude")).unwrap();
    let run = |block: &str| world.run(&["bash", "-lec", block]).trim_end().to_owned();
    run(blocks.next().unwrap());
    // An orchestrator would read each screen until its program is ready.
    for program in ["claude", "pi"] {
        world.expect_session(json!({"program": program, "state": "idle"}));
    }
    world.run(&["bullpen", "obs", "screen", "wait", "--sess=reviewer", "--text=default ·"]);
    let phases = Vec::from_iter(blocks.map(run));
    assert_eq!(phases.len(), 4);
    assert!(
        phases.iter().all(|printed| printed.contains("\nidle\n") && !printed.ends_with("idle")),
        "{phases:#?}"
    );
    for program in ["claude", "codex", "pi"] {
        let worker = world.expect_session(json!({"program": program}));
        assert!(worker["prompt"].as_str().unwrap().starts_with("You are a worker"), "{worker}");
    }
    assert_eq!(
        world.run(&["bullpen", "wait", "author", "tester", "--until=idle"]),
        "author idle\ntester idle\n"
    );
}
