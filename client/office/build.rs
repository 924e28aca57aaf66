//! Compiles the icon into a GLib resource. The crate `glib-build-tools` does the same, but it would
//! build glib a second time, for this script alone.

use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=icons");
    let folder = std::env::var("OUT_DIR").expect("Cargo sets it");
    let status = Command::new("glib-compile-resources")
        .args(["--sourcedir=icons", "--target", &format!("{folder}/icons.gresource")])
        .arg("icons/icons.gresource.xml")
        .status()
        .expect("cannot run glib-compile-resources, which comes with GLib's development package");
    assert!(status.success(), "glib-compile-resources failed");
}
