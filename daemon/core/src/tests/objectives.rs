use proptest::prelude::*;
use proptest::sample::select;

use super::*;

fn focus(task: &str) -> Focus {
    Focus { change: "greet".into(), task: task.into(), label: String::new() }
}

fn shift() -> impl Strategy<Value = Shift> {
    let of_focus = [Shift::SetFocus, Shift::ReplaceFocus, Shift::Release];
    let of_focus = of_focus.into_iter().flat_map(|shift| ["1", "2"].map(|task| shift(focus(task))));
    let of_work = ["a", "b\nc", " \t"].map(|intent| Shift::SetWork(intent.into()));
    select(Vec::from_iter(of_focus.chain(of_work).chain([
        Shift::Validate,
        Shift::ClearWork,
        Shift::ClearFocus,
    ])))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_focus_gives_way_only_when_told_to_and_every_shift_may_be_repeated(
        shifts in prop::collection::vec(shift(), 0..12),
    ) {
        let mut objective = Objective::default();
        for shift in shifts {
            let outcome = objective.after(shift.clone());
            let is_refused = match &shift {
                Shift::SetWork(intent) => intent.trim().is_empty(),
                Shift::Validate => objective.work.is_none(),
                Shift::SetFocus(new) => objective.focus.as_ref().is_some_and(|held| held != new),
                _ => false,
            };
            prop_assert_eq!(outcome.is_err(), is_refused);
            let Ok(next) = outcome else { continue };
            prop_assert_eq!(next.after(shift.clone()), Ok(next.clone()));
            match shift {
                Shift::SetFocus(new) | Shift::ReplaceFocus(new) => {
                    prop_assert_eq!(&next, &Objective { focus: Some(new), work: None })
                }
                Shift::Release(old) if objective.focus.as_ref() != Some(&old) => prop_assert_eq!(&next, &objective),
                Shift::ClearFocus | Shift::Release(_) => prop_assert_eq!(&next, &Objective { focus: None, ..objective }),
                shift => {
                    prop_assert_eq!(&next.focus, &objective.focus);
                    let awaits_validation = next.work.as_ref().map(|work| work.awaits_validation);
                    prop_assert_eq!(awaits_validation, (shift != Shift::ClearWork).then_some(shift == Shift::Validate));
                }
            }
            objective = next;
        }
    }
}
