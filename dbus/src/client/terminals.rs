//! `org.bullpen.Office1.Terminals`. A call that waits needs [`crate::Host::connect_for_waiting`].

use super::{Client, Options, Result, record, records};
use crate::{Dict, FolderChange, Output, Screen, TERMINALS_INTERFACE, Terminal};

impl Client {
    pub async fn terminals(&self, options: Options) -> Result<Vec<Terminal>> {
        self.call(TERMINALS_INTERFACE, "List", &(options,)).await.map(records)
    }

    pub async fn find_terminal(&self, query: &str) -> Result<Terminal> {
        self.call(TERMINALS_INTERFACE, "Find", &query).await.map(record)
    }

    pub async fn start_terminal(&self, name: &str, command: &str, options: Options) -> Result<Terminal> {
        self.call(TERMINALS_INTERFACE, "Start", &(name, command, options)).await.map(record)
    }

    /// `program` is `shell` or `claude`.
    pub async fn open_terminal(&self, program: &str, folder: &str, options: Options) -> Result<Terminal> {
        self.call(TERMINALS_INTERFACE, "Open", &(program, folder, options)).await.map(record)
    }

    /// `who` is an agent or a session, and `conversation` is `continue`, `pick` or `new`.
    pub async fn open_terminal_for(
        &self,
        who: &str,
        conversation: &str,
        options: Options,
    ) -> Result<Terminal> {
        let first = self.call(TERMINALS_INTERFACE, "OpenFor", &(who, conversation, &options)).await;
        match first {
            // The first call goes on, so a repeat asks for the terminal that it opens.
            Err(error) if error.is_time_out() => {
                self.call_patiently(TERMINALS_INTERFACE, "OpenFor", &(who, "continue", options)).await
            }
            outcome => outcome,
        }
        .map(record)
    }

    pub async fn close_terminal(&self, terminal: &str) -> Result<()> {
        self.call(TERMINALS_INTERFACE, "Close", &terminal).await
    }

    pub async fn close_commands(&self) -> Result<()> {
        self.call(TERMINALS_INTERFACE, "CloseCommands", &()).await
    }

    pub async fn write_terminal(&self, terminal: &str, bytes: &[u8]) -> Result<()> {
        self.call(TERMINALS_INTERFACE, "Write", &(terminal, bytes)).await
    }

    pub async fn send_text(&self, terminal: &str, text: &str) -> Result<()> {
        self.call(TERMINALS_INTERFACE, "SendText", &(terminal, text)).await
    }

    pub async fn send_key(&self, terminal: &str, key: &str) -> Result<()> {
        self.call(TERMINALS_INTERFACE, "SendKey", &(terminal, key)).await
    }

    pub async fn keys(&self) -> Result<Vec<String>> {
        self.call(TERMINALS_INTERFACE, "ListKeys", &()).await
    }

    pub async fn resize_terminal(&self, terminal: &str, columns: u32, rows: u32) -> Result<()> {
        self.call(TERMINALS_INTERFACE, "Resize", &(terminal, columns, rows)).await
    }

    /// Waits for what follows `cursor`. With zero it gives a replay.
    pub async fn read_terminal(&self, terminal: &str, cursor: u64, scrollback: bool) -> Result<Output> {
        let options = Options::default().with("scrollback", scrollback);
        self.call(TERMINALS_INTERFACE, "Read", &(terminal, cursor, options)).await.map(record)
    }

    pub async fn screen(&self, terminal: &str, options: Options) -> Result<(Screen, Terminal)> {
        let (screen, terminal) = self.call(TERMINALS_INTERFACE, "GetScreen", &(terminal, options)).await?;
        Ok((record(screen), record(terminal)))
    }

    pub async fn last_reply(&self, terminal: &str) -> Result<String> {
        self.call_patiently(TERMINALS_INTERFACE, "GetReply", &terminal).await
    }

    /// Waits until they differ from those that came with the digest `known`, unless that is zero.
    pub async fn folder_changes(&self, terminal: &str, known: u64) -> Result<(Vec<FolderChange>, u64)> {
        let (changes, digest): (Vec<Dict>, u64) =
            self.call(TERMINALS_INTERFACE, "ListFolderChanges", &(terminal, known)).await?;
        Ok((records(changes), digest))
    }
}
