//! Pull requests, through the real `gh` and `glab` and a stand-in for each site.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{Method, Uri, header};
use axum::serve::Listener;
use bullpen_tests::{World, glab};
use serde_json::{Value, json};

use crate::repos::{make_repository, session, sh, worktree};

/// What a site knows.
#[derive(Default)]
struct Site {
    /// Each request to open a pull request.
    opened: Vec<Value>,
    state: &'static str,
    checks: &'static str,
    head: String,
}

type Answer = fn(&mut Site, &Method, &str, Value) -> Value;

fn serve(
    runtime: &tokio::runtime::Runtime,
    listener: impl Listener<Addr: std::fmt::Debug>,
    answer: Answer,
) -> Arc<Mutex<Site>> {
    let site = Arc::new(Mutex::new(Site::default()));
    let served = site.clone();
    let reply = move |method: Method, uri: Uri, body: String| async move {
        let body = serde_json::from_str(&body).unwrap_or_default();
        let answer = answer(&mut served.lock().unwrap(), &method, uri.path(), body);
        ([(header::CONTENT_TYPE, "application/json")], answer.to_string())
    };
    runtime.spawn(axum::serve(listener, Router::new().fallback(reply)).into_future());
    site
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
}

/// Ada has uncommitted work, in a repository whose remote on `host` is really `~/test/project.git`.
fn prepare(world: &World, host: &str) {
    make_repository(world);
    world.write_program("tmp/transport", "#!/bin/sh\ncd; eval \"$2\"\n");
    sh(world, "project", "git config ssh.variant simple; git config core.sshCommand ~/tmp/transport");
    let remote = format!("git remote add origin git@{host}:test/project.git");
    sh(
        world,
        "project",
        &format!("git init -q --bare ~/test/project.git; {remote}; git push -qu origin main"),
    );
    worktree(world, "ada");
    sh(world, "ada", "echo 31 >>a");
}

fn github(site: &mut Site, _: &Method, _: &str, body: Value) -> Value {
    let url = "https://github.com/test/project/pull/7";
    if body["query"].as_str().unwrap_or_default().contains("createPullRequest") {
        site.opened.push(body["variables"]["input"].clone());
        return json!({"data": {"createPullRequest": {"pullRequest": {"id": "P", "url": url}}}});
    }
    if !body["query"].as_str().unwrap_or_default().contains("pullRequests") {
        let repository = json!({"id": "R", "name": "project", "owner": {"login": "test"}, "viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}});
        return json!({"data": {"repository": repository, "repo_000": repository}});
    }
    let run = json!({"__typename": "CheckRun", "status": "COMPLETED", "conclusion": site.checks});
    let pull = json!({
        "number": 7, "url": url, "state": site.state, "headRefName": "ada", "baseRefName": "main", "headRefOid": site.head,
        "statusCheckRollup": {"nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": [run]}}}}]},
    });
    json!({"data": {"repository": {"pullRequests": {"nodes": Vec::from_iter(site.opened.first().map(|_| pull))}}}})
}

fn gitlab(site: &mut Site, method: &Method, path: &str, body: Value) -> Value {
    let url = "https://gitlab.test/test/project/-/merge_requests/7";
    let request = json!({"id": 70, "iid": 7, "created_at": "2026-01-01T00:00:00Z", "author": {"username": "test"}, "web_url": url, "state": site.state, "source_branch": "ada", "sha": site.head, "head_pipeline": {"status": site.checks}});
    match path.split_once("/merge_requests") {
        Some(_) if method == Method::POST => {
            site.opened.push(body);
            request
        }
        Some((_, "")) => Vec::from_iter(site.opened.first().map(|_| request)).into(),
        Some((_, "/7")) => request,
        Some(_) => json!([]),
        None if path.contains("/repository/commits/") => json!({"id": "main"}),
        None => {
            json!({"id": 1, "path_with_namespace": "test/project", "default_branch": "main", "http_url_to_repo": "https://gitlab.test/test/project.git", "merge_requests_enabled": true, "merge_requests_access_level": "enabled"})
        }
    }
}

#[test]
fn gh_opens_a_pull_request_whose_state_and_checks_are_shown_until_it_is_merged() {
    let (world, runtime) = (World::default(), runtime());
    let socket = world.path("run/github");
    let site =
        serve(&runtime, runtime.block_on(async { tokio::net::UnixListener::bind(&socket).unwrap() }), github);
    site.lock().map(|mut site| (site.state, site.checks) = ("OPEN", "FAILURE")).unwrap();
    world.write(".config/gh/config.yml", format!("http_unix_socket: {}\n", socket.display()));
    world.write(
        ".config/gh/hosts.yml",
        "github.com:\n  user: test\n  oauth_token: only-the-stand-in-takes-this\n",
    );
    prepare(&world, "github.com");
    let report = world.run(&["bullpen", "merge", "ada", "--pr", "-m", "Count on\n\nTo 31."]);
    assert_eq!(report, "#7 open, checks failed: https://github.com/test/project/pull/7\n");
    assert_eq!(
        sh(&world, "test/project.git", "git log -1 --format=%s ada; git rev-list --count main"),
        "Count on\n1"
    );
    let (_actor, id) = session(&world, "ada");
    world.expect(&["changes"], json!([{"session": id}]));
    let line = world.output(&["bullpen", "statusline"], json!({"session_id": id}).to_string().as_bytes());
    assert!(String::from_utf8_lossy(&line.stdout).contains("#7 open, checks failed"), "{line:?}");

    site.lock().unwrap().checks = "SUCCESS";
    sh(&world, "ada", "echo 32 >>a; git commit -qam Mended; bullpen changes; sleep 1; git push -q");
    world.expect(&["changes"], json!([{"pull_request": 7, "checks": "passed", "is_merged": false}]));
    world.run(&["bullpen", "merge", "ada", "--pr"]);
    let opened =
        json!([{"title": "Count on", "body": "To 31.", "baseRefName": "main", "headRefName": "ada"}]);
    bullpen_tests::assert_fits(&site.lock().unwrap().opened.clone().into(), opened);

    let head = sh(&world, "ada", "git rev-parse HEAD");
    site.lock().map(|mut site| (site.state, site.head) = ("MERGED", head)).unwrap();
    world.expect(&["changes", "--refresh"], json!([{"pull_request_state": "merged", "is_merged": true}]));
}

#[test]
fn glab_opens_a_merge_request() {
    let (mut world, runtime) = (World::default(), runtime());
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let host = format!(
        "token: only-the-stand-in-takes-this, api_protocol: http, api_host: '{}'",
        listener.local_addr().unwrap()
    );
    let site = serve(&runtime, listener, gitlab);
    site.lock().map(|mut site| (site.state, site.checks) = ("opened", "running")).unwrap();
    world.write(
        ".config/glab-cli/config.yml",
        format!("telemetry: false\nhost: gitlab.test\nhosts:\n  gitlab.test: {{{host}}}\n"),
    );
    sh(&world, "", "chmod 600 .config/glab-cli/config.yml; mkdir bin");
    let programs = world.program("bullpen").parent().unwrap().to_owned();
    world.export("PATH", format!("{}:{}:/usr/bin:/bin", world.path("bin").display(), programs.display()));
    prepare(&world, "gitlab.test");
    assert!(
        world.refused(&["bullpen", "merge", "ada", "--pr"]).contains("needs `glab`, which is not installed")
    );

    std::os::unix::fs::symlink(glab(), world.path("bin/glab")).unwrap();
    let review = world.json(&["merge", "ada", "--pr"]);
    bullpen_tests::assert_fits(
        &review,
        json!({"pull_request": 7, "pull_request_state": "open", "checks": "pending"}),
    );
    let opened = json!([{"title": "Work of ada", "source_branch": "ada", "target_branch": "main"}]);
    bullpen_tests::assert_fits(&site.lock().unwrap().opened.clone().into(), opened);
}
