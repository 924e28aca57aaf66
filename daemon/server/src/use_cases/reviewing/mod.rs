//! Showing anybody's changes, with or without snapshots, and telling agents what a review has found.

mod finding;

use std::path::Path;
use std::time::Duration;

use bullpen_base::environment::Login;
use bullpen_core::Entry;
use bullpen_dbus::{
    Changes, Conflict, Error, FileChange, FileStatus, FolderChange, FolderChangeKind, Object, Since, listed,
};
use bullpen_hive::{Hive, Speaker};
use bullpen_review::{Diff, PatchOptions, Reviews, Sides, Span, Subject};
use serde_json::Map;

use self::finding::{Author, Found};
use super::{Manner, Messaging};
use crate::chat::Content;
use crate::live_state::{LiveState, Update};
use crate::lookup::{Conversations, Edits, Sessions};
use crate::queue::Queue;
use crate::roster::Agents;
use crate::terminal::{Handle, Terminals};

/// Changes of state come in bursts, and the reviews hear of each burst once.
const BURST: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub struct Reviewing {
    pub reviews: Reviews,
    pub agents: Agents,
    pub sessions: Sessions,
    pub terminals: Terminals,
    pub conversations: Conversations,
    pub messaging: Messaging,
    pub hive: Hive,
    pub queue: Queue,
    pub live_state: LiveState,
}

impl Reviewing {
    /// Keeps the reviews abreast of who works where.
    pub async fn attend(self) {
        let is_news = |update| match update {
            Update::Object(object) => {
                matches!(*object, Object::Session(_) | Object::Agent(_) | Object::Terminal(_))
            }
            Update::Gone(_) | Update::Snapshot(_) => true,
            _ => false,
        };
        loop {
            let mut feed = self.live_state.feed();
            self.reviews.catch_up().await;
            while !is_news(feed.next().await) {}
            tokio::time::sleep(BURST).await;
        }
    }

    /// Waits until the digest is not `known`.
    pub async fn diff(&self, who: &str, run: Option<String>, span: Span, known: u64) -> Result<Diff, Error> {
        match self.find(who, run).await? {
            Found::Work(subject) => subject.diff(span, known).await,
            Found::Edits(author) => self.await_edits(&author, span, known).await,
            Found::Folder(handle) => folder_diff(&handle, known).await,
        }
    }

    pub async fn patch(
        &self,
        who: &str,
        run: Option<String>,
        sides: Sides,
        options: PatchOptions,
    ) -> Result<Vec<u8>, Error> {
        let author = match self.find(who, run).await? {
            Found::Work(subject) => return subject.patch(sides, options).await,
            Found::Edits(author) => author,
            Found::Folder(_) => return Ok(Vec::new()),
        };
        let since_usec = match sides {
            Sides::Of(span) => self.start_of(&author, span),
            Sides::Trees(from, _) => from.parse().unwrap_or(0),
        };
        Ok(self.edits(&author, since_usec).await?.patch(&options.paths).into_bytes())
    }

    async fn await_edits(&self, author: &Author, span: Span, known: u64) -> Result<Diff, Error> {
        loop {
            let (mut feed, since_usec) = (self.live_state.feed(), self.start_of(author, span));
            let note = format!(
                "{}, so this shows only its own edits, and not what a command has changed.",
                author.lack()
            );
            // With no trees to compare, a diff begins at a time.
            let (folder, from) = (author.folder.clone(), since_usec.to_string());
            let changes = Changes { folder, from, notes: vec![note], ..Changes::default() };
            let files = self.edits(author, since_usec).await?.files();
            let diff = Diff { changes, files, comments: Vec::new() }.sealed();
            if diff.changes.digest != known {
                return Ok(diff);
            }
            while !matches!(feed.next().await, Update::Transcript(id) if id == author.session) {}
        }
    }

    fn start_of(&self, author: &Author, span: Span) -> u64 {
        let began = self.queue.read(&author.session, Entry::began).filter(|_| span.since == Since::Turn);
        began.unwrap_or_default().usec()
    }

    async fn edits(&self, author: &Author, since_usec: u64) -> Result<Edits, Error> {
        if author.session.is_empty() {
            return Ok(Edits::default());
        }
        self.conversations.edits(&author.session, author.run.clone(), &author.folder, since_usec).await
    }

    /// `seen` is as for [`Subject::mark_reviewed`]. Returns how many there were.
    pub async fn send_comments(&self, who: &str, seen: Option<&str>, login: Login) -> Result<u32, Error> {
        let subject = self.subject(who).await?;
        let (message, ids) = subject.comments_as_message().await?;
        // The agent's answer to the comments must not be taken for reviewed.
        let now = subject.diff(Span::default(), 0).await?.changes.to;
        self.send(&subject, message, login).await?;
        subject.remove_comments(&ids).await?;
        subject.mark_reviewed(Some(seen.unwrap_or(&now))).await?;
        Ok(ids.len() as u32)
    }

    pub async fn hand_back(&self, who: &str, login: Login) -> Result<(), Error> {
        let subject = self.subject(who).await?;
        self.send(&subject, subject.failure_as_message().await?, login).await?;
        subject.clear_failure().await
    }

    async fn send(&self, subject: &Subject, message: String, login: Login) -> Result<(), Error> {
        let addressee = subject.addressee().await?;
        if addressee.is_empty() {
            let advice = "nobody works there; `bullpen agent add NAME DIR` puts an agent in a worktree";
            return Err(Error::InvalidArgument(advice.to_owned()));
        }
        let (content, manner) = (Content::new(message, Vec::new())?, Manner { login, ..Manner::default() });
        self.messaging.send(&addressee, None, content, manner).await.map(drop)
    }

    /// An empty `who` is everybody. Returns the names of those who have been told.
    pub async fn tell_of_conflicts(&self, who: &str) -> Result<Vec<String>, Error> {
        let (reviews, mut conflicts) = self.reviews.list(false).await?;
        if !who.is_empty() {
            let id = self.subject(who).await?.review().await.map(|review| review.id).unwrap_or_default();
            conflicts.retain(|conflict| conflict.reviews.contains(&id));
        }
        self.hive.enrol().await?;
        let (mut told, mut refusal) = (Vec::new(), Error::InvalidArgument("there is no conflict".to_owned()));
        for conflict in &conflicts {
            let sides = conflict.reviews.iter().map(|id| reviews.iter().find(|review| review.id == *id));
            let sides = Vec::from_iter(sides.flatten());
            for (side, review) in sides.iter().enumerate() {
                let other_folder = sides.get(1 - side).map_or("", |other| &other.folder);
                let letter =
                    [("to", review.name.clone()), ("content", warning(conflict, side, other_folder))];
                let arguments = Map::from_iter(letter.map(|(key, text)| (key.to_owned(), text.into())));
                match self.hive.call(Speaker::User, "hive_dm", arguments, None).await {
                    Ok(_) if told.contains(&review.name) => {}
                    Ok(_) => told.push(review.name.clone()),
                    Err(error) => refusal = error,
                }
            }
        }
        if told.is_empty() { Err(refusal) } else { Ok(told) }
    }
}

/// For one side of a conflict.
fn warning(conflict: &Conflict, side: usize, other_folder: &str) -> String {
    let (other, paths) = (&conflict.names[1 - side], listed(&conflict.paths));
    if !conflict.base.is_empty() {
        return format!(
            "Your work conflicts with the branch {other} in {paths}. Please commit it, rebase it onto {other}, and \
             resolve the conflicts."
        );
    }
    format!(
        "Your work conflicts with that of {other} in {paths}. {other} works in {other_folder}, and has been told \
         too. Please agree with {other}, by hive_dm, on who changes what, so that both can be merged."
    )
}

/// With no git there are no lines, and only the files' names are known.
async fn folder_diff(handle: &Handle, known: u64) -> Result<Diff, Error> {
    let folder = handle.terminal().cwd;
    let (changes, digest) = handle.folder_changes(known).await?;
    let file = |FolderChange { path, kind, .. }: FolderChange| FileChange {
        path: Path::new(&path).strip_prefix(&folder).unwrap_or(path.as_ref()).display().to_string(),
        status: match kind {
            FolderChangeKind::Created => FileStatus::Added,
            FolderChangeKind::Deleted => FileStatus::Deleted,
            FolderChangeKind::Changed | FolderChangeKind::Unknown => FileStatus::Modified,
        },
        ..FileChange::default()
    };
    let mut files = Vec::from_iter(changes.into_iter().map(file));
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let notes =
        vec!["There are no git snapshots of this terminal, so only the files' names are known.".to_owned()];
    Ok(Diff { changes: Changes { folder, notes, digest, ..Changes::default() }, files, comments: Vec::new() })
}
