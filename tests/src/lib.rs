//! The harness for the whole-system tests.
//!
//! A [`World`] is a throwaway user: an empty environment, a temporary HOME, a private session bus
//! and ports of its own. Everything in it is real except the model, which is scripted. A program
//! that is missing fails the test and says so; nothing is skipped.

mod accessibility;
mod claude;
mod desktop;
mod history;
mod interfaces;
mod json;
mod machine;
mod mcp;
mod model;
mod other_models;
mod other_programs;
mod programs;
mod tty;
mod world;

use std::thread::sleep;
use std::time::{Duration, Instant};

pub use accessibility::Area;
pub use claude::Claude;
pub use desktop::{Desktop, Notification, Picture};
pub use history::write_history;
pub use interfaces::{Interface, Member, interfaces};
pub use json::{assert_fits, column, fits, id_of};
pub use machine::Machine;
pub use mcp::Mcp;
pub use model::Model;
pub use other_models::Tokens;
pub use other_programs::{Other, agents_package};
pub use programs::{ccusage, checkout, claude_code, example, glab, node, ntfy, oldest_claude_code, openspec};
pub use tty::Tty;
pub use world::{Recording, World};

/// Generous, since the tests share a busy machine. It is reached only when a test fails.
const DEADLINE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(25);
const SLOWEST_POLL: Duration = Duration::from_millis(250);

/// Waits until `look` succeeds. At the deadline, fails with what it last saw.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Result<T, String>) -> T {
    let began = Instant::now();
    loop {
        match look() {
            Ok(found) => return found,
            Err(seen) if began.elapsed() > DEADLINE => {
                panic!("gave up waiting for {what}; last saw:\n{seen}")
            }
            // Less often as time goes on, since looking takes the processor from what is awaited.
            Err(_) => sleep((began.elapsed() / 8).clamp(POLL, SLOWEST_POLL)),
        }
    }
}

/// Waits until what `look` returns is `accepted`.
#[track_caller]
pub fn until<T: std::fmt::Debug>(
    what: &str,
    mut look: impl FnMut() -> T,
    accepted: impl Fn(&T) -> bool,
) -> T {
    eventually(what, || {
        let seen = look();
        if accepted(&seen) { Ok(seen) } else { Err(format!("{seen:#?}")) }
    })
}

pub fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}
