//! Socket activation on macOS.

use std::ffi::{CStr, c_char, c_int};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};

use rustix::io::{FdFlags, fcntl_setfd};

/// The key under `Sockets` in the plist.
const NAME: &CStr = c"Listeners";

unsafe extern "C" {
    fn launch_activate_socket(name: *const c_char, sockets: *mut *mut c_int, count: *mut usize) -> c_int;
}

pub fn sockets() -> io::Result<Vec<RawFd>> {
    let (mut list, mut count) = (std::ptr::null_mut(), 0);
    // SAFETY: on success, launchd has allocated `count` open descriptors at `list`, which we free.
    unsafe {
        if let error @ 1.. = launch_activate_socket(NAME.as_ptr(), &raw mut list, &raw mut count) {
            return Err(io::Error::from_raw_os_error(error));
        }
        let sockets = std::slice::from_raw_parts(list, count).to_vec();
        libc::free(list.cast());
        sockets
            .iter()
            .try_for_each(|socket| fcntl_setfd(BorrowedFd::borrow_raw(*socket), FdFlags::CLOEXEC))?;
        Ok(sockets)
    }
}
