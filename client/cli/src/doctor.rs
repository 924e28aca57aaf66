//! `bullpen doctor`. The daemon makes the checks that depend on its own environment.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Result, ensure};
use bullpen_dbus::user_units::{self, SERVICE, SOCKET, systemctl};
use bullpen_dbus::{
    BUS_SOCKET, Check, CheckOutcome, HTTP_SOCKET, Paths, Status, Supervisor, has_display, sibling_program,
};
use tokio::process::Command;

use crate::arguments::Format;
use crate::host::Patient;
use crate::json;
use crate::output::{DIM, GREEN, RED, describe, paint, print, printable};
use crate::setup::service::Manager;

const GL_PATIENCE: Duration = Duration::from_secs(30);

pub async fn run(format: Format) -> Result<()> {
    let checks = match with_daemon(&Paths::from_env()?).await {
        Ok(checks) => checks,
        Err(error) => {
            vec![Check::failed("daemon", describe(&error), "mend that, and run `bullpen doctor` again")]
        }
    };
    if format.json {
        json::print(&json::list(&checks))?;
    } else {
        checks.iter().try_for_each(print_check)?;
    }
    let failed =
        Vec::from_iter(checks.iter().filter(|check| check.has_failed()).map(|check| check.name.as_str()));
    ensure!(failed.is_empty(), "these checks failed: {}", failed.join(", "));
    Ok(())
}

fn print_check(check: &Check) -> std::io::Result<()> {
    let style = match check.outcome {
        CheckOutcome::Ok => GREEN,
        CheckOutcome::Failed => RED,
        _ => DIM,
    };
    let outcome = paint(&format!("{:6}", check.outcome), style);
    print(format_args!("{outcome}  {:14}  {}", check.name, printable(&check.detail)))?;
    if check.fix.is_empty() { Ok(()) } else { print(format_args!("{:24}Fix: {}", "", printable(&check.fix))) }
}

async fn with_daemon(paths: &Paths) -> Result<Vec<Check>> {
    let client = Patient::default().client().await?;
    let status = client.status().await?;
    if status.version != env!("CARGO_PKG_VERSION") {
        let detail =
            format!("it is version {}, and this program is {}", status.version, env!("CARGO_PKG_VERSION"));
        return Ok(vec![Check::failed("daemon", detail, "run `bullpen setup`")]);
    }
    let mut checks = vec![
        Check::ok("daemon", format!("version {}, pid {}", status.version, status.pid)),
        service(paths, &status).await,
        lingering(&status),
        sockets(paths),
    ];
    // With no desktop, the window on another machine notifies.
    let has_desktop = has_display() && !cfg!(target_os = "macos");
    let excuse =
        |check: Check| if check.name == "notifications" && !has_desktop { check.into_note() } else { check };
    checks.extend(client.diagnose().await?.into_iter().map(excuse));
    checks.push(gl().await);
    Ok(checks)
}

async fn service(paths: &Paths, status: &Status) -> Check {
    let failed = |detail| Check::failed("service", detail, "run `bullpen setup`");
    match status.supervisor.as_str() {
        "systemd-user" if systemctl(&["is-enabled", SOCKET, SERVICE]).await.is_err() => {
            failed("it does not start at login")
        }
        "" => match Manager::find(paths).await {
            Ok(_) if user_units::are_installed(paths) => failed("the daemon runs outside it"),
            Ok(_) => failed("it is not installed"),
            Err(reason) => Check::failed("service", reason, "").into_note(),
        },
        supervisor => Check::ok("service", format!("under {supervisor}")),
    }
}

fn lingering(status: &Status) -> Check {
    let user = std::env::var("USER").unwrap_or_default();
    if status.supervisor != Supervisor::SystemdUser {
        return Check::ok("lingering", "only a systemd user service needs it");
    } else if Path::new("/var/lib/systemd/linger").join(user).is_file() {
        return Check::ok("lingering", "agents go on after you log out");
    }
    let check = Check::failed("lingering", "agents end when you log out", "run `loginctl enable-linger`");
    // At a desk that may be what the user wants. Over ssh, each closed connection is a logout.
    if std::env::var_os("SSH_CONNECTION").is_some() { check } else { check.into_note() }
}

fn sockets(paths: &Paths) -> Check {
    let folder = paths.runtime_link().read_link().unwrap_or_else(|_| paths.runtime.clone());
    for socket in [BUS_SOCKET, HTTP_SOCKET].map(|name| folder.join(name)) {
        let fault = match std::os::unix::net::UnixStream::connect(&socket).and_then(|_| socket.metadata()) {
            Ok(file) if file.permissions().mode() & 0o077 == 0 => continue,
            Ok(_) => "its mode is not 600".to_owned(),
            Err(error) => error.to_string(),
        };
        return Check::failed("sockets", format!("{}: {fault}", socket.display()), "run `bullpen setup`");
    }
    Check::ok("sockets", format!("in {}", folder.display()))
}

async fn gl() -> Check {
    let program = sibling_program("bullpen-office");
    if !has_display() || !program.is_absolute() {
        return Check::failed("gl", "there is no display, or no window is installed", "").into_note();
    }
    let asking = Command::new(program).arg("--check-gl").stdin(Stdio::null()).kill_on_drop(true).output();
    let last_line =
        |bytes: &[u8]| String::from_utf8_lossy(bytes).lines().next_back().unwrap_or_default().to_owned();
    let fault = match tokio::time::timeout(GL_PATIENCE, asking).await.unwrap_or_else(|late| Err(late.into()))
    {
        Ok(output) if output.status.success() => return Check::ok("gl", last_line(&output.stdout)),
        Ok(output) => last_line(&output.stderr).trim_start_matches("error: ").to_owned(),
        Err(error) => error.to_string(),
    };
    Check::failed("gl", fault, "install your graphics driver, or Mesa (libgl1-mesa-dri)")
}
