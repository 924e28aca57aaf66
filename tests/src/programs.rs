//! Where the programs under test are.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde_json::Value;

pub(crate) const INSTALL_HINT: &str = "packaging/test installs what the tests need";
/// As npm's packages spell it.
pub(crate) const ARCHITECTURE: &str = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };

/// `target/debug`, with every program in it up to date. Cargo builds only a package's own
/// programs for its tests, so without this a stale daemon could pass.
pub(crate) fn built() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| build(&[]))
}

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// One of the workspace's example programs, up to date.
pub fn example(name: &str) -> PathBuf {
    build(&["--example", name]).join("examples").join(name)
}

fn build(targets: &[&str]) -> PathBuf {
    let folder = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--quiet", "--bins"]).args(targets).current_dir(checkout());
    if folder.ends_with("release") {
        // These are the packages that `packaging/run` builds, so the benchmark measures what users get.
        cargo.args(["--release", "-pbullpend", "-pbullpen", "-pbullpen-demo", "-pbullpen-office"]);
    } else {
        // With a test among the targets, the libraries have the features that `cargo test` has built them with.
        cargo.args(["--workspace", "--test=system"]);
    }
    // Some build scripts watch these, and would run again.
    for (name, _) in std::env::vars_os() {
        if name
            .to_str()
            .is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
    }
    assert!(cargo.status().unwrap().success(), "the workspace does not build");
    folder
}

/// The pinned Claude Code, unless `BULLPEN_TEST_CLAUDE` names another.
pub fn claude_code() -> PathBuf {
    if let Some(other) = std::env::var_os("BULLPEN_TEST_CLAUDE") {
        return other.into();
    }
    native_package("@anthropic-ai/claude-code", "@anthropic-ai/claude-code").join("claude")
}

/// The oldest Claude Code that Bullpen drives.
pub fn oldest_claude_code() -> PathBuf {
    let modules = checkout().join("tests/claude-code/oldest/node_modules");
    let program = modules.join(format!("@anthropic-ai/claude-code-linux-{ARCHITECTURE}/claude"));
    assert!(program.exists(), "the oldest Claude Code is not installed; {INSTALL_HINT}");
    program
}

/// It may be outside a world's `PATH`, as under nvm.
pub fn node() -> PathBuf {
    let printed =
        Command::new("node").args(["--print", "process.execPath"]).output().expect(INSTALL_HINT).stdout;
    String::from_utf8(printed).unwrap().trim().into()
}

/// The script of the pinned OpenSpec, for [`node`].
pub fn openspec() -> PathBuf {
    let script = checkout().join("tests/claude-code/node_modules/@fission-ai/openspec/bin/openspec.js");
    assert!(script.exists(), "OpenSpec is not installed; {INSTALL_HINT}");
    script
}

/// The server and the client of the push service that the manual names.
pub fn ntfy() -> PathBuf {
    from_conda("ntfy")
}

/// GitLab's command line.
pub fn glab() -> PathBuf {
    from_conda("glab")
}

fn from_conda(name: &str) -> PathBuf {
    let program = checkout().join(format!("target/{name}/bin/{name}"));
    assert!(program.exists(), "{name} is not installed; {INSTALL_HINT}");
    program
}

/// The usage reporter that our totals are compared with.
pub fn ccusage() -> PathBuf {
    let program = native_package("ccusage", "@ccusage/ccusage").join("bin/ccusage");
    // It is published without the permission, which its wrapper for Node would add.
    fs::set_permissions(&program, Permissions::from_mode(0o755)).unwrap();
    program
}

/// The folder with the native program of a pinned npm package.
fn native_package(pinned_name: &str, native_stem: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("claude-code");
    let manifest =
        |folder: &Path| serde_json::from_slice::<Value>(&fs::read(folder.join("package.json")).ok()?).ok();
    let pinned = manifest(&folder).unwrap()["dependencies"][pinned_name].clone();
    let package = folder.join(format!("node_modules/{native_stem}-linux-{ARCHITECTURE}"));
    let installed = manifest(&package).map(|manifest| manifest["version"].clone());
    assert_eq!(installed, Some(pinned), "the pinned {pinned_name} is not installed; {INSTALL_HINT}");
    package
}
