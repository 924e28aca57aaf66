//! Work on other threads.

use std::any::Any;

use bullpen_dbus::Error;
use tokio::task::JoinHandle;

type Boxed = Box<dyn Any + Send>;

/// Runs what may block away from the async thread.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    let outcome = spawn_boxed(Box::new(|| Box::new(work()))).await.map_err(failed)?;
    Ok(*outcome.downcast().expect("the work returns a T"))
}

/// Tokio's task is compiled anew for each type of closure, and the daemon has over a hundred of those.
fn spawn_boxed(work: Box<dyn FnOnce() -> Boxed + Send>) -> JoinHandle<Boxed> {
    tokio::task::spawn_blocking(work)
}

pub fn failed(error: impl std::fmt::Display) -> Error {
    Error::Failed(error.to_string())
}

/// glibc keeps what a thread has freed, which after a long backlog is most of the daemon's memory.
pub fn return_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        unsafe extern "C" {
            safe fn malloc_trim(keep: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}

/// With more threads than heaps, glibc gives each new thread the next heap in turn, and each then keeps megabytes. Its own
/// limit is 16 heaps on two cores, which is about the daemon's number of threads.
pub fn allow_a_heap_for_each_thread() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const M_ARENA_MAX: std::ffi::c_int = -8;
        unsafe extern "C" {
            safe fn mallopt(option: std::ffi::c_int, value: std::ffi::c_int) -> std::ffi::c_int;
        }
        mallopt(M_ARENA_MAX, 32);
    }
}
