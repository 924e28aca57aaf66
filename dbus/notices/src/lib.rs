//! Desktop notifications for the sessions of one daemon. A daemon shows those of its own machine, and
//! the window those of the machines that it reaches over ssh.

mod desktop;
mod notice;
mod notifier;

use std::sync::Arc;
use std::time::Duration;

use bullpen_dbus::{Object, Session, Snapshot, Switches};
use zbus::zvariant::OwnedObjectPath;

pub use self::desktop::server_name;
pub use self::notice::Notice;
pub use self::notifier::run;

/// A session whose id starts with this is only a request in the inbox.
pub const STAND_IN: &str = "inbox:";

pub enum Input {
    Everything(Box<Snapshot>),
    Object(Arc<Object>),
    Gone(OwnedObjectPath),
    /// The user looks at something else.
    Attention,
}

/// A notification that is on screen. Its id means something only to the server that gave it out.
pub struct Shown {
    pub session: String,
    pub since_usec: u64,
    /// Empty for one that the user has dismissed.
    pub server: String,
    pub id: u32,
}

/// The sessions that are notified of, and what can be done about them.
#[expect(async_fn_in_trait, reason = "each caller knows the type, and so whether its futures are Send")]
pub trait Source {
    /// Safe to cancel. With `None` every notification is withdrawn, and [`run`] returns.
    async fn next(&mut self) -> Option<Input>;
    fn session(&self, id: &str) -> Option<Session>;
    fn is_looked_at(&self, session: &str) -> bool;
    fn long_turn(&self) -> Duration;
    async fn switches(&self) -> Option<Switches>;
    async fn answer(&self, request: &str, allows: bool);
    /// The token lets the window take the focus.
    fn open(&self, session: &str, token: Option<&str>);
    /// For whoever takes over after a crash.
    async fn remember(&self, shown: Vec<Shown>);
    fn warn(&self, trouble: &str);
}
