//! The user's comments on lines, which follow those lines until they are sent.

use std::path::{Component, Path};

use bullpen_base::id::{id_of, new_id};
use bullpen_dbus::{Comment, Error, check_message_size, counted, diff};

use crate::store::{Store, checked_id};
use crate::subject::{Seat, Subject};
use crate::work::Anchored;

const MOST_COMMENTS: usize = 500;
const MOST_CODE_CHARS: usize = 300;
const ID_LENGTH: usize = 8;

pub struct NewComment {
    pub path: String,
    pub line: u32,
    pub text: String,
    /// The id of the file that the line is counted in, if that is not the file as it is now.
    pub file: Option<String>,
    /// The comment whose text this is from now on.
    pub replaces: Option<String>,
}

impl Subject {
    pub async fn add_comment(&self, new: NewComment) -> Result<Comment, Error> {
        let invalid = |reason: String| Error::InvalidArgument(reason);
        let text = new.text.trim().to_owned();
        if text.is_empty() {
            return Err(invalid("the comment is empty".to_owned()));
        }
        let (mut seat, store) = self.fresh().await?;
        let others = seat.work().comments.iter().map(|one| one.comment.text.len() + MOST_CODE_CHARS);
        check_message_size(others.sum::<usize>() + text.len())?;
        let comment = match &new.replaces {
            Some(id) => {
                let place = seat.place_of_comment(id)?;
                let anchored = &mut seat.work_mut().comments[place];
                (anchored.comment.text, anchored.followed) = (text, None);
                anchored.comment.clone()
            }
            None if seat.work().comments.len() >= MOST_COMMENTS => {
                return Err(invalid(format!("there are {MOST_COMMENTS} comments already; send those first")));
            }
            None => {
                let anchored = seat.anchor(&store, NewComment { text, ..new }).await?;
                seat.work_mut().comments.push(anchored.clone());
                anchored.comment
            }
        };
        self.repository.wake.notify_one();
        seat.held.publish().await.map(|()| comment)
    }

    pub async fn remove_comments(&self, ids: &[String]) -> Result<(), Error> {
        let mut seat = self.seat().await?;
        for id in ids {
            let place = seat.place_of_comment(id)?;
            seat.work_mut().comments.remove(place);
        }
        seat.held.publish().await
    }

    /// The comments as one message for the agent, and their ids.
    pub async fn comments_as_message(&self) -> Result<(String, Vec<String>), Error> {
        let (mut seat, store) = self.fresh().await?;
        let comments = seat.follow_comments(&store).await;
        if comments.is_empty() {
            let (name, handle) = (&seat.work().name, seat.work().handle());
            return Err(Error::InvalidArgument(format!(
                "there is no comment for {name}; `bullpen review {handle} comment PATH:LINE TEXT` adds one"
            )));
        }
        let count = counted(comments.len() as u64, "comment");
        let mut message = format!("I have reviewed your changes, and have {count}. Please address each one.");
        for Comment { path, line, code, is_line_gone, text, .. } in &comments {
            let place = if *is_line_gone {
                format!("{path}, near line {line}, where this line was")
            } else {
                format!("{path}:{line}")
            };
            message += &format!("\n\n{place}\n> {code}\n\n{text}");
        }
        Ok((message, comments.into_iter().map(|comment| comment.id).collect()))
    }
}

impl Seat<'_> {
    fn place_of_comment(&self, id: &str) -> Result<usize, Error> {
        let place = self.work().comments.iter().position(|one| one.comment.id == id);
        place.ok_or_else(|| {
            Error::InvalidArgument(format!("{} has no comment with the id \"{id}\"", self.work().name))
        })
    }

    async fn anchor(
        &self,
        store: &Store,
        NewComment { path, line, text, file, .. }: NewComment,
    ) -> Result<Anchored, Error> {
        let (path, work) = (self.inner_path(&path)?, self.work());
        let mut file = file.map(|id| checked_id(&id).map(str::to_owned)).transpose()?;
        // A file that has been deleted is commented on as it was.
        for tree in [&work.at, &work.reviewed, &work.start] {
            if file.is_none() {
                file = id_in(store, tree, &path).await;
            }
        }
        let missing =
            || Error::InvalidArgument(format!("{} has no file {path}", self.checkout().top.display()));
        let file = file.ok_or_else(missing)?;
        let bytes = store.read(&file).await.map_err(|_| missing())?;
        let whole = String::from_utf8_lossy(&bytes);
        let code =
            line.checked_sub(1).and_then(|before| whole.lines().nth(before as usize)).ok_or_else(|| {
                let count = counted(whole.lines().count() as u64, "line");
                Error::InvalidArgument(format!("{path} has no line {line}; it has {count}"))
            })?;
        let (id, code) =
            (id_of(new_id())[..ID_LENGTH].to_owned(), code.chars().take(MOST_CODE_CHARS).collect());
        let comment = Comment { id, path, line, code, is_line_gone: false, text };
        Ok(Anchored { comment, file, tree: work.at.clone(), followed: None })
    }

    /// From the top of the working tree. It is empty for the top itself.
    pub fn inner_path(&self, given: &str) -> Result<String, Error> {
        let top = &self.checkout().top;
        let inner = Path::new(given).strip_prefix(top).unwrap_or(given.as_ref());
        let parts = inner.components().filter(|part| *part != Component::CurDir).map(|part| match part {
            Component::Normal(name) => Ok(name.to_string_lossy()),
            _ => Err(Error::InvalidArgument(format!("{given} is not in {}", top.display()))),
        });
        Ok(parts.collect::<Result<Vec<_>, _>>()?.join("/"))
    }

    /// The comments as they stand in the latest snapshot, by file and line.
    pub async fn follow_comments(&mut self, store: &Store) -> Vec<Comment> {
        let (top, work, mut comments) = (self.checkout().top.clone(), self.work_mut(), Vec::new());
        for anchored in &mut work.comments {
            let comment = match anchored.followed.take() {
                Some((tree, comment)) if tree == work.at => comment,
                // With its snapshot lost, a comment stays where it was.
                _ => {
                    follow(store, &top, anchored, &work.at).await.unwrap_or_else(|_| anchored.comment.clone())
                }
            };
            anchored.followed = Some((work.at.clone(), comment.clone()));
            comments.push(comment);
        }
        comments.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        comments
    }
}

async fn follow(store: &Store, top: &Path, anchored: &Anchored, tree: &str) -> Result<Comment, Error> {
    let mut comment = anchored.comment.clone();
    let files = store.files(top, checked_id(&anchored.tree)?, tree).await?;
    if let Some(renamed) = files.iter().find(|file| file.old_path == comment.path) {
        comment.path.clone_from(&renamed.path);
    }
    let Some(now) = id_in(store, tree, &comment.path).await else {
        return Ok(Comment { is_line_gone: true, ..comment });
    };
    if now != anchored.file {
        let line = diff::follow(&store.hunks(&anchored.file, &now).await?, comment.line);
        (comment.line, comment.is_line_gone) = (line.unwrap_or_else(|next| next), line.is_err());
    }
    Ok(comment)
}

async fn id_in(store: &Store, tree: &str, path: &str) -> Option<String> {
    store.git.text(&["rev-parse", "--verify", "--quiet", &format!("{tree}:{path}")]).await.ok()
}
