//! What the measuring examples use of this machine's memory.

use anyhow::{Context, Result};

pub fn private_megabytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"));
    Ok(kilobytes.context("no RssAnon")?.trim().parse::<f64>()? / 1e3)
}
