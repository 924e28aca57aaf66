//! Programs driven through `sess`, `act` and `obs`.

use std::fs;

use bullpen_tests::{World, assert_fits, column, id_of, until};
use serde_json::json;

use crate::sess::Sess;

#[test]
fn a_python_repl() {
    let world = World::default();
    assert_eq!(world.run(&["bullpen", "sess", "list"]), "No sessions\n");
    let python = Sess::start(&world, "py", "python3 -q");
    assert_eq!([python.wait("^>>>$"), python.wait("^>>> $")], [">>>\n"; 2]);
    python.text("print('$HOME `x` 春', 6 * 7)");
    assert_eq!(python.wait("7\\)"), ">>> print('$HOME `x` 春', 6 * 7)\n");
    python.key("enter");
    assert!(python.wait("^>>>$").ends_with("\n$HOME `x` 春 42\n>>>\n"));
    python.key("arrow_up");
    python.key("enter");
    python.wait("(?s)42.*42\n>>>$");
    python.enter("print('asleep'.upper()); import time; time.sleep(500)");
    python.wait("ASLEEP");
    python.key("ctrl_c");
    python.wait("KeyboardInterrupt\n>>>");
    assert_eq!(world.run(&["bullpen", "sess", "list"]), "py running\n");
    assert_eq!(world.json(&["status"])["terminals"], 1);

    python.enter("exit(3)");
    assert_fits(&python.exit(), json!({"state": "exited", "exit_code": 3, "cursor_column": 0}));
    assert_eq!(world.run(&["bullpen", "sess", "list"]), "py exited exit_code=3\n");
    assert!(python.screen("stable").ends_with(">>> exit(3)\n"));
    assert!(python.refused(&["act", "send", "key", "--key=enter"]).contains("exited, with code 3"));
    assert!(python.refused(&["sess", "start", "--cmd=true"]).contains("already"));
    assert_eq!(python.run(&["sess", "kill"]), "success\n");
    assert!(python.refused(&["obs", "screen", "now"]).contains("no terminal is named"));

    world.kill_daemon();
    let closed = world.json(&["sess", "list", "--all"]);
    assert!(Sess::named(&world, id_of(&closed[0])).screen("now").contains("春 42"));
}

#[test]
fn vim_goes_on_as_it_was_when_the_daemon_is_killed_or_replaced() {
    let world = World::default();
    world.write("project/notes", "one\ntwo\nthree\n");
    let vim = Sess::start(&world, "vim", "seq 100; vim -u NONE -N -n notes; echo left");
    vim.wait("\"notes\" 3L");
    vim.key("arrow_down");
    vim.text("A and a 春");
    vim.wait("(?s)two and a 春.*INSERT");
    let before = vim.json(&["obs", "screen", "stable"]);
    assert_fits(&before, json!({"alternate_screen": true, "cursor_row": 1, "cursor_column": 12}));

    world.kill_daemon();
    assert_eq!(vim.json(&["obs", "screen", "now"]), before);
    world.run(&["bullpen", "restart"]);
    assert_eq!(vim.json(&["obs", "screen", "now"]), before);

    vim.key("escape");
    vim.enter(":wq");
    assert_fits(&vim.exit(), json!({"exit_code": 0, "alternate_screen": false}));
    assert_eq!(fs::read_to_string(world.path("project/notes")).unwrap(), "one\ntwo and a 春\nthree\n");
    assert_eq!(vim.run(&["obs", "screen", "now", "--scrollback"]), world.run(&["seq", "100"]) + "left\n");
}

#[test]
fn less_pages_and_searches() {
    let world = World::default();
    world.write("project/numbers", world.run(&["seq", "500"]));
    let less = Sess::start(&world, "less", "less numbers");
    less.wait("\\A1\n(?s).*^numbers");
    less.key("page_down");
    less.wait("\\A30\n");
    less.key("arrow_down");
    less.wait("\\A31\n");
    less.enter("/^250");
    less.wait("\\A250\n");
    less.text("q");
    assert_eq!(less.exit()["exit_code"], 0);
}

#[test]
fn scrolling_turns_pages_and_looking_goes_back_to_the_end() {
    let world = World::default();
    let sess = Sess::start(&world, "seq", "seq 100");
    sess.exit();
    let first = |direction| {
        sess.run(&["obs", "screen", "scroll", "--dire", direction]).lines().next().unwrap().to_owned()
    };
    assert_eq!(
        ["up", "up", "down", "top", "up", "bottom", "up"].map(first),
        ["42", "12", "42", "1", "1", "72", "42"]
    );
    assert!(sess.screen("now").starts_with("72\n"));
}

#[test]
fn a_command_has_its_callers_variables_and_folder_and_no_trace_of_a_session() {
    let world = World::default();
    world.run(&["env", "ONLY_THE_DAEMONS=1", "bullpen", "status"]);
    world.write("project/a b/file", "");
    let command = r#"--cmd=echo "$MINE|$ONLY_THE_DAEMONS|$CLAUDECODE$CLAUDE_CODE_SESSION_ID$TERM_PROGRAM$GIT_EDITOR|$TERM|${PWD##*/}" * && stty size"#;
    let variables = [
        "env",
        "MINE=a=b",
        "CLAUDECODE=1",
        "CLAUDE_CODE_SESSION_ID=x",
        "TERM_PROGRAM=kitty",
        "GIT_EDITOR=true",
        "SHELL=/bin/false",
    ];
    world.run(
        &[&variables[..], &["bullpen", "sess", "start", "--sess=env", "--cwd=a b", "--rows=9", command]]
            .concat(),
    );
    assert_eq!(Sess::named(&world, "env").exit()["text"], "a=b|||xterm-256color|a b file\n9 120");
}

#[test]
fn a_file_from_windows_is_typed_with_one_line_end_for_each_line() {
    let world = World::default();
    let sess = Sess::start(&world, "lines", "read a; read b; echo \"[$a][$b]\"");
    world.write("project/windows.txt", "\u{feff}one\r\ntwo\r\n");
    sess.run(&["act", "send", "text", "--file=windows.txt"]);
    sess.key("enter");
    assert_eq!(sess.wait("]"), "one\ntwo\n[one][two]\n");
}

#[test]
fn a_command_that_does_not_exist_has_exited_with_the_shells_message() {
    let world = World::default();
    let sess = Sess::start(&world, "typo", "nmp run dev");
    assert!(sess.screen("stable").contains("nmp: command not found"));
    world.expect(&["sess", "list"], json!([{"state": "exited", "exit_code": 127}]));
    assert!(sess.refused(&["obs", "screen", "wait", "--text=ready"]).contains("code 127"));
}

#[test]
fn each_mistake_is_one_line_that_names_it() {
    let world = World::default();
    let sess = Sess::start(&world, "cat", "cat");
    world.write("project/latin", b"caf\xe9");
    world.write("project/huge", "x".repeat(2 << 20));
    for (words, reason) in [
        (&["act", "send", "key", "--key=hyper"][..], "sess keys"),
        (&["act", "send", "text", "--file=latin"], "not UTF-8"),
        (&["act", "send", "text", "--file=huge"], "1 MiB"),
        (&["obs", "screen", "wait", "--text=("], "unclosed group"),
        (&["obs", "screen", "wait", "--text=never", "--timeout=0.1"], "timed out after 0.1s"),
        (&["obs", "screen", "scroll", "--dire=left"], "up, down, top, bottom"),
        (&["obs", "agent", "reply"], "no agent has run"),
    ] {
        assert!(sess.refused(words).contains(reason), "{words:?}");
    }
    for (words, reason) in [
        (&["--sess=", "--cmd=cat"][..], "needs a name"),
        (&["--sess=a", "--cmd= "], "needs a command"),
        (&["--sess=a", "--cmd=cat", "--cwd=nowhere"], "nowhere is not a folder"),
        (&["--sess=a", "--cmd=cat", "--columns=1"], "10 to 1000 columns"),
    ] {
        assert!(
            world.refused(&[&["bullpen", "sess", "start"], words].concat()).contains(reason),
            "{words:?}"
        );
    }
    assert!(world.refused(&["bullpen", "attach", "cat"]).contains("needs a terminal"));
    assert_eq!(world.run(&["bullpen", "sess", "list"]), "cat running\n");
    assert_eq!(sess.screen("now"), "");
}

#[test]
fn keys_and_text_follow_the_programs_modes() {
    let world = World::default();
    let (plain, modal) = (
        Sess::recorder(&world, "plain", ""),
        Sess::recorder(&world, "modal", r"\033[?1h\033[?2004h\033[>1u"),
    );
    for sess in [&plain, &modal] {
        ["arrow_up", "ctrl_c", "shift_tab"].into_iter().for_each(|key| sess.key(key));
        sess.text("a\nb\n");
    }
    plain.expect_recorded("\x1b[A\x03\x1b[Za\nb\n");
    modal.expect_recorded("\x1bOA\x1b[99;5u\x1b[9;2u\x1b[200~a\nb\n\x1b[201~");
    world.run(&["bullpen", "sess", "keys"]).trim().split(", ").for_each(|key| plain.key(key));
}

#[test]
fn stable_outwaits_a_slow_start_and_a_spinner() {
    let world = World::default();
    let slow = Sess::start(&world, "slow", "sleep 1.5; printf 'ready> '; cat");
    let spin = r"for i in 1 2 3; do for c in / - '|'; do printf '\r%s building' $c; sleep 0.4; done; done";
    let spinner = Sess::start(&world, "spinner", &format!("{spin}; printf '\\rbuilt     \\n> '; cat"));
    assert_eq!(slow.screen("stable"), "ready>\n");
    assert_eq!(spinner.screen("stable"), "built\n>\n");
    let busy = Sess::start(&world, "busy", "while :; do date +%N; sleep 0.05; done");
    assert!(busy.refused(&["obs", "screen", "stable", "--timeout=0.5"]).contains("has not settled"));
}

#[test]
fn signals_work_whatever_the_daemons_starter_blocked_or_ignored() {
    let world = World::default();
    let deaf = ["env", "--block-signal", "--ignore-signal=HUP,INT,QUIT,TERM,USR1,TSTP,TTOU,WINCH"];
    world.run(&[&deaf[..], &["bullpen", "status"]].concat());
    Sess::start(&world, "masks", "exec grep -E '^Sig(Blk|Ign)' /proc/self/status >masks");
    world.expect(&["sess", "list"], json!([{"state": "exited", "exit_code": 0}]));
    let masks = world.run(&["cut", "-f2", "masks"]);
    // The C library keeps the later ones for itself.
    let standard = |mask| u64::from_str_radix(mask, 16).unwrap() % (1 << 31);
    assert_eq!(Vec::from_iter(masks.lines().map(standard)), [0, 0]);

    world.run(&["kill", &world.daemon_pid().to_string()]);
    until("the daemon to end", || world.named("bullpend"), Vec::is_empty);
}

#[test]
fn killing_leaves_nothing_and_killall_spares_peoples_terminals() {
    let world = World::default();
    let stubborn = r#"trap "" TERM HUP; setsid sh -c 'sleep 900; :' & sleep 901; :"#;
    Sess::start(&world, "stubborn", stubborn);
    until("both", || world.named("sleep").len(), |count| *count == 2);
    assert_eq!(world.run(&["bullpen", "terminal"]), "shell\n");
    assert_eq!(world.run(&["bullpen", "sess", "killall"]), "success\n");
    assert_eq!(world.named("sleep"), []);
    assert_eq!(world.run(&["bullpen", "sess", "list"]), "shell running\n");

    world.kill_daemon();
    assert!(world.refused(&["bullpen", "stop"]).contains("the terminal shell is running"));
    world.run(&["bullpen", "stop", "--force"]);
    until("the keepers to go", || world.named("bullpen-keeper"), Vec::is_empty);
    assert_eq!(column(&world.json(&["sess", "list", "--all"]), "state"), ["closed"; 2]);
}

#[test]
fn what_a_command_detaches_outlives_its_exit_which_no_daemon_has_to_see() {
    let world = World::default();
    Sess::start(&world, "launcher", "setsid sleep 900 >/dev/null 2>&1 & until test -e go; do :; done");
    until("the server", || world.named("sleep").len(), |count| *count == 1);
    world.kill_daemon();
    world.write("project/go", "");
    until("the keeper to go", || world.named("bullpen-keeper"), Vec::is_empty);
    assert_eq!(world.run(&["bullpen", "sess", "list"]), "launcher exited exit_code=0\n");
    assert_eq!(world.named("sleep").len(), 1);
}

#[test]
fn a_shells_changes_to_its_folder_are_told_as_they_happen_and_kept() {
    let world = World::default();
    for name in ["kept", "edited", "removed", ".gitignore"] {
        world.write(&format!("project/{name}"), "ignored\n");
    }
    world.run(&["mkdir", ".git", "src"]);
    let id = id_of(&world.json(&["terminal"])).to_owned();
    let shell = Sess::named(&world, "shell");
    let await_changes = |wanted: &[&str]| {
        bullpen_tests::runtime().block_on(async {
            let (client, mut known) = (world.client().await, 0);
            loop {
                let (changes, digest) = client.folder_changes(&id, known).await.unwrap();
                let mut told: Vec<_> = changes
                    .iter()
                    .map(|one| format!("{} {}", one.kind, one.path.split("project/").last().unwrap()))
                    .collect();
                told.sort();
                if told == wanted {
                    break;
                }
                assert_ne!(std::mem::replace(&mut known, digest), digest, "{told:?}");
            }
        });
    };
    await_changes(&[]);
    shell.enter("sleep 0.5; echo >>edited; rm removed; touch ignored .git/x; sleep 0.5; touch src/new");
    let wanted = ["changed edited", "created src/new", "deleted removed"];
    await_changes(&wanted);
    shell.enter("exit");
    let folder = world.path(".local/state/bullpen/terminals").join(&id);
    until("the end", || folder.join("baseline").exists(), |is_there| !is_there);
    world.write("project/later", "");
    await_changes(&wanted);
}
