//! The sessions that the user runs: those that the locks show, and what the shared server tells of its own.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use bullpen_agent::Liaison;
use bullpen_agent::discovery::LiveProcess;
use bullpen_agent::liaison::Office;
use bullpen_agent::transcript::plain::Plain;
use bullpen_base::process::ExitWatch;
use bullpen_base::task::off_thread;
use bullpen_base::watch::{Watch, WatchedPaths};
use bullpen_core::SessionId;
use bullpen_dbus::Error;
use tokio::runtime::Handle;
use tokio::sync::{Mutex, Notify, mpsc, oneshot};
use tokio::time::{Instant, sleep_until, timeout};

use crate::home::Home;
use crate::locks::{self, Lock};
use crate::queue;
use crate::shared::{Outcome, Server};

/// A lock is taken a moment after its file is made, and that brings no news.
const SECOND_LOOK: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(10);

/// It is dropped if the shared server does not have that thread.
struct Order {
    thread: SessionId,
    /// The id and the text of a message, or nothing for an interrupt.
    message: Option<(String, String)>,
    outcome: Outcome,
    is_taken: oneshot::Sender<()>,
}

pub struct Watcher {
    home: Home,
    rollouts: Arc<Plain>,
    news: Arc<Notify>,
    orders: mpsc::UnboundedSender<Order>,
    queue: Mutex<mpsc::UnboundedReceiver<Order>>,
}

impl Watcher {
    pub fn new(home: Home, rollouts: Arc<Plain>) -> Self {
        let (orders, queue) = mpsc::unbounded_channel();
        Self { home, rollouts, news: Arc::default(), orders, queue: queue.into() }
    }

    async fn look(&self, watch: &Arc<Watch>) -> Vec<Lock> {
        let (home, rollouts, watch) = (self.home.clone(), self.rollouts.clone(), watch.clone());
        let look = move || {
            let mut paths = WatchedPaths::default();
            paths.note_folder(&home.locks());
            watch.set(paths);
            locks::held(&home, &rollouts)
        };
        off_thread(look).await.unwrap_or_default()
    }

    /// `None` if the shared server does not have that thread.
    async fn order(
        &self,
        thread: &SessionId,
        message: Option<(String, String)>,
    ) -> Option<Result<(), Error>> {
        let ((outcome, done), (is_taken, taken)) = (oneshot::channel(), oneshot::channel());
        self.orders.send(Order { thread: thread.clone(), message, outcome, is_taken }).ok()?;
        taken.await.ok()?;
        let silence = || Err(Error::Failed("Codex's shared server does not answer".to_owned()));
        Some(timeout(PATIENCE, done).await.ok().and_then(Result::ok).unwrap_or_else(silence))
    }
}

#[async_trait]
impl Liaison for Watcher {
    fn present(&self) -> Vec<LiveProcess> {
        locks::held(&self.home, &self.rollouts).into_iter().filter_map(|lock| lock.session).collect()
    }

    async fn attend(&self, office: Arc<dyn Office>, watch: Watch) {
        let news = self.news.clone();
        let (watch, mut orders) =
            (Arc::new(watch.with_listener(move |_| news.notify_one())), self.queue.lock().await);
        let (mut server, mut listed, mut second_look) = (None::<Server>, None, None);
        loop {
            let locks = self.look(&watch).await;
            // `kill -9` leaves the file as it was.
            let watch_exit = |lock: &Lock| {
                let news = self.news.clone();
                ExitWatch::new(lock.holder, &Handle::current(), move || news.notify_one())
            };
            let _exits = Vec::from_iter(locks.iter().map(watch_exit));
            // A server with no thread may want to exit, or to be updated.
            server.take_if(|server| {
                locks.iter().all(|lock| lock.holder != server.pid) && second_look.is_none()
            });
            if server.is_none() {
                server = timeout(PATIENCE, Server::join(&self.home.shared_socket(), &locks, office.clone()))
                    .await
                    .ok()
                    .flatten();
            }
            loop {
                let mut sessions =
                    server.as_ref().map_or(Vec::new(), |server| server.sessions(&self.home, &locks));
                let outside = locks
                    .iter()
                    .filter(|lock| server.as_ref().is_none_or(|server| !server.has(&lock.thread)));
                sessions.extend(outside.filter_map(|lock| lock.session.clone()));
                if listed.as_ref() != Some(&sessions) {
                    office.list(listed.insert(sessions).clone()).await;
                }
                if let Some(server) = &mut server {
                    server.flush().await;
                }
                let advance = async {
                    match &mut server {
                        Some(server) => server.advance().await,
                        None => pending().await,
                    }
                };
                tokio::select! {
                    is_there = advance => if !is_there {
                        (server, second_look) = (None, Some(Instant::now() + SECOND_LOOK));
                    },
                    Some(order) = orders.recv() => carry_out(order, server.as_mut()),
                    () = self.news.notified() => {
                        second_look = Some(Instant::now() + SECOND_LOOK);
                        break;
                    }
                    () = watch.changed(), if !watch.is_complete() => break,
                    () = sleep_until(second_look.unwrap_or_else(Instant::now)), if second_look.is_some() => {
                        second_look = None;
                        break;
                    }
                }
            }
        }
    }

    fn notice_stranger(&self) {
        self.news.notify_one();
    }

    async fn tell(&self, session: &SessionId, id: &str, text: &str) -> Result<(), Error> {
        match self.order(session, Some((id.to_owned(), text.to_owned()))).await {
            Some(outcome) => outcome,
            None => queue::add(&self.home.executable().await?, session.as_str(), id, text).await,
        }
    }

    async fn interrupt(&self, session: &SessionId) -> Result<(), Error> {
        let reason = "it runs outside Codex's shared server, so only Esc in its own terminal interrupts it";
        self.order(session, None).await.unwrap_or_else(|| Err(Error::Failed(reason.to_owned())))
    }
}

fn carry_out(Order { thread, message, outcome, is_taken }: Order, server: Option<&mut Server>) {
    let Some(server) = server.filter(|server| server.has(&thread)) else { return };
    let _ = is_taken.send(());
    match message {
        Some((id, text)) => server.tell(&thread, &id, &text, outcome),
        None => server.interrupt(&thread, outcome),
    }
}
