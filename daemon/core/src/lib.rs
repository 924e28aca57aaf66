//! The rules that turn observations into what each session is doing.
//!
//! There is no I/O here, and time is passed in. The sources are late, repeat each other and may
//! be missing, so each has one job:
//!
//! - The registry says which sessions live, and whether each is busy, waiting or idle.
//! - Hooks and transcripts say with what: the tool call, the question, the error.
//! - Only for a session that the registry does not list do hooks decide the state too.

mod allowance;
mod attention;
mod dialogue;
mod evidence;
pub mod hive;
mod lifecycle;
mod objective;
mod observation;
mod persona;
mod roster;
mod runs;
mod session;
pub mod specialist;
mod team;
mod text;
mod title;
mod tracker;
mod turn;
mod view;

pub use allowance::{Budget, Meter};
pub use attention::{Attention, AttentionQueue, Entry, Identity, Need};
pub use dialogue::{Ending, Exchange, Origin, Remark};
pub use evidence::{Observation, Source};
pub use lifecycle::{Goal, GoalState, Phase, Purpose, RETRYING_STEP, Retry, Stage};
pub use objective::{Focus, Objective, Refusal, Shift, Work};
pub use observation::*;
pub use roster::{Owner, Reach, Roster};
pub use text::{choices, excerpt, one_line};
pub use title::TitleSource;
pub use tracker::{Changes, MAX_LIVE_SESSIONS, SessionTracker};
pub use view::{RunView, State, View, Wait};

#[cfg(test)]
mod tests;
