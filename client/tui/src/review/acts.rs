//! What the keys of a diff ask of the daemon.

use bullpen_dbus::{FileStatus, Options, counted};
use bullpen_model::diff::rows::{Content, DiffRow};
use bullpen_model::diff::work::{Draft, revert_options};

use super::source::Source;
use crate::commands::Command;
use crate::dialogs::field::Field;
use crate::dialogs::{Menu, Writing};
use crate::orders::{self, Outcome, Question, order, said, slow_order, told_of};

impl Source {
    /// Folds a file, shows more lines, or opens a comment.
    pub fn activate(&self, row: &DiffRow) -> Option<Command> {
        let (source, file) = (self.clone(), row.file.clone());
        Some(match row.content {
            Content::Heading { is_open, .. } => self.set_open(row, !is_open),
            Content::Folded(_) => self.set_open(row, true),
            Content::Gap(gap) => Command::Start(order(&self.link, async move |client| {
                let text = client.read_reviewed_file(&source.who, &file.new_id).await?;
                source.loaded.borrow_mut().diff.reveal(&file, gap, &text);
                source.loaded.borrow_mut().make_rows();
                Ok(said(""))
            })),
            Content::Line(_) | Content::Pair(_) | Content::Comment { .. } => self.comment(row),
            Content::Remark(_) => return None,
        })
    }

    fn set_open(&self, row: &DiffRow, is_open: bool) -> Command {
        self.loaded.borrow_mut().diff.set_open(&row.file, is_open);
        let source = self.clone();
        Command::Start(order(&self.link, async move |_| {
            source.load_patches(&source.link.waiting()).await.map(|()| said(""))
        }))
    }

    fn refusal(&self, row: &DiffRow) -> Option<Command> {
        let can_review = self.loaded.borrow().diff.is_reviewable() && row.file.status != FileStatus::Unknown;
        (!can_review).then(|| Command::Refuse("That takes a file whose changes git has tracked".to_owned()))
    }

    pub fn comment(&self, row: &DiffRow) -> Command {
        let draft = match (&row.content, row.line()) {
            (Content::Comment { comment, .. }, _) => Draft::replacing(comment),
            _ if let Some(refusal) = self.refusal(row) => return refusal,
            (_, Some(line)) => Draft::on(&row.file, line),
            (_, None) => return Command::Refuse("Move to the line that the comment is about".to_owned()),
        };
        let (link, who) = (self.link.clone(), self.who.clone());
        Command::Open(Box::new(Writing {
            key: format!("comment {who} {}:{} {:?} {:?}", draft.path, draft.line, draft.file, draft.replaces),
            title: format!("Comment on {}:{}", draft.path, draft.line),
            quote: draft.code.trim().to_owned(),
            verb: "Save".to_owned(),
            may_be_empty: false,
            field: Field::with(&draft.text),
            submit: Box::new(move |text| {
                let (draft, who) = (Draft { text, ..draft.clone() }, who.clone());
                order(&link, async move |client| {
                    draft.save(&client, &who).await.map(|()| said("Noted; S sends the comments"))
                })
            }),
        }))
    }

    pub fn toggle_viewed(&self, row: &DiffRow) -> Command {
        let (who, file) = (self.who.clone(), row.file.clone());
        self.refusal(row).unwrap_or_else(|| {
            Command::Start(order(&self.link, async move |client| {
                client.set_viewed(&who, &file.path, if file.viewed { "" } else { &file.new_id }).await?;
                Ok(said(""))
            }))
        })
    }

    /// Removes a comment, or offers to revert the hunk of a line or the file of a heading.
    pub fn remove(&self, row: &DiffRow) -> Command {
        let who = self.who.clone();
        if let Content::Comment { comment, .. } = row.content.clone() {
            return Command::Start(order(&self.link, async move |client| {
                client.remove_comment(&who, &comment.id).await?;
                Ok(said("Removed the comment"))
            }));
        }
        let title = match row.hunk_line() {
            _ if let Some(refusal) = self.refusal(row) => return refusal,
            Some(_) => "Revert This Hunk?",
            None if row.is_heading() => "Revert This File?",
            None => return Command::Refuse("Move to a change, a file or a comment".to_owned()),
        };
        let options = revert_options(self.scope, &row.file, row.hunk_line());
        let revert =
            slow_order(&self.link, async move |client| Ok(told_of(&client.revert(&who, options).await?)));
        let (text, choices) = (row.file.path.clone(), vec![('y', "Revert".to_owned(), revert)]);
        Command::Open(Box::new(Menu::at_key(Question { title: title.to_owned(), text, choices })))
    }

    /// Only the tree that the user has been shown counts as reviewed.
    fn as_seen(&self, options: Options) -> Options {
        options.with("to", self.loaded.borrow().diff.head.to.clone())
    }

    pub fn send_comments(&self) -> Command {
        let (who, options) = (self.who.clone(), self.as_seen(orders::with_login(&self.link)));
        Command::Start(slow_order(&self.link, async move |client| {
            let count = client.send_comments(&who, options).await?;
            Ok(Outcome::Said(format!("Sent {}", counted(count.into(), "comment"))))
        }))
    }

    pub fn mark_reviewed(&self) -> Command {
        let (who, options) = (self.who.clone(), self.as_seen(Options::default()));
        Command::Start(slow_order(&self.link, async move |client| {
            client.mark_reviewed(&who, options).await?;
            Ok(said("Marked as reviewed"))
        }))
    }
}
