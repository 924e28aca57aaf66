//! The TCP port.

use std::fs;

use bullpen_tests::World;
use serde_json::json;

/// Posts with `curl`, and returns the body followed by the status. `TOKEN` stands for the token.
fn post(world: &World, headers: &[&str], body: &str) -> String {
    let url = format!("http://127.0.0.1:{}/hooks/SessionStart", world.json(&["status"])["http_port"]);
    let token = fs::read_to_string(world.path(".local/state/bullpen/token")).unwrap();
    let headers: Vec<_> =
        headers.iter().map(|header| format!("-H{}", header.replace("TOKEN", token.trim()))).collect();
    let words = ["curl", "-s", "-w", "%{http_code}", "-d", body, &url];
    world.run(&words.into_iter().chain(headers.iter().map(String::as_str)).collect::<Vec<_>>())
}

const BEARER: &str = "Authorization: Bearer TOKEN";

#[test]
fn only_a_request_with_the_token_our_host_and_no_origin_gets_in() {
    let world = World::default();
    let body = r#"{"session_id":"s"}"#;
    for (headers, status) in [
        (&[][..], "401"),
        (&["Authorization: Bearer wrong"], "401"),
        (&["Authorization: Bearer "], "401"),
        (&["Authorization: Bearer TOKENx"], "401"),
        (&["Authorization: Basic TOKEN"], "401"),
        (&[BEARER, "Host: example.org"], "403"),
        (&[BEARER, "Host: localhost.example.org"], "403"),
        (&[BEARER, "Host: example.org@localhost"], "403"),
        (&[BEARER, "Host:"], "403"),
        (&[BEARER, "Origin: http://localhost"], "403"),
        (&[BEARER, "Origin: null"], "403"),
        (&[BEARER, "Origin;"], "403"),
    ] {
        let answer = post(&world, headers, body);
        assert!(answer.starts_with("error: ") && answer.ends_with(status), "{headers:?}: {answer}");
    }
    assert_eq!(world.json(&["sessions"]), json!([]));

    assert_eq!(post(&world, &[BEARER], body), "200", "success has no body");
    assert_eq!(post(&world, &[BEARER, "Host: LocalHost:7777"], body), "200");
    world.expect_session(json!({"id": "s"}));
}

#[test]
fn a_bad_body_is_refused_with_its_cause_and_counted() {
    let world = World::default();
    assert_eq!(post(&world, &[BEARER], "{"), "error: the body is not a JSON object\n400");
    assert_eq!(post(&world, &[BEARER], "{}"), "error: the body has no session_id\n400");
    assert_eq!(world.json(&["status"])["skipped"]["broken_lines"], 2);
}

#[test]
fn the_token_outlasts_the_daemon() {
    let world = World::default();
    let token =
        || (world.daemon_pid(), fs::read_to_string(world.path(".local/state/bullpen/token")).unwrap()).1;
    let first = token();
    world.kill_daemon();
    assert_eq!((token(), first.trim().len()), (first.clone(), 64));
}
