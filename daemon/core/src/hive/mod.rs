//! The hive's rules: a task's workflow, when talk is paused, and when two leases clash.

mod lease;
mod pace;
mod task;

pub use self::lease::overlap;
pub use self::pace::{MOST_TURNS, Pace, WINDOW_MINUTES};
pub use self::task::{Act, Completion, Happening, Kind, MOST_STEPS, Step, Task, TaskState};

pub type MemberId = i64;

/// The person whose machine this is.
pub const USER: MemberId = 1;
