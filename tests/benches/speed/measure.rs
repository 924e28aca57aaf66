//! Timing, and reading what a process holds.

use std::fmt::Display;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::table::{Figure, millis};

/// Milliseconds.
#[derive(Default)]
pub struct Times(Vec<f64>);

impl Times {
    pub fn add_since(&mut self, began: Instant) {
        self.add(began.elapsed());
    }

    pub fn add(&mut self, time: Duration) {
        let time = time.as_secs_f64() * 1e3;
        self.0.insert(self.0.partition_point(|other| *other < time), time);
    }

    /// Runs a program that must succeed, and returns what it printed.
    pub fn run(&mut self, command: &mut Command) -> Vec<u8> {
        let began = Instant::now();
        let output = command.stderr(Stdio::inherit()).output().unwrap();
        self.add_since(began);
        assert!(output.status.success(), "{command:?} failed");
        output.stdout
    }

    pub fn percentile(&self, percent: usize) -> Figure {
        millis(self.0[(self.0.len() * percent).div_ceil(100) - 1])
    }

    pub fn median(&self) -> Figure {
        self.percentile(50)
    }
}

/// The most that a running process has had resident so far.
pub fn peak_megabytes(pid: impl Display) -> Option<f64> {
    megabytes(pid, "VmHWM:")
}

pub fn resident_megabytes(pid: impl Display) -> f64 {
    megabytes(pid, "VmRSS:").unwrap()
}

fn megabytes(pid: impl Display, key: &str) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let figure = status.lines().find_map(|line| line.strip_prefix(key))?;
    Some(figure.trim().strip_suffix(" kB")?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

/// Runs a program to its end, and returns its last peak that could be read.
pub fn peak_of(command: &mut Command) -> f64 {
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    let readings = std::iter::from_fn(|| {
        std::thread::sleep(Duration::from_micros(200));
        peak_megabytes(child.id())
    });
    let peak = readings.last().unwrap_or_default();
    assert!(child.wait().unwrap().success());
    peak
}

pub fn private_megabytes(pid: impl Display) -> f64 {
    let memory = std::fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap();
    let private = memory.lines().filter(|line| line.starts_with("Private_"));
    private.map(|line| line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6).sum()
}

/// How often any thread of a process has left the processor.
pub fn switches(pid: impl Display) -> u64 {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let statuses: String =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("status")).ok()).collect();
    statuses.lines().filter_map(|line| line.split_once("ctxt_switches:")?.1.trim().parse::<u64>().ok()).sum()
}
