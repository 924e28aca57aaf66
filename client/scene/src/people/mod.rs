//! The people: how each looks, sits and moves.

mod body;
mod head;
mod look;
mod pose;
mod signs;

pub(crate) use self::body::{HEAD_RADIUS, Skeleton, person};
pub use self::look::{Accessory, Hair, Look};
pub(crate) use self::pose::Pose;
pub(crate) use self::signs::{conflict_line, dashed_line, desk_signs, own_signs, selection_ring};
use crate::Color;

/// A live session's state, as the office acts it out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mood {
    Working,
    Thinking,
    Waiting,
    Error,
    /// Their turn was cut off.
    Interrupted,
    /// They have a reply that the user has not seen.
    Done,
    Idle,
}

impl Mood {
    pub const ALL: [Self; 7] = [
        Self::Working,
        Self::Thinking,
        Self::Waiting,
        Self::Error,
        Self::Idle,
        Self::Done,
        Self::Interrupted,
    ];

    /// The colour by which someone who needs the user is found.
    pub fn signal(self) -> Option<Color> {
        match self {
            Self::Waiting => Some(Color::AMBER),
            Self::Error => Some(Color::RED),
            Self::Interrupted => Some(Color::VIOLET),
            Self::Done => Some(Color::BLUE),
            Self::Working | Self::Thinking | Self::Idle => None,
        }
    }

    /// Whether it keeps moving for as long as it lasts.
    pub(crate) fn is_lively(self) -> bool {
        matches!(self, Self::Working | Self::Thinking | Self::Waiting)
    }
}
