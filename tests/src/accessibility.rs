//! Reads a window as a screen reader does, over AT-SPI.

use futures_util::future::join_all;
use zbus::Connection;
use zbus::zvariant::{OwnedObjectPath, OwnedValue};

const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
const IN_WINDOW: u32 = 1;
const FOCUSED: u32 = 1 << 12;
/// More room than this beside a parent's children is just empty.
const MOST_PADDING: i32 = 18;

/// A connection's name, and a path on it.
type Node = (String, OwnedObjectPath);

/// The name of each widget, as `role: name`, in the order of the tree.
pub(crate) fn names(session_bus: &str) -> zbus::Result<Vec<String>> {
    crate::runtime()
        .block_on(async { Ok(widgets(session_bus).await?.1.into_iter().map(|(name, _)| name).collect()) })
}

/// Every window of a current GTK has such widgets, and none of 4.8 has.
pub(crate) fn is_of_current_gtk(name: &str) -> bool {
    name.starts_with("generic: ")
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
        let lacks_padding = widgets.iter().any(|(name, _)| is_of_current_gtk(name));
        for (_, node) in widgets.into_iter().rev().filter(|(name, _)| name.starts_with(start)) {
            let area = extents(&bus, &node).await?;
            if area.width > 0 {
                let (x, y) = if lacks_padding { padding_round(&bus, node).await? } else { (0, 0) };
                return Ok(Some(Area { x: area.x + x, y: area.y + y, ..area }));
            }
        }
        Ok(None)
    })
}

async fn extents(bus: &Connection, (owner, path): &Node) -> zbus::Result<Area> {
    let reply =
        bus.call_method(Some(&**owner), path, Some("org.a11y.atspi.Component"), "GetExtents", &IN_WINDOW);
    let (x, y, width, height) = reply.await?.body().deserialize()?;
    Ok(Area { x, y, width, height })
}

async fn children(bus: &Connection, (owner, path): &Node) -> zbus::Result<Vec<Node>> {
    bus.call_method(Some(&**owner), path, Some(ACCESSIBLE), "GetChildren", &()).await?.body().deserialize()
}

async fn property(bus: &Connection, (owner, path): &Node, name: &str) -> zbus::Result<OwnedValue> {
    let properties = Some("org.freedesktop.DBus.Properties");
    bus.call_method(Some(&**owner), path, properties, "Get", &(ACCESSIBLE, name)).await?.body().deserialize()
}

/// A current GTK places each widget as if none of its ancestors had padding on the left or on top. So a parent
/// seems to have twice its padding on the right and below, and that tells how much is missing.
async fn padding_round(bus: &Connection, mut node: Node) -> zbus::Result<(i32, i32)> {
    let mut sum = (0, 0);
    loop {
        node = property(bus, &node, "Parent").await?.try_into()?;
        if node.1.ends_with("/root") {
            return Ok(sum);
        }
        let (own, children) = (extents(bus, &node).await?, children(bus, &node).await?);
        let areas = join_all(children.iter().map(|child| extents(bus, child))).await;
        let shown =
            Vec::from_iter(areas.into_iter().flatten().filter(|area| (1..=own.width).contains(&area.width)));
        let padding = |span: fn(&Area) -> (i32, i32)| {
            let before = shown.iter().map(|area| span(area).0 - span(&own).0).min().unwrap_or(0);
            let after = shown.iter().map(|area| span(&own).1 - span(area).1).min().unwrap_or(0);
            ((after - before) / 2).max(0)
        };
        let across =
            Some(padding(|area| (area.x, area.x + area.width))).filter(|x| *x <= MOST_PADDING).unwrap_or(0);
        // A page that is not full is taken to have the same on all sides.
        let down = Some(padding(|area| (area.y, area.y + area.height))).filter(|y| *y <= MOST_PADDING);
        sum = (sum.0 + across, sum.1 + down.unwrap_or(across));
    }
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
    let (role, name, children) = tokio::try_join!(
        bus.call_method(Some(&*node.0), &node.1, Some(ACCESSIBLE), "GetRoleName", &()),
        property(bus, &node, "Name"),
        children(bus, &node),
    )?;
    // A current GTK has finer roles than 4.8, whose names the tests use.
    let role = match role.body().deserialize()? {
        "toggle button" => "button".to_owned(),
        "radio" => "checkbox".to_owned(),
        other => other.to_owned(),
    };
    // GTK 4.8 keeps the mark of a mnemonic.
    let mut widgets =
        vec![(format!("{role}: {}", String::try_from(name)?).replace("button: _", "button: "), node)];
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
