use Outcome::*;
use proptest::prelude::*;

use super::*;

fn assigned(run: &str, specialist: &str, parent: Option<&str>) -> Fact {
    let assignment =
        Assignment { specialist: specialist.into(), parent: parent.map(run_id), ..Assignment::default() };
    Fact::Run(run_id(run), RunFact::Assigned(assignment))
}

fn worked(run: &str) -> Fact {
    Fact::Run(run_id(run), RunFact::Worked)
}

fn ended(run: &str, outcome: Outcome) -> Fact {
    Fact::Run(run_id(run), RunFact::Ended(outcome))
}

fn calls(run: &str, command: &str) -> Fact {
    Fact::Run(run_id(run), RunFact::CallOpened { id: command.into(), call: bash(command) })
}

impl Scene {
    fn start_run(&mut self, session: &str, run: &str, specialist: &str, parent: Option<&str>) {
        self.hook(session, assigned(run, specialist, parent));
        self.hook(session, worked(run));
    }

    fn run(&self, run: &str) -> (State, Option<Outcome>) {
        let view = &self.runs[&run_id(run)];
        (view.state, view.outcome.map(|(_, outcome)| outcome))
    }
}

fn busy() -> Scene {
    let mut scene = Scene::default();
    scene.register(1, "a", Status::Busy);
    scene
}

#[test]
fn parallel_calls_are_numbered_across_sessions_and_keep_their_numbers() {
    let mut scene = busy();
    scene.register(2, "b", Status::Busy);
    for (session, run, specialist) in [("a", "x", "Explore"), ("b", "y", "Explore"), ("a", "p", "Plan")] {
        scene.start_run(session, run, specialist, None);
    }
    scene.hook("a", ended("x", Completed));
    scene.hook("b", calls("y", "ls"));
    scene.start_run("a", "z", "Explore", None);
    assert_eq!(["x", "y", "z", "p"].map(|run| scene.runs[&run_id(run)].number), [1, 2, 1, 1]);
}

#[test]
fn a_run_is_under_way_until_it_has_heard_from_its_helper_and_stopped_again() {
    let mut scene = busy();
    scene.start_run("a", "outer", "claude", None);
    scene.start_run("a", "inner", "Explore", Some("outer"));
    for (fact, state) in [
        (ended("outer", Completed), State::Working),
        (ended("inner", Failed), State::Working),
        (worked("outer"), State::Thinking),
        (ended("outer", Completed), State::Ended),
    ] {
        scene.hook("a", fact);
        assert_eq!(scene.run("outer").0, state);
    }
}

#[test]
fn a_run_that_never_says_so_ends_when_its_session_rests_or_dies() {
    let mut scene = busy();
    scene.start_run("a", "x", "Explore", None);
    scene.register(1, "a", Status::Idle);
    scene.register(1, "a", Status::Busy);
    scene.start_run("a", "y", "Explore", None);
    assert_eq!([scene.run("x"), scene.run("y")], [(State::Ended, Some(Killed)), (State::Thinking, None)]);
    scene.exit(1);
    assert_eq!(scene.run("y"), (State::Ended, Some(Killed)));
}

#[test]
fn only_the_run_that_asks_waits() {
    let mut scene = busy();
    for run in ["x", "y"] {
        scene.hook("a", calls(run, run));
    }
    scene.hook("a", Fact::Asked { call: bash("x"), by: RunId::new("x") });
    scene.register(1, "a", PROMPT);
    assert_eq!([scene.run("x").0, scene.run("y").0], [State::Waiting, State::Working]);
}

#[test]
fn the_runs_of_an_earlier_process_and_a_ring_of_parents_are_not_shown() {
    let mut scene = Scene::default();
    let before = scene.tick();
    scene.register(1, "a", Status::Busy);
    scene.line("a", before, worked("old"));
    for fact in [
        assigned("x", "", Some("y")),
        assigned("y", "", Some("x")),
        ended("x", Completed),
        ended("y", Completed),
    ] {
        scene.line("a", Time(50), fact);
    }
    assert!(scene.runs.is_empty());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn reports_late_twice_and_out_of_order_leave_the_same_runs_under_way(
        order in Just((0..28).collect::<Vec<usize>>()).prop_shuffle(),
    ) {
        let history = [
            worked("done"), calls("done", "ls"), ended("done", Completed),
            worked("killed"), ended("killed", Killed),
            worked("again"), ended("again", Completed), worked("again"), calls("again", "make"),
            worked("outer"), assigned("inner", "Plan", Some("outer")), worked("inner"), ended("outer", Completed),
            assigned("outer", "claude", None),
        ];
        let mut scene = busy();
        for index in order.into_iter().map(|index| index % history.len()) {
            scene.line("a", Time(100 + index as u64), history[index].clone());
        }
        let live = scene.runs.values().filter(|run| run.outcome.is_none());
        let live: Vec<_> = live.map(|run| (run.id.as_str(), run.activity.as_deref())).collect();
        prop_assert_eq!(
            live,
            [("again", Some("Bash: make")), ("inner", None), ("outer", Some("Agent: waiting for its helpers"))]
        );
    }
}
