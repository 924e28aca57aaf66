//! The daemon's methods, in the records' own types. `interfaces/*.xml` describes each one.
//!
//! Signals and objects are read through a [`crate::Mirror`].

mod hive;
mod library;
mod projects;
mod terminals;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::Connection;
use zbus::zvariant::{DynamicType, Type, Value};

use crate::record::encode;
use crate::*;

type Result<T> = std::result::Result<T, Error>;

/// The last argument of a call: `Options::default().with("limit", 5u32)`.
#[derive(Debug, Default, Serialize, Type)]
pub struct Options(Dict);

impl Options {
    pub fn with(mut self, key: &str, value: impl Into<Value<'static>>) -> Self {
        self.0.insert(key.to_owned(), encode(value));
        self
    }

    pub fn with_some(self, key: &str, value: Option<impl Into<Value<'static>>>) -> Self {
        value.into_iter().fold(self, |options, value| options.with(key, value))
    }
}

/// The two indexes of the transcripts. The first never waits for the second.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Index {
    Usage,
    Text,
}

/// A stretch of a conversation.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Page {
    /// Oldest first.
    pub messages: Vec<Message>,
    /// The cursor for the page before this one, if there is one.
    pub before: Option<u64>,
}

#[derive(Debug, Clone)]
pub struct Client(pub Connection);

/// `org.bullpen.Office1.Manager`.
impl Client {
    pub async fn status(&self) -> Result<Status> {
        self.call(MANAGER_INTERFACE, "GetStatus", &()).await.map(record)
    }

    pub async fn sessions(&self, options: Options) -> Result<Vec<Session>> {
        self.call_patiently(MANAGER_INTERFACE, "ListSessions", &(options,)).await.map(records)
    }

    pub async fn find_session(&self, query: &str) -> Result<Session> {
        self.call_patiently(MANAGER_INTERFACE, "FindSession", &query).await.map(record)
    }

    pub async fn explain(&self, session: &str) -> Result<Vec<Observation>> {
        self.call(MANAGER_INTERFACE, "Explain", &session).await.map(records)
    }

    pub async fn events(&self, options: Options) -> Result<Vec<Event>> {
        self.call(MANAGER_INTERFACE, "ListEvents", &(options,)).await.map(records)
    }

    /// Returns the plugin's folder, and whether anything changed.
    pub async fn install_hooks(&self, program: &str) -> Result<(String, bool)> {
        self.call(MANAGER_INTERFACE, "InstallHooks", &program).await
    }

    pub async fn uninstall_hooks(&self) -> Result<(String, bool)> {
        self.call(MANAGER_INTERFACE, "UninstallHooks", &()).await
    }

    /// It runs Claude Code several times, so it needs a connection for waiting.
    pub async fn diagnose(&self) -> Result<Vec<Check>> {
        self.call(MANAGER_INTERFACE, "Diagnose", &()).await.map(records)
    }

    pub async fn stop(&self, options: Options) -> Result<()> {
        self.call(MANAGER_INTERFACE, "Stop", &(options,)).await
    }

    pub async fn switches(&self) -> Result<Switches> {
        self.call(MANAGER_INTERFACE, "GetNotifications", &()).await.map(record)
    }

    pub async fn set_switch(&self, kind: &str, on: bool) -> Result<()> {
        self.call(MANAGER_INTERFACE, "SetNotification", &(kind, on)).await
    }

    /// Says what the user is looking at, until the next call or the end of this connection.
    pub async fn attend(&self, options: Options) -> Result<()> {
        self.call(MANAGER_INTERFACE, "Attend", &(options,)).await
    }
}

/// `org.bullpen.Office1.Team`.
impl Client {
    pub async fn agents(&self) -> Result<Vec<Agent>> {
        self.call(TEAM_INTERFACE, "ListAgents", &()).await.map(records)
    }

    pub async fn find_agent(&self, query: &str) -> Result<Agent> {
        self.call(TEAM_INTERFACE, "FindAgent", &query).await.map(record)
    }

    pub async fn add_agent(&self, name: &str, folder: &str, options: Options) -> Result<Agent> {
        self.call(TEAM_INTERFACE, "AddAgent", &(name, folder, options)).await.map(record)
    }

    /// `who` is an agent, or the session of a freelancer, who becomes one.
    pub async fn rename_agent(&self, who: &str, name: &str) -> Result<Agent> {
        self.call(TEAM_INTERFACE, "RenameAgent", &(who, name)).await.map(record)
    }

    pub async fn star_agent(&self, agent: &str, starred: bool) -> Result<Agent> {
        self.call(TEAM_INTERFACE, "StarAgent", &(agent, starred)).await.map(record)
    }

    pub async fn remove_agent(&self, agent: &str) -> Result<Agent> {
        self.call(TEAM_INTERFACE, "RemoveAgent", &agent).await.map(record)
    }

    pub async fn problems(&self) -> Result<Vec<Problem>> {
        self.call(TEAM_INTERFACE, "ListProblems", &()).await.map(records)
    }

    pub async fn specialists(&self, options: Options) -> Result<Vec<Specialist>> {
        self.call_patiently(TEAM_INTERFACE, "ListSpecialists", &(options,)).await.map(records)
    }

    pub async fn runs(&self, options: Options) -> Result<Vec<(Run, Report)>> {
        let runs: Vec<Dict> = self.call_patiently(TEAM_INTERFACE, "ListRuns", &(options,)).await?;
        Ok(runs.into_iter().map(|run| (Run::from_dict(&run), record(run))).collect())
    }

    pub async fn find_run(&self, query: &str) -> Result<(Run, Report)> {
        let run: Dict = self.call_patiently(TEAM_INTERFACE, "FindRun", &query).await?;
        Ok((Run::from_dict(&run), record(run)))
    }
}

/// `org.bullpen.Office1.History`.
impl Client {
    pub async fn transcript(&self, session: &str, options: Options) -> Result<Page> {
        let (messages, before): (Vec<Dict>, u64) =
            self.call_patiently(HISTORY_INTERFACE, "GetTranscript", &(session, options)).await?;
        Ok(Page { messages: records(messages), before: (before > 0).then_some(before) })
    }

    pub async fn tool_calls(&self, session: &str, options: Options) -> Result<Vec<ToolCall>> {
        self.call_patiently(HISTORY_INTERFACE, "ListToolCalls", &(session, options)).await.map(records)
    }

    pub async fn changed_files(&self, session: &str, options: Options) -> Result<Vec<ChangedFile>> {
        self.call_patiently(HISTORY_INTERFACE, "ListChangedFiles", &(session, options)).await.map(records)
    }

    pub async fn search(&self, words: &str, options: Options) -> Result<Vec<Hit>> {
        self.call_patiently(HISTORY_INTERFACE, "Search", &(words, options)).await.map(records)
    }

    /// Returns the totals and the rows. `by` holds any of `day`, `project`, `model` and `session`.
    pub async fn usage(&self, by: &[&str], options: Options) -> Result<(Usage, Vec<Usage>)> {
        let (totals, rows) = self.call_patiently(HISTORY_INTERFACE, "GetUsage", &(by, options)).await?;
        Ok((record(totals), records(rows)))
    }

    pub async fn models(&self) -> Result<Vec<Model>> {
        self.call(HISTORY_INTERFACE, "ListModels", &()).await.map(records)
    }

    pub async fn progress(&self, index: Index) -> Result<Progress> {
        let name = if index == Index::Usage { "usage" } else { "text" };
        self.call(HISTORY_INTERFACE, "GetProgress", &name).await.map(record)
    }
}

/// `org.bullpen.Office1.Chat`. `who` is an agent or a session.
impl Client {
    pub async fn chat(&self, who: &str) -> Result<Chat> {
        self.call_patiently(CHAT_INTERFACE, "GetChat", &who).await.map(record)
    }

    /// The same `id` never makes a second message, so this may be repeated after any failure.
    pub async fn send(&self, who: &str, id: &str, text: &str, images: &[&[u8]]) -> Result<Delivery> {
        self.send_with(who, id, text, images, Options::default()).await
    }

    pub async fn send_with(
        &self,
        who: &str,
        id: &str,
        text: &str,
        images: &[&[u8]],
        options: Options,
    ) -> Result<Delivery> {
        check_message_size(text.len() + images.iter().map(|image| image.len()).sum::<usize>())?;
        let images: Vec<String> = images.iter().map(|image| BASE64_STANDARD.encode(image)).collect();
        let options = options.with("id", id.to_owned()).with("images", images);
        let text = text.replace('\0', "\u{fffd}");
        self.call_patiently(CHAT_INTERFACE, "Send", &(who, text, options)).await.map(record)
    }

    pub async fn delivery(&self, query: &str) -> Result<Delivery> {
        self.call(CHAT_INTERFACE, "GetDelivery", &query).await.map(record)
    }

    pub async fn resend(&self, query: &str) -> Result<Delivery> {
        self.call(CHAT_INTERFACE, "Resend", &query).await.map(record)
    }

    pub async fn discard(&self, query: &str) -> Result<()> {
        self.call(CHAT_INTERFACE, "Discard", &query).await
    }

    pub async fn interrupt(&self, who: &str) -> Result<()> {
        self.call(CHAT_INTERFACE, "Interrupt", &who).await
    }

    pub async fn stop_chat(&self, who: &str) -> Result<()> {
        self.call_patiently(CHAT_INTERFACE, "Stop", &who).await
    }

    /// What [`Client::stop_chat`] would end besides the process. An empty `who` is everybody.
    pub async fn detached(&self, who: &str) -> Result<Vec<String>> {
        self.call_patiently(CHAT_INTERFACE, "ListDetached", &who).await
    }

    pub async fn reset(&self, agent: &str) -> Result<()> {
        self.call_patiently(CHAT_INTERFACE, "Reset", &agent).await
    }

    pub async fn resume(&self, agent: &str, session: &str) -> Result<Chat> {
        self.call_patiently(CHAT_INTERFACE, "Resume", &(agent, session)).await.map(record)
    }

    pub async fn set_mode(&self, agent: &str, mode: &str, confirmed: bool) -> Result<Agent> {
        let options = Options::default().with("confirmed", confirmed);
        self.call_patiently(CHAT_INTERFACE, "SetMode", &(agent, mode, options)).await.map(record)
    }

    pub async fn set_model(&self, agent: &str, model: &str) -> Result<Agent> {
        self.call_patiently(CHAT_INTERFACE, "SetModel", &(agent, model)).await.map(record)
    }

    pub async fn commands(&self, who: &str) -> Result<Vec<Command>> {
        self.call_patiently(CHAT_INTERFACE, "ListCommands", &who).await.map(records)
    }

    /// Asks for the [`Change::Delta`]s of these sessions, and of no others.
    pub async fn follow(&self, sessions: &[&str]) -> Result<()> {
        self.call(CHAT_INTERFACE, "Follow", &(sessions,)).await
    }
}

/// `org.bullpen.Office1.Inbox`.
impl Client {
    pub async fn requests(&self) -> Result<Vec<Request>> {
        self.call(INBOX_INTERFACE, "ListRequests", &()).await.map(records)
    }

    pub async fn allow(&self, request: &str, always: bool) -> Result<Decision> {
        self.call(INBOX_INTERFACE, if always { "AllowAlways" } else { "Allow" }, &request).await.map(record)
    }

    pub async fn deny(&self, request: &str, reason: &str) -> Result<Decision> {
        self.call(INBOX_INTERFACE, "Deny", &(request, reason)).await.map(record)
    }

    pub async fn answer(&self, request: &str, choices: &[String]) -> Result<Decision> {
        self.call(INBOX_INTERFACE, "Answer", &(request, choices)).await.map(record)
    }

    pub async fn decisions(&self, options: Options) -> Result<Vec<Decision>> {
        self.call(INBOX_INTERFACE, "ListDecisions", &(options,)).await.map(records)
    }
}

/// `org.bullpen.Office1.Channel`.
impl Client {
    pub async fn open_channel(&self) -> Result<()> {
        self.call(CHANNEL_INTERFACE, "Open", &()).await
    }

    pub async fn relay(&self, request: &str, tool: &str, options: Options) -> Result<()> {
        self.call(CHANNEL_INTERFACE, "Relay", &(request, tool, options)).await
    }

    /// Returns whether anything changed. Both run Claude Code, and so need a connection for waiting.
    pub async fn install_channel(&self, program: &str) -> Result<bool> {
        self.call(CHANNEL_INTERFACE, "Install", &program).await
    }

    pub async fn uninstall_channel(&self) -> Result<bool> {
        self.call(CHANNEL_INTERFACE, "Uninstall", &()).await
    }
}

impl Client {
    /// Only on a connection to the private socket.
    pub async fn mirror(&self) -> Result<Mirror> {
        Ok(Mirror::open(&self.0).await?)
    }

    async fn call<R: DeserializeOwned + Type>(
        &self,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<R> {
        if !access::is_for_agents(interface, method) {
            access::check_is_user()?;
        }
        let reply = self.0.call_method(Some(BUS_NAME), ROOT_PATH, Some(interface), method, arguments).await?;
        Ok(reply.body().deserialize()?)
    }

    /// A call that waits for an index or for Claude Code may outlast the time-out. It is safe to
    /// repeat, so it is made again for as long as the daemon shows that it is not hung.
    async fn call_patiently<R: DeserializeOwned + Type>(
        &self,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<R> {
        loop {
            match self.call(interface, method, arguments).await {
                Err(error) if error.is_time_out() => {
                    self.progress(Index::Text).await?;
                }
                outcome => return outcome,
            }
        }
    }
}

fn record<T: Record>(dict: Dict) -> T {
    T::from_dict(&dict)
}

fn records<T: Record>(dicts: Vec<Dict>) -> Vec<T> {
    dicts.into_iter().map(record).collect()
}
