//! The hive's rules, on its real database and with no daemon around it. Delivery, identities and federation are
//! tested with the whole system.

use std::sync::Arc;

use bullpen_base::database::Database;
use bullpen_core::{Focus, Objective, Shift};
use bullpen_dbus::{Agent, Error, Object, Posted, Snapshot};
use parking_lot::Mutex;
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Hive, Speaker, Surroundings};

#[derive(Default)]
struct Around {
    snapshot: Mutex<Snapshot>,
    shown: Mutex<Vec<Object>>,
}

impl Surroundings for Around {
    fn snapshot(&self) -> Snapshot {
        self.snapshot.lock().clone()
    }

    fn show(&self, object: Object) {
        self.withdraw(&object);
        self.shown.lock().push(object);
    }

    fn withdraw(&self, object: &Object) {
        self.shown.lock().retain(|shown| shown.path() != object.path());
    }

    fn announce(&self, _: Posted) {}

    fn find_planned_task(&self, _: &str, change: &str, _: &str) -> Result<Focus, Error> {
        Err(Error::InvalidArgument(format!("there is no change {change}")))
    }

    fn store_shift(&self, _: &Connection, _: &str, _: Shift) -> Result<Option<Objective>, Error> {
        Ok(None)
    }

    fn show_objective(&self, _: &str, _: Objective) {}
}

/// A hive with the members ann, bob and eve.
struct Fixture {
    hive: Hive,
    around: Arc<Around>,
    folder: TempDir,
}

impl Fixture {
    async fn new() -> Self {
        let fixture = Self::open(tempfile::tempdir().unwrap()).await;
        for name in ["ann", "bob", "eve"] {
            fixture.ok(name, "start", json!({"name": name})).await;
        }
        fixture
    }

    async fn open(folder: TempDir) -> Self {
        let (database, around) =
            (Database::open(&folder.path().join("user.db")).unwrap(), Arc::<Around>::default());
        Self { hive: Hive::open(database, around.clone()).await.unwrap(), around, folder }
    }

    async fn call(&self, who: &str, tool: &str, arguments: Value) -> Result<Value, String> {
        let speaker = Speaker::Connection { id: who.to_owned(), pid: 0 };
        let arguments = arguments.as_object().unwrap().clone();
        let result = self.hive.call(speaker, tool, arguments, Some("/code".to_owned())).await;
        result.map(|json| serde_json::from_str(&json).unwrap()).map_err(|error| error.message().to_owned())
    }

    async fn ok(&self, who: &str, tool: &str, arguments: Value) -> Value {
        self.call(who, tool, arguments).await.unwrap()
    }

    async fn refused(&self, who: &str, tool: &str, arguments: Value) -> String {
        self.call(who, tool, arguments).await.unwrap_err()
    }

    async fn mail(&self, who: &str) -> Vec<Value> {
        let mail = self.ok(who, "inbox", json!({})).await;
        mail["messages"].as_array().into_iter().flatten().map(|message| message["content"].clone()).collect()
    }

    fn open_tasks(&self) -> usize {
        self.around.shown.lock().iter().filter(|object| matches!(object, Object::Task(_))).count()
    }
}

#[tokio::test]
async fn mail_reaches_only_its_addressee_in_order_and_once() {
    let hive = Fixture::new().await;
    for text in ["first", "second"] {
        hive.ok("ann", "dm", json!({"to": "BOB", "content": text})).await;
    }
    assert_eq!(hive.mail("eve").await, [""; 0]);
    assert_eq!(hive.mail("bob").await, ["first", "second"]);
    assert_eq!(hive.mail("bob").await, [""; 0]);
}

#[tokio::test]
async fn a_call_with_a_key_takes_effect_once() {
    let hive = Fixture::new().await;
    let message = json!({"to": "bob", "content": "hello", "key": "k"});
    assert_eq!(hive.ok("ann", "dm", message.clone()).await, hive.ok("ann", "dm", message).await);
    let other = hive.refused("ann", "dm", json!({"to": "bob", "content": "other", "key": "k"})).await;
    assert!(other.contains("another call"), "{other}");
    assert_eq!(hive.mail("bob").await, ["hello"]);
}

#[tokio::test]
async fn a_call_that_is_refused_at_its_end_changes_nothing() {
    let hive = Fixture::new().await;
    let refusal = hive.refused("ann", "dm", json!({"to": "bob", "content": "hello", "colour": "red"})).await;
    assert!(refusal.contains("no argument \"colour\""), "{refusal}");
    assert_eq!(hive.mail("bob").await, [""; 0]);
}

#[tokio::test]
async fn a_task_is_shown_until_its_last_step_is_done_and_outlasts_a_restart() {
    let hive = Fixture::new().await;
    let id = hive.ok("ann", "task", json!({"title": "Add paging", "to": "bob"})).await["task_id"].take();
    hive.ok("bob", "workflow_propose", json!({"task_id": id, "steps": ["Write", "Test"]})).await;
    hive.refused("eve", "workflow_approve", json!({"task_id": id})).await;
    hive.ok("ann", "workflow_approve", json!({"task_id": id})).await;
    hive.refused("bob", "workflow_step_complete", json!({"task_id": id, "step": 2})).await;
    hive.ok("bob", "workflow_step_complete", json!({"task_id": id, "step": 1})).await;

    let hive = Fixture::open(hive.folder).await;
    assert_eq!(hive.open_tasks(), 1);
    let last = hive.ok("bob", "workflow_step_complete", json!({"task_id": id, "step": "2"})).await;
    assert_eq!((&last["state"], hive.open_tasks()), (&json!("completed"), 0));
}

#[tokio::test]
async fn of_two_who_claim_a_task_at_once_one_gets_it() {
    let hive = Fixture::new().await;
    let claim = json!({"task_id": hive.ok("ann", "task", json!({"title": "Add paging"})).await["task_id"]});
    let (bob, eve) =
        tokio::join!(hive.call("bob", "task_claim", claim.clone()), hive.call("eve", "task_claim", claim));
    assert_ne!(bob.is_ok(), eve.is_ok());
}

#[tokio::test]
async fn a_lease_on_a_folder_covers_its_files_until_it_is_released() {
    let hive = Fixture::new().await;
    hive.ok("ann", "lease", json!({"paths": ["src"]})).await;
    let file = json!({"paths": ["/code/src/main.rs"]});
    assert!(hive.refused("bob", "lease", file.clone()).await.contains("ann"));
    hive.ok("ann", "release", json!({})).await;
    hive.ok("bob", "lease", file).await;
}

#[tokio::test]
async fn an_agent_of_the_office_is_a_member_without_registering() {
    let hive = Fixture::new().await;
    let message = json!({"to": "Ada", "content": "hello"});
    hive.refused("ann", "dm", message.clone()).await;
    let ada = Agent { id: "ada".into(), name: "Ada".into(), persona: "/code#1".into(), ..Agent::default() };
    hive.around.snapshot.lock().agents.push(ada);
    assert_eq!(hive.ok("ann", "dm", message).await["to"], "Ada");
}

#[tokio::test]
async fn the_arguments_of_kitty_hives_clients_are_understood() {
    let hive = Fixture::new().await;
    let team = hive.ok("ann", "hive.team.create", json!({"as": "ann", "name": "backend"})).await["id"].take();
    for tool in ["hive.team.join", "hive.team.leave"] {
        hive.ok("bob", tool, json!({"team_id": team})).await;
    }
    let id = hive.ok("ann", "task", json!({"title": "Add paging", "to": "bob"})).await["task_id"].take();
    let steps = json!([{"step": 1, "title": "Write"}, {"step": 2, "title": "Test", "on_reject": "back:1"}]);
    hive.ok("bob", "hive.workflow.propose", json!({"task_id": id, "workflow": steps})).await;
    for (status, count) in [("proposing", 1), ("completed", 0)] {
        let found = hive.ok("ann", "tasks", json!({"status": status})).await;
        assert_eq!(found["tasks"].as_array().unwrap().len(), count);
    }
    let refusal = hive.refused("bob", "dm", json!({"as": "ann", "to": "eve", "content": "hello"})).await;
    assert!(refusal.contains("cannot speak as someone else"), "{refusal}");
}
