//! The variables of systemd's user manager, to which a desktop adds its display and its ssh agent at login.

use std::time::Duration;

use zbus::Connection;
use zbus::proxy::{Builder, CacheProperties, MethodFlags, Proxy};
use zbus::zvariant::OwnedValue;

use super::{Variables, to_variables};
use crate::supervisor;

const PATIENCE: Duration = Duration::from_secs(1);
const SERVICE: &str = "org.freedesktop.systemd1";
const MANAGER: (&str, &str) = ("/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager");
const OWN_UNIT: (&str, &str) =
    ("/org/freedesktop/systemd1/unit/bullpend_2eservice", "org.freedesktop.systemd1.Service");

/// As they are now. `None` if no manager answers.
pub async fn variables() -> Option<Variables> {
    let asking = async {
        let bus = Connection::session().await.ok()?;
        let mut variables = environment_of(&bus, MANAGER).await?;
        if supervisor::present().is_some() {
            let mut own = environment_of(&bus, OWN_UNIT).await.unwrap_or_default();
            // The unit has the `PATH` of whichever shell ran `bullpen setup`.
            own.retain(|name, _| name != "PATH");
            variables.extend(own);
        }
        Some(variables)
    };
    tokio::time::timeout(PATIENCE, asking).await.ok()?
}

async fn environment_of(bus: &Connection, (path, interface): (&str, &str)) -> Option<Variables> {
    let builder = Builder::<Proxy<'_>>::new(bus).destination(SERVICE).ok()?.path(path).ok()?;
    let builder = builder.interface("org.freedesktop.DBus.Properties").ok()?;
    let properties = builder.cache_properties(CacheProperties::No).build().await.ok()?;
    let arguments = (interface, "Environment");
    let reply = properties.call_with_flags("Get", MethodFlags::NoAutoStart.into(), &arguments);
    let value: OwnedValue = reply.await.ok()??;
    let pairs = Vec::<String>::try_from(value).ok()?;
    Some(to_variables(pairs.iter().filter_map(|pair| pair.split_once('='))))
}
