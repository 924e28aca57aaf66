//! A terminal's screen, with no process, no window and no clock.
//!
//! A program's output is cut into whole sequences (`lexer`), each of which is shown, answered or
//! dropped (`dispatch`). Viewers get only what is shown, so none of them ever sees a query. A new
//! viewer, and a new daemon, begin with a `replay`.

mod cells;
mod dispatch;
mod keys;
mod lexer;
mod pen;
mod pulse;
mod replay;
mod screen;
mod status;
#[cfg(test)]
mod tests;
mod text;

pub use dispatch::{Effects, Reply};
pub use keys::Key;
pub use pulse::Pulse;
pub use replay::Replay;
pub use screen::{Colors, Screen, Size};
pub use status::{Activity, Status};
pub use text::{Cursor, Scroll};
