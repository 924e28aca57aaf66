use proptest::prelude::*;

use super::*;

fn begun(id: &str, purpose: Purpose) -> Fact {
    Fact::CallOpened { id: id.into(), call: bash(id).for_purpose(purpose, true), running: true }
}

fn busy() -> Scene {
    let mut scene = Scene::default();
    scene.register(1, "a", Status::Busy);
    scene
}

fn stage(scene: &Scene) -> (Phase, &'static str) {
    scene.view("a").stage.map(|stage| (stage.phase, stage.step)).unwrap()
}

#[test]
fn the_newest_running_call_shows_and_a_finished_one_moves_on_at_once() {
    let mut scene = busy();
    for (fact, wanted, shells) in [
        (Fact::Prompted, (Phase::Understanding, "reading the request"), 0),
        (begun("edit", Purpose::Changes), (Phase::Working, "applying changes"), 1),
        (begun("test", Purpose::Checks), (Phase::Assuring, "running checks"), 2),
        (opened("queued"), (Phase::Assuring, "running checks"), 2),
        (closed("queued"), (Phase::Assuring, "running checks"), 2),
        (closed("test"), (Phase::Working, "applying changes"), 1),
        (closed("edit"), (Phase::Working, "reviewing applied changes"), 0),
        (begun("note", Purpose::Learns), (Phase::Learning, "recording what it learned"), 1),
        (
            Fact::CallClosed { id: "note".into(), failed: true },
            (Phase::Understanding, "recovering from a failure"),
            0,
        ),
        (closed("note"), (Phase::Understanding, "recovering from a failure"), 0),
        (Fact::Replying, (Phase::Answering, "writing its reply"), 0),
    ] {
        scene.hook("a", fact.clone());
        assert_eq!((stage(&scene), scene.view("a").shells), (wanted, shells), "{fact:?}");
    }
    scene.register(1, "a", Status::Idle);
    assert_eq!(stage(&scene).0, Phase::Listening);
    scene.register(1, "a", Status::Busy);
    assert_eq!(stage(&scene), (Phase::Understanding, "reading the request"));
}

#[test]
fn a_command_in_the_background_counts_until_it_ends_or_the_registry_has_none() {
    let mut scene = busy();
    for id in ["x", "y", "x"] {
        scene.hook("a", Fact::ShellStarted { id: run_id(id), command: id.into() });
    }
    assert_eq!(scene.view("a").shells, 2);
    scene.hook("a", Fact::Run(run_id("x"), RunFact::Ended(Outcome::Completed)));
    scene.hook("a", Fact::ShellStarted { id: run_id("x"), command: "x".into() });
    assert_eq!((scene.view("a").shells, scene.view("a").subagents), (1, 0));
    scene.register(1, "a", Status::Idle);
    assert_eq!(scene.view("a").shells, 0);
}

#[test]
fn a_goal_that_is_over_lasts_until_the_next_prompt() {
    for end in [GoalState::Met, GoalState::Failed, GoalState::Cleared] {
        let (mut scene, goal) = (busy(), |state| Goal { condition: "green".into(), state, turns: 2 });
        for (fact, wanted) in [
            (Fact::Goal(goal(GoalState::Active)), Some(GoalState::Active)),
            (Fact::Prompted, Some(GoalState::Active)),
            (Fact::Goal(goal(end)), Some(end)),
            (Fact::Prompted, None),
        ] {
            scene.hook("a", fact);
            assert_eq!(scene.view("a").goal, wanted.map(goal));
        }
    }
}

#[test]
fn a_lead_rests_once_its_own_turn_is_over_though_the_registry_calls_it_busy() {
    let mut scene = busy();
    for (fact, wanted) in [
        (Fact::Prompted, State::Thinking),
        (Fact::Leads, State::Thinking),
        (ENDED, State::Idle),
        (Fact::Prompted, State::Thinking),
        (opened("x"), State::Working),
        (closed("x"), State::Thinking),
        (ENDED, State::Idle),
    ] {
        scene.hook("a", fact.clone());
        assert_eq!(scene.view("a").state, wanted, "{fact:?}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_retry_has_the_latest_attempt_and_whatever_is_known_until_a_request_goes_through(
        order in Just(vec![0, 1, 2]).prop_shuffle(),
    ) {
        let from_screen = Retry { attempt: 3, most: Some(10), reason: Some("429 slow down".into()) };
        let reports = [Retry { attempt: 2, ..Retry::default() }, from_screen, Retry { attempt: 4, ..Retry::default() }];
        let mut scene = busy();
        order.into_iter().for_each(|index| scene.hook("a", Fact::Retrying(reports[index].clone())));
        prop_assert_eq!(scene.doing("a"), (State::Thinking, "Retrying, attempt 4 of 10: 429 slow down"));
        scene.hook("a", Fact::Requested);
        prop_assert_eq!(scene.doing("a"), (State::Thinking, ""));
    }

    #[test]
    fn the_title_is_the_first_prompt_that_names_a_task_and_else_the_latest(
        prompts in prop::collection::vec(prop::sample::select(vec!["yes", "OK, go on!", "Fix it", "Add tests", "修复"]), 1..6),
    ) {
        let mut scene = busy();
        prompts.iter().for_each(|prompt| scene.hook("a", Fact::Titled(TitleSource::of_prompt(prompt), (*prompt).into())));
        let task = prompts.iter().find(|prompt| !["yes", "OK, go on!"].contains(prompt));
        prop_assert_eq!(scene.view("a").title.as_deref(), task.or(prompts.last()).copied());
    }

    #[test]
    fn it_is_aborted_if_no_prompt_followed_the_interruption_in_whatever_order_they_are_told(
        interrupts in prop::collection::vec(any::<bool>(), 6),
        order in Just(Vec::from_iter(0..12usize)).prop_shuffle(),
    ) {
        let mut scene = Scene::default();
        scene.register(1, "a", Status::Idle);
        for index in order.into_iter().map(|index| index % 6) {
            scene.line("a", Time(100 + index as u64), if interrupts[index] { Fact::Interrupted } else { Fact::Prompted });
        }
        prop_assert_eq!(stage(&scene).0, if interrupts[5] { Phase::Aborted } else { Phase::Listening });
    }
}
