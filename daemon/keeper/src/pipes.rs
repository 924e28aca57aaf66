//! A child on pipes. Each thing that the keeper waits for has a thread, so none holds up another.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{sleep, spawn};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::keep::{self, is_reaped};
use crate::{Exit, Folder, RING_FOR_INPUT, RING_TO_END, family};

/// How long the child may take to end by itself.
const GRACE: Duration = Duration::from_secs(3);

pub fn keep(folder: &Folder, command: &mut Command) -> io::Result<Exit> {
    let spool = File::options().create(true).append(true).open(folder.output())?;
    let mut child =
        keep::start(folder, command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()))?;
    let pid = Pid::from_child(&child);

    let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let ((ring, rung), (copying, copied)) = (mpsc::sync_channel(1), mpsc::channel::<()>());
    let input_files = folder.clone();
    spawn(move || feed(&input_files, input, &rung));
    spawn(move || listen(pid, &ring));
    spawn(move || {
        let _copying = copying;
        copy(output, spool);
    });

    let exit = keep::wait_for(pid)?;
    if folder.family_mark().exists() {
        family::end_all(pid, family::Servers::Spare);
    } else {
        family::end_group(pid);
    }
    // Whoever was spared may still hold the pipe.
    let _ = copied.recv_timeout(GRACE);
    Ok(exit)
}

fn listen(child: Pid, ring: &SyncSender<()>) {
    let signal = |signal| is_reaped() || kill_process(child, signal).is_ok();
    for byte in io::stdin().lock().bytes().map_while(Result::ok) {
        match byte {
            RING_FOR_INPUT => _ = ring.try_send(()),
            RING_TO_END => {
                signal(Signal::TERM);
                sleep(GRACE);
                signal(Signal::KILL);
            }
            _ => {}
        }
    }
}

fn feed(folder: &Folder, mut child: ChildStdin, rung: &Receiver<()>) -> io::Result<()> {
    while rung.recv().is_ok() {
        // A listing that is made while input files arrive may have a later one without an earlier one.
        let next =
            || folder.input_files().map(|all| all.into_iter().find(|input_file| !input_file.passed_on));
        while let Some(input_file) = next()?.map(|_| next()).transpose()?.flatten() {
            let mut file = File::options().read(true).write(true).open(input_file.path)?;
            // Not `io::copy`, whose splice would leave the pipe pointing at pages that are emptied next.
            let mut reader = BufReader::new(&mut file);
            while let chunk @ [_, ..] = reader.fill_buf()? {
                let length = child.write(chunk)?;
                reader.consume(length);
            }
            file.set_len(0)?;
        }
    }
    Ok(())
}

fn copy(mut child: ChildStdout, mut spool: File) {
    let mut buffer = [0; 16 << 10];
    while let Ok(length @ 1..) = child.read(&mut buffer) {
        keep::spool(&mut spool, &buffer[..length]);
    }
}
