//! The hive on one node, through MCP clients and the command line.

use std::fs;
use std::sync::Barrier;

use bullpen_tests::{Mcp, World, assert_fits, checkout, column, eventually};
use serde_json::{Value, json};

pub fn clients<const COUNT: usize>(world: &World, names: [&str; COUNT]) -> [Mcp; COUNT] {
    names.map(|name| Mcp::named(world, name))
}

#[test]
fn a_cancelled_wait_leaves_the_next_mail_unread() {
    let world = World::default();
    let [mut ann, bob] = clients(&world, ["ann", "bob"]);
    for (name, mut waiter) in [("bob", bob), ("eve", Mcp::socket(&world).started("eve"))] {
        // Nothing confirms a cancellation, so the mail may overtake one now and then.
        eventually("mail after a cancelled wait", || {
            waiter.cancel("inbox", json!({"wait": 50}));
            ann.ok("dm", json!({"to": name, "content": "After"}));
            waiter.ok("team_list", json!({}));
            let mail = waiter.ok("inbox", json!({}));
            if column(&mail["messages"], "content") == ["After"] { Ok(()) } else { Err(mail.to_string()) }
        });
    }
}

#[test]
fn the_official_client_works_over_both_transports() {
    let world = World::default();
    let (url, script) =
        (world.json(&["hive", "status"])["url"].take(), checkout().join("tests/claude-code/sdk-client.mjs"));
    let node = bullpen_tests::node();
    let printed = world.run(&[
        node.to_str().unwrap(),
        script.to_str().unwrap(),
        url.as_str().unwrap(),
        &world.daemon_http().1,
    ]);
    let seen: Value = serde_json::from_str(&printed).unwrap();
    let notice = "1 new in the hive; hive_inbox reads them.";
    assert_fits(
        &seen,
        json!({
            "alice": {"notice": notice, "mail": [{"from": "bob", "content": "Hello to you"}]},
            "bob": {"notice": notice, "mail": [{"from": "alice", "content": "Hello"}], "tools": seen["alice"]["tools"]},
            "whileHeld": {"error": "bob is connected already; choose another name"},
            "afterwards": {"name": "bob", "roles": ["backend", "db"]},
        }),
    );

    // Each tool that is listed exists, and takes each argument that it lists.
    let mut probe = Mcp::named(&world, "probe");
    for tool in probe.request("tools/list", json!({}))["tools"].as_array().unwrap() {
        let refusal = probe.call(tool["name"].as_str().unwrap(), json!({})).err().unwrap_or_default();
        assert!(
            !refusal.contains("no tool") && refusal.is_empty() == tool["inputSchema"]["required"].is_null(),
            "{tool}: {refusal}"
        );
    }
}

#[test]
fn a_task_runs_through_its_steps_and_each_wrong_act_says_what_is_valid() {
    let world = World::default();
    let [mut lead, mut bob, mut eve] = clients(&world, ["lead", "bob", "eve"]);
    bob.ok("start", json!({"roles": ["Backend"]}));
    lead.refused("task", json!({"title": "x", "to": "role:qa"}), "the roles are: backend");
    lead.refused(
        "task",
        json!({"title": "x", "to": "bob", "urgent": true}),
        "the arguments are: title, to, input, change, task, key",
    );
    let id = lead.ok("task", json!({"title": "Add paging", "to": "role:backend", "input": "By cursor"}))["task_id"].take();
    let on = |mut more: Value| (more["task_id"] = id.clone(), more).1;
    assert_fits(
        &bob.mail(1),
        json!([{"kind": "assigned", "from": "lead", "task_id": id, "title": "Add paging", "content": "By cursor"}]),
    );

    let steps = json!([
        {"title": "Build", "assignees": ["bob", "eve"]},
        {"step": "2", "title": "Review", "assignees": "eve, lead", "completion": "any"},
    ]);
    eve.refused(
        "task_claim",
        on(json!({})),
        "the task is proposing: it waits for hive_workflow_propose from bob",
    );
    lead.refused("workflow_approve", on(json!({})), "hive_workflow_propose from bob");
    eve.refused("workflow_propose", on(json!({"steps": steps})), "only bob may");
    bob.refused(
        "workflow_propose",
        on(json!({"steps": [{"title": "a", "assignees": ["zed"]}]})),
        "step 1: nobody here is called \"zed\"",
    );
    bob.ok("workflow_propose", on(json!({"steps": [{"title": "Just do it"}]})));
    bob.call("hive.workflow.propose", on(json!({"workflow": steps}))).unwrap();
    bob.refused("workflow_approve", on(json!({})), "only lead may approve");
    assert!(
        world
            .refused(&["bullpen", "hive", "call", "hive_workflow_approve", &on(json!({})).to_string()])
            .contains("only lead")
    );
    lead.refused("workflow_approve", on(json!({"revision": 1})), "now revision 2");
    assert_fits(&lead.ok("workflow_approve", on(json!({}))), json!({"state": "in_progress", "step": 1}));
    assert!(world.bus_objects().contains("Add paging"));

    eve.refused(
        "workflow_step_complete",
        on(json!({"step": 2})),
        "step 1 waits for hive_workflow_step_complete from bob, eve",
    );
    for round in ["first", "second"] {
        assert_fits(
            &bob.ok("workflow_step_complete", on(json!({"step": 1, "result": round}))),
            json!({"step": 1}),
        );
        bob.refused("workflow_step_complete", on(json!({"step": 1})), "only eve may");
        assert_fits(
            &eve.call("hive.workflow.step.complete", on(json!({"step": "1"}))).unwrap(),
            json!({"step": 2}),
        );
        if round == "first" {
            eve.refused("workflow_reject", on(json!({"back_to": 3})), "only to one from 1 to 2");
            assert_fits(
                &eve.ok("workflow_reject", on(json!({"step": 2, "reason": "No tests"}))),
                json!({"step": 1}),
            );
        }
    }
    world.kill_daemon();
    assert_fits(&eve.ok("workflow_step_complete", on(json!({"step": 2}))), json!({"state": "completed"}));
    lead.refused("task_cancel", on(json!({})), "the task is completed");
    assert_eq!(
        column(&bob.mail(5), "kind"),
        ["approved", "step_started", "rejected", "step_started", "completed"]
    );
    let whole = lead.ok("check", json!({"task_id": id.as_str().unwrap()[..5]}));
    assert_eq!(whole["history"].as_array().unwrap().len(), 16, "{whole:#}");
    assert_fits(&whole["steps"], json!([{"done_by": ["bob", "eve"]}, {"done_by": ["eve"]}]));
    world.expect(&["hive", "tasks"], json!([{"task_id": id, "state": "completed"}]));
    assert!(!world.bus_objects().contains("Add paging"));
}

#[test]
fn of_many_claims_at_once_one_wins() {
    let world = World::default();
    let mut claimers = clients(&world, ["a", "b", "c", "d", "e", "f"]);
    for round in 0..10 {
        let (task, start) =
            (world.json(&["hive", "task", &format!("Round {round}")]), Barrier::new(claimers.len()));
        let claim = |client: &mut Mcp| {
            (start.wait(), client.call("hive_task_claim", json!({"task_id": task["task_id"]}))).1
        };
        let outcomes = std::thread::scope(|scope| {
            claimers.each_mut().map(|one| scope.spawn(|| claim(one))).map(|one| one.join().unwrap())
        });
        let winners = Vec::from_iter(outcomes.iter().flatten());
        assert_eq!(winners.len(), 1, "{outcomes:?}");
        world.expect(
            &["hive", "tasks", task["task_id"].as_str().unwrap()],
            json!({"assignee": winners[0]["assignee"]}),
        );
    }
}

#[test]
fn rooms_are_for_their_members_and_have_pages_and_artifacts() {
    let world = World::default();
    let [mut ann, mut bob, mut eve] = clients(&world, ["ann", "bob", "eve"]);
    let id = ann.ok("team_create", json!({"name": "Büro"}))["id"].take();
    bob.refused("team_create", json!({"name": "BU\u{308}RO"}), "already");
    bob.refused("team_join", json!({"name": "nope"}), "the rooms are:");
    bob.ok("team_join", json!({"team_id": id}));
    for number in 0..5 {
        ann.ok("room_post", json!({"room": "#büro", "content": number.to_string(), "artifacts": [{"name": "plan.md", "content": format!("v{number}")}]}));
    }
    let direct = (
        ann.ok("dm", json!({"to": "bob", "content": "Between us"})),
        ann.ok("room_info", json!({"room": "bob"})),
    )
        .1;
    for (tool, more) in [("room_events", json!(null)), ("room_info", json!(null)), ("room_post", json!("x"))]
    {
        eve.refused(tool, json!({"room": id, "content": more}), "hive_team_join makes you one");
        eve.refused(tool, json!({"room": direct["id"], "content": more}), "not a member");
    }
    assert_eq!(column(&eve.ok("room_list", json!({}))["rooms"], "name"), ["lobby"]);
    assert_fits(
        &eve.ok("team_list", json!({})),
        json!({"teams": [{"name": "Büro", "members": ["ann", "bob"]}]}),
    );

    let last = bob.ok("room_events", json!({"room": id, "limit": 2}));
    assert_fits(
        &last,
        json!({"events": [{"content": "3"}, {"content": "4", "artifacts": ["plan.md"]}], "more": true}),
    );
    let earlier = bob.ok("room_events", json!({"room": id, "limit": 3, "before": last["events"][0]["seq"]}));
    assert_eq!(column(&earlier["events"], "content"), ["0", "1", "2"]);
    assert_eq!(
        bob.ok("room_events", json!({"room": id, "after": earlier["events"][2]["seq"]}))["events"],
        last["events"]
    );
    assert_eq!(bob.ok("room_info", json!({"room": id, "artifact": "plan.md"}))["content"], "v4");

    bob.ok("team_leave", json!({"name": id}));
    world.run(&["bullpen", "hive", "send", "#Büro", "From \u{1b}[2J", "above"]);
    assert_fits(&ann.mail(1), json!([{"from": "user", "room": "Büro", "content": "From \u{1b}[2J above"}]));
    assert_eq!(bob.mail(6).as_array().unwrap().len(), 6);
    assert!(world.run(&["bullpen", "hive", "rooms", "büro"]).ends_with("    From  [2J above\n"));
}

#[test]
fn a_key_makes_a_write_happen_once_and_a_cursor_reads_again() {
    let world = World::default();
    let [mut ann, mut bob] = clients(&world, ["ann", "bob"]);
    let first = ann.ok("dm", json!({"to": "bob", "content": "one", "key": "k"}));
    world.kill_daemon();
    assert_eq!(ann.ok("dm", json!({"key": "k", "content": "one", "to": "bob"})), first);
    ann.refused("dm", json!({"to": "bob", "content": "other", "key": "k"}), "used for another call");
    ann.refused("dm", json!({"to": "zed", "content": "x"}), "the members are: ann, bob, user");
    ann.refused("dm", json!({"to": "bob", "content": "x".repeat((1 << 20) + 1)}), "the limit is 1 MiB");
    ann.refused("dm", json!({"to": "bob", "content": " "}), "empty");
    ann.refused("dm", json!({"to": "bob@moon", "content": "x"}), "the peers are: none");
    ann.refused("dm", json!({"to": "ann", "content": "x", "as": "bob"}), "you are ann");
    let longest = "\0é".repeat((1 << 20) / 3);
    ann.ok("dm", json!({"to": "BOB", "content": longest}));

    let mail = bob.ok("inbox", json!({"key": "r"}));
    assert!(column(&mail["messages"], "content") == ["one", &longest]);
    assert!(bob.ok("inbox", json!({"key": "r"})) == mail && bob.ok("inbox", json!({"after": 0})) == mail);
    assert_eq!(bob.ok("inbox", json!({})), json!({"messages": [], "cursor": mail["cursor"]}));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| bob.ok("inbox", json!({"wait": 50})));
        world.run(&["bullpen", "restart"]);
        ann.ok("dm", json!({"to": "bob", "content": "late"}));
        assert_eq!(column(&waiting.join().unwrap()["messages"], "content"), ["late"]);
    });
    ann.ok("dm", json!({"to": "user", "content": "For you"}));
    assert_fits(&world.json(&["hive", "inbox"]), json!([{"from": "ann", "content": "For you"}]));
    assert_eq!(world.run(&["bullpen", "hive", "inbox"]), "Nothing is unread.\n");
}

#[test]
fn nobody_speaks_as_someone_else() {
    let world = World::default();
    world.run(&["bullpen", "agent", "add", "Ada", "."]);
    let (mut ann, mut other) = (Mcp::stdio(&world, &["--name", "ann"]), Mcp::stdio(&world, &[]));
    world.expect_among(&["hive", "agents"], json!({"name": "ann", "state": "online", "kind": "client"}));
    other.refused("dm", json!({"to": "ann", "content": "x"}), "call hive_start");
    world.kill_daemon();
    for (name, words) in [
        ("ANN", "connected already"),
        ("ada", "taken"),
        ("user", "taken"),
        ("ann@b", "not a name"),
        ("ａｎｎ", "connected"),
    ] {
        other.refused("start", json!({"name": name}), words);
    }
    ann.refused("start", json!({"name": "bob"}), "you are ann");
    world.run(&["bullpen", "hive", "send", "ann", "Kept for you"]);
    drop(ann);
    assert_fits(&other.ok("start", json!({"name": "ann"})), json!({"unread": 1}));

    let token = world.run(&["bullpen", "hive", "token", "cursor"]);
    let (mut cursor, mut plain) =
        (Mcp::tcp(world.daemon_http().0, &token), Mcp::tcp(world.daemon_http().0, &world.daemon_http().1));
    plain.refused("start", json!({"name": "cursor"}), "only with its own token");
    cursor.ok("dm", json!({"to": "ann", "content": "By token"}));
    assert_eq!(column(&other.mail(2), "from"), ["user", "cursor"]);
    let status = |route: &str| {
        let (header, url) = (
            format!("Authorization: Bearer {}", token.trim()),
            format!("http://127.0.0.1:{}/{route}", world.daemon_http().0),
        );
        world.run(&[
            "curl",
            "-s",
            "-o",
            "/dev/null",
            "-w",
            "%{http_code}",
            "-X",
            "DELETE",
            "-H",
            &header,
            &url,
        ])
    };
    assert_eq!([status("mcp"), status("hooks")], ["200", "401"]);

    let task = world.json(&["hive", "task", "Hold on", "--to", "cursor"])["task_id"].take();
    assert!(world.refused(&["bullpen", "hive", "remove", "cursor"]).contains(task.as_str().unwrap()));
    assert!(world.refused(&["bullpen", "hive", "clear"]).contains("--yes"));
    world.run(&["bullpen", "hive", "clear", "--yes"]);
    world.run(&["bullpen", "hive", "remove", "cursor"]);
    assert_eq!(status("mcp"), "401");
    world.run(&["bullpen", "agent", "rename", "ada", "Ida"]);
    assert_eq!(column(&world.json(&["hive", "agents"]), "name"), ["ann", "Ida", "user"]);
    world.run(&["bullpen", "hive", "send", "ann", "Afresh"]);
    assert_eq!(column(&other.ok("inbox", json!({"after": 0}))["messages"], "content"), ["Afresh"]);
}

#[test]
fn a_lease_clashes_by_path_names_its_holder_and_expires() {
    let world = World::default();
    let [mut ann, mut bob] = clients(&world, ["ann", "bob"]);
    let mut far = Mcp::socket(&world).started("far");
    world.run(&["sh", "-c", "mkdir src && ln -s src link"]);
    ann.ok("lease", json!({"paths": ["src/"]}));
    for path in [
        "link/a.rs",
        "./docs/../src",
        ".",
        "src/**/*.rs",
        world.path("project/src/new/b.rs").to_str().unwrap(),
    ] {
        bob.refused("lease", json!({"paths": ["free.rs", path]}), "ann holds");
    }
    far.refused("lease", json!({"paths": ["src/a.rs"]}), "ann holds");
    bob.refused("release", json!({"paths": ["src"]}), "yours are: none");
    bob.ok("lease", json!({"paths": ["src2"], "seconds": 1}));
    eventually("the lease to expire", || ann.call("hive_lease", json!({"paths": ["src2"]})));
    assert_eq!(ann.ok("release", json!({}))["released"].as_array().unwrap().len(), 2);
    assert_eq!(bob.ok("lease", json!({})), json!({"leases": []}));
}

#[test]
fn a_proposal_for_the_user_is_in_the_inbox_and_only_as_it_was_shown() {
    let world = World::default();
    let mut bob = Mcp::named(&world, "bob");
    let id = world.json(&["hive", "task", "Tidy", "up", "--to", "bob"])["task_id"].take();
    let mut propose = |title: &str| {
        bob.ok("workflow_propose", json!({"task_id": id, "steps": [{"title": title}]}));
        crate::own::request(
            &world,
            json!({"kind": "proposal", "from": "bob", "summary": "Tidy up", "detail": format!("1. {title} (bob)")}),
        )
    };
    let (first, second) = (propose("Sweep"), propose("Burn it"));
    assert!(world.refused(&["bullpen", "allow", &first]).contains("no request"));
    world.run(&["bullpen", "deny", &second, "-m", "Too much"]);
    let third = propose("Sweep");
    world.kill_daemon();
    assert!(world.refused(&["bullpen", "allow", "--always", &third]).contains("plain"));
    world.run(&["bullpen", "allow", &third]);
    assert_fits(
        &bob.mail(4),
        json!([{"kind": "assigned"}, {"kind": "rejected", "content": "Too much"}, {"kind": "approved"}, {"step": 1}]),
    );
    world.expect(&["decisions"], json!([{"outcome": "allowed", "name": "bob"}, {"outcome": "denied"}]));
    assert_eq!(world.json(&["inbox"]), json!([]));
}

#[test]
fn init_keeps_what_is_there_and_writes_no_secret() {
    let world = World::default();
    let read = || fs::read_to_string(world.path("project/.mcp.json")).unwrap();
    for (text, cause) in [
        ("{\"a\": 1,}", "trailing comma"),
        ("[]", "not a JSON object"),
        (r#"{"mcpServers": {"bullpen": {"url": "x"}}}"#, "another server"),
    ] {
        world.write("project/.mcp.json", text);
        assert!(world.refused(&["bullpen", "hive", "init"]).contains(cause) && read() == text);
    }
    world.write("project/.mcp.json", "\u{feff}{\"z\": 1,\r\n\"mcpServers\": {\"db\": {\"command\": \"x\"}}}");
    world.run(&["bullpen", "hive", "init", "Ann O'Neil"]);
    assert!(
        world.run(&["bullpen", "hive", "init", "Ann O'Neil"]).contains("up to date")
            && read().starts_with("{\n  \"z\": 1")
    );
    let servers = || serde_json::from_str::<Value>(&read()).unwrap()["mcpServers"].take();
    assert_eq!(
        servers(),
        json!({"db": {"command": "x"}, "bullpen": {"type": "stdio", "command": "bullpen", "args": ["mcp", "--name=Ann O'Neil"]}})
    );

    world.run(&["bullpen", "hive", "init", "Ann O'Neil", "--http"]);
    let headers: Value = serde_json::from_str(&world.run(&[
        "sh",
        "-c",
        servers()["bullpen"]["headersHelper"].as_str().unwrap(),
    ]))
    .unwrap();
    let token = headers["Authorization"].as_str().unwrap().trim_start_matches("Bearer ");
    assert!(
        !read().contains(token) && !read().contains(&world.daemon_http().1) && !read().contains("--name")
    );
    assert_eq!(Mcp::tcp(world.daemon_http().0, token).ok("start", json!({}))["name"], "Ann O'Neil");
}
