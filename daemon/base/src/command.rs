//! A short run of another program, bounded in time and in output.

use std::io;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use bullpen_dbus::in_new_session;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;

#[derive(Clone, Copy)]
pub struct Bounds {
    pub patience: Duration,
    /// The most that the program may print on each of its streams.
    pub mebibytes: u64,
}

/// Dropping it kills the program with all that the program has started, unless the program has ended.
struct Family(Child);

impl Drop for Family {
    fn drop(&mut self) {
        // The child has an id until it is reaped, so the group's id is nobody else's.
        if let Some(group) = self.0.id().and_then(|id| Pid::from_raw(id as i32)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
    }
}

/// The caller chooses where standard error goes, and gets it if that is a pipe. The program has no
/// terminal, so neither it nor an ssh that it starts can ask the user anything.
pub async fn run(command: Command, input: &[u8], bounds: Bounds) -> io::Result<Output> {
    let mut command = tokio::process::Command::from(command);
    in_new_session(&mut command).stdin(Stdio::piped()).stdout(Stdio::piped());
    // Starting a program takes as long as entering its folder does.
    let starting = tokio::task::spawn_blocking(move || command.spawn().map(Family));
    let running = async {
        let mut family = starting.await??;
        let stdin = family.0.stdin.take();
        let writing = async {
            if let Some(mut stdin) = stdin {
                // A program that exits without reading has its reasons in its output.
                let _ = stdin.write_all(input).await;
            }
            Ok(())
        };
        let reading_output = read(family.0.stdout.take(), bounds.mebibytes);
        let reading_errors = read(family.0.stderr.take(), bounds.mebibytes);
        let ((), stdout, stderr) = tokio::try_join!(writing, reading_output, reading_errors)?;
        Ok(Output { status: family.0.wait().await?, stdout, stderr })
    };
    match tokio::time::timeout(bounds.patience, running).await {
        Ok(outcome) => outcome,
        Err(_) => {
            let seconds = bounds.patience.as_secs_f64();
            Err(io::Error::other(format!("it was ended after its time-out of {seconds} s")))
        }
    }
}

async fn read(pipe: Option<impl AsyncRead + Unpin>, mebibytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let most = mebibytes << 20;
    if let Some(pipe) = pipe
        && pipe.take(most + 1).read_to_end(&mut bytes).await? as u64 > most
    {
        return Err(io::Error::other(format!("it printed more than the limit of {mebibytes} MiB")));
    }
    Ok(bytes)
}
