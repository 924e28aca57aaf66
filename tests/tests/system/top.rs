//! The day's work in `bullpen top`, in a real terminal and with real agents.

use std::thread::sleep;
use std::time::Duration;

use bullpen_tests::{Claude, Model, Other, Tty, World, checkout, until};
use serde_json::{Value, json};

use crate::own::{bash, plan, question, results, said, send, with_ada};
use crate::remote::Vm;
use crate::repos::{make_repository, sh, with_repository, worktree};

/// Longer than the pause that an answer needs.
const READING: Duration = Duration::from_millis(900);

pub struct Top {
    pub tty: Tty,
    columns: u16,
}

impl Top {
    pub fn open(world: &World, words: &[&str], size: (u16, u16)) -> Self {
        let tty = Tty::start(world, words, &[("TERM", "xterm-256color".to_owned())], size);
        tty.expect("? Keys");
        Self { tty, columns: size.0 }
    }

    /// Wherever its lines are broken.
    fn has(screen: &str, text: &str) -> bool {
        let squeezed = |text: &str| text.replace(|c: char| c.is_whitespace() || "↪│".contains(c), "");
        squeezed(screen).contains(&squeezed(text))
    }

    #[track_caller]
    pub fn expect(&self, text: &str) {
        bullpen_tests::eventually(&format!("{text:?} on the screen"), || {
            Some(self.tty.screen()).filter(|screen| Self::has(screen, text)).ok_or_else(|| self.tty.screen())
        });
    }

    #[track_caller]
    pub fn expect_no(&self, text: &str) {
        until(&format!("{text:?} to go"), || self.tty.screen(), |screen| !Self::has(screen, text));
    }

    /// Presses keys, and waits for what they bring.
    #[track_caller]
    pub fn press(&self, keys: &str, then: &str) {
        self.tty.press(keys);
        self.expect(then);
    }

    /// The same after the time that it takes to read what is asked.
    #[track_caller]
    pub fn decide(&self, keys: &str, then: &str) {
        sleep(READING);
        self.press(keys, then);
    }

    pub fn paste(&self, text: &str) {
        self.tty.press(&format!("\x1b[200~{text}\x1b[201~"));
    }

    #[track_caller]
    pub fn click(&self, text: &str) {
        self.expect(text);
        let screen = self.tty.emulated();
        let rows = screen.rows(0, self.columns).enumerate();
        let mut places =
            rows.filter_map(|(row, line)| Some((line[..line.find(text)?].chars().count() + 1, row + 1)));
        let (column, row) = places.next().unwrap();
        self.tty.press(&format!("\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m"));
    }

    /// Keeps the screen for a person to look at, with `cat`.
    fn keep(&self, name: &str) {
        let folder = checkout().join("target/screenshots");
        std::fs::create_dir_all(&folder).unwrap();
        let file = folder.join(format!("top-{name}-{}.ansi", self.columns));
        std::fs::write(file, self.tty.emulated().contents_formatted()).unwrap();
    }
}

fn script(steps: Value) -> String {
    Claude::script(&steps)
}

fn the_whole_loop(size: (u16, u16)) {
    let mut world = World::default();
    let model = Model::for_agents(&mut world);
    make_repository(&world);
    let top = Top::open(&world, &["bullpen"], size);
    top.expect("Nobody is in");

    top.press("c", "Claude Code");
    let edit = "sed -i '5s/.*/five and a line that is too long for a phone/' a";
    top.paste(&script(json!([bash(edit), bash("mkfifo pipe"), {"text": "Line **five** is changed."}])));
    top.press("\t\t ", "‹ Yes ›");
    top.keep("new");
    top.press("\r", "Run this command");
    top.expect(edit);
    top.keep("request");
    until("the bell", || top.tty.written(), |written| written.contains('\x07'));
    top.decide("y", "Allowed");
    world.expect(&["inbox"], json!([{"summary": "Bash: mkfifo pipe", "from": "Ada"}]));
    top.expect("! Bash: mkfifo pipe");
    top.decide("n", "why not");
    top.press("No pipes here\r", "1 done");
    assert!(results(&model).contains("No pipes here"));
    world.expect(&["decisions"], json!([{"outcome": "denied", "source": "top"}, {"outcome": "allowed"}]));

    top.expect("Line five is changed.");
    top.expect("1 file +1 −1 · to review");
    top.keep("done");
    top.press("s", "Seen: Ada");
    world.expect(&["attention"], json!([]));

    top.press("d", "5 + five and a line that is too long for a phone");
    top.press("njc", "Comment on a:5");
    top.paste(&script(json!([bash("sed -i 5s/.*/five/ a"), {"text": "It is shorter."}])));
    top.press("\r", "Send 1 Comment");
    top.keep("diff");
    top.press("S", "All Reviewed");
    top.press("\t", "Run this command");
    assert!(said(&world, "ada", "user")[1].contains("a:5\n> five and a line"));
    top.decide("y", "1 done");
    top.press("d", "5 + five");

    top.press("m", "Work into main?");
    top.keep("merge");
    top.press("y", "u undoes that");
    assert_eq!(sh(&world, "project", "sed -n 5p a; git status --short; git branch"), "five\n* main");
    top.expect("Nobody is in");
    top.press("u", "Undo This?");
    top.decide("y", "Undone");
    assert_eq!(sh(&world, "project", "sed -n 5p a"), "5");
}

#[test]
fn work_is_started_answered_noticed_reviewed_and_merged_at_40_columns() {
    the_whole_loop((40, 24));
}

#[test]
fn work_is_started_answered_noticed_reviewed_and_merged_at_160_columns() {
    the_whole_loop((160, 40));
}

#[test]
fn a_key_that_is_held_down_or_typed_as_prose_never_answers_the_next_request() {
    let (world, _model) = with_ada();
    world.run(&["bullpen", "agent", "add", "Bo", "~"]);
    send(&world, "ada", json!([bash("mkfifo one"), {"text": "Made"}]), &[]);
    world.expect(&["inbox"], json!([{}]));
    send(&world, "bo", json!([bash("mkfifo two"), {"text": "Made"}]), &[]);
    world.expect(&["inbox"], json!([{}, {}]));
    let top = Top::open(&world, &["bullpen", "top"], (120, 30));
    top.expect("Run this command");

    top.decide("hey", "Not answered");
    top.decide("o", "has no work");
    top.decide("oy", "Not answered");
    top.paste("y");
    sleep(READING);
    world.expect(&["inbox"], json!([{}, {}]));
    for _ in 0..60 {
        top.tty.press("y");
        sleep(Duration::from_millis(30));
    }
    world.expect(&["decisions"], json!([{"name": "Ada"}]));
    top.expect("! Bash: mkfifo two");
    top.press("?", "Always allow");
    top.decide("y", "Run this command");
    world.expect(&["inbox"], json!([{"from": "Bo"}]));
    top.decide("A", "Always allowed");
    world.expect(&["decisions"], json!([{"name": "Bo", "outcome": "always"}, {}]));
}

#[test]
fn questions_a_long_plan_and_an_edit_are_shown_whole_and_answered() {
    let (world, model) = with_ada();
    let top = Top::open(&world, &["bullpen", "top"], (60, 30));
    let ask = |questions: Value| json!({"tool": "AskUserQuestion", "input": {"questions": questions}});
    let several = ask(json!([question("Which first?", true), question("And then?", false)]));
    send(
        &world,
        "ada",
        json!([ask(json!([question("Which one?", false)])), several, {"text": "Noted"}]),
        &[],
    );
    top.expect("2 Green · Like Green");
    top.decide("2", "2 questions");
    top.decide("a", "(1 of 2)");
    top.press("\r", "needs an answer");
    top.press("13\r", "(2 of 2)");
    top.keep("question");
    top.press("Mauve 2\r", "Red, Blue");
    top.press("\r", "1 done");
    assert!(["Green", "Red, Blue", "Mauve 2"].iter().all(|answer| results(&model).contains(answer)));

    let write =
        json!({"tool": "Write", "input": {"file_path": world.path("project/new"), "content": "one\ntwo\n"}});
    send(&world, "ada", json!([write, {"text": "Written"}]), &[]);
    top.expect("+ one + two");
    top.keep("edit");
    sleep(READING);
    top.click("y Allow");
    top.expect("1 done");
    assert!(world.path("project/new").exists());

    world.run(&["bullpen", "agent", "mode", "ada", "plan"]);
    let [write, exit] = plan(&String::from_iter((1..=40).map(|step| format!("{step}. Step {step}.\n"))));
    send(&world, "ada", json!([write, exit, {"text": "Under way"}]), &[]);
    top.expect("A plan to approve 1. Step 1.");
    top.expect("more lines");
    top.press("   ", "40. Step 40.");
    top.decide("y", "1 done");
    world.expect(&["agent", "list"], json!([{"permission_mode": "default"}]));
}

#[test]
fn a_turn_is_sent_interrupted_retried_snoozed_and_searched_for() {
    let (world, _model) = with_ada();
    let top = Top::open(&world, &["bullpen", "top"], (120, 30));
    top.press("r", "Reply to Ada");
    top.paste(&script(json!([{"text": "Never", "after": "never"}])));
    top.tty.press("\x1b");
    top.expect_no("Reply to Ada");
    top.press("r", "Never");
    top.press("\r", "i Interrupt");
    top.press("i", "Interrupted Ada");
    world.expect(&["sessions"], json!([{"state": "idle"}]));

    send(&world, "ada", json!([{"status": 400}]), &[]);
    top.expect("1 failed");
    top.press("z", "snoozed for an hour");
    world.expect(&["attention"], json!([]));
    top.press("s", "1 failed");
    top.press("R", "Told Ada to go on");
    until("the retry", || said(&world, "ada", "user").len(), |count| *count == 3);

    let (mut past, _) = crate::repos::session(&world, "elsewhere");
    past.prompt("Count the giraffes").unwrap();
    past.say("There are nine giraffes").unwrap();
    past.finish_turn().unwrap();
    world.expect_among(&["search", "giraffes"], json!({"role": "assistant"}));
    top.press("/nine gir", "Said in Conversations");
    top.expect("› Count the giraffes");
    top.expect_no("Ada");
    top.keep("search");
    top.press("\x1b", "Ada");
}

#[test]
#[cfg_attr(not(machine), ignore = "it needs root, and to make a cgroup")]
fn two_hosts_share_the_list_through_a_cut_link_and_top_itself_runs_over_ssh() {
    let (mut laptop, _model) = with_ada();
    let Vm { dev, machine, .. } = &Vm::for_client(&mut laptop);
    laptop.write(".config/bullpen/window.ini", "\u{feff}[Hosts]\r\nssh = vm; not a host\r\n");
    let top = Top::open(&laptop, &["bullpen"], (120, 30));
    top.expect("\"not a host\" is not an ssh target");
    top.expect("Ada");
    top.expect("Vera on vm");
    send(dev, "vera", json!([bash("mkfifo one"), bash("mkfifo two"), {"text": "Made there"}]), &[]);
    top.expect("1 waiting");
    top.press("\t", "Run this command");

    machine.cut_link();
    top.expect("Out of reach");
    machine.start_sshd();
    top.press("S", "Run this command");
    top.decide("y", "Allowed");
    dev.expect(&["inbox"], json!([{"summary": "Bash: mkfifo two"}]));

    let phone = Top::open(&laptop, &["ssh", "-t", "vm", "bullpen"], (40, 24));
    phone.expect("Run this command mkfifo two");
    phone.decide("y", "1 done");
    assert!(dev.path("project/two").exists());
    until("the bell", || phone.tty.written(), |written| written.contains('\x07'));
    top.expect("1 done");

    top.press("t", "Claude Code");
    top.press("\x1c", "Vera on vm");
}

#[test]
fn a_command_whose_end_is_out_of_sight_takes_a_second_key() {
    let (world, _model) = with_ada();
    let top = Top::open(&world, &["bullpen"], (40, 24));
    let long = |name: &str| bash(&format!("mkfifo {name}{}mkfifo {name}-hidden", "\n".repeat(22)));
    send(&world, "ada", json!([long("one"), long("two"), {"text": "Made"}]), &[]);
    top.expect("more lines");
    top.decide("y", "Allow It Unread?");
    top.tty.press("yyy");
    sleep(READING);
    assert_eq!(world.json(&["decisions"]), json!([]));
    top.press("Y", "Run this command mkfifo two");
    top.press("   ", "mkfifo two-hidden");
    top.decide("y", "1 done");
}

#[test]
fn a_failed_check_is_read_and_a_conflict_that_is_undone_is_not_handed_back() {
    let world = with_repository();
    for name in ["ada", "bo"] {
        worktree(&world, name);
        sh(&world, name, &format!("sed -i 5s/.*/{name}/ a"));
    }
    let set_check = |line: &str| {
        world.write(".config/bullpen/config.yaml", format!("project:\n  check: {line}\n"));
        world.run(&["bullpen", "status"]);
    };
    set_check("echo $((1 + 1)) tests are red; false");
    let top = Top::open(&world, &["bullpen"], (40, 24));
    top.expect("Conflicts with bo");
    top.press("m", "Conflicts with bo.");
    top.press("y", "H tells it so");
    top.expect("✗ ada Failed");
    top.press("o", "2 tests are red");
    top.press("\x1b", "o Output");

    set_check("exit 0");
    world.run(&["bullpen", "merge", "ada"]);
    world.output(&["bullpen", "merge", "bo"], b"");
    top.expect("✗ bo Failed");
    world.run(&["bullpen", "undo"]);
    top.expect_no("Failed");
    assert!(world.refused(&["bullpen", "review", "bo", "hand-back"]).contains("no conflict"));

    top.press("c\t\x15~/b", "→ Complete");
    top.press("\x1b[C", "Folder ~/bo/");
}

#[test]
fn another_program_is_chosen_in_the_form_and_the_footer_has_the_limits() {
    let (mut world, model) = with_ada();
    Other::Pi.install(&mut world, &model);
    world.run(&["bullpen", "restart"]);
    let top = Top::open(&world, &["bullpen"], (100, 30));
    top.press("c", "‹ Claude Code ›");
    top.paste(&script(json!([{"text": "From Pi"}])));
    top.press("\t\t\t ", "‹ Pi ›");
    top.press("\r", "1 done");
    world.expect(&["sessions"], json!([{"program": "pi", "last_reply": "From Pi"}]));

    let (_actor, id) = crate::repos::session(&world, "elsewhere");
    let resets = jiff::Timestamp::now().as_second() + 3600;
    let input =
        json!({"session_id": id, "rate_limits": {"five_hour": {"used_percentage": 62, "resets_at": resets}}});
    world.output(&["bullpen", "statusline"], input.to_string().as_bytes());
    top.expect("5h 62% ↻");
}
