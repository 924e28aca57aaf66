//! The daemon's methods, in the records' own types. `build.rs` makes one from each method in
//! `interfaces/*.xml`, and those written here add a convenience to one of them.
//!
//! A call that waits, or runs git or an agent's program, needs [`crate::Host::connect_for_waiting`].
//! Signals and objects are read through a [`crate::Mirror`].

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::Connection;
use zbus::zvariant::{DynamicType, Type, Value};

use crate::library::{Definition, Document, Marketplace, Offer, Plugin, Removal, WorkflowRun};
use crate::project::{Overview, Source};
use crate::record::encode;
use crate::*;

type Result<T> = std::result::Result<T, Error>;

/// The last argument of a call: `Options::default().with("limit", 5u32)`.
#[derive(Debug, Clone, Default, Serialize, Type)]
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

include!(concat!(env!("OUT_DIR"), "/proxies.rs"));

impl Client {
    /// Every object, without the last replies. A client that follows the changes needs a [`Mirror`].
    pub async fn brief_snapshot(&self) -> Result<Snapshot> {
        parsed(&self.get_snapshot(Options::default().with("brief", true)).await?, "the snapshot")
    }

    pub async fn runs(&self, options: Options) -> Result<Vec<(Run, Report)>> {
        Ok(self.list_runs(options).await?.into_iter().map(run_with_report).collect())
    }

    pub async fn find_run(&self, query: &str) -> Result<(Run, Report)> {
        self.find_run_record(query).await.map(run_with_report)
    }

    pub async fn transcript(&self, session: &str, options: Options) -> Result<Page> {
        let (messages, before) = self.get_transcript(session, options).await?;
        Ok(Page { messages, before: (before > 0).then_some(before) })
    }

    pub async fn progress(&self, index: Index) -> Result<Progress> {
        self.get_progress(if index == Index::Usage { "usage" } else { "text" }).await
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
        self.send_message(who, &text.replace('\0', "\u{fffd}"), options).await
    }

    pub async fn allow(&self, request: &str, always: bool) -> Result<Decision> {
        if always { self.allow_always(request).await } else { self.allow_once(request).await }
    }

    /// `who` is an agent or a session, and `conversation` is `continue`, `pick` or `new`.
    pub async fn open_terminal_for(
        &self,
        who: &str,
        conversation: &str,
        options: Options,
    ) -> Result<Terminal> {
        let first = self.open_for(who, conversation, options.clone()).await;
        if !first.as_ref().is_err_and(Error::is_time_out) {
            return first;
        }
        // The first call goes on, so a repeat asks for the terminal that the first one opens.
        self.call_patiently(TERMINALS_INTERFACE, "OpenFor", &(who, "continue", options)).await.map(record)
    }

    /// Waits for what follows `cursor`. With zero it gives a replay.
    pub async fn read_terminal(&self, terminal: &str, cursor: u64, scrollback: bool) -> Result<Output> {
        self.read_output(terminal, cursor, Options::default().with("scrollback", scrollback)).await
    }

    pub async fn project(&self, folder: &str, options: Options) -> Result<(Overview, Vec<Source>)> {
        let (overview, sources) = self.get_project(folder, options).await?;
        Ok((parsed(&overview, "the project")?, parsed(&sources, "the project")?))
    }

    /// A patch is bytes, since files need not be UTF-8.
    pub async fn patch(&self, who: &str, options: Options) -> Result<Vec<u8>> {
        let encoded = self.get_patch(who, options).await?;
        BASE64_STANDARD.decode(encoded).map_err(|error| Error::Failed(error.to_string()))
    }

    /// Returns the result as the daemon wrote it.
    pub async fn call_tool(
        &self,
        tool: &str,
        arguments: &serde_json::Value,
        options: Options,
    ) -> Result<String> {
        self.call_hive(tool, &arguments.to_string(), options).await
    }

    pub async fn hive<T: DeserializeOwned>(&self, tool: &str, arguments: serde_json::Value) -> Result<T> {
        let result = self.call_tool(tool, &arguments, Options::default()).await?;
        parsed(&result, &format!("what {tool} gave"))
    }

    /// For the tools whose result is one list, under this key.
    pub async fn hive_list<T: DeserializeOwned>(
        &self,
        tool: &str,
        key: &str,
        arguments: serde_json::Value,
    ) -> Result<Vec<T>> {
        let mut result: serde_json::Value = self.hive(tool, arguments).await?;
        serde_json::from_value(result[key].take()).map_err(|error| Error::Failed(error.to_string()))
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
                    self.call::<Dict>(HISTORY_INTERFACE, "GetProgress", &"text").await?;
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

fn run_with_report(dict: Dict) -> (Run, Report) {
    (Run::from_dict(&dict), record(dict))
}

fn parsed<T: DeserializeOwned>(json: &str, subject: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Failed(format!("cannot read {subject}: {error}")))
}
