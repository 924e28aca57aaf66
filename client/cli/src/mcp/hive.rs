//! The hive's tools, passed on to whichever daemon runs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use bullpen_dbus::hive::mail_notice;
use bullpen_dbus::{Client, ConnectError, Error, Host, Options, Start};
use rmcp::{Peer, RoleServer};
use serde_json::{Map, Value, json};
use tokio::sync::Mutex;

use super::{FIRST_RETRY, SLOWEST_RETRY, notify};

/// How long a call goes on looking for a daemon after it has lost one.
const PATIENCE: Duration = Duration::from_secs(30);
const CALL_RETRY: Duration = Duration::from_millis(20);

pub struct Member {
    pub host: Host,
    /// The daemon keeps the name that this is bound to.
    connection: String,
    /// To start under, until that has worked.
    name: Mutex<Option<String>>,
    client: Mutex<Option<Client>>,
    /// Until the first call, which may come before the daemon knows its session.
    is_new_session: AtomicBool,
}

impl Member {
    pub fn new(host: Host, name: Option<String>) -> Self {
        let connection = uuid::Uuid::new_v4().to_string();
        Self { host, connection, name: name.into(), client: Mutex::default(), is_new_session: false.into() }
    }

    pub fn expect_session(&self) {
        self.is_new_session.store(true, Relaxed);
    }

    /// The key makes it safe to repeat, whether or not the last daemon had got to it.
    pub async fn call(
        &self,
        tool: &str,
        mut arguments: Map<String, Value>,
        session: Option<String>,
    ) -> Result<String> {
        if arguments.get("key").is_none_or(|key| key.is_null() || key == "") {
            arguments.insert("key".to_owned(), uuid::Uuid::new_v4().to_string().into());
        }
        let (arguments, mut lost) = (Value::Object(arguments), None);
        loop {
            let attempt = async {
                let mut client = self.started(Start::UnlessStopped).await?;
                // Cancelling closes it. A wait that went on would mark the next mail as read.
                if arguments.get("wait").is_some() {
                    client = Client(self.host.connect_for_waiting(Start::UnlessStopped).await?);
                }
                anyhow::Ok(self.ask(&client, tool, &arguments, session.clone()).await?)
            };
            let error = match attempt.await {
                Ok(result) => return Ok(result),
                Err(error) => error,
            };
            let is_passing = error.downcast_ref().is_some_and(Error::is_disconnection)
                || matches!(error.downcast_ref(), Some(ConnectError::Refused(_)));
            if !is_passing || lost.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                return Err(error);
            }
            self.client.lock().await.take();
            tokio::time::sleep(CALL_RETRY).await;
        }
    }

    async fn ask(
        &self,
        client: &Client,
        tool: &str,
        arguments: &Value,
        session: Option<String>,
    ) -> Result<String, Error> {
        let folder =
            std::env::current_dir().ok().and_then(|folder| folder.into_os_string().into_string().ok());
        let options = Options::default()
            .with("connection", self.connection.clone())
            .with_some("folder", folder)
            .with_some("session", session);
        client
            .call_tool(tool, arguments, options.with("in_session", self.is_new_session.swap(false, Relaxed)))
            .await
    }

    async fn started(&self, start: Start) -> Result<Client> {
        let mut known = self.client.lock().await;
        let client = match known.take().filter(|client| !client.0.is_closed()) {
            Some(client) => client,
            None => Client(self.host.connect_for_waiting(start).await?),
        };
        *known = Some(client.clone());
        let mut name = self.name.lock().await;
        if let Some(wanted) = &*name {
            let outcome = self.ask(&client, "hive_start", &json!({"name": wanted}), None).await;
            // After a refusal, which the next call reports, the client may choose another name.
            name.take_if(|_| {
                outcome.is_ok() || start != Start::Never && matches!(outcome, Err(Error::InvalidArgument(_)))
            });
            outcome?;
        }
        Ok(client)
    }

    /// Starts under its name, and then tells a client that is not a session of its mail.
    pub async fn attend(&self, peer: &Peer<RoleServer>, is_session: bool) {
        let (mut pause, mut told) = (FIRST_RETRY, 0);
        while !is_session || self.name.lock().await.is_some() {
            if let Ok(client) = self.started(Start::Never).await
                && !is_session
                && let Ok((latest, summary)) = client.await_mail(&self.connection, told).await
            {
                let (method, params) = mail_notice(&summary);
                (told, pause) = (latest, FIRST_RETRY);
                let _ = notify(peer, method, params).await;
            }
            tokio::time::sleep(pause).await;
            pause = SLOWEST_RETRY.min(pause * 2);
        }
    }
}
