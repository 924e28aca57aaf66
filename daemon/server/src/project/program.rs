//! A provider's program, bounded in time and in output.

use std::io::{self, ErrorKind};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};

const MOST_BYTES: usize = 4 << 20;

/// Takes whatever the program has started with it, unless it has ended by itself.
struct Family(Child);

impl Drop for Family {
    fn drop(&mut self) {
        // It has an id until it is reaped, so the group's is nobody else's.
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id as i32)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

/// What it prints on standard error is dropped, since that may quote the project.
pub async fn output(mut command: Command, patience: Duration) -> io::Result<(ExitStatus, Vec<u8>)> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).process_group(0);
    // Starting it takes as long as entering its folder does.
    let starting = tokio::task::spawn_blocking(move || command.spawn().map(Family));
    let mut printed = Vec::new();
    let running = async {
        let mut family = starting.await??;
        let pipe = family.0.stdout.take().ok_or(ErrorKind::BrokenPipe)?;
        if pipe.take(MOST_BYTES as u64 + 1).read_to_end(&mut printed).await? > MOST_BYTES {
            return Err(io::Error::other("it printed more than the limit of 4 MiB"));
        }
        family.0.wait().await
    };
    let late =
        |_| io::Error::other(format!("it was ended after its time-out of {} s", patience.as_secs_f64()));
    Ok((tokio::time::timeout(patience, running).await.map_err(late)??, printed))
}
