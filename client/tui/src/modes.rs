//! The terminal's modes: taken for the full screen, and put back at any end but SIGKILL.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, raise, sigaction};
use rustix::stdio::{stdin, stdout};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};

/// It saves the title, and turns on the alternate screen, bracketed paste and the mouse's buttons. Crossterm would
/// ask for every motion of the mouse too, and each would wake the program.
const ENTER: &str = "\x1b[22;0t\x1b[?1049h\x1b[?2004h\x1b[?1000h\x1b[?1006h";
const LEAVE: &str = "\x1b[m\x1b[?1006l\x1b[?1000l\x1b[?2004l\x1b[?1049l\x1b[?25h\x1b[23;0t";
/// The signals with which a program crashes.
const CRASHES: [Signal; 5] =
    [Signal::SIGABRT, Signal::SIGSEGV, Signal::SIGBUS, Signal::SIGILL, Signal::SIGFPE];

static FOUND: OnceLock<Termios> = OnceLock::new();
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub fn take() -> io::Result<()> {
    let present = tcgetattr(stdin())?;
    let mut raw = FOUND.get_or_init(|| present).clone();
    raw.make_raw();
    IS_TAKEN.store(true, SeqCst);
    tcsetattr(stdin(), OptionalActions::Now, &raw)?;
    rustix::io::write(stdout(), ENTER.as_bytes())?;
    Ok(())
}

/// It takes no lock and allocates nothing, so a signal handler may call it. A terminal that has hung up takes none of
/// this, and needs none.
pub fn put_back() {
    if let Some(found) = FOUND.get().filter(|_| IS_TAKEN.swap(false, SeqCst)) {
        let _ = rustix::io::write(stdout(), LEAVE.as_bytes());
        let _ = tcsetattr(stdin(), OptionalActions::Now, found);
    }
}

extern "C" fn die_of(number: nix::libc::c_int) {
    put_back();
    let _ = Signal::try_from(number).and_then(raise);
}

pub fn put_back_at_a_crash() -> io::Result<()> {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        put_back();
        report(panic);
        // A task's panic would otherwise leave the rest to run on, with no screen.
        std::process::exit(101);
    }));
    let action = SigAction::new(
        SigHandler::Handler(die_of),
        SaFlags::SA_RESETHAND | SaFlags::SA_ONSTACK,
        SigSet::empty(),
    );
    for signal in CRASHES {
        // SAFETY: The handler calls only `write`, `tcsetattr` and `raise`, which are async-signal-safe.
        unsafe { sigaction(signal, &action) }?;
    }
    Ok(())
}
