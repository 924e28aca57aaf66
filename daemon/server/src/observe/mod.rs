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

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use anyhow::Result;
use bullpen_agent::discovery::{Listing, LiveProcess};
use bullpen_agent::prompt::Prompt;
use bullpen_agent::{Program, Programs, Skipped};
use bullpen_base::clock::now;
use bullpen_base::process;
use bullpen_base::watch::{POLL_INTERVAL, Watch};
use bullpen_core::{Fact, Hearing, Launcher, MAX_LIVE_SESSIONS, SessionId, SessionTracker, Time};
use bullpen_index::Indexes;
use tokio::sync::oneshot;

use self::claims::Claims;
pub use self::handle::{Heard, Held, HookError, Observer, Post, Ticket};
use self::hosted::{Hosted, Tenants};
use self::recorder::Recorder;
use self::registry::Registry;
use self::transcripts::{FollowedTranscripts, Reading};
use self::watch::Watches;
use crate::history::History;
use crate::live_state::LiveState;
use crate::queue::Queue;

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
    /// Returns once the live state shows every live session. The receiver fires if the thread dies.
    pub fn start(
        programs: Programs,
        live_state: LiveState,
        history: History,
        attention: Queue,
        indexes: Indexes,
        hosted: HashMap<String, LiveProcess>,
    ) -> Result<(Self, oneshot::Receiver<()>)> {
        let (inputs, queue) = mpsc::channel();
        let recorder = Recorder::new(live_state.clone(), history, attention, programs.clone())?;
        let present = |program: &Arc<Program>| Some((program.name, program.liaison.as_ref()?.present()));
        let (listed, entries) = tokio::sync::watch::channel(Vec::new());
        let mut worker = Worker {
            inputs: inputs.clone(),
            live_state,
            listed,
            hosted: Hosted(hosted),
            tenants: Tenants::default(),
            held: Vec::new(),
            tracker: recorder.tracker(),
            told: programs.iter().filter_map(present).collect(),
            programs,
            watch: Watch::default(),
            sources: Vec::new(),
            claims: Claims::new(inputs.clone()),
            indexes,
            recorder,
            skipped: Skipped::default(),
            overfull: false,
            next_poll: None,
            registry_due: None,
        };
        worker.add_sources();
        worker.reread_roster();
        worker.reread_registry();
        for (session, goal) in worker.recorder.goals() {
            worker.tracker.observe(&session, Time::default(), Fact::Goal(goal));
        }
        worker.rescan();
        worker.recorder.end_absent(&worker.tracker, now());

        let (alive, gone) = oneshot::channel();
        std::thread::Builder::new().name("observer".into()).spawn(move || {
            let _alive = alive;
            worker.run(&queue);
        })?;
        Ok((Self { inputs, entries }, gone))
    }
}

/// One program's files.
struct Source {
    program: Arc<Program>,
    registry: Option<Registry>,
    transcripts: FollowedTranscripts,
}

struct Worker {
    inputs: Sender<Input>,
    live_state: LiveState,
    listed: tokio::sync::watch::Sender<Vec<LiveProcess>>,
    hosted: Hosted,
    tenants: Tenants,
    /// By session and ticket. Each is dropped when its prompt closes.
    held: Vec<(SessionId, String, oneshot::Sender<()>)>,
    tracker: SessionTracker,
    programs: Programs,
    /// Each source has a sibling of it.
    watch: Watch,
    sources: Vec<Source>,
    /// The sessions that each liaison tells of, by its program's name.
    told: BTreeMap<&'static str, Vec<LiveProcess>>,
    claims: Claims,
    indexes: Indexes,
    recorder: Recorder,
    skipped: Skipped,
    overfull: bool,
    next_poll: Option<Instant>,
    /// When the same files of the registry will mean something else.
    registry_due: Option<Time>,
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
                self.tracker.set_clock_back(before, woken);
            }
            latest = woken;
            if self.next_poll.take_if(|due| *due <= Instant::now()).is_some() {
                self.rescan();
            }
            if self.registry_due.is_some_and(|due| due <= woken) {
                self.apply_registry();
            }
            let mut changed = BTreeSet::new();
            for input in first.into_iter().chain(queue.try_iter().take(BATCH_LIMIT)) {
                match input {
                    Input::Changed(path) => drop(changed.insert(path)),
                    Input::Rescan => self.rescan(),
                    Input::Exited(pid) => self.tracker.note_exit(pid, now()),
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

    /// For each program that has none yet. A change of `config.yaml` may bring one more.
    fn add_sources(&mut self) {
        for program in self.programs.iter().skip(self.sources.len()) {
            let mut watches = Watches::new(program.clone(), &self.watch, self.inputs.clone());
            watches.refresh();
            self.sources.push(Source {
                program: program.clone(),
                registry: program
                    .discovery
                    .clone()
                    .map(|discovery| Registry::new(discovery, self.inputs.clone())),
                transcripts: FollowedTranscripts::new(
                    program.transcripts.clone(),
                    watches,
                    self.indexes.clone(),
                ),
            });
        }
    }

    fn registries(&self) -> impl Iterator<Item = &Registry> {
        self.sources.iter().flat_map(|source| &source.registry)
    }

    /// How long we may sleep when nothing happens.
    fn patience(&mut self) -> Option<Duration> {
        let sees_every_exit =
            self.claims.sees_every_exit() && self.registries().all(Registry::sees_every_exit);
        if !self.is_watching() || !sees_every_exit {
            self.next_poll.get_or_insert_with(|| Instant::now() + POLL_INTERVAL);
        }
        let deadlines = [self.tracker.next_deadline(), self.registry_due].into_iter().flatten();
        deadlines
            .map(|due| Duration::from_millis(due.0.saturating_sub(now().0)))
            .chain(self.next_poll.map(|due| due.saturating_duration_since(Instant::now())))
            .min()
    }

    fn is_watching(&self) -> bool {
        self.sources.iter().all(|source| source.transcripts.watches.is_complete())
    }

    fn rescan(&mut self) {
        for source in &mut self.sources {
            source.transcripts.watches.refresh();
            // The first transcript in a new folder is written before that folder is watched.
            source.program.liaison.iter().for_each(|liaison| liaison.notice_stranger());
        }
        self.reread_registry();
        self.claims.check(&mut self.tracker, now());
        self.with_transcripts(FollowedTranscripts::rescan);
        self.publish();
        self.indexes.sweep();
    }

    fn read(&mut self, changed: BTreeSet<PathBuf>) {
        let needs_refresh =
            |path: &PathBuf| self.sources.iter().any(|source| source.transcripts.watches.needs_refresh(path));
        if changed.iter().any(needs_refresh) {
            return self.rescan();
        }
        let (mut others, mut has_entries) = (Vec::new(), false);
        for path in changed {
            match self.sources.iter_mut().flat_map(|source| &mut source.registry).find(|one| one.holds(&path))
            {
                Some(registry) => {
                    registry.reread(&path, &mut self.skipped);
                    has_entries = true;
                }
                None => others.push(path),
            }
        }
        if !others.is_empty() && self.registries().any(Registry::awaits_transcript) {
            self.reread_registry();
        } else if has_entries {
            self.apply_registry();
        }
        for path in others {
            self.notice_stranger(&path);
            self.with_transcripts(|transcripts, reading| transcripts.read(&path, reading));
        }
    }

    /// A session that is resumed may show in nothing but its transcript.
    fn notice_stranger(&self, path: &Path) {
        for Source { program, .. } in &self.sources {
            if let Some(liaison) = &program.liaison
                && let Some(session) = program.transcripts.at(path).and_then(|transcript| transcript.session)
                && !self.tracker.is_live(&session)
            {
                liaison.notice_stranger();
            }
        }
    }

    fn reread_roster(&mut self) {
        self.tracker.set_roster(self.live_state.roster());
    }

    fn reread_registry(&mut self) {
        for registry in self.sources.iter_mut().flat_map(|source| &mut source.registry) {
            registry.rescan(&mut self.skipped);
        }
        self.apply_registry();
    }

    fn apply_registry(&mut self) {
        let (now, registries) = (now(), || self.sources.iter().flat_map(|source| &source.registry));
        self.registry_due = registries().filter_map(|registry| registry.next_change(now)).min();
        let mut entries = Vec::from_iter(registries().flat_map(|registry| registry.entries(now)));
        entries.extend(self.told.values().flatten().cloned());
        // A process that sends hooks is past its dialogs, whether or not it has registered.
        let claimed = Vec::from_iter(self.tracker.claimed_processes());
        entries.retain(|entry| {
            entry.listing != Listing::Starting { has_session: false } || !claimed.contains(&entry.process.pid)
        });
        for entry in self.hosted.0.values().chain(&entries) {
            self.recorder.note_program(&entry.process.session, entry.program, &entry.account);
        }
        self.tracker.set_parked(&Vec::from_iter(registries().flat_map(Registry::parked)), now);
        self.hosted.mark(&mut entries);
        self.tenants.mark(&mut entries);
        let overfull = self.tracker.set_processes(self.hosted.with(&entries), now) > 0;
        for (LiveProcess { process, program, account, .. }, lead) in
            registries().flat_map(Registry::teammates)
        {
            self.recorder.note_program(&process.session, program, account);
            self.tracker.note_teammate(process, lead, now);
        }
        self.listed.send_replace(entries);
        if overfull && !self.overfull {
            tracing::warn!("more than {MAX_LIVE_SESSIONS} sessions are live; the newest are not shown");
        }
        self.overfull = overfull;
    }

    fn hear(&mut self, post: Post) -> Result<Option<Heard>, HookError> {
        let text = post.body.to_text();
        let hook = post
            .discovery
            .read_hook(post.route.as_deref(), &text, &mut self.skipped)
            .map_err(HookError::Unreadable)?;
        if hook.is_probe {
            self.recorder.pass_on(hook.event, &hook.session);
            return Ok(None);
        }
        if !self.tracker.is_live(&hook.session) {
            // The hook may have outrun the file event, and the registry knows who this is.
            self.reread_registry();
        }
        // A hook that has waited for a frozen daemon may be of a session that has come and gone meanwhile.
        let has_gone = |pid: Option<u32>| pid.is_some_and(|pid| !process::is_running(pid, None));
        let is_stale = || has_gone(post.caller) && has_gone(post.claimed);
        let is_nobodys = || self.registries().any(|registry| registry.is_no_session(&hook.session));
        if !self.tracker.is_live(&hook.session) && (is_stale() || is_nobodys()) {
            return Ok(None);
        }
        // A clipped input is not what the user would be allowing.
        let ticket = post.ticket.filter(|_| !post.body.is_clipped());
        let is_repeat = ticket.as_ref().is_some_and(|ticket| ticket.again);
        let facts = if is_repeat { Vec::new() } else { hook.facts };
        let claim = post.claimed.map(|claimed| claims::judge(claimed, post.caller));
        if !self.tracker.hear(Hearing { session: hook.session.clone(), cwd: hook.cwd, facts, claim }, now()) {
            return Err(HookError::TooManySessions);
        }
        self.recorder.note_hook_program(&hook.session, &post.program, hook.transcript.as_deref());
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
        let has_no_dialog = |entry: &LiveProcess| {
            entry.process.session == session
                && !matches!(entry.process.host, Launcher::Terminal | Launcher::Worker | Launcher::Specialist)
        };
        if self.listed.borrow().iter().any(has_no_dialog) {
            return None;
        }
        self.tracker.hold(&session, ticket.hold(&prompt));
        let (keep_open, open) = oneshot::channel();
        self.held.push((session.clone(), ticket.name.clone(), keep_open));
        Some(Held { session, prompt, ticket, open, answered: false, inputs: self.inputs.clone() })
    }

    fn publish(&mut self) {
        self.claims.follow(&mut self.tracker, now());
        self.with_transcripts(FollowedTranscripts::follow_live);
        self.recorder.publish(self.tracker.take_changes(now()), &self.skipped, now());
        self.held.retain(|(session, ticket, _)| self.tracker.is_held(session, ticket));
        for source in &mut self.sources {
            source.transcripts.announce_new();
        }
    }

    fn with_transcripts(&mut self, work: impl Fn(&mut FollowedTranscripts, &mut Reading<'_>)) {
        let mut reading = Reading { tracker: &mut self.tracker, skipped: &mut self.skipped, now: now() };
        for source in &mut self.sources {
            work(&mut source.transcripts, &mut reading);
        }
    }
}
