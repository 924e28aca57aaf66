//! The user units. They are the packaged ones, with this installation's paths and variables.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bullpen_dbus::user_units::{self, SERVICE, SOCKET, listening_at, systemctl};
use bullpen_dbus::{BUS_NAME, BUS_SOCKET, HTTP_SOCKET, Paths, data_home};

use super::files;
use super::service::Variables;
use crate::daemon;

const SOCKET_UNIT: &str = include_str!("../../../../data/systemd/bullpend.socket");
const SERVICE_UNIT: &str = include_str!("../../../../data/systemd/bullpend.service");
const BUS_SERVICE: &str = include_str!("../../../../data/org.bullpen.Office1.service");
const PACKAGED_PROGRAM: &str = "/usr/bin/bullpend";
const HEADING: &str =
    "# Written anew by each `bullpen setup`. Make your own changes with `systemctl --user edit`.\n";

fn places() -> Result<[PathBuf; 3]> {
    let (units, bus) = (user_units::folder()?, data_home()?.join("dbus-1/services"));
    Ok([units.join(SOCKET), units.join(SERVICE), bus.join(format!("{BUS_NAME}.service"))])
}

pub fn units(paths: &Paths, program: &str, variables: &Variables) -> Result<Vec<(PathBuf, String)>> {
    ensure!(
        !program.contains(['"', '\'', '\\']),
        "systemd cannot run {program}, whose path has a quote or a backslash"
    );
    files::one_line(&paths.runtime)?;
    let socket = [BUS_SOCKET, HTTP_SOCKET].iter().fold(SOCKET_UNIT.to_owned(), |unit, name| {
        unit.replace(&format!("ListenStream=%t/bullpen/{name}"), &listening_at(&paths.runtime.join(name)))
    });
    let setting = |(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}")));
    let start = format!("{}ExecStart={}", String::from_iter(variables.iter().map(setting)), quoted(program));
    let service = SERVICE_UNIT.replace(&format!("ExecStart={PACKAGED_PROGRAM}"), &start);
    let bus = BUS_SERVICE.replace(PACKAGED_PROGRAM, &format!("'{program}'"));
    Ok(places()?.into_iter().zip([socket, service, bus].map(|text| format!("{HEADING}{text}"))).collect())
}

fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '%' => "%%".to_owned(),
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\x{:02x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escape)))
}

pub async fn activate(paths: &Paths) -> Result<Option<String>> {
    let [socket, service, _] = places()?;
    let was_enabled = systemctl(&["is-enabled", SOCKET, SERVICE])
        .await
        .is_ok_and(|states| states.lines().all(|state| state == "enabled"));
    // By path, since the manager may have another XDG_CONFIG_HOME than this shell.
    systemctl(&["enable", files::one_line(&socket)?, files::one_line(&service)?]).await?;
    reload_bus().await;
    daemon::make_way(paths).await?;
    user_units::start().await.context("the service did not start; see `bullpen logs`")?;
    Ok((!was_enabled).then(|| format!("Enabled {SERVICE}, which starts at each login.")))
}

/// With no manager in reach, removing the files and their links does it all.
pub async fn uninstall() -> Result<Vec<String>> {
    let _ = systemctl(&["disable", "--now", SOCKET, SERVICE]).await;
    let units = user_units::folder()?;
    let links =
        [units.join("sockets.target.wants").join(SOCKET), units.join("default.target.wants").join(SERVICE)];
    let changes = files::remove(links.into_iter().chain(places()?))?;
    let _ = systemctl(&["daemon-reload"]).await;
    let _ = systemctl(&["reset-failed", SOCKET, SERVICE]).await;
    reload_bus().await;
    Ok(changes)
}

/// It does not watch a folder that was missing when it started. One that is not running reads them later.
async fn reload_bus() {
    let _ = systemctl(&["reload", "dbus.service"]).await;
}
