//! Keeps a key that was meant for one request from answering the next.
//!
//! A terminal does not say when a key is released, and over ssh a key may arrive late. So an answer counts only once
//! its request has been on the screen for a moment, and only after a pause since the last answer.

use std::time::{Duration, Instant};

use bullpen_model::request::ARMING;

/// Longer than any usual delay before a key that is held down repeats.
const PAUSE: Duration = Duration::from_millis(700);

#[derive(Default)]
pub struct Guard {
    /// The request in sight, and when it came into sight.
    shown: Option<(String, Instant)>,
    pressed: Option<Instant>,
}

impl Guard {
    /// Each frame says which request it shows.
    pub fn show(&mut self, request: Option<&str>, now: Instant) {
        if self.shown.as_ref().map(|(id, _)| id.as_str()) != request {
            self.shown = request.map(|id| (id.to_owned(), now));
        }
    }

    /// For a key that does anything else than to move about. The user may believe that they type into a field.
    pub fn note_key(&mut self, now: Instant) {
        self.pressed = Some(now);
    }

    /// A key that is refused starts the pause again, so one that is held down never gets through.
    pub fn admits(&mut self, request: &str, now: Instant) -> bool {
        let has_paused = self.pressed.replace(now).is_none_or(|last| now - last >= PAUSE);
        has_paused && self.shown.as_ref().is_some_and(|(id, since)| id == request && now - *since >= ARMING)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_is_held_down_answers_one_request_however_it_repeats_and_however_soon_the_next_comes() {
        for seed in 0..1000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut guard, began) = (Guard::default(), Instant::now());
            let at = |millis: u64| began + Duration::from_millis(millis);
            guard.show(Some("first"), at(0));
            assert!(guard.admits("first", at(1000)));
            let (next, mut press) = (1000 + random.u64(..2000), 1000 + random.u64(150..=660));
            let interval = random.u64(15..=200);
            while press < 5000 {
                guard.show((press >= next).then_some("second"), at(next.min(press)));
                assert!(!guard.admits("second", at(press)), "seed {seed}");
                press += interval;
            }
            assert!(guard.admits("second", at(6000)), "seed {seed}");
        }
    }

    #[test]
    fn a_request_that_is_new_or_not_on_the_screen_is_not_answered() {
        let (mut guard, began) = (Guard::default(), Instant::now());
        guard.show(Some("first"), began);
        assert!(!guard.admits("first", began + ARMING / 2));
        assert!(!guard.admits("second", began + 10 * ARMING));
        assert!(guard.admits("first", began + 20 * ARMING));
    }
}
