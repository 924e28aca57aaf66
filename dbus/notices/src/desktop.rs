//! The desktop's notification server.

use std::collections::HashMap;

use bullpen_dbus::APP_ID;
use zbus::fdo::DBusProxy;
use zbus::zvariant::Value;

use crate::notice::{Kind, Notice};

const STAYS_UNTIL_WITHDRAWN: i32 = 0;
const AS_THE_DESKTOP_LIKES: i32 = -1;

#[zbus::proxy(
    interface = "org.freedesktop.Notifications",
    default_service = "org.freedesktop.Notifications",
    default_path = "/org/freedesktop/Notifications",
    gen_blocking = false
)]
pub trait Notifications {
    #[expect(clippy::too_many_arguments, reason = "the specification fixes the signature")]
    fn notify(
        &self,
        app_name: &str,
        replaces_id: u32,
        app_icon: &str,
        summary: &str,
        body: &str,
        actions: &[&str],
        hints: HashMap<&str, Value<'_>>,
        expire_timeout: i32,
    ) -> zbus::Result<u32>;

    fn close_notification(&self, id: u32) -> zbus::Result<()>;

    fn get_capabilities(&self) -> zbus::Result<Vec<String>>;

    fn get_server_information(&self) -> zbus::Result<(String, String, String, String)>;

    #[zbus(signal)]
    fn notification_closed(&self, id: u32, reason: u32) -> zbus::Result<()>;

    #[zbus(signal)]
    fn action_invoked(&self, id: u32, action: String) -> zbus::Result<()>;

    #[zbus(signal)]
    fn activation_token(&self, id: u32, token: String) -> zbus::Result<()>;
}

impl NotificationsProxy<'_> {
    pub async fn show(&self, notice: &Notice, replaces: Option<u32>) -> zbus::Result<u32> {
        let reads_markup =
            self.get_capabilities().await?.iter().any(|capability| capability == "body-markup");
        let body = as_text(&format!("{}{}", notice.body, notice.context), reads_markup);
        let hints = [("desktop-entry", Value::from(APP_ID))].into();
        let (icon, lifetime) = match notice.kind {
            Kind::Wait => ("dialog-question-symbolic", STAYS_UNTIL_WITHDRAWN),
            Kind::Error => ("dialog-error-symbolic", STAYS_UNTIL_WITHDRAWN),
            Kind::Budget => ("dialog-warning-symbolic", STAYS_UNTIL_WITHDRAWN),
            Kind::Finished => ("object-select-symbolic", AS_THE_DESKTOP_LIKES),
        };
        let own = notice.actions.iter().flat_map(|(key, label)| [key.as_str(), label]);
        let actions: Vec<&str> = ["default", "Open Bullpen"].into_iter().chain(own).collect();
        self.notify("Bullpen", replaces.unwrap_or(0), icon, &notice.summary, &body, &actions, hints, lifetime)
            .await
    }

    /// Names this run of the server. After a restart, its old ids belong to other programs.
    pub async fn identity(&self) -> zbus::Result<String> {
        let connection = self.inner().connection();
        let owner =
            DBusProxy::new(connection).await?.get_name_owner(self.inner().destination().clone()).await?;
        Ok(format!("{} {owner}", connection.server_guid()))
    }
}

/// A server that reads no markup may still strip whatever looks like a tag, which would show
/// `sort <in >out` as `sort out`. It gets a look-alike for the bracket.
fn as_text(body: &str, reads_markup: bool) -> String {
    if reads_markup { bullpen_dbus::xml_text(body) } else { body.replace('<', "\u{2c2}") }
}

pub async fn server_name(connection: &zbus::Connection) -> zbus::Result<String> {
    Ok(NotificationsProxy::new(connection).await?.get_server_information().await?.0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_server_without_markup_is_sent_nothing_that_looks_like_a_tag() {
        assert_eq!(super::as_text("sort <in >out && ls", false), "sort ˂in >out && ls");
    }
}
