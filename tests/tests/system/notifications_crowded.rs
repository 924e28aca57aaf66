//! Notifications on a desktop that keeps three for an application and expires the oldest, as GNOME 43 to 46 do.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use bullpen_tests::{World, runtime, until};
use serde_json::json;
use zbus::object_server::SignalEmitter;
use zbus::zvariant::OwnedValue;

const KEPT: usize = 3;
const EXPIRED: u32 = 1;
const CLOSED_BY_CALL: u32 = 3;

/// The id and the summary of each notification on screen, oldest first.
type Screen = Arc<Mutex<Vec<(u32, String)>>>;

struct Shell {
    screen: Screen,
    last_id: u32,
}

#[zbus::interface(name = "org.freedesktop.Notifications")]
impl Shell {
    #[expect(clippy::too_many_arguments, reason = "the specification fixes the signature")]
    async fn notify(
        &mut self,
        _app: &str,
        replaces: u32,
        _icon: &str,
        summary: String,
        _body: &str,
        _actions: Vec<String>,
        _hints: HashMap<String, OwnedValue>,
        _timeout: i32,
        #[zbus(signal_emitter)] emitter: SignalEmitter<'_>,
    ) -> u32 {
        let expired = {
            let mut screen = self.screen.lock().unwrap();
            if let Some(shown) = screen.iter_mut().find(|(id, _)| *id == replaces) {
                shown.1 = summary;
                return replaces;
            }
            self.last_id += 1;
            screen.push((self.last_id, summary));
            (screen.len() > KEPT).then(|| screen.remove(0))
        };
        if let Some((id, _)) = expired {
            Self::notification_closed(&emitter, id, EXPIRED).await.unwrap();
        }
        self.last_id
    }

    async fn close_notification(&self, id: u32, #[zbus(signal_emitter)] emitter: SignalEmitter<'_>) {
        self.screen.lock().unwrap().retain(|(shown, _)| *shown != id);
        Self::notification_closed(&emitter, id, CLOSED_BY_CALL).await.unwrap();
    }

    fn get_capabilities(&self) -> Vec<&str> {
        vec!["actions", "body"]
    }

    #[zbus(signal)]
    async fn notification_closed(emitter: &SignalEmitter<'_>, id: u32, reason: u32) -> zbus::Result<()>;
}

#[test]
fn whoever_waits_has_a_notification_or_is_counted_in_one() {
    let world = World::default();
    let screen = Screen::default();
    let shell = Shell { screen: screen.clone(), last_id: 0 };
    let address = format!("unix:path={}", world.path("run/bus").display());
    std::thread::spawn(move || {
        runtime().block_on(async {
            let builder =
                zbus::connection::Builder::address(&*address)?.name("org.freedesktop.Notifications")?;
            builder.serve_at("/org/freedesktop/Notifications", shell)?.build().await?.closed().await;
            zbus::Result::Ok(())
        })
    });
    world.daemon_pid();
    let expect = |wanted: &[&str]| {
        let look = || {
            Vec::from_iter(
                screen.lock().unwrap().iter().map(|(_, text)| text.replace(" needs permission", "")),
            )
        };
        until(&format!("{wanted:?}"), look, |shown| shown == wanted);
    };

    let mut actors = ["a", "b", "c", "d", "e"].map(|name| world.actor(&format!("/code/{name}")));
    let screens: [&[&str]; 5] = [
        &["a"],
        &["a", "b"],
        &["a", "b", "c"],
        &["b", "c", "d, and 1 more needs you"],
        &["c", "d", "e, and 2 more need you"],
    ];
    for (actor, wanted) in actors.iter_mut().zip(screens) {
        actor.ask("Bash", json!({})).unwrap();
        expect(wanted);
    }
    let screens: [&[&str]; 4] =
        [&["c", "d, and 1 more needs you", "a"], &["c", "a", "b"], &["a", "b"], &["a"]];
    for (actor, wanted) in actors.iter_mut().rev().zip(screens) {
        actor.allow().unwrap();
        expect(wanted);
    }
}
