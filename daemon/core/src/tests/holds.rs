//! Prompts that can be answered from outside.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

impl Scene {
    fn hold(&mut self, ticket: &str, by: Option<&str>, asked: Time, again: bool) {
        let hold = Hold { ticket: ticket.into(), call: bash(ticket), by: by.map(run_id), asked, again };
        self.tracker.hold(&id("a"), hold);
        self.collect();
    }

    fn is_held(&self, ticket: &str) -> bool {
        self.tracker.is_held(&id("a"), ticket)
    }
}

#[test]
fn a_background_subagents_request_is_a_wait_for_as_long_as_it_is_held() {
    let mut scene = Scene::default();
    scene.register(1, "a", Status::Busy);
    let asked = scene.tick();
    scene.hold("x", Some("r"), asked, false);
    assert_eq!((scene.doing("a"), scene.view("a").since), ((State::Waiting, "Bash: x"), asked));
    scene.tracker.let_go(&id("a"), "x", false);
    scene.collect();
    assert_eq!(scene.view("a").state, State::Thinking);
    scene.register(1, "a", PROMPT);
    assert_eq!((scene.doing("a"), scene.is_held("x")), ((State::Waiting, "Bash: x"), false));
}

#[test]
fn after_a_restart_only_the_prompt_that_is_on_screen_comes_back() {
    let mut scene = Scene { now: 10_000, ..Scene::default() };
    scene.register(1, "a", PROMPT);
    scene.processes.values_mut().for_each(|process| process.started = Time(0));
    let mut scene = Scene { processes: scene.processes, now: 20_000, ..Scene::default() };
    scene.sync();
    scene.hold("earlier", None, Time(5_000), true);
    scene.hold("shown", None, Time(9_900), true);
    assert_eq!((scene.is_held("earlier"), scene.is_held("shown")), (false, true));
}

proptest! {
    #![proptest_config(seeded())]

    /// However late the hook is heard.
    #[test]
    fn a_prompt_is_held_until_the_registry_next_stops_waiting(
        statuses in prop::collection::vec(select(vec![Status::Idle, Status::Busy, PROMPT]), 0..5),
        heard_after in 0..5usize,
        by in select(vec![None, Some("r")]),
    ) {
        let mut scene = Scene::default();
        scene.register(1, "a", Status::Busy);
        let asked = scene.tick();
        let (before, after) = statuses.split_at(heard_after.min(statuses.len()));
        before.iter().for_each(|status| scene.register(1, "a", *status));
        scene.hold("x", by, asked, false);
        after.iter().for_each(|status| scene.register(1, "a", *status));
        prop_assert_eq!(scene.is_held("x"), statuses.iter().all(|status| *status == PROMPT));
    }
}
