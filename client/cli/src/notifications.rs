//! `bullpen notifications` and `bullpen privacy`.

use anyhow::Result;
use bullpen_dbus::{Client, Switches};

use crate::arguments::{Format, Notifications};
use crate::json;
use crate::output::print;

pub async fn run(client: &Client, Notifications { kind, switch, format }: Notifications) -> Result<()> {
    if let Some((kind, switch)) = kind.zip(switch) {
        client.set_switch(&kind, switch == "on").await?;
    }
    let switches = client.switches().await?;
    if format.json {
        return json::print(&json::record(&switches));
    }
    let Switches { waits, errors, finished, .. } = switches;
    for (kind, on) in [("waits", waits), ("errors", errors), ("finished", finished)] {
        print(format_args!("{kind:10}{}", if on { "on" } else { "off" }))?;
    }
    Ok(())
}

pub async fn privacy(client: &Client, switch: Option<String>, format: Format) -> Result<()> {
    if let Some(switch) = switch {
        client.set_switch("details", switch == "off").await?;
    }
    match (!client.switches().await?.details, format.json) {
        (on, true) => json::print(&serde_json::json!({"privacy": on})),
        (true, _) => Ok(print("on: labels and notifications show only names and fixed words")?),
        (false, _) => Ok(print("off")?),
    }
}
