//! The observer thread: it reads the registry, the transcripts and the hooks, and feeds the rules.
//!
//! It sleeps until a file changes, a process exits or a hook arrives. Files are read here, and not
//! on the async thread, so a slow disk delays no client.

mod claims;
mod handle;
mod hosted;
mod recorder;
mod registry;
mod transcripts;
mod watch;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use bullpen_claude::prompt::Prompt;
use bullpen_claude::registry::Entry;
use bullpen_claude::{ConfigDir, Skipped, hook};
use bullpen_core::{Fact, Hearing, Host, MAX_LIVE_SESSIONS, Office, Process, SessionId, Time};
use tokio::sync::oneshot;

use self::claims::Claims;
pub use self::handle::{Heard, Held, HookError, Observer, Post, Ticket};
use self::hosted::{Hosted, Tenants};
use self::recorder::Recorder;
use self::registry::Registry;
use self::transcripts::{Reading, Transcripts};
use self::watch::Watch;
use crate::board::Board;
use crate::clock::now;
use crate::index::Indexes;
use crate::process;
use crate::store::Store;
use crate::watcher::POLL_INTERVAL;

/// Bounds a batch, so that a flood of file events cannot hold back what it changes.
const BATCH_LIMIT: usize = 256;

enum Input {
    /// Something happened to this file or folder, or to the process that it describes.
    Changed(PathBuf),
    /// File events were lost.
    Rescan,
    /// A process that only hooks have shown has exited.
    Exited(u32),
    /// It runs once the files that changed before it have been read.
    Job(Box<dyn FnOnce(&mut Worker) + Send>),
}

impl Observer {
    /// Returns once the board shows every live session. The receiver fires if the thread dies.
    pub fn start(
        claude: ConfigDir,
        board: Board,
        store: Store,
        indexes: Indexes,
        hosted: HashMap<String, Process>,
    ) -> Result<(Self, oneshot::Receiver<()>)> {
        let (inputs, queue) = mpsc::channel();
        let recorder = Recorder::new(board.clone(), store)?;
        let (listed, entries) = tokio::sync::watch::channel(Vec::new());
        let mut worker = Worker {
            inputs: inputs.clone(),
            board,
            listed,
            hosted: Hosted(hosted),
            tenants: Tenants::default(),
            held: Vec::new(),
            office: recorder.office(),
            watch: Watch::new(claude.clone(), inputs.clone()),
            registry: Registry::new(claude.registry(), inputs.clone()),
            claims: Claims::new(inputs.clone()),
            transcripts: Transcripts::new(claude.projects(), indexes.clone()),
            indexes,
            recorder,
            skipped: Skipped::default(),
            overfull: false,
            next_poll: None,
        };
        worker.reread_roster();
        worker.reread_registry();
        for (session, goal) in worker.recorder.goals() {
            worker.office.observe(&session, Time::default(), Fact::Goal(Some(goal)));
        }
        worker.rescan();
        worker.recorder.end_absent(&worker.office, now());

        let (alive, gone) = oneshot::channel();
        std::thread::Builder::new().name("observer".into()).spawn(move || {
            let _alive = alive;
            worker.run(&queue);
        })?;
        Ok((Self { inputs, entries }, gone))
    }
}

struct Worker {
    inputs: Sender<Input>,
    board: Board,
    listed: tokio::sync::watch::Sender<Vec<Entry>>,
    hosted: Hosted,
    tenants: Tenants,
    /// By session and ticket. Each is dropped when its prompt closes.
    held: Vec<(SessionId, String, oneshot::Sender<()>)>,
    office: Office,
    watch: Watch,
    registry: Registry,
    claims: Claims,
    transcripts: Transcripts,
    indexes: Indexes,
    recorder: Recorder,
    skipped: Skipped,
    overfull: bool,
    next_poll: Option<Instant>,
}

impl Worker {
    fn run(&mut self, queue: &Receiver<Input>) {
        let mut latest = now();
        loop {
            latest = latest.max(now());
            // We hold senders ourselves, so the only error is the time-out.
            let first = match self.patience() {
                Some(limit) => queue.recv_timeout(limit).ok(),
                None => queue.recv().ok(),
            };
            let (before, woken) = (latest, now());
            if woken < before {
                self.office.set_clock_back(before, woken);
            }
            latest = woken;
            if self.next_poll.take_if(|due| *due <= Instant::now()).is_some() {
                self.rescan();
            }
            let mut changed = BTreeSet::new();
            for input in first.into_iter().chain(queue.try_iter().take(BATCH_LIMIT)) {
                match input {
                    Input::Changed(path) => drop(changed.insert(path)),
                    Input::Rescan => self.rescan(),
                    Input::Exited(pid) => self.office.note_exit(pid, now()),
                    Input::Job(job) => {
                        self.read(std::mem::take(&mut changed));
                        job(self);
                    }
                }
            }
            self.read(changed);

            self.publish();
        }
    }

    /// How long we may sleep when nothing happens.
    fn patience(&mut self) -> Option<Duration> {
        if !self.watch.is_complete() || !self.registry.sees_every_exit() || !self.claims.sees_every_exit() {
            self.next_poll.get_or_insert_with(|| Instant::now() + POLL_INTERVAL);
        }
        let deadline =
            self.office.next_deadline().map(|due| Duration::from_millis(due.0.saturating_sub(now().0)));
        deadline
            .into_iter()
            .chain(self.next_poll.map(|due| due.saturating_duration_since(Instant::now())))
            .min()
    }

    fn rescan(&mut self) {
        self.watch.refresh();
        self.reread_registry();
        self.claims.check(&mut self.office, now());
        self.with_transcripts(Transcripts::rescan);
        self.publish();
        self.indexes.sweep();
    }

    fn read(&mut self, changed: BTreeSet<PathBuf>) {
        if self.watch.forget_changed_folders(&changed) {
            return self.rescan();
        }
        let (entries, others): (Vec<_>, Vec<_>) =
            changed.into_iter().partition(|path| self.registry.holds(path));
        for path in &entries {
            self.registry.reread(path, &mut self.skipped);
        }
        if !entries.is_empty() {
            self.apply_registry();
        }
        for path in others {
            self.with_transcripts(|transcripts, reading| transcripts.read(&path, reading));
        }
    }

    fn reread_roster(&mut self) {
        self.office.set_roster(self.board.roster());
    }

    fn reread_registry(&mut self) {
        self.registry.rescan(&mut self.skipped);
        self.apply_registry();
    }

    fn apply_registry(&mut self) {
        let mut entries = self.registry.entries();
        self.hosted.mark(&mut entries);
        self.tenants.mark(&mut entries);
        let overfull = self.office.set_processes(self.hosted.with(&entries), now()) > 0;
        self.listed.send_replace(entries);
        if overfull && !self.overfull {
            tracing::warn!("more than {MAX_LIVE_SESSIONS} sessions are live; the newest are not shown");
        }
        self.overfull = overfull;
    }

    fn hear(&mut self, post: Post) -> Result<Option<Heard>, HookError> {
        let text = post.body.to_text();
        let hook =
            hook::parse(post.route.as_deref(), &text, &mut self.skipped).map_err(HookError::Unreadable)?;
        if hook.is_probe {
            self.recorder.pass_on(hook.event, &hook.session);
            return Ok(None);
        }
        if !self.office.is_live(&hook.session) {
            // The hook may have outrun the file event, and the registry knows who this is.
            self.reread_registry();
        }
        // A hook that has waited for a frozen daemon may be of a session that has come and gone meanwhile.
        let has_gone = |pid: Option<u32>| pid.is_some_and(|pid| !process::is_running(pid, None));
        let is_stale = !self.office.is_live(&hook.session) && has_gone(post.caller) && has_gone(post.claimed);
        if is_stale || self.registry.is_spare(&hook.session) {
            return Ok(None);
        }
        // A clipped input is not what the user would be allowing.
        let ticket = post.ticket.filter(|_| !post.body.is_clipped());
        let is_repeat = ticket.as_ref().is_some_and(|ticket| ticket.again);
        let facts = if is_repeat { Vec::new() } else { hook.facts };
        let claim = post.claimed.map(|claimed| claims::judge(claimed, post.caller));
        if !self.office.hear(Hearing { session: hook.session.clone(), cwd: hook.cwd, facts, claim }, now()) {
            return Err(HookError::OfficeFull);
        }
        if !is_repeat {
            let payload = if post.body.is_clipped() { String::new() } else { text };
            self.recorder.note_hook(hook.event, &hook.session, payload);
        }
        if let Some((command, words)) = hook.command {
            return Ok(Some(Heard::Command(hook.session, command, words)));
        }
        let held =
            hook.prompt.zip(ticket).and_then(|(prompt, ticket)| self.hold(hook.session, prompt, ticket));
        Ok(held.map(|held| Heard::Prompt(held.into())))
    }

    /// Only for a terminal. A child of the daemon has the same prompt in its chat, and a script's
    /// session would stand still for an answer that nobody expects to give.
    fn hold(&mut self, session: SessionId, prompt: Prompt, ticket: Ticket) -> Option<Held> {
        let has_no_dialog = |entry: &Entry| {
            entry.process.session == session
                && !matches!(entry.process.host, Host::Terminal | Host::Worker | Host::Specialist)
        };
        if self.listed.borrow().iter().any(has_no_dialog) {
            return None;
        }
        self.office.hold(&session, ticket.hold(&prompt));
        let (keep_open, open) = oneshot::channel();
        self.held.push((session.clone(), ticket.name.clone(), keep_open));
        Some(Held { session, prompt, ticket, open, answered: false, inputs: self.inputs.clone() })
    }

    fn publish(&mut self) {
        self.claims.follow(&mut self.office, now());
        self.with_transcripts(Transcripts::follow_live);
        self.recorder.publish(self.office.take_changes(now()), &self.skipped, now());
        self.held.retain(|(session, ticket, _)| self.office.is_held(session, ticket));
        self.transcripts.announce_new();
    }

    fn with_transcripts(&mut self, work: impl FnOnce(&mut Transcripts, &mut Reading<'_>)) {
        let Self { office, watch, skipped, transcripts, .. } = self;
        work(transcripts, &mut Reading { office, watch, skipped, now: now() });
    }
}
