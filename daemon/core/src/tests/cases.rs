use State::*;

use super::*;

fn busy() -> Scene {
    let mut scene = Scene::default();
    scene.register(1, "a", Status::Busy);
    scene
}

#[test]
fn a_prompted_command_goes_through_every_state() {
    let mut scene = busy();
    assert_eq!(scene.doing("a"), (Thinking, ""));
    scene.hook("a", opened("npm test"));
    scene.register(1, "a", PROMPT);
    scene.hook("a", asked(bash("npm test")));
    assert_eq!(scene.doing("a"), (Waiting, "Bash: npm test"));
    scene.register(1, "a", Status::Busy);
    assert_eq!(scene.doing("a"), (Working, "Bash: npm test"));
    scene.hook("a", closed("npm test"));
    assert_eq!(scene.doing("a"), (Thinking, ""));
    scene.register(1, "a", Status::Idle);
    assert_eq!(scene.doing("a"), (Idle, ""));
    scene.exit(1);
    assert_eq!(scene.doing("a"), (Ended, ""));
}

#[test]
fn a_wait_with_no_call_on_record_is_still_a_wait() {
    let mut scene = busy();
    scene.register(1, "a", PROMPT);
    assert_eq!(scene.doing("a"), (Waiting, "A permission prompt"));
}

#[test]
fn an_answered_request_does_not_explain_the_next_wait() {
    let mut scene = busy();
    scene.register(1, "a", PROMPT);
    scene.hook("a", asked(bash("first")));
    scene.register(1, "a", Status::Busy);
    scene.register(1, "a", PROMPT);
    assert_eq!(scene.doing("a"), (Waiting, "A permission prompt"));
}

#[test]
fn of_two_calls_the_one_that_has_not_begun_is_the_one_that_waits() {
    let mut scene = busy();
    scene.hook("a", Fact::CallOpened { id: "1".into(), call: bash("make"), running: true });
    scene.hook("a", opened("deploy"));
    assert_eq!(scene.doing("a"), (Working, "Bash: make"));
    scene.register(1, "a", PROMPT);
    assert_eq!(scene.doing("a"), (Waiting, "Bash: deploy"));
    scene.register(1, "a", Status::Waiting(WaitKind::Dialog));
    assert_eq!(scene.doing("a"), (Waiting, "An open dialog"));
}

#[test]
fn of_parallel_requests_none_is_named_as_the_one_on_screen() {
    for hooks in [true, false] {
        let mut scene = busy();
        scene.register(1, "a", PROMPT);
        for command in ["x", "y"] {
            scene.hook("a", opened(command));
            if hooks {
                scene.hook("a", asked(bash(command)));
            }
        }
        assert_eq!(scene.doing("a"), (Waiting, "One of 2: Bash: x · Bash: y"));
        scene.hook("a", closed("y"));
        assert_eq!(scene.doing("a"), (Waiting, "Bash: x"));
    }
}

#[test]
fn a_subagents_request_outlasts_the_turn_and_then_its_work_goes_on() {
    let mut scene = busy();
    scene.hook("a", Fact::Asked { call: bash("make"), by: RunId::new("r") });
    scene.register(1, "a", PROMPT);
    scene.hook("a", Fact::TurnEnded { background_agents: 1 });
    assert_eq!(scene.doing("a"), (Waiting, "Bash: make"));
    scene.register(1, "a", Status::Busy);
    assert_eq!(scene.doing("a"), (Working, "Agent: 1 in the background"));
}

#[test]
fn idleness_shows_only_once_it_has_lasted_or_the_session_ends() {
    let mut scene = busy();
    let process = scene.processes[&1].clone();
    let tracker = &mut scene.tracker;
    let mut states_at = |now: u64, status: Option<(Status, u64)>| {
        let process =
            status.map(|(status, since)| Process { status, status_since: Time(since), ..process.clone() });
        tracker.set_processes(process.into_iter().collect(), Time(now));
        let states: Vec<State> =
            tracker.take_changes(Time(now)).sessions.iter().map(|view| view.state).collect();
        (states, tracker.next_deadline().map(|due| due.0))
    };
    assert_eq!(states_at(1000, Some((Status::Idle, 1000))), (vec![], Some(1300)));
    assert_eq!(states_at(1020, Some((Status::Busy, 1020))), (vec![], None));
    assert_eq!(states_at(2000, Some((Status::Idle, 2000))), (vec![], Some(2300)));
    assert_eq!(states_at(2300, Some((Status::Idle, 2000))), (vec![Idle], None));
    assert_eq!(states_at(3000, Some((Status::Busy, 3000))), (vec![Thinking], None));
    assert_eq!(states_at(4000, Some((Status::Idle, 4000))), (vec![], Some(4300)));
    assert_eq!(states_at(4010, None), (vec![Idle, Ended], None));
}

#[test]
fn a_new_daemon_renames_nobody() {
    let mut scene = busy();
    for (pid, session) in [(2, "b"), (3, "c")] {
        scene.register(pid, session, Status::Idle);
    }
    let before = std::mem::take(&mut scene.views);
    scene.tracker =
        SessionTracker::remembering(before.values().map(|view| (view.id.clone(), &*view.persona)));
    scene.processes.remove(&1);
    scene.register(4, "d", Status::Idle);
    assert_eq!(["b", "c", "d"].map(|session| &*scene.view(session).name), ["api 2", "api 3", "api"]);
}

#[test]
fn questions_and_plans_say_what_they_are() {
    let mut scene = busy();
    scene.register(1, "a", Status::Waiting(WaitKind::Question));
    scene.hook("a", asked(Call::new("AskUserQuestion", "Which one?", WaitKind::Question)));
    assert_eq!(scene.doing("a"), (Waiting, "Which one?"));
    scene.register(1, "a", Status::Busy);
    scene.register(1, "a", PROMPT);
    scene.hook("a", asked(Call::new("ExitPlanMode", "", WaitKind::Plan)));
    assert_eq!(scene.view("a").wait, Some(Wait { kind: WaitKind::Plan, what: "Approval of a plan".into() }));
}

#[test]
fn a_call_cut_short_by_escape_is_not_part_of_the_next_turn() {
    let mut scene = busy();
    let made = scene.tick();
    scene.hook("a", opened("sleep 99"));
    scene.register(1, "a", Status::Idle);
    scene.register(1, "a", Status::Busy);
    scene.line("a", made, opened("sleep 99"));
    assert_eq!(scene.doing("a"), (Thinking, ""));
}

#[test]
fn a_long_silent_tool_stays_at_work() {
    let mut scene = busy();
    scene.hook("a", opened("make"));
    assert_eq!(scene.tracker.next_deadline(), None);
    scene.now += 86_400_000;
    scene.collect();
    assert_eq!(scene.doing("a"), (Working, "Bash: make"));
}

#[test]
fn an_error_shows_until_the_next_turn() {
    let mut scene = busy();
    let failure = scene.tick();
    scene.register(1, "a", Status::Idle);
    scene.line("a", failure, failed("API Error: 400"));
    assert_eq!(scene.doing("a"), (Error, "API Error: 400"));
    scene.register(1, "a", Status::Busy);
    scene.register(1, "a", Status::Idle);
    scene.line("a", failure, failed("API Error: 400"));
    assert_eq!(scene.doing("a"), (Idle, ""));
}

#[test]
fn a_resumed_conversation_leaves_its_old_call_and_error_behind() {
    let mut scene = Scene::default();
    let before = scene.tick();
    scene.register(1, "a", Status::Idle);
    scene.line("a", before, failed("old"));
    scene.line("a", before, opened("old"));
    assert_eq!(scene.doing("a"), (Idle, ""));
    scene.register(1, "a", Status::Busy);
    assert_eq!(scene.doing("a"), (Thinking, ""));
}

#[test]
fn background_agents_keep_a_finished_turn_at_work() {
    let mut scene = busy();
    scene.hook("a", Fact::TurnEnded { background_agents: 2 });
    assert_eq!(scene.doing("a"), (Working, "Agent: 2 in the background"));
    scene.hook("a", Fact::Prompted);
    assert_eq!(scene.doing("a"), (Thinking, ""));
}

#[test]
fn after_clear_the_same_process_is_the_same_person() {
    let mut scene = busy();
    scene.register(2, "b", Status::Idle);
    let persona = scene.view("b").persona.clone();
    scene.exit(1);
    scene.hook("c", Fact::SessionStarted);
    scene.register(2, "c", Status::Idle);
    assert_eq!(scene.doing("b"), (Ended, ""));
    assert_eq!((scene.view("c").name.as_str(), &scene.view("c").persona), ("api 2", &persona));
}

#[test]
fn a_conversation_open_twice_is_one_session_that_waits_if_either_does() {
    let mut scene = busy();
    scene.register(2, "a", PROMPT);
    assert_eq!((scene.view("a").state, scene.view("a").pid), (Waiting, Some(2)));
    scene.exit(2);
    assert_eq!((scene.view("a").state, scene.view("a").pid), (Thinking, Some(1)));
}

#[test]
fn a_late_hook_revives_nobody_but_a_new_start_does() {
    let mut scene = busy();
    scene.exit(1);
    scene.hook("a", ENDED);
    assert_eq!(scene.doing("a"), (Ended, ""));
    scene.hook("a", Fact::SessionStarted);
    assert_eq!(scene.doing("a"), (Idle, ""));
}

#[test]
fn a_hook_overtaken_by_the_sessions_end_leaves_no_ghost() {
    let mut scene = Scene::default();
    scene.hook("a", Fact::SessionEnded);
    scene.hook("a", ENDED);
    assert!(scene.views.is_empty());
}

#[test]
fn hooks_alone_carry_a_session_that_the_registry_lacks() {
    let mut scene = Scene::default();
    for (fact, doing) in [
        (Fact::Prompted, (Thinking, "")),
        (opened("ls"), (Working, "Bash: ls")),
        (asked(bash("ls")), (Waiting, "Bash: ls")),
        (closed("ls"), (Thinking, "")),
        (failed("overloaded"), (Error, "overloaded")),
        (Fact::Prompted, (Thinking, "")),
        (ENDED, (Idle, "")),
        (Fact::SessionEnded, (Ended, "")),
    ] {
        scene.hook("a", fact);
        assert_eq!(scene.doing("a"), doing);
    }
}

#[test]
fn a_session_with_no_process_ends_after_an_hour_of_silence() {
    let mut scene = Scene::default();
    scene.hook("a", Fact::Prompted);
    let due = scene.tracker.next_deadline().unwrap();
    assert_eq!(due.0, scene.now + 3_600_000);
    scene.tracker.take_changes(Time(due.0 - 1));
    assert!(scene.tracker.is_live(&id("a")));
    scene.tracker.take_changes(due);
    assert!(!scene.tracker.is_live(&id("a")));
    scene.now = due.0;
    scene.hook("a", Fact::Prompted);
    assert_eq!(scene.doing("a"), (State::Thinking, ""));
}

#[test]
fn a_chosen_title_outranks_later_ones() {
    let mut scene = busy();
    for (source, title, shown) in [
        (TitleSource::LastPrompt, "fix it", "fix it"),
        (TitleSource::Generated, "Fix the build", "Fix the build"),
        (TitleSource::Chosen, "Mine", "Mine"),
        (TitleSource::Generated, "Later", "Mine"),
    ] {
        scene.line("a", Time(0), Fact::Titled(source, title.into()));
        assert_eq!(scene.view("a").title.as_deref(), Some(shown));
    }
}

#[test]
fn the_session_past_the_limit_is_refused() {
    let mut tracker = SessionTracker::default();
    for n in 0..=MAX_LIVE_SESSIONS {
        let admitted = tracker.hear(hearing(&n.to_string(), Fact::Prompted), Time(1));
        assert_eq!(admitted, n < MAX_LIVE_SESSIONS);
    }
}

#[test]
fn a_proven_process_ends_its_session_and_a_refused_one_does_not() {
    let mut scene = Scene::default();
    scene.hook_claiming(Some(Claim::Proven(7)), "a", Fact::Prompted);
    assert_eq!((scene.view("a").pid, scene.tracker.next_deadline()), (Some(7), None));
    scene.hook_claiming(Some(Claim::Refused(7)), "b", Fact::Prompted);
    assert_eq!(scene.view("b").pid, None);
    scene.tracker.note_exit(7, Time(scene.now));
    scene.collect();
    assert_eq!([scene.view("a").state, scene.view("b").state], [Ended, Thinking]);
}

#[test]
fn a_clear_that_is_heard_of_first_brings_no_second_person() {
    let mut scene = busy();
    scene.hook_claiming(Some(Claim::Proven(1)), "b", Fact::SessionStarted);
    assert_eq!(scene.views.len(), 1);
    scene.register(1, "b", Status::Idle);
    assert_eq!(
        (scene.view("a").reason, &*scene.view("b").name),
        ("Its process went on to another conversation.", "api")
    );
}

#[test]
fn a_skill_lasts_for_its_turn() {
    let mut scene = busy();
    let called = scene.tick();
    scene.hook("a", Fact::Skill("greet".into()));
    assert_eq!(scene.view("a").skill.as_deref(), Some("greet"));
    scene.register(1, "a", Status::Idle);
    scene.register(1, "a", Status::Busy);
    scene.line("a", called, Fact::Skill("greet".into()));
    assert_eq!(scene.view("a").skill, None);
}

#[test]
fn the_registrys_word_is_among_the_observations_however_much_follows_it() {
    let mut scene = busy();
    for call in 0..100 {
        scene.hook("a", opened(&call.to_string()));
    }
    let observations = scene.tracker.explain(&id("a")).unwrap();
    let said = |at: usize| (observations[at].source, &*observations[at].text);
    assert_eq!(said(0), (Source::Registry, "process 1 is busy"));
    assert_eq!(said(observations.len() - 1), (Source::Hook, "call 99 made: Bash: 99"));
}

#[test]
fn a_terminals_report_names_the_dialog_and_the_error_that_no_other_source_has() {
    let mut scene = Scene::default();
    let report = |scene: &mut Scene, report| {
        let now = scene.tick();
        scene.tracker.report(&id("a"), report, now);
        scene.collect();
    };
    scene.register(1, "a", Status::Busy);
    report(&mut scene, Report::Blocked(Wait { kind: WaitKind::Permission, what: "Bash: ls".into() }));
    scene.register(1, "a", PROMPT);
    assert_eq!(scene.doing("a"), (State::Waiting, "Bash: ls"));
    scene.register(1, "a", Status::Busy);
    report(&mut scene, Report::Failed("API Error".into()));
    scene.register(1, "a", Status::Idle);
    assert_eq!(scene.doing("a"), (State::Error, "API Error"));
    scene.register(1, "a", PROMPT);
    assert_eq!(scene.doing("a"), (State::Waiting, "A permission prompt"));
}
