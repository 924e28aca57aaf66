//! One project: the last good value of each source, and the task that keeps them current.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use bullpen_base::task::off_thread;
use bullpen_base::watch::{Watch, WatchedPaths};
use bullpen_core::one_line;
use bullpen_dbus::project::{Diagnostics, Git, OpenSpec, Orchestration, Overview, Source};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::sleep;

use super::settings::{self, Options};
use super::{Context, diagnostics, git, openspec, orchestration};

/// The pause after a reading is this many times its length, so that a large repository costs little.
const REST_PER_READING: u32 = 5;

/// What a provider gives. A source that is missing has no value, and no fault.
pub struct Reading<T> {
    pub path: Option<PathBuf>,
    pub value: Option<T>,
    /// It never quotes the source.
    pub fault: Option<String>,
}

impl<T> Reading<T> {
    pub const MISSING: Self = Self { path: None, value: None, fault: None };

    /// A source that the settings turn off is not read.
    fn unless_off(enabled: Option<bool>, read: impl FnOnce() -> Self) -> Self {
        if enabled == Some(false) { Self::MISSING } else { read() }
    }

    pub fn of(path: PathBuf, outcome: Result<T, String>) -> Self {
        Self { path: Some(path), fault: outcome.as_ref().err().cloned(), value: outcome.ok() }
    }
}

#[derive(Default, Clone)]
struct Kept<T> {
    value: Option<T>,
    source: Source,
}

impl<T: Clone> Kept<T> {
    fn take(&mut self, name: &str, began: Instant, Reading { path, value, fault }: Reading<T>) {
        self.value = value.or(self.value.take().filter(|_| fault.is_some()));
        let modified =
            path.as_ref().and_then(|path| Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok());
        self.source = Source {
            name: name.to_owned(),
            path: path.map(|path| path.display().to_string()),
            modified_at: modified.map(|time| time.to_string()),
            read_at: Timestamp::now().to_string(),
            took_ms: began.elapsed().as_millis() as u64,
            error: fault.map(|fault| one_line(&fault)),
        };
    }

    fn shown(&self, with_staleness: impl FnOnce(T, bool) -> T) -> Option<T> {
        self.value.clone().map(|value| with_staleness(value, self.source.error.is_some()))
    }
}

#[derive(Default, Clone)]
struct Files {
    own_options: Kept<Options>,
    openspec: Kept<OpenSpec>,
    diagnostics: Kept<Diagnostics>,
    orchestration: Kept<Orchestration>,
}

#[derive(Default)]
pub struct Latest {
    files: Files,
    git: Kept<Git>,
    /// Once it has run, it speaks in place of the file.
    command: Option<Kept<Diagnostics>>,
    is_followed: bool,
}

pub struct Tracked {
    pub root: PathBuf,
    /// It has paths only while somebody subscribes.
    pub watch: Watch,
    context: Arc<Context>,
    latest: Mutex<Latest>,
    overview: watch::Sender<Arc<Overview>>,
    /// Each is held through one job, so that an older result never replaces a newer one.
    reading_files: Mutex<()>,
    asking_git: tokio::sync::Mutex<()>,
    running_command: tokio::sync::Mutex<()>,
    following: tokio::sync::Mutex<()>,
}

impl Tracked {
    pub fn new(root: PathBuf, context: Arc<Context>) -> Self {
        let overview = Overview { root: root.display().to_string(), ..Overview::default() };
        let watch = context.watch.sibling();
        let (latest, reading_files, asking_git, running_command, following) = Default::default();
        let overview = watch::Sender::new(Arc::new(overview));
        Self { root, watch, context, latest, overview, reading_files, asking_git, running_command, following }
    }

    pub fn overview(&self) -> Arc<Overview> {
        self.overview.borrow().clone()
    }

    pub fn sources(&self) -> Vec<Source> {
        self.latest.lock().sources().cloned().collect()
    }

    /// The first subscriber starts the watching.
    pub fn subscribe(self: &Arc<Self>) -> watch::Receiver<Arc<Overview>> {
        let receiver = self.overview.subscribe();
        if self.overview.receiver_count() == 1 {
            tokio::spawn(self.clone().follow());
        }
        receiver
    }

    pub async fn read(self: &Arc<Self>) -> WatchedPaths {
        let project = self.clone();
        let mut watched = off_thread(move || project.read_files()).await.unwrap_or_default();
        let (_turn, began) = (self.asking_git.lock().await, Instant::now());
        let reading = git::read(&self.root, &self.context.trust, &mut watched).await;
        self.update(|latest| latest.git.take("git", began, reading));
        watched
    }

    pub fn read_files(&self) -> WatchedPaths {
        let (_turn, mut watched, root) =
            (self.reading_files.lock(), WatchedPaths::under(&self.root), &*self.root);
        let mut files = self.latest.lock().files.clone();
        files.own_options.take("settings", Instant::now(), settings::read(root, &mut watched));
        let options = self.options(&files);
        let (began, earlier) = (Instant::now(), files.openspec.value.as_ref());
        let plans = Reading::unless_off(options.openspec.enabled, || {
            openspec::read(root, &options, earlier, &mut watched)
        });
        files.openspec.take("openspec", began, plans);
        let began = Instant::now();
        let health = Reading::unless_off(options.diagnostics.enabled, || {
            diagnostics::read(root, &options, &mut watched)
        });
        files.diagnostics.take("diagnostics", began, health);
        let began = Instant::now();
        let run = Reading::unless_off(options.orchestration.enabled, || {
            orchestration::read(root, &options, &mut watched)
        });
        files.orchestration.take("orchestration", began, run);
        self.update(|latest| {
            latest.files = files;
            latest.command.take_if(|_| options.diagnostics.command_to_run().is_none());
        });
        watched
    }

    pub async fn run_command(self: &Arc<Self>) {
        let (_turn, began) = (self.running_command.lock().await, Instant::now());
        // The project's own file may have turned diagnostics off.
        let project = self.clone();
        let _ = off_thread(move || project.read_files()).await;
        let options = self.options(&self.latest.lock().files);
        if let Some(reading) = diagnostics::run(&self.root, &options).await {
            self.update(|latest| {
                // The user may have taken the command away while it ran.
                if self.options(&latest.files).diagnostics.command_to_run().is_some() {
                    latest.command.get_or_insert_default().take("command", began, reading);
                }
            });
        }
    }

    fn options(&self, files: &Files) -> Options {
        self.context.settings.borrow().options_for(&self.root, files.own_options.value.as_ref())
    }

    /// A subscriber hears only of a difference.
    pub fn update(&self, change: impl FnOnce(&mut Latest)) {
        let mut latest = self.latest.lock();
        let was_followed = latest.is_followed;
        change(&mut latest);
        let overview = Arc::new(self.overview_of(&latest));
        let differs = *self.overview.borrow() != overview;
        if differs {
            self.overview.send_replace(overview.clone());
        }
        if was_followed != latest.is_followed || differs && was_followed {
            (self.context.listener)(&overview, latest.is_followed && !overview.is_empty());
        }
    }

    fn overview_of(&self, latest: &Latest) -> Overview {
        let Latest { files, git, command, .. } = latest;
        let mut orchestration = files.orchestration.shown(|value, stale| Orchestration { stale, ..value });
        for (_, job) in
            self.context.jobs.lock().iter().filter(|(folder, _)| Path::new(folder).starts_with(&self.root))
        {
            orchestration.get_or_insert_default().jobs.push(job.clone());
        }
        let diagnostics =
            command.as_ref().filter(|command| command.value.is_some()).unwrap_or(&files.diagnostics);
        let faults = latest.sources().filter_map(|source| {
            let path = Path::new(source.path.as_ref()?);
            Some(format!(
                "{}: {}",
                path.strip_prefix(&self.root).unwrap_or(path).display(),
                source.error.as_ref()?
            ))
        });
        let ignored = files.own_options.value.iter().flat_map(Options::ignored_in_a_project);
        Overview {
            root: self.root.display().to_string(),
            git: git.shown(|value, stale| Git { stale, ..value }),
            openspec: files.openspec.shown(|value, stale| OpenSpec { stale, ..value }),
            diagnostics: diagnostics.shown(|value, stale| Diagnostics { stale, ..value }),
            orchestration,
            warnings: faults.chain(ignored).map(|warning| one_line(&warning)).collect(),
        }
    }

    /// Runs until the last subscriber has gone.
    async fn follow(self: Arc<Self>) {
        let _turn = self.following.lock().await;
        self.update(|latest| latest.is_followed = true);
        // Only the reading ends it, and between two passes, so that no watch is left behind.
        tokio::select! {
            () = self.follow_files() => {}
            () = self.repeat_command() => {}
        }
        self.update(|latest| latest.is_followed = false);
        self.set_watch(WatchedPaths::default()).await;
    }

    async fn follow_files(self: &Arc<Self>) {
        let mut settings = self.context.settings.clone();
        while !self.overview.is_closed() {
            settings.mark_unchanged();
            let began = Instant::now();
            let watched = self.read().await;
            let rest = began.elapsed() * REST_PER_READING;
            if self.set_watch(watched).await {
                self.watch.wake();
            }
            let changed = async { tokio::join!(sleep(rest), self.watch.changed()) };
            tokio::select! {
                _ = changed => {}
                Ok(()) = settings.changed() => {}
                () = self.overview.closed() => return,
            }
        }
    }

    async fn repeat_command(self: &Arc<Self>) {
        let mut settings = self.context.settings.clone();
        loop {
            settings.mark_unchanged();
            let interval = self.options(&self.latest.lock().files).diagnostics.interval();
            if interval.is_some() {
                self.run_command().await;
            }
            tokio::select! {
                () = sleep(interval.unwrap_or_default()), if interval.is_some() => {}
                Ok(()) = settings.changed() => {}
                else => std::future::pending().await,
            }
        }
    }

    /// Returns whether a change may have gone unheard since the reading.
    async fn set_watch(self: &Arc<Self>, watched: WatchedPaths) -> bool {
        let project = self.clone();
        off_thread(move || project.watch.set(watched)).await.unwrap_or(false)
    }
}

impl Latest {
    fn sources(&self) -> impl Iterator<Item = &Source> {
        let Files { own_options, openspec, diagnostics, orchestration } = &self.files;
        let always = [
            &own_options.source,
            &self.git.source,
            &openspec.source,
            &diagnostics.source,
            &orchestration.source,
        ];
        always.into_iter().chain(self.command.as_ref().map(|command| &command.source))
    }
}
