//! The window. It is a D-Bus client like any other, and decides nothing itself.
//!
//! It is a library so that the examples can show the real office with a made-up team.

mod ansi;
mod application;
mod everyone;
mod highlight;
mod hosts;
mod link;
mod loader;
mod markdown;
mod remote_notices;
mod render;
mod replies;
mod settings;
mod shortcuts;
mod subject;
mod team;
mod widgets;
mod words;

pub use self::application::{Opening, check_gl, load_style, run};
pub use self::settings::Daylight;
pub use self::subject::{Place, Subject};
pub use self::team::{Group, Person};
pub use self::widgets::OfficeView;
