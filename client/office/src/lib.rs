//! The window. It is a D-Bus client like any other, and decides nothing itself.
//!
//! It is a library so that the examples can show the real office with a made-up team.

mod ansi;
mod application;
mod highlight;
mod hosts;
mod loader;
mod markdown;
mod place_variant;
mod remote_notices;
mod render;
mod settings;
mod shortcuts;
mod widgets;

use bullpen_model::{everyone, link, replies, subject, team, words};

pub use self::application::{Opening, check_gl, load_style, run};
pub use self::place_variant::PlaceVariant;
pub use self::settings::Daylight;
pub use self::subject::{Place, Subject};
pub use self::team::{Group, Person};
pub use self::widgets::OfficeView;
