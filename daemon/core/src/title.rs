//! Which of a conversation's possible titles is shown.

/// A prompt that has no other words answers or greets, and describes no task.
#[rustfmt::skip]
const SMALL_TALK: &[&str] = &[
    "again", "ahead", "all", "and", "both", "carry", "claude", "continue", "do", "done", "fine", "go", "good", "great",
    "hello", "hey", "hi", "image", "it", "keep", "going", "lgtm", "looks", "morning", "n", "next", "no", "nope", "now",
    "ok", "okay", "on", "please", "proceed", "resume", "retry", "sounds", "sure", "thank", "thanks", "that", "there",
    "try", "y", "yeah", "yep", "yes", "you",
];

/// Ordered from the least to the most preferred. The text index stores the order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TitleSource {
    LastPrompt,
    /// A prompt or a goal that says what to do. The first one holds, since later ones only steer.
    Task,
    Summary,
    Generated,
    Chosen,
}

impl TitleSource {
    pub fn of_prompt(prompt: &str) -> Self {
        let mut words = prompt.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        let is_small_talk = |word: &str| SMALL_TALK.iter().any(|known| known.eq_ignore_ascii_case(word));
        if words.all(is_small_talk) { Self::LastPrompt } else { Self::Task }
    }

    /// Whether a title from this source takes the place of an earlier one, whose source has this rank.
    pub fn replaces(self, rank: u8) -> bool {
        self as u8 > rank || (self as u8 == rank && self != Self::Task)
    }
}
