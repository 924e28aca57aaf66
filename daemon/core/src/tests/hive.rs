use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Time;
use crate::hive::*;

const CREATOR: MemberId = 2;

fn act() -> impl Strategy<Value = Act> {
    let step =
        (prop::collection::btree_set(2..5i64, 0..3), any::<bool>(), prop::option::weighted(0.2, 0..3usize));
    let step = step.prop_map(|(assignees, is_any, back_to)| Step {
        done_by: assignees.clone(),
        assignees,
        completion: if is_any { Completion::Any } else { Completion::All },
        back_to,
        ..Step::default()
    });
    let number = || prop::option::of(0..4usize);
    prop_oneof![
        2 => (2..5i64).prop_map(Act::Assign),
        4 => Just(Act::Claim),
        12 => prop::collection::vec(step, 0..4).prop_map(Act::Propose),
        12 => prop::option::of(0..3u32).prop_map(|revision| Act::Approve { revision }),
        60 => (0..4usize).prop_map(|step| Act::Complete { step }),
        10 => (number(), number()).prop_map(|(step, back_to)| Act::Reject { step, back_to }),
        2 => "[ab]".prop_map(Act::Edit),
        1 => Just(Act::Cancel),
    ]
}

fn is_satisfied(step: &Step) -> bool {
    match step.completion {
        Completion::All => step.done_by == step.assignees,
        Completion::Any => step.done_by.len() == 1,
    }
}

/// What the task asks for, done by whom it names.
fn obey(task: &Task) -> Task {
    let act = match task.state {
        TaskState::Created => Act::Claim,
        TaskState::Proposing if task.awaits_approval() => Act::Approve { revision: Some(task.revision) },
        TaskState::Proposing => Act::Propose(vec![Step::default()]),
        _ => Act::Complete { step: task.step },
    };
    task.after(task.waits_for().first().copied().unwrap_or(3), act, &|id| id.to_string()).unwrap().0
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_acts_keep_a_task_lawful_and_able_to_finish(acts in prop::collection::vec((1..5i64, act()), 0..300)) {
        use TaskState::*;
        let mut task = Task { creator: CREATOR, ..Task::default() };
        for (by, act) in acts {
            let Ok((next, happenings)) = task.after(by, act.clone(), &|id| id.to_string()) else { continue };
            let is_lawful = match (task.state, next.state, &act) {
                (Created, Proposing, Act::Claim) => next.assignee == Some(by),
                (Created | Proposing, Proposing, Act::Assign(_)) => by <= CREATOR && next.steps.is_empty(),
                (Proposing, Proposing, Act::Propose(_)) => task.assignee == Some(by),
                (Proposing, Proposing, Act::Reject { .. }) => by <= CREATOR && next.steps.is_empty(),
                (Proposing, InProgress, Act::Approve { revision }) => {
                    by == CREATOR && next.step == 1 && revision.is_none_or(|read| read == task.revision)
                }
                (InProgress, InProgress | Completed, Act::Complete { step }) => {
                    *step == task.step && task.waits_for().contains(&by) && next.step - task.step <= 1
                }
                (InProgress, InProgress, Act::Reject { .. }) => {
                    next.step <= task.step && next.present_step().unwrap().done_by.is_empty()
                }
                (Created | Proposing | InProgress, _, Act::Edit(input)) => {
                    by <= CREATOR && next == Task { input: input.clone(), ..task.clone() }
                }
                (Created | Proposing | InProgress, Canceled, Act::Cancel) => by <= CREATOR,
                _ => false,
            };
            prop_assert!(is_lawful, "{by} {act:?}: {task:?} became {next:?}");
            for (number, step) in (1..).zip(&next.steps) {
                prop_assert!(!step.assignees.is_empty() && step.done_by.is_subset(&step.assignees));
                prop_assert_eq!(is_satisfied(step), number < next.step);
                prop_assert!(number <= next.step || step.done_by.is_empty());
            }
            prop_assert_eq!(next.state == Completed, next.step > next.steps.len());
            for awaited in &next.waits_for() - &task.waits_for() {
                prop_assert!(happenings.iter().any(|happening| happening.tell.contains(&awaited)));
            }
            task = next;
        }
        let ended = std::iter::successors(Some(task), |task| (!task.state.is_finished()).then(|| obey(task)));
        prop_assert!(ended.take(20).last().unwrap().state.is_finished());
    }

    #[test]
    fn a_path_clashes_with_all_below_it_and_not_with_a_longer_name(path in "(/[a-c]{1,2}){1,3}", rest in "[a-c]{1,2}") {
        for below in [path.clone(), format!("{path}/"), format!("{path}/{rest}"), format!("{path}/*.rs"), format!("/x/..{path}")] {
            prop_assert!(overlap(&path, &below) && overlap(&below, &path), "{below}");
        }
        let longer = path.clone() + &rest;
        prop_assert!(!overlap(&path, &longer));
    }
}

#[test]
fn only_quick_turns_pause_a_room_and_only_the_user_ends_that() {
    let after = |speakers: &[MemberId], millis: u64, count: usize| {
        let mut pace = Pace::default();
        (0..).zip(speakers.iter().cycle().take(count)).for_each(|(at, by)| pace.note(*by, Time(at * millis)));
        pace
    };
    assert!(!after(&[2, 3], 1000, 29).is_paused() && after(&[2, 3], 1000, 30).is_paused());
    assert!(
        [after(&[2], 1, 999), after(&[2, 3], 63_000, 999), after(&[2, 3, USER], 1, 999)]
            .iter()
            .all(|pace| !pace.is_paused())
    );
    let mut paused = after(&[2, 3, 4], 1, 30);
    paused.note(2, Time(u64::MAX));
    assert!(paused.is_paused());
    paused.note(USER, Time(u64::MAX));
    assert!(!paused.is_paused());
}
