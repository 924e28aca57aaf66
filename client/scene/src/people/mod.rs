//! The people: how each looks, sits and moves.

mod body;
mod head;
mod look;
mod pose;
mod signs;

pub(crate) use self::body::{HEAD_RADIUS, Skeleton, person};
pub use self::look::{Accessory, Hair, Look};
pub(crate) use self::pose::Pose;
pub(crate) use self::signs::{dashed_line, desk_signs, own_signs, selection_ring};

/// A live session's state, as the office acts it out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mood {
    Working,
    Thinking,
    Waiting,
    Error,
    Idle,
}

impl Mood {
    pub const ALL: [Self; 5] = [Self::Working, Self::Thinking, Self::Waiting, Self::Error, Self::Idle];

    /// Whether it keeps moving for as long as it lasts.
    pub(crate) fn is_lively(self) -> bool {
        matches!(self, Self::Working | Self::Thinking | Self::Waiting)
    }
}
