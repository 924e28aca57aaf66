//! The log. It always goes to the file that `bullpen logs` shows, and to the journal or a terminal too.

use std::io::{self, Write};

use bullpen_base::supervisor;
use bullpen_dbus::Paths;
use rustix::fs::{Stat, fstat, stat};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt;
use tracing_subscriber::fmt::writer::OptionalWriter;
use tracing_subscriber::prelude::*;

pub struct Log {
    paths: Paths,
    /// As for a daemon that a client started.
    is_stderr: bool,
}

impl Log {
    pub fn start(paths: &Paths) -> Self {
        let identity = |file: rustix::io::Result<Stat>| file.ok().map(|file| (file.st_dev, file.st_ino));
        let is_stderr = identity(stat(paths.log())) == identity(fstat(io::stderr()));
        let own_paths = paths.clone();
        // Anew for each line, so that the file is set aside when it is full.
        let file = move || OptionalWriter::from(own_paths.open_log().ok());
        let has_journal = supervisor::present().is_some() && std::env::var_os("JOURNAL_STREAM").is_some();
        let journal = has_journal.then(tracing_journald::layer).and_then(Result::ok);
        tracing_subscriber::registry()
            // Libraries tell of each connection and request.
            .with(Targets::new().with_default(LevelFilter::ERROR).with_target("bullpen", LevelFilter::INFO))
            .with(
                (journal.is_none() && !is_stderr)
                    .then(|| fmt::layer().with_writer(io::stderr).with_target(false)),
            )
            .with(fmt::layer().with_writer(file).with_target(false))
            .with(journal)
            .init();
        Self { paths: paths.clone(), is_stderr }
    }

    /// For the error that ends the daemon, which standard error gets anyway.
    pub fn note_failure(&self, error: &anyhow::Error) {
        if !self.is_stderr
            && let Ok(mut file) = self.paths.open_log()
        {
            let _ = writeln!(file, "error: {error:#}");
        }
    }
}
