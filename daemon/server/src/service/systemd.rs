//! Readiness, the status line, the watchdog and the keepers' scopes. Without systemd, these do nothing.

use bullpen_base::supervisor;
use bullpen_dbus::{Snapshot, State, Supervisor};
use sd_notify::NotifyState;
use zbus::zvariant::Value;

use crate::live_state::{LiveState, Update};
use crate::observe::Observer;

pub fn report_ready(observer: Observer, live_state: LiveState) {
    report(NotifyState::Ready);
    if std::env::var_os("NOTIFY_SOCKET").is_some() {
        tokio::spawn(report_status(live_state));
    }
    let Some(limit) = sd_notify::watchdog_enabled() else { return };
    tokio::spawn(async move {
        // Going through the observer proves that both threads still turn.
        while observer.ping().await {
            report(NotifyState::Watchdog);
            tokio::time::sleep(limit / 2).await;
        }
    });
}

pub fn report_stopping() {
    report(NotifyState::Stopping);
}

async fn report_status(live_state: LiveState) {
    let (mut feed, mut reported) = (live_state.feed(), String::new());
    loop {
        let status = describe(&live_state.snapshot());
        if status != reported {
            report(NotifyState::Status(&status));
            reported = status;
        }
        while !matches!(feed.next().await, Update::Object(_) | Update::Gone(_) | Update::Snapshot(_)) {}
        // A snapshot for each change would cost a busy office more than the line is worth.
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
        feed = live_state.feed();
    }
}

fn describe(Snapshot { sessions, terminals, .. }: &Snapshot) -> String {
    let waiting = sessions.iter().filter(|session| session.state == State::Waiting).count();
    format!("Sessions: {} ({waiting} waiting). Terminals: {}.", sessions.len(), terminals.len())
}

fn report(state: NotifyState<'_>) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::warn!("cannot reach systemd: {error}");
    }
}

/// The name of a scope for a new keeper, if there is a manager to ask for one.
pub fn new_scope_name() -> Option<String> {
    let name = || format!("bullpen-keeper-{}.scope", uuid::Uuid::new_v4().simple());
    (supervisor::present() == Some(Supervisor::SystemdUser)).then(name)
}

/// systemd-oomd then ends one agent and no more. A keeper that gets no scope runs in the daemon's own.
pub async fn move_to_scope(name: String, keeper: u32, description: String) {
    let properties = [
        // Or systemd would stop the agent when the kernel kills a compiler that it ran.
        ("OOMPolicy", Value::from("continue")),
        ("Description", description.into()),
        ("PIDs", vec![keeper].into()),
        ("CollectMode", "inactive-or-failed".into()),
    ];
    // An older systemd has no such policy for scopes, and refuses the property.
    if start_scope(&name, &properties).await.is_err()
        && let Err(error) = start_scope(&name, &properties[1..]).await
    {
        tracing::warn!("cannot give a keeper a scope of its own: {error}");
    }
}

async fn start_scope(name: &str, properties: &[(&str, Value<'_>)]) -> zbus::Result<()> {
    let arguments = (name, "fail", properties, Vec::<(&str, Vec<(&str, Value<'_>)>)>::new());
    let (service, interface) = ("org.freedesktop.systemd1", "org.freedesktop.systemd1.Manager");
    let (bus, path) = (zbus::Connection::session().await?, "/org/freedesktop/systemd1");
    bus.call_method(Some(service), path, Some(interface), "StartTransientUnit", &arguments).await.map(drop)
}
