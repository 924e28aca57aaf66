//! `org.bullpen.Office1.Hive`. Its members are described in the interface XML.

use bullpen_dbus::{Dict, Error, HiveStatus, Record};
use bullpen_hive::{Hive, Speaker};
use zbus::Connection;
use zbus::message::Header;
use zbus::object_server::SignalEmitter;

use super::client::Client;
use super::options::Options;
use crate::use_cases::Focusing;

#[derive(Clone)]
pub struct HiveInterface {
    pub client: Client,
    pub hive: Hive,
    pub focusing: Focusing,
    pub http_port: Option<u16>,
}

#[zbus::interface(name = "org.bullpen.Office1.Hive", introspection_docs = false)]
impl HiveInterface {
    #[zbus(out_args("result"))]
    async fn call(
        &self,
        tool: String,
        arguments: String,
        options: Dict,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<String, Error> {
        let mut options = Options(options);
        let (connection, folder) = (options.take("connection")?, options.take("folder")?);
        let is_in_session = options.take("in_session")?.unwrap_or(false);
        let session: Option<String> = options.take("session")?;
        options.finish()?;
        let arguments = serde_json::from_str(&arguments).map_err(|error| {
            Error::InvalidArgument(format!("the arguments are not a JSON object: {error}"))
        })?;
        let speaker = self.speaker(connection, is_in_session, session.as_deref(), bus, &call).await?;
        let calling = self.focusing.call_tool(&self.hive, speaker, &tool, arguments, folder);
        match self.client.peer() {
            Ok(peer) => peer.while_here(calling).await,
            Err(_) => calling.await,
        }
    }

    #[zbus(out_args("latest", "summary"))]
    async fn await_mail(&self, connection: String, after: u64) -> Result<(u64, String), Error> {
        let peer = self.client.peer()?;
        let speaker = Speaker::Connection { id: connection, pid: peer.pid.unwrap_or_default() };
        peer.while_here(self.hive.await_mail(speaker, after)).await
    }

    #[zbus(out_args("status"))]
    async fn get_status(&self) -> Result<(Dict,), Error> {
        let url = self.http_port.map(|port| format!("http://127.0.0.1:{port}/mcp")).unwrap_or_default();
        Ok((HiveStatus { url, ..self.hive.status().await? }.to_dict(),))
    }

    #[zbus(out_args("token"))]
    async fn get_token(
        &self,
        name: String,
        #[zbus(connection)] bus: &Connection,
        #[zbus(header)] call: Header<'_>,
    ) -> Result<String, Error> {
        self.hive.token(self.speaker(None, name.is_empty(), None, bus, &call).await?, name).await
    }

    async fn resume(&self, room: String) -> Result<(), Error> {
        self.hive.resume(room).await
    }

    async fn remove(&self, member: String) -> Result<(), Error> {
        self.hive.remove(member).await
    }

    async fn clear(&self) -> Result<(), Error> {
        self.hive.clear().await
    }

    async fn set_node(&self, name: String) -> Result<(), Error> {
        self.hive.set_node(name).await
    }

    async fn add_peer(&self, name: String, url: String, options: Dict) -> Result<(), Error> {
        let mut options = Options(options);
        let ca = options.take("ca")?;
        options.finish()?;
        self.hive.add_peer(name, url, ca).await
    }

    async fn remove_peer(&self, name: String) -> Result<(), Error> {
        self.hive.remove_peer(name).await
    }

    #[zbus(out_args("exposed"))]
    async fn expose(
        &self,
        peer: String,
        add: Vec<String>,
        remove: Vec<String>,
    ) -> Result<(Vec<String>,), Error> {
        Ok((self.hive.expose(peer, add, remove).await?,))
    }

    #[zbus(signal)]
    pub async fn posted(emitter: &SignalEmitter<'_>, event: Dict) -> zbus::Result<()>;
}

impl HiveInterface {
    async fn speaker(
        &self,
        connection: Option<String>,
        is_in_session: bool,
        session: Option<&str>,
        bus: &Connection,
        call: &Header<'_>,
    ) -> Result<Speaker, Error> {
        let pid = self.client.pid(bus, call).await?;
        match (self.client.callers.session_speaker(pid, is_in_session, session).await, connection) {
            (Some(session), _) => Ok(session),
            (None, Some(id)) => Ok(Speaker::Connection { id, pid: pid.unwrap_or_default() }),
            (None, None) => self.client.user(bus, call).await.map(|_| Speaker::User),
        }
    }
}
