//! Which threads are live. The process that has a thread open holds a lock on a file with that thread's id.

use bullpen_agent::Transcripts;
use bullpen_agent::discovery::{LiveProcess, SharedServer};
use bullpen_agent::driver::CHAT_VARIABLE;
use bullpen_agent::transcript::plain::Plain;
use bullpen_base::process;
use bullpen_core::{Launcher, Process, SessionId, Time, Witness};

use crate::home::Home;
use crate::{NAME, THREAD_VARIABLE};

#[derive(Clone)]
pub struct Lock {
    pub thread: SessionId,
    pub holder: u32,
    /// Since when that process has had it.
    pub since: Time,
    /// What its files prove. It has none before its first prompt, and a subagent is no session.
    pub session: Option<LiveProcess>,
}

/// All but those of the daemon's own chats. It blocks.
pub fn held(home: &Home, rollouts: &Plain) -> Vec<Lock> {
    let files = home.locks().read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let lock = |(file, holder): (std::path::PathBuf, u32)| {
        let thread = SessionId::new(file.file_name()?.to_str()?.strip_suffix(".lock")?)?;
        let arguments = process::arguments(holder);
        let has = |word| arguments.iter().any(|argument| argument == word);
        if has("app-server") && !has("--listen") && process::variable(holder, CHAT_VARIABLE).is_some() {
            return None;
        }
        // The file of a process that was killed is used again.
        let made = Time::from(file.metadata().ok()?.modified().ok()?);
        let since = process::describe(holder).map_or(made, |holder| holder.started.max(made));
        let head = rollouts.find_own(&[], &thread).and_then(|rollout| rollouts.head(&rollout).ok());
        let session = head.filter(|head| !head.cwd.is_empty()).map(|head| {
            let server = has("app-server").then_some(SharedServer { pid: holder, variable: THREAD_VARIABLE });
            let mut process = Process::new(
                if server.is_some() { 0 } else { holder },
                thread.clone(),
                head.cwd,
                since,
                Witness::Transcript,
            );
            if arguments.get(1).is_some_and(|command| matches!(&**command, "exec" | "e" | "review")) {
                process.host = Launcher::Script;
            }
            LiveProcess { server, ..LiveProcess::new(NAME, &home.path, process) }
        });
        Some(Lock { thread, holder, since, session })
    };
    process::lock_holders(files.collect()).into_iter().filter_map(lock).collect()
}
