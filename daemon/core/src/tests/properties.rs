use std::collections::HashSet;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

#[derive(Debug, Clone)]
enum Operation {
    Register(u32, &'static str, Status),
    Exit(u32),
    Hook(&'static str, Fact),
    Line(&'static str, u64, Fact),
}

fn fact() -> impl Strategy<Value = Fact> {
    select(vec![
        Fact::SessionStarted,
        Fact::SessionEnded,
        Fact::Prompted,
        opened("x"),
        opened("y"),
        closed("x"),
        closed("y"),
        asked(bash("x")),
        Fact::Asked { call: bash("z"), by: RunId::new("r") },
        Fact::Answered(bash("z")),
        ENDED,
        Fact::TurnEnded { background_agents: 1 },
        failed("no"),
        Fact::Replying,
        Fact::Interrupted,
        Fact::Requested,
        Fact::Retrying(Retry { attempt: 2, most: None, reason: None }),
        Fact::Compacting,
        Fact::Concluded,
        Fact::ShellStarted { id: RunId::new("s").unwrap(), command: "x".into() },
    ])
}

fn operation() -> impl Strategy<Value = Operation> {
    let session = || select(vec!["a", "b", "c", "d"]);
    let status = select(vec![Status::Idle, Status::Busy, PROMPT, Status::Waiting(WaitKind::Dialog)]);
    prop_oneof![
        (1..4u32, session(), status)
            .prop_map(|(pid, session, status)| Operation::Register(pid, session, status)),
        (1..4u32).prop_map(Operation::Exit),
        (session(), fact()).prop_map(|(session, fact)| Operation::Hook(session, fact)),
        (session(), 0..100u64, fact()).prop_map(|(session, age, fact)| Operation::Line(session, age, fact)),
    ]
}

fn apply(scene: &mut Scene, operation: Operation) {
    match operation {
        Operation::Register(pid, session, status) => scene.register(pid, session, status),
        Operation::Exit(pid) => scene.exit(pid),
        Operation::Hook(session, fact) => scene.hook(session, fact),
        Operation::Line(session, age, fact) => scene.line(session, Time(scene.now.saturating_sub(age)), fact),
    }
}

fn check_invariants(scene: &Scene) {
    let mut personas = HashSet::new();
    for view in scene.views.values() {
        assert_eq!(view.state != State::Ended, scene.tracker.is_live(&view.id));
        assert_eq!(view.state == State::Waiting, view.wait.is_some());
        let phase = view.stage.map(|stage| stage.phase);
        assert_eq!(view.state == State::Ended, phase.is_none());
        assert_eq!(matches!(view.state, State::Waiting | State::Error), phase == Some(Phase::Blocked));
        assert_eq!(view.state == State::Idle, matches!(phase, Some(Phase::Listening | Phase::Aborted)));
        assert!(view.state != State::Working || view.activity.is_some());
        assert!(view.state == State::Ended || personas.insert(&view.persona), "two are {}", view.persona);

        let statuses = scene.processes.values().filter(|process| process.session == view.id);
        match statuses.map(|process| process.status).max() {
            Some(Status::Waiting(_)) => assert_eq!(view.state, State::Waiting),
            Some(Status::Busy) => assert!(matches!(view.state, State::Thinking | State::Working)),
            Some(Status::Idle) => assert!(matches!(view.state, State::Idle | State::Error)),
            None => assert!(view.state == State::Ended || view.pid.is_none()),
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_hook_or_line_contradicts_the_registry(operations in prop::collection::vec(operation(), 0..40)) {
        let mut scene = Scene::default();
        for operation in operations {
            apply(&mut scene, operation);
            check_invariants(&scene);
        }
    }

    #[test]
    fn a_clock_that_is_set_back_changes_no_state(
        before in prop::collection::vec(operation(), 0..30),
        after in prop::collection::vec(operation(), 1..20),
    ) {
        // When a process took up another conversation is not known, if it started before the step.
        let apply = |scene: &mut Scene, operation: Operation| match operation {
            Operation::Register(_, session, status) => scene.register(u32::from(session.as_bytes()[0] - b'`'), session, status),
            other => apply(scene, other),
        };
        let [steady, set_back] = [0, 3_600_000].map(|step| {
            let mut scene = Scene { now: 10_000_000, ..Scene::default() };
            before.iter().for_each(|operation| apply(&mut scene, operation.clone()));
            let latest = Time(scene.now + 10_000);
            scene.now = latest.0 - step;
            scene.tracker.set_clock_back(latest, Time(scene.now));
            after.iter().for_each(|operation| apply(&mut scene, operation.clone()));
            Vec::from_iter(scene.views.into_values().map(|view| (view.state, view.activity, view.stage)))
        });
        prop_assert_eq!(steady, set_back);
    }

    /// The transcript tells the turn's history in any order and any number of times, and some of it
    /// only after hooks have told the same.
    #[test]
    fn reports_late_twice_and_out_of_order_give_the_same_picture(
        order in Just((0..18).collect::<Vec<usize>>()).prop_shuffle(),
        hooked in 0..=9usize,
    ) {
        let history = [
            opened("cut"), Fact::Skill("old".into()), failed("no"), Fact::Prompted, Fact::Skill("new".into()),
            opened("done"), closed("done"), opened("open"), Fact::Prompted,
        ];
        let mut scene = Scene::default();
        scene.register(1, "a", Status::Busy);
        let written = |index: usize| Time(100 + 10 * index as u64);
        for (index, fact) in history.iter().enumerate().take(hooked) {
            scene.tracker.hear(hearing("a", fact.clone()), Time(written(index).0 + 3));
        }
        for index in order.into_iter().map(|index| index % history.len()) {
            scene.line("a", written(index), history[index].clone());
        }
        prop_assert_eq!(scene.doing("a"), (State::Working, "Bash: open"));
        prop_assert_eq!(scene.view("a").skill.as_deref(), Some("new"));
        scene.now = 200;
        scene.register(1, "a", Status::Idle);
        prop_assert_eq!(scene.doing("a"), (State::Idle, ""));
    }
}
