//! The LaunchAgent.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use bullpen_dbus::{BUS_SOCKET, HTTP_SOCKET, NoHome, Paths};
use tokio::process::Command;
use tokio::time::{Instant, sleep};

use super::files;
use super::service::Variables;
use crate::daemon;

const FIXED_KEYS: &str = include_str!("../../../../data/org.bullpen.daemon.plist");
const LABEL: &str = "org.bullpen.daemon";
/// `bootout` returns before the job has gone, and `bootstrap` fails until then.
const UNLOADING: Duration = Duration::from_secs(10);

pub fn place() -> Result<PathBuf> {
    Ok(std::env::home_dir().ok_or(NoHome)?.join(format!("Library/LaunchAgents/{LABEL}.plist")))
}

pub fn plist(paths: &Paths, program: &str, variables: &Variables) -> Result<String> {
    let text = bullpen_dbus::xml_text;
    let path = |path: &Path| files::one_line(path).map(text);
    let mut keys = String::new();
    writeln!(keys, "  <key>ProgramArguments</key>")?;
    writeln!(
        keys,
        "  <array><string>{}</string><string>--supervisor=launchd</string></array>",
        text(program)
    )?;
    writeln!(keys, "  <key>StandardErrorPath</key><string>{}</string>", path(&paths.log())?)?;
    writeln!(keys, "  <key>Sockets</key>\n  <dict><key>Listeners</key><array>")?;
    for socket in [BUS_SOCKET, HTTP_SOCKET] {
        writeln!(
            keys,
            "    <dict>\n      <key>SockPathName</key><string>{}</string>",
            path(&paths.runtime.join(socket))?
        )?;
        writeln!(keys, "      <key>SockPathMode</key><integer>{}</integer>\n    </dict>", 0o600)?;
    }
    writeln!(keys, "  </array></dict>\n  <key>EnvironmentVariables</key>\n  <dict>")?;
    for (name, value) in variables {
        writeln!(keys, "    <key>{}</key><string>{}</string>", text(name), path(value.as_ref())?)?;
    }
    Ok(FIXED_KEYS.replace("</dict>\n</plist>\n", &format!("{keys}  </dict>\n</dict>\n</plist>\n")))
}

/// It does not while nobody is logged in to the desktop.
pub async fn has_domain() -> bool {
    Command::new("launchctl")
        .args(["print", &domain()])
        .output()
        .await
        .is_ok_and(|output| output.status.success())
}

pub async fn activate(paths: &Paths) -> Result<()> {
    // First, or an open window would have launchd start the daemon again.
    unload().await;
    daemon::make_way(paths).await?;
    std::fs::create_dir_all(&paths.runtime)?;
    // A job that was disabled cannot be loaded, even after a boot.
    Command::new("launchctl").args(["enable", &format!("{}/{LABEL}", domain())]).output().await?;
    let deadline = Instant::now() + UNLOADING;
    loop {
        let output = Command::new("launchctl").args(["bootstrap", &domain()]).arg(place()?).output().await?;
        if output.status.success() {
            return Ok(());
        }
        ensure!(
            Instant::now() < deadline,
            "`launchctl bootstrap` failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        sleep(UNLOADING / 20).await;
    }
}

pub async fn uninstall() -> Result<Vec<String>> {
    unload().await;
    files::remove([place()?])
}

/// It fails for an agent that is not loaded.
async fn unload() {
    let _ = Command::new("launchctl").args(["bootout", &format!("{}/{LABEL}", domain())]).output().await;
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}
