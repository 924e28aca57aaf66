//! A program of its own, so that it maps none of the daemon. It is in this package so that it is
//! built and installed with the daemon.

fn main() -> std::process::ExitCode {
    bullpen_keeper::run(std::env::args_os().skip(1))
}
