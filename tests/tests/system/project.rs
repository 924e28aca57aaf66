//! Each provider: its forms, its faults, its signals and its removal.

use std::fs;
use std::os::unix::fs::MetadataExt;

use bullpen_dbus::{BUS_NAME, Project, ROOT_PATH};
use bullpen_demo::Actor;
use bullpen_tests::{Recording, World, assert_fits, until};
use serde_json::{Value, json};

use crate::openspec::{TASKS, actor_in_project, write_greeting};

const SECRET: &str = "hunter2";

/// A session in `~/project`, and all that the bus has told of that.
struct Watched {
    world: World,
    actor: Actor,
    signals: Recording,
}

impl Watched {
    fn new() -> Self {
        let world = World::default();
        let signals = world.monitor("path_namespace=/org/bullpen/Office1/project");
        let actor = actor_in_project(&world);
        world.expect_on_bus();
        Self { actor, world, signals }
    }

    /// From the object, which only the watch keeps current.
    #[track_caller]
    fn expect(&self, property: &str, text: &str) {
        let shown = || {
            let manager = "org.freedesktop.DBus.ObjectManager";
            let call = [
                "busctl",
                "--user",
                "--json=short",
                "call",
                BUS_NAME,
                ROOT_PATH,
                manager,
                "GetManagedObjects",
            ];
            let all: Value = serde_json::from_str(&self.world.run(&call)).unwrap();
            let mut objects = all["data"][0].as_object().unwrap().values();
            objects.find_map(|object| Some(object[Project::INTERFACE][property]["data"].as_str()?.to_owned()))
        };
        until(&format!("{property} to be {text:?}"), shown, |shown| {
            shown.as_deref().unwrap_or_default() == text
        });
    }

    /// In one step, so that no half of it is ever read.
    fn save(&self, file: &str, text: &str) {
        self.world.write("tmp/saving", text);
        fs::create_dir_all(self.world.path(file).parent().unwrap()).unwrap();
        fs::rename(self.world.path("tmp/saving"), self.world.path(file)).unwrap();
    }

    /// A repeat, a reading and a change give one signal between them.
    #[track_caller]
    fn expect_one_signal(&self, property: &str, repeat: impl Fn(), change: impl Fn(), text: &str) {
        let probes = || self.signals.messages("Probe").len();
        let count = || {
            let before = probes();
            self.world.bus_objects();
            self.world.run(&["busctl", "--user", "emit", "/", "test.Probe", "Probe"]);
            until("the monitor to catch up", probes, |now| *now > before);
            self.signals.messages("PropertiesChanged").len()
        };
        let before = count();
        repeat();
        self.world.json(&["project", "--refresh"]);
        change();
        self.expect(property, text);
        assert_eq!(count(), before + 1, "{}", self.signals.text());
    }
}

#[test]
fn each_file_is_followed_kept_when_it_breaks_told_once_and_hidden_when_it_goes() {
    let (health, state) = ("project/.pi/status/diagnostics.json", "project/.taskflow/state.json");
    let metadata = "project/openspec/changes/add-greeting/.openspec.yaml";
    let reports =
        [(r#"{"errors": 2, "tests": "failed"}"#, "2 errors, tests failed"), (r#"{"errors": 0}"#, "healthy")];
    let runs = [
        (r#"{"phase": "Review", "workers": [1, 2]}"#, "reviewing, 2 workers"),
        (r#"{"state": "done"}"#, "done"),
    ];
    let plans = [("- [ ] a\n- [x] b", "0/1 › 1/2"), ("- [x] a\n- [x] b", "1/1 › 2/2")];
    for (property, file, [(first, first_line), (second, second_line)], broken, folder) in [
        ("Health", health, reports, health, "project/.pi"),
        ("Orchestration", state, runs, state, "project/.taskflow"),
        ("Progress", TASKS, plans, metadata, "project/openspec"),
    ] {
        let watched = Watched::new();
        let world = &watched.world;
        watched.save(file, first);
        watched.expect(property, first_line);
        let repeat = || watched.save(file, &format!("{first}\n"));
        watched.expect_one_signal(property, repeat, || watched.save(file, second), second_line);

        let cut = format!(r#"{{"errors": 1, "note": "{SECRET}"#);
        let mistyped = json!({"errors": SECRET, "workers": SECRET}).to_string();
        for malformed in
            ["", &cut, &mistyped, &json!([SECRET]).to_string(), &"[".repeat(100_000), &" ".repeat(5 << 20)]
        {
            watched.save(broken, malformed);
            let debug = world.output(&["bullpen", "project", "--debug"], b"");
            let printed = String::from_utf8([debug.stdout, debug.stderr].concat()).unwrap();
            let name = broken.rsplit('/').next().unwrap();
            assert!(
                printed.contains(&format!("stale: {second_line}")) && printed.contains(name),
                "{printed}"
            );
            assert!(
                printed.contains("warning: ") && !printed.contains(SECRET) && printed.len() < 3000,
                "{printed}"
            );
            watched.expect(property, &format!("stale: {second_line}"));
        }

        // Twice, since a watch goes with its folder.
        for _ in 0..2 {
            fs::remove_dir_all(world.path(folder)).unwrap();
            watched.expect(property, "");
            world.write(file, first);
            watched.expect(property, first_line);
        }
        fs::rename(world.path(folder), world.path("moved")).unwrap();
        watched.expect("Root", "");
        let nothing = json!({"git": null, "openspec": null, "diagnostics": null, "orchestration": null, "warnings": []});
        assert_fits(&world.json(&["project"]), nothing);
    }
}

#[test]
fn git_is_followed_without_being_touched_or_running_what_the_repository_names() {
    let mut watched = Watched::new();
    let sh = |world: &World, script: &str| drop(world.run(&["sh", "-ec", script]));
    let world = &watched.world;
    world.write(".gitconfig", "[user]\nname = Test\nemail = test@localhost\n[init]\ndefaultBranch = main\n");
    sh(world, "git init -q --bare ../origin; git init -q; git remote add origin ../origin");
    watched.expect("Git", "main");
    sh(
        world,
        "seq 5 >a; git add a; git commit -qm One; git commit -qm Two --allow-empty; git push -qu origin main",
    );
    sh(world, "git reset -q HEAD~; git commit -qm Other --allow-empty");
    watched.expect("Git", "main ↑1 ↓1");
    watched.expect_one_signal("Git", || sh(world, "touch a .git/HEAD"), || sh(world, "git push -qf"), "main");

    sh(world, "git config core.fsmonitor 'touch ran'; git config filter.own.clean 'touch ran; cat'");
    sh(world, "git config filter.own.required true; echo '* filter=own' >.git/info/attributes");
    watched.actor.prompt("Edit it").unwrap();
    world.expect_session(json!({"state": "thinking"}));
    let index = fs::read(world.path("project/.git/index")).unwrap();
    sh(world, "seq 3 9 >a");
    watched.actor.finish_turn().unwrap();
    world.expect(&["project"], json!({"git": {"lines_added": null, "lines_removed": null}}));
    sh(world, "echo '*.ipynb filter=own' >.git/info/attributes; touch .git/HEAD");
    watched.expect("Git", "main +4 −2");
    assert!(
        !world.path("project/ran").exists() && index == fs::read(world.path("project/.git/index")).unwrap()
    );

    watched.save("project/.git/index", "broken");
    watched.expect("Git", "stale: main +4 −2");
    fs::remove_dir_all(world.path("project/.git")).unwrap();
    watched.expect("Root", "");
}

#[test]
fn a_trusted_repositorys_filter_gives_gits_own_figure() {
    let mut world = World::default();
    world.write_program("bin/strip-output", "#!/bin/sh\nhead -n 3");
    world.export(
        "PATH",
        format!("{}:{}", world.path("bin").display(), world.run(&["printenv", "PATH"]).trim()),
    );
    let script = "git init -q; git config filter.strip.clean strip-output; echo '* filter=strip' >.git/info/attributes
        seq 3 >notebook; git add .; git -c user.name=T -c user.email=t@example.com commit -qm One; seq 5003 >notebook";
    world.run(&["sh", "-ec", script]);
    assert_fits(&world.json(&["project"])["git"], json!({"lines_added": null}));
    let trusted = json!({world.path("project").to_str().unwrap(): {"hasTrustDialogAccepted": true}});
    world.write(".claude.json", json!({"projects": trusted}).to_string());
    assert_fits(&world.json(&["project"])["git"], json!({"lines_added": 0, "lines_removed": 0}));
    world.run(&["sh", "-c", "seq 2 5003 >notebook"]);
    assert_fits(&world.json(&["project"])["git"], json!({"lines_added": 1, "lines_removed": 1}));
}

#[test]
#[cfg_attr(not(reftable), ignore = "it needs git 2.45")]
fn refs_in_a_reftable_are_followed() {
    let watched = Watched::new();
    // The tester's git may not be the system's.
    watched.world.write(".profile", format!("export PATH='{}'\n", std::env::var("PATH").unwrap()));
    let sh = |script: &str| drop(watched.world.run(&["sh", "-lec", script]));
    watched.world.write(".gitconfig", "[user]\nname = Test\nemail = test@localhost\n");
    sh(
        "git init -q -b main --ref-format=reftable; git commit -qm One --allow-empty; git branch base; git branch -qu base",
    );
    watched.expect("Git", "main");
    sh("git update-ref refs/heads/main $(git commit-tree -m Two -p HEAD HEAD^{tree})");
    watched.expect("Git", "main ↑1");
    sh("git symbolic-ref HEAD refs/heads/base");
    watched.expect("Git", "base");
}

#[test]
fn the_other_spellings_of_a_report_and_a_command_count_and_a_source_can_be_turned_off() {
    let world = World::default();
    write_greeting(&world);
    world.write("project/.bullpen/orchestration.json", r#"{"phase": "running"}"#);
    for (report, wanted) in [
        (json!({"diagnostics": 4}), json!({"findings": 4})),
        (json!({"diagnostics": [{"message": "Unused"}], "errors": 1}), json!({"findings": 1, "errors": 1})),
        (json!({"diagnostics": {"errors": 2}}), json!({"findings": null, "errors": 2})),
    ] {
        world.write("project/.bullpen/diagnostics.json", report.to_string());
        assert_fits(&world.json(&["project"]), json!({"diagnostics": wanted, "warnings": []}));
    }
    let command = r#"command: {executable: printf, args: ['{"errors": %s}', 7]}"#;
    world.write(".config/bullpen/config.yaml", format!("project:\n  diagnostics:\n    {command}\n"));
    world.expect(&["project", "--refresh"], json!({"diagnostics": {"errors": 7}}));

    let sources = ["openspec", "diagnostics", "orchestration"];
    for off in sources {
        world.write("project/.bullpen/project.yaml", format!("{off}:\n  enabled: false\n"));
        let overview = world.json(&["project", "--refresh"]);
        assert_eq!(sources.map(|source| overview[source].is_null()), sources.map(|source| source == off));
        assert_eq!(overview["warnings"], json!([]));
    }
}

#[test]
fn status_files_are_read_in_each_of_their_forms_and_places() {
    let world = World::default();
    let reports = ".bullpen/ .pi/status/ .pi/ .galactica/ .taskflow/ status/".replace("/ ", "/diagnostics ")
        + "diagnostics";
    let runs = ".bullpen/* .pi/status/* .pi/* .taskflow/state .taskflow/run-state .galactica/*"
        .replace('*', "orchestration");
    for (source, key, files) in [("diagnostics", "errors", reports), ("orchestration", "workers", runs)] {
        for (count, file) in files.rsplit(' ').enumerate() {
            world.write(&format!("project/{file}.json"), json!({key: count}).to_string());
            assert_eq!(world.json(&["project"])[source][key], count, "{file}");
        }
    }
    world.write(
        "project/.bullpen/project.yaml",
        "diagnostics: {sourceFile: out/d.json}\norchestration: {stateFile: o.json}",
    );
    let read = |source: &str, file: &str, given: Value| {
        world.write(&format!("project/{file}"), format!("\u{feff}{given:#}").replace('\n', "\r\n"));
        world.json(&["project"])[source].take()
    };
    let wanted = json!({
        "errors": 2, "blockers": 0, "warnings": 3, "findings": 1, "tests": "failed", "typecheck": "passed",
        "updated_at": "2026-01-02T03:04:05Z", "stale": false,
    });
    for given in [
        json!({
            "errors": 2, "blockers": 0, "warnings": "3", "findings": [{}], "tests": false, "typecheck": "OK",
            "updatedAt": 1_767_323_045,
        }),
        json!({
            "summary": {"errors": ["a", "b"], "blockers": [], "warnings": 3, "findings": 1},
            "checks": {"tests": {"passed": 10, "failed": 1}, "typecheck": {"status": "pass"}},
            "updatedAt": "2026-01-02T04:04:05+01:00",
        }),
    ] {
        assert_eq!(read("diagnostics", "out/d.json", given), wanted);
    }
    let wanted = json!({"workers": 2, "current_task": "Page it", "started_at": "2026-01-02T03:04:05Z", "elapsed_ms": 90});
    for (phase, workers, word, activity) in [
        ("phase", "activeWorkers", "In Progress", json!("running")),
        ("state", "workers", "VERIFY", json!("verifying")),
        ("status", "agents", "dreaming", Value::Null),
    ] {
        let given = json!({
            phase: word, workers: ["a", "b"], "currentTask": "Page\nit", "startedAt": 1_767_323_045_000_u64,
            "elapsedMs": 90,
        });
        let found = read("orchestration", "o.json", given);
        assert_fits(&found, wanted.clone());
        assert_eq!(found["activity"], activity);
    }
}

#[test]
fn only_the_users_own_settings_run_a_command() {
    let watched = Watched::new();
    let world = &watched.world;
    let config = |text: &str| watched.save(".config/bullpen/config.yaml", text);
    let own =
        "diagnostics: {command: [touch, ran], autoRefresh: true, sourceFile: ../secret.json, colour: red}";
    world.write("project/.bullpen/project.yaml", own);
    world.write("secret.json", r#"{"errors": 9}"#);
    let project = world.json(&["project", "--refresh"]);
    for remark in ["only your own config.yaml", "sourceFile is ignored", "diagnostics.colour is ignored"] {
        assert!(project["warnings"].to_string().contains(remark), "{project:#}");
    }
    assert!(!world.path("project/ran").exists() && project["diagnostics"].is_null());

    // It counts its own runs, and gets its argument as it was written.
    world.write_program(
        "check",
        "#!/bin/sh\necho \"$1\" >>runs; echo \"{\\\"errors\\\": $(wc -l <runs)}\"; exit 1\n",
    );
    let often =
        "diagnostics: {command: [~/check, '$(touch ran); a'], autoRefresh: true, intervalSeconds: 0.1}";
    config(&format!("later:\n  on: 1\nproject:\n  {often}\n"));
    let warnings = world.json(&["project"])["warnings"].to_string();
    assert!(
        warnings.contains("line 1: the unknown key later is ignored")
            && warnings.contains("autoRefresh is ignored here"),
        "{warnings}"
    );
    assert_fits(&world.json(&["project", "--refresh"])["diagnostics"], json!({"errors": 1, "stale": false}));
    assert_eq!(fs::read_to_string(world.path("project/runs")).unwrap(), "$(touch ran); a\n");

    for (command, fault) in [
        ("[sh, -c, 'tail -f /dev/null & tail -f /dev/null'], timeoutSeconds: 0.3", "time-out of 0.3 s"),
        ("[yes]", "limit of 4 MiB"),
        ("[echo, hunter2]", "not JSON"),
        ("[sh, -c, 'exit 3']", "printed nothing (exit status: 3)"),
        ("[no-such-program]", "No such file"),
    ] {
        config(&format!("project:\n  diagnostics: {{command: {command}}}\n"));
        let project = world.json(&["project", "--refresh", "--debug"]);
        assert_fits(&project["diagnostics"], json!({"errors": 1, "stale": true}));
        assert!(
            project["warnings"].to_string().contains(fault) && !project.to_string().contains(SECRET),
            "{project:#}"
        );
    }
    until("the command's children to go", || world.named("tail"), Vec::is_empty);
    config("project:\n  diagnostics:\n    command: npm test\n");
    let warnings = world.json(&["project"])["warnings"].to_string();
    assert!(
        warnings.contains("a list of words") && warnings.contains("no change to this file"),
        "{warnings}"
    );

    config(&format!("projects:\n  ~/project:\n    {often}\n"));
    until(
        "it to run by itself",
        || world.json(&["project"])["diagnostics"]["errors"].as_u64(),
        |runs| *runs > Some(3),
    );
    config("");
    watched.expect("Health", "");

    // The result of a command that is taken away while it runs does not count.
    world.write_program(
        "slow",
        "#!/bin/sh\ntouch begun; until [ -e go ]; do sleep 0.05; done; echo '{\"errors\": 7}'\n",
    );
    config("project:\n  diagnostics: {command: [~/slow]}\n");
    let late = world.record(world.command("bullpen").args(["project", "--refresh", "--json"]));
    crate::own::read(world, "project/begun");
    config("");
    world.json(&["project"]);
    world.write("project/go", "");
    late.expect("warnings");
    assert!(world.json(&["project"])["diagnostics"].is_null() && !late.text().contains(": 7"));
}

#[test]
fn a_project_is_watched_only_while_a_session_or_a_client_cares() {
    let world = World::default();
    write_greeting(&world);
    world.write("project/node_modules/a/b", "");
    let needed = ["project", "project/openspec/changes/add-greeting"];
    let watches = || {
        let descriptors = fs::read_dir(format!("/proc/{}/fdinfo", world.daemon_pid())).unwrap().flatten();
        let lines = String::from_iter(descriptors.filter_map(|file| fs::read_to_string(file.path()).ok()));
        let is_watched = |folder: &&str| {
            lines.contains(&format!(" ino:{:x} ", world.path(folder).metadata().unwrap().ino()))
        };
        Vec::from_iter(needed.into_iter().chain(["project/node_modules"]).filter(is_watched))
    };
    world.json(&["project"]);
    assert!(watches().is_empty());
    let mut actor = actor_in_project(&world);
    until("the watches", watches, |folders| *folders == needed);
    actor.crash().unwrap();
    until("them to go", watches, Vec::is_empty);
    until("its object to go", || world.bus_objects(), |objects| !objects.contains(Project::INTERFACE));

    bullpen_tests::runtime().block_on(async {
        let (client, folder) = (world.client().await, world.path("project").display().to_string());
        let known = client.await_project(&folder, 0).await.unwrap();
        world.write(TASKS, "- [x] 1.1 Create greeting\n");
        assert_ne!(client.await_project(&folder, known).await.unwrap(), known);
    });
    until("them to go again", watches, Vec::is_empty);
}
