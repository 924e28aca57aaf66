//! `org.bullpen.Office1.Hive`.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Client, Options, Result, record};
use crate::{Error, HIVE_INTERFACE, HiveStatus};

impl Client {
    /// The result as the daemon wrote it.
    pub async fn call_tool(&self, tool: &str, arguments: &Value, options: Options) -> Result<String> {
        self.call(HIVE_INTERFACE, "Call", &(tool, arguments.to_string(), options)).await
    }

    pub async fn hive<T: DeserializeOwned>(&self, tool: &str, arguments: Value) -> Result<T> {
        let result = self.call_tool(tool, &arguments, Options::default()).await?;
        serde_json::from_str(&result)
            .map_err(|error| Error::Failed(format!("cannot read what {tool} gave: {error}")))
    }

    /// For the tools whose result is one list, under this key.
    pub async fn hive_list<T: DeserializeOwned>(
        &self,
        tool: &str,
        key: &str,
        arguments: Value,
    ) -> Result<Vec<T>> {
        let mut lists: std::collections::HashMap<String, Value> = self.hive(tool, arguments).await?;
        serde_json::from_value(lists.remove(key).unwrap_or_default())
            .map_err(|error| Error::Failed(error.to_string()))
    }

    pub async fn await_mail(&self, connection: &str, after: u64) -> Result<(u64, String)> {
        self.call(HIVE_INTERFACE, "AwaitMail", &(connection, after)).await
    }

    pub async fn hive_status(&self) -> Result<HiveStatus> {
        self.call(HIVE_INTERFACE, "GetStatus", &()).await.map(record)
    }

    pub async fn hive_token(&self, name: &str) -> Result<String> {
        self.call(HIVE_INTERFACE, "GetToken", &name).await
    }

    pub async fn resume_room(&self, room: &str) -> Result<()> {
        self.call(HIVE_INTERFACE, "Resume", &room).await
    }

    pub async fn remove_member(&self, name: &str) -> Result<()> {
        self.call(HIVE_INTERFACE, "Remove", &name).await
    }

    pub async fn clear_hive(&self) -> Result<()> {
        self.call(HIVE_INTERFACE, "Clear", &()).await
    }

    pub async fn set_node(&self, name: &str) -> Result<()> {
        self.call(HIVE_INTERFACE, "SetNode", &name).await
    }

    pub async fn add_peer(&self, name: &str, url: &str, options: Options) -> Result<()> {
        self.call(HIVE_INTERFACE, "AddPeer", &(name, url, options)).await
    }

    pub async fn remove_peer(&self, name: &str) -> Result<()> {
        self.call(HIVE_INTERFACE, "RemovePeer", &name).await
    }

    pub async fn expose(&self, peer: &str, add: &[String], remove: &[String]) -> Result<Vec<String>> {
        self.call(HIVE_INTERFACE, "Expose", &(peer, add, remove)).await
    }
}
