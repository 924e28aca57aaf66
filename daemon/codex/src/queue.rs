//! A message to a thread outside the shared server. Its process looks into Codex's queue every ten seconds.

use std::io;
use std::process::Stdio;

use bullpen_agent::Executable;
use bullpen_agent::json::line;
use bullpen_base::task::failed;
use bullpen_dbus::Error;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::chat::{initialize, message_params};

/// `codex queue` would do the same, but takes no id for the message.
pub async fn add(codex: &Executable, thread: &str, id: &str, text: &str) -> Result<(), Error> {
    let adding = async {
        let mut command = Command::from(codex.command());
        command.arg("app-server").current_dir("/").kill_on_drop(true);
        let mut server =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (mut input, output) =
            server.stdin.take().zip(server.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let add = json!({"id": "add", "method": "thread/queue/add", "params": message_params(thread, id, text, &[])});
        input
            .write_all(
                &[initialize("first"), json!({"method": "initialized"}), add]
                    .map(|message| line(&message))
                    .concat(),
            )
            .await?;
        let mut lines = BufReader::new(output).lines();
        while let Some(reply) = lines.next_line().await? {
            if let Some(reply) = reply.parse::<Value>().ok().filter(|reply| reply["id"] == "add") {
                return reply["error"]["message"]
                    .as_str()
                    .map_or(Ok(()), |error| Err(io::Error::other(error)));
            }
        }
        Err(io::Error::other("Codex exited before it had queued the message"))
    };
    tokio::time::timeout(Executable::PATIENCE, adding).await.map_err(failed)?.map_err(failed)
}
