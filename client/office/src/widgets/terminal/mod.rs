//! The daemon's terminals, drawn by VTE. It has no PTY here: it is fed what the daemon reads.

mod dialog;
mod fit;
mod keyboard;
mod links;
mod pane;
mod screen;
mod wall;

pub use self::dialog::present as present_new_terminal;
pub use self::pane::Pane;
pub use self::wall::Wall;
