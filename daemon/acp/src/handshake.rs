//! What is agreed with a process before its first message: the protocol, the session, the mode and the model.

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES as METHODS, EnvVariable, Implementation, InitializeRequest, InitializeResponse,
    LoadSessionRequest, McpServer, McpServerStdio, NewSessionRequest, SessionConfigKind, SessionConfigOption,
    SessionConfigOptionCategory, SetSessionConfigOptionRequest, SetSessionModeRequest,
};
use bullpen_agent::driver::ChatLaunch;
use bullpen_agent::json::Object;
use bullpen_agent::{MCP_ARGUMENTS, MCP_VARIABLES};
use bullpen_dbus::sibling_program;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::journal;

/// A method and its parameters.
pub type Request = (&'static str, Value);

/// It is a part of the protocol's memory, so a name here is never changed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Agreement {
    /// The program's own id.
    pub session: String,
    pub model: String,
    pub takes_images: bool,
    /// The method by which it takes up a session again, if it has one.
    resumption: Option<String>,
    /// The id of the option that chooses the model. An older program has a method for that.
    model_option: Option<String>,
}

impl Agreement {
    pub fn initialize() -> Request {
        let request = InitializeRequest::new(ProtocolVersion::V1)
            .client_info(Implementation::new("bullpen", env!("CARGO_PKG_VERSION")));
        (METHODS.initialize, json!(request))
    }

    pub fn open_session(&mut self, launch: &ChatLaunch<'_>) -> Result<Request, String> {
        let variable = |name| Some(EnvVariable::new(name, std::env::var(name).ok()?));
        let server = McpServerStdio::new("bullpen", sibling_program("bullpen"))
            .args(MCP_ARGUMENTS.map(str::to_owned).into())
            .env(MCP_VARIABLES.into_iter().filter_map(variable).collect());
        let servers = vec![McpServer::Stdio(server)];
        let Some(transcript) = &launch.transcript else {
            return Ok((METHODS.session_new, json!(NewSessionRequest::new(launch.cwd).mcp_servers(servers))));
        };
        self.session = journal::own_session(transcript)
            .map_err(|error| format!("cannot read {}: {error}", transcript.display()))?;
        let method = [METHODS.session_resume, METHODS.session_load]
            .into_iter()
            .find(|method| self.resumption.as_deref() == Some(method));
        let method =
            method.ok_or("it cannot resume a conversation; `bullpen agent reset` begins a new one")?;
        Ok((method, json!(LoadSessionRequest::new(self.session.clone(), launch.cwd).mcp_servers(servers))))
    }

    pub fn set_mode(&self, own_mode: &'static str) -> Request {
        (METHODS.session_set_mode, json!(SetSessionModeRequest::new(self.session.clone(), own_mode)))
    }

    pub fn set_model(&self, model: &str) -> Request {
        match self.model_option.clone() {
            Some(option) => (
                METHODS.session_set_config_option,
                json!(SetSessionConfigOptionRequest::new(self.session.clone(), option, model)),
            ),
            None => ("session/set_model", json!({"sessionId": self.session, "modelId": model})),
        }
    }

    /// Takes the result of any of those requests.
    pub fn take(&mut self, result: &Object<'_>) -> Result<(), String> {
        if let Ok(InitializeResponse { protocol_version, agent_capabilities: can, .. }) =
            serde_json::from_str(&result.to_json())
        {
            if protocol_version != ProtocolVersion::V1 {
                return Err(format!(
                    "it speaks version {protocol_version} of the protocol, and Bullpen version 1"
                ));
            }
            // Loading sends the whole conversation again.
            let resumption = can.session_capabilities.resume.map(|_| METHODS.session_resume);
            self.resumption =
                resumption.or(can.load_session.then_some(METHODS.session_load)).map(str::to_owned);
            self.takes_images = can.prompt_capabilities.image;
        }
        self.session = result.get("sessionId").unwrap_or(self.session.clone());
        self.model = result.object("models").get("currentModelId").unwrap_or(self.model.clone());
        for option in result.get::<Vec<SessionConfigOption>>("configOptions").unwrap_or_default() {
            if let (Some(SessionConfigOptionCategory::Model), SessionConfigKind::Select(select)) =
                (option.category, option.kind)
            {
                (self.model_option, self.model) =
                    (Some(option.id.to_string()), select.current_value.to_string());
            }
        }
        Ok(())
    }
}
