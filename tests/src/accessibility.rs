//! Reads a window as a screen reader does, over AT-SPI.

use futures_util::future::join_all;
use zbus::Connection;
use zbus::zvariant::{OwnedObjectPath, OwnedValue};

const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
const IN_WINDOW: u32 = 1;
const FOCUSED: u32 = 1 << 12;

/// A connection's name, and a path on it.
type Node = (String, OwnedObjectPath);

/// The name of each widget, as `role: name`, in the order of the tree.
pub(crate) fn names(session_bus: &str) -> zbus::Result<Vec<String>> {
    crate::runtime()
        .block_on(async { Ok(widgets(session_bus).await?.1.into_iter().map(|(name, _)| name).collect()) })
}

/// Where a widget is within its window.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Area {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Area {
    pub fn middle(self) -> (i32, i32) {
        (self.x + self.width / 2, self.y + self.height / 2)
    }
}

/// That of the last widget on screen whose `role: name` starts so.
pub(crate) fn area(session_bus: &str, start: &str) -> zbus::Result<Option<Area>> {
    crate::runtime().block_on(async {
        let (bus, widgets) = widgets(session_bus).await?;
        for (_, (owner, path)) in widgets.into_iter().rev().filter(|(name, _)| name.starts_with(start)) {
            let extents = bus.call_method(
                Some(owner),
                path,
                Some("org.a11y.atspi.Component"),
                "GetExtents",
                &IN_WINDOW,
            );
            let (x, y, width, height): (i32, i32, i32, i32) = extents.await?.body().deserialize()?;
            if width > 0 {
                return Ok(Some(Area { x, y, width, height }));
            }
        }
        Ok(None)
    })
}

/// The `role: name` of each that has the keyboard.
pub(crate) fn focused(session_bus: &str) -> zbus::Result<Vec<String>> {
    crate::runtime().block_on(async {
        let (bus, widgets) = widgets(session_bus).await?;
        let if_focused = async |(name, (owner, path)): (String, Node)| {
            let reply = bus.call_method(Some(owner), path, Some(ACCESSIBLE), "GetState", &()).await.ok()?;
            (reply.body().deserialize::<Vec<u32>>().ok()?[0] & FOCUSED != 0).then_some(name)
        };
        Ok(join_all(widgets.into_iter().map(if_focused)).await.into_iter().flatten().collect())
    })
}

async fn widgets(session_bus: &str) -> zbus::Result<(Connection, Vec<(String, Node)>)> {
    let session = connect(session_bus).await?;
    let reply =
        session.call_method(Some("org.a11y.Bus"), "/org/a11y/bus", Some("org.a11y.Bus"), "GetAddress", &());
    let bus = connect(&reply.await?.body().deserialize::<String>()?).await?;
    let root = ("org.a11y.atspi.Registry".to_owned(), "/org/a11y/atspi/accessible/root".try_into()?);
    let widgets = subtree(&bus, root).await?;
    Ok((bus, widgets))
}

/// Siblings are asked together, since a window that animates answers only between its frames.
async fn subtree(bus: &Connection, node: Node) -> zbus::Result<Vec<(String, Node)>> {
    let (owner, path) = (Some(node.0.as_str()), &node.1);
    let (role, name, children) = tokio::try_join!(
        bus.call_method(owner, path, Some(ACCESSIBLE), "GetRoleName", &()),
        bus.call_method(owner, path, Some("org.freedesktop.DBus.Properties"), "Get", &(ACCESSIBLE, "Name")),
        bus.call_method(owner, path, Some(ACCESSIBLE), "GetChildren", &()),
    )?;
    let (role, name): (String, OwnedValue) = (role.body().deserialize()?, name.body().deserialize()?);
    let mut widgets = vec![(format!("{role}: {}", String::try_from(name)?), node)];
    let children: Vec<Node> = children.body().deserialize()?;
    for child in join_all(children.into_iter().map(|child| Box::pin(subtree(bus, child)))).await {
        match child {
            // It went while the tree was being read.
            Err(zbus::Error::MethodError(name, ..)) if name.ends_with("UnknownMethod") => {}
            child => widgets.extend(child?),
        }
    }
    Ok(widgets)
}

async fn connect(address: &str) -> zbus::Result<Connection> {
    zbus::connection::Builder::address(address)?.build().await
}
