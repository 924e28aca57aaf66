//! Sets the flags by which a test that cannot run here is reported as ignored, and not as passed.

use std::fs;
use std::os::unix::fs::MetadataExt;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(root, machine)");
    println!("cargo::rerun-if-env-changed=USER");
    let is_root = fs::metadata("/proc/self").is_ok_and(|own| own.uid() == 0);
    // Root in a container usually has its cgroups read-only.
    let has_cgroups = fs::read_to_string("/proc/mounts").is_ok_and(|mounts| mounts.contains(" cgroup2 rw"));
    if is_root {
        println!("cargo::rustc-cfg=root");
    }
    if is_root && has_cgroups {
        println!("cargo::rustc-cfg=machine");
    }
}
