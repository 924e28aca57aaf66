//! Sets the flags by which a test that cannot run here is reported as ignored, and not as passed.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(root, machine, reftable)");
    println!("cargo::rerun-if-env-changed=USER");
    let is_root = fs::metadata("/proc/self").is_ok_and(|own| own.uid() == 0);
    // Root in a container usually has its cgroups read-only.
    let has_cgroups = fs::read_to_string("/proc/mounts").is_ok_and(|mounts| mounts.contains(" cgroup2 rw"));
    if is_root {
        println!("cargo::rustc-cfg=root");
    }
    let usage = Command::new("git").args(["init", "-h"]).output();
    if usage.is_ok_and(|usage| {
        String::from_utf8_lossy(&[usage.stdout, usage.stderr].concat()).contains("ref-format")
    }) {
        println!("cargo::rustc-cfg=reftable");
    }
    if is_root && has_cgroups {
        println!("cargo::rustc-cfg=machine");
    }
}
