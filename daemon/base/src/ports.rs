//! A port for each linked worktree, so that the servers of several can run at once.

use std::fs;
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use bullpen_dbus::PORT_VARIABLE;
use parking_lot::Mutex;

use crate::repository::Layout;

/// The ports are below those that the system gives to outgoing connections.
const FIRST: u16 = 20_000;
const SLOTS: u16 = 1000;
/// A worktree may use the nine after its own too.
const SPACING: u16 = 10;

static CHOOSING: Mutex<()> = Mutex::new(());

/// The folder has a link for each port that is taken, to the worktree that has it.
#[derive(Clone)]
pub struct Ports(pub PathBuf);

impl Ports {
    /// Gives a command the port of the worktree that it runs in, and never that of another. It blocks.
    pub fn apply(&self, command: &mut Command) {
        let layout = command.get_current_dir().and_then(Layout::around).filter(Layout::is_linked);
        match layout.and_then(|layout| self.of(&layout.top)) {
            Some(port) => command.env(PORT_VARIABLE, port.to_string()),
            None => command.env_remove(PORT_VARIABLE),
        };
    }

    fn of(&self, top: &Path) -> Option<u16> {
        let _choosing = CHOOSING.lock();
        fs::create_dir_all(&self.0).ok()?;
        for link in fs::read_dir(&self.0).ok()?.flatten() {
            if link.path().read_link().is_ok_and(|owner| owner == top) {
                return link.file_name().to_str()?.parse().ok();
            }
        }
        let first = (xxhash_rust::xxh3::xxh3_64(top.as_os_str().as_bytes()) % u64::from(SLOTS)) as u16;
        (first..first + SLOTS).map(|slot| FIRST + slot % SLOTS * SPACING).find(|port| {
            let link = self.0.join(port.to_string());
            if !link.exists() {
                // Its worktree has gone, if it had one.
                let _ = fs::remove_file(&link);
            }
            TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok() && symlink(top, link).is_ok()
        })
    }
}
