use std::time::{Duration, Instant};

use super::*;

const ENTER: &str = "";

/// Plays what a program prints, and when, and returns when its screen is first taken to have settled.
fn settles(script: &[(u64, &str)]) -> u128 {
    let (start, mut screen) = (Instant::now(), blank(20, 4));
    let mut pulse = Pulse::new(start, true);
    for (millis, output) in script {
        let now = start + Duration::from_millis(*millis);
        if *output == ENTER {
            pulse.note_input(now, true);
        } else if pulse.settles_at().is_none_or(|settled| settled > now) {
            let has_text = feed(&mut screen, output).has_text;
            pulse.note_output(now, &screen, has_text);
        }
    }
    (pulse.settles_at().unwrap() - start).as_millis()
}

#[test]
fn a_prompt_settles_soon_even_if_it_is_drawn_again_and_again() {
    assert_eq!(settles(&[(10, ">>> "), (200, "\r>>> "), (250, "\x1b[?25l")]), 260);
    assert_eq!(settles(&[(10, "... ")]), 260);
}

#[test]
fn a_slow_start_and_a_slow_answer_are_waited_for() {
    assert_eq!(settles(&[(10, "\x1b[?1049h\x1b[2;2H"), (4000, "ready")]), 4250);
    assert_eq!(settles(&[(10, "$ make"), (20, ENTER), (21, "\r\n"), (3000, "done\r\n$ ")]), 3250);
    assert_eq!(settles(&[]), 5000);
}

#[test]
fn a_spinner_or_a_steady_beat_is_work_going_on() {
    assert_eq!(settles(&[(0, "Wait |"), (1000, "\x08/"), (2000, "\r\n$ ")]), 3500);
    assert_eq!(settles(&[(0, "⠋ Busy"), (900, "\r\x1b[K$ ")]), 1150);
    assert_eq!(settles(&[(0, "1\r\n"), (700, "2\r\n"), (1400, "3\r\n"), (2300, "4\r\n")]), 3350);
    let flood: Vec<_> = (0..100).map(|beat| (beat * 10, "y\r\n")).collect();
    assert_eq!(settles(&flood), 990 + 750);
}

#[test]
fn a_program_that_says_that_it_works_has_not_settled() {
    let report = |state| format!("> \x1b]7501;state={state}\x07");
    assert_eq!(settles(&[(0, &report("working")), (60_000, &report("done"))]), 60_250);
}
