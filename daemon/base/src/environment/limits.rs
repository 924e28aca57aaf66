//! The umask and the resource limits, which a process inherits as it does its variables.

use rustix::fs::Mode;
use rustix::process::{
    Resource, Rlimit, getpriority_process, getrlimit, setpriority_process, setrlimit, umask,
};
use serde::{Deserialize, Serialize};

const USUAL_UMASK: u16 = 0o022;
/// Each with its name, and with the soft limit of a new login. `None` is as much as is allowed.
const RESOURCES: [(Resource, &str, Option<u64>); 8] = [
    (Resource::Cpu, "CPU time", None),
    (Resource::Fsize, "file size", None),
    (Resource::Data, "data size", None),
    (Resource::As, "memory", None),
    (Resource::Nproc, "processes", None),
    (Resource::Stack, "stack size", Some(8 << 20)),
    (Resource::Core, "core size", Some(0)),
    (Resource::Nofile, "open files", Some(1024)),
];
/// No system limits these by default.
const UNLIMITED: [Resource; 4] = [Resource::Cpu, Resource::Fsize, Resource::Data, Resource::As];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    umask: u16,
    /// The soft and the hard limit of each of [`RESOURCES`].
    resources: [(Option<u64>, Option<u64>); RESOURCES.len()],
}

impl Limits {
    /// Only for a process with one thread, since reading the umask changes it for an instant.
    pub(super) fn of_this_process() -> Self {
        let mask = umask(Mode::empty());
        umask(mask);
        let resources =
            RESOURCES.map(|(resource, ..)| getrlimit(resource)).map(|limit| (limit.current, limit.maximum));
        Self { umask: permission_bits(mask), resources }
    }

    /// It makes only system calls, so it may run between a fork and its exec.
    pub fn apply(&self) {
        umask(Mode::from_bits_truncate(self.umask.into()));
        for ((resource, ..), (current, maximum)) in RESOURCES.into_iter().zip(self.resources) {
            let _ = setrlimit(resource, Rlimit { current, maximum });
        }
    }
}

/// A mode has 32 bits on Linux, and 16 on macOS.
fn permission_bits(mode: Mode) -> u16 {
    (u64::from(mode.bits()) & 0o777) as u16
}

/// Gives this process the umask and the limits of a new login, as far as the system allows that.
pub(super) fn reset() {
    umask(Mode::from_bits_truncate(USUAL_UMASK.into()));
    if is_nice() {
        let _ = setpriority_process(None, 0);
    }
    for resource in UNLIMITED {
        let _ = setrlimit(resource, Rlimit { current: None, maximum: None });
    }
    for (resource, _, usual) in RESOURCES {
        let maximum = getrlimit(resource).maximum;
        let current = [usual, maximum].into_iter().flatten().min();
        let _ = setrlimit(resource, Rlimit { current, maximum });
    }
}

/// The names of the hard limits that the daemon was started under, and that only root could lift.
pub fn lowered_limits() -> Vec<&'static str> {
    let is_lowered = |resource| UNLIMITED.contains(&resource) && getrlimit(resource).maximum.is_some();
    let names = RESOURCES.into_iter().filter(|(resource, ..)| is_lowered(*resource)).map(|(_, name, _)| name);
    names.chain(is_nice().then_some("priority")).collect()
}

fn is_nice() -> bool {
    getpriority_process(None).is_ok_and(|niceness| niceness > 0)
}
